package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

func textConst(s string) expr.Expr { return &expr.Const{Value: s, T: types.Text} }

func (b *Binder) isJSON(n *pg.JsonIsPredicate, at *site) expr.Expr {
	kind := strings.ToLower(strings.TrimPrefix(n.ItemType.String(), "JS_TYPE_"))
	value := b.textIfUntyped(b.expr(n.Expr, at))
	if !isDocument(value) {
		panic(errorAt(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", value.Type()))
	}
	text := b.documentAs(value, types.Text, n.Location)
	call := &expr.Call{Function: function.IsJSON, Args: []expr.Expr{text, textConst(kind)}, T: types.Bool}
	if n.UniqueKeys {
		call.Args = append(call.Args, expr.True)
	}
	return call
}

// isDocument reports whether a value is of a type that can hold a JSON document.
func isDocument(e expr.Expr) bool {
	t := e.Type()
	return t.Category() == types.CategoryString || t.Kind == types.KindJSON || t.Kind == types.KindJSONB || t.Kind == types.KindBytea
}

// documentAs casts a JSON document, which a bytea holds in UTF-8.
func (b *Binder) documentAs(value expr.Expr, t types.Type, location int32) expr.Expr {
	if value.Type().Kind == types.KindBytea {
		value = b.builtin("convert_from", value, textConst("UTF8"))
	}
	return b.cast(value, t, function.Explicit, location)
}

func isJSONB(e expr.Expr) bool { return e.Type().Kind == types.KindJSONB }

// holdsJSON reports whether a type is json or jsonb.
func holdsJSON(t types.Type) bool { return t.Kind == types.KindJSON || t.Kind == types.KindJSONB }

// returnedType resolves a RETURNING clause, and checks its FORMAT.
func (b *Binder) returnedType(output *pg.JsonOutput) types.Type {
	t := b.typeOrRow(output.TypeName)
	format := output.Returning.GetFormat()
	switch {
	case t.IsPseudo() || t.Kind == types.KindRecord && t.Fields() == nil:
		panic(unsupported(output.TypeName.Location, "returning pseudo-types in SQL/JSON functions"))
	case format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT && t.Kind != types.KindBytea:
		panic(errorAt(format.Location, pgerr.FeatureNotSupported, "cannot set JSON encoding for non-bytea output types"))
	case format.GetEncoding() > pg.JsonEncoding_JS_ENC_UTF8:
		panic(errorAt(format.Location, pgerr.FeatureNotSupported, "unsupported JSON encoding").hint("Only UTF8 JSON encoding is supported."))
	case format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && !isDocument(expr.Null(t)):
		panic(errorAt(format.Location, pgerr.FeatureNotSupported, "cannot use JSON format with non-string output types"))
	}
	return t
}

// builtType returns the type in which a constructor builds its value. With no RETURNING, that is jsonb if an argument is.
func (b *Binder) builtType(output *pg.JsonOutput, args ...expr.Expr) types.Type {
	if output == nil && slices.ContainsFunc(args, isJSONB) || output != nil && b.returnedType(output).Kind == types.KindJSONB {
		return types.JSONB
	}
	return types.JSON
}

// returning casts a constructor's result to the type that a RETURNING clause asks for.
func (b *Binder) returning(result expr.Expr, output *pg.JsonOutput, location int32) expr.Expr {
	if output == nil {
		return result
	}
	switch t := b.returnedType(output); {
	case t.Kind == types.KindBytea:
		return b.builtin("convert_to", b.cast(result, types.Text, function.Explicit, location), textConst("UTF8"))
	case t.Category() == types.CategoryString:
		return b.cast(result, t, function.Assignment, location)
	default:
		return b.cast(result, t, function.Explicit, location)
	}
}

// jsonAggregate binds JSON_ARRAYAGG or JSON_OBJECTAGG as the call that it stands for.
func (b *Binder) jsonAggregate(name string, n *pg.JsonAggConstructor, at *site, args ...*pg.JsonValueExpr) expr.Expr {
	form := []*pg.Node{pg.MakeStrNode(b.builtType(n.Output).Name() + "_" + name)}
	call := &pg.FuncCall{Funcname: form, AggOrder: n.AggOrder, AggFilter: n.AggFilter, Over: n.Over, Location: n.Location}
	for _, arg := range args {
		call.Args = append(call.Args, &pg.Node{Node: &pg.Node_JsonValueExpr{JsonValueExpr: arg}})
	}
	if n.Output == nil {
		setEntry(&b.jsonbForms, call, "jsonb_"+name)
	}
	return b.returning(b.call(call, at), n.Output, n.Location)
}

func (b *Binder) jsonObjectAggregate(n *pg.JsonObjectAgg, at *site) expr.Expr {
	rules := function.ObjectRules{AbsentOnNull: n.AbsentOnNull, UniqueKeys: n.Unique}
	return b.jsonAggregate("object_agg"+rules.Suffix(), n.Constructor, at, &pg.JsonValueExpr{RawExpr: n.Arg.Key}, n.Arg.Value)
}

// strictIf names the form of a function that leaves NULLs out, if that is wanted.
func strictIf(absentOnNull bool, name string) string {
	if absentOnNull {
		return name + "_strict"
	}
	return name
}

// jsonOperand binds a value, which FORMAT JSON marks as a document.
func (b *Binder) jsonOperand(n *pg.JsonValueExpr, at *site) expr.Expr {
	value := b.textIfUntyped(b.expr(n.RawExpr, at))
	switch {
	case n.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON:
		return value
	case n.Format.Encoding > pg.JsonEncoding_JS_ENC_DEFAULT && value.Type().Kind != types.KindBytea:
		panic(errorAt(n.Format.Location, pgerr.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type"))
	case n.Format.Encoding > pg.JsonEncoding_JS_ENC_UTF8:
		panic(unsupported(n.Format.Location, "JSON in an encoding other than UTF8"))
	case !isDocument(value):
		panic(errorAt(location(n.RawExpr), pgerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause"))
	case isJSONB(value):
		return value
	}
	return b.documentAs(value, types.JSON, location(n.RawExpr))
}

func (b *Binder) jsonObject(n *pg.JsonObjectConstructor, at *site) expr.Expr {
	var args []expr.Expr
	for _, node := range n.Exprs {
		pair := node.GetJsonKeyValue()
		args = append(args, b.textIfUntyped(b.expr(pair.Key, at)), b.jsonOperand(pair.Value, at))
	}
	object := b.builtin(b.builtType(n.Output, args...).Name()+"_build_object", args...)
	if n.AbsentOnNull || n.Unique {
		object.Function = function.JSONObjects[function.ObjectRules{AbsentOnNull: n.AbsentOnNull, UniqueKeys: n.Unique}]
	}
	return b.returning(object, n.Output, n.Location)
}

func (b *Binder) jsonArray(n *pg.JsonArrayConstructor, at *site) expr.Expr {
	args := b.exprs(n.Exprs, at)
	name := strictIf(n.AbsentOnNull, b.builtType(n.Output, args...).Name()+"_build_array")
	return b.returning(b.builtin(name, args...), n.Output, n.Location)
}

func (b *Binder) jsonArrayOfQuery(n *pg.JsonArrayQueryConstructor, at *site) expr.Expr {
	link := &pg.SubLink{Subselect: n.Query, Location: n.Location}
	array := b.collectSubquery(link, at, func(value expr.Expr) *expr.Call {
		if n.Format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && !isJSONB(value) {
			value = b.documentAs(value, types.JSON, n.Location)
		}
		return b.builtin(b.builtType(n.Output, value).Name()+"_agg_strict", value)
	})
	return b.returning(array, n.Output, n.Location)
}

// jsonParse binds JSON(...).
func (b *Binder) jsonParse(n *pg.JsonParseExpr, at *site) expr.Expr {
	value := b.jsonOperand(n.Expr, at)
	document := b.documentAs(value, types.JSON, n.Location)
	if !n.UniqueKeys {
		return document
	}
	if holdsJSON(value.Type()) && n.Expr.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON {
		panic(errorAt(n.Location, pgerr.DatatypeMismatch, "cannot use non-string types with WITH UNIQUE KEYS clause"))
	}
	return &expr.Call{Function: function.RequireUniqueKeys, Args: []expr.Expr{document}, T: types.JSON}
}

func (b *Binder) jsonSerialize(n *pg.JsonSerializeExpr, at *site) expr.Expr {
	value := b.jsonOperand(n.Expr, at)
	if !isDocument(value) {
		panic(errorAt(location(n.Expr.RawExpr), pgerr.DatatypeMismatch, "cannot use non-string types with implicit FORMAT JSON clause"))
	}
	document := b.documentAs(value, types.JSON, n.Location)
	if n.Output == nil {
		return b.cast(document, types.Text, function.Explicit, n.Location)
	}
	if t := b.returnedType(n.Output); t.Kind != types.KindBytea && t.Category() != types.CategoryString {
		panic(errorAt(nowhere, pgerr.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", t).
			hint("Try returning a string type or bytea."))
	}
	return b.returning(document, n.Output, n.Location)
}
