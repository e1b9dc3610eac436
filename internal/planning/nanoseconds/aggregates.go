package nanoseconds

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (r *rewriter) aggregate(n *plan.Aggregate) plan.Node {
	aggregate := *n
	aggregate.Keys = r.assignments(n.Keys)
	aggregate.Calls = nil
	aggregate.Sets = slices.Clone(n.Sets)
	for i, set := range n.Sets {
		for _, key := range set {
			if floored := n.Keys[key].Column; r.isFloored(floored) {
				aggregate.Sets[i] = append(slices.Clip(aggregate.Sets[i]), slices.Index(aggregate.Keys.Columns(), r.remainders[floored.ID]))
			}
		}
	}
	var remainders plan.Assignments
	for _, call := range n.Calls {
		aggregate.Calls = append(aggregate.Calls, r.calls(call, &remainders)...)
	}
	return plan.Extend(&aggregate, remainders...)
}

func (r *rewriter) window(n *plan.Window) plan.Node {
	window := *n
	window.PartitionBy = nil
	window.OrderBy = r.keys(n.OrderBy)
	window.Calls = nil
	for _, e := range n.PartitionBy {
		window.PartitionBy = append(window.PartitionBy, plan.KeyExprs(r.keys([]expr.SortKey{{Expr: e}}))...)
	}
	// A RANGE frame with an offset takes exactly one key.
	if slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return call.Frame.Key != nil }) {
		window.OrderBy = plan.MapKeys(n.OrderBy, r.condition)
	}
	var remainders plan.Assignments
	for _, original := range n.Calls {
		for _, call := range r.calls(original.AggregateCall, &remainders) {
			window.Calls = append(window.Calls, plan.WindowCall{AggregateCall: call, Frame: original.Frame})
		}
	}
	return plan.Extend(&window, remainders...)
}

// calls rewrites a call. If its result has a remainder, a second call follows that finds it, and remainders
// gets the assignment that takes it from there.
func (r *rewriter) calls(original plan.AggregateCall, remainders *plan.Assignments) []plan.AggregateCall {
	first := original
	decides := original.Distinct || original.Function.ComparesValues || r.deciding.Has(original.Column.ID)
	first.OrderBy = r.keys(original.OrderBy)
	if original.Filter != nil {
		first.Filter = r.condition(original.Filter)
	}
	values, argRemainders := r.splitAll(original.Args, decides)
	first.Args = values
	if argRemainders == nil {
		return []plan.AggregateCall{first}
	}
	second := first
	exact := call(toNumber, types.Numeric, values[0], argRemainders[0])
	switch f := original.Function; {
	case f.Merging == function.Counted:
		if original.Distinct {
			first.Args = []expr.Expr{exact}
		}
		return []plan.AggregateCall{first}
	case f.Extreme != 0:
		resolved, _ := function.Resolve(f.Name, []types.Type{types.Numeric}) // Both take a numeric.
		second.Function = resolved.Function
		second.Args = []expr.Expr{exact}
		second.Column = r.ids.NewColumn(f.Name, types.Numeric)
		remainder := call(numberRemainder, types.Int4, second.Column)
		*remainders = append(*remainders, plan.Assignment{Column: r.newRemainder(original.Column), Expr: remainder})
	case f.Windowing.PicksValue():
		second.Column, second.Args = r.newRemainder(original.Column), slices.Clone(values)
		for i, value := range values {
			if value.Type().IsTimestamp() {
				second.Args[i] = argRemainders[i]
			}
		}
	default:
		first.Args = expr.Map(original.Args, func(arg expr.Expr) expr.Expr { return r.value(arg, decides) })
		return []plan.AggregateCall{first}
	}
	return []plan.AggregateCall{first, second}
}
