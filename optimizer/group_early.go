package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// leastReduction returns the fewest rows for each early group at which grouping early saves time. They are fewer if
// the early grouping spares those rows one by many more keys, such as all of a customer's columns.
func leastReduction(early, late int) float64 {
	const manyMore = 4
	if late >= early+manyMore {
		return 2
	}
	return 4
}

// groupEarly groups the side of a join that all the calls read, before the join, where that leaves
// far fewer rows. The join, and a grouping by the other side's wide columns, then see only those.
//
//	Aggregate (c.name) sum(o.x)            Aggregate (c.name) sum(sum)
//	  Join o.customer = c.id         ⇒       Join o.customer = c.id
//	    o, c                                   Aggregate (o.customer) sum(o.x), c
func (o *optimizer) groupEarly(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || n.Known != nil || len(n.Keys) == 0 || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) {
		return node
	}
	flat := *n
	for project, ok := flat.Input.(*plan.Project); ok; project, ok = flat.Input.(*plan.Project) {
		if !rewrite.All(project.Outputs.Exprs(), expr.IsLeaf) {
			return node
		}
		definitions := project.Outputs.Definitions()
		flat = *plan.MapExprs(&flat, rewrite.Substituting(definitions)).(*plan.Aggregate)
		flat.Input = project.Input
	}
	if join, ok := flat.Input.(*plan.Join); ok && !join.Dependent && (join.Kind == plan.Inner || join.Kind == plan.Left) {
		if grouped := o.groupProbeSide(&flat, join); grouped != nil {
			return grouped
		}
	}
	return node
}

func (o *optimizer) groupProbeSide(n *plan.Aggregate, join *plan.Join) plan.Node {
	probe, build := join.Sides()
	own := rewrite.ColumnSet(probe)
	padded := join.Kind == plan.Left && join.BuildLeft
	if slices.ContainsFunc(plan.OwnExprs(join), expr.IsVolatile) || !rewrite.All(n.Calls, func(call plan.AggregateCall) bool {
		// A row that an outer join pads has NULL for each early result, so the call must ignore such rows.
		// sum(o.x) does, and count(*) does not.
		ignoresPadding := len(call.Args) == 1 && call.Filter == nil && expr.IsLeaf(call.Args[0]) && !rewrite.IsConstant(call.Args[0])
		return expr.Columns(call.Exprs()...).SubsetOf(own) && !slices.ContainsFunc(call.Exprs(), expr.CanFail) && (!padded || ignoresPadding)
	}) {
		return nil
	}
	keys := rewrite.ColumnsIn(probe.Columns(), expr.Columns(append(n.Keys.Exprs(), plan.OwnExprs(join)...)...))
	// Equal numerics or floats may print differently, which an expression above could tell.
	if len(keys) == 0 || !rewrite.All(keys, func(key *expr.Column) bool { return key.T.EqualMeansSame() }) {
		return nil
	}
	rows := o.estimator.Estimate(probe).Rows
	levels := o.InTwoLevels(n.Calls)
	groups := o.estimator.Groups(plan.Exprs(keys), rows)
	if levels == nil || leastReduction(len(keys), len(n.Keys))*groups > min(rows, o.estimator.Estimate(join).Rows) {
		return nil
	}
	c := *join
	c.Left = o.groupEarly(&plan.Aggregate{Input: probe, Keys: plan.Keep(keys), Calls: levels.Fine})
	c.Right = build
	c.Rows = 0
	if c.BuildLeft {
		c.Left, c.Right = c.Right, c.Left
	}
	outer := &plan.Aggregate{Input: &c, Keys: n.Keys}
	var values []expr.Expr
	outer.Calls, values = o.MergeCalls(levels, nil)
	return plan.Extend(outer, rewrite.Assign(plan.CallColumns(n.Calls), values)...)
}
