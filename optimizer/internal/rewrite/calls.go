package rewrite

import (
	"fmt"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Must panics if a function was not found. It is for the built-in functions that rules call with types known to fit.
func Must(resolved *function.Resolved, err error) *function.Resolved {
	if err != nil {
		panic(err)
	}
	return resolved
}

// CastTo casts e unless it is of that kind of type already. It panics if there is no such cast.
func CastTo(e expr.Expr, t types.Type) expr.Expr {
	if e.Type().Kind == t.Kind {
		return e
	}
	cast, ok := function.Cast(e.Type(), t.WithoutMod(), function.Explicit)
	if !ok {
		panic(fmt.Sprintf("no cast from %s to %s", e.Type(), t))
	}
	return &expr.Call{Function: cast, Args: []expr.Expr{e}, T: t.WithoutMod()}
}

// Operator applies a built-in binary operator, with the casts that it needs.
func Operator(symbol string, left, right expr.Expr) expr.Expr {
	resolved := Must(function.ResolveOperator(symbol, []types.Type{left.Type(), right.Type()}))
	return &expr.Call{
		Function: resolved.Function,
		Args:     []expr.Expr{CastTo(left, resolved.Args[0]), CastTo(right, resolved.Args[1])},
		T:        resolved.Result,
	}
}

// NewCall returns a call of an aggregate or window function, with a new column.
func (r *Rewriter) NewCall(name string, args ...expr.Expr) plan.AggregateCall {
	resolved := Must(function.Resolve(name, expr.Types(args)))
	return plan.AggregateCall{Column: r.IDs.NewColumn(name, resolved.Result), Function: resolved.Function, Args: args}
}

// OrEmptyResult replaces a NULL value by what the aggregate gives for no rows, such as 0 for count.
func (r *Rewriter) OrEmptyResult(call plan.AggregateCall, value expr.Expr) expr.Expr {
	accumulator := call.Function.NewAccumulator(&function.Call{Env: r.Env, Args: expr.Types(call.Args), Result: call.Column.T})
	accumulator.Resize(1)
	result := vector.New(call.Column.T)
	if err := accumulator.Results([]uint32{0}, result); err != nil || result.IsNull(0) {
		r.Fail(err)
		return value
	}
	return &expr.Coalesce{Args: []expr.Expr{value, &expr.Const{Value: result.Value(0), T: call.Column.T}}, T: call.Column.T}
}

// Unwidened returns the value under a cast that loses nothing, or else e.
func Unwidened(e expr.Expr) expr.Expr {
	cast, ok := e.(*expr.Call)
	if !ok || !cast.Function.IsCast || cast.T.Mod != types.NoMod {
		return e
	}
	switch from, to := cast.Args[0].Type(), cast.T; {
	case from.IsInteger() && (to.Kind == types.KindNumeric || to.IsInteger() && cast.Function.Infallible),
		from.IsInteger() && from.Kind != types.KindInt8 && to.Kind == types.KindFloat8,
		from.Kind == types.KindDate && to.Kind == types.KindTimestamp,
		from.Kind == types.KindVarchar && to.Kind == types.KindText:
		return cast.Args[0]
	}
	return e
}
