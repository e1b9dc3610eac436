package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (b *Binder) call(n *pg.FuncCall, at *site) expr.Expr {
	name := builtinName(n.Funcname)
	kind, exists := function.KindOf(name)
	if stored := b.storedCall(n, at); stored != nil {
		return stored.value(b, at)
	}
	switch {
	case name == "approx_distinct" && len(n.Args) == 2:
		return b.distinctWithin(n, at)
	case (name == "max_by" || name == "min_by") && len(n.Args) == 3:
		return b.firstBy(n, name, at)
	case exists && n.Over != nil:
		return b.windowCall(n, name, kind, at)
	case kind == function.Aggregate || kind == function.OrderedSet:
		return b.aggregateCall(n, name, kind, at)
	case kind == function.Window && n.AggWithinGroup:
		return b.hypotheticalRank(n, name, at)
	case kind == function.Window:
		panic(errorAt(n.Location, pgerr.WrongObjectType, "window function %s requires an OVER clause", name))
	}
	e := b.plainCall(n, at)
	if call, ok := e.(*expr.Call); ok && call.Function.Kind == function.SetReturning {
		return b.setCall(call, n.Location, at)
	}
	return e
}

// plainCall binds a scalar or set-returning function, or a cast that is spelt as one.
func (b *Binder) plainCall(n *pg.FuncCall, at *site) expr.Expr {
	name := builtinName(n.Funcname)
	switch {
	case name == "try" || name == "try_cast":
		return b.try(n, name, at)
	case n.FuncVariadic:
		return b.variadicCall(n, name, at)
	}
	args := b.arguments(n, name, at)
	if len(args) == 1 && name == "pg_typeof" {
		if literal, ok := args[0].(*expr.Const); ok && isUnknown(literal) {
			return &expr.Const{Value: int64(types.Unknown.OID()), T: types.RegType}
		}
	}
	resolved, err := function.Resolve(name, b.argumentTypes(args))
	if err != nil && len(args) == 1 {
		if t, notType := types.ByName(name, nil); notType == nil {
			if cast := b.tryCast(args[0], t, function.Explicit, n.Location); cast != nil {
				return cast
			}
		}
	}
	if _, isBuiltin := function.KindOf(name); isBuiltin && pgerr.Is(err, pgerr.UndefinedFunction) {
		if stored := b.orStored(n, at); stored != nil {
			return stored
		}
	}
	check(err, n.Location)
	clauses := map[string]bool{
		"DISTINCT":   n.AggDistinct,
		"ORDER BY":   n.AggOrder != nil,
		"FILTER":     n.AggFilter != nil,
		name + "(*)": n.AggStar,
	}
	for clause, present := range clauses {
		if present {
			panic(errorAt(n.Location, pgerr.WrongObjectType, "%s specified, but %s is not an aggregate function", clause, name))
		}
	}
	return b.collatedCall(
		&expr.Call{Function: resolved.Function, Args: b.castArguments(resolved, args, n.Location), T: resolved.Result},
		n.Location,
	)
}

// arguments binds a call's arguments, with named ones in their places.
func (b *Binder) arguments(n *pg.FuncCall, name string, at *site) []expr.Expr {
	first := slices.IndexFunc(n.Args, func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil })
	if first >= 0 {
		return b.namedArguments(name, b.exprs(n.Args[:first], at), n.Args[first:], at)
	}
	return b.exprs(n.Args, at)
}

// variadicCall binds a call whose last argument is an array that stands for its elements.
func (b *Binder) variadicCall(n *pg.FuncCall, name string, at *site) expr.Expr {
	args := b.arguments(n, name, at)
	last := len(args) - 1
	resolved, err := function.Resolve(name, append(b.argumentTypes(args[:last]), types.Unknown))
	if err == nil && !resolved.Function.Variadic {
		resolved, err = function.Resolve(name, b.argumentTypes(args))
	}
	check(err, n.Location)
	f := resolved.Function
	if !f.Variadic {
		return &expr.Call{Function: f, Args: b.castArguments(resolved, args, n.Location), T: resolved.Result}
	}
	if declared := f.Args[len(f.Args)-1]; !declared.IsPseudo() {
		args[last] = b.cast(args[last], types.ArrayOf(declared), function.Implicit, n.Location)
	}
	element, isArray := elementOf(args[last].Type())
	if !isArray {
		panic(errorAt(location(n.Args[last]), pgerr.DatatypeMismatch, "VARIADIC argument must be an array"))
	}
	if items, isListed := listedItems(args[last], element); isListed && len(items) > 0 {
		return b.builtin(name, append(args[:last], items...)...)
	}
	return &expr.Call{
		Function: function.Spread(f),
		Args:     append(b.castArguments(resolved, args[:last], n.Location), args[last]),
		T:        resolved.Result,
	}
}

func (b *Binder) namedArguments(name string, args []expr.Expr, named []*pg.Node, at *site) []expr.Expr {
	var parameters []function.Parameter
	for _, overload := range function.Overloads(name) {
		if len(overload.Parameters) > len(parameters) {
			parameters = overload.Parameters
		}
	}
	for _, node := range named {
		arg := node.GetNamedArgExpr()
		if arg == nil {
			panic(errorAt(location(node), pgerr.SyntaxError, "positional argument cannot follow named argument"))
		}
		if parameters == nil {
			panic(unsupported(arg.Location, "naming the arguments of %s", name))
		}
		i := slices.IndexFunc(parameters, func(p function.Parameter) bool { return p.Name == arg.Name })
		if i < 0 || i < len(args) && args[i] != nil {
			panic(errorAt(arg.Location, pgerr.UndefinedFunction, `function %s has no further argument "%s"`, name, arg.Name))
		}
		for len(args) <= i {
			args = append(args, nil)
		}
		args[i] = b.expr(arg.Arg, at)
	}
	for i, arg := range args {
		if arg != nil {
			continue
		}
		if parameters[i].Default == "" {
			panic(errorAt(location(named[0]), pgerr.UndefinedFunction, `function %s needs the argument "%s"`, name, parameters[i].Name))
		}
		args[i] = &expr.Const{Value: parameters[i].Default, T: types.Unknown}
	}
	return args
}

// builtin calls a scalar function that the binder itself needs.
func (b *Binder) builtin(name string, args ...expr.Expr) *expr.Call {
	resolved, err := function.Resolve(name, expr.Types(args))
	check(err, nowhere)
	return &expr.Call{Function: resolved.Function, Args: b.castArguments(resolved, args, nowhere), T: resolved.Result}
}

func (b *Binder) keyword(n *pg.SQLValueFunction) expr.Expr {
	name := keywordName(n)
	switch name {
	case "user", "current_role":
		name = "current_user"
	case "current_catalog":
		name = "current_database"
	}
	call := b.builtin(name)
	if n.Typmod >= 0 {
		return b.cast(call, call.T.WithMod(n.Typmod), function.Explicit, n.Location)
	}
	return call
}

// setCall binds a set-returning call in a select list. The call is computed by a plan.Expand node, and the result
// refers to that node's column. A call with another such call in its arguments goes in a later Expand.
func (b *Binder) setCall(call *expr.Call, location int32, at *site) expr.Expr {
	if !at.setsOK {
		panic(errorAt(location, pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", at.clause))
	}
	level := at.scope.level
	reads := expr.Columns(call)
	depth := 0
	for i, calls := range level.sets {
		for _, other := range calls {
			if expr.Equal(other.Call, call) {
				return other.Outputs[0]
			}
			if reads.Has(other.Outputs[0].ID) {
				depth = i + 1
			}
		}
	}
	if depth == len(level.sets) {
		level.sets = append(level.sets, nil)
	}
	column := b.ids.NewColumn(call.Function.Name, b.collatedType(call.T, call))
	level.sets[depth] = append(level.sets[depth], plan.SetCall{Call: call, Outputs: []*expr.Column{column}})
	return column
}
