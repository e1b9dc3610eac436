package hashtable

import (
	"math"
	"math/bits"
)

// pack combines each row's words into one: exactly, unless the table is wide, where it is a hash.
func (t *Table) pack(encoders []encoder, packed []uint64) {
	if len(encoders) != 1 {
		clear(packed)
	}
	for k := range t.columns {
		c, e := &t.columns[k], &encoders[k]
		words, low, span, stride := e.words[:len(packed)], c.low, c.span, c.stride
		switch {
		case t.wide && len(encoders) == 1:
			for i, word := range words {
				if packed[i] = uint64(word); e.isNull(i) {
					packed[i] = nullHash
				}
			}
		case t.wide:
			for i, word := range words {
				if e.isNull(i) {
					word = nullHash
				}
				packed[i] = mix(packed[i] ^ uint64(word))
			}
		case e.nulls != nil:
			if len(encoders) == 1 {
				clear(packed)
			}
			for i, null := range e.nulls[:len(words)] {
				code := min(uint64(words[i]-low), span)
				if null {
					code = span + 1
				}
				packed[i] += code * stride
			}
		case len(encoders) == 1:
			for i, word := range words {
				packed[i] = min(uint64(word-low), span)
			}
		default:
			for i, word := range words {
				packed[i] += min(uint64(word-low), span) * stride
			}
		}
	}
}

// cover widens the ranges to hold the words of the encoders, and reports whether any changed.
// A range that must grow at least doubles, so that the table is rebuilt only a few times.
func (t *Table) cover(encoders []encoder) (changed bool) {
	for k := range t.columns {
		c, e := &t.columns[k], &encoders[k]
		low, high := bounds(e.words, e.nulls)
		if low > high || uint64(low-c.low) < c.span && uint64(high-c.low) < c.span {
			continue
		}
		changed = true
		if c.span > 0 {
			oldHigh, slack := c.low+int64(c.span-1), int64(min(c.span, 1<<60))
			if low = min(low, c.low); low < c.low && c.low > math.MinInt64+slack {
				low = min(low, c.low-slack)
			}
			if high = max(high, oldHigh); high > oldHigh && oldHigh < math.MaxInt64-slack {
				high = max(high, oldHigh+slack)
			}
		}
		c.low, c.span = low, uint64(high-low)+1
		t.wide = t.wide || uint64(high-low) >= 1<<63
	}
	return changed
}

func bounds(words []int64, nulls []bool) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for i, word := range words {
		if nulls == nil || !nulls[i] {
			low, high = min(low, word), max(high, word)
		}
	}
	return low, high
}

// setStrides returns how many packed values there are. It makes the table wide if they overflow.
func (t *Table) setStrides() (domain uint64) {
	domain = 1
	for k := range t.columns {
		var overflow uint64
		t.columns[k].stride = domain
		if overflow, domain = bits.Mul64(domain, t.columns[k].span+2); overflow != 0 {
			t.wide = true
		}
	}
	return domain
}
