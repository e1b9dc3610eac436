package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// maxAlternatives is the most terms of a disjunction that is split. Each becomes a join.
const maxAlternatives = 8

// splitDisjunction turns a join with no key, whose condition is a choice of equalities, into a hash
// join for each, where that costs less than trying every pair.
//
//	Inner l.a = r.a OR l.b = r.b   ⇒   Union (Inner l.a = r.a), (Inner l.b = r.b, l.a = r.a IS NOT TRUE)
//	Semi l.a = r.a OR l.b = r.b    ⇒   Filter m1 OR m2 over Mark m1 l.a = r.a, Mark m2 l.b = r.b
func (o *optimizer) splitDisjunction(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Dependent || len(n.Keys) > 0 || n.Kind != plan.Inner && n.Kind.OutputsRight() {
		return node
	}
	at := slices.IndexFunc(n.Conditions, func(e expr.Expr) bool { return isChoiceOfKeys(n, e) })
	if at < 0 || n.TestKeys() != nil || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) {
		return node
	}
	terms := expr.Children(n.Conditions[at])
	copied := n.Right
	if n.Kind == plan.Inner {
		copied = n
	}
	left := o.estimator.Estimate(n.Left)
	right := o.estimator.Estimate(n.Right)
	joins := float64(len(terms))
	total := joins*cost.OfJoin(max(left.Rows, right.Rows), min(left.Rows, right.Rows), 0, true) + (joins-1)*right.Cost
	if n.Kind == plan.Inner {
		total += (joins - 1) * left.Cost
	}
	if total >= left.Rows*right.Rows || !rewrite.IsRepeatable(copied) {
		return node
	}
	alternatives := make([]*plan.Join, len(terms))
	for i, term := range terms {
		c := *n
		c.Conditions = slices.Concat(n.Conditions[:at], expr.Conjuncts(term), n.Conditions[at+1:])
		c.Rows = n.Rows / joins
		if n.Kind == plan.Inner && i > 0 {
			c.Conditions = append(c.Conditions, &expr.Not{Arg: expr.IsTrue(expr.AnyOf(terms[:i]...))})
		}
		c.BuildLeft = n.Test == nil && left.Rows < right.Rows && n.Kind != plan.Inner
		alternatives[i] = &c
	}
	if n.Kind == plan.Inner {
		return o.unionOfJoins(alternatives)
	}
	return o.anyMatch(n, alternatives)
}

func isChoiceOfKeys(n *plan.Join, condition expr.Expr) bool {
	or, ok := condition.(*expr.Or)
	return ok && len(or.Args) <= maxAlternatives && !rewrite.MayFailOnOrdinaryValues(or) && rewrite.All(or.Args, func(term expr.Expr) bool {
		return rewrite.HasKey(expr.Conjuncts(term), rewrite.ColumnSet(n.Left), rewrite.ColumnSet(n.Right))
	})
}

func (o *optimizer) unionOfJoins(joins []*plan.Join) plan.Node {
	union := &plan.Union{Outputs: joins[0].Columns()}
	for _, join := range joins {
		copied, _ := plan.Clone(rewrite.FinishJoin(join), &o.IDs)
		union.Branches = append(union.Branches, plan.Branch{Input: copied, Outputs: copied.Columns()})
	}
	return union
}

// anyMatch answers a semi, anti or mark join from a mark for each of its alternatives.
func (o *optimizer) anyMatch(n *plan.Join, alternatives []*plan.Join) plan.Node {
	node := n.Left
	var marks []expr.Expr
	for _, join := range alternatives {
		right, renamed := plan.Clone(n.Right, &o.IDs)
		join = plan.MapExprs(join, rewrite.Substituting(renamed)).(*plan.Join)
		join.Kind = plan.Mark
		join.Left = node
		join.Right = right
		join.Mark = o.IDs.NewColumn("mark", expr.True.T)
		node = rewrite.FinishJoin(join)
		marks = append(marks, join.Mark)
	}
	matched := expr.AnyOf(marks...)
	switch n.Kind {
	case plan.Semi:
		return plan.Where(node, matched)
	case plan.Anti:
		return plan.Where(node, &expr.Not{Arg: matched})
	default:
		return plan.Extend(node, plan.Assignment{Column: n.Mark, Expr: matched})
	}
}
