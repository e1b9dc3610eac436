package operators

import (
	"maps"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/profile"
	"github.com/pggateway/pggateway/internal/vector"
)

// apply runs a join whose right side the optimizer could not make independent of the left: once for
// each left row, with that row's values written into it as constants.
func (e *execution) apply(n *plan.Join, out sink) error {
	layout, needed := n.Left.Columns(), plan.OuterColumns(n.Right)
	row := newBatch(layout)
	inner := *e
	inner.Threads = 1
	return e.run(n.Left, sink{serial: true, push: func(_ int, b *vector.Batch) error {
		for i := range b.Len {
			values := map[expr.ColumnID]expr.Expr{}
			for c, column := range layout {
				if needed.Has(column.ID) {
					values[column.ID] = &expr.Const{Value: b.Columns[c].Value(i), T: column.T}
				}
			}
			once := *n
			once.Dependent, once.Right = false, plan.Substitute(n.Right, values)
			inner.Profile = e.profileOfCopy(n.Right, once.Right)
			row.Slice(b, i, i+1)
			j := inner.newHashJoin(&once)
			if err := j.run(inner.extended(j.build), func(out sink) error { return out.push(0, row) }, 0, out); err != nil {
				return err
			}
		}
		return e.ctx.Err()
	}})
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
