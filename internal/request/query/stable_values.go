package query

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// stableValue is an expression that the optimizer folds, and that may give another value in the next statement. A plan for
// `ts >= current_date - 30` is good until midnight.
type stableValue struct {
	expression expr.Expr
	value      *expr.Const
}

func (v stableValue) hasChanged(env function.Env) bool {
	now, err := eval.Constant(v.expression, env)
	return err != nil || !expr.Equal(v.value, &expr.Const{Value: now, T: v.value.T})
}

// stableValuesIn computes the largest such expressions of a bound query. complete is false if one fails, or if a call on columns may
// depend on more than the settings, as age(ts) does: the optimizer may have tried it on a constant.
func stableValuesIn(root plan.Node, env function.Env) (values []stableValue, complete bool) {
	complete = true
	var visit func(e expr.Expr)
	visit = func(e expr.Expr) {
		switch {
		case !complete || !expr.Contains(e, mayChange):
		case isFoldable(e):
			value, err := eval.Constant(e, env)
			values = append(values, stableValue{expression: e, value: &expr.Const{Value: value, T: e.Type()}})
			complete = err == nil
		case mayChange(e):
			complete = false
		default:
			for _, child := range expr.Children(e) {
				visit(child)
			}
		}
	}
	plan.Walk(root, func(n plan.Node) {
		for _, e := range plan.OwnExprs(n) {
			visit(e)
		}
	})
	return values, complete
}

// mayChange reports whether e is a stable call that the settings do not fix.
func mayChange(e expr.Expr) bool {
	call, isCall := e.(*expr.Call)
	if !isCall || call.Function.Volatility != function.Stable {
		return false
	}
	// Text that becomes a time may be 'today'.
	isTime := func(t types.Type) bool { return t.Category() == types.CategoryDateTime }
	return !call.IsFixedBySettings() ||
		call.T.Contains(isTime) && !slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return arg.Type().Contains(isTime) })
}

func isFoldable(e expr.Expr) bool {
	return !expr.IsVolatile(e) && !expr.Contains(e, func(e expr.Expr) bool {
		switch e.(type) {
		case *expr.Column, *expr.Param:
			return true
		}
		return false
	})
}
