package operators

import (
	"cmp"
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// shares lists, for each partition, the groups that the tables have of it.
func (a *aggregation) shares(tables []*groupTable, bits int) ([][]share, error) {
	lists := make([][]share, 1<<bits)
	for p := range lists {
		lists[p] = make([]share, len(tables))
	}
	return lists, scheduler.Each(a.ctx, a.Threads, len(tables), func(_ context.Context, _, i int) error {
		var s splitter
		keys := a.newKeyBatch()
		for groups := range slices.Chunk(vector.AllRows(tables[i].len()), 8*vector.DefaultBatchSize) {
			tables[i].table.Load(groups, keys.Columns)
			for p, members := range s.split(keys.Columns, len(groups), vector.AllRows(len(groups)), a.spilled.depth, bits) {
				for _, member := range members {
					lists[p][i] = share{tables[i], append(lists[p][i].groups, groups[member])}
				}
			}
		}
		return nil
	})
}

// absorb adds another table's groups.
func (t *groupTable) absorb(s share) error {
	if len(s.groups) == 0 {
		return nil
	}
	keys := t.newKeyBatch()
	targets := make([]uint32, len(s.groups))
	s.table.table.Load(s.groups, keys.Columns)
	t.table.Insert(keys.Columns, targets)
	for i, c := range t.calls {
		c.Resize(t.len())
		if err := c.Merge(s.table.calls[i].Accumulator, s.groups, targets); err != nil {
			return err
		}
	}
	return t.account()
}

// empty drops the groups, and leaves room for as many again.
func (t *groupTable) empty() {
	for i, call := range t.node.Calls {
		t.calls[i].Release()
		t.calls[i].Accumulator, _ = t.newAccumulator(call)
		if !t.node.KeepsRows() {
			t.calls[i].Resize(t.len() + t.len()/8)
		}
	}
	t.table.Clear()
	t.held.give(t.reserved)
	t.reserved = 0
}

// groupPartitions gives each worker one partition at a time, whose table stays in its cache. If rows have been set
// aside, bits must be radixBits.
func (a *aggregation) groupPartitions(tables []*groupTable, bits int, out sink) error {
	shares, err := a.shares(tables, bits)
	if err != nil {
		return err
	}
	results := perWorker(a.execution, func() *vector.Batch { return newBatch(a.outputs) })
	reused := perWorker(a.execution, a.newPartitionTable)
	defer releaseTables(reused)
	return scheduler.Each(a.ctx, a.workers(parallelRows, out), len(shares), func(_ context.Context, worker, p int) error {
		partition := &a.partitions().list[p]
		t := partition.table
		partition.table = nil
		if t == nil {
			t = reused.of(worker)
		} else {
			defer t.release()
		}
		defer t.empty()
		for i, s := range shares[p] {
			err := t.absorb(s)
			if err == nil && tables[i].radix != nil {
				err = tables[i].radix.filling[p].drain(t)
			}
			if err != nil {
				return err
			}
		}
		if err := partition.drain(t); err != nil {
			return err
		}
		for groups := range slices.Chunk(vector.AllRows(t.len()), a.BatchSize) {
			if err := t.results(groups, results.of(worker)); err != nil {
				return err
			}
			if err := out.push(worker, results.of(worker)); err != nil {
				return err
			}
		}
		return nil
	})
}

// A partition is small if it takes less than one part in smallPartitionParts of the query's memory.
const smallPartitionParts = 32

func (a *aggregation) groupSpilled(tables []*groupTable, out sink) error {
	for _, t := range tables {
		if err := t.stopPartitioning(); err != nil {
			return err
		}
	}
	for p := range a.partitions().list {
		if t := a.partitions().list[p].table; t != nil {
			tables = append(tables, t)
		}
	}
	shares, err := a.shares(tables, partitionBits)
	if err != nil {
		return err
	}
	if err := a.spilled.finish(); err != nil {
		return err
	}
	groupBytes := meanGroupBytes(tables)
	small := cmp.Or(a.OperatorMemory, a.Memory.Limit()) / smallPartitionParts
	// Partitions are grouped together until they are worth the cost of starting a grouping.
	var existing []share
	var bytes int64
	rows := spilledRows{file: &a.spilled.spillFile}
	for list := range shares {
		for _, s := range shares[list] {
			if len(s.groups) > 0 {
				existing = append(existing, s)
				bytes += groupBytes * int64(len(s.groups))
			}
		}
		for _, block := range a.spilled.list(list).blocks {
			rows.blocks = append(rows.blocks, block)
			bytes += max(int64(block.Bytes), groupBytes*int64(block.Rows))
		}
		if bytes < small && list+1 < len(shares) || existing == nil && rows.blocks == nil {
			continue
		}
		depth := a.spilled.depth + 1
		if bytes < 2*small {
			depth = maxDepth // Splitting so little would cost more memory than it frees.
		}
		if err := a.group(existing, rows.run, depth, out); err != nil {
			return err
		}
		existing = nil
		bytes = 0
		rows.blocks = nil
	}
	return nil
}

// meanGroupBytes is the memory that a group takes. That can be far more than its rows do, as when its key is computed.
func meanGroupBytes(tables []*groupTable) int64 {
	var bytes, groups int64
	for _, t := range tables {
		bytes += t.reserved
		groups += int64(t.len())
	}
	return bytes / max(groups, 1)
}
