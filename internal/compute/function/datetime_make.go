package function

import (
	"math"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	Declare(
		dateTimeTopic,
		Def("make_date(year int4, month int4, day int4) date", try3(makeDate), atCorners),
		Def("make_time(hour int4, min int4, sec float8) time", try3(makeTime)),
		Def("make_timestamp(year int4, month int4, mday int4, hour int4, min int4, sec float8) timestamp", Rowwise(makeTimestamp)),
		Def("make_timestamptz(year int4, month int4, mday int4, hour int4, min int4, sec float8, timezone text?) timestamptz",
			Rowwise(makeTimestamp), Styled),
		Def("to_timestamp(float8) timestamptz", try1(fromEpoch), Increasing),
		Def("overlaps(T, T, T, T) bool for timestamp timestamptz time", Rowwise(overlaps), SeesNulls),
		Def(
			"overlaps(T, interval, T, interval) bool for timestamp timestamptz time;"+
				"overlaps(T, T, T, interval) bool for timestamp timestamptz time;"+
				"overlaps(T, interval, T, T) bool for timestamp timestamptz time",
			Rowwise(overlaps),
			SeesNulls,
			Styled,
		),
		Def("+(date, timetz) timestamptz", try2(func(days, packed int64) (int64, error) {
			micros, offset := types.UnpackTimeTZ(packed)
			return joinDateTime(days, micros-int64(offset)*types.MicrosPerSecond)
		})),
	)
}

func makeDate(year, month, day int64) (int64, error) {
	calendarYear := int(year + types.BoolToInt(year < 0))
	if year == 0 || month < 1 || month > 12 || day < 1 || int(day) > types.DaysInMonth(calendarYear, int(month)) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return checked(types.Days(calendarYear, int(month), int(day)), types.ValidDate(calendarYear, int(month), int(day)), types.ErrDateRange)
}

func makeTime(hour, minute int64, second float64) (int64, error) {
	micros := hour*types.MicrosPerHour + minute*types.MicrosPerMinute + int64(math.RoundToEven(second*1e6))
	if hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60) || micros > types.MicrosPerDay {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return micros, nil
}

func makeTimestamp(call *Call, args []any) (any, error) {
	days, err := makeDate(args[0].(int64), args[1].(int64), args[2].(int64))
	if err != nil {
		return nil, err
	}
	micros, err := makeTime(args[3].(int64), args[4].(int64), args[5].(float64))
	if err != nil {
		return nil, err
	}
	local, err := types.Join(days, micros)
	switch {
	case err != nil || call.Result.Kind == types.KindTimestamp:
		return local, err
	case len(args) == 6:
		return types.FromLocal(call.zone(), local), nil
	}
	name := args[6].(string)
	if name != "" && (name[0] == '+' || name[0] == '-') {
		return types.ParseText(types.TimestampTZ, string(types.AppendTimestamp(nil, local, nil))+name, call.style())
	}
	if name != "" && name[0] >= '0' && name[0] <= '9' {
		return nil, errInvalid(`invalid input syntax for numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	zone, err := remember(call, name, types.LookupOffsets)
	if err != nil {
		return nil, err
	}
	return types.FromLocal(zone, local), nil
}

func fromEpoch(seconds float64) (int64, error) {
	switch {
	case math.IsInf(seconds, 1):
		return types.InfiniteTimestamp, nil
	case math.IsInf(seconds, -1):
		return types.NegativeInfiniteTimestamp, nil
	}
	// PostgreSQL rounds after moving to its own epoch, which decides the last microsecond.
	const epoch2000 = 946684800
	micros := math.RoundToEven((seconds - epoch2000) * 1e6)
	return checked(int64(micros)+epoch2000*types.MicrosPerSecond,
		micros+epoch2000*1e6 >= float64(types.MinTimestamp) && micros+epoch2000*1e6 < float64(types.MaxTimestamp), types.ErrTimestampRange)
}

// overlaps compares two periods, each of which has its ends in either order and may lack one.
func overlaps(call *Call, args []any) (_ any, err error) {
	var periods [2][2]any
	for i := range periods {
		start, end := args[2*i], args[2*i+1]
		if length, ok := end.(types.Duration); ok {
			if end, err = periodEnd(call, start, length); err != nil {
				return nil, err
			}
		}
		if start == nil || end != nil && end.(int64) < start.(int64) {
			start, end = end, start
		}
		periods[i] = [2]any{start, end}
		if start == nil {
			return nil, nil
		}
	}
	earlier, later := periods[0], periods[1]
	if earlier[0].(int64) > later[0].(int64) {
		earlier, later = later, earlier
	}
	switch {
	case earlier[1] != nil && earlier[0] != later[0] && later[0].(int64) < earlier[1].(int64):
		return true, nil
	case earlier[1] == nil || later[1] == nil:
		return nil, nil
	}
	return earlier[0] == later[0], nil
}

func periodEnd(call *Call, start any, length types.Duration) (any, error) {
	switch kind := call.Args[0].Kind; {
	case start == nil:
		return nil, nil
	case kind == types.KindTime:
		return addToTime(start.(int64), length)
	case kind == types.KindTimestamp:
		return shift(time.UTC, start.(int64), length)
	}
	return shift(call.zone(), start.(int64), length)
}
