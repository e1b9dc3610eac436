package constraint

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// ChangeRef checks a branch that moves as if its rows had been inserted and deleted. They may be older than a constraint,
// and the foreign keys of other tables point only to the main branch.
func (t *watched) ChangeRef(ctx context.Context, name catalog.Name, change catalog.RefChange) error {
	if !change.MovesBranch() {
		return t.Transaction.ChangeRef(ctx, name, change)
	}
	branch := name.OnBranch(change.Ref)
	before, _, missing := t.enforcer.Of(ctx, branch)
	if err := cmp.Or(t.Transaction.ChangeRef(ctx, name, change), missing); err != nil {
		return err
	}
	after, constraints, err := t.enforcer.Of(ctx, branch)
	if err != nil {
		return err
	}
	if before == nil {
		return pgerr.New(pgerr.DuplicateTable, `relation "%s" hides the branch of that name`, branch.Relation)
	}
	changes := after.(catalog.Versioned).DifferenceFrom(before.(catalog.Versioned))
	return t.enforcer.suspectChanges(ctx, after, constraints, changes)
}

// suspectChanges has the rows of a table of changes checked.
func (s *Enforcer) suspectChanges(
	ctx context.Context,
	table catalog.Constrained,
	constraints catalog.Constraints,
	changes catalog.Table,
) error {
	if err := s.refuseInsertedNulls(ctx, table, changes); err != nil {
		return err
	}
	for _, constraint := range constraints.Own {
		_, columnTypes, isExact := batchColumns(table, constraint.Columns, catalog.RowShape{})
		switch {
		case constraint.NotValid:
		case !isExact:
			s.checks().of(table, constraint, false, nil).whole++
		default:
			values, err := s.changedValues(ctx, keyOf(changes, constraint.Columns), catalog.Inserted)
			if err != nil {
				return err
			}
			s.checks().of(table, constraint, false, columnTypes).suspects.AddAll(values)
		}
	}
	referrers, err := s.referrersOf(ctx, table, constraints)
	if err != nil {
		return err
	}
	for _, r := range referrers {
		gone, err := s.changedValues(ctx, keyOf(changes, r.constraint.References.Columns), catalog.Deleted)
		if err == nil {
			err = s.suspectRemoved(ctx, r.table, r.constraint, allColumnsOf(gone))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// selectChanged is a query for some columns of the rows that have one kind of change. It names the columns by
// position, as the table may have one of its own with the name of catalog.ChangeColumn.
func selectChanged(tables givenTables, key keyColumns, change string) (query *pg.SelectStmt, values []*pg.Node) {
	values = tables.give("changes", key)
	from := syntax.Table("changes")
	alias := &pg.Alias{Aliasname: "changes"}
	for _, column := range catalog.VisibleColumns(key.table) {
		alias.Colnames = append(alias.Colnames, pg.MakeStrNode(column.Name))
	}
	const kind, snapshot = "\x00change", "\x00snapshot"
	copy(alias.Colnames[len(alias.Colnames)-2:], []*pg.Node{pg.MakeStrNode(kind), pg.MakeStrNode(snapshot)})
	from.GetRangeVar().Alias = alias
	isKind := syntax.Operator(pg.A_Expr_Kind_AEXPR_OP, "=", syntax.Column("changes", kind), pg.MakeAConstStrNode(change, syntax.Nowhere))
	return syntax.Select(values, []*pg.Node{from}, isKind), values
}

func (s *Enforcer) changedValues(ctx context.Context, key keyColumns, change string) (*kept.Rows, error) {
	tables := givenTables{}
	query, _ := selectChanged(tables, key, change)
	return s.keepRows(ctx, tables, query)
}

func (s *Enforcer) refuseInsertedNulls(ctx context.Context, table, changes catalog.Table) error {
	for _, column := range slices.DeleteFunc(catalog.VisibleColumns(table), func(c catalog.Column) bool { return !c.NotNull || c.Unreadable }) {
		tables := givenTables{}
		query, values := selectChanged(tables, keyOf(changes, []int{column.FieldID}), catalog.Inserted)
		query.WhereClause = syntax.Joined(pg.BoolExprType_AND_EXPR, []*pg.Node{query.WhereClause, syntax.Not(syntax.NoneNull(values)[0])})
		_, found, err := s.firstRow(ctx, tables, query)
		if found {
			return catalog.ErrNull(table.Name(), column.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
