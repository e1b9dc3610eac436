package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// placeJoinFilters hands the build side's key values to the scans under the probe side, where a probe row with no match
// is dropped anyway. This is also how a scalar subquery's value prunes the scan that is compared with it.
//
//	Inner o.ts::date = c.day          Inner o.ts::date = c.day → #1
//	  probe: Scan o             ⇒       probe: Scan o, ts::date ← #1
//	  build: Scan c                     build: Scan c
func (o *optimizer) placeJoinFilters(node plan.Node) plan.Node {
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
		probeKey, buildKey := key.Sides(n.BuildLeft)
		if key.NullsMatch || !interchangeable(probeKey, buildKey) {
			continue
		}
		if column, isColumn := rewrite.Unwidened(probeKey).(*expr.Column); isColumn {
			probeKey = column
			if !interchangeable(column, buildKey) {
				buildKey = o.narrowedLike(column, buildKey)
			}
		}
		key = plan.JoinKey{Left: probeKey, Right: buildKey, Filter: o.filterProbeSide(&c, probeKey)}
		if n.BuildLeft {
			key.Left, key.Right = key.Right, key.Left
		}
		if key.Filter != 0 {
			c.Keys[i] = key
		}
	}
	for _, condition := range n.Conditions {
		if e := probeComparison(n, condition); e != nil && !e.IsEquality() {
			o.addBound(&c, e.Left, e.Op, e.Right)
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
	c := *n
	for _, condition := range filter.Conditions {
		switch e := probeComparison(n, condition); {
		case e == nil:
		case e.IsEquality():
			o.addBound(&c, e.Left, function.GreaterOrEqual, e.Right)
			o.addBound(&c, e.Left, function.LessOrEqual, e.Right)
		default:
			o.addBound(&c, e.Left, e.Op, e.Right)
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

// addBound modifies a join to publish a bound on a value of its probe side, if that reaches a scan.
func (o *optimizer) addBound(n *plan.Join, value expr.Expr, op function.Comparison, build expr.Expr) {
	if id := o.filterProbeSide(n, value); id != 0 {
		n.Bounds = append(slices.Clip(n.Bounds), plan.JoinBound{Op: op, Build: build, Filter: id})
	}
}

// filterProbeSide modifies a join's probe side to have a new filter, and returns its id. It returns 0 if that reaches no scan.
func (o *optimizer) filterProbeSide(n *plan.Join, value expr.Expr) int32 {
	probe := &n.Left
	if n.BuildLeft {
		probe = &n.Right
	}
	id := o.IDs.Next()
	filtered := o.filterScans(*probe, id, value)
	if filtered == *probe {
		return 0
	}
	*probe = filtered
	return id
}

// interchangeable reports whether values of one expression can stand as constants of the other's type.
func interchangeable(a, b expr.Expr) bool {
	return a.Type().Kind == b.Type().Kind || a.Type().IsInteger() && b.Type().IsInteger()
}
