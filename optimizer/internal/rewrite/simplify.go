package rewrite

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Simplify folds constants and brings an expression to one form, so that later rules and pruning
// have fewer shapes to know. A constant that fails is left to fail when a row reaches it.
//
//	NOT (2 + 3 > x)   ⇒   x >= 5
func (r *Rewriter) Simplify(e expr.Expr) expr.Expr {
	switch e.(type) {
	case *expr.Column, *expr.Const, *expr.Param:
		return e
	}
	return r.simplifyNode(expr.MapChildren(e, r.Simplify))
}

// simplifyNode is Simplify for an expression whose children are simple already.
func (r *Rewriter) simplifyNode(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.And:
		return simplifyAnd(e.Args, e)
	case *expr.Or:
		return SimplifyOr(e.Args, e)
	case *expr.Case:
		return simplifyCase(e)
	case *expr.Coalesce:
		return simplifyCoalesce(e)
	}
	children := expr.Children(e)
	if folded := r.fold(e, children); folded != nil {
		return folded
	}
	switch e := e.(type) {
	case *expr.Not:
		return r.negate(e)
	case *expr.Compare:
		return simplifyComparison(e)
	}
	return e
}

// IsNull reports whether e is the constant NULL.
func IsNull(e expr.Expr) bool { return expr.IsConst(e, nil) }

// IsConstant reports whether e is a constant, which may be NULL.
func IsConstant(e expr.Expr) bool {
	_, ok := e.(*expr.Const)
	return ok
}

// fold returns the constant that e always gives, or nil.
func (r *Rewriter) fold(e expr.Expr, children []expr.Expr) expr.Expr {
	strict, volatility := true, function.Immutable
	switch e := e.(type) {
	case *expr.Call:
		strict = !e.Function.SeesNulls
		volatility = e.Function.Volatility
	case *expr.IsNull, *expr.NotDistinct:
		strict = false
	}
	if strict && slices.ContainsFunc(children, IsNull) {
		return expr.Null(e.Type())
	}
	if volatility == function.Volatile || !All(children, IsConstant) {
		return nil
	}
	value, err := eval.Constant(e, r.Env)
	if err != nil {
		return nil
	}
	return &expr.Const{Value: value, T: e.Type()}
}

func (r *Rewriter) negate(e *expr.Not) expr.Expr {
	not := func(term expr.Expr) expr.Expr { return r.simplifyNode(&expr.Not{Arg: term}) }
	switch arg := e.Arg.(type) {
	case *expr.Not:
		return arg.Arg
	case *expr.Compare:
		return &expr.Compare{Op: expr.Negate(arg.Op), Left: arg.Left, Right: arg.Right}
	case *expr.And:
		return SimplifyOr(expr.Map(arg.Args, not), nil)
	case *expr.Or:
		return simplifyAnd(expr.Map(arg.Args, not), nil)
	}
	return e
}

func simplifyCase(e *expr.Case) expr.Expr {
	if !slices.ContainsFunc(e.When, IsConstant) {
		return e
	}
	result := &expr.Case{Else: e.Else, T: e.T}
	for i, when := range e.When {
		if expr.IsConst(when, true) {
			result.Else = e.Then[i]
			break
		}
		if !IsConstant(when) {
			result.When = append(result.When, when)
			result.Then = append(result.Then, e.Then[i])
		}
	}
	if len(result.When) == 0 {
		return result.Else
	}
	return result
}

func simplifyCoalesce(e *expr.Coalesce) expr.Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), IsNull)
	if i := slices.IndexFunc(args, IsConstant); i >= 0 {
		args = args[:i+1]
	}
	switch len(args) {
	case 0:
		return expr.Null(e.T)
	case 1:
		return args[0]
	case len(e.Args):
		return e
	}
	return &expr.Coalesce{Args: args, T: e.T}
}

// simplifyComparison puts a constant on the right, and moves a widening cast over to it.
//
//	timestamp '2024-01-01 12:00' > day::timestamp   ⇒   day <= date '2024-01-01'
func simplifyComparison(e *expr.Compare) expr.Expr {
	if IsConstant(e.Left) {
		e = &expr.Compare{Op: expr.Mirror(e.Op), Left: e.Right, Right: e.Left}
	}
	cast, isCall := e.Left.(*expr.Call)
	constant, isConst := e.Right.(*expr.Const)
	if !isCall || !isConst || !cast.Function.IsCast || cast.T.Mod != types.NoMod {
		return e
	}
	subject, op := cast.Args[0], e.Op
	floor, exact := floorIn(subject.Type(), cast.T, constant.Value)
	switch {
	case floor == nil || !exact && (op == function.Equal || op == function.NotEqual):
		return e
	case !exact && op == function.Less:
		op = function.LessOrEqual
	case !exact && op == function.GreaterOrEqual:
		op = function.Greater
	}
	return &expr.Compare{Op: op, Left: subject, Right: floor}
}

const microsPerDay = 86_400_000_000

// floorIn returns the greatest value comparable with the narrow type that is at most a value of
// the wide one, or nil if the cast between them is not one that loses nothing.
func floorIn(narrow, wide types.Type, value any) (floor expr.Expr, exact bool) {
	switch {
	case narrow.Kind == types.KindVarchar && wide.Kind == types.KindText:
		return &expr.Const{Value: value, T: types.Varchar}, true
	case narrow.Kind == types.KindDate && wide.Kind == types.KindTimestamp && !types.IsInfiniteTimestamp(value.(int64)):
		return &expr.Const{Value: types.FloorDiv(value.(int64), microsPerDay), T: narrow}, value.(int64)%microsPerDay == 0
	case narrow.IsInteger() && wide.Kind == types.KindNumeric && value.(types.Decimal).IsFinite():
		rounded := value.(types.Decimal).Round(0)
		reachesTop, fits := rounded.Unscaled()
		order := rounded.Cmp(value.(types.Decimal))
		if order > 0 {
			reachesTop, fits = reachesTop-1, fits && reachesTop-1 < reachesTop
		}
		if fits {
			return expr.Int(reachesTop), order == 0
		}
	}
	return nil, false
}
