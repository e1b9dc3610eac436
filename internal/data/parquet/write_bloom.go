package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// hashPlain keeps the hash of each value in a page of plain values, if the leaf has a bloom filter.
func (l *leafWriter) hashPlain(plain []byte) {
	if _, wanted := l.options.BloomFilters[l.Field.ID]; !wanted || l.node.physical == physicalBool {
		return
	}
	for len(plain) > 0 {
		var size int
		if l.node.physical == physicalBytes {
			size = int(binary.LittleEndian.Uint32(plain))
			plain = plain[4:]
		} else {
			size = l.node.width()
		}
		l.hashes = append(l.hashes, xxhash.Sum64(plain[:size]))
		plain = plain[size:]
	}
}

// bloomFilter returns the filter of the chunk's values after its header, or nil if it gets none.
func (l *leafWriter) bloomFilter() []byte {
	const largest = 128 << 20
	if len(l.hashes) == 0 {
		return nil
	}
	// Each value sets 8 bits, which gives this many bytes for the false positive rate.
	needed := -float64(len(l.hashes)) / math.Log(1-math.Pow(l.options.BloomFilters[l.Field.ID], 1.0/8))
	size := 1 << bits.Len(uint(max(min(math.Abs(needed), largest), bloomBlock))-1)
	t := &thriftWriter{}
	t.message(func() {
		t.int(1, size)
		// The algorithm, the hash and the compression are each the first that the format lists.
		for id := 2; id <= 4; id++ {
			t.structure(id, func() { t.structure(1, noFields) })
		}
	})
	filter := append(t.data, make([]byte, size)...)
	for _, hash := range l.hashes {
		block := bloomBlockOf(filter[len(t.data):], hash)
		for i, salt := range bloomSalts {
			bit := uint32(hash) * salt >> 27
			block[4*i+int(bit/8)] |= 1 << (bit % 8)
		}
	}
	return filter
}
