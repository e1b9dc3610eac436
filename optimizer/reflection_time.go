package optimizer

import (
	"cmp"
	"strings"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/types"
)

// fieldUnits gives the unit within which a field of extract, other than a unit's own, is constant.
var fieldUnits = map[string]types.Unit{"isoyear": types.Week, "dow": types.Day, "isodow": types.Day, "doy": types.Day}

// truncation returns the time that date_trunc, or a cast to date, cuts, and the unit that it cuts it to.
func truncation(e expr.Expr) (subject expr.Expr, unit types.Unit) {
	call, ok := e.(*expr.Call)
	switch {
	case ok && call.Function.IsCast && call.T.Kind == types.KindDate && isTimestamp(call.Args[0]):
		return call.Args[0], types.Day
	case ok && call.Function.Name == "date_trunc":
		subject, name := timeAndField(call)
		return subject, types.UnitByName(name)
	}
	return nil, 0
}

func isTimestamp(e expr.Expr) bool {
	return e.Type().Kind == types.KindTimestamp || e.Type().Kind == types.KindTimestampTZ
}

func timeAndField(call *expr.Call) (subject expr.Expr, name string) {
	if constant, ok := call.Args[0].(*expr.Const); ok && len(call.Args) == 2 && isTimestamp(call.Args[1]) {
		name, _ = constant.Value.(string)
		return call.Args[1], strings.ToLower(name)
	}
	return nil, ""
}

// divides reports whether each coarse unit is made of whole fine ones. Weeks straddle months, and
// decades straddle centuries.
func divides(fine, coarse types.Unit) bool {
	return fine != 0 && (fine == coarse || fine < coarse && fine != types.Week && fine != types.Decade)
}

// fromTruncated writes e over a stored column that holds a truncated time, or returns nil.
//
//	date_trunc('month', ts)   ⇒   date_trunc('month', day)
//	ts >= '2024-03-01'        ⇒   day >= '2024-03-01'
func (o *optimizer) fromTruncated(e, held expr.Expr, stored *expr.Column) expr.Expr {
	time, fine := truncation(held)
	if time == nil {
		return nil
	}
	if compare, ok := e.(*expr.Compare); ok {
		return o.boundOnTruncated(compare, held, stored)
	}
	subject, coarse := truncation(e)
	if call, ok := e.(*expr.Call); ok && (call.Function.Name == "extract" || call.Function.Name == "date_part") {
		var name string
		subject, name = timeAndField(call)
		// The fields of seconds include the fraction.
		if coarse = cmp.Or(fieldUnits[name], types.UnitByName(name)); coarse <= types.Second {
			return nil
		}
	}
	if !expr.Equal(subject, time) || !divides(fine, coarse) {
		return nil
	}
	return replacing(e, time, castTo(stored, time.Type()))
}

func replacing(parent, child, replacement expr.Expr) expr.Expr {
	return expr.MapChildren(parent, func(e expr.Expr) expr.Expr {
		if expr.Equal(e, child) {
			return replacement
		}
		return e
	})
}

// boundOnTruncated moves a bound that falls at the start of a unit, and so cuts none in two.
func (o *optimizer) boundOnTruncated(e *expr.Compare, held expr.Expr, stored *expr.Column) expr.Expr {
	time, _ := truncation(held)
	if e.Op != function.Less && e.Op != function.GreaterOrEqual || !expr.Equal(e.Left, time) || !isConstant(e.Right) || o.orderedBy(held) == nil {
		return nil
	}
	bound := o.simplify(replacing(held, time, e.Right))
	if !isConstant(bound) || !expr.IsConst(o.simplify(expr.Equals(castTo(bound, time.Type()), e.Right)), true) {
		return nil
	}
	return &expr.Compare{Op: e.Op, Left: stored, Right: bound}
}
