package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// comparison finds out whether two trees give the same rows, apart from their projections, the calls that only the
// definition has, and the conditions that only the query has.
type comparison struct {
	// translation gives the definition's columns, and values the query's projected ones, over the columns of the query's other nodes.
	translation, values map[expr.ColumnID]expr.Expr
	// below gives the query's grouping keys over their input, and its unions' columns over their first branch.
	below map[expr.ColumnID]expr.Expr
	// dropped does the same for the columns of the definition's unions, which the query may test in each branch and not output.
	dropped map[expr.ColumnID]expr.Expr
	// extra are the conditions that only the query has.
	extra []expr.Expr
	// shared pairs the definition's CTEs with the query's.
	shared      map[int32]sharedPair
	supplements expr.ColumnSet
}

type sharedPair struct{ definition, query *plan.With }

func newComparison(supplements expr.ColumnSet) *comparison {
	return &comparison{
		translation: map[expr.ColumnID]expr.Expr{}, values: map[expr.ColumnID]expr.Expr{}, below: map[expr.ColumnID]expr.Expr{},
		dropped: map[expr.ColumnID]expr.Expr{}, shared: map[int32]sharedPair{}, supplements: supplements,
	}
}

func (c *comparison) fromDefinition(e expr.Expr) expr.Expr { return expr.Substitute(e, c.translation) }
func (c *comparison) fromQuery(e expr.Expr) expr.Expr      { return expr.Substitute(e, c.values) }

func (c *comparison) trees(definition, query plan.Node) bool {
	define := func(project *plan.Project, into map[expr.ColumnID]expr.Expr) bool {
		for _, output := range project.Outputs {
			into[output.Column.ID] = expr.Substitute(output.Expr, into)
		}
		return rewrite.CanFlatten(project)
	}
	if project, ok := definition.(*plan.Project); ok {
		return c.trees(project.Input, query) && define(project, c.translation)
	}
	if project, ok := query.(*plan.Project); ok {
		return c.trees(definition, project.Input) && define(project, c.values)
	}
	if with, ok := definition.(*plan.With); ok {
		other, ok := query.(*plan.With)
		c.shared[with.ID] = sharedPair{with, other}
		return ok && c.trees(with.Definition.Input, other.Definition.Input) && c.trees(with.Body, other.Body)
	}
	if filter, ok := query.(*plan.Filter); ok {
		if _, both := definition.(*plan.Filter); !both {
			return c.trees(definition, filter.Input) && c.conditions(nil, expr.Map(filter.Conditions, c.fromQuery))
		}
	}
	if !slices.EqualFunc(plan.Inputs(definition), plan.Inputs(query), c.trees) {
		return false
	}
	if scan, ok := definition.(*plan.Scan); ok {
		other, ok := query.(*plan.Scan)
		if !ok || !sameTable(scan, other) || expr.SetOf(other.ReadColumns()).Intersects(c.supplements) {
			return false
		}
		translateScan(c.translation, scan, other)
	}
	switch d := definition.(type) {
	case *plan.Union:
		q, ok := query.(*plan.Union)
		return ok && c.unions(d, q)
	case *plan.CTEScan:
		q, ok := query.(*plan.CTEScan)
		return ok && c.sharedScans(d, q)
	}
	return c.nodes(plan.MapExprs(definition, c.fromDefinition), plan.MapExprs(query, c.fromQuery))
}

// conditions reports whether the query has all the definition's conditions, and notes its others.
func (c *comparison) conditions(definition, query []expr.Expr) bool {
	_, extra := rewrite.Split(query, func(e expr.Expr) bool { return follows(definition, e) })
	c.extra = append(c.extra, extra...)
	return follows(query, &expr.And{Args: definition})
}

// unions pairs the outputs that have the same value in every branch.
func (c *comparison) unions(definition, query *plan.Union) bool {
	for i, output := range definition.Outputs {
		c.translation[output.ID] = unread
		c.dropped[output.ID] = c.fromDefinition(definition.Branches[0].Outputs[i])
		for j, other := range query.Outputs {
			if output.T.Equal(other.T) && slices.EqualFunc(definition.Branches, query.Branches, func(a, b plan.Branch) bool {
				return expr.Equal(c.fromDefinition(a.Outputs[i]), c.fromQuery(b.Outputs[j]))
			}) {
				c.translation[output.ID] = other
				c.below[other.ID] = c.fromQuery(query.Branches[0].Outputs[j])
			}
		}
	}
	return true
}

// sharedScans pairs the outputs of two scans of CTEs that have been found to be the same.
func (c *comparison) sharedScans(definition, query *plan.CTEScan) bool {
	pair := c.shared[definition.ID]
	if pair.query == nil || pair.query.ID != query.ID {
		return false
	}
	values := expr.Map(plan.Exprs(pair.query.Definition.Sources(query)), c.fromQuery)
	for i, source := range pair.definition.Definition.Sources(definition) {
		c.translation[definition.Outputs[i].ID] = unread
		if j := expr.Index(values, c.fromDefinition(source)); j >= 0 {
			c.translation[definition.Outputs[i].ID] = query.Outputs[j]
		}
	}
	return true
}

func (c *comparison) nodes(definition, query plan.Node) bool {
	sameExprs := func(a, b []expr.Expr) bool { return slices.EqualFunc(a, b, expr.Equal) }
	switch d := definition.(type) {
	case *plan.Scan:
		return c.conditions(d.Filter, query.(*plan.Scan).Filter)
	case *plan.Filter:
		q, ok := query.(*plan.Filter)
		return ok && c.conditions(d.Conditions, q.Conditions)
	case *plan.Join:
		q, ok := query.(*plan.Join)
		return ok && d.Kind == q.Kind && d.Kind != plan.Mark && !d.Dependent && !q.Dependent && sameConditions(d.Conditions, q.Conditions)
	case *plan.Aggregate:
		q, ok := query.(*plan.Aggregate)
		if !ok || !sameExprs(d.Keys.Exprs(), q.Keys.Exprs()) {
			return false
		}
		for i, key := range d.Keys {
			c.translation[key.Column.ID], c.values[q.Keys[i].Column.ID] = q.Keys[i].Column, q.Keys[i].Column
			c.below[q.Keys[i].Column.ID] = q.Keys[i].Expr
		}
		return c.calls(d.Calls, q.Calls)
	case *plan.Window:
		q, ok := query.(*plan.Window)
		return ok && sameExprs(d.PartitionBy, q.PartitionBy) && plan.SameKeys(d.OrderBy, q.OrderBy) &&
			slices.EqualFunc(d.Calls, q.Calls, func(a, b plan.WindowCall) bool {
				return a.Frame.SameAs(b.Frame) && c.calls([]plan.AggregateCall{a.AggregateCall}, []plan.AggregateCall{b.AggregateCall})
			})
	}
	return false
}

func (c *comparison) calls(definition, query []plan.AggregateCall) bool {
	for _, call := range definition {
		c.translation[call.Column.ID] = unread
		if i := slices.IndexFunc(query, call.SameAs); i >= 0 {
			c.translation[call.Column.ID] = query[i].Column
		}
	}
	return rewrite.All(query, func(call plan.AggregateCall) bool { return slices.ContainsFunc(definition, call.SameAs) })
}
