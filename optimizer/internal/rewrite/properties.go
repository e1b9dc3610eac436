package rewrite

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// IsRepeatable reports whether running a tree twice gives the same rows.
func IsRepeatable(n plan.Node) bool {
	return !plan.IsVolatile(n) && !plan.Contains(n, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Scan:
			return n.Table.Version() == ""
		case *plan.Aggregate:
			return !All(n.Calls, func(c plan.AggregateCall) bool { return c.IgnoresOrder() && c.Column.T.Layout() != types.LayoutFloat })
		case *plan.Limit, *plan.TopN, *plan.Window:
			return !plan.IsHiding(n)
		}
		return false
	})
}

// IsUniqueOn reports whether no two rows of n are equal on all the given columns. A declared primary
// key proves nothing, since it is not enforced.
func IsUniqueOn(n plan.Node, columns expr.ColumnSet) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return n.Sets == nil && expr.SetOf(n.Keys.Columns()).SubsetOf(columns)
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Project:
		var sources expr.ColumnSet
		for _, output := range n.Outputs {
			if source, ok := output.Expr.(*expr.Column); ok && columns.Has(output.Column.ID) {
				sources.Add(source.ID)
			}
		}
		return IsUniqueOn(n.Input, sources)
	case *plan.Limit:
		return expr.IsConst(n.Count, int64(1)) && n.Ties == nil || IsUniqueOn(n.Input, columns)
	case *plan.Filter:
		return keepsFirstOfEach(n, columns) || IsUniqueOn(n.Input, columns)
	case *plan.Sort, *plan.Window:
		return IsUniqueOn(plan.Inputs(n)[0], columns)
	case *plan.Join:
		return (!n.Kind.OutputsRight() || n.Kind == plan.Single) && IsUniqueOn(n.Left, columns)
	}
	return false
}

// keepsFirstOfEach reports whether a filter passes only the first row of each partition of a window
// that is partitioned by some of the columns.
func keepsFirstOfEach(n *plan.Filter, columns expr.ColumnSet) bool {
	window, ok := n.Input.(*plan.Window)
	return ok && All(window.PartitionBy, expr.IsLeaf) && expr.Columns(window.PartitionBy...).SubsetOf(columns) &&
		slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool {
			return call.Function.Windowing == function.RowNumber && UpperBound(call.Column, n.Conditions) == 1
		})
}

// MatchesAtMostOne reports whether each left row of a join has no more than one match.
func MatchesAtMostOne(n *plan.Join) bool {
	left := ColumnSet(n.Left)
	right := ColumnSet(n.Right)
	var keys expr.ColumnSet
	for _, condition := range n.AllConditions() {
		if key, ok := plan.KeyOf(condition, left, right); ok {
			if column, ok := key.Right.(*expr.Column); ok {
				keys.Add(column.ID)
			}
		}
	}
	return IsUniqueOn(n.Right, keys)
}

// IsOneRow reports whether a node is a VALUES list of one row.
func IsOneRow(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 1
}

// UpperBound returns the greatest value of an integer column that passes, or 0 if none is known.
func UpperBound(column *expr.Column, conditions []expr.Expr) int64 {
	for _, condition := range conditions {
		if bound := upperBoundOf(column, condition); bound != 0 {
			return bound
		}
	}
	return 0
}

func upperBoundOf(column *expr.Column, condition expr.Expr) (bound int64) {
	switch e := condition.(type) {
	case *expr.Compare:
		if !expr.Equal(e.Left, column) || !IsConstant(e.Right) {
			return 0
		}
		switch value, _ := e.Right.(*expr.Const).Value.(int64); {
		case e.Op == function.Less && value > 0:
			return value - 1
		case e.Op == function.LessOrEqual || e.Op == function.Equal:
			return value
		}
	case *expr.In:
		if expr.Equal(e.Arg, column) {
			bound, _ = e.Values[len(e.Values)-1].(int64)
		}
	case *expr.Or:
		for _, alternative := range e.Args {
			own := UpperBound(column, expr.Conjuncts(alternative))
			if own <= 0 {
				return 0
			}
			bound = max(bound, own)
		}
	}
	return bound
}
