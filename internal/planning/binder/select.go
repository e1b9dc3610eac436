package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// query is a bound SELECT, VALUES or set operation.
type query struct {
	node    plan.Node
	outputs []output
}

type output struct {
	name   string
	column *expr.Column
	// literal stands in for column while the output's type is still open: see queryOptions.
	literal expr.Expr
}

func (o output) value() expr.Expr {
	if o.literal != nil {
		return o.literal
	}
	return o.column
}

func (q *query) columns() []*expr.Column {
	columns := make([]*expr.Column, len(q.outputs))
	for i, output := range q.outputs {
		columns[i] = output.column
	}
	return columns
}

func (q *query) branch() plan.Branch { return plan.Branch{Input: q.node, Outputs: q.columns()} }

func (q *query) relation() *relation {
	r := &relation{columns: make([]namedColumn, len(q.outputs))}
	for i, output := range q.outputs {
		r.columns[i] = namedColumn{name: output.name, value: output.column}
	}
	return r
}

type queryOptions struct {
	// openTypes leaves bare literals untyped, for a set operation or an INSERT to decide.
	openTypes bool
	// recursive is the CTE that the query defines, if it may refer to itself.
	recursive *cte
}

// level is the state of one SELECT while it is bound. It collects what must be computed before the select list can be:
// aggregates, window functions, set-returning calls and subqueries.
type level struct {
	aggregates []plan.AggregateCall
	groupings  []groupingCall
	windows    []*plan.Window
	// sets holds the set-returning calls of each Expand.
	sets [][]plan.SetCall
	// beforeGrouping are the subqueries to join to the input of the grouping, and beforeWindows those to join to the
	// input of the window functions.
	beforeGrouping, beforeWindows []*plan.Join
	named                         []*pg.WindowDef
	// direct holds the direct arguments of the ordered-set aggregates.
	direct plan.Assignments
	joined map[expr.ColumnID]joinedValue
	// written marks the expressions that stand in the query's text: see noteWritten. It is nil without grouping sets,
	// because a key is then never made NULL, and can stand for any expression that equals it.
	written map[expr.Expr]bool
	// site is where the subquery that is being bound stands.
	site *site
}

func (b *Binder) query(statement *pg.SelectStmt, outer *scope, options queryOptions) *query {
	if len(statement.LockingClause) > 0 {
		panic(unsupported(nowhere, "locking rows with FOR UPDATE or FOR SHARE"))
	}
	if statement.IntoClause != nil && statement.IntoClause != b.into {
		panic(errorAt(statement.IntoClause.Rel.Location, pgerr.SyntaxError, "SELECT ... INTO is not allowed here"))
	}
	outer, finishWith := b.with(statement.WithClause, outer)
	var q *query
	switch {
	case statement.Op > pg.SetOperation_SETOP_NONE:
		q = b.sortResult(statement, b.setOperation(statement, outer, options.recursive), outer)
	case statement.ValuesLists != nil:
		q = b.sortResult(statement, b.values(statement.ValuesLists, outer), outer)
	default:
		s := newLevel(outer)
		input := b.from(statement.FromClause, s)
		q = b.selectFrom(statement, b.where(input, statement.WhereClause, s), s, options)
	}
	q.node = finishWith(q.node)
	return q
}

func (b *Binder) where(input plan.Node, condition *pg.Node, s *scope) plan.Node {
	if condition == nil {
		return input
	}
	var subqueries []*plan.Join
	bound := b.conjunction(condition, "WHERE", &site{scope: s, clause: "WHERE", subqueries: &subqueries})
	return filter(input, bound, subqueries)
}

// sortResult applies ORDER BY and LIMIT to a set operation or VALUES.
func (b *Binder) sortResult(statement *pg.SelectStmt, q *query, outer *scope) *query {
	if statement.SortClause == nil {
		q.node = b.limit(statement, q.node, nil, outer)
		return q
	}
	s := newLevel(outer)
	s.relations = []*relation{q.relation()}
	everything := &pg.Node{Node: &pg.Node_ColumnRef{ColumnRef: &pg.ColumnRef{Fields: []*pg.Node{pg.MakeAStarNode()}}}}
	return b.selectFrom(&pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(everything, nowhere)}, SortClause: statement.SortClause,
		LimitCount: statement.LimitCount, LimitOffset: statement.LimitOffset, LimitOption: statement.LimitOption,
	}, q.node, s, queryOptions{})
}

// target is one item of a select list, or an expression that only ORDER BY or DISTINCT ON needs.
type target struct {
	name  string
	value expr.Expr
	// node is nil for an item that * gave.
	node *pg.Node
	// computed is the column that already holds the item, if it is a key of the grouping or of DISTINCT ON.
	computed *expr.Column
}

// selection is a SELECT's list while its other clauses are bound.
type selection struct {
	targets []target
	// shown counts the targets that are outputs.
	shown int
	site  *site
}

// maxOutputs is PostgreSQL's limit on a select list.
const maxOutputs = 1664

// selectFrom binds all of a SELECT that comes after WHERE.
func (b *Binder) selectFrom(statement *pg.SelectStmt, input plan.Node, s *scope, options queryOptions) *query {
	level := s.level
	level.nameWindows(statement.WindowClause)
	if hasGroupingSets(statement) {
		level.written = map[expr.Expr]bool{}
	}
	var subqueries []*plan.Join
	list := b.selectList(
		statement.TargetList,
		&site{scope: s, clause: "SELECT", subqueries: &subqueries, aggregates: true, windows: true, setsOK: true},
	)
	order := b.orderBy(statement.SortClause, list)
	distinctOn := b.distinct(statement.DistinctClause, list, order)
	input, regroup := b.group(statement, input, list, s)

	input = attach(input, regroup.subqueries(level.beforeWindows))
	for _, window := range level.windows {
		window.Input = input
		input = plan.MapExprs(window, regroup.expr)
	}
	input = attach(input, regroup.subqueries(subqueries))
	picksFirst := distinctOn != nil && list.expandsLast(order, distinctOn)
	if picksFirst {
		input = b.firstOfEachInput(input, list, regroup, distinctOn, order)
	}
	for _, calls := range level.sets {
		input = plan.MapExprs(&plan.Expand{Input: input, Calls: calls}, regroup.expr)
	}

	q, columns := b.project(input, list, regroup, options)
	keys := b.keysOver(columns, order)
	switch {
	case picksFirst:
	case distinctOn != nil:
		q.node = b.firstOfEach(q.node, columns, distinctOn, keys)
	case statement.DistinctClause != nil:
		q.node = distinctRows(q.node)
	}
	if len(keys) > 0 {
		q.node = &plan.Sort{Input: q.node, Keys: keys}
	}
	q.node = b.limit(statement, q.node, keys, s.parent)
	return q
}

func (b *Binder) selectList(nodes []*pg.Node, at *site) *selection {
	list := &selection{site: at}
	for _, node := range nodes {
		item := node.GetResTarget()
		columns, isStar := b.star(item.Val, at)
		if !isStar {
			value := b.expr(item.Val, at)
			list.targets = append(list.targets, target{name: b.targetName(item), value: value, node: item.Val})
		}
		for _, column := range columns {
			list.targets = append(list.targets, target{name: column.name, value: column.value})
		}
	}
	list.shown = len(list.targets)
	if list.shown > maxOutputs {
		panic(errorAt(nowhere, pgerr.TooManyColumns, "target lists can have at most %d entries", maxOutputs))
	}
	return list
}

// project computes the targets, and returns the column of each.
func (b *Binder) project(input plan.Node, list *selection, regroup *regrouping, options queryOptions) (*query, []*expr.Column) {
	q := &query{}
	own := expr.SetOf(input.Columns())
	var (
		assignments plan.Assignments
		assigned    expr.ColumnSet
	)
	columns := make([]*expr.Column, len(list.targets))
	for i, t := range list.targets {
		out := output{name: t.name}
		if isUnknown(t.value) && options.openTypes {
			out.literal, t.value = t.value, expr.Null(types.Text)
		}
		value := regroup.expr(b.textIfUntyped(t.value))
		if t.computed != nil {
			value = t.computed
		}
		column, isColumn := value.(*expr.Column)
		if !isColumn || !own.Has(column.ID) {
			column = b.ids.NewColumn(t.name, value.Type())
		}
		if !assigned.Has(column.ID) {
			assigned.Add(column.ID)
			assignments = append(assignments, plan.Assignment{Column: column, Expr: value})
		}
		if collated := b.collatedType(column.T, t.value); collated.Collation() != column.T.Collation() {
			column = &expr.Column{ID: column.ID, Name: column.Name, T: collated}
		}
		columns[i] = column
		out.column = column
		if i < list.shown {
			q.outputs = append(q.outputs, out)
		}
	}
	q.node = &plan.Project{Input: input, Outputs: assignments}
	return q, columns
}

func distinctRows(input plan.Node) plan.Node {
	if len(input.Columns()) == 0 {
		return firstRow(input)
	}
	return &plan.Aggregate{Input: input, Keys: plan.Keep(input.Columns())}
}

func (b *Binder) limit(statement *pg.SelectStmt, input plan.Node, keys []expr.SortKey, outer *scope) plan.Node {
	if statement.LimitCount == nil && statement.LimitOffset == nil {
		return input
	}
	var subqueries []*plan.Join
	bind := func(node *pg.Node, clause string) expr.Expr {
		if node == nil {
			return expr.Null(types.Int8)
		}
		return b.require(b.expr(node, &site{scope: newLevel(outer), clause: clause, subqueries: &subqueries}), types.Int8, clause, location(node))
	}
	limit := &plan.Limit{Input: input, Offset: bind(statement.LimitOffset, "OFFSET"), Count: bind(statement.LimitCount, "LIMIT")}
	if statement.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		limit.Ties = keys
		if expr.IsConst(limit.Count, nil) {
			panic(errorAt(nowhere, pgerr.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
		}
	}
	if len(subqueries) > 0 {
		return &plan.Join{Kind: plan.Inner, Dependent: true, Left: attach(plan.OneRow(), subqueries), Right: limit}
	}
	return limit
}
