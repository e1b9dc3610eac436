package main

import (
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestColumnarOutputIsImportedUnchanged(t *testing.T) {
	const sql = "SELECT i, i::text AS s, ARRAY[i / 2.0]::numeric(9,1)[] AS halves FROM generate_series(1, 5000) i"
	for _, format := range []string{"arrow", "parquet"} {
		warehouse := t.TempDir()
		query := []string{"query", "--warehouse", warehouse, "--format", format}
		data := succeed(t, append(query, "SET timezone = 'UTC'; "+sql)...)
		if _, report, status := invoke(data, "import", "--warehouse", warehouse, "--table", "t", "-"); status != 0 {
			t.Fatal(report)
		}
		if got := rows(t, warehouse, "SELECT * FROM t ORDER BY i"); got != rows(t, warehouse, sql) {
			t.Errorf("%s gave %.100s", format, got)
		}
		fail(t, "holds one result", append(query, "SELECT 1; SELECT 2")...)

		// The rows of a failed query must not pass for all of them.
		data, _, _ = invoke("", append(query, sql+"; SELECT 1 / 0")...)
		fail(t, "ERROR", "import", "--warehouse", warehouse, "--table", "t", tempFile(t, "part."+format, data))
	}
}

func TestAnArrowStreamWithNoEndMarkerGetsANotice(t *testing.T) {
	const markerBytes = 8
	data := succeed(t, "query", "--warehouse", t.TempDir(), "--format", "arrow", "SELECT 1 AS n")
	out, report, _ := invoke(data[:len(data)-markerBytes], "import", "--warehouse", t.TempDir(), "--table", "t", "-")
	if !strings.Contains(out, "Imported 1 rows") || !strings.Contains(report, "no end marker") {
		t.Errorf("import gave %q and %q", out, report)
	}
}

func TestNanosecondsSurviveImportAndCopy(t *testing.T) {
	nanos := &arrow.TimestampType{Unit: arrow.Nanosecond}
	for format, file := range map[string]func(*testing.T, arrow.DataType, string) string{"arrow": arrowFile, "parquet": parquetFile} {
		warehouse := t.TempDir()
		load := []string{"import", "--warehouse", warehouse, "--table", "t"}
		first := file(t, nanos, `"2024-01-02T00:00:00.000000001"`)
		fail(t, "format-version=3", append(load, first)...)
		succeed(t, append(load, "--property", "format-version=3", first)...)
		for _, path := range []string{
			file(t, nanos, `"2024-01-02T00:00:00.000000002"`),
			file(t, &arrow.TimestampType{Unit: arrow.Millisecond}, `"2024-01-02T00:00:00"`),
			file(t, arrow.BinaryTypes.String, `"2024-01-02 00:00:00"`),
		} {
			data, err := os.ReadFile(path)
			must(t, err)
			if _, report, status := invoke(string(data), "query", "--warehouse", warehouse, "COPY t FROM STDIN (FORMAT "+format+")"); status != 0 {
				t.Fatal(report)
			}
		}
		if got := rows(t, warehouse, "SELECT count(DISTINCT x), min(x), max(x) FROM t"); got != "3,2024-01-02 00:00:00,2024-01-02 00:00:00" {
			t.Errorf("%s gave %s", format, got)
		}
	}
}
