package optimizer

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// goal says that only the first rows in the order of a column are wanted.
type goal struct {
	column expr.ColumnID
	rows   float64
}

// goalFor returns the goal of sorting by a value, or nil if no scan could use it.
func (o *optimizer) goalFor(value expr.Expr, rows float64) *goal {
	if column := o.orderedBy(value); column != nil && o.TopKPruning {
		return &goal{column.ID, rows}
	}
	return nil
}

// orderJoins chooses the order of each tree of joins, and each join's keys and build side.
func (o *optimizer) orderJoins(node plan.Node, wanted *goal) plan.Node {
	through := func(list plan.Assignments) *goal {
		if wanted != nil && list.Definitions()[wanted.column] != nil {
			return o.goalFor(list.Definitions()[wanted.column], wanted.rows)
		}
		return nil
	}
	switch n := node.(type) {
	case *plan.Join:
		if o.JoinReorder && reorderable(n) {
			return o.reorder(n, wanted)
		}
		c := *n
		c.Left, c.Right = o.orderJoins(n.Left, wanted), o.orderJoins(n.Right, nil)
		c.BuildLeft = o.JoinReorder && n.Kind == plan.Full && o.estimate(c.Left).Rows < o.estimate(c.Right).Rows
		return keyed(&c)
	case *plan.With:
		c := *n
		c.Definition.Input = o.orderJoins(n.Definition.Input, nil)
		o.definitions[n.ID] = c.Definition
		c.Body = o.orderJoins(n.Body, wanted)
		return &c
	case *plan.Recursive:
		o.definitions[n.ID], wanted = n.Anchor, nil
	case *plan.Filter:
		if o.JoinReorder && joinsBelow(n) {
			return o.reorder(n, wanted)
		}
	case *plan.TopN:
		wanted = o.goalFor(n.Keys[0].Expr, float64(n.Count+n.Offset))
	case *plan.Project:
		wanted = through(n.Outputs)
	case *plan.Aggregate:
		wanted = through(n.Keys)
	default:
		wanted = nil
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return o.orderJoins(input, wanted) })
}

func (o *optimizer) reorder(n plan.Node, wanted *goal) plan.Node {
	g := &joinGraph{optimizer: o, owner: map[expr.ColumnID]int{}, flattened: newFlattened()}
	g.collect(n, 0)
	for _, l := range g.leaves {
		l.node = o.orderJoins(l.node, nil)
		o.estimate(l.node)
	}
	g.analyze()
	best := (&joinSearch{joinGraph: g}).run()
	if wanted != nil {
		if alternative := g.drivenBy(wanted, best.rows); alternative != nil && alternative.cost < best.cost {
			best = alternative
		}
	}
	var outputs plan.Assignments
	for _, column := range n.Columns() {
		outputs = append(outputs, plan.Assignment{Column: column, Expr: g.value(column)})
	}
	return &plan.Project{Input: g.build(best), Outputs: outputs}
}

// leastShare is the part of a table that a Top-K query is taken to read at the least.
const leastShare = 0.01

// drivenBy returns the best order in which the sorted table probes every join, so that a boundary
// reaches it. It is nil if there is none.
func (g *joinGraph) drivenBy(wanted *goal, rows float64) *joinTree {
	sorted := g.leavesOf(g.value(&expr.Column{ID: wanted.column}))
	if sorted == 0 || !sorted.single() || g.leaves[sorted.first()].attach != nil {
		return nil
	}
	return (&joinSearch{joinGraph: g, driver: sorted, share: min(leastShare+wanted.rows/max(rows, 1), 1)}).run()
}

// joinTree is one way to join a set of leaves.
type joinTree struct {
	set          leafSet
	probe, build *joinTree
	rows, cost   float64
	// reducible is the part of the cost that a join filter would save, if it dropped every row.
	reducible float64
	// largest is the rows of its largest leaf.
	largest          float64
	neighbors, keyed leafSet
}

// joinSearch finds the cheapest tree.
type joinSearch struct {
	*joinGraph
	// driver, if not empty, must be on the probe side throughout, and only a share of it is read.
	driver leafSet
	share  float64
}

// exhaustiveLeaves is the most leaves whose every connected order is tried.
const exhaustiveLeaves = 12

// filteredScanShare is what a scan still costs under a join filter that drops every row.
const filteredScanShare = 0.5

func (s *joinSearch) run() *joinTree {
	trees := make([]*joinTree, len(s.leaves))
	for i, l := range s.leaves {
		e := s.estimate(l.node)
		trees[i] = &joinTree{set: 1 << i, rows: e.Rows, largest: e.Rows, cost: e.Cost, neighbors: l.neighbors, keyed: l.keyed}
		if s.JoinFilters {
			trees[i].reducible = e.Cost - filteredScanShare*e.scans
		}
		if l.attach == nil {
			trees[i].rows = s.rows(1 << i)
		}
		if trees[i].set == s.driver {
			trees[i].cost, trees[i].reducible = e.Cost*s.share, 0
		}
	}
	if len(trees) <= exhaustiveLeaves {
		if best := s.exhaustive(trees); best != nil {
			return best
		}
	}
	return s.greedy(trees)
}

// exhaustive is dynamic programming over the connected sets. It returns nil if all are not one.
func (s *joinSearch) exhaustive(leaves []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(leaves))
	for _, tree := range leaves {
		best[tree.set] = tree
	}
	for set := leafSet(3); int(set) < len(best); set++ {
		candidate := joinTree{set: set, rows: -1, cost: math.Inf(1)}
		lowest := set & -set
		for part := set &^ lowest; part != 0; part = (part - 1) & set &^ lowest {
			if a, b := best[part], best[set&^part]; a != nil && b != nil && a.neighbors&b.set != 0 {
				s.try(&candidate, a, b)
			}
		}
		if candidate.probe != nil {
			found := candidate
			best[set] = &found
		}
	}
	return best[len(best)-1]
}

// greedy keeps joining the two trees that give the fewest rows, related ones before any others.
func (s *joinSearch) greedy(trees []*joinTree) *joinTree {
	tried := map[[2]*joinTree]*joinTree{}
	for len(trees) > 1 {
		var best *joinTree
		for _, related := range []bool{true, false} {
			for i, a := range trees {
				for _, b := range trees[:i] {
					if related != (a.neighbors&b.set != 0) {
						continue
					}
					candidate := tried[[2]*joinTree{a, b}]
					if candidate == nil {
						candidate = &joinTree{set: a.set | b.set, rows: -1, cost: math.Inf(1)}
						s.try(candidate, a, b)
						tried[[2]*joinTree{a, b}] = candidate
					}
					if candidate.probe != nil && (best == nil || candidate.rows < best.rows || candidate.rows == best.rows && candidate.cost < best.cost) {
						best = candidate
					}
				}
			}
			if best != nil {
				break
			}
		}
		if best == nil {
			return nil
		}
		trees = append(slices.DeleteFunc(trees, func(t *joinTree) bool { return best.set.holds(t.set) }), best)
	}
	return trees[0]
}

func (g *joinGraph) attached(t *joinTree) *leaf {
	if l := g.leaves[t.set.first()]; t.probe == nil && l.attach != nil {
		return l
	}
	return nil
}

// try makes candidate the join of a and b, either way round, if that is valid and cheaper.
func (s *joinSearch) try(candidate, a, b *joinTree) {
	if s.attached(a) != nil {
		a, b = b, a
	}
	l := s.attached(b)
	if l != nil && (s.attached(a) != nil || !a.set.holds(l.requires)) {
		return
	}
	if candidate.rows < 0 {
		candidate.rows, candidate.neighbors, candidate.keyed = s.rows(candidate.set), a.neighbors|b.neighbors, a.keyed|b.keyed
		candidate.largest = max(a.largest, b.largest)
	}
	s.price(candidate, a, b, l == nil || l.attach.Kind == plan.Semi)
	if l == nil || l.attach.Test == nil {
		s.price(candidate, b, a, true)
	}
}

// leastBuilt is the share of its largest leaf that a build side is priced at, however few rows are
// expected. Errors multiply through joins, and a small table is the safer one to build.
const leastBuilt = 0.002

// price weighs one choice of build side. filtered says that probe rows with no match are dropped.
func (s *joinSearch) price(candidate, probe, build *joinTree, filtered bool) {
	if build.set&s.driver != 0 {
		return
	}
	share, keyed := 1.0, probe.keyed&build.set != 0
	if probe.set&s.driver != 0 {
		share = s.share
	}
	own, saved := joinCost(probe.rows*share, max(build.rows, leastBuilt*build.largest), candidate.rows*share, keyed), 0.0
	if filtered && keyed {
		saved = probe.reducible * (1 - min(candidate.rows/max(probe.rows, 1), 1))
	}
	if cost := probe.cost + build.cost + own - saved; cost < candidate.cost {
		candidate.probe, candidate.build, candidate.cost, candidate.reducible = probe, build, cost, probe.reducible-saved
	}
}

// build turns a tree into nodes, with each condition at the lowest join that has its columns.
func (g *joinGraph) build(t *joinTree) plan.Node {
	var conditions []expr.Expr
	for _, p := range g.predicates {
		applied := func(part *joinTree) bool { return part != nil && part.set.holds(p.leaves) && g.attached(part) == nil }
		if t.set.holds(p.leaves) && !applied(t.probe) && !applied(t.build) {
			conditions = append(conditions, p.condition)
		}
	}
	if t.probe == nil {
		return plan.Where(g.leaves[t.set.first()].node, conditions...)
	}
	left, right := t.probe, t.build
	if g.attached(left) != nil {
		left, right = right, left
	}
	if l := g.attached(right); l != nil {
		join := *l.attach
		join.Left, join.Right, join.BuildLeft = g.build(left), l.node, left == t.build
		return plan.Where(keyed(&join), conditions...)
	}
	var equalities []expr.Expr
	for _, class := range g.classes {
		a := slices.IndexFunc(class, func(m member) bool { return left.set.holds(1 << m.leaf) })
		b := slices.IndexFunc(class, func(m member) bool { return right.set.holds(1 << m.leaf) })
		if a >= 0 && b >= 0 {
			equalities = append(equalities, expr.Equals(class[a].value, class[b].value))
		}
	}
	return keyed(&plan.Join{Kind: plan.Inner, Left: g.build(left), Right: g.build(right), Conditions: append(equalities, conditions...), Rows: t.rows})
}
