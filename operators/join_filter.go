package operators

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// joinFilter gives what a scan's column must pass to have a chance of a match on the build side.
type joinFilter func(column *expr.Column) []expr.Expr

// fewValues is the longest list that is worth testing against each zone's bounds and bloom filter.
const fewValues = 64

func (j *hashJoin) publishFilters(rows *vector.Batch) error {
	for k, key := range j.node.Keys {
		// A filter drops the rows whose key is NULL, so there is none if those have a match.
		if key.Filter == 0 || key.NullsMatch && rows.Columns[j.buildKeys[k]].NullCount() > 0 {
			continue
		}
		filter, err := inPasses(j.execution, rows.Len, func() (joinFilter, error) { return amongValues(rows.Columns[j.buildKeys[k]]), nil })
		if err != nil {
			return err
		}
		j.filters[key.Filter] = filter
	}
	for _, bound := range j.node.Bounds {
		// The join itself decides whether a row that fails here is ever looked at.
		values, err := eval.Compile(bound.Build, j.build.layout, j.Env).Eval(rows, nil)
		if err != nil {
			continue
		}
		limit, high := extremes(values)
		if bound.Op == function.Less || bound.Op == function.LessOrEqual {
			limit = high
		}
		j.filters[bound.Filter] = func(column *expr.Column) []expr.Expr { return []expr.Expr{compared(column, bound.Op, limit)} }
	}
	if rows.Len > 0 && rows.Len <= plan.MaxCheckedRows {
		for _, check := range j.node.Checks {
			j.filters[check.Filter] = j.checkAgainst(check, rows)
		}
	}
	return nil
}

// checkAgainst puts the values of each build row into a check's condition.
func (j *hashJoin) checkAgainst(check plan.JoinCheck, rows *vector.Batch) joinFilter {
	terms := make([]expr.Expr, rows.Len)
	read := expr.Columns(check.Condition)
	for row := range terms {
		values := map[expr.ColumnID]expr.Expr{}
		for i, column := range j.build.layout[:j.build.own] {
			if read.Has(column.ID) {
				values[column.ID] = &expr.Const{Value: rows.Columns[i].Value(row), T: column.T}
			}
		}
		terms[row] = expr.Substitute(check.Condition, values)
	}
	condition := expr.AnyOf(terms...)
	if check.RejectsMatches {
		condition = &expr.Not{Arg: expr.IsTrue(condition)}
	}
	return func(column *expr.Column) []expr.Expr {
		return []expr.Expr{expr.Substitute(condition, map[expr.ColumnID]expr.Expr{check.Column.ID: column})}
	}
}

func (j *hashJoin) withdrawFilters() {
	for _, id := range filtersOf(j.node) {
		delete(j.filters, id)
	}
}

// filtersOf returns the ids under which a join publishes.
func filtersOf(n *plan.Join) (ids []int32) {
	for _, key := range n.Keys {
		ids = append(ids, key.Filter)
	}
	for _, bound := range n.Bounds {
		ids = append(ids, bound.Filter)
	}
	for _, check := range n.Checks {
		ids = append(ids, check.Filter)
	}
	return ids
}

func compared(column *expr.Column, op function.Comparison, value any) expr.Expr {
	if value == nil {
		return expr.False
	}
	return &expr.Compare{Op: op, Left: column, Right: &expr.Const{Value: value, T: column.T}}
}

func amongValues(keys *vector.Vector) joinFilter {
	if keys.Len <= fewValues {
		var few []any
		for row := range keys.Len {
			if !keys.IsNull(row) {
				few = append(few, keys.Value(row))
			}
		}
		return func(column *expr.Column) []expr.Expr { return []expr.Expr{expr.InValues(column, few)} }
	}
	var set *hashtable.Filter
	if keys.Layout == types.LayoutInt || keys.Type.BytewiseOrder() {
		set = hashtable.NewFilter(keys)
		if set.IsRange() {
			set = nil
		}
	}
	low, high := extremes(keys)
	return func(column *expr.Column) []expr.Expr {
		conditions := []expr.Expr{compared(column, function.GreaterOrEqual, low), compared(column, function.LessOrEqual, high)}
		if set != nil {
			conditions = append(conditions, &expr.MayMatch{Arg: column, Keys: set})
		}
		return conditions
	}
}

// extremes returns the least and the greatest value, which are nil if all are NULL.
func extremes(v *vector.Vector) (least, greatest any) {
	if v.Layout == types.LayoutInt {
		if low, high := vector.Bounds(v.Ints[:v.Len], v.Valid); low <= high {
			return low, high
		}
		return nil, nil
	}
	low, high := -1, -1
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case low < 0:
			low, high = row, row
		case vector.CompareRows(v, row, v, low) < 0:
			low = row
		case vector.CompareRows(v, row, v, high) > 0:
			high = row
		}
	}
	if low < 0 {
		return nil, nil
	}
	return v.Value(low), v.Value(high)
}
