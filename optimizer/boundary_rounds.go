package optimizer

import (
	"cmp"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// A TopN gets no row from a grouping or a window until that has read all its input, so its boundary would come too
// late. A KeyLimit below the node tracks the best keys and publishes a boundary instead. A Rounds above it passes on the
// rows that are complete, and runs the node for further keys if the TopN has not had enough.
//
//	TopN day                          TopN day → #1
//	  Filter count > 9                  Filter count > 9
//	    Aggregate (day)         ⇒         Rounds #2, until #1
//	      Scan                              Aggregate (day)
//	                                          KeyLimit day → #2
//	                                            Scan ← #2

// fewestRoundKeys is the size of the first round where more may follow, however few rows are wanted.
const fewestRoundKeys = 3

// inRounds completes a Rounds over a blocking node, and the KeyLimit for below that node. It returns the node as it
// was if the boundary reaches no scan.
func (p *placement) inRounds(rounds plan.Rounds, limit plan.KeyLimit, reachesTop bool) plan.Node {
	node := rounds.Input
	input := plan.Inputs(node)[0]
	mayRepeat := !reachesTop || limit.Groups != nil
	switch {
	case p.count+rounds.Margin > plan.MaxKeyLimit:
		return p.stop(node, "the limit is too large to track for a grouping or a window")
	case mayRepeat && (!rewrite.IsRepeatable(input) || plan.IsVolatile(node)):
		return p.stop(node, "rows above a grouping or a window may be dropped, and its input cannot be read twice")
	}
	rounds.Count = p.count
	if !reachesTop {
		rounds.Count = max(p.count, fewestRoundKeys)
		rounds.Boundary = p.id
	}
	limit.Count = rounds.Count + rounds.Margin
	below := &placement{boundaryPlacer: p.boundaryPlacer, id: p.IDs.Next(), count: limit.Count, countsKeys: true}
	if limit.Groups != nil {
		below.hasDistinctRows = p.hasManyGroups(input, limit)
	}
	// A further scan costs much beside a grouping that may be small, and little beside a window's sort.
	_, isGrouping := node.(*plan.Aggregate)
	below.needsOrder = isGrouping && !reachesTop && rounds.Resumes
	limit.Input = below.descend(input, limit.Keys, !mayRepeat)
	if limit.Input == input {
		return p.stop(node, below.obstacle)
	}
	limit.Boundary = below.id
	rounds.ID = below.id
	rounds.Input = plan.WithInputs(node, &limit)
	p.used = p.used || !reachesTop
	return &rounds
}

// isSameForEquals reports whether a key has one value for all the rows that are equal in its columns. x::text has not,
// if x is 1.0 in one and 1.00 in another.
func isSameForEquals(key expr.Expr) bool {
	return expr.IsLeaf(key) || !expr.Contains(key, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		return ok && !column.T.EqualMeansSame()
	})
}

// usableKeys returns the leading keys that can be computed for each row below a blocking node, from the given columns.
func usableKeys(keys []expr.SortKey, columns expr.ColumnSet, reachesTop bool) []expr.SortKey {
	return leadingKeys(keysWithin(keys, columns), func(key expr.Expr) bool {
		return isSameForEquals(key) && (reachesTop || !rewrite.MayFailOrOverflow(key))
	})
}

func (p *placement) grouping(n *plan.Aggregate, keys []expr.SortKey, reachesTop bool) plan.Node {
	if key, ok := p.bestRowKey(n, keys[0]); ok {
		return p.inRounds(plan.Rounds{Input: n, Keys: keys[:1]}, plan.KeyLimit{Keys: []expr.SortKey{key}, Groups: n.Keys.Exprs()}, reachesTop)
	}
	keys = usableKeys(keys, expr.SetOf(n.Keys.Columns()), reachesTop)
	below := keysWithin(rewrite.SubstituteKeys(keys, n.Keys.Definitions()), rewrite.ColumnSet(n.Input))
	if len(below) == 0 {
		return p.stop(n, "the first sort key is an aggregate, which needs every row")
	}
	return p.inRounds(plan.Rounds{Input: n, Keys: keys[:len(below)], Resumes: true}, plan.KeyLimit{Keys: below}, reachesTop)
}

// bestRowKey returns a key over a grouping's input such that each group sorts as its best row does, and needs no other
// row. For max(ts)::date DESC it is ts::date DESC.
func (p *placement) bestRowKey(n *plan.Aggregate, key expr.SortKey) (_ expr.SortKey, ok bool) {
	deciding, ok := extremeOrder(n)
	for _, call := range n.Calls {
		if ok && p.sortsAsBestRow(key, call) {
			key.Expr = expr.Substitute(key.Expr, map[expr.ColumnID]expr.Expr{call.Column.ID: deciding.Expr})
			return key, true
		}
	}
	return key, false
}

// extremeOrder returns the order in which each group's first row decides all of a grouping's calls. There is one if
// they are all the min, or all the max, of one value.
func extremeOrder(n *plan.Aggregate) (key expr.SortKey, ok bool) {
	if len(n.Keys) == 0 || len(n.Calls) == 0 || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) {
		return key, false
	}
	return sharedExtreme(n.Calls)
}

// sharedExtreme is extremeOrder for one or more calls, of a grouping or of a window.
func sharedExtreme(calls []plan.AggregateCall) (key expr.SortKey, ok bool) {
	first := calls[0]
	if first.Function.Extreme == 0 || first.Filter != nil || !rewrite.All(calls, first.SameAs) {
		return key, false
	}
	key = keyOfExtreme(first)
	return key, key.Expr.Type().Kind == first.Column.T.Kind
}

// keyOfExtreme returns the order of a min's or a max's argument that puts its result first.
func keyOfExtreme(call plan.AggregateCall) expr.SortKey {
	return expr.SortKey{Expr: call.Args[0], Descending: call.Function.Extreme == function.Maximum}
}

func (p *placement) window(n *plan.Window, keys []expr.SortKey, reachesTop bool) plan.Node {
	const needsAll = "a window function below the sort needs every row"
	if plan.IsSorted(n.Input) || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) {
		return p.stop(n, needsAll)
	}
	if reachesTop && isPlaceIn(n, keys[0]) {
		keys = n.OrderBy
	}
	columns := rewrite.ColumnSet(n.Input)
	rounds := plan.Rounds{Input: n, Resumes: true}
	rounds.Keys = leadingKeys(usableKeys(keys, columns, reachesTop), func(key expr.Expr) bool {
		return expr.Index(n.PartitionBy, key) >= 0 || rewrite.All(n.PartitionBy, expr.IsLeaf) && followsFromKeys(key, n.PartitionBy, columns)
	})
	if len(rounds.Keys) == 0 {
		var ok bool
		rounds, ok = roundsAlongOrder(n, keysWithin(keys, columns))
		if !ok || !reachesTop && !ignoresOrderOfEarlierTies(n) {
			return p.stop(n, needsAll)
		}
	}
	if !reachesTop || p.countsKeys || rounds.Margin > 0 || p.count > plan.MaxKeyLimit {
		return p.inRounds(rounds, plan.KeyLimit{Keys: rounds.Keys}, reachesTop)
	}
	// The first rows of the output come from the first rows of the input and their ties.
	first := p.placeBoundary(&plan.TopN{Input: n.Input, Keys: rounds.Keys, Count: p.count, WithTies: true}).(*plan.TopN)
	if first.NoBoundary != "" {
		return p.stop(n, first.NoBoundary)
	}
	return plan.WithInputs(n, first)
}

// isPlaceIn reports whether a key is a row's number or rank among all a window's rows, and so follows the window's order.
func isPlaceIn(n *plan.Window, key expr.SortKey) bool {
	return n.PartitionBy == nil && n.OrderBy != nil && !key.Descending && slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		return call.Function.Windowing.CountsFromFirstRow() && expr.Equal(call.Column, key.Expr)
	})
}

// roundsAlongOrder handles a window that is ordered as the keys are, or in reverse, and whose calls look at most a fixed
// number of rows further in the keys' order.
func roundsAlongOrder(n *plan.Window, keys []expr.SortKey) (rounds plan.Rounds, ok bool) {
	along, against := sharedKeys(keys, n.OrderBy), sharedKeys(keys, expr.Reversed(n.OrderBy))
	rounds = plan.Rounds{Input: n, Keys: keys[:max(along, against)]}
	rounds.Margin, ok = reachOfAll(n, against > 0)
	// A partition's next row may be any number of keys further.
	return rounds, ok && len(rounds.Keys) > 0 && (rounds.Margin == 0 || n.PartitionBy == nil)
}

// sharedKeys counts the leading keys that two orders have in common.
func sharedKeys(a, b []expr.SortKey) (count int) {
	for count < min(len(a), len(b)) && plan.SameKeys(a[count:count+1], b[count:count+1]) {
		count++
	}
	return count
}

// reachOfAll returns the furthest reachOf any of a window's calls, and at least 0.
func reachOfAll(n *plan.Window, backward bool) (furthest int64, areFixed bool) {
	for _, call := range n.Calls {
		reach, isFixed := reachOf(n, call, backward)
		if !isFixed {
			return 0, false
		}
		furthest = max(furthest, reach)
	}
	return furthest, true
}

// reachOf returns how many rows or peer groups beyond a row's peers its call may read: later ones in the window's
// order, or with backward earlier ones. It is 0 or less for a call that looks only the other way.
func reachOf(n *plan.Window, call plan.WindowCall, backward bool) (reach int64, isFixed bool) {
	switch kind := call.Function.Windowing; {
	case kind.CountsFromFirstRow():
		return 0, !backward
	case kind == function.Lag || kind == function.Lead:
		reach, isFixed = 1, true
		if len(call.Args) > 1 {
			reach, isFixed = smallConstant(call.Args[1])
		}
		if (kind == function.Lag) != backward {
			reach = -reach
		}
		return reach, isFixed
	case kind != 0 && !kind.PicksValue():
		return 0, false
	}
	end, outward := call.Frame.End, plan.Following
	if backward {
		end, outward = call.Frame.Start, plan.Preceding
	}
	if hasNegativePart(end.Offset) {
		return 0, false
	}
	if end.Kind != outward {
		return 0, end.Kind != plan.Unbounded
	}
	if call.Frame.Unit == plan.Range {
		return keysInRange(n.OrderBy[0].Expr.Type(), end.Offset)
	}
	return smallConstant(end.Offset)
}

// hasNegativePart reports whether an offset is an interval such as '1 month -30 days', which may reach either way.
func hasNegativePart(offset expr.Expr) bool {
	constant, isConstant := offset.(*expr.Const)
	if !isConstant {
		return false
	}
	d, _ := constant.Value.(types.Duration)
	return d.HasNegativePart()
}

// keysInRange returns the most values of a type that lie within an offset of another. Only integers and dates have a limit.
func keysInRange(key types.Type, offset expr.Expr) (count int64, isFixed bool) {
	if key.IsInteger() {
		return smallConstant(offset)
	}
	constant, isConstant := offset.(*expr.Const)
	if !isConstant || key.Kind != types.KindDate {
		return 0, false
	}
	const longestMonth = 31
	d, isInterval := constant.Value.(types.Duration)
	count = longestMonth*int64(d.Months) + int64(d.Days) + d.Micros/types.MicrosPerDay
	return count, isInterval && count <= plan.MaxKeyLimit
}

func smallConstant(e expr.Expr) (value int64, ok bool) {
	if constant, isConstant := e.(*expr.Const); isConstant {
		value, ok = constant.Value.(int64)
	}
	return value, ok && -plan.MaxKeyLimit <= value && value <= plan.MaxKeyLimit
}

// ignoresOrderOfEarlierTies reports whether a window's results for some peers stay the same however the ties among
// other rows are broken. Each round breaks them anew, and the rounds' rows must fit together.
func ignoresOrderOfEarlierTies(n *plan.Window) bool {
	keys := slices.Concat(n.PartitionBy, plan.KeyExprs(n.OrderBy))
	if rewrite.All(keys, expr.IsLeaf) && rewrite.IsUniqueOn(n.Input, expr.Columns(keys...)) {
		return true
	}
	return rewrite.All(n.Calls, func(call plan.WindowCall) bool {
		countsRows := call.Frame.Unit == plan.Rows && cmp.Or(call.Frame.Start.Offset, call.Frame.End.Offset) != nil
		return call.IgnoresOrder() && !countsRows ||
			rewrite.All(call.Exprs(), func(e expr.Expr) bool { return followsFromKeys(e, keys, rewrite.ColumnSet(n)) })
	})
}
