package integration

import (
	"strings"
	"testing"
)

func TestAGroupWithABackReferenceRepeatsOnlySoOften(t *testing.T) {
	connect(t, startGateway(t).url).fails(t, "54000", `SELECT repeat('a', 3000000) ~ '^(a)(?:\1|b)+$'`)
}

func TestWhatCannotBeDoneRightIsRefusedByName(t *testing.T) {
	db := connect(t, startGateway(t).url)
	for sql, name := range map[string]string{
		"SELECT '10.0.0.9'::inet":                                      "inet",
		"SELECT '0/10'::pg_lsn":                                        "pg_lsn",
		"SELECT '{\"(0,1)\"}'::tid[]":                                  "tid",
		"SET lc_numeric = 'de_DE.UTF-8'":                               "lc_numeric",
		"SET lc_time = 'de_DE.UTF-8'":                                  "lc_time",
		"SET lc_monetary = 'en_US.UTF-8'":                              "lc_monetary",
		"SET default_tablespace = fast":                                "default_tablespace",
		"SET backslash_quote = off":                                    "backslash_quote",
		"SET TIME ZONE 'CET-1CEST,M3.5.0,M10.5.0/3'":                   "POSIX",
		"SELECT to_char(interval '1 day', 'IW')":                       "IW",
		`SELECT 'a' ~ '(a)(?:\1?){2}'`:                                 "back reference",
		"SELECT xmlelement(name a)":                                    "XMLELEMENT",
		"CREATE TYPE pair AS (a int)":                                  "CREATE TYPE",
		"CREATE OR REPLACE AGGREGATE a (int) (sfunc = f, stype = int)": "CREATE AGGREGATE",
		"CREATE TEXT SEARCH DICTIONARY d (template = simple)":          "CREATE TEXT SEARCH DICTIONARY",
		"SELECT c.ctid FROM pg_class c":                                "ctid",
		"SELECT int4pl(1, 2)":                                          "int4pl",
		`SELECT 'a' COLLATE "en_US.utf8"`:                              "en_US.utf8",
		`SELECT ARRAY[ROW('a' COLLATE "unicode")] ORDER BY 1`:          "linguistic collation",
		`SELECT initcap('a' COLLATE "unicode")`:                        "initcap",
		"CREATE VIEW v AS SELECT (NULL::pg_class).relname":             "row type",
		"SELECT try(coalesce(1 / a, 0)) FROM (VALUES (0)) v (a)":       "try around",
		"CHECKPOINT": "the CHECKPOINT statement",
		"SET IntervalStyle = sql_standard; CREATE VIEW v AS SELECT interval '-1 2:00'":      "IntervalStyle",
		"SELECT NOT (a IS NULL) FROM (VALUES (1)) v (a) GROUP BY ROLLUP (a, a IS NOT NULL)": "grouping sets",
	} {
		if message := db.fails(t, "0A000", sql).Message; !strings.Contains(message, name) {
			t.Errorf("%s was refused with %q, which lacks %q", sql, message, name)
		}
	}
}
