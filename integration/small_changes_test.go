package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var changeSeeds = flag.Int("change-seeds", 1, "how many random series of small changes to make to each kind of table")

const copyOnWrite = `"write.delete.mode" = 'copy-on-write', "write.update.mode" = 'copy-on-write'`

// withUncachedPool makes a pool's use that of queries and transactions alone.
func withUncachedPool(pool *memory.Pool) option {
	return func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		tables.Caches = storage.Caches{}
		sessions.Memory = pool
	}
}

// smallChanges draws the statements of long transactions on the table t.
type smallChanges struct {
	*rand.Rand
	lastID, columns, savepoints int
}

func (c *smallChanges) next() string {
	id := c.IntN(c.lastID + 1)
	switch choice := c.IntN(100); {
	case choice < 35:
		c.lastID++
		return fmt.Sprintf("INSERT INTO t (id, k, v) VALUES (%d, %d, 'new')", c.lastID, c.IntN(3))
	case choice < 38:
		// The larger of these are too large to hold in a small memory.
		first := c.lastID + 1
		c.lastID += []int{5, 40, 3000}[c.IntN(3)]
		return fmt.Sprintf("INSERT INTO t (id, k, v) SELECT i, i %% 3, md5(i::text) FROM generate_series(%d, %d) i", first, c.lastID)
	case choice < 50:
		return fmt.Sprintf("UPDATE t SET k = (k + 1) %% 3, v = v || '+' WHERE id = %d", id)
	case choice < 60:
		return fmt.Sprintf("UPDATE t SET v = v || '*' WHERE id > %d", c.lastID-c.IntN(6))
	case choice < 68:
		return fmt.Sprintf("DELETE FROM t WHERE id = %d", c.lastID-c.IntN(20))
	case choice < 71:
		return fmt.Sprintf("DELETE FROM t WHERE id BETWEEN %d AND %d", id, id+c.IntN(5000))
	case choice < 76:
		c.savepoints++
		return fmt.Sprintf("SAVEPOINT s%d", c.savepoints)
	case choice < 80 && c.savepoints > 0:
		c.savepoints = max(c.savepoints-c.IntN(2), 1)
		return fmt.Sprintf("ROLLBACK TO s%d", c.savepoints)
	case choice == 80:
		c.columns++
		return fmt.Sprintf("ALTER TABLE t ADD c%d int%s", c.columns, []string{"", " DEFAULT 7"}[c.IntN(2)])
	case choice == 81:
		return []string{"ANALYZE t", "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO t", "TRUNCATE t"}[c.IntN(3)]
	case choice < 85:
		return fmt.Sprintf("INSERT INTO t (id, k, v) VALUES (%d, 0, %s)", id, []string{"NULL", "'again'"}[c.IntN(2)])
	case choice < 90:
		return "SELECT count(*), min(id), max(id) FROM t"
	case choice < 95:
		return fmt.Sprintf("SELECT * FROM t WHERE k = %d ORDER BY id DESC, v LIMIT 5", c.IntN(3))
	}
	return "SELECT k, count(*), sum(id), sum(length(v)) FROM t GROUP BY k"
}

// TestSmallChangesAgreeWithPostgreSQL runs long transactions on tables of each kind, with memory enough to hold their
// changes and without. Compactions come between them, and PyIceberg reads the results.
func TestSmallChangesAgreeWithPostgreSQL(t *testing.T) {
	postgres := connect(t, testenv.Postgres(t, "fsync=off"))
	warehouse := t.TempDir()
	folder := t.TempDir()
	g, maintain := startMaintained(t, warehouse, readingFiles(folder))
	kinds := []string{
		`"format-version" = 1`,
		`"format-version" = 2`,
		`"format-version" = 3`,
		`partition_by = 'k', sort_by = 'id DESC'`,
		`partition_by = 'k', "format-version" = 3, ` + copyOnWrite,
		`"write.update.mode" = 'copy-on-write', "write.target-file-size-bytes" = 20000`,
	}
	db := connect(t, g.url)
	copies := []string{warehouse}
	for i := range len(kinds) * 2 * *changeSeeds {
		kind := kinds[i%len(kinds)]
		db.exec(t, "SET pggateway.memory_limit = "+[]string{"'1GB'", "'3MB'"}[i/len(kinds)%2])
		definition := "CREATE TABLE t (id int " + []string{"", "PRIMARY KEY"}[i%5%2] + ", k int, v text NOT NULL)"
		db.exec(t, definition+" WITH ("+kind+")")
		postgres.exec(t, "DROP TABLE IF EXISTS t; "+definition)
		changes := &smallChanges{Rand: seededBy(kind, i)}
		for range 4 {
			compareTransaction(t, db, postgres, changes)
			maintain()
			if found := difference(db.run("TABLE t"), postgres.run("TABLE t"), false); found != "" {
				t.Fatalf("series %d, with %s: %s", i, kind, found)
			}
		}
		expectNoStrayFiles(t, db, "t")
		db.exec(t, fmt.Sprintf("ALTER TABLE t RENAME TO t%d", i))
		copies = append(copies, fmt.Sprintf("public.t%d", i), "true", filepath.Join(folder, fmt.Sprintf("t%d.parquet", i)))
	}
	pyIceberg(t, "copy_table.py", copies...)
	db.exec(t, "SET pggateway.memory_limit = '1GB'")
	for i := range len(copies) / 3 {
		db.exec(t, fmt.Sprintf("CREATE FOREIGN TABLE copy%d () SERVER files OPTIONS (path 't%[1]d.parquet')", i))
		db.expectSameRows(t, fmt.Sprintf("(SELECT id, k, v FROM t%d) t", i), fmt.Sprintf("(SELECT id, k, v FROM copy%d) t", i))
	}
}

func compareTransaction(t *testing.T, db, postgres database, changes *smallChanges) {
	t.Helper()
	var log []string
	compare := func(sql string) (failed bool) {
		log = append(log, sql)
		got := db.run(sql)
		if found := difference(got, postgres.run(sql), false); found != "" {
			t.Fatalf("%s, after\n%s", found, strings.Join(log, "\n"))
		}
		return got.err != nil
	}
	changes.savepoints = 0
	compare("BEGIN")
	for range 80 {
		if compare("SAVEPOINT guard; " + changes.next()) {
			compare("ROLLBACK TO guard")
		}
	}
	compare([]string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[changes.IntN(4)])
}

// expectNoStrayFiles checks that each file in a table's data folder belongs to one of its snapshots.
func expectNoStrayFiles(t *testing.T, db database, table string) {
	t.Helper()
	named := map[string]bool{}
	for _, snapshot := range db.exec(t, "SELECT snapshot_id FROM "+table+"$snapshots").rows {
		for _, file := range db.exec(t, fmt.Sprintf(`SELECT file_path FROM "%s@%s$files"`, table, snapshot[0])).rows {
			named[strings.TrimPrefix(file[0], "file://")] = true
		}
	}
	location := strings.TrimPrefix(db.value(t, "SELECT value FROM "+table+"$properties WHERE key = 'location'"), "file://")
	stray := slices.DeleteFunc(filesUnder(t, location), func(path string) bool { return named[path] || strings.Contains(path, "/metadata/") })
	if len(stray) > 0 {
		t.Errorf("no snapshot has the files %q", stray)
	}
}

func TestATransactionStoresNothingUntilItCommits(t *testing.T) {
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, "CREATE TABLE t (id int PRIMARY KEY, n numeric, list int[]); INSERT INTO t SELECT generate_series(1, 100), 0")
	before := filesUnder(t, warehouse)
	db.exec(t, "BEGIN")
	for i := range 200 {
		db.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d, 0); UPDATE t SET n = n + 1 WHERE id = %d", 101+i, 1+i%50))
	}
	_, err := db.CopyFrom(context.Background(), strings.NewReader("1000\t5\t{1}\n"), "COPY t FROM STDIN")
	must(t, err)
	db.exec(t, "SAVEPOINT s")
	for code, row := range map[string]string{"23505": "(1000)", "23502": "(NULL)", "22003": "(0, 1e30)", "0A000": "(0, 0, '{{1}}')"} {
		db.fails(t, code, "INSERT INTO t VALUES "+row)
		db.exec(t, "ROLLBACK TO s")
	}
	db.expect(t, "SELECT count(*), sum(n) FROM t", "301|205")
	expectFiles(t, warehouse, before...)
	db.exec(t, "COMMIT")
	db.expect(t, "SELECT count(*), sum(n), (SELECT count(*) FROM t$snapshots) FROM t", "301|205|2")
	db.expect(t, "SELECT content, record_count FROM t$files ORDER BY 1, 2", "0|100;0|251;1|50")
}

func TestATransactionsMemoryIsCounted(t *testing.T) {
	pool := memory.NewPool(48 << 20)
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse), withUncachedPool(pool)).url)
	db.exec(t, "CREATE TABLE t (v text)")
	const insert = "INSERT INTO t SELECT md5(random()::text) FROM generate_series(1, 5000)"
	stored := func() int { return len(filesUnder(t, warehouse)) - 1 }

	db.exec(t, "BEGIN; "+insert)
	if pool.Used() < 5000*16 || stored() > 0 {
		t.Errorf("held rows take %d bytes of the pool, and %d files", pool.Used(), stored())
	}
	for range 30 {
		db.exec(t, insert)
	}
	if stored() == 0 {
		t.Error("rows that outgrew their share of the memory were not stored")
	}
	db.exec(t, "ROLLBACK")
	if pool.Used() != 0 || stored() > 0 {
		t.Errorf("a rollback leaves %d bytes, and %d files", pool.Used(), stored())
	}

	taken := pool.Limit() - 4096
	pool.TryReserve(taken)
	db.exec(t, "BEGIN; INSERT INTO t VALUES ('a')")
	pool.Release(taken)
	if stored() == 0 {
		t.Error("a row was held although memory was short")
	}

	var failure result
	for i := 0; i < 5000 && failure.err == nil; i++ {
		failure = db.run("SAVEPOINT kept; INSERT INTO t VALUES ('b')")
	}
	if failure.err == nil || failure.err.Code != "53200" {
		t.Errorf("savepoints without end gave %s", failure.outcome())
	}
	db.exec(t, "ROLLBACK; BEGIN")
	for range 2000 {
		db.exec(t, "SAVEPOINT brief; INSERT INTO t VALUES ('b'); RELEASE brief")
	}
	db.exec(t, "COMMIT")
	db.expect(t, "SELECT count(*) FROM t", "2000")
}

func TestChangesToDifferentRowsOfAFileBothCommit(t *testing.T) {
	// ANALYZE stores the change that the transaction holds, which then meets the other's commit as files.
	for _, settle := range []string{"SELECT 1", "ANALYZE t"} {
		for _, version := range []string{"2", "3"} {
			play(t, `CREATE TABLE t WITH ("format-version" = `+version+`) AS SELECT generate_series(1, 9) AS id, 0 AS v
				DELETE FROM t WHERE id = 9
				BEGIN; UPDATE t SET v = 1 WHERE id = 1; `+settle+`
				B: UPDATE t SET v = 2 WHERE id = 2
				DELETE FROM t WHERE id = 3
				B: DELETE FROM t WHERE id = 4
				COMMIT
				TABLE t ORDER BY id => 1|1;2|2;5|0;6|0;7|0;8|0
				BEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM t WHERE id = 5; `+settle+`
				B: DELETE FROM t WHERE id IN (6, 7)
				COMMIT
				BEGIN; UPDATE t SET v = v + 1 WHERE id = 8; `+settle+`
				B: UPDATE t SET v = v + 10 WHERE id = 8
				COMMIT => !40001
				TABLE t ORDER BY id => 1|1;2|2;8|10
				CLUSTER t
				BEGIN; DELETE FROM t WHERE id = 1; `+settle+`
				B: DELETE FROM t WHERE id < 3
				COMMIT => !40001
				BEGIN; DELETE FROM t WHERE id = 8; `+settle+`
				B: CLUSTER t
				COMMIT => !40001
				TABLE t => 8|10`)
		}
	}
	play(t, `CREATE TABLE t WITH ("format-version" = 3) AS SELECT generate_series(1, 9) AS id
		BEGIN; DELETE FROM t WHERE id = 1; ANALYZE t
		B: DELETE FROM t WHERE id = 2
		COMMIT
		SELECT upper(file_format), record_count FROM t$files ORDER BY 1 => PARQUET|9;PUFFIN|2`)
}

func TestATablesOwnPropertiesAreHonoured(t *testing.T) {
	play(t, `CREATE TABLE ours AS SELECT generate_series(1, 9) AS a
		CREATE TABLE asks WITH (`+copyOnWrite+`) AS TABLE ours
		CREATE TABLE silent AS TABLE ours; ALTER TABLE silent RESET ("write.delete.mode", "write.update.mode")
		DELETE FROM ours WHERE a = 1; DELETE FROM asks WHERE a = 1; UPDATE silent SET a = 0 WHERE a = 1
		DELETE FROM ours WHERE a = 2
		SELECT content, record_count FROM ours$files ORDER BY 1 => 0|9;1|2
		SELECT content, record_count FROM asks$files => 0|8
		SELECT content, record_count FROM silent$files => 0|9
		DELETE FROM ours
		SELECT count(*) FROM ours$files => 0`)
}

func TestOldMetadataFilesAreRemoved(t *testing.T) {
	warehouse := t.TempDir()
	g := startGateway(t, inWarehouse(warehouse))
	db := connect(t, g.url)
	reader := connect(t, g.url)
	db.exec(t, `CREATE TABLE t (a int) WITH ("write.metadata.previous-versions-max" = 2);
		CREATE TABLE u (a int) WITH ("write.metadata.previous-versions-max" = 2, "write.metadata.delete-after-commit.enabled" = false)`)
	for i := range 10 {
		if i == 3 {
			reader.exec(t, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		}
		db.exec(t, "INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)")
	}
	reader.expect(t, "SELECT count(*) FROM t", "3")
	for table, want := range map[string]int{"t": 3 + 1, "u": 11} {
		files, err := filepath.Glob(filepath.Join(warehouse, "public", table, "metadata", "*.metadata.json"))
		must(t, err)
		if len(files) != want {
			t.Errorf("%s has %d metadata files, want %d", table, len(files), want)
		}
	}
	db.expect(t, "SELECT count(*) FROM t$snapshots", "10")
}
