package binder

import (
	"math"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// site describes the place of an expression in a statement, such as WHERE or the select list. It decides which names
// the expression can see, and whether aggregates, window functions and set-returning calls are allowed.
type site struct {
	scope *scope
	// clause names the place in errors.
	clause string
	// subqueries collects a join for each subquery in the expression. attach later gives those joins their left input.
	// If it is nil, subqueries are not allowed here.
	subqueries                  *[]*plan.Join
	aggregates, windows, setsOK bool
	// guard, if set, gives the condition under which the expression is evaluated at all.
	guard func() expr.Expr
}

func (b *Binder) exprs(nodes []*pg.Node, at *site) []expr.Expr {
	list := make([]expr.Expr, len(nodes))
	for i, node := range nodes {
		list[i] = b.expr(node, at)
	}
	return list
}

func (b *Binder) condition(node *pg.Node, construct string, at *site) expr.Expr {
	e := b.expr(node, at)
	if e.Type().Kind == types.KindBool {
		return e
	}
	return b.require(e, types.Bool, construct, location(node))
}

// conjunction binds the condition of a clause such as WHERE. Unlike in a nested AND, a subquery in one term is not
// guarded by the earlier terms, because filter already applies the terms that have no subquery first.
func (b *Binder) conjunction(node *pg.Node, clause string, at *site) expr.Expr {
	n := node.GetBoolExpr()
	if n.GetBoolop() != pg.BoolExprType_AND_EXPR {
		return b.condition(node, clause, at)
	}
	terms := make([]expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		terms[i] = b.conjunction(arg, "AND", at)
	}
	return at.scope.level.noteWritten(&expr.And{Args: terms})
}

func (b *Binder) expr(node *pg.Node, at *site) expr.Expr {
	return at.scope.level.noteWritten(b.exprOfKind(node, at))
}

func (b *Binder) exprOfKind(node *pg.Node, at *site) expr.Expr {
	switch n := node.GetNode().(type) {
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(n.ParamRef)
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef, at.scope)
	case *pg.Node_AExpr:
		return b.operatorExpr(n.AExpr, at)
	case *pg.Node_BoolExpr:
		return b.boolean(n.BoolExpr, at)
	case *pg.Node_NullTest:
		return nullTest(b.textIfUntyped(b.expr(n.NullTest.Arg, at)), n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest, at)
	case *pg.Node_TypeCast:
		return b.typeCast(n.TypeCast, at)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause, at)
	case *pg.Node_FuncCall:
		return b.call(n.FuncCall, at)
	case *pg.Node_SqlvalueFunction:
		return b.keyword(n.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return b.grouping(n.GroupingFunc, at)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr, at)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(n.CoalesceExpr, at)
	case *pg.Node_MinMaxExpr:
		return b.extreme(n.MinMaxExpr, at)
	case *pg.Node_SubLink:
		return b.subquery(n.SubLink, at)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, nil, at)
	case *pg.Node_RowExpr:
		return b.row(b.rowItems(n.RowExpr.Args, at))
	case *pg.Node_AIndirection:
		return b.indirection(b.expr(n.AIndirection.Arg, at), n.AIndirection.Indirection, location(node), at)
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate, at)
	case *pg.Node_JsonObjectConstructor:
		return b.jsonObject(n.JsonObjectConstructor, at)
	case *pg.Node_JsonArrayConstructor:
		return b.jsonArray(n.JsonArrayConstructor, at)
	case *pg.Node_JsonArrayAgg:
		return b.jsonAggregate(strictIf(n.JsonArrayAgg.AbsentOnNull, "agg"), n.JsonArrayAgg.Constructor, at, n.JsonArrayAgg.Arg)
	case *pg.Node_JsonObjectAgg:
		return b.jsonObjectAggregate(n.JsonObjectAgg, at)
	case *pg.Node_JsonArrayQueryConstructor:
		return b.jsonArrayOfQuery(n.JsonArrayQueryConstructor, at)
	case *pg.Node_JsonValueExpr:
		return b.jsonOperand(n.JsonValueExpr, at)
	case *pg.Node_JsonParseExpr:
		return b.jsonParse(n.JsonParseExpr, at)
	case *pg.Node_JsonScalarExpr:
		return b.builtin("to_json", b.textIfUntyped(b.expr(n.JsonScalarExpr.Expr, at)))
	case *pg.Node_JsonSerializeExpr:
		return b.jsonSerialize(n.JsonSerializeExpr, at)
	case *pg.Node_JsonFuncExpr:
		return b.jsonPathCall(n.JsonFuncExpr, at)
	case *pg.Node_SetToDefault:
		panic(errorAt(n.SetToDefault.Location, pgerr.SyntaxError, "DEFAULT is not allowed in this context"))
	}
	panic(unsupported(location(node), "%s", constructName(node)))
}

func (b *Binder) literal(c *pg.A_Const) expr.Expr {
	switch value := c.Val.(type) {
	case *pg.A_Const_Ival:
		return &expr.Const{Value: int64(value.Ival.Ival), T: types.Int4}
	case *pg.A_Const_Boolval:
		return &expr.Const{Value: value.Boolval.Boolval, T: types.Bool}
	case *pg.A_Const_Sval:
		literal := &expr.Const{Value: value.Sval.Sval, T: types.Unknown}
		b.literals[literal] = c.Location
		return literal
	case *pg.A_Const_Fval:
		if n, err := types.ParseText(types.Int8, value.Fval.Fval, nil); err == nil {
			if n.(int64) == math.MinInt32 {
				return &expr.Const{Value: n, T: types.Int4}
			}
			return &expr.Const{Value: n, T: types.Int8}
		}
		d, err := types.ParseDecimal(value.Fval.Fval)
		check(err, c.Location)
		return &expr.Const{Value: d, T: types.Numeric}
	case *pg.A_Const_Bsval:
		bits, err := types.ParseText(types.Of(types.KindBit), c.GetBsval().Bsval, nil)
		check(err, c.Location)
		return &expr.Const{Value: bits, T: types.Of(types.KindBit)}
	}
	return expr.Null(types.Unknown)
}

// maxParams is the most that a Bind message can carry.
const maxParams = 65535

func (b *Binder) param(ref *pg.ParamRef) expr.Expr {
	n := int(ref.Number)
	if arguments := b.parameters[b.innermostView()]; arguments != nil && n >= 1 && n <= len(arguments.columns) {
		return arguments.columns[n-1].value
	}
	if n < 1 || n > maxParams || len(b.views) > 0 || !b.options.Describe && n > len(b.options.ParamValues) {
		panic(errorAt(ref.Location, pgerr.UndefinedParameter, "there is no parameter $%d", n))
	}
	for len(b.paramTypes) < n {
		b.paramTypes = append(b.paramTypes, types.Unknown)
	}
	if b.options.Describe {
		return &expr.Param{Number: n, T: b.paramTypes[n-1]}
	}
	return &expr.Const{Value: b.options.ParamValues[n-1], T: b.paramTypes[n-1]}
}

func (b *Binder) boolean(n *pg.BoolExpr, at *site) expr.Expr {
	construct := strings.TrimSuffix(n.Boolop.String(), "_EXPR")
	args := make([]expr.Expr, len(n.Args))
	var decided []expr.Expr
	for i, arg := range n.Args {
		reached := at
		if i > 0 {
			decided = append(decided, negateIf(n.Boolop == pg.BoolExprType_AND_EXPR, args[i-1]))
			reached = at.branch(construct, firstTrue(decided, expr.True))
		}
		args[i] = b.condition(arg, construct, reached)
	}
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return &expr.And{Args: args}
	case pg.BoolExprType_OR_EXPR:
		return &expr.Or{Args: args}
	}
	return &expr.Not{Arg: args[0]}
}

// nullTest is IS [NOT] NULL, which for a composite asks the same of every field.
func nullTest(e expr.Expr, wantNull bool) expr.Expr {
	test := func(e expr.Expr) expr.Expr {
		if wantNull {
			return &expr.IsNull{Arg: e}
		}
		return expr.NotNull(e)
	}
	if row, ok := e.(*expr.Call); ok && row.Function == function.MakeRow && len(row.Args) == 0 {
		return expr.True
	}
	if len(e.Type().Fields()) == 0 {
		return test(e)
	}
	var tests []expr.Expr
	for i := range e.Type().Fields() {
		tests = append(tests, test(field(e, i)))
	}
	return expr.AllOf(tests...)
}

func (b *Binder) booleanTest(n *pg.BooleanTest, at *site) expr.Expr {
	construct := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	arg := b.condition(n.Arg, construct, at)
	var test expr.Expr = &expr.IsNull{Arg: arg}
	if strings.HasSuffix(construct, "TRUE") {
		test = &expr.NotDistinct{Left: arg, Right: expr.True}
	} else if strings.HasSuffix(construct, "FALSE") {
		test = &expr.NotDistinct{Left: arg, Right: expr.False}
	}
	return negateIf(strings.Contains(construct, "NOT"), test)
}

func negateIf(negate bool, e expr.Expr) expr.Expr {
	if negate {
		return &expr.Not{Arg: e}
	}
	return e
}

func (b *Binder) typeCast(n *pg.TypeCast, at *site) expr.Expr {
	t := b.typeOrRow(n.TypeName)
	if array := n.Arg.GetAArrayExpr(); array != nil && t.Kind == types.KindArray {
		return b.array(array, &t, at)
	}
	return b.exactly(b.expr(n.Arg, at), t, function.Explicit, n.Location)
}

func (b *Binder) caseExpr(n *pg.CaseExpr, at *site) expr.Expr {
	var subject expr.Expr
	if n.Arg != nil {
		subject = b.once(b.textIfUntyped(b.expr(n.Arg, at)), at)
	}
	var when []expr.Expr
	// The ELSE comes first, as it does when PostgreSQL picks the result's type.
	results := []expr.Expr{expr.Null(types.Unknown)}
	for _, node := range n.Args {
		arm := node.GetCaseWhen()
		reached := at.branch("CASE", firstTrue(when, expr.True))
		var test expr.Expr
		if subject != nil {
			test = b.operator("=", arm.Location, subject, b.expr(arm.Expr, reached))
		} else {
			test = b.condition(arm.Expr, "CASE/WHEN", reached)
		}
		results = append(results, b.expr(arm.Result, at.branch("CASE", firstTrue(when, test))))
		when = append(when, test)
	}
	if n.Defresult != nil {
		results[0] = b.expr(n.Defresult, at.branch("CASE", firstTrue(when, expr.True)))
	}
	t := b.unify("CASE", results, n.Location)
	return &expr.Case{When: when, Then: results[1:], Else: results[0], T: t}
}

// once makes a volatile expression safe to repeat, by computing it in a column of its own.
func (b *Binder) once(e expr.Expr, at *site) expr.Expr {
	if !expr.IsVolatile(e) || at.subqueries == nil {
		return e
	}
	value := b.ids.Assign(anonymous, expr.Guarded(at.guards(), e, expr.Null(b.collatedType(e.Type(), e))))
	at.scope.level.noteJoined(value.Column, joinedValue{subject: []expr.Expr{e}})
	*at.subqueries = append(*at.subqueries, &plan.Join{Kind: plan.Inner, Dependent: true, Right: plan.Extend(plan.OneRow(), value)})
	return value.Column
}

func (b *Binder) coalesce(n *pg.CoalesceExpr, at *site) expr.Expr {
	var args, found []expr.Expr
	for _, node := range n.Args {
		arg := b.expr(node, at.branch("COALESCE", firstTrue(found, expr.True)))
		args = append(args, arg)
		if !isUnknown(arg) {
			found = append(found, expr.NotNull(arg))
		}
	}
	return &expr.Coalesce{T: b.unify("COALESCE", args, n.Location), Args: args}
}

func (b *Binder) extreme(n *pg.MinMaxExpr, at *site) expr.Expr {
	construct, f := "GREATEST", function.Greatest
	if n.Op == pg.MinMaxOp_IS_LEAST {
		construct, f = "LEAST", function.Least
	}
	args := b.exprs(n.Args, at)
	t := b.unify(construct, args, n.Location)
	call := &expr.Call{Function: f, Args: args, T: t}
	if keys := b.sortables(args, n.Location); keys != nil {
		return collatedExtreme(call, keys)
	}
	return b.comparable(call, "ordering", n.Location)
}
