package temporary

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Schema adds a connection's own schema to a transaction.
type Schema struct {
	catalog.Transaction
	*contents
}

// contents are the connection's temporary relations.
type contents struct {
	store store

	mu sync.Mutex
	// Neither map is modified: each change makes a new one, so that keeping the old one undoes it.
	relations, committed map[string]catalog.Relation
	changed              bool
	// held are the tables that cursors read, which may outlast the transaction. One may be there several times.
	held []*table
	// hasReleased says that a table has left held since the last sweep.
	hasReleased bool
}

// New adds an empty temporary schema to a transaction.
func New(tx catalog.Transaction, space *Space) *Schema {
	return &Schema{Transaction: tx, contents: &contents{store: store{space: space}}}
}

// Over adds the same temporary schema to another transaction.
func (t *Schema) Over(tx catalog.Transaction) *Schema {
	return &Schema{Transaction: tx, contents: t.contents}
}

func (t *Schema) current() map[string]catalog.Relation {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.relations
}

func (t *Schema) replace(relations map[string]catalog.Relation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.relations = relations
	t.changed = true
}

// put gives a name its relation, or drops it for nil.
func (t *Schema) put(name string, relation catalog.Relation) {
	next := map[string]catalog.Relation{}
	maps.Copy(next, t.current())
	next[name] = relation
	if relation == nil {
		delete(next, name)
	}
	t.replace(next)
}

// IsEmpty reports whether there is no temporary table or view.
func (t *Schema) IsEmpty() bool { return len(t.current()) == 0 }

// DropAll drops every temporary table and view.
func (t *Schema) DropAll() { t.replace(nil) }

// Close releases the tables' memory and files.
func (t *Schema) Close() { t.store.sweep(nil) }

func (t *Schema) hold(held *table) (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = append(t.held, held)
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		i := slices.Index(t.held, held)
		t.held = slices.Delete(t.held, i, i+1)
		t.hasReleased = true
	})
}

// settle ends the transaction, and gives back the memory and the disk space of the rows that are no longer reachable.
func (t *Schema) settle(ctx context.Context, relations map[string]catalog.Relation) {
	t.mu.Lock()
	mayHaveGarbage := t.changed || t.hasReleased || t.store.needsSweep()
	t.hasReleased = false
	t.mu.Unlock()
	t.replace(relations)
	if mayHaveGarbage {
		if sparse := t.store.sweep(t.reachable()); len(sparse) > 0 {
			t.compact(ctx, sparse)
			t.store.sweep(t.reachable())
		}
	}
	t.committed = t.current()
	t.changed = false
}

func (t *Schema) reachable() []*table {
	t.mu.Lock()
	defer t.mu.Unlock()
	tables := slices.Clone(t.held)
	for _, relation := range t.relations {
		if found, ok := relation.(*table); ok {
			tables = append(tables, found)
		}
	}
	return tables
}

// compact moves the tables' rows out of some segments. A table that cannot be moved, as on a full disk, stays as it is.
func (t *Schema) compact(ctx context.Context, segments map[*segment]bool) {
	for name, relation := range t.current() {
		if found, ok := relation.(*table); ok {
			if moved, err := found.movedOutOf(ctx, segments); err == nil {
				t.put(name, moved)
			}
		}
	}
}

func (t *Schema) Changed() bool { return t.changed || t.Transaction.Changed() }

func (t *Schema) Commit(ctx context.Context) error {
	if t.Transaction.Changed() {
		if err := t.Transaction.Commit(ctx); err != nil {
			return err
		}
	}
	for name, relation := range t.current() {
		found, isTable := relation.(*table)
		switch {
		case isTable && found.onCommit == catalog.DropTable:
			t.put(name, nil)
		case isTable && found.onCommit == catalog.DeleteRows:
			t.put(name, found.withRows(nil))
		}
	}
	t.settle(ctx, t.current())
	return nil
}

func (t *Schema) Rollback(ctx context.Context) {
	t.Transaction.Rollback(ctx)
	t.settle(ctx, t.committed)
}

func (t *Schema) Savepoint() func(context.Context) {
	rollback := t.Transaction.Savepoint()
	relations := t.current()
	return func(ctx context.Context) {
		rollback(ctx)
		t.replace(relations)
	}
}

func (t *Schema) HasSchema(ctx context.Context, schema string) (bool, error) {
	if schema == catalog.TemporarySchema {
		return true, nil
	}
	return t.Transaction.HasSchema(ctx, schema)
}

func (t *Schema) Relations(ctx context.Context, schema string) (listings []catalog.Listing, _ error) {
	if schema != catalog.TemporarySchema {
		return t.Transaction.Relations(ctx, schema)
	}
	relations := t.current()
	for _, name := range slices.Sorted(maps.Keys(relations)) {
		_, isView := relations[name].(*catalog.View)
		listings = append(listings, catalog.Listing{Name: name, IsView: isView})
	}
	return listings, nil
}

func (t *Schema) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	if name.Schema == catalog.TemporarySchema {
		if view, isView := t.current()[name.Relation].(*catalog.View); isView && view.Sequence != nil {
			t.mu.Lock()
			defer t.mu.Unlock()
			return catalog.ViewOfSequence(*view, view.Sequence), nil
		}
		return t.current()[name.Relation], nil
	}
	return t.Transaction.Lookup(ctx, name)
}

func (t *Schema) checkFree(name string) error {
	if t.current()[name] != nil {
		return pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name)
	}
	return nil
}

func (t *Schema) findTable(name catalog.Name) (*table, error) {
	if found, ok := t.current()[name.Relation].(*table); ok {
		return found, nil
	}
	return nil, pgerr.New(pgerr.UndefinedTable, `table "%s" does not exist`, name.Relation)
}

func (t *Schema) CreateTable(ctx context.Context, definition catalog.TableDefinition) error {
	if definition.Name.Schema != catalog.TemporarySchema {
		return t.Transaction.CreateTable(ctx, definition)
	}
	err := t.checkFree(definition.Name.Relation)
	if err == nil {
		t.put(definition.Name.Relation, newTable(t, definition))
	}
	return err
}

func (t *Schema) CreateView(ctx context.Context, view *catalog.View) error {
	if view.ViewName.Schema != catalog.TemporarySchema {
		return t.Transaction.CreateView(ctx, view)
	}
	if _, err := t.findTable(view.ViewName); err == nil {
		return t.checkFree(view.ViewName.Relation)
	}
	t.put(view.ViewName.Relation, view)
	return nil
}

func (t *Schema) Drop(ctx context.Context, name catalog.Name) error {
	if name.Schema != catalog.TemporarySchema {
		return t.Transaction.Drop(ctx, name)
	}
	t.put(name.Relation, nil)
	return nil
}

func (t *Schema) Rename(ctx context.Context, from, to catalog.Name) error {
	if from.Schema != catalog.TemporarySchema && to.Schema != catalog.TemporarySchema {
		return t.Transaction.Rename(ctx, from, to)
	}
	if from.Schema != to.Schema {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	if err := t.checkFree(to.Relation); err != nil {
		return err
	}
	switch relation := t.current()[from.Relation].(type) {
	case *table:
		renamed := *relation
		renamed.name = to
		renamed.nameSequences()
		t.put(to.Relation, &renamed)
	case *catalog.View:
		renamed := *relation
		renamed.ViewName.Relation = to.Relation
		t.put(to.Relation, &renamed)
	default:
		return pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, from.Relation)
	}
	t.put(from.Relation, nil)
	return nil
}

func (t *Schema) Alter(ctx context.Context, name catalog.Name, changes ...catalog.Alteration) error {
	if name.Schema != catalog.TemporarySchema {
		return t.Transaction.Alter(ctx, name, changes...)
	}
	for _, change := range changes {
		switch relation := t.current()[name.Relation].(type) {
		case *table:
			altered, err := relation.altered(ctx, change)
			if err != nil {
				return err
			}
			t.put(name.Relation, altered)
		case *catalog.View:
			if change.Describe == nil {
				return pgerr.Unsupported("altering a temporary view")
			}
			t.put(name.Relation, described(*relation, *change.Describe))
		}
	}
	return nil
}

func described(view catalog.View, d catalog.Description) *catalog.View {
	if i := slices.IndexFunc(view.ViewColumns, func(c catalog.Column) bool { return c.Name == d.Column }); i >= 0 {
		view.ViewColumns = slices.Clone(view.ViewColumns)
		view.ViewColumns[i].Doc = d.Text
	} else {
		view.Properties = map[string]string{catalog.Comment: d.Text}
	}
	return &view
}

func (t *Schema) Cluster(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	if name.Schema == catalog.TemporarySchema {
		return nil
	}
	return t.Transaction.Cluster(ctx, name, resources)
}

func (t *Schema) Vacuum(ctx context.Context, name catalog.Name, resources catalog.Resources) (catalog.VacuumReport, error) {
	if name.Schema == catalog.TemporarySchema {
		return catalog.VacuumReport{}, nil
	}
	return t.Transaction.Vacuum(ctx, name, resources)
}

func (t *Schema) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	if name.Schema != catalog.TemporarySchema {
		return t.Transaction.Write(ctx, name, options)
	}
	table, err := t.findTable(name)
	return &writer{table: table, options: options}, err
}

// Guard has nothing to do for a temporary table, which no other connection can change.
func (t *Schema) Guard(ctx context.Context, name catalog.Name, guard catalog.Guard) error {
	if name.Schema == catalog.TemporarySchema {
		return nil
	}
	return t.Transaction.Guard(ctx, name, guard)
}
