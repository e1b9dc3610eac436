package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// Orderable reports whether the type's values can be sorted, grouped and tested for equality.
func (t Type) Orderable() bool {
	switch t.Kind {
	case KindJSON, KindJSONPath, KindVoid:
		return false
	case KindArray:
		return t.Element().Orderable()
	}
	return !slices.ContainsFunc(t.Fields(), func(f Field) bool { return !f.Type.Orderable() })
}

// Compare orders two values of a type, neither of them NULL.
func Compare(t Type, a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return CompareFloats(a, b.(float64))
	case string:
		return CompareStrings(t, a, b.(string))
	case Decimal:
		return a.Cmp(b.(Decimal))
	case Duration:
		return a.Cmp(b.(Duration))
	case bool:
		return cmp.Compare(boolByte(a), boolByte(b.(bool)))
	case Array:
		return compareArrays(t.Element(), a, b.(Array))
	}
	x, y := a.(Row), b.(Row)
	for i := range min(len(x), len(y)) {
		if order := compareNullsLast(t.fieldType(i, x[i]), x[i], y[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(x), len(y))
}

// CompareFloats puts NaN above every other value, and treats the two zeros as one.
func CompareFloats(a, b float64) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	}
	return int(boolByte(math.IsNaN(a))) - int(boolByte(math.IsNaN(b)))
}

// CompareStrings orders two values of a type whose layout is LayoutString.
func CompareStrings(t Type, a, b string) int {
	switch t.Kind {
	case KindBpchar:
		return strings.Compare(strings.TrimRight(a, " "), strings.TrimRight(b, " "))
	case KindJSONB:
		if a == b {
			return 0
		}
		return bytes.Compare(appendJSONBKey(make([]byte, 0, 2*len(a)), a), appendJSONBKey(make([]byte, 0, 2*len(b)), b))
	case KindInet:
		return bytes.Compare(appendBinaryInet(nil, a), appendBinaryInet(nil, b))
	}
	return strings.Compare(a, b)
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func compareNullsLast(t Type, a, b any) int {
	if a == nil || b == nil {
		return int(boolByte(a == nil)) - int(boolByte(b == nil))
	}
	return Compare(t, a, b)
}

func compareArrays(element Type, a, b Array) int {
	order := slices.CompareFunc(a.Flat(), b.Flat(), func(x, y any) int { return compareNullsLast(element, x, y) })
	if order != 0 {
		return order
	}
	return slices.Compare(a.shape(), b.shape())
}

// shape lists what breaks a tie between arrays with equal elements, in order.
func (a Array) shape() []int {
	dimensions := a.Dimensions()
	shape := []int{len(dimensions)}
	for _, d := range dimensions {
		shape = append(shape, d.Length)
	}
	for _, d := range dimensions {
		shape = append(shape, d.Lower)
	}
	return shape
}

// AppendKey appends a self-delimiting key of a value that is not NULL. Keys compare as bytes
// exactly as Compare orders their values.
func AppendKey(dst []byte, t Type, v any) []byte {
	switch v := v.(type) {
	case int64:
		return AppendIntKey(dst, v)
	case float64:
		return binary.BigEndian.AppendUint64(dst, FloatKey(v))
	case string:
		return AppendStringKey(dst, t, v)
	case Decimal:
		return v.AppendKey(dst)
	case Duration:
		return v.AppendKey(dst)
	case bool:
		return append(dst, boolByte(v))
	case Array:
		for _, element := range v.Flat() {
			dst = appendMemberKey(dst, t.Element(), element)
		}
		return appendShapeKey(dst, v.shape()...)
	}
	for i, field := range v.(Row) {
		dst = appendMemberKey(dst, t.fieldType(i, field), field)
	}
	return append(dst, KeyEnd)
}

// In the key of an array or a composite, each member starts with KeyMember or is KeyNull. KeyEnd follows the last.
const (
	KeyEnd = iota
	KeyMember
	KeyNull
)

func appendShapeKey(dst []byte, shape ...int) []byte {
	dst = append(dst, KeyEnd)
	for _, n := range shape {
		dst = binary.BigEndian.AppendUint32(dst, uint32(n)^1<<31)
	}
	return dst
}

// EndListKey ends the key of an array of one dimension that starts at 1.
func EndListKey(dst []byte, length int) []byte {
	if length == 0 {
		return appendShapeKey(dst, 0)
	}
	return appendShapeKey(dst, 1, length, 1)
}

// AppendKey is the function AppendKey for an interval.
func (d Duration) AppendKey(dst []byte) []byte {
	days, micros := d.span()
	return AppendIntKey(AppendIntKey(dst, days), micros)
}

func appendMemberKey(dst []byte, t Type, v any) []byte {
	if v == nil {
		return append(dst, KeyNull)
	}
	return AppendKey(append(dst, KeyMember), t, v)
}

// AppendIntKey is AppendKey for an int64.
func AppendIntKey(dst []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v)^1<<63)
}

// FloatKey maps floats to integers that have CompareFloats's order and equality.
func FloatKey(v float64) uint64 {
	switch {
	case math.IsNaN(v):
		return math.MaxUint64
	case v < 0:
		return ^math.Float64bits(v)
	}
	return math.Float64bits(v) | 1<<63
}

// AppendStringKey is AppendKey for a string.
func AppendStringKey(dst []byte, t Type, v string) []byte {
	switch t.Kind {
	case KindBpchar:
		v = strings.TrimRight(v, " ")
	case KindJSONB:
		return appendJSONBKey(dst, v)
	case KindInet:
		return appendBinaryInet(dst, v)
	}
	for {
		zero := strings.IndexByte(v, 0)
		if zero < 0 {
			return append(append(dst, v...), 0, 0)
		}
		dst = append(append(dst, v[:zero]...), 0, 0xff)
		v = v[zero+1:]
	}
}

// AppendKey appends a class byte and, for a finite value other than zero, its exponent and its
// significant digits, inverted if it is negative.
func (d Decimal) AppendKey(dst []byte) []byte {
	sign := d.Sign()
	dst = append(dst, byte(2+sign+int(d.class)))
	if d.class != finite || sign == 0 {
		return dst
	}
	var buf [24]byte
	digits := d.appendDigits(buf[:0])
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(digits)-d.Scale())^1<<31)
	dst = append(append(dst, bytes.TrimRight(digits, "0")...), 0)
	if sign < 0 {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendJSONBKey(dst []byte, text string) []byte {
	if text == "[]" || text == "" { // The empty text is no value, but may stand at a NULL.
		return append(dst, 0) // PostgreSQL sorts a top-level empty array below null.
	}
	return appendJSONPartKey(dst, text)
}

func appendJSONPartKey(dst []byte, text string) []byte {
	kind := JSONKindOf(text)
	dst = append(dst, byte(kind)+1)
	switch kind {
	case JSONString:
		return AppendStringKey(dst, Text, JSONText(text))
	case JSONNumber:
		return JSONValue{Text: text}.Number().AppendKey(dst)
	case JSONBoolean:
		return append(dst, text[0])
	}
	start, count := len(dst), uint32(0)
	dst = append(dst, 0, 0, 0, 0)
	for key, value := range JSONParts(text) {
		if kind == JSONObject {
			dst = AppendStringKey(dst, Text, JSONText(key))
		}
		dst = appendJSONPartKey(dst, value)
		count++
	}
	binary.BigEndian.PutUint32(dst[start:], count)
	return dst
}
