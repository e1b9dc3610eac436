package function

import (
	"math"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const dateTimeTopic = "Dates and times"

func init() {
	convert("date", "timestamp", Implicit, Kernel(datesToTimestamps), Increasing)
	convert("date", "timestamptz", Implicit, call1(func(call *Call, days int64) (int64, error) {
		local, err := dateToTimestamp(days)
		return types.FromLocal(call.zone(), local), err
	}), Styled, Increasing)
	convert("timestamp", "timestamptz", Implicit, inZone(fromClocks), Styled, inFixedZone(always), instantRange)
	convert("timestamptz", "timestamp", Assignment, inZone(toClocks), Styled, inFixedZone(always), localTimeRange)
	convert("timestamp", "date", Assignment, total(timestampsToDates), Increasing)
	convert("timestamptz", "date", Assignment, locally(0, timestampsToDates), Infallible, Styled, inFixedZone(always), localTimeRange)
	convert("timestamp", "time", Assignment, Kernel(timesOfDay), timeOfDayRange, Wraps)
	convert("timestamptz", "time", Assignment, locally(0, timesOfDay), Styled, timeOfDayRange, Wraps)
	convert("timestamptz", "timetz", Assignment, Rowwise(func(call *Call, args []any) (any, error) {
		if t := args[0].(int64); !types.IsInfiniteTimestamp(t) {
			return timeTZOf(call.zone(), t), nil
		}
		return nil, nil
	}), Styled)
	convert("time", "timetz", Implicit, call1(func(call *Call, t int64) (int64, error) {
		return types.PackTimeTZ(t, types.Offset(call.zone(), call.now())), nil
	}), Stable)
	convert("timetz", "time", Assignment, map1(func(t int64) int64 {
		micros, _ := types.UnpackTimeTZ(t)
		return micros
	}))
	convert("time", "interval", Implicit, map1(func(t int64) types.Duration { return types.Duration{Micros: t} }), Increasing)
	convert("interval", "time", Assignment, try1(func(d types.Duration) (int64, error) { return addToTime(0, d) }))

	plusDays := addDays(1)
	plusInterval := addInterval(false, false, false)
	plusIntervalTZ := addInterval(false, true, false)
	datePlusInterval := addInterval(true, false, false)
	datePlusTime := try2(joinDateTime)
	Declare(dateTimeTopic,
		Def("+(date, int4) date", plusDays, Increasing, atCorners),
		Def("+(int4, date) date", swapped(plusDays), atCorners),
		Def("-(date, int4) date", addDays(-1), Increasing, atCorners),
		Def("-(date, date) int4", Kernel(subtractDates), monotonic(differenceOrder), atCorners),
		Def("+(date, interval) timestamp", datePlusInterval, Increasing),
		Def("+(interval, date) timestamp", swapped(datePlusInterval)),
		Def("-(date, interval) timestamp", addInterval(true, false, true), Increasing),
		Def("+(date, time) timestamp", datePlusTime, Increasing, atCorners),
		Def("+(time, date) timestamp", swapped(datePlusTime)),
		Def("+(timestamp, interval) timestamp", plusInterval, monotonic(shiftOrder), shiftedRange(false)),
		Def("+(interval, timestamp) timestamp", swapped(plusInterval)),
		Def("-(timestamp, interval) timestamp", addInterval(false, false, true), monotonic(shiftOrder), shiftedRange(true)),
		Def("+ date_add(timestamptz, interval) timestamptz", plusIntervalTZ, Styled, monotonic(shiftOrder), shiftedRange(false)),
		Def("+(interval, timestamptz) timestamptz", swapped(plusIntervalTZ), Styled),
		Def("- date_subtract(timestamptz, interval) timestamptz", addInterval(false, true, true), Styled,
			monotonic(shiftOrder), shiftedRange(true)),
		Def("date_add(timestamptz, interval, text) timestamptz", addIntervalInZone(false)),
		Def("date_subtract(timestamptz, interval, text) timestamptz", addIntervalInZone(true)),
		Def("-(T, T) interval for timestamp timestamptz", try2(subtractTimestamps), Increasing, atCorners),
		Def("+(time, interval) time", try2(addToTime)),
		Def("+(interval, time) time", swapped(try2(addToTime))),
		Def("-(time, interval) time", try2(func(t int64, d types.Duration) (int64, error) {
			if d.Infinite() == 0 {
				d.Micros = -(d.Micros % types.MicrosPerDay)
			}
			return addToTime(t, d)
		})),
		Def("-(time, time) interval", map2(func(a, b int64) types.Duration { return types.Duration{Micros: a - b} }), Increasing),

		Def("now transaction_timestamp current_timestamp() timestamptz", clock(func(_ *time.Location, now int64) int64 { return now }), Stable),
		Def("current_date() date", clock(func(z *time.Location, now int64) int64 { return timestampToDate(types.ToLocal(z, now)) }), Stable),
		Def("localtimestamp() timestamp", clock(types.ToLocal), Stable),
		Def("localtime() time", clock(func(z *time.Location, now int64) int64 { return types.TimeOfDay(types.ToLocal(z, now)) }), Stable),
		Def("current_time() timetz", clock(timeTZOf), Stable),
		Def("clock_timestamp() timestamptz", clock(func(*time.Location, int64) int64 { return time.Now().UnixMicro() }), Harmless),
		Def("timeofday() text", Rowwise(func(call *Call, _ []any) (any, error) {
			return time.Now().In(call.zone()).Format("Mon Jan 02 15:04:05.000000 2006 MST"), nil
		}), Harmless),

		Def("timezone(text, timestamptz) timestamp", atTimeZone(toClocks), monotonic(namedZoneOrder), namedZoneRange(toClocks)),
		Def("timezone(text, timestamp) timestamptz", atTimeZone(fromClocks), monotonic(namedZoneOrder), namedZoneRange(fromClocks)),
		Def("timezone(interval, timestamptz) timestamp", atOffset(1), risesWithSecond),
		Def("timezone(interval, timestamp) timestamptz", atOffset(-1), risesWithSecond),
		Def("timezone(timestamptz) timestamp", inZone(toClocks), Styled, localTimeRange),
		Def("timezone(timestamp) timestamptz", inZone(fromClocks), Styled, instantRange),
		Def("isfinite(date) bool", map1(func(d int64) bool { return !types.IsInfiniteDate(d) })),
		Def("isfinite(T) bool for timestamp timestamptz", map1(func(t int64) bool { return !types.IsInfiniteTimestamp(t) })),
		Def("isfinite(interval) bool", map1(func(d types.Duration) bool { return d.Infinite() == 0 })),
	)
}

// ComparedDates has, for each type of timestamp, the cast of a date that is compared with one. It accepts any date.
var ComparedDates = map[types.Kind]*Function{
	types.KindTimestamp: comparedDate(func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if datesToTimestamps(call, args, out) == nil {
			return nil
		}
		return map1(func(days int64) int64 { return comparableDate(time.UTC, days) })(call, args, out)
	}),
	types.KindTimestampTZ: comparedDate(call1(func(call *Call, days int64) (int64, error) {
		return comparableDate(call.zone(), days), nil
	}), Styled),
}

func comparedDate(kernel Kernel, traits ...Trait) *Function {
	f := specialForm("cast", append(traits, total(kernel), Increasing)...)
	f.IsCast = true
	return f
}

func comparableDate(zone *time.Location, days int64) int64 {
	local, err := dateToTimestamp(days)
	if err != nil {
		return types.BeyondTimestamps(days)
	}
	return types.FromLocal(zone, local)
}

func (c *Call) now() int64 {
	if c.Env == nil {
		return time.Now().UnixMicro()
	}
	return c.Env.Now().UnixMicro()
}

func clock(read func(zone *time.Location, now int64) int64) total {
	return func(call *Call, _ []*vector.Vector, out *vector.Vector) error {
		value := types.FitTime(call.Result, read(call.zone(), call.now()))
		return fillRows(call, nil, out, func(int) (int64, error) { return value, nil })
	}
}

var risesWithSecond monotonic = func(_ *Call, _ []any, varying int) Direction { return when(varying == 1, Increasing) }

func always(*Call, []any, int) Direction { return Increasing }

// inFixedZone makes a claim of monotonicity hold only if the connection's time zone never changes its offset.
func inFixedZone(order monotonic) monotonic {
	return func(call *Call, args []any, varying int) Direction {
		return when(call.Env != nil && types.IsFixed(call.zone()), order(call, args, varying))
	}
}

func namedZoneOrder(_ *Call, args []any, varying int) Direction {
	name, _ := args[0].(string)
	zone, err := types.LookupZone(name)
	return when(varying == 1 && err == nil && types.IsFixed(zone), Increasing)
}

// shiftOrder says when time ± interval keeps the times' order: only if the interval has a fixed length. A month has
// none: 30 January 23:00 plus a month is later than 31 January 01:00 plus a month.
func shiftOrder(call *Call, args []any, varying int) Direction {
	d, ok := args[1].(types.Duration)
	if call.Result.Kind == types.KindTimestampTZ && d.Days != 0 {
		ok = ok && call.Env != nil && types.IsFixed(call.zone())
	}
	return when(ok && varying == 0 && d.Months == 0, Increasing)
}

func inZone(toLocal bool) total {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		shiftAll(call, toLocal, call.zone(), args[0].Ints, out)
		return nil
	}
}

func atTimeZone(toLocal bool) Kernel {
	return uniformly(0, func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		zone, err := remember(call, args[0].Text(0), types.LookupOffsets)
		if err == nil {
			shiftAll(call, toLocal, zone, args[1].Ints, out)
		}
		return err
	})
}

func errZoneInterval(d types.Duration) error {
	return errInvalid(`interval time zone "%s" must not include months or days`, d.AppendText(nil, nil))
}

func atOffset(sign int64) Kernel {
	return try2(func(d types.Duration, t int64) (int64, error) {
		if d.Months != 0 || d.Days != 0 {
			return 0, errZoneInterval(d)
		}
		return shift(time.UTC, t, types.Duration{Micros: sign * (d.Micros - d.Micros%types.MicrosPerSecond)})
	})
}

// localTimes returns timestamptz values as the zone's clocks show them.
func localTimes(call *Call, zone *time.Location, in *vector.Vector) *vector.Vector {
	local := call.spare(2)
	local.Reset(types.Timestamp, in.Len)
	local.Valid = in.Valid
	shiftAll(call, toClocks, zone, in.Ints, local)
	return local
}

// locally adapts a kernel of timestamps to take a timestamptz as argument arg, by converting that to the connection's
// zone.
func locally(arg int, k Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		instants := args[arg]
		args[arg] = localTimes(call, call.zone(), instants)
		defer func() { args[arg] = instants }()
		return k(call, args, out)
	}
}

var errDateAsTimestamp = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range for timestamp")

func dateToTimestamp(days int64) (int64, error) {
	switch {
	case days >= types.MinDate && days <= types.MaxTimestamp/types.MicrosPerDay:
		return days * types.MicrosPerDay, nil
	case days == types.InfiniteDate:
		return types.InfiniteTimestamp, nil
	}
	return checked(types.NegativeInfiniteTimestamp, days == types.NegativeInfiniteDate, errDateAsTimestamp)
}

func datesToTimestamps(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	results := out.Ints
	for i, days := range args[0].Ints[:len(results)] {
		results[i] = days * types.MicrosPerDay
		if spread(days) >= uint64(-types.MinDate) && !out.IsNull(i) {
			var err error
			if results[i], err = dateToTimestamp(days); err != nil {
				return err
			}
		}
	}
	return nil
}

func timestampToDate(t int64) int64 {
	if types.IsInfiniteTimestamp(t) {
		return t >> 32
	}
	return types.FloorDiv(t, types.MicrosPerDay)
}

func timestampsToDates(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	results := out.Ints
	for i, t := range args[0].Ints[:len(results)] {
		results[i] = timestampToDate(t)
	}
	return nil
}

func timesOfDay(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	for i, t := range args[0].Ints[:out.Len] {
		out.Ints[i] = types.TimeOfDay(t)
		if types.IsInfiniteTimestamp(t) {
			out.SetNull(i)
		}
	}
	return nil
}

func timeTZOf(zone *time.Location, t int64) int64 {
	return types.PackTimeTZ(types.TimeOfDay(types.ToLocal(zone, t)), types.Offset(zone, t))
}

func addDays(sign int64) Kernel {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		results := out.Ints
		dates := args[0].Ints[:len(results)]
		days := args[1].Ints[:len(results)]
		for i, date := range dates {
			if types.IsInfiniteDate(date) {
				results[i] = date
			} else {
				results[i] = date + sign*days[i]
				if (results[i] < types.MinDate || results[i] > types.MaxDate) && !out.IsNull(i) {
					return types.ErrDateRange
				}
			}
		}
		return nil
	}
}

func subtractDates(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	results := out.Ints
	a := args[0].Ints[:len(results)]
	b := args[1].Ints[:len(results)]
	for i := range results {
		results[i] = a[i] - b[i]
		if (types.IsInfiniteDate(a[i]) || types.IsInfiniteDate(b[i])) && !out.IsNull(i) {
			return pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
		}
	}
	return nil
}

func joinDateTime(days, micros int64) (int64, error) {
	if types.IsInfiniteDate(days) {
		return dateToTimestamp(days)
	}
	return types.Join(days, micros)
}

func addToTime(t int64, d types.Duration) (int64, error) {
	if d.Infinite() != 0 {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot add infinite interval to time")
	}
	return types.TimeOfDay(t + d.Micros%types.MicrosPerDay), nil
}

func addInterval(toDate, zoned, subtract bool) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		zone := time.UTC
		if zoned {
			zone = call.zone()
		}
		if !toDate && addFixedLength(zone, subtract, args, out) {
			return nil
		}
		return fillRows(call, args, out, func(i int) (t int64, err error) {
			t, d := args[0].Ints[i], args[1].Duration(i)
			if toDate {
				t, err = dateToTimestamp(t)
			}
			if subtract && err == nil {
				d, err = negateInterval(d)
			}
			if err != nil {
				return 0, err
			}
			return shift(zone, t, d)
		})
	}
}

// addFixedLength is the fast way of adding one interval to a batch. It reports false, and leaves out to be filled anew,
// unless the interval moves every time equally far and none is near the end of the range.
func addFixedLength(zone *time.Location, subtract bool, args []*vector.Vector, out *vector.Vector) bool {
	// Times and lengths below 2^56 microseconds, about 2,300 years, are valid and so are their sums.
	const near = 1 << 56
	if !args[1].Const || out.Len == 0 || args[1].IsNull(0) {
		return false
	}
	d := args[1].Duration(0)
	isShort := spread(int64(d.Days)) < uint64(near/2/types.MicrosPerDay) && spread(d.Micros) < near/2
	if d.Months != 0 || d.Days != 0 && zone != time.UTC || !isShort {
		return false
	}
	length := int64(d.Days)*types.MicrosPerDay + d.Micros
	if subtract {
		length = -length
	}
	var size uint64
	for i, t := range args[0].Ints[:out.Len] {
		size |= spread(t)
		out.Ints[i] = t + length
	}
	return size < near
}

func addIntervalInZone(subtract bool) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		d := args[1].(types.Duration)
		zone, err := remember(call, args[2].(string), types.LookupZone)
		if subtract && err == nil {
			d, err = negateInterval(d)
		}
		if err != nil {
			return nil, err
		}
		return shift(zone, args[0].(int64), d)
	})
}

// shift adds the months and then the days on the zone's calendar, and then the time.
func shift(zone *time.Location, t int64, d types.Duration) (_ int64, err error) {
	if sign := d.Infinite(); sign != 0 {
		return checked(d.Micros, t != ^d.Micros, types.ErrTimestampRange)
	}
	if types.IsInfiniteTimestamp(t) {
		return t, nil
	}
	if d.Months != 0 {
		local := types.ToLocal(zone, t)
		if local, err = types.Join(addMonths(timestampToDate(local), int64(d.Months)), types.TimeOfDay(local)); err != nil {
			return 0, err
		}
		t = types.FromLocal(zone, local)
	}
	if d.Days != 0 {
		local, err := types.Join(int64(d.Days), types.ToLocal(zone, t))
		if err != nil {
			return 0, err
		}
		t = types.FromLocal(zone, local)
	}
	t, ok := addInt64(t, d.Micros)
	return checked(t, ok && t >= types.MinTimestamp && t <= types.MaxTimestamp, types.ErrTimestampRange)
}

// addMonths moves a date, which stops at the last day of a shorter month.
func addMonths(days, months int64) int64 {
	year, month, day := types.Civil(days)
	months += int64(year*12 + month - 1)
	year = max(int(types.FloorDiv(months, 12)), -10_000)
	month = int(types.FloorMod(months, 12)) + 1
	return types.Days(year, month, min(day, types.DaysInMonth(year, month)))
}

func subtractTimestamps(a, b int64) (types.Duration, error) {
	switch {
	case types.IsInfiniteTimestamp(a) && a == b:
		return types.Duration{}, types.ErrIntervalRange
	case a == math.MaxInt64 || b == math.MinInt64:
		return types.InfiniteDuration, nil
	case a == math.MinInt64 || b == math.MaxInt64:
		return types.NegativeInfiniteDuration, nil
	}
	micros, ok := subtractInt64(a, b)
	return checked(types.Duration{Days: int32(micros / types.MicrosPerDay), Micros: micros % types.MicrosPerDay}, ok, types.ErrIntervalRange)
}
