package reflection

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// entriesOn lists the Reflections that might serve a query of some tables.
func (s *Store) entriesOn(ctx context.Context, tables []catalog.Table) []*registered {
	read := map[string]bool{}
	var lasting []catalog.Name
	for _, table := range tables {
		read[table.Name().String()] = true
		if !catalog.IsSystemSchema(table.Name().Schema) && table.Name().Schema != catalog.TemporarySchema {
			lasting = append(lasting, table.Name())
		}
	}
	if lasting == nil || !s.Settings.Reflections {
		return nil
	}
	entries, _ := s.registry.listIn(ctx, s.System, s.registry.likelyHomes(lasting))
	return slices.DeleteFunc(entries, func(entry *registered) bool { return !read[entry.Source] || s.isHidden(entry) })
}

// eachCandidate visits the Reflections that might serve a query of some tables, each with the Store of its database. It passes
// over one that cannot be loaded, since a query can do without it.
func (s *Store) eachCandidate(ctx context.Context, tables []catalog.Table, visit func(*Store, *registered, *definition)) {
	s.eachDatabase(tables, func(holder *Store, held []catalog.Table) {
		for _, entry := range holder.withStacked(ctx, holder.entriesOn(ctx, held)) {
			d, _ := holder.definitionOf(ctx, entry)
			if d != nil && holder.mayBeServedBy(ctx, d) {
				visit(holder, entry, d)
			}
		}
	})
}

func (s *Store) candidates(ctx context.Context, tables []catalog.Table) (found []matview.Reflection) {
	s.eachCandidate(ctx, tables, func(holder *Store, entry *registered, d *definition) {
		open := func() (*matview.Stored, string) {
			stored, stale, err := holder.open(ctx, entry, d)
			if err != nil {
				return nil, "it cannot be read: " + pgerr.From(err).Message
			}
			return stored, stale
		}
		found = append(found, matview.Reflection{Name: entry.name().In(holder.Server.Database), Definition: d.Definition, Open: open})
	})
	return found
}

// Version is one Reflection as a plan found it. Two are equal until it changes.
type Version struct {
	definition *definition
	// table is nil if the definition alone ruled it out.
	table catalog.Relation
}

// Versions returns the present state of all that a plan's choice of Reflections depended on, apart from the tables that it reads.
func (s *Store) Versions(ctx context.Context, tables []catalog.Table, weighed []plan.Candidate) (versions []Version) {
	s.eachCandidate(ctx, tables, func(holder *Store, entry *registered, d *definition) {
		version := Version{definition: d}
		name := entry.name().In(holder.Server.Database)
		if slices.ContainsFunc(weighed, func(c plan.Candidate) bool { return c.Opened && c.Name == name }) {
			version.table, _ = holder.System.Lookup(ctx, entry.name()) // One that cannot be read differs from one that could.
		}
		versions = append(versions, version)
	})
	return versions
}

func (s *Store) open(ctx context.Context, entry *registered, d *definition) (stored *matview.Stored, stale string, err error) {
	if name := d.differingSetting(s.Settings); name != "" {
		return nil, "it was computed with " + name + " set to " + d.recipe.Settings[name], nil
	}
	r, err := s.load(ctx, entry)
	if r == nil {
		return nil, "its table is gone", err
	}
	return s.freshness(ctx, r, d)
}

// CountHits notes which Reflections a plan that is about to run uses.
func (s *Store) CountHits(p *plan.Plan) {
	for _, candidate := range p.Candidates {
		if candidate.Chosen {
			s.registries[candidate.Name.Database].Note(candidate.Name, func(usage *Usage) { usage.Hits++ })
		}
	}
}
