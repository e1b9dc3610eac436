package operators

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/scheduler"
	"github.com/pggateway/pggateway/internal/vector"
)

const (
	// cachedGroups is about how many groups fit in a core's own cache.
	cachedGroups = 1 << 15
	// asideBits gives the partitions of the rows that are set aside in memory.
	asideBits = 7
	// mostAside is the most bytes that one worker sets aside. Past it, there may after all be far
	// fewer groups than rows, and the table takes them back.
	mostAside = 1 << 29
)

// asideRows are rows that one worker has left to be grouped later, by partition.
type asideRows struct {
	held *reservation
	// Each partition has full batches, and one that is being filled.
	batches [1 << asideBits][]*vector.Batch
	filling [1 << asideBits]*vector.Batch
	splitter
}

// worthSettingAside is asked after each batch. Each time that a table too large for the cache has
// doubled, it looks at how many of the rows since the last time made new groups. Where few do, the
// table is near its final size, and will take less memory than the rows would.
func (t *groupTable) worthSettingAside(keys []*vector.Vector) bool {
	if t.len() < max(cachedGroups, 2*t.groupsBefore) {
		return false
	}
	rows, groups := t.rowsSince, t.len()-t.groupsBefore
	t.rowsSince, t.groupsBefore = 0, t.len()
	if t.spilled.depth > 0 || t.keyValues != nil || t.node.KeepsRows() || slices.ContainsFunc(keys, isCoded) {
		return false
	}
	return rows < groups+groups/4 && !t.table.IsDense()
}

// isCoded picks the strings that a table hashes once for each dictionary entry, and a partition
// would have to for each row.
func isCoded(key *vector.Vector) bool { return key.Dict != nil }

func (t *groupTable) setAside(b *vector.Batch) error {
	keys, err := t.keyValues.Eval(b)
	if err != nil {
		return err
	}
	rows, bytes := t.aside, int64(0)
	for p, members := range rows.split(keys.Columns, b.Len, vector.AllRows(b.Len), 0, asideBits) {
		if rows.filling[p] == nil {
			rows.filling[p] = newBatch(t.layout)
		}
		filling := rows.filling[p]
		if bytes += filling.Retain(b, members); filling.Len >= t.BatchSize/2 {
			full := newBatch(t.layout)
			full.Append(filling, nil)
			rows.batches[p] = append(rows.batches[p], full)
			filling.Clear()
		}
	}
	if rows.held.held.Load() < mostAside && !t.held.crowded(bytes+rows.held.held.Load()) && rows.held.take(bytes) {
		return nil
	}
	return t.takeBack()
}

// takeBack adds the rows that were set aside to the table, and sets no more aside.
func (t *groupTable) takeBack() error {
	rows := t.aside
	if rows == nil {
		return nil
	}
	t.aside = nil
	rows.held.release()
	for p := range rows.batches {
		if err := rows.drain(p, t); err != nil {
			return err
		}
	}
	return nil
}

// drain adds one partition's rows to a table, and lets go of them.
func (rows *asideRows) drain(p int, into *groupTable) error {
	batches := append(rows.batches[p], rows.filling[p])
	rows.batches[p], rows.filling[p] = nil, nil
	for _, b := range batches {
		if b != nil && b.Len > 0 {
			if err := into.add(b); err != nil {
				return err
			}
		}
	}
	return into.ctx.Err()
}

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
	keys, targets := t.newKeyBatch(), make([]uint32, len(s.groups))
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

// groupPartitions gives each worker one partition at a time, whose table stays in its cache.
func (a *aggregation) groupPartitions(tables []*groupTable, out sink) error {
	shares, err := a.shares(tables, asideBits)
	if err != nil {
		return err
	}
	results := perWorker(a.execution, func() *vector.Batch { return newBatch(a.node.Columns()) })
	expected := make([]int, a.Threads)
	return scheduler.Each(a.ctx, a.workers(parallelRows, out), len(shares), func(_ context.Context, worker, p int) error {
		part := *a
		part.held, part.spilled = a.reserve("a grouping"), &partitioner{depth: maxDepth}
		defer part.held.release()
		t := part.newGroupTable()
		t.table.Expect(expected[worker])
		for i, s := range shares[p] {
			err := t.absorb(s)
			if err == nil && tables[i].aside != nil {
				err = tables[i].aside.drain(p, t)
			}
			if err != nil {
				return err
			}
		}
		expected[worker] = t.len()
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

func (a *aggregation) groupSpilled(tables []*groupTable, out sink) error {
	for _, t := range tables {
		if err := t.takeBack(); err != nil {
			return err
		}
	}
	shares, err := a.shares(tables, partitionBits)
	if err != nil {
		return err
	}
	return a.spilled.each(func(list int) error { return a.group(shares[list], a.spilled.list(list), a.spilled.depth+1, out) })
}
