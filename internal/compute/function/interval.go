package function

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	times := try2(func(d types.Duration, f float64) (types.Duration, error) { return scaleInterval(d, f, false) })
	Declare(dateTimeTopic,
		Def("+(interval, interval) interval", try2(addIntervals)),
		Def("-(interval, interval) interval", try2(subtractIntervals)),
		Def("-(interval) interval", try1(negateInterval), Decreasing),
		Def("*(interval, float8) interval", times, multipleRange(1)),
		Def("*(float8, interval) interval", swapped(times), multipleRange(0)),
		Def("/(interval, float8) interval", try2(func(d types.Duration, f float64) (types.Duration, error) { return scaleInterval(d, f, true) })),
		Def("justify_hours(interval) interval", justify(true, false)),
		Def("justify_days(interval) interval", justify(false, true)),
		Def("justify_interval(interval) interval", justify(true, true)),
		Def("age(timestamp, timestamp) interval", try2(age)),
		Def("age(timestamptz, timestamptz) interval", locallyBoth(age), Styled),
		Def("age(timestamp) interval", call1(ageToday), Stable),
		Def("age(timestamptz) interval", locally(0, call1(ageToday)), Stable),
		Def("make_interval(years int4 = 0, months int4 = 0, weeks int4 = 0, days int4 = 0, hours int4 = 0, mins int4 = 0,"+
			"secs float8 = 0) interval", Rowwise(makeInterval)),
	)
}

func locallyBoth(f func(a, b int64) (types.Duration, error)) Kernel {
	return call2(func(call *Call, a, b int64) (types.Duration, error) {
		return f(types.ToLocal(call.zone(), a), types.ToLocal(call.zone(), b))
	})
}

func infiniteInterval(sign int) types.Duration {
	if sign < 0 {
		return types.NegativeInfiniteDuration
	}
	return types.InfiniteDuration
}

func negateInterval(d types.Duration) (types.Duration, error) {
	if sign := d.Infinite(); sign != 0 {
		return infiniteInterval(-sign), nil
	}
	if d.Micros == math.MinInt64 {
		return d, types.ErrIntervalRange
	}
	return types.NewDuration(-int64(d.Months), -int64(d.Days), -d.Micros)
}

func addIntervals(a, b types.Duration) (types.Duration, error) {
	if a.Infinite() != 0 || b.Infinite() != 0 {
		sign := a.Infinite() + b.Infinite()
		return checked(infiniteInterval(sign), sign != 0, types.ErrIntervalRange)
	}
	micros, ok := addInt64(a.Micros, b.Micros)
	if !ok {
		return a, types.ErrIntervalRange
	}
	return types.NewDuration(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), micros)
}

func subtractIntervals(a, b types.Duration) (types.Duration, error) {
	if a.Infinite() != 0 || b.Infinite() != 0 {
		sign := a.Infinite() - b.Infinite()
		return checked(infiniteInterval(sign), sign != 0, types.ErrIntervalRange)
	}
	micros := a.Micros - b.Micros
	if overflows := (a.Micros^b.Micros)&(a.Micros^micros) < 0; overflows {
		return a, types.ErrIntervalRange
	}
	return types.NewDuration(int64(a.Months)-int64(b.Months), int64(a.Days)-int64(b.Days), micros)
}

// scaleInterval multiplies or divides. Fractions of a month spill into days, and of a day into time.
func scaleInterval(d types.Duration, f float64, divide bool) (types.Duration, error) {
	scale := func(n float64) float64 {
		if divide {
			return n / f
		}
		return float64(n * f)
	}
	if divide && f == 0 {
		return d, types.ErrDivisionByZero
	}
	if d.Infinite() != 0 || math.IsInf(f, 0) && !divide {
		sign := scale(float64(d.Cmp(types.Duration{})))
		return checked(infiniteInterval(int(math.Copysign(1, sign))), sign != 0 && !math.IsNaN(sign), types.ErrIntervalRange)
	}
	const secondsPerDay = 86400
	toMicro := func(n float64) float64 { return math.RoundToEven(n*1e6) / 1e6 }
	months, monthPart := math.Modf(scale(float64(d.Months)))
	days, dayPart := math.Modf(scale(float64(d.Days)))
	monthDays, monthDayPart := math.Modf(toMicro(monthPart * 30))
	seconds := toMicro((dayPart + monthDayPart) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	micros := math.RoundToEven(scale(float64(d.Micros)) + float64((seconds-carried*secondsPerDay)*1e6))
	if size := max(math.Abs(months), math.Abs(days), math.Abs(micros)); math.IsNaN(size) || size >= math.MaxInt64 {
		return d, types.ErrIntervalRange
	}
	return types.NewDuration(int64(months), int64(days+carried+monthDays), int64(micros))
}

// justify carries hours into days, days into months or both, and gives the fields one sign.
func justify(hours, days bool) Kernel {
	borrow := func(high, low *int64, size, lowSign int64) {
		if *high > 0 && lowSign < 0 {
			*high, *low = *high-1, *low+size
		} else if *high < 0 && lowSign > 0 {
			*high, *low = *high+1, *low-size
		}
	}
	return try1(func(in types.Duration) (types.Duration, error) {
		if in.Infinite() != 0 {
			return in, nil
		}
		m := int64(in.Months)
		d := int64(in.Days)
		t := in.Micros
		if hours {
			d = d + t/types.MicrosPerDay
			t = t % types.MicrosPerDay
		}
		if days {
			m, d = m+d/30, d%30
			if hours && d == 0 {
				borrow(&m, &d, 30, t)
			} else {
				borrow(&m, &d, 30, d)
			}
		}
		if hours {
			borrow(&d, &t, types.MicrosPerDay, t)
		}
		return types.NewDuration(m, d, t)
	})
}

// age subtracts field by field, borrowing the length of the earlier date's month.
func age(a, b int64) (types.Duration, error) {
	if types.IsInfiniteTimestamp(a) || types.IsInfiniteTimestamp(b) {
		return subtractTimestamps(a, b)
	}
	sign := int64(1)
	if a < b {
		a, b = b, a
		sign = -1
	}
	yearA, monthA, dayA := types.Civil(timestampToDate(a))
	yearB, monthB, dayB := types.Civil(timestampToDate(b))
	months := (yearA-yearB)*12 + monthA - monthB
	days := dayA - dayB
	micros := types.TimeOfDay(a) - types.TimeOfDay(b)
	if micros < 0 {
		days, micros = days-1, micros+types.MicrosPerDay
	}
	if days < 0 {
		months = months - 1
		days = days + types.DaysInMonth(yearB, monthB)
	}
	return types.NewDuration(sign*int64(months), sign*int64(days), sign*micros)
}

func ageToday(call *Call, t int64) (types.Duration, error) {
	now := types.ToLocal(call.zone(), call.now())
	return age(now-types.TimeOfDay(now), t)
}

func makeInterval(_ *Call, args []any) (any, error) {
	field := func(i int) int64 { return optional(args, i, int64(0)) }
	seconds := math.RoundToEven(optional(args, 6, 0.0) * 1e6)
	micros, ok := addInt64(field(4)*types.MicrosPerHour+field(5)*types.MicrosPerMinute, int64(seconds))
	if !ok || math.IsNaN(seconds) || math.Abs(seconds) >= math.MaxInt64 {
		return nil, types.ErrIntervalRange
	}
	return types.NewDuration(12*field(0)+field(1), 7*field(2)+field(3), micros)
}
