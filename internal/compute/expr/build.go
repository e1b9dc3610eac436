package expr

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// The boolean constants.
var (
	True  = &Const{Value: true, T: types.Bool}
	False = &Const{Value: false, T: types.Bool}
)

// Null returns the NULL of a type.
func Null(t types.Type) *Const { return &Const{T: t} }

// Int returns a bigint constant.
func Int(value int64) *Const { return &Const{Value: value, T: types.Int8} }

// Equals returns left = right.
func Equals(left, right Expr) Expr { return &Compare{Op: function.Equal, Left: left, Right: right} }

// NotNull returns e IS NOT NULL.
func NotNull(e Expr) Expr { return &Not{Arg: &IsNull{Arg: e}} }

// AllOf returns the conjunction of the terms, which is true when there are none.
func AllOf(terms ...Expr) Expr {
	switch len(terms) {
	case 0:
		return True
	case 1:
		return terms[0]
	}
	return &And{Args: terms}
}

// AnyOf returns the disjunction of the terms, which is false when there are none.
func AnyOf(terms ...Expr) Expr {
	switch len(terms) {
	case 0:
		return False
	case 1:
		return terms[0]
	}
	return &Or{Args: terms}
}

// If returns CASE WHEN condition THEN then ELSE otherwise END.
func If(condition, then, otherwise Expr) Expr {
	return &Case{When: []Expr{condition}, Then: []Expr{then}, Else: otherwise, T: otherwise.Type()}
}

// Guarded returns then where all the guards are true. None is evaluated after one that is not.
func Guarded(guards []Expr, then, otherwise Expr) Expr {
	for _, guard := range slices.Backward(guards) {
		then = If(guard, then, otherwise)
	}
	return then
}

// Conjuncts splits e at its top-level ANDs. Nil and true have none.
func Conjuncts(e Expr) []Expr {
	and, ok := e.(*And)
	if !ok {
		if e == nil || IsConst(e, true) {
			return nil
		}
		return []Expr{e}
	}
	var terms []Expr
	for _, arg := range and.Args {
		terms = append(terms, Conjuncts(arg)...)
	}
	return terms
}

// IsConst reports whether e is the given boolean or integer constant, or NULL for nil.
func IsConst(e Expr, value any) bool {
	c, ok := e.(*Const)
	return ok && c.Value == value
}

// InValues returns arg IN (values) by SQL's rules for NULL.
func InValues(arg Expr, values []any) Expr {
	t, listed := arg.Type(), len(values)
	values = slices.DeleteFunc(slices.Clone(values), func(v any) bool { return v == nil })
	hasNull := len(values) < listed
	slices.SortFunc(values, func(a, b any) int { return types.Compare(t, a, b) })
	values = slices.CompactFunc(values, func(a, b any) bool { return types.Compare(t, a, b) == 0 })
	var terms []Expr
	if len(values) == 1 {
		terms = append(terms, Equals(arg, &Const{Value: values[0], T: t}))
	} else if len(values) > 1 {
		terms = append(terms, &In{Arg: arg, Values: values})
	}
	if hasNull {
		terms = append(terms, Null(types.Bool))
	}
	return AnyOf(terms...)
}

// Mirror returns the comparison that holds with the sides swapped.
func Mirror(op function.Comparison) function.Comparison {
	return [...]function.Comparison{
		function.Equal: function.Equal, function.NotEqual: function.NotEqual,
		function.Less: function.Greater, function.LessOrEqual: function.GreaterOrEqual,
		function.Greater: function.Less, function.GreaterOrEqual: function.LessOrEqual,
	}[op]
}

// Negate returns the comparison that is true where op is false.
func Negate(op function.Comparison) function.Comparison {
	return [...]function.Comparison{
		function.Equal: function.NotEqual, function.NotEqual: function.Equal,
		function.Less: function.GreaterOrEqual, function.LessOrEqual: function.Greater,
		function.Greater: function.LessOrEqual, function.GreaterOrEqual: function.Less,
	}[op]
}

// IsEquality reports whether the comparison is =.
func (e *Compare) IsEquality() bool { return e.Op == function.Equal }

// IsTrue returns "condition IS TRUE", which is never NULL.
func IsTrue(condition Expr) Expr {
	return &Coalesce{Args: []Expr{condition, False}, T: types.Bool}
}
