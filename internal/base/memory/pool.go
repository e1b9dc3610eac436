package memory

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Pool is the budget of a whole process.
type Pool struct {
	limit int64
	// used counts caches and accounts, and reserved only accounts. awaited is what accounts are waiting for.
	used, reserved, awaited atomic.Int64
	// withheld is kept from caches and from holders that can spill. See Withhold.
	withheld atomic.Int64

	mu     sync.Mutex
	caches []func(bytes int64)

	runningMu sync.Mutex
	// running has the accounts of the statements that are at work, in the order in which they began.
	running []*Account
}

// NewPool returns a budget of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Limit returns the size of the budget.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes that queries and caches hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// TryReserve takes bytes if they are spare. It is for caches, which never push anything else out.
func (p *Pool) TryReserve(bytes int64) bool {
	if p.used.Add(bytes) > p.room() {
		p.used.Add(-bytes)
		return false
	}
	return true
}

// room is the budget without what is withheld.
func (p *Pool) room() int64 { return p.limit - p.withheld.Load() }

// Withhold makes up for memory that is in use and not counted. It changes, by so many bytes, the part of the budget that
// caches may not fill and that counts as taken when a holder asks whether to spill. That part is at most half, and it
// makes no reservation fail.
func (p *Pool) Withhold(change int64) {
	p.withheld.Store(min(max(p.withheld.Load()+change, 0), p.limit/2))
	if change > 0 {
		p.evictToFit(p.limit)
	}
}

// Release returns a cache's bytes to the budget.
func (p *Pool) Release(bytes int64) { p.used.Add(-bytes) }

// OnPressure registers a cache. When a query needs memory, evict is asked to Release about that
// many bytes; caches are asked in the order in which they registered.
func (p *Pool) OnPressure(evict func(bytes int64)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.caches = append(p.caches, evict)
}

// reserve takes bytes for an account, evicting from caches as far as it must, unless the pool would then hold more than most.
func (p *Pool) reserve(bytes, most int64) bool {
	if p.used.Add(bytes) > p.room() && !p.evictToFit(most) {
		p.used.Add(-bytes)
		return false
	}
	p.reserved.Add(bytes)
	return true
}

func (p *Pool) evictToFit(most int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, evict := range p.caches {
		if over := p.used.Load() - p.room(); over > 0 {
			evict(over)
		}
	}
	return p.used.Load() <= most
}

// mayBeFreed reports whether other statements could yet give back enough for an account to take so many bytes more. That
// needs one of them that holds some memory and will go on. If they all wait, the oldest goes on, and it alone overdraws
// the pool: several that shared the margin could use it up before any had finished.
func (p *Pool) mayBeFreed(asking *Account, bytes int64) bool {
	p.runningMu.Lock()
	defer p.runningMu.Unlock()
	shortage := p.reserved.Load() + bytes - p.limit
	elders := slices.Index(p.running, asking)
	willGoOn := false
	for i, a := range p.running {
		if a != asking {
			shortage -= a.Used()
			willGoOn = willGoOn || a.Used() > 0 && (i < elders || a.waiters.Load() == 0)
		}
	}
	return willGoOn && shortage <= 0
}
