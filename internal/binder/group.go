package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/types"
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
	if !at.aggregates {
		panic(errorAt(n.Location, pgerr.GroupingError, "grouping operations are not allowed in %s", at.clause))
	}
	if len(n.Args) > maxGroupingArgs {
		panic(errorAt(n.Location, pgerr.TooManyArguments, "GROUPING must have fewer than 32 arguments"))
	}
	level, args := at.scope.level, b.exprs(n.Args, at)
	for _, other := range level.groupings {
		if slices.EqualFunc(other.args, args, expr.Equal) {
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
	list *selection
	site *site
	keys plan.Assignments
}

// group adds grouping and HAVING to input, if the SELECT has either or an aggregate.
func (b *Binder) group(statement *pg.SelectStmt, input plan.Node, list *selection, s *scope) (plan.Node, *regrouping) {
	level := s.level
	var (
		having           expr.Expr
		havingSubqueries []*plan.Join
	)
	if statement.HavingClause != nil {
		having = b.condition(statement.HavingClause, "HAVING", &site{scope: s, clause: "HAVING", subqueries: &havingSubqueries, aggregates: true})
	}
	if statement.GroupClause == nil && having == nil && len(level.aggregates)+len(level.groupings) == 0 {
		return input, &regrouping{}
	}
	g := &grouper{Binder: b, list: list, site: &site{scope: s, clause: "GROUP BY", subqueries: &level.beforeGrouping}}
	sets := g.sets(statement)
	input = g.attachKeySources(attach(input, level.beforeGrouping))
	if len(sets) == 1 {
		g.addKeyDependents(s)
	}
	aggregate := &plan.Aggregate{Input: input, Keys: g.keys, Calls: level.aggregates}
	if len(sets) > 1 {
		aggregate.Sets, aggregate.SetIndex = sets, b.ids.NewColumn("grouping_set", types.Int8)
	}
	var masks plan.Assignments
	for _, call := range level.groupings {
		masks = append(masks, plan.Assignment{Column: call.column, Expr: g.mask(call, aggregate)})
	}
	regroup := &regrouping{binder: b, keys: g.keys, ungrouped: expr.SetOf(input.Columns()).Minus(expr.SetOf(aggregate.Columns()))}
	input = plan.Extend(aggregate, masks...)
	if having != nil {
		input = filter(input, regroup.expr(having), regroup.subqueries(havingSubqueries))
	}
	return input, regroup
}

// sets returns the grouping sets: the product of those of each item.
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
		if i = g.list.named(node, "GROUP BY"); i < 0 {
			i = g.list.written(node)
		}
	}
	if i < 0 {
		return []int{g.addKey(anonymous, g.comparable(g.expr(node, g.site), "equality", location(node)))}
	}
	t := &g.list.targets[i]
	t.value = g.comparable(t.value, "equality", location(node))
	level, reads := g.site.scope.level, expr.Columns(t.value)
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
	position := g.addKey(t.name, t.value)
	if _, isConst := t.value.(*expr.Const); isConst {
		t.value = g.keys[position].Column
	}
	return []int{position}
}

func (g *grouper) addKey(name string, e expr.Expr) int {
	if i := slices.IndexFunc(g.keys, func(key plan.Assignment) bool { return expr.Equal(key.Expr, e) || expr.Equal(key.Column, e) }); i >= 0 {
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
	level, needed := g.site.scope.level, expr.Columns(g.keys.Exprs()...)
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
			moved, needed = slices.Insert(moved, 0, join), needed.Union(plan.OuterColumns(alone))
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

// addKeyDependents lets a query that groups by a table's whole primary key select its other
// columns. The key is not enforced, so they are grouped by too, rather than picked from any row.
func (g *grouper) addKeyDependents(s *scope) {
	keys := g.keys.Exprs()
	for _, r := range s.relations {
		hasKey := slices.ContainsFunc(r.columns, func(c namedColumn) bool { return c.key })
		if !hasKey || slices.ContainsFunc(r.columns, func(c namedColumn) bool { return c.key && expr.Index(keys, c.value) < 0 }) {
			continue
		}
		for _, column := range r.columns {
			if slices.ContainsFunc(g.list.targets, func(t target) bool { return expr.Columns(t.value).Intersects(expr.Columns(column.value)) }) {
				g.addKey(column.name, column.value)
			}
		}
	}
}

// mask computes GROUPING from the number of a row's set.
func (g *grouper) mask(call groupingCall, aggregate *plan.Aggregate) expr.Expr {
	positions := make([]int, len(call.args))
	for i, arg := range call.args {
		if positions[i] = expr.Index(g.keys.Exprs(), arg); positions[i] < 0 {
			panic(errorAt(call.location, pgerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level"))
		}
	}
	result := &expr.Case{Else: &expr.Const{Value: int64(0), T: types.Int4}, T: types.Int4}
	for i, set := range aggregate.Sets {
		var mask int64
		for _, position := range positions {
			if mask <<= 1; !slices.Contains(set, position) {
				mask |= 1
			}
		}
		result.When = append(result.When, expr.Equals(aggregate.SetIndex, expr.Int(int64(i))))
		result.Then = append(result.Then, &expr.Const{Value: mask, T: types.Int4})
	}
	return result
}

// regrouping rewrites expressions over a SELECT's input as expressions over its groups. The zero
// value, for a SELECT with no grouping, changes nothing.
type regrouping struct {
	binder    *Binder
	keys      plan.Assignments
	ungrouped expr.ColumnSet
}

func (r *regrouping) expr(e expr.Expr) expr.Expr {
	if r.binder == nil {
		return e
	}
	if _, isConst := e.(*expr.Const); isConst {
		return e
	}
	for _, key := range r.keys {
		if expr.Equal(key.Expr, e) {
			return key.Column
		}
	}
	if column, ok := e.(*expr.Column); ok && r.ungrouped.Has(column.ID) {
		at := r.reference(column)
		panic(errorAt(at.location, pgerr.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, at.name))
	}
	return expr.MapChildren(e, r.expr)
}

func (r *regrouping) reference(column *expr.Column) reference {
	if at, ok := r.binder.references[column]; ok {
		return at
	}
	return reference{name: column.Name, location: nowhere}
}

func (r *regrouping) subqueries(joins []*plan.Join) []*plan.Join {
	if r.binder == nil {
		return joins
	}
	for i, join := range joins {
		plan.Walk(join.Right, func(n plan.Node) {
			for _, e := range plan.OwnExprs(n) {
				expr.EachColumn(e, r.checkOuter)
			}
		})
		joins[i] = plan.MapExprs(join, r.expr).(*plan.Join)
	}
	return joins
}

func (r *regrouping) checkOuter(column *expr.Column) {
	if r.ungrouped.Has(column.ID) {
		at := r.reference(column)
		panic(errorAt(at.location, pgerr.GroupingError, `subquery uses ungrouped column "%s" from outer query`, at.name))
	}
}
