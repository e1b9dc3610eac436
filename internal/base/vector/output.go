package vector

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/types"
)

// AppendText is types.AppendText of row i, which is not NULL, as a value of type t. It boxes nothing that a table can hold.
func (v *Vector) AppendText(dst []byte, t types.Type, i int, style *types.Style) []byte {
	switch v.Layout {
	case types.LayoutBool:
		return append(dst, "ft"[v.Bools.Bit(i)])
	case types.LayoutInt:
		return types.AppendInt(dst, t, v.Ints[i], style)
	case types.LayoutFloat:
		return types.AppendFloat(dst, t, v.Floats[i], style)
	case types.LayoutString:
		return types.AppendString(dst, t, v.String(i), style)
	case types.LayoutScaled:
		return types.AppendScaled(dst, v.Ints[i], v.Scale)
	case types.LayoutLong, types.LayoutDecimal:
		return v.Decimal(i).Append(dst)
	case types.LayoutDuration:
		return v.Duration(i).AppendText(dst, style)
	case types.LayoutList:
		if t.IsPlainArray() {
			return v.appendListText(dst, t.Element(), i, style)
		}
	case types.LayoutStruct:
		return v.appendStructText(dst, t, i, style)
	}
	return types.AppendText(dst, t, v.Value(i), style)
}

func (v *Vector) appendListText(dst []byte, element types.Type, i int, style *types.Style) []byte {
	child := v.Children[0]
	from, to := v.Elements(i)
	// The text of a number or a boolean never needs quotes.
	plain := element.Category() == types.CategoryNumeric && !element.IsReg() || element.Kind == types.KindBool
	dst = append(dst, '{')
	for at := from; at < to; at++ {
		if at > from {
			dst = append(dst, ',')
		}
		switch {
		case child.IsNull(at):
			dst = append(dst, "NULL"...)
		case plain || element.Kind == types.KindArray:
			dst = child.AppendText(dst, element, at, style)
		default:
			dst = types.QuoteElement(child.AppendText(dst, element, at, style), len(dst))
		}
	}
	return append(dst, '}')
}

// fieldType returns the type of field j of a struct of type t, which may not declare its fields.
func (v *Vector) fieldType(t types.Type, j int) types.Type {
	if fields := t.Fields(); j < len(fields) {
		return fields[j].Type
	}
	return v.Children[j].Type
}

func (v *Vector) appendStructText(dst []byte, t types.Type, i int, style *types.Style) []byte {
	dst = append(dst, '(')
	for j, child := range v.Children {
		if j > 0 {
			dst = append(dst, ',')
		}
		if !child.IsNull(i) {
			dst = types.QuoteField(child.AppendText(dst, v.fieldType(t, j), i, style), len(dst))
		}
	}
	return append(dst, ')')
}

// AppendBinary is types.AppendBinary of row i, which is not NULL, as a value of type t.
func (v *Vector) AppendBinary(dst []byte, t types.Type, i int) []byte {
	switch v.Layout {
	case types.LayoutBool:
		return append(dst, byte(v.Bools.Bit(i)))
	case types.LayoutInt:
		return types.AppendBinaryInt(dst, t, v.Ints[i])
	case types.LayoutFloat:
		return types.AppendBinaryFloat(dst, t, v.Floats[i])
	case types.LayoutString:
		return types.AppendBinaryString(dst, t, v.String(i))
	case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
		return v.Decimal(i).AppendWire(dst)
	case types.LayoutDuration:
		return v.Duration(i).AppendWire(dst)
	case types.LayoutList:
		if t.IsPlainArray() && t.Element().Kind != types.KindArray {
			return v.appendListBinary(dst, t.Element(), i)
		}
	case types.LayoutStruct:
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(v.Children)))
		for j, child := range v.Children {
			field := v.fieldType(t, j)
			dst = child.appendSized(binary.BigEndian.AppendUint32(dst, field.OID()), field, i)
		}
		return dst
	}
	return types.AppendBinary(dst, t, v.Value(i))
}

func (v *Vector) appendListBinary(dst []byte, element types.Type, i int) []byte {
	child := v.Children[0]
	from, to := v.Elements(i)
	hasNull := false
	for at := from; at < to && child.Valid != nil && !hasNull; at++ {
		hasNull = child.IsNull(at)
	}
	dimensions := []types.Dimension{{Lower: 1, Length: to - from}}
	dst = types.AppendArrayHeader(dst, element, dimensions[:min(to-from, 1)], hasNull)
	for at := from; at < to; at++ {
		dst = child.appendSized(dst, element, at)
	}
	return dst
}

// appendSized appends row i after its length, which is -1 for NULL.
func (v *Vector) appendSized(dst []byte, t types.Type, i int) []byte {
	dst = append(dst, 0xff, 0xff, 0xff, 0xff)
	if !v.IsNull(i) {
		start := len(dst)
		dst = v.AppendBinary(dst, t, i)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

// AppendJSONScalar appends row i, which is neither NULL nor nested, as to_json has it. If isString, that is only the
// content of a string, which the caller must quote. The style must write dates in ISO's form.
func (v *Vector) AppendJSONScalar(dst []byte, t types.Type, i int, style *types.Style) (_ []byte, isString bool) {
	if t.Kind == types.KindBool {
		return strconv.AppendBool(dst, v.Bools.Get(i)), false
	}
	start := len(dst)
	dst = v.AppendText(dst, t, i, style)
	text := dst[start:]
	switch {
	case t.Kind == types.KindJSON || t.Kind == types.KindJSONB || t.IsInteger():
		return dst, false
	case t.Kind == types.KindNumeric || t.Layout() == types.LayoutFloat:
		return dst, !types.IsJSONNumber(stringOf(text)) // NaN and the infinities are strings.
	case t.IsTimestamp() && !types.IsInfiniteTimestamp(v.Ints[i]):
		text[bytes.IndexByte(text, ' ')] = 'T'
		end := len(bytes.TrimSuffix(dst, []byte(" BC")))
		if sign := dst[end-3]; t.Kind == types.KindTimestampTZ && (sign == '+' || sign == '-') {
			dst = slices.Insert(dst, end, ':', '0', '0')
		}
	}
	return dst, true
}
