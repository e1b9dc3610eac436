package types

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// The functions here work on text eight bytes at a time, in one machine word. On the short strings of a table that is
// several times as fast as the standard library, whose results they give.

const (
	wordBytes = 8
	// lowBits and highBits have the lowest and the highest bit of each byte.
	lowBits  uint64 = 0x0101010101010101
	highBits uint64 = 0x8080808080808080
)

// wordAt compiles to one load.
func wordAt(s string, at int) uint64 {
	s = s[at : at+wordBytes]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Index is strings.Index. It looks for the first and the last byte of part together, at eight places at once.
func Index(s, part string) int {
	// A longer text is left to the library, which has a guard against quadratic time.
	const mostPlaces = 256
	places := len(s) - len(part) + 1
	if len(part) < 2 || places < wordBytes || places > mostPlaces {
		return strings.Index(s, part)
	}
	last := len(part) - 1
	firsts := lowBits * uint64(part[0])
	lasts := lowBits * uint64(part[last])
	for next := 0; next < places; next += wordBytes {
		at := min(next, places-wordBytes)
		differences := (wordAt(s, at) ^ firsts) | (wordAt(s, at+last) ^ lasts)
		// This marks every byte that is zero, and perhaps some after one.
		for zeros := (differences - lowBits) &^ differences & highBits; zeros != 0; zeros &= zeros - 1 {
			if start := at + bits.TrailingZeros64(zeros)/8; s[start:start+len(part)] == part {
				return start
			}
		}
	}
	return -1
}

// CountCharacters is utf8.RuneCountInString.
func CountCharacters(s string) int {
	if len(s) < wordBytes {
		return utf8.RuneCountInString(s)
	}
	for next := 0; next < len(s); next += wordBytes {
		if at := min(next, len(s)-wordBytes); wordAt(s, at)&highBits != 0 {
			return at + utf8.RuneCountInString(s[at:])
		}
	}
	return len(s)
}

// AppendLower appends strings.ToLower(s).
func AppendLower(dst []byte, s string) []byte { return appendInCase(dst, s, 'A', strings.ToLower) }

// AppendUpper appends strings.ToUpper(s).
func AppendUpper(dst []byte, s string) []byte { return appendInCase(dst, s, 'a', strings.ToUpper) }

// appendInCase changes the case of the 26 letters from a on. It hands a text that is not ASCII to general.
func appendInCase(dst []byte, s string, a byte, general func(string) string) []byte {
	const letters, caseBit = 26, 'a' - 'A'
	dst = slices.Grow(dst, len(s))
	out := dst[len(dst) : len(dst)+len(s)]
	var seen uint64
	if len(s) < wordBytes {
		for i, c := range []byte(s) {
			seen |= uint64(c)
			if c-a < letters {
				c ^= caseBit
			}
			out[i] = c
		}
	} else {
		// The first sum sets the high bit of each byte from a on, and the second that of each byte past z.
		fromA := lowBits * uint64(utf8.RuneSelf-a)
		pastZ := fromA - lowBits*letters
		for next := 0; next < len(s); next += wordBytes {
			at := min(next, len(s)-wordBytes)
			word := wordAt(s, at)
			seen |= word
			isLetter := (word + fromA) &^ (word + pastZ) & highBits
			binary.LittleEndian.PutUint64(out[at:], word^isLetter/(utf8.RuneSelf/caseBit))
		}
	}
	if seen&highBits != 0 {
		return append(dst, general(s)...)
	}
	return dst[:len(dst)+len(s)]
}
