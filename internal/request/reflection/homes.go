package reflection

import (
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// The registry is one property for each Reflection, so two gateways that each add one write different keys. The schema
// that has the property is the entry's home.
//
// Usually that is the schema which always exists, and one read finds all the entries. But a catalog that has rights of its
// own may let the gateway write only some schemas. There an entry's home is its Reflection's schema. A query then reads the
// schemas of its tables, and the homes that had an entry on one of them when they were last read.
const (
	commonHome     = "public"
	registryPrefix = propertyKey + "."
)

// homeFor returns the home of the entries of a schema's Reflections.
func (cache *Registry) homeFor(schema string) string {
	if cache.InOwnSchemas {
		return schema
	}
	return commonHome
}

// allHomes returns every schema that may have an entry.
func (cache *Registry) allHomes(ctx context.Context, tx catalog.Transaction) ([]string, error) {
	if cache.InOwnSchemas {
		return tx.Schemas(ctx)
	}
	return []string{commonHome}, nil
}

// likelyHomes returns the schemas in which to look for the entries on some tables.
func (cache *Registry) likelyHomes(tables []catalog.Name) []string {
	homes := map[string]bool{}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	for _, table := range tables {
		homes[cache.homeFor(table.Schema)] = true
		maps.Copy(homes, cache.homesBySource[table.String()])
	}
	return slices.Sorted(maps.Keys(homes))
}

// noteHome remembers where an entry on a source is. It is called with cache.mu held.
func (cache *Registry) noteHome(source, home string) {
	if cache.homesBySource == nil {
		cache.homesBySource = map[string]map[string]bool{}
	}
	if cache.homesBySource[source] == nil {
		cache.homesBySource[source] = map[string]bool{}
	}
	cache.homesBySource[source][home] = true
}

// propertiesOf returns a home's properties, or none if the catalog keeps the schema from the gateway.
func propertiesOf(ctx context.Context, tx catalog.Transaction, home string) (map[string]string, error) {
	properties, err := tx.SchemaProperties(ctx, home)
	if pgerr.Is(err, pgerr.InsufficientPrivilege) {
		return nil, nil
	}
	return properties, err
}

// register writes the entry of a Reflection in a schema, or removes it for nil. The user needs no right to its home.
func (s *Store) register(ctx context.Context, id, schema string, entry *registryEntry) error {
	cache := s.registry
	home := cache.homeFor(schema)
	// The common home may have the entry too, on any catalog.
	texts := map[string]string{commonHome: "", home: ""}
	if entry != nil {
		texts[home] = catalog.JSON(entry)
		cache.mu.Lock()
		cache.noteHome(entry.Source, home)
		cache.mu.Unlock()
	}
	for home, text := range texts {
		properties, err := propertiesOf(ctx, s.System, home)
		if err == nil && properties[registryPrefix+id] != text {
			err = s.System.SetSchemaProperty(ctx, home, registryPrefix+id, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
