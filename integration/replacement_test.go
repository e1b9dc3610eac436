package integration

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pggateway/pggateway/integration/internal/restcatalog"
	"github.com/pggateway/pggateway/internal/base/memory"
)

// rebuild is how dbt gives the table t a query's rows.
func rebuild(query string) string {
	return "BEGIN; CREATE TABLE tmp AS " + query + "; ALTER TABLE t RENAME TO backup; ALTER TABLE tmp RENAME TO t; COMMIT"
}

const relationNames = "SELECT string_agg(table_name, ',' ORDER BY table_name) FROM information_schema.tables WHERE table_schema = 'public'"

// exerciseReplacement replaces a table in the ways of dbt and Metabase, which any catalog allows. It leaves only the table t.
func exerciseReplacement(t *testing.T, a, b database) {
	playOn(t, a, b, `BEGIN; CREATE TABLE tmp AS SELECT 1 AS a; ALTER TABLE tmp RENAME TO t; COMMIT
		B: TABLE t => 1
		`+rebuild("SELECT 'two' AS b, a + 1 AS a FROM t")+`
		B: SELECT * FROM t, backup => two|2|1
		DROP TABLE backup CASCADE
		BEGIN; DROP TABLE t; CREATE TABLE t WITH (sort_by = 'b') AS SELECT ARRAY[3] AS list, 3 AS b, 'x'::varchar(1) AS a; COMMIT
		B: TABLE t => {3}|3|x
		B: INSERT INTO t (a) VALUES ('long') => !22001
		BEGIN; DROP TABLE t; CREATE TABLE t (a text DEFAULT 'long', k int PRIMARY KEY) WITH (partition_by = 'bucket(2, k)'); COMMIT
		B: INSERT INTO t (k) VALUES (4)
		TABLE t => long|4
		BEGIN; DROP TABLE t; CREATE TABLE t (k int NOT NULL, a text); INSERT INTO t VALUES (5), (5); ROLLBACK
		BEGIN; DROP TABLE t; CREATE TABLE t (k int NOT NULL, a text); INSERT INTO t VALUES (5), (5); COMMIT
		B: TABLE t => 5|NULL;5|NULL
		BEGIN; DROP TABLE t; CREATE TABLE t (k int NOT NULL)
		B: INSERT INTO t VALUES (6)
		COMMIT => !40001
		B: BEGIN; INSERT INTO t VALUES (7)
		BEGIN; CREATE TABLE tmp (LIKE t); INSERT INTO tmp TABLE t; ALTER TABLE t RENAME TO backup; ALTER TABLE tmp RENAME TO t; DROP TABLE backup; COMMIT
		B: COMMIT => !40001
		B: SELECT sum(k) FROM t => 16
		B: `+relationNames+` => t`)
}

// exerciseRenamings goes on from exerciseReplacement, on a catalog that can rename.
func exerciseRenamings(t *testing.T, a, b database) {
	playOn(t, a, b, `BEGIN; DROP TABLE t; CREATE TABLE t WITH ("format-version" = 1) AS SELECT 1 AS a; COMMIT
		CREATE TABLE u AS SELECT 2 AS a
		ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u
		B: SELECT * FROM t, u => 2|1
		DROP TABLE t; ALTER TABLE u RENAME TO t
		B: TABLE t => 1
		INSERT INTO t VALUES (2); ALTER TABLE t RENAME TO u
		ALTER TABLE u RENAME TO t
		ALTER TABLE t RENAME TO old; CREATE TABLE t AS SELECT sum(a) AS a FROM old; DROP TABLE old
		B: TABLE t => 3
		CREATE TABLE u (a int); CREATE TABLE w (a int) => !0A000
		CREATE TABLE u (a int); INSERT INTO t VALUES (1) => !0A000
		B: `+relationNames+` => t`)
}

func TestATableIsReplacedOnREST(t *testing.T) {
	rig := startREST(t)
	other := rig.otherGateway(t)
	exerciseReplacement(t, rig.database, other)
	exerciseRenamings(t, rig.database, other)
	playOn(t, rig.database, other, `CREATE VIEW v AS TABLE t
		CREATE MATERIALIZED VIEW m AS TABLE t
		`+rebuild("SELECT 4 AS a")+`
		B: REFRESH MATERIALIZED VIEW m
		B: SELECT * FROM t, v, m => 4|3|3
		BEGIN; CREATE VIEW tmp AS TABLE t; ALTER TABLE v RENAME TO old; ALTER TABLE tmp RENAME TO v; COMMIT
		B: SELECT * FROM v, old => 4|3
		DROP TABLE backup CASCADE
		BEGIN; DROP TABLE t CASCADE; CREATE TABLE t AS SELECT 5 AS a; COMMIT
		B: `+relationNames+` => t`)
}

// replacements are the ways to put the row 9 in the place of t's, and what describeSchema gives after each.
var replacements = map[string]string{
	rebuild("SELECT 9 AS a"):                                                       "backup:a=3 t:a=9",
	"DROP TABLE t; CREATE TABLE t AS SELECT 9 AS a":                                "t:a=9",
	"CREATE TABLE tmp AS SELECT 9 AS a; DROP TABLE t; ALTER TABLE tmp RENAME TO t": "t:a=9",
}

func resetSchema(t *testing.T, db database) {
	if names := db.value(t, relationNames); names != null {
		db.exec(t, "DROP TABLE "+names)
	}
	db.exec(t, "CREATE TABLE t AS SELECT generate_series(1, 2) AS a")
}

// beforeRequest runs an action just before the nth request of the rig's gateway from now. The result reports whether it has run.
func (rig *restRig) beforeRequest(n int64, action func()) (hasRun func() bool) {
	var count atomic.Int64
	rig.answer(func(*http.Request) int {
		if count.Add(1) == n {
			action()
		}
		return 0
	})
	return func() bool {
		rig.answer(nil)
		return count.Load() >= n
	}
}

// TestAReplacementLosesNoCommit has another gateway insert a row before each request in turn.
func TestAReplacementLosesNoCommit(t *testing.T) {
	rig := startREST(t)
	// With a cache it would know the name, and wait for the request that it holds up.
	other := rig.otherGateway(t, withUncachedPool(memory.NewPool(1<<30)))
	for _, sql := range []string{
		rebuild("TABLE t"),
		"BEGIN; CREATE TABLE tmp AS TABLE t; DROP TABLE t; ALTER TABLE tmp RENAME TO t; COMMIT",
		"BEGIN; CREATE TEMP TABLE kept AS TABLE t; DROP TABLE t; CREATE TABLE t AS TABLE kept; DROP TABLE kept; COMMIT",
	} {
		conflicts := 0
		for request := int64(1); ; request++ {
			resetSchema(t, other)
			var inserted result
			// Under READ COMMITTED, PostgreSQL too would lose a row that came between two statements.
			rig.exec(t, "BEGIN; LOCK t")
			hasRun := rig.beforeRequest(request, func() { inserted = other.run("INSERT INTO t VALUES (100)") })
			r := rig.run(strings.TrimPrefix(sql, "BEGIN;"))
			if !hasRun() {
				break
			}
			rig.exec(t, "ROLLBACK")
			if r.err != nil && r.err.Code != "40001" {
				t.Fatalf("%s, with a commit before request %d, gave %s", sql, request, r.outcome())
			}
			other.expect(t, "SELECT sum(a) FROM t", map[bool]string{true: "103", false: "3"}[inserted.err == nil])
			if r.err != nil {
				conflicts++
				other.expect(t, relationNames, "t")
			}
		}
		if conflicts == 0 {
			t.Errorf("%s met no conflict", sql)
		}
	}
}

// TestAReaderNeverMissesAReplacedTable starts a query on another gateway before each request in turn.
func TestAReaderNeverMissesAReplacedTable(t *testing.T) {
	rig := startREST(t)
	other := rig.otherGateway(t)
	for sql := range replacements {
		for request := int64(1); ; request++ {
			resetSchema(t, other)
			other.exec(t, "TABLE t")
			answer := make(chan result, 1)
			hasRun := rig.beforeRequest(request, func() {
				go func() { answer <- other.run("SELECT sum(a) FROM t") }()
				for waited := 0; len(answer) == 0 && waited < 50; waited++ {
					time.Sleep(time.Millisecond)
				}
			})
			rig.exec(t, sql)
			if !hasRun() {
				break
			}
			if r := <-answer; r.err != nil || answerOf(r) != "3" && answerOf(r) != "9" {
				t.Errorf("before request %d of %s, a reader got %s", request, sql, r.outcome())
			}
		}
	}
}

// TestAReplacementSurvivesFaults spoils each request in turn. A replacement that succeeds has had its effect, and one
// that fails none. After 40003 the old rows are still there under some name, unless the new ones are in their place.
func TestAReplacementSurvivesFaults(t *testing.T) {
	const before = "t:a=3"
	plan := &faultPlan{}
	server := &restcatalog.Server{Warehouse: t.TempDir(), Secret: "hush", TokenLife: time.Hour}
	spoiled := httptest.NewServer(plan.before(server))
	t.Cleanup(spoiled.Close)
	db := connect(
		t,
		startGateway(t, onCatalog(spoiled.URL, "", map[string]string{"credential": "gateway:hush"})).url+"&pggateway.data_cache=off",
	)
	state := "unknown"
	attempt := func(sql string, request int, f fault, lasting bool) (struck bool) {
		if state != before {
			resetSchema(t, db)
		}
		plan.set(request, f, lasting)
		r := db.run(sql)
		struck = plan.clear()
		db.exec(t, "ROLLBACK")
		state = describeSchema(t, db)
		isRight := state == before
		if r.err == nil {
			isRight = state == replacements[sql]
		} else if r.err.Code == "40003" {
			isRight = strings.Contains(state, "=3") || strings.HasSuffix(" "+state, " t:a=9")
		}
		if !isRight {
			t.Errorf("%s, with request %d %s (lasting: %t), gave %s and left %q", sql, request, f, lasting, r.outcome(), state)
		}
		return struck
	}
	for sql := range replacements {
		for _, f := range []fault{failed, lost, doubled} {
			for _, lasting := range []bool{false, true} {
				for request := 0; attempt(sql, request, f, lasting); request++ {
				}
			}
		}
	}
}
