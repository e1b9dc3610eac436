package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// lowerGroupingSets groups once for each set. The input is read once. Where the calls can be merged,
// it is grouped by all the keys, and each set is rolled up from the smallest that includes it. Else
// it is stored as it is.
//
//	Aggregate ROLLUP (a, b) sum(x)       With t: Aggregate (a, b) sum(x)
//	  input                         ⇒      With u: Aggregate (a) sum(sum) ← t
//	                                         Union t, u, Aggregate () sum(sum) ← u
func (o *optimizer) lowerGroupingSets(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || n.Sets == nil {
		return node
	}
	shared, levels := plan.Extend(n.Input, n.Keys...), o.inTwoLevels(n.Calls)
	if slices.ContainsFunc(plan.OwnExprs(n), reads(expr.Columns(n.SetIndex))) {
		levels = nil
	} else if levels != nil {
		shared = &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: levels.fine}
	}
	// The keys' ids go to the union's outputs, where they may be NULL.
	original := shared.Columns()
	shared, _ = plan.Clone(shared, &o.ids)
	stages := []*stage{o.newStage(n.Keys.Columns(), original, shared)}
	if levels != nil && len(n.Sets) <= maxStages {
		stages = o.addStages(stages, n, levels)
	}
	union := &plan.Union{Outputs: n.Columns()}
	for number, set := range n.Sets {
		keys := at(n.Keys.Columns(), set)
		own := plan.MapExprs(n, substituting(map[expr.ColumnID]expr.Expr{n.SetIndex.ID: expr.Int(int64(number))})).(*plan.Aggregate)
		rows, renamed, values := o.groupSet(smallestStage(stages, keys), keys, own.Calls, levels)
		row := make([]expr.Expr, len(n.Keys))
		for i, key := range n.Keys {
			if row[i] = expr.Null(key.Column.T); slices.Contains(set, i) {
				row[i] = renamed[key.Column.ID]
			}
		}
		outputs := assign(o.ids.Like(union.Outputs), append(append(row, values...), expr.Int(int64(number))))
		union.Branches = append(union.Branches, plan.Branch{Input: &plan.Project{Input: rows, Outputs: outputs}, Outputs: outputs.Columns()})
	}
	node = union
	for _, s := range slices.Backward(stages) {
		s.with.Body, node = node, s.with
	}
	return node
}

// maxStages is the most sets that are rolled up from one another.
const maxStages = 32

// stage is stored rows that sets are computed from.
type stage struct {
	// columns name those of the definition, and keys those of them that it can be grouped by.
	keys, columns []*expr.Column
	with          *plan.With
}

func (o *optimizer) newStage(keys, columns []*expr.Column, rows plan.Node) *stage {
	return &stage{keys, columns, &plan.With{ID: o.ids.Next(), Name: "grouping_sets", Definition: plan.Branch{Input: rows, Outputs: rows.Columns()}}}
}

// read returns a new scan of a stage, and what its columns are called there.
func (o *optimizer) read(s *stage) (plan.Node, map[expr.ColumnID]expr.Expr) {
	scan := plan.NewCTEScan(&o.ids, s.with.ID, s.with.Name, s.columns)
	return scan, plan.Rename(s.columns, scan.Outputs).Definitions()
}

// smallestStage returns the last stage that has the keys.
func smallestStage(stages []*stage, keys []*expr.Column) *stage {
	for _, s := range slices.Backward(stages[1:]) {
		if expr.SetOf(keys).SubsetOf(expr.SetOf(s.keys)) {
			return s
		}
	}
	return stages[0]
}

func (s *stage) isGroupedBy(keys []*expr.Column) bool {
	return expr.SetOf(s.keys).SubsetOf(expr.SetOf(keys))
}

// addStages stores each set that includes another, the largest first.
func (o *optimizer) addStages(stages []*stage, n *plan.Aggregate, levels *twoLevels) []*stage {
	sets := slices.SortedStableFunc(slices.Values(n.Sets), func(a, b []int) int { return len(b) - len(a) })
	for i, set := range sets {
		keys := at(n.Keys.Columns(), set)
		source := smallestStage(stages, keys)
		if source.isGroupedBy(keys) || !slices.ContainsFunc(sets[i+1:], func(smaller []int) bool {
			return all(smaller, func(key int) bool { return slices.Contains(set, key) })
		}) {
			continue
		}
		scan, renamed := o.read(source)
		group := &plan.Aggregate{Input: scan, Keys: plan.Keep(plan.Renamed(keys, renamed))}
		values := group.Keys.Exprs()
		for _, part := range levels.fine {
			values = append(values, o.merged(part, renamed[part.Column.ID], &group.Calls))
		}
		columns := slices.Concat(keys, plan.CallColumns(levels.fine))
		stages = append(stages, o.newStage(keys, columns, &plan.Project{Input: group, Outputs: assign(o.ids.Like(columns), values)}))
	}
	return stages
}

// groupSet returns one set's rows, what its keys are called there, and the value of each call.
func (o *optimizer) groupSet(source *stage, keys []*expr.Column, calls []plan.AggregateCall, levels *twoLevels) (plan.Node, map[expr.ColumnID]expr.Expr, []expr.Expr) {
	scan, renamed := o.read(source)
	var values []expr.Expr
	if levels != nil && source.isGroupedBy(keys) {
		for i, call := range calls {
			values = append(values, assembled(call, plan.Exprs(plan.Renamed(plan.CallColumns(levels.partsOf[i]), renamed))))
		}
		return scan, renamed, values
	}
	group := &plan.Aggregate{Input: scan, Keys: plan.Keep(plan.Renamed(keys, renamed))}
	if levels != nil {
		group.Calls, values = o.coarse(levels, renamed)
		return group, renamed, values
	}
	for _, call := range calls {
		call = call.Map(substituting(renamed))
		call.Column = o.ids.NewColumn(call.Column.Name, call.Column.T)
		group.Calls, values = append(group.Calls, call), append(values, call.Column)
	}
	return group, renamed, values
}
