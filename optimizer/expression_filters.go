package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// placeExpressionFilters places the join filters that test an expression of a scan's columns, where the zones' bounds
// carry over to that. This is how a scalar subquery's value prunes the scan that is compared with it.
//
//	Inner o.ts::date = latest         Inner o.ts::date = latest → #1
//	  probe: Scan o             ⇒       probe: Scan o, ts::date ← #1
//	  build: Aggregate                  build: Aggregate
func (o *optimizer) placeExpressionFilters(node plan.Node) plan.Node {
	if filter, ok := node.(*plan.Filter); ok {
		return o.filterByScalarSubquery(filter)
	}
	n, ok := node.(*plan.Join)
	if !ok || n.Dependent || n.Kind == plan.Full || !n.BuildLeft && n.Kind != plan.Inner && n.Kind != plan.Semi {
		return node
	}
	c := *n
	c.Keys = slices.Clone(n.Keys)
	for i, key := range n.Keys {
		if value, build := key.Sides(n.BuildLeft); key.Filter == 0 && !key.NullsMatch && interchangeable(value, build) {
			c.Keys[i].Filter = o.filterProbeSide(&c, value, o.filterByExpression)
		}
	}
	for _, condition := range n.Conditions {
		if e := probeComparison(n, condition); e != nil && !e.IsEquality() {
			o.addBound(&c, e.Left, e.Op, e.Right, o.filterByExpression)
		}
	}
	return &c
}

// filterByScalarSubquery handles a subquery that might give several rows, as (SELECT loaded_until FROM progress) might.
// The comparison with its value stays above its join, and so that has no filter of its own.
//
//	Filter o.ts > p.until             Filter o.ts > p.until
//	  Single                    ⇒       Single, o.ts > p.until → #1
//	    Scan o                            Scan o ← #1
//	    Scan p                            Single (one row), Scan p
//
// The lower join raises the error for a second row, which the upper would miss if the filter left no row to probe with.
func (o *optimizer) filterByScalarSubquery(filter *plan.Filter) plan.Node {
	n, ok := filter.Input.(*plan.Join)
	if !ok || n.Kind != plan.Single || n.Dependent || n.BuildLeft || len(n.Keys)+len(n.Conditions) > 0 {
		return filter
	}
	place := func(node plan.Node, id int32, value expr.Expr) plan.Node {
		if column, isColumn := value.(*expr.Column); isColumn {
			if filtered := filterScans(node, id, column); filtered != node {
				return filtered
			}
		}
		return o.filterByExpression(node, id, value)
	}
	c := *n
	for _, condition := range filter.Conditions {
		switch e := probeComparison(n, condition); {
		case e == nil:
		case e.IsEquality():
			o.addBound(&c, e.Left, function.GreaterOrEqual, e.Right, place)
			o.addBound(&c, e.Left, function.LessOrEqual, e.Right, place)
		default:
			o.addBound(&c, e.Left, e.Op, e.Right, place)
		}
	}
	if c.Left == n.Left {
		return filter
	}
	c.Right = &plan.Join{Kind: plan.Single, Left: plan.OneRow(), Right: n.Right}
	return plan.WithInputs(filter, &c)
}

// probeComparison returns a condition as a comparison, other than <>, of a value of a join's probe side with one of its
// build side, in that order. It returns nil for any other condition.
func probeComparison(n *plan.Join, condition expr.Expr) *expr.Compare {
	e, ok := condition.(*expr.Compare)
	if !ok || e.Op == function.NotEqual || expr.IsVolatile(e) || !interchangeable(e.Left, e.Right) {
		return nil
	}
	probe, build := n.Sides()
	for _, turned := range []*expr.Compare{e, {Op: expr.Mirror(e.Op), Left: e.Right, Right: e.Left}} {
		if expr.Columns(turned.Left).SubsetOf(rewrite.ColumnSet(probe)) && expr.Columns(turned.Right).SubsetOf(rewrite.ColumnSet(build)) {
			return turned
		}
	}
	return nil
}

// filterPlacer returns a tree with a join filter on the scans that feed a value, or the tree itself.
type filterPlacer func(node plan.Node, id int32, value expr.Expr) plan.Node

// addBound modifies a join to publish a bound on a value of its probe side, if that reaches a scan.
func (o *optimizer) addBound(n *plan.Join, value expr.Expr, op function.Comparison, build expr.Expr, place filterPlacer) {
	if id := o.filterProbeSide(n, value, place); id != 0 {
		n.Bounds = append(slices.Clip(n.Bounds), plan.JoinBound{Op: op, Build: build, Filter: id})
	}
}

// filterProbeSide modifies a join's probe side to have a new filter, and returns its id. It returns 0 if that reaches no scan.
func (o *optimizer) filterProbeSide(n *plan.Join, value expr.Expr, place filterPlacer) int32 {
	probe := &n.Left
	if n.BuildLeft {
		probe = &n.Right
	}
	id := o.IDs.Next()
	filtered := place(*probe, id, value)
	if filtered == *probe {
		return 0
	}
	*probe = filtered
	return id
}

// filterByExpression returns the tree with a join filter on the scans that compute a value, or the tree itself. It
// goes down only where each output row has the value of the rows that it comes from.
func (o *optimizer) filterByExpression(node plan.Node, id int32, value expr.Expr) plan.Node {
	if !expr.Columns(value).SubsetOf(rewrite.ColumnSet(node)) || expr.IsVolatile(value) {
		return node
	}
	below := func(value expr.Expr) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return o.filterByExpression(input, id, value) })
	}
	switch n := node.(type) {
	case *plan.Scan:
		if column := o.OrderedBy(value); column != nil && !expr.IsLeaf(value) {
			c := *n
			c.JoinFilters = append(slices.Clip(n.JoinFilters), plan.JoinFilterUse{ID: id, Column: column, Value: value})
			return &c
		}
	case *plan.Filter, *plan.Sort, *plan.Expand:
		return below(value)
	case *plan.Project:
		return below(expr.Substitute(value, n.Outputs.Definitions()))
	case *plan.Aggregate:
		if expr.Columns(value).SubsetOf(expr.SetOf(n.Keys.Columns())) && isSameForEquals(value) {
			return below(expr.Substitute(value, n.Keys.Definitions()))
		}
	case *plan.Window:
		if expr.Index(n.PartitionBy, value) >= 0 {
			return below(value)
		}
	case *plan.Union:
		return n.MapBranches(func(input plan.Node, own map[expr.ColumnID]expr.Expr) plan.Node {
			return o.filterByExpression(input, id, expr.Substitute(value, own))
		})
	case *plan.Join:
		if !n.Dependent && (n.Kind == plan.Inner || n.Kind != plan.Full && !rewrite.Reads(rewrite.ColumnSet(n.Right))(value)) {
			return below(value)
		}
	}
	return node
}
