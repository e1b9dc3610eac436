package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// A grouping key is a representative if values that are equal can be told apart: 0 and -0, 1.0 and 1.00, or
// '1 day' and '24 hours'. The stored key is then any one of its group's values. A query may compare it
// or group by it, but nothing else may be computed from it:
//
//	level = 0             is true of all the group's rows or of none
//	level::text = '-0'    may be true of some

// isRepresentative reports whether e is such a key of a grouped definition.
func (d *Definition) isRepresentative(e expr.Expr) bool {
	return slices.ContainsFunc(d.block.grouping.Keys, func(key plan.Assignment) bool {
		return expr.Equal(key.Column, e) && key.Column.T.Contains(hasSeveralForms) && plan.Scale(d.core, e) < 0
	})
}

func hasSeveralForms(t types.Type) bool {
	_, padded := t.Length()
	return t.Kind != types.KindArray && !padded && !t.EqualMeansSame()
}

// readsRepresentative reports whether e, which is over the stored columns, is a representative or a cast of one.
func (s *substitution) readsRepresentative(e expr.Expr) bool {
	if call, ok := e.(*expr.Call); ok && call.Function.IsCast && call.T.Contains(hasSeveralForms) {
		return s.readsRepresentative(call.Args[0])
	}
	i := expr.Index(plan.Exprs(s.columns), e)
	return i >= 0 && s.definition.holds[i].isRepresentative
}

// tellsEqualsApart reports whether a condition might pass one of a column's values, and fail an equal one.
func tellsEqualsApart(condition expr.Expr) bool {
	return expr.Contains(condition, func(e expr.Expr) bool {
		return !treatsEqualsAlike(e) && slices.ContainsFunc(expr.Children(e), func(child expr.Expr) bool {
			return !rewrite.IsConstant(child) && child.Type().Contains(hasSeveralForms)
		})
	})
}

// treatsEqualsAlike reports whether the top of an expression gives equal results for equal operands.
func treatsEqualsAlike(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Compare, *expr.NotDistinct, *expr.In, *expr.IsNull:
		return true
	case *expr.Call:
		return e.Function.IsCast && e.T.Category() == types.CategoryNumeric && e.Args[0].Type().Category() == types.CategoryNumeric
	}
	return false
}
