package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

const cleanCSV = "id,name,amount,day,zip\n1,José,1234.5,2024-01-02,01234\n2,\"Smith, Al\",-7.25,2024-03-25,99999\n3,,,,00501\n"

func imported(t *testing.T, path string, flags ...string) string {
	t.Helper()
	warehouse := t.TempDir()
	succeed(t, append([]string{"import", "--warehouse", warehouse, "--table", "s.t", path}, flags...)...)
	return rows(
		t,
		warehouse,
		"SELECT string_agg(column_name || ' ' || data_type, ';' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_name = 't'",
	) +
		"\n" + rows(
		t,
		warehouse,
		"TABLE s.t",
	)
}

func TestVariantsOfAFileGiveTheSameTable(t *testing.T) {
	const want = "id bigint;name text;amount numeric;day date;zip text\n1,José,1234.50,2024-01-02,01234\n2,\"Smith, Al\",-7.25,2024-03-25,99999\n3,,,,00501"
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	separated := func(separator string) string { return replaced(`"Smith, Al"`, "Smith, Al", ",", separator) }
	encoded := func(text string, err error) string {
		must(t, err)
		return text
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(cleanCSV))
	must(t, err)
	must(t, w.Close())
	for name, text := range map[string]string{
		"clean": cleanCSV, "crlf": replaced("\n", "\r\n"), "cr": replaced("\n", "\r"), "no last line end": strings.TrimSpace(cleanCSV),
		"bom": "\ufeff" + cleanCSV, "gzip": zipped.String(), "tabs": separated("\t"), "pipes": separated("|"),
		"utf-16":      encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)),
		"sep line":    "sep=;\n" + separated(";"),
		"header":      replaced("id,name,amount", " ID , Name,AMOUNT "),
		"spaces":      replaced(`"Smith, Al"`, ` "Smith, Al" `, ",", " , "),
		"trailing":    replaced("\n", ",\n"),
		"single":      replaced(`"`, "'"),
		"all quoted":  `"` + strings.TrimSuffix(replaced(`"Smith, Al"`, "Smith, Al", ",", `","`, "\n", "\"\n\""), `"`),
		"german":      strings.NewReplacer("1234.5", "1.234,50", "-7.25", "-7,25", "2024-01-02", "02.01.2024", "2024-03-25", "25.03.2024").Replace(separated(";")),
		"american":    replaced("1234.5", `"1,234.50"`, "-7.25", "(7.25)", "2024-01-02", "1/2/2024", "2024-03-25", "3/25/2024", ",,,,", ",,N/A,NULL,"),
		"month names": replaced("2024-01-02", "2 Jan 2024", "2024-03-25", `"March 25th, 2024"`),
		"json lines": `{"id": 1, "Name": "Jos\u00e9", "amount": 1234.5, "day": "2024-01-02", "zip": "01234"}
			{"zip": "99999", "id": 2, "Name": "Smith, Al", "amount": -7.25, "day": "2024-03-25"}` + "\r\n\n" + `{"id": 3, "day": null, "zip": "00501"}`,
	} {
		if got := imported(t, tempFile(t, "data", text)); got != want {
			t.Errorf("%s gave\n%s", name, got)
		}
	}
	// Each of these has another reading, so it is refused with the first of the flags that settle it.
	for flags, text := range map[string]string{
		"--encoding utf-16be":        encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(cleanCSV)),
		"--encoding latin-1":         encoded(charmap.ISO8859_1.NewEncoder().String(cleanCSV)),
		"--skip 2":                   "Sales report\n\n" + cleanCSV,
		"--skip 1":                   "# one, two, three, four, five\n" + cleanCSV,
		"--skip 3 --blank-rows skip": "Sales report,,,,\nCreated,2024-04-01,,,\n,,,,\n" + cleanCSV + ",,,,\n\n",
		"--blank-rows skip":          replaced("\n", "\r\n") + ",,,,\r\n",
		"--first-year 1950":          replaced("2024-01-02", "2 Jan 24", "2024-03-25", "25 Mar 24"),
	} {
		file := tempFile(t, "data", text)
		words := strings.Fields(flags)
		fail(t, words[0], "import", "--warehouse", t.TempDir(), "--table", "t", file)
		if got := imported(t, file, words...); got != want {
			t.Errorf("%s gave\n%s", flags, got)
		}
	}
}

func TestTypesAreInferredFromTheWholeFile(t *testing.T) {
	text := "late,big,exact,flag,local,zoned,clock,phone\n" + strings.Repeat(
		"1,1,0.5,TRUE,2024-01-01,2024-01-01T00:00:00Z,9:30 PM,+4930123456\n",
		30000,
	) +
		"1.5,12345678901234567890123,1234567890.123456789,false,2024-01-01 10:00,2024-01-01 02:00+02:00,23:59:59,+4930123457\n"
	got := imported(t, tempFile(t, "data.csv", text))
	const types = "late numeric;big numeric;exact numeric;flag boolean;local timestamp without time zone;zoned timestamp with time zone;clock time without time zone;phone text\n"
	const last = "1.5,12345678901234567890123,1234567890.123456789,f,2024-01-01 10:00:00,2024-01-01 00:00:00+00,23:59:59,+4930123457"
	if !strings.HasPrefix(got, types) || !strings.HasSuffix(got, last) {
		t.Errorf("got %.200s ... %s", got, got[len(got)-150:])
	}
}

func TestTextIsImportedAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,\"x\r\ny\rz\"\n":                  "a bigint;b text\n1,\"x\r\ny\rz\"",
		"a\nx\n\"\"\ny\n":                         "a text\nx\n\"\"\ny",
		"a,b\n1,2\n\"\"\n3,4\n":                   "a bigint;b bigint\n1,2\n3,4",
		`{"o": {"A": 1, "b": 2}} {"o": {"a": 3}}`: "o USER-DEFINED\n\"(1,2)\"\n\"(3,)\"",
		`{"o": {"$": 1, "%": 2}} {"o": {"%": 3}}`: `o text` + "\n" + `"{""$"": 1, ""%"": 2}"` + "\n" + `"{""%"": 3}"`,
	} {
		if got := imported(t, tempFile(t, "data", text)); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestAnImportedTableIsOwnedByTheServersRole(t *testing.T) {
	warehouse := t.TempDir()
	succeed(t, "query", "--warehouse", warehouse, "CREATE ROLE import")
	succeed(t, "import", "--warehouse", warehouse, "--table", "sales.t", tempFile(t, "a.csv", "a\n1\n"))
	const owner = "SELECT rolname FROM pg_class JOIN pg_roles ON relowner = pg_roles.oid WHERE relname = 't'"
	if got := succeed(t, "query", "--warehouse", warehouse, "--format", "csv", owner); strings.TrimSpace(got) != "rolname\npggateway" {
		t.Errorf("got %q", got)
	}
}

func TestWhatATableCannotKeepIsRefused(t *testing.T) {
	warehouse := t.TempDir()
	succeed(t, "query", "--warehouse", warehouse, "CREATE TABLE t (ts timestamp, s text)")
	load := []string{"import", "--warehouse", warehouse, "--table", "t"}
	fail(t, "past the microsecond", append(load, tempFile(t, "a.csv", "ts\n2024-01-01 00:00:00.1234567\n"))...)
	fail(t, "line 2 is not valid utf-8", append(load, "--encoding=utf-8", tempFile(t, "a.csv", "s\n\xe9\n"))...)
	fail(t, "line 2 is not valid shift_jis", append(load, "--encoding=shift_jis", tempFile(t, "a.csv", "s\n\x81\n"))...)
	fail(t, "cannot hold the value 24:00:00", "query", "--warehouse", warehouse, "CREATE TABLE midnight AS SELECT time '24:00'")
}

// oneValue holds a value, given as JSON, in the column x.
func oneValue(t *testing.T, kind arrow.DataType, value string) arrow.RecordBatch {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: kind, Nullable: true}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"x": `+value+`}]`))
	must(t, err)
	return record
}

func parquetFile(t *testing.T, kind arrow.DataType, value string) string {
	t.Helper()
	record := oneValue(t, kind, value)
	var data bytes.Buffer
	must(
		t,
		pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), &data, 1, nil, pqarrow.DefaultWriterProps()),
	)
	return tempFile(t, "x.parquet", data.String())
}

// arrowFile has a name that does not tell its format.
func arrowFile(t *testing.T, kind arrow.DataType, value string) string {
	t.Helper()
	var data bytes.Buffer
	stream := ipc.NewWriter(&data)
	must(t, stream.Write(oneValue(t, kind, value)))
	must(t, stream.Close())
	return tempFile(t, "x", data.String())
}

func TestParquetAndArrowValuesKeepTheirMeaning(t *testing.T) {
	const refused = "refused"
	plain := arrow.PrimitiveTypes
	nanos := &arrow.TimestampType{Unit: arrow.Nanosecond}
	for _, c := range []struct {
		kind                             arrow.DataType
		value, column, imported, foreign string
	}{
		{plain.Int32, "5", "bigint", "5", "5"},
		{plain.Int32, "100000", "smallint", refused, refused},
		{plain.Int32, "100", "smallint", "100", refused},
		{plain.Int32, "5", "numeric(4,0)", "5", refused},
		{plain.Int32, "5", "numeric(12,0)", "5", "5"},
		{plain.Int32, "5", "date", refused, refused},
		{plain.Uint32, "4294967295", "int", refused, refused},
		{plain.Int64, "5", "timestamp", refused, refused},
		{plain.Int64, "5", "float8", "5", refused},
		{plain.Int64, "16777217", "real", refused, refused},
		{plain.Date32, `"2024-01-02"`, "int", refused, refused},
		{plain.Date32, `"2024-01-02"`, "timestamp", "2024-01-02 00:00:00", "2024-01-02 00:00:00"},
		{&arrow.Decimal128Type{Precision: 9, Scale: 3}, `"12345.678"`, "numeric(5,3)", refused, refused},
		{arrow.BinaryTypes.String, `"a"`, "varchar(3)", "a", "a"},
		{arrow.BinaryTypes.String, `"abcd"`, "varchar(3)", refused, refused},
		{arrow.BinaryTypes.String, `"{"`, "json", refused, refused},
		{arrow.BinaryTypes.String, `" [1]"`, "jsonb", "[1]", "[1]"},
		{arrow.BinaryTypes.String, `"P1D"`, "interval", "1 day", "1 day"},
		{plain.Int64, "5", "interval", refused, refused},
		{arrow.ListOf(arrow.BinaryTypes.String), `["abcd"]`, "varchar(3)[]", refused, refused},
		{arrow.FixedWidthTypes.Time64us, `"00:00:01.5"`, "time(0)", refused, refused},
		{arrow.FixedWidthTypes.Time64us, `"00:00:01.5"`, "time(1)", "00:00:01.5", refused},
		{arrow.BinaryTypes.Binary, `"YQ=="`, "text", "a", "a"},
		{arrow.ListOf(plain.Int64), "[5]", "smallint[]", "{5}", refused},
		{arrow.ListOf(plain.Int64), "[70000]", "smallint[]", refused, refused},
		{arrow.ListOf(plain.Int32), "[5]", "date[]", refused, refused},
		{arrow.ListOf(plain.Int32), "[5]", "bigint[]", "{5}", "{5}"},
		{arrow.FixedWidthTypes.Time64ns, `"00:00:01.000000001"`, "time", refused, refused},
		{arrow.FixedWidthTypes.Time64us, `"00:00:01.000001"`, "time", "00:00:01.000001", "00:00:01.000001"},
		{arrow.ListOf(nanos), `["2024-01-02T00:00:00.000000001"]`, "timestamp[]", refused, `"{""2024-01-02 00:00:00""}"`},
		{arrow.MapOf(arrow.BinaryTypes.String, nanos), `[{"key": "a", "value": "2024-01-02T00:00:00"}]`, "text", `"{""a"": ""2024-01-02T00:00:00""}"`, refused},
	} {
		warehouse := t.TempDir()
		file := parquetFile(t, c.kind, c.value)
		query := func(sql string) string {
			out, _, status := invoke("", "query", "--warehouse", warehouse, "--files", filepath.Dir(file), "--format", "csv", sql)
			if _, value, _ := strings.Cut(strings.TrimSpace(out), "\n"); status == 0 && value != "" {
				return value
			}
			return refused
		}
		query(fmt.Sprintf("CREATE TABLE t (x %s); CREATE FOREIGN TABLE f (x %[1]s) SERVER files OPTIONS (path 'x.parquet')", c.column))
		_, report, _ := invoke("", "import", "--warehouse", warehouse, "--table", "t", file)
		if imported, foreign := query(
			"TABLE t",
		), query(
			"TABLE f",
		); imported != c.imported || foreign != c.foreign ||
			strings.Contains(report, "XX000") {
			t.Errorf("%s as %s: imported %s, and read in place %s; %s", c.kind, c.column, imported, foreign, report)
		}
		query("TRUNCATE t")
		_, report, _ = invoke("", "import", "--warehouse", warehouse, "--table", "t", arrowFile(t, c.kind, c.value))
		if imported := query("TABLE t"); imported != c.imported || strings.Contains(report, "XX000") {
			t.Errorf("%s as %s: imported %s from Arrow; %s", c.kind, c.column, imported, report)
		}
	}
}

func TestAMapRefusesWhatItsValuesCannotHold(t *testing.T) {
	warehouse := t.TempDir()
	value := arrow.StructOf(arrow.Field{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Nanosecond}, Nullable: true})
	succeed(t, "import", "--warehouse", warehouse, "--table", "t", "--property", "format-version=3",
		parquetFile(t, arrow.MapOf(arrow.BinaryTypes.String, value), `[{"key": "a", "value": {"at": "2024-01-02T00:00:00"}}]`))
	fail(t, `no field "other"`, "query", "--warehouse", warehouse, `INSERT INTO t VALUES ('{"a": {"other": 1}}')`)
	fail(t, "out of range", "query", "--warehouse", warehouse, `INSERT INTO t VALUES ('{"a": {"at": "3000-01-01"}}')`)
}

func TestAFolderGivesColumns(t *testing.T) {
	path := tempFile(t, "year=2024/city=S%C3%A3o%20Paulo/part-0.csv", "n\n1\n")
	root := filepath.Dir(filepath.Dir(filepath.Dir(path)))
	must(t, os.MkdirAll(root+"/year=2025/city=__HIVE_DEFAULT_PARTITION__", 0o777))
	must(t, os.WriteFile(root+"/year=2025/city=__HIVE_DEFAULT_PARTITION__/part-0.csv", []byte("n\n2\n"), 0o666))
	must(t, os.WriteFile(root+"/_SUCCESS", []byte("x"), 0o666))
	if got := imported(t, root, "--partition-by", "year"); got != "n bigint;year bigint;city text\n1,2024,São Paulo\n2,2025," {
		t.Error(got)
	}
}

func TestABadFileIsNamedAndCommitsNothing(t *testing.T) {
	warehouse := t.TempDir()
	succeed(t, "query", "--warehouse", warehouse, "CREATE TABLE t (id int NOT NULL, day date, price numeric(5,2))")
	for text, message := range map[string]string{
		"id,day\n1,01/02/2024\n":                  `bad.csv, line 2, column "day": "01/02/2024" is ambiguous`,
		"id;price\n1;1,234\n":                     "decimal mark",
		"id,day\n1,2024-01-01\n\nx,2024-01-01\n":  `bad.csv, line 4, column "id": invalid input syntax`,
		"id,price\n1,1.005\n":                     "cannot hold 1.005 exactly",
		"id,day\n,2024-01-01\n":                   `line 2, column "id": the value is missing`,
		"id,day,price\n1,,2\n2,,3\n3\n":           `line 4, column "day": the row ends`,
		"id,price\n1,2\n2,3\n3,4,5\n":             "line 4, column 3",
		"id,price\n1,2\n2,\"3\n":                  "line 3, column 2: a quote is never closed",
		"\ufeffid,day\n1,\xe9\n":                  "line 2 is not valid UTF-8",
		"{\"id\": 1}\n/* a */ {\"id\": 2}":        "line 2: a row must be a JSON object",
		"id,colour\n1,red\n":                      `no column "colour"`,
		"id,price\n1,2\n2,3\nTotal,5\n":           "line 4 is a row of totals",
		"id,day\n1,\xcf\xf0\xe8\xe2\xe5\xf2\n":    "line 2 is not valid UTF-8",
		"":                                        "bad.csv is empty",
		"PAR1 and then nothing of the kind":       "is corrupt",
		`{"id": 1}` + "\n" + `{"id": 2, "day": }`: "bad.csv, line 2",
	} {
		fail(t, message, "import", "--warehouse", warehouse, "--table", "t", tempFile(t, "bad.csv", text))
	}
	fail(
		t,
		"exists with partition_by",
		"import",
		"--warehouse",
		warehouse,
		"--table",
		"t",
		"--partition-by",
		"id",
		tempFile(t, "a.csv", "id\n1\n"),
	)
	succeed(
		t,
		"import",
		"--warehouse",
		warehouse,
		"--table",
		"t",
		"--date-format",
		"DD/MM/YYYY",
		tempFile(t, "a.csv", "day,id\n01/02/2024,1\n"),
	)
	if _, stderr, status := invoke("2,2024-05-06,1.5\n", "import", "--warehouse", warehouse, "--table", "t", "-"); status != 0 {
		t.Error(stderr)
	}
	if got := rows(t, warehouse, "TABLE t"); got != "1,2024-02-01,\n2,2024-05-06,1.50" {
		t.Error(got)
	}
}

func TestFlights(t *testing.T) {
	warehouse := t.TempDir()
	file := testenv.Shared(t, "data", "flights-3m.parquet")
	succeed(t, "import", "--warehouse", warehouse, "--table", "air.flights", "--partition-by", "day(date)", "--sort-by", "date", file)
	succeed(
		t,
		"query",
		"--warehouse",
		warehouse,
		"--files",
		filepath.Dir(file),
		fmt.Sprintf("CREATE FOREIGN TABLE source () SERVER files OPTIONS (path '%s')", filepath.Base(file)),
	)
	for _, sql := range []string{"SELECT * FROM %s WHERE origin = 'ORD' ORDER BY date DESC, destination, delay LIMIT 100", "SELECT * FROM %s ORDER BY delay DESC, date LIMIT 10"} {
		query := func(sql string) string {
			return succeed(t, "query", "--warehouse", warehouse, "--files", filepath.Dir(file), "--format", "csv", sql)
		}
		if got, want := query(
			fmt.Sprintf(sql, "air.flights"),
		), query(
			"SET pggateway.topk_pruning = off; "+fmt.Sprintf(sql, "source"),
		); got != want {
			t.Errorf("%s gave\n%s\nand the file\n%s", sql, got, want)
		}
		var read int
		_, after, _ := strings.Cut(query("EXPLAIN (ANALYZE, FORMAT JSON) "+fmt.Sprintf(sql, "air.flights")), `DATA_FILES_READ"":`)
		if _, err := fmt.Sscanf(strings.TrimSpace(after), "%d", &read); err != nil || read > 18 {
			t.Errorf("%s read %d of 182 files: %v", sql, read, err)
		}
	}
}
