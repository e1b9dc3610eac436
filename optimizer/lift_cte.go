package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/planning/plan"
)

// liftCTEs moves a CTE out of a volatile subquery or recursion, if it reads nothing that changes from one run of that to the
// next. PostgreSQL computes such a CTE once, so every run sees the same random().
//
//	Join (dependent)                  With m: random()
//	  outer                    ⇒        Join (dependent)
//	  With m: random()                    outer
//	    Filter ← m                        Filter ← m
func liftCTEs(node plan.Node) plan.Node {
	join, isJoin := node.(*plan.Join)
	_, isRecursive := node.(*plan.Recursive)
	if isRepeating := isRecursive || isJoin && join.Dependent; !isRepeating || !plan.IsVolatile(node) {
		return node
	}
	var lifted []plan.With
	// staying has the ids of the CTEs above n that are not moved.
	var lift func(n plan.Node, staying []int32) plan.Node
	lift = func(n plan.Node, staying []int32) plan.Node {
		switch n := n.(type) {
		case *plan.Recursive:
			staying = append(slices.Clip(staying), n.ID)
		case *plan.With:
			if plan.OuterColumns(n.Definition.Input).Len() == 0 && !scansAny(n.Definition.Input, staying) {
				lifted = append(lifted, *n)
				return lift(n.Body, staying)
			}
			staying = append(slices.Clip(staying), n.ID)
		}
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return lift(input, staying) })
	}
	node = lift(node, nil)
	for _, with := range slices.Backward(lifted) {
		with.Body = node
		node = &with
	}
	return node
}

func scansAny(root plan.Node, ids []int32) bool {
	return plan.Contains(root, func(n plan.Node) bool {
		scan, isScan := n.(*plan.CTEScan)
		return isScan && slices.Contains(ids, scan.ID)
	})
}
