package format

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/twmb/murmur3"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// The names of the transforms.
const (
	Identity = "identity"
	Void     = "void"
	bucket   = "bucket"
	truncate = "truncate"
	year     = "year"
	month    = "month"
	day      = "day"
	hour     = "hour"
)

const epochYear = 1970

// Transform is a partition or sort transform of one field. It works on stored values, whose
// nanoseconds are whole.
type Transform struct {
	Name   string
	Source *parquet.Field
	// n is the number of buckets, or the width to truncate to.
	n int64
}

// NewTransform binds a transform to its source.
func NewTransform(t iceberg.Transform, source *parquet.Field) Transform {
	name, parameter, _ := strings.Cut(t.String(), "[")
	n, _ := strconv.ParseInt(strings.TrimSuffix(parameter, "]"), 10, 32)
	return Transform{Name: name, Source: source, n: n}
}

// Known reports whether the transform can be applied.
func (t Transform) Known() bool {
	switch t.Name {
	case bucket, truncate:
		return t.n > 0
	case Identity, Void, year, month, day, hour:
		return true
	}
	return false
}

// Result describes the transform's values.
func (t Transform) Result() *parquet.Field {
	switch t.Name {
	case Identity, truncate, Void:
		return t.Source
	case day:
		return &parquet.Field{Type: types.Date}
	}
	return &parquet.Field{Type: types.Int4}
}

// Apply transforms a flat vector, and returns it or out.
func (t Transform) Apply(v, out *vector.Vector) *vector.Vector {
	if t.Name == Identity {
		return v
	}
	out.Reset(t.Result().Type, v.Len)
	if v.Layout != types.LayoutInt || t.Name == Void {
		for i := range v.Len {
			out.Set(i, t.Value(v.Value(i)))
		}
		return out
	}
	if v.Valid != nil {
		copy(out.WritableValid(), v.Valid)
	}
	for i, n := range v.Ints[:v.Len] {
		out.Ints[i] = t.integer(n)
	}
	return out
}

// CheckRange refuses results of Apply that a partition field's type cannot hold.
func (t Transform) CheckRange(results *vector.Vector) error {
	precision, scale, isDecimal := t.Source.Type.PrecisionScale()
	if t.Name != hour && (t.Name != truncate || !isDecimal) {
		return nil
	}
	for i := range results.Len {
		fits := true
		switch value := results.Value(i).(type) {
		case int64:
			fits = value == int64(int32(value))
		case types.Decimal:
			_, err := value.Fit(precision, scale)
			fits = err == nil
		}
		if !fits {
			return pgerr.New(
				pgerr.NumericValueOutOfRange,
				"a value of column %q is out of range for its partition transform %s",
				t.Source.Name,
				t.Name,
			)
		}
	}
	return nil
}

// Value transforms one value.
func (t Transform) Value(value any) any {
	if value == nil || t.Name == Void {
		return nil
	}
	if t.Name == Identity {
		return value
	}
	switch value := value.(type) {
	case int64:
		return t.integer(value)
	case types.Decimal:
		_, scale, _ := t.Source.Type.PrecisionScale()
		value = value.Round(scale)
		if !value.IsFinite() {
			return nil // the file's writer refuses it
		}
		if t.Name == bucket {
			return t.bucket(parquet.AppendDecimal(nil, value, 0))
		}
		remainder := new(big.Int).Mod(value.Big(), big.NewInt(t.n))
		return types.NewBigDecimal(remainder.Sub(value.Big(), remainder), scale)
	case string:
		if t.Name == bucket {
			return t.bucket([]byte(value))
		}
		return truncateString(t.Source.Type, value, int(t.n))
	}
	return nil
}

func (t Transform) bucket(raw []byte) int64 { return int64(murmur3.Sum32(raw)&math.MaxInt32) % t.n }

func (t Transform) integer(n int64) int64 {
	if t.Name == truncate {
		n -= types.FloorMod(n, t.n)
		if t.Source.Type.Kind == types.KindInt4 {
			return int64(int32(n)) // wraps around, as it does in other engines
		}
		return n
	}
	if t.Source.Nanos {
		n = types.FloorDiv(n, nanosPerMicro)
	}
	switch {
	case t.Name == bucket:
		var raw [8]byte
		binary.LittleEndian.PutUint64(raw[:], uint64(n))
		return t.bucket(raw[:])
	case t.Name == hour:
		return types.FloorDiv(n, types.MicrosPerHour)
	case t.Source.Type.IsTimestamp():
		n = types.FloorDiv(n, types.MicrosPerDay)
	}
	if t.Name == day {
		return n
	}
	y, m, _ := types.Civil(n)
	if t.Name == year {
		return int64(y - epochYear)
	}
	return int64((y-epochYear)*12 + m - 1)
}

// Invert returns the bounds of the source as it is read, given those of the transform's values.
func (t Transform) Invert(b prune.Bounds) prune.Bounds {
	if !t.Known() || t.Name == Void {
		return prune.Bounds{}
	}
	if t.Name == Identity {
		b.Min, b.Max = AsRead(t.Source, b.Min), AsRead(t.Source, b.Max)
		return b
	}
	source := prune.Bounds{NoNulls: b.NoNulls, AllNulls: b.AllNulls}
	if b.Min == nil || b.Max == nil {
		return source
	}
	switch t.Name {
	case bucket:
		source.Members = &buckets{t, b.Min.(int64), b.Max.(int64)}
	case truncate:
		source.Min, source.Max = t.untruncated(b.Min, b.Max)
	default:
		first, okFirst := t.start(b.Min.(int64))
		end, okEnd := t.start(b.Max.(int64) + 1)
		if okFirst && okEnd {
			source.Min = first
			source.Max = end - 1
		}
	}
	return source
}

func (t Transform) untruncated(low, high any) (least, greatest any) {
	switch high := high.(type) {
	case int64:
		if _, most := t.Source.Type.IntRange(); high > most-t.n {
			return nil, nil // one of the smallest values may have wrapped around
		}
		if low.(int64) <= math.MaxInt32 && high > math.MaxInt32-t.n {
			low = min(low.(int64), math.MinInt32) // likewise, before the column was widened
		}
		return low, high + t.n - 1
	case types.Decimal:
		return low, high.Add(types.NewDecimal(t.n-1, high.Scale()))
	}
	if prefix := high.(string); truncateString(t.Source.Type, prefix+"x", int(t.n)) == prefix {
		return low, successor(t.Source.Type, prefix)
	}
	return low, high
}

// start returns the first date or microsecond of a period.
func (t Transform) start(period int64) (int64, bool) {
	switch t.Name {
	case hour:
		return types.MulInt64(period, types.MicrosPerHour)
	case year:
		period = types.Days(epochYear+int(period), 1, 1)
	case month:
		period = types.Days(epochYear+int(types.FloorDiv(period, 12)), int(types.FloorMod(period, 12))+1, 1)
	}
	if t.Source.Type.IsTimestamp() {
		return types.MulInt64(period, types.MicrosPerDay)
	}
	return period, true
}

// buckets is the values that hash to a range of buckets.
type buckets struct {
	transform Transform
	low, high int64
}

func (b *buckets) MayHold(value any) bool {
	if n, ok := value.(int64); ok && b.transform.Source.Nanos && !b.transform.Source.Verbatim {
		value, ok = types.MulInt64(n, nanosPerMicro)
		if !ok {
			return false
		}
	}
	n, ok := b.transform.Value(value).(int64)
	return !ok || b.low <= n && n <= b.high
}

// Label writes one of the transform's values for people, as in a folder's name.
func (t Transform) Label(value any) string {
	n, _ := value.(int64)
	switch {
	case value == nil:
		return "null"
	case t.Name == year:
		return strconv.FormatInt(epochYear+n, 10)
	case t.Name == month:
		first := types.AppendDate(nil, types.Days(epochYear+int(types.FloorDiv(n, 12)), int(types.FloorMod(n, 12))+1, 1))
		return strings.TrimSuffix(string(first), "-01")
	case t.Name == hour:
		return string(
			types.AppendDate(nil, types.FloorDiv(n, 24)),
		) + "-" + string(
			types.AppendTime(nil, types.FloorMod(n, 24)*types.MicrosPerHour)[:2],
		)
	}
	result := *t.Result()
	result.Verbatim = false
	return string(types.AppendText(nil, result.Type, AsRead(&result, value), nil))
}
