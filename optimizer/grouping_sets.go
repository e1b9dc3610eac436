package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// lowerGroupingSets groups once for each set. The input is read once: it is grouped by all the keys
// first where the calls can be merged, and else stored as it is.
//
//	Aggregate ROLLUP (a) sum(x)       With t: Aggregate (a) sum(x)
//	  input                      ⇒      Union
//	                                      Aggregate (a) sum(sum) ← t
//	                                      Aggregate () sum(sum) ← t
func (o *optimizer) lowerGroupingSets(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || n.Sets == nil {
		return node
	}
	shared, levels := plan.Extend(n.Input, n.Keys...), o.inTwoLevels(n.Calls)
	if levels != nil {
		shared = &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: levels.fine}
	}
	// The keys' ids go to the union's outputs, where they may be NULL.
	original := shared.Columns()
	shared, _ = plan.Clone(shared, &o.ids)
	with := &plan.With{ID: o.ids.Next(), Name: "grouping_sets", Definition: plan.Branch{Input: shared, Outputs: shared.Columns()}}
	union := &plan.Union{Outputs: n.Columns()}
	for number, set := range n.Sets {
		scan := plan.NewCTEScan(&o.ids, with.ID, with.Name, original)
		renamed := plan.Rename(original, scan.Outputs).Definitions()
		group, row := &plan.Aggregate{Input: scan}, make([]expr.Expr, len(n.Keys))
		for i, key := range n.Keys {
			if row[i] = expr.Null(key.Column.T); slices.Contains(set, i) {
				row[i] = renamed[key.Column.ID]
				group.Keys = append(group.Keys, o.ids.Assign(key.Column.Name, row[i]))
			}
		}
		row = append(append(row, o.callsForSet(n, levels, group, renamed)...), expr.Int(int64(number)))
		outputs := make(plan.Assignments, len(row))
		for i, column := range o.ids.Like(union.Outputs) {
			outputs[i] = plan.Assignment{Column: column, Expr: row[i]}
		}
		union.Branches = append(union.Branches, plan.Branch{Input: &plan.Project{Input: group, Outputs: outputs}, Outputs: outputs.Columns()})
	}
	with.Body = union
	return with
}

// callsForSet gives one set's grouping its calls, and returns the value of each of n's.
func (o *optimizer) callsForSet(n *plan.Aggregate, levels *twoLevels, group *plan.Aggregate, renamed map[expr.ColumnID]expr.Expr) (values []expr.Expr) {
	if levels != nil {
		group.Calls, values = o.coarse(levels, renamed)
		return values
	}
	for _, call := range n.Calls {
		call = call.Map(func(e expr.Expr) expr.Expr { return expr.Substitute(e, renamed) })
		call.Column = o.ids.NewColumn(call.Column.Name, call.Column.T)
		group.Calls, values = append(group.Calls, call), append(values, call.Column)
	}
	return values
}
