package operators

import (
	"errors"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// keyLimit passes its input on, and finds a boundary from the keys that go by. In a round, the round says how many
// keys are wanted, and which the earlier rounds have dealt with.
func (e *execution) keyLimit(n *plan.KeyLimit, out sink) error {
	if n.PerGroup {
		return e.limitEachGroup(n, out)
	}
	r := e.rounds[n.Boundary]
	if r == nil {
		r = &round{count: n.Count}
	}
	r.complete.Store(nil)
	delete(e.boundaries, n.Boundary)
	if r.count > 0 {
		w := e.newKeyWatch(n, r)
		defer w.held.release()
		out = e.watching(w.exprs, n.Input.Columns(), w.watch, out)
	}
	if r.after != nil {
		out = e.filtering([]expr.Expr{r.after.Excludes(n.Keys)}, n.Input.Columns(), out)
	}
	return e.run(n.Input, out)
}

// watching returns a sink that shows some values of each batch to watch, and then passes the batch on.
func (e *execution) watching(values []expr.Expr, layout []*expr.Column, watch func(int, *vector.Batch) error, out sink) sink {
	watcher := e.projecting(values, layout, sink{push: watch})
	return out.through(func(worker int, b *vector.Batch) error {
		if err := watcher.push(worker, b); err != nil {
			return err
		}
		return out.push(worker, b)
	})
}

// keyWatch keeps the best distinct keys, or the best key of each of the best groups. It may miss any rows: the
// boundary is then merely looser.
type keyWatch struct {
	*topRows
	round *round
	// groups are the positions of the node's Groups.
	groups []int
	// fruitless counts the batches since a new key or group was last found.
	fruitless atomic.Int64
}

func (e *execution) newKeyWatch(n *plan.KeyLimit, r *round) *keyWatch {
	values := &extension{}
	o := &ordering{execution: e, extension: values, keys: n.Keys, positions: values.addAll(plan.KeyExprs(n.Keys))}
	w := &keyWatch{round: r, groups: values.addAll(n.Groups)}
	w.topRows = e.newTopRows(n, o, r.count+r.margin, n.Boundary)
	w.onCutoff = func() { r.complete.Store(w.keyAt(int(r.count) - 1)) }
	w.distinct = w.firstOfEachKey
	if n.Groups != nil {
		w.distinct = w.firstOfEachGroup
	}
	return w
}

// While there are too few keys or groups for a cutoff, each batch is costly to look at. So once fruitlessBatches have
// had no new one, ever fewer are looked at: that many again each time that their number doubles.
const fruitlessBatches = 16

func (w *keyWatch) skipsBatch() bool {
	count := w.fruitless.Add(1)
	stride := int64(1) << bits.Len64(uint64(count/fruitlessBatches/2))
	return count%stride != 0
}

func (w *keyWatch) watch(worker int, b *vector.Batch) error {
	if len(w.groups) > 0 && w.keys[0].NullsFirst && b.Columns[w.positions[0]].NullCount() > 0 {
		return w.round.abandoned
	}
	if w.cutoff.Load() == nil && w.skipsBatch() {
		return nil
	}
	// With no memory for more keys, the boundary merely stays where it is.
	if err := w.offer(worker, b); !errors.Is(err, w.outgrown) {
		return err
	}
	return nil
}

func (w *keyWatch) firstOfEachKey(order []uint32) []uint32 {
	return w.counted(slices.CompactFunc(order, w.tieIn(w.rows)))
}

func (w *keyWatch) firstOfEachGroup(order []uint32) []uint32 {
	groups := hashtable.New(expr.Types(pickColumns(w.layout, w.groups)))
	numbers := make([]uint32, w.rows.Len)
	groups.Insert(pick(w.rows, w.groups), numbers)
	seen := make([]bool, groups.Len())
	firsts := order[:0]
	for _, row := range order {
		if !seen[numbers[row]] {
			seen[numbers[row]] = true
			firsts = append(firsts, row)
		}
	}
	return w.counted(firsts)
}

// counted notes whether the rows that count have become more, and returns them.
func (w *keyWatch) counted(rows []uint32) []uint32 {
	if len(rows) > w.sorted {
		w.fruitless.Store(0)
	}
	return rows
}

func pickColumns(layout []*expr.Column, positions []int) []*expr.Column {
	columns := make([]*expr.Column, len(positions))
	for i, position := range positions {
		columns[i] = layout[position]
	}
	return columns
}
