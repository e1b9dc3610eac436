package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// groupDistinct computes the DISTINCT calls of one argument by grouping twice. A grouping can spill,
// and is merged in parallel, where a set inside each group is neither.
//
//	Aggregate (k) count(DISTINCT u), sum(x)        Aggregate (k) count(u), sum(sum)
//	                                          ⇒      Aggregate (k, u) sum(x)
func (o *optimizer) groupDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok {
		return node
	}
	distinct, plain := split(n.Calls, func(c plan.AggregateCall) bool { return c.Distinct && o.parts(c) == nil })
	if distinct == nil || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) || !all(distinct, func(c plan.AggregateCall) bool {
		return c.IgnoresOrder() && c.Filter == nil && expr.Equal(c.Args[0], distinct[0].Args[0])
	}) {
		return n
	}
	levels := o.inTwoLevels(plain)
	if levels == nil {
		return n
	}
	inner := &plan.Aggregate{Input: n.Input, Keys: slices.Clip(n.Keys), Calls: levels.fine}
	at := expr.Index(inner.Keys.Exprs(), distinct[0].Args[0])
	if at < 0 {
		at, inner.Keys = len(inner.Keys), append(inner.Keys, o.ids.Assign("value", distinct[0].Args[0]))
	}
	outer := &plan.Aggregate{Input: inner, Keys: plan.Keep(n.Keys.Columns())}
	var values []expr.Expr
	outer.Calls, values = o.coarse(levels, nil)
	for _, call := range distinct {
		call.Distinct, call.OrderBy, call.Args = false, nil, []expr.Expr{inner.Keys[at].Column}
		outer.Calls = append(outer.Calls, call)
	}
	return plan.Extend(outer, assign(plan.CallColumns(plain), values)...)
}

// dropNeedlessDistinct removes a grouping with no calls whose input has no repeats.
func dropNeedlessDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if ok && len(n.Keys) > 0 && len(n.Calls) == 0 && all(n.Keys.Exprs(), expr.IsLeaf) && uniqueOn(n.Input, expr.Columns(n.Keys.Exprs()...)) {
		return &plan.Project{Input: n.Input, Outputs: n.Keys}
	}
	return node
}
