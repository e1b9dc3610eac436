package binder

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// location returns where a node's text starts.
func location(node *pg.Node) int32 {
	switch n := node.GetNode().(type) {
	case nil:
		return nowhere
	case *pg.Node_AExpr:
		return leftmost(n.AExpr.Location, n.AExpr.Lexpr)
	case *pg.Node_BoolExpr:
		return leftmost(n.BoolExpr.Location, n.BoolExpr.Args[0])
	case *pg.Node_TypeCast:
		return leftmost(n.TypeCast.Location, n.TypeCast.Arg)
	case *pg.Node_NullTest:
		return leftmost(n.NullTest.Location, n.NullTest.Arg)
	case *pg.Node_SortBy:
		return location(n.SortBy.Node)
	case *pg.Node_AIndirection:
		return location(n.AIndirection.Arg)
	}
	wrapper := node.ProtoReflect()
	inner := wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message().Interface()
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		return located.GetLocation()
	}
	return nowhere
}

func leftmost(own int32, first *pg.Node) int32 {
	if other := location(first); other >= 0 && (own < 0 || other < own) {
		return other
	}
	return own
}

func names(nodes []*pg.Node) []string {
	list := make([]string, len(nodes))
	for i, node := range nodes {
		list[i] = node.GetString_().GetSval()
	}
	return list
}

// builtinName returns the name of a function, operator or type, dropping a qualifier such as pg_catalog.
func builtinName(nodes []*pg.Node) string {
	parts := names(nodes)
	if n := len(parts); n > 1 && (parts[n-2] == "pg_catalog" || parts[n-2] == "information_schema") {
		return parts[n-1]
	}
	return strings.Join(parts, ".")
}

// TypeOf resolves a type's name.
func TypeOf(name *pg.TypeName) (types.Type, error) {
	return catch(func() types.Type { return typeOf(name) })
}

func typeOf(name *pg.TypeName) types.Type {
	var mods []int
	for _, mod := range name.Typmods {
		value := mod.GetAConst().GetIval()
		if text := cmp.Or(mod.GetAConst().GetSval().GetSval(), mod.GetAConst().GetFval().GetFval()); text != "" {
			n, err := types.ParseInt(types.Int4, text)
			check(err, name.Location)
			value = &pg.Integer{Ival: int32(n)}
		}
		if value == nil {
			panic(errorAt(name.Location, pgerr.SyntaxError, "type modifiers must be simple constants or identifiers"))
		}
		mods = append(mods, int(value.Ival))
	}
	t, err := types.ByName(builtinName(name.Names), mods)
	check(err, name.Location)
	if len(name.ArrayBounds) > 0 && t.Kind != types.KindArray {
		return types.ArrayOf(t)
	}
	return t
}

// typeOrRow resolves a type's name, which may be that of a table or a view. It then means a composite of its columns.
func (b *Binder) typeOrRow(typeName *pg.TypeName) types.Type {
	t, err := TypeOf(typeName)
	if !pgerr.Is(err, pgerr.UndefinedObject) || b.options.Lookup == nil {
		check(err, nowhere)
		return t
	}
	parts := append([]string{""}, names(typeName.Names)...)
	name := catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]}
	// If the lookup fails, the name stays that of an unknown type.
	found, _ := b.options.Lookup(name, nil)
	if found == nil {
		check(err, nowhere)
	}
	if b.resolving() {
		panic(
			unsupported(typeName.Location, `the row type of "%s" in a view`, name).hint("List the columns, as in json_to_record(...) AS t (a int)."),
		)
	}
	// No version of the relation is among the plan's reads, so the plan must not be kept.
	b.transient = true
	var fields []types.Field
	for _, column := range found.Columns() {
		if !column.Hidden {
			fields = append(fields, types.Field{Name: column.Name, Type: column.Type})
		}
	}
	if len(typeName.ArrayBounds) > 0 {
		return types.ArrayOf(types.RecordOf(fields))
	}
	return types.RecordOf(fields)
}

// constructName says what SQL calls an expression or a FROM item that cannot be bound.
func constructName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_RangeTableFunc:
		return "XMLTABLE"
	case *pg.Node_XmlSerialize:
		return "XMLSERIALIZE"
	case *pg.Node_XmlExpr:
		if n.XmlExpr.Op == pg.XmlExprOp_IS_DOCUMENT {
			return "IS DOCUMENT"
		}
		return strings.TrimPrefix(n.XmlExpr.Op.String(), "IS_")
	case *pg.Node_CurrentOfExpr:
		return "WHERE CURRENT OF"
	case *pg.Node_MergeSupportFunc:
		return "MERGE_ACTION()"
	case *pg.Node_MultiAssignRef:
		return "assigning to a list of columns here"
	case *pg.Node_NamedArgExpr:
		return "a named argument here"
	}
	return "this kind of expression"
}

const anonymous = "?column?"

// columnName gives an unnamed output the name that PostgreSQL would. A strong name, such as a column's or a function's,
// is kept under a cast. A weak one is replaced by the name of the cast's type.
func (b *Binder) columnName(node *pg.Node) (name string, strong bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastField(n.ColumnRef.Fields)
		if name != "" {
			return name, true
		}
	case *pg.Node_AIndirection:
		name = lastField(n.AIndirection.Indirection)
		if name != "" {
			return name, true
		}
		return b.columnName(n.AIndirection.Arg)
	case *pg.Node_FuncCall:
		return lastField(n.FuncCall.Funcname), true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_TypeCast:
		name, strong = b.columnName(n.TypeCast.Arg)
		if strong {
			return name, true
		}
		return lastField(n.TypeCast.TypeName.Names), false
	case *pg.Node_CollateClause:
		return b.columnName(n.CollateClause.Arg)
	case *pg.Node_CaseExpr:
		name, strong = b.columnName(n.CaseExpr.Defresult)
		if strong {
			return name, true
		}
		return "case", false
	case *pg.Node_SubLink:
		return b.subqueryName(n.SubLink)
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_JsonObjectConstructor:
		return "json_object", true
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array", true
	case *pg.Node_JsonParseExpr:
		return "json", true
	case *pg.Node_JsonScalarExpr:
		return "json_scalar", true
	case *pg.Node_JsonSerializeExpr:
		return "json_serialize", true
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg", true
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg", true
	case *pg.Node_JsonFuncExpr:
		return strings.ToLower(strings.TrimSuffix(n.JsonFuncExpr.Op.String(), "_OP")), true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return keywordName(n.SqlvalueFunction), true
	}
	return anonymous, false
}

func (b *Binder) subqueryName(link *pg.SubLink) (name string, strong bool) {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		if name, bound := b.subqueryNames[link]; bound {
			return name, true
		}
		statement := link.Subselect.GetSelectStmt()
		for statement.Larg != nil {
			statement = statement.Larg
		}
		if len(statement.TargetList) == 0 {
			return "column1", true
		}
		return b.targetName(statement.TargetList[0].GetResTarget()), true
	}
	return anonymous, false
}

func (b *Binder) targetName(target *pg.ResTarget) string {
	if target.Name != "" {
		return target.Name
	}
	name, _ := b.columnName(target.Val)
	return name
}

func lastField(nodes []*pg.Node) string {
	for i := len(nodes) - 1; i >= 0; i-- {
		if s := nodes[i].GetString_(); s != nil {
			return s.Sval
		}
	}
	return ""
}

// keywordName spells a keyword such as CURRENT_DATE.
func keywordName(keyword *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(keyword.Op.String(), "SVFOP_"), "_N"))
}

// sameSyntax compares two trees, apart from where their parts stand in the text.
func sameSyntax(a, b protoreflect.Message) bool {
	if a.IsValid() != b.IsValid() {
		return false
	}
	same := true
	compare := func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		x, y := a.Get(field), b.Get(field)
		switch {
		case field.Name() == "location":
		case field.Message() == nil:
			same = x.Equal(y)
		case field.IsList():
			same = x.List().Len() == y.List().Len()
			for i := 0; same && i < x.List().Len(); i++ {
				same = sameSyntax(x.List().Get(i).Message(), y.List().Get(i).Message())
			}
		default:
			same = sameSyntax(x.Message(), y.Message())
		}
		return same
	}
	a.Range(compare)
	if same {
		b.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			return a.Has(field) || compare(field, value)
		})
	}
	return same
}
