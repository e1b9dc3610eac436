package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// jsonTable plans a JSON_TABLE. Each level of paths is an Expand, and each column a query function of its path's item:
//
//	'$[*]' COLUMNS (a int,                       Project b = json_value(item2, '$')
//	  NESTED '$.list[*]' COLUMNS (       ⇒         Expand item2 = json_table(item1, '$.list[*]')
//	    b int PATH '$'))                             Project a = json_value(item1, '$.a')
//	                                                   Expand item1 = json_table(document, '$[*]')
type jsonTable struct {
	*Binder
	site      *site
	node      plan.Node
	variables []expr.Expr
	clauses   function.JSONClauses
	// names are those of the columns and paths so far.
	names map[string]bool
}

func (b *Binder) jsonTable(n *pg.JsonTable, before *scope) source {
	checkBehavior(pg.JsonExprOp_JSON_TABLE_OP, n.OnError, "ON ERROR")
	var subqueries []*plan.Join
	at := &site{scope: before.seeing(before.relations), clause: "functions in FROM", subqueries: &subqueries}
	t := &jsonTable{Binder: b, site: at, clauses: jsonClauses(&pg.JsonFuncExpr{OnError: n.OnError}), names: map[string]bool{}}
	document := b.jsonDocument(n.ContextItem, at)
	t.variables = b.jsonVariables(n.Passing, at)
	for i, variable := range t.variables {
		t.variables[i] = b.once(variable, at)
	}
	t.node = attach(plan.OneRow(), subqueries)
	r := &relation{name: "json_table", columns: t.level(document, []*pg.JsonTableColumn{{Pathspec: n.Pathspec, Columns: n.Columns}})}
	return aliased(t.node, r, n.Alias)
}

// level adds the rows of sibling paths, and returns their columns.
func (t *jsonTable) level(document expr.Expr, paths []*pg.JsonTableColumn) (columns []namedColumn) {
	var (
		texts   []any
		fields  []types.Field
		outputs []*expr.Column
	)
	for _, path := range paths {
		t.claimName(path.Pathspec.Name, path.Pathspec.NameLocation)
		texts = append(texts, t.path(path).Value)
		fields = append(fields, types.Field{Name: "item", Type: types.JSONB}, types.Field{Name: "ordinality", Type: types.Int4})
	}
	for _, f := range fields {
		outputs = append(outputs, t.ids.NewColumn(f.Name, f.Type))
	}
	args := []expr.Expr{
		document,
		&expr.Const{Value: types.Array{Elements: texts}, T: types.ArrayOf(types.JSONPath)},
		expr.Int(int64(t.clauses)),
	}
	rows := &expr.Call{Function: function.JSONTableRows, Args: append(args, t.variables...), T: types.RecordOf(fields)}
	t.node = &plan.Expand{Input: t.node, Calls: []plan.SetCall{{Call: rows, Outputs: outputs, Spread: true}}}
	t.clauses |= function.KeepsEmptyRow
	for i, path := range paths {
		columns = append(columns, t.columns(path.Columns, outputs[2*i], outputs[2*i+1])...)
	}
	return columns
}

// columns computes the columns of one path. As in PostgreSQL, those of its nested paths come after its own.
func (t *jsonTable) columns(nodes []*pg.Node, item, ordinality *expr.Column) (columns []namedColumn) {
	var (
		values     plan.Assignments
		nested     []*pg.JsonTableColumn
		isNumbered bool
	)
	for _, node := range nodes {
		n := node.GetJsonTableColumn()
		t.claimName(n.Name, n.Location)
		var value expr.Expr = ordinality
		switch n.Coltype {
		case pg.JsonTableColumnType_JTC_NESTED:
			nested = append(nested, n)
			continue
		case pg.JsonTableColumnType_JTC_FOR_ORDINALITY:
			if isNumbered {
				panic(errorAt(n.Location, pgerr.SyntaxError, "only one FOR ORDINALITY column is allowed"))
			}
			isNumbered = true
		default:
			value = t.jsonQueryCall(t.columnFunction(n), item, t.path(n), t.variables, t.site)
		}
		column := t.ids.NewColumn(n.Name, value.Type())
		values = append(values, plan.Assignment{Column: column, Expr: value})
		columns = append(columns, namedColumn{name: n.Name, value: column})
	}
	t.node = plan.Extend(t.node, values...)
	if nested != nil {
		columns = append(columns, t.level(item, nested)...)
	}
	return columns
}

// columnFunction returns the query function that a column stands for.
func (t *jsonTable) columnFunction(n *pg.JsonTableColumn) *pg.JsonFuncExpr {
	call := &pg.JsonFuncExpr{
		Op: pg.JsonExprOp_JSON_VALUE_OP, ColumnName: n.Name, OnEmpty: n.OnEmpty, OnError: n.OnError, Wrapper: n.Wrapper, Quotes: n.Quotes,
		Output: &pg.JsonOutput{TypeName: n.TypeName, Returning: &pg.JsonReturning{Format: n.Format}}, Location: n.Location,
	}
	result := t.typeOrRow(n.TypeName)
	hasQueryClause := n.Quotes > pg.JsonQuotes_JS_QUOTES_UNSPEC || n.Wrapper > pg.JsonWrapper_JSW_UNSPEC
	switch {
	case n.Coltype == pg.JsonTableColumnType_JTC_EXISTS:
		call.Op = pg.JsonExprOp_JSON_EXISTS_OP
	case n.Coltype == pg.JsonTableColumnType_JTC_FORMATTED || hasQueryClause || result.IsNested() || holdsJSON(result):
		call.Op = pg.JsonExprOp_JSON_QUERY_OP
	}
	return call
}

// path returns a column's path. One that has none reads the key of its name.
func (t *jsonTable) path(n *pg.JsonTableColumn) *expr.Const {
	if n.Pathspec == nil {
		path := types.Path{Root: &types.PathNode{Op: "$", Next: &types.PathNode{Op: types.PathKey, Name: n.Name}}}
		return &expr.Const{Value: path.String(), T: types.JSONPath}
	}
	return t.resolveUnknown(t.expr(n.Pathspec.String_, t.site), types.JSONPath, n.Pathspec.Location).(*expr.Const)
}

func (t *jsonTable) claimName(name string, location int32) {
	if name != "" && t.names[name] {
		panic(errorAt(location, pgerr.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name))
	}
	t.names[name] = true
}
