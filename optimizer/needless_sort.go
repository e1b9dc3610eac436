package optimizer

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// dropNeedlessSort removes a subquery's sort, such as DISTINCT ON must have, from under aggregates that ignore order.
// A sum of floats is rounded at each step, so it keeps the order that it was given.
//
//	Aggregate count(*)                Aggregate count(*)
//	  Sort ts                   ⇒       input
//	    input
func dropNeedlessSort(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || len(n.Calls) == 0 || !rewrite.All(n.Calls, func(call plan.AggregateCall) bool {
		return call.IgnoresOrder() && (call.Function.Extreme != 0 || call.Column.T.Layout() != types.LayoutFloat)
	}) {
		return node
	}
	if input, keys := rewrite.LiftSort(n.Input); keys != nil && !plan.IsVolatile(n) {
		return plan.WithInputs(n, input)
	}
	return node
}
