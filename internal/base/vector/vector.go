package vector

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Arrays are the parts of a vector that have an entry for each row. Only those of the vector's layout are meaningful.
type Arrays struct {
	// Valid has a bit set for each row that is not NULL, and may be nil when no row is. The value at a NULL row is
	// arbitrary, but safe to read.
	Valid  Bitmap
	Bools  Bitmap
	Ints   []int64
	Floats []float64
	Wides  []types.Int128
	Views  []View
	// Codes stands in for Views when Dict is set: row i is row Codes[i] of Dict.
	Codes []uint32
	// Row i of a list is Sizes[i] rows of its one child, from Offsets[i]. Rows may share elements, and skip some.
	Offsets, Sizes []int32
	// Children are a list's elements or a struct's fields. They may be dictionary-coded.
	Children []*Vector
}

// Vector is one column of a batch. Its slices may point anywhere, a cache included: the methods
// that write use arrays that the vector owns.
type Vector struct {
	Type   types.Type
	Layout types.Layout
	// Const promises that all rows equal row 0. Every row is still stored, so a consumer may ignore it.
	Const bool
	Len   int
	// Scale is the number of digits after the point in every value, under LayoutScaled and LayoutLong.
	Scale int
	// Dict is a flat string vector that never changes, so its address identifies it.
	Dict *Vector
	Arrays
	// Buffers hold the bytes of the Views that are too long to hold their own.
	Buffers [][]byte

	own Arrays
	textWriter
}

// New returns an empty vector.
func New(t types.Type) *Vector {
	v := new(Vector)
	v.Reset(t, 0)
	return v
}

// FromInts returns a vector of bigints that shares the given memory.
func FromInts(ints []int64, valid Bitmap) *Vector {
	return &Vector{Type: types.Int8, Layout: types.LayoutInt, Len: len(ints), Arrays: Arrays{Ints: ints, Valid: valid}}
}

func resize[S ~[]T, T any](own *S, n int) S {
	if cap(*own) < n {
		*own = memory.Make[T](n, max(n, min(2*cap(*own), DefaultBatchSize)))
	}
	return (*own)[:n]
}

// Reset makes v n writable rows in the type's own layout, none NULL, with arbitrary values.
func (v *Vector) Reset(t types.Type, n int) {
	layout := t.Layout()
	if layout == types.LayoutStruct && t.Fields() == nil {
		layout = types.LayoutEncoded
	}
	v.ResetAs(t, layout, 0, n)
}

// ResetScaled is Reset for a numeric vector whose values go in Ints.
func (v *Vector) ResetScaled(t types.Type, scale, n int) { v.reset(t, types.LayoutScaled, scale, n) }

// ResetAs is Reset to any layout that the type may have. A list's child is then empty.
func (v *Vector) ResetAs(t types.Type, layout types.Layout, scale, n int) {
	v.reset(t, layout, scale, n)
	v.blank(0)
	switch layout {
	case types.LayoutList:
		v.OwnChildren(1)[0].Reset(t.Element(), 0)
	case types.LayoutStruct:
		for i, child := range v.OwnChildren(len(t.Fields())) {
			child.Reset(t.Fields()[i].Type, n)
		}
	}
}

// ResetStruct is Reset for a struct whose fields the caller goes on to reset, each to n rows.
func (v *Vector) ResetStruct(t types.Type, fields, n int) {
	v.reset(t, types.LayoutStruct, 0, n)
	v.OwnChildren(fields)
}

// ResetCodes is Reset for a string vector whose values go in Codes.
func (v *Vector) ResetCodes(t types.Type, dict *Vector, n int) {
	v.reset(t, types.LayoutString, 0, 0)
	v.Len = n
	v.Dict = dict
	v.Codes = resize(&v.own.Codes, n)
}

// reset sizes the arrays of a layout. The caller must write every row, and set up the children.
func (v *Vector) reset(t types.Type, layout types.Layout, scale, n int) {
	v.Type = t
	v.Layout = layout
	v.Scale = scale
	v.Len = n
	v.Const = false
	v.Dict = nil
	v.Valid = nil
	switch layout {
	case types.LayoutBool:
		v.Bools = resize(&v.own.Bools, Words(n))
	case types.LayoutInt, types.LayoutScaled:
		v.Ints = resize(&v.own.Ints, n)
	case types.LayoutFloat:
		v.Floats = resize(&v.own.Floats, n)
	case types.LayoutLong, types.LayoutDuration:
		v.Wides = resize(&v.own.Wides, n)
	case types.LayoutString, types.LayoutDecimal, types.LayoutEncoded:
		v.Views = resize(&v.own.Views, n)
		v.Buffers = nil
		v.adopted = adoption{}
	case types.LayoutList:
		v.Offsets = resize(&v.own.Offsets, n)
		v.Sizes = resize(&v.own.Sizes, n)
	}
}

// blank makes the rows from first on safe to read, where stale ones could point anywhere.
func (v *Vector) blank(first int) {
	switch {
	case v.Dict != nil:
		clear(v.Codes[first:])
	case v.HasViews():
		clear(v.Views[first:])
	case v.Layout == types.LayoutList:
		clear(v.Offsets[first:])
		clear(v.Sizes[first:])
	}
}

// HasViews reports whether the vector's layout keeps values in Views, or in those of its dictionary.
func (v *Vector) HasViews() bool {
	return v.Layout == types.LayoutString || v.Layout == types.LayoutDecimal || v.Layout == types.LayoutEncoded
}

// OwnChildren gives v n children that it may write, and returns them.
func (v *Vector) OwnChildren(n int) []*Vector {
	for len(v.own.Children) < n {
		v.own.Children = append(v.own.Children, new(Vector))
	}
	v.Children = v.own.Children[:n:n]
	return v.Children
}

// WritableValid returns the validity in a bitmap that v owns, creating it if there is none.
func (v *Vector) WritableValid() Bitmap {
	old := v.Valid
	v.Const = false
	v.Valid = resize(&v.own.Valid, Words(v.Len))
	if old == nil {
		fill(v.Valid, ^uint64(0))
	} else if unsafe.SliceData(old) != unsafe.SliceData(v.Valid) {
		copy(v.Valid, old)
	}
	return v.Valid
}

// AddNulls makes NULL the rows whose bits in valid are clear. valid may be nil, and v may keep it.
func (v *Vector) AddNulls(valid Bitmap) {
	if valid == nil {
		return
	}
	if v.Valid == nil {
		v.Valid = valid
		return
	}
	own := v.WritableValid()
	for i, word := range valid[:len(own)] {
		own[i] &= word
	}
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) { v.WritableValid().Clear(i) }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Valid != nil && !v.Valid.Get(i) }

// NullCount returns the number of NULL rows.
func (v *Vector) NullCount() int {
	if v.Valid == nil {
		return 0
	}
	return v.Len - v.Valid.Count(v.Len)
}

// AllNull reports whether the vector has a validity bitmap, and no row is valid.
func (v *Vector) AllNull() bool {
	for range v.Valid.Ones(v.Len) {
		return false
	}
	return v.Valid != nil
}

// Truths returns a bit for each row of a boolean vector that is true, and so not NULL. It may use scratch.
func (v *Vector) Truths(scratch *Bitmap) Bitmap {
	if v.Valid == nil {
		return v.Bools
	}
	truths := resize(scratch, Words(v.Len))
	for i := range truths {
		truths[i] = v.Bools[i] & v.Valid[i]
	}
	return truths
}

// Fill makes v n copies of a value.
func (v *Vector) Fill(t types.Type, value any, n int) {
	v.Reset(t, min(n, 1))
	if n == 0 {
		return
	}
	v.Set(0, value)
	v.Narrow()
	v.repeatFirst(n)
}

// Repeat makes v n copies of row i of src. n is at least 1.
func (v *Vector) Repeat(src *Vector, i, n int) {
	v.Gather(src, []uint32{uint32(i)})
	if dict := v.Dict; dict != nil {
		valid := v.Valid
		v.gatherFlat(dict, v.Codes)
		v.Type = src.Type
		v.Valid = valid
	}
	v.repeatFirst(n)
}

// repeatFirst turns a vector of one row, in its own arrays, into n copies of that.
func (v *Vector) repeatFirst(n int) {
	null := v.IsNull(0)
	v.Valid = nil
	v.extend(n - 1)
	switch {
	case v.Dict != nil:
		fill(v.Codes, v.Codes[0])
	case v.HasViews():
		fill(v.Views, v.Views[0])
	}
	switch v.Layout {
	case types.LayoutBool:
		v.Bools.Fill(0, n, v.Bools.Get(0))
	case types.LayoutInt, types.LayoutScaled:
		fill(v.Ints, v.Ints[0])
	case types.LayoutFloat:
		fill(v.Floats, v.Floats[0])
	case types.LayoutLong, types.LayoutDuration:
		fill(v.Wides, v.Wides[0])
	case types.LayoutList:
		fill(v.Offsets, v.Offsets[0])
		fill(v.Sizes, v.Sizes[0])
	case types.LayoutStruct:
		for _, child := range v.Children {
			child.repeatFirst(n)
		}
	}
	if null {
		clear(v.WritableValid())
	}
	v.Const = true
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}
