package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// block is the form in which a query and a Reflection's definition are compared: an optional
// grouping over a filtered product of relations, whatever order they were joined in.
type block struct {
	// relations are scans without their filters, or trees that are not looked into.
	relations []relation
	rewrite.Flattened
	// grouping, if set, has its expressions over the relations' columns.
	grouping *plan.Aggregate
}

type relation struct {
	node plan.Node
	// attach is set for the right side of an outer, semi, anti or mark join, and is that join.
	attach *plan.Join
}

// scan returns nil unless the relation is a table.
func (r relation) scan() *plan.Scan {
	scan, _ := r.node.(*plan.Scan)
	return scan
}

func (p *planner) blockOf(node plan.Node) *block {
	b := &block{Flattened: rewrite.NewFlattened()}
	grouping, grouped := node.(*plan.Aggregate)
	if !grouped {
		p.addToBlock(b, node)
		return b
	}
	p.addToBlock(b, grouping.Input)
	b.grouping = plan.MapExprs(grouping, b.Value).(*plan.Aggregate)
	return b
}

func (p *planner) addToBlock(b *block, node plan.Node) {
	if !rewrite.CanFlatten(node) {
		b.relations = append(b.relations, relation{node: node})
		return
	}
	switch n := node.(type) {
	case *plan.Scan:
		b.relations = append(b.relations, relation{node: unfiltered(n)})
		b.Conditions = append(b.Conditions, n.Filter...)
	case *plan.Filter, *plan.Project:
		p.addToBlock(b, plan.Inputs(n)[0])
		p.Flatten(&b.Flattened, n)
	case *plan.Join:
		p.addToBlock(b, n.Left)
		if n.Kind == plan.Inner {
			p.addToBlock(b, n.Right)
			p.Flatten(&b.Flattened, n)
			return
		}
		right := p.withoutRenames(b, n.Right)
		join := *plan.MapExprs(n, b.Value).(*plan.Join)
		join.Right = right
		if scan, ok := right.(*plan.Scan); ok {
			// What was only inferred from the left side is no part of what the join means.
			derived := rewrite.InferredBounds(
				b.Conditions,
				join.Conditions,
				expr.Columns(join.Conditions...).Minus(rewrite.ColumnSet(scan)),
				rewrite.ColumnSet(scan),
			)
			own, _ := rewrite.Split(scan.Filter, func(e expr.Expr) bool { return expr.Index(derived, e) < 0 })
			join.Right, join.Conditions = unfiltered(scan), slices.Concat(own, join.Conditions)
		}
		b.relations = append(b.relations, relation{node: join.Right, attach: &join})
	}
}

// withoutRenames returns a tree without the projections at its top that only pick columns, and adds those to the block.
func (p *planner) withoutRenames(b *block, node plan.Node) plan.Node {
	project, ok := node.(*plan.Project)
	if !ok || p.keepsRenames ||
		!rewrite.All(project.Outputs.Exprs(), func(e expr.Expr) bool { return expr.IsLeaf(e) && !rewrite.IsConstant(e) }) {
		return node
	}
	input := p.withoutRenames(b, project.Input)
	p.Flatten(&b.Flattened, project)
	return input
}

func unfiltered(n *plan.Scan) *plan.Scan {
	c := *n
	c.Filter = nil
	c.Output = len(n.Reads)
	return &c
}

// joinedTo returns first joined with the relations, with no condition but those of the attachments.
func joinedTo(first plan.Node, relations []relation) plan.Node {
	inner, attached := rewrite.Split(relations, func(r relation) bool { return r.attach == nil })
	for _, r := range inner {
		first = &plan.Join{Kind: plan.Inner, Left: first, Right: r.node}
	}
	for _, r := range attached {
		first = plan.WithInputs(r.attach, first, r.node)
	}
	return first
}
