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
		panic(errorAt(target.Location, pgerr.FeatureNotSupported, "cannot set an array element or a subfield to DEFAULT"))
	}
	if steps[0].GetAIndices() == nil {
		return b.withField(old, column, target, at, bind)
	}
	n := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
	if n < 0 {
		n = len(steps)
	}
	element := b.subscript(old, steps[:n], target.Location, at)
	if column.Type.Kind != types.KindArray || slices.ContainsFunc(steps[:n], func(step *pg.Node) bool { return step.GetAIndices().IsSlice }) {
		panic(unsupported(target.Location, "assigning to a slice of an array, or to a part of a %s value", column.Type))
	}
	rest := &pg.ResTarget{Indirection: steps[n:], Location: target.Location}
	value := b.withPart(element, catalog.Column{Name: column.Name, Type: element.Type()}, rest, at, bind)
	subscripts := element.(*expr.Call).Args[1:]
	return &expr.Call{Function: setElement, Args: append([]expr.Expr{old, value}, subscripts...), T: column.Type}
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

// setElement takes an array, a value, and a subscript for each dimension.
var setElement = function.Def("set_element(any, any, int4) any", function.SeesNulls,
	function.Rowwise(func(_ *function.Call, args []any) (any, error) {
		if slices.Contains(args[2:], nil) {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		array, _ := args[0].(types.Array)
		if n := len(array.Dimensions()); n > 0 && n != len(args[2:]) {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
		}
		return withElement(array, args[1], args[2:], len(args[2:]) == 1)
	}))[0]

// mostAddedElements bounds the NULLs with which one assignment pads an array.
const mostAddedElements = 1 << 20

// withElement returns a copy of an array. An empty one grows to have the element, and so does any other if mayGrow is set.
func withElement(array types.Array, value any, subscripts []any, mayGrow bool) (_ types.Array, err error) {
	place := int(subscripts[0].(int64)) - 1
	if len(array.Elements) == 0 {
		array = types.Array{Elements: []any{nil}, Shift: place}
	}
	before := max(array.Shift-place, 0)
	after := max(place+1-array.Shift-len(array.Elements), 0)
	switch {
	case before+after > 0 && !mayGrow:
		return array, pgerr.New(pgerr.ArraySubscriptError, "array subscript out of range")
	case before+after > mostAddedElements:
		return array, pgerr.New(pgerr.ProgramLimitExceeded, "an assignment can add at most %d elements to an array", mostAddedElements)
	}
	changed := types.Array{Elements: slices.Concat(make([]any, before), array.Elements, make([]any, after)), Shift: array.Shift - before}
	if len(subscripts) > 1 {
		row, _ := changed.Elements[place-changed.Shift].(types.Array)
		value, err = withElement(row, value, subscripts[1:], false)
	}
	changed.Elements[place-changed.Shift] = value
	return changed, err
}
