package views

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// The query of a view or a Reflection is stored as text, and bound again at each use. It keeps its
// meaning because its relations are qualified, its constants are written in a form that no setting
// changes, and its Sources fix the columns that it sees.

// Query is a query's tree, with what it means.
type Query struct {
	tree  *pg.SelectStmt
	Bound *plan.Plan
	*binder.Resolution
}

// Resolve binds a query that is to be stored. The binder must have no parameters.
func Resolve(b *binder.Binder, tree *pg.SelectStmt) (q Query, err error) {
	q.tree = tree
	q.Bound, q.Resolution, err = b.Resolve(tree, nil)
	return q, err
}

// Rebind binds a view's query.
func Rebind(b *binder.Binder, view *catalog.View) (q Query, err error) {
	sql, err := b.Definition(view)
	if err != nil {
		return q, err
	}
	if q.tree, err = parse(sql); err != nil {
		return q, err
	}
	if q.Bound, q.Resolution, err = b.Resolve(q.tree, view); err != nil {
		return q, pgerr.WithoutPosition(err)
	}
	return q, nil
}

// parse returns a tree that must not be changed.
func parse(sql string) (*pg.SelectStmt, error) {
	statements, err := sqlparse.Parse(sql)
	if err != nil || len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "the definition of a view is not one query")
	}
	return statements[0].Node.GetSelectStmt(), nil
}

// Store gives a view, which has its DefaultSchema, its database and the text and sources of a new query.
func (q Query) Store(s *statement.Context, view *catalog.View) error {
	view.ViewName.Database = s.Server.Database
	if view.ViewName.Schema == catalog.TemporarySchema {
		view.ViewName.Database = s.Connected
	}
	tree, err := q.Fixed(s, view.ViewName.Database, view.DefaultSchema)
	if err != nil {
		return err
	}
	view.Sources = slices.Clone(q.Sources)
	for i, source := range view.Sources {
		if source.Database == view.ViewName.Database {
			view.Sources[i].Database = ""
		}
	}
	view.SQL, err = deparse(tree)
	return err
}

// StoreBody is StoreExpression for the query of a function in a schema.
func StoreBody(b *binder.Binder, s *statement.Context, f *catalog.Function, schema string, body *pg.SelectStmt) (string, error) {
	resolution, err := b.ResolveFunction(f, body)
	if err != nil {
		return "", err
	}
	view := &catalog.View{DefaultSchema: schema}
	err = Query{tree: body, Resolution: resolution}.Store(s, view)
	return view.SQL, err
}

// StoreExpression returns the text of an expression of no table, in which no name or constant depends on a setting.
func StoreExpression(b *binder.Binder, s *statement.Context, node *pg.Node) (string, error) {
	q, err := Resolve(b, syntax.Select([]*pg.Node{node}, nil))
	if err != nil {
		return "", err
	}
	view := &catalog.View{DefaultSchema: "pg_catalog"}
	err = q.Store(s, view)
	return strings.TrimPrefix(view.SQL, "SELECT "), err
}

// Fixed returns a copy of a query's tree, to be kept in a database, in which no name or constant depends on a setting.
func (q Query) Fixed(s *statement.Context, database, defaultSchema string) (*pg.SelectStmt, error) {
	pathless, err := s.WithSettings(map[string]string{"search_path": ""})
	if err != nil {
		return nil, err
	}
	tree := proto.CloneOf(q.tree)
	style := &types.Style{Names: pathless.SystemCatalog()}
	syntax.EachNode(tree, func(node proto.Message) {
		switch n := node.(type) {
		case *pg.RangeVar:
			if relation := q.Relations[n.Location]; relation != nil {
				meant := relation.Name().In(database)
				if catalog.IsSystemSchema(meant.Schema) {
					// Each database has these. Binding has shown that the name is of one.
					meant.Database, _ = s.DatabaseOf(syntax.NameOf(n), nil)
				}
				qualify(n, meant, database, defaultSchema)
			}
		case *pg.FuncCall:
			if functions := q.Functions[n.Location]; functions != nil {
				n.Funcname = functionName(functions.Name(), database)
			}
		case *pg.A_Const:
			err = cmp.Or(err, fixLiteral(n, q.Literals[n.Location], style))
		}
	})
	return tree, err
}

func deparse(tree *pg.SelectStmt) (string, error) {
	return sqlparse.Deparse(syntax.Query(tree))
}

// qualify makes a name mean a relation whatever the search path.
func qualify(r *pg.RangeVar, meant catalog.Name, database, defaultSchema string) {
	r.Catalogname = ""
	if meant.Database != database {
		r.Catalogname = meant.Database
	}
	if r.Catalogname != "" || cmp.Or(r.Schemaname, defaultSchema) != meant.Schema {
		r.Schemaname = meant.Schema
	}
}

// functionName is qualify for a stored function.
func functionName(meant catalog.Name, database string) []*pg.Node {
	parts := []*pg.Node{pg.MakeStrNode(meant.Database), pg.MakeStrNode(meant.Schema), pg.MakeStrNode(meant.FunctionName())}
	if meant.Database == database {
		return parts[1:]
	}
	return parts
}

// fixLiteral writes a string whose reading depends on the settings, or the time, as what it was read as.
func fixLiteral(literal *pg.A_Const, values []*expr.Const, style *types.Style) error {
	var texts []string
	for _, value := range values {
		t := value.T
		if t.Kind == types.KindArray {
			t = t.Element()
		}
		if t.Category() == types.CategoryDateTime || t.Kind == types.KindRegClass {
			texts = append(texts, string(types.AppendText(nil, value.T, value.Value, style)))
		}
	}
	if len(slices.Compact(texts)) > 1 {
		return pgerr.Unsupported("a literal that a view reads as two types").WithHint("Cast it.").At(literal.Location)
	}
	if len(texts) > 0 && literal.GetSval() != nil {
		literal.GetSval().Sval = texts[0]
	}
	return nil
}
