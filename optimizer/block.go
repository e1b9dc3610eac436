package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// block is the form in which a query and a Reflection's definition are compared: an optional
// grouping over a filtered product of relations, whatever order they were joined in.
type block struct {
	// relations are scans without their filters, or trees that are not looked into.
	relations []relation
	flattened
	// grouping, if set, has its expressions over the relations' columns.
	grouping *plan.Aggregate
}

type relation struct {
	node plan.Node
	// attach is set for the right side of an outer, semi, anti or mark join, as in a joinGraph.
	attach *plan.Join
}

func (o *optimizer) blockOf(node plan.Node) *block {
	b := &block{flattened: newFlattened()}
	grouping, grouped := node.(*plan.Aggregate)
	if !grouped {
		o.addToBlock(b, node)
		return b
	}
	o.addToBlock(b, grouping.Input)
	b.grouping = plan.MapExprs(grouping, b.value).(*plan.Aggregate)
	return b
}

func (o *optimizer) addToBlock(b *block, node plan.Node) {
	if !canFlatten(node) {
		b.relations = append(b.relations, relation{node: node})
		return
	}
	switch n := node.(type) {
	case *plan.Scan:
		b.relations, b.conditions = append(b.relations, relation{node: unfiltered(n)}), append(b.conditions, n.Filter...)
	case *plan.Filter, *plan.Project:
		o.addToBlock(b, plan.Inputs(n)[0])
		o.flatten(&b.flattened, n)
	case *plan.Join:
		if o.addToBlock(b, n.Left); n.Kind == plan.Inner {
			o.addToBlock(b, n.Right)
			o.flatten(&b.flattened, n)
			return
		}
		join := *plan.MapExprs(n, b.value).(*plan.Join)
		if scan, ok := n.Right.(*plan.Scan); ok {
			// What was only inferred from the left side is no part of what the join means.
			derived := inferred(b.conditions, join.Conditions, expr.Columns(join.Conditions...).Minus(columnSet(scan)), columnSet(scan))
			own, _ := split(scan.Filter, func(e expr.Expr) bool { return expr.Index(derived, e) < 0 })
			join.Right, join.Conditions = unfiltered(scan), slices.Concat(own, join.Conditions)
		}
		b.relations = append(b.relations, relation{node: join.Right, attach: &join})
	}
}

func unfiltered(n *plan.Scan) *plan.Scan {
	c := *n
	c.Filter, c.Output = nil, len(n.Reads)
	return &c
}

// joinedTo returns first joined with the relations, with no condition but those of the attachments.
func joinedTo(first plan.Node, relations []relation) plan.Node {
	inner, attached := split(relations, func(r relation) bool { return r.attach == nil })
	for _, r := range inner {
		first = &plan.Join{Kind: plan.Inner, Left: first, Right: r.node}
	}
	for _, r := range attached {
		first = plan.WithInputs(r.attach, first, r.node)
	}
	return first
}
