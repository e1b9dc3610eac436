package operators

import (
	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/hashtable"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// joinFilter is what the probe side's scans are told about one key of a build side.
type joinFilter struct {
	// few lists the values if they are few. Otherwise they lie from low to high, and perhaps in set.
	few       []any
	low, high any
	set       *hashtable.Filter
}

// fewValues is the longest list that is worth testing against each zone's bounds and bloom filter.
const fewValues = 64

func (j *hashJoin) publishFilters(rows *vector.Batch) {
	for k, key := range j.node.Keys {
		if key.Filter != 0 {
			j.filters[key.Filter] = newJoinFilter(rows.Columns[j.buildKeys[k]])
		}
	}
}

func newJoinFilter(keys *vector.Vector) *joinFilter {
	f, low, high := &joinFilter{}, -1, -1
	if keys.Len <= fewValues {
		for row := range keys.Len {
			if !keys.IsNull(row) {
				f.few = append(f.few, keys.Value(row))
			}
		}
		return f
	}
	if keys.Layout == types.LayoutInt && keys.Nulls == nil {
		least, greatest := keys.Ints[0], keys.Ints[0]
		for _, value := range keys.Ints {
			least, greatest = min(least, value), max(greatest, value)
		}
		return &joinFilter{low: least, high: greatest, set: hashtable.NewFilter(keys)}
	}
	for row := range keys.Len {
		switch {
		case keys.IsNull(row):
		case low < 0:
			low, high = row, row
		case vector.CompareRows(keys, row, keys, low) < 0:
			low = row
		case vector.CompareRows(keys, row, keys, high) > 0:
			high = row
		}
	}
	if low >= 0 {
		if f.low, f.high = keys.Value(low), keys.Value(high); keys.Layout == types.LayoutInt || keys.Type.BytewiseOrder() {
			f.set = hashtable.NewFilter(keys)
		}
	}
	return f
}

// conditions returns what a column's value must pass to have a chance of a match.
func (f *joinFilter) conditions(column *expr.Column) []expr.Expr {
	if f.low == nil {
		return []expr.Expr{expr.InValues(column, append([]any(nil), f.few...))}
	}
	conditions := []expr.Expr{
		&expr.Compare{Op: function.GreaterOrEqual, Left: column, Right: &expr.Const{Value: f.low, T: column.T}},
		&expr.Compare{Op: function.LessOrEqual, Left: column, Right: &expr.Const{Value: f.high, T: column.T}},
	}
	if f.set != nil {
		conditions = append(conditions, &expr.MayMatch{Arg: column, Keys: f.set})
	}
	return conditions
}
