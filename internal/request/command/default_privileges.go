package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func alterDefaultPrivileges(ctx context.Context, s *Context, node *pg.AlterDefaultPrivilegesStmt) (string, error) {
	g, err := readGranting(s, node.Action)
	if err != nil {
		return "", err
	}
	if len(g.onColumns) > 0 {
		return "", pgerr.New(pgerr.InvalidGrantOperation, "default privileges cannot be set for columns")
	}
	roles := []string{s.User}
	places := []acl.Object{{Kind: acl.Database}}
	for _, item := range node.Options {
		listed := item.GetDefElem().Arg.GetList().GetItems()
		if item.GetDefElem().Defname == "roles" {
			roles, err = rolesOf(s, listed)
		} else {
			places, err = schemasFor(ctx, g, syntax.Texts(listed))
		}
		if err != nil {
			return "", err
		}
	}
	for _, role := range roles {
		if !s.Rights.Own().IsIn(role, acl.Inheriting) {
			return "", s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "permission denied to change default privileges"))
		}
		for _, place := range places {
			if err := g.changeDefaults(place, role); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

func schemasFor(ctx context.Context, g *granting, names []string) (schemas []acl.Object, _ error) {
	if g.kind == acl.Schema {
		return nil, pgerr.New(pgerr.InvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS")
	}
	for _, name := range names {
		schema, err := existingSchema(ctx, g.s, name)
		if err != nil {
			return nil, err
		}
		schemas = append(schemas, schema)
	}
	return schemas, nil
}

// changeDefaults changes the grants on what a role will create in a schema, or anywhere in the database.
func (g *granting) changeDefaults(place acl.Object, role string) error {
	rights := g.s.Rights
	var usual acl.List
	if place.Kind == acl.Database {
		usual = acl.Default(g.kind, role)
	}
	record := rights.Editable(place)
	key := acl.DefaultsKey(g.kind, role)
	list, isStored := record.Lists[key]
	if !isStored {
		list = usual
	}
	editor := acl.Editor{Owner: role, Inherited: func(role string) []string { return rights.Of(role).Roles() }}
	list, err := g.applyTo(list, editor, role, g.privileges)
	if err != nil {
		return err
	}
	if slices.Equal(list, usual) {
		list = nil
	}
	return rights.Store(place, record.With(key, list))
}
