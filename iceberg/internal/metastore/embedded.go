package metastore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// CatalogFile is the name of an embedded catalog in its warehouse.
const CatalogFile = "catalog.db"

// homePrefix starts the key of each record of a folder in which the catalog has been opened. The 1 is
// the record's format.
const homePrefix = catalog.OwnPrefix + "home.1."

// warehouse is the folder that holds an embedded catalog. It may have been moved or copied since its
// tables' locations were recorded.
type warehouse struct {
	// folder has its symbolic links resolved.
	folder string
	// formerHomes are the other folders in which this catalog file has been opened.
	formerHomes []string
}

// OpenEmbedded opens the SQLite catalog of a local warehouse, and creates it if need be.
func OpenEmbedded(ctx context.Context, folder string, names []string, store storage.Store) (*SQL, error) {
	file := url.URL{
		Scheme:   "file",
		Path:     filepath.Join(folder, CatalogFile),
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_busy_timeout=60000&_txlock=immediate&_stmt_cache_size=32",
	}
	s, err := openSQL(ctx, "sqlite3", file.String(), names, store)
	if err != nil {
		return nil, err
	}
	s.identity = identity("embedded/" + s.name)
	s.warehouse = &warehouse{folder: storage.Canonical(folder)}
	if err := s.recordHome(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if s.unchanged, err = watchProperties(ctx, s.db); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// recordHome notes the warehouse's folder in the catalog, so that a copy of the catalog will know
// where the original is.
func (s *SQL) recordHome(ctx context.Context) error {
	records, err := s.queryProperties(ctx, selectProperties, recordsCatalog, "")
	if err != nil {
		return err
	}
	w := s.warehouse
	key := fmt.Sprintf("%s%x", homePrefix, sha256.Sum256([]byte(w.folder)))
	for other, home := range records {
		if other != key && strings.HasPrefix(other, homePrefix) {
			w.formerHomes = append(w.formerHomes, home)
		}
	}
	if records[key] != "" {
		return nil
	}
	_, err = s.db.ExecContext(ctx, setProperty, recordsCatalog, "", key, w.folder)
	if isDiskFull(err) || isReadOnly(err) {
		return nil // The tables can still be read, and the next start tries again.
	}
	return failure(err)
}

// contains reports whether a location is in the warehouse, and not in another that is nested in it.
func (w *warehouse) contains(location string) bool {
	if storage.IsRemote(location) || !storage.Within(location, w.folder) {
		return false
	}
	for folder := storage.Canonical(location); folder != w.folder; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, CatalogFile)); err == nil {
			return false
		}
	}
	return true
}

// inOriginal reports whether a location is in a warehouse that this one was copied or moved from.
func (w *warehouse) inOriginal(location string) bool {
	for _, home := range w.formerHomes {
		if storage.Within(location, home) {
			return !w.contains(location)
		}
	}
	return false
}

// readEntry reads a relation's metadata from the warehouse's own copy of it, if there is one.
func (w *warehouse) readEntry(ctx context.Context, store storage.Store, location string) (*Entry, error) {
	if recorded, local := storage.LocalPath(location); local && !w.contains(recorded) {
		if copied := w.findCopy(recorded); copied != "" {
			store = store.Moved(tableFolder(recorded), tableFolder(copied))
		}
	}
	entry, err := readEntry(ctx, store, location)
	if err != nil {
		return nil, err
	}
	entry.InOriginal = w.inOriginal(store.Resolve(entry.Folder()))
	return entry, nil
}

// tableFolder returns the folder of the table that has a file in its metadata folder.
func tableFolder(metadataFile string) string { return filepath.Dir(filepath.Dir(metadataFile)) }

// findCopy returns the file of the warehouse whose path ends most like a recorded one, or "". For
// /old/sales/t/metadata/f it tries old/sales/t/metadata/f, sales/t/metadata/f and t/metadata/f.
func (w *warehouse) findCopy(recorded string) string {
	const fewestParts = 3
	parts := strings.Split(strings.TrimPrefix(filepath.Clean(recorded), "/"), "/")
	for ; len(parts) >= fewestParts; parts = parts[1:] {
		candidate := filepath.Join(w.folder, filepath.Join(parts...))
		if _, err := os.Stat(candidate); err == nil && w.contains(candidate) {
			return candidate
		}
	}
	return ""
}
