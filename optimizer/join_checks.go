package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// addCheck modifies a join to publish a condition with the values of its build side put in, if that has few rows. This
// serves the conditions that are neither a key nor a bound.
//
//	Inner m.latest - o.ts < '1 day'        Inner m.latest - o.ts < '1 day' → #1
//	  probe: Scan o                  ⇒       probe: Scan o, ts ← #1
//	  build: Aggregate m                     build: Aggregate m
//
// The condition must read one column of the probe side. That must be an integer, a date or a time, whose equal values are
// the same in every column that the filter may reach.
func (o *optimizer) addCheck(n *plan.Join, condition expr.Expr, rejectsMatches bool) {
	probe, build := n.Sides()
	columns := rewrite.ColumnsIn(probe.Columns(), expr.Columns(condition))
	if len(columns) != 1 || columns[0].T.Layout() != types.LayoutInt || expr.IsVolatile(condition) ||
		!expr.Columns(condition).SubsetOf(rewrite.ColumnSet(build).Union(expr.SetOf(columns))) || !o.hasFewRows(build) {
		return
	}
	if !o.isDiscreet(condition) && plan.Contains(probe, plan.IsHiding) {
		return // Whether it fails would tell of the rows that a view hides.
	}
	if id := o.filterProbeSide(n, columns[0]); id != 0 {
		check := plan.JoinCheck{Condition: condition, Column: columns[0], RejectsMatches: rejectsMatches, Filter: id}
		n.Checks = append(slices.Clip(n.Checks), check)
	}
}

// hasFewRows reports whether a build side is likely to be small enough for a check.
func (o *optimizer) hasFewRows(build plan.Node) bool {
	readsCTE := plan.Contains(build, func(node plan.Node) bool {
		_, isCTE := node.(*plan.CTEScan)
		return isCTE
	})
	return rewrite.IsUniqueOn(build, nil) || !readsCTE && o.estimator.Estimate(build).Rows <= plan.MaxCheckedRows
}
