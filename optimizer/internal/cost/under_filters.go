package cost

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/stats"
)

// A node's estimate is of the rows that it gives by itself, so that it does not depend on the joins above. Their filters
// reach the scans under it, however, and it then gives fewer. This file estimates those.

// published is a join filter that is in force.
type published struct {
	id int32
	// probe is the key that it applies to, in the probe side of its join.
	probe expr.Expr
	keys  distinctKeys
}

// thinning is one pass over a plan whose join filters have been placed.
type thinning struct {
	*Estimator
	// rows has the result for each node.
	rows map[plan.Node]float64
}

// underFilters returns the rows that each node is expected to give when the plan runs.
func (est *Estimator) underFilters(root plan.Node) map[plan.Node]float64 {
	t := thinning{Estimator: est, rows: map[plan.Node]float64{}}
	t.visit(root, nil)
	return t.rows
}

// visit records the rows of a tree, and returns a sample of them or nil.
func (t thinning) visit(node plan.Node, filters []published) *stats.Sampled {
	sample := t.sampleOf(node)
	rows := t.Estimate(node).Rows
	for _, filter := range filters {
		column := filteredColumn(node, filter.id)
		if column == nil {
			continue
		}
		if sample != nil && !sample.Has(column) && sample.Has(filter.probe) {
			column = filter.probe
		}
		sample, rows = t.among(sample, rows, []expr.Expr{column}, filter.keys, true)
	}
	t.rows[node] = max(rows, min(t.Estimate(node).Rows, 1))
	if n, isJoin := node.(*plan.Join); isJoin {
		t.visitSides(n, filters)
		return sample
	}
	for _, input := range plan.Inputs(node) {
		t.visit(input, filters)
	}
	return sample
}

func (t thinning) visitSides(n *plan.Join, filters []published) {
	probe, build := n.Sides()
	built := t.visit(build, filters)
	for _, key := range n.Keys {
		if key.Filter != 0 {
			probeKey, buildKey := key.Sides(n.BuildLeft)
			keys := t.distinctKeys(built, t.rows[build], []expr.Expr{buildKey})
			filters = append(slices.Clip(filters), published{id: key.Filter, probe: probeKey, keys: keys})
		}
	}
	t.visit(probe, filters)
}

// filteredColumn returns a column to which a scan in the tree applies a filter, or nil.
func filteredColumn(root plan.Node, id int32) (column expr.Expr) {
	plan.Walk(root, func(node plan.Node) {
		if scan, isScan := node.(*plan.Scan); isScan {
			for _, use := range scan.JoinFilters {
				if use.ID == id {
					column = use.Column
				}
			}
		}
	})
	return column
}
