package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const postgresVersion = "17.7"

// The descriptions of the settings that have nothing to act on here.
const (
	Tuning = "Tunes a part of PostgreSQL that the gateway does not have, and cannot change a result."
	Moot   = "Governs something that never happens in the gateway."
)

// intervalStyles is in the order of types.IntervalFormat.
var intervalStyles = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}

var isolationLevels = []string{"serializable", "repeatable read", "read committed", "read uncommitted"}

// Declarations lists every setting. SHOW ALL, pg_settings and the reference docs all read it.
var Declarations = []Declaration{
	toggle(
		"pggateway.topk_pruning",
		"on",
		"Skips data that cannot reach the top of an ORDER BY with a LIMIT.",
		func(c *Settings) *bool { return &c.TopKPruning },
	),
	toggle(
		"pggateway.static_pruning",
		"on",
		"Skips data that the query's filters rule out.",
		func(c *Settings) *bool { return &c.StaticPruning },
	),
	toggle("pggateway.join_filters", "on", "Skips data that has no match in a join.", func(c *Settings) *bool { return &c.JoinFilters }),
	toggle("pggateway.join_reorder", "on", "Chooses the order of joins by cost.", func(c *Settings) *bool { return &c.JoinReorder }),
	toggle(
		"pggateway.reflections",
		"on",
		"Answers queries from Reflections that match them.",
		func(c *Settings) *bool { return &c.Reflections },
	),
	toggle(
		"pggateway.data_cache",
		"on",
		"Keeps data pages in memory and in the disk cache between queries.",
		func(c *Settings) *bool { return &c.DataCache },
	),
	integer("pggateway.threads", "", "", 1, 1024, "Sets the most workers that share one step of a query.", func(c *Settings, n int64) {
		c.askedThreads = int(n)
		c.limitThreads()
	}),
	integer(
		"pggateway.memory_limit",
		"",
		"kB",
		0,
		1<<50,
		"Sets the most memory that one query holds.",
		func(c *Settings, n int64) { c.MemoryLimit = n << 10 },
	),
	integer(
		"pggateway.batch_size",
		strconv.Itoa(vector.DefaultBatchSize),
		"",
		1,
		1<<16,
		"Sets the rows in a batch; for testing.",
		func(c *Settings, n int64) { c.BatchSize = int(n) },
	),
	integer(
		"pggateway.operator_memory",
		"0",
		"",
		0,
		1<<50,
		"Makes each operator spill once it holds so many bytes, unless 0; for testing.",
		func(c *Settings, n int64) { c.OperatorMemory = n },
	),
	choice(
		"pggateway.engine",
		"auto",
		[]string{"auto", "local", "trino"},
		"Chooses where queries run.",
		func(c *Settings, value string) error {
			c.Engine = value
			return nil
		},
	),
	integer(
		"pggateway.trino_threshold",
		"100000000",
		"",
		0,
		1<<53,
		"Sets the estimated cost above which a query goes to Trino.",
		func(c *Settings, n int64) { c.TrinoThreshold = float64(n) },
	),

	{
		Name:    "search_path",
		Initial: "public",
		Kind:    "string",
		Doc:     "Sets the schema search order for names that are not schema-qualified.",
		apply:   applySearchPath,
	},
	{
		Name:     "TimeZone",
		Initial:  "UTC",
		Kind:     "string",
		Doc:      "Sets the time zone for displaying and interpreting time stamps.",
		Reported: true,
		apply:    applyTimeZone,
	},
	{
		Name:     "DateStyle",
		Initial:  "ISO, MDY",
		Kind:     "string",
		Doc:      "Sets the display format for date and time values.",
		Reported: true,
		apply:    applyDateStyle,
	},
	{
		Name:     "client_encoding",
		Initial:  "UTF8",
		Kind:     "string",
		Doc:      "Sets the client's character set encoding.",
		Reported: true,
		apply:    applyEncoding,
	},
	{Name: "application_name", Kind: "string", Doc: "Sets the application name to be reported in statistics and logs.", Reported: true,
		apply: func(_ *Settings, value string) (string, error) { return types.CutName(value), nil }},
	reported(choice("IntervalStyle", "postgres", intervalStyles, "Sets the display format for interval values.",
		func(c *Settings, value string) error {
			c.Style.IntervalFormat = types.IntervalFormat(slices.Index(intervalStyles, value))
			return nil
		})),
	reported(
		Declaration{Name: "standard_conforming_strings", Initial: "on", Kind: "bool", Doc: "Causes '...' strings to treat backslashes literally.",
			apply: func(_ *Settings, value string) (string, error) {
				if value != "on" {
					return "", pgerr.Unsupported("turning standard_conforming_strings off")
				}
				return value, nil
			}},
	),
	choice("bytea_output", "hex", []string{"escape", "hex"}, "Sets the output format for bytea.", func(c *Settings, value string) error {
		c.Style.EscapeBytea = value == "escape"
		return nil
	}),
	integer(
		"extra_float_digits",
		"1",
		"",
		-15,
		3,
		"Sets the number of digits displayed for floating-point values.",
		func(c *Settings, n int64) { c.Style.FloatDigitsCut = int(1 - n) },
	),
	choice(
		"client_min_messages",
		"notice",
		strings.Fields("debug5 debug4 debug3 debug2 debug1 debug log info notice warning error"),
		"Sets the message levels that are sent to the client.",
		nil,
	),

	timeout(
		"statement_timeout",
		"0",
		"Sets the maximum allowed duration of any statement.",
		func(c *Settings) *time.Duration { return &c.StatementTimeout },
	),
	timeout(
		"idle_session_timeout",
		"0",
		"Sets the maximum allowed idle time between queries, when not in a transaction.",
		func(c *Settings) *time.Duration { return &c.IdleTimeout },
	),
	timeout(
		"idle_in_transaction_session_timeout",
		"1h",
		"Sets the maximum allowed idle time between queries, when in a transaction.",
		func(c *Settings) *time.Duration { return &c.IdleTransactionTimeout },
	),
	timeout("transaction_timeout", "0", "Sets the maximum allowed duration of any transaction, after which the connection ends.",
		func(c *Settings) *time.Duration { return &c.TransactionTimeout }),
	timeout("lock_timeout", "0", "Sets the longest that a commit waits for this gateway's other commits to its tables.",
		func(c *Settings) *time.Duration { return &c.LockTimeout }),

	choice(
		"transaction_isolation",
		"read committed",
		isolationLevels,
		"Sets the current transaction's isolation level.",
		func(c *Settings, value string) error {
			c.Repeatable = value == "repeatable read" || value == "serializable"
			return nil
		},
	),
	toggle("transaction_read_only", "off", "Sets the current transaction's read-only status.", func(c *Settings) *bool { return &c.ReadOnly }),
	toggle("transaction_deferrable", "off", Moot, nil),
	choice(
		"default_transaction_isolation",
		"read committed",
		isolationLevels,
		"Sets the transaction isolation level of each new transaction.",
		nil,
	),
	reported(toggle("default_transaction_read_only", "off", "Sets the default read-only status of new transactions.", nil)),
	toggle("default_transaction_deferrable", "off", Moot, nil),

	reported(fixed("server_version", "", "Shows the server version.")),
	fixed("server_version_num", "170007", "Shows the server version as an integer."),
	reported(fixed("server_encoding", "UTF8", "Shows the server (database) character set encoding.")),
	reported(fixed("integer_datetimes", "on", "Shows whether datetimes are integer based.")),
	reported(fixed("is_superuser", "off", "Shows whether the current user is a superuser.")),
	reported(fixed("session_authorization", "", "Shows the session user name.")),
	reported(fixed("in_hot_standby", "off", "Shows whether hot standby is currently active.")),
	fixed("role", NoRole, "Shows the current role."),
	fixed("max_identifier_length", "63", "Shows the maximum identifier length."),
	fixed("max_index_keys", "32", "Shows the maximum number of index keys."),
	fixed("max_function_args", "100", "Shows the maximum number of function arguments."),
	fixed("max_prepared_transactions", "0", "Shows the maximum number of simultaneously prepared transactions."),
	fixed("max_connections", "1000", "Shows the default limit on concurrent connections."),
	fixed("block_size", "8192", "Shows the size of a disk block."),
	fixed("password_encryption", "scram-sha-256", "Shows the algorithm for encrypting passwords."),

	integer("max_parallel_workers_per_gather", "1024", "", 0, 1024, "Sets the most workers that one query uses besides its first.",
		func(c *Settings, n int64) {
			c.extraWorkers = int(n)
			c.limitThreads()
		}),
	{Name: "restrict_nonsystem_relation_kind", Kind: "string", Doc: "Keeps queries from reading any view or foreign-table.",
		apply: applyRestrictedKinds},
	oneOf("lc_messages", "Sets the language of messages: C or en_US.", englishLocales...),
	oneOf("lc_numeric", "Sets the locale for formatting numbers: C or en_US.", englishLocales...),
	oneOf("lc_time", "Sets the locale for formatting dates and times: C or en_US.", englishLocales...),
	oneOf("lc_monetary", "Sets the locale for formatting amounts of money: only C.", plainLocales...),
	oneOf("default_tablespace", "Sets the tablespace of new tables: only the default.", "", "pg_default"),
	oneOf("default_table_access_method", "Sets the kind of new tables: iceberg, or heap, which means the same.", "iceberg", "heap"),
	choice("backslash_quote", "safe_encoding", []string{"safe_encoding", "on", "off"},
		`Sets whether \' is allowed in strings: it always is.`, func(_ *Settings, value string) error {
			if value == "off" {
				return pgerr.Unsupported("turning backslash_quote off")
			}
			return nil
		}),
	{Name: "default_with_oids", Initial: "off", Kind: "bool", Doc: "Gives new tables OIDs: only off.",
		apply: func(_ *Settings, value string) (string, error) {
			if value == "on" {
				return "", pgerr.New(pgerr.FeatureNotSupported, "tables declared WITH OIDS are not supported")
			}
			return value, nil
		}},

	toggle("row_security", "on", Moot, nil),
	toggle("check_function_bodies", "on", Moot, nil),
	toggle("escape_string_warning", "on", Moot, nil),
	choice("xmloption", "content", []string{"content", "document"}, Moot, nil),

	integer("work_mem", "4MB", "kB", 64, math.MaxInt32, Tuning, nil),
	integer("maintenance_work_mem", "64MB", "kB", 64, math.MaxInt32, Tuning, nil),
	integer("default_statistics_target", "100", "", 1, 10000, Tuning, nil),
	toggle("synchronize_seqscans", "on", Tuning, nil),
	toggle("jit", "off", Tuning, nil),
	toggle("geqo", "on", Tuning, nil),
	toggle("enable_seqscan", "on", Tuning, nil),
	toggle("enable_indexscan", "on", Tuning, nil),
	toggle("enable_nestloop", "on", Tuning, nil),
	toggle("enable_hashjoin", "on", Tuning, nil),
	toggle("enable_mergejoin", "on", Tuning, nil),
	choice("synchronous_commit", "on", []string{"local", "remote_write", "remote_apply", "on", "off"}, Tuning, nil),
	choice("plan_cache_mode", "auto", []string{"auto", "force_generic_plan", "force_custom_plan"}, Tuning, nil),
	{Name: "cursor_tuple_fraction", Initial: "0.1", Kind: "real", Doc: Tuning, apply: applyCursorFraction},
}

// The locales under which PostgreSQL writes what the gateway writes.
var (
	plainLocales   = []string{"C", "", "POSIX", "C.UTF-8", "C.utf8"}
	englishLocales = append([]string{"C", "en_US", "en_US.UTF-8", "en_US.utf8"}, plainLocales[1:]...)
)

func (c *Settings) limitThreads() { c.Threads = min(c.askedThreads, c.extraWorkers+1) }

func reported(d Declaration) Declaration {
	d.Reported = true
	return d
}

func fixed(name, value, doc string) Declaration {
	return Declaration{Name: name, Initial: value, Doc: doc, Kind: "string", Fixed: true}
}

// oneOf declares a setting of which the gateway has only some values, which all mean the same. The first is the default.
func oneOf(name, doc string, values ...string) Declaration {
	return Declaration{Name: name, Initial: values[0], Doc: doc, Kind: "string", apply: func(_ *Settings, value string) (string, error) {
		if !slices.ContainsFunc(values, func(known string) bool { return strings.EqualFold(known, value) }) {
			return "", pgerr.Unsupported(`setting %s to "%s"`, name, value).WithHint(`Use "%s".`, values[0])
		}
		return value, nil
	}}
}

func toggle(name, initial, doc string, field func(*Settings) *bool) Declaration {
	return Declaration{Name: name, Initial: initial, Doc: doc, Kind: "bool", apply: func(c *Settings, value string) (string, error) {
		if field != nil {
			*field(c) = value == "on"
		}
		return value, nil
	}}
}

func choice(name, initial string, options []string, doc string, set func(*Settings, string) error) Declaration {
	return Declaration{
		Name:    name,
		Initial: initial,
		Doc:     doc,
		Kind:    "enum",
		Options: options,
		apply: func(c *Settings, value string) (string, error) {
			if set == nil {
				return value, nil
			}
			return value, set(c, value)
		},
	}
}

func integer(name, initial, unit string, least, most int64, doc string, set func(*Settings, int64)) Declaration {
	return Declaration{Name: name, Initial: initial, Doc: doc, Kind: "integer", Unit: unit, Least: least, Most: most,
		apply: func(c *Settings, value string) (string, error) {
			n, _ := parseQuantity(value, unit)
			if set != nil {
				set(c, n)
			}
			return value, nil
		}}
}

func timeout(name, initial, doc string, field func(*Settings) *time.Duration) Declaration {
	return integer(name, initial, "ms", 0, math.MaxInt32, doc, func(c *Settings, n int64) { *field(c) = time.Duration(n) * time.Millisecond })
}

func applySearchPath(c *Settings, value string) (string, error) {
	path, ok := types.SplitIdentifiers(value, ',')
	if !ok {
		return "", errSettingValue("search_path", value).WithDetail("List syntax is invalid.")
	}
	c.SearchPath = path
	return value, nil
}

func applyTimeZone(c *Settings, value string) (string, error) {
	name := value
	// A bare number counts hours east, and the POSIX name that it stands for counts them west.
	if hours, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(hours) < 24 {
		east := int(math.Round(hours * 3600))
		name = fmt.Sprintf("<%s>%s", types.AppendOffset(nil, east), types.AppendOffset(nil, -east))
	}
	zone, err := types.LoadZone(name)
	if pgerr.Is(err, pgerr.FeatureNotSupported) {
		return "", err
	}
	if err != nil {
		return "", errSettingValue("TimeZone", value)
	}
	c.Style.Zone = zone
	return zone.String(), nil
}

func applyDateStyle(c *Settings, value string) (string, error) {
	for word := range strings.FieldsFuncSeq(strings.ToUpper(value), func(r rune) bool { return r == ',' || r == ' ' }) {
		switch word {
		case "ISO":
			c.Style.DateFormat = types.ISO
		case "MDY", "US", "NONEURO", "NONEUROPEAN", "DEFAULT":
			c.Style.DateOrder = types.MDY
		case "DMY", "EURO", "EUROPEAN":
			c.Style.DateOrder = types.DMY
		case "YMD":
			c.Style.DateOrder = types.YMD
		case "SQL":
			c.Style.DateFormat = types.SQLDates
		case "POSTGRES":
			c.Style.DateFormat = types.PostgresDates
		case "GERMAN":
			c.Style.DateFormat = types.GermanDates
			if !strings.Contains(value, ",") {
				c.Style.DateOrder = types.DMY
			}
		default:
			return "", errSettingValue("DateStyle", value)
		}
	}
	format := [...]string{"ISO", "SQL", "Postgres", "German"}[c.Style.DateFormat]
	order := [...]string{types.MDY: "MDY", types.DMY: "DMY", types.YMD: "YMD"}[c.Style.DateOrder]
	return format + ", " + order, nil
}

func applyEncoding(c *Settings, value string) (name string, err error) {
	c.Encoding, name, err = types.EncodingByName(value)
	return name, err
}

func applyRestrictedKinds(c *Settings, value string) (string, error) {
	kinds, ok := types.SplitIdentifiers(value, ',')
	if !ok || slices.ContainsFunc(kinds, func(kind string) bool { return kind != "view" && kind != "foreign-table" }) {
		return "", errSettingValue("restrict_nonsystem_relation_kind", value)
	}
	c.RestrictedKinds = kinds
	return value, nil
}

func applyCursorFraction(_ *Settings, value string) (string, error) {
	fraction, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(fraction) || fraction < 0 || fraction > 1 {
		return "", errSettingValue("cursor_tuple_fraction", value)
	}
	return value, nil
}
