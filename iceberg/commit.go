package iceberg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
)

const (
	// commitPatience is for how long a commit is tried again while others keep coming first.
	commitPatience = 2 * time.Minute
	// Each pause is random, up to twice its mean. The mean grows from firstPause to longestPause.
	firstPause   = 2 * time.Millisecond
	longestPause = 125 * time.Millisecond
)

func (x *transaction) Commit(ctx context.Context) error {
	if !x.Changed() {
		x.Rollback(ctx)
		return nil
	}
	err := x.storeAdvanced(ctx)
	if err == nil {
		err = x.AwaitTurn(ctx)
	}
	if err == nil {
		err = x.commit(ctx)
	}
	due := x.renewals()
	if err != nil || due == nil {
		return x.conclude(ctx, err)
	}
	resources := x.ledger.openResources()
	defer resources.Memory.Close()
	err = x.conclude(ctx, nil)
	for _, r := range due {
		x.catalog.renewAfterCommit(ctx, r, resources)
	}
	return err
}

// conclude leaves the transaction as if new, given how its commit has ended.
func (x *transaction) conclude(ctx context.Context, err error) error {
	switch {
	case err == nil:
		obsolete := x.obsolete
		x.contested = nil
		x.reset()
		runRemovals(ctx, slices.All(obsolete))
	case pgerr.Is(err, pgerr.CompletionUnknown):
		x.reset() // Any of its files may be in use.
	default:
		x.Rollback(ctx)
	}
	return err
}

func (x *transaction) commit(ctx context.Context) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 1.2, RandomizationFactor: 1}
	attempt := func() (struct{}, error) {
		err := x.commitOnce(ctx)
		if !errors.Is(err, metastore.ErrConflict) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(commitPatience))
	if errors.Is(err, metastore.ErrConflict) {
		return pgerr.New(pgerr.SerializationFailure, "could not commit within %s, as others kept committing first", commitPatience)
	}
	return err
}

// commitOnce fails with metastore.ErrConflict if another commit came first.
func (x *transaction) commitOnce(ctx context.Context) error {
	changes, err := x.rebase(ctx)
	if err != nil {
		return err
	}
	if len(changes.Relations)+len(changes.Schemas) > 0 {
		if err := x.catalog.metastore.Commit(ctx, changes); err != nil {
			return err
		}
	}
	x.publish(changes)
	return nil
}

// publish spares the next statement from reading the metadata that was just written, and sees to what follows a commit.
func (x *transaction) publish(changes metastore.Changes) {
	for _, change := range changes.Relations {
		// A name that has gone to another relation keeps its entry, so that readers go on waiting for it while it is replaced.
		if x.relations[change.From] == nil {
			x.catalog.remember(change.From, nil)
		}
	}
	for _, change := range changes.Relations {
		if change.New != nil && change.New.Location != "" {
			x.catalog.remember(change.To, change.New)
		}
		x.catalog.noticeVersion(change.To, change.New, true)
		x.dropOldMetadata(change)
	}
}

// rebase brings every change up to the relation's latest version, and returns them all.
func (x *transaction) rebase(ctx context.Context) (changes metastore.Changes, err error) {
	x.Refresh()
	if err := x.CatchUp(ctx); err != nil {
		return changes, err
	}
	if err := x.settleAll(ctx); err != nil {
		return changes, err
	}
	changes.Schemas = slices.Collect(maps.Values(x.schemas))
	changes.Files = slices.Clone(x.files)
	for _, p := range x.dropped {
		if p.old != nil {
			// The guard of a dropped table may have let new statistics pass.
			drop := metastore.RelationChange{From: p.from, Old: cmp.Or(x.guards[p.from].seen, p.old), Provisional: p.provisional}
			drop.Purge = x.catalog.metastore.Owns(p.now) && collectsGarbage(p.now)
			changes.Relations = append(changes.Relations, drop)
		}
	}
	for name, p := range x.relations {
		if p == nil || p.now == p.old && name == p.from {
			continue
		}
		if name.Schema != p.from.Schema {
			if err := x.requireSchemaStill(ctx, name.Schema); err != nil {
				return changes, err
			}
		}
		changes.Files = append(changes.Files, p.scratch...)
		changes.Relations = append(changes.Relations, metastore.RelationChange{
			From: p.from, To: name, Old: p.old, New: p.now, Updates: p.updates,
			Created: p.created, StagedAs: p.stagedAs, Provisional: p.provisional, Replaces: p.replaces,
		})
	}
	changes.Unchanged, err = x.unchangedRelations(ctx, changes.Relations)
	return changes, err
}

func (x *transaction) requireSchemaStill(ctx context.Context, schema string) error {
	exists, err := x.HasSchema(ctx, schema)
	if err == nil && !exists {
		return concurrentUpdate(schema, "The schema was dropped.")
	}
	return err
}

func (x *transaction) CatchUp(ctx context.Context) error {
	guards, recheck, err := x.checkGuards(ctx)
	if err != nil {
		return err
	}
	for name, p := range x.relations {
		if p == nil || p.old == nil {
			continue
		}
		if p.isFollower {
			if err := x.followAgain(ctx, name, p); err != nil {
				return err
			}
			continue
		}
		replayed, err := x.replay(ctx, p)
		if err != nil {
			return err
		}
		if replayed != p {
			x.put(name, replayed)
		}
	}
	if recheck {
		if err := x.recheck(ctx); err != nil {
			return err
		}
	}
	x.guards = guards
	return nil
}

// replay makes a pending relation's changes again on its latest version.
func (x *transaction) replay(ctx context.Context, p *pending) (*pending, error) {
	latest, err := x.successor(ctx, p.from, p.old)
	if err != nil || isSameVersion(latest, p.old) {
		return p, err
	}
	replayed := &pending{from: p.from, old: latest, now: latest, replaces: p.replaces}
	if latest.View != nil {
		if !metastore.SameDefinition(latest.View, p.old.View) || !maps.Equal(latest.View.Properties(), p.old.View.Properties()) {
			return nil, concurrentUpdate(p.from, "Another commit changed the view.")
		}
		replayed.now = p.now
		return replayed, nil
	}
	if !sameRules(x.catalog.version(p.old), x.catalog.version(latest)) {
		return nil, concurrentUpdate(p.from, "Another commit changed its constraints or the type of a column.")
	}
	for _, s := range p.steps {
		if err := x.apply(ctx, replayed, s); err != nil {
			return nil, err
		}
	}
	if p.held != nil {
		if err := x.holdAgain(ctx, replayed, p.held); err != nil {
			return nil, err
		}
	}
	x.onCommit(x.catalog.version(p.now), p.scratch)
	return replayed, nil
}

func concurrentUpdate(name any, detail string) error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update of %q", name).
		WithDetail("%s", detail).WithHint("Run the transaction again.")
}
