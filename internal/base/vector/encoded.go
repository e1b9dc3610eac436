package vector

import (
	"encoding/binary"
	"math"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Under LayoutEncoded, a value is a tag and then its parts. Every integer is a varint. The empty view reads as NULL.
// The bytes never leave the process, so they have no version.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInt
	tagFloat
	tagString
	tagSmallDecimal
	tagDecimal
	tagDuration
	tagArray
	tagRow
)

func appendInts(dst []byte, values ...int64) []byte {
	for _, value := range values {
		dst = binary.AppendVarint(dst, value)
	}
	return dst
}

func encodeValue(dst []byte, value any) []byte {
	var parts []any
	switch value := value.(type) {
	case nil:
		return appendInts(dst, tagNull)
	case bool:
		return appendInts(dst, tagFalse+types.BoolToInt(value))
	case int64:
		return appendInts(dst, tagInt, value)
	case float64:
		return appendInts(dst, tagFloat, int64(math.Float64bits(value)))
	case string:
		return append(appendInts(dst, tagString, int64(len(value))), value...)
	case types.Decimal:
		if digits, ok := value.Unscaled(); ok {
			return appendInts(dst, tagSmallDecimal, digits, int64(value.Scale()))
		}
		return encodeValue(appendInts(dst, tagDecimal), value.String())
	case types.Duration:
		return appendInts(dst, tagDuration, int64(value.Months), int64(value.Days), value.Micros)
	case types.Array:
		dst = appendInts(dst, tagArray, int64(value.Shift))
		parts = value.Elements
	case types.Row:
		dst = appendInts(dst, tagRow)
		parts = value
	}
	dst = appendInts(dst, int64(len(parts)))
	for _, part := range parts {
		dst = encodeValue(dst, part)
	}
	return dst
}

type decoder struct{ data []byte }

func (d *decoder) int() int64 {
	value, n := binary.Varint(d.data)
	d.data = d.data[n:]
	return value
}

func (d *decoder) value() any {
	switch tag := d.int(); tag {
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		return d.int()
	case tagFloat:
		return math.Float64frombits(uint64(d.int()))
	case tagString:
		n := d.int()
		s := string(d.data[:n])
		d.data = d.data[n:]
		return s
	case tagSmallDecimal:
		return types.NewDecimal(d.int(), int(d.int()))
	case tagDecimal:
		// The text is the one that Decimal.String wrote.
		value, _ := types.ParseDecimal(d.value().(string))
		return value
	case tagDuration:
		return types.Duration{Months: int32(d.int()), Days: int32(d.int()), Micros: d.int()}
	case tagArray:
		return types.Array{Shift: int(d.int()), Elements: d.values()}
	case tagRow:
		return types.Row(d.values())
	}
	return nil
}

func (d *decoder) values() []any {
	values := make([]any, d.int())
	for i := range values {
		values[i] = d.value()
	}
	return values
}

func (v *Vector) setEncoded(i int, value any) {
	var room [64]byte
	v.SetBytes(i, encodeValue(room[:0], value))
}

// widen rewrites the rows in the layout that holds any value of the vector's type.
func (v *Vector) widen() {
	if v.Layout == types.LayoutDecimal || v.Layout == types.LayoutEncoded {
		return
	}
	var old Vector
	old.Alias(v)
	layout := types.LayoutEncoded
	if v.Type.Kind == types.KindNumeric {
		layout = types.LayoutDecimal
	}
	v.reset(v.Type, layout, 0, v.Len)
	v.Valid = old.Valid
	for i := range v.Len {
		v.convertRow(i, &old, i)
	}
}

// convertRow writes row j of src, which has another layout, to row i of a vector that has been widened.
func (v *Vector) convertRow(i int, src *Vector, j int) {
	if v.Layout == types.LayoutDecimal {
		v.CopyDecimal(i, src, j)
	} else {
		v.setEncoded(i, src.Value(j))
	}
}
