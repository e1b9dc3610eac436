package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// groupWholePartitions computes aggregates over whole partitions by a grouping, which it joins back to the rows, where
// that costs less than the window's sort.
//
//	Window sum(x) OVER (PARTITION BY k)        Left k IS NOT DISTINCT FROM k'
//	  input                               ⇒      input
//	                                             Aggregate (k') sum(x') over input
func (o *optimizer) groupWholePartitions(node plan.Node) plan.Node {
	n, ok := node.(*plan.Window)
	if !ok || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) ||
		!rewrite.All(n.Calls, func(call plan.WindowCall) bool { return coversPartition(n, call) }) {
		return node
	}
	// A window keeps the order of a sorted subquery within each partition, and a join need not.
	if _, order := rewrite.LiftSort(n.Input); order != nil {
		return node
	}
	input := o.estimator.Estimate(n.Input)
	groups := o.estimator.Groups(n.PartitionBy, input.Rows)
	shared := o.share(n.Input, "window")
	grouping := cost.OfGrouping(input.Rows, groups, len(n.PartitionBy), len(n.Calls))
	if shared.cost+grouping+cost.OfJoin(input.Rows, groups, input.Rows, true) >= cost.OfWindow(input.Rows)+o.estimator.OfStoring(n.Input) {
		return node
	}
	rows, inRows := o.read(shared)
	grouped, inGrouped := o.read(shared)
	totals := &plan.Aggregate{Input: grouped}
	join := &plan.Join{Kind: plan.Left, Left: rows, Right: totals}
	for i, value := range n.PartitionBy {
		if expr.Index(n.PartitionBy, value) == i {
			key := o.IDs.Assign("partition", expr.Substitute(value, inGrouped))
			totals.Keys = append(totals.Keys, key)
			join.Conditions = append(join.Conditions, &expr.NotDistinct{Left: expr.Substitute(value, inRows), Right: key.Column})
		}
	}
	outputs := plan.Rename(n.Input.Columns(), plan.Renamed(n.Input.Columns(), inRows))
	for _, call := range n.Calls {
		totals.Calls = append(totals.Calls, call.Map(rewrite.Substituting(inGrouped)))
	}
	return shared.around(&plan.Project{Input: join, Outputs: append(outputs, plan.Keep(plan.CallColumns(totals.Calls))...)})
}

// coversPartition reports whether a call is an aggregate of all the rows of the partition, in no order that matters.
// With no ORDER BY all rows are peers, so the current row of a RANGE or GROUPS frame stands for them all.
func coversPartition(n *plan.Window, call plan.WindowCall) bool {
	reachesEnd := func(bound plan.FrameBound) bool {
		return bound.Kind == plan.Unbounded || bound.Kind == plan.CurrentRow && n.OrderBy == nil && call.Frame.Unit != plan.Rows
	}
	return call.Function.Kind == function.Aggregate && (n.OrderBy == nil || call.IgnoresOrder()) &&
		call.Frame.Exclude == plan.ExcludeNothing && reachesEnd(call.Frame.Start) && reachesEnd(call.Frame.End)
}
