package command

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/constraint"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func createSchema(ctx context.Context, s *Context, node *pg.CreateSchemaStmt) (_ string, err error) {
	owner := ""
	if node.Authrole != nil {
		if owner, err = roleOf(s, node.Authrole); err != nil {
			return "", err
		}
	}
	name := cmp.Or(node.Schemaname, owner)
	switch {
	case node.SchemaElts != nil:
		return "", pgerr.Unsupported("CREATE SCHEMA with statements of its own")
	case strings.HasPrefix(name, "pg_"):
		return "", pgerr.New(pgerr.ReservedName, `unacceptable schema name "%s"`, name).
			WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	}
	err = s.Tx.CreateSchema(ctx, name)
	if node.IfNotExists && pgerr.Is(err, pgerr.DuplicateSchema) {
		s.Notice(`schema "%s" already exists, skipping`, name)
		return "", nil
	}
	if err != nil || owner == "" || owner == s.User {
		return "", err
	}
	if err := checkMayBecome(s, owner); err != nil {
		return "", err
	}
	defaults := s.Rights.RecordOf(acl.Object{Kind: acl.Database}).Lists[acl.DefaultsKey(acl.Schema, owner)]
	return "", s.Rights.Store(acl.OfSchema(name), acl.Record{Owner: owner}.With("", defaults))
}

// newName returns the name of a relation to create, or false if IF NOT EXISTS finds it taken.
func newName(ctx context.Context, s *Context, r *pg.RangeVar, ifNotExists bool) (catalog.Name, bool, error) {
	name, err := s.CreationName(ctx, r)
	if err != nil || !ifNotExists {
		return name, err == nil, err
	}
	existing, err := s.Tx.Lookup(ctx, name)
	if existing != nil {
		s.Notice(`relation "%s" already exists, skipping`, name.Relation)
	}
	return name, existing == nil && err == nil, err
}

var commitActions = map[pg.OnCommitAction]catalog.CommitAction{
	pg.OnCommitAction_ONCOMMIT_DELETE_ROWS: catalog.DeleteRows,
	pg.OnCommitAction_ONCOMMIT_DROP:        catalog.DropTable,
}

func setOnCommit(definition *catalog.TableDefinition, action pg.OnCommitAction) error {
	if definition.Name.Schema == catalog.TemporarySchema {
		definition.OnCommit = commitActions[action]
		return catalog.RefuseUnknown(maps.Keys(definition.Properties))
	}
	if action != pg.OnCommitAction_ONCOMMIT_NOOP {
		return pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	return nil
}

func createTable(ctx context.Context, s *Context, node *pg.CreateStmt) (string, error) {
	switch {
	case node.Partspec != nil || node.Partbound != nil:
		return "", pgerr.Unsupported("PARTITION BY or PARTITION OF").WithHint("Write WITH (partition_by = 'region, day(ts)').")
	case node.InhRelations != nil || node.OfTypename != nil:
		return "", pgerr.Unsupported("a table that inherits or is of a type")
	}
	name, isNew, err := newName(ctx, s, node.Relation, node.IfNotExists)
	if !isNew {
		return "", err
	}
	definition := catalog.TableDefinition{Name: name}
	if definition.Properties, err = syntax.Properties(node.Options); err != nil {
		return "", err
	}
	if err := setOnCommit(&definition, node.Oncommit); err != nil {
		return "", err
	}
	if definition.Columns, err = tableColumns(ctx, s, node.TableElts); err != nil {
		return "", err
	}
	constraints := constraint.OfTable(node.TableElts)
	constraint.RequireKeyColumns(definition.Columns, constraints)
	if err := addTable(ctx, s, definition); err != nil {
		return "", err
	}
	// Constraints name columns by the ids that the table has only now.
	for _, element := range node.TableElts {
		if like := element.GetTableLikeClause(); like != nil {
			if err := s.Constraints.Copy(ctx, name, like); err != nil {
				return "", err
			}
		}
	}
	return "", addConstraints(ctx, s, name, constraints)
}

func addTable(ctx context.Context, s *Context, definition catalog.TableDefinition) error {
	if definition.Name.Schema != catalog.TemporarySchema {
		warnOfCase(s, definition.Columns)
	}
	return s.Tx.CreateTable(ctx, definition)
}

// warnOfCase tells the client of columns whose names differ only in case. They are sound here and in Iceberg.
func warnOfCase(s *Context, columns []catalog.Column) {
	seen := map[string]string{}
	for _, column := range columns {
		folded := strings.ToLower(column.Name)
		if other, found := seen[folded]; found && other != column.Name {
			s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, `columns "%s" and "%s" differ only in case`, other, column.Name).
				WithDetail("Engines that ignore case, such as Trino, cannot read the table."))
		}
		seen[folded] = column.Name
	}
}

func tableColumns(ctx context.Context, s *Context, elements []*pg.Node) (columns []catalog.Column, err error) {
	for _, element := range elements {
		if like := element.GetTableLikeClause(); like != nil {
			model, err := s.Relation(ctx, like.Relation)
			if err == nil {
				err = s.Rights.Require(acl.OfRelation(model), acl.Select)
			}
			if err == nil {
				model, err = reflection.AsResult(model)
			}
			if err != nil {
				return nil, err
			}
			for _, c := range catalog.VisibleColumns(model) {
				column, err := columnLike(c, like.Options)
				if err != nil {
					return nil, err
				}
				columns = append(columns, column)
			}
		} else if definition := element.GetColumnDef(); definition != nil {
			column, err := columnOf(ctx, s, definition)
			if err != nil {
				return nil, err
			}
			columns = append(columns, column)
		}
	}
	return columns, checkDistinct(columns)
}

func checkDistinct(columns []catalog.Column) error {
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[column.Name] {
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}

// resultColumns describes a query's result, with the first columns renamed.
func resultColumns(p *plan.Plan, names []*pg.Node) ([]catalog.Column, error) {
	if len(names) > len(p.Outputs) {
		return nil, pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	columns := make([]catalog.Column, len(p.Outputs))
	for i, output := range p.Outputs {
		columns[i] = (catalog.Column{Name: output.Name, Type: output.Column.T})
		if i < len(names) {
			columns[i].Name = syntax.ConstantText(names[i])
		}
	}
	return columns, checkDistinct(columns)
}

// definitionAs describes the table that is to hold a query's result.
func definitionAs(name catalog.Name, into *pg.IntoClause, bound *plan.Plan) (definition catalog.TableDefinition, err error) {
	definition.Name = name
	if definition.Properties, err = syntax.Properties(into.Options); err != nil {
		return definition, err
	}
	if err := setOnCommit(&definition, into.OnCommit); err != nil {
		return definition, err
	}
	definition.Columns, err = resultColumns(bound, into.ColNames)
	return definition, err
}

func createTableAs(ctx context.Context, s *Context, node *pg.CreateTableAsStmt) (string, error) {
	switch {
	case node.Query.GetSelectStmt() == nil:
		return "", pgerr.Unsupported("CREATE TABLE AS EXECUTE")
	case node.Into.SkipData && Modifies(node.Query):
		return "", pgerr.Unsupported("WITH NO DATA after a data-modifying statement in WITH")
	}
	name, isNew, err := newName(ctx, s, node.Into.Rel, node.IfNotExists)
	if !isNew {
		return "", err
	}
	var returned Result
	defer returned.Close()
	bound, err := queryOrChange(ctx, s, node.Query, true, &returned)
	if err != nil {
		return "", err
	}
	definition, err := definitionAs(name, node.Into, bound)
	if err != nil {
		return "", err
	}
	for i, output := range bound.Outputs {
		definition.Columns[i].Scale = query.KnownScale(bound, output.Column)
	}
	declareNanos(&definition, bound)
	if err := addTable(ctx, s, definition); err != nil || node.Into.SkipData {
		return "", err
	}
	rows, err := writeQuery(ctx, s, name, bound, catalog.WriteOptions{})
	return "SELECT " + strconv.FormatInt(rows, 10), err
}
