package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// jsonPathCall binds JSON_EXISTS, JSON_VALUE and JSON_QUERY.
func (b *Binder) jsonPathCall(n *pg.JsonFuncExpr, at *site) expr.Expr {
	document := b.jsonDocument(n.ContextItem, at)
	path := b.expr(n.Pathspec, at)
	cast := b.tryCast(path, types.JSONPath, function.Explicit, location(n.Pathspec))
	if cast == nil {
		panic(errorAt(location(n.Pathspec), pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", path.Type()))
	}
	call := b.jsonQueryCall(n, document, cast, b.jsonVariables(n.Passing, at), at)
	// A Reflection's digest has the arguments of its calls, so a call with no clauses must stay as short as this.
	switch hasClauses := n.Passing != nil || n.OnEmpty != nil || n.OnError != nil || jsonClauses(n) != 0; {
	case hasClauses:
	case n.Op != pg.JsonExprOp_JSON_EXISTS_OP:
		call.Args = call.Args[:2]
	case !mayReadTimes(cast):
		present := &expr.Coalesce{Args: []expr.Expr{b.operator("@?", n.Location, document, cast), expr.False}, T: types.Bool}
		return expr.If(expr.AllOf(expr.NotNull(document), expr.NotNull(cast)), present, expr.Null(types.Bool))
	}
	return call
}

// mayReadTimes reports whether a path may have a method for dates or times, which the operator @? cannot always compare.
func mayReadTimes(path expr.Expr) bool {
	constant, isConst := path.(*expr.Const)
	if !isConst {
		return true
	}
	text, _ := constant.Value.(string)
	return strings.Contains(text, ".date") || strings.Contains(text, ".time")
}

func (b *Binder) jsonDocument(n *pg.JsonValueExpr, at *site) expr.Expr {
	return b.documentAs(b.jsonOperand(n, at), types.JSONB, location(n.RawExpr))
}

// jsonVariables binds a PASSING clause, as a name and a value for each variable.
func (b *Binder) jsonVariables(passing []*pg.Node, at *site) (variables []expr.Expr) {
	for _, node := range passing {
		argument := node.GetJsonArgument()
		value := b.jsonOperand(argument.Val, at)
		if !isJSONB(value) && value.Type().Category() != types.CategoryDateTime {
			value = b.builtin("to_jsonb", value)
		}
		variables = append(variables, textConst(argument.Name), value)
	}
	return variables
}

// jsonQueryCall binds the clauses of a query function, or of a column of JSON_TABLE.
func (b *Binder) jsonQueryCall(n *pg.JsonFuncExpr, document, path expr.Expr, variables []expr.Expr, at *site) *expr.Call {
	call := &expr.Call{Function: function.JSONQuery, T: types.JSONB}
	onError := n.OnError
	switch n.Op {
	case pg.JsonExprOp_JSON_EXISTS_OP:
		call = &expr.Call{Function: function.JSONExists, T: types.Bool}
		onError = cmp.Or(onError, &pg.JsonBehavior{Btype: pg.JsonBehaviorType_JSON_BEHAVIOR_FALSE})
	case pg.JsonExprOp_JSON_VALUE_OP:
		call = &expr.Call{Function: function.JSONValue, T: types.Text}
		if format := n.Output.GetReturning().GetFormat(); format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON {
			panic(errorAt(format.Location, pgerr.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()"))
		}
	}
	checkBehavior(n.Op, n.OnEmpty, "ON EMPTY")
	checkBehavior(n.Op, n.OnError, "ON ERROR")
	if n.Output != nil {
		call.T = b.returnedType(n.Output)
	}
	var column expr.Expr = expr.Null(types.Text)
	if n.ColumnName != "" {
		column = textConst(n.ColumnName)
	}
	call.Args = append([]expr.Expr{
		document, path, expr.Int(int64(jsonClauses(n))), column, b.behaviorValue(n.OnEmpty, call.T, at), b.behaviorValue(onError, call.T, at),
	}, variables...)
	return call
}

func jsonClauses(n *pg.JsonFuncExpr) (clauses function.JSONClauses) {
	switch n.Wrapper {
	case pg.JsonWrapper_JSW_CONDITIONAL:
		clauses = function.ConditionalWrapper
	case pg.JsonWrapper_JSW_UNCONDITIONAL:
		clauses = function.UnconditionalWrapper
	}
	if n.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT {
		if clauses != 0 {
			panic(errorAt(n.Location, pgerr.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used"))
		}
		clauses = function.OmitQuotes
	}
	if n.OnEmpty.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
		clauses |= function.ErrorOnEmpty
	}
	if n.OnError.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
		clauses |= function.ErrorOnError
	}
	return clauses
}

// allowedBehaviors lists what each function takes before ON EMPTY and ON ERROR.
var allowedBehaviors = map[pg.JsonExprOp][]string{
	pg.JsonExprOp_JSON_EXISTS_OP: {"ERROR", "TRUE", "FALSE", "UNKNOWN"},
	pg.JsonExprOp_JSON_VALUE_OP:  {"ERROR", "NULL", "DEFAULT"},
	pg.JsonExprOp_JSON_QUERY_OP:  {"ERROR", "NULL", "EMPTY", "EMPTY ARRAY", "EMPTY OBJECT", "DEFAULT"},
	pg.JsonExprOp_JSON_TABLE_OP:  {"ERROR", "EMPTY", "EMPTY ARRAY"},
}

func checkBehavior(op pg.JsonExprOp, behavior *pg.JsonBehavior, clause string) {
	written := strings.ReplaceAll(strings.TrimPrefix(behavior.GetBtype().String(), "JSON_BEHAVIOR_"), "_", " ")
	if allowed := allowedBehaviors[op]; behavior != nil && !slices.Contains(allowed, written) {
		panic(errorAt(behavior.Location, pgerr.SyntaxError, "invalid %s behavior", clause).hint("Use one of %s.", strings.Join(allowed, ", ")))
	}
}

// behaviorValue returns the value of an ON EMPTY or ON ERROR clause, as type t or as jsonb.
func (b *Binder) behaviorValue(behavior *pg.JsonBehavior, t types.Type, at *site) expr.Expr {
	var value expr.Expr
	switch behavior.GetBtype() {
	case pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY, pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_ARRAY:
		return &expr.Const{Value: "[]", T: types.JSONB}
	case pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_OBJECT:
		return &expr.Const{Value: "{}", T: types.JSONB}
	case pg.JsonBehaviorType_JSON_BEHAVIOR_TRUE:
		value = expr.True
	case pg.JsonBehaviorType_JSON_BEHAVIOR_FALSE:
		value = expr.False
	case pg.JsonBehaviorType_JSON_BEHAVIOR_DEFAULT:
		value = b.defaultBehavior(behavior.Expr, at)
	default:
		return expr.Null(t)
	}
	context := function.Explicit
	switch {
	case isJSONB(value):
		return value
	case value.Type().Kind == types.KindBool && t.Kind != types.KindBool && t.Kind != types.KindInt4:
		return b.builtin("to_jsonb", value)
	case t.Category() == types.CategoryString || t.IsBits():
		context = function.Assignment
	}
	cast := b.tryCast(value, t, context, behavior.Location)
	if cast == nil {
		panic(errorAt(location(behavior.Expr), pgerr.CannotCoerce, "cannot cast behavior expression of type %s to %s", value.Type(), t))
	}
	return cast
}

func (b *Binder) defaultBehavior(node *pg.Node, at *site) expr.Expr {
	value := b.expr(node, at)
	if len(expr.Columns(value)) > 0 {
		panic(
			errorAt(
				location(node),
				pgerr.DatatypeMismatch,
				"can only specify a constant, non-aggregate function, or operator expression for DEFAULT",
			),
		)
	}
	return value
}
