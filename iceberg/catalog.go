package iceberg

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Options say which tables to serve.
type Options struct {
	// Name is the database's. The default is DefaultName.
	Name string
	// StoredNames are those that the catalog may have in a SQL catalog's rows. It takes the first that any row has, or else
	// the last. The default is Name alone.
	StoredNames []string
	// Warehouse is where new tables go. Without a Catalog, it is a local folder and holds one.
	Warehouse string
	// Catalog is the URI of a REST, SQL or Glue catalog.
	Catalog string
	// Attach lists folders of tables to serve read-only.
	Attach []string
	// Properties configure the catalog and object stores, under iceberg-go's names.
	Properties map[string]string
	// MinRetention is the least time for which files that are no longer current, or were dropped, are
	// spared, whatever a table's properties say. The default is an hour.
	MinRetention time.Duration
	Caches       storage.Caches
}

// Catalog is a database of Iceberg tables and views.
type Catalog struct {
	options Options
	store   storage.Store
	// metastore is nil if there are only attached folders.
	metastore metastore.Metastore
	// One of sql and remote is the metastore.
	sql    *metastore.SQL
	remote *metastore.Remote
	// readers are the metastore and then the folders. The first that has a name decides what it means.
	readers    []metastore.Reader
	cursorPins cursorPins
	turns      turns
	claims     claims
	setbacks   setbacks
	upkeep     upkeep
	frozen     frozenStates
	// number tells this catalog's entries from another's in the cache.
	number int32
}

// DefaultName is that of a database that is given none.
const DefaultName = "lakehouse"

var catalogsOpened atomic.Int32

// Open connects to a catalog.
func Open(ctx context.Context, options Options) (_ *Catalog, err error) {
	options.Name = cmp.Or(options.Name, DefaultName)
	options.MinRetention = cmp.Or(options.MinRetention, time.Hour)
	if options.StoredNames == nil {
		options.StoredNames = []string{options.Name}
	}
	c := &Catalog{options: options, store: metastore.NewStore(options.Properties), number: catalogsOpened.Add(1)}
	c.cursorPins.tables = map[string]*pin{}
	for _, root := range options.Attach {
		folder, err := metastore.Attach(root, c.store)
		if err != nil {
			return nil, err
		}
		c.readers = append(c.readers, folder)
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	switch {
	case c.sql != nil:
		c.metastore = c.sql
		if strings.HasPrefix(c.options.Warehouse, "s3://") {
			// Making a client takes milliseconds that the first query need not wait for. That query reports any failure.
			_, _ = c.store.Objects(ctx, c.options.Warehouse)
		}
	case c.remote != nil:
		c.metastore = c.remote
	default:
		return c, nil
	}
	c.readers = slices.Insert(c.readers, 0, metastore.Reader(c.metastore))
	return c, nil
}

// connect sets sql or remote, unless there are only attached folders.
func (c *Catalog) connect(ctx context.Context) (err error) {
	o := &c.options
	properties := map[string]string{}
	maps.Copy(properties, o.Properties)
	scheme, rest, _ := strings.Cut(o.Catalog, "://")
	if scheme == "glue" {
		o.Warehouse = cmp.Or(o.Warehouse, properties["warehouse"])
	}
	folder, local := storage.LocalPath(o.Warehouse)
	o.Warehouse = strings.TrimSuffix(o.Warehouse, "/")
	if local && folder != "" {
		if folder, err = filepath.Abs(folder); err != nil {
			return err
		}
		o.Warehouse = "file://" + folder
		if err := storage.MakePrivateFolder(folder); err != nil {
			return pgerr.New(pgerr.IOError, "could not create the warehouse: %w", err)
		}
	}
	switch {
	case o.Catalog == "" && folder == "":
	case o.Catalog == "" && !local:
		err = pgerr.New(pgerr.InvalidParameterValue, "the warehouse %q is not a local folder, and so cannot hold its own catalog", o.Warehouse).
			WithHint("Name one with --catalog.")
	case o.Catalog == "":
		c.sql, err = metastore.OpenEmbedded(ctx, folder, o.StoredNames, c.store)
	case scheme == "postgres", scheme == "postgresql":
		c.sql, err = metastore.OpenPostgres(ctx, o.Catalog, o.StoredNames, c.store)
	case scheme == "http", scheme == "https":
		c.remote, err = metastore.OpenREST(ctx, o.Catalog, properties, c.store)
	case scheme == "glue":
		if id := strings.Trim(rest, "/"); id != "" {
			properties["glue.id"] = id
		}
		c.remote, err = metastore.OpenGlue(ctx, o.Name, o.Warehouse, properties, c.store)
	default:
		err = pgerr.New(pgerr.InvalidParameterValue, "the catalog's URI is of an unknown kind").
			WithHint("Use http:// or https:// for REST, postgres:// for SQL, or glue://.")
	}
	return err
}

// NewStore returns what reaches the object stores that some properties configure, for files that are not in a table.
func NewStore(properties map[string]string) storage.Store { return metastore.NewStore(properties) }

// Name implements catalog.Catalog.
func (c *Catalog) Name() string { return c.options.Name }

// IsRemote implements catalog.Catalog.
func (c *Catalog) IsRemote() bool { return c.options.Catalog != "" }

// Begin implements catalog.Catalog.
func (c *Catalog) Begin() catalog.Transaction { return &transaction{catalog: c} }

// HasOwnRights implements catalog.Catalog.
func (c *Catalog) HasOwnRights() bool { return c.remote != nil }

// Close implements catalog.Catalog.
func (c *Catalog) Close() error {
	if c.metastore == nil {
		return nil
	}
	return c.metastore.Close()
}

// load returns what a name means now, or nil. The name has no Database.
func (c *Catalog) load(ctx context.Context, name catalog.Name) (entry *metastore.Entry, err error) {
	known, _ := storage.Peek[*metastore.Entry](c.options.Caches.Metadata, c.keyOf(name))
	for _, reader := range c.readers {
		if entry, err = reader.Load(ctx, name, known); entry != nil || err != nil {
			break
		}
	}
	if err == nil && entry != known {
		c.remember(name, entry)
	}
	return entry, err
}

// keyOf is where the cache has the entry that a name had last.
func (c *Catalog) keyOf(name catalog.Name) storage.Key {
	return storage.Key{File: name.Relation, Kind: "entry in " + name.Schema, Part: [4]int32{c.number}}
}

func (c *Catalog) remember(name catalog.Name, entry *metastore.Entry) {
	cache := c.options.Caches.Metadata
	if entry == nil {
		storage.Take[*metastore.Entry](cache, c.keyOf(name))
		return
	}
	cache.Put(c.keyOf(name), entry, entry.Size())
}
