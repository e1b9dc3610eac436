package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// fewestRowsForEachKept is how many rows a group must have, for each that is kept, to make dropping the others early pay.
const fewestRowsForEachKept = 4

// limitEachPartition serves a ranking of which only each partition's first rows are wanted. If a boundary cannot skip the
// other rows, the window drops them as they come.
func (o *boundaryPlacer) limitEachPartition(n *plan.Window) plan.Node {
	c := *n
	c.Input = o.readBestFirst(n.Input, n.OrderBy[0])
	limited := o.limitEachGroup(&c, n.PartitionBy, n.OrderBy, n.Limit)
	if _, hasBoundary := plan.Inputs(limited)[0].(*plan.KeyLimit); hasBoundary || n.KeepsFirstRows() {
		return limited
	}
	rows := o.rowsOf(n.Input)
	if kept := o.estimator.Groups(n.PartitionBy, rows) * float64(n.Limit); kept*fewestRowsForEachKept <= rows {
		c.FewKept = int64(kept)
	}
	return &c
}

// readBestFirst has a table that is partitioned or sorted by a key read in that order. It serves a ranking that drops each
// row which earlier ones have beaten: were the oldest read first, the latest rows of each group would beat none.
func (o *optimizer) readBestFirst(node plan.Node, key expr.SortKey) plan.Node {
	if !o.query.TopKPruning || !o.followsLayout(node, key.Expr) {
		return node
	}
	switch n := node.(type) {
	case *plan.Scan:
		key = o.byItsColumn(key)
		if column, isColumn := key.Expr.(*expr.Column); isColumn && cost.IsLaidOutBy(n, column) {
			c := *n
			c.BestFirst = []expr.SortKey{{Expr: column, Descending: key.Descending}}
			return &c
		}
	case *plan.Project:
		key = rewrite.SubstituteKeys([]expr.SortKey{key}, n.Outputs.Definitions())[0]
		return plan.WithInputs(n, o.readBestFirst(n.Input, key))
	case *plan.Filter:
		return plan.WithInputs(n, o.readBestFirst(n.Input, key))
	case *plan.Join:
		if !n.BuildLeft {
			return plan.WithInputs(n, o.readBestFirst(n.Left, key), n.Right)
		}
	}
	return node
}
