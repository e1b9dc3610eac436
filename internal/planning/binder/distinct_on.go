package binder

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// firstOfEach plans DISTINCT ON: of the rows that agree on the targets in on, it keeps the first in the given order.
func (b *Binder) firstOfEach(input plan.Node, columns []*expr.Column, on []int, order []expr.SortKey) plan.Node {
	var partition []expr.Expr
	for _, i := range on {
		partition = append(partition, columns[i])
	}
	within := slices.DeleteFunc(slices.Clone(order), func(key expr.SortKey) bool { return expr.Index(partition, key.Expr) >= 0 })
	numbered, number := b.rowNumbers(input, partition, within)
	return plan.Where(numbered, expr.Equals(number, expr.Int(1)))
}

// keyTargets lists the targets that ORDER BY or DISTINCT ON uses.
func keyTargets(order []orderTerm, on []int) []int {
	targets := slices.Clone(on)
	for _, term := range order {
		targets = append(targets, term.target)
	}
	return slices.Compact(slices.Sorted(slices.Values(targets)))
}

// expandsLast reports whether the list's set-returning calls run after DISTINCT ON has picked its rows.
// In PostgreSQL they do if there is an ORDER BY, and none of its keys or those of DISTINCT ON uses one.
func (list *selection) expandsLast(order []orderTerm, on []int) bool {
	var expanded expr.ColumnSet
	sets := list.site.scope.level.sets
	for _, call := range slices.Concat(sets...) {
		expanded.Add(call.Outputs[0].ID)
	}
	return len(sets) > 0 && len(order) > 0 && !slices.ContainsFunc(keyTargets(order, on), func(i int) bool {
		return expr.Columns(list.targets[i].value).Intersects(expanded)
	})
}

// firstOfEachInput plans DISTINCT ON before the select list is computed. It computes the keys itself, and records their
// columns in the targets so that they are not computed again.
func (b *Binder) firstOfEachInput(input plan.Node, list *selection, regroup *regrouping, on []int, order []orderTerm) plan.Node {
	var keys plan.Assignments
	columns := make([]*expr.Column, len(list.targets))
	for _, i := range keyTargets(order, on) {
		t := &list.targets[i]
		if t.computed == nil {
			t.computed = b.ids.NewColumn(t.name, t.value.Type())
			keys = append(keys, plan.Assignment{Column: t.computed, Expr: regroup.expr(t.value)})
		}
		columns[i] = t.computed
	}
	return b.firstOfEach(plan.Extend(input, keys...), columns, on, b.keysOver(columns, order))
}
