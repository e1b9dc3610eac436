package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// createIndex makes a constraint of a unique index. Any other changes no result, and is accepted so that
// a script which was written for PostgreSQL runs.
func createIndex(ctx context.Context, s *Context, node *pg.IndexStmt) (string, error) {
	table, err := s.Table(ctx, node.Relation)
	if err != nil {
		return "", err
	}
	if err := s.Rights.CheckAlter(acl.OfRelation(table)); err != nil {
		return "", err
	}
	if !node.Unique {
		s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, "no index was created, as Iceberg tables have none").
			WithHint("Sort the table instead: ALTER TABLE ... SET (sort_by = '...'), then CLUSTER."))
		return "", nil
	}
	if reflection.Is(table) {
		return "", pgerr.Unsupported("a unique index on a materialized view").WithHint("REFRESH ... CONCURRENTLY needs none here.")
	}
	key := &pg.Constraint{Contype: pg.ConstrType_CONSTR_UNIQUE, Conname: node.Idxname, NullsNotDistinct: node.NullsNotDistinct}
	for _, item := range node.IndexParams {
		element := item.GetIndexElem()
		if element.Name == "" || element.Collation != nil || node.WhereClause != nil {
			return "", pgerr.Unsupported("a unique index on an expression, with a collation, or with WHERE")
		}
		key.Keys = append(key.Keys, pg.MakeStrNode(element.Name))
	}
	err = addConstraint(ctx, s, table.Name(), key, true)
	if node.IfNotExists && pgerr.Is(err, pgerr.DuplicateTable) {
		s.Notice("%s, skipping", err)
		return "", nil
	}
	return "", err
}

func addConstraints(ctx context.Context, s *Context, name catalog.Name, nodes []*pg.Constraint) error {
	for _, node := range nodes {
		if err := addConstraint(ctx, s, name, node, false); err != nil {
			return err
		}
	}
	return nil
}

func addConstraint(ctx context.Context, s *Context, name catalog.Name, node *pg.Constraint, isIndex bool) error {
	return s.Constraints.Add(ctx, name, node, isIndex, func(column catalog.Column) error { return setNotNull(ctx, s, name, column.Name) })
}

func setConstraints(_ context.Context, s *Context, node *pg.ConstraintsSetStmt) (string, error) {
	if !s.Connection.InBlock() {
		s.Connection.Tell("WARNING", statement.ErrNeedsBlock("SET CONSTRAINTS"))
	}
	var names []string
	for _, name := range node.Constraints {
		names = append(names, name.GetRangeVar().Relname)
	}
	s.Constraints.SetDeferred(names, node.Deferred)
	return "", nil
}
