package pgcatalog

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

var (
	readPrivileges  = strings.Fields("SELECT USAGE CONNECT EXECUTE TEMP TEMPORARY MEMBER SET")
	writePrivileges = strings.Fields("INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER CREATE MAINTAIN")
)

func init() {
	anywhere := func(*Catalog, any) (string, error) { return "public", nil }
	system := func(*Catalog, any) (string, error) { return "pg_catalog", nil }
	function.Declare(
		"Rights",
		privilege("has_table_privilege has_any_column_privilege has_sequence_privilege", "", schemaOfTable),
		privilege("has_column_privilege", "text, ", schemaOfTable),
		privilege("has_column_privilege", "int2, ", schemaOfTable),
		privilege("has_schema_privilege", "", func(c *Catalog, key any) (string, error) {
			n, err := c.namespace(key)
			if n != nil {
				return n.name, nil
			}
			if name, named := key.(string); named && err == nil {
				if !c.Allowed(c.Identity().User, name, false) {
					return name, nil
				}
				return "", errNoSchema(key)
			}
			return "", err
		}),
		privilege("has_database_privilege", "", func(c *Catalog, key any) (string, error) {
			if name, named := key.(string); named && !slices.Contains(c.Identity().Databases, name) && name != "postgres" {
				return "", pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name)
			}
			return "*", nil
		}),
		privilege("has_tablespace_privilege", "", anywhere),
		privilege(
			"has_function_privilege has_type_privilege has_language_privilege has_server_privilege has_foreign_data_wrapper_privilege",
			"",
			system,
		),
		def("pg_has_role(T, text) bool for name oid; pg_has_role(name, T, text) bool for name oid; pg_has_role(oid, T, text) bool for name oid",
			func(c *Catalog, args []any) (any, error) {
				member, err := c.roleArgument(args[:len(args)-2])
				role, _ := c.roleArgument(args[len(args)-2 : len(args)-1]) // No one is a member of a role that does not exist.
				return member == role || slices.Contains(c.roles(), Role{Name: member, Admin: true}), err
			}),
	)
}

// privilege defines has_*_privilege([user,] object, [extra,] privileges), with names or OIDs. schemaOf
// says where the object is, or gives nothing for an OID of no object.
func privilege(names, extra string, schemaOf func(c *Catalog, object any) (string, error)) []*function.Function {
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
		schema, err := schemaOf(c, args[object])
		if schema == "" {
			return nil, err
		}
		allowed := false
		for written := range strings.SplitSeq(args[len(args)-1].(string), ",") {
			word, grant := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(written)), " WITH GRANT OPTION")
			write := slices.Contains(writePrivileges, word)
			if !write && !slices.Contains(readPrivileges, word) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(written))
			}
			hasRight := !grant && (schema == "*" && !write || c.Allowed(role, schema, write))
			if hasRight && word == "SELECT" {
				if hasRight, err = c.readsSources(role, args[object]); err != nil {
					return nil, err
				}
			}
			allowed = allowed || hasRight
		}
		return allowed, nil
	})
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
	if _, found := c.roleName(RoleOID(name)); !found && name != "public" {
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

func schemaOfTable(c *Catalog, table any) (string, error) {
	r, err := c.tableArgument(table)
	if r == nil {
		return "", err
	}
	return r.namespace.name, nil
}

// readsSources reports whether a role may read what a view or a Reflection is made from, as it must to select from one.
func (c *Catalog) readsSources(role string, table any) (bool, error) {
	r, err := c.tableArgument(table)
	if r == nil || r.owner != nil || r.kind == "i" {
		return true, err
	}
	return c.ReadsSources(role, catalog.Name{Schema: r.namespace.name, Relation: r.name})
}
