package expr

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// ColumnID names a column, uniquely within a query.
type ColumnID int32

// Expr is a pointer to one of this file's structs.
type Expr interface {
	Type() types.Type
}

// Column is a column's value. It also serves to declare the column in a plan.
type Column struct {
	ID ColumnID
	T  types.Type
	// Name is for people: it plays no part in what the column is.
	Name string
}

// Const is a value; nil is NULL.
type Const struct {
	Value any
	T     types.Type
}

// Param is $Number, in a statement that is described before its values are known.
type Param struct {
	Number int
	T      types.Type
}

// Call applies a scalar function, an operator or a cast.
type Call struct {
	Function *function.Function
	Args     []Expr
	T        types.Type
}

// Compare compares two values that share a layout and an order.
type Compare struct {
	Op          function.Comparison
	Left, Right Expr
}

// NotDistinct is equality under which NULL equals NULL. It is never NULL.
type NotDistinct struct{ Left, Right Expr }

// And is SQL's three-valued conjunction.
type And struct{ Args []Expr }

// Or is SQL's three-valued disjunction.
type Or struct{ Args []Expr }

// Not is SQL's three-valued negation.
type Not struct{ Arg Expr }

// IsNull tests for NULL. Unlike SQL's test, it does not look inside a composite.
type IsNull struct{ Arg Expr }

// In tests whether a value is among constants. It is NULL when Arg is.
type In struct {
	Arg Expr
	// Values are sorted by types.Compare and distinct. There is at least one, and none is NULL.
	Values []any
}

// Case gives the Then of the first When that is true, and evaluates no other.
type Case struct {
	When, Then []Expr
	Else       Expr
	T          types.Type
}

// Coalesce gives the first argument that is not NULL, and evaluates no later one.
type Coalesce struct {
	Args []Expr
	T    types.Type
}

// MayMatch is a join filter: false where Arg is NULL or certainly not among a join's keys. It is
// made while a query runs and never stands in a plan.
type MayMatch struct {
	Arg  Expr
	Keys KeySet
}

// KeySet is an approximate set with no false negatives, safe for concurrent use.
type KeySet interface {
	// Select appends to out those of rows at which v may be in the set. out may be rows[:0].
	Select(v *vector.Vector, rows, out []uint32) []uint32
	// Bitmap returns the set as a bitmap in which bit i stands for the integer low+i, and whose last bit is clear. It
	// returns nil if the set is not held that way.
	Bitmap() (words []uint64, low int64)
	// MayHaveBetween is false only if no member lies within two bounds, either of which may be nil for none.
	MayHaveBetween(least, greatest any) bool
}

// Type implements Expr.
func (e *Column) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Const) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Param) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Call) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Case) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Coalesce) Type() types.Type { return e.T }

// Type implements Expr.
func (*Compare) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*NotDistinct) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*And) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*Or) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*Not) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*IsNull) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*In) Type() types.Type { return types.Bool }

// Type implements Expr.
func (*MayMatch) Type() types.Type { return types.Bool }

// NewCall returns the state for one goroutine's use of the call.
func (e *Call) NewCall(env function.Env) *function.Call {
	return &function.Call{Env: env, Args: Types(e.Args), Result: e.T}
}

// Types returns each expression's type.
func Types[E Expr](list []E) []types.Type {
	result := make([]types.Type, len(list))
	for i, e := range list {
		result[i] = e.Type()
	}
	return result
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Reversed returns the opposite order.
func Reversed(keys []SortKey) []SortKey {
	reversed := make([]SortKey, len(keys))
	for i, key := range keys {
		reversed[i] = SortKey{Expr: key.Expr, Descending: !key.Descending, NullsFirst: !key.NullsFirst}
	}
	return reversed
}

// Compare orders two values of the key, either of which may be NULL.
func (k SortKey) Compare(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil || b == nil:
		if (a == nil) == k.NullsFirst {
			return -1
		}
		return 1
	case k.Descending:
		return types.Compare(k.Expr.Type(), b, a)
	}
	return types.Compare(k.Expr.Type(), a, b)
}
