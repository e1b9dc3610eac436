package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// One look-up costs about as much as joining an outer row with leastLookedUp rows.
const leastLookedUp = 1 << 17

// isAsOfLookup recognizes a subquery that wants a large table's last rows before an outer value, or its first after one:
//
//	(SELECT price FROM prices WHERE ts <= outer.ts ORDER BY ts DESC LIMIT 1)
//
// As a join it would pair each outer row with half of the table. Run once for each outer value, it has a boundary.
func (o *optimizer) isAsOfLookup(node plan.Node) bool {
	n, ok := node.(*plan.Join)
	if !ok || !n.Dependent || !o.query.TopKPruning || !o.query.StaticPruning || !n.Kind.OutputsRight() {
		return false
	}
	rows, key := firstRowsOf(n.Right)
	if rows == nil || !isFilteredScan(rows) || !o.followsLayout(rows, key) || plan.IsVolatile(n.Right) {
		return false
	}
	outer := plan.OuterColumns(n.Right)
	correlations, cuts := 0, 0
	candidates := plan.Transform(rows, func(node plan.Node) plan.Node {
		filter, ok := node.(*plan.Filter)
		if !ok {
			return node
		}
		correlated, others := rewrite.Split(expr.Conjuncts(expr.AllOf(filter.Conditions...)), rewrite.Reads(outer))
		correlations += len(correlated)
		if len(correlated) == 1 && o.cutsLayout(filter.Input, correlated[0]) {
			cuts++
		}
		return plan.Where(filter.Input, others...)
	})
	return correlations == 1 && cuts == 1 && outer.SubsetOf(rewrite.ColumnSet(n.Left)) && plan.OuterColumns(candidates).Len() == 0 &&
		o.estimator.Estimate(o.pushDownAll(candidates)).Rows >= leastLookedUp
}

// cutsLayout reports whether a condition is an inequality on a value that follows the layout of a tree's table.
func (o *optimizer) cutsLayout(node plan.Node, condition expr.Expr) bool {
	e, ok := condition.(*expr.Compare)
	return ok && e.Op != function.Equal && e.Op != function.NotEqual && (o.followsLayout(node, e.Left) || o.followsLayout(node, e.Right))
}

// firstRowsOf returns the rows of which a tree needs only the first, and the first key of that order. It returns nil unless
// the tree is a sort with a small limit, or one min or max.
func firstRowsOf(node plan.Node) (rows plan.Node, key expr.Expr) {
	switch n := node.(type) {
	case *plan.Project:
		return firstRowsOf(n.Input)
	case *plan.Limit:
		count, offset, ok := rewrite.LimitOf(n)
		if input, keys := rewrite.LiftSort(n.Input); ok && count+offset <= maxPartitionLimit && keys != nil {
			return input, keys[0].Expr
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 && n.Sets == nil && len(n.Calls) == 1 && n.Calls[0].Function.Extreme != 0 && n.Calls[0].Filter == nil {
			return n.Input, n.Calls[0].Args[0]
		}
	}
	return nil, nil
}
