package hashtable

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// A key's words are packed into two integers, the lanes, which a slot holds in full. Each column is one digit of a
// mixed-radix number: the lane is the sum of (word - column.low) * column.stride over its columns.
//
//	| first lane, 64 bits: the widest columns, or one raw word | second lane, 32 bits: the rest |
//
// A table whose keys need more is wide. Its first lane is then a hash, and keys are compared by column.

// packing is a batch of packed keys. second is not filled in while the table uses its direct array.
type packing struct{ first, second []uint64 }

// home returns a hash whose top bits are the key's first slot.
func home(first, second uint64) uint64 { return (first + second*nullHash) * multiplier }

func (t *Table) pack(encoders []encoder, n int, out *packing) {
	t.packLanes(encoders, n, out)
	if t.ranks != nil {
		t.ranks.index(out.first)
	}
}

func (t *Table) packLanes(encoders []encoder, n int, out *packing) {
	out.first = sized(out.first, n)
	if t.direct == nil {
		out.second = sized(out.second, n)
		clear(out.second)
	}
	if len(encoders) == 1 && encoders[0].valid == nil && !t.columns[0].raw {
		low := t.columns[0].low
		span := t.columns[0].span
		first := out.first
		for i, word := range encoders[0].words[:n] {
			first[i] = min(uint64(word-low), span)
		}
		return
	}
	clear(out.first)
	for k := range t.columns {
		c, e := &t.columns[k], &encoders[k]
		switch {
		case t.wide:
			for i, word := range e.words[:n] {
				if e.isNull(i) {
					word = nullHash
				}
				out.first[i] = mix(out.first[i] ^ uint64(word))
			}
		case c.raw:
			c.packRaw(e, out)
		case c.inSecondLane:
			c.addDigits(e, out.second)
		default:
			c.addDigits(e, out.first)
		}
	}
}

func (c *column) addDigits(e *encoder, lane []uint64) {
	words := e.words[:len(lane)]
	low := c.low
	span := c.span
	stride := c.stride
	for i, word := range words {
		lane[i] += min(uint64(word-low), span) * stride
	}
	for i := range e.valid.Zeros(len(lane)) {
		lane[i] += (span + 1 - min(uint64(words[i]-low), span)) * stride
	}
}

// packRaw gives the word the whole first lane, and marks NULL in the lowest bit of the second.
func (c *column) packRaw(e *encoder, out *packing) {
	first := out.first
	for i, word := range e.words[:len(first)] {
		first[i] = uint64(word)
	}
	for i := range e.valid.Zeros(len(first)) {
		first[i] = 0
		out.second[i]++
	}
}

// cautiousGrowths is how many times a column's range grows by only a sixteenth, which is enough for keys that come in
// random order. After that it at least doubles, so that the table is rebuilt only a few times.
const cautiousGrowths = 3

// cover widens the ranges to hold the words of the encoders, and reports whether any changed.
func (t *Table) cover(encoders []encoder) (changed bool) {
	for k := range t.columns {
		c, e := &t.columns[k], &encoders[k]
		if c.raw {
			continue
		}
		low, high := vector.Bounds(e.words, e.valid)
		if low > high || uint64(low-c.low) < c.span && uint64(high-c.low) < c.span {
			continue
		}
		changed = true
		if c.span > 0 {
			oldHigh := c.low + int64(c.span-1)
			slack := int64(c.span)
			c.growths++
			if c.growths <= cautiousGrowths {
				slack /= 16
			} else if t.slots != nil && t.len > cachedSlots && c.span < 1<<32 {
				// A table of slots takes no more memory for a wider range, while a rebuild costs a cache miss for each
				// key.
				slack *= 15
			}
			low = min(low, c.low)
			if low < c.low && c.low > math.MinInt64+slack {
				low = min(low, c.low-slack)
			}
			high = max(high, oldHigh)
			if high > oldHigh && oldHigh < math.MaxInt64-slack {
				high = max(high, oldHigh+slack)
			}
		}
		c.low = low
		c.span = uint64(high-low) + 1
		c.raw = uint64(high-low) >= 1<<61
	}
	return changed
}

// setStrides gives each column its lane and stride, or makes the table wide if they do not fit. It returns the number
// of possible packed values, which is the length of a direct array, or MaxUint64 if one lane is too few.
func (t *Table) setStrides() (domain uint64) {
	columns := make([]*column, len(t.columns))
	for k := range columns {
		columns[k] = &t.columns[k]
	}
	slices.SortStableFunc(columns, func(a, b *column) int { return cmp.Compare(b.span, a.span) })
	first := uint64(1)
	second := uint64(1)
	if slices.ContainsFunc(columns, func(c *column) bool { return c.raw }) {
		first, second = math.MaxUint64, 2
	}
	raws := 0
	for _, c := range columns {
		overflow, product := bits.Mul64(first, c.span+2)
		c.inSecondLane = overflow != 0
		switch {
		case c.raw:
			raws++
		case !c.inSecondLane:
			c.stride = first
			first = product
		case c.span+2 <= 1<<32/second:
			c.stride = second
			second = second * (c.span + 2)
		default:
			t.wide = true
		}
	}
	t.wide = t.wide || raws > 1
	if t.wide || second > 1 {
		return math.MaxUint64
	}
	return first
}
