package timegrain

import (
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Bucket describes a value that cuts a time to a unit. The rows that share the value are one bucket.
type Bucket struct {
	// Time is what is cut: a timestamp, a timestamptz or a date.
	Time expr.Expr
	// Member returns some time of the bucket, given the value. Its casts are meant for the zone that BucketsOf was given.
	Member func(value expr.Expr) expr.Expr

	cells grid
	zone  *time.Location
}

// BucketsOf returns the ways in which a value, computed in a zone, cuts a time. (ts AT TIME ZONE 'Asia/Tokyo')::date has
// two: it cuts a timestamp to days, and ts to Tokyo's days.
func BucketsOf(value expr.Expr, own *time.Location) []Bucket {
	subject, cells, zone := cutOf(value, own)
	if subject == nil {
		return nil
	}
	direct := Bucket{Time: subject, cells: cells, zone: zone}
	direct.Member = func(value expr.Expr) expr.Expr { return rewrite.CastTo(value, subject.Type()) }
	if cells == days && value.Type().Kind == types.KindDate {
		// The first day of a month tells the month, as in date_trunc('month', ts)::date.
		if _, inner, innerZone := cutOf(subject, own); innerZone == zone && inner.isWholeDays() {
			return append([]Bucket{direct}, through(direct, BucketsOf(subject, own))...)
		}
	}
	source, clocks := conversionOf(subject, own)
	switch {
	case source == nil || !cells.isWholeDays():
	case source.Type().Kind == types.KindTimestampTZ:
		member := func(value expr.Expr) expr.Expr { return convertedBack(subject.(*expr.Call), direct.Member(value)) }
		return []Bucket{direct, {Time: source, Member: member, cells: cells, zone: clocks}}
	case source.Type().Kind == types.KindDate && cells != days && zone == clocks:
		member := func(value expr.Expr) expr.Expr { return rewrite.CastTo(value, types.Date) }
		return []Bucket{direct, {Time: source, Member: member, cells: cells, zone: zone}}
	}
	return []Bucket{direct}
}

// through returns the buckets of outer's time as buckets of outer's value.
func through(outer Bucket, inner []Bucket) []Bucket {
	for i, b := range inner {
		inner[i].Member = func(value expr.Expr) expr.Expr { return b.Member(outer.Member(value)) }
	}
	return inner
}

// convertedBack undoes a conversion of a timestamptz to a zone's clocks.
func convertedBack(conversion *expr.Call, reading expr.Expr) expr.Expr {
	if len(conversion.Args) == 1 {
		return rewrite.CastTo(reading, types.TimestampTZ)
	}
	args := []expr.Expr{conversion.Args[0], reading}
	resolved := rewrite.Must(function.Resolve(conversion.Function.Name, expr.Types(args)))
	return &expr.Call{Function: resolved.Function, Args: args, T: resolved.Result}
}

// grain returns what the bucket tells of its time.
func (b Bucket) grain(span Span) *grain {
	g := &grain{grid: b.cells, zone: b.zone, span: span, slack: b.cells.longest()}
	switch {
	case b.Time.Type().Kind == types.KindDate:
		// The date was cut as an instant, which is on the next day if the zone skipped that one.
		if g.fromClocks(b.zone) == nil {
			return nil
		}
		return g.with(b.cells, time.UTC, 0)
	case b.zone == time.UTC || b.cells.isWholeDays():
		return g
	}
	// date_trunc takes the minutes off an instant and keeps its offset, so the two hours of a clock change stay apart.
	offset, changes := g.changes(b.zone)
	for _, c := range changes {
		if (c.After-c.Before)%b.cells.width != 0 {
			return nil
		}
	}
	cells, _ := b.cells.moved(-offset)
	return g.with(cells, time.UTC, 0)
}

// Range is the values of a time from From up to To, which it leaves out.
type Range struct{ From, To int64 }

// Holds returns the condition that a time is in the range.
func (r Range) Holds(time expr.Expr) expr.Expr {
	bound := func(op function.Comparison, value int64) expr.Expr {
		return &expr.Compare{Op: op, Left: time, Right: &expr.Const{Value: value, T: time.Type().WithoutMod()}}
	}
	return expr.AllOf(bound(function.GreaterOrEqual, r.From), bound(function.Less, r.To))
}

// Around returns a short range of whole buckets that holds the values of Time from least to greatest.
func (b Bucket) Around(least, greatest int64, span Span) (r Range, found bool) {
	t := b.Time.Type()
	return b.around(Micros(t, least), Micros(t, greatest), span)
}

func (b Bucket) around(least, greatest int64, span Span) (r Range, found bool) {
	g := b.grain(span)
	if g == nil || !isNear(least) || !isNear(greatest) {
		return r, false
	}
	from, hasFrom := g.nearestSplit(g.cell(types.ToLocal(g.zone, least)), -1, func(at int64) bool { return at <= least })
	to, hasTo := g.nearestSplit(g.cell(types.ToLocal(g.zone, greatest))+1, 1, func(at int64) bool { return at > greatest })
	step := stepOf(b.Time.Type())
	return Range{from / step, to / step}, hasFrom && hasTo
}

// stepOf returns the microseconds between two neighbouring values of a type of times.
func stepOf(t types.Type) int64 {
	if t.Kind == types.KindDate {
		return day
	}
	return 1
}

// Micros returns a date or a timestamp as microseconds. One that is very far away, or infinite, is brought nearer.
func Micros(t types.Type, value int64) int64 {
	step := stepOf(t)
	return min(max(value, -farthest/step-1), farthest/step+1) * step
}
