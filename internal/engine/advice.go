package engine

import (
	"context"

	"github.com/pggateway/pggateway/internal/advice"
	"github.com/pggateway/pggateway/internal/explain"
	"github.com/pggateway/pggateway/internal/pgcatalog"
)

func init() {
	defineSystemTable("advice", "kind text, schema text, name text, reason text, queries int8, estimated_saving_ms float8, sql text", adviceRows)
}

// Advice returns what would speed up the recent queries that a user may see.
func (e *Engine) Advice(ctx context.Context, viewer string) []advice.Proposal {
	var reports []explain.Report
	for _, q := range e.Queries(viewer) {
		if q.State == Finished && q.Report != nil && q.command == "SELECT" {
			reports = append(reports, q.Report())
		}
	}
	return advice.For(ctx, reports)
}

func adviceRows(ctx context.Context, e *environment) (rows []pgcatalog.Row, _ error) {
	for _, p := range e.session.engine.Advice(ctx, e.session.login.User) {
		rows = append(rows, pgcatalog.Row{
			"kind": p.Kind, "schema": p.Table.Schema, "name": p.Table.Relation, "reason": p.Reason,
			"queries": p.Queries, "estimated_saving_ms": float64(p.Saving.Microseconds()) / 1000, "sql": p.SQL,
		})
	}
	return rows, nil
}
