package arrowformat

import (
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// readScalars fills a vector of a fixed width, which has been reset and given its NULLs, from some rows of an array.
func readScalars(v *vector.Vector, keepNanos bool, a arrow.Array, rows []int) error {
	switch v.Layout {
	case types.LayoutBool:
		readBools(v, a, rows)
	case types.LayoutFloat:
		readFloats(v, a, rows)
	case types.LayoutDuration:
		return readIntervals(v, a, rows)
	case types.LayoutDecimal:
		return readNumerics(v, a, rows)
	case types.LayoutInt:
		readIntegers(v.Ints, a, rows)
		if !v.Type.IsInteger() && !keepNanos {
			return convertTimes(v, a.DataType())
		}
	}
	return nil
}

// eachRow calls set with the place and the number of each row that is not NULL, until that refuses a value.
func eachRow(rows []int, set func(i, row int) *pgerr.Error) error {
	for i, row := range rows {
		if row == null {
			continue
		}
		if cause := set(i, row); cause != nil {
			return &badValue{i, cause}
		}
	}
	return nil
}

func readBools(v *vector.Vector, a arrow.Array, rows []int) {
	clear(v.Bools)
	for i, row := range rows {
		if row == null {
			continue
		}
		switch a := a.(type) {
		case *array.Boolean:
			v.Bools.Put(i, a.Value(row))
		case *array.Int8:
			v.Bools.Put(i, a.Value(row) != 0)
		}
	}
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | float32 | float64
}

// widen copies some rows of an array whose values are Froms. It writes 0 for a NULL.
func widen[From, To number](dst []To, a arrow.Array, rows []int) {
	src := valuesOf[From](a.Data(), 1)
	for i, row := range rows {
		dst[i] = 0
		if row != null {
			dst[i] = To(src[row])
		}
	}
}

// readIntegers reads any array that stores an integer of up to 64 bits for each row, such as one of dates.
func readIntegers(dst []int64, a arrow.Array, rows []int) {
	switch t := a.DataType().(arrow.FixedWidthDataType); {
	case t.ID() == arrow.UINT8:
		widen[uint8](dst, a, rows)
	case t.ID() == arrow.UINT16:
		widen[uint16](dst, a, rows)
	case t.ID() == arrow.UINT32:
		widen[uint32](dst, a, rows)
	case t.BitWidth() == 8:
		widen[int8](dst, a, rows)
	case t.BitWidth() == 16:
		widen[int16](dst, a, rows)
	case t.BitWidth() == 32:
		widen[int32](dst, a, rows)
	default:
		widen[int64](dst, a, rows)
	}
}

func readFloats(v *vector.Vector, a arrow.Array, rows []int) {
	switch a.DataType().ID() {
	case arrow.FLOAT32:
		widen[float32](v.Floats, a, rows)
	case arrow.FLOAT64:
		widen[float64](v.Floats, a, rows)
	default:
		widen[uint16](v.Floats, a, rows)
		for i, bits := range v.Floats {
			v.Floats[i] = parquet.Float16(uint16(bits))
		}
	}
}

var (
	errNanos      = pgerr.New(pgerr.DatetimeFieldOverflow, "the value has nanoseconds, which only a column of timestamps can keep")
	errTimeRange  = pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")
	errPartOfDay  = pgerr.New(pgerr.DatetimeFieldOverflow, "the date has a time of day")
	errManyDigits = pgerr.New(pgerr.NumericValueOutOfRange, "the decimal has more digits than its Arrow type allows")
)

const nanosPerMicro = 1000

// toMicros converts a count of some unit. It gives overflow if the result does not fit.
func toMicros(count int64, unit arrow.TimeUnit, overflow *pgerr.Error) (int64, *pgerr.Error) {
	if unit == arrow.Nanosecond {
		if count%nanosPerMicro != 0 {
			return 0, errNanos
		}
		return count / nanosPerMicro, nil
	}
	if micros, fits := types.MulInt64(count, unit.Multiplier().Microseconds()); fits {
		return micros, nil
	}
	return 0, overflow
}

// convertTimes turns the stored integers of dates or times into a vector's, and checks their range.
func convertTimes(v *vector.Vector, stored arrow.DataType) error {
	const millisPerDay = types.MicrosPerDay / 1000
	least, most := types.MinTimestamp, types.MaxTimestamp
	overflow := types.ErrTimestampRange
	switch v.Type.Kind {
	case types.KindDate:
		least, most = types.MinDate, types.MaxDate
		overflow = types.ErrDateRange
	case types.KindTime:
		least, most = 0, types.MicrosPerDay
		overflow = errTimeRange
	}
	withUnit, hasUnit := stored.(arrow.TemporalWithUnit)
	inMillis := stored.ID() == arrow.DATE64
	for i, value := range v.Ints {
		var cause *pgerr.Error
		switch {
		case hasUnit:
			value, cause = toMicros(value, withUnit.TimeUnit(), overflow)
		case inMillis && value%millisPerDay != 0:
			cause = errPartOfDay
		case inMillis:
			value /= millisPerDay
		}
		if cause == nil && (value < least || value > most) {
			cause = overflow
		}
		if cause != nil {
			return &badValue{i, cause}
		}
		v.Ints[i] = value
	}
	return nil
}

func readIntervals(v *vector.Vector, a arrow.Array, rows []int) error {
	clear(v.Wides)
	return eachRow(rows, func(i, row int) (cause *pgerr.Error) {
		var d types.Duration
		switch a := a.(type) {
		case *array.Duration:
			d.Micros, cause = toMicros(int64(a.Value(row)), a.DataType().(*arrow.DurationType).Unit, types.ErrIntervalRange)
		case *array.MonthInterval:
			d.Months = int32(a.Value(row))
		case *array.DayTimeInterval:
			d.Days = a.Value(row).Days
			d.Micros, cause = toMicros(int64(a.Value(row).Milliseconds), arrow.Millisecond, types.ErrIntervalRange)
		case *array.MonthDayNanoInterval:
			d.Months, d.Days = a.Value(row).Months, a.Value(row).Days
			d.Micros, cause = toMicros(a.Value(row).Nanoseconds, arrow.Nanosecond, types.ErrIntervalRange)
		}
		v.SetDuration(i, d)
		return cause
	})
}

func readNumerics(v *vector.Vector, a arrow.Array, rows []int) error {
	defer v.Narrow()
	if unsigned, ok := a.(*array.Uint64); ok {
		return eachRow(rows, func(i, row int) *pgerr.Error {
			v.SetLong(i, types.Int128{Low: unsigned.Value(row)}, 0)
			return nil
		})
	}
	t := a.DataType().(arrow.DecimalType)
	precision, scale := int(t.GetPrecision()), int(t.GetScale())
	return eachRow(rows, func(i, row int) *pgerr.Error {
		small, large := digitsAt(a, row)
		switch {
		case large == nil && precision <= decimal64Digits && (small >= types.Pow10[precision] || small <= -types.Pow10[precision]),
			large != nil && large.CmpAbs(types.BigPow10(precision)) >= 0:
			return errManyDigits
		case large == nil:
			v.SetDecimal(i, types.NewDecimal(small, scale))
		default:
			v.SetDecimal(i, types.NewBigDecimal(large, scale))
		}
		return nil
	})
}

// digitsAt returns the digits of a decimal: as small, or else as large.
func digitsAt(a arrow.Array, row int) (small int64, large *big.Int) {
	switch a := a.(type) {
	case *array.Decimal32:
		return int64(a.Value(row)), nil
	case *array.Decimal64:
		return int64(a.Value(row)), nil
	case *array.Decimal128:
		value := a.Value(row)
		if small, fits := (types.Int128{Low: value.LowBits(), High: value.HighBits()}).Int64(); fits {
			return small, nil
		}
		return 0, value.BigInt()
	}
	return 0, a.(*array.Decimal256).Value(row).BigInt()
}
