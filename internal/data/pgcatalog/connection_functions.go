package pgcatalog

import (
	"fmt"
	"math"
	"net"
	"runtime"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Env is a function.Env that can answer the functions of this package.
type Env interface{ SystemCatalog() *Catalog }

// def defines Stable functions of the catalog. Their results may have the Go types that a Row's may.
func def(signatures string, f func(c *Catalog, args []any) (any, error), traits ...function.Trait) []*function.Function {
	return function.Def(
		signatures,
		append([]function.Trait{function.Stable, function.Rowwise(func(call *function.Call, args []any) (any, error) {
			env, ok := call.Env.(Env)
			if !ok {
				return nil, pgerr.Unsupported("a catalog function outside a connection")
			}
			result, err := f(env.SystemCatalog(), args)
			if err != nil {
				return nil, err
			}
			return valueOf(call.Result, result), nil
		})}, traits...)...)
}

// always defines functions whose answer here is the same for any arguments.
func always(signatures string, result any) []*function.Function {
	return def(signatures, func(*Catalog, []any) (any, error) { return result, nil }, function.Infallible)
}

func identity(signatures string, part func(Identity) any) []*function.Function {
	return def(signatures, func(c *Catalog, _ []any) (any, error) { return part(c.Identity()), nil })
}

func init() {
	function.Declare(
		"Connection and server",
		identity("version() text", func(id Identity) any {
			return fmt.Sprintf("PostgreSQL %s on %s-%s, compiled by %s, 64-bit", id.Version, runtime.GOARCH, runtime.GOOS, runtime.Version())
		}),
		identity("current_database() name", func(id Identity) any { return id.Database }),
		identity("current_user getpgusername() name", func(id Identity) any { return id.User }),
		identity("session_user() name", func(id Identity) any { return id.SessionUser }),
		identity("pg_backend_pid() int4", func(id Identity) any { return id.PID }),
		identity("pg_postmaster_start_time pg_conf_load_time() timestamptz", func(id Identity) any { return id.ServerStart }),
		identity("inet_client_addr() inet", func(id Identity) any { return ClientRow(id.Client)["client_addr"] }),
		identity("inet_client_port() int4", func(id Identity) any { return ClientRow(id.Client)["client_port"] }),
		def("statement_timestamp() timestamptz", func(c *Catalog, _ []any) (any, error) { return c.StatementStart(), nil }),
		def("current_schema() name", func(c *Catalog, _ []any) (any, error) {
			path, err := c.SearchPath(false)
			return orNull(append(path, "")[0]), err
		}),
		def("current_schemas(bool) name[]", func(c *Catalog, args []any) (any, error) {
			path, err := c.SearchPath(args[0].(bool))
			return append([]string{}, path...), err
		}),
		def("current_setting(text, bool?) text", func(c *Catalog, args []any) (any, error) {
			if value, found := c.Setting(args[0].(string)); found {
				return value, nil
			}
			if len(args) == 2 && args[1] == true {
				return nil, nil
			}
			return nil, pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, args[0])
		}),
		def("set_config(text, text, bool) text", func(c *Catalog, args []any) (any, error) {
			name, _ := args[0].(string)
			if value, given := args[1].(string); given {
				return c.SetSetting(name, &value, args[2] == true)
			}
			return c.SetSetting(name, nil, args[2] == true)
		}, function.Volatile, function.SeesNulls),
		def(
			"pg_cancel_backend(int4) bool",
			func(c *Catalog, args []any) (any, error) { return c.Signal(int32(args[0].(int64)), false) },
			function.Volatile,
		),
		def(
			"pg_terminate_backend(int4, int8?) bool",
			func(c *Catalog, args []any) (any, error) { return c.Signal(int32(args[0].(int64)), true) },
			function.Volatile,
		),
		def("pg_sleep(float8) void", func(c *Catalog, args []any) (any, error) {
			select {
			case <-time.After(time.Duration(math.Min(args[0].(float64), 1e9) * float64(time.Second))):
				return "", nil
			case <-c.Context().Done():
				return nil, c.Context().Err()
			}
		}, function.Harmless),
		def("pg_input_is_valid(text, text) bool", func(c *Catalog, args []any) (any, error) {
			fault, err := c.inputFault(args[0].(string), args[1].(string))
			return fault == nil, err
		}),
		def("pg_input_error_info(text, text) (message text, detail text, hint text, sql_error_code text)", inputErrorInfo),
		always("pg_is_in_recovery pg_is_wal_replay_paused pg_jit_available() bool", false),
		always("age mxid_age(xid) int4", 0),
		always("pg_blocking_pids(int4) int4[]", []int{}),
		always("pg_last_wal_receive_lsn pg_last_wal_replay_lsn() pg_lsn; pg_last_xact_replay_timestamp() timestamptz; system_user() text", nil),
		always("pg_advisory_unlock_all() void", ""),
		always("inet_server_addr() inet; inet_server_port() int4", nil),
		always("getdatabaseencoding() name", "UTF8"),
		def("pg_client_encoding() name", func(c *Catalog, _ []any) (any, error) {
			name, _ := c.Setting("client_encoding")
			return name, nil
		}),
		def("pg_encoding_to_char(int4) name", func(_ *Catalog, args []any) (any, error) {
			return map[int64]string{0: "SQL_ASCII", utf8: "UTF8", 8: "LATIN1"}[args[0].(int64)], nil
		}),
		def("pg_char_to_encoding(name) int4", func(_ *Catalog, args []any) (any, error) {
			return map[any]int{"SQL_ASCII": 1, "UTF8": utf8 + 1, "LATIN1": 9}[args[0]] - 1, nil
		}),
		function.Def("pg_typeof(any) regtype", function.Stable, function.SeesNulls, function.Infallible,
			function.Rowwise(func(call *function.Call, _ []any) (any, error) { return int64(call.Args[0].OID()), nil })),
		showAllSettings(),
		function.Def("pg_get_keywords() (word text, catcode char, barelabel bool, catdesc text, baredesc text)", function.Expander(keywords)),
	)
}

// ClientRow returns the columns of pg_stat_activity that say where a client is.
func ClientRow(address net.Addr) Row {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return Row{"client_addr": tcp.IP.String(), "client_port": tcp.Port}
	}
	return Row{}
}

func showAllSettings() []*function.Function {
	return function.Def(
		"pg_show_all_settings() (name text, setting text, unit text, category text, short_desc text, context text, vartype text, source text)",
		function.Stable,
		function.Expander(func(call *function.Call, _ []any, yield func(any) bool) error {
			for _, setting := range call.Env.(Env).SystemCatalog().ServerRows("pg_settings") {
				var row types.Row
				for _, field := range call.Result.Fields() {
					row = append(row, setting[field.Name])
				}
				if !yield(row) {
					break
				}
			}
			return nil
		}),
	)
}

func keywords(_ *function.Call, _ []any, yield func(any) bool) error {
	categories := map[any]string{
		"U": "unreserved", "C": "unreserved (cannot be function or type name)", "T": "reserved (can be function or type name)", "R": "reserved",
	}
	for _, row := range fixedRows()["pg_get_keywords"] {
		bare := row["barelabel"] == "t"
		label := map[bool]string{true: "can be bare label", false: "requires AS"}[bare]
		if !yield(types.Row{row["word"], valueOf(types.Char, row["catcode"]), bare, categories[row["catcode"]], label}) {
			break
		}
	}
	return nil
}
