package arrowformat

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// ToArray returns an array that shares a vector's buffers, and so is borrowed as the vector is. Package vector lists the
// type of each layout. It copies nothing, and reads no row except to count the digits of scaled integers whose type
// does not limit them.
func ToArray(v *vector.Vector) arrow.Array { return array.MakeFromData(dataOf(v)) }

func dataOf(v *vector.Vector) *array.Data {
	n := v.Len
	buffers := []*memory.Buffer{nil}
	nulls := 0
	if v.Valid != nil {
		buffers[0] = bufferOf(v.Valid[:vector.Words(n)])
		nulls = array.UnknownNullCount
	}
	var t arrow.DataType
	var children []arrow.ArrayData
	switch v.Layout {
	case types.LayoutBool:
		t = arrow.FixedWidthTypes.Boolean
		buffers = append(buffers, bufferOf(v.Bools[:vector.Words(n)]))
	case types.LayoutInt:
		t = arrow.PrimitiveTypes.Int64
		buffers = append(buffers, bufferOf(v.Ints[:n]))
	case types.LayoutFloat:
		t = arrow.PrimitiveTypes.Float64
		buffers = append(buffers, bufferOf(v.Floats[:n]))
	case types.LayoutScaled:
		t = scaledType(v)
		buffers = append(buffers, bufferOf(v.Ints[:n]))
	case types.LayoutLong:
		t = longType(v.Scale)
		buffers = append(buffers, bufferOf(v.Wides[:n]))
	case types.LayoutDuration:
		t = arrow.FixedWidthTypes.MonthDayNanoInterval
		buffers = append(buffers, bufferOf(v.Wides[:n]))
	case types.LayoutList:
		children = append(children, dataOf(v.Children[0]))
		t = arrow.ListViewOf(children[0].DataType())
		buffers = append(buffers, bufferOf(v.Offsets[:n]), bufferOf(v.Sizes[:n]))
	case types.LayoutStruct:
		fields := make([]arrow.Field, len(v.Children))
		for i, child := range v.Children {
			children = append(children, dataOf(child))
			fields[i] = arrow.Field{Name: fieldName(v.Type, i), Type: children[i].DataType(), Nullable: true}
		}
		t = arrow.StructOf(fields...)
	default:
		if v.Dict != nil {
			entries := dataOf(v.Dict)
			t = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint32, ValueType: entries.DataType()}
			return array.NewDataWithDictionary(t, n, append(buffers, bufferOf(v.Codes[:n])), nulls, 0, entries)
		}
		t = viewType(v)
		buffers = append(buffers, bufferOf(v.Views[:n]))
		for _, text := range v.Buffers {
			buffers = append(buffers, memory.NewBufferBytes(text))
		}
	}
	return array.NewData(t, n, buffers, children, nulls, 0)
}

// bufferOf returns a buffer over the memory of some values.
func bufferOf[S ~[]T, T any](values S) *memory.Buffer {
	first := unsafe.SliceData(values)
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(first)), len(values)*int(unsafe.Sizeof(*first))))
}

// fieldName returns the name of a struct's field, which is f1, f2 and so on if the type declares none.
func fieldName(t types.Type, i int) string {
	if fields := t.Fields(); i < len(fields) {
		return fields[i].Name
	}
	return "f" + strconv.Itoa(i+1)
}

func viewType(v *vector.Vector) arrow.DataType {
	switch {
	case v.Layout == types.LayoutDecimal:
		return extend("numeric", arrow.BinaryTypes.BinaryView, types.LayoutDecimal, 0)
	case v.Layout == types.LayoutEncoded:
		return extend("encoded", arrow.BinaryTypes.BinaryView, types.LayoutEncoded, 0)
	case v.Type.IsCharacters():
		return arrow.BinaryTypes.StringView
	}
	return arrow.BinaryTypes.BinaryView
}

// decimal64Digits is the most digits that a Decimal64 may have. An int64 can have one more.
const decimal64Digits = 18

func scaledType(v *vector.Vector) arrow.DataType {
	if v.Scale > decimal64Digits || !fitsDecimal64(v) {
		return extend("scaled64", arrow.PrimitiveTypes.Int64, types.LayoutScaled, v.Scale)
	}
	return &arrow.Decimal64Type{Precision: decimal64Digits, Scale: int32(v.Scale)}
}

func fitsDecimal64(v *vector.Vector) bool {
	if precision, scale, declared := v.Type.PrecisionScale(); declared && precision-scale+v.Scale <= decimal64Digits {
		return true
	}
	limit := types.Pow10[decimal64Digits]
	for i, digits := range v.Ints[:v.Len] {
		if (digits >= limit || digits <= -limit) && !v.IsNull(i) {
			return false
		}
	}
	return true
}

func longType(scale int) arrow.DataType {
	if scale > types.MaxInt128Digits {
		return extend("scaled128", &arrow.FixedSizeBinaryType{ByteWidth: 16}, types.LayoutLong, scale)
	}
	return &arrow.Decimal128Type{Precision: types.MaxInt128Digits, Scale: int32(scale)}
}

// extension is the Arrow type of a layout whose values no standard type holds.
type extension struct {
	arrow.ExtensionBase
	name   string
	layout types.Layout
	scale  int
}

type extensionArray struct{ array.ExtensionArrayBase }

func extend(name string, storage arrow.DataType, layout types.Layout, scale int) *extension {
	return &extension{ExtensionBase: arrow.ExtensionBase{Storage: storage}, name: "pggateway." + name, layout: layout, scale: scale}
}

// ArrayType implements arrow.ExtensionType, as do the next four methods.
func (*extension) ArrayType() reflect.Type { return reflect.TypeFor[extensionArray]() }

func (e *extension) ExtensionName() string { return e.name }

func (e *extension) ExtensionEquals(other arrow.ExtensionType) bool {
	return e.name == other.ExtensionName() && e.Serialize() == other.Serialize()
}

func (e *extension) Serialize() string { return strconv.Itoa(e.scale) }

// Deserialize refuses, because a vector trusts the bytes of these types. They are not registered with arrow-go either.
func (e *extension) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) {
	return nil, fmt.Errorf("the type %s never leaves the process", e.name)
}
