package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// pushDown applies conditions to a tree, each as near to the scans as it can go.
//
//	Filter day = 1, total > 9         Filter total > 9
//	  Aggregate (day) total     ⇒       Aggregate (day) total
//	    Scan                              Scan day = 1
//
// later lists the conditions that joins above will apply to the tree's rows. They are not applied here,
// but if they reject NULLs, an outer join within the tree need not pad its unmatched rows.
func (o *optimizer) pushDown(node plan.Node, conditions, later []expr.Expr) plan.Node {
	conditions = expr.Conjuncts(expr.AllOf(conditions...))
	if slices.ContainsFunc(conditions, rewrite.NeverTrue) || slices.ContainsFunc(later, rewrite.NeverTrue) {
		return &plan.Values{Outputs: node.Columns()}
	}
	switch n := node.(type) {
	case *plan.Filter:
		return o.pushDown(n.Input, rewrite.AddTerms(n.Conditions, conditions...), later)
	case *plan.Scan:
		c := *n
		own, rest := rewrite.Split(conditions, func(e expr.Expr) bool { return !expr.IsVolatile(e) })
		c.Filter = rewrite.AddTerms(n.Filter, own...)
		c.Filter = rewrite.AddTerms(listsImplied(own), c.Filter...)
		return plan.Where(&c, rest...)
	case *plan.Project:
		return o.pushThrough(n, n.Outputs, conditions, later)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return o.pushThrough(n, n.Keys, conditions, nil)
		}
	case *plan.Window:
		below, above := rewrite.Split(conditions, func(e expr.Expr) bool {
			return !expr.IsVolatile(e) && followsFromKeys(e, n.PartitionBy, rewrite.ColumnSet(n))
		})
		return plan.Where(plan.WithInputs(n, o.pushDown(n.Input, below, nil)), above...)
	case *plan.Sort, *plan.Expand:
		return o.pushThrough(n, plan.Keep(plan.Inputs(n)[0].Columns()), conditions, later)
	case *plan.Union:
		return o.pushIntoUnion(n, conditions, later)
	case *plan.With:
		return o.pushIntoWith(n, conditions, later)
	case *plan.Join:
		return o.pushIntoJoin(n, conditions, later)
	case *plan.Limit:
		if n.Hides {
			return o.pushPastHiding(n, conditions)
		}
	}
	return plan.Where(plan.MapInputs(node, func(input plan.Node) plan.Node { return o.pushDown(input, nil, nil) }), conditions...)
}

// followsFromKeys reports whether e reads the columns only within the keys.
func followsFromKeys(e expr.Expr, keys []expr.Expr, columns expr.ColumnSet) bool {
	if expr.Index(keys, e) >= 0 {
		return true
	}
	if column, ok := e.(*expr.Column); ok {
		return !columns.Has(column.ID)
	}
	return rewrite.All(expr.Children(e), func(child expr.Expr) bool { return followsFromKeys(child, keys, columns) })
}

// pushThrough passes below n the conditions that read, of its columns, only those listed.
func (o *optimizer) pushThrough(n plan.Node, through plan.Assignments, conditions, later []expr.Expr) plan.Node {
	var below, above []expr.Expr
	var definitions map[expr.ColumnID]expr.Expr
	if len(conditions)+len(later) > 0 {
		through, _ = rewrite.Split(through, func(a plan.Assignment) bool { return !expr.IsVolatile(a.Expr) })
		definitions = through.Definitions()
		below, above = rewrite.Split(conditions, rewrite.Movable(rewrite.ColumnSet(n).Minus(expr.SetOf(through.Columns()))))
	}
	return plan.Where(
		plan.WithInputs(n, o.pushDown(plan.Inputs(n)[0], o.SubstituteConditions(below, definitions), o.SubstituteConditions(later, definitions))),
		above...)
}

func (o *optimizer) pushIntoUnion(n *plan.Union, conditions, later []expr.Expr) plan.Node {
	union := &plan.Union{Outputs: n.Outputs}
	for _, branch := range n.Branches {
		renamed := plan.Rename(n.Outputs, branch.Outputs).Definitions()
		branch.Input = o.pushDown(branch.Input, o.SubstituteConditions(conditions, renamed), o.SubstituteConditions(later, renamed))
		if !isEmpty(branch.Input) {
			union.Branches = append(union.Branches, branch)
		}
	}
	switch len(union.Branches) {
	case 0:
		return &plan.Values{Outputs: n.Outputs}
	case 1:
		return &plan.Project{Input: union.Branches[0].Input, Outputs: plan.Rename(n.Outputs, union.Branches[0].Outputs)}
	}
	return union
}

func isEmpty(n plan.Node) bool {
	if project, ok := n.(*plan.Project); ok {
		return isEmpty(project.Input)
	}
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 0
}

// pushIntoWith also filters a shared definition, by the disjunction of the filters on all its uses.
func (o *optimizer) pushIntoWith(n *plan.With, conditions, later []expr.Expr) plan.Node {
	c := *n
	c.Body = o.pushDown(n.Body, conditions, later)
	var wanted []expr.Expr
	plan.Walk(c.Body, func(node plan.Node) {
		if filter, ok := node.(*plan.Filter); ok {
			if scan, ok := filter.Input.(*plan.CTEScan); ok && scan.ID == n.ID {
				own, _ := rewrite.Split(filter.Conditions, func(e expr.Expr) bool {
					return rewrite.IsHarmless(e) && expr.Columns(e).SubsetOf(rewrite.ColumnSet(scan))
				})
				wanted = append(wanted, expr.AllOf(o.SubstituteConditions(own, plan.Rename(scan.Outputs, n.Definition.Sources(scan)).Definitions())...))
			}
		}
	})
	var shared []expr.Expr
	if len(wanted) == len(scansOf(&c)) && !n.Materialize {
		either := rewrite.SimplifyOr(wanted, nil)
		shared = expr.Conjuncts(either)
		for _, column := range n.Definition.Outputs {
			shared = rewrite.AddTerms(shared, impliedByDisjunctions(expr.Conjuncts(either), expr.Columns(column))...)
		}
	}
	c.Definition.Input = o.pushDown(n.Definition.Input, shared, nil)
	return &c
}
