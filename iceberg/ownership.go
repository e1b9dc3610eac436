package iceberg

import (
	"context"
	"path"
	"slices"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// A committed file is removed only if all of these hold:
//
//   - This catalog created its table, and has no other name for the table's folder.
//   - It lies in the table's data or metadata folder.
//   - The table's metadata names it, or it has a name that we would give a file of that table.

// whyNotOurs says why none of a relation's files may be removed, or returns "". names is how many the
// catalog should have for it.
func (c *Catalog) whyNotOurs(ctx context.Context, entry *metastore.Entry, names int) (string, error) {
	if !c.metastore.Owns(entry) {
		return "this catalog did not create it", nil
	}
	found, err := c.metastore.NamesInFolder(ctx, entry)
	if found > names {
		return "another table of the catalog has its metadata in the same folder", err
	}
	return "", err
}

// removableFiles lists the files that are a relation's own, whether or not it still needs them.
func (c *Catalog) removableFiles(ctx context.Context, entry *metastore.Entry) ([]storage.Info, error) {
	store := entry.Store
	folders := []string{entry.Folder() + "/metadata"}
	named := map[string]bool{}
	if entry.Table != nil {
		v := c.version(entry)
		folders = append(folders, v.folder()+"/data")
		if custom := v.dataFolder(); !slices.ContainsFunc(folders, func(f string) bool { return storage.Within(custom, f) }) {
			folders = append(folders, custom)
		}
		err := v.eachNamedFile(ctx, skipMissing, func(location string) { named[storage.Normalize(store.Resolve(location))] = true })
		if err != nil {
			return nil, err
		}
	}
	_, isMarked := entry.Properties()[metastore.OwnerProperty]
	var own []storage.Info
	listed := map[string]bool{}
	for _, folder := range folders {
		if !storage.Within(store.Resolve(folder), store.Resolve(entry.Folder())) {
			continue // It is a link that leads elsewhere.
		}
		files, err := store.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			location := storage.Normalize(file.Location)
			if !listed[location] && (named[location] || format.IsNamedFor(path.Base(location), entry.UUID(), !isMarked)) {
				own = append(own, file)
			}
			listed[location] = true
		}
	}
	return own, nil
}

// whenMissing says what to do about a manifest or a manifest list that is gone.
type whenMissing bool

const (
	failOnMissing whenMissing = false
	skipMissing   whenMissing = true
)

// eachNamedFile visits the location of every file that the table refers to, some more than once.
func (v *version) eachNamedFile(ctx context.Context, missing whenMissing, visit func(location string)) error {
	visit(v.Location)
	for entry := range v.Table.PreviousFiles() {
		visit(entry.MetadataFile)
	}
	for file := range v.Table.Statistics() {
		visit(file.StatisticsPath)
	}
	for file := range v.Table.PartitionStatistics() {
		visit(file.StatisticsPath)
	}
	read := map[string]bool{}
	for _, snapshot := range v.Table.Snapshots() {
		visit(snapshot.ManifestList)
		list, err := v.manifests.List(ctx, &snapshot)
		var files []*manifest.File
		if err == nil {
			unread := slices.DeleteFunc(slices.Concat(list.Data, list.Deletes), func(m *manifest.Manifest) bool { return read[m.FilePath()] })
			for _, location := range list.Paths {
				visit(location)
				read[location] = true
			}
			files, err = v.manifests.Files(ctx, unread)
		}
		if err != nil && (missing == failOnMissing || !pgerr.Is(err, pgerr.UndefinedFile)) {
			return err
		}
		for _, f := range files {
			visit(f.Path)
		}
	}
	return nil
}

// ioConcurrency is how many small files are written or removed at once.
const ioConcurrency = 64

func removeFiles(ctx context.Context, store storage.Store, locations []string) error {
	return scheduler.Each(ctx, ioConcurrency, len(locations), func(ctx context.Context, _, i int) error {
		return store.Remove(ctx, locations[i])
	})
}
