package binder

import (
	"cmp"
	"reflect"
	"regexp"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

func isUnknown(e expr.Expr) bool { return e.Type().Kind == types.KindUnknown }

// tryCast converts e to t, or returns nil if the context allows no such cast.
func (b *Binder) tryCast(e expr.Expr, t types.Type, context function.CastContext, location int32) expr.Expr {
	from := e.Type()
	if isUnknown(e) && t.Kind != types.KindUnknown {
		plain := t.WithoutMod()
		if t.Kind == types.KindInterval {
			// In INTERVAL '1' DAY the modifier decides how the text reads.
			plain = t
		}
		return b.tryCast(b.resolveUnknown(e, plain, location), t, context, location)
	}
	if from.Equal(t) || t.Mod == types.NoMod && from.WithoutMod().Equal(t) {
		return e
	}
	if from.Kind == types.KindRecord && t.Kind == types.KindRecord && t.Fields() == nil {
		return e
	}
	cast, ok := function.Cast(from, t, context)
	if !ok {
		return nil
	}
	return &expr.Call{Function: cast, Args: []expr.Expr{e}, T: t}
}

var relativeTime = regexp.MustCompile(`(?i)now|today|tomorrow|yesterday`)

// resolveUnknown gives a literal or a parameter its type.
func (b *Binder) resolveUnknown(e expr.Expr, t types.Type, location int32) expr.Expr {
	typed := b.readUnknown(e, t.WithCollation(types.DefaultCollation), location)
	if collation, isExplicit := b.explicitCollations[e]; isExplicit && t.IsCollatable() {
		b.explicitCollations[typed] = collation
	}
	return typed
}

func (b *Binder) readUnknown(e expr.Expr, t types.Type, location int32) expr.Expr {
	switch e := e.(type) {
	case *expr.Param:
		known := &b.paramTypes[e.Number-1]
		if known.Kind != types.KindUnknown && known.Kind != t.Kind {
			panic(errorAt(location, pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Number))
		}
		*known = t
		return &expr.Param{Number: e.Number, T: t}
	case *expr.Const:
		if e.Value == nil || t.Kind == types.KindText {
			return &expr.Const{Value: e.Value, T: t}
		}
		cast, ok := function.Cast(types.Unknown, t, function.Explicit)
		if !ok || t.IsPseudo() {
			panic(unsupported(location, "input of type %s", t))
		}
		value, err := cast.Apply(&function.Call{Env: b.literalEnv(), Args: []types.Type{e.T}, Result: t}, e.Value)
		if at, ok := b.literals[e]; ok {
			location = at
			b.noteLiteral(at, value, t)
		}
		check(err, location)
		b.checkStorable(e.Value.(string), t, location)
		b.transient = b.transient || t.IsReg() || t.Layout() != types.LayoutString && relativeTime.MatchString(e.Value.(string))
		return &expr.Const{Value: value, T: t}
	}
	panic(errorAt(location, pgerr.InternalError, "failed to find conversion function from unknown to %s", t))
}

// literalEnv returns the settings under which a literal is read.
func (b *Binder) literalEnv() function.Env {
	if len(b.views) > 0 && b.options.Env != nil {
		return viewEnv{b.options.Env}
	}
	if connection, ok := b.options.Env.(Connection); ok {
		return connection.LiteralEnv()
	}
	return b.options.Env
}

// viewEnv reads the literals of a stored query, whose intervals mean the same under any IntervalStyle.
type viewEnv struct{ function.Env }

func (e viewEnv) Style() *types.Style {
	style := *cmp.Or(e.Env.Style(), new(types.Style))
	style.IntervalFormat = types.PostgresIntervals
	return &style
}

// checkStorable refuses an interval literal in a query that is to be stored, if viewEnv would later read it as a
// different value than the connection's IntervalStyle does now.
func (b *Binder) checkStorable(text string, t types.Type, location int32) {
	if !b.resolving() || len(b.views) > 0 || t.Kind != types.KindInterval && !t.Equal(types.ArrayOf(types.Interval)) {
		return
	}
	stored, _ := types.ParseText(t.WithoutMod(), text, nil) // Any failure shows as a difference.
	own, _ := types.ParseText(t.WithoutMod(), text, b.options.Env.Style())
	if !reflect.DeepEqual(stored, own) {
		panic(unsupported(location, "an interval whose meaning depends on IntervalStyle in a view").hint("Give each of its fields a sign."))
	}
}

func (b *Binder) cast(e expr.Expr, t types.Type, context function.CastContext, location int32) expr.Expr {
	result := b.tryCast(e, t, context, location)
	if result == nil {
		panic(errorAt(location, pgerr.CannotCoerce, "cannot cast type %s to %s", e.Type().WithoutMod(), t.WithoutMod()))
	}
	return result
}

// exactly casts e to t, and gives the result exactly t's modifier: a varchar(3) cast to varchar loses its length.
func (b *Binder) exactly(e expr.Expr, t types.Type, context function.CastContext, location int32) expr.Expr {
	e = b.cast(e, t, context, location)
	if e.Type().Mod != t.Mod {
		return &expr.Coalesce{Args: []expr.Expr{e}, T: t}
	}
	return e
}

// require casts the argument of a construct that needs one type.
func (b *Binder) require(e expr.Expr, t types.Type, construct string, location int32) expr.Expr {
	result := b.tryCast(e, t, function.Assignment, location)
	if result == nil {
		panic(errorAt(location, pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t, e.Type().WithoutMod()))
	}
	return result
}

// textIfUntyped gives the type text to a literal or parameter that has no type yet.
func (b *Binder) textIfUntyped(e expr.Expr) expr.Expr {
	if isUnknown(e) {
		return b.resolveUnknown(e, types.Text, nowhere)
	}
	return e
}

// commonType finds the type of a CASE, UNION or the like. It has a modifier only if all inputs agree.
func commonType(construct string, inputs []types.Type, location int32) types.Type {
	t, err := function.CommonType(construct, inputs)
	check(err, location)
	for _, input := range inputs {
		if !input.Equal(inputs[0]) || input.Kind != t.Kind {
			return t.WithoutMod()
		}
	}
	return inputs[0]
}

// unify casts the expressions, in place, to their common type.
func (b *Binder) unify(construct string, list []expr.Expr, location int32) types.Type {
	typeNullFields(list)
	t := commonType(construct, expr.Types(list), location)
	for i, e := range list {
		list[i] = b.convert(construct, e, t, location)
	}
	return t
}

func (b *Binder) convert(construct string, e expr.Expr, t types.Type, location int32) expr.Expr {
	result := b.tryCast(e, t, function.Implicit, location)
	if result == nil {
		panic(errorAt(location, pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, e.Type().WithoutMod(), t))
	}
	return result
}

// comparable checks that values of e can be grouped or sorted.
func (b *Binder) comparable(e expr.Expr, operator string, location int32) expr.Expr {
	e = b.textIfUntyped(e)
	if !e.Type().Orderable() {
		panic(errorAt(location, pgerr.UndefinedFunction, "could not identify an %s operator for type %s", operator, e.Type()))
	}
	return e
}
