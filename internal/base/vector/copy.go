package vector

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Alias makes v show the rows of src, without copying them.
func (v *Vector) Alias(src *Vector) {
	v.Type = src.Type
	v.Layout = src.Layout
	v.Len = src.Len
	v.Scale = src.Scale
	v.Const = src.Const
	v.Dict = src.Dict
	v.Arrays = src.Arrays
	v.Buffers = slices.Clip(src.Buffers)
}

// Slice makes v show rows [from, to) of src. It copies only a bitmap that does not start at a word.
func (v *Vector) Slice(src *Vector, from, to int) {
	v.Alias(src)
	v.Len = to - from
	if v.Valid != nil {
		v.Valid = v.Valid.slice(&v.own.Valid, from, to)
	}
	switch v.Layout {
	case types.LayoutBool:
		v.Bools = v.Bools.slice(&v.own.Bools, from, to)
	case types.LayoutInt, types.LayoutScaled:
		v.Ints = v.Ints[from:to]
	case types.LayoutFloat:
		v.Floats = v.Floats[from:to]
	case types.LayoutLong, types.LayoutDuration:
		v.Wides = v.Wides[from:to]
	case types.LayoutString, types.LayoutDecimal, types.LayoutEncoded:
		if v.Dict != nil {
			v.Codes = v.Codes[from:to]
		} else {
			v.Views = v.Views[from:to]
		}
	case types.LayoutList:
		v.Offsets = v.Offsets[from:to]
		v.Sizes = v.Sizes[from:to]
	case types.LayoutStruct:
		fields := v.Children
		for i, child := range v.OwnChildren(len(fields)) {
			child.Slice(fields[i], from, to)
		}
	}
}

func (b Bitmap) slice(own *Bitmap, from, to int) Bitmap {
	if from&63 == 0 {
		return b[from>>6 : Words(to)]
	}
	return b.Extract(resize(own, Words(to-from)), from, to)
}

// Gather makes v the given rows of src, another vector. A dictionary is kept. A list's elements are not copied, so
// such a vector is valid only as long as src is.
func (v *Vector) Gather(src *Vector, rows []uint32) {
	if src.Dict != nil {
		v.ResetCodes(src.Type, src.Dict, len(rows))
		gather(v.Codes, src.Codes, rows)
	} else {
		v.gatherFlat(src, rows)
	}
	v.Const = src.Const
	v.GatherValid(src, rows)
}

// GatherValid makes row i NULL if, and only if, row rows[i] of src is.
func (v *Vector) GatherValid(src *Vector, rows []uint32) {
	v.Valid = nil
	if src.Valid != nil && len(rows) > 0 {
		v.Valid = resize(&v.own.Valid, Words(len(rows)))
		v.Valid.gather(0, src.Valid, rows, len(rows))
	}
}

// gatherFlat is Gather of a flat vector's values, without its NULLs.
func (v *Vector) gatherFlat(src *Vector, rows []uint32) {
	v.reset(src.Type, src.Layout, src.Scale, len(rows))
	switch src.Layout {
	case types.LayoutString, types.LayoutDecimal, types.LayoutEncoded:
		gather(v.Views, src.Views, rows)
		v.ShareBuffers(src)
	case types.LayoutList:
		gather(v.Offsets, src.Offsets, rows)
		gather(v.Sizes, src.Sizes, rows)
		v.OwnChildren(1)[0].Alias(src.Children[0])
	case types.LayoutStruct:
		for i, child := range v.OwnChildren(len(src.Children)) {
			child.Gather(src.Children[i], rows)
		}
	default:
		v.gatherFixed(0, src, rows, len(rows))
	}
}

// gatherFixed copies values of a fixed width to the rows from at: the given rows of src, or its first n for nil.
func (v *Vector) gatherFixed(at int, src *Vector, rows []uint32, n int) {
	switch src.Layout {
	case types.LayoutBool:
		v.Bools.gather(at, src.Bools, rows, n)
	case types.LayoutInt, types.LayoutScaled:
		gather(v.Ints[at:], src.Ints, rows)
	case types.LayoutFloat:
		gather(v.Floats[at:], src.Floats, rows)
	case types.LayoutLong, types.LayoutDuration:
		gather(v.Wides[at:], src.Wides, rows)
	}
}

// gather copies src[rows[i]] to dst[i], or as much of src as fits when rows is nil.
func gather[T any](dst, src []T, rows []uint32) {
	if rows == nil {
		copy(dst, src)
		return
	}
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Scatter writes row i of src to row rows[i] of v, which Reset prepared. If ResetScaled did, src must have its scale.
// The rows have not been made NULL.
func (v *Vector) Scatter(src *Vector, rows []uint32) {
	if src.Valid != nil {
		valid := v.WritableValid()
		for i := range src.Valid.Zeros(len(rows)) {
			valid.Clear(int(rows[i]))
		}
	}
	if src.AllNull() {
		return
	}
	if !v.isLaidOutAs(src, nil) {
		v.widen()
	}
	if v.Layout != src.Layout {
		for i, row := range rows {
			v.convertRow(int(row), src, i)
		}
		return
	}
	switch v.Layout {
	case types.LayoutBool:
		v.Bools.scatter(src.Bools, rows)
	case types.LayoutInt, types.LayoutScaled:
		scatter(v.Ints, src.Ints, rows)
	case types.LayoutFloat:
		scatter(v.Floats, src.Floats, rows)
	case types.LayoutLong, types.LayoutDuration:
		scatter(v.Wides, src.Wides, rows)
	case types.LayoutStruct:
		for i, child := range v.Children {
			child.Scatter(src.Children[i], rows)
		}
	default:
		v.scatterVariable(src, rows)
	}
}

// scatterVariable appends strings or lists, which brings their bytes or elements along, and moves them to their rows.
func (v *Vector) scatterVariable(src *Vector, rows []uint32) {
	n, valid := v.Len, v.Valid
	v.Valid = nil
	v.extend(src.Len)
	if v.Layout == types.LayoutList {
		v.appendLists(n, src, nil, false)
		scatter(v.Offsets, v.Offsets[n:], rows)
		scatter(v.Sizes, v.Sizes[n:], rows)
		v.Offsets, v.Sizes = v.Offsets[:n], v.Sizes[:n]
	} else {
		v.appendViews(n, src, nil, false)
		scatter(v.Views, v.Views[n:], rows)
		v.Views = v.Views[:n]
	}
	v.Len, v.Valid = n, valid
}

func scatter[T any](dst, src []T, rows []uint32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}
