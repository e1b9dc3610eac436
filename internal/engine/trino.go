package engine

import (
	"context"
	"fmt"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/optimizer"
)

// offload returns nil for a query that is to run here whatever it costs.
func (e *environment) offload(ctx context.Context, bound *plan.Plan) (*optimizer.Offload, error) {
	cluster, always := e.session.engine.config.Trino, e.settings.engine == "trino"
	if e.settings.engine == "local" || cluster == nil && !always || !readsStoredTables(bound) {
		return nil, nil
	} else if cluster == nil {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "pggateway.engine is trino, but the server has no Trino cluster").WithHint("Start it with --trino.")
	}
	return &optimizer.Offload{Cluster: cluster, Always: always, Threshold: e.settings.trinoThreshold, Pinned: func(table catalog.Stored) bool {
		// Trino reads a snapshot under the schema that it was written with.
		name := table.Name()
		name.Relation = fmt.Sprintf("%s@%d", name.Relation, table.Info().SnapshotID)
		current, _ := e.lookup(ctx, table.Name(), nil)
		snapshot, _ := e.lookup(ctx, name, nil)
		whole, ok := current.(catalog.Stored)
		return ok && !e.session.tx.Changed() && whole.Version() == table.Version() && signatureOf(snapshot) == signatureOf(table)
	}}, nil
}

func readsStoredTables(p *plan.Plan) bool {
	return plan.Contains(p.Root, func(n plan.Node) bool {
		scan, ok := n.(*plan.Scan)
		if ok {
			_, ok = scan.Table.(catalog.Stored)
		}
		return ok
	})
}
