package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pggateway/pggateway/internal/binder"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/sqlparse"
)

func init() { defineChange("CREATE VIEW", (*Session).createView) }

// dependsOn is the property of a view that lists the relations it names, each as [schema, name].
const dependsOn = "pggateway.depends-on.v1"

// bindDefinition binds a stored query. It returns what each name that the query itself holds means.
// within is the view whose definition it is, or nil for a new one.
func (s *Session) bindDefinition(ctx context.Context, query *pg.SelectStmt, within *catalog.View) (*plan.Plan, map[catalog.Name]catalog.Name, error) {
	options, names := s.binderOptions(ctx, &request{}), map[catalog.Name]catalog.Name{}
	lookup := options.Lookup
	options.Lookup = func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
		relation, err := lookup(name, cmp.Or(view, within))
		if relation != nil && view == nil {
			names[name] = catalog.Name{Schema: relation.Name().Schema, Relation: relation.Name().Relation}
		}
		return relation, err
	}
	bound, err := binder.New(options).Query(query)
	return bound, names, err
}

// storeDefinition gives a view a query's text and dependencies. Names are written so that they keep
// their meanings whatever the search path.
func storeDefinition(view *catalog.View, query *pg.SelectStmt, names map[catalog.Name]catalog.Name) (err error) {
	query = proto.CloneOf(query)
	_ = protorange.Range(query.ProtoReflect(), func(path protopath.Values) error { // the visitor returns no error
		message, _ := path.Index(-1).Value.Interface().(protoreflect.Message)
		if message == nil {
			return nil
		}
		r, _ := message.Interface().(*pg.RangeVar)
		if r == nil {
			return nil
		}
		if meant, ok := names[nameOf(r)]; ok && (meant.Relation != r.Relname || meant.Schema != cmp.Or(r.Schemaname, view.DefaultSchema)) {
			if r.Alias == nil && meant.Relation != r.Relname {
				r.Alias = &pg.Alias{Aliasname: r.Relname}
			}
			r.Schemaname, r.Relname = meant.Schema, meant.Relation
		}
		return nil
	})
	// Only a tree that the parser made has the version that deparsing asks for.
	if view.SQL, err = sqlparse.Deparse(&pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}); err != nil {
		return err
	}
	var list [][2]string
	for _, name := range names {
		list = append(list, [2]string{name.Schema, name.Relation})
	}
	slices.SortFunc(list, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	text, err := json.Marshal(slices.Compact(list))
	properties := map[string]string{}
	maps.Copy(properties, view.Properties)
	view.Properties, properties[dependsOn] = properties, string(text)
	return err
}

func (s *Session) createView(ctx context.Context, _ *request, node *pg.ViewStmt) (string, error) {
	name, err := s.creationName(ctx, node.View)
	if err != nil {
		return "", err
	}
	query := node.Query.GetSelectStmt()
	bound, names, err := s.bindDefinition(ctx, query, nil)
	if err != nil {
		return "", err
	}
	for _, meant := range names {
		if meant.Schema == temporarySchema && name.Schema != temporarySchema {
			s.notice(`view "%s" will be a temporary view`, name.Relation)
			name.Schema = temporarySchema
		}
	}
	view := &catalog.View{ViewName: name, DefaultSchema: name.Schema}
	if view.ViewColumns, err = resultColumns(bound, node.Aliases); err != nil {
		return "", err
	}
	switch existing, err := s.tx.Lookup(ctx, name); {
	case err != nil:
		return "", err
	case existing != nil && !node.Replace:
		return "", pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name.Relation)
	case existing != nil:
		if err := checkReplacement(existing, view); err != nil {
			return "", err
		}
	}
	if err := storeDefinition(view, query, names); err != nil {
		return "", err
	}
	return "", s.tx.CreateView(ctx, view)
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
			return pgerr.New(pgerr.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`, old.Name, old.Type, column.Type)
		}
	}
	return nil
}

// dependents returns the views, among those that the user may see, that name a relation.
func (s *Session) dependents(ctx context.Context, name catalog.Name) (views []*catalog.View, err error) {
	schemas, err := s.tx.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range append(schemas, temporarySchema) {
		listings, err := s.tx.Relations(ctx, schema)
		if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return nil, err
		}
		for _, listing := range listings {
			if !listing.IsView {
				continue
			}
			// A view that cannot be loaded must not keep every table from being dropped.
			relation, _ := s.tx.Lookup(ctx, catalog.Name{Schema: schema, Relation: listing.Name})
			var list [][2]string
			if view, ok := relation.(*catalog.View); ok && json.Unmarshal([]byte(view.Properties[dependsOn]), &list) == nil &&
				slices.Contains(list, [2]string{name.Schema, name.Relation}) {
				views = append(views, view)
			}
		}
	}
	return views, ctx.Err()
}

// rebind binds a view's stored query.
func (s *Session) rebind(ctx context.Context, view *catalog.View) (*pg.SelectStmt, *plan.Plan, map[catalog.Name]catalog.Name, error) {
	statements, err := sqlparse.Parse(view.SQL)
	if err != nil || len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
		return nil, nil, nil, pgerr.New(pgerr.InvalidObjectDefinition, `the definition of view "%s" is not one query`, view.ViewName)
	}
	query := statements[0].Node.GetSelectStmt()
	bound, names, err := s.bindDefinition(ctx, query, view)
	return query, bound, names, err
}

// renameRelation renames a relation, and the uses that views make of it.
func (s *Session) renameRelation(ctx context.Context, from, to catalog.Name) error {
	views, err := s.dependents(ctx, from)
	if err != nil {
		return err
	}
	for i, view := range views {
		query, _, names, err := s.rebind(ctx, view)
		if err != nil {
			return withoutPosition(err)
		}
		for written, meant := range names {
			if meant.Schema == from.Schema && meant.Relation == from.Relation {
				names[written] = to
			}
		}
		views[i] = new(*view)
		if err := storeDefinition(views[i], query, names); err != nil {
			return err
		}
	}
	err = s.tx.Rename(ctx, from, to)
	for _, view := range views {
		if err == nil {
			err = s.tx.CreateView(ctx, view)
		}
	}
	return err
}

// keepingViews makes a change to a table's columns, unless a view would then give other columns. With
// cascade such a view is dropped instead.
func (s *Session) keepingViews(ctx context.Context, name catalog.Name, cascade bool, change func() error) error {
	views, err := s.dependents(ctx, name)
	if err != nil {
		return err
	}
	// shape is empty for a view that does not bind.
	shape := func(view *catalog.View) (columns []string) {
		if _, bound, _, err := s.rebind(ctx, view); err == nil {
			for _, output := range bound.Outputs[:min(len(bound.Outputs), len(view.ViewColumns))] {
				columns = append(columns, output.Name+" "+output.Column.T.String())
			}
		}
		return columns
	}
	before := make([][]string, len(views))
	for i, view := range views {
		before[i] = shape(view)
	}
	if err := change(); err != nil {
		return err
	}
	for i, view := range views {
		if before[i] == nil || slices.Equal(before[i], shape(view)) {
			continue
		}
		if !cascade {
			return pgerr.New(pgerr.DependentObjectsStillExist, "cannot alter table %s so, because other objects depend on it", name.Relation).
				WithDetail("view %s depends on its columns", view.ViewName).WithHint("Drop the view first, and create it again afterwards.")
		}
		if err := s.dropRelations(ctx, []catalog.Relation{view}, true); err != nil {
			return err
		}
	}
	return nil
}
