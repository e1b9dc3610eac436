package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Step is a part of a statement that runs by itself: the statement proper, an item of its WITH that changes rows, or
// an item that is read more than once. All the steps read the tables as they were before the first.
type Step struct {
	// Name is that of the WITH item, and is empty for the statement proper.
	Name string
	// Query finds the rows. Its Outputs are the step's result, and its Root also has the columns that Change names.
	Query *plan.Plan
	// Change is nil for a step that changes nothing.
	Change *Change
	// Result is the table that must be filled with the step's result. Later steps scan it.
	Result *kept.Rows
	// IsStored says that the result does not go straight to the client, and so must lose nothing.
	IsStored bool
}

// Change says how the rows of a query change a table. plan.Write describes the fields that it shares.
type Change struct {
	Action plan.WriteAction
	Table  catalog.Table
	// Old has the old row's value for each of the table's columns. It is nil if the statement does not read the table.
	Old     []*expr.Column
	Clauses []Clause
	Choice  *expr.Column
	Claims  []*expr.Column
	// Proposed has the visible columns of the row that an INSERT with ON CONFLICT proposes.
	Proposed []*expr.Column
}

// Clause is an insert, an update or a delete.
type Clause struct {
	Action plan.WriteAction
	// Values has the new row's visible columns, each of exactly that column's type. A delete has none.
	Values []*expr.Column
	// Assigned are the positions of the columns that an update sets.
	Assigned []int
}

// Targets finds the table that a statement names as the one to change.
type Targets func(*pg.RangeVar) (catalog.Table, error)

// stepList is the state of one call of Steps.
type stepList struct {
	*Binder
	targets Targets
	store   *kept.Store
	items   []*cte
	// reads counts the scans of each item, and results has the tables of those that have become steps.
	reads   map[int32]int
	results map[int32]*kept.Rows
	steps   []*Step
}

// Steps binds an INSERT, an UPDATE, a DELETE, a MERGE or a query, whose WITH may hold any of those. It returns the
// steps in the order in which to run them. Their results are tables of store, which may be nil if none will run.
func (b *Binder) Steps(node *pg.Node, targets Targets, store *kept.Store) ([]*Step, error) {
	return catch(func() []*Step {
		list := &stepList{Binder: b, targets: targets, store: store, reads: map[int32]int{}, results: map[int32]*kept.Rows{}}
		list.bind(node)
		b.permit()
		for _, step := range list.steps {
			step.Query.IDs = b.ids
			step.Query.Reads = b.reads
			if step.Change != nil {
				b.checkFreshReads(node, step.Change.Table)
			}
		}
		return list.steps
	})
}

// withOf returns the WITH clause of a statement, or nil.
func withOf(node *pg.Node) *pg.WithClause {
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return n.SelectStmt.WithClause
	case *pg.Node_InsertStmt:
		return n.InsertStmt.WithClause
	case *pg.Node_UpdateStmt:
		return n.UpdateStmt.WithClause
	case *pg.Node_DeleteStmt:
		return n.DeleteStmt.WithClause
	case *pg.Node_MergeStmt:
		return n.MergeStmt.WithClause
	}
	return nil
}

// ChangesInWith reports whether an item of a statement's own WITH changes rows.
func ChangesInWith(node *pg.Node) bool {
	return slices.ContainsFunc(withOf(node).GetCtes(), func(item *pg.Node) bool {
		return item.GetCommonTableExpr().Ctequery.GetSelectStmt() == nil
	})
}

func (l *stepList) bind(node *pg.Node) {
	if !ChangesInWith(node) {
		q, change := l.statement(node, withOf(node), nil)
		l.add("", q, change)
		return
	}
	clause := l.withItems(withOf(node), nil, l)
	l.items = clause.bound
	q, change := l.statement(node, nil, clause.scope)
	l.countReads(q.node)
	for _, item := range l.items {
		l.countReads(item.result.node)
	}
	l.add("", q, change)
	// As in PostgreSQL, the changes that nothing reads come after the statement proper, the last one first.
	for _, item := range slices.Backward(l.items) {
		if item.change != nil {
			l.resultOf(item)
		}
	}
}

// statement binds one of the five kinds of statement, with the given WITH clause in place of its own.
func (l *stepList) statement(node *pg.Node, with *pg.WithClause, outer *scope) (q *query, change *Change) {
	outer, finishWith := l.with(with, outer)
	switch n := node.Node.(type) {
	case *pg.Node_InsertStmt:
		q, change = l.insert(n.InsertStmt, l.target(n.InsertStmt.Relation), outer)
	case *pg.Node_UpdateStmt:
		q, change = l.update(n.UpdateStmt, l.target(n.UpdateStmt.Relation), outer)
	case *pg.Node_DeleteStmt:
		q, change = l.delete(n.DeleteStmt, l.target(n.DeleteStmt.Relation), outer)
	case *pg.Node_MergeStmt:
		q, change = l.merge(n.MergeStmt, l.target(n.MergeStmt.Relation), outer)
	default:
		body := proto.CloneOf(node.GetSelectStmt())
		body.WithClause = nil
		first := body
		for first.Larg != nil {
			first = first.Larg
		}
		l.into = first.IntoClause
		q = l.query(body, outer, queryOptions{})
	}
	q.node = finishWith(q.node)
	return q, change
}

func (l *stepList) target(name *pg.RangeVar) catalog.Table {
	table, err := l.targets(name)
	check(err, name.Location)
	return table
}

func (l *stepList) countReads(tree plan.Node) {
	plan.Walk(tree, func(node plan.Node) {
		if scan, ok := node.(*plan.CTEScan); ok {
			l.reads[scan.ID]++
		}
	})
}

// add appends a step, after those that it reads.
func (l *stepList) add(name string, q *query, change *Change) *kept.Rows {
	q.node = l.connect(q.node)
	var columns []catalog.Column
	for _, output := range q.outputs {
		columns = append(columns, catalog.Column{Name: output.name, Type: output.column.T})
	}
	step := &Step{Name: name, Query: l.finish(q), Change: change, Result: l.store.NewRows(name, columns), IsStored: name != ""}
	step.Result.InOrder = change != nil || plan.IsSorted(q.node)
	l.steps = append(l.steps, step)
	return step.Result
}

func (l *stepList) resultOf(item *cte) *kept.Rows {
	if l.results[item.id] == nil {
		l.results[item.id] = l.add(item.syntax.Ctename, item.result, item.change)
	}
	return l.results[item.id]
}

// connect gives a tree the WITH items that it reads. One that only this tree reads, once, is defined above it.
// The others become steps, whose results the tree scans.
func (l *stepList) connect(tree plan.Node) plan.Node {
	if l.items == nil {
		return tree
	}
	var own []*cte
	tree = plan.Transform(tree, func(node plan.Node) plan.Node {
		read, isRead := node.(*plan.CTEScan)
		i := slices.IndexFunc(l.items, func(item *cte) bool { return isRead && item.id == read.ID })
		if i < 0 {
			return node
		}
		item := l.items[i]
		if item.change == nil && l.reads[item.id] == 1 {
			own = append(own, item)
			return node
		}
		scan := &plan.Scan{Table: l.resultOf(item), Output: len(read.Outputs)}
		for i, column := range read.Outputs {
			scan.Reads = append(scan.Reads, catalog.ScanColumn{Column: column, Index: read.Sources[i]})
		}
		return scan
	})
	for _, item := range own {
		item.result.node = l.connect(item.result.node)
		tree = item.above(tree)
	}
	return tree
}

// defineChange binds an item of WITH that changes rows.
func (b *Binder) defineChange(c *cte) {
	if c.clause.steps == nil {
		panic(errorAt(c.syntax.Location, pgerr.FeatureNotSupported,
			"WITH clause containing a data-modifying statement must be at the top level"))
	}
	c.result, c.change = c.clause.steps.statement(c.syntax.Ctequery, withOf(c.syntax.Ctequery), c.clause.scope)
}
