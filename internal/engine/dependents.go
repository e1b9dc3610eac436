package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
)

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
			if view, ok := relation.(*catalog.View); ok && catalog.FindSource(view.Sources, name) >= 0 {
				views = append(views, view)
			}
		}
	}
	return views, ctx.Err()
}

// renameRelation renames a relation, and the uses that views and Reflections make of it.
func (s *Session) renameRelation(ctx context.Context, from, to catalog.Name) error {
	if err := s.renameInReflections(ctx, from, to); err != nil {
		return err
	}
	views, err := s.dependents(ctx, from)
	if err != nil {
		return err
	}
	for i, view := range views {
		q, err := rebind(s.binder(ctx, &request{}), view)
		if err != nil {
			return err
		} else if views[i], err = q.withRenamed(*view, from, to); err != nil {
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

// renameInReflections needs no right to a Reflection's schema, as it does not change what one means.
func (s *Session) renameInReflections(ctx context.Context, from, to catalog.Name) error {
	env := s.current.env
	return env.eachReflectionOn(ctx, from, func(r *reflection) error {
		if catalog.FindSource(r.Sources, from) < 0 {
			return nil
		}
		b, _ := env.reflectionBinder(ctx)
		q, err := rebind(b, r.query())
		if err != nil {
			return ctx.Err() // One that has lost a source does not hold the others back.
		}
		renamed, err := q.withRenamed(*r.query(), from, to)
		if err != nil {
			return err
		}
		if r.SQL, r.Sources = renamed.SQL, renamed.Sources; !slices.Contains(r.Schemas, to.Schema) {
			r.Schemas = append(r.Schemas, to.Schema)
		}
		return s.temporary.Alter(ctx, r.table.Name(), catalog.Alteration{Set: map[string]string{reflectionKey: toJSON(r.recipe)}})
	})
}

// keepingViews makes a change to a table's columns, unless a view would then lose one or give other types.
// With cascade such a view is dropped instead, and so is such a Reflection.
func (s *Session) keepingViews(ctx context.Context, name catalog.Name, cascade bool, change func() error) error {
	views, err := s.dependents(ctx, name)
	if err != nil {
		return err
	}
	var users []catalog.Relation
	for _, view := range views {
		users = append(users, view)
	}
	if cascade {
		if err := s.current.env.eachReflectionOn(ctx, name, func(r *reflection) error {
			users, views = append(users, r.table), append(views, r.query())
			return nil
		}); err != nil {
			return err
		}
	}
	// shape has a query's types and the ids of the columns that it uses. It is empty if that does not bind.
	shape := func(view *catalog.View) (columns []string) {
		if q, err := rebind(s.binder(ctx, &request{}), view); err == nil {
			for _, output := range q.bound.Outputs {
				columns = append(columns, output.Column.T.String())
			}
			for _, source := range q.Sources {
				for _, column := range source.Columns {
					columns = append(columns, strconv.Itoa(column.FieldID))
				}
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
	var broken []catalog.Relation
	for i, view := range views {
		if before[i] != nil && !slices.Equal(before[i], shape(view)) {
			broken = append(broken, users[i])
		}
	}
	if len(broken) > 0 && !cascade {
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot alter table %s so, because other objects depend on it", name.Relation).
			WithDetail("view %s depends on its columns", broken[0].Name()).WithHint("Drop the view first, and create it again afterwards.")
	}
	return s.dropRelations(ctx, broken, true)
}
