package matview

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Reflection is a materialized view that the optimizer may substitute.
type Reflection struct {
	Name       catalog.Name
	Definition *Definition
	// Open is called only if the definition matches. It returns nil, and why, if an answer from the
	// table might differ from one from the sources.
	Open func() (stored *Stored, stale string)
}

// tolerance lets a Reflection win at a slightly higher cost, since the user made it in order that it be used.
const tolerance = 1.05

// partialHandicap weighs against one that lacks some of the rows, which must save something to be worth using.
const partialHandicap = 1.15

// contender is a Reflection in one query.
type contender struct {
	Reflection
	plan.Candidate
	stored *Stored
	// isOut says that it can serve no part of the query.
	isOut bool
}

// alternative is the whole query with some Reflections in it.
type alternative struct {
	normal, finished plan.Node
	cost             float64
}

// Chooser puts Reflections into one query. It prices each substitution as a whole finished plan.
type Chooser struct {
	Rewriter  *rewrite.Rewriter
	Estimator *cost.Estimator
	// Normalize restores the form that matching needs, after a Reflection has replaced a part of the tree.
	Normalize func(plan.Node) plan.Node
	// Finish turns a normalized tree into one that can run.
	Finish func(plan.Node) plan.Node
	// PushDown moves the conditions of any tree to its scans.
	PushDown func(plan.Node) plan.Node
}

// Choose returns the finished plan with the cheapest substitutions, and says of each Reflection why it was or
// was not used. It takes the best single substitution, and repeats for as long as another lowers the cost.
func (chooser Chooser) Choose(
	ctx context.Context, reflections []Reflection, root plan.Node, outputs expr.ColumnSet,
) (plan.Node, []plan.Candidate) {
	p := &planner{Rewriter: chooser.Rewriter, ctx: ctx, pushDown: chooser.PushDown}
	contenders := make([]*contender, len(reflections))
	for i, r := range reflections {
		contenders[i] = &contender{Reflection: r, Candidate: plan.Candidate{Name: r.Name, Reason: r.Definition.NeverServes()}}
		if contenders[i].Reason == "" {
			contenders[i].Definition, contenders[i].Reason = r.Definition.under(p.Env)
		}
		contenders[i].isOut = contenders[i].Reason != ""
	}
	current := alternative{normal: root, finished: chooser.Finish(root)}
	for {
		var (
			best   alternative
			winner *contender
		)
		sites := p.sitesIn(current.normal, outputs)
		for _, c := range contenders {
			for _, replaced := range p.substitutions(c, current.normal, sites) {
				a := alternative{normal: chooser.Normalize(replaced.root)}
				a.finished = chooser.Finish(a.normal)
				a.cost = chooser.Estimator.Estimate(a.finished).Cost
				c.recordCost(chooser.Estimator, a)
				if replaced.isPartial {
					a.cost *= partialHandicap
				}
				if winner == nil || a.cost < best.cost {
					best, winner = a, c
				}
			}
		}
		if winner == nil || best.cost > tolerance*chooser.Estimator.Estimate(current.finished).Cost {
			break
		}
		current = best
		winner.Chosen = true
		winner.Reason = "chosen"
		if !winner.stored.OnlyAppended() {
			winner.Reason = "chosen, with the changes since its refresh"
		} else if winner.stored.Behind() {
			winner.Reason = "chosen, with the rows appended since its refresh"
		}
	}
	candidates := make([]plan.Candidate, len(contenders))
	for i, c := range contenders {
		candidates[i] = c.Candidate
	}
	return current.finished, candidates
}

// recordCost records the first plan that uses the contender, or a cheaper one.
func (c *contender) recordCost(estimator *cost.Estimator, a alternative) {
	if c.Chosen || c.Cost > 0 && c.Cost <= a.cost*cost.Unit {
		return
	}
	c.Cost = max(a.cost*cost.Unit, cost.Unit)
	c.Rows = 0
	c.Reason = "it matches, and costs more than the plan chosen"
	plan.Walk(a.finished, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && scan.Table == c.stored.Table {
			c.Rows += estimator.Estimate(scan).Rows
		}
	})
}

// sitesIn lists each grouping, each largest block under a node, and each node that only an
// identical definition can match.
func (p *planner) sitesIn(root plan.Node, outputs expr.ColumnSet) (sites []*site) {
	var visit func(n plan.Node, needed expr.ColumnSet, inside bool)
	visit = func(n plan.Node, needed expr.ColumnSet, inside bool) {
		_, grouping := n.(*plan.Aggregate)
		s := &site{node: n, needed: needed}
		if grouping && !slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) || rewrite.CanFlatten(n) && !inside {
			s.block = p.blockOf(n)
			s.premises = newPremises(s.block.Conditions)
		}
		sites = append(sites, s)
		for i, input := range plan.Inputs(n) {
			join, isJoin := n.(*plan.Join)
			visit(input, neededBy(n, input, needed), (grouping || rewrite.CanFlatten(n)) && (!isJoin || i == 0 || join.Kind == plan.Inner))
		}
	}
	visit(root, outputs, false)
	return sites
}

// neededBy returns the columns of an input that a node, or what is above it, may read.
func neededBy(n, input plan.Node, above expr.ColumnSet) expr.ColumnSet {
	switch n.(type) {
	case *plan.Project, *plan.Aggregate, *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window:
		return above.Union(expr.Columns(plan.OwnExprs(n)...))
	}
	return above.Union(rewrite.ColumnSet(input))
}

// substituted is the whole query with one more Reflection in it.
type substituted struct {
	root      plan.Node
	isPartial bool
}

// substitutions returns the query once for each site at which the contender can stand in.
func (p *planner) substitutions(c *contender, root plan.Node, sites []*site) (roots []substituted) {
	if c.isOut {
		return nil
	}
	m := &matching{planner: p, definition: c.Definition}
	for _, s := range sites {
		if replacement := m.replacement(c, s); replacement != nil {
			roots = append(roots, substituted{replaceNode(root, s.node, replacement), m.isPartial})
		} else if body, isPartial := p.withoutSharedRows(c, s); body != nil {
			roots = append(roots, substituted{replaceNode(root, s.node, body), isPartial})
		}
	}
	if c.Reason == "" {
		c.Reason = m.mismatch.String()
	}
	return roots
}

// replacement returns a site over the contender's rows, or nil.
func (m *matching) replacement(c *contender, s *site) plan.Node {
	*m = matching{planner: m.planner, definition: m.definition, site: s, mismatch: m.mismatch, translation: map[expr.ColumnID]expr.Expr{}}
	var replace replacer
	if m.definition.block == nil {
		replace = m.matchExactly()
	} else if s.block != nil {
		replace = m.pairRelations()
	}
	if replace == nil || !c.canAnswer(s.node) {
		return nil
	}
	replacement := replace(c.stored)
	if replacement == nil && c.Reason == "" {
		c.Reason = "a source has changed since its refresh, and this query cannot merge the changes with its rows"
	}
	return replacement
}

// canAnswer reports whether the Reflection is fresh for the versions of the tables that a part of the query reads.
// It opens the Reflection the first time.
func (c *contender) canAnswer(part plan.Node) bool {
	if !c.Opened {
		var stale string
		c.Opened = true
		c.stored, stale = c.Open()
		if c.stored != nil {
			stale = c.Definition.Stale(c.stored)
		}
		if stale != "" {
			c.stored = nil
			c.isOut = true
			c.Reason = stale
		}
	}
	return c.stored != nil && !plan.Contains(part, func(n plan.Node) bool {
		scan, ok := n.(*plan.Scan)
		if !ok {
			return false
		}
		source, read := c.stored.Sources[scan.Table.Name()]
		return read && source.Current.Version() != scan.Table.Version()
	})
}
