package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

func (o *optimizer) pushIntoJoin(original *plan.Join, above []expr.Expr) plan.Node {
	n := *original
	n.Conditions = expr.Conjuncts(expr.AllOf(n.Conditions...))
	left, right := columnSet(n.Left), columnSet(n.Right)
	if rewritten := o.reduceJoin(&n, above); rewritten != nil {
		return rewritten
	}
	if lowered := lowerScalar(&n, above); lowered != nil {
		return o.pushDown(lowered, above)
	}
	added := right
	if n.Kind == plan.Mark {
		added = expr.Columns(n.Mark)
	}
	var toLeft, toRight []expr.Expr
	if n.Kind != plan.Full {
		toLeft, above = split(above, movable(added))
	}
	if n.Kind == plan.Inner {
		var moved []expr.Expr
		moved, above = split(above, movable(nil))
		n.Conditions = addTerms(n.Conditions, moved...)
	}
	if n.Kind == plan.Inner || n.Kind == plan.Semi {
		var own []expr.Expr
		own, n.Conditions = split(n.Conditions, movable(right))
		toLeft = addTerms(own, toLeft...)
		toLeft = addTerms(toLeft, implied(n.Conditions, left)...)
	}
	if n.Kind != plan.Full && !n.Dependent {
		toRight, n.Conditions = split(n.Conditions, movable(left))
		toRight = addTerms(toRight, implied(n.Conditions, right)...)
		known := slices.Concat(toLeft, facts(n.Left), toRight, facts(n.Right))
		if toRight = addTerms(toRight, inferred(known, n.Conditions, left, right)...); n.Kind == plan.Inner || n.Kind == plan.Semi {
			toLeft = addTerms(toLeft, inferred(known, n.Conditions, right, left)...)
		}
	}
	n.Left, n.Right = o.pushDown(n.Left, toLeft), o.pushDown(n.Right, toRight)
	return plan.Where(&n, above...)
}

// lowerScalar moves an uncorrelated scalar subquery below the join under it, toward the table that a
// condition compares it with, as PostgreSQL would test it there. It returns nil if it cannot.
//
//	Filter d.month = s.month          Filter d.month = s.month
//	  Single                            Inner
//	    Inner f, d              ⇒         f
//	    s                                 Single d, s
func lowerScalar(n *plan.Join, above []expr.Expr) plan.Node {
	if n.Kind != plan.Single || n.Dependent || len(n.Conditions) > 0 || plan.IsVolatile(n.Right) {
		return nil
	}
	own := columnSet(n.Right)
	for _, condition := range above {
		if others := expr.Columns(condition).Minus(own); isHarmless(condition) && reads(own)(condition) && others.Len() > 0 {
			if lowered := placeBelow(n.Left, n, others); lowered != nil {
				return lowered
			}
		}
	}
	return nil
}

// placeBelow returns a tree with a scalar subquery under its first join, on the side that has the
// columns, or nil. Passing another such subquery does not count, or the two would swap for ever.
func placeBelow(node plan.Node, scalar *plan.Join, columns expr.ColumnSet) plan.Node {
	inputs := plan.Inputs(node)
	switch n := node.(type) {
	case *plan.Filter:
		inputs[0] = placeBelow(n.Input, scalar, columns)
	case *plan.Join:
		switch fromLeft := columns.SubsetOf(columnSet(n.Left)); {
		case n.Dependent || n.Kind == plan.Full:
			return nil
		case fromLeft && n.Kind == plan.Single:
			inputs[0] = placeBelow(n.Left, scalar, columns)
		case fromLeft:
			inputs[0] = plan.WithInputs(scalar, n.Left, scalar.Right)
		case n.Kind == plan.Inner && columns.SubsetOf(columnSet(n.Right)):
			inputs[1] = plan.WithInputs(scalar, n.Right, scalar.Right)
		default:
			return nil
		}
	default:
		return nil
	}
	if inputs[0] == nil {
		return nil
	}
	return plan.WithInputs(node, inputs...)
}

// reduceJoin makes a join of a cheaper kind where the conditions above it allow. It changes n, or
// returns the finished tree that replaces it.
//
//	Filter r.x > 1                    Inner
//	  Left                      ⇒       l
//	    l, r                            Filter r.x > 1
func (o *optimizer) reduceJoin(n *plan.Join, above []expr.Expr) plan.Node {
	if n.Kind == plan.Single && matchesAtMostOne(n) {
		n.Kind = plan.Left
	}
	if n.Kind == plan.Full && o.rejectsNulls(above, n.Left.Columns()) {
		n.Kind = plan.Left
	} else if n.Kind == plan.Full && o.rejectsNulls(above, n.Right.Columns()) {
		n.Kind, n.Left, n.Right = plan.Left, n.Right, n.Left
		return o.pushIntoJoin(n, above)
	}
	if n.Kind == plan.Left && o.rejectsNulls(above, n.Right.Columns()) {
		n.Kind = plan.Inner
	}
	for i, condition := range above {
		var fixed plan.Assignments
		switch test, isNullTest := condition.(*expr.IsNull); {
		case n.Kind == plan.Mark && expr.Equal(condition, n.Mark):
			n.Kind, n.Conditions = plan.Semi, slices.Concat(n.Conditions, expr.Conjuncts(n.Test))
			fixed = plan.Assignments{{Column: n.Mark, Expr: expr.True}}
		case n.Kind == plan.Mark && n.Test == nil && expr.Equal(condition, &expr.Not{Arg: n.Mark}):
			n.Kind, fixed = plan.Anti, plan.Assignments{{Column: n.Mark, Expr: expr.False}}
		case n.Kind == plan.Left && isNullTest && o.neverNullInMatch(n, test.Arg):
			// The right columns' ids now belong to the NULLs above the join.
			for _, column := range n.Right.Columns() {
				fixed = append(fixed, plan.Assignment{Column: column, Expr: expr.Null(column.T)})
			}
			right, renamed := plan.Clone(n.Right, &o.ids)
			n.Kind, n.Right, n.Conditions = plan.Anti, right, o.rewritten(n.Conditions, renamed)
		default:
			continue
		}
		n.Mark, n.Test = nil, nil
		return o.pushDown(plan.Extend(n, fixed...), slices.Delete(slices.Clone(above), i, i+1))
	}
	return nil
}

func (o *optimizer) neverNullInMatch(n *plan.Join, value expr.Expr) bool {
	column, ok := value.(*expr.Column)
	return ok && columnSet(n.Right).Has(column.ID) && o.rejectsNulls(n.Conditions, []*expr.Column{column})
}
