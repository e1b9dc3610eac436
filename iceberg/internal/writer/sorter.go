package writer

import (
	"context"
	"sync"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const (
	// maxRunBytes bounds the rows that are sorted in memory, whatever the query may use.
	maxRunBytes = 2 << 30
	// A run is spilled in so many blocks, and so many runs are merged at once. Merging holds a block
	// of each run, and so takes no more memory than sorting one run did.
	blocksPerRun = 256
)

// sorter collects the rows to write and orders them by their last columns. Those that tie keep their order.
type sorter struct {
	memory *memory.Account

	// mu guards the rest while rows are added. Workers copy their batches before they take it, so they wait only while
	// a run is spilled.
	mu       sync.Mutex
	parts    []*vector.Batch
	reserved int64
	runs     sorting.Runs
}

func newSorter(columns []types.Type, keys []expr.SortKey, resources catalog.Resources) *sorter {
	s := &sorter{memory: resources.Memory}
	s.runs = sorting.Runs{Columns: columns, Keys: keys, Width: blocksPerRun, Threads: resources.Threads, Dir: resources.SpillDir}
	for i := range keys {
		s.runs.Positions = append(s.runs.Positions, len(columns)-len(keys)+i)
	}
	return s
}

// add is safe for concurrent use.
func (s *sorter) add(ctx context.Context, b *vector.Batch) error {
	part, size := b.Clone()
	// Joining the parts holds some columns twice.
	size = size*5/4 + sorting.BytesPerRow*int64(b.Len) + int64(len(b.Columns))*int64(unsafe.Sizeof(vector.Vector{}))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parts = append(s.parts, part)
	if s.reserved+size <= min(maxRunBytes, s.memory.Limit()/4) && s.memory.TryReserve(size) {
		s.reserved += size
		return nil
	}
	return s.spill(ctx)
}

// sort joins the parts that are in memory into one batch, and passes that on with its order.
func (s *sorter) sort(ctx context.Context, emit sorting.Emit) error {
	parts := s.parts
	s.parts = nil
	defer s.release()
	rows := &vector.Batch{Columns: make([]*vector.Vector, len(s.runs.Columns))}
	for _, part := range parts {
		rows.Len += part.Len
	}
	if rows.Len == 0 {
		return nil
	}
	threads := min(s.runs.Threads, len(parts))
	err := scheduler.Each(ctx, threads, len(rows.Columns), func(_ context.Context, _, column int) error {
		pieces := make([]*vector.Vector, len(parts))
		for i, part := range parts {
			pieces[i] = part.Columns[column]
			part.Columns[column] = nil
		}
		rows.Columns[column] = vector.Concat(s.runs.Columns[column], pieces)
		return nil
	})
	if err != nil {
		return err
	}
	defer rows.Recycle()
	order, err := sorting.Order(ctx, s.runs.Keys, s.runs.KeysOf(rows), rows.Len, s.runs.Threads)
	if err != nil {
		return err
	}
	return emit(rows, order)
}

// spill moves the rows that are in memory to a run.
func (s *sorter) spill(ctx context.Context) error {
	return s.sort(ctx, func(rows *vector.Batch, order []uint32) error {
		return s.runs.Add(ctx, rows, order, max(rows.Len/blocksPerRun, 16))
	})
}

// drain passes on all the rows, sorted.
func (s *sorter) drain(ctx context.Context, emit sorting.Emit) error {
	if s.runs.Len() == 0 {
		return s.sort(ctx, emit)
	}
	if err := s.spill(ctx); err != nil {
		return err
	}
	return s.runs.Merge(ctx, emit)
}

func (s *sorter) release() {
	s.memory.Release(s.reserved)
	s.reserved = 0
}

func (s *sorter) close() {
	s.release()
	s.runs.Close()
}
