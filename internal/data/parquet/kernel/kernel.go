package kernel

import (
	"math/bits"
	"unsafe"
)

// Code is an integer as it is stored.
type Code interface {
	uint8 | uint16 | int32 | int64
}

// Wide is an integer as a vector holds it: a value, or a dictionary code.
type Wide interface{ int64 | int32 | uint32 }

// Slack is how many elements past its result Positions and Compress may overwrite.
const Slack = 8

// Fill sets the first n bits of a mask, and returns the words that hold them.
func Fill(mask []uint64, n int) []uint64 {
	mask = mask[:(n+63)/64]
	for i := range mask {
		mask[i] = ^uint64(0)
	}
	if n%64 != 0 {
		mask[n/64] = 1<<(n%64) - 1
	}
	return mask
}

// Count returns the number of bits set.
func Count(mask []uint64) (n int) {
	for _, word := range mask {
		n += bits.OnesCount64(word)
	}
	return n
}

// KeepRange clears the bit of each code outside [low, high], where low <= high.
func KeepRange[T Code](mask []uint64, codes []T, low, high T) {
	done := keepRangeFast(mask, codes, low, high)
	keepRangePlain(mask[done:], codes[done*64:], low, high)
}

// Members is a set of dictionary codes.
type Members struct {
	// flags holds 1 for each member and 0 for every other code.
	flags []uint8
	// nibbles holds the codes below 256 as a byte shuffle reads them: bit code>>4&7 of byte
	// code&15, in the second half for codes from 128.
	nibbles [32]uint8
}

// Reset empties the set and makes room for the codes below n.
func (m *Members) Reset(n int) {
	m.flags = append(m.flags[:0], make([]uint8, n)...)
	m.nibbles = [32]uint8{}
}

// Add makes a code a member.
func (m *Members) Add(code int) {
	m.flags[code] = 1
	if code < 256 {
		m.nibbles[code&15+code>>7*16] |= 1 << (code >> 4 & 7)
	}
}

// KeepMembers clears the bit of each code that is not a member.
func KeepMembers[T Code](mask []uint64, codes []T, members *Members) {
	done := keepMembersFast(mask, codes, members)
	keepMembersPlain(mask[done:], codes[done*64:], members.flags)
}

// KeepInBitmap clears the bit of each code for which bit code+offset of a bitmap is clear or absent.
// The bitmap's last bit is clear.
func KeepInBitmap[T Code](mask []uint64, codes []T, offset int64, bitmap []uint64) {
	done := keepInBitmapFast(mask, codes, offset, bitmap)
	keepInBitmapPlain(mask[done:], codes[done*64:], offset, bitmap)
}

// Positions writes the index of each bit set, and returns how many there are.
func Positions(dst []uint32, mask []uint64) int {
	if n, ok := positionsFast(dst, mask); ok {
		return n
	}
	return positionsPlain(dst, mask)
}

// Widen writes base plus each code.
func Widen[T Code, W Wide](dst []W, codes []T, base W) {
	dst = dst[:len(codes)]
	done := widenFast(dst, codes, base)
	widenPlain(dst[done:], codes[done:], base)
}

// Compress writes base plus each code whose bit is set. Count is the number of bits set.
func Compress[T Code, W Wide](dst []W, codes []T, mask []uint64, count int, base W) {
	var done, n int
	// The vector form costs the same however few bits are set.
	if count*12 >= len(codes) {
		done, n = compressFast(dst[:count+Slack], codes, mask, base)
	}
	compressPlain(dst[n:], codes[done*64:], mask[done:], base)
}

// Unpack reads len(dst) values of width bits, at most 32, packed lowest bit first, and returns
// the largest. It may look at bytes past the values, as far as packed's capacity.
func Unpack(dst []int32, packed []byte, width int) (largest uint32) {
	packed = packed[:(len(dst)*width+7)/8]
	done, largest := unpackFast(dst, packed, width)
	return max(largest, unpackPlain(dst[done:], packed[done*width/8:], width))
}

// Spread gives each row of out whose bit in valid is set the next of dense, which is not empty and may lie at the
// start of out. Any other row takes a neighbour's value.
func Spread[T int32 | int64](out, dense []T, valid []uint64) {
	// The vector form works backwards from a whole byte of the bitmap.
	rows := len(out) &^ 7
	values := spreadPlain(out, dense, valid, rows)
	rows, values = spreadFast(out[:rows], dense[:values], valid)
	spreadPlain(out[:rows], dense[:max(values, 1)], valid, 0)
}

// View returns the same memory as elements of another type.
func View[To, From any](s []From) []To {
	var to To
	var from From
	if cap(s) == 0 {
		return nil
	}
	scale := func(n int) int { return n * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to)) }
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), scale(cap(s)))[:scale(len(s))]
}

// LookUp writes the table's entry for each code. dst may be codes.
func LookUp[T Code, W Wide](dst []W, codes []int32, table []T) {
	dst = dst[:len(codes)]
	i := 0
	for ; i+4 <= len(codes); i += 4 {
		from := (*[4]int32)(codes[i:])
		to := (*[4]W)(dst[i:])
		to[0] = W(table[uint32(from[0])])
		to[1] = W(table[uint32(from[1])])
		to[2] = W(table[uint32(from[2])])
		to[3] = W(table[uint32(from[3])])
	}
	for ; i < len(codes); i++ {
		dst[i] = W(table[codes[i]])
	}
}
