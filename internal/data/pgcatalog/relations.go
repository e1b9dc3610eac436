package pgcatalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// The OIDs of the catalogs that pg_description points into.
const (
	pgClassOID     = 1259
	pgNamespaceOID = 2615
)

func init() {
	maps.Copy(sources, map[string]source{
		"pg_namespace": eachNamespace(namespaceRow),
		"pg_class":     union(eachClass("rvmifS", classGroup), compositeClasses, indexClasses, sequenceClasses),
		"pg_attribute": union(eachClass("rvmif", func(c *Catalog, r *class) group {
			return group{known: Row{"attrelid": r.oid}, rows: func() []Row { return c.withColumnLists(r, attributeRows(r)) }}
		}), compositeAttributes, indexAttributes),
		"pg_attrdef": eachClass("r", func(c *Catalog, r *class) group {
			return group{known: Row{"adrelid": r.oid}, rows: func() (rows []Row) {
				for i, column := range r.columns() {
					if defaultOf(column) != nil && r.index != nil {
						rows = append(
							rows,
							Row{"oid": ObjectOID("default", r.namespace.name, r.name, column.Name), "adnum": i + 1, "adbin": c.shownDefault(column)},
						)
					}
				}
				return rows
			}}
		}),
		"pg_description": descriptions,
		"pg_tables": eachClass("r", func(c *Catalog, r *class) group {
			known := Row{
				"schemaname":  r.namespace.shown,
				"tablename":   r.name,
				"tableowner":  c.ownerOf(r),
				"tablespace":  nil,
				"hasrules":    false,
				"hastriggers": false,
				"rowsecurity": false,
			}
			return one(known, func() Row { return Row{"hasindexes": len(r.keys()) > 0} })
		}),
		"pg_views": eachClass("v", func(c *Catalog, r *class) group {
			return one(
				Row{"schemaname": r.namespace.shown, "viewname": r.name, "viewowner": c.ownerOf(r)},
				func() Row { return Row{"definition": r.query()} },
			)
		}),
		"pg_matviews": eachClass("m", func(c *Catalog, r *class) group {
			return group{
				known: Row{
					"schemaname":   r.namespace.shown,
					"matviewname":  r.name,
					"matviewowner": c.ownerOf(r),
					"hasindexes":   false,
					"ispopulated":  true,
					"definition":   r.query(),
				},
			}
		}),
		"pg_stat_user_tables": tableStatistics,
		"pg_stat_all_tables":  tableStatistics,
		"pg_statio_user_tables": stored(eachClass("rm", func(_ *Catalog, r *class) group {
			return group{known: Row{"relid": r.oid, "schemaname": r.namespace.shown, "relname": r.name}}
		})),
	})
}

func one(known Row, rest func() Row) group {
	return group{known: known, single: true, rows: func() []Row { return []Row{rest()} }}
}

func eachNamespace(row func(*Catalog, *namespace) Row) source {
	return func(c *Catalog) (groups []group, _ error) {
		l, err := c.list()
		for _, n := range l.namespaces {
			groups = append(groups, group{known: row(c, n)})
		}
		return groups, err
	}
}

// eachClass has a group for each relation of the given kinds.
func eachClass(kinds string, describe func(*Catalog, *class) group) source {
	return func(c *Catalog) (groups []group, _ error) {
		l, err := c.list()
		for _, r := range l.classes {
			if strings.Contains(kinds, r.kind) {
				groups = append(groups, describe(c, r))
			}
		}
		return groups, err
	}
}

// stored filters a source to the rows about users' relations, going by the OID in the column relid.
func stored(all source) source {
	return func(c *Catalog) ([]group, error) {
		groups, err := all(c)
		return slices.DeleteFunc(groups, func(g group) bool { return g.known["relid"].(uint32) < firstDynamicOID }), err
	}
}

func namespaceRow(c *Catalog, n *namespace) Row {
	o := acl.OfSchema(n.name)
	return Row{
		"oid": n.oid, "nspname": n.shown,
		"nspowner": lazy(func() any { return RoleOID(c.ownerIn(c.RecordOf(o))) }),
		"nspacl": lazy(func() any {
			if n.name == acl.Home && c.RecordOf(o).Owner == "" { // As in a new PostgreSQL database, so that pg_dump has nothing to revoke.
				return acl.OpenHome().ListOf(o).Items()
			}
			return c.shownList(o)
		}),
	}
}

func classGroup(c *Catalog, r *class) group {
	known := Row{
		"oid":            r.oid,
		"relname":        r.name,
		"relnamespace":   r.namespace.oid,
		"relowner":       lazy(func() any { return RoleOID(c.ownerIn(c.recordOf(r))) }),
		"relkind":        r.kind,
		"relpersistence": "p",
		"relam":          map[string]int{"r": icebergOID, "m": icebergOID, "i": btreeOID}[r.kind],
		"relhasrules":    r.kind == "v" || r.kind == "m",
		"relispopulated": true,
		"relreplident":   map[string]string{"r": "d", "m": "d", "v": "n", "f": "n", "i": "n", "S": "n"}[r.kind],
		"relispartition": false,
		"relhassubclass": false,
		"reltablespace":  0,
		"relpages":       0,
		"reltype":        0,
		"relacl":         lazy(func() any { return c.listOf(r) }),
		"relpartbound":   nil,
		"tableoid":       pgClassOID,
	}
	if r.namespace.name == catalog.TemporarySchema {
		known["relpersistence"] = "t"
	}
	return group{known: known, single: r.kind != "i", rows: func() []Row {
		row := Row{"relnatts": len(r.columns()), "reltuples": -1.0, "relhasindex": len(r.keys()) > 0}
		checks, foreignKeys := r.countConstraints()
		// PostgreSQL enforces foreign keys with triggers, and psql looks for them only where there are any.
		row["relchecks"] = checks
		row["relhastriggers"] = foreignKeys > 0
		if info := r.info(); info.UUID != "" {
			var options []string
			for _, name := range []string{catalog.PartitionBy, catalog.SortBy} {
				if value := info.Properties[name]; value != "" {
					options = append(options, name+"="+value)
				}
			}
			row["reltuples"] = float64(float32(info.Rows))
			row["reloptions"] = options
		}
		if view, isView := r.load().(*catalog.View); isView {
			row["reloptions"] = securityOptions(view.Security)
		}
		if r.kind == "i" && row["relnatts"] == 0 {
			return nil
		}
		return []Row{row}
	}}
}

func securityOptions(security catalog.Security) (options []string) {
	if security.Invoker != nil {
		options = append(options, "security_invoker="+strconv.FormatBool(*security.Invoker))
	}
	if security.Barrier {
		options = append(options, "security_barrier=true")
	}
	return options
}

func attributeRows(r *class) (rows []Row) {
	for i, column := range r.columns() {
		t := column.Type
		facts := typeRows()[t.Name()]
		row := Row{
			"attname": column.Name, "atttypid": t.OID(), "attlen": t.Size(), "attnum": i + 1, "attcacheoff": -1, "atttypmod": t.Mod,
			"attbyval": facts["typbyval"], "attalign": facts["typalign"], "attstorage": facts["typstorage"], "attcollation": facts["typcollation"],
			"attnotnull": column.NotNull && r.kind != "i", "attislocal": true, "atthasdef": defaultOf(column) != nil && r.index != nil,
			"attidentity": column.Identity(),
		}
		if collation := t.Collation(); collation.IsLinguistic() {
			row["attcollation"] = collationOID(collation)
		}
		if t.Kind == types.KindArray {
			row["attndims"] = 1
		}
		if composite := r.structAt(i); composite != nil && t.Kind == types.KindArray {
			row["atttypid"] = composite.oid + 1
		} else if composite != nil {
			row["atttypid"] = composite.oid
		}
		rows = append(rows, row)
	}
	return rows
}

// shownDefault is defaultOf without the schema of a sequence that the search path finds.
func (c *Catalog) shownDefault(column catalog.Column) any {
	if q := column.OwnSequence(); q != nil && column.Identity() == "" {
		found, _ := c.resolve(q.Name) // After a failure the name keeps its schema.
		return NextValueSQL(q, found == nil || found.namespace.name != q.Holder.Schema)
	}
	return defaultOf(column)
}

// defaultOf writes a column's default as SQL, which is also what pg_attrdef.adbin holds here.
func defaultOf(column catalog.Column) any {
	if q := column.OwnSequence(); q != nil && column.Identity() == "" {
		return NextValueSQL(q, true)
	}
	if column.Computed != nil {
		return orNull(column.Computed.SQL)
	}
	switch value := column.Default.(type) {
	case nil:
		return nil
	case bool:
		return strconv.FormatBool(value)
	}
	text := string(types.AppendText(nil, column.Type, column.Default, nil))
	if column.Type.Category() == types.CategoryNumeric && strings.Trim(text, "0123456789.") == "" {
		return text
	}
	// In a cast, "character" would mean a length of 1.
	name := column.Type.WithoutMod().String()
	if strings.TrimSuffix(name, "[]") == "character" {
		name = strings.Replace(name, "character", "bpchar", 1)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'::" + name
}

func descriptions(c *Catalog) ([]group, error) {
	groups, err := eachClass("rvmf", func(_ *Catalog, r *class) group {
		return group{known: Row{"objoid": r.oid, "classoid": pgClassOID}, rows: func() (rows []Row) {
			for i, column := range append([]catalog.Column{{Doc: r.comment()}}, r.columns()...) {
				if column.Doc != "" {
					rows = append(rows, Row{"objsubid": i, "description": column.Doc})
				}
			}
			return rows
		}}
	})(c)
	for _, n := range c.listing.namespaces {
		groups = append(groups, group{known: Row{"objoid": n.oid, "classoid": pgNamespaceOID}, rows: func() []Row {
			if comment := c.schemaComment(n); comment != "" {
				return []Row{{"description": comment}}
			}
			return nil
		}})
	}
	return groups, err
}

func (c *Catalog) schemaComment(n *namespace) string {
	switch n.name {
	case "pg_catalog":
		return "system catalog schema"
	case "information_schema", catalog.TemporarySchema:
		return ""
	}
	properties, _ := c.Transaction().SchemaProperties(c.Context(), n.name) // A schema that cannot be read has no comment to show.
	if n.name == "public" && properties[catalog.Comment] == "" {
		return "standard public schema"
	}
	return properties[catalog.Comment]
}

var tableStatistics = stored(eachClass("rm", func(_ *Catalog, r *class) group {
	return one(Row{"relid": r.oid, "schemaname": r.namespace.shown, "relname": r.name}, func() Row {
		row := Row{"n_live_tup": r.info().Rows}
		for counter := range strings.FieldsSeq("seq_scan seq_tup_read n_tup_ins n_tup_upd n_tup_del n_tup_hot_upd n_tup_newpage_upd n_dead_tup " +
			"n_mod_since_analyze n_ins_since_vacuum vacuum_count autovacuum_count analyze_count autoanalyze_count") {
			row[counter] = 0
		}
		return row
	})
}))

func (r *class) qualified() string {
	return types.QuoteIdentifier(r.namespace.shown) + "." + types.QuoteIdentifier(r.name)
}

// query returns the definition of a view or a Reflection, or NULL.
func (r *class) query() any {
	text := r.definition
	if r.kind == "v" {
		if view, ok := r.load().(*catalog.View); ok {
			text = view.SQL
		}
	}
	if text == "" {
		return nil
	}
	return " " + strings.Trim(text, "; \n") + ";"
}

// keyColumns lists the names in an index.
