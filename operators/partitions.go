package operators

import (
	"context"
	"iter"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/compute/spill"
)

// spillFile is an operator's lists of batches on disk. Its file is made by the first write.
type spillFile struct {
	*execution
	layout  []*expr.Column
	metrics *profile.Metrics

	mu    sync.Mutex
	file  *spill.File
	lists [][]spill.Block
}

// write appends some rows of b to a list, in blocks of a batch each. It is safe for concurrent use.
func (s *spillFile) write(list int, b *vector.Batch, rows []uint32) error {
	file, err := s.open()
	if err != nil {
		return err
	}
	blockRows := min(s.BatchSize, b.RowsThatFit())
	for part := newBatch(s.layout); len(rows) > 0 && s.ctx.Err() == nil; rows = rows[part.Len:] {
		part.Clear()
		part.Append(b, rows[:min(len(rows), blockRows)])
		block, err := file.Write(part)
		if err != nil {
			return err
		}
		s.addBlock(list, block)
	}
	return s.ctx.Err()
}

func (s *spillFile) open() (_ *spill.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = spill.Create(s.SpillDir)
	}
	return s.file, err
}

func (s *spillFile) addBlock(list int, block spill.Block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.lists) <= list {
		s.lists = append(s.lists, nil)
	}
	s.lists[list] = append(s.lists[list], block)
	s.metrics.Add(profile.SpilledBytes, int64(block.Bytes))
}

// list returns what was written to a list.
func (s *spillFile) list(list int) source {
	return func(out sink) error {
		if list >= len(s.lists) {
			return nil
		}
		blocks, batches := s.lists[list], perWorker(s.execution, func() *vector.Batch { return newBatch(s.layout) })
		return scheduler.Each(s.ctx, s.workers(len(blocks)*s.BatchSize, out), len(blocks), func(_ context.Context, worker, task int) error {
			if err := s.file.Read(blocks[task], batches.of(worker)); err != nil {
				return err
			}
			return out.push(worker, batches.of(worker))
		})
	}
}

// close frees the file. It has no name and is never read again, so a failure to close loses nothing.
func (s *spillFile) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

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
	depth  int
	staged [partitionCount]stage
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

func (p *partitioner) addTo(list int, b *vector.Batch, rows []uint32) error {
	if len(rows) >= p.BatchSize {
		return p.write(list, b, rows)
	}
	staged := &p.staged[list]
	staged.mu.Lock()
	defer staged.mu.Unlock()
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

// addingBy returns a buffer's spill that partitions by the columns at the given positions, or
// nil where that cannot help.
func (p *partitioner) addingBy(keys []int) func(*vector.Batch) error {
	if len(keys) == 0 || p.depth >= maxDepth {
		return nil
	}
	return func(rows *vector.Batch) error { return p.add(rows, pick(rows, keys), vector.AllRows(rows.Len)) }
}

// each calls process for every partition in turn.
func (p *partitioner) each(process func(list int) error) error {
	err := p.finish()
	for list := 0; list < partitionCount && err == nil; list++ {
		err = process(list)
	}
	return err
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
