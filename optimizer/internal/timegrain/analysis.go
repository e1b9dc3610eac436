package timegrain

import (
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Analysis judges a query's expressions by the buckets of one time.
type Analysis struct {
	Bucket
	// Zone is the query's.
	Zone *time.Location
	// Span bounds Time.
	Span Span
}

// IsConstant reports whether e, which cuts, formats or compares the time, perhaps after moving it, has one value
// for all the times of a bucket. It does not look for such expressions inside e.
func (a Analysis) IsConstant(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.IsNull:
		return expr.Equal(e.Arg, a.Time)
	case *expr.Compare:
		bound, known := constantOf[int64](e.Right)
		if !known || !isTime(e.Left) {
			return false
		}
		at := Micros(e.Left.Type(), bound)
		switch e.Op {
		case function.Less, function.GreaterOrEqual:
			return a.grainOf(e.Left).splitsAt(at)
		case function.LessOrEqual, function.Greater:
			return a.grainOf(e.Left).splitsAt(at + stepOf(e.Left.Type()))
		}
		return false
	}
	if subject, cells, zone := cutOf(e, a.Zone); subject != nil {
		g := a.grainOf(subject)
		if !cells.isWholeDays() {
			g = g.on(time.UTC) // The result keeps the instant's offset, so that must not vary either.
		}
		return g.on(zone).fits(cells)
	}
	if subject, unit := fieldOf(e); subject != nil {
		return a.grainOf(subject).on(clocksOf(subject, a.Zone)).fits(gridOf(unit))
	}
	count, rounded := a.countOf(e)
	return rounded && count.isConstant()
}

// grainOf follows the time through conversions and shifts.
func (a Analysis) grainOf(e expr.Expr) *grain {
	if expr.Equal(e, a.Time) {
		return a.grain(a.Span)
	}
	if source, zone := conversionOf(e, a.Zone); source != nil {
		if source.Type().Kind == types.KindTimestampTZ {
			return a.grainOf(source).toClocks(zone)
		}
		return a.grainOf(source).fromClocks(zone)
	}
	if source, by := shiftOf(e); source != nil {
		return a.grainOf(source).plus(by, clocksOf(source, a.Zone))
	}
	return nil
}

// Ragged returns the buckets outside which a comparison of the time with a constant is the same for all of a bucket's times.
func (a Analysis) Ragged(e expr.Expr) (r Range, found bool) {
	compare, ok := e.(*expr.Compare)
	if !ok || !isTime(compare.Left) {
		return r, false
	}
	bound, known := constantOf[int64](compare.Right)
	at := Micros(compare.Left.Type(), bound)
	if !known || !isNear(at) {
		return r, false
	}
	least, greatest, traced := a.traceBack(compare.Left, at, at)
	if !traced {
		return r, false
	}
	return a.around(least, greatest, a.Span)
}

// traceBack returns a range of the time such that e is below least for all earlier times, and above greatest for all later.
func (a Analysis) traceBack(e expr.Expr, least, greatest int64) (from, to int64, traced bool) {
	if expr.Equal(e, a.Time) {
		return least, greatest, true
	}
	if source, zone := conversionOf(e, a.Zone); source != nil {
		lowest, highest := offsetsNear(zone, least, greatest)
		if source.Type().Kind == types.KindTimestampTZ {
			return a.traceBack(source, least-highest, greatest-lowest)
		}
		return a.traceBack(source, least+lowest, greatest+highest)
	}
	if source, by := shiftOf(e); source != nil && by.Months == 0 {
		length := int64(by.Days)*day + by.Micros
		var drift int64
		if by.Days != 0 {
			reach := max(length, -length) + max(by.Micros, -by.Micros)
			lowest, highest := offsetsNear(clocksOf(source, a.Zone), least-reach, greatest+reach)
			drift = highest - lowest
		}
		if isNear(least-length) && isNear(greatest-length) {
			return a.traceBack(source, least-length-drift, greatest-length+drift)
		}
	}
	return 0, 0, false
}

// offsetsNear bounds a zone's offsets around a range of instants or of readings.
func offsetsNear(zone *time.Location, least, greatest int64) (lowest, highest int64) {
	lowest, changes := types.ClockChanges(zone, least-3*day, greatest+3*day)
	highest = lowest
	for _, c := range changes {
		lowest, highest = min(lowest, c.After), max(highest, c.After)
	}
	return lowest, highest
}
