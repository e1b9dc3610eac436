package prune

import (
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Boundary is the worst sort key that can still reach a Top-K answer, shared by the operator that
// finds it and the scans that use it. It only tightens, and reading it never waits.
type Boundary struct {
	keys    []expr.SortKey
	mu      sync.Mutex
	current atomic.Pointer[Cutoff]
	wanted  atomic.Pointer[expr.Expr]
}

// Cutoff is one state of a Boundary: a value, perhaps NULL, for each key.
type Cutoff struct{ Values []any }

// NewBoundary returns a boundary that excludes nothing yet.
func NewBoundary(keys []expr.SortKey) *Boundary { return &Boundary{keys: keys} }

// Load returns the current state, or nil. A new state has a new address.
func (b *Boundary) Load() *Cutoff { return b.current.Load() }

// Tighten records that enough rows sort at or before values, and reports whether the boundary moved. values may cover
// only the leading keys. A row that equals it on those keys then counts as a tie.
func (b *Boundary) Tighten(values []any) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if old := b.current.Load(); old != nil && !b.before(values, old.Values) {
		return false
	}
	b.current.Store(&Cutoff{Values: values})
	return true
}

// EndsBy reports whether the boundary rules out all the rows that sort after a cutoff on its leading keys.
func (b *Boundary) EndsBy(other *Cutoff) bool {
	own := b.Load()
	if own == nil {
		return false
	}
	order := comparePrefix(own.Values, other.Values, b.keys)
	return order < 0 || order == 0 && len(own.Values) >= len(other.Values)
}

// Want records a condition, over the columns of the boundary's only scan, that every row which is still needed passes.
// It can say what one cutoff cannot, such as a cutoff for each of several customers.
func (b *Boundary) Want(condition expr.Expr) { b.wanted.Store(&condition) }

// Wanted returns the last condition given to Want, or nil.
func (b *Boundary) Wanted() expr.Expr {
	if condition := b.wanted.Load(); condition != nil {
		return *condition
	}
	return nil
}

func (b *Boundary) before(values, old []any) bool {
	for i := range min(len(values), len(old)) {
		if order := b.keys[i].Compare(values[i], old[i]); order != 0 {
			return order < 0
		}
	}
	return len(values) > len(old)
}

// Admits returns the condition that a row sorts at or before the cutoff. keys are the boundary's leading keys, as
// expressions over the caller's columns.
func (c *Cutoff) Admits(keys []expr.SortKey) expr.Expr {
	var rest expr.Expr
	for i := min(len(keys), len(c.Values)) - 1; i >= 0; i-- {
		atOrBefore := precedes(keys[i], c.Values[i], true)
		if rest != nil {
			atOrBefore = expr.AllOf(atOrBefore, expr.AnyOf(precedes(keys[i], c.Values[i], false), rest))
		}
		rest = atOrBefore
	}
	return rest
}

// AdmitsGiven is Admits for rows that all have the given values in the leading keys. It tests only the later keys.
func (c *Cutoff) AdmitsGiven(shared []any, keys []expr.SortKey) expr.Expr {
	switch order := comparePrefix(shared, c.Values, keys); {
	case order > 0:
		return expr.False
	case order < 0 || len(shared) >= min(len(keys), len(c.Values)):
		return expr.True
	}
	later := Cutoff{Values: c.Values[len(shared):]}
	return later.Admits(keys[len(shared):])
}

// Excludes returns the condition that a row sorts after the cutoff. Given only some of the cutoff's keys, it returns the
// condition that a row may do so.
func (c *Cutoff) Excludes(keys []expr.SortKey) expr.Expr {
	if len(keys) < len(c.Values) {
		return c.Admits(expr.Reversed(keys))
	}
	return &expr.Not{Arg: expr.IsTrue(c.Admits(keys))}
}

func precedes(key expr.SortKey, value any, orTies bool) expr.Expr {
	isNull := &expr.IsNull{Arg: key.Expr}
	if value == nil {
		switch {
		case key.NullsFirst && orTies:
			return isNull
		case key.NullsFirst || orTies:
			return &expr.Const{Value: orTies, T: types.Bool}
		}
		return &expr.Not{Arg: isNull}
	}
	op := function.Less
	if orTies {
		op = function.LessOrEqual
	}
	if key.Descending {
		op = expr.Mirror(op)
	}
	compare := &expr.Compare{Op: op, Left: key.Expr, Right: &expr.Const{Value: value, T: key.Expr.Type()}}
	if key.NullsFirst {
		return expr.AnyOf(compare, isNull)
	}
	return compare
}
