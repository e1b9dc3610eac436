package vector

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
)

// View is a string as Arrow's view arrays hold it.
//
//	        Head                             Tail
//	short   | length, 4 bytes | bytes 0 to 3 | bytes 4 to 11, padded with zeros    |
//	long    | length, 4 bytes | bytes 0 to 3 | buffer, 4 bytes | offset, 4 bytes   |
//
// Two short strings are equal only if their views are. The zero value is the empty string.
type View struct{ Head, Tail uint64 }

// MaxInline is the length of the longest string that a View holds itself.
const MaxInline = 12

// Len returns the string's length in bytes.
func (w View) Len() int { return int(uint32(w.Head)) }

// IsInline reports whether the view holds the whole string.
func (w View) IsInline() bool { return uint32(w.Head) <= MaxInline }

// Place returns where a long string starts: the number of its buffer, above 32 bits of its offset in that.
func (w View) Place() uint64 { return bits.RotateLeft64(w.Tail, 32) }

// Prefix returns the first four bytes, padded with zeros, as a number that sorts as they do.
func (w View) Prefix() uint32 { return bits.ReverseBytes32(uint32(w.Head >> 32)) }

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// inlineView reads a short string with at most two loads, which may overlap.
func inlineView(b []byte) View {
	n := uint64(len(b))
	switch {
	case n >= 8:
		first := binary.LittleEndian.Uint64(b)
		last := uint64(binary.LittleEndian.Uint32(b[n-4:]))
		return View{n | first<<32, first>>32 | last>>(8*(MaxInline-n)&63)<<32}
	case n >= 4:
		first := uint64(binary.LittleEndian.Uint32(b))
		last := uint64(binary.LittleEndian.Uint32(b[n-4:]))
		return View{n | first<<32, last >> (8 * (8 - n) & 63)}
	case n > 0:
		return View{Head: n | (uint64(b[0])|uint64(b[n/2])<<(8*(n/2))|uint64(b[n-1])<<(8*(n-1)&63))<<32}
	}
	return View{}
}

func longView(b []byte, buffer, offset int) View {
	return View{uint64(len(b)) | uint64(binary.LittleEndian.Uint32(b))<<32, uint64(buffer) | uint64(offset)<<32}
}

// text returns the string of one of v's own views.
func (v *Vector) text(w *View) string {
	n := uint32(w.Head)
	if n <= MaxInline {
		return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(w), 4)), n)
	}
	return unsafe.String(&v.Buffers[uint32(w.Tail)][w.Tail>>32], n)
}

// String returns row i of a string vector, flat or dictionary-coded. It is borrowed, as the batch is. Value returns a
// string that can be kept.
func (v *Vector) String(i int) string {
	if v.Dict != nil {
		i = int(v.Codes[i])
		v = v.Dict
	}
	return v.text(&v.Views[i])
}

// entries returns the flat vector that holds v's values.
func (v *Vector) entries() *Vector {
	if v.Dict != nil {
		return v.Dict
	}
	return v
}

// viewAt returns the flat vector that holds row i, and the row's view in it.
func (v *Vector) viewAt(i int) (*Vector, *View) {
	if v.Dict != nil {
		return v.Dict, &v.Dict.Views[v.Codes[i]]
	}
	return v, &v.Views[i]
}

// SameString reports whether row i of a and row j of b, both flat, have the same bytes.
func SameString(a *Vector, i int, b *Vector, j int) bool {
	x, y := &a.Views[i], &b.Views[j]
	if x.Head != y.Head || x.IsInline() {
		return *x == *y
	}
	return a.text(x) == b.text(y)
}

// CompareStrings orders row i of a and row j of b by their bytes. It reads a buffer only if the prefixes tie.
func CompareStrings(a *Vector, i int, b *Vector, j int) int {
	a, x := a.viewAt(i)
	b, y := b.viewAt(j)
	if x.Prefix() != y.Prefix() {
		return cmp.Compare(x.Prefix(), y.Prefix())
	}
	return strings.Compare(a.text(x), b.text(y))
}

// Flat returns v without dictionary coding: v itself if it has none, or else its views written out in scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	scratch.gatherFlat(v.Dict, v.Codes[:v.Len])
	scratch.Type = v.Type
	scratch.Valid = v.Valid
	return scratch
}

// textWriter is the state with which a vector adds to its Buffers.
type textWriter struct {
	// arena takes the bytes that are copied. Its whole capacity is Buffers[arenaAt], unless the list has been replaced.
	arena   []byte
	arenaAt int
	adopted adoption
}

// adoption remembers the last list of buffers that was added to a vector's own, so that it is added only once.
type adoption struct {
	first       *[]byte
	count, base int
}

const (
	smallestArena = 256
	largestArena  = 64 << 10
)

// ReserveText makes room for so many bytes of long strings in one buffer.
func (v *Vector) ReserveText(bytes int) {
	const largestBuffer = 1 << 30
	bytes = min(bytes, largestBuffer)
	if cap(v.arena)-len(v.arena) < bytes {
		v.arena = memory.Make[byte](0, bytes)
	}
}

// keep returns the view of a copy of b.
func (v *Vector) keep(b []byte) View {
	if len(b) <= MaxInline {
		return inlineView(b)
	}
	if cap(v.arena)-len(v.arena) < len(b) {
		v.arena = make([]byte, 0, max(len(b), smallestArena, min(2*cap(v.arena), largestArena)))
	}
	if v.arenaAt >= len(v.Buffers) || unsafe.SliceData(v.Buffers[v.arenaAt]) != unsafe.SliceData(v.arena) {
		v.arenaAt = v.AddBuffer(v.arena[:cap(v.arena)])
	}
	offset := len(v.arena)
	v.arena = v.arena[:offset+len(b)]
	copy(v.arena[offset:], b)
	return longView(b, v.arenaAt, offset)
}

// AddBuffer adds bytes that will never change to the vector's buffers, and returns their index.
func (v *Vector) AddBuffer(buffer []byte) int {
	v.Buffers = append(v.Buffers, buffer)
	return len(v.Buffers) - 1
}

// SetBytes writes a copy of b to row i of a vector that Reset prepared.
func (v *Vector) SetBytes(i int, b []byte) { v.Views[i] = v.keep(b) }

// SetString writes row i of a vector that Reset prepared. It copies all but very long strings.
func (v *Vector) SetString(i int, s string) {
	if b := bytesOf(s); len(b) < largestArena {
		v.Views[i] = v.keep(b)
	} else {
		v.Views[i] = longView(b, v.AddBuffer(b), 0)
	}
}

// AppendString adds a copy of row i of a flat vector to a flat one that has no NULL, under the conditions of Append.
func (v *Vector) AppendString(src *Vector, i int) {
	w := src.Views[i]
	if !w.IsInline() {
		w = v.keep(bytesOf(src.text(&src.Views[i])))
	}
	v.Len++
	v.Views = lengthen(&v.own.Views, v.Len-1, v.Len)
	v.Views[v.Len-1] = w
}

// ShareBuffers lets SetPart point into the buffers of a flat vector. It is called before any row is written.
func (v *Vector) ShareBuffers(whole *Vector) { v.Buffers = slices.Clip(whole.Buffers) }

// SetPart is SetString for a string that may lie within row i of whole, and is then not copied.
func (v *Vector) SetPart(i int, part string, whole *Vector) {
	w := &whole.Views[i]
	if len(part) > MaxInline && len(part) <= w.Len() {
		skipped := uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(whole.text(w))))
		if skipped <= uintptr(w.Len()-len(part)) {
			v.Views[i] = longView(bytesOf(part), int(uint32(w.Tail)), int(w.Tail>>32)+int(skipped))
			return
		}
	}
	v.SetString(i, part)
}

// SetRanges writes rows from at on as strings that lie in text, which never changes. The i-th of them is
// text[offsets[rows[i]] : offsets[rows[i]+1]-gap], or is empty if that range is.
func (v *Vector) SetRanges(at int, text []byte, offsets []uint32, gap uint32, rows []uint32) {
	buffer := v.AddBuffer(text)
	views := v.Views[at:][:len(rows)]
	for i, row := range rows {
		start := int(offsets[row])
		switch end := int(offsets[row+1]) - int(gap); {
		case end-start > MaxInline:
			views[i] = longView(text[start:end], buffer, start)
		case end > start:
			views[i] = inlineView(text[start:end])
		default:
			views[i] = View{}
		}
	}
}

// carry makes views that were copied from another flat vector point into v's buffers. It shares that vector's buffers
// if it may, and if they are few for so many rows. Otherwise it copies the strings, and returns their bytes.
func (v *Vector) carry(views []View, from *Vector, mayShare bool) (copied int) {
	if len(from.Buffers) == 0 {
		return 0
	}
	if base, shared := v.adopt(from.Buffers, len(views), mayShare); shared {
		for i := 0; base > 0 && i < len(views); i++ {
			if !views[i].IsInline() {
				views[i].Tail += uint64(base)
			}
		}
		return 0
	}
	for i := range views {
		if w := &views[i]; !w.IsInline() {
			copied += w.Len()
			*w = v.keep(bytesOf(from.text(w)))
		}
	}
	return copied
}

func (v *Vector) adopt(buffers [][]byte, rows int, mayShare bool) (base int, shared bool) {
	const rowsPerBuffer = 4
	if v.adopted.first == &buffers[0] && v.adopted.count >= len(buffers) {
		return v.adopted.base, mayShare
	}
	if !mayShare || len(buffers) > 1+rows/rowsPerBuffer {
		return 0, false
	}
	v.adopted = adoption{first: &buffers[0], count: len(buffers), base: len(v.Buffers)}
	v.Buffers = append(v.Buffers, buffers...)
	return v.adopted.base, true
}

// FromStrings returns a flat vector of the strings.
func FromStrings(t types.Type, values []string) *Vector {
	v := new(Vector)
	v.Reset(t, len(values))
	for i, value := range values {
		v.SetString(i, value)
	}
	return v
}
