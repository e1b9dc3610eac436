package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
)

// distinctAccumulator passes each group's distinct arguments, in no set order, to another.
type distinctAccumulator struct {
	function.Accumulator
	groups int
	// seen is keyed by the group and then the arguments.
	seen    *hashtable.Table
	keys    []*vector.Vector
	fresh   *vector.Batch
	numbers []uint32
}

func newDistinctAccumulator(inner function.Accumulator, args []types.Type) *distinctAccumulator {
	keys := append([]types.Type{types.Int8}, args...)
	return &distinctAccumulator{
		Accumulator: inner,
		seen:        hashtable.New(keys),
		keys:        []*vector.Vector{vector.New(types.Int8)},
		fresh:       vector.NewBatch(args),
	}
}

func (d *distinctAccumulator) Resize(groups int) {
	d.groups = groups
	d.Accumulator.Resize(groups)
}

func (d *distinctAccumulator) Size() int64 { return d.seen.Size() + d.Accumulator.Size() }

func (d *distinctAccumulator) Release() {
	d.seen.Release()
	d.Accumulator.Release()
}

// setGroupIDs resets ids to the groups of n rows, so that they can be part of a key.
func setGroupIDs(ids *vector.Vector, groups []uint32, n int) {
	ids.Reset(types.Int8, n)
	clear(ids.Ints)
	for i, group := range groups {
		ids.Ints[i] = int64(group)
	}
}

func (d *distinctAccumulator) takesCodes() {}

func (d *distinctAccumulator) Update(groups []uint32, args []*vector.Vector, n int) error {
	ids := d.keys[0]
	setGroupIDs(ids, groups, n)
	d.keys, d.numbers = append(d.keys[:1], args...), sized(d.numbers, n)
	d.seen.Insert(d.keys, d.numbers)
	fresh := d.seen.Fresh()
	if len(fresh) == 0 {
		return nil
	}
	for i, row := range fresh {
		d.numbers[i] = uint32(ids.Ints[row])
	}
	// Append writes coded strings out, as the other accumulator takes them flat.
	d.fresh.Clear()
	d.fresh.Append(&vector.Batch{Columns: args}, fresh)
	return d.Accumulator.Update(d.numbers[:len(fresh)], d.fresh.Columns, len(fresh))
}

// Merge reads all of other, and so expects to be called once with all the groups that move.
func (d *distinctAccumulator) Merge(other function.Accumulator, from, into []uint32) error {
	o := other.(*distinctAccumulator)
	targets := slices.Repeat([]uint32{hashtable.Missing}, o.groups)
	for i, group := range from {
		targets[group] = into[i]
	}
	loaded := vector.NewBatch(append([]types.Type{types.Int8}, typesOf(d.fresh)...))
	moving := vector.NewBatch(typesOf(d.fresh))
	var entries, rows, groups []uint32
	for first := 0; first < o.seen.Len() && len(from) > 0; first += vector.DefaultBatchSize {
		entries = vector.Sequence(entries[:0], first, min(first+vector.DefaultBatchSize, o.seen.Len()))
		o.seen.Load(entries, loaded.Columns)
		rows, groups = rows[:0], groups[:0]
		for row, group := range loaded.Columns[0].Ints {
			if targets[group] != hashtable.Missing {
				rows = append(rows, uint32(row))
				groups = append(groups, targets[group])
			}
		}
		if len(rows) > 0 {
			moving.Gather(&vector.Batch{Columns: loaded.Columns[1:]}, rows)
			if err := d.Update(groups, moving.Columns, len(rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

func typesOf(b *vector.Batch) []types.Type {
	result := make([]types.Type, len(b.Columns))
	for i, column := range b.Columns {
		result[i] = column.Type
	}
	return result
}
