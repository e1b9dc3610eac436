package iceberg

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// commitsBeforeUpkeep is after how many commits to one table upkeep is due, whatever the time.
const commitsBeforeUpkeep = 32

// upkeep knows which tables Maintain should look at. Those are the ones that ask for it, and of which this process has
// seen a new version. So a table that no one uses is never loaded.
type upkeep struct {
	// running is held by Maintain.
	running sync.Mutex

	mu sync.Mutex
	// waiting counts the new versions of each table since it was last looked at.
	waiting map[catalog.Name]int
	// noticed has the metadata file of each table's last version.
	noticed map[catalog.Name]string
	// stale has the tables whose statistics were too much work to renew after a commit.
	stale map[catalog.Name]bool
	due   chan struct{}
}

// prepare is called with u.mu held.
func (u *upkeep) prepare() {
	if u.due == nil {
		u.waiting = map[catalog.Name]int{}
		u.noticed = map[catalog.Name]string{}
		u.stale = map[catalog.Name]bool{}
		u.due = make(chan struct{}, 1)
	}
}

// notice puts a table on the list, unless its version has been noticed before.
func (u *upkeep) notice(name catalog.Name, location string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.prepare()
	if location != "" && u.noticed[name] == location {
		return
	}
	u.noticed[name] = location
	u.waiting[name]++
	if u.waiting[name] == commitsBeforeUpkeep {
		select {
		case u.due <- struct{}{}:
		default:
		}
	}
}

func (u *upkeep) forget(name catalog.Name) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.noticed, name)
}

// takeWaiting empties the list, and returns it.
func (u *upkeep) takeWaiting() map[catalog.Name]int {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.prepare()
	waiting := u.waiting
	u.waiting = map[catalog.Name]int{}
	return waiting
}

func (u *upkeep) noticeStale(name catalog.Name) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.prepare()
	u.stale[name] = true
}

// takeStale empties the list of tables with stale statistics, and returns it.
func (u *upkeep) takeStale() map[catalog.Name]bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.prepare()
	stale := u.stale
	u.stale = map[catalog.Name]bool{}
	return stale
}

// noticeVersion tells upkeep of a version that this process has read, or has committed.
//
// On a REST or Glue catalog, a server compacts only the tables that it writes. Some of those catalogs are safe with only
// one writer for each table, and reading must not make a second.
func (c *Catalog) noticeVersion(name catalog.Name, entry *metastore.Entry, isOwnCommit bool) {
	if entry == nil || entry.Table == nil || entry.ReadOnly() {
		return
	}
	properties := c.version(entry).properties
	if properties.GetBool(catalog.AutoCluster, false) || properties.GetBool(catalog.AutoCompact, false) && (isOwnCommit || c.sql != nil) {
		c.upkeep.notice(name, entry.Location)
	}
}

// MaintenanceDue receives a value when a table has had so many commits that Maintain should not wait for its usual time.
func (c *Catalog) MaintenanceDue() <-chan struct{} {
	c.upkeep.mu.Lock()
	defer c.upkeep.mu.Unlock()
	c.upkeep.prepare()
	return c.upkeep.due
}

// Maintain removes the files of dropped relations. It clusters or compacts the tables that ask for that and need it,
// among those of which this process has seen a new version, and renews stale statistics. It goes on past a table that fails.
func (c *Catalog) Maintain(ctx context.Context, resources catalog.Resources) error {
	c.upkeep.running.Lock()
	defer c.upkeep.running.Unlock()
	_, err := c.purgeDropped(ctx)
	failures := []error{err}
	for name := range c.upkeep.takeWaiting() {
		err := c.tidy(ctx, name, resources)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case pgerr.Is(err, pgerr.UndefinedTable):
			c.upkeep.forget(name)
		case errors.Is(err, errClaimed), pgerr.Is(err, pgerr.SerializationFailure):
			c.upkeep.notice(name, "")
		case err != nil:
			failures = append(failures, fmt.Errorf("compacting %s: %w", name, err))
		}
	}
	for name := range c.upkeep.takeStale() {
		err := c.renew(ctx, name, resources, readAny)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errClaimed), pgerr.Is(err, pgerr.SerializationFailure):
			c.upkeep.noticeStale(name)
		case err != nil && !errors.Is(err, errNotAnalyzed) && !pgerr.Is(err, pgerr.UndefinedTable):
			failures = append(failures, fmt.Errorf("analyzing %s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

var errClaimed = errors.New("a transaction has claimed the table")

// tidy clusters or compacts a table. It first writes while others go on changing the table. If they change the same
// files, it tries once more, and makes them wait.
func (c *Catalog) tidy(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	if c.claims.olderThan(name, drainPatience) {
		return errClaimed
	}
	x := &transaction{catalog: c}
	defer x.Rollback(ctx)
	if err := x.tidy(ctx, name, resources); err != nil || !x.Changed() {
		return err
	}
	open := c.claims.close(ctx, name)
	defer open()
	err := x.commitUnclaimed(ctx, name)
	if !pgerr.Is(err, pgerr.SerializationFailure) {
		return err
	}
	if err := x.tidy(ctx, name, resources); err != nil {
		return err
	}
	return x.commitUnclaimed(ctx, name)
}

// tidy makes the change that a table's properties ask for, if it needs any.
func (x *transaction) tidy(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	_, v, err := x.findTable(ctx, name)
	switch {
	case err != nil:
		return err
	case v.awaitsBranch():
		return nil // Publishing the branch would discard the work.
	case v.properties.GetBool(catalog.AutoCluster, false):
		return x.cluster(ctx, name, resources, max(v.properties.GetInt(catalog.AutoClusterFiles, defaultAutoThreshold), 2))
	case v.properties.GetBool(catalog.AutoCompact, false):
		return x.compact(ctx, name, v, resources)
	}
	return nil
}

func (x *transaction) commitUnclaimed(ctx context.Context, name catalog.Name) error {
	claims := &x.catalog.claims
	if claims.olderThan(name, 0) {
		return errClaimed
	}
	defer claims.countCommit()
	return x.Commit(ctx)
}
