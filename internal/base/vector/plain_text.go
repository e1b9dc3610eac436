package vector

import (
	"math"
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/types"
)

// SetPlain writes row i of a vector that Reset prepared, if the text is a number, a date, a timestamp or a boolean in its
// plainest form, and the vector's type keeps all its digits. Otherwise it reports false.
func (v *Vector) SetPlain(i int, text string) bool {
	switch t := v.Type; t.Kind {
	case types.KindInt2, types.KindInt4, types.KindInt8:
		n, ok := types.ReadPlainNumber(text)
		v.Ints[i] = n.Digits
		return ok && n.Fraction == 0 && (t.Kind == types.KindInt8 || n.Digits == int64(int16(n.Digits)) ||
			t.Kind == types.KindInt4 && n.Digits == int64(int32(n.Digits)))
	case types.KindFloat8:
		n, ok := types.ReadPlainNumber(text)
		if ok {
			v.Floats[i], ok = n.Double()
		}
		return ok
	case types.KindNumeric:
		return v.setPlainNumeric(i, text)
	case types.KindDate:
		m, ok := types.ReadPlainMoment(text)
		v.Ints[i] = m.Days
		return ok && !m.HasClock
	case types.KindTimestamp, types.KindTimestampTZ:
		m, ok := types.ReadPlainMoment(text)
		v.Ints[i] = m.Days*types.MicrosPerDay + m.Micros
		return ok && m.HasZone == (t.Kind == types.KindTimestampTZ) && (t.Mod == types.NoMod || m.Micros%types.MicrosPerSecond == 0)
	case types.KindBool:
		truth := text == "true" || text == "t"
		v.Bools.Put(i, truth)
		return truth || text == "false" || text == "f"
	}
	return false
}

func (v *Vector) setPlainNumeric(i int, text string) bool {
	n, ok := types.ReadPlainNumber(text)
	precision, scale, declared := v.Type.PrecisionScale()
	if !declared {
		scale = n.Fraction
	}
	if !ok || v.Layout != types.LayoutDecimal || n.Fraction > scale || n.Whole+scale >= len(types.Pow10) ||
		declared && n.Whole+scale > precision {
		return false
	}
	v.Views[i] = inlineDecimal(form64, scale, n.Digits*types.Pow10[scale-n.Fraction])
	return true
}

// setBareList is SetText for an array of one dimension whose elements have no quotes or spaces, such as {1,2,NULL}. It
// reports false for any other text, and for an element that is not valid.
func (v *Vector) setBareList(i int, text string, style *types.Style) bool {
	if len(text) < len("{}") || text[0] != '{' || text[len(text)-1] != '}' || !v.Type.IsPlainArray() {
		return false
	}
	text = text[1 : len(text)-1]
	count := min(len(text), 1)
	for _, b := range bytesOf(text) {
		if b <= ' ' || b == '"' || b == '\\' || b == '{' || b == '}' {
			return false
		}
		if b == ',' {
			count++
		}
	}
	child := v.Children[0]
	if child.Len+count > math.MaxInt32 {
		return false
	}
	for at := v.AddElements(i, count); at < child.Len; at++ {
		var element string
		element, text, _ = strings.Cut(text, ",")
		if len(element) == len("NULL") && strings.EqualFold(element, "NULL") {
			child.SetNull(at)
		} else if element == "" || child.SetText(at, element, style) != nil {
			return false
		}
	}
	return true
}

// SetWithin writes row i of a string vector that Reset prepared. It copies the string unless that is a part of whole,
// which must be the same for all the rows.
func (v *Vector) SetWithin(i int, part, whole string) {
	skipped := uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(whole)))
	if len(part) > MaxInline && len(v.Buffers) == 0 {
		v.AddBuffer(bytesOf(whole))
	}
	if len(part) > MaxInline && skipped < uintptr(len(whole)) && unsafe.SliceData(v.Buffers[0]) == unsafe.StringData(whole) {
		v.Views[i] = longView(bytesOf(part), 0, int(skipped))
	} else {
		v.Views[i] = v.keep(bytesOf(part))
	}
}
