package joinorder

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// putOffCrossJoins keeps a written order of inner joins, except that a table with no equality to those before it waits
// for the first one that has. It needs no estimate, and returns nil if no table moves.
//
//	Inner s.day = d.id, s.item = i.id        Inner s.item = i.id
//	  Inner                             ⇒      Inner s.day = d.id
//	    d, i                                     d, s
//	  s                                        i
func putOffCrossJoins(n *plan.Join) plan.Node {
	inputs, conditions := chainOf(n)
	all := rewrite.ColumnSet(n)
	joined := inputs[0]
	waiting := inputs[1:]
	hasMoved := false
	for len(waiting) > 0 {
		columns := rewrite.ColumnSet(joined)
		next := max(slices.IndexFunc(waiting, func(input plan.Node) bool {
			return rewrite.HasKey(conditions, columns, rewrite.ColumnSet(input))
		}), 0)
		hasMoved = hasMoved || next > 0
		join := &plan.Join{Kind: plan.Inner, Left: joined, Right: waiting[next]}
		waiting = slices.Delete(waiting, next, next+1)
		absent := all.Minus(rewrite.ColumnSet(join))
		conditions, join.Conditions = rewrite.Split(conditions, rewrite.Reads(absent))
		joined = join
	}
	if !hasMoved {
		return nil
	}
	return &plan.Project{Input: joined, Outputs: plan.Keep(n.Columns())}
}

// chainOf takes apart the inner joins down a tree's left side. Any other node is the one input of its chain.
func chainOf(node plan.Node) (inputs []plan.Node, conditions []expr.Expr) {
	n, isJoin := node.(*plan.Join)
	if !isJoin || n.Kind != plan.Inner || !rewrite.IsReorderable(n) {
		return []plan.Node{node}, nil
	}
	inputs, conditions = chainOf(n.Left)
	return append(inputs, n.Right), append(conditions, n.AllConditions()...)
}
