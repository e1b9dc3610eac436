package binder

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// quantified binds subject op ANY (array) and subject op ALL (array).
func (b *Binder) quantified(name string, all bool, subject, array expr.Expr, location int32) expr.Expr {
	element, isArray := elementOf(array.Type())
	if !isArray && !isUnknown(array) {
		panic(errorAt(location, pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side"))
	}
	resolved, err := function.ResolveOperator(name, []types.Type{subject.Type(), element})
	check(err, location)
	if resolved.Result.Kind != types.KindBool {
		panic(errorAt(location, pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean"))
	}
	subject = b.cast(subject, resolved.Args[0], function.Implicit, location)
	if isUnknown(array) {
		element = resolved.Args[1]
		array = b.cast(array, types.ArrayOf(element), function.Implicit, location)
	}
	// A list that is written out becomes plain comparisons, which prune.
	if items, ok := listedItems(array, element); ok && !expr.IsVolatile(subject) {
		if collation, isExplicit := b.explicitCollations[array]; isExplicit {
			subject = &expr.Coalesce{Args: []expr.Expr{subject}, T: subject.Type()}
			b.explicitCollations[subject] = collation
		}
		if !all {
			return b.anyOf(name, subject, items, element, location)
		}
		if name == "<>" {
			return &expr.Not{Arg: b.anyOf("=", subject, items, element, location)}
		}
	}
	dependsOnCollation := resolved.Function.Comparison >= function.Less || strings.HasSuffix(name, "~~*")
	if dependsOnCollation && b.collationOf(location, subject, array).IsLinguistic() {
		panic(unsupported(location, "%s with ALL or a computed array under a linguistic collation", name))
	}
	array = b.cast(array, types.ArrayOf(resolved.Args[1]), function.Explicit, location)
	return &expr.Call{Function: function.Quantified(resolved.Function, all), Args: []expr.Expr{subject, array}, T: types.Bool}
}

func listedItems(array expr.Expr, element types.Type) (items []expr.Expr, ok bool) {
	switch array := array.(type) {
	case *expr.Const:
		value, ok := array.Value.(types.Array)
		for _, item := range value.Flat() {
			items = append(items, &expr.Const{Value: item, T: element})
		}
		return items, ok
	case *expr.Call:
		flat := len(array.Args) == 0 || array.Args[0].Type().Kind != types.KindArray
		return array.Args, array.Function == function.MakeArray && flat
	}
	return nil, false
}
