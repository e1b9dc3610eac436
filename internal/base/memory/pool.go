package memory

import (
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Pool is the budget of a whole process.
type Pool struct {
	limit int64
	used  atomic.Int64

	mu     sync.Mutex
	caches []func(bytes int64)
}

// NewPool returns a budget of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Limit returns the size of the budget.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes that queries and caches hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// TryReserve takes bytes if they are spare. It is for caches, which never push anything else out.
func (p *Pool) TryReserve(bytes int64) bool {
	if p.used.Add(bytes) > p.limit {
		p.used.Add(-bytes)
		return false
	}
	return true
}

// Release returns bytes to the budget.
func (p *Pool) Release(bytes int64) { p.used.Add(-bytes) }

// OnPressure registers a cache. When a query needs memory, evict is asked to Release about that
// many bytes; caches are asked in the order in which they registered.
func (p *Pool) OnPressure(evict func(bytes int64)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.caches = append(p.caches, evict)
}

func (p *Pool) reserve(bytes int64) bool {
	if p.used.Add(bytes) <= p.limit {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, evict := range p.caches {
		if over := p.used.Load() - p.limit; over > 0 {
			evict(over)
		}
	}
	if p.used.Load() > p.limit {
		p.used.Add(-bytes)
		return false
	}
	return true
}

// Account is one query's share of a Pool. It is safe for concurrent use.
type Account struct {
	pool       *Pool
	limit      int64
	used, peak atomic.Int64
}

// NewAccount opens an account that may hold up to limit bytes, or the whole pool for 0.
func (p *Pool) NewAccount(limit int64) *Account {
	if limit <= 0 || limit > p.limit {
		limit = p.limit
	}
	return &Account{pool: p, limit: limit}
}

// Limit returns the most that the account may hold.
func (a *Account) Limit() int64 { return a.limit }

// Used returns what the account holds.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most that the account has held.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Reserve takes bytes, evicting from caches if need be. It fails with 53200, naming the purpose.
func (a *Account) Reserve(bytes int64, purpose string) error {
	used := a.used.Add(bytes)
	if used > a.limit || !a.pool.reserve(bytes) {
		a.used.Add(-bytes)
		return pgerr.New(pgerr.OutOfMemory, "out of memory").
			WithDetail("Failed on a request of %d bytes for %s; the query holds %d of at most %d.", bytes, purpose, used-bytes, a.limit).
			WithHint("Raise pggateway.memory_limit, or the server's --memory-limit.")
	}
	for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
		peak = a.peak.Load()
	}
	return nil
}

// Release gives bytes back.
func (a *Account) Release(bytes int64) {
	a.used.Add(-bytes)
	a.pool.Release(bytes)
}

// Close gives back all that the account still holds.
func (a *Account) Close() { a.pool.Release(a.used.Swap(0)) }

// ReserveWorkers returns how many of the wanted workers there is memory for, if each takes so many bytes and together they
// take no more than a quarter of the limit. The first is never refused, and a nil account refuses none.
func (a *Account) ReserveWorkers(wanted int, bytes int64) (workers int, release func()) {
	if a == nil {
		return max(wanted, 1), func() {}
	}
	reserved := min(int64(wanted), a.limit/4/bytes)
	for reserved > 0 && a.Reserve(reserved*bytes, "workers") != nil {
		reserved /= 2
	}
	return max(int(reserved), 1), func() { a.Release(reserved * bytes) }
}
