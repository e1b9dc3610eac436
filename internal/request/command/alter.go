package command

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/constraint"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// altered finds the relation of an ALTER statement, which the role must have the right to alter. It is nil if IF EXISTS finds none.
func altered(ctx context.Context, s *Context, name *pg.RangeVar, kind pg.ObjectType, missingOK bool) (catalog.Relation, error) {
	if !isRelationKind(kind) || name == nil {
		return nil, pgerr.Unsupported("ALTER %s", strings.ToUpper(kindName(kind)))
	}
	relation, err := s.Relation(ctx, name)
	if missingOK && pgerr.Is(err, pgerr.UndefinedTable) {
		s.Notice(`relation "%s" does not exist, skipping`, name.Relname)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := s.Rights.CheckAlter(acl.OfRelation(relation)); err != nil {
		return nil, err
	}
	if kind != pg.ObjectType_OBJECT_TABLE && kindOf(relation) != kind {
		return nil, checkKind(relation, kind)
	}
	return relation, nil
}

func alterTable(ctx context.Context, s *Context, node *pg.AlterTableStmt) (string, error) {
	for _, item := range node.Cmds {
		relation, err := altered(ctx, s, node.Relation, node.Objtype, node.MissingOk)
		if relation == nil {
			return "", err
		}
		if err := alter(ctx, s, relation, item.GetAlterTableCmd()); err != nil {
			return "", err
		}
	}
	return "ALTER " + strings.ToUpper(kindName(node.Objtype)), nil
}

func alter(ctx context.Context, s *Context, table catalog.Relation, command *pg.AlterTableCmd) error {
	switch command.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return addColumn(ctx, s, table, command)
	case pg.AlterTableType_AT_DropColumn:
		column, err := catalog.FindColumn(table, command.Name)
		if err != nil && command.MissingOk {
			s.Notice("%s, skipping", err)
			return nil
		}
		if err != nil {
			return err
		}
		cascade := command.Behavior == pg.DropBehavior_DROP_CASCADE
		if err := s.Constraints.DropOn(ctx, table.Name(), column, cascade); err != nil {
			return err
		}
		if err := dropGrantsOn(s, table, column); err != nil {
			return err
		}
		return keepingViews(ctx, s, table.Name(), cascade, func() error {
			return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Drop: column.Name})
		})
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		properties, err := syntax.Properties(command.Def.GetList().GetItems())
		if err != nil {
			return err
		}
		if kindOf(table) == pg.ObjectType_OBJECT_VIEW {
			return alterViewOptions(ctx, s, table.(*catalog.View), properties, command.Subtype == pg.AlterTableType_AT_ResetRelOptions)
		}
		if command.Subtype == pg.AlterTableType_AT_ResetRelOptions {
			return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Reset: slices.Collect(maps.Keys(properties))})
		}
		return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Set: properties})
	case pg.AlterTableType_AT_ChangeOwner:
		return changeOwner(s, acl.OfRelation(table), command.Newowner)
	case pg.AlterTableType_AT_AddConstraint:
		return addConstraint(ctx, s, table.Name(), command.Def.GetConstraint(), false)
	case pg.AlterTableType_AT_DropConstraint:
		return s.Constraints.Drop(ctx, table.Name(), command)
	case pg.AlterTableType_AT_ValidateConstraint:
		return s.Constraints.Validate(ctx, table.Name(), command.Name)
	case pg.AlterTableType_AT_AlterColumnType,
		pg.AlterTableType_AT_ColumnDefault,
		pg.AlterTableType_AT_SetNotNull,
		pg.AlterTableType_AT_DropNotNull:
		return alterColumn(ctx, s, table, command)
	case pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		return alterIdentity(ctx, s, table, command)
	}
	return pgerr.Unsupported("ALTER TABLE ... %s", sqlparse.AlterationName(command.Subtype))
}

func alterColumn(ctx context.Context, s *Context, table catalog.Relation, command *pg.AlterTableCmd) error {
	column, err := catalog.FindColumn(table, command.Name)
	if err != nil {
		return err
	}
	switch command.Subtype {
	case pg.AlterTableType_AT_AlterColumnType:
		return changeType(ctx, s, table, column, command.Def.GetColumnDef())
	case pg.AlterTableType_AT_ColumnDefault:
		if column.Identity() != "" {
			return pgerr.New(pgerr.SyntaxError, `column "%s" of relation "%s" is an identity column`, column.Name, table.Name().Relation)
		}
		err = setDefault(ctx, s, &column, command.Def)
	case pg.AlterTableType_AT_SetNotNull:
		column.NotNull = true
		err = refuseNulls(ctx, s, table.Name(), command.Name)
	default:
		column.NotNull = false
		err = s.Constraints.RequireNullable(ctx, table.Name(), column)
	}
	if err != nil {
		return err
	}
	return changeColumn(ctx, s, table, column)
}

func changeColumn(ctx context.Context, s *Context, table catalog.Relation, column catalog.Column) error {
	return keepingViews(
		ctx,
		s,
		table.Name(),
		false,
		func() error { return s.Tx.Alter(ctx, table.Name(), catalog.Alteration{Change: &column}) },
	)
}

func addColumn(ctx context.Context, s *Context, table catalog.Relation, command *pg.AlterTableCmd) error {
	column, err := columnOf(ctx, s, command.Def.GetColumnDef())
	if err != nil {
		return err
	}
	if _, err := catalog.FindColumn(table, column.Name); err == nil && command.MissingOk {
		s.Notice(`column "%s" of relation "%s" already exists, skipping`, column.Name, table.Name().Relation)
		return nil
	}
	warnOfCase(s, append(catalog.VisibleColumns(table), column))
	if err := addFilledColumn(ctx, s, table.Name(), column); err != nil {
		return err
	}
	return addConstraints(ctx, s, table.Name(), constraint.OfColumn(command.Def.GetColumnDef()))
}

// addFilledColumn gives the existing rows a default as its initial value where the format can hold that,
// and otherwise by writing them again.
func addFilledColumn(ctx context.Context, s *Context, name catalog.Name, column catalog.Column) error {
	if column.Default != nil {
		if err := s.Tx.Alter(ctx, name, catalog.Alteration{Add: &column, Initial: column.Default}); !errors.Is(err, catalog.ErrNoInitialValue) {
			return err
		}
	}
	required := column.NotNull
	column.NotNull = false
	if err := s.Tx.Alter(ctx, name, catalog.Alteration{Add: &column}); err != nil {
		return err
	}
	if column.HasDefault() {
		assignment := pg.MakeResTargetNodeWithNameAndVal(column.Name, syntax.Default(), syntax.Nowhere)
		update := &pg.UpdateStmt{Relation: syntax.Relation(name), TargetList: []*pg.Node{assignment}}
		if _, err := modifyCommand(&pg.Node{Node: &pg.Node_UpdateStmt{UpdateStmt: update}}).Run(ctx, s); err != nil {
			return err
		}
	}
	if !required {
		return nil
	}
	return setNotNull(ctx, s, name, column.Name)
}

func setNotNull(ctx context.Context, s *Context, name catalog.Name, column string) error {
	table, err := s.Tx.Lookup(ctx, name)
	if err != nil {
		return err
	}
	return alterColumn(ctx, s, table, &pg.AlterTableCmd{Subtype: pg.AlterTableType_AT_SetNotNull, Name: types.CutName(column)})
}

// refuseNulls fails if a column is NULL in any row.
func refuseNulls(ctx context.Context, s *Context, table catalog.Name, column string) error {
	// IS NULL would also hold for a composite whose fields are all NULL.
	isNull := syntax.Operator(pg.A_Expr_Kind_AEXPR_NOT_DISTINCT, "=", syntax.BareColumn(column), syntax.Null())
	from := []*pg.Node{syntax.From(syntax.Relation(table))}
	bound, err := query.Binder(ctx, s.Context).Query(syntax.LimitedToOne(syntax.Select(nil, from, isNull)))
	if err != nil {
		return err
	}
	planned, err := s.Queries.Plan(ctx, bound)
	if err != nil {
		return err
	}
	return s.RunAside(ctx, planned, func(*vector.Batch) error {
		return pgerr.New(pgerr.NotNullViolation, `column "%s" of relation "%s" contains null values`, column, table.Relation)
	})
}

func rename(ctx context.Context, s *Context, node *pg.RenameStmt) (string, error) {
	kind := node.RenameType
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN:
		kind = node.RelationType
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		kind = pg.ObjectType_OBJECT_TABLE
	}
	tag := "ALTER " + strings.ToUpper(kindName(kind))
	relation, err := altered(ctx, s, node.Relation, kind, node.MissingOk)
	if relation == nil {
		return tag, err
	}
	if node.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT {
		return tag, s.Constraints.Rename(ctx, relation.Name(), node.Subname, node.Newname)
	}
	if node.RenameType != pg.ObjectType_OBJECT_COLUMN {
		return tag, renameRelation(ctx, s, relation, catalog.Name{Schema: relation.Name().Schema, Relation: node.Newname})
	}
	column, err := catalog.FindColumn(relation, node.Subname)
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(catalog.VisibleColumns(relation), func(c catalog.Column) bool { return c.Name == column.Name })
	column.Name = node.Newname
	warnOfCase(s, append(others, column))
	if err := changeColumn(ctx, s, relation, column); err != nil {
		return "", err
	}
	return tag, s.Constraints.RenameColumn(ctx, relation.Name(), column)
}

func setSchema(ctx context.Context, s *Context, node *pg.AlterObjectSchemaStmt) (string, error) {
	tag := "ALTER " + strings.ToUpper(kindName(node.ObjectType))
	relation, err := altered(ctx, s, node.Relation, node.ObjectType, node.MissingOk)
	if relation == nil || relation.Name().Schema == node.Newschema {
		return tag, err
	}
	return tag, renameRelation(ctx, s, relation, catalog.Name{Schema: node.Newschema, Relation: relation.Name().Relation})
}
