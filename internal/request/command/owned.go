package command

import (
	"cmp"
	"context"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/views"
)

// recorded lists a database and all its schemas and relations, whatever the statement's rights.
func recorded(ctx context.Context, s *statement.Context) ([]acl.Object, error) {
	objects := []acl.Object{{Kind: acl.Database}}
	schemas, err := s.System.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		objects = append(objects, acl.OfSchema(schema))
		listings, err := s.System.Relations(ctx, schema)
		if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
			return nil, err
		}
		for _, listing := range listings {
			relation, err := s.System.Lookup(catalog.Describing(ctx), catalog.Name{Schema: schema, Relation: listing.Name})
			if err != nil && !views.IsUnloadable(err) && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
				return nil, err
			}
			if relation != nil && s.Rights.RecordOf(acl.OfRelation(relation)).Owner != "" {
				objects = append(objects, acl.OfRelation(relation))
			}
		}
	}
	return objects, s.Rights.Failure()
}

// functionsOwnedBy returns those of a schema that some roles own.
func functionsOwnedBy(ctx context.Context, s *statement.Context, o acl.Object, roles ...string) ([]catalog.Function, error) {
	if o.Kind != acl.Schema {
		return nil, nil
	}
	properties, err := s.System.SchemaProperties(ctx, o.Schema)
	return slices.DeleteFunc(catalog.AllFunctions(properties), func(f catalog.Function) bool { return !slices.Contains(roles, f.Owner) }), err
}

// refuseDependents returns a refusal if a role owns anything in any database, or is named in a grant.
func refuseDependents(s *Context, role string, refusal *pgerr.Error) error {
	ctx := s.Context.Context()
	for _, database := range s.Server.Databases {
		holder := s.In(database)
		objects, err := recorded(ctx, holder)
		if err != nil {
			return err
		}
		for _, o := range objects {
			functions, err := functionsOwnedBy(ctx, holder, o, role)
			if err != nil && !pgerr.Is(err, pgerr.InsufficientPrivilege) {
				return err
			}
			record := holder.Rights.RecordOf(o)
			isNamed := slices.ContainsFunc(slices.Collect(maps.Values(record.Lists)), func(list acl.List) bool { return list.Names(role) }) ||
				slices.ContainsFunc(record.Defaults(), func(defaults acl.Defaults) bool { return defaults.Role == role })
			switch {
			case record.Owner != role && !isNamed && len(functions) == 0:
			case s.Rights.IsAdmin():
				return refusal.WithDetail("It is named in the owners or the privileges of %s.", holder.Rights.Describe(o))
			default:
				return refusal
			}
		}
	}
	return nil
}

// ownersNamed returns the roles of a REASSIGN OWNED or a DROP OWNED, whose privileges the statement's role must have,
// and all the objects that they could own.
func ownersNamed(ctx context.Context, s *Context, nodes []*pg.Node) ([]string, []acl.Object, error) {
	roles, err := rolesOf(s, nodes)
	if err != nil {
		return nil, nil, err
	}
	for _, role := range roles {
		if role == acl.Server {
			return nil, nil, pgerr.New(pgerr.DependentObjectsStillExist, "the objects of role %s are required by the database system", role)
		}
		if !s.Rights.Own().IsIn(role, acl.Inheriting) {
			return nil, nil, s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, `permission denied for the objects of role "%s"`, role))
		}
	}
	objects, err := recorded(ctx, s.Context)
	return roles, objects, err
}

func reassignOwned(ctx context.Context, s *Context, node *pg.ReassignOwnedStmt) (string, error) {
	roles, objects, err := ownersNamed(ctx, s, node.Roles)
	if err != nil {
		return "", err
	}
	for _, o := range objects {
		if err := reassignFunctions(ctx, s, o, roles, node.Newrole); err != nil {
			return "", err
		}
		if slices.Contains(roles, s.Rights.RecordOf(o).Owner) {
			if err := changeOwner(s, o, node.Newrole); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

func reassignFunctions(ctx context.Context, s *Context, o acl.Object, roles []string, spec *pg.RoleSpec) error {
	owner, err := roleOf(s, spec)
	if err != nil {
		return err
	}
	owned, err := functionsOwnedBy(ctx, s.Context, o, roles...)
	if err := cmp.Or(err, checkMayBecome(s, owner)); err != nil {
		return err
	}
	for _, f := range owned {
		name := catalog.FunctionsName(catalog.Name{Schema: o.Schema, Relation: f.Name})
		functions, err := functionsNamed(ctx, s, name)
		if err != nil {
			return err
		}
		functions[slices.IndexFunc(functions, f.IsLike)].Owner = owner
		if err := s.Tx.CreateView(ctx, &catalog.View{ViewName: name, Functions: functions}); err != nil {
			return err
		}
	}
	return nil
}

func dropOwned(ctx context.Context, s *Context, node *pg.DropOwnedStmt) (string, error) {
	roles, objects, err := ownersNamed(ctx, s, node.Roles)
	if err != nil {
		return "", err
	}
	var (
		relations []catalog.Relation
		schemas   []*pg.Node
	)
	for _, o := range objects {
		switch {
		case !slices.Contains(roles, s.Rights.RecordOf(o).Owner):
			err = revokeAll(s, o, roles)
		case o.Relation != nil:
			relations = append(relations, o.Relation)
		default:
			schemas = append(schemas, pg.MakeStrNode(o.Schema))
		}
		if err != nil {
			return "", err
		}
	}
	cascade := node.Behavior == pg.DropBehavior_DROP_CASCADE
	if err := dropRelations(ctx, s, relations, cascade); err != nil {
		return "", err
	}
	for _, o := range objects {
		if err := dropOwnedFunctions(ctx, s, o, roles, cascade); err != nil {
			return "", err
		}
	}
	return "", dropSchemas(ctx, s, &pg.DropStmt{Objects: schemas}, cascade)
}

func dropOwnedFunctions(ctx context.Context, s *Context, o acl.Object, roles []string, cascade bool) error {
	owned, err := functionsOwnedBy(ctx, s.Context, o, roles...)
	for _, f := range owned {
		name := catalog.FunctionsName(catalog.Name{Database: s.Server.Database, Schema: o.Schema, Relation: f.Name})
		functions, err := functionsNamed(ctx, s, name)
		if err == nil {
			err = dropFunction(ctx, s, name, slices.IndexFunc(functions, f.IsLike), cascade)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// revokeAll takes from some roles what they have been granted on an object, and ends their default privileges there.
func revokeAll(s *Context, o acl.Object, roles []string) error {
	before := s.Rights.RecordOf(o)
	record := before
	for _, defaults := range record.Defaults() {
		if slices.Contains(roles, defaults.Role) {
			record = record.With(acl.DefaultsKey(defaults.Kind, defaults.Role), nil)
		}
	}
	if s.Rights.Own().Owns(o) {
		editor := acl.Editor{Owner: record.Owner, Inherited: func(role string) []string { return []string{role} }}
		for key, list := range record.Lists {
			for _, g := range list {
				if slices.Contains(roles, g.Grantee) || slices.Contains(roles, g.Grantor) {
					list, _ = editor.Revoke(list, g, true) // Only a revocation that does not cascade can fail.
				}
			}
			record = record.With(key, list)
		}
	}
	if maps.EqualFunc(record.Lists, before.Lists, slices.Equal) {
		return nil
	}
	return s.Rights.Store(o, record)
}
