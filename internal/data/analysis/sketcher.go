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
	// recent has the last integer that was added of those with the same low bits.
	recent *[recentValues]int64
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

// recentValues is how many integers a sketcher remembers, so that it need not hash them again.
const recentValues = 1 << 11

// addIntegers is addVector for a flat vector of integers, or of numerics with one scale.
func (s *sketcher) addIntegers(v *vector.Vector) {
	if s.recent == nil {
		s.recent = new([recentValues]int64)
		s.recent[0] = 1 // Only here is zero a value that belongs in the slot.
	}
	length := 8
	if v.Type.Kind == types.KindInt4 || v.Type.Kind == types.KindDate {
		length = 4
	}
	isNumeric := v.Layout == types.LayoutScaled
	for i, value := range v.Ints[:v.Len] {
		slot := &s.recent[value&(recentValues-1)]
		if *slot == value || v.Valid != nil && v.IsNull(i) {
			continue
		}
		*slot = value
		word := uint64(value)
		if isNumeric {
			length = decimalLength(value)
			word = bits.ReverseBytes64(word) >> (64 - 8*length)
		}
		if hash := hashWord(word, length) >> 1; hash < s.limit {
			s.addHash(hash)
		}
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
