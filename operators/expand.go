package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// expander runs an Expand for one worker.
type expander struct {
	*execution
	node  *plan.Expand
	out   sink
	args  []*eval.Projection
	calls []*function.Call
	// kept are the positions of the input's columns that are output.
	kept []int

	worker int
	input  *vector.Batch
	// result holds the new columns of the rows made so far, and rows the input row of each.
	result *vector.Batch
	rows   []uint32

	// runs are the rows that lists have given since the last batch, and pending is their number.
	runs    []elementRun
	pending int
	values  []vector.Vector
}

func (e *execution) expand(n *plan.Expand, out sink) error {
	expanders := perWorker(e, func() *expander {
		x := &expander{execution: e, node: n, out: out, result: newBatch(n.Columns())}
		for _, call := range n.Calls {
			x.args = append(x.args, eval.CompileAll(call.Call.Args, n.Input.Columns(), e.Env))
			x.calls = append(x.calls, call.Call.NewCall(e.Env))
		}
		for _, column := range n.Kept() {
			x.kept = append(x.kept, positionOf(n.Input.Columns(), column))
		}
		x.values = make([]vector.Vector, len(n.Calls))
		return x
	})
	return e.run(n.Input, out.through(func(worker int, b *vector.Batch) error { return expanders.of(worker).push(worker, b) }))
}

func (x *expander) push(worker int, b *vector.Batch) (err error) {
	x.worker = worker
	x.input = b
	args := make([]*vector.Batch, len(x.args))
	for c, projection := range x.args {
		if args[c], err = projection.Eval(b); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(x.node.Calls, func(c plan.SetCall) bool { return !c.Call.Function.ListsElements }) {
		lists := make([]*vector.Vector, len(args))
		for c, arg := range args {
			lists[c] = arg.Columns[0].Flattened()
		}
		return x.expandLists(lists)
	}
	for row := range b.Len {
		if err := x.expandRow(row, args); err != nil {
			return err
		}
	}
	return x.flush()
}

// expandRow streams the first call's values, and holds those of the others.
func (x *expander) expandRow(row int, args []*vector.Batch) error {
	held := x.reserve("a set-returning function", x.metrics(x.node))
	defer held.release()
	lists := make([][]any, len(args))
	longest := 0
	for c := 1; c < len(args); c++ {
		err := x.each(c, args[c], row, func(value any) error {
			lists[c] = append(lists[c], value)
			return held.need(int64(vector.ValueSize(value)))
		})
		longest = max(longest, len(lists[c]))
		if err != nil {
			return err
		}
	}
	made := 0
	add := func(first any) error {
		made++
		return x.add(row, made, first, lists)
	}
	err := x.each(0, args[0], row, add)
	for err == nil && made < longest {
		err = add(nil)
	}
	return err
}

func (x *expander) each(c int, args *vector.Batch, row int, visit func(any) error) error {
	f := x.node.Calls[c].Call.Function
	values := make([]any, len(args.Columns))
	for i, column := range args.Columns {
		values[i] = column.Value(row)
	}
	if !f.SeesNulls && slices.ContainsFunc(values, func(value any) bool { return value == nil }) {
		return nil
	}
	var failure error
	err := f.Expand(x.calls[c], values, func(value any) bool {
		failure = visit(value)
		return failure == nil
	})
	if failure != nil {
		return failure
	}
	return err
}

func (x *expander) add(row, ordinal int, first any, lists [][]any) error {
	columns := x.result.Columns[len(x.kept):]
	for c, call := range x.node.Calls {
		value := first
		if c > 0 {
			value = nil
			if ordinal <= len(lists[c]) {
				value = lists[c][ordinal-1]
			}
		}
		for i := range call.Outputs {
			if fields, isRow := value.(types.Row); call.Spread && isRow {
				columns[i].AppendValue(fields[i])
			} else {
				columns[i].AppendValue(value)
			}
		}
		columns = columns[len(call.Outputs):]
	}
	if x.node.Ordinality != nil {
		columns[0].AppendValue(int64(ordinal))
	}
	x.rows = append(x.rows, uint32(row))
	if len(x.rows) < x.BatchSize {
		return nil
	}
	return x.flush()
}

func (x *expander) flush() error {
	if err := x.ctx.Err(); err != nil || len(x.rows) == 0 {
		return err
	}
	x.gatherInput(x.rows)
	for _, column := range x.result.Columns[len(x.kept):] {
		column.Narrow()
	}
	x.result.Len = len(x.rows)
	x.rows = x.rows[:0]
	defer x.result.Clear()
	return x.out.push(x.worker, x.result)
}

func (x *expander) gatherInput(rows []uint32) {
	for c, position := range x.kept {
		x.result.Columns[c].Gather(x.input.Columns[position], rows)
	}
}
