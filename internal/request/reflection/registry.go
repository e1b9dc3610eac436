package reflection

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/statement"
)

type registryEntry struct {
	Format int    `json:"format"`
	Schema string `json:"schema"`
	Name   string `json:"name"`
	// Source is one of the tables that it reads, by which most queries can pass it over.
	Source string `json:"source"`
	// Digest is that of the definition at the last refresh.
	Digest string `json:"digest"`
}

func (r registryEntry) name() catalog.Name { return catalog.Name{Schema: r.Schema, Relation: r.Name} }

// registered is what an engine remembers of one entry.
type registered struct {
	registryEntry
	id, text string
	// definition has the entry's digest, and is guarded by the cache's lock.
	definition *definition
}

// Registry is what a gateway remembers of its catalog's Reflections. It spares each query from parsing entries
// and binding definitions again. Its zero value is ready, and it is safe for concurrent use.
type Registry struct {
	// InOwnSchemas is for a catalog that has rights of its own, as homes.go explains. It is set before the first use.
	InOwnSchemas bool

	mu sync.Mutex
	// entries has, by id, those that each home had when it was last read.
	entries map[string]map[string]*registered
	// homesBySource has the homes in which an entry with each Source has been seen.
	homesBySource map[string]map[string]bool
	// usage is keyed by names with no Database.
	usage map[catalog.Name]Usage
}

// Store is the Reflections as one statement sees them.
type Store struct {
	*statement.Context
	// registry is that of the statement's database.
	registry   *Registry
	registries Registries
}

// Registries has the Registry of each database.
type Registries map[string]*Registry

// For returns a statement's Store.
func (r Registries) For(s *statement.Context) *Store {
	return &Store{Context: s, registry: r[s.Server.Database], registries: r}
}

// eachDatabase calls visit for each database that holds some of the tables, with its Store and those tables.
func (s *Store) eachDatabase(tables []catalog.Table, visit func(*Store, []catalog.Table)) {
	for _, database := range s.Server.Databases {
		held := slices.DeleteFunc(slices.Clone(tables), func(table catalog.Table) bool { return table.Name().Database != database })
		if len(held) > 0 {
			visit(s.registries.For(s.In(database)), held)
		}
	}
}

func (s *Store) withSettings(values map[string]string) (*Store, error) {
	other, err := s.WithSettings(values)
	return s.registries.For(other), err
}

// entries lists the automatic Reflections, and those in the schemas that the user may use.
func (s *Store) entries(ctx context.Context) ([]*registered, error) {
	list, err := s.registry.listAll(ctx, s.System)
	return slices.DeleteFunc(list, s.isHidden), err
}

func (s *Store) isHidden(entry *registered) bool {
	return !entry.isAutomatic() && !s.Rights.MayUse(entry.Schema)
}

// list returns the entries of the Reflections that users have made.
func (cache *Registry) list(ctx context.Context, tx catalog.Transaction) ([]*registered, error) {
	list, err := cache.listAll(ctx, tx)
	return slices.DeleteFunc(list, (*registered).isAutomatic), err
}

// listAll returns all the entries that this version can read, by name.
func (cache *Registry) listAll(ctx context.Context, tx catalog.Transaction) ([]*registered, error) {
	homes, err := cache.allHomes(ctx, tx)
	if err != nil {
		return nil, err
	}
	return cache.listIn(ctx, tx, homes)
}

// listIn is listAll for the entries in some homes.
func (cache *Registry) listIn(ctx context.Context, tx catalog.Transaction, homes []string) (list []*registered, _ error) {
	for _, home := range homes {
		properties, err := propertiesOf(ctx, tx, home)
		if err != nil {
			return nil, err
		}
		list = append(list, cache.entriesAmong(home, properties)...)
	}
	slices.SortFunc(list, func(a, b *registered) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name), cmp.Compare(a.id, b.id))
	})
	return slices.CompactFunc(list, func(a, b *registered) bool { return a.id == b.id }), nil
}

// entriesAmong returns the entries among a home's properties. It parses only those that have changed.
func (cache *Registry) entriesAmong(home string, properties map[string]string) (list []*registered) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	current := map[string]*registered{}
	for key, text := range properties {
		id, isEntry := strings.CutPrefix(key, registryPrefix)
		if !isEntry {
			continue
		}
		entry := cache.entries[home][id]
		if entry == nil || entry.text != text {
			entry = &registered{id: id, text: text}
			if json.Unmarshal([]byte(text), &entry.registryEntry) != nil {
				entry.Format = 0
			}
			cache.noteHome(entry.Source, home)
		}
		current[id] = entry
		if entry.Format == format {
			list = append(list, entry)
		}
	}
	if cache.entries == nil {
		cache.entries = map[string]map[string]*registered{}
	}
	cache.entries[home] = current
	return list
}

// load returns nil if the entry's table is gone, or is no longer that Reflection. It applies no rights.
func (s *Store) load(ctx context.Context, entry *registered) (*Reflection, error) {
	relation, err := s.System.Lookup(ctx, entry.name())
	if err != nil {
		return nil, err
	}
	r, err := asReflection(relation)
	if r == nil || r.ID != entry.id {
		return nil, err
	}
	return r, nil
}

// definitionOf returns nil if the entry's table is gone.
func (s *Store) definitionOf(ctx context.Context, entry *registered) (*definition, error) {
	cache := s.registry
	cache.mu.Lock()
	d := entry.definition
	cache.mu.Unlock()
	if d != nil {
		return d, nil
	}
	r, err := s.load(ctx, entry)
	if r == nil {
		return nil, err
	}
	if d, err = s.define(ctx, r.recipe); err == nil && d.digest == entry.Digest {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		entry.definition = d
	}
	return d, err
}

// visibleReflections calls visit for each Reflection that the user may read.
func (s *Store) visibleReflections(ctx context.Context, visit func(*registered, *Reflection) error) error {
	entries, err := s.entries(ctx)
	for _, entry := range entries {
		r, err := s.load(ctx, entry)
		if r != nil {
			err = s.checkListed(ctx, entry, r)
		}
		if r != nil && err == nil {
			err = visit(entry, r)
		}
		if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) && !pgerr.Is(err, pgerr.FeatureNotSupported) {
			return err
		}
	}
	return err
}

// checkListed fails if a Reflection is kept from the statement's role. An automatic one has others' queries in its definition.
func (s *Store) checkListed(ctx context.Context, entry *registered, r *Reflection) error {
	if !entry.isAutomatic() {
		return s.checkKnown(ctx, r.Table)
	}
	if readsSchemas, err := readsSchemasUnder(ctx, s.Context, s.Rights.Own(), r); readsSchemas || err != nil {
		return err
	}
	return refuseAutomatic(entry.Schema)
}

// Definitions gives the defining query of each Reflection that the user may read, apart from the automatic ones.
func (s *Store) Definitions(ctx context.Context) (map[catalog.Name]string, error) {
	queries := map[catalog.Name]string{}
	return queries, s.visibleReflections(ctx, func(entry *registered, r *Reflection) error {
		if !entry.isAutomatic() {
			queries[entry.name()] = r.SQL
		}
		return nil
	})
}
