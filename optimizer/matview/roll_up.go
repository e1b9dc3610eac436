package matview

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// rolledUp adds to calls what computes a call of the query from the stored rows, and returns its value, or nil.
func (s *substitution) rolledUp(call plan.AggregateCall, calls *[]plan.AggregateCall) expr.Expr {
	isRaw := s.definition.block.grouping == nil
	summary := call.Function.Summary
	ignoresRepeats := call.Distinct || call.Function.Merging == function.Idempotent || summary != nil && summary.IgnoresRepeats
	if isRaw || ignoresRepeats && rewrite.All(call.Exprs(), func(e expr.Expr) bool { return s.tryValue(e) != nil }) {
		moved := call.Map(s.value)
		moved.Column = s.IDs.NewColumn(call.Column.Name, call.Column.T)
		return rewrite.AddCall(calls, moved)
	}
	parts := s.storedParts(call, s.definition.layout)
	if parts == nil {
		return nil
	}
	values := make([]expr.Expr, len(parts))
	for i, part := range parts {
		values[i] = s.perRow(part)
		if values[i] == nil {
			return nil
		}
	}
	_, value := s.mergeParts(call, parts, values, calls)
	return value
}

// perRow returns a part's value over the source rows behind one stored row, or nil. A count of none may be NULL.
//
//	sum(CASE WHEN key = 1 THEN x ELSE 2 END)   ⇒   CASE WHEN key = 1 THEN "sum(x)" ELSE 2 * "count(*)" END
func (s *substitution) perRow(part plan.AggregateCall) expr.Expr {
	if stored := s.storedCall(part); stored != nil {
		return stored
	}
	if part.Filter != nil {
		condition := s.tryValue(part.Filter)
		unfiltered := part
		unfiltered.Filter = nil
		if condition != nil {
			return onlyWhere(condition, s.perRow(unfiltered))
		}
	}
	if len(part.Args) != 1 {
		return nil
	}
	if value := s.ofKeys(part); value != nil {
		return value
	}
	switch arg := part.Args[0].(type) {
	case *expr.Case:
		return s.perBranch(part, arg)
	case *expr.Coalesce:
		// Adding a zero with no digits after its point changes only the sum of nothing.
		if part.Function.Merging == function.Summed && part.Filter == nil && len(arg.Args) == 2 && isPlainZero(arg.Args[1]) {
			if sum := s.perRowOf(part, arg.Args[0]); sum != nil {
				return &expr.Coalesce{Args: []expr.Expr{sum, rewrite.CastTo(arg.Args[1], sum.Type())}, T: sum.Type()}
			}
		}
	case *expr.Call:
		return s.throughCall(part, arg)
	}
	return nil
}

func onlyWhere(condition, value expr.Expr) expr.Expr {
	if condition == nil || value == nil {
		return nil
	}
	return expr.If(condition, value, expr.Null(value.Type()))
}

func isPlainZero(e expr.Expr) bool {
	constant, ok := e.(*expr.Const)
	if !ok {
		return false
	}
	d, isDecimal := constant.Value.(types.Decimal)
	return isDecimal && d.IsFinite() && d.Sign() == 0 && d.Scale() == 0 || constant.Value == int64(0) || constant.Value == float64(0)
}

// perRowOf is perRow for the same aggregate of another argument, in the type of the part's own result.
func (s *substitution) perRowOf(part plan.AggregateCall, arg expr.Expr) expr.Expr {
	if rewrite.IsNull(arg) {
		return expr.Null(part.Column.T.WithoutMod())
	}
	other := part
	other.Args = []expr.Expr{arg}
	if arg.Type().Kind != part.Args[0].Type().Kind {
		resolved, err := function.Resolve(part.Function.Name, []types.Type{arg.Type()})
		if err != nil {
			return nil
		}
		other.Function, other.Column = resolved.Function, s.IDs.NewColumn(part.Column.Name, resolved.Result)
	}
	if value := s.perRow(other); value != nil {
		return rewrite.CastTo(value, part.Column.T)
	}
	return nil
}

// ofKeys is perRow for an argument that is the same for all the rows of a group: sum(key) is key * count(*).
func (s *substitution) ofKeys(part plan.AggregateCall) expr.Expr {
	count := s.NewCall("count")
	count.Filter = part.Filter
	rows := s.storedCall(count)
	if rows == nil {
		return nil
	}
	if part.Function.Merging == function.Counted {
		return onlyWhere(s.tryValue(expr.NotNull(part.Args[0])), rows)
	}
	value := s.tryValue(part.Args[0])
	switch {
	case value == nil || s.readsRepresentative(value) || part.Filter != nil:
	case part.Function.Merging == function.Idempotent:
		return value
	case part.Function.Merging != function.Summed:
	case value.Type().IsInteger() && rewrite.IsConstant(value) && part.Column.T.Kind == types.KindInt8, isSmallWholeFloat(value):
		return rewrite.Operator("*", rewrite.CastTo(value, part.Column.T), rewrite.CastTo(rows, part.Column.T))
	case value.Type().IsInteger() || value.Type().Kind == types.KindNumeric:
		return rewrite.Operator("*", rewrite.CastTo(value, types.Numeric), rewrite.CastTo(rows, types.Numeric))
	}
	return nil
}

// isSmallWholeFloat reports whether e is a double precision constant that adds up with no rounding.
func isSmallWholeFloat(e expr.Expr) bool {
	constant, ok := e.(*expr.Const)
	if !ok || constant.T.Kind != types.KindFloat8 {
		return false
	}
	f, isFloat := constant.Value.(float64)
	return isFloat && f == math.Trunc(f) && math.Abs(f) <= math.MaxInt16
}

// perBranch is perRow for a CASE whose conditions read only keys.
func (s *substitution) perBranch(part plan.AggregateCall, choice *expr.Case) expr.Expr {
	result := &expr.Case{When: expr.Map(choice.When, s.tryValue), Else: s.perRowOf(part, choice.Else), T: part.Column.T.WithoutMod()}
	result.Then = expr.Map(choice.Then, func(branch expr.Expr) expr.Expr { return s.perRowOf(part, branch) })
	if result.Else == nil || slices.Contains(result.When, nil) || slices.Contains(result.Then, nil) || part.Filter != nil {
		return nil
	}
	return result
}

// throughCall is perRow for a cast that loses nothing, and for the exact sum of a product with a key or a constant.
func (s *substitution) throughCall(part plan.AggregateCall, call *expr.Call) expr.Expr {
	isNumeric := call.T.Kind == types.KindNumeric && call.T.Mod == types.NoMod
	if source := rewrite.Unwidened(call); source != call {
		return s.perRowOf(part, source)
	}
	if call.Function.IsCast && isNumeric && call.Args[0].Type().Kind == types.KindNumeric {
		return s.perRowOf(part, call.Args[0])
	}
	if call.Function.Arithmetic != function.Multiply || !isNumeric {
		return nil
	}
	for i, arg := range call.Args {
		factor := s.tryValue(call.Args[1-i])
		// A factor with a fixed scale is neither NaN nor infinite, unless it is computed.
		if factor == nil || !expr.IsLeaf(rewrite.Unwidened(call.Args[1-i])) || plan.Scale(s.node, call.Args[1-i]) < 0 {
			continue
		}
		switch value := s.perRowOf(part, arg); {
		case value == nil:
		case part.Function.Merging == function.Counted:
			return onlyWhere(expr.NotNull(factor), value)
		case part.Function.Merging == function.Summed:
			return rewrite.Operator("*", value, factor)
		}
	}
	return nil
}
