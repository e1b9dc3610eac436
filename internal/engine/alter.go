package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/binder"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/files"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
	"github.com/pggateway/pggateway/sqlparse"
)

func init() {
	defineChange("ALTER TABLE", (*Session).alterTable)
	defineChange("ALTER TABLE", (*Session).rename)
	defineChange("ALTER TABLE", (*Session).setSchema)
	defineChange("COMMENT", (*Session).comment)
}

// altered finds the relation of an ALTER statement. It is nil if IF EXISTS finds none.
func (s *Session) altered(ctx context.Context, name *pg.RangeVar, kind pg.ObjectType, missingOK bool) (catalog.Relation, error) {
	if !isRelationKind(kind) || name == nil {
		return nil, pgerr.Unsupported("ALTER %s", strings.ToUpper(kindName(kind)))
	}
	relation, err := s.relation(ctx, name)
	if missingOK && pgerr.Is(err, pgerr.UndefinedTable) {
		s.notice(`relation "%s" does not exist, skipping`, name.Relname)
		return nil, nil
	}
	if err == nil && kind != pg.ObjectType_OBJECT_TABLE && kindOf(relation) != kind {
		return nil, checkKind(relation, kind)
	}
	return relation, err
}

func findColumn(relation catalog.Relation, name string) (catalog.Column, error) {
	matches := slices.DeleteFunc(visibleColumns(relation), func(c catalog.Column) bool { return types.CutName(c.Name) != name })
	switch len(matches) {
	case 0:
		return catalog.Column{}, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, relation.Name().Relation)
	case 1:
		return matches[0], nil
	}
	return catalog.Column{}, pgerr.New(pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

func (s *Session) alterTable(ctx context.Context, r *request, node *pg.AlterTableStmt) (string, error) {
	for _, item := range node.Cmds {
		relation, err := s.altered(ctx, node.Relation, node.Objtype, node.MissingOk)
		if relation == nil {
			return "", err
		}
		if err := s.alter(ctx, r, relation, item.GetAlterTableCmd()); err != nil {
			return "", err
		}
	}
	return "ALTER " + strings.ToUpper(kindName(node.Objtype)), nil
}

func (s *Session) alter(ctx context.Context, r *request, table catalog.Relation, command *pg.AlterTableCmd) error {
	switch command.Subtype {
	case pg.AlterTableType_AT_AddColumn:
		return s.addColumn(ctx, r, table, command)
	case pg.AlterTableType_AT_DropColumn:
		column, err := findColumn(table, command.Name)
		if err != nil && command.MissingOk {
			s.notice("%s, skipping", err)
			return nil
		} else if err != nil {
			return err
		}
		return s.keepingViews(ctx, table.Name(), command.Behavior == pg.DropBehavior_DROP_CASCADE, func() error {
			return s.tx.Alter(ctx, table.Name(), catalog.Alteration{Drop: column.Name})
		})
	case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
		properties, err := propertiesOf(command.Def.GetList().GetItems())
		if err != nil {
			return err
		} else if command.Subtype == pg.AlterTableType_AT_ResetRelOptions {
			return s.tx.Alter(ctx, table.Name(), catalog.Alteration{Reset: slices.Collect(maps.Keys(properties))})
		}
		return s.tx.Alter(ctx, table.Name(), catalog.Alteration{Set: properties})
	case pg.AlterTableType_AT_AddConstraint:
		return s.tableConstraint(command.Def.GetConstraint(), visibleColumns(table))
	case pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull:
		return s.alterColumn(ctx, r, table, command)
	}
	words := wordStart.ReplaceAllString(strings.TrimPrefix(command.Subtype.String(), "AT_"), " $0")
	return pgerr.Unsupported("ALTER TABLE ... %s", strings.ToUpper(words))
}

func (s *Session) alterColumn(ctx context.Context, r *request, table catalog.Relation, command *pg.AlterTableCmd) error {
	column, err := findColumn(table, command.Name)
	if err != nil {
		return err
	}
	switch command.Subtype {
	case pg.AlterTableType_AT_AlterColumnType:
		definition := command.Def.GetColumnDef()
		if definition.RawDefault != nil {
			return pgerr.Unsupported("ALTER COLUMN ... TYPE ... USING")
		}
		column.Type, err = binder.TypeOf(definition.TypeName)
	case pg.AlterTableType_AT_ColumnDefault:
		if column.Default = nil; command.Def != nil {
			column.Default, err = s.defaultValue(ctx, r, command.Def, column.Type)
		}
	case pg.AlterTableType_AT_SetNotNull:
		column.NotNull, err = true, s.requireNoNulls(ctx, table.Name(), command.Name)
	default:
		column.NotNull = false
	}
	if err != nil {
		return err
	}
	return s.changeColumn(ctx, table, column)
}

func (s *Session) changeColumn(ctx context.Context, table catalog.Relation, column catalog.Column) error {
	return s.keepingViews(ctx, table.Name(), false, func() error { return s.tx.Alter(ctx, table.Name(), catalog.Alteration{Change: &column}) })
}

// statementOn parses a statement about a table and one of its columns, which stand in it as %[1]s and %[2]s.
func statementOn(format string, table catalog.Name, column string) (*request, error) {
	statements, err := sqlparse.Parse(fmt.Sprintf(format, types.QuoteIdentifier(table.Schema)+"."+types.QuoteIdentifier(table.Relation), types.QuoteIdentifier(column)))
	if err != nil {
		return nil, err
	}
	return &request{Statement: statements[0]}, nil
}

func (s *Session) requireNoNulls(ctx context.Context, table catalog.Name, column string) error {
	r, err := statementOn("SELECT 1 FROM %[1]s WHERE %[2]s IS NOT DISTINCT FROM NULL LIMIT 1", table, column)
	if err != nil {
		return err
	}
	bound, err := s.binder(ctx, r).Query(r.Node.GetSelectStmt())
	if err == nil {
		bound, err = s.planQuery(ctx, bound)
	}
	if err != nil {
		return withoutPosition(err)
	}
	return s.runQuery(ctx, bound, func(*vector.Batch) error {
		return pgerr.New(pgerr.NotNullViolation, `column "%s" of relation "%s" contains null values`, column, table.Relation)
	})
}

// addColumn gives the existing rows a default as its initial value where the format has those, and
// otherwise by writing them again.
func (s *Session) addColumn(ctx context.Context, r *request, table catalog.Relation, command *pg.AlterTableCmd) error {
	column, err := s.columnOf(ctx, r, command.Def.GetColumnDef())
	if err != nil {
		return err
	}
	if _, err := findColumn(table, column.Name); err == nil && command.MissingOk {
		s.notice(`column "%s" of relation "%s" already exists, skipping`, column.Name, table.Name().Relation)
		return nil
	}
	name := table.Name()
	hasInitialValues := slices.ContainsFunc(table.Columns(), func(c catalog.Column) bool { return c.FieldID == catalog.RowIDField })
	if column.Default != nil && hasInitialValues && column.Type.Layout() != types.LayoutBoxed {
		return s.tx.Alter(ctx, name, catalog.Alteration{Add: &column, Initial: column.Default})
	}
	required := column.NotNull
	column.NotNull = false
	if err := s.keepingViews(ctx, name, false, func() error { return s.tx.Alter(ctx, name, catalog.Alteration{Add: &column}) }); err != nil {
		return err
	}
	if column.Default != nil {
		fill, err := statementOn("UPDATE %[1]s SET %[2]s = DEFAULT", name, column.Name)
		if err == nil {
			_, err = s.update(ctx, fill, fill.Node.GetUpdateStmt())
		}
		if err != nil {
			return withoutPosition(err)
		}
	}
	if !required {
		return nil
	}
	if table, err = s.tx.Lookup(ctx, name); err != nil {
		return err
	}
	return s.alterColumn(ctx, r, table, &pg.AlterTableCmd{Subtype: pg.AlterTableType_AT_SetNotNull, Name: column.Name})
}

func (s *Session) rename(ctx context.Context, _ *request, node *pg.RenameStmt) (string, error) {
	kind := node.RenameType
	if kind == pg.ObjectType_OBJECT_COLUMN {
		kind = node.RelationType
	}
	tag := "ALTER " + strings.ToUpper(kindName(kind))
	relation, err := s.altered(ctx, node.Relation, kind, node.MissingOk)
	if relation == nil {
		return tag, err
	}
	if node.RenameType != pg.ObjectType_OBJECT_COLUMN {
		return tag, s.renameRelation(ctx, relation.Name(), catalog.Name{Schema: relation.Name().Schema, Relation: node.Newname})
	}
	column, err := findColumn(relation, node.Subname)
	if err != nil {
		return "", err
	}
	column.Name = node.Newname
	return tag, s.changeColumn(ctx, relation, column)
}

func (s *Session) setSchema(ctx context.Context, _ *request, node *pg.AlterObjectSchemaStmt) (string, error) {
	tag := "ALTER " + strings.ToUpper(kindName(node.ObjectType))
	relation, err := s.altered(ctx, node.Relation, node.ObjectType, node.MissingOk)
	if relation == nil || relation.Name().Schema == node.Newschema {
		return tag, err
	}
	return tag, s.renameRelation(ctx, relation.Name(), catalog.Name{Schema: node.Newschema, Relation: relation.Name().Relation})
}

func (s *Session) comment(ctx context.Context, _ *request, node *pg.CommentStmt) (string, error) {
	parts, onColumn := node.Object.GetList().GetItems(), node.Objtype == pg.ObjectType_OBJECT_COLUMN
	switch {
	case node.Objtype == pg.ObjectType_OBJECT_SCHEMA:
		return "", s.tx.SetSchemaProperty(ctx, constantText(node.Object), catalog.Comment, node.Comment)
	case onColumn:
		parts = parts[:len(parts)-1]
	case !isRelationKind(node.Objtype):
		return "", pgerr.Unsupported("COMMENT ON %s", strings.ToUpper(kindName(node.Objtype)))
	}
	name, err := listedName(parts)
	if err != nil {
		return "", err
	}
	relation, err := s.relation(ctx, name)
	if err != nil {
		return "", err
	}
	var column catalog.Column
	if onColumn {
		if column, err = findColumn(relation, constantText(node.Object.GetList().Items[len(parts)])); err != nil {
			return "", err
		}
		column.Doc = node.Comment
	} else if err := checkKind(relation, node.Objtype); err != nil {
		return "", err
	}
	if foreign, ok := relation.(*files.Table); ok {
		relation = foreign.Definition
	}
	switch view, isView := relation.(*catalog.View); {
	case isView:
		return "", s.tx.CreateView(ctx, commented(*view, column, node.Comment))
	case onColumn:
		return "", s.tx.Alter(ctx, relation.Name(), catalog.Alteration{Change: &column})
	}
	return "", s.tx.Alter(ctx, relation.Name(), catalog.Alteration{Set: map[string]string{catalog.Comment: node.Comment}})
}

// commented returns a view with a comment on a column, or on itself if that has no name.
func commented(view catalog.View, column catalog.Column, comment string) *catalog.View {
	if i := slices.IndexFunc(view.ViewColumns, func(c catalog.Column) bool { return c.Name == column.Name }); i >= 0 {
		view.ViewColumns = slices.Clone(view.ViewColumns)
		view.ViewColumns[i] = column
		return &view
	}
	properties := map[string]string{}
	maps.Copy(properties, view.Properties)
	if view.Properties, properties[catalog.Comment] = properties, comment; comment == "" {
		delete(properties, catalog.Comment)
	}
	return &view
}
