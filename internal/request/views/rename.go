package views

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// WithRenamed returns a view in which a relation has a new name, and its old one as an alias. It returns nil for a view that does
// not name the relation. It reads only the view's text, so it can be done again on a version that another has committed since.
func WithRenamed(view catalog.View, from, to catalog.Name) (*catalog.View, error) {
	position := view.FindSource(from)
	if position < 0 {
		return nil, nil
	}
	tree, err := parse(view.SQL)
	if err != nil {
		return nil, err
	}
	tree = proto.CloneOf(tree)
	withQueries := namesOfWithQueries(tree)
	var (
		renamed   []*pg.RangeVar
		qualified []*pg.ColumnRef
		// shadowed is set if something else in the query may answer to the old name.
		shadowed bool
	)
	syntax.EachNode(tree, func(node proto.Message) {
		switch n := node.(type) {
		case *pg.RangeVar:
			meant := syntax.NameOf(n).In(view.ViewName.Database)
			meant.Schema = cmp.Or(meant.Schema, view.DefaultSchema)
			if !withQueries[n] && view.FindSource(meant) == position {
				renamed = append(renamed, n)
			} else {
				shadowed = shadowed || n.Relname == from.Relation
			}
		case *pg.Alias:
			shadowed = shadowed || n.Aliasname == from.Relation
		case *pg.ColumnRef:
			k := len(n.Fields)
			if k >= 3 && syntax.ConstantText(n.Fields[k-3]) == from.Schema && syntax.ConstantText(n.Fields[k-2]) == from.Relation {
				qualified = append(qualified, n)
			}
		}
	})
	if shadowed && len(qualified) > 0 {
		return nil, pgerr.Unsupported(`renaming "%s" while "%s" tells its columns from others by its schema`, from, view.ViewName)
	}
	for _, column := range qualified {
		column.Fields = column.Fields[len(column.Fields)-2:]
	}
	for _, r := range renamed {
		if r.Alias == nil && to.Relation != from.Relation {
			r.Alias = &pg.Alias{Aliasname: r.Relname}
		}
		r.Schemaname = to.Schema
		r.Relname = to.Relation
	}
	view.Follow = func(later *catalog.View) (*catalog.View, error) { return WithRenamed(*later, from, to) }
	view.Sources = slices.Clone(view.Sources)
	view.Sources[position].Schema = to.Schema
	view.Sources[position].Name = to.Relation
	view.SQL, err = deparse(tree)
	return &view, err
}

// namesOfWithQueries finds the names in a query that mean no relation, but a WITH query or an item of FROM.
func namesOfWithQueries(tree *pg.SelectStmt) map[*pg.RangeVar]bool {
	found := map[*pg.RangeVar]bool{}
	eachName := func(within proto.Message, visit func(*pg.RangeVar)) {
		syntax.EachNode(within, func(node proto.Message) {
			if name, isName := node.(*pg.RangeVar); isName {
				visit(name)
			}
		})
	}
	syntax.EachNode(tree, func(node proto.Message) {
		if locking, isLocking := node.(*pg.LockingClause); isLocking {
			eachName(locking, func(name *pg.RangeVar) { found[name] = true })
		}
		query, _ := node.(*pg.SelectStmt)
		// Without RECURSIVE, a WITH query is hidden from itself and from those before it.
		hidden := map[*pg.RangeVar]bool{}
		for _, item := range query.GetWithClause().GetCtes() {
			eachName(item, func(name *pg.RangeVar) { hidden[name] = !query.WithClause.Recursive })
			eachName(query, func(name *pg.RangeVar) {
				found[name] = found[name] || !hidden[name] && name.Schemaname == "" && name.Relname == item.GetCommonTableExpr().Ctename
			})
		}
	})
	return found
}
