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
	if !ok || n.Dependent || n.Kind == plan.Full {
		return node
	}
	c := *n
	if n.Kind == plan.Anti && !n.BuildLeft {
		o.addCheck(&c, expr.AllOf(n.AllConditions()...), true)
		return &c
	}
	if !n.BuildLeft && n.Kind != plan.Inner && n.Kind != plan.Semi {
		return node
	}
	c.Keys = slices.Clone(n.Keys)
	for i, key := range n.Keys {
		c.Keys[i] = o.filterByKey(&c, key)
	}
	for _, condition := range n.Conditions {
		if e := probeComparison(n, condition); e != nil && !e.IsEquality() {
			o.addBound(&c, e.Left, e.Op, e.Right)
		} else {
			o.addCheck(&c, condition, false)
		}
	}
	return &c
}

// filterByKey modifies a join's probe side to be filtered by a key, and returns the key as the join must then have it.
func (o *optimizer) filterByKey(n *plan.Join, key plan.JoinKey) plan.JoinKey {
	probeKey, buildKey := key.Sides(n.BuildLeft)
	if !interchangeable(probeKey, buildKey) {
		return key
	}
	// A column is cheaper to test than its cast. A value too wide for it becomes NULL, which must then have no match.
	if column, isColumn := rewrite.Unwidened(probeKey).(*expr.Column); isColumn && !expr.IsLeaf(probeKey) && !key.NullsMatch {
		if !interchangeable(column, buildKey) {
			buildKey = o.narrowedLike(column, buildKey)
		}
		narrow := plan.JoinKey{Left: column, Right: buildKey, Filter: o.filterProbeSide(n, column)}
		if n.BuildLeft {
			narrow.Left, narrow.Right = narrow.Right, narrow.Left
		}
		if narrow.Filter != 0 {
			return narrow
		}
	}
	key.Filter = o.filterProbeSide(n, probeKey)
	return key
}

// filterByScalarSubquery handles a subquery that might give several rows, as (SELECT loaded_until FROM progress) might, and
// the left join that stands for max(ts) OVER (). The comparison with the value stays above the join, which so has no filter of its own.
//
//	Filter o.ts > p.until             Filter o.ts > p.until
//	  Single                    ⇒       Single, o.ts > p.until → #1
//	    Scan o                            Scan o ← #1
//	    Scan p                            Single (one row), Scan p
//
// The lower join raises the error for a second row, which the upper would miss if the filter left no row to probe with.
func (o *optimizer) filterByScalarSubquery(filter *plan.Filter) plan.Node {
	n, ok := filter.Input.(*plan.Join)
	if !ok || n.Kind != plan.Single && n.Kind != plan.Left || n.Dependent || n.BuildLeft || len(n.Keys)+len(n.Conditions) > 0 {
		return filter
	}
	c := *n
	for _, condition := range filter.Conditions {
		switch e := probeComparison(n, condition); {
		case e == nil:
			o.addCheck(&c, condition, false)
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
	if n.Kind == plan.Single {
		c.Right = &plan.Join{Kind: plan.Single, Left: plan.OneRow(), Right: n.Right}
	}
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
