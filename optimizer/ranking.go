package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// maxPartitionLimit is the most rows for each partition that a window tracks as they arrive.
const maxPartitionLimit = 1000

// limitRanking cuts the input of a window to the rows that can pass a bound on a rank, and those that its calls look ahead to.
//
//	Filter rank <= 3                  Filter rank <= 3
//	  Window rank by ts         ⇒       Window rank by ts
//	                                      TopN 3 with ties by ts
func (o *optimizer) limitRanking(node plan.Node, conditions []expr.Expr) plan.Node {
	n, ok := node.(*plan.Window)
	if !ok || len(n.OrderBy) == 0 && n.PartitionBy == nil || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) {
		return node
	}
	onlyRanks := rewrite.All(n.Calls, func(call plan.WindowCall) bool { return call.Function.Windowing.CountsFromFirstRow() })
	margin, isFixed := reachOfAll(n, false)
	// The other calls give wrong values for the rows past the bound that are not cut, and no condition may fail on those.
	mayFail := slices.ContainsFunc(conditions, rewrite.MayFailOrOverflow)
	if !isFixed || !onlyRanks && (mayFail || len(n.OrderBy) == 0 || plan.IsSorted(n.Input)) {
		return node
	}
	for _, call := range n.Calls {
		bound := rewrite.UpperBound(call.Column, conditions)
		if bound <= 0 || !call.Function.Windowing.CountsFromFirstRow() {
			continue
		}
		// The rows of dense rank 1 are those of rank 1. A margin counts from the last of a row's peers, however many those are.
		isDense := call.Function.Windowing == function.DenseRank && bound > 1 || margin > 0
		switch {
		case (isDense || !onlyRanks) && !o.query.TopKPruning:
		case n.PartitionBy != nil && bound <= maxPartitionLimit-margin:
			c := *n
			c.Limit = bound + margin
			c.LimitIsDense = isDense
			return &c
		case n.PartitionBy == nil && !isDense:
			hasTies := call.Function.Windowing != function.RowNumber || !onlyRanks
			return plan.WithInputs(n, sinkTopN(&plan.TopN{Input: n.Input, Keys: n.OrderBy, Count: bound, WithTies: hasTies}))
		case n.PartitionBy == nil && bound <= plan.MaxKeyLimit-margin:
			return plan.WithInputs(n, &plan.KeyLimit{Input: n.Input, Keys: n.OrderBy, Count: bound + margin})
		}
	}
	return node
}

// fewestRowsForEachKept is how many rows a group must have, for each that is kept, to make dropping the others early pay.
const fewestRowsForEachKept = 4

// limitEachPartition serves a ranking of which only each partition's first rows are wanted. If a boundary cannot skip the
// other rows, the window drops them as they come.
func (o *boundaryPlacer) limitEachPartition(n *plan.Window) plan.Node {
	c := *n
	c.Input = o.readBestFirst(n.Input, n.OrderBy[0])
	limited := o.limitEachGroup(&c, plan.KeyLimit{Groups: n.PartitionBy, Keys: n.OrderBy, Count: n.Limit, IsDense: n.LimitIsDense})
	if _, hasBoundary := plan.Inputs(limited)[0].(*plan.KeyLimit); hasBoundary || n.KeepsFirstRows() {
		return limited
	}
	rows := o.rowsOf(n.Input)
	if kept := o.estimator.Groups(n.PartitionBy, rows) * float64(n.Limit); kept*fewestRowsForEachKept <= rows {
		c.FewKept = int64(kept)
	}
	return &c
}

// readBestFirst has a table read in the order of a key. It serves a ranking that drops each row which earlier ones have
// beaten: were the oldest read first, it would drop none on its way to the latest.
func (o *optimizer) readBestFirst(node plan.Node, key expr.SortKey) plan.Node {
	if !o.query.TopKPruning || !expr.Columns(key.Expr).SubsetOf(rewrite.ColumnSet(node)) {
		return node
	}
	switch n := node.(type) {
	case *plan.Scan:
		key = o.byItsColumn(key)
		if column, isColumn := key.Expr.(*expr.Column); isColumn && o.mayBeStoredInOrder(n, column) {
			c := *n
			c.BestFirst = []expr.SortKey{{Expr: column, Descending: key.Descending}}
			return &c
		}
	case *plan.Project:
		key = rewrite.SubstituteKeys([]expr.SortKey{key}, n.Outputs.Definitions())[0]
		return plan.WithInputs(n, o.readBestFirst(n.Input, key))
	case *plan.Filter:
		return plan.WithInputs(n, o.readBestFirst(n.Input, key))
	case *plan.Join:
		if !n.BuildLeft {
			return plan.WithInputs(n, o.readBestFirst(n.Left, key), n.Right)
		}
	}
	return node
}

// mayBeStoredInOrder reports whether a table is laid out by a column, or is large and shows no sign that it is not.
func (o *optimizer) mayBeStoredInOrder(n *plan.Scan, column *expr.Column) bool {
	const fewestRows = 100_000
	table, isStored := n.Table.(catalog.Stored)
	if !isStored || !o.hasBounds(n, column) {
		return false
	}
	return cost.IsLaidOutBy(n, column) || table.Info().Rows >= fewestRows && !o.overlapsWidely(n, column)
}
