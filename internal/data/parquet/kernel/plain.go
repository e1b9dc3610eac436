package kernel

import (
	"encoding/binary"
	"math/bits"
)

func keepRangePlain[T Code](mask []uint64, codes []T, low, high T) {
	for w, word := range mask {
		for rest := word; rest != 0; rest &= rest - 1 {
			bit := bits.TrailingZeros64(rest)
			if code := codes[w*64+bit]; code < low || code > high {
				word &^= 1 << bit
			}
		}
		mask[w] = word
	}
}

func keepMembersPlain[T Code](mask []uint64, codes []T, member []uint8) {
	for w, word := range mask {
		var keep uint64
		if word == ^uint64(0) {
			block := (*[64]T)(codes[w*64:])
			for i := 60; i >= 0; i -= 4 {
				keep = keep<<4 | uint64(member[block[i]]+member[block[i+1]]*2+member[block[i+2]]*4+member[block[i+3]]*8)
			}
		} else {
			for ; word != 0; word &= word - 1 {
				bit := bits.TrailingZeros64(word)
				keep |= uint64(member[codes[w*64+bit]]) << (bit & 63)
			}
		}
		mask[w] = keep
	}
}

func keepInBitmapPlain[T Code](mask []uint64, codes []T, offset int64, bitmap []uint64) {
	last := uint64(64*len(bitmap) - 1)
	for w, word := range mask {
		var keep uint64
		for ; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word)
			at := min(uint64(int64(codes[w*64+bit])+offset), last)
			keep |= bitmap[at/64] >> (at % 64) & 1 << (bit & 63)
		}
		mask[w] = keep
	}
}

func positionsPlain(dst []uint32, mask []uint64) int {
	n := 0
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			dst[n] = uint32(w*64 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}

func widenPlain[T Code, W Wide](dst []W, codes []T, base W) {
	for i, code := range codes {
		dst[i] = W(code) + base
	}
}

func compressPlain[T Code, W Wide](dst []W, codes []T, mask []uint64, base W) int {
	n := 0
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			dst[n] = W(codes[w*64+bits.TrailingZeros64(word)]) + base
			n++
		}
	}
	return n
}

func unpackPlain(dst []int32, packed []byte, width int) (largest uint32) {
	for i := range dst {
		at := i * width
		var word uint64
		if rest := packed[at/8:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest)
		} else {
			for j, b := range rest {
				word |= uint64(b) << (8 * j)
			}
		}
		value := uint32(word >> (at % 8) & (1<<width - 1))
		dst[i] = int32(value)
		largest = max(largest, value)
	}
	return largest
}

// spreadPlain fills the rows of out from first on, and returns how many values are left for those before.
func spreadPlain[T int32 | int64](out, dense []T, valid []uint64, first int) (left int) {
	left = len(dense)
	for i := len(out) - 1; i >= first; i-- {
		out[i] = dense[max(left-1, 0)]
		left -= int(valid[i>>6] >> (i & 63) & 1)
	}
	return left
}
