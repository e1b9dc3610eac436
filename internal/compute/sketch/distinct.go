package sketch

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Distinct is a HyperLogLog sketch of hashes. The zero value has seen none.
//
// While there are few hashes it keeps the first 31 bits of each, which counts them almost exactly. After that it has
// 4,096 registers, which give a standard error of 1.6%. A register is chosen by a hash's first 12 bits, and holds the
// highest rank seen: the position of the first set bit among the others.
type Distinct struct {
	// prefixes is an open-addressed set of packed hashes, in which 0 marks a free slot.
	prefixes  []uint32
	count     int
	registers *[registerCount]uint8
}

const (
	indexBits     = 12
	registerCount = 1 << indexBits
	maxRank       = 64 - indexBits + 1
	// maxPrefixes makes the set, which is at most half full, as large as the registers.
	maxPrefixes = registerCount / 8
)

// StandardError is that of an estimate, as a fraction of the count: 1.04 over the root of the number of registers.
const StandardError = 1.04 / (1 << (indexBits / 2))

func split(hash uint64) (index uint32, rank uint8) {
	return uint32(hash >> (64 - indexBits)), uint8(bits.LeadingZeros64(hash<<indexBits|1<<(indexBits-1))) + 1
}

// pack shortens a hash so that its index and rank can still be told. The lowest bit says whether the result is the
// hash's first 31 bits or, if those have no bit set after the index, the index and the rank.
func pack(hash uint64) uint32 {
	if prefix := uint32(hash>>32) &^ 1; prefix<<indexBits != 0 {
		return prefix
	}
	index, rank := split(hash)
	return index<<(32-indexBits) | uint32(rank)<<1 | 1
}

func unpack(packed uint32) (index uint32, rank uint8) {
	if packed&1 == 0 {
		return split(uint64(packed) << 32)
	}
	return packed >> (32 - indexBits), uint8(packed >> 1)
}

// Add counts a hash, all of whose bits must be well mixed.
func (d *Distinct) Add(hash uint64) {
	if d.registers == nil {
		d.addPacked(pack(hash))
		return
	}
	d.raise(split(hash))
}

func (d *Distinct) raise(index uint32, rank uint8) {
	register := &d.registers[index%registerCount]
	*register = max(*register, rank)
}

func (d *Distinct) addPacked(packed uint32) {
	if d.registers != nil {
		d.raise(unpack(packed))
		return
	}
	if d.prefixes == nil {
		d.prefixes = make([]uint32, 4)
	}
	mask := uint32(len(d.prefixes) - 1)
	slot := (packed>>1 ^ packed>>(32-indexBits)) & mask
	for d.prefixes[slot] != 0 && d.prefixes[slot] != packed {
		slot = (slot + 1) & mask
	}
	if d.prefixes[slot] == packed {
		return
	}
	d.prefixes[slot] = packed
	d.count++
	if d.count > maxPrefixes {
		d.moveTo(Distinct{registers: new([registerCount]uint8)})
	} else if 2*d.count > len(d.prefixes) {
		d.moveTo(Distinct{prefixes: make([]uint32, 2*len(d.prefixes))})
	}
}

// moveTo puts the hashes into a larger sketch that is empty, which then takes d's place.
func (d *Distinct) moveTo(larger Distinct) {
	larger.Merge(d)
	*d = larger
}

// Merge adds the hashes of another sketch.
func (d *Distinct) Merge(other *Distinct) {
	for _, packed := range other.prefixes {
		if packed != 0 {
			d.addPacked(packed)
		}
	}
	if other.registers == nil {
		return
	}
	if d.registers == nil {
		d.moveTo(Distinct{registers: new([registerCount]uint8)})
	}
	for i, rank := range other.registers {
		d.registers[i] = max(d.registers[i], rank)
	}
}

// Size returns the bytes that the sketch points to.
func (d *Distinct) Size() int {
	if d.registers != nil {
		return registerCount
	}
	return 4 * len(d.prefixes)
}

// Estimate uses Otmar Ertl's improved estimator, which needs no table of corrections. It leaves out that estimator's
// term for full registers, which matters only near 2^64 values.
func (d *Distinct) Estimate() int64 {
	if d.registers == nil {
		return int64(d.count)
	}
	var histogram [maxRank + 1]int
	for _, rank := range d.registers {
		histogram[rank]++
	}
	sum := 0.0
	for _, count := range slices.Backward(histogram[1:]) {
		sum = (sum + float64(count)) / 2
	}
	empty := float64(histogram[0]) / registerCount
	correction := empty
	for weight := 1.0; empty > 1e-18 && empty < 1; weight *= 2 {
		empty *= empty
		correction += float64(empty * weight)
	}
	sum += float64(registerCount * correction)
	return int64(math.Round(registerCount * registerCount / (2 * math.Ln2) / sum))
}

// The formats of a stored sketch, which are its first byte.
const (
	// prefixesFormat is followed by the packed hashes in ascending order, as little-endian words of 32 bits.
	prefixesFormat = 1
	// registersFormat is followed by a byte for each register.
	registersFormat = 2
	// bucketsFormat is followed by a Quantiles' shift, and then by its buckets in order. Each is three little-endian
	// words of 64 bits: its least value, its greatest and its count.
	bucketsFormat = 3
)

var errFormat = pgerr.New(pgerr.DataCorrupted, "a stored sketch is damaged, or has a format that this release does not know")

// AppendBinary implements encoding.BinaryAppender.
func (d *Distinct) AppendBinary(dst []byte) ([]byte, error) {
	if d.registers != nil {
		return append(append(dst, registersFormat), d.registers[:]...), nil
	}
	sorted := slices.Sorted(slices.Values(d.prefixes))
	return binary.Append(append(dst, prefixesFormat), binary.LittleEndian, sorted[len(sorted)-d.count:])
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (d *Distinct) UnmarshalBinary(data []byte) error {
	*d = Distinct{}
	switch {
	case len(data) == 1+registerCount && data[0] == registersFormat && slices.Max(data[1:]) <= maxRank:
		d.registers = (*[registerCount]uint8)(slices.Clone(data[1:]))
		return nil
	case len(data)%4 != 1 || data[0] != prefixesFormat:
		return errFormat
	}
	for word := range slices.Chunk(data[1:], 4) {
		packed := binary.LittleEndian.Uint32(word)
		if _, rank := unpack(packed); packed == 0 || rank > maxRank {
			return errFormat
		}
		d.addPacked(packed)
	}
	return nil
}
