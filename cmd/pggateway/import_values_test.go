package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAColumnGetsATypeThatLosesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"0.10 0.20":               "numeric(18,2) 0.10 0.20",
		"90071992547409.93 7":     "numeric(38,2) 90071992547409.93 7.00",
		"900719925474099.35 0.05": "numeric(38,2) 900719925474099.35 0.05",
		"0.30000000000000004 1.5": "double precision 0.30000000000000004 1.5",
		"1e-3 NaN":                "double precision 0.001 NaN",
		"1e-3 90071992547409.93":  "text 1e-3 90071992547409.93",
		"Nan Inf":                 "text Nan Inf",
		"(415) (212)":             "text (415) (212)",
		"(415) 7.25":              "numeric(18,2) -415.00 7.25",
		"+44 1":                   "text +44 1",
		"+44 -1":                  "bigint 44 -1",
		"1.10 1.1":                "text 1.10 1.1",
		"1.10 1.1 2.05":           "numeric(18,2) 1.10 1.10 2.05",
		"a|b c|d":                 "text a|b c|d",
		"'a' 'b'":                 "text 'a' 'b'",
		"``` x":                   "text ``` x",
	} {
		warehouse := t.TempDir()
		succeed(t, "import", "--warehouse", warehouse, "--table", "t", tempFile(t, "a.csv", "v\n"+strings.ReplaceAll(text, " ", "\n")))
		got := succeed(t, "query", "--warehouse", warehouse, `COPY (SELECT format_type(atttypid, atttypmod) FROM pg_attribute
			WHERE attrelid = 't'::regclass AND attname = 'v') TO STDOUT; COPY t TO STDOUT`)
		got = strings.Join(strings.Fields(got), " ")
		if got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestHeadersAndKeys(t *testing.T) {
	for text, want := range map[string]string{
		"1|Anna|2025-01-31\n2|Tom|2025-02-01\n": "column1 bigint;column2 text;column3 date\n1,Anna,2025-01-31\n2,Tom,2025-02-01",
		"00501,Holt\n10001,York\n":              "column1 text;column2 text\n00501,Holt\n10001,York",
		"#,name\n1,Al\n":                        "column1 bigint;name text\n1,Al",
		"id,v\n1, a \n":                         "id bigint;v text\n1,\" a \"",
		`{"@type": "a", "type": 5} {"type": 6}`: "type_2 text;type bigint\na,5\n,6",
		`{"Name": "a"} {"name": "b"}`:           "name text\na\nb",
	} {
		if got := imported(t, tempFile(t, "data", text)); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
	for text, message := range map[string]string{
		"country,2019,2020\nFR,1,2\n":  "--header",
		"country,2024-01-01\nFR,1.5\n": "--header",
		"id,tags\n1,\"1,2\"\n2,5\n":    "--decimal",
		"id\ttags\n1\t1,2\n":           "--decimal",
		"id;n\n1;1.234\n":              "--decimal",
	} {
		fail(t, message, "import", "--warehouse", t.TempDir(), "--table", "t", tempFile(t, "data", text))
	}
}

func TestAnAppendChangesNoValue(t *testing.T) {
	warehouse := t.TempDir()
	succeed(
		t,
		"query",
		"--warehouse",
		warehouse,
		"CREATE TABLE t (n bigint, f float8, r real, d numeric, ts timestamp, day date, a numeric(5,2)[])",
	)
	load := func(text string, flags ...string) []string {
		return append([]string{"import", "--warehouse", warehouse, "--table", "t", tempFile(t, "data", text)}, flags...)
	}
	for text, message := range map[string]string{
		"n\n00501\n":                 "--type n='bigint'",
		"n\n+44\n":                   "changed to 44",
		"n\n(415)\n":                 "changed to -415",
		`{"n": "00501"}`:             "changed to 501",
		"f\n90071992547409.93\n":     "changed to 90071992547409.94",
		"r\n16777217\n":              "would be changed",
		"d\n0.1234567890123456789\n": "cannot hold",
		"ts\n2024-01-01 10:00+02\n":  "cannot hold",
		"a\n{1.005}\n":               "cannot hold",
		"day\ntoday\n":               "is not written as a date",
		"day\n1/31/55\n":             "--first-year",
		"alice,london\nbob,paris\n":  "--header=false",
	} {
		fail(t, message, load(text)...)
	}
	fail(t, "exists with type bigint", load("n\n1\n", "--type", "n=text")...)
	fail(t, `column "m"`, load("n\n1\n", "--type", "m=text")...)
	succeed(t, load("n,day\n00501,1/31/55\n", "--type", "n=bigint", "--first-year", "1950")...)
	if got := rows(t, warehouse, "SELECT n, day FROM t"); got != "501,1955-01-31" {
		t.Error(got)
	}
}

func TestStatedTypes(t *testing.T) {
	file := tempFile(t, "a.csv", "Zip Code,price,body,tags\n501,1.5,\"{\"\"a\"\":1}\",\"{1,2}\"\n")
	got := imported(t, file, "--type", "Zip Code=varchar(5)", "--type", "price=numeric(8,2)",
		"--type", "body=jsonb", "--type", "tags=smallint[]")
	if want := "zip_code character varying;price numeric;body jsonb;tags ARRAY\n" + `501,1.50,"{""a"": 1}","{1,2}"`; got != want {
		t.Error(got)
	}
	fail(t, "does not exist", "import", "--warehouse", t.TempDir(), "--table", "t", "--type", "price=mony", file)
}

func TestAFolderPassesOverNoData(t *testing.T) {
	folder := filepath.Dir(tempFile(t, "a.csv", "n\n1\n"))
	for _, name := range []string{"_SUCCESS", "README.md", ".a.csv.crc"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("x"), 0o666))
	}
	if got := imported(t, folder); got != "n bigint\n1" {
		t.Error(got)
	}
	for _, name := range []string{"b.dat", "c.csv.xz", "d.csv.1", "_e.csv"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("n\n2\n"), 0o666))
		fail(t, name+`" may hold data`, "import", "--warehouse", t.TempDir(), "--table", "t", folder)
		must(t, os.Remove(filepath.Join(folder, name)))
	}
}

func TestWhatQueryWritesIsReadBack(t *testing.T) {
	warehouse := t.TempDir()
	succeed(t, "query", "--warehouse", warehouse, `
		CREATE TABLE wide (s text, f float8, r real, n numeric, b bool, j jsonb, a text[], bytes bytea,
			day date, at timestamptz, took interval);
		INSERT INTO wide VALUES
			(' a ', 0.1::float8 + 0.2, 1.1, 1.10, true, '"12"', '{a,NULL,"b c"}', '\x00', '0044-03-15 BC', '2024-01-01 10:00+02', '1 day'),
			('NULL', 'NaN', 1e20, -5, false, '{"a": [1]}', '{}', '', '12024-01-01', '0001-01-01 BC', '-2 hours'),
			('', 1e300, 16777216, 0, NULL, '5', NULL, NULL, NULL, NULL, NULL);
		INSERT INTO wide (s) VALUES (NULL);
		CREATE TABLE narrow AS SELECT unnest(ARRAY[NULL, '\.', '', ' ', 'a|b', 'c;d', $$'e'$$, E'\\"', E'f\r\ng', NULL]) AS s`)
	for _, table := range []string{"wide", "narrow"} {
		for _, format := range []string{"csv", "json"} {
			target := table + "_" + format
			written := succeed(t, "query", "--warehouse", warehouse, "--format", format, "TABLE "+table)
			succeed(t, "query", "--warehouse", warehouse, "CREATE TABLE "+target+" (LIKE "+table+")")
			succeed(t, "import", "--warehouse", warehouse, "--table", target, tempFile(t, "data", written))
			if got := succeed(t, "query", "--warehouse", warehouse, "--format", format, "TABLE "+target); got != written {
				t.Errorf("wrote\n%s\nand read\n%s", written, got)
			}
		}
	}
}

func TestOutputFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"csv", `SELECT '\.' AS v`, "v\n\"\\.\"\n"},
		{"json", "SELECT ARRAY[[1],[NULL::int]] a, t FROM (SELECT true b, ARRAY['x'] c) t",
			"[\n" + `{"a":[[1],[null]],"t":{"b":true,"c":["x"]}}` + "\n]\n"},
		{"table", `SELECT E'a\tb\r\x1b\u0085' AS v`, "           v\n-----------------------\n" + ` a       b\r\x1B\u0085` + "\n(1 row)\n"},
	} {
		if got := succeed(t, "query", "--warehouse", t.TempDir(), "--format", c[0], c[1]); got != c[2] {
			t.Errorf("%s gave\n%s", c[1], got)
		}
	}
}

func TestImportComputesDefaults(t *testing.T) {
	warehouse := t.TempDir()
	rows(t, warehouse, "CREATE TABLE t (id serial, name text, at timestamptz NOT NULL DEFAULT now())")
	files := []string{tempFile(t, "a.csv", "name\nfirst\nsecond\n"), tempFile(t, "b.json", `{"id": 7, "name": "given"}`)}
	for range 2 {
		succeed(t, append([]string{"import", "--warehouse", warehouse, "--table", "t"}, files...)...)
	}
	if got := rows(t, warehouse, "SELECT string_agg(id::text, ' ' ORDER BY id), count(DISTINCT at) FROM t"); got != "1 2 3 4 7 7,2" {
		t.Errorf("the ids and the count of times are %s", got)
	}
}
