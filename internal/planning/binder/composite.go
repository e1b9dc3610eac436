package binder

import (
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// array binds ARRAY[...]. target is the type that it is cast to, if it is.
func (b *Binder) array(n *pg.A_ArrayExpr, target *types.Type, at *site) expr.Expr {
	items := make([]expr.Expr, len(n.Elements))
	for i, node := range n.Elements {
		if inner := node.GetAArrayExpr(); inner != nil {
			items[i] = b.array(inner, target, at)
		} else {
			items[i] = b.expr(node, at)
		}
	}
	if target == nil {
		if len(items) == 0 {
			panic(errorAt(n.Location, pgerr.IndeterminateDatatype, "cannot determine type of empty array").
				hint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
		}
		t := b.unify("ARRAY", items, n.Location)
		if t.Kind != types.KindArray {
			t = types.ArrayOf(t)
		}
		return &expr.Call{Function: function.MakeArray, Args: items, T: t}
	}
	t := target.Element()
	if slices.ContainsFunc(items, func(e expr.Expr) bool { return e.Type().Kind == types.KindArray }) {
		t = *target
	}
	for i, item := range items {
		items[i] = b.cast(item, t, function.Explicit, n.Location)
	}
	return &expr.Call{Function: function.MakeArray, Args: items, T: *target}
}

// rowItems binds a list in which relation.* stands for its columns.
func (b *Binder) rowItems(nodes []*pg.Node, at *site) []expr.Expr {
	var items []expr.Expr
	for _, node := range nodes {
		columns, isStar := b.star(node, at)
		if !isStar {
			items = append(items, b.expr(node, at))
		}
		for _, column := range columns {
			items = append(items, column.value)
		}
	}
	return items
}

func (b *Binder) row(items []expr.Expr) expr.Expr {
	fields := make([]types.Field, len(items))
	for i, item := range items {
		items[i] = b.textIfUntyped(item)
		fields[i] = types.Field{Name: "f" + strconv.Itoa(i+1), Type: b.collatedType(items[i].Type(), items[i])}
	}
	return &expr.Call{Function: function.MakeRow, Args: items, T: types.RecordOf(fields)}
}

// typeNullFields gives each bare NULL in a row constructor the type that the other rows of the list have in that field.
func typeNullFields(list []expr.Expr) {
	isBare := func(row expr.Expr, i int) bool {
		call, isCall := row.(*expr.Call)
		return isCall && call.Function == function.MakeRow && expr.IsConst(call.Args[i], nil) && call.Args[i].Type().Kind == types.KindText
	}
	known := map[int]types.Type{}
	for _, row := range list {
		for i, f := range row.Type().Fields() {
			if !isBare(row, i) {
				known[i] = f.Type
			}
		}
	}
	for at, row := range list {
		for i := range row.Type().Fields() {
			if t, isKnown := known[i]; isKnown && isBare(row, i) {
				args := slices.Clone(expr.Children(list[at]))
				fields := slices.Clone(list[at].Type().Fields())
				args[i] = expr.Null(t)
				fields[i].Type = t
				list[at] = &expr.Call{Function: function.MakeRow, Args: args, T: types.RecordOf(fields)}
			}
		}
	}
}

// star expands *, relation.* and (composite).*.
func (b *Binder) star(node *pg.Node, at *site) (columns []namedColumn, isStar bool) {
	if n := node.GetAIndirection(); n != nil && endsInStar(n.Indirection) {
		value := b.indirection(b.expr(n.Arg, at), n.Indirection[:len(n.Indirection)-1], location(node), at)
		if value.Type().Kind != types.KindRecord {
			panic(errorAt(location(node), pgerr.WrongObjectType, "type %s is not composite", value.Type()))
		}
		for i, f := range value.Type().Fields() {
			columns = append(columns, namedColumn{name: f.Name, value: field(value, i)})
		}
		return columns, true
	}
	ref := node.GetColumnRef()
	if ref == nil || !endsInStar(ref.Fields) {
		return nil, false
	}
	relations := slices.DeleteFunc(slices.Clone(at.scope.relations), func(r *relation) bool { return r.qualifiedOnly })
	if len(ref.Fields) > 1 {
		relations = []*relation{at.scope.relationNamed(names(ref.Fields[:len(ref.Fields)-1]), ref.Location)}
	} else if len(relations) == 0 {
		panic(errorAt(ref.Location, pgerr.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	for _, r := range relations {
		for _, column := range r.visible() {
			column.value = b.noteReference(column, r, ref.Location)
			columns = append(columns, column)
		}
	}
	return columns, true
}

func field(e expr.Expr, i int) expr.Expr {
	if call, ok := e.(*expr.Call); ok && call.Function == function.MakeRow {
		return call.Args[i]
	}
	return &expr.Call{Function: function.Field(i), Args: []expr.Expr{e}, T: e.Type().Fields()[i].Type}
}

// indirection applies field selections and subscripts.
func (b *Binder) indirection(e expr.Expr, steps []*pg.Node, location int32, at *site) expr.Expr {
	if aliased, ok := b.aliasedRows[e]; ok {
		e = aliased
	}
	for len(steps) > 0 {
		n := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
		if n == 0 {
			e = namedField(e, steps[0].GetString_().GetSval(), location)
			steps = steps[1:]
			continue
		}
		if n < 0 {
			n = len(steps)
		}
		e = b.subscript(e, steps[:n], location, at)
		steps = steps[n:]
	}
	return e
}

func namedField(e expr.Expr, name string, location int32) expr.Expr {
	if e.Type().Kind != types.KindRecord {
		panic(errorAt(location, pgerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, e.Type()))
	}
	var fields relation
	for i, f := range e.Type().Fields() {
		fields.columns = append(fields.columns, namedColumn{name: f.Name, value: field(e, i)})
	}
	if field := fields.find(name, location); field != nil {
		return field.value
	}
	panic(errorAt(location, pgerr.UndefinedColumn, `could not identify column "%s" in record data type`, name))
}

func elementOf(t types.Type) (types.Type, bool) {
	if t.Kind == types.KindArray {
		return t.Element(), true
	}
	return t, false
}

func (b *Binder) subscript(e expr.Expr, steps []*pg.Node, start int32, at *site) expr.Expr {
	sliced := hasSlice(steps)
	if e.Type().Kind == types.KindJSONB && !sliced {
		for _, step := range steps {
			e = b.builtin("jsonb_extract_path", e, b.cast(b.jsonSubscript(step, at), types.Text, function.Assignment, start))
		}
		return e
	}
	if e.Type().Kind == types.KindName && !sliced && len(steps) == 1 { // A name is its bytes, counted from 0.
		from := b.operator("+", start, b.expr(steps[0].GetAIndices().Uidx, at), &expr.Const{Value: int64(1), T: types.Int4})
		return b.cast(b.builtin("substr", e, from), types.Char, function.Explicit, start)
	}
	element := subscriptedElement(e, start)
	args := append([]expr.Expr{e}, b.arraySubscripts(steps, at)...)
	if sliced {
		return &expr.Call{Function: function.Slice, Args: args, T: types.ArrayOf(element)}
	}
	return &expr.Call{Function: function.Subscript, Args: args, T: element}
}

func hasSlice(steps []*pg.Node) bool {
	return slices.ContainsFunc(steps, func(step *pg.Node) bool { return step.GetAIndices().IsSlice })
}

func subscriptedElement(e expr.Expr, location int32) types.Type {
	element, ok := elementOf(e.Type())
	if !ok {
		panic(errorAt(location, pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type()))
	}
	return element
}

func (b *Binder) jsonSubscript(step *pg.Node, at *site) expr.Expr {
	key := b.textIfUntyped(b.expr(step.GetAIndices().Uidx, at))
	if t := key.Type(); t.Category() != types.CategoryString && t.Kind != types.KindInt2 && t.Kind != types.KindInt4 {
		panic(errorAt(location(step.GetAIndices().Uidx), pgerr.DatatypeMismatch, "subscript type %s is not supported", t))
	}
	return key
}

// arraySubscripts returns an integer for each step or, if any is a slice, two bounds for each.
func (b *Binder) arraySubscripts(steps []*pg.Node, at *site) (args []expr.Expr) {
	sliced := hasSlice(steps)
	index := func(node *pg.Node, omitted int64) expr.Expr {
		if node == nil {
			return &expr.Const{Value: omitted, T: types.Int4}
		}
		result := b.tryCast(b.expr(node, at), types.Int4, function.Assignment, location(node))
		if result == nil {
			panic(errorAt(location(node), pgerr.DatatypeMismatch, "array subscript must have type integer"))
		}
		return result
	}
	for _, step := range steps {
		indices := step.GetAIndices()
		if indices.IsSlice {
			args = append(args, index(indices.Lidx, math.MinInt32))
		} else if sliced {
			args = append(args, index(nil, 1))
		}
		args = append(args, index(indices.Uidx, math.MaxInt32))
	}
	return args
}
