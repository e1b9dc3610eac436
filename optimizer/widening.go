package optimizer

import (
	"math"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/types"
)

// unwidened returns the value under a cast that loses nothing, or else e.
func unwidened(e expr.Expr) expr.Expr {
	cast, ok := e.(*expr.Call)
	if !ok || !cast.Function.IsCast || cast.T.Mod != types.NoMod {
		return e
	}
	switch from, to := cast.Args[0].Type(), cast.T; {
	case from.IsInteger() && (to.Kind == types.KindNumeric || to.IsInteger() && cast.Function.Infallible),
		from.IsInteger() && from.Kind != types.KindInt8 && to.Kind == types.KindFloat8,
		from.Kind == types.KindDate && to.Kind == types.KindTimestamp,
		from.Kind == types.KindVarchar && to.Kind == types.KindText:
		return cast.Args[0]
	}
	return e
}

// narrowedLike returns a value, of a type that narrow widens to, in a type comparable with narrow's.
// It is NULL where no such value equals it.
func (o *optimizer) narrowedLike(narrow, wide expr.Expr) expr.Expr {
	if source := unwidened(wide); interchangeable(narrow, source) {
		return source
	}
	t := narrow.Type().WithoutMod()
	var guards []expr.Expr
	if t.IsInteger() {
		low, high := int64(math.MinInt64), int64(math.MaxInt64)
		if t = types.Int8; wide.Type().Kind == types.KindFloat8 {
			low, high = math.MinInt32, math.MaxInt32
		}
		guards = []expr.Expr{
			&expr.Compare{Op: function.GreaterOrEqual, Left: wide, Right: o.simplify(castTo(expr.Int(low), wide.Type()))},
			&expr.Compare{Op: function.LessOrEqual, Left: wide, Right: o.simplify(castTo(expr.Int(high), wide.Type()))},
		}
	}
	value := castTo(wide, t)
	return expr.Guarded(append(guards, expr.Equals(castTo(value, wide.Type()), wide)), value, expr.Null(t))
}
