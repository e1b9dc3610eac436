package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/plan"
)

// placeJoinFilters hands the build side's key values to the scans under the probe side, where a
// probe row with no match is dropped anyway.
//
//	Inner o.customer = c.id           Inner o.customer = c.id → #1
//	  probe: Scan o             ⇒       probe: Scan o, customer ← #1
//	  build: Scan c                     build: Scan c
func (o *optimizer) placeJoinFilters(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Dependent || n.Kind == plan.Full || !n.BuildLeft && n.Kind != plan.Inner && n.Kind != plan.Semi {
		return node
	}
	c := *n
	c.Keys = slices.Clone(n.Keys)
	probe := &c.Left
	if n.BuildLeft {
		probe = &c.Right
	}
	for i, key := range n.Keys {
		probeKey, buildKey := key.Sides(n.BuildLeft)
		column, isColumn := probeKey.(*expr.Column)
		if !isColumn || key.NullsMatch || !interchangeable(column, buildKey) {
			continue
		}
		id := o.ids.Next()
		if filtered := filterScans(*probe, plan.JoinFilterUse{ID: id, Column: column}); filtered != *probe {
			*probe, c.Keys[i].Filter = filtered, id
		}
	}
	for _, condition := range n.Conditions {
		if column, bound := boundOf(condition, columnSet(*probe)); column != nil {
			bound.Filter = o.ids.Next()
			if filtered := filterScans(*probe, plan.JoinFilterUse{ID: bound.Filter, Column: column}); filtered != *probe {
				*probe, c.Bounds = filtered, append(c.Bounds, bound)
			}
		}
	}
	return &c
}

// boundOf returns the probe column that a condition orders against the build side, or nil.
func boundOf(condition expr.Expr, probe expr.ColumnSet) (*expr.Column, plan.JoinBound) {
	e, ok := condition.(*expr.Compare)
	if !ok || e.Op == function.Equal || e.Op == function.NotEqual {
		return nil, plan.JoinBound{}
	}
	if reads(probe)(e.Right) {
		e = &expr.Compare{Op: expr.Mirror(e.Op), Left: e.Right, Right: e.Left}
	}
	column, ok := e.Left.(*expr.Column)
	if !ok || !probe.Has(column.ID) || !movable(probe)(e.Right) || !interchangeable(column, e.Right) {
		return nil, plan.JoinBound{}
	}
	return column, plan.JoinBound{Op: e.Op, Build: e.Right}
}

// interchangeable reports whether values of one expression can stand as constants of the other's type.
func interchangeable(a, b expr.Expr) bool {
	return a.Type().Kind == b.Type().Kind || a.Type().IsInteger() && b.Type().IsInteger()
}

// filterScans returns the tree with the filter on each scan that feeds its column, or the tree itself.
// Dropping a scan's row must drop only rows of the tree that have its value there, or NULL.
func filterScans(node plan.Node, use plan.JoinFilterUse) plan.Node {
	into := func(input plan.Node, value expr.Expr) plan.Node {
		if column, ok := value.(*expr.Column); ok && columnSet(input).Has(column.ID) {
			return filterScans(input, plan.JoinFilterUse{ID: use.ID, Column: column})
		}
		return input
	}
	below := func(value expr.Expr) plan.Node {
		return plan.MapInputs(node, func(input plan.Node) plan.Node { return into(input, value) })
	}
	switch n := node.(type) {
	case *plan.Scan:
		c := *n
		c.JoinFilters = append(slices.Clip(n.JoinFilters), use)
		return &c
	case *plan.Filter, *plan.Sort, *plan.Expand:
		return below(use.Column)
	case *plan.Project:
		return below(n.Outputs.Definitions()[use.Column.ID])
	case *plan.Aggregate:
		return below(n.Keys.Definitions()[use.Column.ID])
	case *plan.Window:
		if expr.Index(n.PartitionBy, use.Column) >= 0 {
			return below(use.Column)
		}
	case *plan.Union:
		position, branches := expr.Index(plan.Exprs(n.Outputs), use.Column), n.Branches
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			value := branches[0].Outputs[position]
			branches = branches[1:]
			return into(input, value)
		})
	case *plan.Join:
		fromLeft := columnSet(n.Left).Has(use.Column.ID)
		if n.Dependent || n.Kind == plan.Full || !fromLeft && n.Kind != plan.Inner {
			break
		}
		// Through a key, the other side's rows for the dropped values are not needed either.
		var left, right expr.Expr = use.Column, use.Column
		for _, key := range n.Keys {
			if interchangeable(key.Left, key.Right) && (expr.Equal(key.Left, use.Column) || expr.Equal(key.Right, use.Column)) {
				left, right = key.Left, key.Right
			}
		}
		if filteredLeft, filteredRight := into(n.Left, left), into(n.Right, right); filteredLeft != n.Left || filteredRight != n.Right {
			return plan.WithInputs(n, filteredLeft, filteredRight)
		}
	}
	return node
}
