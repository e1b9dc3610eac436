package operators

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// groupLimit keeps the first rows of each of the groups that a scan's conditions list, and so a cutoff for each. The
// scan skips the zones that no group wants. Once all the groups have a cutoff, the last of them is its boundary.
type groupLimit struct {
	// ordering sorts by the groups' values, of which there are split, and then by the node's keys.
	*ordering
	split, keep int
	isDense     bool
	boundary    *prune.Boundary
	metrics     *profile.Metrics
	held        *reservation
	filters     locals[standingFilter]
	// scanKeys are the ordering's keys over the scan's columns.
	scanKeys []expr.SortKey
	// standings is nil unless the scan has listed the groups.
	standings atomic.Pointer[standings]

	mu          sync.Mutex
	rows, spare *vector.Batch
	// sorted counts the rows that the last trim left.
	sorted int
	// credit is the work that trims may still do before they wait for more rows, in rows and groups handled.
	credit int
}

// standing is a listed group. Its cutoff is nil until it has enough rows.
type standing struct {
	values []any
	cutoff *prune.Cutoff
}

// standings are in the order of the groups' values.
type standings []standing

// standingFilter is one worker's compiled test for the rows that would move a cutoff.
type standingFilter struct {
	standings *standings
	*selector
}

// mostGroupRows bounds the rows that are kept for all the groups together, since they are sorted again and again.
const mostGroupRows = 20_000

// Where the order has nothing to do with the layout, nearly every batch moves some cutoff. So trims start with
// firstCredit, and earn one more for every rowsPerCredit rows that go by. Each costs creditPerTrim besides its rows.
const (
	firstCredit   = 100_000
	rowsPerCredit = 256
	creditPerTrim = 64
)

func (e *execution) limitEachGroup(n *plan.KeyLimit, out sink) error {
	keys := plan.GroupsThenKeys(n.Groups, n.Keys)
	values := &extension{}
	g := &groupLimit{
		ordering: &ordering{execution: e, extension: values, keys: keys, positions: values.addAll(plan.KeyExprs(keys))},
		split:    len(n.Groups), keep: int(n.Count), isDense: n.IsDense, boundary: prune.NewBoundary(n.Keys), metrics: e.metrics(n),
		held: e.reserve("the best rows of each group", e.metrics(n)), filters: perWorker(e, func() *standingFilter { return &standingFilter{} }),
	}
	g.credit = firstCredit
	g.rows, g.spare = newBatch(g.layout), newBatch(g.layout)
	defer g.held.release()
	e.groupLimits[n.Boundary] = g
	defer delete(e.groupLimits, n.Boundary)
	watched := e.watching(g.exprs, n.Input.Columns(), g.offer, out)
	return e.run(n.Input, out.through(func(worker int, b *vector.Batch) error {
		if g.standings.Load() == nil {
			return out.push(worker, b)
		}
		return watched.push(worker, b)
	}))
}

// list takes the groups from the conditions of a scan that is about to start. It returns the scan's boundary, or nil
// if the conditions allow too many groups.
func (g *groupLimit) list(use *plan.BoundaryUse, conditions []expr.Expr) *prune.Boundary {
	listed := standings{{}}
	for _, subject := range use.Groups {
		values := prune.ListedValues(subject, conditions, min(plan.MaxListedGroups, mostGroupRows/g.keep)/len(listed))
		if len(values) == 0 {
			return nil
		}
		var longer standings
		for _, group := range listed {
			for _, value := range values {
				longer = append(longer, standing{values: append(slices.Clip(group.values), value)})
			}
		}
		listed = longer
	}
	g.scanKeys = plan.GroupsThenKeys(use.Groups, use.Keys)
	g.standings.Store(&listed)
	return g.boundary
}

func (g *groupLimit) offer(worker int, b *vector.Batch) error {
	filter := g.filters.of(worker)
	if current := g.standings.Load(); current != filter.standings {
		beats := func(c *prune.Cutoff, keys []expr.SortKey) expr.Expr { return c.Excludes(expr.Reversed(keys)) }
		filter.standings = current
		filter.selector = g.newSelector(g.layout, g.wanted(*current, g.keysInLayout(), beats))
	}
	rows, err := filter.passing(b, nil)
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// With no memory for more rows, the cutoffs merely stay where they are.
	if len(rows) > 0 && !g.held.shouldSpill(0) {
		g.held.charge(g.rows.Retain(b, rows) + int64(sorting.BytesPerRow*len(rows)))
	}
	g.credit += b.Len / rowsPerCredit
	waiting := g.rows.Len - g.sorted
	if waiting == 0 || g.credit <= 0 && waiting < g.sorted+vector.DefaultBatchSize {
		return nil
	}
	g.credit = max(g.credit, 0) - g.sorted - len(*filter.standings) - creditPerTrim
	return g.trim()
}

// trim keeps each group's first rows, and publishes what follows from them.
func (g *groupLimit) trim() error {
	order, err := g.order(g.rows)
	if err != nil {
		return err
	}
	current := slices.Clone(*g.standings.Load())
	groups := pick(g.rows, g.positions[:g.split])
	var kept []uint32
	if g.isDense {
		order = slices.CompactFunc(order, g.tieIn(g.rows))
	}
	place := 0
	for i, row := range order {
		place++
		if i > 0 && sorting.Compare(g.keys[:g.split], groups, int(order[i-1]), groups, int(row)) != 0 {
			place = 1
		}
		if place <= g.keep {
			kept = append(kept, row)
		}
		if place == g.keep {
			g.record(current, valuesAt(g.rows, g.positions, int(row)))
		}
	}
	g.spare.Clear()
	g.held.release()
	g.held.charge(2 * g.spare.Retain(g.rows, kept))
	g.rows, g.spare = g.spare, g.rows
	g.sorted = len(kept)
	g.publish(current)
	return nil
}

// record makes a row its group's cutoff.
func (g *groupLimit) record(current standings, row []any) {
	at, found := slices.BinarySearchFunc(current, row[:g.split], func(s standing, values []any) int {
		return prune.Rank(s.values).Compare(values, g.keys)
	})
	if found {
		current[at].cutoff = &prune.Cutoff{Values: row[g.split:]}
	}
}

func (g *groupLimit) publish(current standings) {
	g.standings.Store(&current)
	g.boundary.Want(g.wanted(current, g.scanKeys, (*prune.Cutoff).Admits))
	if last := slices.MaxFunc(current, g.compareCutoffs).cutoff; last != nil {
		g.boundary.Tighten(last.Values)
	}
	g.metrics.Add(profile.BoundaryUpdates, 1)
	g.metrics.Add(profile.BoundarySends, 1)
}

// compareCutoffs puts the groups that have no cutoff last.
func (g *groupLimit) compareCutoffs(a, b standing) int {
	switch {
	case a.cutoff == nil && b.cutoff == nil:
		return 0
	case a.cutoff == nil:
		return 1
	case b.cutoff == nil:
		return -1
	}
	return prune.Rank(a.cutoff.Values).Compare(b.cutoff.Values, g.keys[g.split:])
}

// mostTiers bounds the terms of the condition that wanted builds. Beyond it, groups share the last of their cutoffs.
const mostTiers = 8

// wanted returns the condition that a row belongs to a group and passes a test of its cutoff, if it has one. keys are
// the ordering's, over the columns of the rows to be tested.
func (g *groupLimit) wanted(current standings, keys []expr.SortKey, test func(*prune.Cutoff, []expr.SortKey) expr.Expr) expr.Expr {
	sorted := slices.SortedFunc(slices.Values(current), g.compareCutoffs)
	filled := slices.IndexFunc(sorted, func(s standing) bool { return s.cutoff == nil })
	var terms []expr.Expr
	if filled < 0 {
		filled = len(sorted)
	} else {
		terms = append(terms, isAmong(sorted[filled:], keys))
	}
	for tier := range slices.Chunk(sorted[:filled], max((filled+mostTiers-1)/mostTiers, 1)) {
		terms = append(terms, expr.AllOf(test(tier[len(tier)-1].cutoff, keys[g.split:]), isAmong(tier, keys)))
	}
	return expr.AnyOf(terms...)
}

// isAmong returns a condition that the rows of some groups pass. With several columns, others may pass too.
func isAmong(groups []standing, keys []expr.SortKey) expr.Expr {
	var terms []expr.Expr
	for i := range groups[0].values {
		var values []any
		for _, group := range groups {
			values = append(values, group.values[i])
		}
		terms = append(terms, expr.InValues(keys[i].Expr, values))
	}
	return expr.AllOf(terms...)
}
