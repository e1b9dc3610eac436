package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// The winning groups are found first only if they are at most one in groupsPerWinner.
const groupsPerWinner = 20

// findGroupsFirst serves groups that are sorted by a min or a max, and have other aggregates too. A boundary finds the
// winning groups in a few files. The other aggregates need those groups' oldest rows as well, but no other group's.
//
//	TopN 10 by max(ts) DESC                   TopN 10 by max(ts) DESC
//	  Aggregate (k) max(ts), count(*)    ⇒      Aggregate (k) max(ts), count(*)
//	    input                                     Semi k IS NOT DISTINCT FROM k'
//	                                                input
//	                                                TopN 10 with ties by max(ts') DESC
//	                                                  Aggregate (k') max(ts') over input
func (o *optimizer) findGroupsFirst(node plan.Node) plan.Node {
	top, ok := node.(*plan.TopN)
	if !ok {
		return node
	}
	n, ok := top.Input.(*plan.Aggregate)
	if !ok || len(n.Calls) < 2 {
		return node
	}
	at := slices.IndexFunc(n.Calls, func(call plan.AggregateCall) bool { return o.sortsAsBestRow(top.Keys[0], call) })
	if at < 0 {
		return node
	}
	deciding := &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: n.Calls[at : at+1]}
	key, isExtreme := extremeOrder(deciding)
	count := top.Count + top.Offset
	if _, isAlone := extremeOrder(n); isAlone || !isExtreme || count > plan.MaxKeyLimit || !o.followsLayout(n.Input, key.Expr) ||
		!o.leavesFewGroups(n, float64(count)) || plan.OuterColumns(top).Len() > 0 {
		return node
	}
	return plan.WithInputs(top, o.amongGroups(n, &plan.TopN{Input: deciding, Keys: top.Keys[:1], Count: count, WithTies: true}))
}

// leavesFewGroups reports whether it pays to read a grouping's input once more, in order to be left with so many groups.
func (o *optimizer) leavesFewGroups(n *plan.Aggregate, winners float64) bool {
	return o.query.JoinFilters && rewrite.IsRepeatable(n.Input) && plan.OuterColumns(n).Len() == 0 &&
		winners*groupsPerWinner <= o.estimator.Groups(n.Keys.Exprs(), o.estimator.Estimate(n.Input).Rows)
}

// amongGroups returns a grouping of only those groups that another tree gives. That tree has the grouping's own key columns.
func (o *optimizer) amongGroups(n *plan.Aggregate, groups plan.Node) plan.Node {
	winners, inWinners := plan.Clone(groups, &o.IDs)
	among := &plan.Join{Kind: plan.Semi, Left: n.Input, Right: winners}
	for _, key := range n.Keys {
		among.Conditions = append(among.Conditions, &expr.NotDistinct{Left: key.Expr, Right: inWinners[key.Column.ID]})
	}
	return plan.WithInputs(n, among)
}

// sortsAsBestRow reports whether a key puts the greatest results of a max first, or the least of a min.
func (o *optimizer) sortsAsBestRow(key expr.SortKey, call plan.AggregateCall) bool {
	wanted := function.Increasing
	if key.Descending != (call.Function.Extreme == function.Maximum) {
		wanted = function.Decreasing
	}
	return call.Function.Extreme != 0 && !rewrite.MayFailOrOverflow(key.Expr) && o.DirectionOf(key.Expr, call.Column) == wanted
}
