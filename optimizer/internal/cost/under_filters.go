package cost

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/stats"
)

// A node's estimate is of the rows that it gives by itself, so that it does not depend on the joins above. Their filters
// reach the scans under it, however, and it then gives fewer. This file estimates those.

// Filters are the join filters that are in force.
type Filters []published

type published struct {
	id int32
	// probe is the key that it applies to, in the probe side of its join.
	probe expr.Expr
	keys  distinctKeys
	// limit is set instead for a bound, which the values that pass are in relation op to.
	limit *expr.Const
	op    function.Comparison
}

// Publish returns the filters that are in force on a join's probe side, given those that are on the join.
func (est *Estimator) Publish(n *plan.Join, filters Filters) Filters {
	if len(n.Bounds) == 0 && !slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool { return key.Filter != 0 }) {
		return filters
	}
	_, build := n.Sides()
	built, rows := est.thinned(build, filters)
	for _, key := range n.Keys {
		if key.Filter != 0 {
			probeKey, buildKey := key.Sides(n.BuildLeft)
			keys := est.distinctKeys(built, rows, []expr.Expr{buildKey})
			filters = append(slices.Clip(filters), published{id: key.Filter, probe: probeKey, keys: keys})
		}
	}
	if built == nil {
		return filters
	}
	for _, bound := range n.Bounds {
		isUpper := bound.Op == function.Less || bound.Op == function.LessOrEqual
		if value := built.First(expr.SortKey{Expr: bound.Build, Descending: isUpper}); value != nil {
			limit := &expr.Const{T: bound.Build.Type(), Value: value}
			filters = append(slices.Clip(filters), published{id: bound.Filter, limit: limit, op: bound.Op})
		}
	}
	return filters
}

// RowsUnder estimates the rows that a tree gives under some filters.
func (est *Estimator) RowsUnder(node plan.Node, filters Filters) float64 {
	if !slices.ContainsFunc(filters, func(filter published) bool { return filteredColumn(node, filter.id) != nil }) {
		return est.Estimate(node).Rows
	}
	_, rows := est.thinned(node, filters)
	return rows
}

// thinned is RowsUnder with a sample of the rows, which may be nil.
func (est *Estimator) thinned(node plan.Node, filters Filters) (*stats.Sampled, float64) {
	sample := est.sampleOf(node)
	rows := est.Estimate(node).Rows
	for _, filter := range filters {
		column := filteredColumn(node, filter.id)
		if column == nil {
			continue
		}
		if filter.limit != nil {
			if sample != nil && sample.Has(column) {
				sample, rows = sample.Filter([]expr.Expr{&expr.Compare{Op: filter.op, Left: column, Right: filter.limit}}, est.Selectivity)
			}
			continue
		}
		if sample != nil && !sample.Has(column) && sample.Has(filter.probe) {
			column = filter.probe
		}
		sample, rows = est.among(sample, rows, []expr.Expr{column}, filter.keys).rowsThat(true)
	}
	return sample, max(rows, min(est.Estimate(node).Rows, 1))
}

// recordRunningRows stores the rows that each node of a tree is expected to give when it runs. A scan's are counted
// before its join filters.
func (est *Estimator) recordRunningRows(node plan.Node, filters Filters, rows map[plan.Node]float64) {
	if _, isScan := node.(*plan.Scan); isScan {
		filters = nil
	}
	rows[node] = est.RowsUnder(node, filters)
	if n, isJoin := node.(*plan.Join); isJoin {
		probe, build := n.AsStarted().Sides()
		onProbe := est.Publish(n.AsStarted(), filters)
		est.recordRunningRows(build, filters, rows)
		est.recordRunningRows(probe, onProbe, rows)
		// A scalar subquery's join publishes bounds for the filter above it, and so drops rows that it would keep by itself.
		if n.Kind == plan.Single {
			rows[n] = est.RowsUnder(n, onProbe)
		}
		return
	}
	for _, input := range plan.Inputs(node) {
		est.recordRunningRows(input, filters, rows)
	}
}

// filteredColumn returns a column, or an expression of one, to which a scan in the tree applies a filter, or nil. It takes
// the leftmost, as an outer join may pad the others with NULLs.
func filteredColumn(root plan.Node, id int32) (column expr.Expr) {
	plan.Walk(root, func(node plan.Node) {
		if scan, isScan := node.(*plan.Scan); isScan {
			for _, use := range scan.JoinFilters {
				if use.ID == id && column == nil {
					column = use.Tested()
				}
			}
		}
	})
	return column
}
