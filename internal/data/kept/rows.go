package kept

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Store holds the rows of some tables: the first few megabytes in memory, and the rest in a temporary file.
type Store struct {
	memory  *memory.Account
	tempDir string

	mu   sync.Mutex
	file *spill.File
}

const keptInMemory = 8 << 20

// NewStore returns a store with an account of its own, so that it may outlast a statement.
func NewStore(pool *memory.Pool, tempDir string) *Store {
	return &Store{memory: pool.NewAccount(0), tempDir: tempDir}
}

// Close discards the rows of all the store's tables.
func (s *Store) Close() {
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

func (s *Store) keep(b *vector.Batch) (kept keptBatch, err error) {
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

// Rows is a table in a Store. It must not be changed while it is read.
type Rows struct {
	// InOrder makes a scan give the rows in the order in which they were added.
	InOrder bool

	store   *Store
	name    string
	columns []catalog.Column
	batches []keptBatch
}

// NewRows returns an empty table. The store may be nil if no row will be added.
func (s *Store) NewRows(name string, columns []catalog.Column) *Rows {
	return &Rows{store: s, name: name, columns: columns}
}

// Add keeps a copy of a batch that has the table's columns.
func (t *Rows) Add(b *vector.Batch) error {
	kept, err := t.store.keep(b)
	if err == nil {
		t.batches = append(t.batches, kept)
	}
	return err
}

// AddAll adds the rows of a table that has the same store and columns.
func (t *Rows) AddAll(other *Rows) { t.batches = append(t.batches, other.batches...) }

// Batches counts the batches that have been added.
func (t *Rows) Batches() int { return len(t.batches) }

// Truncate keeps only the first batches.
func (t *Rows) Truncate(batches int) { t.batches = t.batches[:batches] }

// Part returns a table of some of the batches.
func (t *Rows) Part(from, to int) *Rows {
	part := *t
	part.batches = slices.Clip(t.batches[from:to])
	return &part
}

// Batch returns one of the batches, which must not be modified.
func (t *Rows) Batch(i int) (*vector.Batch, error) {
	if held := t.batches[i].batch; held != nil {
		return held, nil
	}
	read := &vector.Batch{}
	for _, column := range t.columns {
		read.Columns = append(read.Columns, vector.New(column.Type))
	}
	return read, t.store.file.Read(t.batches[i].block, read)
}

// Name implements catalog.Relation.
func (t *Rows) Name() catalog.Name {
	return catalog.Name{Schema: catalog.TemporarySchema, Relation: t.name}
}

// Columns implements catalog.Relation.
func (t *Rows) Columns() []catalog.Column { return t.columns }

// Version implements catalog.Table.
func (t *Rows) Version() string { return "" }

// NodeType implements catalog.Table.
func (t *Rows) NodeType() string { return "Seq Scan" }

// IsSorted implements catalog.Sorted.
func (t *Rows) IsSorted() bool { return t.InOrder }

// Scan implements catalog.Table.
func (t *Rows) Scan(_ context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	whole := t.Part(0, t.Batches())
	next := 0
	return catalog.ScanBatchesFrom(request, func() (*vector.Batch, error) {
		if next == whole.Batches() {
			return nil, nil
		}
		next++
		return whole.Batch(next - 1)
	}), nil
}
