package operators

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/hashtable"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/vector"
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
}

func (j *hashJoin) newJoinTable(rows *vector.Batch) *joinTable {
	keys := pick(rows, j.buildKeys)
	t := &joinTable{rows: rows, len: rows.Len, index: j.newJoinIndex(j.keys, keys, rows.Len, nil)}
	if own := len(j.node.Keys); j.node.Test != nil {
		t.all = t.index
		if own < len(keys) {
			t.all = j.newJoinIndex(j.node.Keys, keys[:own], rows.Len, nil)
			t.nullable = j.newJoinIndex(j.node.Keys, keys[:own], rows.Len, func(row int) bool { return anyNull(keys[own:], row) })
		}
	}
	return t
}

func anyNull(columns []*vector.Vector, row int) bool {
	return slices.ContainsFunc(columns, func(column *vector.Vector) bool { return column.IsNull(row) })
}

// newJoinIndex indexes those of n rows that are wanted, or all for nil, and can match. It is
// incomplete if the query has been canceled.
func (e *execution) newJoinIndex(keys []plan.JoinKey, columns []*vector.Vector, n int, wanted func(row int) bool) *joinIndex {
	x, numbers, count := &joinIndex{keys: len(keys)}, make([]uint32, n), 1
	if len(keys) > 0 {
		exprs := make([]expr.Expr, len(keys))
		for i, key := range keys {
			exprs[i] = key.Right
		}
		if x.table = hashtable.New(expr.Types(exprs)); n > 0 {
			x.table.InsertAll(e.ctx, columns, numbers)
		}
		count = x.table.Len()
	}
	unique := count == n
	for k, key := range keys {
		for row, null := range columns[k].Nulls {
			if null && !key.NullsMatch {
				numbers[row], unique = hashtable.Missing, false
			}
		}
	}
	for row := 0; wanted != nil && row < n; row++ {
		if !wanted(row) {
			numbers[row], unique = hashtable.Missing, false
		}
	}
	if !unique {
		x.bucket(numbers, count)
	}
	return x
}

func (x *joinIndex) empty() bool { return x.starts != nil && len(x.members) == 0 }

// bucket sorts the rows by their keys' numbers, by counting.
func (x *joinIndex) bucket(numbers []uint32, count int) {
	ends := make([]uint32, count+2)
	for _, number := range numbers {
		if number != hashtable.Missing {
			ends[number+2]++
		}
	}
	for k := 2; k < len(ends); k++ {
		ends[k] += ends[k-1]
	}
	x.members = make([]uint32, ends[count+1])
	for row, number := range numbers {
		if number != hashtable.Missing {
			x.members[ends[number+1]] = uint32(row)
			ends[number+1]++
		}
	}
	x.starts = ends[:count+1]
}
