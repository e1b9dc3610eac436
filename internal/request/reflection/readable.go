package reflection

import (
	"cmp"
	"context"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/foreign"
	"github.com/pggateway/pggateway/internal/request/views"
)

// ReadsSources reports whether a user may read all that a view or a Reflection is made from.
func (s *Store) ReadsSources(ctx context.Context, user access.User, name catalog.Name) (bool, error) {
	if user.Admin || catalog.IsSystemSchema(name.Schema) {
		return true, nil
	}
	// Another user may read what the statement's own cannot, so no rights apply to the lookups.
	walk := sourceWalk{tx: s.System}
	if err := s.visitThroughViews(ctx, &walk, name); err != nil {
		return false, err
	}
	return user.MayReadAll(walk.schemas()), nil
}

// visitThroughViews visits a relation, and if it is a view, all that its query names at any depth.
func (s *Store) visitThroughViews(ctx context.Context, walk *sourceWalk, name catalog.Name) error {
	if walk.visited[name] {
		return nil
	}
	if err := walk.visit(ctx, name); err != nil || catalog.IsSystemSchema(name.Schema) {
		return err
	}
	relation, err := walk.tx.Lookup(ctx, name)
	view, isView := relation.(*catalog.View)
	if !isView || foreign.IsTable(view) {
		return err
	}
	for _, source := range s.namedBy(ctx, view) {
		if err := s.visitThroughViews(ctx, walk, source); err != nil {
			return err
		}
	}
	return nil
}

// namedBy returns the relations of its own database that a view's query names.
// Another engine's view has no list of them, and is bound.
func (s *Store) namedBy(ctx context.Context, view *catalog.View) (names []catalog.Name) {
	for _, source := range view.Sources {
		if source.Database == "" {
			names = append(names, source.Relation())
		}
	}
	if view.Sources != nil || view.Refusal != nil {
		return names
	}
	b := binder.New(binder.Options{Env: s.Context, Lookup: func(name catalog.Name, within *catalog.View) (catalog.Relation, error) {
		relation, err := s.Lookup(ctx, name, within)
		if relation != nil {
			names = append(names, relation.Name())
		} else if pgerr.Is(err, pgerr.InsufficientPrivilege) {
			names = append(names, catalog.Name{Schema: cmp.Or(name.Schema, within.DefaultSchema), Relation: name.Relation})
		}
		return relation, err
	}})
	_, _ = views.Rebind(b, view) // Only the names matter. A view that is broken fails for everyone, whatever their rights.
	return names
}
