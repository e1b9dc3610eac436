package types

import (
	"encoding/binary"
	"math/bits"
)

// The writers here make most of the bytes of a large result, so they fill their output in place.

// digitPairs has the two digits of each number below 100, the first in the low byte.
var digitPairs = func() (pairs [100]uint16) {
	for n := range pairs {
		pairs[n] = uint16('0'+n/10) | uint16('0'+n%10)<<8
	}
	return pairs
}()

func putTwo(dst []byte, n uint64) { binary.LittleEndian.PutUint16(dst, digitPairs[n]) }

// digitCount returns the number of decimal digits in n, or 0 for 0. n must be at most 2^63.
func digitCount(n uint64) int {
	count := bits.Len64(n) * 1233 >> 12 // 1233/4096 is about log10(2).
	if count < len(Pow10) && n >= uint64(Pow10[count]) {
		count++
	}
	return count
}

// appendPadded appends n with at least width digits, and at least one. It may overwrite dst's spare capacity.
func appendPadded(dst []byte, n uint64, width int) []byte {
	count := max(digitCount(n), width, 1)
	if count > wordBytes {
		dst = appendPadded(dst, n/1e8, count-wordBytes)
		n %= 1e8
		count = wordBytes
	}
	end := len(dst) + count
	return binary.LittleEndian.AppendUint64(dst, eightDigits(n)>>(8*(wordBytes-count)))[:end]
}

// eightDigits returns the digits of a number below 10^8, the first in the low byte. It cuts the number in two, both halves
// in two again, and then all four, with no branch. Each multiplication and shift is a division by 100 or by 10.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := hundreds | (fours-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x000f000f000f000f
	return tens | (pairs-10*tens)<<8 | '0'*lowBits
}

// AppendScaled appends the text of unscaled × 10^-scale.
func AppendScaled(dst []byte, unscaled int64, scale int) []byte {
	if unscaled < 0 {
		dst = append(dst, '-')
	}
	dst = appendPadded(dst, magnitude(unscaled), scale+1)
	if scale == 0 {
		return dst
	}
	dst = append(dst, 0)
	fraction := dst[len(dst)-scale-1:]
	for i := scale; i > 0; i-- {
		fraction[i] = fraction[i-1]
	}
	fraction[0] = '.'
	return dst
}

// appendShortFloat is a fast path for a double that stands for a decimal of at most four places and fifteen digits, as
// prices and measurements do. Only one such decimal rounds to a given double, so it is the right text.
func appendShortFloat(dst []byte, f float64) (_ []byte, ok bool) {
	n, scale := int64(f*1e4+0.5), 4
	if f < 0 {
		n = int64(f*1e4 - 0.5)
	}
	if n == 0 || magnitude(n) >= 1e15 || float64(n)/1e4 != f {
		return dst, false
	}
	for ; scale > 0 && n%10 == 0; scale-- {
		n /= 10
	}
	return AppendScaled(dst, n, scale), true
}

// appendPlainTimestamp writes the date and the time of the years 1 to 9999.
func appendPlainTimestamp(dst []byte, micros int64) (_ []byte, ok bool) {
	days := FloorDiv(micros, MicrosPerDay)
	year, month, day := Civil(days)
	if year < 1 || year > 9999 {
		return dst, false
	}
	clock := uint64(micros - days*MicrosPerDay)
	seconds := clock / 1e6
	dst = append(dst, "0000-00-00 00:00:00"...)
	out := dst[len(dst)-19:][:19]
	putTwo(out, uint64(year)/100)
	putTwo(out[2:], uint64(year)%100)
	putTwo(out[5:], uint64(month))
	putTwo(out[8:], uint64(day))
	putTwo(out[11:], seconds/3600)
	putTwo(out[14:], seconds/60%60)
	putTwo(out[17:], seconds%60)
	return appendFraction(dst, int(clock%1e6)), true
}
