package pgcatalog

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
)

const (
	catalogSchemaOID = 11
	internalOID      = 12
)

func init() {
	maps.Copy(sources, map[string]source{
		"pg_type": union(fixed(sync.OnceValue(func() (rows []Row) {
			for _, row := range fixedRows()["pg_type"] {
				rows = append(rows, builtinType(row))
			}
			return rows
		})), compositeTypes),
		"pg_proc": union(fixed(procedures), eachFunction(functionRow)),
		"pg_am": constant(
			Row{"oid": btreeOID, "amname": "btree", "amtype": "i"},
			Row{"oid": icebergOID, "amname": "iceberg", "amtype": "t"}),
		"pg_collation": fixed(collationRows),
		"pg_tablespace": constant(
			Row{"oid": tablespaceOID, "spcname": "pg_default", "spcowner": ownerOID},
			Row{"oid": tablespaceOID + 1, "spcname": "pg_global", "spcowner": ownerOID}),
		"pg_language": constant(
			Row{"oid": internalOID, "lanname": "internal", "lanowner": ownerOID},
			Row{"oid": sqlLanguageOID, "lanname": "sql", "lanowner": ownerOID}),
		"pg_database": eachDatabase(func(c *Catalog, name string) Row {
			return Row{
				"datacl": lazy(func() any {
					if name != c.Identity().Database {
						return nil
					}
					return c.shownList(acl.Object{Kind: acl.Database})
				}),
				"oid": ObjectOID("database", name), "datname": name, "datdba": ownerOID, "encoding": utf8, "datlocprovider": "b", "datallowconn": true,
				"datconnlimit": -1, "dattablespace": tablespaceOID, "datcollate": "C", "datctype": "C", "datlocale": "C.UTF-8",
			}
		}),
		"pg_stat_database": eachDatabase(func(c *Catalog, name string) Row {
			connected := slices.DeleteFunc(c.ServerRows("pg_stat_activity"), func(activity Row) bool { return activity["datname"] != name })
			return Row{"datid": ObjectOID("database", name), "datname": name, "numbackends": len(connected)}
		}),
		"pg_timezone_names": zoneRows,
	})
	for _, name := range []string{"pg_settings", "pg_stat_activity", "pg_prepared_statements", "pg_cursors"} {
		sources[name] = func(c *Catalog) ([]group, error) { return groupsOf(c.ServerRows(name)), nil }
	}
}

func builtinType(facts Row) Row {
	return facts.with(Row{"typnamespace": catalogSchemaOID, "typowner": ownerOID, "typisdefined": true, "typdelim": ",", "typtypmod": -1})
}

func fixed(rows func() []Row) source {
	return func(*Catalog) ([]group, error) { return groupsOf(rows()), nil }
}

func constant(rows ...Row) source { return fixed(func() []Row { return rows }) }

func zoneRows(c *Catalog) (groups []group, _ error) {
	for _, name := range types.ZoneNames() {
		if zone, err := types.LoadZone(name); err == nil {
			local := c.StatementStart().In(zone)
			abbreviation, offset := local.Zone()
			groups = append(groups, group{known: Row{
				"name":       name,
				"abbrev":     abbreviation,
				"utc_offset": types.Duration{Micros: int64(offset) * types.MicrosPerSecond},
				"is_dst":     local.IsDST(),
			}})
		}
	}
	return groups, nil
}

func eachDatabase(row func(c *Catalog, name string) Row) source {
	return func(c *Catalog) (groups []group, _ error) {
		for _, name := range c.Identity().Databases {
			groups = append(groups, group{known: row(c, name)})
		}
		return groups, nil
	}
}

// procedures has the types' input and output functions, which drivers look for, and all that queries can call.
var procedures = sync.OnceValue(func() (rows []Row) {
	common := Row{
		"pronamespace": catalogSchemaOID,
		"proowner":     ownerOID,
		"prolang":      internalOID,
		"procost":      1.0,
		"prokind":      "f",
		"proisstrict":  true,
		"proparallel":  "s",
	}
	for _, row := range fixedRows()["pg_proc"] {
		oid, _ := strconv.Atoi(row["oid"].(string)) // The package's test checks the file.
		rows = append(rows, common.with(row).with(Row{"oid": uint32(oid), "prosrc": row["proname"]}))
	}
	for _, topic := range function.Topics() {
		for _, f := range topic.Functions {
			if !f.IsOperator() {
				rows = append(rows, common.with(procedureRow(f)))
			}
		}
	}
	return rows
})

func procedureRow(f *function.Function) Row {
	signature := []string{f.Name}
	args := []int{}
	for _, t := range f.Args {
		signature = append(signature, t.Name())
		args = append(args, int(t.OID()))
	}
	row := Row{
		"oid": ObjectOID(
			"function",
			signature...),
		"proname":     f.Name,
		"prosrc":      f.Name,
		"prokind":     "ffaaw"[f.Kind : f.Kind+1],
		"proisstrict": !f.SeesNulls,
		"proretset":   f.Kind == function.SetReturning,
		"provolatile": "isv"[f.Volatility : f.Volatility+1],
		"pronargs":    len(args),
		"prorettype":  f.Result.OID(),
		"proargtypes": args,
	}
	if f.Variadic {
		row["provariadic"] = args[len(args)-1]
	}
	return row
}

var proceduresByOID = sync.OnceValue(func() map[uint32]Row {
	index := map[uint32]Row{}
	for _, row := range procedures() {
		index[row["oid"].(uint32)] = row
	}
	return index
})

// argumentTypes spells a function's arguments.
func argumentTypes(procedure Row) (names []string) {
	for _, oid := range valueOf(types.OIDVector, procedure["proargtypes"]).(types.Array).Elements {
		names = append(names, formatType(oid.(int64), nil))
	}
	return names
}
