package trino

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (w *writer) join(n *plan.Join) string {
	if n.Dependent || n.Kind == plan.Single {
		return w.refuse("a subquery that is not a plain join")
	}
	own := namesOf(n.Columns())
	left := w.table(n.Left)
	switch n.Kind {
	case plan.Semi:
		return selectFrom(own, left) + " WHERE " + w.exists(n)
	case plan.Anti:
		return selectFrom(own, left) + " WHERE NOT " + w.exists(n)
	case plan.Mark:
		if at := slices.Index(own, nameOf(n.Mark)); at >= 0 {
			own[at] = w.mark(n) + " AS " + own[at]
		}
		return selectFrom(own, left)
	}
	on := w.value(expr.AllOf(n.AllConditions()...))
	return selectFrom(own, left+" "+strings.ToUpper(n.Kind.String())+" JOIN "+w.table(n.Right)+" ON "+on)
}

// exists writes the test that a left row has a match that also passes some further conditions.
func (w *writer) exists(n *plan.Join, further ...expr.Expr) string {
	return "EXISTS (SELECT 1 FROM " + w.table(n.Right) + w.where(append(n.AllConditions(), further...)) + ")"
}

// mark writes the value of a Mark join's column.
func (w *writer) mark(n *plan.Join) string {
	keys := n.TestKeys()
	switch {
	case n.Test == nil:
		return w.exists(n)
	case len(keys) == 1 && n.AllConditions() == nil:
		w.checkComparable(keys[0].Left)
		return "(" + w.value(keys[0].Left) + " IN (" + selectFrom([]string{w.value(keys[0].Right)}, w.table(n.Right)) + "))"
	case n.Keys == nil:
		return w.refuse("a subquery for which it would compare every pair of rows")
	}
	return "CASE WHEN " + w.exists(n, n.Test) + " THEN true WHEN " + w.exists(n, &expr.IsNull{Arg: n.Test}) + " THEN NULL ELSE false END"
}
