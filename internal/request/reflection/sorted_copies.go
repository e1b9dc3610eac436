package reflection

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// CandidatesFor returns the Reflections that might serve a bound query. An automatic sorted copy serves only a query that filters
// or sorts by its column. For any other, the optimizer finds it as cheap as the table, whose own order may let the scan skip more.
func (s *Store) CandidatesFor(ctx context.Context, bound *plan.Plan) []matview.Reflection {
	needs := sync.OnceValue(func() []advice.Need {
		root, err := optimizer.Normalized(ctx, optimizer.Query{Plan: bound, Env: s.Context})
		if err != nil {
			return nil // Planning meets the error too.
		}
		return advice.Needs(root, nil, func(catalog.Stored) bool { return true })
	})
	candidates := s.candidates(ctx, plan.Tables(bound.Root))
	for i, candidate := range candidates {
		if candidate.Name.Schema != AutomaticSchema {
			continue
		}
		candidates[i].Open = func() (*matview.Stored, string) {
			stored, stale := candidate.Open()
			if stored != nil && !mayUse(stored.Table, needs) {
				return nil, "it is a sorted copy, and the query neither filters nor sorts by its column"
			}
			return stored, stale
		}
	}
	return candidates
}

// mayUse reports whether an automatic Reflection's table holds groups, or has an order that one of the needs asks for.
func mayUse(table catalog.Table, needs func() []advice.Need) bool {
	var design advice.Design
	if stored, isStored := table.(catalog.Stored); isStored {
		_ = json.Unmarshal([]byte(stored.Info().Properties[designKey]), &design) // The next round drops one that is damaged.
	}
	return !design.IsCopy() || slices.ContainsFunc(needs(), func(need advice.Need) bool {
		return slices.ContainsFunc(need.Copies, func(c advice.Copy) bool { return c.From == design.From && c.SortBy == design.SortBy })
	})
}
