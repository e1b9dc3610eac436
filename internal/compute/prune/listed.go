package prune

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// ListedValues returns the values that an expression can have in a row that passes all the conditions, in order. It
// returns nil unless a list, an equality or a range of integers limits them to at most so many.
func ListedValues(subject expr.Expr, conditions []expr.Expr, most int) []any {
	conditions = expr.Conjuncts(expr.AllOf(conditions...))
	values := candidates(Uncast(subject), conditions, most)
	column, isColumn := subject.(*expr.Column)
	// A listed value stands for all that equal it, which another condition might tell apart: 1.0 for 1.00.
	if !isColumn || !column.T.EqualMeansSame() || column.T.Kind == types.KindNumeric {
		return values
	}
	judge := NewJudge([]*expr.Column{column}, nil)
	return slices.DeleteFunc(values, func(value any) bool { return judge.Test(Zone{Only(value)}, conditions...) == None })
}

// Uncast returns the varchar under a cast to text, which has the same values, or else e.
func Uncast(e expr.Expr) expr.Expr {
	cast, ok := e.(*expr.Call)
	if ok && cast.Function.IsCast && cast.T.Kind == types.KindText && cast.Args[0].Type().Kind == types.KindVarchar {
		return cast.Args[0]
	}
	return e
}

func candidates(subject expr.Expr, conditions []expr.Expr, most int) (values []any) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	for _, condition := range conditions {
		if in, ok := condition.(*expr.In); ok && expr.Equal(Uncast(in.Arg), subject) && len(in.Values) <= most {
			return slices.Clone(in.Values)
		}
		compare, ok := condition.(*expr.Compare)
		if !ok || !expr.Equal(Uncast(compare.Left), subject) {
			continue
		}
		constant, ok := compare.Right.(*expr.Const)
		if !ok || constant.Value == nil {
			continue
		}
		switch bound, isInteger := constant.Value.(int64); {
		case compare.IsEquality():
			return []any{constant.Value}
		case !isInteger || !subject.Type().IsInteger() && subject.Type().Kind != types.KindDate:
		case compare.Op == function.Greater || compare.Op == function.GreaterOrEqual:
			low = max(low, bound)
		case compare.Op == function.Less || compare.Op == function.LessOrEqual:
			high = min(high, bound)
		}
	}
	if low > high || uint64(high-low) >= uint64(most) {
		return nil
	}
	for i := range high - low + 1 {
		values = append(values, low+i)
	}
	return values
}
