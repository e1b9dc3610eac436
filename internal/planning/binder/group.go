package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// groupingCall is a use of GROUPING(...).
type groupingCall struct {
	column   *expr.Column
	args     []expr.Expr
	location int32
}

const (
	maxGroupingArgs = 31
	maxGroupingSets = 4096
	maxCubeItems    = 12
)

func (b *Binder) grouping(n *pg.GroupingFunc, at *site) expr.Expr {
	if len(n.Args) > maxGroupingArgs {
		panic(errorAt(n.Location, pgerr.TooManyArguments, "GROUPING must have fewer than 32 arguments"))
	}
	args := b.exprs(n.Args, at)
	// The call belongs to the innermost SELECT whose columns it reads.
	for s := at.scope; s != nil; s = s.parent {
		if s.owns(expr.Columns(args...)) {
			if s.level != at.scope.level {
				at = cmp.Or(s.level.site, &site{clause: "FROM clause of their own query level"})
			}
			break
		}
	}
	if !at.aggregates {
		panic(errorAt(n.Location, pgerr.GroupingError, "grouping operations are not allowed in %s", at.clause))
	}
	level := at.scope.level
	for _, other := range level.groupings {
		if slices.EqualFunc(other.args, args, level.same) {
			return other.column
		}
	}
	call := groupingCall{column: b.ids.NewColumn("grouping", types.Int4), args: args, location: n.Location}
	level.groupings = append(level.groupings, call)
	return call.column
}

// grouper collects the keys of a GROUP BY.
type grouper struct {
	*Binder
	list  *selection
	site  *site
	level *level
	keys  plan.Assignments
	// keyOf gives each target's position among the grouping keys, or -1 if the target is not a key.
	keyOf []int
}

func hasGroupingSets(statement *pg.SelectStmt) bool {
	return slices.ContainsFunc(statement.GroupClause, func(item *pg.Node) bool { return item.GetGroupingSet() != nil })
}

// group adds grouping and HAVING to input, if the SELECT has either or an aggregate.
func (b *Binder) group(statement *pg.SelectStmt, input plan.Node, list *selection, s *scope) (plan.Node, *regrouping) {
	level := s.level
	var (
		having           expr.Expr
		havingSubqueries []*plan.Join
	)
	if statement.HavingClause != nil {
		having = b.conjunction(
			statement.HavingClause,
			"HAVING",
			&site{scope: s, clause: "HAVING", subqueries: &havingSubqueries, aggregates: true},
		)
	}
	if statement.GroupClause == nil && having == nil && len(level.aggregates)+len(level.groupings) == 0 {
		return input, &regrouping{}
	}
	g := &grouper{
		Binder: b, list: list, level: level, keyOf: slices.Repeat([]int{-1}, len(list.targets)),
		site: &site{scope: s, clause: "GROUP BY", subqueries: &level.beforeGrouping, setsOK: true},
	}
	sets := g.sets(statement)
	for i, position := range g.keyOf {
		if position >= 0 {
			list.targets[i].computed = g.keys[position].Column
		}
	}
	input = g.attachKeySources(attach(input, level.beforeGrouping))
	aggregate := &plan.Aggregate{Input: input, Calls: level.aggregates}
	if len(sets) > 1 {
		aggregate.Sets, aggregate.SetIndex = sets, b.ids.NewColumn("grouping_set", types.Int8)
	}
	var masks plan.Assignments
	for _, call := range level.groupings {
		masks = append(masks, plan.Assignment{Column: call.column, Expr: g.mask(call, aggregate)})
	}
	g.addKeyDependents(s, sets, g.readAbove(having, &havingSubqueries))
	aggregate.Keys = g.keys
	regroup := &regrouping{
		binder:    b,
		level:     level,
		keys:      g.keys,
		ungrouped: expr.SetOf(input.Columns()).Minus(expr.SetOf(aggregate.Columns())),
	}
	if level.direct != nil {
		regroup.resolveDirect(aggregate)
	}
	input = plan.Extend(aggregate, masks...)
	if having != nil {
		input = filter(input, regroup.expr(having), regroup.subqueries(havingSubqueries))
	}
	return input, regroup
}

// readAbove returns the columns that the SELECT reads after grouping, leaving out uses inside an expression that
// repeats a key. It also drops the subqueries that occur only in such expressions, as the key has their value.
func (g *grouper) readAbove(having expr.Expr, havingSubqueries *[]*plan.Join) expr.ColumnSet {
	reads := &groupReads{level: g.level, keys: g.keys}
	reads.add(g.level.direct.Exprs()...)
	reads.subqueries(g.level.beforeGrouping)
	if having != nil {
		reads.add(having)
	}
	for _, t := range g.list.targets {
		reads.add(t.value)
	}
	for _, window := range g.level.windows {
		reads.add(plan.OwnExprs(window)...)
	}
	for _, calls := range g.level.sets {
		reads.add(plan.OwnExprs(&plan.Expand{Calls: calls})...)
	}
	for _, joins := range []*[]*plan.Join{g.list.site.subqueries, &g.level.beforeWindows, havingSubqueries} {
		*joins = reads.subqueries(*joins)
	}
	return reads.columns
}

// sets returns the grouping sets, each as positions among the keys. They are the cross product of the sets of each
// GROUP BY item.
func (g *grouper) sets(statement *pg.SelectStmt) [][]int {
	sets := [][]int{nil}
	for _, node := range statement.GroupClause {
		var product [][]int
		choices := g.itemSets(node)
		if len(sets)*len(choices) > maxGroupingSets {
			panic(errorAt(location(node), pgerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
		}
		for _, set := range sets {
			for _, choice := range choices {
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, choice)))))
			}
		}
		sets = product
	}
	if statement.GroupDistinct {
		slices.SortFunc(sets, slices.Compare)
		sets = slices.CompactFunc(sets, slices.Equal)
	}
	return sets
}

func (g *grouper) itemSets(node *pg.Node) (sets [][]int) {
	n := node.GetGroupingSet()
	switch n.GetKind() {
	case pg.GroupingSetKind_GROUPING_SET_EMPTY:
		return [][]int{nil}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		for _, item := range n.Content {
			sets = append(sets, g.itemSets(item)...)
		}
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		sets = [][]int{nil}
		for _, item := range n.Content {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], g.keysOf(item)))
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(n.Content) > maxCubeItems {
			panic(errorAt(n.Location, pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeItems))
		}
		sets = [][]int{nil}
		for _, item := range n.Content {
			keys := g.keysOf(item)
			for _, set := range sets {
				sets = append(sets, slices.Concat(set, keys))
			}
		}
	default:
		return [][]int{g.keysOf(node)}
	}
	return sets
}

// keysOf returns the positions of an expression, or of a bracketed list of them, among the keys.
func (g *grouper) keysOf(node *pg.Node) (positions []int) {
	if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, item := range row.Args {
			positions = append(positions, g.keysOf(item)...)
		}
		return positions
	}
	// Unlike in ORDER BY, an input column hides an output of the same name.
	i := -1
	if column, _ := g.site.scope.findHere(bareName(node), location(node)); column == nil {
		i = g.list.named(node, "GROUP BY")
		if i < 0 {
			i = g.list.withSameSyntax(node)
		}
	}
	if i >= 0 {
		return []int{g.targetKey(i, location(node))}
	}
	e := g.comparable(g.expr(node, g.site), "equality", location(node))
	position := g.addKey(anonymous, e)
	i = slices.IndexFunc(g.list.targets, func(t target) bool { return g.level.same(t.value, e) })
	if i >= 0 {
		position = g.claim(i, position)
	}
	return []int{position}
}

// claim records that target i is the key at position, and returns the target's key. Under grouping sets, two equal
// targets get separate keys, because a set may contain one and not the other.
func (g *grouper) claim(i, position int) int {
	if g.keyOf[i] >= 0 {
		return g.keyOf[i]
	}
	key := g.keys[position]
	if g.level.written != nil && slices.Contains(g.keyOf, position) {
		position, g.keys = len(g.keys), append(g.keys, plan.Assignment{Column: g.ids.NewColumn(key.Column.Name, key.Column.T), Expr: key.Expr})
	}
	g.keyOf[i] = position
	return position
}

func (g *grouper) targetKey(i int, at int32) int {
	t := &g.list.targets[i]
	t.value = g.comparable(t.value, "equality", at)
	level, reads := g.level, expr.Columns(t.value)
	for _, calls := range slices.Backward(level.sets) {
		for _, call := range calls {
			if reads.Has(call.Outputs[0].ID) {
				reads = reads.Union(expr.Columns(call.Call))
			}
		}
	}
	if slices.ContainsFunc(level.aggregates, func(call plan.AggregateCall) bool { return reads.Has(call.Column.ID) }) {
		panic(errorAt(location(t.node), pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY"))
	}
	for _, window := range level.windows {
		if slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return reads.Has(call.Column.ID) }) {
			panic(errorAt(location(t.node), pgerr.WindowingError, "window functions are not allowed in GROUP BY"))
		}
	}
	return g.claim(i, g.addKey(t.name, t.value))
}

func (g *grouper) addKey(name string, e expr.Expr) int {
	if i := g.level.keyFor(g.keys, e); i >= 0 {
		return i
	}
	key := g.ids.Assign(name, e)
	if key.PassesThrough() && g.site.scope.parent != nil && !g.site.scope.owns(expr.Columns(e)) {
		// An outer query's column cannot also be declared here.
		key.Column = g.ids.NewColumn(name, e.Type())
	}
	g.keys = append(g.keys, key)
	return len(g.keys) - 1
}

// attachKeySources moves below the grouping the select list's subqueries and set-returning calls
// that a key reads.
func (g *grouper) attachKeySources(input plan.Node) plan.Node {
	level, needed := g.level, expr.Columns(g.keys.Exprs()...)
	var expands [][]plan.SetCall
	for i := range slices.Backward(level.sets) {
		var moved []plan.SetCall
		level.sets[i] = slices.DeleteFunc(level.sets[i], func(call plan.SetCall) bool {
			if needed.Has(call.Outputs[0].ID) {
				moved, needed = append(moved, call), needed.Union(expr.Columns(call.Call))
			}
			return needed.Has(call.Outputs[0].ID)
		})
		if moved != nil {
			expands = slices.Insert(expands, 0, moved)
		}
	}
	level.sets = slices.DeleteFunc(level.sets, func(calls []plan.SetCall) bool { return len(calls) == 0 })
	var moved, kept []*plan.Join
	for _, join := range slices.Backward(*g.list.site.subqueries) {
		if alone := attach(plan.OneRow(), []*plan.Join{join}); expr.SetOf(alone.Columns()).Intersects(needed) {
			moved = slices.Insert(moved, 0, join)
			needed = needed.Union(plan.OuterColumns(alone))
		} else {
			kept = slices.Insert(kept, 0, join)
		}
	}
	*g.list.site.subqueries, input = kept, attach(input, moved)
	for _, calls := range expands {
		input = &plan.Expand{Input: input, Calls: calls}
	}
	return input
}

// addKeyDependents lets a query that groups by a table's whole primary key, in every grouping set, read the table's
// other columns. Other engines do not enforce the key, so those columns become grouping keys too, rather than being
// taken from an arbitrary row.
func (g *grouper) addKeyDependents(s *scope, sets [][]int, read expr.ColumnSet) {
	isMissing := func(c namedColumn) bool {
		position := g.level.keyFor(g.keys, c.value)
		return c.key && slices.ContainsFunc(sets, func(set []int) bool { return !slices.Contains(set, position) })
	}
	for _, r := range s.relations {
		if !slices.ContainsFunc(r.columns, func(c namedColumn) bool { return c.key }) || slices.ContainsFunc(r.columns, isMissing) {
			continue
		}
		for _, column := range r.columns {
			if expr.Columns(column.value).Intersects(read) && g.level.keyFor(g.keys, column.value) < 0 {
				position := g.addKey(column.name, column.value)
				for i, set := range sets {
					sets[i] = append(slices.Clip(set), position)
				}
			}
		}
	}
}

// mask builds the value of a GROUPING call from the number of the grouping set that produced the row.
func (g *grouper) mask(call groupingCall, aggregate *plan.Aggregate) expr.Expr {
	positions := make([]int, len(call.args))
	for i, arg := range call.args {
		positions[i] = g.level.keyFor(g.keys, arg)
		if positions[i] < 0 {
			panic(errorAt(call.location, pgerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level"))
		}
	}
	result := &expr.Case{Else: &expr.Const{Value: int64(0), T: types.Int4}, T: types.Int4}
	for i, set := range aggregate.Sets {
		var mask int64
		for _, position := range positions {
			mask <<= 1
			if !slices.Contains(set, position) {
				mask |= 1
			}
		}
		result.When = append(result.When, expr.Equals(aggregate.SetIndex, expr.Int(int64(i))))
		result.Then = append(result.Then, &expr.Const{Value: mask, T: types.Int4})
	}
	return result
}
