package temporary

import (
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
)

// Space is where all the connections of a server keep their temporary tables.
type Space struct {
	memory *memory.Account
	dir    string
}

// NewSpace returns a Space whose files go in dir, or in the system's temporary folder for "". It keeps rows in a quarter of
// the pool at most, since no query can take that memory back.
func NewSpace(pool *memory.Pool, dir string) *Space {
	return &Space{memory: pool.NewAccount(pool.Limit() / 4), dir: dir}
}

// chunk is some rows of a table, in memory or in a segment. It never changes, and versions of a table share it.
type chunk struct {
	rows  int
	bytes int64
	batch *vector.Batch
	// segment is set if batch is not.
	segment *segment
	block   spill.Block
}

// read returns rows that must not be modified.
func (c *chunk) read(columns []types.Type) (*vector.Batch, error) {
	if c.batch != nil {
		return c.batch, nil
	}
	batch := vector.NewBatch(columns)
	return batch, c.segment.file.Read(c.block, batch)
}

// segment is one temporary file. Its space comes back when no chunk in it is needed.
type segment struct {
	file  *spill.File
	bytes int64
}

// leastSegment is the size at which a segment is full. A connection with much on disk has larger ones, and so few files.
const leastSegment = 16 << 20

// store holds one connection's chunks. It is safe for concurrent use.
type store struct {
	space *Space

	mu sync.Mutex
	// inMemory and onDisk count bytes, including those of chunks that are no longer needed.
	inMemory, onDisk int64
	segments         []*segment
	// open is the segment that takes new chunks, or nil.
	open *segment
	// hasGrown says that chunks have been added since the last sweep.
	hasGrown bool
}

// add makes a chunk of some rows, or of all for nil.
func (s *store) add(batch *vector.Batch, rows []uint32, columns []types.Type) (*chunk, error) {
	const bytesPerVector = 512
	kept := vector.NewBatch(columns)
	bytes := kept.Retain(batch, rows) + int64(bytesPerVector*len(columns))
	if !s.space.memory.TryReserve(bytes) {
		return s.write(kept)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inMemory += bytes
	s.hasGrown = true
	return &chunk{rows: kept.Len, bytes: bytes, batch: kept}, nil
}

func (s *store) write(batch *vector.Batch) (*chunk, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasGrown = true
	if s.open == nil || s.open.bytes >= max(leastSegment, s.onDisk/16) {
		file, err := spill.Create(s.space.dir)
		if err != nil {
			return nil, err
		}
		s.open = &segment{file: file}
		s.segments = append(s.segments, s.open)
	}
	block, err := s.open.file.Write(batch)
	bytes := int64(block.Bytes)
	s.open.bytes += bytes
	s.onDisk += bytes
	return &chunk{rows: batch.Len, bytes: bytes, segment: s.open, block: block}, err
}

// sweep gives back the memory and the files that none of the tables needs. It returns the segments that are mostly
// unused, which take no more chunks. No write may be under way.
func (s *store) sweep(tables []*table) (sparse map[*segment]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// needed has the bytes in memory under nil.
	needed := map[*segment]int64{}
	seen := map[*chunk]bool{}
	for _, t := range tables {
		for _, c := range t.chunks {
			if !seen[c] {
				seen[c] = true
				needed[c.segment] += c.bytes
			}
		}
	}
	s.space.memory.Release(s.inMemory - needed[nil])
	s.inMemory = needed[nil]
	s.hasGrown = false
	sparse = map[*segment]bool{}
	var kept []*segment
	for _, segment := range s.segments {
		bytes, isNeeded := needed[segment]
		isSparse := 2*bytes < segment.bytes
		if segment == s.open && (isSparse || !isNeeded) {
			s.open = nil
		}
		if !isNeeded {
			s.onDisk -= segment.bytes
			_ = segment.file.Close() // Its contents are not wanted.
			continue
		}
		kept = append(kept, segment)
		if isSparse {
			sparse[segment] = true
		}
	}
	s.segments = kept
	return sparse
}

func (s *store) needsSweep() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasGrown
}
