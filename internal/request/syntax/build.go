package syntax

import (
	"github.com/pggateway/pggateway/internal/data/catalog"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// These build the parse trees of the queries that the gateway asks itself.

// Nowhere is the location of a node that stands in no text.
const Nowhere = -1

// Table names a table without its schema.
func Table(name string) *pg.Node {
	return From(Relation(catalog.Name{Relation: name}))
}

// Column is table.column.
func Column(table, column string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(table), pg.MakeStrNode(column)}, Nowhere)
}

// Columns is a Column for each column.
func Columns(table string, columns []string) []*pg.Node {
	nodes := make([]*pg.Node, len(columns))
	for i, column := range columns {
		nodes[i] = Column(table, column)
	}
	return nodes
}

// Select is SELECT values FROM tables WHERE all the conditions.
func Select(values []*pg.Node, tables []*pg.Node, conditions ...*pg.Node) *pg.SelectStmt {
	query := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, FromClause: tables, WhereClause: Joined(pg.BoolExprType_AND_EXPR, conditions)}
	for _, value := range values {
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(value, Nowhere))
	}
	return query
}

// Joined joins conditions with AND or OR. It returns nil for no conditions.
func Joined(operator pg.BoolExprType, conditions []*pg.Node) *pg.Node {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return pg.MakeBoolExprNode(operator, conditions, Nowhere)
}

// LimitedToOne adds LIMIT 1 to a query.
func LimitedToOne(query *pg.SelectStmt) *pg.SelectStmt {
	query.LimitCount = pg.MakeAConstIntNode(1, Nowhere)
	query.LimitOption = pg.LimitOption_LIMIT_OPTION_COUNT
	return query
}

// Query wraps a query as a node.
func Query(query *pg.SelectStmt) *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}

// Exists is EXISTS (SELECT FROM table WHERE all the conditions).
func Exists(table string, conditions ...*pg.Node) *pg.Node {
	query := Query(Select(nil, []*pg.Node{Table(table)}, conditions...))
	return &pg.Node{
		Node: &pg.Node_SubLink{SubLink: &pg.SubLink{SubLinkType: pg.SubLinkType_EXISTS_SUBLINK, Subselect: query, Location: Nowhere}},
	}
}

// Not is NOT condition.
func Not(condition *pg.Node) *pg.Node {
	return pg.MakeBoolExprNode(pg.BoolExprType_NOT_EXPR, []*pg.Node{condition}, Nowhere)
}

// Operator applies a binary operator.
func Operator(kind pg.A_Expr_Kind, operator string, left, right *pg.Node) *pg.Node {
	return pg.MakeAExprNode(kind, []*pg.Node{pg.MakeStrNode(operator)}, left, right, Nowhere)
}

// Comparisons compares two lists pair by pair: with =, IS DISTINCT FROM or IS NOT DISTINCT FROM, by kind.
func Comparisons(kind pg.A_Expr_Kind, left, right []*pg.Node) []*pg.Node {
	nodes := make([]*pg.Node, len(left))
	for i := range left {
		nodes[i] = Operator(kind, "=", left[i], right[i])
	}
	return nodes
}

// Equalities compares two lists pair by pair with =.
func Equalities(left, right []*pg.Node) []*pg.Node {
	return Comparisons(pg.A_Expr_Kind_AEXPR_OP, left, right)
}

// Null is NULL.
func Null() *pg.Node {
	return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: Nowhere}}}
}

// NoneNull tests the values themselves. IS NOT NULL would look inside a composite.
func NoneNull(values []*pg.Node) []*pg.Node {
	nodes := make([]*pg.Node, len(values))
	for i, value := range values {
		nodes[i] = Operator(pg.A_Expr_Kind_AEXPR_DISTINCT, "=", value, Null())
	}
	return nodes
}

// Relation names a table with its schema.
func Relation(name catalog.Name) *pg.RangeVar {
	if name.Schema != "" {
		name = name.In(catalog.SameDatabase)
	}
	return &pg.RangeVar{Catalogname: name.Database, Schemaname: name.Schema, Relname: name.Relation, Inh: true, Location: Nowhere}
}

// From wraps a relation's name as an item of FROM.
func From(name *pg.RangeVar) *pg.Node { return &pg.Node{Node: &pg.Node_RangeVar{RangeVar: name}} }

// BareColumn names a column without its table.
func BareColumn(column string) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(column)}, Nowhere)
}

// Default is the DEFAULT of an assignment.
func Default() *pg.Node {
	return &pg.Node{Node: &pg.Node_SetToDefault{SetToDefault: &pg.SetToDefault{Location: Nowhere}}}
}
