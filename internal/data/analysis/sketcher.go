package analysis

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// sketcher adds values to a sketch in Iceberg's binary form, so that other engines can merge it with theirs.
type sketcher struct {
	*theta
	buffer []byte
	// added marks the entries of the last dictionary that the sketch has had.
	dictionary *vector.Vector
	added      []bool
	// marks has a bit for each integer from low on. Those that are marked have yet to be hashed, which for values
	// that repeat is far less work than hashing each row's. It covers at most mostSpan integers.
	marks    []uint64
	low      int64
	mostSpan uint64
	// kind is that of the integers.
	kind types.Kind
}

func (s *sketcher) addVector(v *vector.Vector) {
	if v.Dict == nil && (v.Layout == types.LayoutInt || v.Layout == types.LayoutScaled) {
		s.addIntegers(v)
		return
	}
	if v.Dict != nil && v.Dict != s.dictionary {
		s.dictionary = v.Dict
		s.added = make([]bool, v.Dict.Len)
	}
	for i := range v.Len {
		if v.IsNull(i) || v.Dict != nil && s.added[v.Codes[i]] {
			continue
		}
		if v.Dict != nil {
			s.added[v.Codes[i]] = true
		}
		s.buffer = appendValue(s.buffer[:0], v, i)
		s.add(s.buffer)
	}
}

// addIntegers is addVector for a flat vector of integers, or of numerics with one scale.
func (s *sketcher) addIntegers(v *vector.Vector) {
	s.kind = v.Type.Kind
	values := v.Ints[:v.Len]
	if !mark(s.marks, s.low, values, v.Valid) {
		return
	}
	if s.cover(vector.Bounds(values, v.Valid)) {
		mark(s.marks, s.low, values, v.Valid)
		return
	}
	for i, value := range values {
		if !v.IsNull(i) && (i == 0 || value != values[i-1] || v.IsNull(i-1)) {
			s.addInteger(value)
		}
	}
}

// mark sets the bits of some values, of which valid may be nil. It stops at one that has no bit, and reports that.
func mark(marks []uint64, low int64, values []int64, valid vector.Bitmap) (isOutside bool) {
	for i, value := range values {
		if valid != nil && valid.Bit(i) == 0 {
			continue
		}
		offset := uint64(value - low)
		if offset/64 >= uint64(len(marks)) {
			return true
		}
		marks[offset/64] |= 1 << (offset % 64)
	}
	return false
}

// cover makes the marks include a range, unless that would make them too many.
func (s *sketcher) cover(low, high int64) bool {
	const safe = 1 << 61
	if low < -safe || high > safe {
		return false
	}
	if s.marks != nil {
		low = min(low, s.low)
		high = max(high, s.low+int64(64*len(s.marks))-1)
	}
	// A margin on each side makes it rare that they must grow again.
	margin := (high-low)/2 + 64
	if uint64(high-low+2*margin) > s.mostSpan {
		return false
	}
	s.flush()
	s.low = low - margin
	s.marks = make([]uint64, (high+margin-s.low)/64+1)
	return true
}

// flush hashes the integers that are marked.
func (s *sketcher) flush() {
	for i, word := range s.marks {
		for ; word != 0; word &= word - 1 {
			s.addInteger(s.low + int64(64*i+bits.TrailingZeros64(word)))
		}
	}
	s.marks = nil
}

func (s *sketcher) addInteger(value int64) {
	word := uint64(value)
	length := 8
	switch s.kind {
	case types.KindInt4, types.KindDate:
		length = 4
	case types.KindNumeric:
		length = decimalLength(value)
		word = bits.ReverseBytes64(word) >> (64 - 8*length)
	}
	if hash := hashWord(word, length) >> 1; hash < s.limit {
		s.addHash(hash)
	}
}

// decimalLength returns the fewest bytes that hold a numeric's digits.
func decimalLength(unscaled int64) int { return bits.Len64(uint64(unscaled^unscaled>>63))/8 + 1 }

// hashWord is the first half of MurmurHash3 with thetaSeed, of the lowest 1 to 8 bytes of a word.
func hashWord(word uint64, length int) uint64 {
	word &= math.MaxUint64 >> (64 - 8*length)
	low := thetaSeed ^ bits.RotateLeft64(word*0x87c37b91114253d5, 31)*0x4cf5ad432745937f ^ uint64(length)
	high := thetaSeed ^ uint64(length)
	low += high
	high += low
	return avalanche(low) + avalanche(high)
}

func avalanche(word uint64) uint64 {
	word = (word ^ word>>33) * 0xff51afd7ed558ccd
	word = (word ^ word>>33) * 0xc4ceb9fe1a85ec53
	return word ^ word>>33
}

func appendValue(dst []byte, v *vector.Vector, i int) []byte {
	switch v.Type.Kind {
	case types.KindBool:
		return append(dst, byte(v.Bools.Bit(i)))
	case types.KindInt4, types.KindDate:
		return binary.LittleEndian.AppendUint32(dst, uint32(v.Ints[i]))
	case types.KindFloat4:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i])))
	case types.KindFloat8:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[i]))
	case types.KindNumeric:
		d, length := v.Decimal(i), 0
		if small, ok := d.Unscaled(); ok {
			length = decimalLength(small)
		}
		return parquet.AppendDecimal(dst, d, length)
	}
	if v.Layout == types.LayoutInt {
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[i]))
	}
	return append(dst, v.String(i)...)
}
