package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// attach joins the subqueries to the rows that they are evaluated for.
func attach(input plan.Node, subqueries []*plan.Join) plan.Node {
	for _, subquery := range subqueries {
		join := *subquery
		join.Left = input
		input = &join
	}
	return input
}

func (b *Binder) subselect(link *pg.SubLink, at *site) *query {
	if at.subqueries == nil {
		panic(errorAt(link.Location, pgerr.FeatureNotSupported, "cannot use subquery in %s", at.clause))
	}
	level := at.scope.level
	outer := level.site
	level.site = at
	defer func() { level.site = outer }()
	return b.query(link.Subselect.GetSelectStmt(), at.scope, queryOptions{})
}

func (b *Binder) subquery(link *pg.SubLink, at *site) expr.Expr {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return b.mark(b.subselect(link, at).node, nil, joinedValue{link: link}, at)
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(link, at)
	case pg.SubLinkType_ARRAY_SUBLINK:
		return b.arraySubquery(link, at)
	}
	columns := b.scalarSubquery(link, at)
	checkOneColumn(len(columns), link)
	return columns[0]
}

func checkOneColumn(n int, link *pg.SubLink) {
	if n != 1 {
		panic(errorAt(link.Location, pgerr.SyntaxError, "subquery must return only one column"))
	}
}

func (b *Binder) mark(right plan.Node, test expr.Expr, value joinedValue, at *site) expr.Expr {
	mark := b.ids.NewColumn("mark", types.Bool)
	at.scope.level.noteJoined(mark, value)
	at.join(&plan.Join{Kind: plan.Mark, Dependent: true, Right: right, Mark: mark, Test: test})
	return mark
}

func single(right plan.Node, link *pg.SubLink, at *site) {
	for i, column := range right.Columns() {
		at.scope.level.noteJoined(column, joinedValue{link: link, position: i})
	}
	at.join(&plan.Join{Kind: plan.Single, Dependent: true, Right: right})
}

// produced returns the columns that a subquery's join adds.
func produced(join *plan.Join) expr.ColumnSet {
	if join.Mark != nil {
		return expr.Columns(join.Mark)
	}
	return expr.SetOf(join.Right.Columns())
}

func (b *Binder) scalarSubquery(link *pg.SubLink, at *site) []expr.Expr {
	q := b.subselect(link, at)
	if len(q.outputs) > 0 {
		setEntry(&b.subqueryNames, link, q.outputs[0].name)
	}
	values := plan.Rename(b.ids.Like(q.columns()), q.columns())
	single(&plan.Project{Input: q.node, Outputs: values}, link, at)
	return plan.Exprs(values.Columns())
}

func (b *Binder) arraySubquery(link *pg.SubLink, at *site) expr.Expr {
	column := b.collectSubquery(link, at, func(value expr.Expr) *expr.Call { return b.builtin("array_agg", value) })
	return &expr.Coalesce{Args: []expr.Expr{column, &expr.Call{Function: function.MakeArray, T: column.T}}, T: column.T}
}

// collectSubquery aggregates a subquery's one column.
func (b *Binder) collectSubquery(link *pg.SubLink, at *site, aggregate func(value expr.Expr) *expr.Call) *expr.Column {
	q := b.subselect(link, at)
	checkOneColumn(len(q.outputs), link)
	collect := aggregate(q.outputs[0].column)
	column := b.ids.NewColumn("array", collect.T)
	call := plan.AggregateCall{Column: column, Function: collect.Function, Args: collect.Args}
	single(&plan.Aggregate{Input: q.node, Calls: []plan.AggregateCall{call}}, link, at)
	return column
}

// quantifiedSubquery binds IN, ANY and ALL. x op ALL (q) is NOT (NOT (x op y) for ANY y of q).
func (b *Binder) quantifiedSubquery(link *pg.SubLink, at *site) expr.Expr {
	subject := b.operand(link.Testexpr, at).items
	for i, item := range subject {
		subject[i] = b.once(item, at)
	}
	q := b.subselect(link, at)
	if len(q.outputs) > len(subject) {
		panic(errorAt(link.Location, pgerr.SyntaxError, "subquery has too many columns"))
	}
	if len(q.outputs) < len(subject) {
		panic(errorAt(link.Location, pgerr.SyntaxError, "subquery has too few columns"))
	}
	all := link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	test := b.compareRows(quantifiedOperator(link), subject, plan.Exprs(q.columns()), link.Location)
	return negateIf(all, b.mark(q.node, negateIf(all, test), joinedValue{link: link, subject: subject}, at))
}

func quantifiedOperator(link *pg.SubLink) string {
	if link.GetOperName() == nil {
		return "="
	}
	return builtinName(link.OperName)
}

// filter applies a condition and its subqueries. Terms without a subquery come first, so that the
// subqueries run for fewer rows; EXISTS, NOT EXISTS and IN as whole terms become semi and anti joins.
func filter(input plan.Node, condition expr.Expr, subqueries []*plan.Join) plan.Node {
	if len(subqueries) == 0 {
		return plan.Where(input, expr.Conjuncts(condition)...)
	}
	var joined expr.ColumnSet
	for _, join := range subqueries {
		joined = joined.Union(produced(join))
	}
	var before, after []expr.Expr
	for _, term := range expr.Conjuncts(condition) {
		if !expr.Columns(term).Intersects(joined) {
			before = append(before, term)
		} else if !turnIntoSemiJoin(term, subqueries) {
			after = append(after, term)
		}
	}
	return plan.Where(attach(plan.Where(input, before...), subqueries), after...)
}

// turnIntoSemiJoin turns a subquery's mark join into a semi or anti join, if term is just that join's mark or its
// negation. It reports whether it did, in which case the term needs no filter. NOT IN is left alone, because of its
// NULLs.
func turnIntoSemiJoin(term expr.Expr, subqueries []*plan.Join) bool {
	kind := plan.Semi
	if not, ok := term.(*expr.Not); ok {
		kind, term = plan.Anti, not.Arg
	}
	i := slices.IndexFunc(subqueries, func(join *plan.Join) bool { return join.Mark != nil && expr.Equal(join.Mark, term) })
	if i < 0 || kind == plan.Anti && subqueries[i].Test != nil {
		return false
	}
	subqueries[i] = &plan.Join{Kind: kind, Dependent: true, Right: subqueries[i].Right, Conditions: expr.Conjuncts(subqueries[i].Test)}
	return true
}
