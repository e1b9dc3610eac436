package parquet

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// bloomFilter is Parquet's split-block filter: a value sets one bit in each of the eight words of
// one block.
type bloomFilter struct {
	column Column
	blocks []byte
}

const (
	bloomBlock      = 32
	bloomHeaderSize = 64
)

var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// HasBloomFilter reports whether the column has a usable bloom filter in a row group. A filter of floats is not usable,
// because it hashes 0 and -0 differently. Nor is one whose values are stored in another unit than they are read in.
func (c *Column) HasBloomFilter(group int) bool {
	if c.declared != nil && !c.declared.Declared.comparesAsStored() {
		return false
	}
	layout := c.Type.Layout()
	return c.Chunk(group).bloom.Start > 0 && c.factor == 1 && c.node.logical != logicalUnsigned &&
		layout != types.LayoutFloat && layout != types.LayoutBool
}

// BloomFilter returns the filter of a chunk that has one.
func (c *Column) BloomFilter(ctx context.Context, cache *storage.Cache, file *storage.File, group int) (prune.Membership, error) {
	return storage.Get(ctx, cache, c.Key("bloom filter", group, 0), func() (*bloomFilter, int64, error) {
		blocks, err := c.readBloomFilter(ctx, file, c.Chunk(group).bloom)
		if err != nil {
			return nil, 0, Corrupt(c.footer.location, err)
		}
		return &bloomFilter{column: *c, blocks: blocks}, int64(len(blocks)), nil
	})
}

func (c *Column) readBloomFilter(ctx context.Context, file *storage.File, at storage.Range) ([]byte, error) {
	if at.End == at.Start {
		at.End = min(at.Start+bloomHeaderSize, c.footer.size)
	}
	data, err := c.footer.readRange(ctx, file, at)
	if err != nil {
		return nil, err
	}
	size := 0
	t := thrift{rest: data}
	err = t.message(func(id int) {
		if id == 1 {
			size = t.int()
		}
	})
	at.Start = at.End - int64(len(t.rest))
	at.End = at.Start + int64(size)
	if err != nil || size <= 0 || size%bloomBlock != 0 || !c.footer.containsRange(at) {
		return nil, errors.New("a bloom filter is malformed")
	}
	if size <= len(t.rest) {
		return t.rest[:size], nil
	}
	return c.footer.readRange(ctx, file, at)
}

// MayHold implements prune.Membership.
func (f *bloomFilter) MayHold(value any) bool {
	node := f.column.node
	if d, ok := value.(types.Decimal); ok {
		unscaled, small := d.Round(node.scale).Unscaled()
		if !small || node.physical == physicalBytes {
			return true
		}
		value = unscaled
		if node.physical == physicalFixed {
			value = string(AppendDecimal(nil, types.NewDecimal(unscaled, 0), node.length))
		}
	}
	var hash uint64
	switch value := value.(type) {
	case string:
		hash = xxhash.Sum64String(value)
	case int64:
		var plain [8]byte
		binary.LittleEndian.PutUint64(plain[:], uint64(value))
		hash = xxhash.Sum64(plain[:node.width()])
	}
	block := bloomBlockOf(f.blocks, hash)
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(uint32(hash)*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}

func bloomBlockOf(blocks []byte, hash uint64) []byte {
	return blocks[hash>>32*uint64(len(blocks)/bloomBlock)>>32*bloomBlock:]
}
