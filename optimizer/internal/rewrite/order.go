package rewrite

import (
	"cmp"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// OrderedBy returns a column whose bounds carry over to a value, or nil. The value rises or falls with it, at least piece
// by piece: ts for date_trunc('day', ts) or extract(month FROM ts).
func (r *Rewriter) OrderedBy(value expr.Expr) *expr.Column {
	var sources []expr.Expr
	switch e := value.(type) {
	case *expr.Column:
		return e
	case *expr.Coalesce:
		sources = e.Args
	case *expr.Case:
		sources = append(slices.Clip(e.Then), e.Else)
	case *expr.Call:
		if _, direction := r.stepOf(e); direction != function.Unordered || e.Function.Over != nil && !e.Function.Wraps {
			sources = e.Args
		}
	}
	for _, source := range sources {
		if column := r.OrderedBy(source); column != nil {
			return column
		}
	}
	return nil
}

// BoundedBy is OrderedBy, and also serves a value that is known only in the zones where it does not change, as
// to_char(ts, 'YYYYMMDD')::int is in a day's file.
func (r *Rewriter) BoundedBy(value expr.Expr) *expr.Column {
	column := r.OrderedBy(value)
	if column == nil && isOfCalendar(value) {
		for _, child := range expr.Children(value) {
			column = cmp.Or(column, r.BoundedBy(child))
		}
	}
	return column
}

// isOfCalendar reports whether a value depends only on the fields, the date or the formatted text of times.
func isOfCalendar(value expr.Expr) bool {
	call, isCall := value.(*expr.Call)
	if !isCall || call.Function.Volatility == function.Volatile {
		return IsConstant(value)
	}
	use := call.Function.TimeUse
	isCut := use == function.ExtractsField || use == function.TruncatesToField || call.Function.TimeStep == function.Formats ||
		call.Function.IsCast && call.T.Kind == types.KindDate
	isTime := func(arg expr.Expr) bool { return arg.Type().IsDateOrTimestamp() }
	return isCut && slices.ContainsFunc(call.Args, isTime) || All(call.Args, isOfCalendar)
}

// DirectionOf says how a value follows a column over all the column's values. It is NULL only where the column is.
func (r *Rewriter) DirectionOf(value expr.Expr, column *expr.Column) function.Direction {
	if expr.Equal(value, column) {
		return function.Increasing
	}
	if call, ok := value.(*expr.Call); ok {
		if argument, direction := r.stepOf(call); direction != function.Unordered {
			return direction * r.DirectionOf(argument, column)
		}
	}
	return function.Unordered
}

// stepOf returns the only argument of a call that is not a constant, if the call rises or falls with that.
func (r *Rewriter) stepOf(call *expr.Call) (expr.Expr, function.Direction) {
	varying := -1
	args := make([]any, len(call.Args))
	for i, arg := range call.Args {
		if constant, ok := arg.(*expr.Const); ok {
			args[i] = constant.Value
		} else if varying < 0 {
			varying = i
		} else {
			return nil, function.Unordered
		}
	}
	if varying < 0 || call.Function.Monotonic == nil {
		return nil, function.Unordered
	}
	return call.Args[varying], call.Function.Monotonic(call.NewCall(r.Env), args, varying)
}

// LiftSort returns a tree without the sort that orders its rows, and that sort's keys, whose
// columns the tree then outputs. A limit keeps the sort below it.
func LiftSort(node plan.Node) (plan.Node, []expr.SortKey) {
	switch n := node.(type) {
	case *plan.Sort:
		return n.Input, n.Keys
	case *plan.Project:
		if input, keys := LiftSort(n.Input); keys != nil {
			return plan.Extend(input, n.Outputs...), keys
		}
	case *plan.Filter:
		if input, keys := LiftSort(n.Input); keys != nil {
			return plan.WithInputs(n, input), keys
		}
	case *plan.With:
		if body, keys := LiftSort(n.Body); keys != nil {
			return plan.WithInputs(n, n.Definition.Input, body), keys
		}
	case *plan.Limit:
		if input, keys := LiftSort(n.Input); keys != nil {
			return plan.WithInputs(n, &plan.Sort{Input: input, Keys: keys}), keys
		}
	}
	return node, nil
}
