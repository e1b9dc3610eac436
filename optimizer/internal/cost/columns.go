package cost

import (
	"cmp"
	"math"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/stats"
)

// Values describes the values that a column's source has. Filters on other columns leave
// it as it is: they thin the values out, and do not narrow their range.
type Values struct {
	stats.ColumnEstimate
	origin origin
	// KeptRows, if not 0, is how many of a table's rows its filter leaves.
	KeptRows float64
}

// origin is the scan, grouping or other node that a column comes from.
type origin struct {
	// id is unique among the origins of one query. It is 0 where the origin is not known.
	id   int
	rows float64
}

func (est *Estimator) newOrigin(rows float64) origin {
	est.origins++
	return origin{id: est.origins, rows: rows}
}

// SourceRows is the size of the table or other node that the values come from, before any filter.
func (c *Values) SourceRows() float64 { return c.origin.rows }

// KeptDistinct is the most values that are left after the table's filter.
func (c *Values) KeptDistinct() float64 {
	if c.KeptRows == 0 {
		return c.Distinct
	}
	return min(c.Distinct, c.KeptRows)
}

// Selectivity estimates the share of rows that pass all the conditions.
func (est *Estimator) Selectivity(conditions []expr.Expr) float64 {
	return stats.Selectivity(conditions, func(column *expr.Column) *stats.ColumnEstimate {
		if known := est.columns[column.ID]; known != nil {
			return &known.ColumnEstimate
		}
		return nil
	})
}

func (est *Estimator) recordAssignments(list plan.Assignments) {
	for _, a := range list {
		est.columns[a.Column.ID] = est.ValuesOf(a.Expr)
	}
}

func (est *Estimator) recordUnique(columns []*expr.Column, rows float64) {
	from := est.newOrigin(rows)
	for _, column := range columns {
		values := stats.ColumnEstimate{Distinct: max(rows, 1), Width: unknownWidth}
		est.columns[column.ID] = &Values{ColumnEstimate: values, origin: from}
	}
}

// recordWindow takes each call to have another value for each row of a partition. A rank also runs from 1 to their number.
func (est *Estimator) recordWindow(n *plan.Window, rows float64) {
	partitions := est.distinctKeys(est.sampleOf(n.Input), rows, n.PartitionBy).count
	size := max(rows/max(partitions, 1), 1)
	est.recordUnique(n.Columns()[len(n.Input.Columns()):], size)
	for _, call := range n.Calls {
		if call.Function.Windowing.CountsFromFirstRow() {
			rank := est.columns[call.Column.ID]
			rank.Min = int64(1)
			rank.Max = int64(min(math.Ceil(size), math.MaxInt32))
		}
	}
}

func (est *Estimator) recordUnion(n *plan.Union, rows float64) {
	from := est.newOrigin(rows)
	for i, column := range n.Outputs {
		merged := &Values{origin: from}
		for _, branch := range n.Branches {
			values := est.ValuesOf(branch.Outputs[i])
			merged.Distinct = max(merged.Distinct, values.Distinct)
			merged.Width = max(merged.Width, values.Width)
		}
		merged.Distinct = max(merged.Distinct, float64(len(n.Branches)))
		est.columns[column.ID] = merged
	}
}

// coarsening is how many values are taken to fall together in a function such as date_trunc.
const coarsening = 30

// ValuesOf estimates the values of an expression from those of the columns that it reads.
func (est *Estimator) ValuesOf(value expr.Expr) *Values {
	result := &Values{ColumnEstimate: stats.ColumnEstimate{Distinct: 1, Width: unknownWidth}}
	switch e := value.(type) {
	case *expr.Column:
		if known := est.columns[e.ID]; known != nil {
			return known
		}
		result.Distinct = unknownDistinct
		result.origin.rows = MaxRows
		return result
	case *expr.Compare, *expr.And, *expr.Or, *expr.Not, *expr.IsNull, *expr.In:
		result.Distinct = 2
		return result
	case *expr.Case:
		for _, then := range e.Then {
			result.Distinct += est.ValuesOf(then).Distinct
		}
		return result
	}
	for _, child := range expr.Children(value) {
		values := est.ValuesOf(child)
		result.Distinct = max(result.Distinct, values.Distinct)
		if values.origin.rows > result.origin.rows {
			result.origin = values.origin
		}
	}
	if call, ok := value.(*expr.Call); ok && !call.Function.IsCast && !call.Function.IsOperator() {
		result.Distinct = min(result.Distinct, max(result.Distinct/coarsening, coarsening))
	}
	return result
}

// Groups estimates the distinct values of keys among so many rows.
func (est *Estimator) Groups(keys []expr.Expr, rows float64) float64 {
	if len(keys) == 0 {
		return 1
	}
	// Keys from one table have no more combinations than it has rows.
	byOrigin := map[origin]float64{}
	combinations := 1.0
	for _, key := range keys {
		values := est.ValuesOf(key)
		most := max(cmp.Or(values.KeptRows, values.origin.rows), values.KeptDistinct())
		before := max(byOrigin[values.origin], 1)
		byOrigin[values.origin] = min(before*values.KeptDistinct(), most)
		combinations *= byOrigin[values.origin] / before
	}
	return max(min(combinations, rows), min(rows, 1))
}
