package plan

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Node is a relational operator.
type Node interface {
	// Columns lists the node's output, in the order of its batches. Each id appears once.
	Columns() []*expr.Column
	// rewrite returns a copy with each of its parts passed through r.
	rewrite(r *rewriter) Node
}

// Plan is a whole query.
type Plan struct {
	Root    Node
	Outputs []Output
	// Reads are the names that binding looked up, those within views included. The optimizer need not keep them.
	Reads []Read
	// Needs are the privileges that the query takes.
	Needs []*Need
	// IDs continues the numbering that the plan's columns use.
	IDs IDs
	// Estimates is set by the optimizer, and covers every node. It reads metadata when first called, so that a query
	// with no choice to make does not pay for estimates that nobody sees.
	Estimates func() map[Node]Estimate
	// Engine says where the query runs and why, if there was a choice.
	Engine string
	// Candidates are the Reflections that the optimizer weighed.
	Candidates []Candidate
}

// Read is a name as a query wrote it, with the table or view that it meant.
type Read struct {
	Name     catalog.Name
	Relation catalog.Relation
	// Within is the stored query whose text has the name, or nil.
	Within *catalog.View
	// IsFresh marks a read by a VOLATILE function, which in PostgreSQL would see the changes made since the statement began.
	IsFresh bool
}

// Need is a privilege that a statement takes on a relation.
type Need struct {
	Relation  catalog.Relation
	Privilege acl.Privileges
	// Columns are the positions of those that it is needed on. With none, any will do, unless IsWhole asks for it on the relation.
	Columns []int
	IsWhole bool
	// Within is as in Read. Lender is the view whose owner must have the privilege, or nil if the statement's role must.
	Within, Lender *catalog.View
}

// Output is one column of a query's result.
type Output struct {
	Name   string
	Column *expr.Column
	// Relation and Index say which column of a table or view this is, if it is one unchanged.
	Relation catalog.Relation
	Index    int
}

// OutputColumns returns the column of each output.
func (p *Plan) OutputColumns() []*expr.Column {
	columns := make([]*expr.Column, len(p.Outputs))
	for i, output := range p.Outputs {
		columns[i] = output.Column
	}
	return columns
}

// Estimate is what the optimizer expects of a node.
type Estimate struct {
	Rows  float64
	Width int
	// Startup is the cost before the first row, and Cost that of all; both include the inputs.
	Startup, Cost float64
	Source        string
	// Manifests is how many the estimate of a scan read.
	Manifests int
}

// FromInputs is the Source of an estimate that adds no knowledge to those below it.
const FromInputs = "its inputs"

// Candidate records whether a Reflection matched a query, and what using it would cost.
type Candidate struct {
	Name catalog.Name
	// Cost and Rows describe the plan that uses it, and are 0 if it did not match.
	Cost, Rows float64
	// Opened says that it matched, so that its table was looked at.
	Opened, Chosen bool
	Reason         string
}

// IDs hands out the ids of columns, CTEs and runtime filters.
type IDs struct{ last int32 }

// Next returns an unused id, which is never 0.
func (ids *IDs) Next() int32 {
	ids.last++
	return ids.last
}

// NewColumn returns a column with an unused id.
func (ids *IDs) NewColumn(name string, t types.Type) *expr.Column {
	return &expr.Column{ID: expr.ColumnID(ids.Next()), T: t, Name: name}
}

// Like returns new columns with the names and types of the given ones.
func (ids *IDs) Like(columns []*expr.Column) []*expr.Column {
	fresh := make([]*expr.Column, len(columns))
	for i, column := range columns {
		fresh[i] = ids.NewColumn(column.Name, column.T)
	}
	return fresh
}

// Assign names an expression. A bare column keeps its id.
func (ids *IDs) Assign(name string, e expr.Expr) Assignment {
	if column, ok := e.(*expr.Column); ok {
		return Assignment{Column: column, Expr: column}
	}
	return Assignment{Column: ids.NewColumn(name, e.Type()), Expr: e}
}

// Assignment gives a column its value.
type Assignment struct {
	Column *expr.Column
	Expr   expr.Expr
}

// PassesThrough reports whether the column is simply the input's.
func (a Assignment) PassesThrough() bool {
	column, ok := a.Expr.(*expr.Column)
	return ok && column.ID == a.Column.ID
}

// Assignments is a list of them.
type Assignments []Assignment

// Keep returns assignments that pass the columns through.
func Keep(columns []*expr.Column) Assignments {
	list := make(Assignments, len(columns))
	for i, column := range columns {
		list[i] = Assignment{Column: column, Expr: column}
	}
	return list
}

// Rename returns assignments that give each of to the value of its counterpart in from.
func Rename(to, from []*expr.Column) Assignments {
	list := make(Assignments, len(to))
	for i, column := range to {
		list[i] = Assignment{Column: column, Expr: from[i]}
	}
	return list
}

// Columns returns the columns assigned.
func (list Assignments) Columns() []*expr.Column {
	columns := make([]*expr.Column, len(list))
	for i, a := range list {
		columns[i] = a.Column
	}
	return columns
}

// Exprs returns the values.
func (list Assignments) Exprs() []expr.Expr {
	exprs := make([]expr.Expr, len(list))
	for i, a := range list {
		exprs[i] = a.Expr
	}
	return exprs
}

// Definitions maps each column to its value, for expr.Substitute.
func (list Assignments) Definitions() map[expr.ColumnID]expr.Expr {
	definitions := make(map[expr.ColumnID]expr.Expr, len(list))
	for _, a := range list {
		definitions[a.Column.ID] = a.Expr
	}
	return definitions
}

// Exprs returns the columns as expressions.
func Exprs(columns []*expr.Column) []expr.Expr { return Keep(columns).Exprs() }

// KeyExprs returns the expressions of sort keys.
func KeyExprs(keys []expr.SortKey) []expr.Expr {
	exprs := make([]expr.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}
