package command

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/views"
)

// What depends on a relation is found, bound and rewritten without the user's rights: a view that the
// user cannot see must not be broken either. No message names such a view.

// upkeepBinder binds a stored query for the sake of its sources' upkeep, never to run it.
func upkeepBinder(ctx context.Context, s *Context) *binder.Binder {
	return binder.New(binder.Options{Env: s.Context, Lookup: func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
		database, err := s.DatabaseOf(name, view)
		if err != nil {
			return nil, err
		}
		holder := s.In(database)
		relation, err := holder.LookupWith(ctx, s.Folders.Present(holder, holder.System).Lookup, name.In(database), view)
		if err != nil {
			return nil, err
		}
		return reflection.AsResult(relation)
	}})
}

// errDependent refuses a change that would break a view.
func errDependent(s *Context, change string, view catalog.Name, what string) *pgerr.Error {
	refusal := pgerr.New(pgerr.DependentObjectsStillExist, "cannot %s because other objects depend on it", change)
	if !s.Rights.MayUse(view.Schema) {
		return refusal.WithDetail("A view in a schema that you may not read depends on it.")
	}
	return refusal.WithDetail("view %s depends on %s", view, what)
}

// renameRelation renames a relation, and the uses that views, Reflections and foreign keys make of it.
func renameRelation(ctx context.Context, s *Context, relation catalog.Relation, to catalog.Name) error {
	if _, isView := relation.(*catalog.View); isView {
		if err := checkLenders(ctx, s, to); err != nil {
			return err
		}
	}
	from := relation.Name()
	if err := s.Constraints.RenameTable(ctx, from, to); err != nil {
		return err
	}
	if err := s.Reflections.FollowRename(ctx, from, to); err != nil {
		return err
	}
	dependents, err := s.Dependents.Find(ctx, s.System, from)
	if err != nil {
		return err
	}
	var renamed []*catalog.View
	for _, view := range dependents {
		following, err := views.WithRenamed(*view, from, to)
		if err != nil && !s.Rights.MayUse(view.ViewName.Schema) && ctx.Err() == nil {
			return errDependent(s, "rename "+from.Relation, view.ViewName, from.String())
		}
		if err != nil {
			return err
		}
		renamed = append(renamed, following)
	}
	err = s.Tx.Rename(ctx, from, to)
	if errors.Is(err, catalog.ErrNoRename) && len(dependents) == 0 {
		return renameByCopy(ctx, s, from, to)
	}
	if err != nil {
		return err
	}
	for _, view := range renamed {
		if err := s.System.CreateView(ctx, view); err != nil {
			return err
		}
	}
	return nil
}

// keepingViews makes a change to a table's columns, unless a view would then lose one or give other types.
// With cascade such a view is dropped instead, and so is such a Reflection.
func keepingViews(ctx context.Context, s *Context, name catalog.Name, cascade bool, change func() error) error {
	refuse := func(view catalog.Name) error {
		return errDependent(s, "alter table "+name.Relation+" so,", view, "its columns").
			WithHint("Drop the view first, and create it again afterwards.")
	}
	return keepingDependents(ctx, s, name, cascade, refuse, change)
}

// keepingDependents is keepingViews for any change, with the error for a view that it would break.
func keepingDependents(
	ctx context.Context, s *Context, name catalog.Name, cascade bool, refuse func(view catalog.Name) error, change func() error,
) error {
	dependents, err := s.Dependents.Find(ctx, s.System, name)
	if err != nil {
		return err
	}
	var users []catalog.Relation
	for _, view := range dependents {
		users = append(users, view)
	}
	if cascade {
		reflections, err := s.Reflections.CascadesTo(ctx, name)
		if err != nil {
			return err
		}
		for _, r := range reflections {
			users = append(users, r.Table)
			dependents = append(slices.Clip(dependents), r.Query())
		}
	}
	before := make([][]string, len(dependents))
	for i, view := range dependents {
		before[i] = shapeOf(ctx, s, view)
	}
	if err := change(); err != nil {
		return err
	}
	var broken []catalog.Relation
	for i, view := range dependents {
		if before[i] == nil || slices.Equal(before[i], shapeOf(ctx, s, view)) {
			continue
		}
		if user := users[i].Name(); !cascade || !s.Rights.MayUse(user.Schema) {
			return refuse(user)
		}
		broken = append(broken, users[i])
	}
	return dropRelations(ctx, s, broken, true)
}

// shapeOf returns a query's types and the ids of the columns that it uses, or nil if it does not bind.
func shapeOf(ctx context.Context, s *Context, view *catalog.View) (shape []string) {
	q, err := views.Rebind(upkeepBinder(ctx, s), view)
	if err != nil {
		return nil
	}
	for _, output := range q.Bound.Outputs {
		shape = append(shape, output.Column.T.String())
	}
	for _, source := range q.Sources {
		for _, column := range source.Columns {
			shape = append(shape, strconv.Itoa(column.FieldID))
		}
	}
	return shape
}
