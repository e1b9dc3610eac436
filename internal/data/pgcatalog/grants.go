package pgcatalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Rights is the roles and the grants as a statement sees them.
type Rights interface {
	Roles() []acl.Role
	Memberships() []acl.Membership
	RecordOf(acl.Object) acl.Record
	Holder(role string) Holder
	// ReadsSources reports whether a role that has SELECT on a view or a Reflection may read all that it is made from.
	ReadsSources(role string, name catalog.Name) (bool, error)
	// RightsFailure returns the error, if any, for which the answers of the other methods have left out some grants.
	RightsFailure() error
}

// Holder is a role with its privileges, as access.Holder describes it.
type Holder interface {
	IsAdmin() bool
	IsIn(role string, counts acl.Link) bool
	MayGrantRole(role string) bool
	MayUse(schema string) bool
	ReadsAllOf(schema string) bool
	WritesAllOf(schema string) bool
	Owns(acl.Object) bool
	HasAny(acl.Object, acl.Privileges) bool
	HasOnAnyColumn(catalog.Relation, acl.Privileges) bool
	Granted(acl.Object) (privileges, options acl.Privileges)
}

func init() {
	maps.Copy(sources, map[string]source{
		"pg_roles": eachRole(func(_ *Catalog, r acl.Role) Row {
			return Row{
				"oid": RoleOID(r.Name), "rolname": r.Name, "rolsuper": r.IsAdmin, "rolinherit": !r.NoInherit, "rolcreaterole": r.CreateRole,
				"rolcreatedb": false, "rolcanlogin": r.CanLogIn, "rolreplication": false, "rolconnlimit": -1, "rolpassword": "********",
				"rolbypassrls": false,
			}
		}),
		"pg_user": eachRole(func(_ *Catalog, r acl.Role) Row {
			if !r.CanLogIn && r.Name != ownerName {
				return nil
			}
			return Row{
				"usename": r.Name, "usesysid": RoleOID(r.Name), "usecreatedb": false, "usesuper": r.IsAdmin, "userepl": false, "usebypassrls": false,
				"passwd": "********",
			}
		}),
		"enabled_roles": eachRole(func(c *Catalog, r acl.Role) Row {
			if !c.own().IsIn(r.Name, acl.Inheriting) {
				return nil
			}
			return Row{"role_name": r.Name}
		}),
		"pg_auth_members": eachMembership(func(c *Catalog, m acl.Membership) Row {
			return Row{
				"oid": ObjectOID("membership", m.Role, m.Member, m.Grantor), "roleid": RoleOID(m.Role), "member": RoleOID(m.Member),
				"grantor": RoleOID(m.Grantor), "admin_option": m.Admin, "inherit_option": m.Inherit, "set_option": m.Set,
			}
		}),
		"applicable_roles": eachMembership(func(c *Catalog, m acl.Membership) Row {
			if !c.own().IsIn(m.Member, acl.Inheriting) {
				return nil
			}
			return Row{"grantee": m.Member, "role_name": m.Role, "is_grantable": yesOrNo(m.Admin)}
		}),
		"pg_default_acl":     defaultLists,
		"table_privileges":   eachGrant(tableGrants, true),
		"role_table_grants":  eachGrant(tableGrants, false),
		"column_privileges":  eachGrant(columnGrants, true),
		"role_column_grants": eachGrant(columnGrants, false),
	})
	function.Declare("Rights",
		def("acldefault(char, oid) aclitem[]", func(c *Catalog, args []any) (any, error) {
			kinds := map[string]acl.Kind{"r": acl.Table, "s": acl.Sequence, "n": acl.Schema, "d": acl.Database}
			kind, isKnown := kinds[string(types.AppendText(nil, types.Char, args[0], nil))]
			owner, exists := c.roleName(uint32(args[1].(int64)))
			if !isKnown || !exists {
				return []string{}, nil
			}
			return acl.Default(kind, owner).Items(), nil
		}),
		function.Def("aclexplode(aclitem[]) (grantor oid, grantee oid, privilege_type text, is_grantable bool)", function.Expander(explode)),
	)
}

func explode(_ *function.Call, args []any, yield func(any) bool) error {
	list, _ := args[0].(types.Array)
	for _, item := range list.Flat() {
		text, _ := item.(string)
		g, err := acl.ParseItem(text)
		if err != nil {
			return err
		}
		var grantee int64
		if g.Grantee != acl.Public {
			grantee = int64(RoleOID(g.Grantee))
		}
		for _, privilege := range g.Privileges.Each() {
			if !yield(types.Row{int64(RoleOID(g.Grantor)), grantee, privilege.String(), g.Options.Has(privilege)}) {
				return nil
			}
		}
	}
	return nil
}

// rowsOf has a row for each item for which describe gives one.
func rowsOf[T any](list func(*Catalog) []T, describe func(*Catalog, T) Row) source {
	return func(c *Catalog) (groups []group, _ error) {
		for _, item := range list(c) {
			if row := describe(c, item); row != nil {
				groups = append(groups, group{known: row})
			}
		}
		return groups, c.RightsFailure()
	}
}

func eachRole(describe func(*Catalog, acl.Role) Row) source {
	return rowsOf((*Catalog).Roles, describe)
}

func eachMembership(describe func(*Catalog, acl.Membership) Row) source {
	return rowsOf((*Catalog).Memberships, describe)
}

func (c *Catalog) own() Holder { return c.Holder(c.Identity().User) }

// ownerIn returns a record's owner. That may be a trusted name that is not connected, or a user who has been removed. Such a one
// shows as the server's role, since tools such as pg_dump fail on an owner that pg_roles lacks.
func (c *Catalog) ownerIn(record acl.Record) string {
	if record.Owner == "" {
		return ownerName
	}
	name, _ := c.roleName(RoleOID(record.Owner))
	return cmp.Or(name, ownerName)
}

// object returns what has the privileges of a class. Its Relation is nil if that cannot be loaded.
func (r *class) object() acl.Object {
	switch {
	case r.sequence != nil && r.owner != nil:
		return r.owner.object().Part(acl.Sequence, r.owner.columns()[r.column])
	case r.load() == nil:
		return acl.Object{Kind: acl.Table, Schema: r.namespace.name}
	}
	return acl.OfRelation(r.load())
}

// recordOf loads a relation only in a schema where roles are in use, so a listing of other schemas stays quick.
func (c *Catalog) recordOf(r *class) acl.Record {
	if c.RecordOf(acl.OfSchema(r.namespace.name)).Owner == "" {
		return acl.Record{}
	}
	return c.RecordOf(r.object())
}

func (c *Catalog) ownerOf(r *class) lazy { return func() any { return c.ownerIn(c.recordOf(r)) } }

func (c *Catalog) listOf(r *class) any {
	if r.kind == "i" || len(c.recordOf(r).Lists) == 0 {
		return nil
	}
	return c.shownList(r.object())
}

// shownList returns an object's grants as aclitems, or NULL if they are the default ones.
func (c *Catalog) shownList(o acl.Object) any {
	list, isStored := c.RecordOf(o).Lists[o.Key()]
	if !isStored {
		return nil
	}
	return list.Items()
}

// withColumnLists adds attacl to a relation's rows of pg_attribute.
func (c *Catalog) withColumnLists(r *class, rows []Row) []Row {
	for i, column := range r.columns() {
		if r.kind != "i" {
			rows[i]["attacl"] = lazy(func() any { return c.shownList(r.object().Part(acl.Column, column)) })
		}
	}
	return rows
}

func defaultLists(c *Catalog) (groups []group, _ error) {
	l, err := c.list()
	places := map[uint32]acl.Object{0: {Kind: acl.Database}}
	for _, n := range l.namespaces {
		places[n.oid] = acl.OfSchema(n.name)
	}
	for _, oid := range slices.Sorted(maps.Keys(places)) {
		for _, defaults := range c.RecordOf(places[oid]).Defaults() {
			if _, isRole := c.roleName(RoleOID(defaults.Role)); !isRole {
				continue
			}
			groups = append(groups, group{known: Row{
				"oid":             ObjectOID("defaults", places[oid].Schema, acl.DefaultsKey(defaults.Kind, defaults.Role)),
				"defaclrole":      RoleOID(defaults.Role),
				"defaclnamespace": oid,
				"defaclobjtype":   map[acl.Kind]string{acl.Table: "r", acl.Sequence: "S", acl.Schema: "n"}[defaults.Kind],
				"defaclacl":       defaults.List.Items(),
			}})
		}
	}
	return groups, err
}

// eachUsable is eachClass for the relations on which the user has some privilege, which are those that information_schema shows.
func eachUsable(kinds string, describe func(*Catalog, *class) group) source {
	return func(c *Catalog) (groups []group, _ error) {
		l, err := c.list()
		own := c.own()
		for _, r := range l.classes {
			if !strings.Contains(kinds, r.kind) {
				continue
			}
			if own.ReadsAllOf(r.namespace.name) || r.load() != nil && (own.Owns(r.object()) || own.HasOnAnyColumn(r.load(), acl.Table.All())) {
				groups = append(groups, describe(c, r))
			}
		}
		return groups, err
	}
}

// listedGrants returns the grants on a table, and as a grant what the configuration gives the user on it.
func (c *Catalog) listedGrants(o acl.Object) acl.List {
	record := c.RecordOf(o)
	var list acl.List
	if record.Owner != "" {
		list = record.ListOf(o)
	}
	configured := acl.Grant{Grantee: c.Identity().User, Grantor: ownerName}
	switch {
	case record.Owner != "" && c.own().Owns(o):
	case c.own().WritesAllOf(o.Schema):
		configured.Privileges = acl.Select | acl.Insert | acl.Update | acl.Delete | acl.Truncate
	case c.own().ReadsAllOf(o.Schema):
		configured.Privileges = acl.Select
	}
	return list.With(configured)
}

// grantsOn yields a table's grants, each with what else its rows have.
type grantsOn func(c *Catalog, o acl.Object, yield func(acl.Grant, Row))

func tableGrants(c *Catalog, o acl.Object, yield func(acl.Grant, Row)) {
	for _, g := range c.listedGrants(o) {
		g.Privileges &^= acl.Maintain // The standard has no such privilege.
		yield(g, Row{})
	}
}

func columnGrants(c *Catalog, o acl.Object, yield func(acl.Grant, Row)) {
	record, onTable := c.RecordOf(o), c.listedGrants(o)
	for _, column := range catalog.VisibleColumns(o.Relation) {
		for _, g := range onTable.With(record.ListOf(o.Part(acl.Column, column))...) {
			g.Privileges &= acl.Column.All()
			yield(g, Row{"column_name": column.Name})
		}
	}
}

// eachGrant has a row for each privilege that the user, or a role of the user's, has given or got.
func eachGrant(grants grantsOn, withPublic bool) source {
	return eachClass("rvf", func(c *Catalog, r *class) group {
		return group{known: tableName(c, r), rows: func() (rows []Row) {
			o := r.object()
			if o.Relation == nil {
				return nil
			}
			owner := c.RecordOf(o).Owner
			grants(c, o, func(g acl.Grant, row Row) {
				isShown := c.own().IsIn(g.Grantor, acl.Inheriting) || c.own().IsIn(g.Grantee, acl.Inheriting)
				if !isShown && (g.Grantee != acl.Public || !withPublic) {
					return
				}
				if owner != "" && g.Grantee != acl.Public && c.Holder(g.Grantee).Owns(o) {
					g.Options = g.Privileges
				}
				for _, privilege := range g.Privileges.Each() {
					rows = append(rows, row.with(Row{
						"grantor": g.Grantor, "grantee": cmp.Or(g.Grantee, "PUBLIC"), "privilege_type": privilege.String(),
						"is_grantable":   yesOrNo(g.Options.Has(privilege)),
						"with_hierarchy": yesOrNo(privilege == acl.Select),
					}))
				}
			})
			return rows
		}}
	})
}
