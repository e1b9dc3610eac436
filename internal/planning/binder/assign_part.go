package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func errDefaultPart() error {
	return pgerr.New(pgerr.FeatureNotSupported, "cannot set an array element or a subfield to DEFAULT")
}

// withPart returns a column's value after an assignment to all of it, or to a part such as a[2] or address.city.
// bind gives the assigned value, of the part's type.
func (b *Binder) withPart(
	old expr.Expr,
	column catalog.Column,
	target *pg.ResTarget,
	at *site,
	bind func(catalog.Column) expr.Expr,
) expr.Expr {
	steps := target.Indirection
	if len(steps) == 0 {
		return bind(column)
	}
	if target.Val.GetSetToDefault() != nil {
		check(errDefaultPart(), target.Location)
	}
	if steps[0].GetAIndices() == nil {
		return b.withField(old, column, target, at, bind)
	}
	n := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
	if n < 0 {
		n = len(steps)
	}
	element := b.subscript(old, steps[:n], target.Location, at)
	rest := &pg.ResTarget{Indirection: steps[n:], Location: target.Location}
	value := b.withPart(element, catalog.Column{Name: column.Name, Type: element.Type()}, rest, at, bind)
	call := &expr.Call{Function: function.SetElement, Args: []expr.Expr{old, value}, T: column.Type}
	if isJSONB(old) {
		call.Function = function.SetJSON
		for _, step := range steps[:n] {
			call.Args = append(call.Args, b.jsonSubscript(step, at))
		}
		return call
	}
	subscriptedElement(old, target.Location)
	if hasSlice(steps[:n]) {
		call.Function = function.SetSlice
	}
	call.Args = append(call.Args, element.(*expr.Call).Args[1:]...)
	return call
}

func (b *Binder) withField(
	old expr.Expr,
	column catalog.Column,
	target *pg.ResTarget,
	at *site,
	bind func(catalog.Column) expr.Expr,
) expr.Expr {
	name := target.Indirection[0].GetString_().GetSval()
	fields := column.Type.Fields()
	if column.Type.Kind != types.KindRecord {
		panic(errorAt(target.Location, pgerr.DatatypeMismatch,
			`cannot assign to field "%s" of column "%s" because its type %s is not a composite type`, name, column.Name, column.Type))
	}
	assigned := slices.IndexFunc(fields, func(f types.Field) bool { return answersTo(f.Name, name) })
	if assigned < 0 {
		panic(errorAt(target.Location, pgerr.UndefinedColumn,
			`cannot assign to field "%s" of column "%s" because there is no such column in its data type`, name, column.Name))
	}
	row := &expr.Call{Function: function.MakeRow, T: column.Type}
	for i := range fields {
		row.Args = append(row.Args, field(old, i))
	}
	rest := &pg.ResTarget{Indirection: target.Indirection[1:], Location: target.Location}
	row.Args[assigned] = b.withPart(row.Args[assigned], catalog.Column{Name: name, Type: fields[assigned].Type}, rest, at, bind)
	return row
}
