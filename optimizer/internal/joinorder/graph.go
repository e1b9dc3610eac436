package joinorder

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// leafSet is a set of a join graph's leaves, one bit each.
type leafSet uint64

const maxLeaves = 64

func (s leafSet) first() int                  { return bits.TrailingZeros64(uint64(s)) }
func (s leafSet) isSingle() bool              { return s&(s-1) == 0 }
func (s leafSet) contains(other leafSet) bool { return other&^s == 0 }

// joinGraph is a tree of joins taken apart, to be put together in any order.
type joinGraph struct {
	*orderer
	leaves []*leaf
	owner  map[expr.ColumnID]int
	rewrite.Flattened

	// classes are sets of values that are all equal, each from one leaf.
	classes    [][]member
	edges      []edge
	predicates []predicate
	// measures says whether the joins are worth measuring on samples.
	measures bool
	// connected is scratch space for estimateRows: a union-find forest for each class.
	connected [][]int
}

// leaf is one input of a join graph: a scan, or any tree whose joins are not reordered with the others.
type leaf struct {
	node plan.Node
	// attach is set for the right side of an outer, semi, anti or mark join. Such a leaf can be joined
	// only by that join, by itself, to a set that contains the leaves that it requires.
	attach   *plan.Join
	requires leafSet
	// factor is the leaf's rows or, with attach, the join's fan-out.
	factor float64
	// neighbors are the leaves that a condition relates it to, and keyNeighbors those that an equality does.
	neighbors, keyNeighbors leafSet
}

// member is one value of a class of equal values, and the leaf that it comes from.
type member struct {
	value expr.Expr
	leaf  int
}

// edge is all the equalities between two leaves.
type edge struct {
	leaves leafSet
	links  []link
	// domain is how many values the keys take together. A join on the edge keeps one pair of rows in that many.
	domain float64
	// correction is how many times more pairs the samples show than the domain suggests.
	correction float64
	// narrowed has the smaller domains that apply once some third leaf has filtered one of the two.
	narrowed []narrowing
}

// narrowing is the domain that an edge has in the sets that include the leaf by.
type narrowing struct {
	by     leafSet
	domain float64
}

// link is one equality of an edge: two members of a class.
type link struct {
	class, a, b int
	domain      float64
}

// predicate is a condition that is in no class, such as a.x < b.y.
type predicate struct {
	condition   expr.Expr
	leaves      leafSet
	selectivity float64
}

// isJoinTree reports whether a tree is a reorderable join under filters and projections.
func isJoinTree(node plan.Node) bool {
	_, isJoin := node.(*plan.Join)
	return rewrite.CanFlatten(node) && (isJoin || slices.ContainsFunc(plan.Inputs(node), isJoinTree))
}

// collect adds a tree's leaves and conditions. reserved is how many leaves are still to come, which must
// fit within maxLeaves too. A tree that does not fit becomes one leaf.
func (g *joinGraph) collect(node plan.Node, reserved int) {
	if len(g.leaves)+reserved+2 > maxLeaves || !isJoinTree(node) {
		g.addLeaf(&leaf{node: node}, node.Columns())
		return
	}
	switch n := node.(type) {
	case *plan.Filter, *plan.Project:
		g.collect(plan.Inputs(n)[0], reserved)
		g.Flatten(&g.Flattened, n)
	case *plan.Join:
		g.collect(n.Left, reserved+1)
		if n.Kind == plan.Inner {
			g.collect(n.Right, reserved)
			g.Flatten(&g.Flattened, n)
			return
		}
		attached, columns := &leaf{node: n.Right, attach: plan.MapExprs(n, g.Value).(*plan.Join)}, n.Right.Columns()
		attached.requires = g.leavesOf(plan.OwnExprs(attached.attach)...)
		if n.Kind == plan.Mark {
			columns = append(slices.Clip(columns), n.Mark)
		}
		g.addLeaf(attached, columns)
	}
}

func (g *joinGraph) addLeaf(l *leaf, columns []*expr.Column) {
	for _, column := range columns {
		g.owner[column.ID] = len(g.leaves)
	}
	g.leaves = append(g.leaves, l)
}

func (g *joinGraph) leavesOf(exprs ...expr.Expr) (set leafSet) {
	for id := range expr.Columns(exprs...).All() {
		if i, ok := g.owner[id]; ok {
			set |= 1 << i
		}
	}
	return set
}

// mostMeasuredEdges bounds the time of planning, as n tables with one key have an edge for each two.
const mostMeasuredEdges = 64

// analyze sorts the conditions into classes and predicates, once the leaves are final.
func (g *joinGraph) analyze() {
	for _, condition := range g.Conditions {
		if !g.addEquality(condition) {
			g.addPredicate(condition)
		}
	}
	for c := range g.classes {
		g.linkClass(c)
	}
	for i, l := range g.leaves {
		l.factor = g.estimator.Estimate(l.node).Rows
		if l.attach == nil {
			continue
		}
		join := *l.attach
		join.Left = g.placeholderFor(l.requires)
		join.Right = l.node
		keys, _ := rewrite.SplitKeys(&join)
		l.factor = g.estimator.FanOut(&join)
		for other := range g.leaves {
			if other != i && (l.requires == 0 || l.requires.contains(1<<other)) {
				g.relate(i, other, len(keys) > 0 || join.TestKeys() != nil || join.Alternatives() != nil)
			}
		}
	}
	for i, e := range g.edges {
		var keys []plan.JoinKey
		for _, l := range e.links {
			keys = append(keys, plan.JoinKey{Left: g.classes[l.class][l.a].value, Right: g.classes[l.class][l.b].value})
		}
		g.edges[i].domain = g.estimator.KeyDomain(keys)
	}
	for i := range g.edges {
		g.addNarrowings(&g.edges[i])
	}
	// The only join of two leaves is measured once it is made.
	if g.measures && len(g.leaves) > 2 && len(g.edges) <= mostMeasuredEdges {
		for i := range g.edges {
			g.measure(&g.edges[i])
		}
	}
	slices.SortFunc(g.edges, func(a, b edge) int { return cmp.Or(len(b.links)-len(a.links), cmp.Compare(a.domain, b.domain)) })
}

// measure replaces an edge's domain with what the samples of its leaves show, which knows of skew and of filters that are
// correlated with the keys.
func (g *joinGraph) measure(e *edge) {
	first := e.leaves.first()
	var keys []plan.JoinKey
	for _, l := range e.links {
		a, b := g.classes[l.class][l.a], g.classes[l.class][l.b]
		if b.leaf == first {
			a, b = b, a
		}
		keys = append(keys, plan.JoinKey{Left: a.value, Right: b.value})
	}
	domain := g.estimator.MeasuredDomain(g.leaves[first].node, g.leaves[(e.leaves&^(1<<first)).first()].node, keys)
	e.correction = e.domain / domain
}

// addNarrowings finds the joins that filter one of an edge's leaves by another column. For example, joining a
// calendar with one year's weeks leaves one year's days, just as a filter on the year would.
func (g *joinGraph) addNarrowings(e *edge) {
	if len(e.links) > 1 {
		return
	}
	own := e.links[0]
	wider := g.classes[own.class][own.a]
	other := g.classes[own.class][own.b]
	if g.estimator.ValuesOf(wider.value).Distinct < g.estimator.ValuesOf(other.value).Distinct {
		wider, other = other, wider
	}
	for _, third := range g.edges {
		l := third.links[0]
		if len(third.links) > 1 || l.class == own.class || !third.leaves.contains(1<<wider.leaf) {
			continue
		}
		source := g.classes[l.class][l.a]
		if source.leaf == wider.leaf {
			source = g.classes[l.class][l.b]
		}
		filtered := *g.estimator.ValuesOf(wider.value)
		filtered.KeptRows = max(g.leaves[wider.leaf].factor*min(g.estimator.ValuesOf(source.value).KeptDistinct()/third.domain, 1), 1)
		if domain := cost.SharedDomain(&filtered, g.estimator.ValuesOf(other.value)); domain < e.domain {
			e.narrowed = append(e.narrowed, narrowing{1 << source.leaf, domain})
		}
	}
}

// placeholderFor returns a node with the columns of a join of the leaves.
func (g *joinGraph) placeholderFor(set leafSet) plan.Node {
	var columns []*expr.Column
	for ; set != 0; set &= set - 1 {
		l := g.leaves[set.first()]
		columns = append(columns, l.node.Columns()...)
		if l.attach != nil && l.attach.Mark != nil {
			columns = append(columns, l.attach.Mark)
		}
	}
	return &plan.Values{Outputs: columns}
}

func (g *joinGraph) relate(a, b int, keyed bool) {
	g.leaves[a].neighbors, g.leaves[b].neighbors = g.leaves[a].neighbors|1<<b, g.leaves[b].neighbors|1<<a
	if keyed {
		g.leaves[a].keyNeighbors, g.leaves[b].keyNeighbors = g.leaves[a].keyNeighbors|1<<b, g.leaves[b].keyNeighbors|1<<a
	}
}

func (g *joinGraph) addPredicate(condition expr.Expr) {
	p := predicate{condition: condition, leaves: g.leavesOf(condition), selectivity: g.estimator.Selectivity([]expr.Expr{condition})}
	if p.leaves == 0 {
		p.leaves = 1
	}
	_, keyed := condition.(*expr.NotDistinct)
	if compare, ok := condition.(*expr.Compare); ok {
		keyed = compare.IsEquality()
	}
	for a := p.leaves; a != 0; a &= a - 1 {
		for b := a & (a - 1); b != 0; b &= b - 1 {
			g.relate(a.first(), b.first(), keyed || g.hasAlternatives(condition, a.first(), b.first()))
		}
	}
	g.predicates = append(g.predicates, p)
}

// hasAlternatives reports whether a condition is an OR by whose terms two leaves can be hash joined.
func (g *joinGraph) hasAlternatives(condition expr.Expr, a, b int) bool {
	return plan.AlternativesOf(condition, rewrite.ColumnSet(g.leaves[a].node), rewrite.ColumnSet(g.leaves[b].node)) != nil
}

func (g *joinGraph) addEquality(condition expr.Expr) bool {
	compare, ok := condition.(*expr.Compare)
	if !ok || !compare.IsEquality() {
		return false
	}
	var merged []member
	for _, side := range []expr.Expr{compare.Left, compare.Right} {
		leaves := g.leavesOf(side)
		if leaves == 0 || !leaves.isSingle() || g.leaves[leaves.first()].attach != nil || merged != nil && merged[0].leaf == leaves.first() {
			return false
		}
		merged = append(merged, member{side, leaves.first()})
	}
	same := func(m member) func(member) bool {
		return func(other member) bool { return expr.Equal(m.value, other.value) }
	}
	overlapping, others := rewrite.Split(g.classes, func(class []member) bool {
		return slices.ContainsFunc(class, same(merged[0])) || slices.ContainsFunc(class, same(merged[1]))
	})
	class := slices.Concat(overlapping...)
	for _, m := range merged {
		if !slices.ContainsFunc(class, same(m)) {
			class = append(class, m)
		}
	}
	g.classes = append(others, class)
	return true
}

// linkClass leaves a class one member for each leaf, and adds an edge between each two.
func (g *joinGraph) linkClass(c int) {
	var class []member
	for _, m := range g.classes[c] {
		if i := slices.IndexFunc(class, func(other member) bool { return other.leaf == m.leaf }); i >= 0 {
			g.addPredicate(expr.Equals(class[i].value, m.value))
		} else {
			class = append(class, m)
		}
	}
	g.classes[c] = class
	g.connected = append(g.connected, make([]int, len(class)))
	for a := range class {
		for b := range a {
			g.relate(class[a].leaf, class[b].leaf, true)
			leaves := leafSet(1)<<class[a].leaf | 1<<class[b].leaf
			i := slices.IndexFunc(g.edges, func(e edge) bool { return e.leaves == leaves })
			if i < 0 {
				i = len(g.edges)
				g.edges = append(g.edges, edge{leaves: leaves, correction: 1})
			}
			g.edges[i].links = append(
				g.edges[i].links,
				link{c, a, b, g.estimator.KeyDomain([]plan.JoinKey{{Left: class[a].value, Right: class[b].value}})},
			)
		}
	}
}

// estimateRows estimates the join of a set of leaves. It depends on the set alone, so every order agrees.
// An equality counts only if those before it do not already imply it.
func (g *joinGraph) estimateRows(set leafSet) float64 {
	rows, empty := 1.0, false
	for s := set; s != 0; s &= s - 1 {
		rows = min(rows*g.leaves[s.first()].factor, cost.MaxRows*cost.MaxRows)
		empty = empty || g.leaves[s.first()].factor == 0
	}
	for _, forest := range g.connected {
		for i := range forest {
			forest[i] = i
		}
	}
	for _, e := range g.edges {
		if !set.contains(e.leaves) {
			continue
		}
		domain := 1.0
		implied := 0
		for _, l := range e.links {
			forest := g.connected[l.class]
			if a, b := findRoot(forest, l.a), findRoot(forest, l.b); a != b {
				forest[a], domain = b, domain*l.domain
			} else {
				implied++
			}
		}
		for _, n := range e.narrowed {
			if set.contains(n.by) {
				domain = min(domain, n.domain)
			}
		}
		rows /= min(domain, e.domain)
		if implied == 0 {
			rows *= e.correction
		}
	}
	for _, p := range g.predicates {
		if set.contains(p.leaves) {
			rows *= p.selectivity
		}
	}
	if empty {
		return 0
	}
	return min(max(rows, 1), cost.MaxRows)
}

func findRoot(forest []int, i int) int {
	for forest[i] != i {
		i = forest[i]
	}
	return i
}
