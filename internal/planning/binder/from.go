package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/sqlparse"
)

// source is a bound FROM item. The last of its relations has the columns that the item shows to the query.
type source struct {
	node      plan.Node
	relations []*relation
}

func (s source) shown() *relation { return s.relations[len(s.relations)-1] }

// from binds a FROM list, and adds its relations to s.
func (b *Binder) from(items []*pg.Node, s *scope) plan.Node { return b.joinItems(nil, items, s) }

func (b *Binder) joinItems(node plan.Node, items []*pg.Node, s *scope) plan.Node {
	for _, item := range items {
		laterals := b.laterals
		next := b.fromItem(item, s)
		checkNames(s.relations, next.relations)
		s.relations = append(slices.Clip(s.relations), next.relations...)
		if node == nil {
			node = next.node
		} else {
			node = &plan.Join{Kind: plan.Inner, Left: node, Right: next.node, Dependent: b.laterals > laterals}
		}
	}
	if node == nil {
		return plan.OneRow()
	}
	return node
}

func checkNames(earlier, later []*relation) {
	for _, a := range earlier {
		for _, b := range later {
			if a.name != "" && a.name == b.name && (a.schema == b.schema || a.schema == "" || b.schema == "") {
				panic(errorAt(nowhere, pgerr.DuplicateAlias, `table name "%s" specified more than once`, a.name))
			}
		}
	}
}

// fromItem binds one item. before holds the relations that a LATERAL item may see.
func (b *Binder) fromItem(item *pg.Node, before *scope) source {
	switch n := item.GetNode().(type) {
	case *pg.Node_RangeVar:
		return b.named(n.RangeVar, before)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, before)
	case *pg.Node_RangeSubselect:
		outer := before.parent
		if n.RangeSubselect.Lateral {
			b.laterals++
			outer = before.seeing(before.relations)
		}
		q := b.query(n.RangeSubselect.Subquery.GetSelectStmt(), outer, queryOptions{})
		return aliased(b.separate(q).node, q.relation(), n.RangeSubselect.Alias)
	case *pg.Node_RangeFunction:
		b.laterals++
		return b.functions(n.RangeFunction, before)
	case *pg.Node_JsonTable:
		b.laterals++
		return b.jsonTable(n.JsonTable, before)
	case *pg.Node_RangeTableSample:
		return b.sample(n.RangeTableSample, before)
	}
	panic(unsupported(location(item), "%s", constructName(item)))
}

// separate gives each output of a subquery its own column. In (SELECT x AS a, x AS b), grouping by a must not make it
// legal to select b.
func (b *Binder) separate(q *query) *query {
	var (
		seen   expr.ColumnSet
		copies plan.Assignments
	)
	for i, output := range q.outputs {
		if seen.Has(output.column.ID) {
			q.outputs[i].column = b.ids.NewColumn(output.name, output.column.T)
			copies = append(copies, plan.Assignment{Column: q.outputs[i].column, Expr: output.column})
		}
		seen.Add(output.column.ID)
	}
	q.node = plan.Extend(q.node, copies...)
	return q
}

func aliased(node plan.Node, r *relation, alias *pg.Alias) source {
	if alias != nil {
		r.table = r.name
		r.name = alias.Aliasname
		r.schema = ""
		if available := len(r.visible()); len(alias.Colnames) > available {
			panic(
				errorAt(
					nowhere,
					pgerr.InvalidColumnReference,
					`table "%s" has %d columns available but %d columns specified`,
					r.name,
					available,
					len(alias.Colnames),
				),
			)
		}
		pending := names(alias.Colnames)
		for i := 0; len(pending) > 0; i++ {
			if !r.columns[i].hidden {
				r.columns[i].name = pending[0]
				pending = pending[1:]
			}
		}
	}
	return source{node: node, relations: []*relation{r}}
}

// maxTables bounds the tables in a statement, which views on views can multiply.
const maxTables = 10_000

func (b *Binder) named(n *pg.RangeVar, s *scope) source {
	b.tables++
	if b.tables > maxTables {
		panic(errorAt(n.Location, pgerr.StatementTooComplex, "the statement reads more than %d tables", maxTables))
	}
	if c := s.findCTE(n.Relname); c != nil && n.Schemaname == "" {
		node, r := b.scanCTE(c, n.Location)
		return aliased(node, r, n.Alias)
	}
	name := catalog.Name{Database: n.Catalogname, Schema: n.Schemaname, Relation: n.Relname}
	found, err := b.options.Lookup(name, b.innermostView())
	check(err, n.Location)
	if found == nil {
		missing := errorAt(n.Location, pgerr.UndefinedTable, `relation "%s" does not exist`, name)
		if b.options.Neighbors != nil {
			missing = suggestRelation(missing, name, b.options.Neighbors(name.Schema))
		}
		panic(missing)
	}
	if connection, ok := b.options.Env.(Connection); ok && b.resolution == nil {
		check(connection.CheckReadable(found), nowhere)
	}
	b.reads = append(b.reads, plan.Read{Name: name, Relation: found, Within: b.innermostView(), IsFresh: b.volatileCalls > 0})
	return b.relation(found, n, true)
}

// innermostView returns the stored query whose text is being bound, or nil.
func (b *Binder) innermostView() *catalog.View {
	if len(b.views) == 0 {
		return nil
	}
	return b.views[len(b.views)-1]
}

func (b *Binder) scan(table catalog.Table, alias string) *plan.Scan {
	scan := &plan.Scan{Table: table, Alias: alias, Output: len(table.Columns())}
	for i, column := range table.Columns() {
		scan.Reads = append(scan.Reads, catalog.ScanColumn{Column: b.ids.NewColumn(column.Name, column.Type), Index: i})
	}
	return scan
}

// castColumns binds a view that has no SQL text: it shows a table's leading columns, cast to the view's types.
func (b *Binder) castColumns(view *catalog.View) (plan.Node, []*expr.Column) {
	scan := b.scan(view.Over, "")
	var outputs plan.Assignments
	for i, column := range view.ViewColumns {
		outputs = append(outputs, b.ids.Assign(column.Name, b.exactly(scan.Reads[i].Column, column.Type, function.Explicit, nowhere)))
	}
	return &plan.Project{Input: scan, Outputs: outputs}, outputs.Columns()
}

// relation binds a table or a view. isRead is false for the table that a statement changes.
func (b *Binder) relation(found catalog.Relation, n *pg.RangeVar, isRead bool) source {
	r := &relation{name: n.Relname, schema: found.Name().Schema}
	var (
		node    plan.Node
		columns []*expr.Column
	)
	switch view, isView := found.(*catalog.View); {
	case isView && view.Over != nil:
		node, columns = b.castColumns(view)
	case isView:
		q := b.view(view, n.Location)
		node, columns = q.node, q.columns()
	default:
		node = b.scan(found.(catalog.Table), n.Alias.GetAliasname())
		columns = node.Columns()
	}
	for i, column := range found.Columns() {
		r.columns = append(r.columns, namedColumn{name: column.Name, value: columns[i], hidden: column.Hidden, key: column.Key})
		b.origins[columns[i].ID] = plan.Output{Relation: found, Index: i}
	}
	b.watchReads(r.columns, found, isRead)
	unnameTwins(found, r.columns)
	r.columns = b.asFirstSeen(found, r.columns, n.Location)
	if len(n.Alias.GetColnames()) > 0 {
		for i := range r.columns {
			r.columns[i].declared = r.columns[i].name
		}
	}
	return aliased(node, r, n.Alias)
}

// view binds a view's definition. An error in it points at the view's name in the statement.
func (b *Binder) view(view *catalog.View, location int32) *query {
	if slices.ContainsFunc(b.views, func(open *catalog.View) bool { return open.Name() == view.Name() }) {
		panic(errorAt(location, pgerr.InvalidObjectDefinition, `infinite recursion detected in the definition of view "%s"`, view.Name()))
	}
	check(view.Refusal, location)
	return within(b, view, `the definition of view "`+view.Name().String()+`"`, location, func(definition *pg.SelectStmt) *query {
		q := b.separate(b.query(definition, nil, queryOptions{}))
		if extra := len(q.outputs) - len(view.ViewColumns); extra < 0 || extra > 0 && view.Sources != nil {
			const format = "the definition gives %d columns, and the view has %d"
			panic(errorAt(nowhere, pgerr.InvalidObjectDefinition, format, len(q.outputs), len(view.ViewColumns)))
		}
		if view.Security.Hides() {
			q.node = plan.Hiding(q.node)
		}
		return q
	})
}

// within binds a stored query's tree, in which names mean what they did when it was stored. An error in it says what the
// query is, and points at a location of the statement.
func within[T any](b *Binder, stored *catalog.View, what string, location int32, bind func(*pg.SelectStmt) T) T {
	b.views = append(b.views, stored)
	result, err := catch(func() T {
		sql, err := b.Definition(stored)
		check(err, nowhere)
		statements, err := sqlparse.Parse(sql)
		check(err, nowhere)
		if len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
			panic(errorAt(nowhere, pgerr.InvalidObjectDefinition, "the definition is not one query"))
		}
		return bind(statements[0].Node.GetSelectStmt())
	})
	b.views = b.views[:len(b.views)-1]
	if err != nil {
		cause := *pgerr.From(err)
		cause.Position = 0
		if cause.Detail == "" {
			cause.Detail = "In " + what + "."
		}
		check(&cause, location)
	}
	return result
}

// sample binds TABLESAMPLE. It keeps each row with the given probability, for SYSTEM as well as for BERNOULLI.
func (b *Binder) sample(n *pg.RangeTableSample, s *scope) source {
	if method := builtinName(n.Method); method != "system" && method != "bernoulli" {
		panic(errorAt(n.Location, pgerr.UndefinedObject, "tablesample method %s does not exist", method))
	} else if len(n.Args) != 1 {
		panic(errorAt(n.Location, pgerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args)))
	}
	table := b.fromItem(n.Relation, s)
	at := &site{scope: s.seeing(nil), clause: "TABLESAMPLE"}
	percent := b.require(b.expr(n.Args[0], at), types.Float8, "TABLESAMPLE", n.Location)
	if value, ok := b.constant(percent, types.Float8); ok {
		if f, _ := value.(float64); value == nil || !(f >= 0 && f <= 100) {
			panic(errorAt(nowhere, pgerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100"))
		}
	}
	var chance expr.Expr = b.builtin("random")
	if n.Repeatable != nil {
		// The same seed keeps the same rows: the chance is a hash of the seed and the row.
		text := b.builtin(
			"concat",
			b.require(b.expr(n.Repeatable, at), types.Float8, "REPEATABLE", n.Location),
			b.wholeRow(table.shown(), nowhere),
		)
		digits := b.builtin("left", b.builtin("md5", text), &expr.Const{Value: int64(8), T: types.Int4})
		number := b.cast(b.builtin("concat", &expr.Const{Value: "0x", T: types.Text}, digits), types.Int8, function.Explicit, nowhere)
		chance = b.operator("/", nowhere, number, &expr.Const{Value: float64(1 << 32), T: types.Float8})
	}
	share := b.operator("/", nowhere, percent, expr.Int(100))
	table.node = plan.Where(table.node, b.operator("<", nowhere, chance, share))
	return table
}
