package rewrite

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// FinishJoin moves a join's equalities into its Keys, which makes it a hash join. It modifies n. If the join
// only asks whether the right side has any row, as an uncorrelated EXISTS does, that side gets a LIMIT 1.
func FinishJoin(n *plan.Join) *plan.Join {
	n.Keys, n.Conditions = SplitKeys(n)
	if keys := n.TestKeys(); keys != nil && len(n.Conditions) > 0 && expr.CanFail(n.Test) {
		terms := make([]expr.Expr, len(keys))
		for i, key := range keys {
			terms[i] = guardedKey(n, key, n.Conditions).Condition()
		}
		n.Test = expr.AllOf(terms...)
	}
	if !n.Kind.OutputsRight() && !slices.ContainsFunc(plan.OwnExprs(n), Reads(ColumnSet(n.Right))) {
		n.Right = firstRows(n.Right, 1)
		n.BuildLeft = false
	}
	return n
}

// SplitKeys returns the equalities between a join's inputs, and its other conditions.
func SplitKeys(n *plan.Join) (keys []plan.JoinKey, rest []expr.Expr) {
	left := ColumnSet(n.Left)
	right := ColumnSet(n.Right)
	for _, condition := range n.AllConditions() {
		key, ok := plan.KeyOf(condition, left, right)
		if !ok || n.Kind == plan.Single && expr.CanFail(condition) && !All(rest, Movable(right)) {
			rest = append(rest, condition)
		} else {
			keys = append(keys, guardedKey(n, key, rest))
		}
	}
	return keys, rest
}

// HasKey reports whether some condition equates a value of the left columns with one of the right.
func HasKey(conditions []expr.Expr, left, right expr.ColumnSet) bool {
	return slices.ContainsFunc(conditions, func(e expr.Expr) bool {
		_, isKey := plan.KeyOf(e, left, right)
		return isKey
	})
}

// guardedKey makes a key NULL for the left rows that earlier conditions reject. A key is computed for every
// row, so in l.n <> 0 AND 1 / l.n = r.k it would otherwise divide by zero.
func guardedKey(n *plan.Join, key plan.JoinKey, earlier []expr.Expr) plan.JoinKey {
	if len(earlier) > 0 && expr.CanFail(key.Left) {
		guards, _ := Split(earlier, Movable(ColumnSet(n.Right)))
		key.Left = expr.Guarded(guards, key.Left, expr.Null(key.Left.Type()))
	}
	return key
}

// HasJoin reports whether a tree has a join.
func HasJoin(root plan.Node) (found bool) {
	plan.Walk(root, func(node plan.Node) {
		_, isJoin := node.(*plan.Join)
		found = found || isJoin
	})
	return found
}
