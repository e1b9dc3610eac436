package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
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
// It does the same below SELECT DISTINCT k, first_value(x) OVER (PARTITION BY k ORDER BY ts), and with ties below
// ts = max(ts) OVER (PARTITION BY k). For a min and a max of each key, it keeps the first row and the last.
func (o *optimizer) keepFirstOfGroups(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		if grouping, ok := n.Input.(*plan.Aggregate); ok {
			if order := orderOfFirstElements(n, grouping); order != nil {
				return plan.WithInputs(n, o.withFirstOfEach(grouping, "row_number", grouping.Keys.Exprs(), order))
			}
		}
	case *plan.Aggregate:
		if o.wantsBothEndsOfListedGroups(n) {
			return o.withRowsForEachCall(n, func(call plan.AggregateCall) plan.Node {
				return o.firstOfEach(n.Input, "row_number", n.Keys.Exprs(), []expr.SortKey{o.orderOfExtreme(call)})
			})
		}
		if window, ok := n.Input.(*plan.Window); ok && wantsOnlyFirstValues(n, window) {
			return plan.WithInputs(n, o.withFirstOfEach(window, "row_number", window.PartitionBy, window.OrderBy))
		}
	case *plan.Filter:
		if window, ok := n.Input.(*plan.Window); ok {
			if key, isExtreme := orderOfKeptExtremes(n, window); isExtreme && o.followsLayout(window.Input, key.Expr) {
				return plan.WithInputs(n, o.withFirstOfEach(window, "rank", window.PartitionBy, []expr.SortKey{key}))
			}
		}
	}
	return node
}

// withFirstOfEach gives a node only the rows that a ranking puts first in each group, if that is expected to drop most rows.
func (o *optimizer) withFirstOfEach(node plan.Node, ranking string, groups []expr.Expr, order []expr.SortKey) plan.Node {
	input := plan.Inputs(node)[0]
	rows := o.estimator.Estimate(input).Rows
	if slices.ContainsFunc(plan.OwnExprs(node), expr.IsVolatile) || o.estimator.Groups(groups, rows)*fewestRowsForEachKept > rows {
		return node
	}
	return plan.WithInputs(node, o.firstOfEach(input, ranking, groups, order))
}

// firstOfEach keeps the rows to which a ranking function gives 1.
func (o *optimizer) firstOfEach(input plan.Node, ranking string, groups []expr.Expr, order []expr.SortKey) plan.Node {
	number := o.NewCall(ranking)
	numbered := &plan.Window{Input: input, OrderBy: order, Calls: []plan.WindowCall{{AggregateCall: number}}}
	numbered.PartitionBy = append(numbered.PartitionBy, groups...)
	return plan.Where(numbered, &expr.Compare{Op: function.LessOrEqual, Left: number.Column, Right: expr.Int(1)})
}

// orderOfFirstElements returns the order whose first row in each group decides all that a projection takes from a grouping, or nil.
func orderOfFirstElements(project *plan.Project, n *plan.Aggregate) []expr.SortKey {
	first := slices.IndexFunc(n.Calls, func(call plan.AggregateCall) bool { return call.OrderBy != nil })
	if first < 0 {
		return nil
	}
	order := n.Calls[first].OrderBy
	for _, call := range n.Calls {
		isFirstKey := call.Function.Extreme != 0 && plan.SameKeys(order[:1], []expr.SortKey{keyOfExtreme(call)})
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

// orderOfKeptExtremes returns the order of a window's min or max, if that is all it computes and a filter keeps only the rows
// that have it.
func orderOfKeptExtremes(filter *plan.Filter, window *plan.Window) (key expr.SortKey, ok bool) {
	if len(window.PartitionBy) == 0 || len(window.Calls) == 0 {
		return key, false
	}
	var calls []plan.AggregateCall
	for _, call := range window.Calls {
		if !coversPartition(window, call) {
			return key, false
		}
		calls = append(calls, call.AggregateCall)
	}
	key, ok = sharedExtreme(calls)
	return key, ok && slices.ContainsFunc(filter.Conditions, func(condition expr.Expr) bool {
		extreme := window.Calls[0].Column
		return expr.Equal(condition, &expr.Compare{Op: function.Equal, Left: key.Expr, Right: extreme}) ||
			expr.Equal(condition, &expr.Compare{Op: function.Equal, Left: extreme, Right: key.Expr})
	})
}

// wantsBothEndsOfListedGroups reports whether a grouping has just a min and a max, of values by which its table is
// partitioned or sorted, and the table's filter lists the groups.
func (o *optimizer) wantsBothEndsOfListedGroups(n *plan.Aggregate) bool {
	scan, isScan := n.Input.(*plan.Scan)
	if !isScan || len(n.Keys) == 0 || len(n.Calls) != 2 || n.Calls[0].Function.Extreme == n.Calls[1].Function.Extreme ||
		plan.IsVolatile(n) || !rewrite.IsRepeatable(scan) {
		return false
	}
	groups := 1
	for _, key := range n.Keys.Exprs() {
		groups *= len(prune.ListedValues(key, scan.Filter, plan.MaxListedGroups))
		if groups == 0 || groups > plan.MaxListedGroups {
			return false
		}
	}
	return rewrite.All(n.Calls, func(call plan.AggregateCall) bool {
		return call.Function.Extreme != 0 && call.Filter == nil && o.followsLayout(scan, call.Args[0])
	})
}
