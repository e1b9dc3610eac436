package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// premises are conditions that are known to hold, from which others may follow.
type premises struct {
	conditions []expr.Expr
	// same maps columns that the conditions make equal, and that nothing could tell apart, to one of them.
	same map[expr.ColumnID]expr.Expr
	// canonical is the conditions with those columns replaced.
	canonical []expr.Expr
}

func newPremises(conditions []expr.Expr) *premises {
	p := &premises{conditions: conditions, same: map[expr.ColumnID]expr.Expr{}}
	for _, condition := range conditions {
		a, b, ok := rewrite.EquatedColumns(condition)
		if !ok || !a.T.Equal(b.T) || !a.T.EqualMeansSame() {
			continue
		}
		from := p.canonicalize(a)
		to := p.canonicalize(b)
		for id, representative := range p.same {
			if expr.Equal(representative, from) {
				p.same[id] = to
			}
		}
		p.same[a.ID] = to
		p.same[b.ID] = to
		p.same[from.(*expr.Column).ID] = to
	}
	p.canonical = expr.Map(conditions, p.canonicalize)
	return p
}

func (p *premises) canonicalize(e expr.Expr) expr.Expr { return expr.Substitute(e, p.same) }

// imply reports whether every row that passes the premises is sure to pass a condition.
func (p *premises) imply(condition expr.Expr) bool {
	return follows(p.canonical, p.canonicalize(condition))
}

func follows(known []expr.Expr, condition expr.Expr) bool {
	switch e := condition.(type) {
	case *expr.And:
		return rewrite.All(e.Args, func(term expr.Expr) bool { return follows(known, term) })
	case *expr.Or:
		if slices.ContainsFunc(e.Args, func(term expr.Expr) bool { return follows(known, term) }) {
			return true
		}
	}
	return slices.ContainsFunc(known, func(fact expr.Expr) bool {
		if or, ok := fact.(*expr.Or); ok {
			return rewrite.All(or.Args, func(term expr.Expr) bool { return follows(expr.Conjuncts(term), condition) })
		}
		return followsFromOne(fact, condition)
	})
}

func followsFromOne(fact, condition expr.Expr) bool {
	if expr.Equal(fact, condition) {
		return true
	}
	known, isCompare := fact.(*expr.Compare)
	if isCompare && !rewrite.IsConstant(known.Right) &&
		expr.Equal(&expr.Compare{Op: expr.Mirror(known.Op), Left: known.Right, Right: known.Left}, condition) {
		return true
	}
	subject, values := rewrite.ListedValues(fact)
	if isCompare && subject == nil {
		subject = known.Left
	}
	switch e := condition.(type) {
	case *expr.Not:
		if test, ok := e.Arg.(*expr.IsNull); ok {
			return expr.Equal(subject, test.Arg) || isCompare && expr.Equal(known.Right, test.Arg)
		}
		list, ok := e.Arg.(*expr.In)
		return ok && values != nil && expr.Equal(subject, list.Arg) && rewrite.All(values, func(v any) bool { return !inList(list, v) })
	case *expr.In:
		return values != nil && expr.Equal(subject, e.Arg) && rewrite.All(values, func(v any) bool { return inList(e, v) })
	case *expr.Compare:
		bound, ok := e.Right.(*expr.Const)
		if !ok || bound.Value == nil || !expr.Equal(subject, e.Left) {
			return false
		}
		if values != nil {
			return rewrite.All(values, func(v any) bool { return e.Op.Holds(types.Compare(subject.Type(), v, bound.Value)) })
		}
		limit, ok := known.Right.(*expr.Const)
		return ok && limit.Value != nil && rangeFollows(known.Op, e.Op, types.Compare(subject.Type(), limit.Value, bound.Value))
	}
	return false
}

func inList(list *expr.In, value any) bool {
	_, found := slices.BinarySearchFunc(list.Values, value, func(a, b any) int { return types.Compare(list.Arg.Type(), a, b) })
	return found
}

// rangeFollows reports whether "x known a" implies "x wanted b", given the order of a and b.
func rangeFollows(known, wanted function.Comparison, order int) bool {
	if known == function.Greater || known == function.GreaterOrEqual {
		known = expr.Mirror(known)
		wanted = expr.Mirror(wanted)
		order = -order
	}
	switch {
	case known != function.Less && known != function.LessOrEqual:
		return order == 0 && known == wanted
	case wanted == function.LessOrEqual:
		return order <= 0
	case wanted == function.Less || wanted == function.NotEqual:
		return order < 0 || order == 0 && known == function.Less
	}
	return false
}
