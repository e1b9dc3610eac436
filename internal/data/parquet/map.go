package parquet

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// jsonWriter writes maps and lists of lists as the text of jsonb. Values convert as in PostgreSQL's to_jsonb.
type jsonWriter struct {
	text, scalar []byte
	// keys holds the text of the keys of the objects that are being written, and members where each lies.
	keys    []byte
	members []jsonMember
}

// jsonMember is a key and the place of its value.
type jsonMember struct {
	keyFrom, keyTo int
	field          *Field
	values         *vector.Vector
	row            int
}

// ToJSON returns the jsonb of a field that is a map or a list of lists. A map comes as a list of structs.
func ToJSON(field *Field, lists *vector.Vector) *vector.Vector {
	out := new(vector.Vector)
	new(jsonWriter).convert(field, lists, out)
	return out
}

// convert resets out to the jsonb of each of a field's lists. A map is a list of structs of a key and a value.
func (w *jsonWriter) convert(field *Field, lists, out *vector.Vector) {
	out.Reset(field.Type, lists.Len)
	out.Valid = lists.Valid
	for i := range lists.Len {
		if !lists.IsNull(i) {
			w.text = w.appendValue(w.text[:0], field, lists, i)
			out.SetBytes(i, w.text)
		}
	}
}

func (w *jsonWriter) appendValue(dst []byte, field *Field, v *vector.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(dst, "null"...)
	case v.Layout == types.LayoutList && field.Map:
		return w.appendMap(dst, field, v, row)
	case v.Layout == types.LayoutList:
		from, to := v.Elements(row)
		dst = append(dst, '[')
		for element := from; element < to; element++ {
			if element > from {
				dst = append(dst, ", "...)
			}
			dst = w.appendValue(dst, &field.Children[0], v.Children[0], element)
		}
		return append(dst, ']')
	case v.Layout == types.LayoutStruct:
		first := len(w.members)
		for i, child := range v.Children {
			from := len(w.keys)
			w.keys = append(w.keys, field.Children[i].Name...)
			w.members = append(w.members, jsonMember{from, len(w.keys), &field.Children[i], child, row})
		}
		return w.appendObject(dst, first)
	}
	var isString bool
	w.scalar, isString = appendScalar(w.scalar[:0], field.Type, v, row)
	if isString {
		return types.AppendJSONString(dst, unsafe.String(unsafe.SliceData(w.scalar), len(w.scalar)))
	}
	return append(dst, w.scalar...)
}

func (w *jsonWriter) appendMap(dst []byte, field *Field, v *vector.Vector, row int) []byte {
	keys := v.Children[0].Children[0]
	values := v.Children[0].Children[1]
	first := len(w.members)
	from, to := v.Elements(row)
	for entry := from; entry < to; entry++ {
		start := len(w.keys)
		if key := &field.Children[0]; key.Type.IsNested() {
			w.keys = append(w.keys, new(jsonWriter).appendValue(nil, key, keys, entry)...)
		} else if !keys.IsNull(entry) {
			w.keys, _ = appendScalar(w.keys, key.Type, keys, entry)
		}
		w.members = append(w.members, jsonMember{start, len(w.keys), &field.Children[1], values, entry})
	}
	return w.appendObject(dst, first)
}

// appendObject writes and removes the members from first on. As in jsonb, shorter keys come first, and of those that
// are equal only the last is kept.
func (w *jsonWriter) appendObject(dst []byte, first int) []byte {
	members, keys := w.members[first:], w.keys
	if len(members) == 0 {
		return append(dst, "{}"...)
	}
	keysBefore := members[0].keyFrom
	order := func(a, b jsonMember) int {
		return cmp.Or(cmp.Compare(a.keyTo-a.keyFrom, b.keyTo-b.keyFrom), bytes.Compare(keys[a.keyFrom:a.keyTo], keys[b.keyFrom:b.keyTo]))
	}
	slices.SortStableFunc(members, order)
	separator := "{"
	for i, m := range members {
		if i+1 < len(members) && order(m, members[i+1]) == 0 {
			continue
		}
		dst = types.AppendJSONString(append(dst, separator...), unsafe.String(unsafe.SliceData(keys), len(keys))[m.keyFrom:m.keyTo])
		dst = w.appendValue(append(dst, ": "...), m.field, m.values, m.row)
		separator = ", "
	}
	w.members = w.members[:first]
	w.keys = w.keys[:keysBefore]
	return append(dst, '}')
}

// appendScalar is Vector.AppendJSONScalar for jsonb, which spells a number as numeric does: with no exponent and no
// negative zero.
func appendScalar(dst []byte, t types.Type, v *vector.Vector, row int) (_ []byte, isString bool) {
	start := len(dst)
	dst, isString = v.AppendJSONScalar(dst, t, row, nil)
	if v.Layout == types.LayoutFloat && !isString && (v.Floats[row] == 0 || bytes.IndexByte(dst[start:], 'e') >= 0) {
		number, _ := types.ParseDecimal(string(dst[start:])) // It is a float's text.
		dst = number.Append(dst[:start])
	}
	return dst, isString
}
