package optimizer

import (
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// inlineCTE writes a CTE's definition in place of its uses, so that filters and boundaries reach
// it. One that is used twice stays shared, unless it only filters and projects one table.
func (o *optimizer) inlineCTE(node plan.Node) plan.Node {
	n, ok := node.(*plan.With)
	if !ok {
		return node
	}
	uses := len(scansOf(n))
	if uses == 0 {
		return n.Body
	}
	if n.Materialize || plan.IsVolatile(n.Definition.Input) || uses > 1 && !n.Inline && !isFilteredScan(n.Definition.Input) {
		return n
	}
	return o.inlined(n)
}

// inlineForExtremes also inlines a CTE if all its uses but one only ask for a min or a max, which a boundary finds in a few
// files. The remaining use is often compared with that value, and can then be pruned by it:
//
//	WITH days AS (SELECT ts::date AS day, count(*) FROM t GROUP BY 1) SELECT * FROM days WHERE day = (SELECT max(day) FROM days)
func (o *optimizer) inlineForExtremes(node plan.Node) plan.Node {
	n, ok := node.(*plan.With)
	if !ok || n.Materialize || !rewrite.IsRepeatable(n.Definition.Input) {
		return node
	}
	fullUses := len(scansOf(n))
	plan.Walk(n.Body, func(node plan.Node) {
		if aggregate, ok := node.(*plan.Aggregate); ok && o.isQuickExtremeOf(n, aggregate) {
			fullUses--
		}
	})
	if fullUses > 1 || fullUses == len(scansOf(n)) {
		return n
	}
	return o.pushDownAll(o.inlined(n))
}

// isQuickExtremeOf reports whether an aggregate is one min or max of a CTE's rows, and follows the layout of its table.
func (o *optimizer) isQuickExtremeOf(with *plan.With, n *plan.Aggregate) bool {
	rows, key := firstRowsOf(n)
	if project, ok := rows.(*plan.Project); ok {
		rows, key = project.Input, expr.Substitute(key, project.Outputs.Definitions())
	}
	scan, ok := rows.(*plan.CTEScan)
	return ok && scan.ID == with.ID && o.followsLayout(with.Definition.Input, inDefinition(with, scan, key))
}

// inDefinition returns a value of the columns of a CTE's use, over the columns of its definition.
func inDefinition(with *plan.With, use *plan.CTEScan, value expr.Expr) expr.Expr {
	return expr.Substitute(value, plan.Rename(use.Outputs, with.Definition.Sources(use)).Definitions())
}

func (o *optimizer) inlined(n *plan.With) plan.Node {
	return replaceScans(n, func(scan *plan.CTEScan) plan.Node {
		definition, renamed := plan.Clone(n.Definition.Input, &o.IDs)
		return &plan.Project{Input: definition, Outputs: plan.Rename(scan.Outputs, plan.Renamed(n.Definition.Sources(scan), renamed))}
	})
}

func scansOf(n *plan.With) (scans []*plan.CTEScan) {
	replaceScans(n, func(scan *plan.CTEScan) plan.Node {
		scans = append(scans, scan)
		return scan
	})
	return scans
}

// replaceScans returns the body of n with each use of its definition replaced.
func replaceScans(n *plan.With, replace func(*plan.CTEScan) plan.Node) plan.Node {
	return plan.Transform(n.Body, func(node plan.Node) plan.Node {
		if scan, ok := node.(*plan.CTEScan); ok && scan.ID == n.ID {
			return replace(scan)
		}
		return node
	})
}

// isFilteredScan reports whether a tree is one scan under only filters and projections.
func isFilteredScan(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return isFilteredScan(n.Input)
	case *plan.Filter:
		return isFilteredScan(n.Input)
	case *plan.Limit:
		return n.Hides && isFilteredScan(n.Input)
	}
	_, isScan := n.(*plan.Scan)
	return isScan
}
