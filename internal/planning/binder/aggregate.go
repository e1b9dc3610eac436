package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

const insideAggregate = "an aggregate's arguments"

func aggregateSite(at *site) *site {
	return &site{scope: at.scope, clause: insideAggregate, subqueries: new([]*plan.Join)}
}

func (b *Binder) aggregateCall(n *pg.FuncCall, name string, kind function.Kind, at *site) expr.Expr {
	if ordered := kind == function.OrderedSet; ordered && !n.AggWithinGroup {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name))
	} else if !ordered && n.AggWithinGroup {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name))
	}
	inner := aggregateSite(at)
	call := b.aggregateParts(n, name, inner)
	if kind == function.Aggregate && call.Function.OfSorted != nil {
		call.OrderBy = []expr.SortKey{{Expr: call.Args[0]}}
	}
	level := aggregateLevel(call.Exprs(), *inner.subqueries, n.Location, at)
	if n.AggWithinGroup {
		for i := range n.Args {
			call.Args[i] = b.directArgument(call.Args[i], level)
		}
	}
	return level.addAggregate(call)
}

// aggregateFilter binds a call's FILTER clause, if it has one. It also returns the site for the call's arguments, which
// are evaluated only for the rows that pass the filter.
func (b *Binder) aggregateFilter(n *pg.FuncCall, inner *site) (expr.Expr, *site) {
	if n.AggFilter == nil {
		return nil, inner
	}
	kept := b.condition(n.AggFilter, "FILTER", inner)
	return kept, inner.branch("FILTER", func() expr.Expr { return kept })
}

// aggregateParts binds what aggregate and window calls have in common.
func (b *Binder) aggregateParts(n *pg.FuncCall, name string, inner *site) plan.AggregateCall {
	call := plan.AggregateCall{Distinct: n.AggDistinct}
	filter, kept := b.aggregateFilter(n, inner)
	call.Filter = filter
	if !n.AggWithinGroup {
		inner = kept
	}
	args := b.arguments(n, name, inner)
	call.OrderBy = b.sortKeys(n.AggOrder, kept)
	if n.AggWithinGroup {
		args = append(args, plan.KeyExprs(call.OrderBy)...)
	}
	if jsonbForm, has := b.jsonbForms[n]; has && slices.ContainsFunc(args, isJSONB) {
		name = jsonbForm
	}
	resolved, err := function.Resolve(name, b.argumentTypes(args))
	check(err, n.Location)
	if len(args) == 0 && !n.AggStar && resolved.Function.Kind == function.Aggregate {
		panic(errorAt(n.Location, pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name))
	}
	call.Function, call.Args = resolved.Function, b.castArguments(resolved, args, n.Location)
	for i, arg := range call.Args {
		call.Args[i] = b.textIfUntyped(arg)
		if call.Distinct {
			b.comparable(arg, "equality", n.Location)
		}
	}
	for i, key := range call.OrderBy {
		if call.Distinct && expr.Index(args, key.Expr) < 0 {
			panic(
				errorAt(
					location(n.AggOrder[i]),
					pgerr.InvalidColumnReference,
					"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list",
				),
			)
		}
	}
	call.Column = b.ids.NewColumn(name, b.collatedType(resolved.Result, call.Args...))
	if call.Function.RanksByLast {
		call.Column.T = b.collatedType(resolved.Result, call.Args[0])
	}
	b.collateAggregate(&call, n.Location)
	return call
}

// aggregateLevel finds the SELECT that computes an aggregate: the innermost one whose columns the call reads. That may
// be an outer query. The subqueries in the call are moved to that SELECT.
func aggregateLevel(exprs []expr.Expr, subqueries []*plan.Join, location int32, at *site) *level {
	if at.scope.parent != nil || len(subqueries) > 0 {
		joined := attach(plan.OneRow(), subqueries)
		reads := expr.Columns(exprs...).Union(plan.OuterColumns(joined))
		passesWith := false
		for s := at.scope; s != nil && !s.hasArguments; s = s.parent {
			if s.level.computesAny(reads) {
				panic(errorAt(location, pgerr.GroupingError, "aggregate function calls cannot be nested"))
			}
			if !s.owns(reads) {
				passesWith = passesWith || len(s.ctes) > 0
				continue
			}
			if s.level != at.scope.level {
				if passesWith && plan.Contains(joined, func(n plan.Node) bool {
					_, ok := n.(*plan.CTEScan)
					return ok
				}) {
					panic(errorAt(location, pgerr.FeatureNotSupported, "outer-level aggregate cannot use a nested CTE"))
				}
				at = s.level.site
				if at == nil {
					at = &site{clause: "FROM clause of their own query level"}
				}
			}
			break
		}
	}
	if at.clause == insideAggregate {
		panic(errorAt(location, pgerr.GroupingError, "aggregate function calls cannot be nested"))
	}
	if !at.aggregates {
		panic(errorAt(location, pgerr.GroupingError, "aggregate functions are not allowed in %s", at.clause))
	}
	level := at.scope.level
	level.beforeGrouping = append(level.beforeGrouping, subqueries...)
	return level
}

// computesAny reports whether one of the columns is the result of an aggregate or a GROUPING of this SELECT.
func (l *level) computesAny(columns expr.ColumnSet) bool {
	return slices.ContainsFunc(l.aggregates, func(call plan.AggregateCall) bool { return columns.Has(call.Column.ID) }) ||
		slices.ContainsFunc(l.groupings, func(call groupingCall) bool { return columns.Has(call.column.ID) })
}

func (l *level) addAggregate(call plan.AggregateCall) expr.Expr {
	if i := slices.IndexFunc(l.aggregates, call.SameAs); i >= 0 && !slices.ContainsFunc(call.Args, expr.IsVolatile) {
		// The two may differ in their collations.
		return &expr.Column{ID: l.aggregates[i].Column.ID, Name: call.Column.Name, T: call.Column.T}
	}
	l.aggregates = append(l.aggregates, call)
	return call.Column
}
