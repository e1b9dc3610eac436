package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// functions binds a function, or ROWS FROM several, as a FROM item.
func (b *Binder) functions(n *pg.RangeFunction, before *scope) source {
	if call := changesCall(n); call != nil {
		return b.tableChanges(call, n.Alias)
	}
	var subqueries []*plan.Join
	at := &site{scope: before.seeing(before.relations), clause: "functions in FROM", subqueries: &subqueries}
	if inlined, isStored := b.storedTable(n, at); isStored {
		return inlined
	}
	expand := &plan.Expand{}
	r := &relation{}
	for _, item := range n.Functions {
		node := item.GetList().Items[0]
		name, _ := b.columnName(node)
		definitions := slices.Concat(item.GetList().Items[1].GetList().GetItems(), n.Coldeflist)
		if r.name == "" {
			r.name = name
		}
		for _, call := range b.setCalls(node, at) {
			defineResult(call, definitions, location(node))
			expand.Calls = append(expand.Calls, b.tableCall(call, name))
		}
	}
	for _, call := range expand.Calls {
		for _, column := range call.Outputs {
			r.columns = append(r.columns, namedColumn{name: column.Name, value: column})
		}
	}
	if only := expand.Calls[0]; len(expand.Calls) == 1 && !only.Spread {
		r.scalar = !n.Ordinality
		if name := only.Call.Function.ResultName; name != "" {
			r.columns[0].name = name
		} else if n.Alias != nil {
			r.columns[0].name = n.Alias.Aliasname
		}
	}
	if n.Ordinality {
		expand.Ordinality = b.ids.NewColumn("ordinality", types.Int8)
		r.columns = append(r.columns, namedColumn{name: "ordinality", value: expand.Ordinality})
	}
	expand.Input = attach(plan.OneRow(), subqueries)
	return aliased(expand, r, n.Alias)
}

// defineResult sets the result type of a function that returns record, from a column list such as AS t (a int).
func defineResult(call *expr.Call, definitions []*pg.Node, location int32) {
	known := call.T.Fields()
	switch isRecord := call.T.Kind == types.KindRecord; {
	case len(definitions) == 0 && isRecord && known == nil:
		panic(errorAt(location, pgerr.SyntaxError, `a column definition list is required for functions returning "record"`))
	case len(definitions) == 0:
		return
	case !isRecord || call.Function.Result.Fields() != nil:
		panic(errorAt(location, pgerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	}
	fields := make([]types.Field, len(definitions))
	for i, node := range definitions {
		t, err := ColumnType(node.GetColumnDef())
		check(err, nowhere)
		fields[i] = types.Field{Name: node.GetColumnDef().Colname, Type: t}
		if i < len(known) && known[i].Type.OID() == t.OID() && (t.Mod == types.NoMod || t.Mod == known[i].Type.Mod) {
			fields[i].Type = known[i].Type
		}
	}
	if known != nil && !call.T.Equal(types.RecordOf(fields)) {
		panic(errorAt(nowhere, pgerr.DatatypeMismatch, "function return row and query-specified return row do not match"))
	}
	call.T = types.RecordOf(fields)
	if call.Function == singleton && known == nil {
		if inner, isCall := call.Args[0].(*expr.Call); isCall {
			inner.T = call.T
		}
	}
}

// setCalls binds one function of a FROM item. unnest(a, b) becomes two calls, and a scalar function gives one row.
func (b *Binder) setCalls(node *pg.Node, at *site) (calls []*expr.Call) {
	n := node.GetFuncCall()
	name := builtinName(n.GetFuncname())
	if name == "unnest" && len(n.Args) > 1 {
		for _, arg := range n.Args {
			calls = append(calls, b.plainCall(&pg.FuncCall{Funcname: n.Funcname, Args: []*pg.Node{arg}, Location: n.Location}, at).(*expr.Call))
		}
		return calls
	}
	if kind, _ := function.KindOf(name); kind == function.SetReturning {
		return []*expr.Call{b.plainCall(n, at).(*expr.Call)}
	}
	var value expr.Expr
	switch stored := b.storedCall(n, at); {
	case stored == nil:
		value = b.textIfUntyped(b.expr(node, at))
	case stored.ReturnsSet:
		return []*expr.Call{stored.elements(b, at)}
	default:
		value = stored.value(b, at)
	}
	return []*expr.Call{{Function: singleton, Args: []expr.Expr{value}, T: value.Type()}}
}

var singleton = &function.Function{
	Name: "value", Kind: function.SetReturning, SeesNulls: true,
	Expand: func(_ *function.Call, args []any, yield func(any) bool) error {
		yield(args[0])
		return nil
	},
}

func (b *Binder) tableCall(call *expr.Call, name string) plan.SetCall {
	result := plan.SetCall{Call: call, Spread: call.T.Kind == types.KindRecord}
	if !result.Spread {
		result.Outputs = []*expr.Column{b.ids.NewColumn(name, b.collatedType(call.T, call))}
	}
	for _, f := range call.T.Fields() {
		result.Outputs = append(result.Outputs, b.ids.NewColumn(f.Name, f.Type))
	}
	return result
}
