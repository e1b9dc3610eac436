package iceberg

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// seen is what a transaction has found in the catalog since it was last refreshed.
//
// Names are looked up one at a time, so another's commit can fall between two lookups. A statement
// therefore confirms its lookups by reading all their pointers again at once, which costs nothing for
// the tables that it does not use. A frozen transaction does not know which names it will need, and
// reads all the pointers at its start.
type seen struct {
	// pinned is what each name meant when it was first looked up.
	pinned map[catalog.Name]*metastore.Entry
	// confirmed is how many names had been pinned when they were last known to be of one state.
	confirmed int
	// frozenAt is zero unless the transaction is frozen. Only a SQL catalog can give a state.
	frozenAt time.Time
	state    *metastore.State
	// upkeepCommits is how many upkeep had made before the first lookup.
	upkeepCommits int64
}

func (x *transaction) Refresh() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.thaw()
	clear(x.seen.pinned)
	x.seen = seen{pinned: x.seen.pinned}
}

// thaw lets the metadata files of a frozen state go. It is called with x.mu held.
func (x *transaction) thaw() {
	if x.seen.state != nil {
		x.catalog.frozen.remove(x.seen.state)
	}
}

func (x *transaction) Freeze(ctx context.Context) (err error) {
	frozen := seen{frozenAt: time.Now()}
	if x.catalog.sql != nil {
		if frozen.state, err = x.catalog.sql.ReadState(ctx, nil); err != nil {
			return err
		}
		x.catalog.frozen.add(frozen.state)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.thaw()
	x.seen = frozen
	return nil
}

// entry returns what a plain name means to the transaction, or nil.
func (x *transaction) entry(ctx context.Context, name catalog.Name) (*metastore.Entry, error) {
	p, changed := x.relations[name]
	switch {
	case p != nil:
		return p.visible(), nil
	case changed:
		return nil, nil
	}
	return x.committed(ctx, name)
}

// committed is entry without the transaction's own changes.
func (x *transaction) committed(ctx context.Context, name catalog.Name) (*metastore.Entry, error) {
	x.mu.Lock()
	entry, isPinned := x.seen.pinned[name]
	frozenAt, state := x.seen.frozenAt, x.seen.state
	if len(x.seen.pinned) == 0 {
		x.seen.upkeepCommits = x.catalog.claims.commitCount()
	}
	x.mu.Unlock()
	if isPinned {
		return entry, nil
	}
	entry, err := x.catalog.load(ctx, name)
	if err == nil {
		x.catalog.noticeVersion(name, entry, false)
	}
	if err == nil && !frozenAt.IsZero() {
		// It will never see a later version, and may yet change this one.
		x.claim(ctx, name)
		entry, err = x.catalog.asOf(ctx, name, entry, frozenAt, state)
	}
	if err != nil {
		return nil, err
	}
	if catalog.IsDescribing(ctx) && entry != nil && entry.Table != nil {
		return entry, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if first, raced := x.seen.pinned[name]; raced {
		return first, nil
	}
	if x.seen.pinned == nil {
		x.seen.pinned = map[catalog.Name]*metastore.Entry{}
	}
	x.seen.pinned[name] = entry
	return entry, nil
}

// asOf returns what a name meant when a transaction was frozen, given what it means now.
func (c *Catalog) asOf(
	ctx context.Context,
	name catalog.Name,
	now *metastore.Entry,
	moment time.Time,
	state *metastore.State,
) (*metastore.Entry, error) {
	if state == nil || now != nil && now.Attached {
		// With no record of that moment, the table must be known not to have changed since.
		if now != nil && now.Table != nil && now.Loaded.After(moment) && now.Table.LastUpdatedMillis() > moment.UnixMilli() {
			return nil, concurrentUpdate(name, "It has changed since the transaction began.")
		}
		return now, nil
	}
	if now != nil && state.Pointers[name] == "" {
		return nil, concurrentUpdate(name, "It was created after the transaction began.")
	}
	return c.atPointer(ctx, name, now, state.Pointers[name])
}

// atPointer returns the entry of a metadata file that a name has had, or nil for none. known may be it.
func (c *Catalog) atPointer(ctx context.Context, name catalog.Name, known *metastore.Entry, location string) (*metastore.Entry, error) {
	if location == "" {
		return nil, nil
	}
	if known != nil && known.Location == location {
		return known, nil
	}
	entry, err := c.sql.ReadEntry(ctx, location)
	if pgerr.Is(err, pgerr.UndefinedFile) {
		return nil, concurrentUpdate(name, "The version that the transaction would read has been removed.")
	}
	return entry, err
}

func (x *transaction) Confirm(ctx context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	pinned := x.seen.pinned
	if len(pinned) <= max(x.seen.confirmed, 1) {
		return nil
	}
	if x.catalog.remote != nil {
		return x.confirmJointCommits(ctx)
	}
	if x.catalog.sql == nil || !x.seen.frozenAt.IsZero() {
		return nil
	}
	state, err := x.catalog.sql.ReadState(ctx, slices.Collect(maps.Keys(pinned)))
	if err != nil {
		return err
	}
	var outcome error
	for name, entry := range pinned {
		location := state.Pointers[name]
		if location == pointerOf(entry) {
			continue
		}
		latest, err := x.catalog.load(ctx, name)
		if err == nil {
			latest, err = x.catalog.atPointer(ctx, name, latest, location)
		}
		if err != nil {
			return err
		}
		pinned[name] = latest
		outcome = errStale()
	}
	x.seen.confirmed = len(pinned)
	return outcome
}

func errStale() error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access: %w", catalog.ErrStale)
}

// pointerOf returns what the metastore has for an entry's name.
func pointerOf(entry *metastore.Entry) string {
	if entry == nil || entry.Attached {
		return ""
	}
	return entry.Location
}

// list returns the relations that a reader has in a schema, or had when the transaction was frozen.
func (x *transaction) list(ctx context.Context, reader metastore.Reader, schema string) (list []catalog.Listing, _ error) {
	x.mu.Lock()
	state := x.seen.state
	x.mu.Unlock()
	if state == nil || reader != x.catalog.metastore {
		return reader.List(ctx, schema)
	}
	for name := range state.Pointers {
		if name.Schema == schema {
			list = append(list, catalog.Listing{Name: name.Relation, IsView: state.Views[name]})
		}
	}
	return list, nil
}
