package integration

import (
	"context"
	"strings"
	"testing"
)

// play runs a script on two connections to a new gateway, a line at a time. A line is for the second
// if it starts with "B:", and may end with "=> rows" or "=> !SQLSTATE".
func play(t *testing.T, script string) {
	t.Helper()
	g := startGateway(t)
	playOn(t, connect(t, g.url), connect(t, g.url), script)
}

func playOn(t *testing.T, a, b database, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		line, second := strings.CutPrefix(strings.TrimSpace(line), "B:")
		db := map[bool]database{false: a, true: b}[second]
		sql, want, checked := strings.Cut(line, " =>")
		if code, fails := strings.CutPrefix(want, " !"); fails {
			db.fails(t, code, sql)
		} else if checked {
			db.expect(t, sql, strings.TrimSpace(want))
		} else {
			db.exec(t, sql)
		}
	}
}

func playAll(t *testing.T, scripts map[string]string) {
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) { play(t, script) })
	}
}

func TestARaceLosesNothing(t *testing.T) {
	const (
		table = "CREATE TABLE t AS SELECT generate_series(1, 2) AS a\n"
		swap  = "B: CREATE TABLE staging AS TABLE t; ALTER TABLE t RENAME TO old; ALTER TABLE staging RENAME TO t\n"
	)
	playAll(t, map[string]string{
		"drop and swap":   table + "BEGIN; DROP TABLE t\n" + swap + "COMMIT => !40001\n SELECT count(*) FROM t, old => 4",
		"delete and swap": table + "BEGIN; DELETE FROM t WHERE a = 1\n" + swap + "COMMIT => !40001\n SELECT count(*) FROM t, old => 4",
		"a rerun keeps its settings": table + `CREATE SCHEMA s; CREATE TABLE s.t AS TABLE t
			BEGIN; DELETE FROM t WHERE a = 1; SET search_path = s
			B: DELETE FROM t WHERE a = 2
			COMMIT
			SELECT (SELECT count(*) FROM public.t), (SELECT count(*) FROM t) => 0|2`,
		"truncate": table + `BEGIN; TRUNCATE t
			B: INSERT INTO t VALUES (3)
			COMMIT
			TABLE t => 3
			BEGIN; TRUNCATE t
			B: UPDATE t SET a = 4
			COMMIT => !40001`,
		"insert and alter": table + `BEGIN; INSERT INTO t VALUES (NULL)
			B: ALTER TABLE t ALTER a SET NOT NULL
			COMMIT => !40001
			BEGIN; INSERT INTO t VALUES (3)
			B: ALTER TABLE t ADD b int DEFAULT 5
			COMMIT => !40001
			BEGIN; INSERT INTO t VALUES (3)
			B: ALTER TABLE t ADD c int DEFAULT 5, ALTER c DROP DEFAULT
			COMMIT => !40001
			BEGIN; ALTER TABLE t ADD d int DEFAULT 5
			B: INSERT INTO t VALUES (3)
			COMMIT => !40001
			BEGIN; INSERT INTO t VALUES (4)
			B: ALTER TABLE t ADD e int
			COMMIT
			SELECT count(*), count(b), count(e) FROM t => 4|4|0`,
		"rename and insert": table + `ALTER TABLE t ALTER a SET NOT NULL
			BEGIN; ALTER TABLE t RENAME a TO b
			B: INSERT INTO t VALUES (3)
			COMMIT
			SELECT sum(b) FROM t => 6`,
		"delete and upgrade": table + `ALTER TABLE t SET ("write.delete.mode" = 'merge-on-read')
			BEGIN; DELETE FROM t WHERE a = 1
			B: ALTER TABLE t SET ("format-version" = 3)
			COMMIT
			SELECT upper(file_format) FROM t$files ORDER BY 1 => PARQUET;PUFFIN`,
		"comment and replace": `CREATE VIEW v AS SELECT 1 AS x
			BEGIN; COMMENT ON VIEW v IS 'c'
			B: CREATE OR REPLACE VIEW v AS SELECT 2 AS x
			COMMIT => !40001
			TABLE v => 2`,
		"read committed": table + `BEGIN; INSERT INTO t VALUES (3); SAVEPOINT s; DECLARE c CURSOR FOR SELECT count(a) FROM t
			B: INSERT INTO t VALUES (4)
			SELECT count(a) FROM t => 4
			FETCH c => 3
			ROLLBACK TO s
			B: INSERT INTO t VALUES (5)
			DELETE FROM t; COMMIT
			SELECT count(*) FROM t => 0
			BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO t VALUES (1)
			B: INSERT INTO t VALUES (2)
			TABLE t => 1`,
	})
}

func TestAStatementSeesWhatWasCommittedAfterItWasParsed(t *testing.T) {
	g, ctx := startGateway(t), context.Background()
	a, b := connect(t, g.url), connect(t, g.url)
	a.exec(t, "CREATE TABLE t (a int); COMMIT; BEGIN")
	_, err := a.Prepare(ctx, "s", "TABLE t", nil)
	must(t, err)
	b.exec(t, "INSERT INTO t VALUES (1)")
	if r := readResult(a.ExecPrepared(ctx, "s", nil, nil, nil)); len(r.rows) != 1 {
		t.Errorf("got %s", r.outcome())
	}
}

func TestAHeldCursorKeepsItsFiles(t *testing.T) {
	warehouse := t.TempDir()
	g := startGateway(t, inWarehouse(warehouse))
	playOn(t, connect(t, g.url), connect(t, g.url), `CREATE TABLE t (a int)
		BEGIN; INSERT INTO t VALUES (1); DECLARE c CURSOR WITH HOLD FOR TABLE t; INSERT INTO t VALUES (2); COMMIT
		FETCH ALL c => 1
		DECLARE d CURSOR WITH HOLD FOR TABLE t ORDER BY 1
		B: DROP TABLE t
		FETCH ALL d => 1;2
		CLOSE ALL`)
	if left := filesUnder(t, warehouse); len(left) > 0 {
		t.Errorf("closing the cursors left %s", left)
	}
}
