package operators

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// scanRequest returns the part of a request that is known before the query runs.
func (e *execution) scanRequest(n *plan.Scan) catalog.ScanRequest {
	request := catalog.ScanRequest{
		Columns: n.Reads, Output: n.Output, Filter: n.Filter, Limit: n.Limit, DistinctOn: n.DistinctOn,
		StaticPruning: e.StaticPruning, DataCache: e.DataCache, BatchSize: e.BatchSize, Threads: e.Threads,
		Env: e.Env, Memory: e.Memory, SpillDir: e.SpillDir,
	}
	if n.BestFirst != nil {
		request.TopK = &catalog.TopK{Boundary: prune.NewBoundary(n.BestFirst), Keys: n.BestFirst, OnlyOrders: true}
	}
	return request
}

func (e *execution) scan(n *plan.Scan, out sink) error {
	request := e.scanRequest(n)
	request.Metrics = e.metrics(n)
	request.Fetcher = e.earlyFetches.take(n)
	table, isStored := n.Table.(catalog.Stored)
	sorted, maySort := n.Table.(catalog.Sorted)
	switch {
	case out.serial || maySort && sorted.IsSorted() || isStored && isTiny(table.Info(), e.BatchSize):
		request.Threads = 1
	case isStored && table.Info().Rows > 0 && e.workers(int(table.Info().Rows), out) == 1:
		request.HeadStart = new(scheduler.HeadStart)
	}
	for _, use := range n.JoinFilters {
		if filter := e.filters[use.ID]; filter != nil {
			request.JoinFilters = append(request.JoinFilters, conditionsOf(filter, use)...)
		}
	}
	if n.TopK != nil {
		e.applyBoundary(n.TopK, &request)
	}
	readBefore := request.Metrics.Get(profile.RowsRead)
	defer func() { e.rowsRead.Add(request.Metrics.Get(profile.RowsRead) - readBefore) }()
	scan, err := n.Table.Scan(e.ctx, request)
	if err != nil {
		return err
	}
	defer scan.Close()
	return scheduler.ParallelAfter(e.ctx, request.Threads, request.HeadStart, func(ctx context.Context, worker int) error {
		var turn scheduler.Turn
		for reader := scan.NewReader(); ctx.Err() == nil; turn.Share(ctx) {
			request.HeadStart.Check()
			b, err := reader.Next(ctx)
			if b == nil || err != nil {
				return err
			}
			if err := out.push(worker, b); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// conditionsOf returns what a join filter asks of a scan's rows.
func conditionsOf(filter joinFilter, use plan.JoinFilterUse) []expr.Expr {
	if use.Value == nil {
		return filter(use.Column)
	}
	standIn := &expr.Column{T: use.Value.Type()}
	return expr.Map(filter(standIn), func(condition expr.Expr) expr.Expr {
		return expr.Substitute(condition, map[expr.ColumnID]expr.Expr{standIn.ID: use.Value})
	})
}

// applyBoundary adds to a request what the operator that publishes its boundary lets it skip.
func (e *execution) applyBoundary(use *plan.BoundaryUse, request *catalog.ScanRequest) {
	boundary := e.boundaries[use.ID]
	if limit := e.groupLimits[use.ID]; limit != nil {
		boundary = limit.list(use, slices.Concat(request.Filter, request.JoinFilters, use.Implied))
	}
	if r := e.rounds[use.ID]; r != nil && r.after != nil {
		request.JoinFilters = append(request.JoinFilters, r.after.Excludes(use.Keys))
	}
	if boundary != nil {
		request.TopK = &catalog.TopK{Boundary: boundary, Keys: use.Keys, Keep: use.Keep}
		request.HeadStart = new(scheduler.HeadStart)
	}
}

// isTiny reports whether a table is so small that one worker reads it. Its rows then come in the order in which they
// were written.
func isTiny(info *catalog.TableInfo, batchSize int) bool {
	return info.Rows > 0 && info.Rows <= int64(batchSize)
}

func (e *execution) values(n *plan.Values, out sink) error {
	b := newBatch(n.Outputs)
	return e.inBatches(len(n.Rows), sink{serial: true}, func(worker, from, to int) error {
		b.Len = to - from
		for c, column := range b.Columns {
			column.Reset(n.Outputs[c].T, b.Len)
			for i, row := range n.Rows[from:to] {
				value, err := eval.Constant(row[c], e.Env)
				if err != nil {
					return err
				}
				column.Set(i, value)
			}
			column.Narrow()
		}
		return out.push(worker, b)
	})
}
