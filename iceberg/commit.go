package iceberg

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/scheduler"
	"github.com/pggateway/pggateway/internal/storage"
)

// step is a change to a table that can be made to any version of it, or that fails with 40001. It
// writes the metadata files that its updates need through the draft.
type step func(ctx context.Context, d *draft) ([]table.Update, error)

// draft is the version that a step changes.
type draft struct {
	*version
	files map[string][]byte
}

// stage arranges for a file to be written in the table's metadata folder, and returns its location.
func (d *draft) stage(name string, data []byte) string {
	location := d.metadataLocation(name)
	d.files[location] = data
	return location
}

func (v *version) metadataLocation(name string) string { return v.folder() + "/metadata/" + name }

func concurrentUpdate(name any, detail string) error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update of %q", name).
		WithDetail("%s", detail).WithHint("Run the transaction again.")
}

// ioConcurrency is how many small files are written or removed at once.
const ioConcurrency = 16

func removeFiles(ctx context.Context, store storage.Store, locations []string) {
	// A file that nothing refers to costs only space, and VACUUM finds it later.
	_ = scheduler.Each(ctx, ioConcurrency, len(locations), func(ctx context.Context, _, i int) error {
		_ = store.Remove(ctx, locations[i])
		return nil
	})
}

// apply makes a step on a copy of a pending table.
func (x *transaction) apply(ctx context.Context, p *pending, s step) error {
	d := &draft{version: x.catalog.version(p.now), files: map[string][]byte{}}
	updates, err := s(ctx, d)
	if err != nil {
		return err
	}
	locations := slices.Collect(maps.Keys(d.files))
	x.onRollback(p.now, locations)
	err = scheduler.Each(ctx, ioConcurrency, len(locations), func(ctx context.Context, _, i int) error {
		return d.Store.WriteFile(ctx, locations[i], d.files[locations[i]])
	})
	if err != nil {
		return err
	}
	p.steps, p.scratch, p.lastAppend = append(slices.Clip(p.steps), s), slices.Clip(p.scratch), nil
	for _, location := range locations {
		p.scratch = append(p.scratch, d.Store.Resolve(location))
	}
	if len(updates) == 0 {
		return nil
	}
	// Only a committed entry has a location, which goes into the log of earlier metadata files.
	metadata, err := table.UpdateTableMetadata(d.Table, updates, p.now.Location)
	if err != nil {
		return pgerr.New(pgerr.InvalidTableDefinition, "the table cannot be changed so: %w", err)
	}
	p.now, p.updates = &metastore.Entry{Table: metadata, Store: d.Store}, slices.Concat(p.updates, updates)
	return nil
}

// change applies a step to the table of a plain name.
func (x *transaction) change(ctx context.Context, name catalog.Name, s step) error {
	p, v, err := x.editTable(ctx, name)
	if err == nil && len(p.steps) == 0 {
		err = v.requireExactDefaults(name)
	}
	if err == nil {
		err = x.apply(ctx, p, s)
	}
	if err != nil {
		return err
	}
	if _, limited := x.catalog.metastore.(*metastore.Remote); limited && x.relations[name] == nil && len(x.relations) > 0 {
		return metastore.ErrOneRelation
	}
	x.put(name, p)
	return nil
}

const (
	// commitPatience is for how long a commit is tried again while others keep coming first.
	commitPatience = 2 * time.Minute
	longestPause   = 250 * time.Millisecond
)

func (x *transaction) Commit(ctx context.Context) error {
	if !x.Changed() {
		x.Rollback(ctx)
		return nil
	}
	err := x.commit(ctx)
	if err != nil && !pgerr.Is(err, pgerr.CompletionUnknown) {
		x.Rollback(ctx)
		return err
	}
	dropped, obsolete := x.dropped, x.obsolete
	x.changes = changes{}
	x.Refresh()
	for _, remove := range obsolete {
		remove(context.WithoutCancel(ctx))
	}
	if err == nil {
		x.catalog.purge(context.WithoutCancel(ctx), dropped)
	}
	return err
}

func (x *transaction) commit(ctx context.Context) error {
	defer x.takeTurn()()
	deadline := time.Now().Add(commitPatience)
	for attempt := 0; ; attempt++ {
		changes, err := x.rebase(ctx)
		if err != nil {
			return err
		}
		if len(changes.Relations)+len(changes.Schemas) > 0 {
			err = x.catalog.metastore.Commit(ctx, changes)
		}
		if err == nil {
			x.publish(changes)
		}
		if !errors.Is(err, metastore.ErrConflict) {
			return err
		}
		if time.Now().After(deadline) {
			return pgerr.New(pgerr.SerializationFailure, "could not commit within %s, as others kept committing first", commitPatience)
		}
		select {
		case <-time.After(rand.N(min(time.Duration(attempt)*5*time.Millisecond, longestPause) + 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// takeTurn waits for this process's other commits to the same tables, and returns what ends the turn.
func (x *transaction) takeTurn() (end func()) {
	c := x.catalog
	var turns []int
	for name := range x.relations {
		turns = append(turns, int(maphash.Comparable(c.seed, name)%uint64(len(c.turns))))
	}
	slices.Sort(turns)
	turns = slices.Compact(turns)
	for _, turn := range turns {
		c.turns[turn].Lock()
	}
	return func() {
		for _, turn := range turns {
			c.turns[turn].Unlock()
		}
	}
}

// publish spares the next statement from reading the metadata that was just written.
func (x *transaction) publish(changes metastore.Changes) {
	for _, change := range changes.Relations {
		if change.From != change.To {
			x.catalog.remember(change.From, nil)
		}
	}
	for _, change := range changes.Relations {
		if change.New != nil && change.New.Location != "" {
			x.catalog.remember(change.To, change.New)
		}
	}
}

// rebase brings every change up to the relation's latest version, and returns them all.
func (x *transaction) rebase(ctx context.Context) (changes metastore.Changes, err error) {
	if err := x.CatchUp(ctx); err != nil {
		return changes, err
	}
	changes.Schemas, changes.Files = slices.Collect(maps.Values(x.schemas)), slices.Clone(x.files)
	for _, p := range x.dropped {
		if p.old != nil {
			latest, err := x.latest(ctx, p)
			if err != nil {
				return changes, err
			}
			changes.Relations = append(changes.Relations, metastore.RelationChange{From: p.from, Old: latest})
		}
	}
	for name, p := range x.relations {
		if p == nil {
			continue
		}
		if changes.Files = append(changes.Files, p.scratch...); p.now != p.old || name != p.from {
			changes.Relations = append(changes.Relations,
				metastore.RelationChange{From: p.from, To: name, Old: p.old, New: p.now, Created: p.created, Updates: p.updates})
		}
	}
	return changes, nil
}

func (x *transaction) CatchUp(ctx context.Context) error {
	for name, p := range x.relations {
		if p == nil || p.old == nil {
			continue
		}
		replayed, err := x.replay(ctx, p)
		if err != nil {
			return err
		} else if replayed != p {
			x.put(name, replayed)
		}
	}
	return nil
}

// latest returns the committed version of the relation that was changed.
func (x *transaction) latest(ctx context.Context, p *pending) (*metastore.Entry, error) {
	entry, err := x.catalog.load(ctx, p.from)
	switch {
	case err != nil:
		return nil, err
	case entry != nil && entry.View != nil && p.old.View != nil && entry.View.ViewUUID() == p.old.View.ViewUUID():
	case entry == nil || entry.ReadOnly || entry.Table == nil || p.old.Table == nil || entry.Table.TableUUID() != p.old.Table.TableUUID():
		return nil, concurrentUpdate(p.from, "It was dropped or renamed.")
	}
	return entry, nil
}

func (x *transaction) replay(ctx context.Context, p *pending) (*pending, error) {
	latest, err := x.latest(ctx, p)
	if err != nil || latest.Location == p.old.Location && latest.Location != "" {
		return p, err
	}
	replayed := &pending{from: p.from, old: latest, now: latest}
	if latest.View != nil {
		if p.now == p.old {
			return replayed, nil
		} else if !metastore.SameDefinition(latest.View, p.old.View) || !maps.Equal(latest.View.Properties(), p.old.View.Properties()) {
			return nil, concurrentUpdate(p.from, "Another commit changed the view.")
		}
		replayed.now = p.now
		return replayed, nil
	}
	for _, s := range p.steps {
		if err := x.apply(ctx, replayed, s); err != nil {
			return nil, err
		}
	}
	x.onCommit(x.catalog.version(p.now), p.scratch)
	return replayed, nil
}
