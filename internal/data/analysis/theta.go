package analysis

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/twmb/murmur3"
)

const (
	// mostEntries gives a relative standard error of 0.8%, and fewestEntries one of 4.4%.
	mostEntries, fewestEntries = 1 << 14, 1 << 9
	// thetaSeed is DataSketches' default, which Iceberg prescribes.
	thetaSeed = 9001
	// slotsPerEntry bounds a sketch's hash table.
	slotsPerEntry = 2
)

// theta is a theta sketch: the hashes that lie below a limit, which falls as they accumulate.
type theta struct {
	// entries is how many hashes the finished sketch has at most. It is a power of two.
	entries int
	limit   uint64
	// slots is a hash table with open addressing, in which 0 is free. count is how many are taken.
	slots []uint64
	count int
}

func newTheta(entries int) *theta {
	const firstSlots = 32
	return &theta{entries: entries, limit: math.MaxInt64, slots: make([]uint64, firstSlots)}
}

// add counts the binary form of a value. As in DataSketches, an empty one does not count.
func (t *theta) add(value []byte) {
	hash, _ := murmur3.SeedSum128(thetaSeed, thetaSeed, value)
	if len(value) > 0 {
		t.addHash(hash >> 1)
	}
}

func (t *theta) addHash(hash uint64) {
	if hash >= t.limit || hash == 0 {
		return
	}
	t.put(hash)
	switch {
	case 4*t.count <= 3*len(t.slots):
	case len(t.slots) < slotsPerEntry*t.entries:
		old := t.slots
		t.slots = make([]uint64, 2*len(old))
		t.refill(old)
	default:
		// Hashes are spread evenly, so this keeps a few more than are needed, with no sort.
		t.limit -= t.limit / 5
		t.refill(t.takeHashes())
	}
}

func (t *theta) put(hash uint64) {
	mask := uint64(len(t.slots) - 1)
	at := hash & mask
	for t.slots[at] != 0 && t.slots[at] != hash {
		at = (at + 1) & mask
	}
	if t.slots[at] == 0 {
		t.slots[at] = hash
		t.count++
	}
}

// refill puts hashes in the slots, which are free. It skips any 0.
func (t *theta) refill(hashes []uint64) {
	t.count = 0
	for _, hash := range hashes {
		if hash != 0 {
			t.put(hash)
		}
	}
}

// takeHashes frees the slots, and returns those of their hashes that lie below the limit.
func (t *theta) takeHashes() []uint64 {
	hashes := make([]uint64, len(t.slots))
	n := 0
	for _, hash := range t.slots {
		hashes[n] = hash
		if hash-1 < t.limit-1 { // A free slot's 0 wraps around.
			n++
		}
	}
	clear(t.slots)
	return hashes[:n]
}

// trim keeps the smallest hashes, and returns them in order.
func (t *theta) trim() []uint64 {
	sorted := t.takeHashes()
	slices.Sort(sorted)
	if len(sorted) > t.entries {
		t.limit = sorted[t.entries]
		sorted = sorted[:t.entries]
	}
	t.refill(sorted)
	return sorted
}

func (t *theta) merge(other *theta) {
	t.limit = min(t.limit, other.limit)
	for _, hash := range other.slots {
		t.addHash(hash)
	}
}

// finish returns the estimate, and the sketch in DataSketches' compact form:
//
//	preamble longs, serial version 3, family 3, 0, 0, flags, hash of the seed (2 bytes)
//	entries (4 bytes), 1.0 (float)      if there is any
//	limit (8 bytes)                     if that has fallen
//	the hashes, in order
func (t *theta) finish() (distinct int64, encoded []byte) {
	const readOnly, empty, compact, ordered = 1 << 1, 1 << 2, 1 << 3, 1 << 4
	hashes := t.trim()
	seedHash, _ := murmur3.SeedSum128(0, 0, binary.LittleEndian.AppendUint64(nil, thetaSeed))
	encoded = binary.LittleEndian.AppendUint16([]byte{2, 3, 3, 0, 0, readOnly | compact | ordered}, uint16(seedHash))
	if len(hashes) == 0 {
		encoded[0], encoded[5] = 1, encoded[5]|empty
		return 0, encoded
	}
	encoded = slices.Grow(encoded, 16+8*len(hashes))
	encoded = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(encoded, uint32(len(hashes))), math.Float32bits(1))
	if t.limit < math.MaxInt64 {
		encoded[0] = 3
		encoded = binary.LittleEndian.AppendUint64(encoded, t.limit)
	}
	for _, hash := range hashes {
		encoded = binary.LittleEndian.AppendUint64(encoded, hash)
	}
	return int64(math.Round(float64(len(hashes)) * math.MaxInt64 / float64(t.limit))), encoded
}

// decodeTheta reads what finish wrote, for merging. It returns nil for anything else.
func decodeTheta(encoded []byte) *theta {
	const wordBytes = 8
	if len(encoded) < wordBytes || len(encoded)%wordBytes != 0 || encoded[0] == 0 || int(encoded[0])*wordBytes > len(encoded) {
		return nil
	}
	t := &theta{limit: math.MaxInt64}
	if encoded[0] == 3 {
		t.limit = binary.LittleEndian.Uint64(encoded[2*wordBytes:])
	}
	for word := range slices.Chunk(encoded[int(encoded[0])*wordBytes:], wordBytes) {
		t.slots = append(t.slots, binary.LittleEndian.Uint64(word))
	}
	return t
}
