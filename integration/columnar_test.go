package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var columnarFormats = []string{"arrow", "parquet"}

// download returns what COPY writes of a table, or of a query in parentheses.
func (db database) download(t testing.TB, source, format string) []byte {
	t.Helper()
	var data bytes.Buffer
	_, err := db.CopyTo(t.Context(), &data, fmt.Sprintf("COPY %s TO STDOUT (FORMAT %s)", source, format))
	must(t, err)
	return data.Bytes()
}

// upload returns the error of a COPY into a table, which is empty if there is none.
func (db database) upload(t testing.TB, target, format string, data []byte) pgconn.PgError {
	if _, err := db.CopyFrom(t.Context(), bytes.NewReader(data), fmt.Sprintf("COPY %s FROM STDIN (FORMAT %s)", target, format)); err != nil {
		return *asPgError(err)
	}
	return pgconn.PgError{}
}

func (db database) mustUpload(t testing.TB, target, format string, data []byte) {
	t.Helper()
	if failure := db.upload(t, target, format, data); failure.Code != "" {
		t.Fatalf("COPY %s as %s: %s", target, format, failure.Message)
	}
}

func runPyArrow(t *testing.T, script string, arguments ...string) {
	t.Helper()
	arguments = append([]string{filepath.Join("testdata", "columnar", script)}, arguments...)
	if output, err := exec.Command(testenv.Tool(t, "python"), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// storableTypes has a value of each type that a table can have.
const storableTypes = `SELECT true AS bool, (-32768)::int2 AS int2, 2147483647 AS int4, -9223372036854775807 AS int8, 1.5::real AS float4,
	'-inf'::float8 AS float8, (-123.45)::numeric(5,2) AS short, 1234567890123456789012345678901234.5678::numeric(38,4) AS long,
	'héllo, a string that is too long for a view' AS text, 'abc'::varchar(3) AS varchar, 'a'::char(3) AS char, '\x00ff'::bytea AS bytea,
	'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS uuid, date '1969-12-31' AS date, time '23:59:59.999999' AS time,
	timestamp '2024-02-29 01:02:03.456789' AS timestamp, timestamptz '2024-02-29 01:00+02' AS timestamptz,
	interval '14 months -3 days 4.000001 s' AS interval, '{"b":1,  "a":2}'::json AS json, '{"b":1, "a":2}'::jsonb AS jsonb,
	4294967295::oid AS oid, '{1,NULL,3}'::int2[] AS ints, '{a,"",NULL}'::text[] AS texts, '{}'::real[] AS empty,
	pair, ARRAY[pair, NULL] AS pairs FROM (SELECT 1 AS n, ARRAY['x'] AS tags) pair`

func TestPyArrowReadsEveryType(t *testing.T) {
	db := connect(t, startGateway(t).url)
	const query = `(SELECT bool, int2, int4, int8, float4, float8, short, long, free, short * short AS known, hundreds, tiny, vast,
		text, varchar, char, bytea, uuid, date, time, timestamp, timestamptz, interval, json, jsonb, oid, timetz, regtype, bit,
		ints, texts, empty, pair, pairs FROM generate_series(1, 2) i LEFT JOIN (SELECT *, int4 / (3.0 * int4) AS free,
			12345::numeric(3,-2) AS hundreds, 0.00123::numeric(3,5) AS tiny, 1e44::numeric(50) AS vast, timetz '01:02:03+04' AS timetz,
			'int'::regtype AS regtype, B'101' AS bit FROM (` + storableTypes + `) stored) one ON i = 1 ORDER BY i)`
	var paths []string
	for _, format := range columnarFormats {
		path := filepath.Join(t.TempDir(), format)
		must(t, os.WriteFile(path, db.download(t, query, format), 0o666))
		paths = append(paths, path)
	}
	runPyArrow(t, "read_results.py", paths...)
}

func TestEveryTypeThatPyArrowWritesIsRead(t *testing.T) {
	folder := t.TempDir()
	runPyArrow(t, "write_inputs.py", folder)
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		must(t, err)
		return data
	}
	var columns []struct {
		Name, Type string
		Text       *string
	}
	must(t, json.Unmarshal(read("expected.json"), &columns))
	db := connect(t, startGateway(t, func(_ *iceberg.Options, config *engine.Config, _ *wire.Config) { config.Files = []string{folder} }).url)
	db.exec(t, "SET pggateway.threads = 1") // Several workers would give a file's record batches in any order.
	for _, name := range []string{"plain.arrows", "zstd.arrows", "plain.arrow", "lz4.feather", "common.parquet"} {
		format := "arrow"
		if name == "common.parquet" {
			format = "parquet"
		}
		db.exec(t, fmt.Sprintf("CREATE FOREIGN TABLE file () SERVER files OPTIONS (path '%s'); CREATE TABLE copied AS TABLE file LIMIT 0", name))
		db.mustUpload(t, "copied", format, read(name))
		for _, table := range []string{"file", "copied"} {
			r := db.exec(t, "TABLE "+table)
			if len(r.rows) != 3 || format == "arrow" && len(r.fields) != len(columns) {
				t.Fatalf("%s of %s has %d rows and %d columns", table, name, len(r.rows), len(r.fields))
			}
			for i, field := range r.fields {
				want := []string{columns[i].Name, columns[i].Type, null, null, null}
				if text := columns[i].Text; text != nil {
					want[2], want[4] = *text, *text
				}
				typeName := db.value(t, fmt.Sprintf("SELECT format_type(%d, %d)", field.DataTypeOID, field.TypeModifier))
				if got := []string{field.Name, typeName, r.rows[0][i], r.rows[1][i], r.rows[2][i]}; !slices.Equal(got, want) {
					t.Errorf("%s of %s has %q, want %q", table, name, got, want)
				}
			}
		}
		db.exec(t, "DROP FOREIGN TABLE file; DROP TABLE copied")
	}
	db.exec(t, "CREATE TABLE words (word text)")
	db.mustUpload(t, "words", "arrow", read("words.arrows"))
	db.expect(t, "SELECT string_agg(word, '') FROM words", "aabc")
}

// The rows fill several record batches and row groups, and their dictionaries and the layouts of their numerics vary.
func TestColumnarCopiesGiveBackTheSameRows(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE every AS SELECT i, stored.*, ARRAY[interval] AS intervals, ARRAY[1 / 8.0] AS fractions
			FROM generate_series(1, 200) i LEFT JOIN (`+storableTypes+`) stored ON i % 3 > 0;
		CREATE TABLE many WITH (partition_by = 'part') AS SELECT i % 3 AS part, nullif('word ' || i % 3 || repeat('.', i % 20), 'word 0') AS coded,
			md5(i::text) AS distinctive, nullif(i % 7, 3) = 1 AS flag, (i * (10::numeric ^ (i % 3 * 10)))::numeric(30,2) AS n,
			CASE WHEN i % 5 > 0 THEN array_fill((i % 9)::text, ARRAY[i % 4]) END AS list FROM generate_series(1, 30000) i;
		CREATE TABLE nothing AS TABLE every LIMIT 0`)
	for _, format := range columnarFormats {
		for _, table := range []string{"every", "many", "nothing"} {
			for _, settings := range []string{"SET pggateway.memory_limit = '16MB'", "SET pggateway.batch_size = 77"} {
				db.exec(t, settings)
				data := db.download(t, table, format)
				db.exec(t, "RESET ALL; CREATE TABLE copied AS TABLE "+table+" LIMIT 0")
				db.mustUpload(t, "copied", format, data)
				if problem := difference(db.exec(t, "TABLE copied"), db.exec(t, "TABLE "+table), false); problem != "" {
					t.Errorf("%s as %s: %s", table, format, problem)
				}
				db.exec(t, "DROP TABLE copied")
			}
		}
	}
}

func TestWhatAColumnarFormatCannotHoldIsRefused(t *testing.T) {
	db := connect(t, startGateway(t).url)
	refused := func(format, value, code string) {
		t.Helper()
		var data bytes.Buffer
		_, err := db.CopyTo(t.Context(), &data, fmt.Sprintf("COPY (SELECT %s AS culprit) TO STDOUT (FORMAT %s)", value, format))
		if err == nil || asPgError(err).Code != code || !strings.Contains(err.Error(), `"culprit"`) {
			t.Errorf("%s as %s gave %v, want SQLSTATE %s", value, format, err, code)
		}
	}
	for _, format := range columnarFormats {
		for _, value := range []string{"date 'infinity'", "ARRAY[timestamp '-infinity']", "ROW(time '24:00')", "'NaN'::numeric(5,2)"} {
			refused(format, value, "22003")
		}
		refused(format, "(6e37::numeric(38) + 6e37::numeric(38))", "22003")
		refused(format, "ARRAY[[1], [2]]", "0A000")
		refused(format, "'[0:0]={1}'::int[]", "0A000")
		db.fails(t, "42601", "COPY (SELECT 1) TO STDOUT (HEADER, FORMAT "+format+")")
	}
	refused("arrow", "interval 'infinity'", "22003")
	refused("arrow", "interval '3000000 hours'", "22003")
	refused("parquet", "1 AS culprit, 2", "42701")

	// A query that fails after some record batches must not leave a stream that reads as a whole one.
	var data bytes.Buffer
	_, err := db.CopyTo(t.Context(), &data, "COPY (SELECT 1 / (200000 - i) FROM generate_series(1, 200000) i) TO STDOUT (FORMAT arrow)")
	if err == nil {
		t.Fatal("the division by zero did not fail")
	}
	stream, err := ipc.NewReader(&data)
	must(t, err)
	batches := 0
	for stream.Next() {
		batches++
	}
	if batches == 0 || stream.Err() == nil {
		t.Errorf("the stream gave %d record batches, and then %v", batches, stream.Err())
	}
}

func TestColumnarUploadsMatchAndConvertColumns(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2), (3);
		CREATE TABLE t (id int PRIMARY KEY REFERENCES parent, name varchar(3) DEFAULT 'new', price numeric(4,1) CHECK (price > 0), sizes int2[])`)
	for _, format := range columnarFormats {
		for _, c := range []struct{ target, values, want string }{
			{"t", "1::bigint, 'a' AS b, 2 AS c, ARRAY[3::bigint] AS d", "1|a|2.0|{3}"},
			{"t", `NULL::int[] AS sizes, 1.5::float8 AS "Price", 'a' AS name, 1 AS id`, "1|a|1.5|"},
			{"t (price, id)", "1.5 AS a, 2 AS b", "2|new|1.5|"},
			{"t (id, price)", "1 AS price, 2 AS other", "22P04"},
			{"t", "1 AS id", "22P04"},
			{"t (id)", "3000000000", "22003"},
			{"t (id)", "NULL::int", "23502"},
			{"t (name)", "'a'", "23502"},
			{"t (id)", "9", "23503"},
			{"t (id)", "unnest(ARRAY[1, 1])", "23505"},
			{"t (id)", "ARRAY[1]", "42804"},
			{"t (id, price)", "1 AS a, -1", "23514"},
			{"t (id, price)", "1 AS a, 1.25", "22003"},
			{"t (id, name)", "1 AS a, 'long'", "22001"},
			{"t (id, name)", `1 AS a, '\xff'::bytea`, "22021"},
			{"t (id, sizes)", "1 AS a, ARRAY[70000]", "22003"},
		} {
			failure := db.upload(t, c.target, format, db.download(t, "(SELECT "+c.values+")", format))
			got := failure.Code + db.value(t, "SELECT coalesce(string_agg(format('%s|%s|%s|%s', id, name, price, sizes), ';'), '') FROM t")
			if got != c.want {
				t.Errorf("%s as %s into %s gave %s %s, want %s", c.values, format, c.target, got, failure.Message, c.want)
			}
			db.exec(t, "DELETE FROM t")
		}
		db.exec(t, "CREATE TEMPORARY TABLE scratch (n numeric)")
		db.mustUpload(t, "scratch", format, db.download(t, "(SELECT 1 / 3.0)", format))
		db.expect(t, "TABLE scratch", "0.33333333333333333333")
		db.exec(t, "DROP TABLE scratch")
	}
}

// streamOf returns an Arrow stream of one column, whose values are given in JSON.
func streamOf(t *testing.T, arrowType arrow.DataType, values string) []byte {
	column, _, err := array.FromJSON(memory.DefaultAllocator, arrowType, strings.NewReader(values))
	must(t, err)
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrowType, Nullable: true}}, nil)
	var data bytes.Buffer
	stream := ipc.NewWriter(&data, ipc.WithSchema(schema))
	must(t, stream.Write(array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))))
	must(t, stream.Close())
	return data.Bytes()
}

func TestBadColumnarUploadsLeaveNothing(t *testing.T) {
	db := connect(t, startGateway(t).url)
	for _, c := range []struct {
		column       string
		arrowType    arrow.DataType
		values, code string
	}{
		{"timestamp", &arrow.TimestampType{Unit: arrow.Nanosecond}, "[1000, 1001]", "22008"},
		{"timestamp", &arrow.TimestampType{Unit: arrow.Second}, "[0, 9000000000000000]", "22008"},
		{"timestamp[]", arrow.ListOf(&arrow.TimestampType{Unit: arrow.Nanosecond}), "[[0, 0, 0], [1]]", "22008"},
		{"time", arrow.FixedWidthTypes.Time64ns, "[0, 1]", "22008"},
		{"date", arrow.FixedWidthTypes.Date32, "[0, 2147483647]", "22008"},
		{"interval", arrow.FixedWidthTypes.Duration_ns, "[0, 1]", "22008"},
		{"text", arrow.BinaryTypes.String, `["a", "\u0000"]`, "22021"},
		{"jsonb", arrow.BinaryTypes.String, `["1", "NA"]`, "22P02"},
		{"jsonb", arrow.ListOf(arrow.ListOf(arrow.BinaryTypes.String)), `[[], [["\u0000"]]]`, "22P05"},
		{"real", arrow.PrimitiveTypes.Float64, "[0.1, 0.123456789012]", "22000"},
	} {
		db.exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (v "+c.column+")")
		failure := db.upload(t, "t", "arrow", streamOf(t, c.arrowType, c.values))
		if failure.Code != c.code || !strings.Contains(failure.Message, `row 2, column "v"`) || strings.Contains(failure.Hint, "--") {
			t.Errorf("%s into %s gave %s %s (%s)", c.values, c.column, failure.Code, failure.Message, failure.Hint)
		}
		db.expect(t, "SELECT count(*) FROM t", "0")
	}
	for _, format := range columnarFormats {
		whole := db.download(t, "(SELECT i::real FROM generate_series(1, 200000) i)", format)
		for name, data := range map[string][]byte{
			"no data": nil, "text": []byte("1,2,3,4,5,6,7,8\n"), "half": whole[:len(whole)/2], "extra bytes": append(whole, "more"...),
		} {
			if failure := db.upload(t, "t", format, data); failure.Code != "22P04" {
				t.Errorf("%s as %s gave %s %s", name, format, failure.Code, failure.Message)
			}
		}
	}
	db.exec(t, "SET pggateway.memory_limit = '2MB'")
	if failure := db.upload(
		t,
		"t",
		"arrow",
		streamOf(t, arrow.PrimitiveTypes.Float32, "["+strings.Repeat("1,", 1<<20)+"1]"),
	); failure.Code != "53200" {
		t.Errorf("a record batch larger than the memory limit gave %s %s", failure.Code, failure.Message)
	}
	db.expect(t, "SELECT count(*) FROM t", "0")
}

// canceling cancels a connection's statement when the first data arrives.
type canceling struct {
	t    *testing.T
	db   database
	once sync.Once
}

func (c *canceling) Write(p []byte) (int, error) {
	c.once.Do(func() { must(c.t, c.db.CancelRequest(c.t.Context())) })
	return len(p), nil
}

// The query has no end, so its rows must leave while it runs.
func TestAColumnarDownloadStreamsUntilItIsCanceled(t *testing.T) {
	db := connect(t, startGateway(t).url+"&pggateway.memory_limit=4MB")
	for _, format := range columnarFormats {
		_, err := db.CopyTo(t.Context(), &canceling{t: t, db: db}, "COPY (SELECT generate_series(1, 1e15::bigint)) TO STDOUT (FORMAT "+format+")")
		if err == nil || asPgError(err).Code != "57014" {
			t.Errorf("%s gave %v", format, err)
		}
	}
}
