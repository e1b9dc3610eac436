package hashtable

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Filter is a set of integers or of bytewise strings that may admit values it does not hold.
// Integers in a short range are a bitmap, and exact; anything else is a bloom filter whose bits
// for one value share a word.
type Filter struct {
	words []uint64
	exact bool
	low   int64
	span  uint64
	shift uint
	// stretches is set for integers. It cuts their range into equal parts, of 1 << stretchShift values from low on, and
	// has a bit for each that holds a value.
	stretches    *bitset.BitSet
	stretchShift int
}

const (
	smallBitmap      = 1 << 23
	bitmapBitsPerKey = 256
	bloomKeysPerWord = 4
)

// NewFilter returns the set of the values of v, other than NULL.
func NewFilter(v *vector.Vector) *Filter {
	f := &Filter{}
	if v.Layout == types.LayoutInt {
		low, high := vector.Bounds(v.Ints[:v.Len], v.Valid)
		f.markStretches(v, low, high)
		f.exact = low <= high && uint64(high-low) < uint64(max(smallBitmap, bitmapBitsPerKey*v.Len))
		if f.exact {
			f.span = uint64(high-low) + 1
			f.words = zeroed[uint64](int(f.span/64 + 1))
			for i, value := range v.Ints[:v.Len] {
				at := uint64(value - low)
				if !v.IsNull(i) {
					f.words[at/64] |= 1 << (at % 64)
				}
			}
			return f
		}
	}
	size := bits.Len(uint(v.Len/bloomKeysPerWord) | 1)
	f.words = zeroed[uint64](1 << size)
	f.shift = uint(64 - size)
	for i := range v.Len {
		if !v.IsNull(i) {
			hash := hashAt(v, i)
			f.words[hash>>f.shift] |= bloomBits(hash)
		}
	}
	return f
}

func (f *Filter) markStretches(v *vector.Vector, low, high int64) {
	const stretchBits = 16
	if low > high {
		return
	}
	f.low = low
	f.stretchShift = max(bits.Len64(uint64(high-low))-stretchBits, 0)
	words := make([]uint64, f.stretchOf(high)/64+1)
	for i, value := range v.Ints[:v.Len] {
		if !v.IsNull(i) {
			at := f.stretchOf(value)
			words[at/64] |= 1 << (at % 64)
		}
	}
	f.stretches = bitset.From(words)
}

// stretchOf takes a value that is not below low.
func (f *Filter) stretchOf(value int64) uint { return uint(uint64(value-f.low) >> f.stretchShift) }

// MayHaveBetween implements expr.KeySet.
func (f *Filter) MayHaveBetween(least, greatest any) bool {
	from, hasFrom := least.(int64)
	to, hasTo := greatest.(int64)
	if f.stretches == nil || !hasFrom || !hasTo {
		return true
	}
	next, found := f.stretches.NextSet(f.stretchOf(max(from, f.low)))
	return found && to >= f.low && next <= f.stretchOf(to)
}

func hashAt(v *vector.Vector, i int) uint64 {
	if v.Layout == types.LayoutInt {
		return mix(uint64(v.Ints[i]))
	}
	return hashString(v, i)
}

func bloomBits(hash uint64) uint64 { return 1<<(hash%64) | 1<<(hash>>6%64) | 1<<(hash>>12%64) }

// IsRange reports whether the set is all the integers from its least to its greatest.
func (f *Filter) IsRange() bool {
	var members uint64
	for _, word := range f.words {
		members += uint64(bits.OnesCount64(word))
	}
	return f.exact && members == f.span
}

// Bitmap implements expr.KeySet.
func (f *Filter) Bitmap() (words []uint64, low int64) {
	if !f.exact {
		return nil, 0
	}
	return f.words, f.low
}

// Select implements expr.KeySet.
func (f *Filter) Select(v *vector.Vector, rows, out []uint32) []uint32 {
	n := len(out)
	out = slices.Grow(out, len(rows))[:n+len(rows)]
	words, ints := f.words, v.Ints
	switch {
	case f.exact:
		low, span := f.low, f.span
		for _, row := range rows {
			at := min(uint64(ints[row]-low), span)
			out[n] = row
			n += int(words[at/64] >> (at % 64) & 1)
		}
	default:
		for _, row := range rows {
			hash := hashAt(v, int(row))
			out[n] = row
			if bloomBits(hash)&^words[hash>>f.shift] == 0 {
				n++
			}
		}
	}
	if v.Valid != nil {
		return slices.DeleteFunc(out[:n], func(row uint32) bool { return v.IsNull(int(row)) })
	}
	return out[:n]
}
