package reflection

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// withStacked adds to some entries those of the Reflections that are made from theirs, at any depth. One of those
// can serve a query once the Reflection under it has taken the place of the query's tables.
func (s *Store) withStacked(ctx context.Context, entries []*registered) []*registered {
	for next := 0; next < len(entries); {
		var names []catalog.Name
		for _, entry := range entries[next:] {
			names = append(names, entry.name().In(s.Server.Database))
		}
		next = len(entries)
		listed, _ := s.registry.listIn(ctx, s.System, s.registry.likelyHomes(names))
		for _, entry := range listed {
			isStacked := slices.ContainsFunc(names, func(name catalog.Name) bool { return name.String() == entry.Source })
			isNew := !slices.ContainsFunc(entries, func(known *registered) bool { return known.id == entry.id })
			if isStacked && isNew && !s.isHidden(entry) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
