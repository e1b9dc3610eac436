package memory

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Account is one query's share of a Pool. It is safe for concurrent use.
type Account struct {
	pool       *Pool
	limit      int64
	used, peak atomic.Int64
	// waiters counts the calls of Reserve that are waiting. ctx, if set, can stop them.
	waiters atomic.Int32
	ctx     atomic.Pointer[context.Context]
}

const (
	// marginParts gives the part of the pool that is left for memory that cannot be spilled. When waiting cannot help, the
	// pool may also be overdrawn by that much.
	marginParts = 8
	// leastShare is the most that a holder is allowed however crowded the pool is. With less it would spill very slowly.
	leastShare = 4 << 20
	// waitInterval is how often an account that waits tries again.
	waitInterval = 2 * time.Millisecond
)

// NewAccount opens an account that may hold up to limit bytes, or the whole pool for 0.
func (p *Pool) NewAccount(limit int64) *Account {
	if limit <= 0 || limit > p.limit {
		limit = p.limit
	}
	return &Account{pool: p, limit: limit}
}

// Pool returns the budget that the account draws on.
func (a *Account) Pool() *Pool { return a.pool }

// Limit returns the most that the account may hold.
func (a *Account) Limit() int64 { return a.limit }

// Used returns what the account holds.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most that the account has held.
func (a *Account) Peak() int64 { return a.peak.Load() }

// SetContext gives the context whose end stops any wait for memory.
func (a *Account) SetContext(ctx context.Context) { a.ctx.Store(&ctx) }

// SetRunning says whether the account's statement is at work, and so will give its memory back with no help from its
// client. Others wait only for such memory.
func (a *Account) SetRunning(isRunning bool) {
	a.pool.runningMu.Lock()
	defer a.pool.runningMu.Unlock()
	a.pool.running = slices.DeleteFunc(a.pool.running, func(other *Account) bool { return other == a })
	if isRunning {
		a.pool.running = append(a.pool.running, a)
	}
}

// ShouldSpill reports whether a holder of some bytes should spill instead of taking more. It should if it would then hold
// more than is left free, in its account or in the pool. One holder therefore gets half of the memory, and n that grow at
// once get one part in n+1 each, so there is always some for the next.
func (a *Account) ShouldSpill(held, more int64) bool {
	held += more
	if held > a.limit-a.Used()-more {
		return true
	}
	margin := a.pool.limit / marginParts
	free := a.pool.room() - a.pool.reserved.Load() - a.pool.awaited.Load() - more
	return held > min(leastShare, margin/2) && free < max(held, margin)
}

// TryReserve takes bytes that the caller can do without, evicting from caches if need be. It never waits.
func (a *Account) TryReserve(bytes int64) bool { return a.take(bytes, a.limit, a.pool.limit) }

// Reserve takes bytes that the caller cannot do without. While other statements hold them, it waits for those to spill or
// end. It fails with 53200, naming the purpose.
func (a *Account) Reserve(bytes int64, purpose string) error {
	if a.TryReserve(bytes) {
		return nil
	}
	a.waiters.Add(1)
	defer a.waiters.Add(-1)
	a.pool.awaited.Add(bytes)
	defer a.pool.awaited.Add(-bytes)
	for a.Used()+bytes <= a.limit && a.pool.mayBeFreed(a, bytes) {
		time.Sleep(waitInterval)
		if ctx := a.ctx.Load(); ctx != nil && (*ctx).Err() != nil {
			return (*ctx).Err()
		}
		if a.TryReserve(bytes) {
			return nil
		}
	}
	if a.take(bytes, a.limit, a.pool.limit+a.pool.limit/marginParts) {
		return nil
	}
	return pgerr.New(pgerr.OutOfMemory, "out of memory").
		WithDetail("Failed on a request of %d bytes for %s; the query holds %d of at most %d.", bytes, purpose, a.Used(), a.limit).
		WithHint("Raise pggateway.memory_limit, or the server's --memory-limit.")
}

// Charge counts bytes that are in use already, and is never refused. It is for the little that a holder must have to make
// any progress.
func (a *Account) Charge(bytes int64) { a.take(bytes, math.MaxInt64, math.MaxInt64) }

func (a *Account) take(bytes, mostInAccount, mostInPool int64) bool {
	used := a.used.Add(bytes)
	if used > mostInAccount || !a.pool.reserve(bytes, mostInPool) {
		a.used.Add(-bytes)
		return false
	}
	for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
		peak = a.peak.Load()
	}
	return true
}

// Release gives bytes back.
func (a *Account) Release(bytes int64) {
	a.used.Add(-bytes)
	a.pool.reserved.Add(-bytes)
	a.pool.Release(bytes)
}

// Close gives back all that the account still holds.
func (a *Account) Close() {
	bytes := a.used.Swap(0)
	a.pool.reserved.Add(-bytes)
	a.pool.Release(bytes)
}

// ReserveWorkers returns how many of the wanted workers there is memory for, if each takes so many bytes and together they
// take no more than a quarter of the limit. The first is never refused, and a nil account refuses none.
func (a *Account) ReserveWorkers(wanted int, bytes int64) (workers int, release func()) {
	if a == nil {
		return max(wanted, 1), func() {}
	}
	reserved := min(int64(wanted), a.limit/4/bytes)
	for reserved > 0 && !a.TryReserve(reserved*bytes) {
		reserved /= 2
	}
	return max(int(reserved), 1), func() { a.Release(reserved * bytes) }
}
