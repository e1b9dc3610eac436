package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// Source reads one table's manifests.
type Source struct {
	Store storage.Store
	Cache *storage.Cache
	Specs map[int]*iceberg.PartitionSpec
	// Unwritten, if set, is the list of the snapshot whose manifest list is its Key. It exists only in memory.
	Unwritten *List
}

// List is a snapshot's manifests. It never changes.
type List struct {
	Data, Deletes []*Manifest
	// Paths has every manifest of the list, even those with no live file.
	Paths []string
	// Key names the list in caches.
	Key string
	// files, rows and uncounted are running totals over Data, from 0.
	files, rows, uncounted []int64
}

// Manifest is an entry of a manifest list.
type Manifest struct {
	iceberg.ManifestFile
	// OnlyAdded leaves out the files that the manifest carries over from earlier snapshots.
	OnlyAdded bool
}

// Live returns the manifest's files and rows, which are negative if the list does not record them.
func (m *Manifest) Live() (files, rows int64) {
	files = int64(m.AddedDataFiles())
	rows = m.AddedRows()
	existingFiles := int64(m.ExistingDataFiles())
	existingRows := m.ExistingRows()
	if min(files, rows, existingFiles, existingRows) < 0 {
		return -1, -1
	}
	if m.OnlyAdded {
		return files, rows
	}
	return files + existingFiles, rows + existingRows
}

// NewList indexes manifests, leaving out those that have no live file.
func NewList(key string, manifests []*Manifest) *List {
	l := &List{Key: key, files: []int64{0}, rows: []int64{0}, uncounted: []int64{0}}
	for _, m := range manifests {
		l.Paths = append(l.Paths, m.FilePath())
		switch files, rows := m.Live(); {
		case files == 0:
		case m.ManifestContent() == iceberg.ManifestContentDeletes:
			l.Deletes = append(l.Deletes, m)
		default:
			n := len(l.Data)
			l.Data = append(l.Data, m)
			l.files = append(l.files, l.files[n]+max(files, 0))
			l.rows = append(l.rows, l.rows[n]+max(rows, 0))
			l.uncounted = append(l.uncounted, l.uncounted[n]-min(files, 0))
		}
	}
	return l
}

// Totals sums Live over Data[from:to]. Files counts those that are recorded; rows is negative unless all are.
func (l *List) Totals(from, to int) (files, rows int64) {
	files = l.files[to] - l.files[from]
	if l.uncounted[to] > l.uncounted[from] {
		return files, -1
	}
	return files, l.rows[to] - l.rows[from]
}

func corrupt(kind, location string, cause error) error {
	return pgerr.New(pgerr.DataCorrupted, "%s %q is corrupt: %w", kind, location, cause)
}

// decoding turns a panic of the library into an error.
func decoding[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return run()
}

// List reads a snapshot's manifest list. A nil snapshot has no manifest.
func (s *Source) List(ctx context.Context, snapshot *table.Snapshot) (*List, error) {
	if snapshot == nil {
		return NewList("", nil), nil
	}
	if snapshot.ManifestList == "" {
		return nil, pgerr.Unsupported("snapshot %d, which has no manifest list,", snapshot.SnapshotID)
	}
	if s.Unwritten != nil && s.Unwritten.Key == snapshot.ManifestList {
		return s.Unwritten, nil
	}
	location := s.Store.Resolve(snapshot.ManifestList)
	key := Stamp(location, snapshot.SnapshotID, snapshot.TimestampMs)
	return storage.Get(ctx, s.Cache, storage.Key{File: key, Kind: "manifest list"}, func() (*List, int64, error) {
		guessing, guess := s.guessNewest(ctx, snapshot)
		defer guess.cancel()
		data, err := s.Store.ReadFixed(guessing, snapshot.ManifestList, key)
		if err != nil {
			return nil, 0, err
		}
		stored, err := tolerantly(data, nil, func(data []byte) ([]iceberg.ManifestFile, error) {
			return iceberg.ReadManifestList(bytes.NewReader(data))
		})
		if err == nil && len(stored) == 0 && snapshot.Summary != nil && snapshot.Summary.Properties.GetInt("total-data-files", 0) > 0 {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, 0, corrupt("manifest list", location, err)
		}
		manifests := make([]*Manifest, len(stored))
		for i, m := range stored {
			manifests[i] = &Manifest{ManifestFile: m}
			if s.Specs[int(m.PartitionSpecID())] == nil {
				return nil, 0, corrupt("manifest list", location, fmt.Errorf("the table has no partition spec %d", m.PartitionSpecID()))
			}
		}
		s.keepNewest(ctx, guess, manifests)
		return NewList(key, manifests), int64(512 * len(stored)), nil
	})
}

// Entries is a manifest's live files. It never changes.
type Entries struct {
	Files []*File
	// Partition numbers each file's partition within the manifest, from 0 up to Partitions.
	Partition  []int32
	Partitions int

	key storage.Key
	// rows is the running total, from 0.
	rows []int64
}

// Rows sums the rows of Files[from:to].
func (e *Entries) Rows(from, to int) int64 { return e.rows[to] - e.rows[from] }

func (s *Source) key(m *Manifest) storage.Key {
	// Files inherit the sequence number and row ids from the list. An upgrade to format version 3 gives
	// the rows of an old manifest their ids.
	stamp := Stamp(s.Store.Resolve(m.FilePath()), m.Length(), m.SnapshotID(), m.SequenceNum(), format.ValueOr(m.FirstRowID(), -1))
	key := storage.Key{File: stamp, Kind: "manifest"}
	if m.OnlyAdded {
		key.Part[0] = 1
	}
	return key
}

// Read returns a manifest's live files.
func (s *Source) Read(ctx context.Context, m *Manifest) (*Entries, error) {
	if entries := m.inMemory(); entries != nil {
		return entries, nil
	}
	return s.readWith(ctx, m, func() ([]byte, error) { return s.Store.ReadFixed(ctx, m.FilePath(), s.key(m).File) })
}

// readWith is Read with the way to get the manifest's bytes.
func (s *Source) readWith(ctx context.Context, m *Manifest, fetch func() ([]byte, error)) (*Entries, error) {
	key := s.key(m)
	return storage.Get(ctx, s.Cache, key, func() (*Entries, int64, error) {
		data, err := fetch()
		if err != nil {
			return nil, 0, err
		}
		header := map[string][]byte{"content": []byte(m.ManifestContent().String())}
		files, err := tolerantly(data, header, func(data []byte) ([]*File, error) {
			return decode(m, s.Specs[int(m.PartitionSpecID())], data)
		})
		if err != nil {
			return nil, 0, corrupt("manifest", s.Store.Resolve(m.FilePath()), err)
		}
		e, size := NewEntries(key, files)
		return e, size, nil
	})
}

// NewEntries indexes files of one spec, and returns their size in memory. key names them in caches.
func NewEntries(key storage.Key, files []*File) (e *Entries, size int64) {
	e = &Entries{Files: files, key: key, rows: make([]int64, 1, len(files)+1)}
	numbers := map[string]int32{}
	for i, f := range files {
		number, seen := numbers[f.PartitionKey]
		if !seen {
			number = int32(len(numbers))
			numbers[f.PartitionKey] = number
		}
		e.Partition = append(e.Partition, number)
		e.rows = append(e.rows, e.rows[i]+f.Rows)
		size = size + f.Memory() + 20
	}
	e.Partitions = len(numbers)
	return e, size
}

// decode reads the live files out of a manifest's bytes.
func decode(m *Manifest, spec *iceberg.PartitionSpec, data []byte) (files []*File, err error) {
	reader, err := iceberg.NewManifestReader(m.ManifestFile, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	for {
		entry, err := reader.ReadEntry()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if entry.Status() == iceberg.EntryStatusDELETED || m.OnlyAdded && entry.Status() != iceberg.EntryStatusADDED {
			continue
		}
		f, err := fromEntry(entry, spec)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	// Avro has no trailer, so a file that is cut off between two blocks would pass for whole.
	if expected, _ := m.Live(); expected >= 0 && expected != int64(len(files)) {
		return nil, fmt.Errorf("it lists %d files where its manifest list records %d", len(files), expected)
	}
	return files, nil
}

// So many manifests are read at once.
const localReads, remoteReads = 16, 64

// ReadAll reads several manifests at once.
func (s *Source) ReadAll(ctx context.Context, manifests []*Manifest) ([]*Entries, error) {
	all := make([]*Entries, len(manifests))
	var missing []int
	for i, m := range manifests {
		all[i] = m.inMemory()
		if all[i] == nil {
			all[i], _ = storage.Peek[*Entries](s.Cache, s.key(m))
		}
		if all[i] == nil {
			missing = append(missing, i)
		}
	}
	workers := localReads
	if len(missing) > localReads && storage.IsRemote(s.Store.Resolve(manifests[0].FilePath())) {
		workers = remoteReads
	}
	return all, scheduler.Each(ctx, workers, len(missing), func(ctx context.Context, _, task int) (err error) {
		all[missing[task]], err = s.Read(ctx, manifests[missing[task]])
		return err
	})
}

// Files returns the live files of several manifests.
func (s *Source) Files(ctx context.Context, manifests []*Manifest) (files []*File, err error) {
	all, err := s.ReadAll(ctx, manifests)
	if err != nil {
		return nil, err
	}
	for _, entries := range all {
		files = append(files, entries.Files...)
	}
	return files, nil
}
