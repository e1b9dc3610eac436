package sketch

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Quantiles is a histogram of floats, whose buckets are as narrow as they can be while at most 1,024 are in use. The
// zero value has seen none.
//
// A value is held as a word that sorts as it does. Words that agree but for their last shift bits share a bucket, so a
// bucket's width is in proportion to its values. Up to 1,024 different values are held exactly.
type Quantiles struct {
	// buckets is an open-addressed table, in which a count of 0 marks a free slot.
	buckets []bucket
	used    int32
	shift   uint8
}

type bucket struct{ Least, Greatest, Count int64 }

const (
	maxBuckets  = 1024
	bucketBytes = 24
)

// wordOf makes NaN the greatest value, and -0 the same as 0.
func wordOf(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	word := int64(math.Float64bits(f + 0))
	return word ^ word>>63&math.MaxInt64
}

func floatOf(word int64) float64 { return math.Float64frombits(uint64(word ^ word>>63&math.MaxInt64)) }

// Add counts a value.
func (q *Quantiles) Add(f float64) {
	word := wordOf(f)
	q.add(bucket{word, word, 1})
}

func (q *Quantiles) add(b bucket) {
	if len(q.buckets) == 0 {
		q.buckets = make([]bucket, 2)
	}
	shift := q.shift % 64
	key := b.Least >> shift
	mask := len(q.buckets) - 1
	for slot := int(uint64(key) * 0x9e3779b97f4a7c15 >> (64 - bits.Len(uint(mask)))); ; slot++ {
		held := &q.buckets[slot&mask]
		if held.Count == 0 {
			*held = b
			q.noteNewBucket()
			return
		}
		if held.Least>>shift == key {
			held.Least = min(held.Least, b.Least)
			held.Greatest = max(held.Greatest, b.Greatest)
			held.Count += b.Count
			return
		}
	}
}

func (q *Quantiles) noteNewBucket() {
	q.used++
	if q.used > maxBuckets {
		q.rebuild(len(q.buckets), q.nextShift())
	} else if 2*int(q.used) > len(q.buckets) {
		q.rebuild(2*len(q.buckets), q.shift)
	}
}

// nextShift returns the shift to try when there are too many buckets. From exact values, it goes straight to the first
// shift that joins two of them.
func (q *Quantiles) nextShift() uint8 {
	if q.shift > 0 {
		return q.shift + 1
	}
	sorted := q.sorted()
	least := 64
	for i := range sorted[1:] {
		least = min(least, bits.Len64(uint64(sorted[i].Least^sorted[i+1].Least)))
	}
	return uint8(least)
}

func (q *Quantiles) rebuild(slots int, shift uint8) {
	rebuilt := Quantiles{buckets: make([]bucket, slots), shift: shift}
	rebuilt.Merge(q)
	*q = rebuilt
}

// Merge adds the values of another sketch.
func (q *Quantiles) Merge(other *Quantiles) {
	if q.shift < other.shift {
		q.rebuild(len(other.buckets), other.shift)
	}
	for _, b := range other.buckets {
		if b.Count > 0 {
			q.add(b)
		}
	}
}

// Size returns the bytes that the sketch points to.
func (q *Quantiles) Size() int { return bucketBytes * len(q.buckets) }

func (q *Quantiles) sorted() []bucket {
	sorted := slices.DeleteFunc(slices.Clone(q.buckets), func(b bucket) bool { return b.Count == 0 })
	slices.SortFunc(sorted, func(a, b bucket) int { return cmp.Compare(a.Least, b.Least) })
	return sorted
}

// Ranks returns the number of values, and a function that estimates the one of a rank, counted from 0. It takes a
// bucket's values to be evenly spread from the least to the greatest.
func (q *Quantiles) Ranks() (count int, at func(rank int) float64) {
	sorted := q.sorted()
	ends := make([]int, len(sorted))
	for i, b := range sorted {
		count += int(b.Count)
		ends[i] = count
	}
	return count, func(rank int) float64 {
		i, _ := slices.BinarySearch(ends, rank+1)
		b := sorted[i]
		above := ends[i] - 1 - rank
		least := floatOf(b.Least)
		greatest := floatOf(b.Greatest)
		switch width := greatest - least; {
		case above == 0:
			return greatest
		case int64(above) == b.Count-1 || math.IsNaN(width) || math.IsInf(width, 0):
			return least
		default:
			return greatest - float64(width*(float64(above)/float64(b.Count-1)))
		}
	}
}

// AppendBinary implements encoding.BinaryAppender.
func (q *Quantiles) AppendBinary(dst []byte) ([]byte, error) {
	dst = append(dst, bucketsFormat, q.shift)
	for _, b := range q.sorted() {
		for _, word := range [...]int64{b.Least, b.Greatest, b.Count} {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(word))
		}
	}
	return dst, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (q *Quantiles) UnmarshalBinary(data []byte) error {
	if len(data)%bucketBytes != 2 || data[0] != bucketsFormat || data[1] >= 64 {
		return errFormat
	}
	slots := 2 << bits.Len(uint(min(len(data)/bucketBytes, maxBuckets-1)))
	*q = Quantiles{shift: data[1], buckets: make([]bucket, slots)}
	for stored := range slices.Chunk(data[2:], bucketBytes) {
		word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(stored[8*i:])) }
		b := bucket{Least: word(0), Greatest: word(1), Count: word(2)}
		if b.Count <= 0 || b.Least > b.Greatest || b.Least>>data[1] != b.Greatest>>data[1] {
			return errFormat
		}
		q.add(b)
	}
	return nil
}
