package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Aggregate groups rows by Keys. With no keys it gives one row, even for no input.
type Aggregate struct {
	Input Node
	Keys  Assignments
	Calls []AggregateCall
	// Sets, if any, are grouping sets as positions in Keys, and SetIndex is the position in Sets of
	// each row's set. The calls may read it too. The optimizer rewrites them as a union.
	Sets     [][]int
	SetIndex *expr.Column
	// Known is set by the optimizer if it already knows each call's value. Input is then not run.
	Known []expr.Expr
}

// AggregateCall is one aggregate function's use.
type AggregateCall struct {
	Column   *expr.Column
	Function *function.Function
	Args     []expr.Expr
	Distinct bool
	// Filter may be nil.
	Filter  expr.Expr
	OrderBy []expr.SortKey
}

// SameAs reports whether two calls compute the same value.
func (c AggregateCall) SameAs(other AggregateCall) bool {
	return c.Function == other.Function && c.Distinct == other.Distinct && slices.EqualFunc(c.Args, other.Args, expr.Equal) &&
		expr.Equal(c.Filter, other.Filter) && SameKeys(c.OrderBy, other.OrderBy)
}

// IgnoresOrder reports whether the call is one of the common ones that give the same value for rows
// in any order.
func (c AggregateCall) IgnoresOrder() bool {
	return c.Function.Merging != 0
}

// GrowsWithRows reports whether the call's state for one group has no bound.
func (c AggregateCall) GrowsWithRows() bool {
	return c.Distinct || c.OrderBy != nil || c.Function.Collects
}

// Exprs returns all that the call reads.
func (c AggregateCall) Exprs() []expr.Expr {
	exprs := slices.Concat(c.Args, KeyExprs(c.OrderBy))
	if c.Filter != nil {
		exprs = append(exprs, c.Filter)
	}
	return exprs
}

// Map returns the call with f applied to all that it reads.
func (c AggregateCall) Map(f func(expr.Expr) expr.Expr) AggregateCall {
	r := rewriter{expr: f}
	c.Args = r.exprs(c.Args)
	c.Filter = r.optionalExpr(c.Filter)
	c.OrderBy = r.keys(c.OrderBy)
	return c
}

// CallColumns returns the column of each call.
func CallColumns(calls []AggregateCall) []*expr.Column {
	columns := make([]*expr.Column, len(calls))
	for i, call := range calls {
		columns[i] = call.Column
	}
	return columns
}

// SameKeys reports whether two orderings are the same.
func SameKeys(a, b []expr.SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b expr.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && expr.Equal(a.Expr, b.Expr)
	})
}

// KeepsRows reports whether some call holds on to its group's values, and not only a summary.
func (n *Aggregate) KeepsRows() bool {
	return slices.ContainsFunc(n.Calls, func(c AggregateCall) bool { return c.Distinct || !c.IgnoresOrder() })
}

// Columns implements Node.
func (n *Aggregate) Columns() []*expr.Column {
	columns := append(n.Keys.Columns(), CallColumns(n.Calls)...)
	if n.SetIndex != nil {
		columns = append(columns, n.SetIndex)
	}
	return columns
}

func (n *Aggregate) rewrite(r *rewriter) Node {
	c := *n
	c.Input = r.input(n.Input)
	c.Keys = r.assignments(n.Keys)
	c.SetIndex = r.optionalColumn(n.SetIndex)
	c.Calls = mapSlice(n.Calls, r.call)
	return &c
}

// Window adds window functions that share a partitioning and an order.
type Window struct {
	Input       Node
	PartitionBy []expr.Expr
	OrderBy     []expr.SortKey
	Calls       []WindowCall
	// Limit is set by the optimizer. If it is not 0, rows whose rank in their partition exceeds it are not needed.
	Limit int64
	// LimitIsDense makes that rank the dense one.
	LimitIsDense bool
	// FewKept estimates the rows within Limit, if the optimizer expects them to be few of all. Otherwise it is 0.
	FewKept int64
}

// KeepsFirstRows reports whether only one row of each partition is needed, and every call gives 1 for it.
func (n *Window) KeepsFirstRows() bool {
	return n.Limit == 1 && !slices.ContainsFunc(n.Calls, func(c WindowCall) bool { return c.Function.Windowing != function.RowNumber })
}

// WindowCall is an aggregate or a window function over a frame.
type WindowCall struct {
	AggregateCall
	Frame Frame
}

// Frame says which rows of its partition a row's function sees.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
	// Key is set in a Range frame with an offset: the sort key, in the type of the bounds' Value.
	Key expr.Expr
}

// SameAs reports whether two frames over one order hold the same rows.
func (f Frame) SameAs(other Frame) bool {
	return f.Unit == other.Unit && f.Exclude == other.Exclude && f.Start.Kind == other.Start.Kind && f.End.Kind == other.End.Kind &&
		expr.Equal(f.Start.Offset, other.Start.Offset) && expr.Equal(f.End.Offset, other.End.Offset)
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following. It is the same for all rows of a partition.
	Offset expr.Expr
	// Value is set beside Offset in a Range frame: the row's sort key moved by the offset.
	Value expr.Expr
}

// BoundKind is where a frame's end lies.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	CurrentRow
	Preceding
	Following
)

// FrameExclusion says what is left out of a frame.
type FrameExclusion uint8

// The exclusions.
const (
	ExcludeNothing FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Columns implements Node.
func (n *Window) Columns() []*expr.Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

func (n *Window) rewrite(r *rewriter) Node {
	bound := func(b FrameBound) FrameBound {
		return FrameBound{Kind: b.Kind, Offset: r.optionalExpr(b.Offset), Value: r.optionalExpr(b.Value)}
	}
	c := *n
	c.Input = r.input(n.Input)
	c.PartitionBy = r.exprs(n.PartitionBy)
	c.OrderBy = r.keys(n.OrderBy)
	c.Calls = mapSlice(n.Calls, func(call WindowCall) WindowCall {
		call.AggregateCall = r.call(call.AggregateCall)
		call.Frame.Start = bound(call.Frame.Start)
		call.Frame.End = bound(call.Frame.End)
		call.Frame.Key = r.optionalExpr(call.Frame.Key)
		return call
	})
	return &c
}
