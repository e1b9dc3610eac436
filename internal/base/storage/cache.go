package storage

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/memory"
)

// Key names something decoded from a file that never changes.
type Key struct {
	File string
	// Kind tells apart the things made from one file, and Part those of one kind.
	Kind string
	Part [4]int32
}

const (
	cacheShards = 32
	// entryOverhead is the cache's own memory for each entry.
	entryOverhead = 192
	// evictionSample is how many entries are compared to choose one to evict: the least recently used of them goes.
	// Under exact LRU, a repeated scan that is larger than the cache would never get a hit.
	evictionSample = 4
)

// Cache holds values up to a total size, which it takes from a memory pool and gives back when
// queries need it. A nil Cache holds nothing.
type Cache struct {
	pool  *memory.Pool
	limit int64
	seed  maphash.Seed
	used  atomic.Int64
	// clock orders the entries by last use. It advances on loads and not on hits, so a hit writes only to its own
	// entry.
	clock  atomic.Int64
	shards [cacheShards]shard
}

type shard struct {
	mu      sync.Mutex
	entries map[Key]*entry
	_       [48]byte // keeps each lock on a cache line of its own
}

type entry struct {
	value    any
	size     int64
	lastUsed int64
	// loading is open while the value is being made, and nil afterwards.
	loading chan struct{}
}

// NewCache returns a cache of at most limit bytes.
func NewCache(pool *memory.Pool, limit int64) *Cache {
	c := &Cache{pool: pool, limit: limit, seed: maphash.MakeSeed()}
	for i := range c.shards {
		c.shards[i].entries = map[Key]*entry{}
	}
	pool.OnPressure(func(bytes int64) { c.evict(bytes) })
	return c
}

// Used returns the bytes held.
func (c *Cache) Used() int64 { return c.used.Load() }

// Room returns how many bytes the cache could hold now, with the memory that queries leave it.
func (c *Cache) Room() int64 { return min(c.limit, c.Used()+c.pool.Limit()-c.pool.Used()) }

func (c *Cache) shard(key *Key) *shard {
	spread := key.Part[0]*31 + key.Part[1]*7 + key.Part[2]
	return &c.shards[(maphash.String(c.seed, key.File)+uint64(spread))%cacheShards]
}

// Peek returns a value if the cache holds it.
func Peek[T any](c *Cache, key Key) (value T, ok bool) {
	if c == nil {
		return value, false
	}
	s := c.shard(&key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil && e.loading == nil {
		e.lastUsed = c.clock.Load()
		return e.value.(T), true
	}
	return value, false
}

// Put stores a value in place of any that the key has, if room can be made.
func (c *Cache) Put(key Key, value any, size int64) {
	if c == nil {
		return
	}
	e := &entry{value: value, size: size + entryOverhead}
	if !c.admit(e.size) {
		e = nil
	}
	c.replace(key, e)
}

// Take removes a value from the cache and returns it, so that the caller may change it.
func Take[T any](c *Cache, key Key) (value T, ok bool) {
	if c != nil {
		value, ok = c.replace(key, nil).(T)
	}
	return value, ok
}

// replace gives a key an entry that has been admitted, or none for nil, and returns the value that it had.
// A key that is used so is never used with Get.
func (c *Cache) replace(key Key, e *entry) any {
	s := c.shard(&key)
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.entries[key]
	delete(s.entries, key)
	if e != nil {
		e.lastUsed = c.clock.Add(1)
		s.entries[key] = e
	}
	if old == nil {
		return nil
	}
	c.used.Add(-old.size)
	c.pool.Release(old.size)
	return old.value
}

// Get returns a cached value, or calls load for it and its size. Callers that want one key at the
// same time share one load. A failure is not remembered.
func Get[T any](ctx context.Context, c *Cache, key Key, load func() (T, int64, error)) (value T, err error) {
	if c == nil {
		value, _, err = load()
		return value, err
	}
	s := c.shard(&key)
	s.mu.Lock()
	for e := s.entries[key]; e != nil; e = s.entries[key] {
		loading := e.loading
		e.lastUsed = c.clock.Load()
		s.mu.Unlock()
		if loading != nil {
			select {
			case <-loading:
			case <-ctx.Done():
				return value, ctx.Err()
			}
		}
		if e.value != nil {
			return e.value.(T), nil
		}
		s.mu.Lock()
	}
	e := &entry{loading: make(chan struct{})}
	s.entries[key] = e
	s.mu.Unlock()

	defer c.settle(s, key, e)
	value, size, err := load()
	if err == nil {
		e.value = value
		e.size = size + entryOverhead
	}
	return value, err
}

// settle ends a load, keeping its value if there is one and room can be made.
func (c *Cache) settle(s *shard, key Key, e *entry) {
	keep := e.value != nil && c.admit(e.size)
	s.mu.Lock()
	defer s.mu.Unlock()
	close(e.loading)
	e.loading, e.lastUsed = nil, c.clock.Add(1)
	if !keep {
		delete(s.entries, key)
	}
}

func (c *Cache) admit(size int64) bool {
	if size > c.limit {
		return false
	}
	if over := c.used.Load() + size - c.limit; over > 0 {
		c.evict(over)
	}
	if !c.pool.TryReserve(size) && (c.evict(size) == 0 || !c.pool.TryReserve(size)) {
		return false
	}
	c.used.Add(size)
	return true
}

// evict frees at least so many bytes, or all that it holds, and returns how many.
func (c *Cache) evict(bytes int64) (freed int64) {
	for i, empty := rand.IntN(cacheShards), 0; freed < bytes && empty < cacheShards; i++ {
		size := c.shards[i%cacheShards].evictOne()
		freed += size
		if size == 0 {
			empty++
		} else {
			empty = 0
		}
	}
	c.used.Add(-freed)
	c.pool.Release(freed)
	return freed
}

func (s *shard) evictOne() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stalest *entry
	var stalestKey Key
	seen := 0
	for key, e := range s.entries {
		if e.loading != nil {
			continue
		}
		if stalest == nil || e.lastUsed < stalest.lastUsed {
			stalest, stalestKey = e, key
		}
		seen++
		if seen == evictionSample {
			break
		}
	}
	if stalest == nil {
		return 0
	}
	delete(s.entries, stalestKey)
	return stalest.size
}

// Caches has one cache for files' metadata and one for their data, so that a large scan does not push out the metadata
// that every query needs.
type Caches struct {
	Metadata, Data *Cache
	// Disk has the bytes of remote files, and may be nil.
	Disk *Disk
}

// NewCaches divides a pool between the two caches. When queries need memory, data is evicted first.
func NewCaches(pool *memory.Pool) Caches {
	data := NewCache(pool, pool.Limit()/2)
	return Caches{Data: data, Metadata: NewCache(pool, pool.Limit()/6)}
}
