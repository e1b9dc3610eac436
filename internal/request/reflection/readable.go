package reflection

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// A Reflection holds its sources' rows. A grant on it is enough to read it, as in PostgreSQL. But the configuration gives
// whole schemas, in which anyone who may write can put one. A right that comes of that needs the right to the sources too.

func errSourcesDenied(s *statement.Context, relation catalog.Relation) error {
	return s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "permission denied for materialized view %s", relation.Name().Relation).
		WithDetail("Reading it needs the right to read the tables that it is made from."))
}

// reflectionBehind returns the Reflection that a relation is or describes, or nil. One that is damaged cannot be read by anyone.
func reflectionBehind(ctx context.Context, tx catalog.Transaction, relation catalog.Relation) (_ *Reflection, err error) {
	name := relation.Name()
	if view, isView := relation.(*catalog.View); isView {
		relation = view.Over
	} else if isMetadataTable(relation) {
		suffix := strings.LastIndexByte(name.Relation, '$')
		relation, err = tx.Lookup(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation[:suffix]})
	}
	r, _ := asReflection(relation)
	return r, err
}

// isMetadataTable reports whether a relation describes another, as orders$files does.
func isMetadataTable(relation catalog.Relation) bool {
	switch relation.(type) {
	case catalog.Stored, *catalog.View:
		return false
	}
	return strings.LastIndexByte(relation.Name().Relation, '$') > 0
}

// readsSchemasUnder reports whether the configuration lets a role read every schema that a Reflection is made from.
func readsSchemasUnder(ctx context.Context, s *statement.Context, h *access.Holder, r *Reflection) (bool, error) {
	walk := sourceWalk{tx: s.System}
	err := walk.visitUnder(ctx, r.Table)
	return err == nil && readsAllOf(h, walk.found), err
}

func readsAllOf(h *access.Holder, schemas []string) bool {
	return !slices.ContainsFunc(schemas, func(schema string) bool { return !h.ReadsAllOf(schema) })
}

// checkKnown fails if a relation is a Reflection that is kept from the statement's role.
func (s *Store) checkKnown(ctx context.Context, relation catalog.Relation) error {
	own := s.Rights.Own()
	if own.IsAdmin() {
		return nil
	}
	r, err := reflectionBehind(ctx, s.System, relation)
	if r == nil {
		return err
	}
	if readsSchemas, err := readsSchemasUnder(ctx, s.Context, own, r); readsSchemas || err != nil {
		return err
	}
	if granted, _ := own.Granted(acl.OfSchema(r.Table.Name().Schema)); granted.Has(acl.Usage) {
		return nil
	}
	return CheckSources(ctx, s.Context, own, relation)
}

// CheckSources comes once a role is known to have SELECT on a relation. It fails if that is a Reflection, and is not enough.
func CheckSources(ctx context.Context, s *statement.Context, h *access.Holder, relation catalog.Relation) error {
	if h.IsAdmin() {
		return nil
	}
	r, err := reflectionBehind(ctx, s.System, relation)
	if r == nil {
		return err
	}
	if readsSchemas, err := readsSchemasUnder(ctx, s, h, r); readsSchemas || err != nil {
		return err
	}
	o := acl.OfRelation(r.Table)
	granted, _ := h.Granted(o)
	switch {
	case h.Owns(o) && s.Rights.RecordOf(o).IsByConfiguration:
		var sources []catalog.Name
		for _, source := range r.state.Sources {
			sources = append(sources, catalog.Name{Schema: source.Schema, Relation: source.Name})
		}
		if checkReadsAll(ctx, s, h, sources) == nil {
			return nil
		}
	case isMetadataTable(relation) && !h.Owns(o):
		// The files' bounds include those of the hidden columns, such as a grouping key that the query does not select.
		return s.Rights.NotOwner(o)
	case granted.Has(acl.Select) || !h.ReadsAllOf(o.Schema): // In the second case a grant on its columns has let the role in.
		return nil
	}
	return errSourcesDenied(s, relation)
}

// checkReadsAll fails unless a role may read the whole of each of some relations.
func checkReadsAll(ctx context.Context, s *statement.Context, h *access.Holder, names []catalog.Name) error {
	for _, name := range names {
		if h.IsAdmin() || catalog.IsSystemSchema(name.Schema) || name.IsOfFunctions() {
			continue
		}
		relation, err := s.System.Lookup(ctx, name)
		if err != nil {
			return err
		}
		if relation == nil {
			return s.Rights.Denied(acl.OfSchema(name.Schema))
		}
		if err := s.Rights.Permit(h, &plan.Need{Relation: relation, Privilege: acl.Select, IsWhole: true}); err != nil {
			return err
		}
		if err := CheckSources(ctx, s, h, relation); err != nil {
			return err
		}
	}
	return nil
}

// mayBeServedBy reports whether the statement's role could compute a Reflection's rows for itself. A Reflection changes
// no result, so any may serve a statement that IsLent, whose profile tells nothing of those that were weighed.
func (s *Store) mayBeServedBy(ctx context.Context, d *definition) bool {
	own := s.Rights.Own()
	return s.Entry.IsLent || readsAllOf(own, d.schemas) || checkReadsAll(ctx, s.Context, own, slices.Collect(maps.Keys(d.signatures))) == nil
}
