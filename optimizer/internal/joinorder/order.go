package joinorder

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Options say which optimizations the search may make or count on.
type Options struct {
	// Reorder allows any order. Without it, joins are given their keys, and stay as written but for needless cross joins.
	Reorder bool
	// JoinFilters says that a build side will filter the scans of its probe side, which makes those cheaper.
	JoinFilters bool
	// TopK says that a TopN's boundary will cut short a scan on the probe side.
	TopK bool
}

// Order chooses the order of each tree of joins in a plan, and each join's keys and build side. If the result
// is costly, it chooses again by estimates that are measured on samples.
func Order(rewriter *rewrite.Rewriter, estimator *cost.Estimator, options Options, root plan.Node) plan.Node {
	o := &orderer{Rewriter: rewriter, Options: options, estimator: estimator}
	ordered := o.orderJoins(root, nil)
	if estimator.StartMeasuring(ordered) {
		return o.orderJoins(root, nil)
	}
	return ordered
}

// orderer is the state of one call of Order.
type orderer struct {
	*rewrite.Rewriter
	Options
	estimator *cost.Estimator
}

// topKGoal says that only the first rows in the order of a column are wanted.
type topKGoal struct {
	column expr.ColumnID
	rows   float64
}

// goalFor returns the goal of sorting by a value, or nil if no scan could use it.
func (o *orderer) goalFor(value expr.Expr, rows float64) *topKGoal {
	if column := o.OrderedBy(value); column != nil && o.TopK {
		return &topKGoal{column.ID, rows}
	}
	return nil
}

// orderJoins is Order for a tree of which only some first rows may be wanted. wanted is nil if all are.
func (o *orderer) orderJoins(node plan.Node, wanted *topKGoal) plan.Node {
	through := func(list plan.Assignments) *topKGoal {
		if wanted != nil && list.Definitions()[wanted.column] != nil {
			return o.goalFor(list.Definitions()[wanted.column], wanted.rows)
		}
		return nil
	}
	switch n := node.(type) {
	case *plan.Join:
		if o.Reorder && rewrite.IsReorderable(n) {
			return o.reorder(n, wanted)
		}
		if connected := putOffCrossJoins(n); connected != nil {
			return o.orderJoins(connected, wanted)
		}
		c := *n
		c.Left, c.Right = o.orderJoins(n.Left, wanted), o.orderJoins(n.Right, nil)
		c.BuildLeft = o.Reorder && n.Kind == plan.Full && o.estimator.Estimate(c.Left).Rows < o.estimator.Estimate(c.Right).Rows
		return rewrite.FinishJoin(&c)
	case *plan.With:
		c := *n
		c.Definition.Input = o.orderJoins(n.Definition.Input, nil)
		o.estimator.DefineCTE(n.ID, c.Definition)
		c.Body = o.orderJoins(n.Body, wanted)
		return &c
	case *plan.Recursive:
		o.estimator.DefineCTE(n.ID, n.Anchor)
		wanted = nil
	case *plan.Filter:
		if o.Reorder && isJoinTree(n) {
			return o.reorder(n, wanted)
		}
	case *plan.TopN:
		wanted = o.goalFor(n.Keys[0].Expr, float64(n.Count+n.Offset))
	case *plan.Project:
		wanted = through(n.Outputs)
	case *plan.Aggregate:
		wanted = through(n.Keys)
	default:
		if !plan.IsHiding(n) {
			wanted = nil
		}
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return o.orderJoins(input, wanted) })
}

func (o *orderer) reorder(n plan.Node, wanted *topKGoal) plan.Node {
	g := &joinGraph{orderer: o, owner: map[expr.ColumnID]int{}, Flattened: rewrite.NewFlattened()}
	g.collect(n, 0)
	for _, l := range g.leaves {
		l.node = o.orderJoins(l.node, nil)
		o.estimator.Estimate(l.node)
	}
	g.measures = !g.endsEarly(wanted)
	g.analyze()
	best := (&joinSearch{joinGraph: g}).run()
	if wanted != nil {
		if alternative := g.bestDrivenBy(wanted, best.rows); alternative != nil && alternative.cost < best.cost {
			best = alternative
		}
	}
	var outputs plan.Assignments
	for _, column := range n.Columns() {
		outputs = append(outputs, plan.Assignment{Column: column, Expr: g.Value(column)})
	}
	return &plan.Project{Input: g.toPlan(best), Outputs: outputs}
}

// endsEarly reports whether a boundary is likely to end the query in less time than measuring its joins would take.
func (g *joinGraph) endsEarly(wanted *topKGoal) bool {
	if wanted == nil {
		return false
	}
	column, isColumn := g.Value(&expr.Column{ID: wanted.column}).(*expr.Column)
	return isColumn && slices.ContainsFunc(g.leaves, func(l *leaf) bool { return cost.IsLaidOutBy(l.node, column) })
}

// leastShare is the part of a table that a Top-K query is taken to read at the least.
const leastShare = 0.01

// bestDrivenBy returns the best order in which the sorted table probes every join, so that a boundary
// reaches it. It is nil if there is none.
func (g *joinGraph) bestDrivenBy(wanted *topKGoal, rows float64) *joinTree {
	key := g.Value(&expr.Column{ID: wanted.column})
	sorted := g.leavesOf(key)
	if sorted == 0 || !sorted.isSingle() || g.leaves[sorted.first()].attach != nil {
		return nil
	}
	// The first batch passes every join before there is a boundary, so a small table gains nothing by probing.
	firstBatch := vector.DefaultBatchSize / max(g.estimator.ValuesOf(key).SourceRows(), 1)
	share := max(leastShare+wanted.rows/max(rows, 1), firstBatch)
	return (&joinSearch{joinGraph: g, driver: sorted, share: min(share, 1)}).run()
}

// toPlan turns a tree into nodes, with each condition at the lowest join that has its columns.
func (g *joinGraph) toPlan(t *joinTree) plan.Node {
	var conditions []expr.Expr
	for _, p := range g.predicates {
		applied := func(part *joinTree) bool {
			return part != nil && part.set.contains(p.leaves) && g.attachedLeaf(part) == nil
		}
		if t.set.contains(p.leaves) && !applied(t.probe) && !applied(t.build) {
			conditions = append(conditions, p.condition)
		}
	}
	if t.probe == nil {
		return plan.Where(g.leaves[t.set.first()].node, conditions...)
	}
	left, right := t.probe, t.build
	if g.attachedLeaf(left) != nil {
		left, right = right, left
	}
	if l := g.attachedLeaf(right); l != nil {
		join := *l.attach
		join.Left = g.toPlan(left)
		join.Right = l.node
		join.BuildLeft = left == t.build
		return plan.Where(g.finish(&join, t, left, nil), conditions...)
	}
	var equalities []expr.Expr
	for _, class := range g.classes {
		a := slices.IndexFunc(class, func(m member) bool { return left.set.contains(1 << m.leaf) })
		b := slices.IndexFunc(class, func(m member) bool { return right.set.contains(1 << m.leaf) })
		if a >= 0 && b >= 0 {
			equalities = append(equalities, expr.Equals(class[a].value, class[b].value))
		}
	}
	join := &plan.Join{Kind: plan.Inner, Left: g.toPlan(left), Right: g.toPlan(right), Conditions: append(equalities, conditions...)}
	return g.finish(join, t, left, right)
}

// finish gives the join of a tree its keys and its rows. left and right are the trees of its inputs, of which right is
// nil for an attached leaf.
func (g *joinGraph) finish(n *plan.Join, t, left, right *joinTree) *plan.Join {
	rewrite.FinishJoin(n)
	if right != nil {
		// The inputs have been measured since the search, which changes what is expected of their join.
		n.Rows = t.rows * g.estimator.Estimate(n.Left).Rows / max(left.rows, 1) * g.estimator.Estimate(n.Right).Rows / max(right.rows, 1)
		n.Rows = min(max(n.Rows, min(t.rows, 1)), cost.MaxRows)
	}
	if g.measures {
		g.estimator.Measure(n)
	}
	return n
}
