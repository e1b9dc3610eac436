package pgcatalog

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const objectTopic = "The catalog"

// ofClass defines functions of a relation, which are NULL for an OID that is none of the given kinds.
func ofClass(signatures, kinds string, f func(c *Catalog, r *class, args []any) any) []*function.Function {
	return def(signatures, func(c *Catalog, args []any) (_ any, err error) {
		oid := args[0]
		if name, ok := oid.(string); ok {
			if oid, err = types.ParseText(types.RegClass, name, &types.Style{Names: c}); err != nil {
				return nil, err
			}
		}
		r, err := c.class(oid)
		if r == nil || !strings.Contains(kinds, r.kind) {
			return nil, err
		}
		return f(c, r, args), nil
	})
}

func ofProcedure(signatures string, f func(Row) any) []*function.Function {
	return def(signatures, func(c *Catalog, args []any) (any, error) {
		if row := c.procedure(uint32(args[0].(int64))); row != nil {
			return f(row), nil
		}
		return nil, nil
	})
}

func init() {
	for _, name := range []string{"regclass", "regtype", "regproc", "regprocedure", "regnamespace", "regrole"} {
		t, _ := types.ByName(name, nil) // They are built in.
		function.Declare(objectTopic, def("to_"+name+"(text) "+name, func(c *Catalog, args []any) (any, error) {
			oid, err := c.ObjectOID(t.Kind, args[0].(string))
			if err == nil {
				return oid, nil
			}
			if class := pgerr.From(err).Code[:2]; class == "42" || class == "3F" || class == "0A" {
				return nil, nil
			}
			return nil, err
		}))
	}
	function.Declare(
		objectTopic,
		def("format_type(oid, int4) text", func(c *Catalog, args []any) (any, error) {
			if args[0] == nil {
				return nil, nil
			}
			return c.formatType(args[0].(int64), args[1]), nil
		}, function.SeesNulls, function.Infallible),
		def("pg_get_userbyid(oid) name", func(c *Catalog, args []any) (any, error) {
			if name, found := c.roleName(uint32(args[0].(int64))); found {
				return name, nil
			}
			return fmt.Sprintf("unknown (OID=%d)", args[0]), nil
		}),
		ofClass("pg_table_is_visible(oid) bool", "rvmifcS", func(c *Catalog, r *class, _ []any) any { return c.shortName(r) != r.qualified() }),
		def("pg_type_is_visible(oid) bool", func(c *Catalog, args []any) (any, error) {
			if args[0].(int64) < firstDynamicOID {
				return true, nil
			}
			r, err := c.class(args[0])
			return r != nil && c.shortName(r) != r.qualified(), err
		}),
		def("pg_function_is_visible(oid) bool", func(c *Catalog, args []any) (any, error) {
			if procedure := c.procedure(uint32(args[0].(int64))); procedure != nil {
				return c.isInPath(procedure), nil
			}
			return nil, nil
		}),
		always("pg_collation_is_visible pg_operator_is_visible pg_opclass_is_visible "+
			"pg_opfamily_is_visible pg_conversion_is_visible pg_statistics_obj_is_visible pg_ts_config_is_visible pg_ts_dict_is_visible "+
			"pg_ts_parser_is_visible pg_ts_template_is_visible(oid) bool", true),
		def("pg_my_temp_schema() oid", func(c *Catalog, _ []any) (any, error) {
			n, err := c.namespace(catalog.TemporarySchema)
			if n == nil {
				return 0, err
			}
			return n.oid, nil
		}),
		ofClass("pg_get_viewdef(oid, bool?) text; pg_get_viewdef(oid, int4) text; pg_get_viewdef(text, bool?) text", "vm",
			func(_ *Catalog, r *class, _ []any) any { return r.query() }),
		def("obj_description(oid, name?) text", func(c *Catalog, args []any) (any, error) {
			if n, _ := c.namespace(args[0]); n != nil && (len(args) == 1 || args[1] == "pg_namespace") { // class reports a failure to list.
				return orNull(c.schemaComment(n)), nil
			}
			r, err := c.class(args[0])
			if r == nil || len(args) == 2 && args[1] != "pg_class" || r.kind == "i" {
				return nil, err
			}
			return orNull(r.comment()), nil
		}),
		ofClass("col_description(oid, int4) text", "rvmf", func(_ *Catalog, r *class, args []any) any {
			if columns, n := r.columns(), args[1].(int64); n > 0 && n <= int64(len(columns)) {
				return orNull(columns[n-1].Doc)
			} else if n == 0 {
				return orNull(r.comment())
			}
			return nil
		}),
		def("pg_get_expr(pg_node_tree, oid, bool?) text", func(_ *Catalog, args []any) (any, error) { return args[0], nil }, function.Infallible),
		ofProcedure(
			"pg_get_function_arguments pg_get_function_identity_arguments(oid) text",
			func(row Row) any { return cmp.Or(row["arguments"], any(strings.Join(argumentTypes(row), ", "))) },
		),
		ofProcedure("pg_get_functiondef(oid) text", func(row Row) any { return row["definition"] }),
		ofProcedure("pg_get_function_result(oid) text", func(row Row) any {
			if result := row["result"]; result != nil {
				return result
			}
			name := formatType(valueOf(types.OID, row["prorettype"]).(int64), nil)
			if row["proretset"] == true {
				return "SETOF " + name
			}
			return name
		}),
		// These describe kinds of object that the gateway does not have.
		always("pg_get_ruledef pg_get_triggerdef(oid, bool?) text;"+
			"pg_get_partkeydef pg_get_partition_constraintdef pg_get_statisticsobjdef pg_get_statisticsobjdef_columns "+
			"pg_get_function_sqlbody(oid) text; shobj_description(oid, name) text; pg_relation_filepath(regclass) text;"+
			"pg_partition_root pg_get_replica_identity_index(regclass) regclass; pg_relation_filenode(regclass) oid;"+
			"pg_sequence_last_value(regclass) int8; pg_stat_get_numscans(oid) int8", nil),
		always("pg_relation_is_publishable(regclass) bool; pg_is_other_temp_schema(oid) bool; row_security_active(T) bool for oid text;"+
			"pg_column_is_updatable(regclass, int2, bool) bool", false),
		always("pg_relation_is_updatable(regclass, bool) int4; pg_indexes_size(regclass) int8", 0),
		always("pg_collation_for(any) text", `"default"`),
		always("pg_tablespace_location(oid) text", ""),
		def("pg_index_column_has_property(regclass, int4, text) bool", func(_ *Catalog, args []any) (any, error) {
			return args[2] == "asc" || args[2] == "nulls_last" || args[2] == "orderable", nil
		}),
		def("oidvectortypes(oidvector) text", func(_ *Catalog, args []any) (any, error) {
			return strings.Join(argumentTypes(Row{"proargtypes": args[0]}), ", "), nil
		}),
		always("pg_indexam_has_property(oid, text) bool", true),
		function.Def("pg_partition_ancestors(regclass) (relid regclass); pg_options_to_table(text[]) (option_name text, option_value text);"+
			"pg_partition_tree(regclass) (relid regclass, parentrelid regclass, isleaf bool, level int4)", function.Expander(options)),
		ofClass("pg_relation_size(regclass, text?) int8; pg_table_size pg_total_relation_size(regclass) int8", "rvmi",
			func(_ *Catalog, r *class, _ []any) any { return r.info().Bytes }),
		def("pg_database_size(T) int8 for name oid; pg_tablespace_size(T) int8 for name oid", func(c *Catalog, _ []any) (any, error) {
			l, err := c.list()
			var total int64
			for _, r := range l.classes {
				total += r.info().Bytes
			}
			return total, err
		}),
		def("pg_size_bytes(text) int8", sizeBytes, function.Immutable),
		def("pg_size_pretty(T) text for int8 numeric", func(_ *Catalog, args []any) (any, error) {
			if d, ok := args[0].(types.Decimal); ok {
				n, fits := d.Int64()
				if !fits {
					return nil, pgerr.Unsupported("pg_size_pretty of a value past the range of bigint")
				}
				return prettySize(n), nil
			}
			return prettySize(args[0].(int64)), nil
		}, function.Immutable),
	)
}

// options splits name=value options. The functions that share it have nothing to list.
func options(call *function.Call, args []any, yield func(any) bool) error {
	if list, ok := args[0].(types.Array); ok && len(call.Result.Fields()) == 2 {
		for _, option := range list.Flat() {
			text, _ := option.(string)
			if name, value, _ := strings.Cut(text, "="); !yield(types.Row{name, orNull(value)}) {
				break
			}
		}
	}
	return nil
}

func prettySize(bytes int64) string {
	if max(bytes, -bytes) < 10*1024 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	halves := bytes / 512
	units := []string{"kB", "MB", "GB", "TB", "PB"}
	for len(units) > 1 && max(halves, -halves) >= 20*1024-1 {
		halves, units = halves/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", types.RoundDiv(halves, 2), units[0])
}

func sizeBytes(_ *Catalog, args []any) (any, error) {
	if n, ok := types.ParseSize(args[0].(string)); ok {
		return n, nil
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid size: "%s"`, args[0])
}
