package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// A collation travels in the types of columns. Wherever order matters, the binder replaces a string under a linguistic
// collation by its sort key, so nothing below the binder knows of collations:
//
//	ORDER BY name COLLATE "de-x-icu"   ⇒   ORDER BY collation_key(name, 'de')
//	max(name COLLATE "de-x-icu")       ⇒   max_by(name, collation_key(name, 'de'))

func collationNamed(clause *pg.CollateClause, t types.Type) types.Collation {
	name := builtinName(clause.Collname)
	collation, found := types.CollationByName(name)
	if !found {
		panic(unsupported(clause.Location, `the collation "%s"`, name).
			hint(`pg_collation lists those that are, such as "en-US-x-icu". "und-x-icu" suits most languages.`))
	}
	if !t.IsCollatable() {
		panic(errorAt(clause.Location, pgerr.DatatypeMismatch, "collations are not supported by type %s", t.WithoutMod()))
	}
	return collation
}

// ColumnType resolves the type of a column's definition, with its collation.
func ColumnType(definition *pg.ColumnDef) (types.Type, error) {
	return catch(func() types.Type {
		t := typeOf(definition.TypeName)
		if t.IsPseudo() {
			panic(errorAt(nowhere, pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, definition.Colname, t))
		}
		if definition.CollClause == nil {
			return t
		}
		return t.WithCollation(collationNamed(definition.CollClause, t))
	})
}

func (b *Binder) collate(n *pg.CollateClause, at *site) expr.Expr {
	e := b.expr(n.Arg, at)
	t := e.Type().WithCollation(collationNamed(n, e.Type()))
	var collated expr.Expr = &expr.Coalesce{Args: []expr.Expr{e}, T: t}
	switch e := e.(type) {
	case *expr.Const:
		own := &expr.Const{Value: e.Value, T: t}
		if location, isLiteral := b.literals[e]; isLiteral {
			b.literals[own] = location
		}
		collated = own
	case *expr.Param:
		collated = &expr.Param{Number: e.Number, T: t}
	case *expr.Column:
		// A grouping set may have this as a key and not the bare column, so there the two must differ.
		if at.scope.level.written == nil {
			own := &expr.Column{ID: e.ID, Name: e.Name, T: t}
			if written, isWritten := b.references[e]; isWritten {
				b.references[own] = written
			}
			collated = own
		}
	case *expr.Call:
		if at.scope.level.written == nil {
			collated = &expr.Call{Function: e.Function, Args: e.Args, T: t}
		}
	}
	setEntry(&b.explicitCollations, collated, t.Collation())
	return collated
}

// derivation is the collation that some strings have together, by PostgreSQL's rules.
type derivation struct {
	collation types.Collation
	// isExplicit marks one from a COLLATE clause, which overrides those of columns.
	isExplicit bool
}

func (d derivation) with(other derivation) derivation {
	switch {
	case d.isExplicit && other.isExplicit && d.collation != other.collation:
		panic(
			errorAt(nowhere, pgerr.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`, d.collation, other.collation),
		)
	case d.isExplicit || !other.isExplicit && other.collation == types.DefaultCollation:
		return d
	case other.isExplicit || d.collation == types.DefaultCollation || d == other:
		return other
	}
	return derivation{collation: types.UndecidedCollation}
}

func (b *Binder) derive(list ...expr.Expr) (d derivation) {
	for _, e := range list {
		if collation, isExplicit := b.explicitCollations[e]; isExplicit {
			d = d.with(derivation{collation: collation, isExplicit: true})
		} else if e.Type().IsCollatable() {
			// The type of a call may be a copy of one argument's, so its own collation counts only if they have none.
			d = d.with(cmp.Or(b.derive(expr.Children(e)...), derivation{collation: e.Type().Collation()}))
		}
	}
	return d
}

// collatedType returns t with the collation that a value computed from the sources has.
func (b *Binder) collatedType(t types.Type, sources ...expr.Expr) types.Type {
	if !t.IsCollatable() {
		return t
	}
	return t.WithCollation(b.derive(sources...).collation)
}

// collationOf returns the collation under which the operands are ordered among themselves.
func (b *Binder) collationOf(location int32, operands ...expr.Expr) types.Collation {
	collation := b.derive(operands...).collation
	if collation == types.UndecidedCollation {
		panic(errorAt(location, pgerr.IndeterminateCollation, "could not determine which collation to use for string comparison").
			hint("Use the COLLATE clause to set the collation explicitly."))
	}
	return collation
}

func isLinguistic(t types.Type) bool { return t.Collation().IsLinguistic() }

// sortable returns a value that sorts by itself as e does under a collation. The fields of a composite have their own.
func (b *Binder) sortable(e expr.Expr, collation types.Collation) expr.Expr {
	t := e.Type()
	switch {
	case t.Kind == types.KindRecord && t.Contains(isLinguistic):
		keys := make([]expr.Expr, len(t.Fields()))
		for i, f := range t.Fields() {
			keys[i] = b.sortable(field(e, i), f.Type.Collation())
		}
		row := b.row(keys)
		return expr.If(&expr.IsNull{Arg: e}, expr.Null(row.Type()), row)
	case !t.IsCollatable() && t.Contains(isLinguistic):
		panic(unsupported(nowhere, "ordering arrays of composites under a linguistic collation"))
	case !collation.IsLinguistic():
		return e
	}
	text, key := types.Text, types.Bytea
	if t.Kind == types.KindArray {
		text, key = types.ArrayOf(text), types.ArrayOf(key)
	}
	args := []expr.Expr{b.cast(e, text, function.Implicit, nowhere), textConst(collation.Locale())}
	return &expr.Call{Function: function.CollationKey, Args: args, T: key}
}

// sortables returns the operands of a comparison as values that sort by themselves, or nil if they already do.
func (b *Binder) sortables(operands []expr.Expr, location int32) []expr.Expr {
	if slices.ContainsFunc(operands, func(e expr.Expr) bool { return !e.Type().IsCollatable() && e.Type().Contains(isLinguistic) }) {
		panic(unsupported(location, "comparing whole composites under a linguistic collation").hint("Write (a, b) < (c, d)."))
	}
	collation := b.collationOf(location, operands...)
	if !collation.IsLinguistic() {
		return nil
	}
	return expr.Map(operands, func(e expr.Expr) expr.Expr { return b.sortable(e, collation) })
}

// sortKey is sortable under e's own collation.
func (b *Binder) sortKey(e expr.Expr, location int32) expr.Expr {
	return b.sortable(e, b.collationOf(location, e))
}

// collatedCall applies a collation to the calls whose results depend on it.
func (b *Binder) collatedCall(call *expr.Call, location int32) expr.Expr {
	name := call.Function.Name
	switch name {
	case "upper", "lower", "initcap", "~~*", "!~~*", "width_bucket", "pg_collation_for":
	default:
		return call
	}
	collation := b.collationOf(location, call.Args...)
	localized := func(name string, text expr.Expr) expr.Expr {
		args := []expr.Expr{text, textConst(collation.Locale())}
		return &expr.Call{Function: function.LocalizedCase[name], Args: args, T: types.Text}
	}
	switch {
	case name == "pg_collation_for" && !call.Args[0].Type().IsCollatable():
		panic(errorAt(nowhere, pgerr.DatatypeMismatch, "collations are not supported by type %s", call.Args[0].Type()))
	case name == "pg_collation_for" && collation != types.DefaultCollation:
		return textConst(types.QuoteIdentifier(collation.String()))
	case !collation.IsLinguistic():
		return call
	case name == "upper" || name == "lower":
		return localized(name, call.Args[0])
	case name == "~~*" || name == "!~~*":
		return b.operator(strings.TrimSuffix(name, "*"), location, localized("lower", call.Args[0]), localized("lower", call.Args[1]))
	}
	panic(unsupported(location, "%s under a linguistic collation", name).hint(`Add COLLATE "default" to its argument.`))
}

// collatedExtreme binds GREATEST or LEAST under a linguistic collation, as a choice among the arguments by their keys.
func collatedExtreme(call *expr.Call, keys []expr.Expr) expr.Expr {
	best := &expr.Call{Function: call.Function, Args: keys, T: keys[0].Type()}
	tests := expr.Map(keys, func(key expr.Expr) expr.Expr { return expr.Equals(key, best) })
	return &expr.Case{When: tests, Then: call.Args, Else: expr.Null(call.T.WithCollation(types.DefaultCollation)), T: call.T}
}

// collateAggregate makes an aggregate order its strings by their collations.
func (b *Binder) collateAggregate(call *plan.AggregateCall, location int32) {
	for i, key := range call.OrderBy {
		call.OrderBy[i].Expr = b.sortKey(key.Expr, location)
	}
	last := len(call.Args) - 1
	switch {
	case call.Function.RanksByLast:
		call.Args[last] = b.sortKey(b.comparable(call.Args[last], "ordering", location), location)
	case call.Function.Extreme != 0:
		if key := b.sortKey(call.Args[0], location); key != call.Args[0] {
			by := b.builtin(call.Function.Name+"_by", call.Args[0], key)
			call.Function = by.Function
			call.Args = by.Args
		}
	case call.Distinct && call.Function.Collects && call.OrderBy == nil && b.derive(call.Args[0]).collation.IsLinguistic():
		call.OrderBy = []expr.SortKey{{Expr: b.sortKey(call.Args[0], location)}}
	}
}
