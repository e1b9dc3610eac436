package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
)

func createView(ctx context.Context, s *Context, node *pg.ViewStmt) (string, error) {
	name, err := s.CreationName(ctx, node.View)
	if err != nil {
		return "", err
	}
	q, err := views.Resolve(query.StoredBinder(ctx, s.Context), node.Query.GetSelectStmt())
	if err != nil {
		return "", err
	}
	for _, source := range q.Sources {
		if source.Schema == catalog.TemporarySchema && name.Schema != catalog.TemporarySchema {
			s.Notice(`view "%s" will be a temporary view`, name.Relation)
			name.Schema = catalog.TemporarySchema
		}
	}
	// A source that is dropped or altered meanwhile would leave the view broken.
	for _, source := range q.Relations {
		if !catalog.IsSystemSchema(source.Name().Schema) {
			if err := s.Tx.Guard(ctx, source.Name(), catalog.Guard{}); err != nil {
				return "", err
			}
		}
	}
	view := &catalog.View{ViewName: name, DefaultSchema: name.Schema}
	if view.ViewColumns, err = resultColumns(q.Bound, node.Aliases); err != nil {
		return "", err
	}
	options, err := syntax.Properties(node.Options)
	if err != nil {
		return "", err
	}
	if view.Security, err = securityWith(catalog.Security{}, options, false); err != nil {
		return "", err
	}
	existing, err := s.Tx.Lookup(ctx, name)
	switch {
	case err != nil:
		return "", err
	case existing != nil && !node.Replace:
		return "", pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name.Relation)
	case existing != nil:
		if err := checkReplacement(existing, view); err != nil {
			return "", err
		}
		if err := s.Rights.Require(acl.OfSchema(name.Schema), acl.Create); err != nil {
			return "", err
		}
		view.Properties = existing.(*catalog.View).Properties
		for i, column := range existing.Columns() {
			view.ViewColumns[i].Doc = column.Doc
		}
	}
	if err := q.Store(s.Context, view); err != nil {
		return "", err
	}
	old, _ := existing.(*catalog.View)
	return "", storeView(ctx, s, view, old)
}

func checkReplacement(existing catalog.Relation, view *catalog.View) error {
	if kindOf(existing) != pg.ObjectType_OBJECT_VIEW {
		return pgerr.New(pgerr.WrongObjectType, `"%s" is not a view`, view.ViewName.Relation)
	}
	if len(view.ViewColumns) < len(existing.Columns()) {
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, old := range existing.Columns() {
		if column := view.ViewColumns[i]; column.Name != old.Name {
			return pgerr.New(pgerr.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, old.Name, column.Name)
		} else if column.Type.OID() != old.Type.OID() {
			return pgerr.New(
				pgerr.InvalidTableDefinition,
				`cannot change data type of view column "%s" from %s to %s`,
				old.Name,
				old.Type,
				column.Type,
			)
		}
	}
	return nil
}
