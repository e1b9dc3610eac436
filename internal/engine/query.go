package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/vector"
)

// planQuery optimizes a bound plan under the settings in s.current.env.
func (s *Session) planQuery(ctx context.Context, bound *plan.Plan) (*plan.Plan, error) {
	return nil, pgerr.Unsupported("running a query")
}

// runQuery executes a plan with s.current's env and memory. Batches hold p.Outputs in order, are
// borrowed, and emit is never called concurrently.
func (s *Session) runQuery(ctx context.Context, p *plan.Plan, emit func(*vector.Batch) error) error {
	return pgerr.Unsupported("running a query")
}

// explain gives the rows of an EXPLAIN statement.
func (s *Session) explain(ctx context.Context, r *request, node *pg.ExplainStmt) ([]string, error) {
	return nil, pgerr.Unsupported("EXPLAIN")
}
