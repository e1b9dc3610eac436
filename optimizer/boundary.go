package optimizer

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// boundaryPlacer places the boundaries of one tree.
type boundaryPlacer struct {
	*optimizer
	root plan.Node
	// prepareEstimates lets the estimator price any part of root. Most placements need no estimate.
	prepareEstimates func()
}

func (o *optimizer) newBoundaryPlacer(root plan.Node) *boundaryPlacer {
	return &boundaryPlacer{optimizer: o, root: root, prepareEstimates: sync.OnceFunc(func() { o.defineCTEs(root) })}
}

// rowsOf estimates the rows of a part of the tree, as at least 1.
func (o *boundaryPlacer) rowsOf(node plan.Node) float64 {
	o.prepareEstimates()
	return max(o.estimator.Estimate(node).Rows, 1)
}

// filterKeys estimates the keys of the join filter with an id.
func (o *boundaryPlacer) filterKeys(id int32) float64 {
	keys := math.Inf(1)
	plan.Walk(o.root, func(node plan.Node) {
		if n, ok := node.(*plan.Join); ok && slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool { return key.Filter == id }) {
			_, build := n.Sides()
			keys = o.rowsOf(build)
		}
	})
	return keys
}

// placeBoundary hands a TopN's boundary to the scans that feed its first key.
//
//	TopN o.ts                         TopN o.ts → #1
//	  Inner                     ⇒       Inner
//	    probe: Scan o                     probe: Scan o ← #1
//	    build: Scan c                     build: Scan c
//
// The boundary is the key of the worst row that the TopN holds so far, and a scan skips the rows that
// sort after it. It goes down only through nodes where skipping those cannot change the first rows.
func (o *boundaryPlacer) placeBoundary(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.TopN:
		c := *n
		p := &placement{boundaryPlacer: o, id: o.IDs.Next(), count: n.Count + n.Offset}
		if !o.query.TopKPruning {
			c.NoBoundary = "pggateway.topk_pruning is off"
		} else {
			c.Input = p.descend(n.Input, n.Keys, true)
			if p.used {
				c.Boundary = p.id
			} else if c.Input == n.Input {
				c.NoBoundary = p.obstacle
			}
		}
		return &c
	case *plan.Limit:
		if count, offset, ok := rewrite.LimitOf(n); ok && count > 0 && n.Ties == nil && o.query.TopKPruning {
			return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.limitOrderedWindow(input, count+offset) })
		}
	case *plan.KeyLimit:
		return o.limitKeys(*n)
	case *plan.Window:
		if n.Limit > 0 && len(n.OrderBy) > 0 {
			return o.limitEachPartition(n)
		}
	case *plan.Aggregate:
		if key, ok := extremeOrder(n); ok {
			return o.limitEachGroup(n, plan.KeyLimit{Groups: n.Keys.Exprs(), Keys: []expr.SortKey{key}, Count: 1})
		}
	}
	return node
}

// limitOrderedWindow serves a LIMIT with no ORDER BY over a window, whose rows come in its own order if it has one partition.
func (o *boundaryPlacer) limitOrderedWindow(node plan.Node, count int64) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return o.limitOrderedWindow(input, count) })
	case *plan.Window:
		if n.PartitionBy == nil && n.OrderBy != nil {
			p := &placement{boundaryPlacer: o, count: count}
			return p.window(n, n.OrderBy, true)
		}
	}
	return node
}

// limitKeys gives a KeyLimit its boundary. If that reaches no scan, the KeyLimit is dropped.
func (o *boundaryPlacer) limitKeys(limit plan.KeyLimit) plan.Node {
	p := &placement{boundaryPlacer: o, id: o.IDs.Next(), count: limit.Count, countsKeys: true, groups: len(limit.Groups)}
	limit.Input = p.descend(limit.Input, plan.GroupsThenKeys(limit.Groups, limit.Keys), !limit.PerGroup)
	if !p.used {
		return limit.Input
	}
	limit.Boundary = p.id
	limit.Listed = p.listed
	return &limit
}

// limitEachGroup serves a node that needs only the first rows of each group, if a scan's conditions list the groups.
//
//	Window row_number <= 3 by ts, for each k         Window row_number <= 3 by ts, for each k
//	  Scan k IN (1, 2)                         ⇒       KeyLimit 3 by ts, for each k → #1
//	                                                     Scan k IN (1, 2) ← #1
func (o *boundaryPlacer) limitEachGroup(node plan.Node, limit plan.KeyLimit) plan.Node {
	if !o.query.TopKPruning {
		return node
	}
	limit.Input = plan.Inputs(node)[0]
	limit.PerGroup = true
	return plan.WithInputs(node, o.limitKeys(limit))
}

// placement is the state of placing one boundary.
type placement struct {
	*boundaryPlacer
	id    int32
	count int64
	// countsKeys says that count is of distinct keys, and not of rows.
	countsKeys bool
	// hasDistinctRows, if set, reports whether the first rows are likely to count as a key each all the same.
	hasDistinctRows func() bool
	// needsOrder says that the boundary is worth having only if the files barely overlap on the first key.
	needsOrder bool
	// groups is the number of leading keys that are not the boundary's, but say which group's boundary a row has.
	groups int
	// listed estimates the groups that the scan lists.
	listed float64
	used   bool
	// thinning lists the filters and joins above the node that the descent has reached, from the top.
	thinning []plan.Node
	// obstacle says what first stopped it.
	obstacle string
}

func (p *placement) stop(n plan.Node, obstacle string) plan.Node {
	p.obstacle = cmp.Or(p.obstacle, obstacle)
	return n
}

// leadingKeys returns the keys before the first that fails a test.
func leadingKeys(keys []expr.SortKey, test func(expr.Expr) bool) []expr.SortKey {
	if i := slices.IndexFunc(keys, func(key expr.SortKey) bool { return !test(key.Expr) }); i >= 0 {
		return keys[:i:i]
	}
	return keys
}

func keysWithin(keys []expr.SortKey, columns expr.ColumnSet) []expr.SortKey {
	return leadingKeys(keys, func(e expr.Expr) bool { return expr.Columns(e).SubsetOf(columns) && !expr.IsVolatile(e) })
}

// descend returns the tree with the boundary placed. reachesTop says that nothing between the tree and the TopN drops a row.
func (p *placement) descend(node plan.Node, keys []expr.SortKey, reachesTop bool) plan.Node {
	below := func(keys []expr.SortKey, reachesTop bool) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return p.descend(input, keys, reachesTop) })
	}
	switch node.(type) {
	case *plan.Union, *plan.Aggregate, *plan.Window:
		if p.groups > 0 {
			return p.stop(node, "the groups are not those that one scan lists")
		}
	}
	switch n := node.(type) {
	case *plan.Scan:
		return p.scan(n, keys, reachesTop)
	case *plan.Project:
		return below(rewrite.SubstituteKeys(keys, n.Outputs.Definitions()), reachesTop)
	case *plan.Filter:
		defer p.enter(n)()
		return below(keys, false)
	case *plan.Sort:
		return below(keys, reachesTop)
	case *plan.Expand:
		keys = keysWithin(keys, rewrite.ColumnSet(n.Input))
		if len(keys) > 0 {
			return below(keys, false)
		}
		return p.stop(n, "the first sort key comes from a set-returning function")
	case *plan.With:
		if body := p.descend(n.Body, keys, reachesTop); body != n.Body {
			return plan.WithInputs(n, n.Definition.Input, body)
		}
		return n
	case *plan.Union:
		return n.MapBranches(func(input plan.Node, own map[expr.ColumnID]expr.Expr) plan.Node {
			return p.descend(input, rewrite.SubstituteKeys(keys, own), reachesTop)
		})
	case *plan.Join:
		if p.countsKeys && p.gainsMoreBySwapping(n, keys[0].Expr) {
			return p.stop(n, "the first sort key comes from a table far smaller than the one that is written after it")
		}
		return p.join(n, keys, reachesTop)
	case *plan.Aggregate:
		return p.grouping(n, keys, reachesTop)
	case *plan.Window:
		return p.window(n, keys, reachesTop)
	case *plan.KeyLimit:
		// A scan has one boundary. Of two that follow one column, that which waits for fewer rows is kept.
		if n.PerGroup && n.Listed > float64(p.count) && expr.Columns(n.Keys[0].Expr).Intersects(expr.Columns(keys[0].Expr)) {
			if input := p.descend(n.Input, keys, reachesTop); input != n.Input {
				return input
			}
		}
		return p.stop(n, "the scan has another boundary")
	case *plan.Limit, *plan.TopN:
		if plan.IsHiding(n) {
			keys = leadingKeys(keys, p.isDiscreet)
			if len(keys) > p.groups {
				return below(keys, reachesTop)
			}
			return p.stop(n, "the first sort key could fail on a row that a view hides")
		}
		return p.stop(n, "a LIMIT below the sort decides which rows there are")
	case *plan.CTEScan, *plan.Recursive:
		return p.stop(n, "the rows come from a WITH query that is computed in full")
	}
	return p.stop(node, "the rows do not come from a table")
}

func (p *placement) scan(n *plan.Scan, keys []expr.SortKey, reachesTop bool) plan.Node {
	keys = keysWithin(keys, rewrite.ColumnSet(n))
	if len(keys) <= p.groups || !p.hasBounds(n, keys[p.groups].Expr) {
		return p.stop(n, "the first sort key is not a column, or known to follow the order of one")
	}
	if p.needsOrder && p.overlapsWidely(n, p.BoundedBy(keys[0].Expr)) {
		return p.stop(n, "a filter or a join may drop groups, and the files overlap too much to be read in order")
	}
	use := &plan.BoundaryUse{ID: p.id, Keys: keys[p.groups:]}
	p.listed = 1
	for _, key := range keys[:p.groups] {
		p.listed *= p.listValues(n, use, key.Expr)
		use.Groups = append(use.Groups, key.Expr)
	}
	if p.listed > plan.MaxListedGroups {
		return p.stop(n, "no condition lists the groups")
	}
	if reachesTop && !p.countsKeys {
		use.Keep = p.count
	}
	c := *n
	c.TopK = use
	p.used = true
	return &c
}

// listValues estimates how many values a scan's filter, join filters or metadata leave one key of its groups. It is
// infinite if they list none. What the metadata proves is added to use.
func (p *placement) listValues(n *plan.Scan, use *plan.BoundaryUse, key expr.Expr) float64 {
	if values := prune.ListedValues(key, n.Filter, plan.MaxListedGroups); len(values) > 0 {
		return float64(len(values))
	}
	fewest := math.Inf(1)
	for _, filter := range n.JoinFilters {
		if expr.Equal(prune.Uncast(filter.Tested()), prune.Uncast(key)) {
			fewest = min(fewest, p.filterKeys(filter.ID))
		}
	}
	column, isColumn := prune.Uncast(key).(*expr.Column)
	if fewest <= plan.MaxListedGroups || !isColumn || !cost.IsLaidOutBy(n, p.BoundedBy(use.Keys[0].Expr)) {
		return fewest
	}
	use.Implied = append(use.Implied, p.impliedByFiles(n, column)...)
	if values := prune.ListedValues(key, slices.Concat(n.Filter, use.Implied), plan.MaxListedGroups); len(values) > 0 {
		return float64(len(values))
	}
	return fewest
}

func (p *placement) join(n *plan.Join, keys []expr.SortKey, reachesTop bool) plan.Node {
	if n.Kind == plan.Full || n.BuildLeft && n.Kind != plan.Inner {
		return p.stop(n, "a join below the sort outputs rows of its build side, which is read in full first")
	}
	if n.Kind == plan.Inner {
		equal := map[expr.ColumnID]expr.Expr{}
		for _, key := range n.Keys {
			if column, ok := key.Right.(*expr.Column); ok && key.Left.Type().Equal(column.T) && column.T.EqualMeansSame() {
				equal[column.ID] = key.Left
			}
		}
		keys = rewrite.SubstituteKeys(keys, equal)
	}
	keys = keysWithin(keys, rewrite.ColumnSet(n.Left))
	if len(keys) == 0 && n.Kind == plan.Inner {
		return p.stop(n, "the first sort key comes from a join's build side, which is read in full first")
	}
	if len(keys) == 0 {
		return p.stop(n, "the first sort key comes from the side of an outer join that may be NULL")
	}
	defer p.enter(n)()
	left := p.descend(n.Left, keys, reachesTop && keepsEveryLeftRow(n))
	if left == n.Left {
		return n
	}
	n = p.withFirstRows(n, keys)
	return plan.WithInputs(n, left, n.Right)
}
