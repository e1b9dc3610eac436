package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/plan"
)

// constantPlan is the plan of a query that nothing can make stale: planning it looked up no
// relation, had no parameter, and asked the connection nothing. Pools send such queries all day.
type constantPlan struct {
	plan    *plan.Plan
	columns []Column
}

const (
	maxConstantPlans    = 16
	longestConstantText = 256
)

// planSelect binds and optimizes a query, or reuses its plan. The parser gives one tree for one text.
func (s *Session) planSelect(ctx context.Context, r *request, node *pg.SelectStmt) (constantPlan, error) {
	if known, ok := s.constantPlans[node]; ok {
		s.current.repeat = true
		return known, nil
	}
	env := s.current.env
	env.consulted.Store(false)
	bound, err := s.binder(ctx, r).Query(node)
	if err != nil {
		return constantPlan{}, err
	}
	planned := constantPlan{columns: s.columnsOf(bound)}
	if planned.plan, err = s.planQuery(ctx, bound); err == nil && len(r.params) == 0 && len(r.Text) <= longestConstantText && !env.consulted.Load() {
		if s.constantPlans == nil || len(s.constantPlans) == maxConstantPlans {
			s.constantPlans = map[*pg.SelectStmt]constantPlan{}
		}
		s.constantPlans[node] = planned
	}
	return planned, err
}
