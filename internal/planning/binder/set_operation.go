package binder

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (b *Binder) setOperation(statement *pg.SelectStmt, outer *scope, recursive *cte) *query {
	isUnion := statement.Op == pg.SetOperation_SETOP_UNION
	left := b.query(statement.Larg, outer, queryOptions{openTypes: true})
	if recursive != nil && isUnion {
		recursive.anchor, recursive.workID = left, b.ids.Next()
	}
	right := b.query(statement.Rarg, outer, queryOptions{openTypes: true})
	if recursive != nil && isUnion {
		recursive.pastTerms = true
		if recursive.selfReferences > 0 {
			return b.recursion(recursive, statement, right)
		}
	}
	q := b.align(strings.TrimPrefix(statement.Op.String(), "SETOP_"), left, right, !isUnion || !statement.All)
	if isUnion {
		q.node = (&plan.Union{Outputs: q.columns(), Branches: []plan.Branch{left.branch(), right.branch()}})
		if !statement.All {
			q.node = distinctRows(q.node)
		}
		return q
	}

	// INTERSECT and EXCEPT are semi and anti joins. Under ALL, each copy of a row is numbered, so
	// that the n-th copy on the left matches only an n-th on the right.
	join := &plan.Join{Kind: plan.Semi, Left: left.node, Right: right.node}
	if statement.Op == pg.SetOperation_SETOP_EXCEPT {
		join.Kind = plan.Anti
	}
	for i, output := range left.outputs {
		join.Conditions = append(join.Conditions, &expr.NotDistinct{Left: output.column, Right: right.outputs[i].column})
	}
	if statement.All {
		var leftNumber, rightNumber *expr.Column
		join.Left, leftNumber = b.rowNumbers(left.node, plan.Exprs(left.columns()), nil)
		join.Right, rightNumber = b.rowNumbers(right.node, plan.Exprs(right.columns()), nil)
		join.Conditions = append(join.Conditions, expr.Equals(leftNumber, rightNumber))
	}
	q.node = (&plan.Project{Input: join, Outputs: plan.Rename(q.columns(), left.columns())})
	if !statement.All {
		q.node = distinctRows(q.node)
	}
	return q
}

// align casts both queries to their common types, and returns a query with new columns of those
// types and no node yet.
func (b *Binder) align(construct string, left, right *query, compares bool) *query {
	if len(left.outputs) != len(right.outputs) {
		panic(errorAt(nowhere, pgerr.SyntaxError, "each %s query must have the same number of columns", construct))
	}
	q := &query{}
	for i, o := range left.outputs {
		sides := []expr.Expr{o.value(), right.outputs[i].value()}
		column := b.ids.NewColumn(o.name, b.collatedType(commonType(construct, expr.Types(sides), nowhere), sides...))
		q.outputs = append(q.outputs, output{name: o.name, column: column})
		if compares {
			b.comparable(column, "equality", nowhere)
		}
	}
	for _, side := range []*query{left, right} {
		var casts plan.Assignments
		for i, o := range side.outputs {
			cast := b.ids.Assign(o.name, b.convert(construct, o.value(), q.outputs[i].column.T, nowhere))
			casts = append(casts, cast)
			side.outputs[i] = output{name: o.name, column: cast.Column}
		}
		side.node = plan.Extend(side.node, casts...)
	}
	return q
}

func (b *Binder) values(lists []*pg.Node, outer *scope) *query {
	rows, subqueries := b.valueRows(lists, outer, func(items []*pg.Node, at *site) []expr.Expr { return b.rowItems(items, at) })
	q := &query{}
	column := make([]expr.Expr, len(rows))
	for i := range rows[0] {
		for j, row := range rows {
			column[j] = row[i]
		}
		name := "column" + strconv.Itoa(i+1)
		t := b.unify("VALUES", column, nowhere)
		q.outputs = append(q.outputs, output{name: name, column: b.ids.NewColumn(name, b.collatedType(t, column...))})
		for j, row := range rows {
			row[i] = column[j]
		}
	}
	q.node = valuesNode(q.columns(), rows, subqueries)
	return q
}

func (b *Binder) valueRows(
	lists []*pg.Node,
	outer *scope,
	bind func([]*pg.Node, *site) []expr.Expr,
) (rows [][]expr.Expr, subqueries []*plan.Join) {
	at := &site{scope: newLevel(outer), clause: "VALUES", subqueries: &subqueries}
	for _, list := range lists {
		rows = append(rows, bind(list.GetList().Items, at))
		if len(rows[len(rows)-1]) != len(rows[0]) {
			panic(errorAt(location(list.GetList().Items[0]), pgerr.SyntaxError, "VALUES lists must all be the same length"))
		}
	}
	return rows, subqueries
}

func valuesNode(columns []*expr.Column, rows [][]expr.Expr, subqueries []*plan.Join) plan.Node {
	values := &plan.Values{Outputs: columns, Rows: rows}
	if len(subqueries) == 0 {
		return values
	}
	return &plan.Join{Kind: plan.Inner, Dependent: true, Left: attach(plan.OneRow(), subqueries), Right: values}
}
