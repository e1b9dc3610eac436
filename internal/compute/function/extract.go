package function

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	moments := uniformly(0, extractFromMoments)
	order := monotonic(extractOrder)
	Declare(dateTimeTopic,
		Def("extract(text, T) numeric for date timestamp; date_part(text, T) float8 for date timestamp", moments, order, fieldRange),
		Def("extract(text, timestamptz) numeric; date_part(text, timestamptz) float8", moments, order, fieldRange, Styled),
		Def("extract(text, T) numeric for time timetz; date_part(text, T) float8 for time timetz", moments),
		Def("extract(text, interval) numeric; date_part(text, interval) float8", uniformly(0, extractFromIntervals), secondsRange),
	)
}

// field is something that extract can give.
type field struct {
	// ofDay or ofTime reads it from a count of days or from a time of day; ofOffset from a zone's
	// offset. Epoch has none of them.
	ofDay, ofTime, ofOffset func(int64) int64
	scale                   int
	// endless marks a field that grows with the date, and so is infinite when that is.
	endless bool
	// cycle is set for any other field of the date or the time.
	cycle cycle
}

// cycle says that a field stays between two numbers, and never falls within one period.
type cycle struct {
	period      types.Periods
	first, last int64
}

// eraYear skips the year 0, which the calendar lacks.
func eraYear(year int) int64 { return int64(year) - types.BoolToInt(year <= 0) }

func yearOf(days int64) int64 {
	year, _, _ := types.Civil(days)
	return int64(year)
}

func monthOf(days int64) int64 {
	_, month, _ := types.Civil(days)
	return int64(month)
}

// ordinal returns a function that numbers periods of so many years, such as centuries. The first starts in the year 1.
func ordinal(years int64) func(int64) int64 {
	return func(days int64) int64 { return eraYear(int(types.FloorDiv(yearOf(days)-1, years) + 1)) }
}

func microsOfMinute(t int64) int64 { return t % types.MicrosPerMinute }

var unitFields = map[types.Unit]field{
	types.Microsecond: {ofTime: microsOfMinute, cycle: cycle{types.SameMinute, 0, 60e6}},
	types.Millisecond: {ofTime: microsOfMinute, scale: 3, cycle: cycle{types.SameMinute, 0, 60e3}},
	types.Second:      {ofTime: microsOfMinute, scale: 6, cycle: cycle{types.SameMinute, 0, 60}},
	types.Minute:      {ofTime: func(t int64) int64 { return t / types.MicrosPerMinute % 60 }, cycle: cycle{types.SameHour, 0, 59}},
	types.Hour:        {ofTime: func(t int64) int64 { return t / types.MicrosPerHour }, cycle: cycle{types.SameDay, 0, 23}},
	types.Day: {ofDay: func(d int64) int64 {
		_, _, day := types.Civil(d)
		return int64(day)
	}, cycle: cycle{types.SameMonth, 1, 31}},
	types.Week: {ofDay: func(d int64) int64 {
		_, week := types.ISOWeek(d)
		return int64(week)
	}, cycle: cycle{types.SameISOYear, 1, 53}},
	types.Month:   {ofDay: monthOf, cycle: cycle{types.SameYear, 1, 12}},
	types.Quarter: {ofDay: func(d int64) int64 { return (monthOf(d) + 2) / 3 }, cycle: cycle{types.SameYear, 1, 4}},
	types.Year: {ofDay: func(d int64) int64 {
		year, _, _ := types.Civil(d)
		return eraYear(year)
	}, endless: true},
	types.Decade:     {ofDay: func(d int64) int64 { return types.FloorDiv(yearOf(d), 10) }, endless: true},
	types.Century:    {ofDay: ordinal(100), endless: true},
	types.Millennium: {ofDay: ordinal(1000), endless: true},
}

var namedFields = map[string]field{
	"mm":     unitFields[types.Minute],
	"dow":    {ofDay: func(d int64) int64 { return int64(types.Weekday(d)) }, cycle: cycle{types.SameSundayWeek, 0, 6}},
	"isodow": {ofDay: types.ISOWeekday, cycle: cycle{types.SameISOWeek, 1, 7}},
	"doy":    {ofDay: types.DayOfYear, cycle: cycle{types.SameYear, 1, 366}},
	"isoyear": {ofDay: func(d int64) int64 {
		year, _ := types.ISOWeek(d)
		return eraYear(year)
	}, endless: true},
	"julian":          {ofDay: func(d int64) int64 { return d - types.MinDate }, endless: true},
	"epoch":           {scale: 6, endless: true},
	"timezone":        {ofOffset: func(s int64) int64 { return s }},
	"timezone_hour":   {ofOffset: func(s int64) int64 { return s / 3600 }},
	"timezone_minute": {ofOffset: func(s int64) int64 { return s / 60 % 60 }},
}

func fieldByName(name string) (field, bool) {
	if f, ok := unitFields[types.UnitByName(name)]; ok {
		return f, true
	}
	f, ok := namedFields[name]
	return f, ok
}

func errUnit(name string, t types.Type, known bool) *pgerr.Error {
	if known {
		return pgerr.New(pgerr.FeatureNotSupported, "unit \"%s\" not supported for type %s", name, t.WithoutMod())
	}
	return errInvalid("unit \"%s\" not recognized for type %s", name, t.WithoutMod())
}

func extractOrder(call *Call, args []any, varying int) Direction {
	name, _ := args[0].(string)
	f, _ := fieldByName(strings.ToLower(name))
	if call.Args[1].Kind == types.KindTimestampTZ && f.ofDay != nil && (call.Env == nil || !types.IsFixed(call.zone())) {
		return Unordered
	}
	return when(varying == 1 && f.endless, Increasing)
}

func (f field) appliesTo(kind types.Kind, asFloat bool) bool {
	switch {
	case f.ofOffset != nil:
		return kind == types.KindTimestampTZ || kind == types.KindTimeTZ
	case f.ofTime != nil:
		return kind != types.KindDate || asFloat // date_part takes a date as a timestamp.
	}
	return f.ofDay == nil || kind != types.KindTime && kind != types.KindTimeTZ
}

func extractFromMoments(call *Call, args []*vector.Vector, out *vector.Vector) error {
	name := strings.ToLower(args[0].Text(0))
	kind := call.Args[1].Kind
	f, known := fieldByName(name)
	if !known || !f.appliesTo(kind, out.Layout == types.LayoutFloat) {
		return errUnit(name, call.Args[1], known)
	}
	in := args[1]
	if kind == types.KindTimestampTZ && (f.ofDay != nil || f.ofTime != nil) {
		in = localTimes(call, call.zone(), in)
	}
	parts := call.spare(0)
	if out.Layout != types.LayoutFloat {
		parts = out
	}
	if kind == types.KindDate {
		f.scale *= int(types.BoolToInt(f.ofTime != nil))
	}
	parts.Type = types.Numeric
	parts.Len = out.Len
	results := makeScaled(parts, f.scale)
	infinite := f.read(call, kind, in.Ints[:out.Len], results)
	if out.Layout == types.LayoutFloat {
		divisor := float64(types.Pow10[f.scale])
		for i, n := range results {
			out.Floats[i] = float64(n) / divisor
		}
	}
	if withTime := name == "julian" && kind != types.KindDate; infinite || withTime {
		f.amend(in, withTime, results, out)
	}
	return nil
}

// read fills results as if every value were finite, and reports whether any is not.
func (f field) read(call *Call, kind types.Kind, in, results []int64) (infinite bool) {
	of := f.reader(call, kind)
	greatest := uint64(types.InfiniteTimestamp)
	if kind == types.KindDate {
		greatest = uint64(types.InfiniteDate)
	}
	for i, v := range in[:len(results)] {
		results[i] = of(v)
		infinite = infinite || spread(v) == greatest
	}
	return infinite
}

func (f field) reader(call *Call, kind types.Kind) func(int64) int64 {
	switch {
	case kind == types.KindTimeTZ:
		return func(t int64) int64 {
			micros, offset := types.UnpackTimeTZ(t)
			if f.ofOffset != nil {
				return f.ofOffset(int64(offset))
			}
			if f.ofTime != nil {
				return f.ofTime(micros)
			}
			return micros - int64(offset)*types.MicrosPerSecond
		}
	case f.ofOffset != nil:
		return func(t int64) int64 { return f.ofOffset(int64(types.Offset(call.zone(), t))) }
	case kind == types.KindDate && f.ofDay != nil:
		return f.ofDay
	case kind == types.KindDate:
		return func(days int64) int64 { return days * 86400 * types.BoolToInt(f.ofTime == nil) }
	case f.ofDay != nil:
		return func(t int64) int64 { return f.ofDay(types.FloorDiv(t, types.MicrosPerDay)) }
	case f.ofTime != nil && kind == types.KindTime:
		return f.ofTime
	case f.ofTime != nil:
		return func(t int64) int64 { return f.ofTime(types.TimeOfDay(t)) }
	}
	return func(t int64) int64 { return t }
}

// amend redoes the rows that scaled integers cannot hold: infinities, and Julian days with a fraction.
func (f field) amend(in *vector.Vector, withTime bool, results []int64, out *vector.Vector) {
	if out.Layout == types.LayoutScaled {
		makeWide(out)
	}
	for i, n := range results {
		v := in.Ints[i]
		d := types.NewDecimal(n, f.scale)
		infinite := types.IsInfiniteTimestamp(v) || in.Type.Kind == types.KindDate && types.IsInfiniteDate(v)
		switch {
		case out.IsNull(i):
		case infinite && !f.endless:
			out.SetNull(i)
		case infinite:
			setNumber(out, i, types.DecimalInf(int(v>>63|1)))
		case withTime:
			part := types.NewDecimal(types.TimeOfDay(v), 0)
			day := types.NewDecimal(types.MicrosPerDay, 0)
			setNumber(out, i, d.Add(part.DivAt(day, types.DivisionScale(part, day))))
		default:
			setNumber(out, i, d)
		}
	}
}

func setNumber(out *vector.Vector, i int, d types.Decimal) {
	if out.Layout == types.LayoutFloat {
		out.Floats[i] = d.Float64()
	} else {
		out.SetDecimal(i, d)
	}
}

func extractFromIntervals(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	name := strings.ToLower(args[0].Text(0))
	f, known := fieldByName(name)
	unit := types.UnitByName(name)
	if name != "epoch" && f.ofTime == nil && (unit == 0 || unit == types.Week) {
		return errUnit(name, types.Interval, known)
	}
	for i := range out.Len {
		d := args[1].Duration(i)
		switch sign := d.Infinite(); {
		case sign == 0:
			setNumber(out, i, intervalField(unit, f, d))
		case f.endless || unit == types.Hour || unit == types.Day:
			setNumber(out, i, types.DecimalInf(sign))
		default:
			out.SetNull(i)
		}
	}
	out.Narrow()
	return nil
}

func intervalField(unit types.Unit, f field, d types.Duration) types.Decimal {
	months := int64(d.Months)
	switch {
	case f.ofTime != nil:
		return types.NewDecimal(f.ofTime(d.Micros), f.scale)
	case unit == types.Day:
		return types.NewDecimal(int64(d.Days), 0)
	case unit == types.Month:
		return types.NewDecimal(months%12, 0)
	case unit == types.Quarter:
		return types.NewDecimal(months%12/3+1, 0)
	case unit != 0:
		return types.NewDecimal(months/int64(unit.Length().Months), 0)
	}
	const secondsPerYear = 365.25 * 86400
	seconds := months/12*secondsPerYear + (months%12*30+int64(d.Days))*86400
	return types.NewDecimal(seconds, 0).Add(types.NewDecimal(d.Micros, 6))
}
