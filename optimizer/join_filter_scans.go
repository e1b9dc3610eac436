package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// filterScans returns the tree with a join filter on each scan that feeds a column, or the tree itself.
// The filter goes down only through nodes where dropping a scan's row affects just the output rows
// that have the same value in the column, or NULL there. The join drops those anyway.
func filterScans(node plan.Node, id int32, column *expr.Column) plan.Node {
	return filtering{id: id, shared: map[int32][]int{}}.into(node, column)
}

// filtering is the state of placing one join filter.
type filtering struct {
	id int32
	// shared has, for each CTE, an entry for each scan of it that the filter has reached: the position
	// of the filtered column in the CTE's definition.
	shared map[int32][]int
}

func (f filtering) into(node plan.Node, value expr.Expr) plan.Node {
	column, ok := value.(*expr.Column)
	if !ok || !rewrite.ColumnSet(node).Has(column.ID) {
		return node
	}
	below := func(value expr.Expr) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return f.into(input, value) })
	}
	switch n := node.(type) {
	case *plan.Scan:
		c := *n
		c.JoinFilters = append(slices.Clip(n.JoinFilters), plan.JoinFilterUse{ID: f.id, Column: column})
		return &c
	case *plan.Filter, *plan.Sort, *plan.Expand:
		return below(column)
	case *plan.Project:
		return below(n.Outputs.Definitions()[column.ID])
	case *plan.Aggregate:
		return below(n.Keys.Definitions()[column.ID])
	case *plan.Window:
		if expr.Index(n.PartitionBy, column) >= 0 {
			return below(column)
		}
	case *plan.Union:
		return n.MapBranches(func(input plan.Node, own map[expr.ColumnID]expr.Expr) plan.Node {
			return f.into(input, own[column.ID])
		})
	case *plan.Limit:
		if n.Hides {
			return probed(n, f.into(n.Input, column))
		}
	case *plan.CTEScan:
		f.shared[n.ID] = append(f.shared[n.ID], n.Sources[expr.Index(plan.Exprs(n.Outputs), column)])
	case *plan.With:
		return f.intoWith(n, column)
	case *plan.Join:
		return f.intoJoin(n, column)
	}
	return node
}

// intoWith also filters the definition, if the filter reaches every use of it at the same column.
func (f filtering) intoWith(n *plan.With, column *expr.Column) plan.Node {
	definition, body := n.Definition.Input, f.into(n.Body, column)
	if reached := f.shared[n.ID]; !n.Materialize && len(reached) == len(scansOf(n)) && len(slices.Compact(reached)) == 1 {
		definition = f.into(definition, n.Definition.Outputs[reached[0]])
	}
	if definition == n.Definition.Input && body == n.Body {
		return n
	}
	return plan.WithInputs(n, definition, body)
}

func (f filtering) intoJoin(n *plan.Join, column *expr.Column) plan.Node {
	if n.Dependent || n.Kind == plan.Full || n.Kind != plan.Inner && !rewrite.ColumnSet(n.Left).Has(column.ID) {
		return n
	}
	// If the column is a key of this join, the same filter applies to the key on the other side.
	var left, right expr.Expr = column, column
	for _, key := range n.Keys {
		if interchangeable(key.Left, key.Right) && (expr.Equal(key.Left, column) || expr.Equal(key.Right, column)) {
			left, right = key.Left, key.Right
		}
	}
	if filteredLeft, filteredRight := f.into(n.Left, left), f.into(n.Right, right); filteredLeft != n.Left || filteredRight != n.Right {
		return plan.WithInputs(n, filteredLeft, filteredRight)
	}
	return n
}

// sinkWith moves a With down to the lowest node that has all its uses, so that the filters of the
// joins above can reach its definition. It does not move into an input that runs more than once.
func sinkWith(node plan.Node) plan.Node {
	n, ok := node.(*plan.With)
	if !ok || n.Materialize {
		return node
	}
	uses := func(input plan.Node) bool { return scansOf(&plan.With{ID: n.ID, Body: input}) != nil }
	inputs := plan.Inputs(n.Body)
	i := slices.IndexFunc(inputs, uses)
	join, isJoin := n.Body.(*plan.Join)
	_, isRecursive := n.Body.(*plan.Recursive)
	if i < 0 || slices.ContainsFunc(inputs[i+1:], uses) || i > 0 && (isRecursive || isJoin && join.Dependent) {
		return node
	}
	inputs[i] = sinkWith(plan.WithInputs(n, n.Definition.Input, inputs[i]))
	return plan.WithInputs(n.Body, inputs...)
}
