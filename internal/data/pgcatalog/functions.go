package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const (
	sqlLanguageOID = 14
	recordOID      = 2249
)

var polymorphicOIDs = map[string]uint32{"anyelement": 2283, "anyarray": 2277}

func init() {
	maps.Copy(sources, map[string]source{
		"routines": eachFunction(func(c *Catalog, n *namespace, f *catalog.Function) Row {
			return Row{
				"specific_catalog": c.Identity().Database, "specific_schema": n.shown,
				"specific_name":   f.Name + "_" + decimal(int64(functionOID(n, f))),
				"routine_catalog": c.Identity().Database, "routine_schema": n.shown, "routine_name": f.Name, "routine_type": "FUNCTION",
				"data_type": formatType(int64(c.resultOID(f)), nil), "routine_body": "SQL", "routine_definition": f.Body,
				"external_language": "SQL", "is_deterministic": yesOrNo(f.Volatility == "i"), "security_type": "INVOKER",
			}
		}),
	})
}

// eachFunction has a row for each function that users have written.
func eachFunction(describe func(*Catalog, *namespace, *catalog.Function) Row) source {
	return func(c *Catalog) (groups []group, _ error) {
		l, err := c.list()
		for _, n := range l.namespaces {
			groups = append(groups, group{rows: func() (rows []Row) {
				for _, f := range c.functionsIn(n) {
					rows = append(rows, describe(c, n, &f))
				}
				return rows
			}})
		}
		return groups, err
	}
}

func (c *Catalog) functionsIn(n *namespace) []catalog.Function {
	n.functionsOnce.Do(func() {
		if !catalog.IsSystemSchema(n.name) && n.name != catalog.TemporarySchema {
			properties, _ := c.Transaction().SchemaProperties(c.Context(), n.name) // A schema that cannot be read shows none.
			n.functions = catalog.AllFunctions(properties)
		}
	})
	return n.functions
}

func functionOID(n *namespace, f *catalog.Function) uint32 {
	return ObjectOID("function", n.name, f.Signature())
}

func (c *Catalog) typeOID(name string) uint32 {
	if oid, isPolymorphic := polymorphicOIDs[name]; isPolymorphic {
		return oid
	}
	t, _ := c.ParseType(name) // It was read when the function was created.
	return t.OID()
}

func (c *Catalog) resultOID(f *catalog.Function) uint32 {
	switch len(f.Columns) {
	case 0:
		return c.typeOID(f.Result)
	case 1:
		return c.typeOID(f.Columns[0].Type)
	}
	return recordOID
}

// functionRow is that of pg_proc. Its last four values are for the functions that describe it.
func functionRow(c *Catalog, n *namespace, f *catalog.Function) Row {
	argumentTypes := []int{}
	for _, argument := range f.Arguments {
		argumentTypes = append(argumentTypes, int(c.typeOID(argument.Type)))
	}
	result := f.Result
	switch {
	case f.Columns != nil && f.ReturnsSet:
		result = "TABLE(" + parameterList(f.Columns) + ")"
	case f.Columns != nil:
		result = formatType(int64(c.resultOID(f)), nil)
	case f.ReturnsSet:
		result = "SETOF " + result
	}
	return Row{
		"oid": functionOID(
			n,
			f,
		),
		"proname":      f.Name,
		"pronamespace": n.oid,
		"proowner":     RoleOID(c.ownerIn(acl.Record{Owner: f.Owner})),
		"prolang":      sqlLanguageOID,
		"procost":      100.0,
		"prokind":      "f",
		"proisstrict":  f.IsStrict,
		"proretset":    f.ReturnsSet,
		"provolatile":  f.Volatility,
		"proparallel":  "u",
		"pronargs":     len(f.Arguments),
		"prorettype":   c.resultOID(f),
		"proargtypes":  argumentTypes,
		"prosrc":       f.Body,
		"schema":       n.shown,
		"arguments":    parameterList(f.Arguments),
		"result":       result,
		"definition":   functionDefinition(n, f, result),
	}
}

func parameterList(parameters []catalog.Parameter) string {
	items := make([]string, len(parameters))
	for i, parameter := range parameters {
		items[i] = parameter.Type
		if parameter.Name != "" {
			items[i] = types.QuoteIdentifier(parameter.Name) + " " + items[i]
		}
		if parameter.Default != "" {
			items[i] += " DEFAULT " + parameter.Default
		}
	}
	return strings.Join(items, ", ")
}

func functionDefinition(n *namespace, f *catalog.Function, result string) string {
	parameters := parameterList(f.Arguments)
	for i := 0; i < len(f.Columns) && !f.ReturnsSet; i++ {
		parameters = strings.TrimPrefix(parameters+", OUT "+parameterList(f.Columns[i:i+1]), ", ")
	}
	traits := map[string]string{"i": " IMMUTABLE", "s": " STABLE"}[f.Volatility]
	if f.IsStrict {
		traits += " STRICT"
	}
	name := types.QuoteIdentifier(n.shown) + "." + types.QuoteIdentifier(f.Name)
	body := "'" + strings.ReplaceAll(f.Body, "'", "''") + "'"
	return "CREATE OR REPLACE FUNCTION " + name + "(" + parameters + ")\n RETURNS " + result + "\n LANGUAGE sql" + traits + "\nAS " + body + "\n"
}

// procedure returns the row of pg_proc that has an OID, or nil.
func (c *Catalog) procedure(oid uint32) Row {
	if row := proceduresByOID()[oid]; row != nil || oid < firstDynamicOID {
		return row
	}
	l, _ := c.list() // A function that cannot be listed is not found.
	for _, n := range l.namespaces {
		for _, f := range c.functionsIn(n) {
			if functionOID(n, &f) == oid {
				return functionRow(c, n, &f)
			}
		}
	}
	return nil
}

// proceduresNamed returns the rows of pg_proc that have a name in some schemas. An earlier schema's function hides a later one's
// with the same arguments.
func (c *Catalog) proceduresNamed(name string, schemas ...string) (found []Row, _ error) {
	add := func(row Row) {
		if !slices.ContainsFunc(found, func(other Row) bool { return slices.Equal(argumentTypes(other), argumentTypes(row)) }) {
			found = append(found, row)
		}
	}
	for _, schema := range schemas {
		if schema == "pg_catalog" {
			for _, row := range procedures() {
				if row["proname"] == name {
					add(row)
				}
			}
			continue
		}
		n, err := c.namespace(schema)
		if err != nil {
			return nil, err
		}
		if n == nil {
			continue
		}
		for _, f := range c.functionsIn(n) {
			if f.Name == name {
				add(functionRow(c, n, &f))
			}
		}
	}
	return found, nil
}

func (c *Catalog) proceduresInPath(name string) ([]Row, error) {
	path, err := c.searchPath()
	if err != nil {
		return nil, err
	}
	return c.proceduresNamed(name, path...)
}

// isInPath reports whether a function can be called without its schema.
func (c *Catalog) isInPath(procedure Row) bool {
	if procedure["schema"] == nil {
		return true
	}
	namesakes, _ := c.proceduresInPath(procedure["proname"].(string)) // A function that cannot be listed is not found.
	return slices.ContainsFunc(namesakes, func(row Row) bool { return row["oid"] == procedure["oid"] })
}
