package optimizer

import (
	"fmt"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// must is for the built-in functions that rules call, which exist for the types that they pass.
func must(resolved *function.Resolved, err error) *function.Resolved {
	if err != nil {
		panic(err)
	}
	return resolved
}

func castTo(e expr.Expr, t types.Type) expr.Expr {
	if e.Type().Kind == t.Kind {
		return e
	}
	cast, ok := function.Cast(e.Type(), t.WithoutMod(), function.Explicit)
	if !ok {
		panic(fmt.Sprintf("no cast from %s to %s", e.Type(), t))
	}
	return &expr.Call{Function: cast, Args: []expr.Expr{e}, T: t.WithoutMod()}
}

func operator(symbol string, left, right expr.Expr) expr.Expr {
	resolved := must(function.ResolveOperator(symbol, []types.Type{left.Type(), right.Type()}))
	return &expr.Call{Function: resolved.Function, Args: []expr.Expr{castTo(left, resolved.Args[0]), castTo(right, resolved.Args[1])}, T: resolved.Result}
}

// newCall returns a call of an aggregate or window function, with a new column.
func (o *optimizer) newCall(name string, args ...expr.Expr) plan.AggregateCall {
	resolved := must(function.Resolve(name, expr.Types(args)))
	return plan.AggregateCall{Column: o.ids.NewColumn(name, resolved.Result), Function: resolved.Function, Args: args}
}

// orEmpty returns value, or what the call gives for no rows where value is NULL.
func (o *optimizer) orEmpty(call plan.AggregateCall, value expr.Expr) expr.Expr {
	accumulator := call.Function.NewAccumulator(&function.Call{Env: o.Env, Args: expr.Types(call.Args), Result: call.Column.T})
	accumulator.Resize(1)
	result := vector.New(call.Column.T)
	if err := accumulator.Results([]uint32{0}, result); err != nil || result.IsNull(0) {
		o.fail(err)
		return value
	}
	return &expr.Coalesce{Args: []expr.Expr{value, &expr.Const{Value: result.Value(0), T: call.Column.T}}, T: call.Column.T}
}

func isTrue(condition expr.Expr) expr.Expr {
	return &expr.Coalesce{Args: []expr.Expr{condition, expr.False}, T: types.Bool}
}
