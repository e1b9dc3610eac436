package operators

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

const (
	// cachedGroups is about how many groups fit in a core's own cache.
	cachedGroups = 1 << 15
	// radixBits is how many bits of a key's hash choose its partition in memory.
	radixBits = 7
	// leastWaiting is the bytes that a partition gathers before any are grouped.
	leastWaiting = 1 << 19
)

// radixBatches are the batches, one for each partition, that a worker is filling.
type radixBatches struct {
	filling [1 << radixBits]tail
	splitter
}

// radixPartitions holds the rows that workers have split by hash instead of grouping them at once. A table of very
// many groups misses the processor's cache on nearly every row, while one partition's table fits in it.
//
// A partition's rows wait until they take twice the memory of the groups that were last made of any
// partition. So rows that are nearly all distinct are grouped in one go at the end, and rows that
// repeat take little more memory than their groups.
type radixPartitions struct {
	list       [1 << radixBits]radixPartition
	tableBytes atomic.Int64
}

type radixPartition struct {
	mu      sync.Mutex
	waiting []tail
	bytes   int64
	// grouping is set while a worker adds the waiting rows to table. Only that worker may use the table.
	table    *groupTable
	grouping bool
}

// isWorthPartitioning is asked after each batch. It decides each time that a table too large for the cache has
// doubled, by the share of the rows since the last decision that made new groups. If that share is small, the table
// is near its final size, or equal keys come together, and either way the cache seldom misses.
func (t *groupTable) isWorthPartitioning(keys []*vector.Vector) bool {
	if t.len() < max(cachedGroups, 2*t.groupsBefore) {
		return false
	}
	rows, groups := t.rowsSince, t.len()-t.groupsBefore
	t.rowsSince, t.groupsBefore = 0, t.len()
	if t.spilled.depth > 0 || t.keyValues != nil || t.node.KeepsRows() || t.table.IsDense() {
		return false
	}
	// Strings cost more to set aside than the misses that this saves, unless nearly all are distinct.
	// A table also hashes a coded one only once for each dictionary entry.
	if slices.ContainsFunc(t.layout, func(c *expr.Column) bool { return c.T.Layout() == types.LayoutString }) {
		return rows < groups+groups/8 && !slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.Dict != nil })
	}
	return rows < groups+groups/4 || t.len() >= 4*cachedGroups && rows < 6*groups
}

// startPartitioning sets later rows aside, if there is memory for the batches that they fill. sample is like those rows.
func (t *groupTable) startPartitioning(sample *vector.Batch) {
	if t.held.take(min(int64(sample.RowBytes()*t.BatchSize/2), mostTailBytes) << radixBits) {
		t.radix = new(radixBatches)
		t.keyValues = eval.CompileAll(t.keys, t.layout, t.Env)
	}
}

func (t *groupTable) partition(b, keys *vector.Batch) error {
	if t.radix == nil { // An earlier part of the same batch has used up the memory.
		return t.add(b)
	}
	isFull, batchRows := false, t.BatchSize/2
	for p, members := range t.radix.split(keys.Columns, b.Len, vector.AllRows(b.Len), 0, radixBits) {
		filling := &t.radix.filling[p]
		if filling.rows == nil {
			filling.rows = newBatch(t.layout)
			filling.rows.Reserve(min(batchRows, mostTailBytes/(8*len(t.layout)+1)))
		}
		// The next batch would likely not fit.
		filling.bytes += filling.rows.Retain(b, members)
		if isFull || filling.rows.Len+2*len(members) < batchRows && filling.bytes < mostTailBytes {
			continue
		}
		isFull = !t.held.take(filling.bytes)
		if !isFull {
			if err := t.partitions().list[p].add(t.aggregation, *filling); err != nil {
				return err
			}
			*filling = tail{}
		}
	}
	if isFull {
		return t.stopPartitioning()
	}
	return nil
}

func (p *radixPartition) add(a *aggregation, rows tail) error {
	p.mu.Lock()
	p.waiting = append(p.waiting, rows)
	p.bytes = p.bytes + rows.bytes
	due := !p.grouping && p.bytes >= max(leastWaiting, 2*a.partitions().tableBytes.Load()) && !a.held.shouldSpill(16*p.bytes)
	p.grouping = p.grouping || due
	p.mu.Unlock()
	if !due {
		return nil
	}
	if p.table == nil {
		p.table = a.newPartitionTable()
	}
	err := p.drain(p.table)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.grouping = false
	a.partitions().tableBytes.Store(p.table.reserved)
	return err
}

// newPartitionTable returns a table that neither sets rows aside nor spills them.
func (a *aggregation) newPartitionTable() *groupTable {
	part := *a
	part.spilled = &partitioner{depth: maxDepth}
	part.outgrown = nil
	return part.newGroupTable()
}

// drain adds the rows that wait to a table, and lets go of them.
func (p *radixPartition) drain(into *groupTable) error {
	p.mu.Lock()
	waiting, bytes := p.waiting, p.bytes
	p.waiting = nil
	p.bytes = 0
	p.mu.Unlock()
	into.held.give(bytes)
	for i := range waiting {
		if err := waiting[i].drain(into); err != nil {
			return err
		}
	}
	return into.ctx.Err()
}

func (t *tail) drain(into *groupTable) error {
	rows := t.rows
	*t = (tail{})
	if rows == nil {
		return nil
	}
	defer rows.Recycle()
	return into.add(rows)
}

// stopPartitioning adds the partitioned rows to the table, and lets later rows go straight to it.
func (t *groupTable) stopPartitioning() error {
	rows := t.radix
	t.radix = nil
	for p := 0; rows != nil && p < len(rows.filling); p++ {
		if err := rows.filling[p].drain(t); err != nil {
			return err
		}
		if err := t.partitions().list[p].drain(t); err != nil {
			return err
		}
	}
	return nil
}
