package reflection

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/views"
)

// reflectionsOn returns the Reflections that name a relation, or were last computed from it.
func (s *Store) reflectionsOn(ctx context.Context, name catalog.Name) (found []*Reflection, _ error) {
	entries, err := s.registry.list(ctx, s.System)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		relation, err := s.System.Lookup(ctx, entry.name())
		if err != nil && !views.IsUnloadable(err) && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return nil, err
		}
		r, _ := asReflection(relation) // One that is damaged serves no query.
		if r == nil || r.ID != entry.id {
			continue
		}
		wasRead := slices.ContainsFunc(r.state.Sources, func(s sourceState) bool { return s.Schema == name.Schema && s.Name == name.Relation })
		if wasRead || r.Query().FindSource(name) >= 0 {
			found = append(found, r)
		}
	}
	return found, nil
}

// CascadesTo returns the Reflections that CASCADE drops with a relation. Those that the user may not drop go stale.
func (s *Store) CascadesTo(ctx context.Context, name catalog.Name) ([]*Reflection, error) {
	found, err := s.reflectionsOn(ctx, name)
	return slices.DeleteFunc(found, func(r *Reflection) bool {
		_, denied := s.Tx.Lookup(ctx, r.Table.Name())
		return pgerr.Is(denied, pgerr.InsufficientPrivilege)
	}), err
}

// FollowRename rewrites the Reflections that name a relation.
func (s *Store) FollowRename(ctx context.Context, from, to catalog.Name) error {
	found, err := s.reflectionsOn(ctx, from)
	if err != nil {
		return err
	}
	follow := func(properties map[string]string) (map[string]string, error) {
		var r recipe
		if err := json.Unmarshal([]byte(properties[propertyKey]), &r); err != nil {
			return nil, err
		}
		query := r.Query()
		query.ViewName.Database = s.Server.Database
		renamed, err := views.WithRenamed(*query, from, to)
		if renamed == nil || err != nil {
			return nil, err
		}
		r.SQL = renamed.SQL
		r.Sources = renamed.Sources
		if !slices.Contains(r.Schemas, to.Schema) {
			r.Schemas = append(r.Schemas, to.Schema)
		}
		return map[string]string{propertyKey: catalog.JSON(r)}, nil
	}
	for _, r := range found {
		if r.Query().FindSource(from) < 0 {
			continue
		}
		if err := s.System.Alter(ctx, r.Table.Name(), catalog.Alteration{Follow: follow}); err != nil {
			return err
		}
	}
	return nil
}

// SourcesOf returns the relations that the query of a view or a Reflection names.
func SourcesOf(relation catalog.Relation) []catalog.Source {
	if view, isView := relation.(*catalog.View); isView {
		return view.Sources
	}
	if r, _ := asReflection(relation); r != nil { // One that is damaged depends on nothing.
		return r.Sources
	}
	return nil
}
