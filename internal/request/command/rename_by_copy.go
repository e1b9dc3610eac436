package command

import (
	"context"
	"maps"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// renameByCopy stands in for a rename on a catalog that has none, in a transaction that replaces a table.
// It creates the new name with the table's columns, properties and rows, and drops the old one.
func renameByCopy(ctx context.Context, s *Context, from, to catalog.Name) error {
	constrained, constraints, err := s.Constraints.Of(ctx, from)
	if err != nil {
		return err
	}
	table, isStored := constrained.(catalog.Stored)
	if !isStored || reflection.Is(table) || len(constraints.Own) > 0 || slices.ContainsFunc(table.Columns(), resistsCopying) {
		return pgerr.Unsupported(`renaming "%s" on this catalog`, from.Relation).
			WithDetail("Its server has no renaming, and a copy would not keep all that the relation has.")
	}
	record := s.Rights.RecordOf(acl.OfRelation(table))
	definition := catalog.TableDefinition{Name: to, Properties: maps.Clone(table.Info().Properties)}
	maps.DeleteFunc(definition.Properties, func(key, _ string) bool {
		return catalog.RefuseReserved(slices.Values([]string{key})) != nil
	})
	definition.Properties["format-version"] = strconv.Itoa(table.Info().FormatVersion)
	for _, c := range catalog.VisibleColumns(table) {
		column := catalog.Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull, Doc: c.Doc, Default: c.Default, Scale: c.Scale}
		column.Computed = c.Computed
		definition.Columns = append(definition.Columns, column)
	}
	star := pg.MakeColumnRefNode([]*pg.Node{pg.MakeAStarNode()}, -1)
	rows, err := query.Binder(ctx, s.Context).Query(syntax.Select([]*pg.Node{star}, []*pg.Node{syntax.From(syntax.Relation(from))}))
	if err != nil {
		return err
	}
	if err := s.Tx.CreateTable(ctx, definition); err != nil {
		return err
	}
	if _, err := writeQuery(ctx, s, to, rows, catalog.WriteOptions{}); err != nil {
		return err
	}
	if err := s.Tx.Drop(ctx, from); err != nil || record.Owner == "" {
		return err
	}
	return copyRecord(ctx, s, record, table, to)
}

// copyRecord gives a table's copy the same owner and grants. Its columns may have other ids.
func copyRecord(ctx context.Context, s *Context, record acl.Record, table catalog.Relation, to catalog.Name) error {
	copied, err := s.System.Lookup(ctx, to)
	if err != nil {
		return err
	}
	moved := acl.Record{Owner: record.Owner, IsByConfiguration: record.IsByConfiguration}
	targets := acl.OfRelation(copied).WithParts()
	for i, part := range acl.OfRelation(table).WithParts() {
		moved = moved.With(targets[i].Key(), record.Lists[part.Key()])
	}
	if moved.Text() == s.Rights.RecordOf(targets[0]).Text() {
		return nil
	}
	return s.Rights.Store(targets[0], moved)
}

// resistsCopying reports whether a column would lose something if it were read and written again.
func resistsCopying(c catalog.Column) bool {
	return !c.Hidden && (c.Unreadable || c.HasLists || c.Nanos != nil || c.BadDefault != nil || c.BadType != nil)
}
