package parquet

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unsafe"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// leafWriter writes one primitive field of every row group.
type leafWriter struct {
	Metrics
	node *schema.PrimitiveNode
	// column is the index of the top-level field that holds the leaf. steps is the path from there down to the leaf.
	column int
	steps  []step

	// The current page: its levels, and those of its values that are not NULL.
	definitions, repetitions []int16
	values, dense            vector.Vector
	rows                     []uint32
	shredded                 [2]shredLevels
	narrow                   []int32
	bools                    []bool
	bytes                    []arrow.ByteArray
}

// dictionaryPays reports whether a column repeats its values enough for dictionary encoding, judging by a sample.
func dictionaryPays(v *vector.Vector) bool {
	const sample, fewRows = 2048, 64
	if v.Len < fewRows {
		return false
	}
	seen := make(map[uint64]struct{}, min(v.Len, sample))
	seed := maphash.MakeSeed()
	var key []byte
	n := 0
	// Stepping by a large prime visits rows at no regular distance, and none twice.
	for i := 0; i < min(v.Len, sample); i++ {
		if row := i * 2_654_435_761 % v.Len; !v.IsNull(row) {
			key = v.AppendKey(key[:0], row)
			seen[maphash.Bytes(seed, key)] = struct{}{}
			n = n + 1
		}
	}
	// If each value occurs c times among all the rows, a sample of n holds about (c-1) * n² / (2 * rows) repeats.
	repeats := float64(n - len(seen))
	return repeats > float64(n)/2 || 2*repeats*float64(v.Len) > 4*float64(n)*float64(n)
}

func (l *leafWriter) writeChunk(column file.ColumnChunkWriter, v *vector.Vector, options WriterOptions) error {
	pageRows := max(1, min(options.PageRows, int(int64(options.PageBytes)*int64(v.Len)/max(v.Size(), 1))))
	for from := 0; from < v.Len; from += pageRows {
		if err := l.takePage(v, from, min(from+pageRows, v.Len)); err != nil {
			return err
		}
		if err := l.writePage(column); err != nil {
			return err
		}
		if err := column.(interface{ FlushCurrentPage() error }).FlushCurrentPage(); err != nil {
			return err
		}
	}
	return column.Close()
}

// takePage sets the page's levels and values from some rows of the top-level column.
func (l *leafWriter) takePage(v *vector.Vector, from, to int) error {
	l.definitions = l.definitions[:0]
	l.repetitions = l.repetitions[:0]
	if len(l.steps) > 0 {
		return l.shred(v, from, to)
	}
	l.values.Slice(v, from, to)
	l.definitions = resize(&l.definitions, to-from)
	fill(l.definitions, 1)
	if l.values.NullCount() == 0 {
		return nil
	}
	if l.Field.Required {
		return nullViolation(l.Field)
	}
	l.rows = resize(&l.rows, to-from)[:0]
	clear(l.definitions)
	for i := range l.values.Valid.Ones(to - from) {
		l.definitions[i] = 1
		l.rows = append(l.rows, uint32(i))
	}
	l.dense.Gather(&l.values, l.rows)
	l.values.Alias(&l.dense)
	return nil
}

func nullViolation(field *Field) error {
	return pgerr.New(pgerr.NotNullViolation, "null value in column %q violates not-null constraint", field.Name)
}

func (l *leafWriter) writePage(column file.ColumnChunkWriter) (err error) {
	v := &l.values
	definitions := l.definitions
	repetitions := l.repetitions
	repeated := slices.ContainsFunc(l.steps, step.repeats)
	if !repeated {
		repetitions = nil
	}
	if err := l.check(); err != nil {
		return err
	}
	l.Values = l.Values + int64(len(definitions))
	l.Nulls = l.Nulls + int64(len(definitions)-v.Len)
	l.updateBounds()
	if repeated {
		l.Min = nil
		l.Max = nil
	}
	switch column := column.(type) {
	case *file.BooleanColumnChunkWriter:
		v.Bools.Unpack(resize(&l.bools, v.Len))
		_, err = column.WriteBatch(l.bools[:v.Len], definitions, repetitions)
	case *file.Int32ColumnChunkWriter:
		for i, value := range v.Ints[:len(resize(&l.narrow, v.Len))] {
			l.narrow[i] = int32(value)
		}
		_, err = column.WriteBatch(l.narrow[:v.Len], definitions, repetitions)
	case *file.Int64ColumnChunkWriter:
		_, err = column.WriteBatch(v.Ints, definitions, repetitions)
	case *file.Float32ColumnChunkWriter:
		singles := make([]float32, v.Len)
		for i := range singles {
			singles[i] = float32(v.Floats[i])
		}
		_, err = column.WriteBatch(singles, definitions, repetitions)
	case *file.Float64ColumnChunkWriter:
		_, err = column.WriteBatch(v.Floats, definitions, repetitions)
	case *file.ByteArrayColumnChunkWriter:
		for i := range resize(&l.bytes, v.Len) {
			s := v.String(i)
			l.bytes[i] = unsafe.Slice(unsafe.StringData(s), len(s))
			if s == "" {
				l.bytes[i] = arrow.ByteArray{}
			}
		}
		// arrow-go's statistics take a nil slice for no value, and copy bounds into slices that start as
		// nil. Unless those have been allocated, the empty string drops out of a chunk's bounds.
		if bounds, ok := column.PageStatistics().(*metadata.ByteArrayStatistics); ok && !bounds.HasMinMax() && bounds.NullCount() == 0 {
			bounds.SetMinMax([]byte{0}, []byte{0})
			bounds.Reset()
		}
		_, err = column.WriteBatch(l.bytes[:v.Len], definitions, repetitions)
	case *file.FixedLenByteArrayColumnChunkWriter:
		length := l.node.TypeLength()
		fixed := make([]arrow.FixedLenByteArray, v.Len)
		all := make([]byte, 0, v.Len*length)
		for i := range fixed {
			if v.Layout == types.LayoutString {
				all = append(all, v.String(i)...)
			} else {
				all = AppendDecimal(all, v.Decimal(i), length)
			}
			fixed[i] = all[i*length:]
		}
		_, err = column.WriteBatch(fixed, definitions, repetitions)
	}
	return err
}

// check refuses the values that the field cannot hold, and gives numerics the field's scale.
func (l *leafWriter) check() error {
	v, field := &l.values, l.Field
	refuse := func(i int) error {
		return pgerr.New(pgerr.NumericValueOutOfRange, "Iceberg cannot hold the value %s in column %q of type %s",
			types.AppendText(nil, field.Type, v.Value(i), nil), field.Name, field.Type)
	}
	switch field.Type.Kind {
	case types.KindInt4, types.KindDate:
		isDate := field.Type.Kind == types.KindDate
		if i := slices.IndexFunc(
			v.Ints[:v.Len],
			func(n int64) bool { return n != int64(int32(n)) || isDate && types.IsInfiniteDate(n) },
		); i >= 0 {
			return refuse(i)
		}
	case types.KindTimestamp, types.KindTimestampTZ:
		if i := slices.IndexFunc(v.Ints[:v.Len], types.IsInfiniteTimestamp); i >= 0 && !field.Nanos {
			return refuse(i)
		}
	case types.KindTime:
		if i := slices.Index(v.Ints[:v.Len], types.MicrosPerDay); i >= 0 { // Iceberg's day has no 24:00.
			return refuse(i)
		}
	case types.KindBytea:
		if i := slices.IndexFunc(v.Views[:v.Len], func(w vector.View) bool { return w.Len() != field.Length }); i >= 0 && field.Length > 0 {
			return pgerr.New(
				pgerr.StringDataRightTruncation,
				"column %q holds exactly %d bytes, not %d",
				field.Name,
				field.Length,
				v.Views[i].Len(),
			)
		}
	case types.KindNumeric:
		precision, scale, _ := field.Type.PrecisionScale()
		if v.Layout == types.LayoutScaled && v.Scale == scale {
			limit := types.Pow10[min(precision, len(types.Pow10)-1)]
			if i := slices.IndexFunc(
				v.Ints[:v.Len],
				func(n int64) bool { return n >= limit || n <= -limit },
			); i >= 0 &&
				precision < len(types.Pow10) {
				return refuse(i)
			}
			return nil
		}
		fitted := vector.New(field.Type)
		fitted.Reset(field.Type, v.Len)
		for i := range v.Len {
			d, err := v.Decimal(i).Fit(precision, scale)
			if err != nil || !d.IsFinite() || d.Cmp(v.Decimal(i)) != 0 {
				return refuse(i)
			}
			fitted.SetDecimal(i, d)
		}
		fitted.Narrow()
		v.Alias(fitted)
	}
	return nil
}

// updateBounds updates the leaf's minimum and maximum with the current page's values.
func (l *leafWriter) updateBounds() {
	v := &l.values
	if v.Len == 0 {
		return
	}
	var low, high int
	switch v.Layout {
	case types.LayoutInt, types.LayoutScaled:
		low, high = extremes(v.Ints[:v.Len])
	case types.LayoutString:
		low, high = stringExtremes(v)
	default:
		low = -1
		for i := range v.Len {
			switch {
			case v.Layout == types.LayoutFloat && math.IsNaN(v.Floats[i]):
				l.NaNs++
			case low < 0:
				low, high = i, i
			case vector.CompareRows(v, i, v, low) < 0:
				low = i
			case vector.CompareRows(v, i, v, high) > 0:
				high = i
			}
		}
	}
	if low < 0 {
		return
	}
	keep := func(i int) any {
		if v.Layout == types.LayoutString {
			return strings.Clone(v.String(i))
		}
		return v.Value(i)
	}
	if l.Min == nil || types.Compare(l.Field.Type, v.Value(low), l.Min) < 0 {
		l.Min = keep(low)
	}
	if l.Max == nil || types.Compare(l.Field.Type, v.Value(high), l.Max) > 0 {
		l.Max = keep(high)
	}
}

func stringExtremes(v *vector.Vector) (low, high int) {
	for i, w := range v.Views[:v.Len] {
		if w.Prefix() <= v.Views[low].Prefix() && v.String(i) < v.String(low) {
			low = i
		} else if w.Prefix() >= v.Views[high].Prefix() && v.String(i) > v.String(high) {
			high = i
		}
	}
	return low, high
}

func extremes(values []int64) (low, high int) {
	least, most := values[0], values[0]
	for i, value := range values {
		if value < least {
			low, least = i, value
		} else if value > most {
			high, most = i, value
		}
	}
	return low, high
}
