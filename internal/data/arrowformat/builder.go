package arrowformat

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// standardType returns the Arrow type that other programs expect for a SQL type.
func standardType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.KindNumeric:
		precision, scale, _ := t.PrecisionScale()
		return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}
	case types.KindArray:
		return arrow.ListOf(standardType(t.Element()))
	case types.KindRecord:
		return arrow.StructOf(standardFields(t.Fields())...)
	}
	return standardScalars[t.Kind]
}

var standardScalars = map[types.Kind]arrow.DataType{
	types.KindBool:        arrow.FixedWidthTypes.Boolean,
	types.KindInt2:        arrow.PrimitiveTypes.Int16,
	types.KindInt4:        arrow.PrimitiveTypes.Int32,
	types.KindInt8:        arrow.PrimitiveTypes.Int64,
	types.KindFloat4:      arrow.PrimitiveTypes.Float32,
	types.KindFloat8:      arrow.PrimitiveTypes.Float64,
	types.KindText:        arrow.BinaryTypes.String,
	types.KindBytea:       arrow.BinaryTypes.Binary,
	types.KindUUID:        extensions.NewUUIDType(),
	types.KindDate:        arrow.FixedWidthTypes.Date32,
	types.KindTime:        arrow.FixedWidthTypes.Time64us,
	types.KindTimestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	types.KindTimestampTZ: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	types.KindInterval:    arrow.FixedWidthTypes.MonthDayNanoInterval,
}

func standardFields(columns []types.Field) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column.Name, Type: standardType(column.Type), Nullable: true}
	}
	return fields
}

// builder gathers the rows of one column as an array of its standard type.
//
// What a vector holds at a NULL row, past its last row, or between its strings may be left from rows that the client
// must not see. So a builder copies values one by one, and writes zeros for the rest.
type builder struct {
	kind     types.Kind
	standard arrow.DataType
	rows     int
	// valid and bools have no bit set past the last row.
	valid, bools vector.Bitmap
	// values has those of a fixed width, or the bytes of strings.
	values []byte
	// ends has a 0, and then where each string or list ends.
	ends     []int32
	children []*builder
	scratch  vector.Vector
}

func newBuilder(t types.Type) *builder {
	b := &builder{kind: t.Kind, standard: standardType(t), ends: []int32{0}}
	if t.Kind == types.KindArray {
		b.children = append(b.children, newBuilder(t.Element()))
	}
	for _, field := range t.Fields() {
		b.children = append(b.children, newBuilder(field.Type))
	}
	return b
}

func (b *builder) append(v *vector.Vector) {
	if v.Len == 0 {
		return
	}
	b.valid = appendBits(b.valid, b.rows, v.Valid, v.Len)
	switch b.kind {
	case types.KindBool:
		b.bools = appendBits(b.bools, b.rows, v.Truths(new(vector.Bitmap)), v.Len)
	case types.KindInt2:
		appendNumbers[int16](b, v, v.Ints)
	case types.KindInt4, types.KindDate:
		appendNumbers[int32](b, v, v.Ints)
	case types.KindInt8, types.KindTime, types.KindTimestamp, types.KindTimestampTZ:
		appendFixed(b, v, v.Ints)
	case types.KindFloat4:
		appendNumbers[float32](b, v, v.Floats)
	case types.KindFloat8:
		appendFixed(b, v, v.Floats)
	case types.KindNumeric, types.KindInterval:
		b.appendWides(v)
	case types.KindUUID:
		b.appendUUIDs(v)
	case types.KindArray:
		b.appendLists(v)
	case types.KindRecord:
		for i, child := range b.children {
			b.scratch.Member(v.Children[i].Type, v, i)
			child.append(&b.scratch)
		}
	default:
		b.appendStrings(v)
	}
	b.rows += v.Len
}

// appendBits adds n bits to a bitmap that has at. They are all set if src is nil.
func appendBits(bitmap vector.Bitmap, at int, src vector.Bitmap, n int) vector.Bitmap {
	bitmap = append(bitmap, make([]uint64, vector.Words(at+n)-len(bitmap))...)
	if src == nil {
		bitmap.Fill(at, at+n, true)
	} else {
		bitmap.Deposit(src, at, at+n)
	}
	return bitmap
}

// extendValues adds room for n values, which the caller must write.
func extendValues[T any](b *builder, n int) []T {
	var value T
	at, bytes := len(b.values), n*int(unsafe.Sizeof(value))
	b.values = slices.Grow(b.values, bytes)[:at+bytes]
	return unsafe.Slice((*T)(unsafe.Pointer(&b.values[at])), n)
}

func clearNulls[T any](values []T, v *vector.Vector) {
	var zero T
	for i := range v.Valid.Zeros(v.Len) {
		values[i] = zero
	}
}

func appendFixed[T any](b *builder, v *vector.Vector, src []T) {
	values := extendValues[T](b, v.Len)
	copy(values, src)
	clearNulls(values, v)
}

func appendNumbers[To int16 | int32 | float32, From int64 | float64](b *builder, v *vector.Vector, src []From) {
	values := extendValues[To](b, v.Len)
	for i, value := range src[:len(values)] {
		values[i] = To(value)
	}
	clearNulls(values, v)
}

func (b *builder) appendWides(v *vector.Vector) {
	if v.Layout != types.LayoutScaled {
		appendFixed(b, v, v.Wides)
		return
	}
	values := extendValues[types.Int128](b, v.Len)
	for i, digits := range v.Ints[:len(values)] {
		values[i] = types.Int128Of(digits)
	}
	clearNulls(values, v)
}

func (b *builder) appendUUIDs(v *vector.Vector) {
	values := extendValues[[16]byte](b, v.Len)
	for i := range values {
		copy(values[i][:], v.String(i))
	}
	clearNulls(values, v)
}

// extendEnds adds room for the ends of n strings or lists, and returns where the first of them starts.
func (b *builder) extendEnds(n int) (ends []int32, start int32) {
	at := len(b.ends)
	b.ends = slices.Grow(b.ends, n)[:at+n]
	return b.ends[at:], b.ends[at-1]
}

func (b *builder) appendLists(v *vector.Vector) {
	ends, end := b.extendEnds(v.Len)
	for i := range ends {
		end += int32(v.ListLen(i))
		ends[i] = end
	}
	b.children[0].append(v.AllElements(&b.scratch))
}

func (b *builder) appendStrings(v *vector.Vector) {
	ends, _ := b.extendEnds(v.Len)
	text := b.values
	valid := v.Valid
	views, codes := v.Views, vector.AllRows(v.Len)
	if v.Dict != nil {
		views, codes = v.Dict.Views, v.Codes
	}
	for i, code := range codes[:len(ends)] {
		switch w := &views[code]; {
		case valid != nil && !valid.Get(i):
		case w.IsInline() && cap(text)-len(text) >= vector.MaxInline:
			// Two stores of a fixed size need no call. The next string overwrites the excess.
			at := len(text)
			room := text[at : at+vector.MaxInline]
			binary.LittleEndian.PutUint32(room, uint32(w.Head>>32))
			binary.LittleEndian.PutUint64(room[4:], w.Tail)
			text = text[:at+w.Len()]
		default:
			text = append(text, v.String(i)...)
		}
		ends[i] = int32(len(text))
	}
	b.values = text
}

// take returns the rows, which are valid until the next append, and empties the builder.
func (b *builder) take() arrow.ArrayData {
	buffers := []*memory.Buffer{bufferOf(b.valid)}
	switch b.kind {
	case types.KindRecord:
	case types.KindBool:
		buffers = append(buffers, bufferOf(b.bools))
	case types.KindArray:
		buffers = append(buffers, bufferOf(b.ends))
	case types.KindText, types.KindBytea:
		buffers = append(buffers, bufferOf(b.ends), bufferOf(b.values))
	default:
		buffers = append(buffers, bufferOf(b.values))
	}
	var children []arrow.ArrayData
	for _, child := range b.children {
		children = append(children, child.take())
	}
	data := array.NewData(b.standard, b.rows, buffers, children, b.rows-b.valid.Count(b.rows), 0)
	b.rows = 0
	b.valid = b.valid[:0]
	b.bools = b.bools[:0]
	b.values = b.values[:0]
	b.ends = b.ends[:1]
	return data
}
