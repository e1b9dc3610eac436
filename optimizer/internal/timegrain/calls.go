package timegrain

import (
	"cmp"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/template"
)

// This file recognises the calls that cut, convert and move times. own is the connection's zone.

func constantOf[T any](e expr.Expr) (value T, ok bool) {
	if constant, isConstant := e.(*expr.Const); isConstant {
		value, ok = constant.Value.(T)
	}
	return value, ok
}

func isTime(e expr.Expr) bool { return e.Type().IsDateOrTimestamp() }

// clocksOf returns the zone in which a time's fields are read.
func clocksOf(e expr.Expr, own *time.Location) *time.Location {
	if e.Type().Kind == types.KindTimestampTZ {
		return own
	}
	return time.UTC
}

// namedZone returns nil unless e names a zone with ordinary rules.
func namedZone(e expr.Expr) *time.Location {
	name, ok := constantOf[string](e)
	if !ok || types.FollowsZone(name) {
		return nil
	}
	zone, err := types.LookupZone(name)
	if err != nil {
		return nil
	}
	return zone
}

// cutOf returns the time that date_trunc, date_bin or a cast to date cuts, or nil, and the cells of a zone that it cuts to.
func cutOf(e expr.Expr, own *time.Location) (subject expr.Expr, cells grid, zone *time.Location) {
	call, ok := e.(*expr.Call)
	switch {
	case !ok:
	case call.Function.IsCast && call.T.Kind == types.KindDate && call.Args[0].Type().IsTimestamp():
		return call.Args[0], days, clocksOf(call.Args[0], own)
	case call.Function.TimeUse == function.TruncatesToField && call.T.IsTimestamp():
		name, _ := constantOf[string](call.Args[0])
		zone = clocksOf(call.Args[1], own)
		if len(call.Args) == 3 {
			zone = namedZone(call.Args[2])
		}
		if unit := types.UnitByName(strings.ToLower(name)); unit != 0 && zone != nil {
			return call.Args[1], gridOf(unit), zone
		}
	case call.Function.TimeStep == function.Bins:
		stride, _ := constantOf[types.Duration](call.Args[0])
		origin, known := constantOf[int64](call.Args[2])
		if width := int64(stride.Days)*day + stride.Micros; known && isNear(origin) && isModest(stride) && stride.Months == 0 && width > 0 {
			return call.Args[1], grid{width: width, phase: types.FloorMod(origin, width)}, time.UTC
		}
	}
	return nil, grid{}, nil
}

// isModest reports whether each part of an interval is under about a thousand years.
func isModest(d types.Duration) bool {
	const years = 1000
	under := func(n, limit int64) bool { return -limit < n && n < limit }
	return under(int64(d.Months), 12*years) && under(int64(d.Days), 366*years) && under(d.Micros, 366*years*day)
}

// fieldUnits gives the unit within which a field of extract, other than a unit's own, is constant.
var fieldUnits = map[string]types.Unit{"isoyear": types.Week, "dow": types.Day, "isodow": types.Day, "doy": types.Day}

// fieldOf returns the time that extract or to_char reads, or nil, and a unit within which the result is constant.
func fieldOf(e expr.Expr) (subject expr.Expr, unit types.Unit) {
	call, ok := e.(*expr.Call)
	switch {
	case !ok:
	case call.Function.TimeUse == function.ExtractsField && isTime(call.Args[1]):
		name, _ := constantOf[string](call.Args[0])
		name = strings.ToLower(name)
		// The fields of seconds include the fraction.
		if unit := cmp.Or(fieldUnits[name], types.UnitByName(name)); unit > types.Second {
			return call.Args[1], min(unit, types.Year)
		}
	case call.Function.TimeStep == function.Formats && isTime(call.Args[0]):
		text, known := constantOf[string](call.Args[1])
		if unit := template.CompileDateTime(text).FinestUnit(); known && unit != 0 {
			return call.Args[0], unit
		}
	}
	return nil, 0
}

// conversionOf returns the time that a cast or AT TIME ZONE turns into another kind of timestamp, or nil, and the zone.
func conversionOf(e expr.Expr, own *time.Location) (source expr.Expr, zone *time.Location) {
	call, ok := e.(*expr.Call)
	if !ok || !call.T.IsTimestamp() || call.T.Mod != types.NoMod || !call.Function.IsCast && call.Function.TimeStep != function.ChangesZone {
		return nil, nil
	}
	source, zone = call.Args[len(call.Args)-1], own
	if len(call.Args) == 2 {
		zone = namedZone(call.Args[0])
	} else if source.Type().Kind != types.KindTimestampTZ && call.T.Kind != types.KindTimestampTZ {
		zone = time.UTC
	}
	if zone == nil || !isTime(source) || source.Type().Kind == call.T.Kind {
		return nil, nil
	}
	return source, zone
}

// shiftOf returns the time to which e adds a constant interval, or nil.
func shiftOf(e expr.Expr) (source expr.Expr, by types.Duration) {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) != 2 || !call.T.IsTimestamp() {
		return nil, by
	}
	source, amount := call.Args[0], call.Args[1]
	if !isTime(source) {
		source, amount = amount, source
	}
	by, known := constantOf[types.Duration](amount)
	switch {
	case !known || !isModest(by) || !isTime(source):
	case call.Function.Arithmetic == function.Add:
		return source, by
	case call.Function.Arithmetic == function.Subtract:
		return source, types.Duration{Months: -by.Months, Days: -by.Days, Micros: -by.Micros}
	}
	return nil, by
}
