package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// onConflict binds the rest of an INSERT that has ON CONFLICT, given its rows and a change that inserts them all.
//
// A join finds the rows that conflict with the table, and the proposed keys prune it. PostgreSQL inserts one row after
// another, so a row can also conflict with an earlier one. To find those, the rows are numbered, given the lowest
// number that has the same key as a claim, and written in order.
func (b *Binder) onConflict(statement *pg.InsertStmt, input plan.Node, change *Change, outer *scope) *query {
	clause := statement.OnConflictClause
	keys := arbiters(clause, change.Table)
	if clause.Infer != nil {
		for _, id := range keys[0].Columns {
			b.need(change.Table, acl.Select, catalog.ColumnByID(change.Table, id))
		}
	}
	change.Proposed = change.Clauses[0].Values
	change.Choice = b.ids.NewColumn("clause", types.Int8)
	var number *expr.Column
	if len(keys) > 0 && !isOneRow(input) {
		input, number = b.rowNumbers(input, nil, nil)
		for _, key := range keys {
			input = b.addClaim(input, change, key, number)
		}
	}
	if clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE {
		input = b.doUpdate(statement, input, change, keys, outer)
	} else {
		input = b.doNothing(input, change, keys)
	}
	input, row := b.chosenRow(input, change)
	s := newLevel(outer)
	s.relations = []*relation{b.writtenRow(change.Table, statement.Relation, row)}
	q := b.returningList(statement.ReturningList, input, s, change.Choice)
	if number != nil {
		q.node = &plan.Sort{Input: q.node, Keys: []expr.SortKey{{Expr: number}}}
	}
	return q
}

// isOneRow reports whether a tree only computes values for a single row.
func isOneRow(tree plan.Node) bool {
	if project, ok := tree.(*plan.Project); ok {
		return isOneRow(project.Input)
	}
	values, ok := tree.(*plan.Values)
	return ok && len(values.Rows) == 1
}

// arbiters returns the keys whose conflicts the clause handles.
func arbiters(clause *pg.OnConflictClause, table catalog.Table) []catalog.Constraint {
	var constraints catalog.Constraints
	if constrained, ok := table.(catalog.Constrained); ok {
		var err error
		constraints, err = constrained.Constraints()
		check(err, nowhere)
	}
	keys := slices.DeleteFunc(slices.Clone(constraints.Own), func(c catalog.Constraint) bool { return !c.IsKey() })
	switch infer := clause.Infer; {
	case infer.GetConname() != "":
		keys = []catalog.Constraint{namedArbiter(infer.Conname, table, constraints)}
	case infer != nil:
		keys = inferArbiters(infer, table, keys)
	case clause.Action == pg.OnConflictAction_ONCONFLICT_UPDATE:
		panic(errorAt(clause.Location, pgerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			hint("For example, ON CONFLICT (column_name)."))
	}
	if slices.ContainsFunc(keys, func(key catalog.Constraint) bool { return key.Deferrable }) {
		panic(errorAt(nowhere, pgerr.ObjectNotInPrerequisiteState,
			"ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters"))
	}
	return keys
}

func namedArbiter(name string, table catalog.Table, constraints catalog.Constraints) catalog.Constraint {
	i := constraints.Find(name)
	if i < 0 || constraints.Own[i].IsIndex {
		panic(errorAt(nowhere, pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, name, table.Name().Relation))
	}
	if !constraints.Own[i].IsKey() {
		panic(errorAt(nowhere, pgerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index"))
	}
	return constraints.Own[i]
}

// inferArbiters returns the keys that have just the listed columns. No key is partial, so a WHERE rules none out.
func inferArbiters(infer *pg.InferClause, table catalog.Table, keys []catalog.Constraint) []catalog.Constraint {
	var listed []int
	for _, node := range infer.IndexElems {
		element := node.GetIndexElem()
		if element.Ordering != pg.SortByDir_SORTBY_DEFAULT || element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			panic(errorAt(infer.Location, pgerr.InvalidColumnReference, "ASC/DESC and NULLS FIRST/LAST are not allowed in ON CONFLICT clause"))
		}
		name := element.Name
		if fields := element.Expr.GetColumnRef().GetFields(); fields != nil {
			name = fields[len(fields)-1].GetString_().GetSval()
		}
		if name == "" {
			keys = nil // No key is on an expression.
			continue
		}
		column, err := catalog.FindColumn(table, name)
		if pgerr.Is(err, pgerr.UndefinedColumn) {
			panic(errorAt(infer.Location, pgerr.UndefinedColumn, `column "%s" does not exist`, name))
		}
		check(err, infer.Location)
		listed = append(listed, column.FieldID)
	}
	asSet := func(ids []int) []int { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	keys = slices.DeleteFunc(keys, func(key catalog.Constraint) bool { return !slices.Equal(asSet(key.Columns), asSet(listed)) })
	if len(keys) == 0 {
		panic(errorAt(nowhere, pgerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
	}
	// Of several keys on the same columns, the one that finds the most conflicts stands for all.
	keys[0].NullsNotDistinct = slices.ContainsFunc(keys, func(key catalog.Constraint) bool { return key.NullsNotDistinct })
	keys[0].Deferrable = slices.ContainsFunc(keys, func(key catalog.Constraint) bool { return key.Deferrable })
	return keys[:1]
}

// proposedKey returns the proposed row's values for a key.
func (b *Binder) proposedKey(change *Change, key catalog.Constraint) (values []expr.Expr) {
	for _, id := range key.Columns {
		position := catalog.ColumnByID(change.Table, id)
		values = append(values, b.asStored(change.Table, position, change.Proposed[position]))
	}
	return values
}

// addClaim computes min(number) OVER (PARTITION BY key), or NULL for a key that equals no other.
func (b *Binder) addClaim(input plan.Node, change *Change, key catalog.Constraint, number *expr.Column) plan.Node {
	values := b.proposedKey(change, key)
	lowest := b.builtin("min", number)
	call := plan.AggregateCall{Column: b.ids.NewColumn("first row", lowest.T), Function: lowest.Function, Args: lowest.Args}
	window := &plan.Window{Input: input, PartitionBy: values, Calls: []plan.WindowCall{{AggregateCall: call}}}
	var claim expr.Expr = call.Column
	if !key.NullsNotDistinct {
		claim = expr.If(expr.AllOf(expr.Map(values, expr.NotNull)...), claim, expr.Null(types.Int8))
	}
	assigned := b.ids.Assign("claim", claim)
	change.Claims = append(change.Claims, assigned.Column)
	return plan.Extend(window, assigned)
}

// conflicts returns the conditions under which the proposed row has the same key as a row of the table.
func (b *Binder) conflicts(change *Change, key catalog.Constraint, row []*expr.Column) (conditions []expr.Expr) {
	for i, value := range b.proposedKey(change, key) {
		stored := row[catalog.ColumnByID(change.Table, key.Columns[i])]
		if key.NullsNotDistinct {
			conditions = append(conditions, &expr.NotDistinct{Left: value, Right: stored})
		} else {
			conditions = append(conditions, expr.Equals(value, stored))
		}
	}
	return conditions
}

func (b *Binder) doNothing(input plan.Node, change *Change, keys []catalog.Constraint) plan.Node {
	var found []expr.Expr
	for _, key := range keys {
		scan := b.scan(change.Table, "")
		change.Old = scan.Columns()
		mark := b.ids.NewColumn("conflicts", types.Bool)
		input = &plan.Join{Kind: plan.Mark, Left: input, Right: scan, Mark: mark, Conditions: b.conflicts(change, key, change.Old)}
		found = append(found, mark)
	}
	return plan.Extend(input, plan.Assignment{Column: change.Choice, Expr: expr.If(expr.AnyOf(found...), expr.Null(types.Int8), expr.Int(0))})
}

func (b *Binder) doUpdate(statement *pg.InsertStmt, input plan.Node, change *Change, keys []catalog.Constraint, outer *scope) plan.Node {
	clause := statement.OnConflictClause
	target := b.relation(change.Table, statement.Relation, false)
	change.Action = plan.Upsert
	change.Old = target.node.Columns()
	input = &plan.Join{Kind: plan.Left, Left: input, Right: target.node, Conditions: b.conflicts(change, keys[0], change.Old)}
	excluded := &relation{name: "excluded"}
	for i, value := range change.Proposed {
		excluded.columns = append(excluded.columns, namedColumn{name: change.Table.Columns()[i].Name, value: value})
	}
	b.watchReads(excluded.columns, change.Table, false)
	s := newLevel(outer)
	s.relations = []*relation{target.shown(), excluded}
	var (
		subqueries []*plan.Join
		updates    expr.Expr = expr.Int(1)
	)
	conflicts := isPresent(change)
	if clause.WhereClause != nil {
		at := &site{scope: s, clause: "WHERE", subqueries: &subqueries, guard: func() expr.Expr { return conflicts }}
		updates = expr.If(b.condition(clause.WhereClause, "WHERE", at), updates, expr.Null(types.Int8))
	}
	input = plan.Extend(attach(input, subqueries), plan.Assignment{Column: change.Choice, Expr: expr.If(conflicts, updates, expr.Int(0))})
	return b.addUpdate(input, change, clause.TargetList, nextClauseSite(change, s, "UPDATE"))
}
