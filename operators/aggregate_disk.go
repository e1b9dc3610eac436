package operators

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// diskAccumulator is a sortingAccumulator for groups that memory cannot hold. Update gives its rows to a sorter, and finish
// passes them on to the embedded accumulator, in order. It cannot be merged.
type diskAccumulator struct {
	function.Accumulator
	// The sorter's rows are the call's arguments, the rest of its sort keys, and last the group.
	sorter   *sorter
	pending  tail
	ids      *vector.Vector
	args     int
	distinct bool
}

func (a *aggregation) newDiskAccumulator(call plan.AggregateCall) (*diskAccumulator, []expr.Expr) {
	keys, positions, inputs := sortedInputs(call)
	stored := new(extension)
	for _, input := range append(slices.Clip(inputs), keys[0].Expr) {
		stored.layout = append(stored.layout, &expr.Column{T: input.Type()})
	}
	order := &ordering{execution: a.execution, extension: stored, keys: keys, positions: append([]int{len(inputs)}, positions...)}
	d := &diskAccumulator{
		sorter: order.newSorter("an aggregate's rows", a.counters), ids: vector.New(types.Int8), args: len(call.Args), distinct: call.Distinct,
	}
	if call.Function.OfSorted == nil {
		d.Accumulator = call.Function.NewAccumulator(a.useOf(call))
		return d, inputs
	}
	pages := a.newPageStore("an aggregate's values", a.counters)
	values := pages.newVector(call.Args[d.args-1].Type())
	d.Accumulator = &pagedRanks{result: call.Function.OfSorted, call: a.useOf(call), values: values}
	return d, inputs
}

func (d *diskAccumulator) Update(groups []uint32, inputs []*vector.Vector, n int) error {
	setGroupIDs(d.ids, groups, n)
	return d.sorter.input.push(&d.pending, &vector.Batch{Len: n, Columns: append(slices.Clip(inputs), d.ids)})
}

// finish calls account each time that the embedded accumulator may have grown.
func (d *diskAccumulator) finish(account func() error) error {
	s := d.sorter
	defer s.close()
	if err := s.input.finish(&d.pending); err != nil {
		return err
	}
	part := newBatch(s.layout)
	last := newBatch(s.layout)
	flat := make([]vector.Vector, d.args)
	var groups []uint32
	return s.sorted(func(rows *vector.Batch, order []uint32) error {
		if d.distinct && len(order) > 0 {
			order = d.withoutRepeats(rows, order, last)
		}
		for chunk := range slices.Chunk(order, min(s.BatchSize, rows.RowsThatFit())) {
			part.Gather(rows, chunk)
			groups = groups[:0]
			for _, id := range part.Columns[len(part.Columns)-1].Ints[:part.Len] {
				groups = append(groups, uint32(id))
			}
			args := make([]*vector.Vector, d.args)
			for i := range args {
				args[i] = part.Columns[i].Flat(&flat[i])
			}
			if err := d.Accumulator.Update(groups, args, part.Len); err != nil {
				return err
			}
			if err := account(); err != nil {
				return err
			}
		}
		return s.ctx.Err()
	})
}

// withoutRepeats drops the rows that equal the one before. last holds the row before the first, and gets the new last.
func (d *diskAccumulator) withoutRepeats(rows *vector.Batch, order []uint32, last *vector.Batch) []uint32 {
	s := d.sorter
	keys := pick(rows, s.positions)
	order = slices.CompactFunc(order, func(a, b uint32) bool { return sorting.Compare(s.keys, keys, int(a), keys, int(b)) == 0 })
	isRepeat := last.Len > 0 && sorting.Compare(s.keys, keys, int(order[0]), pick(last, s.positions), 0) == 0
	last.Clear()
	last.Retain(rows, order[len(order)-1:])
	if isRepeat {
		return order[1:]
	}
	return order
}

func (d *diskAccumulator) Release() {
	d.sorter.close()
	d.Accumulator.Release()
}

// pagedRanks is the state of an ordered-set aggregate whose rows come group by group, in order. It cannot be merged.
type pagedRanks struct {
	function.Accumulator
	result function.OfSorted
	call   *function.Call
	groups []rankedGroup
	// mu guards the reading of values, which has those that are not NULL.
	mu     sync.Mutex
	values *pagedVector
}

// rankedGroup has count values, from position first.
type rankedGroup struct {
	direct       any
	first, count int
}

func (r *pagedRanks) Resize(groups int) {
	r.groups = append(r.groups, make([]rankedGroup, groups-len(r.groups))...)
}

func (r *pagedRanks) Size() int64 { return 48 * int64(cap(r.groups)) }

func (r *pagedRanks) Release() { r.values.store.close() }

func (r *pagedRanks) Update(groups []uint32, args []*vector.Vector, n int) error {
	values := args[len(args)-1]
	var rows []uint32
	for row, group := range groups[:n] {
		if values.IsNull(row) {
			continue
		}
		if r.groups[group].count == 0 {
			r.groups[group] = rankedGroup{direct: args[0].Value(row), first: r.values.len + len(rows)}
		}
		r.groups[group].count++
		rows = append(rows, uint32(row))
	}
	return r.values.addPage(values, rows)
}

func (r *pagedRanks) Results(groups []uint32, out *vector.Vector) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	out.Reset(r.call.Result, len(groups))
	for i, group := range groups {
		g := r.groups[group]
		if g.count == 0 {
			out.SetNull(i)
			continue
		}
		value, err := r.result(r.call, g.direct, g.count, func(rank int) any {
			page, row := r.values.locate(g.first + rank)
			return page.Value(row)
		})
		if err := cmp.Or(r.values.store.failure, err); err != nil {
			return err
		}
		out.Set(i, value)
	}
	out.Narrow()
	return nil
}
