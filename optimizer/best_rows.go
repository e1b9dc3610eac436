package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// filterBestRows repeats below a grouping or a ranking the conditions that keep only its first rows in some order. The rows
// that fail them come after all that pass, and so change no max and no rank among those.
//
//	Filter max > '2024-12-20'         Filter max > '2024-12-20'
//	  Aggregate (k) max(ts)     ⇒       Aggregate (k) max(ts)
//	    Scan                              Scan ts > '2024-12-20'
func (o *optimizer) filterBestRows(node plan.Node) plan.Node {
	filter, ok := node.(*plan.Filter)
	if !ok {
		return node
	}
	switch n := filter.Input.(type) {
	case *plan.Aggregate:
		return plan.WithInputs(filter, o.filterByExtreme(n, filter.Conditions))
	case *plan.Window:
		isRanking := rewrite.All(n.Calls, func(call plan.WindowCall) bool { return call.Function.Windowing.CountsFromFirstRow() })
		if !isRanking || len(n.OrderBy) == 0 {
			break
		}
		if first := o.keepingFirst(filter.Conditions, n.OrderBy[0]); first != nil {
			return plan.WithInputs(filter, plan.WithInputs(n, o.pushDown(n.Input, first, nil)))
		}
	}
	return node
}

// filterByExtreme serves a HAVING on a min or a max. Other aggregates need the rest of the surviving groups' rows as well,
// so beside those the conditions only find the groups, if they leave few.
func (o *optimizer) filterByExtreme(n *plan.Aggregate, conditions []expr.Expr) plan.Node {
	for i, call := range n.Calls {
		deciding := &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: n.Calls[i : i+1]}
		key, isExtreme := extremeOrder(deciding)
		if !isExtreme || !o.followsLayout(n.Input, key.Expr) {
			continue
		}
		first := o.keepingFirst(conditions, expr.SortKey{Expr: call.Column, Descending: key.Descending})
		if first == nil {
			continue
		}
		deciding.Input = o.pushDown(n.Input, o.SubstituteConditions(first, map[expr.ColumnID]expr.Expr{call.Column.ID: key.Expr}), nil)
		if _, isAlone := extremeOrder(n); isAlone {
			return plan.WithInputs(n, deciding.Input)
		}
		if o.leavesFewGroups(n, o.estimator.Estimate(deciding.Input).Rows) {
			return o.amongGroups(n, deciding)
		}
	}
	return n
}

// keepingFirst returns conditions that a row passes if it sorts at or before one that passes the given ones.
func (o *optimizer) keepingFirst(conditions []expr.Expr, key expr.SortKey) (first []expr.Expr) {
	column, isColumn := key.Expr.(*expr.Column)
	for _, condition := range conditions {
		e, ok := condition.(*expr.Compare)
		if !ok || !isColumn || !rewrite.IsConstant(e.Right) || rewrite.MayFailOrOverflow(e.Left) || !isSameForEquals(e.Left) {
			continue
		}
		direction := o.DirectionOf(e.Left, column)
		strict, orEqual := function.Less, function.LessOrEqual
		if key.Descending == (direction == function.Increasing) {
			strict, orEqual = function.Greater, function.GreaterOrEqual
		}
		var kept expr.Expr = e
		switch {
		case direction == function.Unordered || e.Op != strict && e.Op != orEqual && e.Op != function.Equal:
			continue
		case e.Op == function.Equal:
			kept = &expr.Compare{Op: orEqual, Left: e.Left, Right: e.Right}
		}
		if key.NullsFirst {
			kept = expr.AnyOf(kept, &expr.IsNull{Arg: column})
		}
		first = append(first, kept)
	}
	return first
}
