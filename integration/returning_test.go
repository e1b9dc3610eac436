package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAStatementMakesOneSnapshotOfEachTable(t *testing.T) {
	const (
		merge = `MERGE INTO t USING generate_series(2, 200000, 2) n ON a = n
			WHEN MATCHED AND n % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET b = 1 WHEN NOT MATCHED THEN INSERT VALUES (n, 2)`
		with = "WITH x AS (DELETE FROM t WHERE a % 5 > 0 RETURNING a), y AS (UPDATE t SET b = 3 WHERE a % 5 = 0) INSERT INTO t SELECT -a FROM x"
	)
	db := connect(t, startGateway(t).url)
	for _, kind := range []string{copyOnWrite, `"format-version" = 2`, `"format-version" = 3, partition_by = 'bucket(2, a)'`} {
		db.exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t WITH ("+kind+") AS SELECT generate_series(1, 150000) AS a, 0 AS b")
		db.exec(t, merge)
		db.expect(t, "SELECT count(*), sum(b), (SELECT count(*) FROM t$snapshots) FROM t", "150000|100000|2")
		db.exec(t, with)
		db.expect(t, "SELECT count(*), sum(b), (SELECT count(*) FROM t$snapshots) FROM t", "150000|90000|3")
	}
	// An updated row keeps its id, and an inserted one gets a new one.
	db.expect(t, "SELECT count(DISTINCT _row_id), count(*) FILTER (WHERE _row_id < 150000) FROM t", "150000|25000")
}

func TestTheSourcesKeysPruneTheTarget(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE t (id int PRIMARY KEY, v int) WITH (partition_by = 'truncate(2000, id)');
		INSERT INTO t SELECT generate_series(0, 39999), 0; CREATE TEMP TABLE s AS SELECT generate_series(39900, 39999) AS id`)
	for _, sql := range []string{
		"MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id)",
		"MERGE INTO t USING (SELECT id::bigint FROM s) s ON t.id = s.id WHEN MATCHED THEN DELETE",
		"INSERT INTO t SELECT id FROM s ON CONFLICT (id) DO UPDATE SET v = 2",
		"INSERT INTO t SELECT id FROM s ON CONFLICT DO NOTHING",
		"INSERT INTO t VALUES (5) ON CONFLICT (id) DO UPDATE SET v = 2",
		"INSERT INTO t VALUES (5) ON CONFLICT DO NOTHING",
		"WITH gone AS (DELETE FROM s RETURNING id) UPDATE t SET v = 3 WHERE id IN (TABLE gone)",
	} {
		db.exec(t, "BEGIN")
		if read := db.profiled(t, sql).total("DATA_FILES_READ"); read != 1 {
			t.Errorf("%s read %d of 20 files", sql, read)
		}
		db.exec(t, "ROLLBACK")
	}
	// A late change must not bring in all the files between it and the recent ones.
	db.exec(t, "INSERT INTO s VALUES (7)")
	if read := db.profiled(t, "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE").total("DATA_FILES_READ"); read != 2 {
		t.Errorf("with a late change, %d of 20 files were read", read)
	}
}

func TestExplainShowsEachChangeAndMakesNone(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	plan := fmt.Sprint(db.exec(t, `EXPLAIN WITH m AS (MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN DELETE RETURNING t.id)
		INSERT INTO t SELECT id + 1 FROM m ON CONFLICT (id) DO UPDATE SET id = 0`).rows)
	for _, part := range []string{"With m", "Merge on public.t", "Insert on public.t", "Conflict Resolution: UPDATE"} {
		if !strings.Contains(plan, part) {
			t.Errorf("the plan lacks %s: %s", part, plan)
		}
	}
	db.expect(t, "TABLE t", "1")
}

// Statements that lose to one another are run again, and each client must get only the rows of the run that committed.
func TestRacingUpsertsReturnEachValueOnce(t *testing.T) {
	warehouse := t.TempDir()
	urls := []string{startGateway(t, inWarehouse(warehouse)).url, startGateway(t, inWarehouse(warehouse)).url}
	db := connect(t, urls[0])
	db.exec(t, "CREATE TABLE counters (id int PRIMARY KEY, n int)")
	statements := []string{
		"INSERT INTO counters VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = counters.n + 1 RETURNING n",
		"MERGE INTO counters USING (SELECT) s ON id = 1 WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (1, 1) RETURNING n",
	}
	const clients, rounds = 4, 15
	var (
		writers sync.WaitGroup
		seen    sync.Map
	)
	for i := range clients {
		writer := connect(t, urls[i%2])
		writers.Go(func() {
			for round := range rounds {
				run := writer.run
				if i < 2 {
					run = func(sql string) result { return readResult(writer.ExecParams(t.Context(), sql, nil, nil, nil, nil)) }
				}
				r := run(statements[round%2])
				if len(r.rows) != 1 {
					t.Errorf("got %s", r.outcome())
				} else if _, isRepeated := seen.LoadOrStore(r.rows[0][0], true); isRepeated {
					t.Errorf("%s was returned twice", r.rows[0][0])
				}
			}
		})
	}
	writers.Wait()
	db.expect(t, "SELECT n FROM counters", fmt.Sprint(clients*rounds))
}

func TestNoChangeLosesNanoseconds(t *testing.T) {
	db := connect(t, withNanoseconds(t).url)
	playOn(t, db, db, `CALL pggateway.create_tag('t', 'v1'); CREATE TABLE plain (ts timestamp)
		MERGE INTO t USING t s ON t.id = s.id + 1 WHEN MATCHED AND t.id = 2 THEN UPDATE SET ts = s.ts WHEN MATCHED THEN UPDATE SET id = t.id
		SELECT a.id, b.id FROM t a JOIN t b ON a.ts = b.ts AND a.id < b.id => 1|2
		SELECT count(DISTINCT ts) FROM t => 5
		UPDATE t SET id = 50 WHERE id = 5 RETURNING ts => 1969-12-31 23:59:59.999999
		WITH gone AS (DELETE FROM t RETURNING ts) INSERT INTO plain TABLE gone => !0A000
		ALTER TABLE t DROP s
		SELECT id, _change FROM pggateway.changes('t', 'v1') ORDER BY 1, 2 => 2|delete;2|insert;5|delete;50|insert`)
}
