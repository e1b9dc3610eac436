package manifest

import (
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/internal/base/storage"
)

// unwritten stands for a manifest that exists only in memory.
type unwritten struct {
	iceberg.ManifestFile
	entries *Entries
}

// inMemory returns nil unless the manifest is unwritten.
func (m *Manifest) inMemory() *Entries {
	held, _ := m.ManifestFile.(unwritten)
	return held.entries
}

// With returns the list of a snapshot that adds files to l, with their manifests in memory. location names
// the new list in caches, and must be unique.
func (l *List) With(location string, formatVersion int, snapshotID int64, added []*File) *List {
	type kind struct {
		specID  int
		content iceberg.ManifestContent
	}
	var kinds []kind
	files := map[kind][]*File{}
	for _, f := range added {
		k := kind{f.SpecID, manifestContent(f)}
		if files[k] == nil {
			kinds = append(kinds, k)
		}
		files[k] = append(files[k], f)
	}
	manifests := slices.Concat(l.Data, l.Deletes)
	for i, k := range kinds {
		path := location + "-m" + strconv.Itoa(i)
		entries, _ := NewEntries(storage.Key{File: path, Kind: "manifest"}, files[k])
		count := len(entries.Files)
		described := iceberg.NewManifestFile(formatVersion, path, 0, int32(k.specID), snapshotID).
			Content(k.content).AddedFiles(int32(count)).AddedRows(entries.Rows(0, count)).Build()
		manifests = append(manifests, &Manifest{ManifestFile: unwritten{described, entries}})
	}
	return NewList(location, manifests)
}

func manifestContent(f *File) iceberg.ManifestContent {
	if f.Content == iceberg.EntryContentData {
		return iceberg.ManifestContentData
	}
	return iceberg.ManifestContentDeletes
}
