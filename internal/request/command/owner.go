package command

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// checkMayBecome fails unless the statement's role may give an object to another.
func checkMayBecome(s *Context, owner string) error {
	if s.Rights.Own().IsIn(owner, acl.Setting) {
		return nil
	}
	return s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, `must be able to SET ROLE "%s"`, owner))
}

func alterOwner(ctx context.Context, s *Context, node *pg.AlterOwnerStmt) (string, error) {
	if node.ObjectType != pg.ObjectType_OBJECT_SCHEMA {
		return "", pgerr.Unsupported("ALTER %s ... OWNER TO", strings.ToUpper(kindName(node.ObjectType)))
	}
	schema, err := existingSchema(ctx, s, syntax.ConstantText(node.Object))
	if err != nil {
		return "", err
	}
	return "", changeOwner(s, schema, node.Newowner)
}

func changeOwner(s *Context, o acl.Object, spec *pg.RoleSpec) error {
	owner, err := roleOf(s, spec)
	if err != nil {
		return err
	}
	rights := s.Rights
	record := rights.Editable(o)
	// Only an admin may make an ownership outlast the configuration that gave it.
	if owner == record.Owner && !rights.IsAdmin() {
		return nil
	}
	if !rights.Own().Owns(o) {
		return rights.NotOwner(o)
	}
	if err := checkMayBecome(s, owner); err != nil {
		return err
	}
	within, creator := acl.OfSchema(o.Schema), rights.Of(owner)
	if o.Kind == acl.Schema {
		within, creator = acl.Object{Kind: acl.Database}, rights.Own()
	}
	if !rights.IsAdmin() && !creator.HasAny(within, acl.Create) {
		return rights.Denied(within)
	}
	changed := record.OwnedBy(owner)
	changed.IsByConfiguration = record.IsByConfiguration && !rights.IsAdmin()
	return rights.Store(o, changed)
}
