package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

func (b *Binder) operatorExpr(n *pg.A_Expr, at *site) expr.Expr {
	name := builtinName(n.Name)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(name, n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, b.expr(n.Lexpr, at), b.expr(n.Rexpr, at), n.Location)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return negateIf(n.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, b.notDistinct(n, at))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(n, at)
	case pg.A_Expr_Kind_AEXPR_IN:
		return at.scope.level.noteTerms(b.inList(n, name, at))
	case pg.A_Expr_Kind_AEXPR_BETWEEN,
		pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM,
		pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return at.scope.level.noteTerms(b.between(n, at))
	}
	if n.Lexpr == nil {
		return b.operator(name, n.Location, b.expr(n.Rexpr, at))
	}
	left := b.operand(n.Lexpr, at)
	if link := n.Rexpr.GetSubLink(); left.isRow && link != nil && link.SubLinkType == pg.SubLinkType_EXPR_SUBLINK {
		return b.compareRows(name, left.items, b.scalarSubquery(link, at), n.Location)
	}
	result := b.binary(name, left, b.operand(n.Rexpr, at), n.Location)
	if name == "=" || name == "<>" {
		return at.scope.level.noteTerms(result)
	}
	return result
}

// nullIf binds NULLIF(a, b). The result has the type to which the = operator casts a. A date or a timestamp keeps
// its own type, because PostgreSQL compares those without a cast.
func (b *Binder) nullIf(n *pg.A_Expr, at *site) expr.Expr {
	left := b.once(b.expr(n.Lexpr, at), at)
	equal := b.operator("=", n.Location, left, b.expr(n.Rexpr, at))
	if kind := left.Type().Kind; kind != types.KindDate && kind != types.KindTimestamp {
		left = expr.Children(equal)[0]
	}
	return expr.If(equal, expr.Null(left.Type()), left)
}

// operand is an expression, or the items of a row constructor, which compare one by one.
type operand struct {
	items []expr.Expr
	isRow bool
}

func (b *Binder) operand(node *pg.Node, at *site) operand {
	if row := node.GetRowExpr(); row != nil {
		return operand{items: b.rowItems(row.Args, at), isRow: true}
	}
	return operand{items: []expr.Expr{b.expr(node, at)}}
}

func (b *Binder) whole(o operand) expr.Expr {
	if o.isRow {
		return b.row(o.items)
	}
	return o.items[0]
}

func (b *Binder) binary(name string, left, right operand, location int32) expr.Expr {
	if left.isRow && right.isRow {
		return b.compareRows(name, left.items, right.items, location)
	}
	return b.operator(name, location, b.whole(left), b.whole(right))
}

func (b *Binder) operator(name string, location int32, written ...expr.Expr) expr.Expr {
	resolved, err := function.ResolveOperator(name, b.argumentTypes(written))
	check(err, location)
	args := b.castArguments(resolved, written, location)
	if op := resolved.Function.Comparison; op != 0 {
		if !sameFields(args[0].Type(), args[1].Type()) {
			panic(errorAt(location, pgerr.DatatypeMismatch, "cannot compare dissimilar record types"))
		}
		if op >= function.Less {
			if keys := b.sortables(args, location); keys != nil {
				args = keys
			}
		}
		return &expr.Compare{Op: op, Left: comparedAs(written[0], args[0]), Right: comparedAs(written[1], args[1])}
	}
	return b.collatedCall(&expr.Call{Function: resolved.Function, Args: args, T: resolved.Result}, location)
}

// comparedAs returns an operand's cast, or one that cannot fail if that makes a timestamp of a date.
func comparedAs(written, cast expr.Expr) expr.Expr {
	if f := function.ComparedDates[cast.Type().Kind]; f != nil && written.Type().Kind == types.KindDate {
		return &expr.Call{Function: f, Args: []expr.Expr{written}, T: cast.Type()}
	}
	return cast
}

func sameFields(a, b types.Type) bool {
	if len(a.Fields()) != len(b.Fields()) {
		return false
	}
	for i, f := range a.Fields() {
		if other := b.Fields()[i].Type; f.Type.Kind != other.Kind || !sameFields(f.Type, other) {
			return false
		}
	}
	return true
}

// argumentTypes returns the types of args. It also replaces, in args, each parameter whose type has been inferred since
// it was bound.
func (b *Binder) argumentTypes(args []expr.Expr) []types.Type {
	for i, arg := range args {
		if param, ok := arg.(*expr.Param); ok && isUnknown(param) {
			args[i] = &expr.Param{Number: param.Number, T: b.paramTypes[param.Number-1]}
		}
	}
	return expr.Types(args)
}

func (b *Binder) castArguments(resolved *function.Resolved, args []expr.Expr, location int32) []expr.Expr {
	cast := make([]expr.Expr, len(args))
	for i, arg := range args {
		cast[i] = b.cast(arg, resolved.Args[i], function.Implicit, location)
	}
	return cast
}

func checkRowLengths(left, right []expr.Expr, location int32) {
	if len(left) != len(right) {
		panic(errorAt(location, pgerr.SyntaxError, "unequal number of entries in row expressions"))
	}
}

// compareRows compares item by item. An ordering is written so that its first term bounds the first
// item alone: (a, b) < (x, y) is a <= x AND (a < x OR b < y).
func (b *Binder) compareRows(name string, left, right []expr.Expr, location int32) expr.Expr {
	checkRowLengths(left, right, location)
	if len(left) == 0 {
		panic(errorAt(location, pgerr.FeatureNotSupported, "cannot compare rows of zero length"))
	}
	terms := make([]expr.Expr, len(left))
	for i := range left {
		terms[i] = b.operator(name, location, left[i], right[i])
		if terms[i].Type().Kind != types.KindBool {
			panic(errorAt(location, pgerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", terms[i].Type()))
		}
	}
	switch {
	case name == "=" || len(terms) == 1:
		return expr.AllOf(terms...)
	case name == "<>":
		return expr.AnyOf(terms...)
	case name != "<" && name != "<=" && name != ">" && name != ">=":
		panic(errorAt(location, pgerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", name))
	}
	result := terms[len(terms)-1]
	for i := len(terms) - 2; i >= 0; i-- {
		strict := b.operator(name[:1], location, left[i], right[i])
		orEqual := b.operator(name[:1]+"=", location, left[i], right[i])
		result = expr.AllOf(orEqual, expr.AnyOf(strict, result))
	}
	return result
}

func (b *Binder) notDistinct(n *pg.A_Expr, at *site) expr.Expr {
	left := b.operand(n.Lexpr, at)
	right := b.operand(n.Rexpr, at)
	if !left.isRow || !right.isRow {
		left.items, right.items = []expr.Expr{b.whole(left)}, []expr.Expr{b.whole(right)}
	}
	checkRowLengths(left.items, right.items, n.Location)
	terms := make([]expr.Expr, len(left.items))
	for i, item := range left.items {
		switch other := right.items[i]; {
		case isUnknown(other) && expr.IsConst(other, nil):
			terms[i] = &expr.IsNull{Arg: b.textIfUntyped(item)}
		case isUnknown(item) && expr.IsConst(item, nil):
			terms[i] = &expr.IsNull{Arg: b.textIfUntyped(other)}
		default:
			sides := expr.Children(b.operator("=", n.Location, item, other))
			terms[i] = &expr.NotDistinct{Left: sides[0], Right: sides[1]}
		}
	}
	return expr.AllOf(terms...)
}

func (b *Binder) between(n *pg.A_Expr, at *site) expr.Expr {
	bounds := n.Rexpr.GetList().Items
	subject := b.operand(n.Lexpr, at)
	low := b.operand(bounds[0], at)
	high := b.operand(bounds[1], at)
	within := func(low, high operand) expr.Expr {
		return expr.AllOf(b.binary(">=", subject, low, n.Location), b.binary("<=", subject, high, n.Location))
	}
	result := within(low, high)
	if n.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		result = expr.AnyOf(result, within(high, low))
	}
	return negateIf(n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM, result)
}

// inList binds [NOT] IN (...). As in PostgreSQL, the items that refer to no column share one type
// with the subject if they can, and the others are compared one by one.
func (b *Binder) inList(n *pg.A_Expr, name string, at *site) expr.Expr {
	subject := b.operand(n.Lexpr, at)
	if !subject.isRow {
		subject.items[0] = b.once(subject.items[0], at)
	}
	var (
		fixed  []expr.Expr
		others []operand
		terms  []expr.Expr
	)
	for _, node := range n.Rexpr.GetList().Items {
		if item := b.operand(node, at); subject.isRow || item.isRow || len(expr.Columns(item.items[0])) > 0 {
			others = append(others, item)
		} else {
			fixed = append(fixed, item.items[0])
		}
	}
	t, err := function.CommonType("IN", append(expr.Types(subject.items), expr.Types(fixed)...))
	if len(fixed) > 1 && err == nil {
		terms = append(terms, b.anyOf("=", subject.items[0], fixed, t.WithoutMod(), n.Location))
		fixed = nil
	}
	for _, item := range fixed {
		terms = append(terms, b.operator("=", n.Location, subject.items[0], item))
	}
	for _, item := range others {
		terms = append(terms, b.binary("=", subject, item, n.Location))
	}
	return negateIf(name == "<>", expr.AnyOf(terms...))
}

// anyOf is true when the operator holds between subject and any of the items, taken as type t.
func (b *Binder) anyOf(name string, subject expr.Expr, items []expr.Expr, t types.Type, location int32) expr.Expr {
	model := b.operator(name, location, subject, expr.Null(t))
	compare, _ := model.(*expr.Compare)
	var (
		terms  []expr.Expr
		values []any
	)
	for _, item := range items {
		if !item.Type().IsInteger() || t.Kind != types.KindInt8 {
			item = b.cast(item, t, function.Implicit, location)
		}
		if compare != nil && compare.IsEquality() {
			if value, ok := b.constant(item, compare.Right.Type()); ok {
				values = append(values, value)
				continue
			}
		}
		terms = append(terms, b.operator(name, location, subject, item))
	}
	if len(values) > 0 {
		terms = append(terms, expr.InValues(compare.Left, values))
	}
	return expr.AnyOf(terms...)
}

// constant returns the value of e as type t, if it is a constant under immutable casts.
func (b *Binder) constant(e expr.Expr, t types.Type) (any, bool) {
	if c, ok := e.(*expr.Const); ok && c.T.IsInteger() && t.Kind == types.KindInt8 {
		return c.Value, true
	}
	e = b.cast(e, t, function.Implicit, nowhere)
	inner := e
	for {
		call, ok := inner.(*expr.Call)
		if !ok || !call.Function.IsCast || call.Function.Volatility != function.Immutable {
			break
		}
		inner = call.Args[0]
	}
	if _, ok := inner.(*expr.Const); !ok {
		return nil, false
	}
	value, err := eval.Constant(e, b.options.Env)
	return value, err == nil
}
