package vector

import (
	"sort"

	"github.com/pggateway/pggateway/internal/base/types"
)

// ListLen returns the number of elements in row i of a list, which is 0 for NULL.
func (v *Vector) ListLen(i int) int {
	if v.IsNull(i) {
		return 0
	}
	return int(v.Sizes[i])
}

// Elements returns the rows of a list's child that are in row i, which is not NULL.
func (v *Vector) Elements(i int) (from, to int) {
	return int(v.Offsets[i]), int(v.Offsets[i] + v.Sizes[i])
}

func (v *Vector) countElements(rows []uint32) (count int) {
	for i := range countRows(v.Len, rows) {
		count += int(v.Sizes[rowAt(rows, i)])
	}
	return count
}

// ElementRange reports whether the elements of the given rows of a list, or of all for nil, follow one another in its
// child. They are then its rows [from, to).
func (v *Vector) ElementRange(rows []uint32) (from, to int, adjacent bool) {
	for i := range countRows(v.Len, rows) {
		row := rowAt(rows, i)
		size := v.ListLen(row)
		switch offset := int(v.Offsets[row]); {
		case size == 0:
		case from == to:
			from, to = offset, offset+size
		case offset == to:
			to += size
		default:
			return 0, 0, false
		}
	}
	return from, to, true
}

// ElementRows appends the rows of a list's child that are in the given rows of the list, or in all for nil.
func (v *Vector) ElementRows(dst, rows []uint32) []uint32 {
	for i := range countRows(v.Len, rows) {
		row := rowAt(rows, i)
		first := uint32(v.Offsets[row])
		for j := range uint32(v.ListLen(row)) {
			dst = append(dst, first+j)
		}
	}
	return dst
}

// AllElements returns the elements of a list's rows, one row after another, in scratch.
func (v *Vector) AllElements(scratch *Vector) *Vector {
	if from, to, adjacent := v.ElementRange(nil); adjacent {
		scratch.Slice(v.Children[0], from, to)
	} else {
		scratch.Gather(v.Children[0], v.ElementRows(nil, nil))
	}
	return scratch
}

// FlatElements returns a vector whose rows [from, to) are the innermost elements of row i of an array, which is not NULL.
// The array may have either layout.
func (v *Vector) FlatElements(i int) (elements *Vector, from, to int) {
	if v.Layout == types.LayoutList {
		from, to = v.Elements(i)
		return v.Children[0], from, to
	}
	elements = FromValues(v.Type.Element(), v.Value(i).(types.Array).Flat()...)
	return elements, 0, elements.Len
}

// AddElements makes row i of a list that Reset prepared n new rows of its child, and returns the first of them.
func (v *Vector) AddElements(i, n int) (first int) {
	first = v.Children[0].Len
	v.Offsets[i] = int32(first)
	v.Sizes[i] = int32(n)
	v.Children[0].Grow(n)
	return first
}

// Relist resets v to lists of type t, of the same sizes and NULLs as those of src. The caller then resets the child to a
// row for each of src.AllElements.
func (v *Vector) Relist(t types.Type, src *Vector) {
	v.Reset(t, src.Len)
	v.AddNulls(src.Valid)
	next := int32(0)
	for i := range v.Sizes {
		v.Offsets[i], v.Sizes[i] = next, int32(src.ListLen(i))
		next += v.Sizes[i]
	}
}

// ListOf returns the row of a list that holds a row of its child. The lists lie one after another, as after Relist.
func (v *Vector) ListOf(element int) int {
	return sort.Search(v.Len, func(i int) bool { return int(v.Offsets[i]+v.Sizes[i]) > element })
}

// Flattened returns a vector of arrays as lists of their innermost elements: v itself, unless some array has several
// dimensions or does not start at 1.
func (v *Vector) Flattened() *Vector {
	if v.Layout == types.LayoutList {
		return v
	}
	flat := new(Vector)
	flat.Reset(v.Type, v.Len)
	for i := range v.Len {
		if v.Const && i > 0 {
			flat.Offsets[i], flat.Sizes[i] = 0, flat.Sizes[0]
		} else if array, ok := v.Value(i).(types.Array); ok {
			flat.Set(i, types.Array{Elements: array.Flat()})
		}
	}
	flat.Narrow()
	flat.Valid = v.Valid
	flat.Const = v.Const
	return flat
}
