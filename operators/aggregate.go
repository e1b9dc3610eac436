package operators

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// aggregation groups some rows: all of a node's input, or one partition of it.
//
// Each worker fills a table of its own. A table that has outgrown the processor's caches while many
// rows still make new groups sets later rows aside in memory, by partition, and one that memory has
// no room for spills them. Each partition is then grouped by itself. Calls whose states grow with
// their rows need more than that, which is in aggregate_growing.go.
type aggregation struct {
	*execution
	node     *plan.Aggregate
	layout   []*expr.Column
	keys     []expr.Expr
	outputs  []*expr.Column
	counters *profile.Metrics
	held     *reservation
	spilled  *partitioner
	// partitions returns the partitions in memory, which it makes on first use.
	partitions func() *radixPartitions
	// outgrown, if set, is the error with which the grouping gives up instead of spilling.
	outgrown error
}

func (e *execution) aggregate(n *plan.Aggregate, out sink) error {
	if n.Known != nil {
		return e.values(&plan.Values{Outputs: n.Columns(), Rows: [][]expr.Expr{n.Known}}, out)
	}
	input, keys := n.Input, n.Keys.Exprs()
	if slices.ContainsFunc(keys, expr.IsVolatile) {
		// The keys of a row that is set aside are computed again, and must not change.
		input = plan.Extend(input, n.Keys...)
		keys = plan.Exprs(n.Keys.Columns())
	}
	a := aggregation{execution: e, node: n, layout: input.Columns(), keys: keys, outputs: n.Columns(), counters: e.metrics(n)}
	if slices.ContainsFunc(n.Calls, plan.AggregateCall.GrowsWithRows) {
		return a.groupGrowing(e.source(input), 0, len(keys) > 0, out)
	}
	return a.group(nil, e.source(input), 0, out)
}

// share is some groups of a table.
type share struct {
	table  *groupTable
	groups []uint32
}

// group outputs the groups of input together with some that exist already.
func (a aggregation) group(existing []share, input source, depth int, out sink) error {
	a.held, a.spilled = a.reserve("a grouping", a.counters), a.newPartitioner(a.layout, depth, a.counters)
	defer a.held.release()
	defer a.spilled.close()
	a.partitions = sync.OnceValue(func() *radixPartitions { return new(radixPartitions) })
	workers := perWorker(a.execution, a.newGroupTable)
	defer releaseTables(workers)
	for _, s := range existing {
		if err := workers.of(0).absorb(s); err != nil {
			return err
		}
	}
	if err := input(sink{push: func(worker int, b *vector.Batch) error { return workers.of(worker).add(b) }}); err != nil {
		return err
	}
	tables := workers.made()
	if len(tables) == 0 && len(a.keys) == 0 {
		tables = append(tables, workers.of(0))
	}
	switch {
	case slices.ContainsFunc(tables, func(t *groupTable) bool { return t.full }):
		return a.groupSpilled(tables, out)
	case slices.ContainsFunc(tables, func(t *groupTable) bool { return t.keyValues != nil }):
		return a.groupPartitions(tables, radixBits, out)
	}
	if bits := a.bitsToMergeBy(tables); bits > 0 {
		return a.groupPartitions(tables, bits, out)
	}
	if err := a.merge(tables); err != nil {
		return err
	}
	return a.emit(tables, out)
}

func releaseTables(tables locals[groupTable]) {
	for _, t := range tables.made() {
		t.release()
	}
}

const (
	// manyTables is the most large tables that are merged pair by pair.
	manyTables = 4
	// groupsPerMerge is about the fewest groups that are worth a partition of their own.
	groupsPerMerge = 1 << 10
)

// bitsToMergeBy returns how many bits of a key's hash split the tables for merging, or 0 to merge them pair by pair.
// That looks a group up in every other table, and so suits only a few tables, or small ones.
func (a *aggregation) bitsToMergeBy(tables []*groupTable) int {
	groups := 0
	for _, t := range tables {
		groups += t.len()
	}
	// The sets of a DISTINCT call are read in full for each partition.
	hasSets := slices.ContainsFunc(a.node.Calls, func(call plan.AggregateCall) bool { return call.Distinct })
	if len(tables) <= manyTables || hasSets && groups < len(tables)*cachedGroups {
		return 0
	}
	return min(bits.Len(uint(groups/(2*groupsPerMerge))), radixBits)
}

// merge moves each group's state to the first table that has its key. Tables are only searched,
// never grown, and each is left with a list of the groups that it still answers for.
func (a *aggregation) merge(tables []*groupTable) error {
	slices.SortStableFunc(tables, func(x, y *groupTable) int { return y.len() - x.len() })
	for j, t := range tables {
		t.owned = vector.AllRows(t.len())
		for _, earlier := range tables[:j] {
			if err := a.mergeInto(earlier, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *aggregation) mergeInto(into, t *groupTable) error {
	targets := make([]uint32, len(t.owned))
	if len(a.keys) > 0 {
		finders := perWorker(a.execution, into.table.NewFinder)
		keys := perWorker(a.execution, a.newKeyBatch)
		err := a.inBatches(len(t.owned), sink{}, func(worker, from, to int) error {
			t.table.Load(t.owned[from:to], keys.of(worker).Columns)
			finders.of(worker).Find(keys.of(worker).Columns, targets[from:to])
			return nil
		})
		if err != nil {
			return err
		}
	}
	kept := make([]uint32, 0, len(t.owned))
	moved := []uint32(nil)
	for i, group := range t.owned {
		if targets[i] == hashtable.Missing {
			kept = append(kept, group)
		} else {
			targets[len(moved)] = targets[i]
			moved = append(moved, group)
		}
	}
	t.owned = kept
	err := scheduler.Each(a.ctx, a.workers(len(moved), sink{}), len(t.calls), func(_ context.Context, _, c int) error {
		return into.calls[c].Merge(t.calls[c].Accumulator, moved, targets[:len(moved)])
	})
	if err != nil {
		return err
	}
	return into.account()
}

func (a *aggregation) newKeyBatch() *vector.Batch { return vector.NewBatch(expr.Types(a.keys)) }

func (a *aggregation) emit(tables []*groupTable, out sink) error {
	var tasks []share
	total := 0
	for _, t := range tables {
		for groups := range slices.Chunk(t.owned, a.BatchSize) {
			tasks = append(tasks, share{t, groups})
			total = total + len(groups)
		}
	}
	results := perWorker(a.execution, func() *vector.Batch { return newBatch(a.outputs) })
	return scheduler.Each(a.ctx, a.workers(total, out), len(tasks), func(_ context.Context, worker, i int) error {
		if err := tasks[i].table.results(tasks[i].groups, results.of(worker)); err != nil {
			return err
		}
		return out.push(worker, results.of(worker))
	})
}
