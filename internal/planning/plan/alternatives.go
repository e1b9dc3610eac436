package plan

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
)

// maxAlternatives is the most terms of an OR that a join looks up. Each needs a hash table of its own.
const maxAlternatives = 16

// Alternatives returns what AlternativesOf finds in the join's conditions.
func (n *Join) Alternatives() [][]JoinKey {
	for _, condition := range n.Conditions {
		if _, isOr := condition.(*expr.Or); !isOr {
			continue
		}
		if found := AlternativesOf(condition, expr.SetOf(n.Left.Columns()), expr.SetOf(n.Right.Columns())); found != nil {
			return found
		}
	}
	return nil
}

// AlternativesOf returns a list of keys for each term of an OR, such that two rows can pass the OR only if they are equal
// on one of the lists. It returns nil if the condition is no OR, or if that would not narrow the search.
//
// A term with no equality can still be looked up by what it asks of each side alone:
//
//	l.a = r.a OR l.a IS NULL   ⇒   [l.a = r.a], [(l.a IS NULL) = true]
func AlternativesOf(condition expr.Expr, left, right expr.ColumnSet) (alternatives [][]JoinKey) {
	or, ok := condition.(*expr.Or)
	if !ok || len(or.Args) > maxAlternatives || expr.IsVolatile(or) {
		return nil
	}
	hasEquality := false
	for _, term := range or.Args {
		var equalities, oneSided []JoinKey
		for _, part := range expr.Conjuncts(term) {
			key, isKey := KeyOf(part, left, right)
			switch read := expr.Columns(part); {
			case isKey:
				equalities = append(equalities, key)
			case read.SubsetOf(left):
				oneSided = append(oneSided, JoinKey{Left: part, Right: expr.True})
			case read.SubsetOf(right):
				oneSided = append(oneSided, JoinKey{Left: expr.True, Right: part})
			}
		}
		hasEquality = hasEquality || equalities != nil
		alternatives = append(alternatives, slices.Concat(equalities, oneSided))
	}
	if !hasEquality || slices.ContainsFunc(alternatives, func(keys []JoinKey) bool { return len(keys) == 0 }) {
		return nil
	}
	return alternatives
}
