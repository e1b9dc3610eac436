package optimizer

import (
	"github.com/pggateway/pggateway/internal/planning/plan"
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
