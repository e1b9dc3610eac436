package sketch

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// Integers is an exact set. The zero value is empty.
//
// Its bytes are the format number, the count of members outside 0 to 2^32-1 and then those in order, all as varints, and
// last the other members as a Roaring bitmap in its portable format.
type Integers struct {
	small *roaring.Bitmap
	// large is apart because a bitmap of 64 bits grows in quadratic time if its members are scattered.
	large map[int64]struct{}
	// smallBytes estimates the size of small from above.
	smallBytes int
}

const (
	integersFormat = 1
	// These are what a member takes at most: in a bitmap's container of its own, and in a map.
	bytesPerContainer, bytesPerLarge = 64, 32
	// measuredEvery is how far smallBytes may grow before it is measured.
	measuredEvery = 1 << 16
)

// Add puts a value in the set.
func (s *Integers) Add(value int64) {
	if value < 0 || value > math.MaxUint32 {
		if s.large == nil {
			s.large = map[int64]struct{}{}
		}
		s.large[value] = struct{}{}
		return
	}
	if s.small == nil {
		s.small = roaring.New()
	}
	if s.small.CheckedAdd(uint32(value)) {
		s.grow(bytesPerContainer)
	}
}

// grow notes that small may have grown. Measuring it takes a step for each container, so that is done seldom.
func (s *Integers) grow(bytes int) {
	before := s.smallBytes
	s.smallBytes += bytes
	if s.smallBytes/measuredEvery > before/measuredEvery {
		s.smallBytes = int(s.small.GetSizeInBytes()) + bytesPerContainer*int(s.small.Stats().Containers)
		s.smallBytes += measuredEvery - s.smallBytes%measuredEvery
	}
}

// Merge adds the members of another set.
func (s *Integers) Merge(other *Integers) {
	for value := range other.large {
		s.Add(value)
	}
	if other.small == nil {
		return
	}
	if s.small == nil {
		s.small = roaring.New()
	}
	s.small.Or(other.small)
	s.grow(other.smallBytes)
}

// Count returns the number of members.
func (s *Integers) Count() int64 {
	if s.small == nil {
		return int64(len(s.large))
	}
	return int64(len(s.large)) + int64(s.small.GetCardinality())
}

// Size estimates the bytes that the set points to.
func (s *Integers) Size() int { return s.smallBytes + bytesPerLarge*len(s.large) }

// AppendBinary implements encoding.BinaryAppender.
func (s *Integers) AppendBinary(dst []byte) ([]byte, error) {
	dst = binary.AppendVarint(append(dst, integersFormat), int64(len(s.large)))
	for _, value := range slices.Sorted(maps.Keys(s.large)) {
		dst = binary.AppendVarint(dst, value)
	}
	if s.small == nil {
		return dst, nil
	}
	bitmap, err := s.small.ToBytes()
	return append(dst, bitmap...), err
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (s *Integers) UnmarshalBinary(data []byte) error {
	*s = Integers{}
	if len(data) == 0 || data[0] != integersFormat {
		return errFormat
	}
	count, length := binary.Varint(data[1:])
	for data = data[1:]; length > 0 && count > 0; count-- {
		data = data[length:]
		var value int64
		value, length = binary.Varint(data)
		s.Add(value)
	}
	if length <= 0 || count < 0 {
		return errFormat
	}
	if len(data) == length {
		return nil
	}
	s.small = roaring.New()
	s.smallBytes = bytesPerContainer + 2*len(data)
	if s.small.UnmarshalBinary(data[length:]) != nil {
		return errFormat
	}
	return nil
}
