package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// makeTopN finds the ways in which a query asks for the first rows of an order.
//
//	Limit 10                          Project f(x)
//	  Sort ts                   ⇒       TopN 10 by ts
//	    Project ts, f(x)
func (o *optimizer) makeTopN(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Limit:
		count, offset, ok := rewrite.LimitOf(n)
		if !ok || count == 0 {
			break
		}
		if input, keys := rewrite.LiftSort(n.Input); keys != nil {
			return sinkTopN(&plan.TopN{Input: o.divideLate(input), Keys: keys, Count: count, Offset: offset, WithTies: n.Ties != nil})
		}
		return plan.WithInputs(n, hintLimit(n.Input, count+offset))
	case *plan.Filter:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.limitRanking(input, n.Conditions) })
	case *plan.Aggregate:
		return o.extremesAsTopN(n)
	}
	return node
}

// divideLate takes the division of averages out of a grouping, so that a TopN can pass below it.
func (o *optimizer) divideLate(node plan.Node) plan.Node {
	if project, ok := node.(*plan.Project); ok {
		return plan.MapInputs(project, o.divideLate)
	}
	return o.splitAverages(node)
}

// sinkTopN moves a TopN below a projection, which is then computed only for the rows kept, and
// drops a sort whose order it would undo.
func sinkTopN(n *plan.TopN) plan.Node {
	if sort, ok := n.Input.(*plan.Sort); ok {
		return sinkTopN(plan.WithInputs(n, sort.Input).(*plan.TopN))
	}
	project, ok := n.Input.(*plan.Project)
	if !ok {
		return n
	}
	c := *n
	c.Input, c.Keys = project.Input, rewrite.SubstituteKeys(n.Keys, project.Outputs.Definitions())
	if slices.ContainsFunc(plan.KeyExprs(c.Keys), expr.IsVolatile) {
		return n
	}
	return &plan.Project{Input: sinkTopN(&c), Outputs: project.Outputs}
}

// hintLimit tells the scans that feed a bare LIMIT how few rows are wanted.
func hintLimit(node plan.Node, rows int64) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		c := *n
		c.Limit = rows
		return &c
	case *plan.Project, *plan.Union, *plan.Limit:
		if limit, isLimit := n.(*plan.Limit); !isLimit || limit.Hides {
			return plan.MapInputs(n, func(input plan.Node) plan.Node { return hintLimit(input, rows) })
		}
	}
	return node
}

// maxExtremes is the most calls of min and max that are rewritten. Each scans the table again.
const maxExtremes = 2

// extremesAsTopN finds min and max as first rows, which a boundary lets a scan find quickly.
//
//	Aggregate max(ts)                 Aggregate max(ts)
//	  Scan                      ⇒       TopN 1 by ts DESC NULLS LAST
//	                                      Scan
func (o *optimizer) extremesAsTopN(n *plan.Aggregate) plan.Node {
	if !o.query.TopKPruning || n.Known != nil || len(n.Keys) > 0 || len(n.Calls) == 0 || len(n.Calls) > maxExtremes ||
		!rewrite.All(n.Calls, func(call plan.AggregateCall) bool { return o.isFoundFirst(n, call) }) {
		return n
	}
	if isReadOnce := len(n.Calls) == 1 && !isFilteredScan(n.Input) && !plan.IsVolatile(n); !isReadOnce && !rewrite.IsRepeatable(n.Input) {
		return n
	}
	return o.withRowsForEachCall(n, func(call plan.AggregateCall) plan.Node {
		top := &plan.TopN{Input: n.Input, Keys: []expr.SortKey{o.orderOfExtreme(call)}, Count: 1}
		if call.Filter != nil {
			top.Input = o.pushDownAll(&plan.Filter{Input: n.Input, Conditions: expr.Conjuncts(call.Filter)})
		}
		return top
	})
}

// withRowsForEachCall gives a grouping of minima and maxima the union of the rows that each call needs. A row that comes
// twice changes none of them.
func (o *optimizer) withRowsForEachCall(n *plan.Aggregate, rowsFor func(plan.AggregateCall) plan.Node) plan.Node {
	if len(n.Calls) == 1 {
		return plan.WithInputs(n, rowsFor(n.Calls[0]))
	}
	union := &plan.Union{Outputs: n.Input.Columns()}
	for _, call := range n.Calls {
		copied, renamed := plan.Clone(rowsFor(call), &o.IDs)
		union.Branches = append(union.Branches, plan.Branch{Input: copied, Outputs: plan.Renamed(union.Outputs, renamed)})
	}
	return plan.WithInputs(n, union)
}

// orderOfExtreme returns the order whose first row has a min or a max. For max(date_trunc('month', ts)) it is that of ts
// itself, in which a whole month's files do not tie.
func (o *optimizer) orderOfExtreme(call plan.AggregateCall) expr.SortKey {
	return o.byItsColumn(keyOfExtreme(call))
}

// byItsColumn returns the order of the integer or time that a key follows, with NULLs last, or else the key.
func (o *optimizer) byItsColumn(key expr.SortKey) expr.SortKey {
	column := o.OrderedBy(key.Expr)
	if column == nil || column.T.Layout() != types.LayoutInt {
		return key
	}
	if direction := o.DirectionOf(key.Expr, column); direction != function.Unordered {
		return expr.SortKey{Expr: column, Descending: key.Descending == (direction == function.Increasing)}
	}
	return key
}

// isFoundFirst reports whether a call is a min or a max that a boundary is likely to find quickly. Reading a join or a union
// in order is worth it only if the table's layout suits that, and so is a scan of its own for a call with a FILTER.
func (o *optimizer) isFoundFirst(n *plan.Aggregate, call plan.AggregateCall) bool {
	switch {
	case call.Function.Extreme == 0:
		return false
	case call.Filter != nil && !rewrite.IsHarmless(call.Filter):
		return false
	case call.Filter == nil && isFilteredScan(n.Input) && o.OrderedBy(call.Args[0]) != nil:
		return true
	}
	return o.followsLayout(n.Input, call.Args[0]) && plan.OuterColumns(n).Len() == 0
}
