package constraint

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A foreign key is stored with the table that has it, and the referenced table lists that one among its
// Referrers. Each names the other with its UUID, so a name that has come to mean another table means nothing.
// Neither needs the user's right to read the other.

func idOf(table catalog.Table) catalog.TableID {
	id := catalog.TableID{Schema: table.Name().Schema, Name: table.Name().Relation}
	if stored, ok := table.(catalog.Stored); ok {
		id.UUID = stored.Info().UUID
	}
	return id
}

// Of returns a nil table if the name means nothing that can have constraints.
func (s *Enforcer) Of(ctx context.Context, name catalog.Name) (catalog.Constrained, catalog.Constraints, error) {
	relation, err := s.System.Lookup(ctx, name)
	table, ok := relation.(catalog.Constrained)
	if !ok {
		return nil, catalog.Constraints{}, err
	}
	constraints, err := table.Constraints()
	return table, constraints, err
}

// findTable is Of for one table in particular.
func (s *Enforcer) findTable(ctx context.Context, id catalog.TableID) (catalog.Constrained, catalog.Constraints, error) {
	table, constraints, err := s.Of(ctx, id.Relation())
	if pgerr.Is(err, pgerr.UndefinedTable) {
		err = nil // It is a branch that has been dropped.
	}
	if table == nil || idOf(table) != id {
		return nil, catalog.Constraints{}, err
	}
	return table, constraints, err
}

// referencedKey returns the columns that a table's foreign key points to.
func (s *Enforcer) referencedKey(ctx context.Context, child catalog.Constrained, c *catalog.Constraint) (keyColumns, error) {
	parent := child
	if id := c.References.Table; id != nil {
		var err error
		if parent, _, err = s.findTable(ctx, *id); err != nil {
			return keyColumns{}, err
		}
	}
	if parent == nil || slices.ContainsFunc(c.References.Columns, func(id int) bool { return catalog.ColumnByID(parent, id) < 0 }) {
		return keyColumns{}, pgerr.New(pgerr.UndefinedObject, `the key that foreign key constraint "%s" refers to is gone`, c.Name).
			WithDetail("Another engine has dropped or renamed its table, or dropped one of its columns.").
			WithHint("Drop the constraint with ALTER TABLE ... DROP CONSTRAINT.")
	}
	return keyOf(parent, c.References.Columns), nil
}

// referrer is a foreign key, with the table that has it.
type referrer struct {
	table      catalog.Constrained
	constraint catalog.Constraint
}

// referrersOf returns the foreign keys that point to a table, its own among them.
func (s *Enforcer) referrersOf(
	ctx context.Context,
	table catalog.Constrained,
	constraints catalog.Constraints,
) (found []referrer, _ error) {
	for _, c := range constraints.Own {
		if c.References != nil && c.References.Table == nil {
			found = append(found, referrer{table, c})
		}
	}
	for _, id := range constraints.Referrers {
		child, theirs, err := s.findTable(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, c := range theirs.Own {
			if c.References != nil && c.References.Table != nil && *c.References.Table == idOf(table) {
				found = append(found, referrer{child, c})
			}
		}
	}
	return found, nil
}

// editConstraints changes a table's constraints through tx. It does nothing if the name means no table.
func (s *Enforcer) editConstraints(ctx context.Context, tx catalog.Transaction, name catalog.Name, edit func(*catalog.Constraints)) error {
	table, constraints, err := s.Of(ctx, name)
	if table == nil || err != nil {
		return err
	}
	if err := s.checkNow(ctx, name); err != nil {
		return err
	}
	edit(&constraints)
	return tx.Alter(ctx, name, catalog.Alteration{Constraints: &constraints})
}

// dropReferrers drops the foreign keys that depend on something which is being dropped, or fails without cascade.
func (s *Enforcer) dropReferrers(ctx context.Context, referrers []referrer, dropped string, cascade bool) error {
	for _, r := range referrers {
		if !cascade {
			refusal := pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", dropped).
				WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			if s.Rights.MayUse(r.table.Name().Schema) {
				return refusal.WithDetail("constraint %s on table %s depends on %s", r.constraint.Name, r.table.Name().Relation, dropped)
			}
			return refusal
		}
		err := s.editConstraints(ctx, s.Tx, r.table.Name(), func(constraints *catalog.Constraints) {
			constraints.Own = slices.DeleteFunc(constraints.Own, func(c catalog.Constraint) bool { return c.Name == r.constraint.Name })
		})
		if err != nil {
			return err
		}
		s.Notice("drop cascades to constraint %s on table %s", r.constraint.Name, r.table.Name().Relation)
	}
	return nil
}

// ReleaseTable comes before a table is dropped together with some others.
func (s *Enforcer) ReleaseTable(ctx context.Context, name catalog.Name, others []catalog.Relation, cascade bool) error {
	table, constraints, err := s.Of(ctx, name)
	if pgerr.Is(err, pgerr.FeatureNotSupported) {
		return nil // A table whose constraints cannot be read can still be dropped.
	}
	if err != nil {
		return err
	}
	referrers, err := s.referrersOf(ctx, table, constraints)
	if err != nil {
		return err
	}
	referrers = slices.DeleteFunc(referrers, func(r referrer) bool {
		return slices.ContainsFunc(others, func(other catalog.Relation) bool { return catalog.SameRelation(other, r.table) })
	})
	return s.dropReferrers(ctx, referrers, "table "+name.Relation, cascade)
}

// RenameTable tells the tables at the other end of a table's foreign keys of its new name. That
// changes no meaning, and so needs no right to them.
func (s *Enforcer) RenameTable(ctx context.Context, from, to catalog.Name) error {
	if err := s.checkNow(ctx, from); err != nil {
		return err
	}
	table, constraints, err := s.Of(ctx, from)
	if table == nil || err != nil {
		return err
	}
	old := idOf(table)
	renamed := catalog.TableID{Schema: to.Schema, Name: to.Relation, UUID: old.UUID}
	others := constraints.Referrers
	for _, c := range constraints.Own {
		if c.References != nil && c.References.Table != nil {
			others = append(others, *c.References.Table)
		}
	}
	for _, id := range others {
		other, _, err := s.findTable(ctx, id)
		if other != nil {
			err = s.editConstraints(ctx, s.System, other.Name(), func(theirs *catalog.Constraints) { theirs.Rename(old, renamed) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// TruncatedWith returns the tables of a TRUNCATE, with those that refer to them if it cascades.
func (s *Enforcer) TruncatedWith(ctx context.Context, names []catalog.Name, cascade bool) ([]catalog.Name, error) {
	for i := 0; i < len(names); i++ {
		table, constraints, err := s.Of(ctx, names[i])
		if err != nil {
			return nil, err
		}
		referrers, err := s.referrersOf(ctx, table, constraints)
		if err != nil {
			return nil, err
		}
		for _, r := range referrers {
			child := r.table.Name()
			if slices.Contains(names, child) {
				continue
			}
			if !cascade {
				return nil, pgerr.New(pgerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, child.Relation, names[i].Relation).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, child.Relation)
			}
			s.Notice(`truncate cascades to table "%s"`, child.Relation)
			names = append(names, child)
		}
	}
	return names, nil
}

// checkReferences fails unless the statement may make a foreign key to some columns.
func (s *Enforcer) checkReferences(parent catalog.Table, ids []int) error {
	if err := s.Rights.CheckWritable(
		parent.Name().Schema,
	); err != nil ||
		s.Rights.Own().HasOnColumns(parent, positionsOf(parent, ids), acl.References) {
		return err
	}
	return s.Rights.Denied(acl.OfRelation(parent))
}
