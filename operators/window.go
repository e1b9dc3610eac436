package operators

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// windowing sorts rows by partition and order, cuts them into chunks of whole partitions, and
// computes each call over a whole chunk at once. A partition that is too large for that is
// computed a part at a time, in window_large.go.
type windowing struct {
	*ordering
	node  *plan.Window
	calls []windowCall
}

// windowCall is a call with the positions of its inputs among the stored columns, or -1.
type windowCall struct {
	plan.WindowCall
	args              []int
	filter, key       int
	offsets, rangeEnd [2]int
}

func (e *execution) window(n *plan.Window, out sink) error {
	if n.KeepsFirstRows() {
		return e.firstOfEach(n, out)
	}
	w := &windowing{ordering: e.newOrdering(n.Input, plan.GroupsThenKeys(n.PartitionBy, n.OrderBy)), node: n}
	optional := func(value expr.Expr) int {
		if value == nil {
			return -1
		}
		return w.add(value)
	}
	for _, call := range n.Calls {
		args, frame := call.Args, call.Frame
		if call.Filter != nil {
			args = expr.Map(args, func(arg expr.Expr) expr.Expr { return expr.If(call.Filter, arg, expr.Null(arg.Type())) })
		}
		w.calls = append(w.calls, windowCall{
			WindowCall: call, args: w.addAll(args), filter: optional(call.Filter), key: optional(frame.Key),
			offsets:  [2]int{optional(frame.Start.Offset), optional(frame.End.Offset)},
			rangeEnd: [2]int{optional(frame.Start.Value), optional(frame.End.Value)},
		})
	}
	input := e.extended(w.extension)
	if n.Limit > 0 {
		input = w.limited(input)
	}
	return w.compute(input, 0, len(n.PartitionBy) > 0, out)
}

// bytesPerWindowRow covers a row's bounds, and bytesPerWindowCall its result and its share of the accumulators.
const (
	bytesPerWindowRow  = 48
	bytesPerWindowCall = 48
)

// compute takes rows that do not fit in memory apart by the hash of their partition's keys if it may, and else sorts
// them on disk.
func (w *windowing) compute(input source, depth int, canSplit bool, out sink) error {
	spilled := w.newPartitioner(w.layout, depth, w.metrics(w.node))
	defer spilled.close()
	s := w.newSorter("a window's rows", spilled.metrics)
	defer s.close()
	s.input.perRow = int64(bytesPerWindowRow + bytesPerWindowCall*len(w.calls))
	if canSplit {
		s.input.spill = spilled.addingBy(w.positions[:len(w.node.PartitionBy)])
	}
	if err := s.input.fill(input); err != nil {
		return err
	}
	switch {
	case !s.input.overflowed.Load():
		return w.computeInMemory(s.input.take(), out)
	case canSplit:
		return spilled.each(func(rows spilledRows, canSplit bool) error { return w.compute(rows.run, depth+1, canSplit, out) })
	}
	return w.computeLarge(s.sorted, 0, out)
}

func (w *windowing) computeInMemory(batches []*vector.Batch, out sink) error {
	rows, order, err := w.orderAll(batches)
	if err != nil {
		return err
	}
	partitionKeys := w.positions[:len(w.node.PartitionBy)]
	leastRows := 4 * min(w.BatchSize, rows.RowsThatFit())
	var chunks [][]uint32
	for keys, rest := pick(rows, partitionKeys), order; len(rest) > 0; {
		n := min(leastRows, len(rest))
		beyond, _ := slices.BinarySearchFunc(rest[n:], rest[n-1], func(row, last uint32) int {
			return 2*sorting.Compare(w.keys[:len(keys)], keys, int(row), keys, int(last)) - 1
		})
		chunks = append(chunks, rest[:n+beyond])
		rest = rest[n+beyond:]
	}
	scratch := perWorker(w.execution, func() *vector.Batch { return newBatch(w.layout) })
	return scheduler.Each(w.ctx, w.workers(len(order), out), len(chunks), func(_ context.Context, worker, i int) error {
		own := scratch.of(worker)
		result, err := inPasses(w.execution, len(chunks[i]), func() (*vector.Batch, error) {
			own.Gather(rows, chunks[i])
			c := w.newChunk(own)
			if fits, err := c.hasRoomToCollect(); !fits {
				return nil, err
			}
			return c.results()
		})
		switch {
		case err != nil:
			return err
		case result == nil:
			return w.computeLarge(func(emit sorting.Emit) error { return emit(rows, chunks[i]) }, worker, out)
		}
		part := newBatch(w.node.Columns())
		return w.inBatches(result.Len, sink{serial: true}, func(_, from, to int) error {
			part.Slice(result, from, to)
			return out.push(worker, part)
		})
	})
}
