package vector

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Append adds the given rows of src, or all of them when rows is nil. v must not be dictionary-coded, and must hold its
// rows in its own arrays: since its last Reset it must not have been made an Alias or a Slice, or a Gather of lists.
func (v *Vector) Append(src *Vector, rows []uint32) { v.append(src, rows, false) }

// Retain is Append for rows that will be held for long: it copies their strings' bytes, so that a
// few rows do not keep whole pages alive. It returns the bytes added.
func (v *Vector) Retain(src *Vector, rows []uint32) int64 { return int64(v.append(src, rows, true)) }

func rowAt(rows []uint32, i int) int {
	if rows == nil {
		return i
	}
	return int(rows[i])
}

func countRows(all int, rows []uint32) int {
	if rows == nil {
		return all
	}
	return len(rows)
}

func (v *Vector) append(src *Vector, rows []uint32, detach bool) (bytes int) {
	at, n := v.Len, countRows(src.Len, rows)
	if n == 0 {
		return 0
	}
	if at == 0 || !v.isLaidOutAs(src, rows) {
		// NULLs fit any layout, so they do not decide it.
		if at > 0 && src.AllNull() {
			v.Grow(n)
			v.WritableValid().Fill(at, v.Len, false)
			return n * v.width()
		}
		v.prepareFor(src, rows)
	}
	v.extend(n)
	switch {
	case v.Layout != src.Layout:
		for i := range n {
			v.convertRow(at+i, src, rowAt(rows, i))
		}
		bytes = textBytes(v.Views[at:])
	case v.HasViews():
		bytes = v.appendViews(at, src, rows, detach)
	case v.Layout == types.LayoutList:
		bytes = v.appendLists(at, src, rows, detach)
	case v.Layout == types.LayoutStruct:
		for i, child := range v.Children {
			bytes += child.append(src.Children[i], rows, detach)
		}
	default:
		v.gatherFixed(at, src, rows, n)
	}
	if src.Valid != nil {
		v.WritableValid().gather(at, src.Valid, rows, n)
	}
	return bytes + n*v.width()
}

// isLaidOutAs reports whether some rows of src can be added to v's arrays as they are.
func (v *Vector) isLaidOutAs(src *Vector, rows []uint32) bool {
	switch {
	case v.Layout != src.Layout:
		return false
	case v.Layout == types.LayoutScaled || v.Layout == types.LayoutLong:
		return v.Scale == src.Scale
	case v.Layout == types.LayoutList && v.Children[0].Len+src.countElements(rows) > math.MaxInt32:
		return false
	case v.Layout == types.LayoutList || v.Layout == types.LayoutStruct:
		return slices.EqualFunc(v.Children, src.Children, func(a, b *Vector) bool { return a.Type.Layout() == b.Type.Layout() })
	}
	return true
}

// prepareFor gives v the layout of src if it has no value yet, and else one that holds the values of both.
func (v *Vector) prepareFor(src *Vector, rows []uint32) {
	if nulls := v.Len; nulls == 0 || v.AllNull() {
		v.reset(v.Type, src.Layout, src.Scale, 0)
		if src.Layout == types.LayoutList || src.Layout == types.LayoutStruct {
			for i, child := range v.OwnChildren(len(src.Children)) {
				child.Reset(src.Children[i].Type, 0)
			}
		}
		if nulls > 0 {
			v.Grow(nulls)
			v.setAllNull()
		}
		if v.isLaidOutAs(src, rows) {
			return
		}
	}
	v.widen()
}

// setAllNull makes every row NULL, and a struct's fields too, so that those can still take any layout.
func (v *Vector) setAllNull() {
	clear(v.WritableValid())
	if v.Layout == types.LayoutStruct {
		for _, child := range v.Children {
			child.setAllNull()
		}
	}
}

// appendViews fills the rows from at. It returns the bytes that it copied.
func (v *Vector) appendViews(at int, src *Vector, rows []uint32, detach bool) int {
	views := v.Views[at:]
	switch {
	case src.Dict == nil:
		gather(views, src.Views, rows)
	case rows == nil:
		gather(views, src.Dict.Views, src.Codes[:len(views)])
	default:
		for i, row := range rows {
			views[i] = src.Dict.Views[src.Codes[row]]
		}
	}
	// A dictionary's strings serve many rows, so it is better to keep them alive than to copy them for each.
	return v.carry(views, src.entries(), !detach || src.Dict != nil)
}

// appendLists fills the rows from at, and adds their elements to the child. It returns the bytes that those take.
func (v *Vector) appendLists(at int, src *Vector, rows []uint32, detach bool) int {
	child := v.Children[0]
	next := int32(child.Len)
	for i := range v.Len - at {
		size := src.ListLen(rowAt(rows, i))
		v.Offsets[at+i], v.Sizes[at+i] = next, int32(size)
		next += int32(size)
	}
	var part Vector
	if from, to, adjacent := src.ElementRange(rows); adjacent {
		part.Slice(src.Children[0], from, to)
		return child.append(&part, nil, detach)
	}
	elements := src.ElementRows(memory.Make[uint32](0, int(next)-child.Len), rows)
	defer memory.Recycle(&elements)
	return child.append(src.Children[0], elements, detach)
}

// Grow adds n rows with arbitrary values, none NULL, under the conditions of Append.
func (v *Vector) Grow(n int) {
	v.extend(n)
	v.blank(v.Len - n)
	if v.Layout == types.LayoutStruct {
		for _, child := range v.Children {
			child.Grow(n)
		}
	}
}

// extend lengthens the vector's own arrays. The caller must write the new rows, and lengthen the children.
func (v *Vector) extend(n int) {
	at := v.Len
	v.Len = at + n
	v.Const = false
	switch v.Layout {
	case types.LayoutBool:
		v.Bools = lengthen(&v.own.Bools, Words(at), Words(v.Len))
	case types.LayoutInt, types.LayoutScaled:
		v.Ints = lengthen(&v.own.Ints, at, v.Len)
	case types.LayoutFloat:
		v.Floats = lengthen(&v.own.Floats, at, v.Len)
	case types.LayoutLong, types.LayoutDuration:
		v.Wides = lengthen(&v.own.Wides, at, v.Len)
	case types.LayoutString, types.LayoutDecimal, types.LayoutEncoded:
		if v.Dict == nil {
			v.Views = lengthen(&v.own.Views, at, v.Len)
		} else {
			v.Codes = lengthen(&v.own.Codes, at, v.Len)
		}
	case types.LayoutList:
		v.Offsets = lengthen(&v.own.Offsets, at, v.Len)
		v.Sizes = lengthen(&v.own.Sizes, at, v.Len)
	}
	if v.Valid != nil {
		v.Valid = lengthen(&v.own.Valid, Words(at), Words(v.Len))
		v.Valid.Fill(at, v.Len, true)
	}
}

// Regrow makes room for n more numbers or strings, and recycles the array that they outgrow. No other vector may alias
// or slice v, or have it as a dictionary.
func (v *Vector) Regrow(n int) {
	switch {
	case v.Layout == types.LayoutInt || v.Layout == types.LayoutScaled:
		v.own.Ints = memory.Regrow(v.Ints, n)
		v.Ints = v.own.Ints
	case v.Layout == types.LayoutFloat:
		v.own.Floats = memory.Regrow(v.Floats, n)
		v.Floats = v.own.Floats
	case v.HasViews():
		v.own.Views = memory.Regrow(v.Views, n)
		v.Views = v.own.Views
	}
}

// lengthen returns the first n elements of an array, of which the first kept hold values.
func lengthen[S ~[]T, T any](own *S, kept, n int) S {
	if cap(*own) < n {
		*own = memory.Grow((*own)[:kept], n-kept)
	}
	return (*own)[:n]
}
