package operators

import (
	"maps"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// application runs a join whose right side the optimizer could not make independent of the left:
// once for each left row, with that row's values written into it as constants.
type application struct {
	*execution
	node   *plan.Join
	needed expr.ColumnSet
	// known holds the right side's rows by the values that it was run for. It is nil if they may differ.
	known map[string]*vector.Batch
	held  *reservation
}

func (e *execution) apply(n *plan.Join, out sink) error {
	a := &application{execution: e, node: n, needed: plan.OuterColumns(n.Right), held: e.reserve("a subquery's results", e.metrics(n))}
	defer a.held.release()
	if !plan.IsVolatile(n.Right) {
		a.known = map[string]*vector.Batch{}
	}
	row := newBatch(n.Left.Columns())
	return e.run(n.Left, sink{serial: true, push: func(_ int, b *vector.Batch) error {
		for i := 0; i < b.Len && e.ctx.Err() == nil; i++ {
			row.Slice(b, i, i+1)
			if err := a.joinRow(row, out); err != nil {
				return err
			}
		}
		return e.ctx.Err()
	}})
}

func (a *application) joinRow(row *vector.Batch, out sink) error {
	var key []byte
	values := map[expr.ColumnID]expr.Expr{}
	for c, column := range a.node.Left.Columns() {
		value := row.Columns[c].Value(0)
		if a.needed.Has(column.ID) {
			values[column.ID] = (&expr.Const{Value: value, T: column.T})
			key = append(key, 0)
			if value != nil {
				key = strconv.AppendQuote(key, string(types.AppendText(nil, column.T, value, nil)))
			}
		}
	}
	once, inner := *a.node, *a.execution
	once.Dependent = false
	inner.Threads = 1
	rows := a.known[string(key)]
	if rows == nil {
		once.Right = plan.Substitute(a.node.Right, values)
		inner.Profile = a.profileOfCopy(a.node.Right, once.Right)
	}
	j := inner.newHashJoin(&once, a.metrics(a.node))
	build := a.remembering(string(key), j)
	if rows != nil {
		build = func(out sink) error { return inner.replay([]*vector.Batch{rows}, j.build.layout, out) }
	}
	return j.run(build, func(out sink) error { return out.push(0, row) }, 0, out)
}

// bytesPerResult is what a remembered result takes besides its rows.
const bytesPerResult = 2048

// remembering returns a join's build side, which it keeps for the same values again if there is room.
func (a *application) remembering(key string, j *hashJoin) source {
	return func(out sink) error {
		rows := newBatch(j.build.layout)
		keep := a.known != nil && a.held.take(bytesPerResult)
		err := j.extended(j.build)(out.through(func(worker int, b *vector.Batch) error {
			keep = keep && a.held.take(2*rows.Retain(b, nil))
			return out.push(worker, b)
		}))
		if keep && err == nil {
			a.known[key] = rows
		}
		return err
	}
}

// profileOfCopy returns the profile with each node of a copied tree counting toward its original.
func (e *execution) profileOfCopy(original, copied plan.Node) map[plan.Node]*profile.Node {
	var records []*profile.Node
	plan.Walk(original, func(n plan.Node) { records = append(records, e.Profile[n]) })
	result := maps.Clone(e.Profile)
	plan.Walk(copied, func(n plan.Node) {
		if records[0] != nil {
			result[n] = records[0]
		}
		records = records[1:]
	})
	return result
}
