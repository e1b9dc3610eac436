package operators

import (
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// ordering is a node's rows with their sort keys beside them.
type ordering struct {
	*execution
	*extension
	keys      []expr.SortKey
	positions []int
}

func (e *execution) newOrdering(input plan.Node, keys []expr.SortKey) *ordering {
	x := extend(input)
	return &ordering{execution: e, extension: x, keys: keys, positions: x.addAll(plan.KeyExprs(keys))}
}

func (o *ordering) order(rows *vector.Batch) ([]uint32, error) {
	keys := pick(rows, o.positions)
	n := rows.Len
	// A sort that may be abandoned gets views, as a worker that has not seen the cancel may add to the rows.
	for i := 0; n >= longPassRows && i < len(keys); i++ {
		view := new(vector.Vector)
		view.Alias(keys[i])
		keys[i] = view
	}
	return inPasses(o.execution, n, func() ([]uint32, error) { return sorting.Order(o.ctx, o.keys, keys, n, o.Threads) })
}

func (o *ordering) orderAll(batches []*vector.Batch) (rows *vector.Batch, order []uint32, err error) {
	if rows, err = o.concat(o.layout, batches); err == nil {
		order, err = o.order(rows)
	}
	return rows, order, err
}

// emit pushes the input's own columns of the given rows, in order and so on one worker.
func (o *ordering) emit(rows *vector.Batch, order []uint32, out sink) error {
	part := newBatch(o.layout[:o.own])
	return o.inBatches(len(order), sink{serial: true}, func(worker, from, to int) error {
		part.Gather(rows, order[from:to])
		return out.push(worker, part)
	})
}

func (e *execution) sort(n *plan.Sort, out sink) error {
	return e.newOrdering(n.Input, n.Keys).sort(e.metrics(n), out)
}

// mergeWidth is the most runs that are read at once, each holding a batch in memory.
const mergeWidth = 64

func (o *ordering) sort(metrics *profile.Metrics, out sink) error {
	runs := &sorting.Runs{
		Columns:   expr.Types(o.layout),
		Keys:      o.keys,
		Positions: o.positions,
		Width:     mergeWidth,
		Threads:   o.Threads,
		Dir:       o.SpillDir,
		OnWrite:   func(bytes int) { metrics.Add(profile.SpilledBytes, int64(bytes)) },
	}
	defer runs.Close()
	input := &buffer{execution: o.execution, layout: o.layout, held: o.reserve("a sort"), perRow: sorting.BytesPerRow}
	input.overflow = func(batches []*vector.Batch) error {
		rows, order, err := o.orderAll(batches)
		if err != nil {
			return err
		}
		return runs.Add(o.ctx, rows, order, min(o.BatchSize, rows.RowsThatFit()))
	}
	defer input.held.release()
	if err := input.fill(o.extended(o.extension)); err != nil {
		return err
	}
	if input.overflowed.Load() {
		return runs.Merge(o.ctx, func(rows *vector.Batch, order []uint32) error { return o.emit(rows, order, out) })
	}
	rows, order, err := o.orderAll(input.take())
	if err != nil {
		return err
	}
	defer rows.Recycle()
	return o.emit(rows, order, out)
}
