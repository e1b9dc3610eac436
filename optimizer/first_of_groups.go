package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// keepFirstOfGroups serves the other spellings of "the latest row of each key" as it does row_number() = 1.
//
//	Project k, list[1]                                 Project k, list[1]
//	  Aggregate (k) array_agg(x ORDER BY ts)    ⇒        Aggregate (k) array_agg(x ORDER BY ts)
//	    input                                              Filter row_number = 1
//	                                                         Window row_number by ts, for each k
//
// It does the same below SELECT DISTINCT k, first_value(x) OVER (PARTITION BY k ORDER BY ts).
func (o *optimizer) keepFirstOfGroups(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		if grouping, ok := n.Input.(*plan.Aggregate); ok {
			if order := orderOfFirstElements(n, grouping); order != nil {
				return plan.WithInputs(n, o.withFirstOfEach(grouping, grouping.Keys.Exprs(), order))
			}
		}
	case *plan.Aggregate:
		if window, ok := n.Input.(*plan.Window); ok && wantsOnlyFirstValues(n, window) {
			return plan.WithInputs(n, o.withFirstOfEach(window, window.PartitionBy, window.OrderBy))
		}
	}
	return node
}

// withFirstOfEach gives a node only the first row of each group, if that is expected to drop most rows.
func (o *optimizer) withFirstOfEach(node plan.Node, groups []expr.Expr, order []expr.SortKey) plan.Node {
	const fewestRowsInGroup = 4
	input := plan.Inputs(node)[0]
	rows := o.estimator.Estimate(input).Rows
	if slices.ContainsFunc(plan.OwnExprs(node), expr.IsVolatile) || o.estimator.Groups(groups, rows)*fewestRowsInGroup > rows {
		return node
	}
	number := o.NewCall("row_number")
	numbered := &plan.Window{Input: input, OrderBy: order, Calls: []plan.WindowCall{{AggregateCall: number}}}
	numbered.PartitionBy = append(numbered.PartitionBy, groups...)
	return plan.WithInputs(node, plan.Where(numbered, &expr.Compare{Op: function.LessOrEqual, Left: number.Column, Right: expr.Int(1)}))
}

// orderOfFirstElements returns the order whose first row in each group decides all that a projection takes from a grouping, or nil.
func orderOfFirstElements(project *plan.Project, n *plan.Aggregate) []expr.SortKey {
	first := slices.IndexFunc(n.Calls, func(call plan.AggregateCall) bool { return call.OrderBy != nil })
	if first < 0 {
		return nil
	}
	order := n.Calls[first].OrderBy
	for _, call := range n.Calls {
		isFirstKey := call.Function.Extreme != 0 && plan.SameKeys(order[:1], []expr.SortKey{
			{Expr: call.Args[0], Descending: call.Function.Extreme == function.Maximum},
		})
		isFirstElement := call.Function.Name == "array_agg" && plan.SameKeys(call.OrderBy, order) &&
			rewrite.All(project.Outputs.Exprs(), func(e expr.Expr) bool { return readsOnlyFirstElement(e, call.Column) })
		if call.Filter != nil || !isFirstKey && !isFirstElement {
			return nil
		}
	}
	return order
}

func readsOnlyFirstElement(e expr.Expr, list *expr.Column) bool {
	if call, isCall := e.(*expr.Call); isCall && call.Function == function.Subscript && expr.Equal(call.Args[0], list) {
		position, isConstant := smallConstant(call.Args[1])
		return isConstant && position == 1 && len(call.Args) == 2
	}
	return !expr.Equal(e, list) && rewrite.All(expr.Children(e), func(child expr.Expr) bool { return readsOnlyFirstElement(child, list) })
}

// wantsOnlyFirstValues reports whether a grouping is a DISTINCT of values that all the rows of a window's partition share
// with its first.
func wantsOnlyFirstValues(n *plan.Aggregate, window *plan.Window) bool {
	shared := slices.Clone(window.PartitionBy)
	for _, call := range window.Calls {
		frame := call.Frame
		hasFirstRow := frame.Start.Kind == plan.Unbounded && frame.End.Offset == nil && frame.Exclude == plan.ExcludeNothing
		if call.Function.Windowing != function.FirstValue || !hasFirstRow {
			return false
		}
		shared = append(shared, call.Column)
	}
	return len(n.Calls) == 0 && window.OrderBy != nil && rewrite.All(n.Keys.Exprs(), func(key expr.Expr) bool {
		return expr.Index(shared, key) >= 0
	})
}
