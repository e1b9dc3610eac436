package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// liftSort returns a tree without the sort that orders its rows, and that sort's keys, whose
// columns the tree then outputs. A limit keeps the sort below it.
func liftSort(node plan.Node) (plan.Node, []expr.SortKey) {
	switch n := node.(type) {
	case *plan.Sort:
		return n.Input, n.Keys
	case *plan.Project:
		if input, keys := liftSort(n.Input); keys != nil {
			return plan.Extend(input, n.Outputs...), keys
		}
	case *plan.Filter:
		if input, keys := liftSort(n.Input); keys != nil {
			return plan.WithInputs(n, input), keys
		}
	case *plan.With:
		if body, keys := liftSort(n.Body); keys != nil {
			return plan.WithInputs(n, n.Definition.Input, body), keys
		}
	case *plan.Limit:
		if input, keys := liftSort(n.Input); keys != nil {
			return plan.WithInputs(n, &plan.Sort{Input: input, Keys: keys}), keys
		}
	}
	return node, nil
}

// aggregateInOrder gives the order of a grouping's input to the calls that would see it.
func aggregateInOrder(n *plan.Aggregate, order []expr.SortKey) *plan.Aggregate {
	c := *n
	c.Calls = slices.Clone(n.Calls)
	for i, call := range c.Calls {
		if call.OrderBy == nil && !call.Distinct && !call.IgnoresOrder() {
			c.Calls[i].OrderBy = order
		}
	}
	return &c
}

// windowInOrder gives the order of its input to a window that has none. Its rows were all peers,
// so it returns nil if a call depends on that.
func windowInOrder(n *plan.Window, order []expr.SortKey) *plan.Window {
	if order == nil || n.OrderBy != nil {
		return n
	}
	c := *n
	c.OrderBy, c.Calls = order, slices.Clone(n.Calls)
	for i, call := range c.Calls {
		if exclude := call.Frame.Exclude; exclude == plan.ExcludeGroup || exclude == plan.ExcludeTies ||
			slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, call.Function.Name) {
			return nil
		} else if call.Frame.Unit != plan.Rows {
			c.Calls[i].Frame = plan.Frame{Unit: plan.Rows, Exclude: exclude}
		}
	}
	return &c
}
