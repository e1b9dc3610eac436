package pgcatalog

import (
	"maps"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

const pgRewriteOID = 2618

// As in PostgreSQL, a view or a Reflection has a rule, which is part of it and depends on what its query names. Tools learn
// from that what DROP ... CASCADE will take along.
func init() {
	maps.Copy(sources, map[string]source{
		"pg_rewrite": eachStoredQuery("vm", func(_ *Catalog, r *class) group {
			return group{known: Row{
				"oid": r.ruleOID(), "rulename": "_RETURN", "ev_class": r.oid, "ev_type": "1", "ev_enabled": "O", "is_instead": true,
				"ev_qual": "<>", "ev_action": "<>",
			}}
		}),
		"pg_depend": union(eachStoredQuery("vm", ruleDependencies), sequenceDependencies),
		"view_table_usage": eachStoredQuery("v", func(c *Catalog, r *class) group {
			return group{known: viewName(c, r), rows: func() (rows []Row) {
				c.eachSource(r, func(used *class, _ catalog.Source) { rows = append(rows, tableName(c, used)) })
				return rows
			}}
		}),
		"view_column_usage": eachStoredQuery("v", func(c *Catalog, r *class) group {
			return group{known: viewName(c, r), rows: func() (rows []Row) {
				c.eachSource(r, func(used *class, source catalog.Source) {
					for _, position := range used.positionsOf(source) {
						rows = append(rows, tableName(c, used).with(Row{"column_name": used.columns()[position].Name}))
					}
				})
				return rows
			}}
		}),
	})
}

func (r *class) ruleOID() uint32 { return ObjectOID("rule", r.namespace.name, r.name) }

func viewName(c *Catalog, r *class) Row {
	return Row{"view_catalog": c.Identity().Database, "view_schema": r.namespace.shown, "view_name": r.name}
}

// eachStoredQuery is eachClass without the system's views.
func eachStoredQuery(kinds string, describe func(*Catalog, *class) group) source {
	return eachClass(kinds, func(c *Catalog, r *class) group {
		if r.oid < firstDynamicOID {
			return group{rows: func() []Row { return nil }}
		}
		return describe(c, r)
	})
}

func ruleDependencies(c *Catalog, r *class) group {
	known := Row{"classid": pgRewriteOID, "objid": r.ruleOID(), "objsubid": 0, "refclassid": pgClassOID}
	return group{known: known, rows: func() []Row {
		rows := []Row{{"refobjid": r.oid, "refobjsubid": 0, "deptype": "i"}}
		c.eachSource(r, func(used *class, source catalog.Source) {
			positions := used.positionsOf(source)
			if positions == nil {
				positions = []int{-1} // The relation as a whole.
			}
			for _, position := range positions {
				rows = append(rows, Row{"refobjid": used.oid, "refobjsubid": position + 1, "deptype": "n"})
			}
		})
		return rows
	}}
}

// eachSource visits the users' relations that a stored query names, as far as they are listed.
func (c *Catalog) eachSource(r *class, visit func(*class, catalog.Source)) {
	for _, source := range c.Sources(catalog.Name{Schema: r.namespace.name, Relation: r.name}) {
		n := c.listing.namespace(source.Schema)
		if n != nil && source.Database == "" && n.classes[source.Name] != nil && !catalog.IsSystemSchema(source.Schema) {
			visit(n.classes[source.Name], source)
		}
	}
}

// positionsOf returns where a relation has the columns that a stored query uses.
func (r *class) positionsOf(source catalog.Source) (positions []int) {
	isSameTable := source.UUID != "" && source.UUID == r.info().UUID
	for position, column := range r.columns() {
		for _, used := range source.Columns {
			if isSameTable && used.FieldID == column.FieldID || !isSameTable && used.Name == column.Name {
				positions = append(positions, position)
			}
		}
	}
	return positions
}
