package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// returningList binds a RETURNING list, which may be empty. Its values are computed beside the new row, before that is
// written. choice is that of the Change: a row for which it is NULL computes nothing.
func (b *Binder) returningList(list []*pg.Node, input plan.Node, s *scope, choice *expr.Column) *query {
	var subqueries []*plan.Join
	at := &site{scope: s, clause: "RETURNING", subqueries: &subqueries}
	if choice != nil {
		at.guard = func() expr.Expr { return expr.NotNull(choice) }
	}
	q := &query{}
	var values plan.Assignments
	for _, t := range b.selectList(list, at).targets {
		value := b.ids.Assign(t.name, onlyWhere(at, b.textIfUntyped(t.value)))
		values = append(values, value)
		q.outputs = append(q.outputs, output{name: t.name, column: value.Column})
	}
	q.node = plan.Extend(attach(input, subqueries), values...)
	return q
}

// onlyWhere keeps an expression from being evaluated for the rows that do not reach its site.
func onlyWhere(at *site, e expr.Expr) expr.Expr {
	if at.guard == nil || expr.IsLeaf(e) {
		return e
	}
	return expr.If(at.guard(), e, expr.Null(e.Type()))
}

// writtenRow returns the relation that RETURNING sees under a target's name, given a value for each visible column.
// It has no hidden columns, as a row has no place until it is written.
func (b *Binder) writtenRow(table catalog.Table, name *pg.RangeVar, values []expr.Expr) *relation {
	r := &relation{name: name.Relname, schema: table.Name().Schema}
	for i, value := range values {
		r.columns = append(r.columns, namedColumn{name: table.Columns()[i].Name, value: b.asStored(table, i, value)})
		if column, ok := value.(*expr.Column); ok {
			b.origins[column.ID] = plan.Output{Relation: table, Index: i}
		}
	}
	b.watchReads(r.columns, table, false)
	return aliased(nil, r, name.Alias).shown()
}

// asStored rounds a numeric of no declared scale as an Iceberg table does on writing it.
func (b *Binder) asStored(table catalog.Table, position int, value expr.Expr) expr.Expr {
	column := table.Columns()[position]
	if _, isStored := table.(catalog.Stored); !isStored || !column.Type.Equal(types.Numeric) {
		return value
	}
	scale := &expr.Const{Value: int64(catalog.DefaultScale), T: types.Int4}
	if column.Scale != nil {
		scale.Value = int64(*column.Scale)
	}
	return expr.If(b.operator(">", nowhere, b.builtin("scale", value), scale), b.builtin("round", value, scale), value)
}

// chosenRow computes the visible columns of the row that each input row leaves: the new one, or the old one if its
// clause deletes.
func (b *Binder) chosenRow(input plan.Node, change *Change) (plan.Node, []expr.Expr) {
	var row plan.Assignments
	for i, column := range catalog.VisibleColumns(change.Table) {
		value := byChoice(change, column.Type, func(clause Clause) expr.Expr {
			if clause.Action == plan.Delete {
				return change.Old[i]
			}
			return clause.Values[i]
		})
		row = append(row, b.ids.Assign(column.Name, value))
	}
	return plan.Extend(input, row...), plan.Exprs(row.Columns())
}

// byChoice returns an expression that has, in each row, the value that goes with the row's clause.
func byChoice(change *Change, t types.Type, valueOf func(Clause) expr.Expr) expr.Expr {
	choice := &expr.Case{Else: expr.Null(t), T: t}
	for i, clause := range change.Clauses {
		choice.When = append(choice.When, expr.Equals(change.Choice, expr.Int(int64(i))))
		choice.Then = append(choice.Then, valueOf(clause))
	}
	switch {
	case choice.Then == nil:
		return choice.Else
	case !slices.ContainsFunc(choice.Then, func(value expr.Expr) bool { return !expr.Equal(value, choice.Then[0]) }):
		return choice.Then[0]
	}
	return choice
}
