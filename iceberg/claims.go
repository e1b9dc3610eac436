package iceberg

import (
	"context"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A compaction moves rows to other files, and so conflicts with a transaction that deletes one of them or has locked the
// table. The server's own upkeep must not fail its users in that way. So such a transaction claims the table until it
// ends, and upkeep commits only to a table that it has closed, which it can do while there is no claim.
const (
	// drainPatience is how long upkeep waits for claims to end, while it holds back new ones.
	drainPatience = 250 * time.Millisecond
	// claimPatience is how long a statement waits for upkeep. It then claims the table anyway, and upkeep gives up.
	claimPatience = time.Second
)

type claims struct {
	mu sync.Mutex
	// since has the time of each transaction's claim on each table.
	since map[catalog.Name]map[*transaction]time.Time
	// closed has a channel for each closed table, which is closed when upkeep is done with it.
	closed map[catalog.Name]chan struct{}
	// commits counts those of upkeep.
	commits int64
}

// take claims a table, after waiting so long for it to open.
func (c *claims) take(ctx context.Context, name catalog.Name, x *transaction, patience time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if opened := c.closed[name]; opened != nil {
		c.mu.Unlock()
		select {
		case <-opened:
		case <-time.After(patience):
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	if c.since == nil {
		c.since = map[catalog.Name]map[*transaction]time.Time{}
	}
	if c.since[name] == nil {
		c.since[name] = map[*transaction]time.Time{}
	}
	c.since[name][x] = time.Now()
}

func (c *claims) give(name catalog.Name, x *transaction) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.since[name], x)
	if len(c.since[name]) == 0 {
		delete(c.since, name)
	}
}

// olderThan reports whether a table has a claim of at least some age.
func (c *claims) olderThan(name catalog.Name, age time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, since := range c.since[name] {
		if time.Since(since) >= age {
			return true
		}
	}
	return false
}

// close holds back new claims on a table until open is called, and waits a little for the others to end.
func (c *claims) close(ctx context.Context, name catalog.Name) (open func()) {
	opened := make(chan struct{})
	c.mu.Lock()
	if c.closed == nil {
		c.closed = map[catalog.Name]chan struct{}{}
	}
	c.closed[name] = opened
	c.mu.Unlock()
	deadline := time.Now().Add(drainPatience)
	for c.olderThan(name, 0) && time.Now().Before(deadline) && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.closed, name)
		close(opened)
	}
}

func (c *claims) countCommit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commits++
}

func (c *claims) commitCount() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.commits
}

// claim keeps upkeep from a table until the transaction ends. It reports whether the claim is new.
func (x *transaction) claim(ctx context.Context, name catalog.Name) bool {
	x.mu.Lock()
	isNew := !x.claimed[name]
	if x.claimed == nil {
		x.claimed = map[catalog.Name]bool{}
	}
	x.claimed[name] = true
	x.mu.Unlock()
	if !isNew {
		return false
	}
	patience := claimPatience
	if x.turn != nil {
		patience = 0 // Upkeep may be waiting for this transaction's turn.
	}
	x.catalog.claims.take(ctx, name, x, patience)
	return true
}

// claimToChange is claim for a statement that has looked the table up, and has changed nothing yet. If upkeep has
// committed since the lookup, the statement must start again.
func (x *transaction) claimToChange(ctx context.Context, name catalog.Name) error {
	name, entry, err := x.committedAs(ctx, name)
	if entry == nil || !x.claim(ctx, name) {
		return err
	}
	x.mu.Lock()
	isStale := x.seen.frozenAt.IsZero() && len(x.seen.pinned) > 0 && x.seen.upkeepCommits != x.catalog.claims.commitCount()
	x.mu.Unlock()
	if !isStale {
		return nil
	}
	x.Refresh()
	return errStale()
}

// endClaims is called with x.mu held.
func (x *transaction) endClaims() {
	for name := range x.claimed {
		x.catalog.claims.give(name, x)
	}
	x.claimed = nil
}
