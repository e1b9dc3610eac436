package parquet

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// appendRuns appends values of width bits each, in the hybrid of repeated and bit-packed runs. A bit-packed run holds
// groups of eight values. Only a long repetition gets a run of its own, since each run costs a reader time.
func appendRuns[T int16 | uint32](dst []byte, values []T, width int) []byte {
	const leastRepeats = 32
	start := 0
	for at := 0; at+leastRepeats <= len(values); {
		value, end := values[at], at+1
		if values[at+leastRepeats-1]^value|values[at+leastRepeats/2]^value|values[at+1]^value == 0 {
			for end < len(values) && values[end] == value {
				end++
			}
		}
		if end-at < leastRepeats {
			at += 8
			continue
		}
		dst = appendRepeated(appendPacked(dst, values[start:at], width), uint32(value), end-at, width)
		start, at = end, end
	}
	return appendPacked(dst, values[start:], width)
}

func appendRepeated(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked[T int16 | uint32](dst []byte, values []T, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	end := len(dst) + groups*width
	dst = slices.Grow(dst, groups*width+8)
	out := dst[len(dst) : end+8]
	var word uint64
	var held, at uint
	for _, value := range values {
		word |= uint64(value) << (held & 63)
		held += uint(width)
		binary.LittleEndian.PutUint64(out[at:], word)
		at += held >> 3
		word >>= held & 56
		held &= 7
	}
	clear(out[at+1:])
	return dst[:end]
}

// appendBits appends the first n bits of a bitmap, padded with zeros to whole bytes.
func appendBits(dst []byte, bitmap vector.Bitmap, n int) []byte {
	dst = append(dst, bytesOfWords(bitmap)[:(n+7)/8]...)
	if n%8 != 0 {
		dst[len(dst)-1] &= 1<<(n%8) - 1
	}
	return dst
}

func bytesOfWords[T int64 | uint64](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// appendWords appends the lowest 4 or 8 bytes of each word.
func appendWords(dst []byte, words []int64, width int) []byte {
	dst = memory.Regrow(dst, width*len(words))
	if width == 8 {
		return append(dst, bytesOfWords(words)...)
	}
	for _, word := range words {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
	}
	return dst
}

// appendString appends a string in the plain encoding of a leaf.
func (n *Node) appendString(dst []byte, text string) []byte {
	if n.physical == physicalBytes {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
	}
	return append(dst, text...)
}

// appendSized appends what body appends, after its length.
func appendSized(dst []byte, body func([]byte) []byte) []byte {
	start := len(dst)
	dst = body(append(dst, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
