package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func filesUnder(t testing.TB, folder string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "catalog.db") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestWhatIcebergCannotHoldIsRefused(t *testing.T) {
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, "CREATE TABLE t (i int, d date, n numeric(5,2)) WITH (partition_by = 'i')")
	before := len(filesUnder(t, warehouse))
	for sql, code := range map[string]string{
		"CREATE TABLE u (x timetz)":                                           "0A000",
		"CREATE TABLE u (x numeric(39))":                                      "0A000",
		"CREATE TABLE u (x int, EXCLUDE (x WITH =))":                          "0A000",
		"CREATE TABLE u (x int) WITH (partition_by = 'day(x)')":               "22023",
		"CREATE TABLE u (x int) WITH (partition_by = 'bucket(0, x)')":         "22023",
		"CREATE TABLE u (x int) WITH (sort_by = 'y')":                         "42703",
		`CREATE TABLE u (x int) WITH ("write.target-file-size-bytes" = -1)`:   "22023",
		`CREATE TABLE u (x int) WITH ("write.data.path" = '/tmp/outside')`:    "42501",
		`ALTER TABLE t SET ("write.metadata.path" = '../outside')`:            "42501",
		`ALTER TABLE t SET ("s3.endpoint" = 'http://127.0.0.1:1')`:            "42501",
		"ALTER TABLE t ALTER n TYPE numeric(9,3)":                             "0A000",
		"ALTER TABLE t DROP COLUMN i":                                         "2BP01",
		"INSERT INTO t VALUES (1, '2024-01-01', 1), (2, 'infinity', 1)":       "22003",
		"INSERT INTO t VALUES (1, NULL, 'NaN')":                               "22003",
		"INSERT INTO t SELECT 1 / (9999 - i) FROM generate_series(1, 9999) i": "22012",
		"DELETE FROM t$files":                                                 "42809",
	} {
		db.fails(t, code, sql)
	}
	db.exec(t, "BEGIN; INSERT INTO t VALUES (1); CREATE TABLE u AS TABLE t; ROLLBACK")
	if after := len(filesUnder(t, warehouse)); after != before {
		t.Errorf("failed and rolled back statements left %d files", after-before)
	}
	db.exec(
		t,
		`CREATE SCHEMA ".."; CREATE TABLE ".."."../../x" ("a b/c" text) WITH (partition_by = '"a b/c"'); INSERT INTO ".."."../../x" VALUES ('../../..')`,
	)
	db.expect(t, fmt.Sprintf(`SELECT _file LIKE 'file://%s/%%' AND _file NOT LIKE '%%/../%%', * FROM ".."."../../x"`, warehouse), "t|../../..")
}

func TestACorruptOrMissingFileFailsOnlyItsQuery(t *testing.T) {
	warehouse := t.TempDir()
	connect(
		t,
		startGateway(t, inWarehouse(warehouse)).url,
	).exec(t, `CREATE TABLE t WITH ("pggateway.auto-analyze" = false) AS SELECT i, md5(i::text) FROM generate_series(1, 999) i;
		CREATE TABLE sound AS SELECT 1 AS i`)
	for _, path := range filesUnder(t, filepath.Join(warehouse, "public", "t")) {
		whole, err := os.ReadFile(path)
		must(t, err)
		for damage, contents := range map[string][]byte{"missing": nil, "cut": whole[:len(whole)-len(whole)/9], "overwritten": make([]byte, len(whole))} {
			must(t, os.Remove(path))
			if contents != nil {
				must(t, os.WriteFile(path, contents, 0o666))
			}
			db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
			if r := db.run(
				"SELECT max(md5 || i) FROM t",
			); r.err == nil || r.err.Code == "XX000" ||
				!strings.Contains(r.err.Message, filepath.Base(path)) {
				t.Errorf("with %s %s, got %s", path, damage, r.outcome())
			}
			db.expect(t, "TABLE sound", "1")
			must(t, os.WriteFile(path, whole, 0o666))
			db.expect(t, "SELECT count(md5 || i) FROM t", "999")
		}
	}
}

func TestTimeTravel(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t AS SELECT 1 AS a")
	first := db.value(t, "SELECT snapshot_id FROM t$snapshots")
	then := db.value(t, "SELECT committed_at FROM t$snapshots")
	time.Sleep(2 * time.Millisecond)
	db.exec(t, "ALTER TABLE t RENAME a TO b; UPDATE t SET b = 2")
	db.expect(t, fmt.Sprintf(`SELECT x.a, y.a, z.b FROM "t@%s" x, "t@%s" y, "t@main" z`, first, then), "1|1|2")
	db.expect(t, fmt.Sprintf(`SELECT count(*) FROM "t@%s$files"`, first), "1")
	db.fails(t, "42P01", `TABLE "t@2001-01-01"`)
	db.fails(t, "42809", fmt.Sprintf(`DELETE FROM "t@%s"`, first))
}

func TestClusterSortsCompactsAndKeepsRowIDs(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE t (id int, x int, y int) WITH ("format-version" = 3, "write.delete.mode" = 'merge-on-read')`)
	for part := range 4 {
		db.exec(t, fmt.Sprintf("INSERT INTO t SELECT i, i * 7919 %% 1009, i * 104729::int8 %% 997 FROM generate_series(%d, 39999, 4) i", part))
	}
	db.exec(t, "DELETE FROM t WHERE id % 10 = 0; DELETE FROM t WHERE id % 10 = 2; UPDATE t SET x = 0 WHERE id = 7")
	db.exec(t, "CREATE TABLE before AS SELECT _row_id AS row_id, * FROM t")
	db.expect(t, "SELECT count(DISTINCT row_id), max(row_id) FROM before", "32000|39999")
	filesRead := func(filter string) float64 {
		plan := db.profiled(t, "SELECT * FROM t WHERE "+filter)
		return float64(plan.total("DATA_FILES_READ")) / float64(plan.total("DATA_FILES_TOTAL"))
	}
	db.exec(t, `ALTER TABLE t SET (sort_by = 'x', "write.target-file-size-bytes" = 8000); CLUSTER t`)
	db.expect(t, "SELECT count(*) FILTER (WHERE content > 0), count(*) > 8, max(file_size_in_bytes) < 16000 FROM t$files", "0|t|t")
	if filesRead("x = 500") > 0.25 || filesRead("y = 500") < 0.9 {
		t.Errorf("sorted by x, a look-up reads %.2f of the files by x and %.2f by y", filesRead("x = 500"), filesRead("y = 500"))
	}
	db.exec(t, "ALTER TABLE t SET (sort_by = 'zorder(x, y)'); CLUSTER t")
	if filesRead("x = 300") > 0.6 || filesRead("y = 300") > 0.6 {
		t.Errorf("in Z-order, a look-up reads %.2f of the files by x and %.2f by y", filesRead("x = 300"), filesRead("y = 300"))
	}
	db.expectSameRows(t, "(SELECT _row_id AS row_id, * FROM t) AS after", "before")
}

func TestWritingManyPartitionsInLittleMemory(t *testing.T) {
	db := connect(t, startGateway(t).url+"&pggateway.memory_limit=4MB")
	db.exec(
		t,
		`CREATE TABLE t WITH (partition_by = 'p', sort_by = 's DESC') AS SELECT i % 200 AS p, md5(i::text) AS s FROM generate_series(1, 200000) i`,
	)
	db.expect(t, "SELECT count(*), min(record_count), max(record_count) FROM t$files", "200|1000|1000")
	db.exec(t, "RESET pggateway.memory_limit; SET pggateway.memory_limit = '256MB'")
	db.expect(t, "SELECT count(*) FROM (SELECT s, lag(s) OVER (PARTITION BY _file ORDER BY _pos) AS above FROM t) AS x WHERE above < s", "0")
}

func TestEstimates(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE t WITH (partition_by = 'kind', "pggateway.auto-analyze" = false) AS
		SELECT floor(ln(i))::int AS kind, i, (i::int8 * 7919 % 1000) ^ 3 / 1e6 + 100 * floor(ln(i)) AS skewed, 'v' || i::int8 * i % 1013 AS word FROM generate_series(1, 300000) i`)
	qError := func(filter string) float64 {
		var actual float64
		_, err := fmt.Sscan(db.value(t, "SELECT count(*) FROM t WHERE "+filter), &actual)
		must(t, err)
		ratio := float64(db.profiled(t, "SELECT * FROM t WHERE "+filter).ofType("Iceberg Scan")[0].Rows) / actual
		return max(ratio, 1/ratio)
	}
	for _, source := range []string{`"partition statistics"`, `"partition statistics file"`} {
		for _, filter := range []string{"kind = 2", "kind IN (5, 12)", "kind > 10 OR kind < 3"} {
			if q, plan := qError(
				filter,
			), db.value(
				t,
				"EXPLAIN (FORMAT JSON) SELECT * FROM t WHERE "+filter,
			); q != 1 ||
				!strings.Contains(plan, source) {
				t.Errorf("%s has a q-error of %.2f, or is not from %s: %s", filter, q, source, plan)
			}
		}
		db.exec(t, "ANALYZE t")
	}
	for round := range 2 {
		for _, filter := range []string{"kind = 11 AND skewed < 1200", "kind = 8 AND skewed > 1300", "word LIKE 'v1%'", "kind > 9 AND word = 'v1'", "i BETWEEN 5000 AND 90000"} {
			if q := qError(filter); q > 1.4 {
				t.Errorf("after ANALYZE and %d appends, %s has a q-error of %.2f", round, filter, q)
			}
		}
		db.exec(t, "INSERT INTO t SELECT * FROM t WHERE i % 3 = 0")
	}
}

func TestABatchOfInsertsSharesItsFiles(t *testing.T) {
	warehouse := t.TempDir()
	g := startGateway(t, inWarehouse(warehouse))
	db := connect(t, g.url)
	other := connect(t, g.url)
	db.exec(t, `CREATE TABLE t (i int) WITH (partition_by = 'bucket(2, i)', "pggateway.auto-analyze" = false)`)
	db.exec(t, "BEGIN; INSERT INTO t VALUES (0); SAVEPOINT early; INSERT INTO t VALUES (-1); INSERT INTO t VALUES (-2); ROLLBACK TO early")
	for i := range 50 {
		db.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d)", i+1))
	}
	db.exec(t, "INSERT INTO t SELECT i + 51 FROM t")
	other.exec(t, "INSERT INTO t VALUES (102)")
	db.exec(t, "COMMIT")
	other.expect(
		t,
		"SELECT count(*), count(DISTINCT i), min(i), (SELECT count(*) FROM t$files), (SELECT count(*) FROM t$snapshots) FROM t",
		"103|103|0|3|2",
	)
	if files := filesUnder(t, warehouse); len(files) != 3+2+2+3 {
		t.Errorf("want 3 data files, 2 manifests, 2 lists and 3 metadata files, have %q", files)
	}
}
