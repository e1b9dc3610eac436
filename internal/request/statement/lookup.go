package statement

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// SearchPath lists the schemas that search_path names and the user may use, whether or not they exist.
func (s *Context) SearchPath() []string {
	path := make([]string, 0, len(s.Settings.SearchPath))
	for _, schema := range s.Settings.SearchPath {
		if schema == "$user" {
			schema = s.User
		}
		if !slices.Contains(path, schema) && s.Rights.MayUse(schema) {
			path = append(path, schema)
		}
	}
	return path
}

// withImplicit puts in front of a path the schemas that are searched even if it leaves them out.
func withImplicit(path []string) []string {
	for _, schema := range []string{"pg_catalog", catalog.TemporarySchema} {
		if !slices.Contains(path, schema) {
			path = append([]string{schema}, path...)
		}
	}
	return path
}

// Lookup finds a relation of the statement's database along the search path, or a view's own. It returns nil if there is none.
func (s *Context) Lookup(ctx context.Context, name catalog.Name, view *catalog.View) (catalog.Relation, error) {
	return s.LookupWith(ctx, s.Tx.Lookup, name, view)
}

// Finder looks up a name that has its schema.
type Finder func(context.Context, catalog.Name) (catalog.Relation, error)

// LookupWith is Lookup through another transaction than Tx.
func (s *Context) LookupWith(ctx context.Context, find Finder, name catalog.Name, view *catalog.View) (catalog.Relation, error) {
	s.consult()
	if err := s.checkDatabase(name, view); err != nil {
		return nil, err
	}
	var path []string
	switch {
	case name.Schema == catalog.TemporarySchema+"_1": // As pg_namespace shows it.
		path = []string{catalog.TemporarySchema}
	case name.Schema != "":
		path = []string{name.Schema}
	case view == nil || view.ViewName.Schema == catalog.TemporarySchema:
		path = withImplicit(s.SearchPath())
	default:
		path = []string{"pg_catalog", view.DefaultSchema}
	}
	if err := s.Rights.Failure(); err != nil {
		return nil, err // The path may lack a schema.
	}
	if view != nil && !view.ViewName.IsOfFunctions() {
		ctx = access.InView(ctx)
	}
	for _, schema := range path {
		if catalog.IsSystemSchema(schema) {
			if relation := s.systemRelation(schema, name.Relation); relation != nil {
				return relation, nil
			}
			continue
		}
		relation, err := find(ctx, catalog.Name{Schema: schema, Relation: name.Relation})
		if relation != nil || err != nil {
			return relation, err
		}
	}
	return nil, nil
}

// Relation finds a relation along the search path, or fails with 42P01.
func (s *Context) Relation(ctx context.Context, r *pg.RangeVar) (catalog.Relation, error) {
	relation, err := s.Lookup(ctx, syntax.NameOf(r), nil)
	if relation == nil && err == nil {
		return nil, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, syntax.NameOf(r)).At(r.Location)
	}
	return relation, err
}

// maxSuggestedSchemas bounds the listings that are made for the sake of a hint.
const maxSuggestedSchemas = 16

// Neighbors lists the relations of a schema, or of the first few for none. A failure only costs a hint.
func (s *Context) Neighbors(ctx context.Context, schema string) (names []catalog.Name) {
	schemas := []string{schema}
	if schema == "" {
		schemas, _ = s.Tx.Schemas(ctx)
	}
	for _, schema := range schemas[:min(len(schemas), maxSuggestedSchemas)] {
		listings, _ := s.Tx.Relations(ctx, schema)
		for _, listing := range listings {
			names = append(names, catalog.Name{Schema: schema, Relation: listing.Name})
		}
	}
	return names
}

// ExistingPath lists the schemas of the search path that exist, with or without those that are always searched.
func (s *Context) ExistingPath(ctx context.Context, implicit bool) (path []string, err error) {
	for _, schema := range s.SearchPath() {
		exists := catalog.IsSystemSchema(schema)
		if !exists {
			if exists, err = s.Tx.HasSchema(ctx, schema); err != nil {
				return nil, err
			}
		}
		if exists {
			path = append(path, schema)
		}
	}
	if implicit {
		path = withImplicit(path)
	}
	return path, nil
}

// CreationName gives a new relation its schema, which exists. It is the temporary one for TEMPORARY.
func (s *Context) CreationName(ctx context.Context, r *pg.RangeVar) (catalog.Name, error) {
	name := catalog.Name{Schema: r.Schemaname, Relation: r.Relname}
	if err := s.checkDatabase(syntax.NameOf(r), nil); err != nil {
		return name, err
	}
	switch {
	case r.Relpersistence == "t" && name.Schema != "" && name.Schema != catalog.TemporarySchema:
		return name, pgerr.New(pgerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(r.Location)
	case r.Relpersistence == "t":
		name.Schema = catalog.TemporarySchema
	case name.Schema == "":
		path, err := s.ExistingPath(ctx, false)
		if err != nil {
			return name, err
		}
		if len(path) == 0 {
			return name, pgerr.New(pgerr.InvalidSchemaName, "no schema has been selected to create in").At(r.Location)
		}
		name.Schema = path[0]
	case catalog.IsSystemSchema(name.Schema) || !s.Rights.MayUse(name.Schema) && !s.Rights.Own().MayCreateIn(name.Schema):
		return name, s.Rights.Denied(acl.OfSchema(name.Schema))
	default:
		if exists, err := s.Tx.HasSchema(ctx, name.Schema); err != nil {
			return name, err
		} else if !exists {
			return name, pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name.Schema).At(r.Location)
		}
	}
	s.Rights.NoteCreation(name)
	return name, nil
}

// Table finds the table that a statement changes.
func (s *Context) Table(ctx context.Context, name *pg.RangeVar) (catalog.Table, error) {
	relation, err := s.Relation(ctx, name)
	if err != nil {
		return nil, err
	}
	table, ok := relation.(catalog.Table)
	if !ok {
		return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is not a table`, name.Relname).At(name.Location)
	}
	return table, nil
}

func (s *Context) systemRelation(schema, name string) catalog.Relation {
	view, described := s.view, s.catalog
	if view.Identity().Database != s.Server.Database {
		view = s.Connection.SystemView(s)
		described = &pgcatalog.Catalog{Connection: view}
	}
	if schema == "pggateway" {
		if table := view.OwnTable(name); table != nil {
			return table
		}
	}
	return described.Relation(schema, name)
}

// Use comes before a statement reads the relations that binding it has found.
func (s *Context) Use(ctx context.Context, reads []plan.Read) error {
	for _, read := range reads {
		relation := read.Relation
		if view, isView := relation.(*catalog.View); isView && view.Over != nil {
			relation = view.Over
		}
		switch table := relation.(type) {
		case catalog.Stored:
			s.Entry.UsesTables = true
			s.Entry.Tables = append(s.Entry.Tables, table.Info())
		case catalog.Table:
			s.Entry.HoldsRows = s.Entry.HoldsRows || table.Version() == ""
		}
		if catalog.IsSystemSchema(relation.Name().Schema) {
			s.view.Capture(relation.Name().Relation)
		} else if err := s.In(relation.Name().Database).DependOnRows(ctx, relation.Name()); err != nil {
			return err
		}
	}
	return nil
}

// DependOnRows makes a SERIALIZABLE transaction fail if another changes a relation's rows before it commits.
func (s *Context) DependOnRows(ctx context.Context, name catalog.Name) error {
	if !s.Connection.IsSerializable() {
		return nil
	}
	return s.Tx.Guard(ctx, name, catalog.Guard{Read: true})
}
