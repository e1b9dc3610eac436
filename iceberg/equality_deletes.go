package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// keyTable maps each deleted key to the highest sequence number that deletes it. A row is deleted if its file's sequence
// number is lower than its key's. NULL matches NULL.
type keyTable struct {
	keys      *hashtable.Table
	sequences []int64
	numbers   []uint32
}

func (t *keyTable) size() int64 { return t.keys.Size() + int64(8*cap(t.sequences)) }

// add enters n keys. sequence gives that of each row.
func (t *keyTable) add(keys []*vector.Vector, n int, sequence func(row int) int64) {
	t.numbers = slices.Grow(t.numbers[:0], n)[:n]
	t.keys.Insert(keys, t.numbers)
	t.sequences = memory.Grow(t.sequences, t.keys.Len()-len(t.sequences))[:t.keys.Len()]
	for row, number := range t.numbers {
		t.sequences[number] = max(t.sequences[number], sequence(row))
	}
}

// newProbe returns a function that visits each of n keys that the table has, with its sequence number. The function is
// for one goroutine, and must not outlive the next add.
func (t *keyTable) newProbe() func(keys []*vector.Vector, n int, visit func(row int, sequence int64)) {
	finder := t.keys.NewFinder()
	var numbers []uint32
	return func(keys []*vector.Vector, n int, visit func(int, int64)) {
		numbers = slices.Grow(numbers[:0], n)[:n]
		finder.Find(keys, numbers)
		for row, number := range numbers {
			if number != hashtable.Missing {
				visit(row, t.sequences[number])
			}
		}
	}
}

// loadedKeys is the keys of those files of a group that have been read so far. A scan that reads only the newest data
// files, as a Top-K query may, reads only the newest delete files.
type loadedKeys struct {
	keyTable
	// unread is in order of sequence number.
	unread []unreadFile
	// laterBounds[i] bounds the keys of the group's files from i on.
	laterBounds []prune.Zone
}

type unreadFile struct {
	*manifest.File
	bounds prune.Zone
	// spared counts the data files whose bounds showed that they did not need this file.
	spared int
}

// mostSpared keeps the comparisons of bounds linear in the number of files. After so many, reading the file is cheaper.
const mostSpared = 64

// deletedKeys applies one group of equality deletes for one scan.
type deletedKeys struct {
	*deletedRows
	group    *deleteGroup
	fields   []fieldPath
	subjects []manifest.Subject
	keyTypes []types.Type
	// laterBounds is that of loaded, and outlasts it.
	laterBounds []prune.Zone

	mu sync.RWMutex
	// loaded is nil once the keys have outgrown their share of memory, or failed to load.
	loaded   *loadedKeys
	reserved int64
	spilled  func() (*spilledKeys, error)
}

// newDeletedKeys goes on from where an earlier scan of the same group stopped, if the cache has its keys.
func (r *deletedRows) newDeletedKeys(group *deleteGroup) (*deletedKeys, error) {
	k := &deletedKeys{deletedRows: r, group: group}
	first := group.files[0]
	for _, id := range first.EqualityIDs {
		// A key is read whether or not the table still has the column.
		if column, path := r.table.findField(id); column != nil {
			field := fieldPath{new(column.AsVerbatim()), path}
			member := format.Member(field.column, path)
			k.fields = append(k.fields, field)
			k.subjects = append(k.subjects, manifest.Subject{Field: member, InStruct: len(path) > 0})
			k.keyTypes = append(k.keyTypes, member.Type)
		}
	}
	if len(k.fields) == 0 || len(k.fields) < len(first.EqualityIDs) {
		return nil, pgerr.New(
			pgerr.DataCorrupted,
			"equality delete file %q has the key %v, which no schema of the table has",
			first.Path,
			first.EqualityIDs,
		)
	}
	var isCached bool
	k.loaded, isCached = storage.Take[*loadedKeys](r.table.caches.Data, k.cacheKey())
	if !isCached {
		k.loaded = k.newLoadedKeys()
	}
	k.laterBounds = k.loaded.laterBounds
	if !k.charge(&k.reserved, k.loaded.size()) {
		k.unload()
	}
	return k, nil
}

func (k *deletedKeys) cacheKey() storage.Key {
	return storage.Key{File: k.group.stamps[0] + fmt.Sprint(k.keyTypes), Kind: "deleted keys"}
}

// keep caches the keys when the scan ends. They go with the data, as they could push out all the metadata.
func (k *deletedKeys) keep() {
	const bytesPerBound = 256
	if k.loaded != nil {
		k.table.caches.Data.Put(k.cacheKey(), k.loaded, k.loaded.size()+int64(bytesPerBound*len(k.group.files)*len(k.fields)))
	}
}

func (k *deletedKeys) newKeyTable() keyTable { return keyTable{keys: hashtable.New(k.keyTypes)} }

func (k *deletedKeys) newLoadedKeys() *loadedKeys {
	n := len(k.group.files)
	l := &loadedKeys{keyTable: k.newKeyTable(), unread: make([]unreadFile, n), laterBounds: make([]prune.Zone, n)}
	for i, d := range slices.Backward(k.group.files) {
		l.unread[i] = unreadFile{File: d, bounds: k.boundsOf(d)}
		l.laterBounds[i] = slices.Clone(l.unread[i].bounds)
		if i+1 < n {
			for field, t := range k.keyTypes {
				l.laterBounds[i][field] = l.laterBounds[i][field].Union(t, l.laterBounds[i+1][field])
			}
		}
	}
	return l
}

func (k *deletedKeys) boundsOf(f *manifest.File) prune.Zone {
	zone := make(prune.Zone, len(k.subjects))
	for i, subject := range k.subjects {
		zone[i] = f.Bounds(subject)
	}
	return zone
}

// areDisjoint reports whether two zones are known to share no key.
func (k *deletedKeys) areDisjoint(a, b prune.Zone) bool {
	for i, t := range k.keyTypes {
		x, y := a[i], b[i]
		if !x.NoNulls && !y.NoNulls || x.MayBeNaN(t) && y.MayBeNaN(t) {
			continue
		}
		if x.Max != nil && y.Min != nil && types.Compare(t, x.Max, y.Min) < 0 ||
			y.Max != nil && x.Min != nil && types.Compare(t, y.Max, x.Min) < 0 {
			return true
		}
	}
	return false
}

// keyShare is the most memory that a scan's deleted keys may take.
func (r *deletedRows) keyShare() int64 { return r.memory.account.Limit() / 3 }

// charge raises *reserved to what a key table of some size needs, and reports whether the scan's share allows that.
// A table that grows has its old arrays beside the new ones for a moment.
func (r *deletedRows) charge(reserved *int64, size int64) bool {
	more := size + size/2 - *reserved
	if more <= 0 {
		return true
	}
	if r.keyBytes.Add(more) > r.keyShare() || r.memory.reserve(more) != nil {
		r.keyBytes.Add(-more)
		return false
	}
	*reserved += more
	return true
}

func (r *deletedRows) refund(reserved *int64) {
	r.keyBytes.Add(-*reserved)
	r.memory.release(*reserved)
	*reserved = 0
}

func (k *deletedKeys) unload() {
	k.loaded = nil
	k.refund(&k.reserved)
}

// mark adds the rows of an open data file that the group's files from one on delete.
func (k *deletedKeys) mark(ctx context.Context, f *manifest.File, file scan.File, from int, gone *bitset.BitSet) error {
	bounds := k.boundsOf(f)
	if k.areDisjoint(bounds, k.laterBounds[from]) {
		return nil
	}
	if err := k.load(ctx, f, bounds); err != nil {
		return err
	}
	if fits, err := k.markFromMemory(ctx, f, file, gone); fits {
		return err
	}
	spilled, err := k.spill(ctx)
	if err != nil {
		return err
	}
	return spilled.mark(ctx, f, gone)
}

func (k *deletedKeys) markFromMemory(ctx context.Context, f *manifest.File, file scan.File, gone *bitset.BitSet) (fits bool, _ error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.loaded == nil || k.loaded.keys.Len() == 0 {
		return k.loaded != nil, nil
	}
	probe := k.loaded.newProbe()
	first := 0
	return true, k.table.readFields(ctx, f, file, k.fields, func(b *vector.Batch) error {
		probe(b.Columns, b.Len, func(row int, sequence int64) {
			if sequence > f.Sequence {
				gone.Set(uint(first + row))
			}
		})
		first += b.Len
		return nil
	})
}

// hasUnreadAfter reports whether a delete file that is newer than a data file has yet to be read.
func (k *deletedKeys) hasUnreadAfter(f *manifest.File) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.loaded != nil && len(k.loaded.unread) > 0 && k.loaded.unread[len(k.loaded.unread)-1].Sequence > f.Sequence
}

var errTooManyKeys = errors.New("the deleted keys do not fit in memory")

// load reads the delete files that a data file needs.
func (k *deletedKeys) load(ctx context.Context, f *manifest.File, bounds prune.Zone) error {
	if !k.hasUnreadAfter(f) {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	// The keys are put back only once they are whole, so that a failure cannot leave some files half read.
	loaded := k.loaded
	if loaded == nil {
		return nil
	}
	k.loaded = nil
	var adding sync.Mutex
	err := k.readDeleteFiles(ctx, k.takeNeeded(loaded, f, bounds), k.fields, func(d *manifest.File, b *vector.Batch) error {
		adding.Lock()
		defer adding.Unlock()
		loaded.add(b.Columns, b.Len, func(int) int64 { return d.Sequence })
		if !k.charge(&k.reserved, loaded.size()) {
			return errTooManyKeys
		}
		return nil
	})
	switch {
	case err == nil:
		k.loaded = loaded
	case errors.Is(err, errTooManyKeys):
		k.unload()
		return nil
	}
	return err
}

// takeNeeded removes from the unread files those that may hold keys of a data file, and returns them.
func (k *deletedKeys) takeNeeded(loaded *loadedKeys, f *manifest.File, bounds prune.Zone) (needed []*manifest.File) {
	older := len(loaded.unread)
	for older > 0 && loaded.unread[older-1].Sequence > f.Sequence {
		older--
	}
	left := loaded.unread[:older]
	for _, d := range loaded.unread[older:] {
		d.spared++
		if d.spared <= mostSpared && k.areDisjoint(bounds, d.bounds) {
			left = append(left, d)
		} else {
			needed = append(needed, d.File)
		}
	}
	loaded.unread = left
	return needed
}

// spill returns the group's keys on disk, and writes them there the first time.
func (k *deletedKeys) spill(ctx context.Context) (*spilledKeys, error) {
	k.mu.Lock()
	if k.spilled == nil {
		k.spilled = sync.OnceValues(func() (*spilledKeys, error) { return k.spillKeys(ctx) })
	}
	spilled := k.spilled
	k.mu.Unlock()
	return spilled()
}
