package iceberg

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// guard is a relation that a transaction depends on. catalog.Guard says in which ways.
type guard struct {
	// seen is the last committed version that the guard has let pass.
	seen                 *metastore.Entry
	exclusive, rechecked bool
}

func (x *transaction) Guard(ctx context.Context, name catalog.Name, wanted catalog.Guard) error {
	if name.IsOfFunctions() {
		return nil
	}
	if wanted.Exclusive {
		if err := x.claimToChange(ctx, plain(name)); err != nil {
			return err
		}
	}
	given := plain(name)
	name, entry, err := x.committedAs(ctx, given)
	if entry == nil {
		return err
	}
	if name != given && x.relations[given] == nil {
		x.noteRefsUsed(name)
	}
	if wanted.Read {
		x.noteRead(name, entry)
		return nil
	}
	g, known := x.guards[name]
	if !known {
		g.seen = entry
	}
	g.exclusive = g.exclusive || wanted.Exclusive
	if wanted.Recheck != nil {
		g.rechecked = true
		x.recheck = wanted.Recheck
	}
	x.putGuard(name, g)
	return nil
}

func (x *transaction) putGuard(name catalog.Name, g guard) {
	if x.guards[name] == g {
		return
	}
	guards := map[catalog.Name]guard{}
	maps.Copy(guards, x.guards)
	guards[name] = g
	x.guards = guards
}

func (x *transaction) noteRead(name catalog.Name, entry *metastore.Entry) {
	if entry.Table == nil {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.reads == nil {
		x.reads = map[catalog.Name]*metastore.Entry{}
	}
	x.reads[name] = entry
}

func (x *transaction) noteRefsUsed(name catalog.Name) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.refsUsed == nil {
		x.refsUsed = map[catalog.Name]bool{}
	}
	x.refsUsed[name] = true
}

// committedAs returns the name and the version under which others know a relation. Those of t$files and
// t@v1 are t's. The entry is nil for a relation that the transaction has created.
func (x *transaction) committedAs(ctx context.Context, name catalog.Name) (catalog.Name, *metastore.Entry, error) {
	for {
		if p := x.relations[name]; p != nil {
			return p.from, p.old, nil
		}
		entry, err := x.entry(ctx, name)
		end := strings.LastIndexAny(name.Relation, "$@")
		if entry != nil || end <= 0 || err != nil {
			return name, entry, err
		}
		name.Relation = name.Relation[:end]
	}
}

// successor returns the committed version of the relation that an older entry is of.
func (x *transaction) successor(ctx context.Context, name catalog.Name, old *metastore.Entry) (*metastore.Entry, error) {
	entry, err := x.committed(ctx, name)
	if err == nil && (entry == nil || entry.UUID() != old.UUID() || entry.Attached != old.Attached) {
		return nil, concurrentUpdate(name, "It was dropped or renamed.")
	}
	return entry, err
}

func isSameVersion(a, b *metastore.Entry) bool {
	return a == b || a.Location == b.Location && a.Location != ""
}

// differInStatisticsAlone reports whether two versions of a table have the same definition, history and refs. Any process
// renews statistics unasked, so that must not fail a transaction that has locked the table.
func differInStatisticsAlone(a, b *metastore.Entry) bool {
	before := a.Table
	after := b.Table
	if before == nil || after == nil {
		return false
	}
	sameID := func(a, b table.Snapshot) bool { return a.SnapshotID == b.SnapshotID }
	return before.Version() == after.Version() &&
		before.Location() == after.Location() &&
		before.CurrentSchema().ID == after.CurrentSchema().ID &&
		before.DefaultPartitionSpec() == after.DefaultPartitionSpec() &&
		before.DefaultSortOrder() == after.DefaultSortOrder() &&
		maps.Equal(withoutCommitNotes(before.Properties()), withoutCommitNotes(after.Properties())) &&
		slices.EqualFunc(before.Snapshots(), after.Snapshots(), sameID) &&
		reflect.DeepEqual(maps.Collect(before.Refs()), maps.Collect(after.Refs()))
}

func withoutCommitNotes(properties map[string]string) map[string]string {
	kept := maps.Clone(properties)
	maps.DeleteFunc(kept, func(key, _ string) bool { return metastore.IsBookkeeping(key) && key != metastore.OwnerProperty })
	return kept
}

// compare fails if a relation's definition has changed since a version, and else reports whether its rows have.
func (x *transaction) compare(name catalog.Name, old, now *metastore.Entry) (rowsChanged bool, _ error) {
	if isSameVersion(old, now) {
		return false, nil
	}
	if now.View != nil {
		if !metastore.SameDefinition(old.View, now.View) {
			return false, concurrentUpdate(name, "Another commit changed the view.")
		}
		return false, nil
	}
	before := x.catalog.version(old)
	after := x.catalog.version(now)
	if before.schema.Source.ID != after.schema.Source.ID || !sameRules(before, after) {
		return false, concurrentUpdate(name, "Another commit changed its columns or constraints.")
	}
	x.mu.Lock()
	usesRefs := x.refsUsed[name]
	x.mu.Unlock()
	return after.rowsChangedSince(snapshotID(before.snapshot)) || usesRefs && !sameRefs(before, after), nil
}

// sameRules reports whether rows that were checked for one version need no other check for a later one.
func sameRules(before, after *version) bool {
	if before.properties[constraintsProperty] != after.properties[constraintsProperty] {
		return false
	}
	if before.schema.Source.ID == after.schema.Source.ID && maps.Equal(before.properties, after.properties) {
		return true
	}
	declared := map[int]catalog.Column{}
	for _, column := range newTable(after, catalog.Name{}, nil, after.schema).columns {
		if !column.Hidden {
			declared[column.FieldID] = column
		}
	}
	for _, column := range newTable(before, catalog.Name{}, nil, before.schema).columns {
		if now, kept := declared[column.FieldID]; kept && !column.Hidden && !now.Type.Equal(column.Type) {
			return false
		}
	}
	return true
}

// checkGuards returns the guards as they will be once they have let others' commits pass, and whether
// that takes a recheck.
func (x *transaction) checkGuards(ctx context.Context) (guards map[catalog.Name]guard, recheck bool, _ error) {
	guards = maps.Clone(x.guards)
	for name, g := range x.guards {
		now, err := x.successor(ctx, name, g.seen)
		if err != nil {
			return nil, false, err
		}
		if g.exclusive && !isSameVersion(g.seen, now) && !differInStatisticsAlone(g.seen, now) {
			return nil, false, concurrentUpdate(
				name,
				"It has had a commit since this transaction locked, altered, truncated, renamed or dropped it.",
			)
		}
		rowsChanged, err := x.compare(name, g.seen, now)
		if err != nil {
			return nil, false, err
		}
		recheck = recheck || rowsChanged && g.rechecked
		g.seen = now
		guards[name] = g
	}
	return guards, recheck, nil
}

// unchangedRelations checks what the transaction has read. It returns the pointers that the commit must
// find as they are, apart from those that it changes.
func (x *transaction) unchangedRelations(ctx context.Context, changes []metastore.RelationChange) (metastore.Pointers, error) {
	pointers := metastore.Pointers{}
	for name, g := range x.guards {
		// A definition has just been checked, and on a Remote that has to do.
		if x.catalog.sql != nil || g.exclusive || g.rechecked {
			pointers[name] = pointerOf(g.seen)
		}
	}
	x.mu.Lock()
	reads := maps.Clone(x.reads)
	x.mu.Unlock()
	for name, read := range reads {
		now, err := x.successor(ctx, name, read)
		if err != nil {
			return nil, err
		}
		rowsChanged, err := x.compare(name, read, now)
		if err != nil {
			return nil, err
		}
		if rowsChanged {
			return nil, pgerr.New(pgerr.SerializationFailure, "could not serialize access due to read/write dependencies among transactions").
				WithDetail("Another commit changed %q after this transaction read it.", name).
				WithHint("The transaction might succeed if retried.")
		}
		pointers[name] = pointerOf(now)
	}
	for _, change := range changes {
		delete(pointers, change.From)
	}
	maps.DeleteFunc(pointers, func(_ catalog.Name, location string) bool { return location == "" })
	for name := range pointers {
		if x.catalog.remote != nil && len(changes) > 0 {
			return nil, pgerr.Unsupported("changing one table while LOCK or SERIALIZABLE depends on another, on this catalog,").
				WithDetail("The commit cannot check %q atomically.", name).
				WithHint("Use REPEATABLE READ, and lock only the table that is changed.")
		}
	}
	return pointers, nil
}
