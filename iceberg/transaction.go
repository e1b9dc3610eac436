package iceberg

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// transaction implements catalog.Transaction. Each change is applied at once to a private copy of
// the table's metadata, and kept as a step to apply again should someone else commit first. Changes
// to rows are first gathered in memory, as held_change.go describes.
type transaction struct {
	catalog *Catalog

	// mu protects seen, reads, refsUsed and claimed, which lookups on any goroutine add to.
	mu   sync.Mutex
	seen seen
	// reads has the version of each table that is guarded as Read.
	reads map[catalog.Name]*metastore.Entry
	// refsUsed has the tables that are guarded under a name such as t@audit, and so with all their tags and branches.
	refsUsed map[catalog.Name]bool
	// claimed has the tables that upkeep must leave alone.
	claimed map[catalog.Name]bool
	// advanced has, by ID, the sequences whose state only the commit will store. sequenceLock protects it.
	advanced     map[string]*catalog.Sequence
	sequenceLock sync.Mutex
	changes
	ledger ledger

	// turn is set while this process's other commits to some tables wait for this transaction.
	turn *turn
	// contested are the tables of the last commit, unless that succeeded.
	contested []catalog.Name
}

// changes are what a transaction has not committed. A copy stays valid until the transaction is
// rolled back past it.
type changes struct {
	// relations has nil for a name that was dropped or renamed.
	relations map[catalog.Name]*pending
	dropped   []*pending
	schemas   map[string]metastore.SchemaChange
	// guards are keyed by the relation's committed name, and recheck is the last that one came with.
	guards  map[catalog.Name]guard
	recheck func(context.Context) error
	// files are those written outside any step, such as data files.
	files []string
	// obsolete removes what the transaction has written and then replaced, once it has committed.
	// Until then a savepoint or a cursor may need it.
	obsolete []removal
	// undo removes, last first, what the changes have left outside the catalog.
	undo []removal
}

// removal removes what nothing refers to. It returns false if it has stopped waiting, as storage.Store.Discard does.
type removal func(ctx context.Context) (finished bool)

// runRemovals runs removals in order, even if ctx has ended. Once one has stopped waiting, it waits for no other.
func runRemovals(ctx context.Context, removals iter.Seq2[int, removal]) {
	ctx, stopWaiting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWaiting()
	for _, remove := range removals {
		if !remove(ctx) {
			stopWaiting()
		}
	}
}

// pending is a relation that a transaction has changed. It is never modified.
type pending struct {
	// old is the committed entry that the transaction started from, under the name from. It is nil for a new relation,
	// which starts from the metadata in created.
	from    catalog.Name
	old     *metastore.Entry
	created table.Metadata
	// These are as in metastore.RelationChange.
	stagedAs              catalog.Name
	provisional, replaces bool

	now     *metastore.Entry
	steps   []step
	updates []table.Update
	// scratch is the files that applying the steps wrote.
	scratch []string
	// held, if set, is a change to the rows that follows the steps, and preview is now with that change.
	held    *rowChange
	preview *metastore.Entry
	// isFollower says that every change only follows another relation's rename, and follows has those of a view.
	isFollower bool
	follows    []func(*catalog.View) (*catalog.View, error)
}

// visible returns the version that the transaction reads.
func (p *pending) visible() *metastore.Entry { return cmp.Or(p.preview, p.now) }

// plain drops the database from a name.
func plain(name catalog.Name) catalog.Name {
	return catalog.Name{Schema: name.Schema, Relation: name.Relation}
}

func (x *transaction) requireMetastore() error {
	if x.catalog.metastore == nil {
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "the database is read-only, as it has no warehouse").
			WithHint("Start the server with --warehouse.")
	}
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
		edited := *p
		edited.isFollower = false
		return &edited, nil
	}
	entry, err := x.entry(ctx, name)
	if err != nil {
		return nil, err
	}
	if entry != nil && entry.Attached {
		return nil, pgerr.New(pgerr.ReadOnlySQLTransaction, "table %q is read-only, as it is attached", name).
			WithHint("Copy it with CREATE TABLE ... AS, or serve it through its catalog.")
	}
	if entry != nil {
		return &pending{from: name, old: entry, now: entry}, nil
	}
	if derived, _ := x.Lookup(ctx, name); derived != nil {
		return nil, pgerr.New(pgerr.WrongObjectType, "%q is a table's history or metadata, which cannot be changed", name.Relation).
			WithHint("Of a table's versions, only a branch can be written to.")
	}
	return nil, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name)
}

// editTable is findTable for a change that is a step. It first settles any change that is held.
func (x *transaction) editTable(ctx context.Context, name catalog.Name) (*pending, *version, error) {
	if err := x.settle(ctx, name); err != nil {
		return nil, nil, err
	}
	return x.findTable(ctx, name)
}

// findTable is edit for a relation that must be a table. It also returns the version that the transaction reads.
func (x *transaction) findTable(ctx context.Context, name catalog.Name) (*pending, *version, error) {
	p, err := x.edit(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	if p.now.Table == nil {
		return nil, nil, pgerr.New(pgerr.WrongObjectType, "%q is not a table", name.Relation)
	}
	return p, x.catalog.version(p.visible()), requireOwnCopy(name, p.now)
}

// requireOwnCopy keeps a copied warehouse from writing into the original.
func requireOwnCopy(name catalog.Name, entry *metastore.Entry) error {
	if !entry.InOriginal {
		return nil
	}
	return pgerr.New(pgerr.ReadOnlySQLTransaction, "%q is read-only, as its files are in the warehouse that this one was copied from", name).
		WithDetail("Its location is %s.", entry.Folder()).
		WithHint("Copy its folder into this warehouse too, or copy its rows with CREATE TABLE ... AS.")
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
	if name.IsOfFunctions() {
		return x.storeFunctions(ctx, name, nil)
	}
	p, err := x.edit(ctx, name)
	if err == nil {
		err = x.Guard(ctx, name, catalog.Guard{Exclusive: true})
	}
	if err != nil {
		return err
	}
	x.discardFilesOf(p)
	x.dropped = append(slices.Clip(x.dropped), p)
	x.put(name, nil)
	return nil
}

// discardFilesOf arranges to remove what the transaction itself has written for a table that it drops.
func (x *transaction) discardFilesOf(p *pending) {
	if p.now.Table == nil {
		return
	}
	unused := slices.Clone(p.scratch)
	for _, location := range x.files {
		if format.IsNamedFor(path.Base(location), p.now.UUID(), false) {
			unused = append(unused, location)
		}
	}
	x.onCommit(x.catalog.version(p.now), unused)
}

func (x *transaction) Rename(ctx context.Context, from, to catalog.Name) error {
	from, to = plain(from), plain(to)
	p, err := x.edit(ctx, from)
	if err == nil {
		err = x.requireFree(ctx, to)
	}
	if err == nil {
		err = x.Guard(ctx, from, catalog.Guard{Exclusive: true})
	}
	if err != nil {
		return err
	}
	if x.catalog.remote != nil && x.hasNewTable() && !x.catalog.remote.CanRename(ctx, from.Schema) {
		return pgerr.New(pgerr.FeatureNotSupported, "%q cannot be renamed: %w", from, catalog.ErrNoRename)
	}
	x.put(from, nil)
	x.put(to, p)
	return nil
}

func (x *transaction) hasNewTable() bool {
	for _, p := range x.relations {
		if p != nil && (p.created != nil || p.provisional) {
			return true
		}
	}
	return false
}

func (x *transaction) Changed() bool { return len(x.relations)+len(x.schemas)+len(x.advanced) > 0 }

// HasChanged implements catalog.Transaction.
func (x *transaction) HasChanged(name catalog.Name) bool {
	_, isChanged := x.relations[plain(name)]
	return isChanged
}

func (x *transaction) Savepoint() func(context.Context) {
	saved := x.changes
	return func(ctx context.Context) { x.revert(ctx, saved) }
}

func (x *transaction) Rollback(ctx context.Context) {
	x.revert(ctx, changes{})
	x.reset()
}

// reset leaves the transaction as if new, and removes nothing.
func (x *transaction) reset() {
	x.changes = changes{}
	x.advanced = nil
	x.ledger.close()
	x.endTurn()
	x.Refresh()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reads = nil
	x.refsUsed = nil
	x.endClaims()
}

func (x *transaction) revert(ctx context.Context, to changes) {
	runRemovals(ctx, slices.Backward(x.undo[len(to.undo):]))
	x.changes = to
}

// keep gives the transaction new files, to make durable if it commits and to remove if not.
func (x *transaction) keep(entry *metastore.Entry, locations ...string) {
	if len(locations) == 0 {
		return
	}
	x.files = slices.Clip(x.files)
	for _, location := range locations {
		x.files = append(x.files, entry.Store.Resolve(location))
	}
	x.onRollback(entry, locations)
}

// onRollback arranges for files to be removed unless the transaction commits.
func (x *transaction) onRollback(entry *metastore.Entry, locations []string) {
	store := entry.Store // The entry itself would keep a whole version of the table in memory.
	x.undo = append(x.undo, func(ctx context.Context) bool { return store.Discard(ctx, locations) })
}

// onCommit arranges for a table's files to be removed once the transaction has committed.
func (x *transaction) onCommit(v *version, locations []string) {
	if len(locations) == 0 {
		return
	}
	store, folder := v.Store, v.folder()
	x.obsolete = append(slices.Clip(x.obsolete), func(ctx context.Context) bool {
		postponed := x.catalog.cursorPins.postpone(folder, func() { store.Discard(context.WithoutCancel(ctx), locations) })
		return postponed || store.Discard(ctx, locations)
	})
}
