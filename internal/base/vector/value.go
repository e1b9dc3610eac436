package vector

import (
	"math"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
)

// FromValues returns a vector of the given values.
func FromValues(t types.Type, values ...any) *Vector {
	v := new(Vector)
	v.Reset(t, len(values))
	for i, value := range values {
		v.Set(i, value)
	}
	v.Narrow()
	return v
}

// Value returns row i, or nil for NULL. The value stays valid after the batch.
func (v *Vector) Value(i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch v.Layout {
	case types.LayoutBool:
		return v.Bools.Get(i)
	case types.LayoutInt:
		return v.Ints[i]
	case types.LayoutFloat:
		return v.Floats[i]
	case types.LayoutString:
		return v.Text(i)
	case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
		return v.Decimal(i)
	case types.LayoutDuration:
		return v.Duration(i)
	case types.LayoutList:
		elements := make([]any, v.Sizes[i])
		for j := range elements {
			elements[j] = v.Children[0].Value(int(v.Offsets[i]) + j)
		}
		return types.Array{Elements: elements}
	case types.LayoutStruct:
		row := make(types.Row, len(v.Children))
		for j, child := range v.Children {
			row[j] = child.Value(i)
		}
		return row
	}
	return (&decoder{bytesOf(v.String(i))}).value()
}

// Text is String for a caller that keeps the string after the batch.
func (v *Vector) Text(i int) string {
	s := v.String(i)
	if len(s) <= MaxInline && v.Dict == nil {
		return strings.Clone(s)
	}
	return s
}

// Set writes row i of a vector that Reset prepared. It changes the layout if that cannot hold the value.
func (v *Vector) Set(i int, value any) {
	if value == nil {
		v.SetNull(i)
		return
	}
	if v.IsNull(i) {
		v.WritableValid().Set(i)
	}
	switch v.Layout {
	case types.LayoutBool:
		v.Bools.Put(i, value.(bool))
	case types.LayoutInt:
		v.Ints[i] = value.(int64)
	case types.LayoutFloat:
		v.Floats[i] = value.(float64)
	case types.LayoutString:
		v.SetString(i, value.(string))
	case types.LayoutScaled, types.LayoutLong, types.LayoutDecimal:
		v.widen()
		v.SetDecimal(i, value.(types.Decimal))
	case types.LayoutDuration:
		v.SetDuration(i, value.(types.Duration))
	default:
		v.setNested(i, value)
	}
}

// SetText is Set of the value that types.ParseText reads. The commonest types are read without boxing.
func (v *Vector) SetText(i int, text string, style *types.Style) (err error) {
	switch t := v.Type; {
	case t.Kind == types.KindText:
		v.SetString(i, text)
	case v.SetPlain(i, text), v.Layout == types.LayoutList && v.setBareList(i, text, style):
	case t.IsInteger():
		v.Ints[i], err = types.ParseInt(t, text)
	case t.Layout() == types.LayoutFloat:
		v.Floats[i], err = types.ParseFloat(t, text)
	default:
		var value any
		value, err = types.ParseText(t, text, style)
		v.Set(i, value)
	}
	return err
}

// AppendValue adds one row, under the conditions of Append, except that a coded vector may take a NULL.
func (v *Vector) AppendValue(value any) {
	v.Grow(1)
	v.Set(v.Len-1, value)
}

func (v *Vector) setNested(i int, value any) {
	if v.Layout == types.LayoutEncoded || !v.holds(value) {
		v.widen()
		v.setEncoded(i, value)
		return
	}
	if row, isRow := value.(types.Row); isRow {
		for j, child := range v.Children {
			child.Set(i, row[j])
		}
		return
	}
	child := v.Children[0]
	elements := value.(types.Array).Elements
	first := v.AddElements(i, len(elements))
	for j, element := range elements {
		child.Set(first+j, element)
	}
}

// holds reports whether a list or a struct has children of the right kinds for a value's parts.
func (v *Vector) holds(value any) bool {
	switch value := value.(type) {
	case types.Array:
		if v.Layout != types.LayoutList || value.Shift != 0 || v.Children[0].Len+len(value.Elements) > math.MaxInt32 {
			return false
		}
		layout := v.Children[0].Type.Layout()
		for _, element := range value.Elements {
			if !isOfLayout(element, layout) {
				return false
			}
		}
		return true
	case types.Row:
		if v.Layout != types.LayoutStruct || len(value) != len(v.Children) {
			return false
		}
		for j, field := range value {
			if !isOfLayout(field, v.Children[j].Type.Layout()) {
				return false
			}
		}
		return true
	}
	return false
}

// isOfLayout reports whether a value is NULL, or belongs to a type that has the given layout.
func isOfLayout(value any, layout types.Layout) bool {
	switch value.(type) {
	case bool:
		return layout == types.LayoutBool
	case int64:
		return layout == types.LayoutInt
	case float64:
		return layout == types.LayoutFloat
	case string:
		return layout == types.LayoutString
	case types.Decimal:
		return layout == types.LayoutDecimal
	case types.Duration:
		return layout == types.LayoutDuration
	case types.Array:
		return layout == types.LayoutList
	case types.Row:
		return layout == types.LayoutStruct
	}
	return true
}

// Under LayoutDuration, the low half of a wide value holds the months and then the days, and the high half nanoseconds.
const nanosPerMicro = 1000

// Duration returns row i of an interval vector in either layout.
func (v *Vector) Duration(i int) types.Duration {
	if v.Layout == types.LayoutEncoded {
		d, _ := v.Value(i).(types.Duration) // A NULL row may give any value.
		return d
	}
	wide := v.Wides[i]
	return types.Duration{Months: int32(wide.Low), Days: int32(wide.Low >> 32), Micros: wide.High / nanosPerMicro}
}

// SetDuration writes row i of an interval vector that Reset prepared.
func (v *Vector) SetDuration(i int, d types.Duration) {
	nanos, fits := types.MulInt64(d.Micros, nanosPerMicro)
	if fits && v.Layout == types.LayoutDuration {
		v.Wides[i] = types.Int128{Low: uint64(uint32(d.Months)) | uint64(d.Days)<<32, High: nanos}
		return
	}
	v.widen()
	v.setEncoded(i, d)
}
