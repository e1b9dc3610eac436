package integration

import (
	"fmt"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

const twoRows = "CREATE TABLE t AS SELECT generate_series(1, 2) AS a\n"

func TestTagsAndBranches(t *testing.T) {
	playAll(t, map[string]string{
		"write, audit, publish": twoRows + `CALL pggateway.create_tag('public.t', 'v1')
			CALL pggateway.create_branch('t', 'audit')
			INSERT INTO "t@audit" VALUES (3), (4) RETURNING a => 3;4
			UPDATE "t@audit" SET a = 10 WHERE a = 1; DELETE FROM "t@audit" WHERE a = 3
			MERGE INTO "t@audit" t USING (VALUES (2), (5)) v (n) ON a = n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n)
			DELETE FROM "t@audit" WHERE false; CLUSTER "t@audit"
			B: TABLE t ORDER BY 1 => 1;2
			B: TABLE "t@audit" ORDER BY 1 => 4;5;10
			CALL pggateway.fast_forward('t', 'main', 'audit'); CALL pggateway.drop_ref('t', 'audit')
			B: TABLE t ORDER BY 1 => 4;5;10
			SELECT operation FROM t$snapshots ORDER BY committed_at => append;append;overwrite;delete;overwrite;replace
			SELECT name, type FROM t$refs ORDER BY 1 => main|BRANCH;v1|TAG
			CALL pggateway.create_tag('t', 'v2'); CALL pggateway.rollback('t', 'v1')
			INSERT INTO "t@main" VALUES (7)
			B: TABLE t ORDER BY 1 => 1;2;7
			CALL pggateway.rollback('t', 'v2')
			B: TABLE t ORDER BY 1 => 4;5;10
			CALL pggateway.create_branch('t', 'old', 'v1'); TRUNCATE "t@old"
			SELECT count(*), (SELECT count(*) FROM t) FROM "t@old" => 0|3
			CALL pggateway.rollback('"t@old"', 'v1')
			TABLE "t@old" ORDER BY 1 => 1;2`,
		"a table with no snapshot": `CREATE TABLE t (a int)
			SELECT count(*) FROM pggateway.changes('t', NULL) => 0
			CALL pggateway.create_branch('t', 'first'); INSERT INTO "t@first" VALUES (1)
			SELECT count(*) FROM t => 0
			CALL pggateway.fast_forward('t', 'main', 'first')
			B: TABLE t => 1`,
		"mistakes": twoRows + `CALL pggateway.create_tag('t', 'v1'); CALL pggateway.create_branch('t', 'b')
			CREATE VIEW v AS TABLE t
			CREATE TEMP TABLE own (a int)
			CALL pggateway.create_tag('t', 'b') => !42710
			CALL pggateway.create_branch('t', 'main') => !42710
			CALL pggateway.create_tag('t', '') => !22023
			CALL pggateway.create_tag('t', NULL) => !22004
			CALL pggateway.create_tag('t', 'x', 'none') => !42704
			CALL pggateway.create_tag('t', 'x', '1999-01-01') => !42704
			CALL pggateway.create_tag('none', 'x') => !42P01
			CALL pggateway.create_tag('a b', 'x') => !42602
			CALL pggateway.create_tag('v', 'x') => !42809
			CALL pggateway.create_tag('own', 'x') => !42809
			CALL pggateway.create_tag('t@b', 'x') => !42809
			CALL pggateway.create_tag('t') => !42883
			CALL pggateway.missing() => !42883
			CALL pggateway.drop_ref('t', 'main') => !22023
			CALL pggateway.drop_ref('t', 'none') => !42704
			CALL pggateway.fast_forward('t', 'v1', 'b') => !42809
			CALL pggateway.fast_forward('t', 'none', 'b') => !42704
			INSERT INTO "t@v1" VALUES (1) => !42809
			INSERT INTO "t@none" VALUES (1) => !42P01
			ALTER TABLE "t@b" ADD c int => !42809
			DROP TABLE "t@b" => !42809
			WITH x AS (DELETE FROM t) DELETE FROM "t@b" => !0A000
			INSERT INTO t VALUES (3); INSERT INTO "t@b" VALUES (4)
			CALL pggateway.fast_forward('t', 'main', 'b') => !55000
			SELECT * FROM pggateway.changes('t', 'b', 'main') => !22023
			SELECT * FROM pggateway.changes('t', 'main', 'v1') => !22023
			SELECT * FROM pggateway.changes('t', 'none', 'main') => !42704
			SELECT * FROM pggateway.changes('own', NULL) => !42809
			SELECT * FROM pggateway.changes('t@b', NULL) => !42809
			CREATE VIEW w AS SELECT * FROM pggateway.changes('t', 'v1') => !0A000
			BEGIN READ ONLY; CALL pggateway.rollback('t', 'v1') => !25006
			ROLLBACK
			TABLE t ORDER BY 1 => 1;2;3`,
		"in a transaction": twoRows + `BEGIN; INSERT INTO t VALUES (3); CALL pggateway.create_tag('t', 'v1'); CALL pggateway.create_branch('t', 'b')
			INSERT INTO "t@b" VALUES (4); SAVEPOINT s; CALL pggateway.fast_forward('t', 'main', 'b')
			SELECT sum(a) FROM t => 10
			B: SELECT name FROM t$refs => main
			ROLLBACK TO s; DELETE FROM t WHERE a = 1
			SELECT a, _change FROM pggateway.changes('t', 'v1', 'main') => 1|delete
			B: INSERT INTO t VALUES (100)
			COMMIT
			B: SELECT (SELECT sum(a) FROM t), (SELECT sum(a) FROM "t@v1"), (SELECT sum(a) FROM "t@b") => 105|106|110
			BEGIN; CALL pggateway.drop_ref('t', 'b'); CALL pggateway.rollback('t', 'v1'); ROLLBACK
			SELECT sum(a), (SELECT count(*) FROM t$refs) FROM t => 105|3`,
		"races of refs": twoRows + `CALL pggateway.create_tag('t', 'v1'); CALL pggateway.create_branch('t', 'b')
			BEGIN; DELETE FROM "t@b" WHERE a = 1
			B: DELETE FROM t WHERE a = 1; INSERT INTO "t@b" VALUES (3)
			COMMIT
			BEGIN; DELETE FROM "t@b" WHERE a = 2
			B: UPDATE "t@b" SET a = 20 WHERE a = 2
			COMMIT => !40001
			BEGIN; CALL pggateway.rollback('t', 'v1')
			B: INSERT INTO t VALUES (5)
			COMMIT => !40001
			BEGIN; DELETE FROM t WHERE a = 5
			B: CALL pggateway.rollback('t', 'v1')
			COMMIT => !40001
			BEGIN; CALL pggateway.fast_forward('t', 'main', 'b')
			B: INSERT INTO t VALUES (6)
			COMMIT => !40001
			BEGIN; CALL pggateway.create_tag('t', 'v2')
			B: CALL pggateway.create_tag('t', 'v2', 'b')
			COMMIT => !40001
			BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT count(*) FROM "t@b"
			B: INSERT INTO "t@b" VALUES (7)
			COMMIT => !40001
			BEGIN; INSERT INTO "t@b" VALUES (8)
			B: CALL pggateway.drop_ref('t', 'b')
			COMMIT => !40001
			SELECT sum(a), (SELECT sum(a) FROM "t@v2") FROM t => 9|23`,
		"constraints on a branch": `CREATE TABLE t (a int, b int)
			INSERT INTO t VALUES (1, NULL); CALL pggateway.create_tag('t', 'null'); UPDATE t SET b = -1; CALL pggateway.create_tag('t', 'negative')
			UPDATE t SET b = 1; INSERT INTO t TABLE t; CALL pggateway.create_tag('t', 'twice'); TRUNCATE t; INSERT INTO t VALUES (1, 1)
			ALTER TABLE t ADD PRIMARY KEY (a), ALTER b SET NOT NULL, ADD CHECK (b > 0)
			CALL pggateway.rollback('t', 'null') => !23502
			CALL pggateway.rollback('t', 'negative') => !23514
			CALL pggateway.rollback('t', 'twice') => !23505
			CALL pggateway.create_branch('t', 'b')
			INSERT INTO "t@b" VALUES (1, 2) => !23505
			INSERT INTO "t@b" AS t VALUES (1, 2), (2, 2) ON CONFLICT (a) DO UPDATE SET b = t.b + excluded.b
			BEGIN; INSERT INTO "t@b" VALUES (3, 1)
			B: INSERT INTO "t@b" VALUES (3, 2)
			COMMIT => !40001
			BEGIN; INSERT INTO "t@b" VALUES (4, 1); CALL pggateway.fast_forward('t', 'main', 'b'); CALL pggateway.drop_ref('t', 'b')
			B: CALL pggateway.create_tag('t', 'meanwhile')
			COMMIT
			TABLE t ORDER BY 1 => 1|3;2|2;3|2;4|1`,
		"Reflections and branches": `CREATE TABLE t AS SELECT i % 2 AS k FROM generate_series(1, 5000) i
			CALL pggateway.create_tag('t', 'v1'); CALL pggateway.create_branch('t', 'b')
			CREATE MATERIALIZED VIEW m AS SELECT k, count(*) FROM t GROUP BY 1
			INSERT INTO "t@b" VALUES (0)
			SELECT k, count(*) FROM "t@b" GROUP BY 1 ORDER BY 1 => 0|2501;1|2500
			SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1 => 0|2500;1|2500
			CALL pggateway.fast_forward('t', 'main', 'b')
			SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1 => 0|2501;1|2500
			REFRESH MATERIALIZED VIEW m
			CALL pggateway.rollback('t', 'v1'); INSERT INTO t VALUES (1)
			SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1 => 0|2500;1|2501
			REFRESH MATERIALIZED VIEW m
			TABLE m ORDER BY 1 => 0|2500;1|2501
			CALL pggateway.create_branch('m', 'b') => !42809`,
	})
}

// refsToRead leaves the main branch with 2, 3 and 20, the branch b with 2, 3, 4 and 20, and the tag v1 with 1 and 2.
const refsToRead = twoRows + `; CALL pggateway.create_tag('t', 'v1'); CALL pggateway.create_branch('t', 'b'); COMMIT;
	MERGE INTO "t@b" USING (VALUES (1), (3)) v (n) ON a = n WHEN MATCHED THEN UPDATE SET a = 20 WHEN NOT MATCHED THEN INSERT VALUES (n);
	CALL pggateway.fast_forward('t', 'main', 'b'); CALL pggateway.create_tag('t', 'v2'); INSERT INTO "t@b" VALUES (4); COMMIT;
	DELETE FROM t; COMMIT; CALL pggateway.rollback('t', 'v2'); CALL pggateway.drop_ref('t', 'v2')`

func TestPyIcebergReadsOurRefs(t *testing.T) {
	warehouse := t.TempDir()
	connect(t, startGateway(t, inWarehouse(warehouse)).url).exec(t, refsToRead)
	const want = "b branch [2, 3, 4, 20]\nmain branch [2, 3, 20]\nv1 tag [1, 2]\ncurrent [2, 3, 20]\n"
	if got := pyIceberg(t, "read_refs.py", warehouse, "public.t"); got != want {
		t.Errorf("PyIceberg read\n%s", got)
	}
}

func exerciseJavaReadsRefs(t *testing.T, catalog javaCatalog) {
	db := connect(t, startGateway(t, catalog.option()).url)
	db.exec(t, refsToRead)
	for version, sum := range map[string]string{"v1": "3", "b": "29"} {
		db.exec(t, "CALL pggateway.rollback('t', '"+version+"')")
		db.expect(t, "SELECT sum(a) FROM t", sum)
		catalog.expectRows(t, db, "t")
	}
}

// Two gateways that commit to different branches of a table must still take its sequence numbers in turn.
func exerciseRacingBranches(t *testing.T, catalog option) {
	a, b := twoGateways(t, catalog)
	a.exec(t, twoRows)
	a.exec(t, "CALL pggateway.create_branch('t', 'b')")
	var writers sync.WaitGroup
	for db, table := range map[database]string{a: "t", b: `"t@b"`} {
		writers.Go(func() {
			for range 10 {
				if r := db.run("INSERT INTO " + table + " VALUES (1)"); r.err != nil {
					t.Error(r.err)
				}
			}
		})
	}
	writers.Wait()
	a.expect(t, `SELECT count(*), (SELECT count(*) FROM "t@b") FROM t`, "12|12")
}

func TestOtherTablesForeignKeysPointToTheMainBranch(t *testing.T) {
	play(t, `CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE)
		INSERT INTO parent VALUES (1); CALL pggateway.create_tag('parent', 'v1'); INSERT INTO parent VALUES (2); INSERT INTO child VALUES (2)
		CALL pggateway.rollback('parent', 'v1') => !23503
		CALL pggateway.create_branch('parent', 'b'); CALL pggateway.create_branch('child', 'b'); DELETE FROM "parent@b" WHERE id = 2
		TABLE child => 2
		INSERT INTO "child@b" VALUES (3) => !23503
		CALL pggateway.fast_forward('parent', 'main', 'b') => !23503
		DELETE FROM "parent@main" WHERE id = 2
		SELECT count(*) FROM child => 0
		CALL pggateway.rollback('child', 'b') => !23503`)
}

func TestVacuumAndUpkeepSpareRefs(t *testing.T) {
	g, maintain := startMaintained(t, t.TempDir(), withoutRetention)
	db := connect(t, g.url)
	db.exec(t, "CREATE TABLE t"+shortHistory+"AS SELECT 0 AS a; CALL pggateway.create_tag('t', 'v1')")
	for i := range 20 {
		db.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d)", i+1))
	}
	db.exec(t, `DELETE FROM t WHERE a = 0; CALL pggateway.create_branch('t', 'b'); INSERT INTO "t@b" VALUES (100)`)
	maintain()
	db.expect(t, "SELECT count(*) FROM t$files", "20")
	db.exec(t, "CLUSTER t")
	db.vacuum(t, "t")
	playOn(t, db, db, `SELECT count(*) FROM t$snapshots => 3
		SELECT (SELECT sum(a) FROM t), (SELECT sum(a) FROM "t@b"), (TABLE "t@v1") => 210|310|0
		SELECT _change, count(*), sum(a) FROM pggateway.changes('t', 'v1') GROUP BY 1 ORDER BY 1 => delete|1|0;insert|20|210
		CALL pggateway.fast_forward('t', 'main', 'b'); CALL pggateway.drop_ref('t', 'b'); CALL pggateway.drop_ref('t', 'v1')`)
	db.vacuum(t, "t")
	db.expect(t, "SELECT sum(a), (SELECT count(*) FROM t$snapshots) FROM t", "310|1")
}

func TestTheNewStatementsNeedRights(t *testing.T) {
	g := startGateway(t, withUsers)
	connect(t, g.urlFor("admin", password, "")).exec(t, `CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE SCHEMA scratch;
		CREATE TABLE sales.t AS SELECT 1 id; CREATE TABLE hr.t AS SELECT 1 id; CALL pggateway.create_branch('sales.t', 'b')`)
	analyst := connect(t, g.urlFor("analyst", password, ""))
	analyst.exec(
		t,
		"CREATE TABLE scratch.t AS SELECT id FROM pggateway.changes('sales.t', NULL); CALL pggateway.create_tag('scratch.t', 'v1')",
	)
	for _, sql := range []string{
		"CALL pggateway.create_tag('sales.t', 'v1')", "CALL pggateway.drop_ref('sales.t', 'b')", "CALL pggateway.rollback('sales.t', 'b')",
		"CALL pggateway.create_branch('hr.none', 'b')", `INSERT INTO sales."t@b" VALUES (1)`, "SELECT * FROM pggateway.changes('hr.t', NULL)",
		"MERGE INTO sales.t USING scratch.t s ON true WHEN MATCHED THEN DELETE", "MERGE INTO scratch.t USING hr.t s ON true WHEN MATCHED THEN DELETE",
		"INSERT INTO sales.t VALUES (1) ON CONFLICT DO NOTHING", "WITH x AS (DELETE FROM sales.t) SELECT 1", "COPY (DELETE FROM sales.t RETURNING id) TO STDOUT",
	} {
		analyst.fails(t, "42501", sql)
	}
}

// The changes of each commit must be the difference of its rows and its parent's, whatever files it has written.
func TestRandomChangesAreTheDifferenceOfTwoSnapshots(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	readers := []database{db, connect(t, g.url+variants["spilling"])}
	changed := 0
	for seed := *tableSeed; seed < *tableSeed+*tableCount; seed++ {
		r := &randomTable{Rand: rand.New(rand.NewPCG(seed, 0)), name: fmt.Sprint("t", seed)}
		create, options := r.create()
		db.exec(t, create+options)
		for range 8 {
			first, _ := r.change()
			second, _ := r.change()
			db.exec(t, oneOf(r.Rand, first, first, first+";"+second))
		}
		changed += expectChangesOfEachCommit(t, readers, "public", r.name)
	}
	if changed == 0 {
		t.Error("no commit changed a row")
	}
}

func TestChangesOfOtherEnginesCommits(t *testing.T) {
	db := connect(t, startGateway(t, attaching(testenv.Shared(t, "tables"))).url)
	changed := 0
	const tables = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname IN ('java', 'trino', 'pyiceberg')"
	for _, table := range db.exec(t, tables).rows {
		changed += expectChangesOfEachCommit(t, []database{db}, table[0], table[1])
	}
	if changed == 0 {
		t.Error("no commit changed a row")
	}
}

// expectChangesOfEachCommit compares those of the commits between snapshots that have the table's present columns, and counts them.
func expectChangesOfEachCommit(t *testing.T, readers []database, schema, table string) (changed int) {
	t.Helper()
	db := readers[0]
	describe := func(version string) result {
		return db.run(fmt.Sprintf(`SELECT * FROM %s."%s%s" LIMIT 0`, schema, table, version))
	}
	present := describe("")
	var columns []string
	for _, field := range present.fields {
		columns = append(columns, `"`+field.Name+`"::text`)
	}
	list := strings.Join(columns, ", ")
	for _, commit := range db.exec(t, fmt.Sprintf(`SELECT parent_id, snapshot_id FROM %s."%s$snapshots"`, schema, table)).rows {
		isComparable := func(id string) bool { return id != null && slices.Equal(describe("@"+id).columns, present.columns) }
		if !isComparable(commit[0]) || !isComparable(commit[1]) {
			continue
		}
		want := db.run(fmt.Sprintf(`WITH a AS (SELECT %s FROM %s."%s@%s"), b AS (SELECT %[1]s FROM %[2]s."%[3]s@%[5]s")
			SELECT *, 'delete' AS _change FROM (TABLE a EXCEPT ALL TABLE b) d UNION ALL SELECT *, 'insert' FROM (TABLE b EXCEPT ALL TABLE a) i`,
			list, schema, table, commit[0], commit[1]))
		changed += len(want.rows)
		for i, versions := range []string{commit[0] + ", " + commit[1] + ")", "NULL, " + commit[1] + ") WHERE _snapshot_id = " + commit[1]} {
			got := readers[i%len(readers)].run(fmt.Sprintf("SELECT %s, _change FROM pggateway.changes('%s.%s', %s", list, schema, table, versions))
			if found := difference(got, want, false); found != "" {
				t.Errorf("the changes of %s.%s, %s: %s", schema, table, versions, found)
			}
		}
	}
	return changed
}

func TestProceduresAndChangesTakeParameters(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, twoRows)
	send := func(sql string, values ...[]byte) result {
		return readResult(db.ExecParams(t.Context(), sql, values, nil, nil, nil))
	}
	if r := send("CALL pggateway.create_tag($1, 'v' || $2)", []byte("t"), []byte("1")); r.tag != "CALL" {
		t.Fatalf("got %s", r.outcome())
	}
	db.exec(t, "DELETE FROM t WHERE a = 2")
	r := send("SELECT a, _change FROM pggateway.changes('t', $1, $2)", []byte("v1"), []byte("main"))
	if fmt.Sprint(r.rows) != "[[2 delete]]" {
		t.Errorf("got %s", r.outcome())
	}
}

func TestChangesReachAnotherDatabase(t *testing.T) {
	_, lakehouse, archive := twoDatabases(t)
	playOn(
		t,
		lakehouse,
		archive,
		`CALL pggateway.create_tag('archive.public.orders', 'v1'); CALL pggateway.create_branch('archive.public.orders', 'b')
		MERGE INTO archive.public."orders@b" a USING orders o ON a.id = o.id WHEN MATCHED THEN UPDATE SET age = o.age RETURNING a.id => 3
		WITH gone AS (DELETE FROM archive.public."orders@main" WHERE id = 4 RETURNING age) TABLE gone => old
		SELECT age, _change FROM pggateway.changes('archive.public.orders', 'v1', 'b') ORDER BY 1 => new|insert;old|delete
		B: SELECT id, (SELECT count(*) FROM orders$refs) FROM orders => 3|3
		SELECT count(*), (SELECT count(*) FROM orders$refs) FROM orders => 3|1`,
	)
}
