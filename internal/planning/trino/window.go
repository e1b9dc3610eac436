package trino

import (
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (w *writer) window(n *plan.Window) string {
	if plan.IsSorted(n.Input) {
		return w.refuse("a window over sorted rows, whose order it would not keep")
	}
	order := w.orderBy(n.OrderBy)
	if n.PartitionBy != nil {
		var keys []string
		for _, key := range n.PartitionBy {
			w.checkComparable(key)
			keys = append(keys, w.value(key))
		}
		order = "PARTITION BY " + strings.Join(keys, ", ") + order
	}
	items := namesOf(n.Input.Columns())
	for _, call := range n.Calls {
		items = append(items, w.windowCall(n, call, order)+" AS "+nameOf(call.Column))
	}
	return selectFrom(items, w.table(n.Input))
}

func (w *writer) windowCall(n *plan.Window, call plan.WindowCall, order string) string {
	kind := call.Function.Windowing
	switch kind {
	case function.Lag, function.Lead:
		if n.OrderBy == nil || len(call.Args) > 1 && !isAtLeast(call.Args[1], 0) {
			return w.refuse("%s with no order, or with a step that may be negative", call.Function.Name)
		}
	case function.Tile, function.NthValue:
		if !isAtLeast(call.Args[len(call.Args)-1], 1) {
			return w.refuse("%s of a number that is not a positive constant", call.Function.Name)
		}
	}
	if kind == 0 || kind == function.FirstValue || kind == function.LastValue || kind == function.NthValue {
		order += w.frame(call.Frame)
	}
	over := " OVER (" + order + ")"
	if kind != 0 {
		// Trino's ntile gives a bigint, and its lag the wider of its arguments' types.
		return "CAST(" + call.Function.Name + w.list(call.Args, ", ") + over + " AS " + w.typeOf(call.Column) + ")"
	}
	aggregate := call.AggregateCall
	if filter := aggregate.Filter; filter != nil {
		// Trino has no FILTER in a window, but these aggregates all skip NULLs.
		var arg expr.Expr = expr.True
		if len(call.Args) > 0 {
			arg = call.Args[0]
		}
		aggregate.Args = []expr.Expr{expr.If(filter, arg, expr.Null(arg.Type()))}
		aggregate.Filter = nil
	}
	return w.call(aggregate, over)
}

func (w *writer) frame(frame plan.Frame) string {
	if frame.Exclude != plan.ExcludeNothing || frame.Key != nil {
		return w.refuse("a frame with EXCLUDE, or a RANGE with an offset")
	}
	unit := [...]string{plan.Range: "RANGE", plan.Rows: "ROWS", plan.Groups: "GROUPS"}[frame.Unit]
	return fmt.Sprintf(" %s BETWEEN %s AND %s", unit, w.bound(frame.Start, "PRECEDING"), w.bound(frame.End, "FOLLOWING"))
}

// mostOffset keeps Trino's positions from overflowing.
const mostOffset = 1 << 30

// bound writes one end of a frame. outward is the direction in which that end is unbounded.
func (w *writer) bound(bound plan.FrameBound, outward string) string {
	switch {
	case bound.Kind == plan.Unbounded:
		return "UNBOUNDED " + outward
	case bound.Kind == plan.CurrentRow:
		return "CURRENT ROW"
	case !isAtLeast(bound.Offset, 0) || isAtLeast(bound.Offset, mostOffset):
		return w.refuse("a frame whose offset is not a small constant")
	case bound.Kind == plan.Preceding:
		return w.value(bound.Offset) + " PRECEDING"
	}
	return w.value(bound.Offset) + " FOLLOWING"
}
