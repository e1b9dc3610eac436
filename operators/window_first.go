package operators

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// firstOfEach runs a window of which only row number 1 is wanted. It is a grouping by the partition's keys, whose one
// aggregate keeps the row that sorts first.
func (e *execution) firstOfEach(n *plan.Window, out sink) error {
	// The grouping gives its keys back, so the rows need not hold them, unless equal keys can differ as 1.0 and 1.00 do.
	var outputs []*expr.Column
	addOutput := func(value expr.Expr, isExact bool) {
		column, isColumn := value.(*expr.Column)
		if !isColumn || !isExact {
			column = &expr.Column{T: value.Type()}
		}
		outputs = append(outputs, column)
	}
	for _, key := range n.PartitionBy {
		addOutput(key, key.Type().EqualMeansSame())
	}
	kept := plan.KeyExprs(n.OrderBy)
	for _, key := range kept {
		addOutput(key, true)
	}
	for _, column := range n.Input.Columns() {
		if positionOf(outputs, column) < 0 {
			kept = append(kept, column)
			outputs = append(outputs, column)
		}
	}
	first := &function.Function{NewAccumulator: func(call *function.Call) function.Accumulator {
		return &firstRows{keys: n.OrderBy, rows: vector.NewBatch(call.Args)}
	}}
	a := aggregation{
		execution: e, layout: n.Input.Columns(), keys: n.PartitionBy, outputs: outputs, counters: e.metrics(n),
		node: &plan.Aggregate{Calls: []plan.AggregateCall{{Column: n.Calls[0].Column, Function: first, Args: kept}}},
	}
	results := plan.Exprs(n.Input.Columns())
	for range n.Calls {
		results = append(results, expr.Int(1))
	}
	return a.group(nil, e.source(n.Input), 0, e.projecting(results, outputs, out))
}

// firstRows keeps each group's first row in an order. Of rows that tie, it keeps the one that came first.
type firstRows struct {
	// keys are the first columns of rows.
	keys []expr.SortKey
	// rows only grows, until it is mostly rows that have since been beaten, and compact drops those.
	rows   *vector.Batch
	bytes  int64
	firsts []firstRow

	entering []uint32
}

// firstRow is a group's first row so far.
type firstRow struct {
	// word decides most comparisons without a look at the row. See wordOf.
	word int64
	// place is the row's number in rows plus one, so that 0 is no row. While a batch is added, the numbers of its rows
	// follow those of rows.
	place uint32
}

func (f *firstRows) takesCodes() {}

func (f *firstRows) Resize(groups int) {
	f.firsts = append(f.firsts, make([]firstRow, groups-len(f.firsts))...)
}

func (f *firstRows) Size() int64 { return f.bytes*3/2 + 16*int64(cap(f.firsts)) }

func (f *firstRows) Release() { f.rows.Recycle() }

// wordOf returns an integer that never falls as rows go later in the order. If the first sort key is not held as
// integers of one scale, the word is the same for all rows.
func (f *firstRows) wordOf(keys []*vector.Vector, row int) int64 {
	switch {
	case len(keys) == 0 || keys[0].Layout != types.LayoutInt:
		return 0
	case keys[0].IsNull(row) && f.keys[0].NullsFirst:
		return math.MinInt64
	case keys[0].IsNull(row):
		return math.MaxInt64
	case f.keys[0].Descending:
		return ^keys[0].Ints[row]
	}
	return keys[0].Ints[row]
}

func (f *firstRows) Update(groups []uint32, args []*vector.Vector, n int) error {
	b := &vector.Batch{Len: n, Columns: args}
	keys := args[:len(f.keys)]
	storedKeys := f.rows.Columns
	stored := uint32(f.rows.Len)
	precedes := func(row int, place uint32) bool {
		if place > stored {
			return sorting.Compare(f.keys, keys, row, keys, int(place-stored-1)) < 0
		}
		return sorting.Compare(f.keys, keys, row, storedKeys, int(place-1)) < 0
	}
	entering := f.entering[:0]
	for row, group := range groups[:n] {
		first := &f.firsts[group]
		word := f.wordOf(keys, row)
		if word < first.word || first.place == 0 || word == first.word && precedes(row, first.place) {
			*first = firstRow{word: word, place: stored + uint32(row) + 1}
			entering = append(entering, uint32(row))
		}
	}
	// Only the rows that no later one of the batch has beaten are copied.
	f.entering = entering[:0]
	for _, row := range entering {
		if first := &f.firsts[groups[row]]; first.place == stored+row+1 {
			f.entering = append(f.entering, row)
			first.place = stored + uint32(len(f.entering))
		}
	}
	if len(f.entering) > 0 {
		f.bytes += f.rows.Retain(b, f.entering)
	}
	if f.rows.Len > beatenPerGroup*len(f.firsts)+4*n {
		f.compact()
	}
	return nil
}

// beatenPerGroup is how many rows are stored for each group before the beaten ones are dropped.
const beatenPerGroup = 3

func (f *firstRows) compact() {
	live := make([]uint32, 0, len(f.firsts))
	for group := range f.firsts {
		if first := &f.firsts[group]; first.place != 0 {
			live = append(live, first.place-1)
			first.place = uint32(len(live))
		}
	}
	rows := vector.NewBatch(typesOf(f.rows))
	rows.Reserve(f.rows.Len)
	f.bytes = rows.Retain(f.rows, live)
	f.rows.Recycle()
	f.rows = rows
}

// gather resets out to the first rows of some groups. Every group has one.
func (f *firstRows) gather(groups []uint32, out []*vector.Vector) {
	rows := make([]uint32, len(groups))
	for i, group := range groups {
		rows[i] = f.firsts[group].place - 1
	}
	for c, column := range out {
		column.Gather(f.rows.Columns[c], rows)
	}
}

func (f *firstRows) Merge(other function.Accumulator, from, into []uint32) error {
	part := vector.NewBatch(typesOf(f.rows))
	for groups := range slices.Chunk(from, vector.DefaultBatchSize) {
		other.(*firstRows).gather(groups, part.Columns)
		if err := f.Update(into[:len(groups)], part.Columns, len(groups)); err != nil {
			return err
		}
		into = into[len(groups):]
	}
	return nil
}

// Results gives the first column alone. A grouping calls gather, for all of them.
func (f *firstRows) Results(groups []uint32, out *vector.Vector) error {
	f.gather(groups, []*vector.Vector{out})
	return nil
}
