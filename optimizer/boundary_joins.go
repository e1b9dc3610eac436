package optimizer

import (
	"math"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// A join tries its first rows only if its build side is expected to have firstRowsRatio times as many.
const firstRowsRatio = 8

// withFirstRows lets a join under a boundary start with only the first rows of its probe side. Those are built, and their
// keys filter the build side, of which the query may need just a few rows.
//
//	TopN o.ts → #1                    TopN o.ts → #1
//	  Inner                     ⇒       Inner, first 700 by o.ts → #2
//	    probe: Scan o ← #1                probe: Scan o ← #1
//	    build: Scan c                     build: Scan c, id ← #2
//
// It returns the join as it is where that is not expected to pay, or could change the result.
func (p *placement) withFirstRows(n *plan.Join, keys []expr.SortKey) *plan.Join {
	keys = leadingKeys(keys, func(key expr.Expr) bool { return !rewrite.MayFailOrOverflow(key) })
	if !p.query.JoinFilters || len(keys) == 0 || n.BuildLeft || n.Kind == plan.Left ||
		!hasSwappableSides(n) || !rewrite.IsRepeatable(n) {
		return n
	}
	built := p.rowsOf(n.Right)
	if built < leastSwapped || p.countsKeys && (p.hasDistinctRows == nil || !p.hasDistinctRows()) {
		return n
	}
	count := p.rowsNeeded()
	if count*firstRowsRatio > built || count > plan.MaxKeyLimit || p.estimator.GuessesGroups(n.Right) {
		return n
	}
	swapped := p.placeJoinFilters(n.Swapped()).(*plan.Join)
	if swapped.Right == n.Right {
		return n
	}
	c := *n
	c.Right = swapped.Right
	c.FirstRows = &plan.JoinFirstRows{Keys: keys, Count: int64(count), Most: int64(built / 2), Boundary: p.id, Swap: swapped.AsSwap()}
	return &c
}

// hasManyGroups returns a test of whether a KeyLimit's groups are far more than it counts.
func (p *placement) hasManyGroups(input plan.Node, limit plan.KeyLimit) func() bool {
	return func() bool {
		return p.estimator.Groups(limit.Groups, p.rowsOf(input)) >= float64(limit.Count)*groupsPerWinner
	}
}

// enter notes that the descent is below a node that may drop rows, until leave is called.
func (p *placement) enter(node plan.Node) (leave func()) {
	p.thinning = append(p.thinning, node)
	return func() { p.thinning = p.thinning[:len(p.thinning)-1] }
}

// rowsNeeded estimates how many first rows must go into the nodes that were entered, for the boundary to find its own.
func (p *placement) rowsNeeded() float64 {
	// The margin covers chance, at three standard deviations, and estimates that are half too high.
	const deviations, least, misestimate = 3, 4, 1.5
	rows := (float64(p.count) + deviations*math.Sqrt(float64(p.count)) + least) * misestimate
	for _, node := range p.thinning {
		rows *= max(p.rowsOf(plan.Inputs(node)[0])/p.rowsOf(node), 1)
	}
	return math.Ceil(rows)
}
