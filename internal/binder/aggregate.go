package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/function"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/types"
)

const insideAggregate = "an aggregate's arguments"

func aggregateSite(at *site) *site {
	return &site{scope: at.scope, clause: insideAggregate, subqueries: &at.scope.level.beforeGrouping}
}

func (b *Binder) aggregateCall(n *pg.FuncCall, name string, kind function.Kind, at *site) expr.Expr {
	if ordered := kind == function.OrderedSet; ordered && !n.AggWithinGroup {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name))
	} else if !ordered && n.AggWithinGroup {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name))
	}
	return b.addAggregate(b.aggregateParts(n, name, aggregateSite(at)), n.Location, at)
}

// aggregateParts binds what aggregate and window calls have in common.
func (b *Binder) aggregateParts(n *pg.FuncCall, name string, inner *site) plan.AggregateCall {
	call := plan.AggregateCall{Distinct: n.AggDistinct}
	args := b.arguments(n, name, inner)
	if call.OrderBy = b.sortKeys(n.AggOrder, inner); n.AggWithinGroup {
		args = append(args, plan.KeyExprs(call.OrderBy)...)
	}
	resolved, err := function.Resolve(name, b.argumentTypes(args))
	check(err, n.Location)
	if len(args) == 0 && !n.AggStar && resolved.Function.Kind == function.Aggregate {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name))
	}
	call.Function, call.Args = resolved.Function, b.castArguments(resolved, args, n.Location)
	for i, arg := range call.Args {
		if call.Args[i] = b.known(arg); call.Distinct {
			b.comparable(arg, "equality", n.Location)
		}
	}
	for i, key := range call.OrderBy {
		if call.Distinct && expr.Index(args, key.Expr) < 0 {
			panic(errorAt(location(n.AggOrder[i]), pgerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
	}
	if n.AggFilter != nil {
		call.Filter = b.condition(n.AggFilter, "FILTER", inner)
	}
	call.Column = b.ids.NewColumn(name, resolved.Result)
	return call
}

// addAggregate gives a call to the innermost query whose columns it reads.
func (b *Binder) addAggregate(call plan.AggregateCall, location int32, at *site) expr.Expr {
	reads := expr.Columns(call.Exprs()...)
	if at.scope.parent != nil && len(at.scope.level.beforeGrouping) == 0 {
		for s := at.scope; s != nil; s = s.parent {
			if !s.owns(reads) {
				continue
			}
			if s.level != at.scope.level {
				if at = s.level.site; at == nil {
					at = &site{clause: "FROM clause of their own query level"}
				}
			}
			break
		}
	}
	if at.clause == insideAggregate {
		panic(errorAt(location, pgerr.GroupingError, "aggregate function calls cannot be nested"))
	} else if !at.aggregates {
		panic(errorAt(location, pgerr.GroupingError, "aggregate functions are not allowed in %s", at.clause))
	}
	level := at.scope.level
	if i := slices.IndexFunc(level.aggregates, call.SameAs); i >= 0 && !slices.ContainsFunc(call.Args, expr.IsVolatile) {
		return level.aggregates[i].Column
	}
	level.aggregates = append(level.aggregates, call)
	return call.Column
}

// hypotheticalRank binds rank(values) WITHIN GROUP (ORDER BY keys) and its kin, as counts of the
// rows that sort before the values.
func (b *Binder) hypotheticalRank(n *pg.FuncCall, name string, at *site) expr.Expr {
	inner := aggregateSite(at)
	values, keys := b.exprs(n.Args, inner), b.sortKeys(n.AggOrder, inner)
	if len(values) != len(keys) || !slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, name) {
		panic(errorAt(n.Location, pgerr.UndefinedFunction, "function %s with these arguments and ordering columns does not exist", name))
	}
	var before expr.Expr = &expr.Const{Value: name == "cume_dist", T: types.Bool}
	for i, key := range slices.Backward(keys) {
		operator := "<"
		if key.Descending {
			operator = ">"
		}
		precedes := b.operator(operator, n.Location, key.Expr, values[i])
		sides := expr.Children(precedes)
		before = expr.If(&expr.NotDistinct{Left: sides[0], Right: sides[1]}, before, &expr.Coalesce{T: types.Bool, Args: []expr.Expr{
			precedes, negateIf(!key.NullsFirst, &expr.IsNull{Arg: sides[0]}),
		}})
	}
	var kept expr.Expr = expr.True
	if n.AggFilter != nil {
		kept = b.condition(n.AggFilter, "FILTER", inner)
	}
	count := func(filter expr.Expr, args ...expr.Expr) expr.Expr {
		f := b.builtin("count", args...)
		call := plan.AggregateCall{Column: b.ids.NewColumn(name, f.T), Function: f.Function, Args: args, Distinct: args != nil, Filter: filter}
		return b.addAggregate(call, n.Location, at)
	}
	plusOne := func(e expr.Expr) expr.Expr { return b.operator("+", n.Location, e, expr.Int(1)) }
	ratio := func(part, whole expr.Expr) expr.Expr {
		return b.operator("/", n.Location, b.cast(part, types.Float8, function.Implicit, nowhere), whole)
	}
	before = expr.AllOf(kept, before)
	switch name {
	case "rank":
		return plusOne(count(before))
	case "dense_rank":
		return plusOne(count(before, b.row(plan.KeyExprs(keys))))
	case "percent_rank":
		return ratio(count(before), &expr.Call{Function: function.Greatest, Args: []expr.Expr{count(kept), expr.Int(1)}, T: types.Int8})
	}
	return ratio(plusOne(count(before)), plusOne(count(kept)))
}
