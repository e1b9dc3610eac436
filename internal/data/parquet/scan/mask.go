package scan

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// A selection has a bit for each row of a window, or of part of one. Its bits past the last row are clear.

// take finds where a batch that starts at from should end: at the furthest point with at most limit bits set, or at the
// end of a 64-bit word if that is not much earlier. count is the number of bits set in [from, to).
func take(m vector.Bitmap, from, limit int) (to, count int) {
	for to = from; to < 64*len(m); to = (to/64 + 1) * 64 {
		word := m[to/64] >> (to % 64)
		if n := bits.OnesCount64(word); count+n <= limit {
			count += n
			continue
		}
		if count > 0 && count >= limit-limit/8 {
			break
		}
		for ; count < limit; count++ {
			word &= word - 1
		}
		return to + bits.TrailingZeros64(word), count
	}
	return to, count
}

// firstWord skips the words that have no bit set at or after from. No bit is set between from and the position returned.
func firstWord(m vector.Bitmap, from int) int {
	for from < 64*len(m) && m[from/64]>>(from%64) == 0 {
		from = (from/64 + 1) * 64
	}
	return from
}
