package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// The bits of a WindowDef's FrameOptions. Each bit for a frame's end is the one after its start's.
const (
	frameWritten        = 0x1
	frameRows           = 0x4
	frameGroups         = 0x8
	frameStartCurrent   = 0x200
	frameStartPreceding = 0x800
	frameStartFollowing = 0x2000
	frameExcludeCurrent = 0x8000
	frameExcludeGroup   = 0x10000
	frameExcludeTies    = 0x20000
)

const insideWindow = "window definitions"

func (l *level) nameWindows(nodes []*pg.Node) {
	for _, node := range nodes {
		definition := node.GetWindowDef()
		if slices.ContainsFunc(l.named, func(other *pg.WindowDef) bool { return other.Name == definition.Name }) {
			panic(errorAt(definition.Location, pgerr.WindowingError, `window "%s" is already defined`, definition.Name))
		}
		l.named = append(l.named, l.inherit(definition))
	}
}

func (l *level) namedWindow(name string, location int32) *pg.WindowDef {
	i := slices.IndexFunc(l.named, func(definition *pg.WindowDef) bool { return definition.Name == name })
	if i < 0 {
		panic(errorAt(location, pgerr.UndefinedObject, `window "%s" does not exist`, name))
	}
	return l.named[i]
}

// inherit fills in what a definition copies from a named window.
func (l *level) inherit(own *pg.WindowDef) *pg.WindowDef {
	if own.Refname == "" {
		return own
	}
	base := l.namedWindow(own.Refname, own.Location)
	switch {
	case own.PartitionClause != nil:
		panic(errorAt(own.Location, pgerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, own.Refname))
	case own.OrderClause != nil && base.OrderClause != nil:
		panic(errorAt(own.Location, pgerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, own.Refname))
	case base.FrameOptions&frameWritten != 0:
		panic(errorAt(own.Location, pgerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, own.Refname))
	}
	return &pg.WindowDef{
		Name: own.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, own.OrderClause),
		FrameOptions: own.FrameOptions, StartOffset: own.StartOffset, EndOffset: own.EndOffset, Location: own.Location,
	}
}

func checkWindowCall(n *pg.FuncCall, name string, kind function.Kind, at *site) {
	switch {
	case kind == function.OrderedSet:
		panic(errorAt(n.Location, pgerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", name))
	case kind != function.Aggregate && kind != function.Window:
		panic(errorAt(n.Location, pgerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name))
	case n.AggDistinct:
		panic(errorAt(n.Location, pgerr.FeatureNotSupported, "DISTINCT is not implemented for window functions"))
	case n.AggOrder != nil:
		panic(errorAt(n.Location, pgerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions"))
	case n.AggFilter != nil && kind == function.Window:
		panic(errorAt(n.Location, pgerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions"))
	case at.clause == insideAggregate:
		panic(errorAt(n.Location, pgerr.GroupingError, "aggregate function calls cannot contain window function calls"))
	case !at.windows:
		panic(errorAt(n.Location, pgerr.WindowingError, "window functions are not allowed in %s", at.clause))
	}
}

func (b *Binder) windowCall(n *pg.FuncCall, name string, kind function.Kind, at *site) expr.Expr {
	checkWindowCall(n, name, kind, at)
	level := at.scope.level
	definition := level.inherit(n.Over)
	if n.Over.Name != "" {
		definition = level.namedWindow(n.Over.Name, n.Over.Location)
	}
	inner := &site{scope: at.scope, clause: insideWindow, subqueries: &level.beforeWindows, aggregates: true}
	window := &plan.Window{OrderBy: b.sortKeys(definition.OrderClause, inner)}
	for i, key := range window.OrderBy {
		window.OrderBy[i].Expr = b.sortKey(key.Expr, location(definition.OrderClause[i]))
	}
	for _, node := range definition.PartitionClause {
		window.PartitionBy = append(window.PartitionBy, b.comparable(b.expr(node, inner), "equality", location(node)))
	}
	call := plan.WindowCall{AggregateCall: b.aggregateParts(n, name, inner), Frame: b.frame(definition, window.OrderBy, inner)}

	i := slices.IndexFunc(level.windows, func(other *plan.Window) bool {
		return slices.EqualFunc(other.PartitionBy, window.PartitionBy, expr.Equal) && plan.SameKeys(other.OrderBy, window.OrderBy)
	})
	if i < 0 {
		level.windows = append(level.windows, window)
	} else {
		window = level.windows[i]
	}
	for _, other := range window.Calls {
		if other.SameAs(call.AggregateCall) && other.Frame.SameAs(call.Frame) {
			return &expr.Column{ID: other.Column.ID, Name: call.Column.Name, T: call.Column.T}
		}
	}
	window.Calls = append(window.Calls, call)
	return call.Column
}

func (b *Binder) frame(definition *pg.WindowDef, order []expr.SortKey, at *site) plan.Frame {
	var frame plan.Frame
	options, unit := definition.FrameOptions, "RANGE"
	if options&frameRows != 0 {
		frame.Unit = plan.Rows
		unit = "ROWS"
	} else if options&frameGroups != 0 {
		frame.Unit = plan.Groups
		unit = "GROUPS"
		if len(order) == 0 {
			panic(errorAt(definition.Location, pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause"))
		}
	}
	switch {
	case options&frameExcludeCurrent != 0:
		frame.Exclude = plan.ExcludeCurrentRow
	case options&frameExcludeGroup != 0:
		frame.Exclude = plan.ExcludeGroup
	case options&frameExcludeTies != 0:
		frame.Exclude = plan.ExcludeTies
	}
	bound := func(options int32, offset *pg.Node, isEnd bool) (bound plan.FrameBound) {
		switch {
		case options&frameStartPreceding != 0:
			bound.Kind = plan.Preceding
		case options&frameStartFollowing != 0:
			bound.Kind = plan.Following
		case options&frameStartCurrent != 0:
			return plan.FrameBound{Kind: plan.CurrentRow}
		default:
			return bound
		}
		bound.Offset = b.expr(offset, at)
		if at.scope.owns(expr.Columns(bound.Offset)) {
			panic(errorAt(location(offset), pgerr.InvalidColumnReference, "argument of %s must not contain variables", unit))
		}
		if frame.Unit != plan.Range {
			bound.Offset = b.require(bound.Offset, types.Int8, unit, location(offset))
			return bound
		}
		if len(order) != 1 {
			panic(errorAt(definition.Location, pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
		}
		frame.Key = b.rangeBound(&bound, order[0], isEnd, location(offset))
		return bound
	}
	frame.Start, frame.End = bound(options, definition.StartOffset, false), bound(options>>1, definition.EndOffset, true)
	return frame
}

// rangeBound sets a bound's Value, in a type where adding the offset neither overflows nor wraps,
// and returns the sort key in that type.
func (b *Binder) rangeBound(bound *plan.FrameBound, key expr.SortKey, isEnd bool, location int32) expr.Expr {
	t := key.Expr.Type().WithoutMod()
	wide, offsetType := t, types.Interval
	switch t.Kind {
	case types.KindInt2, types.KindInt4, types.KindInt8:
		wide, offsetType = types.Numeric, types.Int8
	case types.KindNumeric:
		offsetType = t
	case types.KindFloat4, types.KindFloat8:
		wide, offsetType = types.Float8, types.Float8
	case types.KindDate:
		wide = types.Timestamp
	case types.KindTime:
		wide = types.Interval
	case types.KindTimestamp, types.KindTimestampTZ, types.KindInterval:
	default:
		panic(errorAt(location, pgerr.FeatureNotSupported, "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s", t))
	}
	offset := b.tryCast(bound.Offset, offsetType, function.Implicit, location)
	if offset == nil {
		panic(errorAt(location, pgerr.FeatureNotSupported,
			"RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s", t, bound.Offset.Type()))
	}
	operator := "+"
	opposite := "-Infinity"
	wideKey := b.cast(key.Expr, wide, function.Explicit, location)
	if (bound.Kind == plan.Preceding) != key.Descending {
		operator, opposite = "-", "Infinity"
	}
	bound.Offset, bound.Value = offset, b.operator(operator, location, wideKey, offset)
	if !t.IsInteger() && t.Kind != types.KindTime {
		// Adding an infinite offset to the opposite infinity is undefined. PostgreSQL then treats every row as within
		// the bound.
		widest := "-Infinity"
		if isEnd != key.Descending {
			widest = "Infinity"
		}
		literal := func(text string, t types.Type) expr.Expr {
			return b.resolveUnknown(&expr.Const{Value: text, T: types.Unknown}, t, location)
		}
		undefined := expr.AllOf(expr.Equals(offset, literal("Infinity", offsetType)), expr.Equals(wideKey, literal(opposite, wide)))
		bound.Value = expr.If(undefined, literal(widest, wide), bound.Value)
	}
	return wideKey
}

// rowNumbers adds row_number() to input.
func (b *Binder) rowNumbers(input plan.Node, partition []expr.Expr, order []expr.SortKey) (plan.Node, *expr.Column) {
	call := plan.AggregateCall{Column: b.ids.NewColumn("row_number", types.Int8), Function: b.builtin("row_number").Function}
	return &plan.Window{Input: input, PartitionBy: partition, OrderBy: order, Calls: []plan.WindowCall{{AggregateCall: call}}}, call.Column
}
