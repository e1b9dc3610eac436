package operators

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// scanRequest returns the part of a request that is known before the query runs.
func (e *execution) scanRequest(n *plan.Scan) catalog.ScanRequest {
	return catalog.ScanRequest{
		Columns: n.Reads, Output: n.Output, Filter: n.Filter, Limit: n.Limit,
		StaticPruning: e.StaticPruning, DataCache: e.DataCache, BatchSize: e.BatchSize, Threads: e.Threads,
		Env: e.Env, Memory: e.Memory, SpillDir: e.SpillDir,
	}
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
			request.JoinFilters = append(request.JoinFilters, filter(use.Column)...)
		}
	}
	if n.TopK != nil && e.boundaries[n.TopK.ID] != nil {
		request.TopK = &catalog.TopK{Boundary: e.boundaries[n.TopK.ID], Keys: n.TopK.Keys, Keep: n.TopK.Keep}
		request.HeadStart = new(scheduler.HeadStart)
	}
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
