package optimizer

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// groupDistinct computes DISTINCT calls by grouping twice. A grouping can spill, and is merged in parallel, where a
// set inside each group is neither.
//
//	Aggregate (k) count(DISTINCT u), sum(x)        Aggregate (k) count(u), sum(sum)
//	                                          ⇒      Aggregate (k, u) sum(x)
//
// Each further argument needs a grouping of its own, and so another pass over the input. That pays only for large
// sets. A branch has NULL for what the others compute, and the calls ignore NULLs.
//
//	Aggregate (k) count(DISTINCT u), count(DISTINCT v)        Aggregate (k) count(u), count(v)
//	                                                     ⇒      Union Aggregate (k, u), Aggregate (k, v)
func (o *optimizer) groupDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok {
		return node
	}
	distinct, plain := rewrite.Split(n.Calls, func(c plan.AggregateCall) bool { return c.Distinct && o.Parts(c) == nil })
	if distinct == nil || slices.ContainsFunc(plan.OwnExprs(n), expr.IsVolatile) || !rewrite.All(distinct, plan.AggregateCall.IgnoresOrder) {
		return n
	}
	levels := o.InTwoLevels(plain)
	if levels == nil {
		return n
	}
	outer := &plan.Aggregate{Keys: plan.Keep(n.Keys.Columns())}
	var values []expr.Expr
	outer.Calls, values = o.MergeCalls(levels, nil)
	var groupings []*plan.Aggregate
	for len(distinct) > 0 {
		var same []plan.AggregateCall
		argument := distinct[0].Args[0]
		same, distinct = rewrite.Split(distinct, func(c plan.AggregateCall) bool { return expr.Equal(c.Args[0], argument) })
		grouping, calls := o.groupByArgument(n, same)
		groupings = append(groupings, grouping)
		outer.Calls = append(outer.Calls, calls...)
	}
	groupings[0].Calls = append(groupings[0].Calls, levels.Fine...)
	outer.Input = groupings[0]
	if len(groupings) > 1 {
		outer.Input = o.uniteGroupings(n.Input, groupings)
	}
	if outer.Input == nil {
		return n
	}
	return plan.Extend(outer, rewrite.Assign(plan.CallColumns(plain), values)...)
}

// groupByArgument groups n's input by its keys and by the one argument of some DISTINCT calls. It also returns those
// calls as they read that grouping. Calls that differ in their FILTER share it: it notes which of them each value passes.
func (o *optimizer) groupByArgument(n *plan.Aggregate, distinct []plan.AggregateCall) (*plan.Aggregate, []plan.AggregateCall) {
	var filters []expr.Expr
	for _, call := range distinct {
		if call.Filter != nil && expr.Index(filters, call.Filter) < 0 {
			filters = append(filters, call.Filter)
		}
	}
	value := distinct[0].Args[0]
	allFiltered := rewrite.All(distinct, func(c plan.AggregateCall) bool { return c.Filter != nil })
	if allFiltered {
		value = expr.If(expr.AnyOf(filters...), value, expr.Null(value.Type()))
	}
	// The value has a column of its own even if it is a key too, as a union gives the keys in every branch.
	column := o.IDs.NewColumn("value", value.Type())
	grouping := &plan.Aggregate{Input: n.Input, Keys: append(slices.Clip(n.Keys), plan.Assignment{Column: column, Expr: value})}
	var calls []plan.AggregateCall
	for _, call := range distinct {
		call.Distinct = false
		call.OrderBy = nil
		call.Args = []expr.Expr{column}
		if allFiltered && len(filters) == 1 {
			call.Filter = nil
		} else if call.Filter != nil {
			passing := o.NewCall("count")
			passing.Filter = call.Filter
			call.Filter = &expr.Compare{Op: function.Greater, Left: rewrite.AddCall(&grouping.Calls, passing), Right: expr.Int(0)}
		}
		calls = append(calls, call)
	}
	return grouping, calls
}

// uniteGroupings returns the union of some groupings of one input, or nil if their groups are too few to pay for it.
func (o *optimizer) uniteGroupings(input plan.Node, groupings []*plan.Aggregate) plan.Node {
	if !o.query.JoinReorder {
		return nil
	}
	rows := o.estimator.Estimate(input).Rows
	union := new(plan.Union)
	entries := 0.0
	for _, grouping := range groupings {
		entries += o.estimator.Groups(grouping.Keys.Exprs(), rows)
		known := expr.SetOf(union.Outputs)
		union.Outputs = append(union.Outputs, slices.DeleteFunc(grouping.Columns(), func(c *expr.Column) bool { return known.Has(c.ID) })...)
	}
	shared := o.share(input, "distinct")
	if cost.OfMergingSets(entries) <= shared.cost {
		return nil
	}
	for _, grouping := range groupings {
		reader, renamed := o.read(shared)
		own := plan.MapExprs(grouping, rewrite.Substituting(renamed)).(*plan.Aggregate)
		values := rewrite.NullsFor(union.Outputs)
		branch := &plan.Aggregate{Input: reader}
		for _, key := range own.Keys {
			column := o.IDs.NewColumn(key.Column.Name, key.Column.T)
			values[key.Column.ID] = column
			branch.Keys = append(branch.Keys, plan.Assignment{Column: column, Expr: key.Expr})
		}
		for _, call := range own.Calls {
			column := o.IDs.NewColumn(call.Column.Name, call.Column.T)
			values[call.Column.ID] = column
			call.Column = column
			branch.Calls = append(branch.Calls, call)
		}
		padded := rewrite.Assign(o.IDs.Like(union.Outputs), expr.Map(plan.Exprs(union.Outputs), rewrite.Substituting(values)))
		union.Branches = append(union.Branches, plan.Branch{Input: &plan.Project{Input: branch, Outputs: padded}, Outputs: padded.Columns()})
	}
	return shared.around(union)
}

// dropNeedlessDistinct removes a grouping with no calls whose input has no repeats.
func dropNeedlessDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if ok && isPlainDistinct(n) && rewrite.IsUniqueOn(n.Input, expr.Columns(n.Keys.Exprs()...)) {
		return &plan.Project{Input: n.Input, Outputs: n.Keys}
	}
	return node
}

// mergeDistincts removes the DISTINCTs below another, as a chain of UNIONs has. Each would hash the same rows again.
//
//	Aggregate (x)                  Aggregate (x)
//	  Union                   ⇒      Union
//	    Aggregate (x)                  Union a, b
//	      Union a, b                   c
//	    c
func mergeDistincts(node plan.Node) plan.Node {
	if n, ok := node.(*plan.Aggregate); ok && isPlainDistinct(n) && isUnion(n.Input) {
		return plan.WithInputs(n, keepingRepeats(n.Input))
	}
	return node
}

func isPlainDistinct(n *plan.Aggregate) bool {
	return len(n.Keys) > 0 && len(n.Calls) == 0 && rewrite.All(n.Keys.Exprs(), expr.IsLeaf)
}

func isUnion(node plan.Node) bool {
	_, is := node.(*plan.Union)
	return is
}

// keepingRepeats returns a tree with the same set of rows, whose UNIONs at the top keep their repeats.
func keepingRepeats(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Union:
		return plan.MapInputs(n, keepingRepeats)
	case *plan.Project:
		if rewrite.All(n.Outputs.Exprs(), expr.IsLeaf) {
			return plan.MapInputs(n, keepingRepeats)
		}
	case *plan.Aggregate:
		if isPlainDistinct(n) && isUnion(n.Input) {
			return &plan.Project{Input: n.Input, Outputs: n.Keys}
		}
	}
	return node
}
