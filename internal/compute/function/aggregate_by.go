package function

import (
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	define := func(name string, sign int, skipsNulls bool) []*Function {
		return Def(name+"(anyelement, any) anyelement", Infallible, aggregator(func(call *Call) Accumulator {
			return &extremeBy{call: call, sign: sign, skipsNulls: skipsNulls, rows: vector.NewBatch(call.Args)}
		}), comparesValues, property(func(f *Function) { f.RanksByLast = true }))
	}
	Declare(ExtensionTopic, define("max_by", 1, false), define("min_by", -1, false), define("arg_max", 1, true), define("arg_min", -1, true))
}

// extremeBy keeps each group's row with the greatest key or, with a sign of -1, the least. A row is a value and a key.
// Among rows with that key it keeps the one with the least value, so that their order does not matter.
type extremeBy struct {
	call *Call
	sign int
	// skipsNulls leaves out the rows whose value is NULL. Those whose key is NULL never count.
	skipsNulls bool
	// rows also holds rows that have since been beaten, until they are many.
	rows  *vector.Batch
	bytes int64
	// leaders has each group's row. While a batch is offered, it may be one of that batch's.
	leaders                []leader
	winners, winningGroups []uint32
	ints                   vector.Vector
}

type leader struct {
	// word sorts as the key does, if keys of its type can be held in a word.
	word             int64
	row              uint32
	isSet, isInBatch bool
}

func (e *extremeBy) Resize(groups int) { e.leaders = grown(e.leaders, groups) }

func (e *extremeBy) Size() int64 { return sizeOf(e.leaders) + e.bytes }

func (e *extremeBy) Release() { memory.Recycle(&e.leaders) }

func (e *extremeBy) Update(groups []uint32, args []*vector.Vector, n int) error {
	words := e.wordsOf(args[1])
	flip := int64(e.sign >> 1) // Inverting the bits reverses the order.
	e.winningGroups = e.winningGroups[:0]
	for row := range n {
		g := groupOf(groups, row)
		held := &e.leaders[g]
		var word int64
		if words != nil {
			word = words[row] ^ flip
		}
		if held.isSet && word < held.word || args[1].IsNull(row) || e.skipsNulls && args[0].IsNull(row) {
			continue
		}
		if held.isSet && word == held.word && !e.beats(args, row, *held) {
			continue
		}
		if !held.isInBatch {
			e.winningGroups = append(e.winningGroups, g)
		}
		*held = leader{word: word, row: uint32(row), isSet: true, isInBatch: true}
	}
	e.keep(&vector.Batch{Len: n, Columns: args}, e.winningGroups)
	if e.rows.Len > 2*len(e.leaders)+16 {
		e.dropBeaten()
	}
	return nil
}

// wordsOf returns a word for each key, such that a greater word means a greater key, or nil if the type has none.
func (e *extremeBy) wordsOf(keys *vector.Vector) []int64 {
	if e.call.Args[1].Kind != types.KindNumeric {
		return keys.OrderedInts(&e.ints)
	}
	// A numeric's scale may differ from batch to batch, so its word is that of the nearest float.
	e.ints.Reset(types.Int8, keys.Len)
	for i := range e.ints.Ints {
		if keys.Layout == types.LayoutScaled {
			e.ints.Ints[i] = vector.OrderedFloat(types.ScaledToFloat(keys.Ints[i], keys.Scale))
		} else if !keys.IsNull(i) {
			e.ints.Ints[i] = vector.OrderedFloat(keys.Decimal(i).Float64())
		}
	}
	return e.ints.Ints
}

func (e *extremeBy) beats(batch []*vector.Vector, row int, held leader) bool {
	holder := e.rows.Columns
	if held.isInBatch {
		holder = batch
	}
	at := int(held.row)
	if order := e.sign * vector.CompareRows(batch[1], row, holder[1], at); order != 0 {
		return order > 0
	}
	if batch[0].IsNull(row) || holder[0].IsNull(at) {
		return !batch[0].IsNull(row)
	}
	return e.call.Result.Orderable() && vector.CompareRows(batch[0], row, holder[0], at) < 0
}

// keep copies the leading rows of some groups from source.
func (e *extremeBy) keep(source *vector.Batch, groups []uint32) {
	e.winners = e.winners[:0]
	for i, g := range groups {
		held := &e.leaders[g]
		e.winners = append(e.winners, held.row)
		held.row = uint32(e.rows.Len + i)
		held.isInBatch = false
	}
	if len(groups) > 0 {
		e.bytes += e.rows.Retain(source, e.winners)
	}
}

func (e *extremeBy) dropBeaten() {
	e.winningGroups = e.winningGroups[:0]
	for g, held := range e.leaders {
		if held.isSet {
			e.winningGroups = append(e.winningGroups, uint32(g))
		}
	}
	old := e.rows
	e.rows = vector.NewBatch(e.call.Args)
	e.bytes = 0
	e.keep(old, e.winningGroups)
}

func (e *extremeBy) Merge(other Accumulator, from, into []uint32) error {
	o := other.(*extremeBy)
	if o == e {
		// The pairs are taken in order, as a later one may read a group that an earlier one changed.
		for i, source := range from {
			offered, held := e.leaders[source], &e.leaders[into[i]]
			if offered.isSet && (!held.isSet || e.beats(e.rows.Columns, int(offered.row), *held)) {
				*held = offered
			}
		}
		return nil
	}
	moving := vector.NewBatch(e.call.Args)
	var rows, groups []uint32
	for i, source := range from {
		if offered := o.leaders[source]; offered.isSet {
			rows = append(rows, offered.row)
			groups = append(groups, into[i])
		}
	}
	for done := 0; done < len(rows); done += moving.Len {
		moving.Gather(o.rows, rows[done:min(done+vector.DefaultBatchSize, len(rows))])
		if err := e.Update(groups[done:], moving.Columns, moving.Len); err != nil {
			return err
		}
	}
	return nil
}

func (e *extremeBy) Results(groups []uint32, out *vector.Vector) error {
	rows := make([]uint32, len(groups))
	for i, g := range groups {
		rows[i] = e.leaders[g].row
	}
	if e.rows.Len == 0 {
		out.Reset(e.call.Result, len(groups))
	} else {
		out.Gather(e.rows.Columns[0], rows)
	}
	for i, g := range groups {
		if !e.leaders[g].isSet {
			out.SetNull(i)
		}
	}
	out.Narrow()
	return nil
}
