package vector

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"
)

// Bitmap has a bit for each row, lowest first, as Arrow's bitmaps do. Its bits past the last row are arbitrary, so the
// methods that read them all are told the number of rows.
type Bitmap []uint64

// Words returns the length of a Bitmap of n rows.
func Words(n int) int { return (n + 63) >> 6 }

// lowBits returns a word with its lowest n bits set, or all of them if n is 64 or more.
func lowBits(n int) uint64 { return 1<<uint(n) - 1 }

// Bit returns bit i, as 0 or 1.
func (b Bitmap) Bit(i int) uint64 { return b[i>>6] >> (uint(i) & 63) & 1 }

// Get reports whether bit i is set.
func (b Bitmap) Get(i int) bool { return b[i>>6]&(1<<(uint(i)&63)) != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[i>>6] |= 1 << (uint(i) & 63) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[i>>6] &^= 1 << (uint(i) & 63) }

// Put gives bit i a value.
func (b Bitmap) Put(i int, value bool) {
	var bit uint64
	if value {
		bit = 1
	}
	b[i>>6] = b[i>>6]&^(1<<(uint(i)&63)) | bit<<(uint(i)&63)
}

// Fill gives bits [from, to) one value.
func (b Bitmap) Fill(from, to int, value bool) {
	if from >= to {
		return
	}
	var word uint64
	if value {
		word = ^word
	}
	first, last := from>>6, (to-1)>>6
	before, after := b[first], b[last]
	fill(b[first:last+1], word)
	b[first] ^= (before ^ word) & lowBits(from&63)
	b[last] ^= (after ^ word) &^ lowBits(to-64*last)
}

// Invert makes b the complement of src, which may be b.
func (b Bitmap) Invert(src Bitmap) {
	for w := range b {
		b[w] = ^src[w]
	}
}

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) (count int) {
	for _, word := range b[:n>>6] {
		count += bits.OnesCount64(word)
	}
	if n&63 != 0 {
		count += bits.OnesCount64(b[n>>6] & lowBits(n&63))
	}
	return count
}

// Ones yields the places of the set bits among the first n.
func (b Bitmap) Ones(n int) iter.Seq[int] { return b.places(n, 0) }

// Zeros yields the places of the clear bits among the first n. A nil Bitmap has none, so it lists a vector's NULLs.
func (b Bitmap) Zeros(n int) iter.Seq[int] { return b.places(n, ^uint64(0)) }

func (b Bitmap) places(n int, flip uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b[:min(len(b), Words(n))] {
			for word = (word ^ flip) & lowBits(n-64*w); word != 0; word &= word - 1 {
				if !yield(64*w + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Extract copies bits [from, to) to the start of dst, and returns the words that hold them. Their other bits are clear,
// as are those from past the end of b.
func (b Bitmap) Extract(dst Bitmap, from, to int) Bitmap {
	dst = dst[:Words(to-from)]
	b = b[min(from>>6, len(b)):]
	clear(dst[copy(dst, b):])
	if shift := uint(from & 63); shift != 0 {
		for i := range dst {
			dst[i] >>= shift
			if i+1 < len(b) {
				dst[i] |= b[i+1] << (64 - shift)
			}
		}
	}
	if rest := (to - from) & 63; rest != 0 {
		dst[len(dst)-1] &= lowBits(rest)
	}
	return dst
}

// Deposit undoes Extract: it copies the first bits of src to [from, to).
func (b Bitmap) Deposit(src Bitmap, from, to int) {
	if from&63 == 0 {
		whole := copy(b[from>>6:to>>6], src)
		src, from = src[whole:], from+64*whole
	}
	for i := 0; from < to; i, from = i+1, from+64 {
		b.putWord(from, src[i], min(64, to-from))
	}
}

// putWord copies the lowest n bits of a word to the places from at.
func (b Bitmap) putWord(at int, word uint64, n int) {
	mask := lowBits(n)
	shift := uint(at & 63)
	word &= mask
	b[at>>6] = b[at>>6]&^(mask<<shift) | word<<shift
	if at&63+n > 64 {
		b[at>>6+1] = b[at>>6+1]&^(mask>>(64-shift)) | word>>(64-shift)
	}
}

// gather copies the given bits of src, or its first n when rows is nil, to the places from at.
func (b Bitmap) gather(at int, src Bitmap, rows []uint32, n int) {
	if rows == nil {
		b.Deposit(src, at, at+n)
		return
	}
	bytes := src.bytes()
	for ; len(rows) >= 64; rows, at = rows[64:], at+64 {
		var word uint64
		block := (*[64]uint32)(rows)
		// Four bits are put together apart from the word, so that their loads do not wait for one another.
		for i := 60; i >= 0; i -= 4 {
			word = word<<4 | uint64(bitOf(bytes, block[i])+2*bitOf(bytes, block[i+1])+4*(bitOf(bytes, block[i+2])+2*bitOf(bytes, block[i+3])))
		}
		b.putWord(at, word, 64)
	}
	if len(rows) > 0 {
		var word uint64
		for i, row := range rows {
			word |= uint64(bitOf(bytes, row)) << (i & 63)
		}
		b.putWord(at, word, len(rows))
	}
}

func bitOf(bytes []byte, i uint32) uint32 { return uint32(bytes[i>>3]) >> (i & 7) & 1 }

func (b Bitmap) scatter(src Bitmap, rows []uint32) {
	for i, row := range rows {
		b.Put(int(row), src.Get(i))
	}
}

func (b Bitmap) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b))), 8*len(b))
}

func bytesOfBools(marks []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(marks))), len(marks))
}

// Pack sets the first bits to the marks.
func (b Bitmap) Pack(marks []bool) {
	packed, bytes := b.bytes(), bytesOfBools(marks)
	whole := len(marks) / 8
	for i := range packed[:whole] {
		// The multiplication moves the lowest bit of each of the 8 bytes into the top byte.
		packed[i] = byte(binary.LittleEndian.Uint64(bytes[8*i:8*i+8]) * 0x0102040810204080 >> 56)
	}
	for i := 8 * whole; i < len(marks); i++ {
		b.Put(i, marks[i])
	}
}

// Unpack sets the marks to the first bits.
func (b Bitmap) Unpack(marks []bool) {
	const ones = 0x0101010101010101
	packed, bytes := b.bytes(), bytesOfBools(marks)
	whole := len(marks) / 8
	for i, eight := range packed[:whole] {
		// The multiplication copies the byte 8 times, and the mask keeps bit i in byte i. Adding 0x7f carries that bit to
		// the top of its byte, and the shift brings it to the bottom.
		binary.LittleEndian.PutUint64(bytes[8*i:8*i+8], (uint64(eight)*ones&0x8040201008040201+0x7f*ones)>>7&ones)
	}
	for i := 8 * whole; i < len(marks); i++ {
		marks[i] = b.Get(i)
	}
}
