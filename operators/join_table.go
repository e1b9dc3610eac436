package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// joinTable is a join's build side. It never changes once made.
type joinTable struct {
	// rows holds len rows and, for an outer join, one more of NULLs that stands for no match.
	rows  *vector.Batch
	len   int
	index *joinIndex
	// A Mark join with a test also looks for rows that make the test NULL. Without the test's keys,
	// all indexes every row and nullable those with a NULL in one of them.
	all, nullable *joinIndex
}

// joinIndex finds the build rows that have a key.
type joinIndex struct {
	// table numbers the keys. It is nil if there are none, and every row is then under number 0.
	table *hashtable.Table
	keys  int
	// The rows of key k are members[starts[k]:starts[k+1]]. starts is nil when row k is the only one.
	starts, members []uint32
	// ranges are the inequalities that narrow the one bucket of an index with no keys.
	ranges []inequality
	// alternatives narrow the buckets by the terms of an OR.
	alternatives []alternative
}

func (j *hashJoin) newJoinTable(rows *vector.Batch) (t *joinTable, err error) {
	keys := pick(rows, j.buildKeys)
	own := len(j.node.Keys)
	t = &joinTable{rows: rows, len: rows.Len}
	if t.index, err = j.newJoinIndex(j.keys, keys, rows.Len, nil); err == nil {
		err = j.sortBucket(t.index, rows)
	}
	if err == nil {
		err = j.indexAlternatives(t.index, rows)
	}
	if err != nil || j.node.Test == nil {
		return t, err
	}
	t.all = t.index
	if own < len(keys) {
		if t.all, err = j.newJoinIndex(j.node.Keys, keys[:own], rows.Len, nil); err == nil {
			t.nullable, err = j.newJoinIndex(j.node.Keys, keys[:own], rows.Len, func(row int) bool { return anyNull(keys[own:], row) })
		}
	}
	return t, err
}

func (t *joinTable) release() {
	t.index.release()
	for _, column := range t.rows.Columns {
		// Flat strings were given out as a dictionary, which later operators may still hold.
		if column.Layout != types.LayoutString || column.Dict != nil {
			column.Recycle()
		}
	}
}

func (x *joinIndex) release() {
	if x.table != nil {
		x.table.Release()
	}
	memory.Recycle(&x.starts)
	memory.Recycle(&x.members)
	for _, a := range x.alternatives {
		a.release()
	}
}

func anyNull(columns []*vector.Vector, row int) bool {
	return slices.ContainsFunc(columns, func(column *vector.Vector) bool { return column.IsNull(row) })
}

// newJoinIndex indexes those of n rows that are wanted, or all for nil, and can match.
func (e *execution) newJoinIndex(
	keys []plan.JoinKey,
	columns []*vector.Vector,
	n int,
	wanted func(row int) bool,
) (_ *joinIndex, err error) {
	x := &joinIndex{keys: len(keys)}
	count := n
	// numbers stays nil while each row's number is its own.
	var numbers []uint32
	if len(keys) > 0 {
		if x.table, numbers, err = hashtable.Index(e.ctx, columns, n, e.Threads); err != nil {
			return nil, err
		}
	} else if n != 1 {
		numbers = make([]uint32, n)
		count = 1
	}
	leaveOut := func(row int) {
		if numbers == nil {
			numbers = vector.Sequence(nil, 0, n)
		}
		numbers[row] = hashtable.Missing
	}
	for k, key := range keys {
		for row := range columns[k].Valid.Zeros(n) {
			if !key.NullsMatch {
				leaveOut(row)
			}
		}
	}
	for row := 0; wanted != nil && row < n; row++ {
		if !wanted(row) {
			leaveOut(row)
		}
	}
	if numbers != nil {
		x.bucket(numbers, count)
		memory.Recycle(&numbers)
	}
	return x, nil
}

func (x *joinIndex) empty() bool { return x.starts != nil && len(x.members) == 0 }

// bucket sorts the rows by their keys' numbers, by counting.
func (x *joinIndex) bucket(numbers []uint32, count int) {
	ends := memory.Make[uint32](count+2, count+2)
	for _, number := range numbers {
		if number != hashtable.Missing {
			ends[number+2]++
		}
	}
	for k := 2; k < len(ends); k++ {
		ends[k] += ends[k-1]
	}
	x.members = memory.Make[uint32](int(ends[count+1]), int(ends[count+1]))
	for row, number := range numbers {
		if number != hashtable.Missing {
			x.members[ends[number+1]] = uint32(row)
			ends[number+1]++
		}
	}
	x.starts = ends[:count+1]
}
