package pgcatalog

import (
	"context"
	"hash/fnv"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Connection is what the catalog needs of the session that reads it. It is safe for concurrent use.
type Connection interface {
	Context() context.Context
	Identity() Identity
	StatementStart() time.Time
	Style() *types.Style
	// Transaction shows only the schemas that the user may read.
	Transaction() catalog.Transaction
	// SearchPath lists the schemas of search_path that exist, with or without the implicit ones.
	SearchPath(implicit bool) ([]string, error)
	// Find looks a relation up as a query would, and returns nil if there is none.
	Find(name catalog.Name) (catalog.Relation, error)
	// Reflections gives the defining query of each Reflection that the user may read.
	Reflections() (map[catalog.Name]string, error)
	// Sources gives what the query of a view or a Reflection names.
	Sources(name catalog.Name) []catalog.Source
	ParseType(name string) (types.Type, error)

	// Warn sends a warning when the statement ends.
	Warn(warning *pgerr.Error)

	Rights
	Setting(name string) (value string, found bool)
	// SetSetting takes effect after the statement, and returns the value as SHOW will. Nil resets.
	SetSetting(name string, value *string, local bool) (string, error)
	// Signal cancels another session's statement, or ends that session. It reports whether it exists.
	Signal(pid int32, terminate bool) (bool, error)
	// ServerRows gives the rows of pg_settings, pg_stat_activity, pg_prepared_statements or pg_cursors.
	ServerRows(relation string) []Row
}

// Identity says who is connected to what.
type Identity struct {
	Database, User, SessionUser, Version string
	// Databases are all that the server has.
	Databases   []string
	PID         int32
	Client      net.Addr
	ServerStart time.Time
}

// Catalog is the system catalog as one statement sees it. It lists relations once, and loads a
// table's metadata only when more than its name is wanted.
type Catalog struct {
	Connection

	listOnce sync.Once
	listing  *listing
	listErr  error

	pathOnce sync.Once
	path     []string
	pathErr  error

	rolesOnce sync.Once
	roleNames map[uint32]string
}

// The OIDs that PostgreSQL fixes, and two that stand for things of our own.
const (
	ownerOID        = 10
	ownerName       = acl.Server
	btreeOID        = 403
	icebergOID      = 9000
	tablespaceOID   = 1663
	utf8            = 6
	firstDynamicOID = 16384
)

var schemaOIDs = map[string]uint32{"pg_catalog": 11, "public": 2200, "information_schema": 13000}

// ObjectOID derives an OID from a name, so that it is the same after a restart and on every replica.
func ObjectOID(kind string, names ...string) uint32 {
	h := fnv.New64a()
	for _, part := range append(names, kind) {
		h.Write(append([]byte(part), 0))
	}
	return uint32(h.Sum64()%(1<<31-firstDynamicOID)) + firstDynamicOID
}

// RoleOID returns the OID of a user.
func RoleOID(name string) uint32 {
	if name == ownerName {
		return ownerOID
	}
	return ObjectOID("role", name)
}

// RelationOID returns the OID of a table or view without listing the others. In the rare event that
// two names hash alike, pg_class gives the later one another.
func RelationOID(name catalog.Name) uint32 {
	if d := definitions()[name.Schema][name.Relation]; d != nil {
		return d.oid
	}
	return ObjectOID("relation", name.Schema, name.Relation)
}

type namespace struct {
	oid uint32
	// name is the schema's in queries, and shown the one in pg_namespace.
	name, shown string
	classes     map[string]*class
	// plainRecords says that its structs have no composite types.
	plainRecords bool

	functionsOnce sync.Once
	functions     []catalog.Function
}

// class is a relation that may not have been loaded.
type class struct {
	oid       uint32
	namespace *namespace
	name      string
	// kind is pg_class.relkind. An index exists only if its table turns out to have a key.
	kind         string
	table, index *class
	// definition is a Reflection's query.
	definition string
	// load returns nil for a relation that cannot be read, so that one broken table hides no other.
	load func() catalog.Relation

	constraintsOnce sync.Once
	ownConstraints  []constraint
	referrers       int

	compositesOnce sync.Once
	structs        []*class
	// sequence is set if the class is one. sequences are those of a table's columns.
	sequence      *catalog.Sequence
	sequencesOnce sync.Once
	sequences     []*class

	// owner and column say where in its table a composite type or a sequence is used.
	owner  *class
	column int
}

type listing struct {
	namespaces []*namespace
	classes    []*class
	byOID      map[uint32]*class
	// sequences has, by OID, the classes of the columns' sequences that have been seen.
	sequences sync.Map
}

func (l *listing) namespace(name string) *namespace {
	if i := slices.IndexFunc(l.namespaces, func(n *namespace) bool { return n.name == name || n.shown == name }); i >= 0 {
		return l.namespaces[i]
	}
	return nil
}

func (l *listing) addNamespace(name string) *namespace {
	n := &namespace{oid: schemaOIDs[name], name: name, shown: name, classes: map[string]*class{}}
	if name == catalog.TemporarySchema {
		n.shown += "_1"
	}
	for n.oid == 0 || slices.ContainsFunc(l.namespaces, func(other *namespace) bool { return other.oid == n.oid }) {
		n.oid = max(n.oid+1, ObjectOID("schema", name))
	}
	l.namespaces = append(l.namespaces, n)
	return n
}

func (l *listing) add(r *class) *class {
	for l.byOID[r.oid] != nil {
		r.oid++
	}
	l.byOID[r.oid] = r
	l.classes = append(l.classes, r)
	if r.namespace.classes[r.name] == nil || r.kind != "i" {
		r.namespace.classes[r.name] = r
	}
	return r
}

func (c *Catalog) list() (*listing, error) {
	c.listOnce.Do(func() {
		c.listing = &listing{byOID: map[uint32]*class{}}
		for _, schema := range []string{"pg_catalog", "information_schema"} {
			n := c.listing.addNamespace(schema)
			for _, d := range sortedDefinitions(schema) {
				c.listing.add(&class{oid: d.oid, namespace: n, name: d.name.Relation, kind: d.kind, load: func() catalog.Relation { return d }})
			}
		}
		system := len(c.listing.classes)
		c.listErr = c.listStored()
		for _, n := range c.listing.namespaces {
			n.plainRecords = len(c.listing.classes)-system > 2*maxCompositeTables // A table is listed with its index.
		}
	})
	return c.listing, c.listErr
}

func (c *Catalog) listStored() error {
	ctx := c.Context()
	tx := c.Transaction()
	schemas, err := tx.Schemas(ctx)
	if err != nil {
		return err
	}
	reflections, err := c.Reflections()
	if err != nil {
		return err
	}
	for _, schema := range append(slices.Clip(schemas), catalog.TemporarySchema) {
		relations, err := tx.Relations(ctx, schema)
		if err != nil {
			return err
		}
		if c.listing.namespace(schema) != nil || schema == catalog.TemporarySchema && relations == nil {
			continue
		}
		n := c.listing.addNamespace(schema)
		for _, listed := range relations {
			name := catalog.Name{Schema: schema, Relation: listed.Name}
			r := c.listing.add(&class{oid: RelationOID(name), namespace: n, name: listed.Name, kind: "r", definition: reflections[name]})
			r.load = sync.OnceValue(func() catalog.Relation { return c.loadOrWarn(name) })
			switch {
			case listed.IsView:
				// A foreign table and a sequence are stored as a view is.
				r.kind = "v"
				if _, isTable := r.load().(catalog.Table); isTable {
					r.kind = "f"
				} else if view, isView := r.load().(*catalog.View); isView && view.Sequence != nil {
					r.kind = "S"
					r.sequence = view.Sequence
				}
			case r.definition != "":
				r.kind = "m"
			default:
				r.index = c.listing.add(
					&class{oid: ObjectOID("index", schema, r.name), namespace: n, name: r.name + "_pkey", kind: "i", table: r, load: r.load},
				)
			}
		}
	}
	return nil
}

func (c *Catalog) loadOrWarn(name catalog.Name) catalog.Relation {
	relation, err := c.Find(name)
	if err != nil {
		c.Warn(pgerr.New(pgerr.From(err).Code, `"%s" is listed without its columns: %w`, name, err))
		return nil
	}
	if stored, ok := relation.(catalog.Stored); ok {
		return describeTable(stored)
	}
	return relation
}

// columns lists what * gives, or an index's key.
func (r *class) columns() []catalog.Column {
	if r.kind == "i" {
		if k := r.asConstraint(); k != nil {
			return r.table.columnsOf(k.Columns)
		}
		return nil
	}
	relation := r.load()
	if relation == nil {
		return nil
	}
	return catalog.VisibleColumns(relation)
}

func (r *class) info() *catalog.TableInfo {
	if table, ok := r.load().(*tableDescription); ok && r.kind != "i" {
		return &table.info
	}
	return &catalog.TableInfo{}
}

func (r *class) comment() string {
	if view, ok := r.load().(*catalog.View); ok {
		return view.Properties[catalog.Comment]
	}
	return r.info().Properties[catalog.Comment]
}

// class returns the relation with an OID, or nil.
func (c *Catalog) class(oid any) (*class, error) {
	l, err := c.list()
	if err != nil {
		return nil, err
	}
	if r := l.byOID[uint32(oid.(int64))]; r != nil {
		return r, nil
	}
	if r, isSeen := l.sequences.Load(uint32(oid.(int64))); isSeen {
		return r.(*class), nil
	}
	if r := l.constraint(uint32(oid.(int64))); r != nil {
		return r, nil
	}
	return l.composite(uint32(oid.(int64))), nil
}

// resolve finds what an unqualified name means. It loads no table unless that may be a column's sequence.
func (c *Catalog) resolve(name string) (*class, error) {
	path, pathErr := c.searchPath()
	l, err := c.list()
	if err != nil {
		return nil, err
	}
	for _, schema := range path {
		if n := l.namespace(schema); n != nil && n.classes[name] != nil {
			return n.classes[name], nil
		}
	}
	for _, schema := range path {
		if r := l.sequenceNamed(l.namespace(schema), name); r != nil {
			return r, nil
		}
	}
	return nil, pathErr
}

// searchPath includes the schemas that are searched without being named.
func (c *Catalog) searchPath() ([]string, error) {
	c.pathOnce.Do(func() { c.path, c.pathErr = c.SearchPath(true) })
	return c.path, c.pathErr
}
