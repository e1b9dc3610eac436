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
		// A subquery tests only the rows that match an outer one.
		subquery := (n.Kind == plan.Single || n.Kind == plan.Mark) && slices.ContainsFunc(n.Conditions, func(e expr.Expr) bool {
			_, isKey := plan.KeyOf(e, left, right)
			return isKey
		})
		toRight, n.Conditions = split(n.Conditions, func(e expr.Expr) bool { return movable(left)(e) && (!subquery || !isPartial(e)) })
		toRight = addTerms(toRight, implied(n.Conditions, right)...)
		known := slices.Concat(toLeft, facts(n.Left), toRight, facts(n.Right))
		if toRight = addTerms(toRight, inferred(known, n.Conditions, left, right)...); n.Kind == plan.Inner || n.Kind == plan.Semi {
			toLeft = addTerms(toLeft, inferred(known, n.Conditions, right, left)...)
		}
	}
	if (n.Kind == plan.Inner || n.Kind == plan.Semi) && plan.Contains(n.Left, isLeftJoin) {
		n.Left = o.dropPadding(n.Left, n.Conditions)
	}
	if n.Kind != plan.Full && !n.Dependent && plan.Contains(n.Right, isLeftJoin) {
		n.Right = o.dropPadding(n.Right, n.Conditions)
	}
	n.Left, n.Right = o.pushDown(n.Left, toLeft), o.pushDown(n.Right, toRight)
	return plan.Where(&n, above...)
}

func isLeftJoin(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	return ok && join.Kind == plan.Left
}

// dropPadding makes inner joins of the left joins in a tree whose padded rows would all fail the
// conditions of a join above it.
//
//	Inner r.k = d.k                   Inner r.k = d.k
//	  Left l, r                 ⇒       Inner l, r
//	  d                                 d
func (o *optimizer) dropPadding(node plan.Node, conditions []expr.Expr) plan.Node {
	switch n := node.(type) {
	case *plan.Filter:
	case *plan.Project:
		renames, _ := split(n.Outputs, func(a plan.Assignment) bool { return isLeaf(a.Expr) })
		conditions = o.rewritten(conditions, plan.Assignments(renames).Definitions())
	case *plan.Join:
		c := *n
		if n.Kind == plan.Full || n.Dependent {
			return node
		} else if n.Kind == plan.Left && slices.ContainsFunc(conditions, reads(columnSet(n.Right))) && o.rejectsNulls(conditions, n.Right.Columns()) {
			c.Kind = plan.Inner
		}
		if c.Left = o.dropPadding(n.Left, conditions); c.Kind == plan.Inner {
			c.Right = o.dropPadding(n.Right, conditions)
		}
		return &c
	default:
		return node
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return o.dropPadding(input, conditions) })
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
