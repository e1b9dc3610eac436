package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// TextArgument binds an argument of one of the gateway's own routines, and returns its text, or nil for NULL. It is also
// nil for a parameter of a statement that is only described. Any type will do, so a snapshot id may be a number.
func (b *Binder) TextArgument(node *pg.Node, routine string) (*string, error) {
	return catch(func() *string { return b.textArgument(node, routine) })
}

func (b *Binder) textArgument(node *pg.Node, routine string) *string {
	if node.GetNamedArgExpr() != nil {
		panic(unsupported(location(node), "naming the arguments of %s", routine))
	}
	e := b.expr(node, &site{scope: newLevel(nil), clause: "an argument of " + routine})
	e = b.cast(e, types.Text, function.Explicit, location(node))
	if expr.Contains(e, isParam) {
		return nil
	}
	b.transient = true
	value, err := eval.Constant(e, b.options.Env)
	check(err, location(node))
	if text, ok := value.(string); ok {
		return &text
	}
	return nil
}

func isParam(e expr.Expr) bool {
	_, ok := e.(*expr.Param)
	return ok
}

// ParseTableName reads a name that is given as text, as regclass does.
func ParseTableName(text string) (catalog.Name, error) {
	parts, ok := types.SplitIdentifiers(text, '.')
	if !ok || len(parts) == 0 || len(parts) > 3 {
		return catalog.Name{}, pgerr.New(pgerr.InvalidName, `invalid name syntax: "%s"`, text)
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return catalog.Name{Database: parts[0], Schema: parts[1], Relation: parts[2]}, nil
}

const changesFunction = "pggateway.changes"

// changesCall returns the call of a FROM item that is pggateway.changes(...), or nil.
func changesCall(n *pg.RangeFunction) *pg.FuncCall {
	call := n.Functions[0].GetList().Items[0].GetFuncCall()
	if len(n.Functions) > 1 || n.Ordinality || n.Coldeflist != nil ||
		!slices.Equal(names(call.GetFuncname()), []string{"pggateway", "changes"}) {
		return nil
	}
	return call
}

// tableChanges binds pggateway.changes(table, from, to).
func (b *Binder) tableChanges(call *pg.FuncCall, alias *pg.Alias) source {
	if b.resolution != nil || len(b.views) > 0 {
		panic(unsupported(call.Location, "%s in a view", changesFunction))
	}
	if len(call.Args) < 2 || len(call.Args) > 3 {
		panic(
			errorAt(call.Location, pgerr.UndefinedFunction, "function %s takes a table, a first version and optionally a last", changesFunction),
		)
	}
	table := b.versionedTable(call.Args[0])
	from, to := "", catalog.MainBranch
	if first := b.textArgument(call.Args[1], changesFunction); first != nil {
		from = *first
		if from == "" {
			panic(errorAt(location(call.Args[1]), pgerr.InvalidParameterValue, "a version cannot be empty").hint("NULL stands for the beginning."))
		}
	}
	if len(call.Args) == 3 {
		if last := b.textArgument(call.Args[2], changesFunction); last != nil {
			to = *last
		}
	}
	if b.options.Describe {
		from = "" // Only the columns matter, and the last version may not be known.
	}
	changes, err := table.Changes(from, to)
	check(err, call.Location)
	b.reads = append(b.reads, plan.Read{Name: changes.Exact.Name(), Relation: changes.Exact})
	rows := b.changedRows(changes.Exact)
	if changes.Copying != nil {
		outputs := b.ids.Like(rows.Outputs)
		rows = plan.Branch{
			Input:   &plan.Union{Outputs: outputs, Branches: []plan.Branch{rows, b.withoutCopies(changes.Copying)}},
			Outputs: outputs,
		}
	}
	r := &relation{name: "changes"}
	for _, column := range rows.Outputs {
		r.columns = append(r.columns, namedColumn{name: column.Name, value: column})
	}
	return aliased(rows.Input, r, alias)
}

func (b *Binder) versionedTable(argument *pg.Node) catalog.Versioned {
	at := location(argument)
	text := b.textArgument(argument, changesFunction)
	if text == nil {
		panic(unsupported(at, "NULL or a parameter as the table of %s", changesFunction))
	}
	name, err := ParseTableName(*text)
	check(err, at)
	found, err := b.options.Lookup(name, nil)
	check(err, at)
	if found == nil {
		panic(errorAt(at, pgerr.UndefinedTable, `relation "%s" does not exist`, name))
	}
	table, ok := found.(catalog.Versioned)
	if !ok {
		panic(errorAt(at, pgerr.WrongObjectType, `"%s" is not an Iceberg table`, name.Relation))
	}
	b.reads = append(b.reads, plan.Read{Name: name, Relation: table})
	b.need(table, acl.Select).IsWhole = true
	return table
}

// changedRows scans the visible columns of a table of changes.
func (b *Binder) changedRows(table catalog.Table) plan.Branch {
	scan := b.scan(table, "")
	rows := plan.Branch{Input: scan}
	for i, column := range table.Columns() {
		if !column.Hidden {
			rows.Outputs = append(rows.Outputs, scan.Reads[i].Column)
		}
	}
	return rows
}

// withoutCopies is changedRows, less each pair of a delete and an insert of the same row by one commit.
//
//	SELECT ..., CASE WHEN n > 0 THEN 'insert' ELSE 'delete' END, generate_series(1, abs(n))
//	FROM (SELECT ..., sum(CASE _change WHEN 'insert' THEN 1 ELSE -1 END) AS n FROM changes GROUP BY ...) WHERE n <> 0
func (b *Binder) withoutCopies(table catalog.Table) plan.Branch {
	rows := b.changedRows(table)
	scan := rows.Input.(*plan.Scan)
	changeAt := len(rows.Outputs) - 2
	keys := slices.Delete(slices.Clone(rows.Outputs), changeAt, changeAt+1)
	// Values that are equal may yet differ, as the intervals '1 day' and '24 hours' do. Their stored forms tell.
	for _, column := range table.Columns() {
		if column.Exact != 0 && !column.Type.IsNested() && !table.Columns()[column.Exact].Type.IsNested() {
			keys = append(keys, scan.Reads[column.Exact].Column)
		}
	}
	inserted := &expr.Const{Value: catalog.Inserted, T: types.Text}
	one, minusOne := &expr.Const{Value: int64(1), T: types.Int4}, &expr.Const{Value: int64(-1), T: types.Int4}
	sum := b.builtin("sum", expr.If(expr.Equals(rows.Outputs[changeAt], inserted), one, minusOne))
	balance := b.ids.NewColumn("balance", sum.T)
	grouped := &plan.Aggregate{
		Input: scan,
		Keys:  plan.Keep(keys),
		Calls: []plan.AggregateCall{{Column: balance, Function: sum.Function, Args: sum.Args}},
	}
	repeat := b.tableCall(b.builtin("generate_series", expr.Int(1), b.builtin("abs", balance)), "copy")
	repeated := &plan.Expand{Input: plan.Where(grouped, b.operator("<>", nowhere, balance, expr.Int(0))), Calls: []plan.SetCall{repeat}}
	deleted := &expr.Const{Value: catalog.Deleted, T: types.Text}
	change := b.ids.Assign(catalog.ChangeColumn, expr.If(b.operator(">", nowhere, balance, expr.Int(0)), inserted, deleted))
	rows.Input = plan.Extend(repeated, change)
	rows.Outputs[changeAt] = change.Column
	return rows
}
