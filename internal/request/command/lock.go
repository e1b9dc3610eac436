package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/views"
)

// Some of the parser's lock modes. shareMode is the weakest that keeps writers out.
const (
	accessShareMode  = 1
	rowExclusiveMode = 3
	shareMode        = 5
)

// lockPrivileges returns those of which one allows a lock.
func lockPrivileges(mode int32) acl.Privileges {
	privileges := acl.Maintain | acl.Update | acl.Delete | acl.Truncate
	if mode <= rowExclusiveMode {
		privileges |= acl.Insert
	}
	if mode <= accessShareMode {
		privileges |= acl.Select
	}
	return privileges
}

// lock makes no one wait. If another commits what the lock would have held back, this transaction fails.
func lock(ctx context.Context, s *Context, node *pg.LockStmt) (string, error) {
	if err := s.RequireBlock("LOCK TABLE"); err != nil {
		return "", err
	}
	for _, name := range node.Relations {
		relation, err := s.Relation(ctx, name.GetRangeVar())
		if err == nil && !s.Rights.Own().ReadsAllOf(relation.Name().Schema) {
			err = s.Rights.Require(acl.OfRelation(relation), lockPrivileges(node.Mode))
		}
		if err == nil {
			err = lockRelation(ctx, s, relation, catalog.Guard{Exclusive: node.Mode >= shareMode}, map[catalog.Name]bool{})
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

// lockRelation also locks what a view reads, as PostgreSQL does.
func lockRelation(ctx context.Context, s *Context, relation catalog.Relation, guard catalog.Guard, locked map[catalog.Name]bool) error {
	name := relation.Name()
	if catalog.IsSystemSchema(name.Schema) || locked[name] {
		return nil
	}
	locked[name] = true
	if err := s.Tx.Guard(ctx, name, guard); err != nil {
		return err
	}
	view, isView := relation.(*catalog.View)
	if !isView {
		return nil
	}
	q, err := views.Rebind(query.StoredBinder(ctx, s.Context), view)
	if err != nil {
		return err
	}
	for _, source := range q.Relations {
		if err := lockRelation(ctx, s, source, guard, locked); err != nil {
			return err
		}
	}
	return nil
}
