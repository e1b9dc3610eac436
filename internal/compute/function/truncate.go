package function

import (
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	Declare(dateTimeTopic,
		Def("date_trunc(text, timestamp) timestamp", uniformly(0, truncateTimestamps), risesWithSecond),
		Def("date_trunc(text, timestamptz) timestamptz", uniformly(0, truncateTimestamps), Styled, inFixedZone(risesWithSecond), truncatedRange),
		Def("date_trunc(text, timestamptz, text) timestamptz", uniformly(2, uniformly(0, truncateTimestamps)), truncatedRange,
			monotonic(func(call *Call, args []any, varying int) Direction { return namedZoneOrder(call, args[2:], varying) })),
		Def("date_trunc(text, interval) interval", try2(truncateInterval)),
		Def("date_bin(interval, T, T) T for timestamp timestamptz", try3(dateBin), risesWithSecond),
	)
}

func truncationUnit(name string, t types.Type) (types.Unit, error) {
	name = strings.ToLower(name)
	if unit := types.UnitByName(name); unit != 0 {
		return unit, nil
	}
	return 0, errUnit(name, t, strings.HasPrefix(name, "timezone"))
}

func truncateTimestamps(call *Call, args []*vector.Vector, out *vector.Vector) error {
	unit, err := truncationUnit(args[0].Text(0), call.Result)
	zone := time.UTC
	if len(args) == 3 && err == nil {
		zone, err = remember(call, args[2].Text(0), types.LookupZone)
	} else if call.Result.Kind == types.KindTimestampTZ {
		zone = call.zone()
	}
	if err != nil {
		return err
	}
	results, in := out.Ints, args[1].Ints[:out.Len]
	truncate := truncator(unit)
	local := localTimes(call, zone, args[1]).Ints[:len(in)]
	for i, t := range in {
		switch {
		case types.IsInfiniteTimestamp(t):
			results[i] = t
		case unit >= types.Day:
			results[i] = truncate(local[i])
		default: // Keeping the offset tells the two hours of a clock change apart.
			results[i] = t - (local[i] - truncate(local[i]))
		}
	}
	if unit >= types.Day {
		shiftAll(call, fromClocks, zone, results, out)
	}
	return nil
}

// truncator has a case for each common unit, so that the compiler sees constant divisors.
func truncator(unit types.Unit) func(int64) int64 {
	length := unit.Length()
	switch unit {
	case types.Minute:
		return func(t int64) int64 { return t - types.FloorMod(t, types.MicrosPerMinute) }
	case types.Hour:
		return func(t int64) int64 { return t - types.FloorMod(t, types.MicrosPerHour) }
	case types.Day:
		return func(t int64) int64 { return t - types.TimeOfDay(t) }
	case types.Week:
		return func(t int64) int64 { return t - types.FloorMod(t+3*types.MicrosPerDay, 7*types.MicrosPerDay) }
	case types.Month:
		return func(t int64) int64 {
			days := timestampToDate(t)
			_, _, day := types.Civil(days)
			return (days - int64(day) + 1) * types.MicrosPerDay
		}
	case types.Microsecond, types.Millisecond, types.Second:
		return func(t int64) int64 { return t - types.FloorMod(t, length.Micros) }
	default:
		first := 12 * types.BoolToInt(unit >= types.Century) // Centuries start in the year 1, decades in 0.
		return func(t int64) int64 {
			year, month, _ := types.Civil(timestampToDate(t))
			months := int64(12*year + month - 1)
			months -= types.FloorMod(months-first, int64(length.Months))
			return types.Days(int(types.FloorDiv(months, 12)), int(types.FloorMod(months, 12))+1, 1) * types.MicrosPerDay
		}
	}
}

func truncateInterval(name string, d types.Duration) (types.Duration, error) {
	unit, err := truncationUnit(name, types.Interval)
	switch {
	case err != nil || d.Infinite() != 0:
	case unit == types.Week:
		err = errUnit(strings.ToLower(name), types.Interval, true).WithDetail("Months usually have fractional weeks.")
	case unit >= types.Month:
		d = types.Duration{Months: d.Months - d.Months%unit.Length().Months}
	case unit == types.Day:
		d.Micros = 0
	default:
		d.Micros -= d.Micros % unit.Length().Micros
	}
	return d, err
}

func dateBin(stride types.Duration, t, origin int64) (int64, error) {
	width, fits := types.MulInt64(int64(stride.Days), types.MicrosPerDay)
	width, sumFits := addInt64(width, stride.Micros)
	since, sinceFits := subtractInt64(t, origin)
	switch {
	case types.IsInfiniteTimestamp(t):
		return t, nil
	case types.IsInfiniteTimestamp(origin):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "origin out of range")
	case stride.Months != 0:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case !fits || !sumFits || !sinceFits:
		return 0, types.ErrIntervalRange
	case width <= 0:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	return shift(time.UTC, t, types.Duration{Micros: -types.FloorMod(since, width)})
}
