package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// try binds try(expression), which is NULL where the expression fails on a row's values, and try_cast(value, 'type').
func (b *Binder) try(n *pg.FuncCall, name string, at *site) expr.Expr {
	switch {
	case name == "try" && len(n.Args) == 1:
		return tolerate(b.triedCasts(n.Args[0], at), n.Location)
	case name == "try_cast" && len(n.Args) == 2 && n.Args[1].GetAConst().GetSval() != nil:
		t, err := ParseType(n.Args[1].GetAConst().GetSval().Sval)
		check(err, location(n.Args[1]))
		value := b.textIfUntyped(b.expr(n.Args[0], at))
		cast := b.exactly(value, t, function.Explicit, n.Location)
		if call, isCall := cast.(*expr.Call); isCall && cast != value && !call.Function.Infallible {
			return &expr.Call{Function: function.Try(call.Function), Args: call.Args, T: call.T}
		}
		return cast
	}
	panic(errorAt(n.Location, pgerr.UndefinedFunction, "function %s with these arguments does not exist", name).
		hint("Write try(x::integer) or try_cast(x, 'integer')."))
}

// triedCasts binds an expression so that a literal under its casts is read when the query runs, where it may fail.
func (b *Binder) triedCasts(node *pg.Node, at *site) expr.Expr {
	n := node.GetTypeCast()
	if n == nil || n.Arg.GetAArrayExpr() != nil {
		return b.textIfUntyped(b.expr(node, at))
	}
	return b.exactly(b.triedCasts(n.Arg, at), b.typeOrRow(n.TypeName), function.Explicit, n.Location)
}

// tolerate makes each call that can fail give NULL instead. That NULL is the whole result only if every step above the
// call passes it on, so any other step is refused.
func tolerate(e expr.Expr, location int32) expr.Expr {
	if !expr.CanFail(e) {
		return e
	}
	passesNulls := false
	switch e := e.(type) {
	case *expr.Call:
		passesNulls = !e.Function.SeesNulls
	case *expr.Coalesce:
		passesNulls = len(e.Args) == 1
	case *expr.Compare, *expr.Not, *expr.In:
		passesNulls = true
	}
	if !passesNulls {
		panic(unsupported(location, "try around CASE, COALESCE, AND, OR or a function that accepts NULL").
			hint("Put try around each part that can fail."))
	}
	e = expr.MapChildren(e, func(child expr.Expr) expr.Expr { return tolerate(child, location) })
	if call, isCall := e.(*expr.Call); isCall && !call.Function.Infallible {
		return &expr.Call{Function: function.Try(call.Function), Args: call.Args, T: call.T}
	}
	return e
}
