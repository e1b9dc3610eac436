package pgcatalog

import (
	"maps"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func init() {
	for name, column := range map[string]string{
		"char_max_length": "character_maximum_length", "char_octet_length": "character_octet_length", "numeric_precision": "numeric_precision",
		"numeric_precision_radix": "numeric_precision_radix", "numeric_scale": "numeric_scale", "datetime_precision": "datetime_precision",
	} {
		function.Declare(objectTopic, def("_pg_"+name+"(oid, int4) int4", func(_ *Catalog, args []any) (any, error) {
			t, _ := types.ByOID(uint32(args[0].(int64))) // An unknown type has none of these.
			return columnRow(catalog.Column{Type: t.WithMod(int32(args[1].(int64)))}, 0)[column], nil
		}))
	}
	// These take rows of pg_attribute and pg_type, and would look through a domain.
	const atttypid, atttypmod = 2, 6
	fields := map[string]int{
		"_pg_truetypid(record, record) oid":   atttypid,
		"_pg_truetypmod(record, record) int4": atttypmod,
	}
	for signature, field := range fields {
		function.Declare(objectTopic, def(signature, func(_ *Catalog, args []any) (any, error) {
			if row := args[0].(types.Row); len(row) == len(definitions()["pg_catalog"]["pg_attribute"].columns)-2 {
				return row[field], nil
			}
			return nil, pgerr.New(pgerr.DatatypeMismatch, "the first argument must be a row of pg_attribute")
		}))
	}
	maps.Copy(sources, map[string]source{
		"information_schema_catalog_name": func(c *Catalog) ([]group, error) {
			return groupsOf([]Row{{"catalog_name": c.Identity().Database}}), nil
		},
		"character_sets": func(c *Catalog) ([]group, error) {
			return groupsOf(
				[]Row{
					{"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8", "default_collate_catalog": c.Identity().Database},
				},
			), nil
		},
		"schemata": eachNamespace(func(c *Catalog, n *namespace) Row {
			return Row{
				"catalog_name": c.Identity().Database,
				"schema_name":  n.shown,
				"schema_owner": lazy(func() any { return c.ownerIn(c.RecordOf(acl.OfSchema(n.name))) }),
			}
		}),
		"tables": eachUsable("rvf", func(c *Catalog, r *class) group {
			row := tableName(c, r).with(Row{"table_type": "BASE TABLE", "is_insertable_into": yesOrNo(r.kind == "r"), "is_typed": "NO"})
			if r.namespace.name == catalog.TemporarySchema {
				row["table_type"] = "LOCAL TEMPORARY"
			} else if r.kind == "v" {
				row["table_type"] = "VIEW"
			} else if r.kind == "f" {
				row["table_type"] = "FOREIGN"
			}
			return group{known: row}
		}),
		"views": eachUsable("v", func(c *Catalog, r *class) group {
			return one(tableName(c, r), func() Row {
				return Row{
					"view_definition": r.query(), "check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO",
					"is_trigger_updatable": "NO", "is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
				}
			})
		}),
		"columns": eachUsable("rvf", func(c *Catalog, r *class) group {
			return group{known: tableName(c, r), rows: func() (rows []Row) {
				own := c.own()
				showsAll := own.ReadsAllOf(r.namespace.name) || own.Owns(r.object()) || own.HasAny(r.object(), acl.Column.All())
				for i, column := range r.columns() {
					if !showsAll && !own.HasAny(r.object().Part(acl.Column, column), acl.Column.All()) {
						continue
					}
					row := columnRow(column, i+1).with(Row{"udt_catalog": c.Identity().Database, "is_updatable": yesOrNo(r.kind == "r")})
					row["column_default"] = c.shownDefault(column)
					if composite := r.structAt(i); composite != nil {
						row["udt_schema"], row["udt_name"] = r.namespace.shown, strings.Replace(column.Type.Name(), "record", composite.name, 1)
					}
					rows = append(rows, row)
				}
				return rows
			}}
		}),
	})
}

func yesOrNo(truth bool) string {
	if truth {
		return "YES"
	}
	return "NO"
}

func tableName(c *Catalog, r *class) Row {
	return Row{"table_catalog": c.Identity().Database, "table_schema": r.namespace.shown, "table_name": r.name}
}

func columnRow(column catalog.Column, number int) Row {
	t := column.Type
	row := Row{
		"column_name":         column.Name,
		"ordinal_position":    number,
		"is_nullable":         yesOrNo(!column.NotNull),
		"data_type":           t.WithoutMod().String(),
		"udt_schema":          "pg_catalog",
		"udt_name":            t.Name(),
		"dtd_identifier":      strconv.Itoa(number),
		"is_self_referencing": "NO",
		"is_identity":         "NO",
		"identity_cycle":      "NO",
		"is_generated":        "NEVER",
	}
	if column.Identity() != "" {
		row = row.with(identityRow(column))
	}
	if collation := t.Collation(); collation.IsLinguistic() {
		row["collation_schema"] = "pg_catalog"
		row["collation_name"] = collation.String()
	}
	switch t.Kind {
	case types.KindInt2, types.KindInt4, types.KindInt8:
		row["numeric_precision"] = 8 * t.Size()
		row["numeric_precision_radix"] = 2
		row["numeric_scale"] = 0
	case types.KindFloat4:
		row["numeric_precision"] = 24
		row["numeric_precision_radix"] = 2
	case types.KindFloat8:
		row["numeric_precision"] = 53
		row["numeric_precision_radix"] = 2
	case types.KindNumeric:
		row["numeric_precision_radix"] = 10
		if precision, scale, ok := t.PrecisionScale(); ok {
			row["numeric_precision"] = precision
			row["numeric_scale"] = scale
		}
	case types.KindText, types.KindVarchar, types.KindBpchar:
		row["character_octet_length"] = 1 << 30
		if length, ok := t.Length(); ok {
			row["character_maximum_length"] = length
			row["character_octet_length"] = 4 * length
		}
	case types.KindDate:
		row["datetime_precision"] = 0
	case types.KindTime, types.KindTimeTZ, types.KindTimestamp, types.KindTimestampTZ:
		row["datetime_precision"] = 6
		if t.Mod >= 0 {
			row["datetime_precision"] = t.Mod
		}
	case types.KindInterval:
		row["datetime_precision"] = 6
		if precision := int16(t.Mod); precision >= 0 { // The modifier's upper half names the fields.
			row["datetime_precision"] = int(precision)
		}
		if fields, restricted := strings.CutPrefix(t.String(), "interval "); restricted {
			row["interval_type"] = strings.ToUpper(fields)
		}
	case types.KindRecord:
		row["data_type"] = "USER-DEFINED"
	}
	if strings.HasPrefix(t.Name(), "_") {
		row["data_type"] = "ARRAY"
	}
	return row
}
