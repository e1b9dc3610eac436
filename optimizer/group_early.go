package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
)

// leastReduction is how many rows are to fall into each early group for it to pay.
const leastReduction = 4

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
		if !all(project.Outputs.Exprs(), expr.IsLeaf) {
			return node
		}
		definitions := project.Outputs.Definitions()
		flat = *plan.MapExprs(&flat, substituting(definitions)).(*plan.Aggregate)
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
	own, padded := columnSet(probe), join.Kind == plan.Left && join.BuildLeft
	if slices.ContainsFunc(plan.OwnExprs(join), expr.IsVolatile) || !all(n.Calls, func(call plan.AggregateCall) bool {
		// A row that an outer join makes up has NULL parts, so it must count for nothing.
		ignoresPadding := len(call.Args) == 1 && call.Filter == nil && expr.IsLeaf(call.Args[0]) && !isConstant(call.Args[0])
		return expr.Columns(call.Exprs()...).SubsetOf(own) && !slices.ContainsFunc(call.Exprs(), expr.CanFail) && (!padded || ignoresPadding)
	}) {
		return nil
	}
	keys := among(probe.Columns(), expr.Columns(append(n.Keys.Exprs(), plan.OwnExprs(join)...)...))
	// Equal numerics or floats may print differently, which an expression above could tell.
	if len(keys) == 0 || !all(keys, func(key *expr.Column) bool { return key.T.EqualMeansSame() }) {
		return nil
	}
	rows := o.estimate(probe).Rows
	levels := o.inTwoLevels(n.Calls)
	if levels == nil || leastReduction*o.groups(plan.Exprs(keys), rows) > min(rows, o.estimate(join).Rows) {
		return nil
	}
	c := *join
	c.Left, c.Right, c.Rows = o.groupEarly(&plan.Aggregate{Input: probe, Keys: plan.Keep(keys), Calls: levels.fine}), build, 0
	if c.BuildLeft {
		c.Left, c.Right = c.Right, c.Left
	}
	outer := &plan.Aggregate{Input: &c, Keys: n.Keys}
	var values []expr.Expr
	outer.Calls, values = o.coarse(levels, nil)
	return plan.Extend(outer, assign(plan.CallColumns(n.Calls), values)...)
}
