package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

// transaction implements catalog.Transaction. Each change is applied at once to a private copy of
// the table's metadata, and kept as a step to apply again should someone else commit first.
type transaction struct {
	catalog *Catalog

	mu sync.Mutex
	// pinned is what each name meant when it was first looked up.
	pinned map[catalog.Name]*metastore.Entry
	changes
}

// changes are what a transaction has not committed. A copy stays valid until the transaction is
// rolled back past it.
type changes struct {
	// relations has nil for a name that was dropped or renamed.
	relations map[catalog.Name]*pending
	dropped   []*pending
	schemas   map[string]metastore.SchemaChange
	// files are those written outside any step, such as data files.
	files []string
	// obsolete removes what the transaction has written and then replaced, once it has committed.
	// Until then a savepoint or a cursor may need it.
	obsolete []func(context.Context)
	// undo removes, last first, what the changes have left outside the catalog.
	undo []func(context.Context)
}

// pending is a relation that a transaction has changed. It is never modified.
type pending struct {
	// old is what the name from meant. It is nil for a new relation, whose first metadata is created.
	from    catalog.Name
	old     *metastore.Entry
	created table.Metadata

	now     *metastore.Entry
	steps   []step
	updates []table.Update
	// scratch is the files that applying the steps wrote.
	scratch []string
	// lastAppend is set if the last step was a plain append.
	lastAppend *lastAppend
}

// plain drops the database from a name.
func plain(name catalog.Name) catalog.Name {
	return catalog.Name{Schema: name.Schema, Relation: name.Relation}
}

func (x *transaction) Refresh() {
	x.mu.Lock()
	defer x.mu.Unlock()
	clear(x.pinned)
}

// entry returns what a plain name means to the transaction, or nil.
func (x *transaction) entry(ctx context.Context, name catalog.Name) (*metastore.Entry, error) {
	if p, changed := x.relations[name]; p != nil {
		return p.now, nil
	} else if changed {
		return nil, nil
	}
	x.mu.Lock()
	entry, pinned := x.pinned[name]
	x.mu.Unlock()
	if pinned {
		return entry, nil
	}
	entry, err := x.catalog.load(ctx, name)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if first, raced := x.pinned[name]; raced {
		return first, nil
	}
	if x.pinned == nil {
		x.pinned = map[catalog.Name]*metastore.Entry{}
	}
	x.pinned[name] = entry
	return entry, nil
}

func (x *transaction) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	name.Database = x.catalog.Name()
	entry, err := x.entry(ctx, plain(name))
	switch {
	case entry != nil && entry.View != nil:
		return viewOf(name, entry)
	case entry != nil:
		return x.catalog.version(entry).table(name), nil
	}
	// Some servers answer a name with $ or @ in it with an error, and not that there is no such table.
	derived, failure := x.lookupDerived(ctx, name)
	if derived != nil {
		return derived, nil
	}
	return nil, cmp.Or(failure, err)
}

// lookupLonger finds the relation whose name the parser may have cut to this one.
func (x *transaction) lookupLonger(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	listings, err := x.Relations(ctx, name.Schema)
	listings = slices.DeleteFunc(listings, func(l catalog.Listing) bool { return l.Name == name.Relation || types.CutName(l.Name) != name.Relation })
	switch len(listings) {
	case 0:
		return nil, err
	case 1:
		return x.Lookup(ctx, catalog.Name{Schema: name.Schema, Relation: listings[0].Name})
	}
	return nil, pgerr.New(pgerr.AmbiguousAlias, "relation %q is ambiguous", name).
		WithDetail("SQL cuts names to 63 bytes, and both %q and %q begin so.", listings[0].Name, listings[1].Name)
}

// lookupDerived finds table$metadata, table@version, and names that are too long for SQL.
func (x *transaction) lookupDerived(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	if longer := name.Relation + "\U0010ffff"; types.CutName(longer) != longer {
		if relation, err := x.lookupLonger(ctx, name); relation != nil || err != nil {
			return relation, err
		}
	}
	if i := strings.LastIndexByte(name.Relation, '$'); i > 0 && inspections[name.Relation[i+1:]] != nil {
		base, err := x.Lookup(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation[:i]})
		if t, ok := base.(*snapshotTable); ok {
			return inspections[name.Relation[i+1:]](t, name), nil
		}
		return nil, err
	}
	for i, c := range name.Relation {
		if c != '@' {
			continue
		}
		entry, err := x.entry(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation[:i]})
		if err != nil {
			return nil, err
		}
		if entry != nil && entry.Table != nil {
			t, err := x.catalog.version(entry).at(name, name.Relation[i+1:])
			if err != nil {
				return nil, err
			}
			return t, nil
		}
	}
	return nil, nil
}

func (x *transaction) Schemas(ctx context.Context) ([]string, error) {
	schemas := []string{metastore.DefaultSchema}
	for _, reader := range x.catalog.readers {
		more, err := reader.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		schemas = append(schemas, more...)
	}
	for name, change := range x.schemas {
		if change.Create {
			schemas = append(schemas, name)
		} else if change.Drop && name != metastore.DefaultSchema {
			schemas = slices.DeleteFunc(schemas, func(s string) bool { return s == name })
		}
	}
	slices.Sort(schemas)
	return slices.Compact(schemas), nil
}

func (x *transaction) HasSchema(ctx context.Context, schema string) (bool, error) {
	if schema == metastore.DefaultSchema {
		return true, nil
	}
	properties, err := x.SchemaProperties(ctx, schema)
	return properties != nil, err
}

// SchemaProperties returns nil if there is no such schema.
func (x *transaction) SchemaProperties(ctx context.Context, schema string) (properties map[string]string, err error) {
	change := x.schemas[schema]
	for _, reader := range x.catalog.readers {
		if properties == nil && !change.Drop {
			if properties, err = reader.Properties(ctx, schema); err != nil {
				return nil, err
			}
		}
	}
	if properties == nil && (change.Create || schema == metastore.DefaultSchema) {
		properties = map[string]string{}
	}
	if properties != nil {
		maps.Copy(properties, change.Properties)
		maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	}
	return properties, nil
}

func (x *transaction) Relations(ctx context.Context, schema string) (list []catalog.Listing, err error) {
	for name, p := range x.relations {
		if p != nil && name.Schema == schema {
			list = append(list, catalog.Listing{Name: name.Relation, IsView: p.now.View != nil})
		}
	}
	for _, reader := range x.catalog.readers {
		more, err := reader.List(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, listing := range more {
			if _, changed := x.relations[catalog.Name{Schema: schema, Relation: listing.Name}]; !changed {
				list = append(list, listing)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b catalog.Listing) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(list, func(a, b catalog.Listing) bool { return a.Name == b.Name }), nil
}

func (x *transaction) requireMetastore() error {
	if x.catalog.metastore == nil {
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "the database is read-only, as it has no warehouse").
			WithHint("Start the server with --warehouse.")
	}
	return nil
}

func (x *transaction) requireSchema(ctx context.Context, schema string) error {
	if exists, err := x.HasSchema(ctx, schema); exists || err != nil {
		return cmp.Or(err, x.requireMetastore())
	}
	return metastore.NoSchema(schema)
}

func (x *transaction) putSchema(change metastore.SchemaChange) {
	schemas := map[string]metastore.SchemaChange{}
	maps.Copy(schemas, x.schemas)
	schemas[change.Name], x.schemas = change, schemas
}

func (x *transaction) CreateSchema(ctx context.Context, schema string) error {
	if exists, err := x.HasSchema(ctx, schema); err != nil {
		return err
	} else if exists {
		return pgerr.New(pgerr.DuplicateSchema, "schema %q already exists", schema)
	}
	if err := x.requireMetastore(); err != nil {
		return err
	}
	x.putSchema(metastore.SchemaChange{Name: schema, Create: true, Drop: x.schemas[schema].Drop})
	return nil
}

func (x *transaction) DropSchema(ctx context.Context, schema string) error {
	if err := x.requireSchema(ctx, schema); err != nil {
		return err
	}
	relations, err := x.Relations(ctx, schema)
	if err != nil {
		return err
	}
	if len(relations) > 0 {
		return metastore.NotEmpty(schema).WithDetail("%s.%s depends on schema %s", schema, relations[0].Name, schema)
	}
	x.putSchema(metastore.SchemaChange{Name: schema, Drop: true})
	return nil
}

func (x *transaction) SetSchemaProperty(ctx context.Context, schema, key, value string) error {
	if err := x.requireSchema(ctx, schema); err != nil {
		return err
	}
	change := x.schemas[schema]
	properties := map[string]string{}
	maps.Copy(properties, change.Properties)
	change.Name, change.Properties, properties[key] = schema, properties, value
	x.putSchema(change)
	return nil
}

// put records what a plain name means from now on.
func (x *transaction) put(name catalog.Name, p *pending) {
	relations := map[catalog.Name]*pending{}
	maps.Copy(relations, x.relations)
	relations[name], x.relations = p, relations
}

// edit returns a copy of what the transaction has of a relation that can be changed.
func (x *transaction) edit(ctx context.Context, name catalog.Name) (*pending, error) {
	if p := x.relations[name]; p != nil {
		return new(*p), nil
	}
	entry, err := x.entry(ctx, name)
	if err != nil {
		return nil, err
	}
	if entry != nil && entry.ReadOnly {
		return nil, pgerr.New(pgerr.ReadOnlySQLTransaction, "table %q is read-only, as it is attached", name).
			WithHint("Copy it with CREATE TABLE ... AS, or serve it through its catalog.")
	}
	if entry != nil {
		return &pending{from: name, old: entry, now: entry}, nil
	}
	if derived, _ := x.Lookup(ctx, name); derived != nil {
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is a table's history or metadata, which cannot be changed", name.Relation)
	}
	return nil, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name)
}

// editTable is edit for a relation that must be a table.
func (x *transaction) editTable(ctx context.Context, name catalog.Name) (*pending, *version, error) {
	p, err := x.edit(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	if p.now.Table == nil {
		return nil, nil, pgerr.New(pgerr.WrongObjectType, "%q is not a table", name.Relation)
	}
	return p, x.catalog.version(p.now), nil
}

// requireFree checks that a relation can be given a plain name.
func (x *transaction) requireFree(ctx context.Context, name catalog.Name) error {
	if err := x.requireSchema(ctx, name.Schema); err != nil {
		return err
	}
	entry, err := x.entry(ctx, name)
	if entry != nil {
		return pgerr.New(pgerr.DuplicateTable, "relation %q already exists", name.Relation)
	}
	return err
}

func (x *transaction) Drop(ctx context.Context, name catalog.Name) error {
	name = plain(name)
	p, err := x.edit(ctx, name)
	if err != nil {
		return err
	}
	x.dropped = append(slices.Clip(x.dropped), p)
	x.put(name, nil)
	return nil
}

func (x *transaction) Rename(ctx context.Context, from, to catalog.Name) error {
	from, to = plain(from), plain(to)
	p, err := x.edit(ctx, from)
	if err == nil {
		err = x.requireFree(ctx, to)
	}
	if err != nil {
		return err
	}
	x.put(from, nil)
	x.put(to, p)
	return nil
}

func (x *transaction) Changed() bool { return len(x.relations)+len(x.schemas) > 0 }

func (x *transaction) Savepoint() func(context.Context) {
	saved := x.changes
	return func(ctx context.Context) { x.revert(ctx, saved) }
}

func (x *transaction) Rollback(ctx context.Context) {
	x.revert(ctx, changes{})
	x.Refresh()
}

func (x *transaction) revert(ctx context.Context, to changes) {
	for i := len(x.undo) - 1; i >= len(to.undo); i-- {
		x.undo[i](context.WithoutCancel(ctx))
	}
	x.changes = to
}

// keep gives the transaction new files, to make durable if it commits and to remove if not.
func (x *transaction) keep(entry *metastore.Entry, locations ...string) {
	x.files = slices.Clip(x.files)
	for _, location := range locations {
		x.files = append(x.files, entry.Store.Resolve(location))
	}
	x.onRollback(entry, locations)
}

// onRollback arranges for files to be removed unless the transaction commits.
func (x *transaction) onRollback(entry *metastore.Entry, locations []string) {
	x.undo = append(x.undo, func(ctx context.Context) { removeFiles(ctx, entry.Store, locations) })
}

// onCommit arranges for a table's files to be removed once the transaction has committed.
func (x *transaction) onCommit(v *version, locations []string) {
	store, folder := v.Store, v.folder()
	x.obsolete = append(slices.Clip(x.obsolete), func(ctx context.Context) {
		x.catalog.holds.after(folder, func() { removeFiles(ctx, store, locations) })
	})
}
