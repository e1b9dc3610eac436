package reflection

import (
	"cmp"
	"time"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Usage is what one gateway has seen of a Reflection since it started.
type Usage struct {
	// Hits counts the queries that it has served, and Saved is how much sooner they ended.
	Hits  int64
	Saved time.Duration
	// Building and Refreshing are the times spent on writing its first rows, and its later ones.
	Building, Refreshing time.Duration
	// Plain is how long its queries typically take without it, or 0.
	Plain time.Duration
}

// UsageOf returns a Reflection's usage.
func (cache *Registry) UsageOf(name catalog.Name) Usage {
	name.Database = ""
	cache.mu.Lock()
	defer cache.mu.Unlock()
	return cache.usage[name]
}

// Note changes a Reflection's usage.
func (cache *Registry) Note(name catalog.Name, change func(*Usage)) {
	name.Database = ""
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.usage == nil {
		cache.usage = map[catalog.Name]Usage{}
	}
	usage := cache.usage[name]
	change(&usage)
	cache.usage[name] = usage
}

// Refreshes grows with each refresh of an automatic Reflection.
func (cache *Registry) Refreshes() (total int64) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	for name, usage := range cache.usage {
		if name.Schema == AutomaticSchema {
			total += int64(usage.Refreshing)
		}
	}
	return total
}

// NoteSaving shares what a query has saved among the Reflections that served it. plain is its time without them, or 0 if
// that is not known.
func (r Registries) NoteSaving(served []catalog.Name, plain, took time.Duration) {
	for _, name := range served {
		r[name.Database].Note(name, func(usage *Usage) {
			usage.Saved += max(cmp.Or(plain, usage.Plain)-took, 0) / time.Duration(len(served))
		})
	}
}

// Registry returns that of the statement's database.
func (s *Store) Registry() *Registry { return s.registry }
