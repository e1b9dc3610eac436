package arrowformat

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// FromArray undoes ToArray. It returns a vector of type t that shares the buffers of a valid array, whose type is one
// that ToArray gives. It copies only a buffer that a vector cannot use as it is:
//
//   - one that is not aligned, or a bitmap that does not start and end at a word;
//   - views or codes that point nowhere at a NULL row, as Arrow allows.
func FromArray(t types.Type, a arrow.Array) (*vector.Vector, error) { return vectorOf(t, a.Data()) }

func vectorOf(t types.Type, data arrow.ArrayData) (v *vector.Vector, err error) {
	v = &vector.Vector{Type: t, Len: data.Len()}
	var known bool
	v.Layout, v.Scale, known = layoutOf(data.DataType())
	if !known || !mayHaveLayout(t, v.Layout) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "an Arrow array of type %s is no vector of type %s", data.DataType(), t)
	}
	if data.Buffers()[0] != nil && data.NullN() != 0 {
		v.Valid = bitmapOf(data, 0)
	}
	switch v.Layout {
	case types.LayoutBool:
		v.Bools = bitmapOf(data, 1)
	case types.LayoutInt, types.LayoutScaled:
		v.Ints = valuesOf[int64](data, 1)
	case types.LayoutFloat:
		v.Floats = valuesOf[float64](data, 1)
	case types.LayoutLong, types.LayoutDuration:
		v.Wides = valuesOf[types.Int128](data, 1)
	case types.LayoutList:
		v.Offsets = valuesOf[int32](data, 1)
		v.Sizes = valuesOf[int32](data, 2)
		v.Children = make([]*vector.Vector, 1)
		v.Children[0], err = vectorOf(t.Element(), data.Children()[0])
	case types.LayoutStruct:
		err = shareFields(v, data)
	default:
		if data.DataType().ID() == arrow.DICTIONARY {
			return v, shareCodes(v, data)
		}
		shareViews(v, data)
	}
	return v, err
}

func layoutOf(t arrow.DataType) (layout types.Layout, scale int, known bool) {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return types.LayoutBool, 0, true
	case *arrow.Int64Type:
		return types.LayoutInt, 0, true
	case *arrow.Float64Type:
		return types.LayoutFloat, 0, true
	case *arrow.StringViewType, *arrow.BinaryViewType:
		return types.LayoutString, 0, true
	case *arrow.DictionaryType:
		layout, _, known = layoutOf(t.ValueType)
		return layout, 0, known && layout == types.LayoutString && t.IndexType.ID() == arrow.UINT32 && t.ValueType.ID() != arrow.DICTIONARY
	case *arrow.Decimal64Type:
		return types.LayoutScaled, int(t.Scale), t.Scale >= 0
	case *arrow.Decimal128Type:
		return types.LayoutLong, int(t.Scale), t.Scale >= 0
	case *arrow.MonthDayNanoIntervalType:
		return types.LayoutDuration, 0, true
	case *arrow.ListViewType:
		return types.LayoutList, 0, true
	case *arrow.StructType:
		return types.LayoutStruct, 0, true
	case *extension:
		return t.layout, t.scale, true
	}
	return 0, 0, false
}

func mayHaveLayout(t types.Type, layout types.Layout) bool {
	switch layout {
	case types.LayoutScaled, types.LayoutLong:
		return t.Kind == types.KindNumeric
	case types.LayoutEncoded:
		return t.IsNested() || t.Kind == types.KindInterval
	}
	return t.Layout() == layout
}

// bytesOf returns one of an array's buffers, which an empty array may lack.
func bytesOf(buffer *memory.Buffer) []byte {
	if buffer == nil {
		return nil
	}
	return buffer.Bytes()
}

// valuesOf returns the array's rows of a buffer of fixed width.
func valuesOf[T any](data arrow.ArrayData, buffer int) []T {
	var value T
	if data.Len() == 0 {
		return nil
	}
	width := int(unsafe.Sizeof(value))
	return reinterpret[T](data.Buffers()[buffer].Bytes()[data.Offset()*width:][:data.Len()*width])
}

// reinterpret returns the values that some bytes hold: in place if they are aligned, and else in a copy.
func reinterpret[T any](bytes []byte) []T {
	var value T
	n := len(bytes) / int(unsafe.Sizeof(value))
	if first := unsafe.Pointer(unsafe.SliceData(bytes)); uintptr(first)%unsafe.Alignof(value) == 0 {
		return unsafe.Slice((*T)(first), n)
	}
	values := make([]T, n)
	copy(bufferOf(values).Bytes(), bytes)
	return values
}

func bitmapOf(data arrow.ArrayData, buffer int) vector.Bitmap {
	bytes := bytesOf(data.Buffers()[buffer])
	words := vector.Words(data.Len())
	if start := data.Offset() / 8; data.Offset()%8 == 0 && start+8*words <= len(bytes) {
		return reinterpret[uint64](bytes[start : start+8*words])
	}
	bitmap := make(vector.Bitmap, words)
	bitutil.CopyBitmap(bytes, data.Offset(), data.Len(), bufferOf(bitmap).Bytes(), 0)
	return bitmap
}

func shareFields(v *vector.Vector, data arrow.ArrayData) error {
	fields := v.Type.Fields()
	if len(fields) != len(data.Children()) {
		return pgerr.New(pgerr.DatatypeMismatch, "an Arrow struct of %d fields is no record of %d", len(data.Children()), len(fields))
	}
	for i, child := range data.Children() {
		// A struct's offset applies to its fields too.
		field, err := vectorOf(fields[i].Type, array.NewSliceData(child, int64(data.Offset()), int64(data.Offset()+data.Len())))
		if err != nil {
			return err
		}
		v.Children = append(v.Children, field)
	}
	return nil
}

func shareViews(v *vector.Vector, data arrow.ArrayData) {
	for _, buffer := range data.Buffers()[2:] {
		v.Buffers = append(v.Buffers, bytesOf(buffer))
	}
	v.Views = clearUnsafeNulls(v, valuesOf[vector.View](data, 1), func(w vector.View) bool {
		buffer, offset := int(uint32(w.Tail)), int(w.Tail>>32)
		return w.IsInline() || buffer < len(v.Buffers) && offset+w.Len() <= len(v.Buffers[buffer])
	})
}

func shareCodes(v *vector.Vector, data arrow.ArrayData) (err error) {
	if v.Dict, err = vectorOf(v.Type, data.Dictionary()); err != nil {
		return err
	}
	if v.Dict.Len == 0 { // Every row is NULL, and still needs an entry to point to.
		v.Dict = vector.FromStrings(v.Type, []string{""})
	}
	v.Codes = clearUnsafeNulls(v, valuesOf[uint32](data, 1), func(code uint32) bool { return int(code) < v.Dict.Len })
	if v.Dict.Valid == nil {
		return nil
	}
	// In Arrow, a row is also NULL if its entry is.
	for i, code := range v.Codes {
		if v.Dict.IsNull(int(code)) && !v.IsNull(i) {
			v.SetNull(i)
		}
	}
	return nil
}

// clearUnsafeNulls returns the values of a vector's rows if those at its NULLs are safe to read, and else a copy that
// has zeros there.
func clearUnsafeNulls[T any](v *vector.Vector, values []T, isSafe func(T) bool) []T {
	copied := false
	for i := range v.Valid.Zeros(v.Len) {
		if isSafe(values[i]) {
			continue
		}
		if !copied {
			values = slices.Clone(values)
			copied = true
		}
		clear(values[i : i+1])
	}
	return values
}
