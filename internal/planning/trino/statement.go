package trino

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// writer turns a tree into nested SELECTs, in which a column is named by its id.
type writer struct {
	cluster *Cluster
	root    plan.Node
	pinned  func(catalog.Stored) bool
	// refusal names the first thing that Trino would not compute exactly.
	refusal string
}

// Translate returns the query that gives a tree's rows, or else what prevents that. They come in no set order unless the
// root is a Sort. user is whom it runs for. pinned tells whether a table's name and snapshot id, given to another engine,
// mean its rows and columns.
func (c *Cluster) Translate(root plan.Node, user string, pinned func(catalog.Stored) bool) (query *Query, refusal string) {
	w := &writer{cluster: c, root: root, pinned: pinned}
	query = &Query{cluster: c, user: user}
	var items []string
	for _, column := range root.Columns() {
		text := w.value(column)
		switch column.T.Kind {
		case types.KindTimestampTZ:
			text += " AT TIME ZONE 'UTC'"
		case types.KindFloat4:
			text = "CAST(" + text + " AS double)" // Trino writes only seven digits of a real, which may need nine.
		}
		items = append(items, "CAST("+text+" AS varchar)")
		query.columns = append(query.columns, catalog.Column{Name: column.Name, Type: column.T})
	}
	if sort, ok := root.(*plan.Sort); ok {
		query.sql = selectFrom(items, w.table(sort.Input)) + w.orderBy(sort.Keys)
		query.isSorted = true
	} else {
		query.sql = selectFrom(items, w.table(root))
	}
	if w.refusal != "" {
		return nil, w.refusal
	}
	return query, ""
}

func (w *writer) refuse(format string, args ...any) string {
	w.refusal = cmp.Or(w.refusal, fmt.Sprintf(format, args...))
	return ""
}

func nameOf(column *expr.Column) string { return fmt.Sprintf("c%d", column.ID) }

func namesOf(columns []*expr.Column) (names []string) {
	for _, column := range columns {
		names = append(names, nameOf(column))
	}
	return names
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func selectFrom(items []string, from string) string {
	return "SELECT " + cmp.Or(strings.Join(items, ", "), "'' AS nothing") + " FROM " + from
}

func (w *writer) table(n plan.Node) string { return "(" + w.statement(n) + ")" }

func (w *writer) assignments(list plan.Assignments) (items []string) {
	for _, a := range list {
		items = append(items, w.value(a.Expr)+" AS "+nameOf(a.Column))
	}
	return items
}

func (w *writer) where(conditions []expr.Expr) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + w.value(expr.AllOf(conditions...))
}

func (w *writer) statement(node plan.Node) string {
	own := namesOf(node.Columns())
	switch n := node.(type) {
	case *plan.Scan:
		return selectFrom(own, w.scan(n)) + w.where(n.Filter)
	case *plan.Filter:
		return selectFrom(own, w.table(n.Input)) + w.where(n.Conditions)
	case *plan.Project:
		return selectFrom(w.assignments(n.Outputs), w.table(n.Input))
	case *plan.KeyLimit, *plan.Rounds:
		return w.statement(plan.Inputs(n)[0])
	case *plan.Aggregate:
		return w.aggregate(n)
	case *plan.Join:
		return w.join(n)
	case *plan.Window:
		return w.window(n)
	case *plan.TopN:
		return selectFrom(own, w.table(n.Input)) + w.topN(n)
	case *plan.Union:
		var branches []string
		for _, branch := range n.Branches {
			branches = append(branches, selectFrom(w.assignments(plan.Rename(n.Outputs, branch.Outputs)), w.table(branch.Input)))
		}
		return strings.Join(branches, " UNION ALL ")
	}
	return w.refuse("a step of the kind %s", strings.TrimPrefix(fmt.Sprintf("%T", node), "*plan."))
}

func (w *writer) scan(n *plan.Scan) string {
	table, stored := n.Table.(catalog.Stored)
	if !stored || table.Info().SnapshotID == 0 || !w.pinned(table) {
		return w.refuse("%s, whose rows are not one committed snapshot", n.Table.Name())
	}
	var items []string
	for _, read := range n.Reads {
		column := table.Columns()[read.Index]
		if read.Path != nil || column.Hidden || column.Exact != 0 && column.Type.Kind != types.KindVarchar {
			w.refuse("the column %s", read.Name)
		}
		items = append(items, quoted(column.Name)+" AS "+nameOf(read.Column))
	}
	name := table.Name()
	return "(" + selectFrom(
		items,
		fmt.Sprintf(
			"%s.%s.%s FOR VERSION AS OF %d",
			quoted(w.cluster.catalog),
			quoted(name.Schema),
			quoted(name.Relation),
			table.Info().SnapshotID,
		),
	) + ")"
}

func (w *writer) aggregate(n *plan.Aggregate) string {
	if n.Known != nil || len(n.Columns()) == 0 {
		return w.refuse("a value that is known without reading")
	}
	items := w.assignments(n.Keys)
	positions := []string{}
	for i, key := range n.Keys {
		w.checkComparable(key.Expr)
		positions = append(positions, fmt.Sprint(i+1))
	}
	for _, call := range n.Calls {
		items = append(items, w.call(call, "")+" AS "+nameOf(call.Column))
	}
	sql := selectFrom(items, w.table(n.Input))
	if len(positions) > 0 {
		sql += " GROUP BY " + strings.Join(positions, ", ")
	}
	return sql
}

// call writes an aggregate. over is its OVER clause, if it has one.
func (w *writer) call(call plan.AggregateCall, over string) string {
	name, arg := call.Function.Name, "*"
	if !call.IgnoresOrder() || name == "avg" || call.Column.T.Kind == types.KindFloat4 {
		return w.refuse("the aggregate %s", name)
	}
	if len(call.Args) > 0 {
		arg = w.value(call.Args[0])
		if call.Distinct || name == "min" || name == "max" {
			w.checkComparable(call.Args[0])
		}
		if name == "sum" && call.Args[0].Type().Kind == types.KindInt8 {
			arg = "CAST(" + arg + " AS decimal(19,0))"
		}
	}
	if call.Distinct {
		arg = "DISTINCT " + arg
	}
	filter := ""
	if call.Filter != nil {
		filter = " FILTER (WHERE " + w.value(call.Filter) + ")"
	}
	text := name + "(" + arg + ")" + filter + over
	if name == "sum" && call.Column.T.Kind == types.KindFloat8 {
		return failingIf(fmt.Sprintf("NOT is_finite(%s) AND bool_and(is_finite(%s))%s", text, arg, filter+over), text)
	}
	return text
}

// topN keeps the rows that OFFSET skips too. The gateway orders the result again, and skips them.
func (w *writer) topN(n *plan.TopN) string {
	if n != w.root && n.Offset > 0 {
		return w.refuse("an OFFSET in a subquery")
	}
	ties := "ONLY"
	if n.WithTies {
		ties = "WITH TIES"
	}
	return fmt.Sprintf("%s FETCH FIRST %d ROWS %s", w.orderBy(n.Keys), n.Count+n.Offset, ties)
}

func (w *writer) orderBy(keys []expr.SortKey) string {
	var texts []string
	for _, key := range keys {
		w.checkComparable(key.Expr)
		if _, isConstant := key.Expr.(*expr.Const); isConstant {
			w.refuse("a constant sort key")
		}
		text := "(" + w.value(key.Expr) + ")"
		if key.Descending {
			text += " DESC"
		}
		if key.NullsFirst {
			texts = append(texts, text+" NULLS FIRST")
		} else {
			texts = append(texts, text+" NULLS LAST")
		}
	}
	if texts == nil {
		return ""
	}
	return " ORDER BY " + strings.Join(texts, ", ")
}
