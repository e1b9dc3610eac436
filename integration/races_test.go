package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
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
		if standInCatalog == nil || !slices.Contains(scriptsBeyondJava, name) {
			t.Run(name, func(t *testing.T) { play(t, script) })
		}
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
		"an answered delete is not run again": table + `BEGIN; DELETE FROM t WHERE a = (SELECT max(a) FROM t)
			B: INSERT INTO t VALUES (3); UPDATE t SET a = 0 WHERE a = 2
			COMMIT => !40001
			TABLE t ORDER BY 1 => 0;1;3`,
		"truncate": table + `BEGIN; TRUNCATE t
			B: INSERT INTO t VALUES (3)
			COMMIT => !40001
			BEGIN; INSERT INTO t TABLE t
			B: TRUNCATE t
			COMMIT => !40001
			BEGIN; TRUNCATE t; INSERT INTO t VALUES (1)
			B: BEGIN; TRUNCATE t; INSERT INTO t VALUES (2); COMMIT
			COMMIT => !40001
			TABLE t => 2
			BEGIN; INSERT INTO t VALUES (3)
			B: BEGIN; DELETE FROM t; TRUNCATE t; COMMIT
			COMMIT => !40001`,
		"rebuild": table + `BEGIN; ALTER TABLE t RENAME TO old; CREATE TABLE t AS TABLE old
			B: INSERT INTO t VALUES (3)
			DROP TABLE old => !40001
			ROLLBACK
			BEGIN; CREATE TABLE u AS TABLE t; DROP TABLE t
			B: INSERT INTO t VALUES (4)
			COMMIT => !40001
			SELECT sum(a) FROM t => 10`,
		"a view on what is dropped or renamed": table + `BEGIN; ALTER TABLE t RENAME TO old; CREATE TABLE t (a int)
			B: CREATE VIEW v AS TABLE t
			COMMIT => !40001
			DROP VIEW v
			BEGIN; CREATE VIEW v AS TABLE t
			B: DROP TABLE t
			COMMIT => !40001`,
		"a table in a schema that is dropped": `CREATE SCHEMA s
			BEGIN; CREATE TABLE s.t (a int)
			B: DROP SCHEMA s
			COMMIT => !40001`,
		"two tables of one name": `BEGIN; CREATE TABLE t (a int)
			B: CREATE TABLE t (b int)
			COMMIT => !42P07`,
		"lock": table + `CREATE TABLE u (n bigint); CREATE VIEW v AS TABLE t
			BEGIN; LOCK v IN SHARE MODE; INSERT INTO u SELECT count(*) FROM t
			B: INSERT INTO t VALUES (3)
			COMMIT => !40001
			BEGIN; LOCK t IN ROW EXCLUSIVE MODE; INSERT INTO u SELECT count(*) FROM t
			B: INSERT INTO t VALUES (4)
			COMMIT
			BEGIN; INSERT INTO t SELECT 5 WHERE NOT EXISTS (SELECT FROM t WHERE a = 5)
			B: BEGIN; LOCK t; INSERT INTO t SELECT 5 WHERE NOT EXISTS (SELECT FROM t WHERE a = 5); COMMIT
			COMMIT => !40001
			BEGIN; SAVEPOINT s; LOCK t; ROLLBACK TO s; INSERT INTO u VALUES (0)
			B: INSERT INTO t VALUES (6)
			COMMIT`,
		"repeatable read": table + `CREATE TABLE u AS SELECT 1 AS a
			BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1
			B: UPDATE u SET a = 2; DROP TABLE t; CREATE TABLE later (a int)
			SELECT (SELECT sum(a) FROM t), a FROM u => 3|1
			SELECT string_agg(tablename, ',' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'public' => t,u
			TABLE later => !40001
			ROLLBACK
			TABLE u => 2`,
		"serializable": table + `CREATE TABLE u (n bigint)
			BEGIN ISOLATION LEVEL SERIALIZABLE; SAVEPOINT s; SELECT count(*) FROM t$files; ROLLBACK TO s; INSERT INTO u VALUES (1)
			B: INSERT INTO t VALUES (3)
			COMMIT => !40001
			BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO u SELECT count(*) FROM t
			B: INSERT INTO u VALUES (0); CLUSTER t
			COMMIT`,
		"the table's own isolation level": table + `BEGIN; DELETE FROM t WHERE a = 1
			B: INSERT INTO t VALUES (1)
			COMMIT
			ALTER TABLE t SET ("write.delete.isolation-level" = 'serializable')
			BEGIN; DELETE FROM t WHERE a = 1
			B: INSERT INTO t VALUES (1)
			COMMIT => !40001`,
		"keys": `CREATE TABLE k (id int PRIMARY KEY); CREATE TABLE c (k int REFERENCES k); CREATE TABLE p (n int); INSERT INTO k VALUES (8), (9)
			BEGIN; INSERT INTO k VALUES (1)
			B: INSERT INTO k VALUES (2)
			COMMIT
			BEGIN; INSERT INTO k VALUES (3); INSERT INTO k VALUES (4)
			B: INSERT INTO k VALUES (3)
			COMMIT => !40001
			BEGIN; INSERT INTO c VALUES (1)
			B: DELETE FROM k WHERE id = 1
			COMMIT => !40001
			BEGIN; DELETE FROM k WHERE id = 2
			B: INSERT INTO c VALUES (2)
			COMMIT => !40001
			BEGIN; DELETE FROM k WHERE id = 8
			B: INSERT INTO c VALUES (9)
			COMMIT
			BEGIN; INSERT INTO p VALUES (-1)
			B: ALTER TABLE p ADD CHECK (n > 0)
			COMMIT => !40001
			TABLE k ORDER BY 1 => 2;3;9`,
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
			COMMIT => !40001
			SELECT sum(a) FROM t => 6`,
		"delete and upgrade": table + `BEGIN; DELETE FROM t WHERE a = 1
			B: ALTER TABLE t SET ("format-version" = 3)
			COMMIT
			SELECT upper(file_format) FROM t$files ORDER BY 1 => PARQUET;PUFFIN`,
		"a stored delete and upgrade": table + `BEGIN; DELETE FROM t WHERE a = 1; ANALYZE t
			B: ALTER TABLE t SET ("format-version" = 3)
			COMMIT => !40001
			SELECT upper(file_format) FROM t$files => PARQUET`,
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
	g := startGateway(t)
	ctx := context.Background()
	a := connect(t, g.url)
	b := connect(t, g.url)
	a.exec(t, "CREATE TABLE t (a int); COMMIT; BEGIN")
	_, err := a.Prepare(ctx, "s", "TABLE t", nil)
	must(t, err)
	b.exec(t, "INSERT INTO t VALUES (1)")
	if r := readResult(a.ExecPrepared(ctx, "s", nil, nil, nil)); len(r.rows) != 1 {
		t.Errorf("got %s", r.outcome())
	}
}

// Between an Execute and its Sync the client has seen no tag, so the statement can still be run again.
func TestAnUnansweredStatementIsRunAgain(t *testing.T) {
	g := startGateway(t)
	a := connect(t, g.url)
	b := connect(t, g.url)
	for flushed, want := range map[bool]string{false: "DELETE 3", true: "DELETE 2;40001"} {
		b.exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT generate_series(1, 2) AS a")
		frontend := a.Frontend()
		frontend.Send(&pgproto3.Parse{Query: "DELETE FROM t WHERE a > 0"})
		frontend.Send(&pgproto3.Bind{})
		frontend.Send(&pgproto3.Execute{})
		if flushed {
			frontend.Send(&pgproto3.Flush{})
		}
		earlier := b.value(t, "SELECT count(*) FROM pggateway.queries WHERE query LIKE 'DELETE%'")
		must(t, frontend.Flush())
		for b.value(t, "SELECT count(*) FROM pggateway.queries WHERE query LIKE 'DELETE%' AND state = 'finished'") == earlier {
			time.Sleep(time.Millisecond)
		}
		b.exec(t, "UPDATE t SET a = 5; INSERT INTO t VALUES (6)")
		frontend.Send(&pgproto3.Sync{})
		must(t, frontend.Flush())
		var answers []string
		for ready := false; !ready; {
			message, err := frontend.Receive()
			must(t, err)
			switch m := message.(type) {
			case *pgproto3.CommandComplete:
				answers = append(answers, string(m.CommandTag))
			case *pgproto3.ErrorResponse:
				answers = append(answers, m.Code)
			case *pgproto3.ReadyForQuery:
				ready = true
			}
		}
		if got := strings.Join(answers, ";"); got != want {
			t.Errorf("with a Flush %t, got %s, want %s", flushed, got, want)
		}
	}
}

func TestStatementsThatRaceOnTwoGateways(t *testing.T) {
	warehouse := t.TempDir()
	urls := []string{startGateway(t, inWarehouse(warehouse)).url, startGateway(t, inWarehouse(warehouse)).url}
	db := connect(t, urls[0])
	db.exec(t, `CREATE TABLE counter AS SELECT 0 AS n; CREATE TABLE k (id int PRIMARY KEY);
		CREATE TABLE x AS SELECT 0 AS v; CREATE TABLE y AS SELECT 0 AS v`)
	const rounds = 25
	var writers, readers sync.WaitGroup
	var inserted atomic.Int64
	for i := range 4 {
		writer := connect(t, urls[i%2])
		writers.Go(func() {
			for round := range rounds {
				for _, sql := range []string{"UPDATE counter SET n = n + 1", "INSERT INTO x VALUES (1); INSERT INTO y VALUES (-1)",
					fmt.Sprintf("CREATE TABLE IF NOT EXISTS made%d (a int)", round)} {
					if r := writer.run(sql); r.err != nil {
						t.Errorf("%s: %v", sql, r.err)
					}
				}
				if r := writer.run(fmt.Sprintf("INSERT INTO k VALUES (%d)", round)); r.err == nil {
					inserted.Add(1)
				} else if r.err.Code != "23505" {
					t.Error(r.err)
				}
			}
		})
	}
	var done atomic.Bool
	for _, level := range []string{"read committed", "repeatable read"} {
		reader := connect(t, urls[0])
		reader.exec(t, "SET default_transaction_isolation = '"+level+"'")
		readers.Go(func() {
			for !done.Load() {
				if r := reader.run("SELECT (SELECT sum(v) FROM x) + (SELECT sum(v) FROM y)"); r.err != nil || r.rows[0][0] != "0" {
					t.Errorf("under %s, a query saw half a commit: %s", level, r.outcome())
					return
				}
			}
		})
	}
	writers.Wait()
	done.Store(true)
	readers.Wait()
	db.expect(t, "SELECT n, (SELECT count(*) FROM k) FROM counter", fmt.Sprintf("%d|%d", 4*rounds, rounds))
	if inserted.Load() != rounds {
		t.Errorf("%d inserts of %d keys succeeded", inserted.Load(), rounds)
	}
}

func TestAViewThatTheUserCannotSeeKeepsItsMeaning(t *testing.T) {
	g := startGateway(t, withUsers)
	analyst := connect(t, g.urlFor("analyst", password, "sslmode=disable"))
	admin := connect(t, g.urlFor("admin", password, "sslmode=disable"))
	admin.exec(
		t,
		`CREATE SCHEMA scratch; CREATE SCHEMA hr; CREATE TABLE scratch.t AS SELECT 1 AS a, 2 AS b; CREATE TABLE hr.pay AS SELECT 9 AS pay;
		CREATE VIEW hr.hidden AS SELECT a, pay FROM scratch.t, hr.pay; CREATE MATERIALIZED VIEW hr.summed AS SELECT sum(a) FROM scratch.t`,
	)
	for _, sql := range []string{"DROP TABLE scratch.t", "DROP TABLE scratch.t CASCADE", "ALTER TABLE scratch.t DROP a CASCADE"} {
		if failure := analyst.fails(t, "2BP01", sql); strings.Contains(failure.Message+failure.Detail, "hidden") {
			t.Errorf("%s names the view: %v", sql, failure)
		}
	}
	analyst.exec(t, "ALTER TABLE scratch.t RENAME TO old; CREATE TABLE scratch.t (a int)")
	admin.exec(t, "REFRESH MATERIALIZED VIEW hr.summed")
	admin.expect(t, "SELECT * FROM hr.hidden, hr.summed", "1|9|1")
}
