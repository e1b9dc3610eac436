package constraint

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// A constraint is checked by a query for a row that breaks it. The query joins the table to the values
// that a write has brought, so the join's filters prune the table as they would for a user.

// keyColumns is some columns of a table, in order.
type keyColumns struct {
	table catalog.Table
	names []string
	// asStored rounds a numeric of no declared scale as an Iceberg table does on writing it.
	asStored bool
}

func keyOf(table catalog.Table, ids []int) keyColumns {
	key := keyColumns{table: table}
	for _, id := range ids {
		key.names = append(key.names, table.Columns()[catalog.ColumnByID(table, id)].Name)
	}
	return key
}

func positionsOf(table catalog.Table, ids []int) (positions []int) {
	for _, id := range ids {
		positions = append(positions, catalog.ColumnByID(table, id))
	}
	return positions
}

func allColumnsOf(table catalog.Table) keyColumns {
	key := keyColumns{table: table}
	for _, column := range table.Columns() {
		key.names = append(key.names, column.Name)
	}
	return key
}

// givenTables are what the names in one of these queries mean.
type givenTables map[string]catalog.Table

// give names a key's table, and returns references to its columns.
func (g givenTables) give(name string, key keyColumns) []*pg.Node {
	g[name] = key.table
	values := syntax.Columns(name, key.names)
	for i := range values {
		if key.asStored && key.table.Columns()[i].Type.Equal(types.Numeric) {
			arguments := []*pg.Node{values[i], pg.MakeAConstIntNode(catalog.DefaultScale, syntax.Nowhere)}
			values[i] = pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("round")}, arguments, syntax.Nowhere)
		}
	}
	return values
}

func (s *Enforcer) binderOver(tables givenTables) *binder.Binder {
	return binder.New(binder.Options{
		Env: s.Context,
		// The given tables need no privilege, but those that a CHECK's functions read do.
		Permit: func(needs []*plan.Need) error {
			needs = slices.DeleteFunc(slices.Clone(needs), func(need *plan.Need) bool { return need.Within == nil })
			return query.Permit(s.Context.Context(), s.Context, needs)
		},
		Lookup: func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
			if view == nil && !name.IsOfFunctions() {
				return tables[name.Relation], nil
			}
			// A CHECK calls a stored function.
			if view == nil {
				name = name.In(catalog.SameDatabase)
			}
			return query.BinderOptions(s.Context.Context(), s.Context).Lookup(name, view)
		},
	})
}

// planOver plans a query of given tables, to run here and on the tables themselves.
func (s *Enforcer) planOver(ctx context.Context, tables givenTables, query *pg.SelectStmt) (*plan.Plan, error) {
	bound, err := s.binderOver(tables).Query(query)
	if err != nil {
		return nil, pgerr.WithoutPosition(err)
	}
	return s.OptimizeAside(ctx, bound)
}

// firstRow returns the text of the values of a query's first row, as in "1, north". found is false if it has none.
func (s *Enforcer) firstRow(ctx context.Context, tables givenTables, query *pg.SelectStmt) (text string, found bool, _ error) {
	planned, err := s.planOver(ctx, tables, syntax.LimitedToOne(query))
	if err != nil {
		return "", false, err
	}
	var values []string
	err = s.RunAside(ctx, planned, func(b *vector.Batch) error {
		found = true
		for _, column := range b.Columns {
			if value := column.Value(0); value == nil {
				values = append(values, "null")
			} else {
				values = append(values, string(types.AppendText(nil, column.Type, value, s.Style())))
			}
		}
		return nil
	})
	return strings.Join(values, ", "), found, err
}

// keepRows runs a query into rows that last as long as the transaction.
func (s *Enforcer) keepRows(ctx context.Context, tables givenTables, query *pg.SelectStmt) (*kept.Rows, error) {
	planned, err := s.planOver(ctx, tables, query)
	if err != nil {
		return nil, err
	}
	var columns []types.Type
	for _, output := range planned.Outputs {
		columns = append(columns, output.Column.T)
	}
	rows := s.checks().newRows(columns)
	return rows, s.RunAside(ctx, planned, rows.Add)
}

// findDuplicate looks for a key that the table has twice, among some suspects, which may be the key itself.
//
//	SELECT t.k FROM t WHERE EXISTS (SELECT FROM suspects WHERE suspects.k = t.k) GROUP BY t.k HAVING count(*) > 1
func (s *Enforcer) findDuplicate(ctx context.Context, key keyColumns, nullsNotDistinct bool, suspects keyColumns) (string, bool, error) {
	tables := givenTables{}
	values := tables.give("t", key)
	var conditions []*pg.Node
	equality := pg.A_Expr_Kind_AEXPR_OP
	if nullsNotDistinct {
		equality = pg.A_Expr_Kind_AEXPR_NOT_DISTINCT
	}
	if suspects.table != key.table {
		conditions = []*pg.Node{syntax.Exists("suspects", syntax.Comparisons(equality, tables.give("suspects", suspects), values)...)}
	} else if !nullsNotDistinct {
		conditions = syntax.NoneNull(values)
	}
	query := syntax.Select(values, []*pg.Node{syntax.Table("t")}, conditions...)
	query.GroupClause = values
	count := pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("count")}, nil, syntax.Nowhere)
	count.GetFuncCall().AggStar = true
	query.HavingClause = syntax.Operator(pg.A_Expr_Kind_AEXPR_OP, ">", count, pg.MakeAConstIntNode(1, syntax.Nowhere))
	return s.firstRow(ctx, tables, query)
}

// findFailingRow looks for a row for which a CHECK is false.
//
//	SELECT * FROM (SELECT t.a FROM t) AS checked (a) WHERE NOT (a > 0)
func (s *Enforcer) findFailingRow(ctx context.Context, rows keyColumns, check *catalog.Constraint) (string, bool, error) {
	condition, err := parseCondition(check)
	if err != nil {
		return "", false, err
	}
	tables := givenTables{}
	renamed := &pg.RangeSubselect{
		Subquery: syntax.Query(syntax.Select(tables.give("t", rows), []*pg.Node{syntax.Table("t")})),
		Alias:    &pg.Alias{Aliasname: "checked"},
	}
	for _, name := range check.Names {
		renamed.Alias.Colnames = append(renamed.Alias.Colnames, pg.MakeStrNode(name))
	}
	from := []*pg.Node{{Node: &pg.Node_RangeSubselect{RangeSubselect: renamed}}}
	return s.firstRow(ctx, tables, syntax.Select(syntax.Columns("checked", check.Names), from, syntax.Not(condition)))
}

func parseCondition(check *catalog.Constraint) (*pg.Node, error) {
	condition, err := sqlparse.ParseExpression(check.Condition)
	if err != nil {
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, `the definition of check constraint "%s" is damaged`, check.Name)
	}
	return condition, nil
}

// findMissingKeys returns the keys among the suspects that a referenced table lacks. Unless the suspects
// are a whole table, they are named twice, so that they prune the other side of the anti join.
//
//	SELECT DISTINCT s.k FROM s WHERE s.k IS NOT NULL
//	AND NOT EXISTS (SELECT FROM parent WHERE parent.k = s.k AND EXISTS (SELECT FROM s AS again WHERE again.k = parent.k))
func (s *Enforcer) findMissingKeys(ctx context.Context, suspects, parent keyColumns) (*kept.Rows, error) {
	tables := givenTables{}
	values := tables.give("s", suspects)
	parentValues := tables.give("parent", parent)
	match := syntax.Equalities(parentValues, values)
	if _, isKept := suspects.table.(*kept.Rows); isKept {
		match = append(match, syntax.Exists("again", syntax.Equalities(tables.give("again", suspects), parentValues)...))
	}
	query := syntax.Select(
		values,
		[]*pg.Node{syntax.Table("s")},
		append(syntax.NoneNull(values), syntax.Not(syntax.Exists("parent", match...)))...)
	query.DistinctClause = []*pg.Node{{}}
	return s.keepRows(ctx, tables, query)
}

// findReferrer looks for a row that refers to one of some keys.
func (s *Enforcer) findReferrer(ctx context.Context, child, keys keyColumns) (string, bool, error) {
	tables := givenTables{}
	values := tables.give("child", child)
	refers := syntax.Exists("keys", syntax.Equalities(tables.give("keys", keys), values)...)
	return s.firstRow(ctx, tables, syntax.Select(values, []*pg.Node{syntax.Table("child")}, refers))
}
