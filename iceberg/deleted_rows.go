package iceberg

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// deletedRows tells one scan which rows of its data files are deleted. It holds what several data files share, so that
// the scan reads a delete file once however many data files it applies to.
type deletedRows struct {
	*tableScan
	memory *scanMemory
	// keyBytes is the size of all the scan's tables of deleted keys.
	keyBytes atomic.Int64

	keys       perKey[*deleteGroup, *deletedKeys]
	positions  perKey[*deleteGroup, *rowMarks]
	partitions perKey[*manifest.List, map[string][]*manifest.File]
	spillFiles perKey[string, *spill.File]
}

func newDeletedRows(s *tableScan) *deletedRows {
	account := s.plan.Memory
	if account == nil {
		account = memory.NewPool(math.MaxInt64).NewAccount(0)
	}
	return &deletedRows{tableScan: s, memory: &scanMemory{account: account}}
}

// of returns a bit for each row of an open data file that is deleted, or nil if none is. The result must not be modified.
func (r *deletedRows) of(ctx context.Context, f *manifest.File, file scan.File) ([]uint64, error) {
	t := r.table
	deletes := r.deletes.find(f)
	stamps := deletes.appendNames(nil, t.stampOf)
	if len(stamps) == 0 {
		return nil, nil
	}
	key := storage.Key{File: digest(append(stamps, t.stampOf(f))...), Kind: "deleted rows"}
	return storage.Get(ctx, t.caches.Metadata, key, func() ([]uint64, int64, error) {
		gone, err := r.find(ctx, f, file, deletes)
		if err != nil || gone.None() {
			return nil, 0, err
		}
		return gone.Words(), int64(8 * cap(gone.Words())), nil
	})
}

func (r *deletedRows) find(ctx context.Context, f *manifest.File, file scan.File, deletes fileDeletes) (*bitset.BitSet, error) {
	gone, err := r.table.deletedPositions(ctx, f, deletes.positions)
	if err != nil {
		return nil, err
	}
	if group := deletes.shared.deleteGroup; group != nil {
		marks, err := r.positions.get(group, func() (*rowMarks, error) { return r.markSharedPositions(ctx, group) })
		if err != nil {
			return nil, err
		}
		marks.copyTo(gone, f)
	}
	for _, later := range deletes.equalities {
		keys, err := r.keys.get(later.deleteGroup, func() (*deletedKeys, error) { return r.newDeletedKeys(later.deleteGroup) })
		if err == nil {
			err = keys.mark(ctx, f, file, later.from, gone)
		}
		if err != nil {
			return nil, err
		}
	}
	return gone, nil
}

// dataFiles returns the snapshot's data files in a partition, or in everyPartition.
func (r *deletedRows) dataFiles(ctx context.Context, partition string) ([]*manifest.File, error) {
	partitions, err := r.partitions.get(r.list, func() (map[string][]*manifest.File, error) {
		files, err := r.table.manifests.Files(ctx, r.list.Data)
		partitions := map[string][]*manifest.File{everyPartition: files}
		for _, f := range files {
			partitions[f.PartitionKey] = append(partitions[f.PartitionKey], f)
		}
		return partitions, err
	})
	return partitions[partition], err
}

// eachFile works on several files at once: as many as the scan has threads, or more where each costs round trips.
func (r *deletedRows) eachFile(ctx context.Context, files int, work func(ctx context.Context, file int) error) error {
	const remoteReads = 16
	workers := max(r.plan.Threads, 1)
	if r.table.isRemote() {
		workers = remoteReads
	}
	return scheduler.Each(ctx, workers, files, func(ctx context.Context, _, file int) error { return work(ctx, file) })
}

// readDeleteFiles calls consume from several goroutines at once.
func (r *deletedRows) readDeleteFiles(
	ctx context.Context, deletes []*manifest.File, fields []fieldPath, consume func(*manifest.File, *vector.Batch) error,
) error {
	return r.eachFile(ctx, len(deletes), func(ctx context.Context, i int) error {
		return r.table.readDeleteFile(ctx, deletes[i], fields, func(b *vector.Batch) error { return consume(deletes[i], b) })
	})
}

func (r *deletedRows) close() {
	r.memory.release(r.memory.held.Load())
	r.keys.each((*deletedKeys).keep)
	r.spillFiles.each(func(file *spill.File) { _ = file.Close() }) // Its contents are not wanted.
}

// scanMemory is the part of a statement's account that one scan holds.
type scanMemory struct {
	account *memory.Account
	held    atomic.Int64
}

func (m *scanMemory) reserve(bytes int64) error {
	err := m.account.Reserve(bytes, "a table's deleted rows")
	if err == nil {
		m.held.Add(bytes)
	}
	return err
}

func (m *scanMemory) release(bytes int64) {
	m.held.Add(-bytes)
	m.account.Release(bytes)
}

// rowMarks holds the deleted rows of data files that the scan may open later.
type rowMarks struct {
	memory *scanMemory
	byFile map[fileEntry]*bitset.BitSet
}

// fileEntry identifies a data file in a snapshot. One that was added twice has other deletes each time.
type fileEntry struct {
	path     string
	sequence int64
}

func entryOf(f *manifest.File) fileEntry { return fileEntry{f.Path, f.Sequence} }

func newRowMarks(memory *scanMemory) *rowMarks {
	return &rowMarks{memory: memory, byFile: map[fileEntry]*bitset.BitSet{}}
}

// add ignores positions that the file does not have.
func (m *rowMarks) add(f *manifest.File, positions ...int64) error {
	gone := m.byFile[entryOf(f)]
	if gone == nil {
		const overhead = 96
		if err := m.memory.reserve(f.Rows/8 + overhead); err != nil {
			return err
		}
		gone = bitset.New(uint(f.Rows))
		m.byFile[entryOf(f)] = gone
	}
	for _, position := range positions {
		if 0 <= position && position < f.Rows {
			gone.Set(uint(position))
		}
	}
	return nil
}

func (m *rowMarks) copyTo(gone *bitset.BitSet, f *manifest.File) {
	if marked := m.byFile[entryOf(f)]; marked != nil {
		gone.InPlaceUnion(marked)
	}
}

// perKey makes a value for each key when it is first asked for. It is safe for concurrent use.
type perKey[K comparable, V any] struct {
	mu     sync.Mutex
	makers map[K]func() (V, error)
	made   []V
}

func (p *perKey[K, V]) get(key K, create func() (V, error)) (V, error) {
	p.mu.Lock()
	if p.makers == nil {
		p.makers = map[K]func() (V, error){}
	}
	maker := p.makers[key]
	if maker == nil {
		maker = sync.OnceValues(func() (V, error) {
			value, err := create()
			if err == nil {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.made = append(p.made, value)
			}
			return value, err
		})
		p.makers[key] = maker
	}
	p.mu.Unlock()
	return maker()
}

// each visits the values that were made, once no call of get is running.
func (p *perKey[K, V]) each(visit func(V)) {
	for _, value := range p.made {
		visit(value)
	}
}
