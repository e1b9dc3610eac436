package metastore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/view"
	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Reader looks names up. A nested namespace is one schema, with dots between its levels.
type Reader interface {
	Schemas(ctx context.Context) ([]string, error)
	// Properties returns nil if there is no such schema. None of them is empty, and the caller must not modify them.
	Properties(ctx context.Context, schema string) (map[string]string, error)
	List(ctx context.Context, schema string) ([]catalog.Listing, error)
	// Load returns nil if there is no such relation, and known, which may be nil, if that is current.
	Load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error)
}

// DeleteEmpty removes the properties that have no value, as the gateway takes those for unset.
func DeleteEmpty(properties map[string]string) {
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
}

// Metastore is a catalog that can be changed.
type Metastore interface {
	Reader
	// Commit fails with ErrConflict, having changed nothing, if a relation is no longer its Old entry.
	// It fails with 40003 if the changes may have been made, and any other failure means that they were
	// not. It may set the Location of each New entry.
	Commit(ctx context.Context, changes Changes) error
	// Mark returns the value of OwnerProperty that makes the relation with a UUID this catalog's own.
	Mark(relation uuid.UUID) string
	// Owns reports whether the catalog created a relation, and so may remove its files.
	Owns(entry *Entry) bool
	// NamesInFolder counts the catalog's names whose metadata lies in a relation's folder, where it can
	// tell without loading them. A table that was registered under a second name has two.
	NamesInFolder(ctx context.Context, entry *Entry) (int, error)
	// Dropped lists the dropped relations whose files have yet to be removed, and Forget ends that.
	Dropped(ctx context.Context) ([]Dropped, error)
	Forget(ctx context.Context, dropped Dropped) error
	// ReadEntry reads a metadata file that a name once pointed to.
	ReadEntry(ctx context.Context, location string) (*Entry, error)
	Close() error
}

// ErrConflict says that someone else committed first.
var ErrConflict = errors.New("the catalog has changed")

// Entry is one version of a table or a view.
type Entry struct {
	// Location is that of the metadata file. It is empty until the entry is committed.
	Location string
	// One of Table and View is set.
	Table table.Metadata
	View  view.Metadata
	// Store reaches the table's files.
	Store storage.Store
	// Attached marks a table of a Folder, and InOriginal a relation whose files are in the warehouse that
	// this one was copied from. Neither can be written to.
	Attached, InOriginal bool
	// Loaded is when this process first saw the entry committed.
	Loaded time.Time
	// StagedAs is the name under which a REST catalog expects a new table to be committed.
	StagedAs catalog.Name
	// Decoded is for the caller, to keep what it derives from the entry.
	Decoded atomic.Value

	// textBytes is the length of the metadata as JSON, or 0 if this process has not seen that.
	textBytes int
	// stamp tells whether an attached table's folder has changed.
	stamp string
	// access is what Store gets its credentials from, for a table of a REST catalog.
	access *tableAccess
}

// ReadOnly reports whether no file may be added to the relation.
func (e *Entry) ReadOnly() bool { return e.Attached || e.InOriginal }

// Size estimates the memory that the entry takes, with what is derived from it.
func (e *Entry) Size() int64 {
	const bytesPerTextByte, bytesPerSnapshot, bytesPerField, overhead = 4, 3 << 10, 1 << 10, 8 << 10
	size := overhead + bytesPerTextByte*e.textBytes
	if e.Table == nil {
		return int64(size)
	}
	if e.textBytes == 0 {
		for range e.Table.SnapshotLogs() {
			size += bytesPerSnapshot
		}
	}
	size += bytesPerField * e.Table.CurrentSchema().NumFields()
	return int64(size)
}

// UUID identifies the relation through all its versions and names.
func (e *Entry) UUID() uuid.UUID {
	if e.View != nil {
		return e.View.ViewUUID()
	}
	return e.Table.TableUUID()
}

// Folder is the relation's location as its metadata records it.
func (e *Entry) Folder() string {
	if e.View != nil {
		return strings.TrimSuffix(e.View.Location(), "/")
	}
	return strings.TrimSuffix(e.Table.Location(), "/")
}

// Properties returns a copy of the relation's.
func (e *Entry) Properties() iceberg.Properties {
	if e.View != nil {
		return e.View.Properties()
	}
	return e.Table.Properties()
}

// SameDefinition reports whether two views have the same current text and columns.
func SameDefinition(a, b view.Metadata) bool {
	return a.CurrentVersion().Equals(b.CurrentVersion()) && a.CurrentSchema().Equals(b.CurrentSchema())
}

// Changes are what one transaction commits.
type Changes struct {
	Schemas   []SchemaChange
	Relations []RelationChange
	// Unchanged are other relations that must still have these metadata files. Only SQL can check them.
	Unchanged Pointers
	// Files are the new files that the changes refer to. They are made durable first.
	Files []string
}

// Pointers hold the location of each name's current metadata file.
type Pointers map[catalog.Name]string

// SchemaChange drops a schema, or creates it or changes its properties. An empty value removes one.
type SchemaChange struct {
	Name         string
	Create, Drop bool
	Properties   map[string]string
}

// RelationChange takes Old from one name and gives New to another, or to the same. Either may be nil,
// and they are the same entry in a plain renaming.
type RelationChange struct {
	From, To catalog.Name
	Old, New *Entry
	// Updates turn Old's table into New's. For a new table they start from Created.
	Updates []table.Update
	Created table.Metadata
	// StagedAs is that of the entry which a new table started from.
	StagedAs catalog.Name
	// Provisional says that Old is an empty table which the transaction has created, as the server could not stage one.
	// Replaces says that Updates turn Old into what is a new table to the transaction.
	Provisional, Replaces bool
	// Purge asks for the files of a relation that is dropped to be removed, in time.
	Purge bool
}

func (c RelationChange) renames() bool { return c.Old != nil && c.New != nil && c.From != c.To }

// maxMetadataSize bounds what a compressed metadata file may expand to.
const maxMetadataSize = 1 << 30

func readEntry(ctx context.Context, store storage.Store, location string) (*Entry, error) {
	data, err := store.ReadFile(ctx, location)
	if err != nil {
		return nil, err
	}
	entry := &Entry{Location: location, Store: store, Loaded: time.Now()}
	if err := entry.decode(data); err != nil {
		return nil, pgerr.New(pgerr.DataCorrupted, "metadata file %q cannot be read: %w", location, err)
	}
	return entry, nil
}

func (e *Entry) decode(data []byte) (err error) {
	if data, err = inflate(data); err != nil {
		return err
	}
	e.textBytes = len(data)
	var kind struct {
		ViewUUID string `json:"view-uuid"`
	}
	if bytes.Contains(data, []byte(`"view-uuid"`)) && json.Unmarshal(data, &kind) == nil && kind.ViewUUID != "" {
		e.View, err = view.ParseMetadataBytes(data)
	} else {
		e.Table, err = parseTable(data)
	}
	return err
}

func inflate(data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}):
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(io.LimitReader(r, maxMetadataSize))
	case bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		r, err := zstd.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(io.LimitReader(r, maxMetadataSize))
	}
	return data, nil
}

// NotEmpty refuses to drop a schema.
func NotEmpty(schema string) *pgerr.Error {
	return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop schema %s because other objects depend on it", schema).
		WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

// NoSchema says that a schema does not exist.
func NoSchema(schema string) error {
	return pgerr.New(pgerr.InvalidSchemaName, "schema %q does not exist", schema)
}

// DefaultSchema always exists, whether or not the catalog has a record of it.
const DefaultSchema = "public"

// failure gives a catalog's error its SQLSTATE.
func failure(err error) error {
	var known *pgerr.Error
	if err == nil || errors.As(err, &known) || errors.Is(err, ErrConflict) {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if isDiskFull(err) {
		return pgerr.New(pgerr.DiskFull, "the catalog failed: %w", err)
	}
	return pgerr.New(pgerr.IOError, "the catalog failed: %w", err)
}

// unknownOutcome does not wrap its cause, so that no caller takes it for a conflict to try again.
func unknownOutcome(err error) error {
	return pgerr.New(pgerr.CompletionUnknown, "the catalog did not say whether the commit succeeded: %v", err).
		WithHint("Look at the table before running the statement again.")
}

func isInDoubt(err error) bool { return pgerr.Is(err, pgerr.CompletionUnknown) }

func errExists(name catalog.Name) error {
	return pgerr.New(pgerr.DuplicateTable, "relation %q already exists", name.Relation)
}
