package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// orderTerm is an item of a SELECT's ORDER BY.
type orderTerm struct {
	target    int
	key       expr.SortKey
	collation types.Collation
	location  int32
}

func direction(n *pg.SortBy) expr.SortKey {
	descending := n.SortbyDir == pg.SortByDir_SORTBY_DESC
	if n.SortbyDir == pg.SortByDir_SORTBY_USING {
		name := builtinName(n.UseOp)
		descending = name == ">"
		if !descending && name != "<" {
			panic(errorAt(n.Location, pgerr.WrongObjectType, "operator %s is not a valid ordering operator", name))
		}
	}
	nullsFirst := n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && n.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return expr.SortKey{Descending: descending, NullsFirst: nullsFirst}
}

// sortKeys binds the ORDER BY of a window or an aggregate, where items are only expressions.
func (b *Binder) sortKeys(nodes []*pg.Node, at *site) []expr.SortKey {
	var keys []expr.SortKey
	for _, node := range nodes {
		key := direction(node.GetSortBy())
		key.Expr = b.comparable(b.expr(node.GetSortBy().Node, at), "ordering", location(node))
		keys = append(keys, key)
	}
	return keys
}

func (b *Binder) orderBy(nodes []*pg.Node, list *selection) []orderTerm {
	var terms []orderTerm
	for _, node := range nodes {
		term := orderTerm{key: direction(node.GetSortBy()), location: location(node)}
		var written expr.Expr
		term.target, written = b.targetFor(node.GetSortBy().Node, list, "ORDER BY", "ordering")
		term.collation = b.collationOf(term.location, written)
		if !slices.ContainsFunc(terms, func(earlier orderTerm) bool { return earlier.target == term.target }) {
			terms = append(terms, term)
		}
	}
	return terms
}

// targetFor finds the target that an item of ORDER BY or DISTINCT ON means, adding one if need be. It also returns
// the item's own value, which may differ from the target's in its collation.
func (b *Binder) targetFor(node *pg.Node, list *selection, clause, operator string) (int, expr.Expr) {
	i := list.named(node, clause)
	if i < 0 {
		i = list.withSameSyntax(node)
	}
	var value expr.Expr
	if i < 0 {
		value = b.expr(node, list.site)
		i = slices.IndexFunc(list.targets, func(t target) bool { return list.site.scope.level.same(t.value, value) })
		if i < 0 {
			i = len(list.targets)
			list.targets = append(list.targets, target{name: anonymous, value: value, node: node})
		}
	}
	list.targets[i].value = b.comparable(list.targets[i].value, operator, location(node))
	return i, cmp.Or(value, list.targets[i].value)
}

// named returns the index of the output that node refers to by name or by position, as in ORDER BY 2, or -1.
func (list *selection) named(node *pg.Node, clause string) int {
	if c := node.GetAConst(); c != nil {
		if c.GetIval() == nil {
			panic(errorAt(c.Location, pgerr.SyntaxError, "non-integer constant in %s", clause))
		}
		position := int(c.GetIval().Ival)
		if position < 1 || position > list.shown {
			panic(errorAt(c.Location, pgerr.InvalidColumnReference, "%s position %d is not in select list", clause, position))
		}
		return position - 1
	}
	found, name := -1, bareName(node)
	for i, t := range list.targets[:list.shown] {
		switch {
		case name == "" || !answersTo(t.name, name):
		case found < 0:
			found = i
		case !list.site.scope.level.same(list.targets[found].value, t.value):
			panic(errorAt(location(node), pgerr.AmbiguousColumn, `%s "%s" is ambiguous`, clause, name))
		}
	}
	return found
}

// withSameSyntax returns the index of the target that has the same syntax as node, or -1. Comparing bound expressions
// is not enough: an aggregate or window function that holds a subquery gets a new column each time it is bound.
func (list *selection) withSameSyntax(node *pg.Node) int {
	if len(*list.site.subqueries) == 0 {
		return -1
	}
	return slices.IndexFunc(
		list.targets,
		func(t target) bool { return t.node != nil && sameSyntax(t.node.ProtoReflect(), node.ProtoReflect()) },
	)
}

func bareName(node *pg.Node) string {
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return ""
}

// distinct checks DISTINCT, and returns the targets of DISTINCT ON.
func (b *Binder) distinct(nodes []*pg.Node, list *selection, order []orderTerm) (on []int) {
	if len(nodes) == 0 {
		return nil
	}
	if nodes[0].GetNode() == nil {
		for i, t := range list.targets[:list.shown] {
			list.targets[i].value = b.comparable(t.value, "equality", location(t.node))
		}
		for _, term := range order {
			if term.target >= list.shown {
				panic(errorAt(term.location, pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
			}
		}
		return nil
	}
	for _, node := range nodes {
		if i, _ := b.targetFor(node, list, "DISTINCT ON", "equality"); !slices.Contains(on, i) {
			on = append(on, i)
		}
	}
	for _, term := range order[:min(len(on), len(order))] {
		if !slices.Contains(on, term.target) {
			panic(
				errorAt(location(nodes[0]), pgerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"),
			)
		}
	}
	return on
}

// keysOver turns an ORDER BY into sort keys. columns holds the column of each target.
func (b *Binder) keysOver(columns []*expr.Column, order []orderTerm) []expr.SortKey {
	keys := make([]expr.SortKey, len(order))
	for i, term := range order {
		keys[i] = term.key
		keys[i].Expr = b.sortable(columns[term.target], term.collation)
	}
	return keys
}
