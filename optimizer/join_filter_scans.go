package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// filterScans returns the tree with a join filter on each scan that feeds a value, or the tree itself. At the scan the
// value must be a column, or an expression to which a column's bounds carry over. The filter goes down only through nodes
// where dropping a scan's row affects just the output rows that have the same value, or NULL. The join drops those anyway.
func (o *optimizer) filterScans(node plan.Node, id int32, value expr.Expr) plan.Node {
	return filtering{optimizer: o, id: id, shared: map[int32][]sharedUse{}}.into(node, value)
}

// filtering is the state of placing one join filter.
type filtering struct {
	*optimizer
	id int32
	// shared has, for each CTE, the scans of it that the filter has reached.
	shared map[int32][]sharedUse
}

// sharedUse is a scan of a CTE, and the value of its columns that a filter tests.
type sharedUse struct {
	scan  *plan.CTEScan
	value expr.Expr
}

func (f filtering) into(node plan.Node, value expr.Expr) plan.Node {
	if columns := expr.Columns(value); columns.Len() == 0 || !columns.SubsetOf(rewrite.ColumnSet(node)) || expr.IsVolatile(value) {
		return node
	}
	below := func(value expr.Expr) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return f.into(input, value) })
	}
	switch n := node.(type) {
	case *plan.Scan:
		return f.intoScan(n, value)
	case *plan.Filter, *plan.Sort, *plan.Expand:
		return below(value)
	case *plan.Project:
		return below(expr.Substitute(value, n.Outputs.Definitions()))
	case *plan.Aggregate:
		if expr.Columns(value).SubsetOf(expr.SetOf(n.Keys.Columns())) && isSameForEquals(value) {
			return below(expr.Substitute(value, n.Keys.Definitions()))
		}
	case *plan.Window:
		if expr.Index(n.PartitionBy, value) >= 0 {
			return below(value)
		}
	case *plan.Union:
		return n.MapBranches(func(input plan.Node, own map[expr.ColumnID]expr.Expr) plan.Node {
			return f.into(input, expr.Substitute(value, own))
		})
	case *plan.Limit:
		if n.Hides && f.isDiscreet(value) {
			return probed(n, f.into(n.Input, value))
		}
	case *plan.CTEScan:
		f.shared[n.ID] = append(f.shared[n.ID], sharedUse{scan: n, value: value})
	case *plan.With:
		return f.intoWith(n, value)
	case *plan.Join:
		return f.intoJoin(n, value)
	}
	return node
}

func (f filtering) intoScan(n *plan.Scan, value expr.Expr) plan.Node {
	use := plan.JoinFilterUse{ID: f.id, Column: f.BoundedBy(value)}
	if use.Column == nil {
		return n
	}
	if !expr.IsLeaf(value) {
		use.Value = value
	}
	c := *n
	c.JoinFilters = append(slices.Clip(n.JoinFilters), use)
	return &c
}

// intoWith also filters the definition, if the filter reaches every use of it with the same value.
func (f filtering) intoWith(n *plan.With, value expr.Expr) plan.Node {
	definition, body := n.Definition.Input, f.into(n.Body, value)
	var reached []expr.Expr
	for _, use := range f.shared[n.ID] {
		reached = append(reached, inDefinition(n, use.scan, use.value))
	}
	if !n.Materialize && len(reached) == len(scansOf(n)) && len(slices.CompactFunc(reached, expr.Equal)) == 1 {
		definition = f.into(definition, reached[0])
	}
	if definition == n.Definition.Input && body == n.Body {
		return n
	}
	return plan.WithInputs(n, definition, body)
}

func (f filtering) intoJoin(n *plan.Join, value expr.Expr) plan.Node {
	if n.Dependent || n.Kind == plan.Full || n.Kind != plan.Inner && !expr.Columns(value).SubsetOf(rewrite.ColumnSet(n.Left)) {
		return n
	}
	// If the value is a key of this join, the same filter applies to the key on the other side.
	left, right := value, value
	for _, key := range n.Keys {
		if interchangeable(key.Left, key.Right) && (expr.Equal(key.Left, value) || expr.Equal(key.Right, value)) {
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
