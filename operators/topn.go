package operators

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// topRows keeps the first rows in some order, out of those that all workers have seen so far. Once it has enough, the
// key of the last is the cutoff. Each worker drops the rows that sort after the cutoff before it takes the lock, so
// few rows ever need the lock.
type topRows struct {
	*ordering
	keep int
	// skip counts the first rows that are kept but not given, and so need no order among themselves.
	skip int
	// most, if not 0, is how many rows a trim may keep before they count as outgrown.
	most int
	// withTies also keeps rows that equal the last.
	withTies bool
	// distinct, if set, leaves of some rows in order those that count toward keep.
	distinct func(order []uint32) []uint32
	// onCutoff, if set, is called before a cutoff is published.
	onCutoff func()
	boundary *prune.Boundary
	metrics  *profile.Metrics
	held     *reservation
	// outgrown is the error of an offer for which there is no memory.
	outgrown error
	filters  locals[cutoffFilter]
	// cutoff is the key of row number keep. It is nil until there are so many rows.
	cutoff atomic.Pointer[prune.Cutoff]

	mu          sync.Mutex
	rows, spare *vector.Batch
	// sorted counts the rows that were left by the last trim. Those after skip are in order.
	sorted int
}

// cutoffFilter is one worker's compiled test of the cutoff.
type cutoffFilter struct {
	cutoff *prune.Cutoff
	*selector
	// untested counts the rows that were let through without a test of the latest cutoff.
	untested int
	// offered has some of the distinct keys that the worker has offered, and numbers is scratch space for it.
	offered *hashtable.Table
	numbers []uint32
}

func (e *execution) newTopRows(n plan.Node, o *ordering, keep int64, boundary int32) *topRows {
	t := &topRows{
		ordering: o, keep: int(keep), metrics: e.metrics(n), held: e.reserve("the best rows of an ORDER BY", e.metrics(n)),
		filters: perWorker(e, func() *cutoffFilter { return &cutoffFilter{} }), rows: newBatch(o.layout), spare: newBatch(o.layout),
	}
	t.outgrown = errors.New("the best rows have outgrown memory")
	if boundary != 0 {
		t.boundary = prune.NewBoundary(o.keys)
		e.boundaries[boundary] = t.boundary
	}
	return t
}

// bytesPerTopRow is a generous guess at the size of a row. A TopN whose rows would not fit in memory by this guess
// runs as a sort. So does one whose rows turn out not to fit, and it then reads its input again.
const bytesPerTopRow = 1024

func (e *execution) topN(n *plan.TopN, out sink) error {
	o := e.newOrdering(n.Input, n.Keys)
	if keep := n.Offset + n.Count; keep <= max(e.Memory.Limit()/bytesPerTopRow, vector.DefaultBatchSize) {
		t := e.newTopRows(n, o, keep, n.Boundary)
		if err := t.run(n, out); !errors.Is(err, t.outgrown) {
			return err
		}
	}
	delete(e.boundaries, n.Boundary)
	var ties []expr.SortKey
	if n.WithTies {
		ties = n.Keys
	}
	return e.limitRows(func(out sink) error { return o.sort(e.metrics(n), out) }, n.Columns(), n.Offset, n.Count, ties, out)
}

func (t *topRows) run(n *plan.TopN, out sink) error {
	defer t.held.release()
	t.withTies = n.WithTies
	t.skip = int(n.Offset)
	if t.keep > vector.DefaultBatchSize {
		t.makeRoom(min(untrimmedRatio*t.keep, mostRoomRows))
	}
	err := t.extended(t.extension)(sink{push: t.offer})
	if err == nil && t.rows.Len > t.sorted {
		err = t.trim()
	}
	if err != nil {
		return err
	}
	defer t.rows.Recycle()
	t.spare.Recycle()
	return t.emit(t.rows, vector.AllRows(t.rows.Len)[min(int(n.Offset), t.rows.Len):], out)
}

// A TopN of many rows may gather untrimmedRatio times as many before it sorts them. It starts with room for those, up to
// mostRoomRows, since the arrays that it would outgrow on the way cannot be recycled.
const untrimmedRatio, mostRoomRows = 3, 1 << 14

func (t *topRows) makeRoom(rows int) {
	for _, column := range t.rows.Columns {
		if column.Layout == types.LayoutInt {
			column.Reset(column.Type, rows)
		}
	}
	t.rows.Clear()
}

// Compiling the test of a cutoff costs about as much as sorting mostUntestedRows, and a scan under the boundary often gives
// no more than that.
const mostUntestedRows = 512

func (t *topRows) offer(worker int, b *vector.Batch) error {
	filter := t.filters.of(worker)
	switch last := t.cutoff.Load(); {
	case last == filter.cutoff:
	case filter.untested+b.Len <= mostUntestedRows:
		filter.untested += b.Len
	default:
		filter.cutoff, filter.selector = last, t.newSelector(t.layout, t.beatsCutoff(last)...)
	}
	rows, err := filter.passing(b, nil)
	if err != nil || len(rows) == 0 {
		return err
	}
	// Hashing a batch costs less than sorting an eighth of it.
	if t.distinct != nil && len(rows) > b.Len/8 {
		rows = t.newKeys(filter, b)
	}
	if len(rows) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held.shouldSpill(0) {
		return t.outgrown
	}
	t.held.charge(t.rows.Retain(b, rows) + int64(sorting.BytesPerRow*len(rows)))
	if !t.shouldTrim() {
		return nil
	}
	return t.trim()
}

// shouldTrim reports whether sorting the rows now is worth a tighter boundary. A scan gains most from a fresh one, so
// that is so while sorting is cheap, and for the first.
func (t *topRows) shouldTrim() bool {
	switch {
	case t.sorted > vector.DefaultBatchSize:
		return t.rows.Len >= t.sorted+t.sorted/2
	case t.distinct != nil:
		return true
	case t.keep > vector.DefaultBatchSize && t.boundary != nil && t.boundary.Load() != nil:
		// The scan has found a boundary by itself, and may have few rows left to give.
		return t.rows.Len >= untrimmedRatio*t.keep
	}
	return t.rows.Len >= t.keep
}

// newKeys returns the distinct rows of a batch of keys, apart from those that the worker remembers having offered.
func (t *topRows) newKeys(filter *cutoffFilter, b *vector.Batch) []uint32 {
	if filter.offered == nil || filter.offered.Len() > t.keep {
		filter.offered = hashtable.New(expr.Types(t.layout))
	}
	filter.numbers = slices.Grow(filter.numbers[:0], b.Len)[:b.Len]
	filter.offered.Insert(b.Columns, filter.numbers)
	return filter.offered.Fresh()
}

// beatsCutoff returns the conditions that a row must pass to have a chance of being kept.
func (t *topRows) beatsCutoff(last *prune.Cutoff) []expr.Expr {
	keys := t.keysInLayout()
	conditions := []expr.Expr{last.Admits(keys)}
	if !t.withTies {
		conditions = append(conditions, last.Excludes(expr.Reversed(keys)))
	}
	return conditions
}

// keysInLayout returns the keys as the columns that hold their values.
func (o *ordering) keysInLayout() []expr.SortKey {
	keys := slices.Clone(o.keys)
	for i, position := range o.positions {
		keys[i].Expr = o.layout[position]
	}
	return keys
}

// tieIn returns a test of whether two of some rows have equal keys.
func (o *ordering) tieIn(rows *vector.Batch) func(a, b uint32) bool {
	keys := pick(rows, o.positions)
	return func(a, b uint32) bool { return sorting.Compare(o.keys, keys, int(a), keys, int(b)) == 0 }
}

// trim sorts the rows, drops the losers and publishes the last key.
func (t *topRows) trim() error {
	sortedTo := t.keep
	if t.distinct != nil {
		sortedTo = t.rows.Len
	}
	order, err := t.orderPart(t.rows, min(t.skip, t.keep-1), sortedTo)
	if err != nil {
		return err
	}
	if t.distinct != nil {
		order = t.distinct(order)
	}
	tie := t.tieIn(t.rows)
	kept := min(t.keep, len(order))
	for t.withTies && kept < len(order) && tie(order[kept-1], order[kept]) {
		kept++
	}
	if t.most > 0 && kept > t.most {
		return t.outgrown
	}
	t.spare.Clear()
	t.held.release()
	t.held.charge(2 * t.spare.Retain(t.rows, order[:kept]))
	t.rows, t.spare = t.spare, t.rows
	t.sorted = kept
	memory.Recycle(&order)
	if kept >= t.keep {
		t.publish()
	}
	return nil
}

func (t *topRows) publish() {
	last := t.keyAt(t.keep - 1)
	if t.onCutoff != nil {
		t.onCutoff()
	}
	if old := t.cutoff.Load(); old != nil && prune.Rank(last.Values).Compare(old.Values, t.keys) == 0 {
		return
	}
	t.cutoff.Store(last)
	if t.boundary != nil {
		t.metrics.Add(profile.BoundaryUpdates, 1)
		t.boundary.Tighten(last.Values)
		t.metrics.Add(profile.BoundarySends, 1)
	}
}

func (t *topRows) keyAt(row int) *prune.Cutoff {
	return &prune.Cutoff{Values: valuesAt(t.rows, t.positions, row)}
}

func valuesAt(b *vector.Batch, positions []int, row int) []any {
	values := make([]any, len(positions))
	for i, position := range positions {
		values[i] = b.Columns[position].Value(row)
	}
	return values
}
