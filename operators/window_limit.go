package operators

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

// maxRankedKeys bounds the keys that one worker keeps for all its partitions together, unless more are expected to drop
// most rows. Memory may bound them sooner.
const maxRankedKeys = 1 << 20

// maxDenseRank bounds the keys that a row's own is looked for among.
const maxDenseRank = 64

// rankFilter serves a window of which only each partition's first few rows are wanted. For one worker, it drops a row
// if enough others of its partition have a better first sort key. It lets through whatever it cannot judge.
type rankFilter struct {
	*windowing
	partitions *hashtable.Table
	// best holds, for each partition, a heap of the best keys so far with the worst on top.
	best  []int64
	scale int
	held  *reservation
	// reserved is the worker's part of held.
	reserved int64

	numbers, rows []uint32
	ordered       vector.Vector
	scratch       *vector.Batch
}

// limited returns input without most of the rows whose rank will be past the node's Limit.
func (w *windowing) limited(input source) source {
	isUnordered := len(w.keys) == len(w.node.PartitionBy)
	if isUnordered || w.node.LimitIsDense && w.node.Limit > maxDenseRank {
		return input
	}
	return func(out sink) error {
		held := w.reserve("a window's best keys", w.metrics(w.node))
		defer held.release()
		filters := perWorker(w.execution, func() *rankFilter {
			return &rankFilter{
				windowing:  w,
				held:       held,
				partitions: hashtable.New(expr.Types(w.node.PartitionBy)),
				scale:      -1,
				scratch:    newBatch(w.layout),
			}
		})
		return input(out.through(func(worker int, b *vector.Batch) error {
			f := filters.of(worker)
			return pushRows(out, worker, b, f.contenders(b), f.scratch)
		}))
	}
}

func (f *rankFilter) contenders(b *vector.Batch) []uint32 {
	split := len(f.node.PartitionBy)
	keep := int(f.node.Limit)
	key := b.Columns[f.positions[split]].AtOneScale(&f.ordered)
	if key.Layout == types.LayoutScaled && f.scale < 0 {
		f.scale = key.Scale
	}
	values := key.OrderedInts(&f.ordered)
	if values == nil || key.Layout == types.LayoutScaled && key.Scale != f.scale || !f.hasRoom() {
		return vector.AllRows(b.Len)
	}
	f.numbers = sized(f.numbers, b.Len)
	f.rows = f.rows[:0]
	f.partitions.Insert(pick(b, f.positions[:split]), f.numbers)
	for len(f.best) < keep*f.partitions.Len() {
		f.best = append(f.best, math.MaxInt64)
	}
	var flip int64
	if f.keys[split].Descending {
		flip = -1
	}
	for row, number := range f.numbers {
		heap := f.best[int(number)*keep:][:keep]
		value := values[row] ^ flip
		switch {
		case key.IsNull(row):
		case value > heap[0]:
			continue
		case !f.node.LimitIsDense || !slices.Contains(heap, value):
			replaceTop(heap, value)
		}
		f.rows = append(f.rows, uint32(row))
	}
	return f.rows
}

// hasRoom counts what the filter holds, and reports whether it may grow further.
func (f *rankFilter) hasRoom() bool {
	size := f.partitions.Size() + 8*int64(cap(f.best))
	f.held.charge(size - f.reserved)
	f.reserved = size
	return int64(len(f.best)) <= max(maxRankedKeys, 2*f.node.FewKept) && !f.held.shouldSpill(size)
}

func replaceTop(heap []int64, value int64) {
	at := 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= value {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = value
}
