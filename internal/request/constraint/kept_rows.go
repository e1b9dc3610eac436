package constraint

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// rowStore holds the rows that a transaction keeps for checking constraints: the first few megabytes in
// memory, and the rest in a temporary file.
type rowStore struct {
	memory  *memory.Account
	tempDir string

	mu   sync.Mutex
	file *spill.File
}

const keptInMemory = 8 << 20

func (s *rowStore) close() {
	s.memory.Close()
	if s.file != nil {
		_ = s.file.Close() // It has no name, and nothing in it is needed.
	}
}

// keptBatch is in memory, or else in the store's file.
type keptBatch struct {
	batch *vector.Batch
	block spill.Block
}

func (s *rowStore) keep(b *vector.Batch) (kept keptBatch, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory.Used() < keptInMemory {
		clone, bytes := b.Clone()
		const overhead = 256
		if s.memory.TryReserve(bytes + overhead*int64(1+len(b.Columns))) {
			return keptBatch{batch: clone}, nil
		}
	}
	if s.file == nil {
		if s.file, err = spill.Create(s.tempDir); err != nil {
			return kept, err
		}
	}
	kept.block, err = s.file.Write(b)
	return kept, err
}

// keptRows is a table of rows in a rowStore.
type keptRows struct {
	store   *rowStore
	columns []catalog.Column
	batches []keptBatch
}

// add keeps a copy of a batch that has the table's columns.
func (t *keptRows) add(b *vector.Batch) error {
	kept, err := t.store.keep(b)
	if err == nil {
		t.batches = append(t.batches, kept)
	}
	return err
}

// part returns a table of some of the batches.
func (t *keptRows) part(from, to int) *keptRows {
	return &keptRows{store: t.store, columns: t.columns, batches: slices.Clip(t.batches[from:to])}
}

func (t *keptRows) Name() catalog.Name {
	return catalog.Name{Schema: catalog.TemporarySchema, Relation: "written rows"}
}
func (t *keptRows) Columns() []catalog.Column { return t.columns }
func (t *keptRows) Version() string           { return "" }
func (t *keptRows) NodeType() string          { return "Seq Scan" }

func (t *keptRows) Scan(_ context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	remaining := t.batches
	return catalog.ScanBatchesFrom(request, func() (*vector.Batch, error) {
		if len(remaining) == 0 {
			return nil, nil
		}
		next := remaining[0]
		remaining = remaining[1:]
		if next.batch != nil {
			return next.batch, nil
		}
		read := &vector.Batch{}
		for _, column := range t.columns {
			read.Columns = append(read.Columns, vector.New(column.Type))
		}
		return read, t.store.file.Read(next.block, read)
	}), nil
}
