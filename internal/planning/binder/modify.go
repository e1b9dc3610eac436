package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// insert binds an INSERT, apart from its WITH.
func (b *Binder) insert(statement *pg.InsertStmt, table catalog.Table, outer *scope) (*query, *Change) {
	change := &Change{Action: plan.Insert, Table: table}
	targets := overridden(b.insertTargets(table, statement.Cols), statement.Override)
	input, given := b.insertSource(statement, targets, outer)
	input = b.addInsert(input, change, statement.Cols, statement.Override, given, &site{subqueries: new([]*plan.Join)})
	if statement.OnConflictClause != nil {
		return b.onConflict(statement, input, change, outer), change
	}
	if statement.ReturningList == nil {
		return &query{node: input}, change
	}
	s := newLevel(outer)
	s.relations = []*relation{b.writtenRow(table, statement.Relation, plan.Exprs(change.Clauses[0].Values))}
	return b.returningList(statement.ReturningList, input, s, nil), change
}

// insertTargets returns the columns that are listed, or all for no list. For a part of a column, it has that part's type.
func (b *Binder) insertTargets(table catalog.Table, listed []*pg.Node) (targets []catalog.Column) {
	if listed == nil {
		return catalog.VisibleColumns(table)
	}
	isWhole := map[int]bool{}
	for _, node := range listed {
		target := node.GetResTarget()
		i := targetColumn(table, target)
		column := table.Columns()[i]
		if whole, isRepeated := isWhole[i]; isRepeated && (whole || target.Indirection == nil) {
			panic(errorAt(target.Location, pgerr.DuplicateColumn, `column "%s" specified more than once`, column.Name))
		}
		isWhole[i] = target.Indirection == nil
		b.withPart(expr.Null(column.Type), column, target, columnListSite(), func(part catalog.Column) expr.Expr {
			if !isWhole[i] {
				part.BadDefault = errDefaultPart()
			}
			targets = append(targets, part)
			return expr.Null(part.Type)
		})
	}
	return targets
}

// columnListSite is that of the subscripts in an INSERT's list of columns.
func columnListSite() *site { return &site{scope: newLevel(nil), clause: "INSERT"} }

func checkValueCount(n int, targets []catalog.Column, listed []*pg.Node) {
	if n > len(targets) {
		panic(errorAt(nowhere, pgerr.SyntaxError, "INSERT has more expressions than target columns"))
	}
	if n < len(listed) {
		panic(errorAt(location(listed[n]), pgerr.SyntaxError, "INSERT has more target columns than expressions"))
	}
}

// valuesFor binds one row of VALUES, in which table.* stands for that table's columns.
func (b *Binder) valuesFor(targets []catalog.Column, listed, items []*pg.Node, at *site) (row []expr.Expr) {
	for _, item := range items {
		columns, isStar := b.star(item, at)
		if !isStar {
			checkValueCount(len(row)+1, targets, nil)
			row = append(row, b.assigned(item, targets[len(row)], at))
		}
		for _, column := range columns {
			checkValueCount(len(row)+1, targets, nil)
			row = append(row, b.assign(column.value, targets[len(row)], location(item)))
		}
	}
	checkValueCount(len(row), targets, listed)
	return row
}

func (b *Binder) insertSource(statement *pg.InsertStmt, targets []catalog.Column, outer *scope) (plan.Node, []expr.Expr) {
	source := statement.SelectStmt.GetSelectStmt()
	switch {
	case source == nil:
		return plan.OneRow(), nil
	case source.ValuesLists != nil && source.SortClause == nil &&
		source.LimitCount == nil && source.LimitOffset == nil && source.WithClause == nil:
		var sets [][]plan.SetCall
		rows, subqueries := b.valueRows(source.ValuesLists, outer, func(items []*pg.Node, at *site) []expr.Expr {
			at.setsOK = len(source.ValuesLists) == 1
			row := b.valuesFor(targets, statement.Cols, items, at)
			sets = at.scope.level.sets
			return row
		})
		if sets != nil {
			input := attach(plan.OneRow(), subqueries)
			for _, calls := range sets {
				input = &plan.Expand{Input: input, Calls: calls}
			}
			return input, rows[0]
		}
		columns := make([]*expr.Column, len(rows[0]))
		for i := range columns {
			columns[i] = b.ids.NewColumn(targets[i].Name, targets[i].Type)
		}
		return valuesNode(columns, rows, subqueries), plan.Exprs(columns)
	}
	q := b.query(source, outer, queryOptions{openTypes: true})
	checkValueCount(len(q.outputs), targets, statement.Cols)
	values := make([]expr.Expr, len(q.outputs))
	for i, output := range q.outputs {
		values[i] = b.assign(output.value(), targets[i], nowhere)
	}
	return q.node, values
}

// addInsert adds to a change the clause that gives values to the listed columns, or to the first ones if there is no
// list, and defaults to the others.
func (b *Binder) addInsert(
	input plan.Node,
	change *Change,
	listed []*pg.Node,
	override pg.OverridingKind,
	given []expr.Expr,
	at *site,
) plan.Node {
	columns := catalog.VisibleColumns(change.Table)
	row := make([]expr.Expr, len(columns))
	if listed == nil {
		copy(row, given)
	}
	for n, node := range listed[:min(len(listed), len(given))] {
		i := targetColumn(change.Table, node.GetResTarget())
		if row[i] == nil {
			row[i] = expr.Null(columns[i].Type)
		}
		row[i] = b.withPart(row[i], columns[i], node.GetResTarget(), columnListSite(), func(catalog.Column) expr.Expr { return given[n] })
	}
	need := b.need(change.Table, acl.Insert)
	for i, column := range columns {
		if row[i] != nil {
			need.Columns = append(need.Columns, i)
		}
		if row[i] == nil || override == pg.OverridingKind_OVERRIDING_USER_VALUE && column.Identity() != "" {
			row[i] = b.defaultOf(column)
		}
	}
	return b.addClause(input, change, Clause{Action: plan.Insert}, row, at)
}

// addClause adds a clause to a change, and returns input with the clause's new row, which was bound at a site.
func (b *Binder) addClause(input plan.Node, change *Change, clause Clause, row []expr.Expr, at *site) plan.Node {
	values := make(plan.Assignments, len(row))
	for i, value := range row {
		column := change.Table.Columns()[i]
		values[i] = plan.Assignment{Column: b.ids.NewColumn(column.Name, column.Type), Expr: onlyWhere(at, value)}
	}
	clause.Values = values.Columns()
	change.Clauses = append(change.Clauses, clause)
	return plan.Extend(attach(input, *at.subqueries), values...)
}

// update binds an UPDATE, apart from its WITH. With a FROM list, a row may come several times.
func (b *Binder) update(statement *pg.UpdateStmt, table catalog.Table, outer *scope) (*query, *Change) {
	change := &Change{Action: plan.Update, Table: table}
	input, s := b.targetRows(change, statement.Relation, statement.FromClause, statement.WhereClause, outer)
	input = b.addUpdate(input, change, statement.TargetList, &site{scope: s, clause: "UPDATE", subqueries: new([]*plan.Join)})
	if statement.ReturningList == nil {
		return &query{node: input}, change
	}
	written := b.writtenRow(table, statement.Relation, plan.Exprs(change.Clauses[0].Values))
	return b.returningList(statement.ReturningList, input, s.seeing(append([]*relation{written}, s.relations[1:]...)), nil), change
}

// addUpdate adds to a change the clause that a SET list describes.
func (b *Binder) addUpdate(input plan.Node, change *Change, list []*pg.Node, at *site) plan.Node {
	columns := catalog.VisibleColumns(change.Table)
	values := plan.Exprs(change.Old[:len(columns)])
	clause := Clause{Action: plan.Update}
	var (
		row     []expr.Expr
		isWhole = map[int]bool{}
	)
	for _, node := range list {
		target := node.GetResTarget()
		i := targetColumn(change.Table, target)
		if !slices.Contains(clause.Assigned, i) {
			clause.Assigned = append(clause.Assigned, i)
		} else if isWhole[i] || target.Indirection == nil {
			panic(errorAt(nowhere, pgerr.SyntaxError, `multiple assignments to same column "%s"`, target.Name))
		}
		isWhole[i] = target.Indirection == nil
		checkUpdatable(columns[i], target)
		values[i] = b.withPart(values[i], columns[i], target, at, func(part catalog.Column) expr.Expr {
			several := target.Val.GetMultiAssignRef()
			if several == nil {
				return b.assigned(target.Val, part, at)
			}
			if items := several.Source.GetRowExpr().GetArgs(); len(items) == int(several.Ncolumns) && !slices.ContainsFunc(items, isStar) {
				return b.assigned(items[several.Colno-1], part, at)
			}
			if several.Colno == 1 {
				row = b.assignedRow(several, at)
			}
			return b.assign(row[several.Colno-1], part, target.Location)
		})
	}
	b.need(change.Table, acl.Update, clause.Assigned...)
	return b.addClause(input, change, clause, values, at)
}

func isStar(node *pg.Node) bool {
	return endsInStar(node.GetColumnRef().GetFields()) || endsInStar(node.GetAIndirection().GetIndirection())
}

func (b *Binder) assignedRow(several *pg.MultiAssignRef, at *site) (row []expr.Expr) {
	if link := several.Source.GetSubLink(); link != nil {
		row = b.scalarSubquery(link, at)
	} else {
		row = b.operand(several.Source, at).items
	}
	if len(row) != int(several.Ncolumns) {
		panic(errorAt(location(several.Source), pgerr.SyntaxError, "number of columns does not match number of values"))
	}
	return row
}

// delete binds a DELETE, apart from its WITH. With a USING list, a row may come several times.
func (b *Binder) delete(statement *pg.DeleteStmt, table catalog.Table, outer *scope) (*query, *Change) {
	change := &Change{Action: plan.Delete, Table: table, Clauses: []Clause{{Action: plan.Delete}}}
	b.need(table, acl.Delete)
	input, s := b.targetRows(change, statement.Relation, statement.UsingClause, statement.WhereClause, outer)
	return b.returningList(statement.ReturningList, input, s, nil), change
}

// targetRows binds the rows that an UPDATE or a DELETE finds, and sets the change's Old. The target comes first in the scope.
func (b *Binder) targetRows(change *Change, name *pg.RangeVar, from []*pg.Node, where *pg.Node, outer *scope) (plan.Node, *scope) {
	if where.GetCurrentOfExpr() != nil {
		panic(unsupported(nowhere, "WHERE CURRENT OF"))
	}
	placeOf(change.Table)
	target := b.relation(change.Table, name, false)
	change.Old = target.node.Columns()
	s := newLevel(outer)
	s.relations = target.relations
	return b.where(b.joinItems(target.node, from, s), where, s), s
}

// placeOf is catalog.PlaceColumns, and fails for a table whose rows cannot be changed.
func placeOf(table catalog.Table) []int {
	place := catalog.PlaceColumns(table)
	if place == nil {
		panic(errorAt(nowhere, pgerr.WrongObjectType, `cannot change the rows of "%s"`, table.Name().Relation))
	}
	return place
}

func targetColumn(table catalog.Relation, target *pg.ResTarget) int {
	found := -1
	for i, column := range table.Columns() {
		if !column.Hidden && answersTo(column.Name, target.Name) {
			if found >= 0 {
				panic(ambiguous(target.Name, target.Location))
			}
			found = i
		}
	}
	if found < 0 {
		panic(errorAt(target.Location, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, target.Name, table.Name().Relation))
	}
	return found
}

func (b *Binder) assigned(node *pg.Node, column catalog.Column, at *site) expr.Expr {
	if node.GetSetToDefault() != nil {
		return b.defaultOf(column)
	}
	if row := node.GetRowExpr(); row != nil && len(row.Args) == len(column.Type.Fields()) {
		call := &expr.Call{Function: function.MakeRow, T: column.Type}
		for i, f := range column.Type.Fields() {
			call.Args = append(call.Args, b.assigned(row.Args[i], catalog.Column{Name: f.Name, Type: f.Type}, at))
		}
		return call
	}
	return b.assign(b.expr(node, at), column, location(node))
}

func (b *Binder) assign(e expr.Expr, column catalog.Column, location int32) expr.Expr {
	checkInsertable(column)
	result := b.tryCast(e, column.Type, function.Assignment, location)
	if result == nil {
		panic(errorAt(location, pgerr.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`,
			column.Name, column.Type.WithoutMod(), e.Type().WithoutMod()).hint("You will need to rewrite or cast the expression."))
	}
	return result
}

// CopyCondition binds the WHERE of a COPY FROM. It returns the columns that stand for the table's visible ones.
func (b *Binder) CopyCondition(statement *pg.CopyStmt, table catalog.Table) (condition expr.Expr, columns []*expr.Column, err error) {
	for _, column := range catalog.VisibleColumns(table) {
		columns = append(columns, b.ids.NewColumn(column.Name, column.Type))
	}
	condition, err = catch(func() expr.Expr {
		s := newLevel(nil)
		s.relations = []*relation{b.writtenRow(table, statement.Relation, plan.Exprs(columns))}
		return b.condition(statement.WhereClause, "WHERE", &site{scope: s, clause: "COPY FROM WHERE condition"})
	})
	return condition, columns, err
}
