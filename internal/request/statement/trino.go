package statement

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer"
)

// offload returns nil for a query that is to run here whatever it costs.
func (s *Context) offload(ctx context.Context, bound *plan.Plan) (*optimizer.Offload, error) {
	cluster := s.Server.Trino
	always := s.Settings.Engine == "trino"
	if s.Settings.Engine == "local" || cluster == nil && !always || !readsStoredTables(bound) {
		return nil, nil
	}
	if cluster == nil {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "pggateway.engine is trino, but the server has no Trino cluster").
			WithHint("Start it with --trino.")
	}
	if plan.Contains(bound.Root, plan.IsHiding) { // Trino would move the reader's conditions onto the hidden rows.
		if always {
			return nil, pgerr.Unsupported("sending to Trino a query of a view that hides rows")
		}
		return nil, nil
	}
	pinned := func(table catalog.Stored) bool { return s.isSeenByTrino(ctx, table) }
	return &optimizer.Offload{Cluster: cluster, User: s.User, Always: always, Threshold: s.Settings.TrinoThreshold, Pinned: pinned}, nil
}

// isSeenByTrino reports whether Trino, given a table's name and snapshot, reads the same columns and rows.
func (s *Context) isSeenByTrino(ctx context.Context, table catalog.Stored) bool {
	relation, _ := s.Lookup(ctx, table.Name(), nil) // It fails for a table of another database.
	current, isStored := relation.(catalog.Stored)
	if !isStored || s.Tx.HasChanged(table.Name()) || current.Version() != table.Version() {
		return false
	}
	// Trino reads a snapshot under the schema that it was written with.
	snapshot := current.At(table.Info().SnapshotID)
	return snapshot != nil && catalog.SameColumns(snapshot, table)
}

func readsStoredTables(p *plan.Plan) bool {
	return slices.ContainsFunc(plan.Tables(p.Root), func(table catalog.Table) bool {
		_, isStored := table.(catalog.Stored)
		return isStored
	})
}
