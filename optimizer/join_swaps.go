package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

const (
	// A build side of fewer rows than leastSwapped is built in no time, whatever probes it.
	leastSwapped = 1 << 13
	// A join starts swapped if its build side is expected to be swapRatio times its probe side.
	swapRatio = 2
)

// allowSwaps lets joins exchange their sides while they run. filters are those that the joins above will publish.
//
// Any join may find that its finished build side is far larger than its probe side can be. In a written order, the
// estimates may already say so. That join starts swapped, and its filters go the other way:
//
//	Inner d.id = f.day              Inner d.id = f.day, swapped → #1
//	  probe: Scan d           ⇒       probe: Scan d
//	  build: Scan f                   build: Scan f, day ← #1
//
// So a selective table thins all the others of a join graph, wherever it stands among them.
func (o *optimizer) allowSwaps(node plan.Node, filters cost.Filters) plan.Node {
	n, isJoin := node.(*plan.Join)
	if !isJoin {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return o.allowSwaps(input, filters) })
	}
	c := *n
	if canSwap(n) && !o.query.JoinReorder && o.buildsTooMuch(n, filters) {
		swapped := o.placeJoinFilters(n.Swapped()).(*plan.Join)
		c.Left = swapped.Left
		c.Right = swapped.Right
		c.Swap = new(swapped.AsSwap())
	}
	running := c.AsStarted()
	probe, build := running.Sides()
	if canSwap(n) {
		c.MostProbeRows = o.mostRows(probe)
	}
	probeFilters := filters
	if !o.query.JoinReorder && rewrite.HasJoin(probe) {
		probeFilters = o.estimator.Publish(running, filters)
	}
	c.Left = o.allowSwaps(probe, probeFilters)
	c.Right = o.allowSwaps(build, filters)
	if running.BuildLeft {
		c.Left, c.Right = c.Right, c.Left
	}
	return &c
}

// canSwap reports whether a join may exchange its sides for good. A boundary needs its scan to stay on the probe side.
func canSwap(n *plan.Join) bool {
	probe, _ := n.Sides()
	isBounded := false
	plan.Walk(probe, func(node plan.Node) {
		scan, isScan := node.(*plan.Scan)
		isBounded = isBounded || isScan && (scan.TopK != nil || scan.Limit != 0)
	})
	return !isBounded && hasSwappableSides(n)
}

// hasSwappableSides reports whether either side of a join may build. A condition on the probe side alone is tested before
// its rows are matched, so one that can fail would then fail for more rows.
func hasSwappableSides(n *plan.Join) bool {
	return !n.Dependent && len(n.Keys) > 0 && slices.Contains([]plan.JoinKind{plan.Inner, plan.Left, plan.Semi, plan.Anti}, n.Kind) &&
		rewrite.All(n.Conditions, rewrite.IsHarmless) && !plan.IsVolatile(n)
}

func (o *optimizer) buildsTooMuch(n *plan.Join, filters cost.Filters) bool {
	probe, build := n.Sides()
	built := o.estimator.RowsUnder(build, filters)
	return built >= leastSwapped && built > swapRatio*o.estimator.RowsUnder(probe, filters)
}

// gainsMoreBySwapping reports whether a join in a written order should do without a boundary on a sort key, so that it can
// start swapped. That is so if it would build far more rows than the whole table has that the boundary could cut short.
func (o *optimizer) gainsMoreBySwapping(n *plan.Join, key expr.Expr) bool {
	if o.query.JoinReorder || !o.query.JoinFilters || !canSwap(n) || !o.buildsTooMuch(n, nil) {
		return false
	}
	_, build := n.Sides()
	return o.estimator.Estimate(build).Rows > swapRatio*o.estimator.ValuesOf(key).SourceRows()
}

// mostRows returns a cautious estimate of a tree's rows, or 0 if there is none. It takes no join or grouping to give
// fewer rows than it reads, as that is where estimates go wrong.
func (o *optimizer) mostRows(node plan.Node) (rows float64) {
	switch n := node.(type) {
	case *plan.Scan:
		return max(o.estimator.Estimate(n).Rows, 1)
	case *plan.Join:
		rows = n.Rows
		if n.Rows == 0 {
			return 0
		}
	case *plan.Filter, *plan.Project, *plan.Aggregate:
	default:
		return 0
	}
	for _, input := range plan.Inputs(node) {
		below := o.mostRows(input)
		if below == 0 {
			return 0
		}
		rows = max(rows, below)
	}
	return rows
}
