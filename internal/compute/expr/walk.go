package expr

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// MapChildren returns e with f applied to each direct child, or e itself if none changed.
func MapChildren(e Expr, f func(Expr) Expr) Expr {
	changed := false
	one := func(child Expr) Expr {
		mapped := f(child)
		changed = changed || mapped != child
		return mapped
	}
	many := func(children []Expr) []Expr {
		mapped := Map(children, f)
		changed = changed || len(children) > 0 && &mapped[0] != &children[0]
		return mapped
	}
	switch e := e.(type) {
	case *Call:
		args := many(e.Args)
		if changed {
			return &Call{Function: e.Function, Args: args, T: e.T}
		}
	case *Compare:
		left := one(e.Left)
		right := one(e.Right)
		if changed {
			return &Compare{Op: e.Op, Left: left, Right: right}
		}
	case *NotDistinct:
		left := one(e.Left)
		right := one(e.Right)
		if changed {
			return &NotDistinct{Left: left, Right: right}
		}
	case *And:
		args := many(e.Args)
		if changed {
			return &And{Args: args}
		}
	case *Or:
		args := many(e.Args)
		if changed {
			return &Or{Args: args}
		}
	case *Not:
		arg := one(e.Arg)
		if changed {
			return &Not{Arg: arg}
		}
	case *IsNull:
		arg := one(e.Arg)
		if changed {
			return &IsNull{Arg: arg}
		}
	case *In:
		arg := one(e.Arg)
		if changed {
			return &In{Arg: arg, Values: e.Values}
		}
	case *MayMatch:
		arg := one(e.Arg)
		if changed {
			return &MayMatch{Arg: arg, Keys: e.Keys}
		}
	case *Case:
		when := many(e.When)
		then := many(e.Then)
		otherwise := one(e.Else)
		if changed {
			return &Case{When: when, Then: then, Else: otherwise, T: e.T}
		}
	case *Coalesce:
		args := many(e.Args)
		if changed {
			return &Coalesce{Args: args, T: e.T}
		}
	}
	return e
}

// Map returns list with f applied to each element, or list itself if none changed.
func Map(list []Expr, f func(Expr) Expr) []Expr {
	result, copied := list, false
	for i, e := range list {
		if mapped := f(e); mapped != e {
			if !copied {
				result = slices.Clone(list)
				copied = true
			}
			result[i] = mapped
		}
	}
	return result
}

// Children returns the direct children of e, which the caller must not modify.
func Children(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *And:
		return e.Args
	case *Or:
		return e.Args
	case *Coalesce:
		return e.Args
	}
	var children []Expr
	MapChildren(e, func(child Expr) Expr {
		children = append(children, child)
		return child
	})
	return children
}

// Contains reports whether match is true of e or of any part of it.
func Contains(e Expr, match func(Expr) bool) bool {
	found := match(e)
	if !found {
		MapChildren(e, func(child Expr) Expr {
			found = found || Contains(child, match)
			return child
		})
	}
	return found
}

// EachColumn calls visit for every column reference in e.
func EachColumn(e Expr, visit func(*Column)) {
	Contains(e, func(e Expr) bool {
		if column, ok := e.(*Column); ok {
			visit(column)
		}
		return false
	})
}

// Columns returns the columns that the expressions refer to.
func Columns(list ...Expr) ColumnSet {
	var set ColumnSet
	for _, e := range list {
		EachColumn(e, func(c *Column) { set.Add(c.ID) })
	}
	return set
}

// Substitute replaces each column that has an entry.
func Substitute(e Expr, replacements map[ColumnID]Expr) Expr {
	if column, ok := e.(*Column); ok {
		if replacement, ok := replacements[column.ID]; ok {
			return replacement
		}
		return e
	}
	return MapChildren(e, func(child Expr) Expr { return Substitute(child, replacements) })
}

// IsVolatile reports whether evaluating e twice may give two results.
func IsVolatile(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Function.Volatility == function.Volatile
	})
}

// IsFixedBySettings reports whether a call's result follows from its arguments and the connection's settings. It does
// not count that text such as 'today' may be cast to a time.
func (e *Call) IsFixedBySettings() bool {
	// Converting these may ask the catalog for a name, or the clock for today's offset.
	readsMore := func(t types.Type) bool { return t.IsReg() || t.Kind == types.KindTimeTZ }
	return e.Function.Volatility == function.Immutable || e.Function.OnlyStyle && !e.Involves(readsMore)
}

// Involves reports whether the type of a call's result, or of an argument, passes a test at any depth.
func (e *Call) Involves(test func(types.Type) bool) bool {
	return e.T.Contains(test) || slices.ContainsFunc(e.Args, func(arg Expr) bool { return arg.Type().Contains(test) })
}

// CanFail reports whether evaluating e may raise an error.
func CanFail(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && !call.Function.Infallible && !staysInRange(call)
	})
}

func isNonzero(e Expr) bool {
	constant, _ := e.(*Const)
	if constant == nil {
		return false
	}
	d, _ := constant.Value.(types.Decimal)
	return d.Sign() != 0
}

// staysInRange reports whether numeric arithmetic cannot fail. That is so for +, -, * and division by a nonzero
// constant, if all the numeric columns have a declared precision: the result then stays far below a numeric's limit.
func staysInRange(call *Call) bool {
	operator := call.Function.Arithmetic
	isBounded := operator != 0 && (operator != function.Divide || isNonzero(call.Args[1]))
	return call.T.Kind == types.KindNumeric && isBounded && !slices.ContainsFunc(call.Args, func(arg Expr) bool {
		return arg.Type().Kind != types.KindNumeric || Contains(arg, func(e Expr) bool {
			column, ok := e.(*Column)
			_, _, declared := e.Type().PrecisionScale()
			return ok && column.T.Kind == types.KindNumeric && !declared
		})
	})
}

// IsLeaf reports whether e is a column or a constant.
func IsLeaf(e Expr) bool {
	switch e.(type) {
	case *Column, *Const:
		return true
	}
	return false
}

// Equal reports whether two expressions are the same, term by term. Either may be nil.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	return a != nil && b != nil && SameNode(a, b) && slices.EqualFunc(Children(a), Children(b), Equal)
}

// Index returns the position in list of an expression equal to e, or -1.
func Index(list []Expr, e Expr) int {
	return slices.IndexFunc(list, func(other Expr) bool { return Equal(other, e) })
}
