package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// pruner removes the columns that nothing needs, and whatever only served to compute them.
type pruner struct {
	*optimizer
	// exact is set for the last pass, after which no operator that stores rows is given a spare column.
	exact bool
}

// pruneColumns returns a tree that still has the needed columns, and may have lost any other.
func (o *optimizer) pruneColumns(n plan.Node, needed expr.ColumnSet) plan.Node {
	return pruner{optimizer: o}.prune(n, needed)
}

// pruneColumnsExactly is the last pruning. It also adds projections, so that no operator copies a column that nothing reads.
func (o *optimizer) pruneColumnsExactly(n plan.Node, needed expr.ColumnSet) plan.Node {
	return pruner{optimizer: o, exact: true}.prune(n, needed)
}

func (p pruner) prune(node plan.Node, needed expr.ColumnSet) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		return pruneScan(n, needed)
	case *plan.Values:
		positions := positionsOf(n.Outputs, needed)
		values := &plan.Values{Outputs: rewrite.Pick(n.Outputs, positions), Rows: make([][]expr.Expr, len(n.Rows))}
		for i, row := range n.Rows {
			values.Rows[i] = rewrite.Pick(row, positions)
		}
		return values
	case *plan.CTEScan:
		positions := positionsOf(n.Outputs, needed)
		return &plan.CTEScan{ID: n.ID, Name: n.Name, Outputs: rewrite.Pick(n.Outputs, positions), Sources: rewrite.Pick(n.Sources, positions)}
	case *plan.Project:
		return p.project(n, needed)
	case *plan.Union:
		positions := positionsOf(n.Outputs, needed)
		union := &plan.Union{Outputs: rewrite.Pick(n.Outputs, positions)}
		for _, branch := range n.Branches {
			union.Branches = append(union.Branches, p.branch(branch.Input, rewrite.Pick(branch.Outputs, positions)))
		}
		return union
	case *plan.Recursive:
		c := *n
		c.Anchor, c.Step = p.branch(n.Anchor.Input, n.Anchor.Outputs), p.branch(n.Step.Input, n.Step.Outputs)
		return &c
	case *plan.With:
		return p.with(n, needed)
	case *plan.Join:
		return p.join(n, needed)
	case *plan.Aggregate:
		c := *n
		if c.Known == nil {
			c.Calls, _ = rewrite.Split(n.Calls, func(call plan.AggregateCall) bool { return needed.Has(call.Column.ID) })
		}
		c.Input = p.prune(n.Input, expr.Columns(plan.OwnExprs(&c)...))
		return &c
	case *plan.Window:
		c := *n
		c.Calls, _ = rewrite.Split(n.Calls, func(call plan.WindowCall) bool { return needed.Has(call.Column.ID) })
		if c.Calls == nil {
			return p.prune(n.Input, needed)
		}
		node = &c
	case *plan.Expand:
		c := *n
		c.Input = p.prune(n.Input, needed.Union(expr.Columns(plan.OwnExprs(n)...)))
		c.Dropped = nil
		if p.exact {
			_, c.Dropped = rewrite.Split(c.Input.Columns(), func(column *expr.Column) bool { return needed.Has(column.ID) })
		}
		return &c
	}
	needed = needed.Union(expr.Columns(plan.OwnExprs(node)...))
	return plan.MapInputs(node, func(input plan.Node) plan.Node {
		switch node.(type) {
		case *plan.Filter, *plan.Limit, *plan.KeyLimit:
			return p.prune(input, needed)
		}
		return p.pruneCopiedInput(input, needed)
	})
}

// pruneCopiedInput prunes the input of an operator that copies whole rows.
func (p pruner) pruneCopiedInput(n plan.Node, needed expr.ColumnSet) plan.Node {
	n = p.prune(n, needed)
	if kept := rewrite.ColumnsIn(n.Columns(), needed); p.exact && len(kept) < len(n.Columns()) {
		return &plan.Project{Input: n, Outputs: plan.Keep(kept)}
	}
	return n
}

func (p pruner) branch(input plan.Node, outputs []*expr.Column) plan.Branch {
	return plan.Branch{Input: p.prune(input, expr.SetOf(outputs)), Outputs: outputs}
}

func positionsOf(columns []*expr.Column, needed expr.ColumnSet) (positions []int) {
	for i, column := range columns {
		if needed.Has(column.ID) {
			positions = append(positions, i)
		}
	}
	return positions
}

func pruneScan(n *plan.Scan, needed expr.ColumnSet) plan.Node {
	c := *n
	tested := expr.Columns(n.Filter...)
	outputs, rest := rewrite.Split(n.Reads, func(read catalog.ScanColumn) bool { return needed.Has(read.ID) })
	rest, _ = rewrite.Split(rest, func(read catalog.ScanColumn) bool { return tested.Has(read.ID) })
	c.Reads = append(outputs, rest...)
	c.Output = len(outputs)
	return &c
}

func (p pruner) project(n *plan.Project, needed expr.ColumnSet) plan.Node {
	var outputs plan.Assignments
	outputs, _ = rewrite.Split(n.Outputs, func(a plan.Assignment) bool { return needed.Has(a.Column.ID) })
	input := p.prune(n.Input, expr.Columns(outputs.Exprs()...))
	if rewrite.All(outputs, plan.Assignment.PassesThrough) {
		return input
	}
	if below, ok := input.(*plan.Project); ok && mergeable(outputs, below.Outputs) {
		definitions := below.Outputs.Definitions()
		for i, output := range outputs {
			outputs[i].Expr = p.Simplify(expr.Substitute(output.Expr, definitions))
		}
		input = below.Input
	}
	return &plan.Project{Input: input, Outputs: outputs}
}

// mergeable reports whether writing the lower expressions into the upper computes none of them twice.
func mergeable(upper, lower plan.Assignments) bool {
	uses := map[expr.ColumnID]int{}
	for _, a := range upper {
		expr.EachColumn(a.Expr, func(c *expr.Column) { uses[c.ID]++ })
	}
	return rewrite.All(lower, func(a plan.Assignment) bool { return uses[a.Column.ID] <= 1 || expr.IsLeaf(a.Expr) })
}

func (p pruner) with(n *plan.With, needed expr.ColumnSet) plan.Node {
	c := *n
	c.Body = p.prune(n.Body, needed)
	scans := scansOf(&c)
	if scans == nil {
		return c.Body
	}
	var used []int
	for _, scan := range scans {
		used = append(used, scan.Sources...)
	}
	slices.Sort(used)
	used = slices.Compact(used)
	c.Definition = p.branch(n.Definition.Input, rewrite.Pick(n.Definition.Outputs, used))
	c.Body = replaceScans(&c, func(scan *plan.CTEScan) plan.Node {
		moved := *scan
		moved.Sources = make([]int, len(scan.Sources))
		for i, source := range scan.Sources {
			moved.Sources[i] = slices.Index(used, source)
		}
		return &moved
	})
	return &c
}

func (p pruner) join(n *plan.Join, needed expr.ColumnSet) plan.Node {
	added := rewrite.ColumnSet(n.Right)
	if n.Kind == plan.Mark {
		added = expr.Columns(n.Mark)
	}
	if !added.Intersects(needed) && (n.Kind == plan.Mark || n.Kind == plan.Single || n.Kind == plan.Left && rewrite.MatchesAtMostOne(n)) {
		return p.prune(n.Left, needed)
	}
	c := *n
	read := needed.Union(expr.Columns(plan.OwnExprs(n)...))
	left, right := p.prune, p.pruneCopiedInput
	if n.BuildLeft {
		left, right = right, left
	}
	c.Right = right(n.Right, read)
	if n.Dependent {
		read = read.Union(plan.OuterColumns(c.Right))
	}
	c.Left = left(n.Left, read)
	c.Outputs = nil
	if p.exact {
		c.Outputs = rewrite.ColumnsIn(c.Columns(), needed)
	}
	return &c
}
