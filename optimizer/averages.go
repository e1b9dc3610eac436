package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// splitAverages computes each average as a sum and a count, which are divided above the grouping or the window.
func (o *optimizer) splitAverages(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Aggregate:
		return o.splitGroupAverages(n)
	case *plan.Window:
		return o.splitWindowAverages(n)
	}
	return node
}

func (o *optimizer) splitWindowAverages(n *plan.Window) plan.Node {
	c := *n
	c.Calls = nil
	values := plan.Exprs(n.Input.Columns())
	for _, call := range n.Calls {
		parts := o.Parts(call.AggregateCall)
		if len(parts) < 2 {
			c.Calls = append(c.Calls, call)
			values = append(values, call.Column)
			continue
		}
		c.Calls = append(
			c.Calls,
			plan.WindowCall{AggregateCall: parts[0], Frame: call.Frame},
			plan.WindowCall{AggregateCall: parts[1], Frame: call.Frame},
		)
		values = append(values, rewrite.Assemble(call.AggregateCall, plan.Exprs(plan.CallColumns(parts))))
	}
	if len(c.Calls) == len(n.Calls) {
		return n
	}
	return &plan.Project{Input: &c, Outputs: rewrite.Assign(n.Columns(), values)}
}

func (o *optimizer) splitGroupAverages(n *plan.Aggregate) plan.Node {
	c := *n
	values := plan.Exprs(n.Keys.Columns())
	c.Calls = nil
	for _, call := range n.Calls {
		parts := o.Parts(call)
		if len(parts) < 2 {
			c.Calls = append(c.Calls, call)
			values = append(values, call.Column)
			continue
		}
		values = append(values, rewrite.Assemble(call, []expr.Expr{rewrite.AddCall(&c.Calls, parts[0]), rewrite.AddCall(&c.Calls, parts[1])}))
	}
	if slices.EqualFunc(c.Calls, n.Calls, plan.AggregateCall.SameAs) {
		return n
	}
	return &plan.Project{Input: &c, Outputs: rewrite.Assign(n.Columns(), values)}
}
