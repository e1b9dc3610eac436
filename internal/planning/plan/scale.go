package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// These stand in for a scale when it varies or is unknown, and when the only value is NULL.
const (
	noScale  = -1
	anyScale = -2
)

// Scale returns the digits after the point that every value of an exact number has, or -1 if they
// may differ. The expression reads columns of the tree.
func Scale(root Node, e expr.Expr) int {
	s := scales{}
	Walk(root, s.declare)
	return max(s.of(e), noScale)
}

// ScaleOfPicks is Scale that also follows the values which a window function such as lag picks. Scale itself must not,
// since the types of the Reflections that are already stored depend on it.
func ScaleOfPicks(root Node, e expr.Expr) int {
	s := scales{}
	Walk(root, s.declare)
	Walk(root, s.declarePicks)
	return max(s.of(e), noScale)
}

func (s scales) declarePicks(node Node) {
	window, isWindow := node.(*Window)
	if !isWindow {
		return
	}
	for _, call := range window.Calls {
		if call.Function.Windowing.PicksValue() {
			// The third argument of lag and lead is a value too.
			s[call.Column.ID] = append(call.Args[:1:1], call.Args[min(2, len(call.Args)):]...)
		}
	}
}

// scales lists, for each computed column, the expressions that share its scale.
type scales map[expr.ColumnID][]expr.Expr

func (s scales) declare(node Node) {
	assigned := func(list Assignments) {
		for _, a := range list {
			if !a.PassesThrough() {
				s[a.Column.ID] = append(s[a.Column.ID], a.Expr)
			}
		}
	}
	called := func(call AggregateCall) {
		if call.Function.Scaling == function.KeepsScale {
			s[call.Column.ID] = call.Args
		}
	}
	switch n := node.(type) {
	case *Project:
		assigned(n.Outputs)
	case *Aggregate:
		assigned(n.Keys)
		for _, call := range n.Calls {
			called(call)
		}
	case *Window:
		for _, call := range n.Calls {
			called(call.AggregateCall)
		}
	case *Union:
		for _, branch := range n.Branches {
			assigned(Rename(n.Outputs, branch.Outputs))
		}
	}
}

func (s scales) common(list []expr.Expr) int {
	scale := anyScale
	for _, e := range list {
		own := s.of(e)
		if scale == anyScale {
			scale = own
		} else if own != anyScale && own != scale {
			return noScale
		}
	}
	return scale
}

func (s scales) of(value expr.Expr) int {
	if _, scale, declared := value.Type().PrecisionScale(); declared || value.Type().IsInteger() {
		return max(scale, noScale)
	}
	if value.Type().Kind != types.KindNumeric {
		return noScale
	}
	switch e := value.(type) {
	case *expr.Const:
		if d, ok := e.Value.(types.Decimal); !ok {
			return anyScale
		} else if d.IsFinite() {
			return d.Scale()
		}
	case *expr.Column:
		if s[e.ID] != nil {
			return s.common(s[e.ID])
		}
	case *expr.Coalesce:
		return s.common(e.Args)
	case *expr.Case:
		return s.common(append([]expr.Expr{e.Else}, e.Then...))
	case *expr.Call:
		return s.ofCall(e)
	}
	return noScale
}

func (s scales) ofCall(e *expr.Call) int {
	f := e.Function
	switch {
	case f.Scaling == function.Rounds && len(e.Args) == 2:
		if digits, ok := e.Args[1].(*expr.Const); ok && digits.Value != nil {
			return int(max(digits.Value.(int64), 0))
		}
	case f.TimeUse == function.ExtractsField:
		if field, ok := e.Args[0].(*expr.Const); ok &&
			slices.Contains([]any{"year", "quarter", "month", "week", "day", "hour", "minute", "dow", "doy"}, field.Value) {
			return 0
		}
	case f.Scaling == function.Rounds:
		return 0
	case len(e.Args) == 1 && (f.IsCast || f.Arithmetic == function.Subtract || f.Scaling == function.KeepsScale):
		return s.of(e.Args[0])
	case f.Arithmetic != 0 && f.Arithmetic != function.Divide:
		if a, b := s.of(e.Args[0]), s.of(e.Args[len(e.Args)-1]); min(a, b) < 0 {
			break
		} else if f.Arithmetic == function.Multiply {
			return a + b
		} else {
			return max(a, b)
		}
	}
	return noScale
}
