package operators

import (
	"iter"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

const (
	partitionBits  = 5
	partitionCount = 1 << partitionBits
	// maxDepth is how many times a partition may be split again. One that is still too large after that holds few keys
	// with very many rows, and splitting by key cannot help.
	maxDepth = 4
)

// partitioner splits rows among the lists of a spillFile by the hash of their keys.
type partitioner struct {
	spillFile
	depth int
	// staged has a list beyond the partitions, for rows that belong in no one of them.
	staged [partitionCount + 1]stage
}

// stage gathers a partition's rows until they are worth a block.
type stage struct {
	mu   sync.Mutex
	rows *vector.Batch
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

func (e *execution) newPartitioner(layout []*expr.Column, depth int, metrics *profile.Metrics) *partitioner {
	return &partitioner{spillFile: spillFile{execution: e, layout: layout, metrics: metrics}, depth: depth}
}

// add takes the given rows of b, whose keys are as long as b. It is safe for concurrent use.
func (p *partitioner) add(b *vector.Batch, keys []*vector.Vector, rows []uint32) error {
	s := splitters.Get().(*splitter)
	defer splitters.Put(s)
	for list, members := range s.split(keys, b.Len, rows, p.depth, partitionBits) {
		if err := p.addTo(list, b, members); err != nil {
			return err
		}
	}
	return nil
}

// addTo appends rows to a list, after all that have been added to it before.
func (p *partitioner) addTo(list int, b *vector.Batch, rows []uint32) error {
	staged := &p.staged[list]
	staged.mu.Lock()
	defer staged.mu.Unlock()
	if len(rows) >= p.BatchSize/2 {
		if err := p.flush(list, 0); err != nil {
			return err
		}
		return p.write(list, b, rows)
	}
	if staged.rows == nil {
		staged.rows = newBatch(p.layout)
	}
	staged.rows.Retain(b, rows)
	// All the lists together stage a few batches' worth of bytes.
	return p.flush(list, min(p.BatchSize/2, staged.rows.RowsThatFit()/8))
}

func (p *partitioner) flush(list, above int) error {
	staged := p.staged[list].rows
	if staged == nil || staged.Len <= above {
		return nil
	}
	defer staged.Clear()
	return p.write(list, staged, vector.AllRows(staged.Len))
}

// finish writes out what add has held back.
func (p *partitioner) finish() error {
	for list := range p.staged {
		if err := p.flush(list, 0); err != nil {
			return err
		}
		p.staged[list].rows = nil
	}
	return nil
}

// addingBy returns a buffer's spill that partitions by the columns at the given positions.
func (p *partitioner) addingBy(keys []int) func(*vector.Batch) error {
	return func(rows *vector.Batch) error { return p.add(rows, pick(rows, keys), vector.AllRows(rows.Len)) }
}

// each calls process for every partition that has rows, in turn. canSplit says whether to split that one again if it is
// too large. It is false once a split has left all the rows together, as they then most likely have one key.
func (p *partitioner) each(process func(rows spilledRows, canSplit bool) error) error {
	if err := p.finish(); err != nil {
		return err
	}
	total := p.all().len()
	for list := range partitionCount {
		rows := p.list(list)
		if len(rows.blocks) == 0 {
			continue
		}
		if err := process(rows, rows.len() < total && p.depth+1 < maxDepth); err != nil {
			return err
		}
	}
	return nil
}

// splitter sorts rows into partitions by the hash of their keys.
type splitter struct {
	hashes []uint64
	sorted []uint32
}

// split yields the members of each partition that has any among rows. The keys have n rows. Each
// depth gives another split.
func (s *splitter) split(keys []*vector.Vector, n int, rows []uint32, depth, bits int) iter.Seq2[int, []uint32] {
	s.hashes, s.sorted = hashtable.Hash(keys, n, uint64(depth), s.hashes), sized(s.sorted, len(rows))
	var ends [256 + 1]uint32
	hashes := s.hashes
	shift := uint(64-bits) & 63
	for _, row := range rows {
		ends[int(uint8(hashes[row]>>shift))+1]++
	}
	for p := range 1 << bits {
		ends[p+1] += ends[p]
	}
	for _, row := range rows {
		p := uint8(hashes[row] >> shift)
		s.sorted[ends[p]] = row
		ends[p]++
	}
	return func(yield func(int, []uint32) bool) {
		for p, from := 0, uint32(0); p < 1<<bits; p, from = p+1, ends[p] {
			if from < ends[p] && !yield(p, s.sorted[from:ends[p]]) {
				return
			}
		}
	}
}
