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

func (o *ordering) order(rows *vector.Batch) ([]uint32, error) { return o.orderPart(rows, 0, rows.Len) }

// orderPart sorts only the places in [from, to). See sorting.OrderPart.
func (o *ordering) orderPart(rows *vector.Batch, from, to int) ([]uint32, error) {
	keys := pick(rows, o.positions)
	n := rows.Len
	// A sort that may be abandoned gets views, as a worker that has not seen the cancel may add to the rows.
	for i := 0; n >= longPassRows && i < len(keys); i++ {
		view := new(vector.Vector)
		view.Alias(keys[i])
		keys[i] = view
	}
	return inPasses(o.execution, n, func() ([]uint32, error) { return sorting.OrderPart(o.ctx, o.keys, keys, n, from, to, o.Threads) })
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

func (o *ordering) sort(metrics *profile.Metrics, out sink) error {
	s := o.newSorter("a sort", metrics)
	defer s.close()
	if err := s.input.fill(o.extended(o.extension)); err != nil {
		return err
	}
	return s.sorted(func(rows *vector.Batch, order []uint32) error { return o.emit(rows, order, out) })
}

// sorter sorts any number of rows, which go into its buffer. Each time that overflows, it writes a sorted run to disk.
type sorter struct {
	*ordering
	input *buffer
	runs  sorting.Runs
	// blockBytes is the size in memory of the largest blocks of the runs.
	blockBytes int64
}

const (
	// mostMerged is the most runs that are read at once.
	mostMerged = 64
	// A merge holds two blocks for each run: the one that it reads, and a copy that it sorts.
	blocksPerMerged = 2
	// leastBlockRows keeps the blocks of a small run worth a read each.
	leastBlockRows = 128
)

func (o *ordering) newSorter(purpose string, metrics *profile.Metrics) *sorter {
	s := &sorter{ordering: o, runs: sorting.Runs{
		Columns:   expr.Types(o.layout),
		Keys:      o.keys,
		Positions: o.positions,
		Width:     2,
		Threads:   o.Threads,
		Dir:       o.SpillDir,
		OnWrite:   func(bytes int) { metrics.Add(profile.SpilledBytes, int64(bytes)) },
	}}
	s.input = &buffer{
		execution: o.execution,
		layout:    o.layout,
		held:      o.reserve(purpose, metrics),
		perRow:    sorting.BytesPerRow,
		overflow:  s.addRun,
	}
	return s
}

// addRun chooses the size of the blocks, and how many runs are merged at once, so that merging takes no more memory than
// a run did.
func (s *sorter) addRun(batches []*vector.Batch) error {
	rows, order, err := s.orderAll(batches)
	if err != nil {
		return err
	}
	defer rows.Recycle()
	blockRows := min(max(rows.Len/(blocksPerMerged*mostMerged), leastBlockRows), s.BatchSize, rows.RowsThatFit())
	s.runs.Width = max(s.runs.Width, min(rows.Len/(blocksPerMerged*blockRows), mostMerged))
	s.blockBytes = max(s.blockBytes, rows.Size()/int64(rows.Len)*int64(blockRows))
	return s.runs.Add(s.ctx, rows, order, blockRows)
}

// sorted passes on all the rows in order, once the input has ended. If they all fit in memory, that takes one call.
func (s *sorter) sorted(emit sorting.Emit) error {
	if s.input.overflowed.Load() {
		s.input.held.charge(blocksPerMerged * s.blockBytes * int64(min(s.runs.Width, s.runs.Len())))
		return s.runs.Merge(s.ctx, emit)
	}
	rows, order, err := s.orderAll(s.input.take())
	if err != nil {
		return err
	}
	defer rows.Recycle()
	return emit(rows, order)
}

func (s *sorter) close() {
	s.input.held.release()
	s.runs.Close()
}
