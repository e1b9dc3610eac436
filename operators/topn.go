package operators

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/profile"
	"github.com/pggateway/pggateway/internal/prune"
	"github.com/pggateway/pggateway/internal/sorting"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// leaders keeps the best rows seen so far, for all workers. A worker first drops, without the lock,
// the rows that lose to the last of them, so few rows ever reach it.
type leaders struct {
	*ordering
	keep int
	// withTies also keeps rows that equal the last; distinct keeps one row for each key.
	withTies, distinct bool
	boundary           *prune.Boundary
	metrics            *profile.Metrics
	held               *reservation
	gates              locals[gate]
	// last is the key of the keep-th row.
	last atomic.Pointer[prune.Cutoff]

	mu          sync.Mutex
	rows, spare *vector.Batch
	// settled counts the rows that were left by the last trim, and are in order.
	settled int
}

// gate is a worker's compiled form of leaders.last.
type gate struct {
	cutoff *prune.Cutoff
	*selector
}

func (e *execution) newLeaders(n plan.Node, o *ordering, keep int64, boundary int32) *leaders {
	l := &leaders{
		ordering: o, keep: int(keep), metrics: e.metrics(n), held: e.reserve("the best rows of an ORDER BY"),
		gates: perWorker(e, func() *gate { return &gate{} }), rows: newBatch(o.layout), spare: newBatch(o.layout),
	}
	if boundary != 0 {
		l.boundary = prune.NewBoundary(o.keys)
		e.boundaries[boundary] = l.boundary
	}
	return l
}

// bytesPerLeader is a generous row size, by which a TopN too large for memory becomes a sort.
const bytesPerLeader = 1024

func (e *execution) topN(n *plan.TopN, out sink) error {
	o, keep := e.newOrdering(n.Input, n.Keys), n.Offset+n.Count
	if keep > max(e.Memory.Limit()/bytesPerLeader, vector.DefaultBatchSize) {
		delete(e.boundaries, n.Boundary)
		var ties []expr.SortKey
		if n.WithTies {
			ties = n.Keys
		}
		return e.limitRows(func(out sink) error { return o.sort(e.metrics(n), out) }, n.Columns(), n.Offset, n.Count, ties, out)
	}
	l := e.newLeaders(n, o, keep, n.Boundary)
	defer l.held.release()
	l.withTies = n.WithTies
	err := e.extended(o.extension)(sink{push: l.offer})
	if err == nil && l.rows.Len > l.settled {
		err = l.trim()
	}
	if err != nil {
		return err
	}
	return o.emit(l.rows, vector.AllRows(l.rows.Len)[min(int(n.Offset), l.rows.Len):], out)
}

func (e *execution) keyLimit(n *plan.KeyLimit, out sink) error {
	keysOnly := &extension{}
	o := &ordering{execution: e, extension: keysOnly, keys: n.Keys, positions: keysOnly.addAll(plan.KeyExprs(n.Keys))}
	l := e.newLeaders(n, o, n.Count, n.Boundary)
	defer l.held.release()
	l.distinct = true
	watch := e.projecting(o.exprs, n.Input.Columns(), sink{push: l.offer})
	return e.run(n.Input, out.through(func(worker int, b *vector.Batch) error {
		if err := watch.push(worker, b); err != nil {
			return err
		}
		return out.push(worker, b)
	}))
}

func (l *leaders) offer(worker int, b *vector.Batch) error {
	g := l.gates.of(worker)
	if last := l.last.Load(); last != g.cutoff {
		g.cutoff, g.selector = last, l.newSelector(l.layout, l.contends(last)...)
	}
	rows, err := g.passing(b, nil)
	if err != nil || len(rows) == 0 {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.held.need(l.rows.Retain(b, rows) + int64(sorting.BytesPerRow*len(rows))); err != nil {
		return err
	}
	// A scan gains most from a fresh boundary, so trim at once while that is cheap.
	if l.rows.Len < l.keep && !l.distinct || l.settled > vector.DefaultBatchSize && l.rows.Len < l.settled+l.settled/2 {
		return nil
	}
	return l.trim()
}

// contends returns the conditions under which a row could change the leaders.
func (l *leaders) contends(last *prune.Cutoff) []expr.Expr {
	keys, reversed := slices.Clone(l.keys), make([]expr.SortKey, len(l.keys))
	for i, key := range keys {
		keys[i].Expr = l.layout[l.positions[i]]
		reversed[i] = expr.SortKey{Expr: keys[i].Expr, Descending: !key.Descending, NullsFirst: !key.NullsFirst}
	}
	conditions := []expr.Expr{last.Admits(keys)}
	if !l.withTies {
		atOrAfter := &expr.Coalesce{Args: []expr.Expr{last.Admits(reversed), expr.False}, T: types.Bool}
		conditions = append(conditions, &expr.Not{Arg: atOrAfter})
	}
	return conditions
}

// trim sorts the rows, drops the losers and publishes the last key.
func (l *leaders) trim() error {
	order, err := l.order(l.rows)
	if err != nil {
		return err
	}
	keys := pick(l.rows, l.positions)
	tie := func(a, b uint32) bool { return sorting.Compare(l.keys, keys, int(a), keys, int(b)) == 0 }
	if l.distinct {
		order = slices.CompactFunc(order, tie)
	}
	kept := min(l.keep, len(order))
	for l.withTies && kept < len(order) && tie(order[kept-1], order[kept]) {
		kept++
	}
	l.spare.Clear()
	l.held.release()
	if err := l.held.need(2 * l.spare.Retain(l.rows, order[:kept])); err != nil {
		return err
	}
	if l.rows, l.spare, l.settled = l.spare, l.rows, kept; kept >= l.keep {
		l.publish()
	}
	return nil
}

func (l *leaders) publish() {
	values, old, changed := make([]any, len(l.keys)), l.last.Load(), false
	for i, position := range l.positions {
		values[i] = l.rows.Columns[position].Value(l.keep - 1)
		changed = changed || old == nil || l.keys[i].Compare(values[i], old.Values[i]) != 0
	}
	if !changed {
		return
	}
	l.last.Store(&prune.Cutoff{Values: values})
	if l.boundary != nil {
		l.metrics.Add(profile.BoundaryUpdates, 1)
		l.boundary.Tighten(values)
		l.metrics.Add(profile.BoundarySends, 1)
	}
}
