package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// implied returns what the disjunctions among the conditions demand of some columns alone.
//
//	(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)   ⇒   a.x IN (1, 3)
func implied(conditions []expr.Expr, columns expr.ColumnSet) (result []expr.Expr) {
	for _, condition := range conditions {
		if or, ok := condition.(*expr.Or); ok {
			demands := expr.Map(or.Args, func(term expr.Expr) expr.Expr {
				own, others := split(expr.Conjuncts(term), func(e expr.Expr) bool { return isHarmless(e) && expr.Columns(e).SubsetOf(columns) })
				return expr.AllOf(append(own, implied(others, columns)...)...)
			})
			result = append(result, expr.Conjuncts(simplifyOr(demands, nil))...)
		}
	}
	return result
}

// manyTerms is the fewest terms of a disjunction for which a test that comes before it pays.
const manyTerms = 8

// listsImplied returns the lists of values that long disjunctions demand of single columns. They
// spare most rows the disjunction itself.
//
//	(a, b) IN ((1, 2), (3, 4), ...)   ⇒   a IN (1, 3, ...), b IN (2, 4, ...)
func listsImplied(conditions []expr.Expr) (lists []expr.Expr) {
	for _, condition := range conditions {
		if or, ok := condition.(*expr.Or); ok && len(or.Args) >= manyTerms {
			for id := range expr.Columns(or.Args[0]).All() {
				own, _ := split(implied([]expr.Expr{or}, expr.Columns(&expr.Column{ID: id})), func(e expr.Expr) bool { return boundedColumn(e) != nil })
				lists = append(lists, own...)
			}
		}
	}
	return lists
}

// facts returns conditions that every row of a tree passes. Some may read columns that it hides.
func facts(node plan.Node) []expr.Expr {
	switch n := node.(type) {
	case *plan.Scan:
		return n.Filter
	case *plan.Filter:
		return slices.Concat(n.Conditions, facts(n.Input))
	case *plan.Project:
		return slices.Concat(copies(n.Outputs), facts(n.Input))
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return slices.Concat(copies(n.Keys), facts(n.Input))
		}
	case *plan.Sort, *plan.Limit, *plan.Window:
		return facts(plan.Inputs(n)[0])
	case *plan.Join:
		if n.Kind == plan.Inner {
			return slices.Concat(n.Conditions, facts(n.Left), facts(n.Right))
		} else if n.Kind != plan.Full {
			return facts(n.Left)
		}
	}
	return nil
}

func copies(list plan.Assignments) (equalities []expr.Expr) {
	for _, a := range list {
		if _, isColumn := a.Expr.(*expr.Column); isColumn && !a.PassesThrough() {
			equalities = append(equalities, &expr.NotDistinct{Left: a.Column, Right: a.Expr})
		}
	}
	return equalities
}

// equatedColumns returns the two sides of a condition that equates two columns.
func equatedColumns(condition expr.Expr) (a, b *expr.Column, ok bool) {
	switch e := condition.(type) {
	case *expr.Compare:
		if !e.IsEquality() {
			return nil, nil, false
		}
	case *expr.NotDistinct:
	default:
		return nil, nil, false
	}
	sides := expr.Children(condition)
	a, _ = sides[0].(*expr.Column)
	b, _ = sides[1].(*expr.Column)
	return a, b, a != nil && b != nil
}

// boundedColumn returns the column that a condition compares with constants, or nil. Such a
// condition cannot tell equal values apart, as a cast to text could.
func boundedColumn(condition expr.Expr) (column *expr.Column) {
	switch e := condition.(type) {
	case *expr.Compare:
		if isConstant(e.Right) {
			column, _ = e.Left.(*expr.Column)
		}
	case *expr.In:
		column, _ = e.Arg.(*expr.Column)
	}
	return column
}

// bounds returns a test for the conditions that compare a column with constants.
func bounds(column *expr.Column) func(expr.Expr) bool {
	return func(condition expr.Expr) bool {
		bounded := boundedColumn(condition)
		return bounded != nil && bounded.ID == column.ID
	}
}

// inferred carries known bounds across a join's equalities, from one side to the other.
//
//	l.k > 5, l.k = r.k   ⇒   r.k > 5
func inferred(known, conditions []expr.Expr, from, to expr.ColumnSet) (result []expr.Expr) {
	for _, condition := range conditions {
		source, target, ok := equatedColumns(condition)
		if ok && to.Has(source.ID) {
			source, target = target, source
		}
		if !ok || !from.Has(source.ID) || !to.Has(target.ID) {
			continue
		}
		equal := equalTo(source, known)
		for _, fact := range known {
			if column := boundedColumn(fact); column != nil && equal.Has(column.ID) {
				result = append(result, expr.Substitute(fact, map[expr.ColumnID]expr.Expr{column.ID: target}))
			}
		}
	}
	return result
}

// equalTo returns a column and those that the conditions make equal to it.
func equalTo(column *expr.Column, conditions []expr.Expr) expr.ColumnSet {
	equal := expr.Columns(column)
	for size := 0; size != equal.Len(); {
		size = equal.Len()
		for _, condition := range conditions {
			if a, b, ok := equatedColumns(condition); ok && (equal.Has(a.ID) || equal.Has(b.ID)) {
				equal.Add(a.ID)
				equal.Add(b.ID)
			}
		}
	}
	return equal
}
