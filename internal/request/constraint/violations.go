package constraint

import (
	"context"
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// verify fails with PostgreSQL's error if a suspect breaks a constraint.
func (s *Enforcer) verify(ctx context.Context, table catalog.Constrained, c *catalog.Constraint, suspect suspicion) error {
	key := keyOf(table, c.Columns)
	suspects := key
	if suspect.rows != nil {
		suspects = allColumnsOf(suspect.rows)
		_, isStored := table.(catalog.Stored)
		suspects.asStored = isStored && c.Kind != catalog.Check
	}
	relation := table.Name().Relation
	switch c.Kind {
	case catalog.Check:
		row, found, err := s.findFailingRow(ctx, suspects, c)
		if !found {
			return err
		}
		if suspect.existing {
			return violation(table, c, pgerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, c.Name, relation)
		}
		broken := violation(table, c, pgerr.CheckViolation, `new row for relation "%s" violates check constraint "%s"`, relation, c.Name)
		return s.withValues(broken, table, c.Columns, "Failing row contains (%s) = (%s).", strings.Join(key.names, ", "), row)
	case catalog.ForeignKey:
		return s.verifyReferences(ctx, table, c, suspects, suspect.removed)
	}
	row, found, err := s.findDuplicate(ctx, key, c.NullsNotDistinct, suspects)
	if !found {
		return err
	}
	if suspect.existing {
		return violation(
			table,
			c,
			pgerr.UniqueViolation,
			`could not create unique index "%s"`,
			c.Name,
		).WithDetail("%s is duplicated.", key.describe(row))
	}
	broken := violation(table, c, pgerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, c.Name)
	return s.withValues(broken, table, c.Columns, "%s already exists.", key.describe(row))
}

// withValues adds a detail that shows some of a table's columns, if the statement's role may read them.
func (s *Enforcer) withValues(broken *pgerr.Error, table catalog.Table, ids []int, format string, args ...any) error {
	if !s.Rights.Own().HasOnColumns(table, positionsOf(table, ids), acl.Select) {
		return broken
	}
	return broken.WithDetail(format, args...)
}

func (k keyColumns) describe(row string) string {
	return fmt.Sprintf("Key (%s)=(%s)", strings.Join(k.names, ", "), row)
}

func (s *Enforcer) verifyReferences(
	ctx context.Context,
	child catalog.Constrained,
	c *catalog.Constraint,
	suspects keyColumns,
	removed bool,
) error {
	parent, err := s.referencedKey(ctx, child, c)
	if err != nil {
		return err
	}
	missing, err := s.findMissingKeys(ctx, suspects, parent)
	if err != nil || missing.Batches() == 0 {
		return err
	}
	key := keyOf(child, c.Columns)
	row, found, err := s.findReferrer(ctx, key, allColumnsOf(missing))
	if !found {
		return err
	}
	if removed {
		return s.errStillReferenced(parent, child, c, row)
	}
	broken := violation(child, c, pgerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`,
		child.Name().Relation, c.Name)
	return s.withValues(broken, child, c.Columns, `%s is not present in table "%s".`, key.describe(row), parent.table.Name().Relation)
}

func (s *Enforcer) errStillReferenced(parent keyColumns, child catalog.Table, c *catalog.Constraint, row string) error {
	broken := violation(
		child,
		c,
		pgerr.ForeignKeyViolation,
		`update or delete on table "%s" violates foreign key constraint "%s" on table "%s"`,
		parent.table.Name().Relation,
		c.Name,
		child.Name().Relation,
	)
	return s.withValues(broken, parent.table, c.References.Columns,
		`%s is still referenced from table "%s".`, parent.describe(row), child.Name().Relation)
}

func violation(table catalog.Table, c *catalog.Constraint, code pgerr.Code, format string, args ...any) *pgerr.Error {
	err := pgerr.New(code, format, args...)
	err.Schema = table.Name().Schema
	err.Table = table.Name().Relation
	err.Constraint = c.Name
	return err
}
