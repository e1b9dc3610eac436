package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/testenv"
)

// objectRig is an S3 server that the commands reach through their variables, and an empty warehouse.
type objectRig struct {
	store     storage.Store
	warehouse string
}

func (r objectRig) put(t *testing.T, key, contents string) {
	t.Helper()
	must(t, r.store.WriteFile(t.Context(), "s3://lake/"+key, []byte(contents)))
}

func (r objectRig) export(t *testing.T, format, sql string) string {
	t.Helper()
	return succeed(t, "query", "--warehouse", r.warehouse, "--format", format, sql)
}

func TestFilesInAnObjectStore(t *testing.T) {
	s3 := testenv.StartS3(t)
	properties := s3.Properties(s3.Endpoint)
	for key, value := range properties {
		t.Setenv(propertyPrefix+strings.ToUpper(strings.NewReplacer(".", "__", "-", "_").Replace(key)), value)
	}
	r := objectRig{store: iceberg.NewStore(properties), warehouse: filepath.Join(t.TempDir(), "warehouse")}
	for day := 1; day <= 40; day++ {
		r.put(t, fmt.Sprintf("in/daily/day=%d/part.csv", day), fmt.Sprintf("n\n%d\n", day))
	}
	r.put(t, "in/daily/_SUCCESS", "done")
	r.put(t, "in/daily/_temporary/0/part.csv", "n\n1000\n")
	r.put(t, "in/daily-old/day=0/part.csv", "n\n1000\n")
	r.put(t, "inside/secret.csv", "n\n1000\n")
	// Each of these takes several requests.
	const large = "SELECT i AS n, md5(i::text) AS note FROM generate_series(1, 200000) i"
	for format, key := range map[string]string{"csv": "large.csv", "parquet": "unnamed", "arrow": "large.arrow", "json": "large.json"} {
		r.put(t, "in/"+key, r.export(t, format, large))
	}
	t.Run("import", func(t *testing.T) { importObjects(t, r) })
	t.Run("foreign tables", func(t *testing.T) { queryObjects(t, r) })
	t.Run("a replaced object", func(t *testing.T) { readReplacedObject(t, r) })
}

// objectSums has the count and the sum of the column n under each path.
var objectSums = map[string]string{
	"in/daily":                "40,820",
	"in/daily/":               "40,820",
	"in/daily/day=7":          "1,7",
	"in/daily/day=7/part.csv": "1,7",
	"in/daily/day=?":          "9,45",
	"in/d*y/*=1?/*.csv":       "10,145",
	"in/large.csv":            "200000,20000100000",
	"in/large.json":           "200000,20000100000",
	"in/large.arrow":          "200000,20000100000",
	"in/unnamed":              "200000,20000100000",
}

func importObjects(t *testing.T, r objectRig) {
	for path, want := range objectSums {
		table := `"` + path + `"`
		succeed(t, "import", "--warehouse", r.warehouse, "--table", table, "s3://lake/"+path)
		if got := rows(t, r.warehouse, "SELECT count(*), sum(n) FROM "+table); got != want {
			t.Errorf("%s has %s, want %s", path, got, want)
		}
	}
	if got := rows(t, r.warehouse, `SELECT count(*) FROM "in/daily" WHERE day = n`); got != "40" {
		t.Errorf("%s rows have their folder's value", got)
	}
	succeed(t, "import", "--warehouse", r.warehouse, "--replace", "--table", `"in/daily"`, "s3a://lake/in/daily/day=7")
	fail(
		t,
		`could not read "s3://lake/in/dai"`,
		"import",
		"--warehouse",
		r.warehouse,
		"--replace",
		"--table",
		`"in/daily"`,
		"s3://lake/in/dai",
	)
	if got := rows(t, r.warehouse, `SELECT n, (SELECT count(*) FROM "in/daily$snapshots") FROM "in/daily"`); got != "7,2" {
		t.Errorf("after a replacement, the rows and the count of snapshots are %s", got)
	}
}

func queryObjects(t *testing.T, r objectRig) {
	t.Setenv("PGGATEWAY_FILES", t.TempDir()+":s3://lake/in")
	create := func(path string) string {
		return "DROP FOREIGN TABLE IF EXISTS f; CREATE FOREIGN TABLE f () SERVER files OPTIONS (path '" + path + "')"
	}
	for path, want := range objectSums {
		for _, spelling := range []string{"s3://lake/" + path, strings.TrimPrefix(path, "in/")} {
			r.export(t, "csv", create(spelling))
			if got := rows(t, r.warehouse, "SELECT count(*), sum(n) FROM f"); got != want {
				t.Errorf("%s has %s, want %s", spelling, got, want)
			}
		}
	}
	r.export(t, "csv", create("daily"))
	for _, n := range []string{"2", "3"} {
		r.put(t, "in/daily/day=1/part.csv", "n\n"+n+"\n")
		if got := rows(t, r.warehouse, "SELECT n FROM f WHERE day = 1"); got != n {
			t.Errorf("a file that was replaced by one of the same size gave %s, want %s", got, n)
		}
	}
	for _, path := range []string{"s3://lake/inside/secret.csv", "s3://lake/in/../inside", "s3://lake/in*/secret.csv", "s3://lake"} {
		fail(t, "not in a folder that the server may read", "query", "--warehouse", r.warehouse, create(path))
	}
}

func readReplacedObject(t *testing.T, r objectRig) {
	const size = 3 << 20
	r.put(t, "changing", strings.Repeat("a", size))
	listed, err := r.store.ListPrefix(t.Context(), "s3://lake/changing")
	must(t, err)
	contents := r.store.OpenListed(t.Context(), listed[0]).ReadAhead(t.Context(), size)
	reader := io.NewSectionReader(contents, 0, size)
	_, err = reader.Read(make([]byte, 10))
	must(t, err)
	r.put(t, "changing", strings.Repeat("b", size))
	if _, err := io.ReadAll(reader); err == nil || !strings.Contains(err.Error(), "replaced while it was being read") {
		t.Errorf("reading on gave %v", err)
	}
	must(t, contents.Close())
}
