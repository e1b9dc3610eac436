package operators

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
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

// write appends some rows of b, which ascend, to a list, in blocks of a batch each. It is safe for concurrent use.
func (s *spillFile) write(list int, b *vector.Batch, rows []uint32) error {
	blockRows := min(s.BatchSize, b.RowsThatFit())
	if len(rows) == b.Len && b.Len <= blockRows {
		return s.addBlock(list, b)
	}
	part := newBatch(s.layout)
	for chosen := range slices.Chunk(rows, blockRows) {
		part.Clear()
		part.Append(b, chosen)
		if err := s.addBlock(list, part); err != nil {
			return err
		}
	}
	return nil
}

// writeBlock writes a batch that is in no list.
func (s *spillFile) writeBlock(b *vector.Batch) (spill.Block, error) {
	file, err := s.open()
	if err != nil {
		return spill.Block{}, err
	}
	block, err := file.Write(b)
	s.metrics.Add(profile.SpilledBytes, int64(block.Bytes))
	return block, err
}

func (s *spillFile) open() (_ *spill.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = spill.Create(s.SpillDir)
	}
	return s.file, err
}

func (s *spillFile) addBlock(list int, b *vector.Batch) error {
	block, err := s.writeBlock(b)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.lists) <= list {
		s.lists = append(s.lists, nil)
	}
	s.lists[list] = append(s.lists[list], block)
	return s.ctx.Err()
}

// list returns what has been written to a list.
func (s *spillFile) list(list int) spilledRows {
	if list >= len(s.lists) {
		return spilledRows{file: s}
	}
	return spilledRows{s, s.lists[list]}
}

// all returns what has been written to any list.
func (s *spillFile) all() spilledRows { return spilledRows{s, slices.Concat(s.lists...)} }

// close frees the file. It has no name and is never read again, so a failure to close loses nothing.
func (s *spillFile) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

// spilledRows are some blocks of a spillFile. They can be read any number of times.
type spilledRows struct {
	file   *spillFile
	blocks []spill.Block
}

func (r spilledRows) len() (rows int) {
	for _, block := range r.blocks {
		rows += block.Rows
	}
	return rows
}

// run is a source.
func (r spilledRows) run(out sink) error {
	return r.each(out, func(worker, _ int, b *vector.Batch) error { return out.push(worker, b) })
}

// each reads the blocks, on as many workers as suit out.
func (r spilledRows) each(out sink, visit func(worker, block int, b *vector.Batch) error) error {
	s := r.file
	batches := perWorker(s.execution, func() *vector.Batch { return newBatch(s.layout) })
	return scheduler.Each(s.ctx, s.workers(len(r.blocks)*s.BatchSize, out), len(r.blocks), func(_ context.Context, worker, block int) error {
		if err := s.file.Read(r.blocks[block], batches.of(worker)); err != nil {
			return err
		}
		return visit(worker, block, batches.of(worker))
	})
}
