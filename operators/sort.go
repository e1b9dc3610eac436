package operators

import (
	"sort"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/profile"
	"github.com/pggateway/pggateway/internal/sorting"
	"github.com/pggateway/pggateway/internal/spill"
	"github.com/pggateway/pggateway/internal/vector"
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
	keys, n := pick(rows, o.positions), rows.Len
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

func (o *ordering) sort(metrics *profile.Metrics, out sink) error {
	runs := &spillFile{execution: o.execution, layout: o.layout, metrics: metrics}
	defer runs.close()
	input := &buffer{execution: o.execution, layout: o.layout, held: o.reserve("a sort"), perRow: sorting.BytesPerRow}
	input.overflow = func(batches []*vector.Batch) error {
		rows, order, err := o.orderAll(batches)
		if err != nil {
			return err
		}
		return runs.write(len(runs.lists), rows, order)
	}
	defer input.held.release()
	if err := input.fill(o.extended(o.extension)); err != nil {
		return err
	}
	if input.overflowed {
		return o.mergeRuns(runs, out)
	}
	rows, order, err := o.orderAll(input.take())
	if err != nil {
		return err
	}
	defer rows.Recycle()
	return o.emit(rows, order, out)
}

// mergeWidth is the most runs that are read at once, each holding a batch in memory.
const mergeWidth = 64

func (o *ordering) mergeRuns(runs *spillFile, out sink) error {
	first := 0
	for ; len(runs.lists)-first > mergeWidth; first += mergeWidth {
		longer := len(runs.lists)
		err := o.merge(runs.file, runs.lists[first:first+mergeWidth], func(rows *vector.Batch, order []uint32) error {
			return runs.write(longer, rows, order)
		})
		if err != nil {
			return err
		}
	}
	return o.merge(runs.file, runs.lists[first:], func(rows *vector.Batch, order []uint32) error { return o.emit(rows, order, out) })
}

// runCursor is the unread part of a sorted run.
type runCursor struct {
	blocks []spill.Block
	batch  *vector.Batch
	keys   []*vector.Vector
	at     int
}

// merge works a batch at a time. Of the runs' current batches, take the one whose last row sorts
// first: no unread row sorts before that row, so all rows up to it can be sorted and given out.
func (o *ordering) merge(file *spill.File, runs [][]spill.Block, emit func(*vector.Batch, []uint32) error) error {
	cursors := make([]*runCursor, len(runs))
	for i, blocks := range runs {
		cursors[i] = &runCursor{blocks: blocks, batch: newBatch(o.layout)}
		cursors[i].keys = pick(cursors[i].batch, o.positions)
	}
	for ready := newBatch(o.layout); ; ready.Clear() {
		var lowest *runCursor
		for _, c := range cursors {
			if c.at == c.batch.Len && len(c.blocks) > 0 {
				if err := file.Read(c.blocks[0], c.batch); err != nil {
					return err
				}
				c.blocks, c.at = c.blocks[1:], 0
			}
			if c.at < c.batch.Len && (lowest == nil || sorting.Compare(o.keys, c.keys, c.batch.Len-1, lowest.keys, lowest.batch.Len-1) < 0) {
				lowest = c
			}
		}
		if lowest == nil {
			return nil
		}
		for _, c := range cursors {
			n := sort.Search(c.batch.Len-c.at, func(i int) bool {
				return sorting.Compare(o.keys, c.keys, c.at+i, lowest.keys, lowest.batch.Len-1) > 0
			})
			ready.Append(c.batch, vector.AllRows(c.at + n)[c.at:])
			c.at += n
		}
		order, err := o.order(ready)
		if err == nil {
			err = emit(ready, order)
		}
		if err != nil {
			return err
		}
	}
}
