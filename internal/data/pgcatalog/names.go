package pgcatalog

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// formatType spells a built-in type.
func formatType(oid int64, mod any) string {
	t, known := types.ByOID(uint32(oid))
	n, given := mod.(int64)
	switch {
	case oid == 0:
		return "-"
	case !known:
		return "???"
	case given && n >= 0:
		return t.WithMod(int32(n)).String()
	case given && strings.HasSuffix(t.Name(), "bpchar"):
		return strings.Replace(t.String(), "character", "bpchar", 1)
	}
	return t.String()
}

// ObjectName implements types.Names.
func (c *Catalog) ObjectName(kind types.Kind, oid uint32) (name string, found bool) {
	switch kind {
	case types.KindRegType:
		name = c.formatType(int64(oid), nil)
		return name, name != "???"
	case types.KindRegProc, types.KindRegProcedure:
		if procedure := c.procedure(oid); procedure != nil {
			return c.procedureName(procedure, kind == types.KindRegProcedure), true
		}
	case types.KindRegRole:
		name, found = c.roleName(oid)
	case types.KindRegNamespace:
		if n, _ := c.namespace(int64(oid)); n != nil { // An object that cannot be listed shows as its number.
			name, found = n.shown, true
		}
	case types.KindRegClass:
		if r, _ := c.class(int64(oid)); r != nil { // Likewise.
			return c.shortName(r), true
		}
	}
	return types.QuoteIdentifier(name), found
}

// shortName leaves out the schema where the search path finds the relation.
func (c *Catalog) shortName(r *class) string {
	if r.kind == "c" {
		return c.typeName(r)
	}
	// An index that is not listed is visible where its table is.
	listed := r
	if r.kind == "i" && r != r.table.index {
		listed = r.table
	}
	if first, err := c.resolve(listed.name); first == listed && err == nil {
		return types.QuoteIdentifier(r.name)
	}
	return r.qualified()
}

func (c *Catalog) roleName(oid uint32) (string, bool) {
	c.rolesOnce.Do(func() {
		c.roleNames = map[uint32]string{}
		for _, role := range c.Roles() {
			c.roleNames[RoleOID(role.Name)] = role.Name
		}
	})
	name, found := c.roleNames[oid]
	return name, found
}

// namespace finds a schema by name or by OID. It returns nil if there is none.
func (c *Catalog) namespace(key any) (*namespace, error) {
	l, err := c.list()
	for _, n := range l.namespaces {
		if key == n.name || key == n.shown || key == int64(n.oid) {
			return n, nil
		}
	}
	return nil, err
}

// ObjectOID implements types.Names.
func (c *Catalog) ObjectOID(kind types.Kind, text string) (uint32, error) {
	if kind == types.KindRegType {
		t, err := c.ParseType(text)
		return t.OID(), err
	}
	before, arguments, _ := strings.Cut(text, "(")
	if kind != types.KindRegProcedure {
		before = text
	}
	names, ok := types.SplitIdentifiers(before, '.')
	if !ok || len(names) == 0 || len(names) > 3 {
		return 0, pgerr.New(pgerr.InvalidName, "invalid name syntax")
	}
	last := names[len(names)-1]
	switch kind {
	case types.KindRegClass:
		return c.classOID(names)
	case types.KindRegNamespace:
		n, err := c.namespace(last)
		if n != nil {
			return n.oid, nil
		}
		if err == nil {
			err = errNoSchema(last)
		}
		return 0, err
	case types.KindRegRole:
		if _, found := c.roleName(RoleOID(last)); !found {
			return 0, errNoRole(last)
		}
		return RoleOID(last), nil
	case types.KindRegProc, types.KindRegProcedure:
		return c.procedureOID(text, names, arguments)
	}
	return 0, pgerr.Unsupported("naming an object of type %s", types.Of(kind))
}

func errNoSchema(name any) error {
	return pgerr.New(pgerr.InvalidSchemaName, `schema "%v" does not exist`, name)
}

func errNoRole(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
}

func (c *Catalog) classOID(names []string) (uint32, error) {
	parts := append(make([]string, 3-len(names)), names...)
	name := catalog.Name{Database: parts[0], Schema: parts[1], Relation: parts[2]}
	if name.Database != "" {
		// This fails if the name is of another database, where an OID would mean nothing.
		if _, err := c.Find(name); err != nil {
			return 0, err
		}
	}
	if d := definitions()["pg_catalog"][name.Relation]; d != nil && (name.Schema == "" || name.Schema == "pg_catalog") {
		return d.oid, nil
	}
	var r *class
	n, err := c.namespace(name.Schema)
	if n != nil {
		r = n.classes[name.Relation]
		if r == nil {
			r = c.listing.sequenceNamed(n, name.Relation)
		}
	} else if name.Schema == "" {
		r, err = c.resolve(name.Relation)
	}
	if r != nil && (r.kind != "i" || r.columns() != nil) {
		return r.oid, nil
	}
	if err == nil {
		_, err = c.Find(name) // It may have a better reason, such as a lack of rights.
	}
	if err != nil {
		return 0, err
	}
	return 0, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name)
}

func (c *Catalog) procedureOID(text string, names []string, arguments string) (uint32, error) {
	wanted := []string{}
	for argument := range strings.FieldsFuncSeq(strings.TrimSuffix(arguments, ")"), func(r rune) bool { return r == ',' }) {
		t, err := c.ParseType(argument)
		if err != nil {
			return 0, err
		}
		wanted = append(wanted, t.String())
	}
	name := names[len(names)-1]
	found, err := c.proceduresInPath(name)
	if len(names) > 1 {
		found, err = c.proceduresNamed(name, names[len(names)-2])
	}
	if err != nil {
		return 0, err
	}
	found = slices.DeleteFunc(found, func(row Row) bool { return arguments != "" && !slices.Equal(argumentTypes(row), wanted) })
	if len(found) == 0 {
		return 0, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text)
	}
	if len(found) > 1 {
		return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one function named "%s"`, text)
	}
	return found[0]["oid"].(uint32), nil
}

// procedureName has the schema of a user's function where the rest would not find it. Only the arguments tell overloads apart.
func (c *Catalog) procedureName(procedure Row, withArguments bool) string {
	name := procedure["proname"].(string)
	if schema, isUsers := procedure["schema"].(string); isUsers {
		namesakes, _ := c.proceduresInPath(name) // Then the name is qualified.
		name = types.QuoteIdentifier(name)
		if !c.isInPath(procedure) || !withArguments && len(namesakes) > 1 {
			name = types.QuoteIdentifier(schema) + "." + name
		}
	}
	if withArguments {
		name += "(" + strings.Join(argumentTypes(procedure), ",") + ")"
	}
	return name
}
