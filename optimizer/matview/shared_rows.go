package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// maxSharedUses bounds the uses of a CTE that are matched one by one.
const maxSharedUses = 16

// withoutSharedRows returns what replaces a CTE of ungrouped rows and its body, if a grouped Reflection can answer each
// use of it, or else nil. ROLLUP is planned with such a CTE when it has a DISTINCT or an approximate aggregate.
//
//	With t: sales
//	  Union Aggregate (a) ← t, Aggregate () ← t     ⇒     Union Aggregate (a) ← r, Aggregate () ← r
func (p *planner) withoutSharedRows(c *contender, at *site) (body plan.Node, isPartial bool) {
	with, ok := at.node.(*plan.With)
	if !ok || c.Definition.block == nil || c.Definition.block.grouping == nil || !rewrite.CanFlatten(with.Definition.Input) ||
		!rewrite.IsRepeatable(with.Definition.Input) {
		return nil, false
	}
	var copies []plan.Node
	body = plan.Transform(with.Body, func(n plan.Node) plan.Node {
		scan, ok := n.(*plan.CTEScan)
		if !ok || scan.ID != with.ID {
			return n
		}
		rows, renamed := plan.Clone(with.Definition.Input, &p.IDs)
		sources := expr.Map(plan.Exprs(with.Definition.Sources(scan)), rewrite.Substituting(renamed))
		copies = append(copies, &plan.Project{Input: rows, Outputs: rewrite.Assign(scan.Outputs, sources)})
		return copies[len(copies)-1]
	})
	if len(copies) > maxSharedUses {
		return nil, false
	}
	for _, rows := range copies {
		// The sites that hold the copy come in order from the outermost, and only the innermost grouping can match.
		sites := slices.DeleteFunc(p.sitesIn(body, at.needed), func(s *site) bool {
			_, isGrouping := s.node.(*plan.Aggregate)
			return !isGrouping || !plan.Contains(s.node, func(n plan.Node) bool { return n == rows })
		})
		if len(sites) == 0 {
			return nil, false
		}
		m := &matching{planner: p, definition: c.Definition}
		innermost := sites[len(sites)-1]
		replacement := m.replacement(c, innermost)
		if replacement == nil {
			return nil, false
		}
		body = replaceNode(body, innermost.node, replacement)
		isPartial = isPartial || m.isPartial
	}
	return body, isPartial
}
