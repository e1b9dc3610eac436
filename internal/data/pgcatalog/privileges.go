package pgcatalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func init() {
	function.Declare(
		"Rights",
		privilege("has_table_privilege", "", acl.Table.All(), onRelation(acl.Table)),
		privilege("has_sequence_privilege", "", acl.Sequence.All(), onRelation(acl.Sequence)),
		privilege("has_any_column_privilege", "", acl.Column.All(), onAnyColumn),
		privilege("has_column_privilege", "text, ", acl.Column.All(), onColumn),
		privilege("has_column_privilege", "int2, ", acl.Column.All(), onColumn),
		privilege("has_schema_privilege", "", acl.Schema.All(), onSchema),
		privilege("has_database_privilege", "", acl.Database.All(), onDatabase),
		privilege("has_tablespace_privilege", "", acl.Create, func(q question) (any, error) { return q.holder.IsAdmin(), nil }),
		privilege(
			"has_function_privilege has_type_privilege has_language_privilege has_server_privilege has_foreign_data_wrapper_privilege",
			"",
			acl.Usage,
			func(q question) (any, error) { return q.wanted != 0 || q.holder.IsAdmin(), nil },
		),
		def("pg_has_role(T, text) bool for name oid; pg_has_role(name, T, text) bool for name oid; pg_has_role(oid, T, text) bool for name oid",
			hasRole),
	)
}

func errPrivilegeType(written string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(written))
}

func hasRole(c *Catalog, args []any) (any, error) {
	member, err := c.roleArgument(args[:len(args)-2])
	if err != nil {
		return nil, err
	}
	role, _ := c.roleArgument(args[len(args)-2 : len(args)-1]) // No one is a member of a role that does not exist.
	holder := c.Holder(member)
	has := false
	for written := range strings.SplitSeq(args[len(args)-1].(string), ",") {
		word, option, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(written)), " WITH ")
		link := map[string]acl.Link{"MEMBER": acl.AnyMember, "USAGE": acl.Inheriting, "SET": acl.Setting}[word]
		switch {
		case link == nil || option != "" && option != "ADMIN OPTION" && option != "GRANT OPTION":
			return nil, errPrivilegeType(written)
		case option != "":
			has = has || holder.MayGrantRole(role)
		default:
			has = has || holder.IsAdmin() || role != "" && holder.IsIn(role, link)
		}
	}
	return has, c.RightsFailure()
}

// question is a call of has_*_privilege. It asks for any of the wanted privileges, or for the right to grant any of the options.
type question struct {
	*Catalog
	role            string
	holder          Holder
	wanted, options acl.Privileges
	// object has the arguments that name the object.
	object []any
}

// privilege defines has_*_privilege([user,] object, [extra,] privileges), with names or OIDs. answer gives nil for an OID of no object.
func privilege(names, extra string, valid acl.Privileges, answer func(question) (any, error)) []*function.Function {
	var signatures []string
	for _, user := range []string{"", "name, ", "oid, "} {
		signatures = append(signatures, names+"("+user+"T, "+extra+"text) bool for oid text")
	}
	return def(strings.Join(signatures, ";"), func(c *Catalog, args []any) (any, error) {
		object := len(args) - 2 - strings.Count(extra, ",")
		role, err := c.roleArgument(args[:object])
		if err != nil {
			return nil, err
		}
		q := question{Catalog: c, role: role, holder: c.Holder(role), object: args[object : len(args)-1]}
		for written := range strings.SplitSeq(args[len(args)-1].(string), ",") {
			word, isOption := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(written)), " WITH GRANT OPTION")
			named := acl.Named(strings.Replace(word, "EXECUTE", "USAGE", 1))
			switch {
			case named&valid == 0:
				return nil, errPrivilegeType(written)
			case isOption:
				q.options |= named
			default:
				q.wanted |= named
			}
		}
		has, err := answer(q)
		return has, cmp.Or(err, c.RightsFailure())
	})
}

func (q question) hasOn(o acl.Object) bool {
	if q.holder.HasAny(o, q.wanted) || q.options != 0 && q.holder.IsAdmin() && !catalog.IsSystemSchema(o.Schema) {
		return true
	}
	_, options := q.holder.Granted(o)
	return options&q.options != 0
}

// relation finds the question's. If the role could not read what that is made from, it no longer asks for SELECT.
func (q *question) relation() (*class, error) {
	r, err := q.tableArgument(q.object[0])
	if r == nil || r.kind != "v" && r.kind != "m" && r.load() != nil || !q.wanted.Has(acl.Select) || r.owner != nil {
		return r, err
	}
	readsSources, err := q.ReadsSources(q.role, catalog.Name{Schema: r.namespace.name, Relation: r.name})
	if !readsSources {
		q.wanted &^= acl.Select
	}
	return r, err
}

func onRelation(kind acl.Kind) func(question) (any, error) {
	return func(q question) (any, error) {
		r, err := q.tableArgument(q.object[0])
		switch {
		case r == nil:
			return nil, err
		case kind == acl.Sequence && r.kind != "S":
			return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is not a sequence`, r.name)
		case q.holder.IsAdmin():
			return q.hasOn(acl.Object{Kind: kind, Schema: r.namespace.name}), nil
		}
		_, err = q.relation()
		return q.hasOn(r.object()), err
	}
}

func onAnyColumn(q question) (any, error) {
	r, err := q.relation()
	if r == nil {
		return nil, err
	}
	if r.load() == nil {
		return q.hasOn(r.object()), err
	}
	return slices.ContainsFunc(r.object().WithParts(), func(o acl.Object) bool { return o.Kind != acl.Sequence && q.hasOn(o) }), err
}

func onColumn(q question) (any, error) {
	r, err := q.relation()
	if r == nil || err != nil || r.load() == nil {
		return nil, err
	}
	var column catalog.Column
	if number, isNumber := q.object[1].(int64); !isNumber {
		column, err = catalog.FindColumn(r.load(), q.object[1].(string))
	} else if number >= 1 && number <= int64(len(r.columns())) {
		column = r.columns()[number-1]
	} else {
		return nil, nil
	}
	return q.hasOn(r.object().Part(acl.Column, column)), err
}

func onSchema(q question) (any, error) {
	n, err := q.namespace(q.object[0])
	if n != nil {
		return q.hasOn(acl.OfSchema(n.name)), nil
	}
	name, isName := q.object[0].(string)
	if !isName || err != nil {
		return nil, err
	}
	// The listing leaves out the schemas that the user may not use.
	exists, err := q.Transaction().HasSchema(q.Context(), name)
	if !exists && err == nil && q.own().MayUse(name) {
		err = errNoSchema(name)
	}
	return q.hasOn(acl.OfSchema(name)), err
}

func onDatabase(q question) (any, error) {
	if name, isName := q.object[0].(string); isName && !slices.Contains(q.Identity().Databases, name) && name != "postgres" {
		return nil, pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name)
	}
	return q.hasOn(acl.Object{Kind: acl.Database}), nil
}

// roleArgument reads a role's name or OID, and with no argument gives the connected user.
func (c *Catalog) roleArgument(args []any) (string, error) {
	if len(args) == 0 {
		return c.Identity().User, nil
	}
	if oid, ok := args[0].(int64); ok {
		name, _ := c.roleName(uint32(oid))
		return name, nil
	}
	name := args[0].(string)
	if name == "public" {
		return acl.Public, nil
	}
	if _, found := c.roleName(RoleOID(name)); !found {
		return "", errNoRole(name)
	}
	return name, nil
}

// tableArgument reads a table's name or OID. It returns nil for an OID of no table.
func (c *Catalog) tableArgument(table any) (_ *class, err error) {
	if name, ok := table.(string); ok {
		if table, err = types.ParseText(types.RegClass, name, &types.Style{Names: c}); err != nil {
			return nil, err
		}
	}
	return c.class(table)
}
