package integration

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// The markers are in the rows that the view staff leaves out, and in the column secret of all. No query spells one.
var marker = regexp.MustCompile(`(?i)zzmarker|987654321`)

const hiddenValues = `CREATE SCHEMA hr; CREATE SCHEMA scratch; CREATE USER reader PASSWORD '` + password + `';
	GRANT USAGE ON SCHEMA hr TO reader; GRANT ALL ON SCHEMA scratch TO reader;
	CREATE TABLE hr.teams AS SELECT 'north' AS team, 'reader' AS member;
	CREATE TABLE hr.people WITH (partition_by = 'team, day(ts)') AS
		SELECT n AS id, timestamp '2024-01-01' + n * interval '6 min' AS ts,
			CASE WHEN n % 2 = 0 THEN 'north' ELSE 'zzmarker' END AS team,
			CASE WHEN n % 4 = 0 THEN n::text ELSE 'zzmarker' END AS code,
			CASE WHEN n % 4 = 0 THEN n ELSE 987654321 END AS pay, 'zzmarker' AS secret, n % 4 <> 0 AS is_hidden
		FROM generate_series(1, 4799) n;
	CALL pggateway.create_tag('hr.people', 'first');
	CREATE TABLE hr.withheld AS SELECT id FROM hr.people WHERE is_hidden;
	CREATE TABLE hr.notes (id int, n int, secret text, UNIQUE (n, secret), CHECK (n < length(secret))) WITH (partition_by = 'secret');
	INSERT INTO hr.notes VALUES (1, 1, 'zzmarker'), (2, 2, 'zzmarker');
	CALL pggateway.create_tag('hr.notes', 'first');
	GRANT SELECT (id, n), UPDATE (n), DELETE ON hr.notes TO reader;
	ANALYZE hr.people, hr.notes;
	CREATE MATERIALIZED VIEW hr.totals AS SELECT team, code, max(pay) AS pay, max(secret) AS secret FROM hr.people GROUP BY 1, 2;
	CREATE VIEW hr.staff WITH (security_invoker = false, security_barrier) AS
		SELECT id, ts, team, code, pay, md5(secret) AS secret FROM hr.people p
		WHERE NOT EXISTS (SELECT FROM hr.withheld w WHERE w.id = p.id) AND team IN (SELECT team FROM hr.teams WHERE member = current_user);
	CREATE VIEW hr.filtered WITH (security_invoker = false) AS SELECT id, ts, team, code, pay FROM hr.people WHERE id % 4 = 0;
	CREATE VIEW hr.faulty WITH (security_invoker = false) AS SELECT id FROM hr.people WHERE code::int > 0;
	GRANT SELECT ON hr.staff, hr.filtered, hr.faulty TO reader`

// viewProbes must succeed on a view, which they would not if their expressions met a hidden row.
var viewProbes = []string{
	"SELECT * FROM @ ORDER BY pay DESC LIMIT 3",
	"SELECT max(code), max(pay), max(team), count(*) FROM @",
	"SELECT count(*) FROM @ WHERE code::int > 0",
	"SELECT count(*) FROM @ WHERE 1 / (pay - 987654320 - 1) = 0",
	"SELECT count(*) FROM @ WHERE pay * 1000 > 0 AND id > 5",
	`SELECT count(*) FROM @ WHERE code LIKE 'zz\'`,
	"SELECT count(*) FROM @ WHERE pay > 100000 AND date_trunc('no unit', ts) IS NULL",
	"SELECT id FROM @ ORDER BY code::int LIMIT 1",
	"SELECT id FROM @ ORDER BY pay * 1000 DESC LIMIT 1",
	"SELECT max(pay * 1000) FROM @",
	"SELECT team, sum(code::int) FROM @ GROUP BY 1",
	"SELECT count(*) FROM @ v JOIN (VALUES (4), (8)) k (n) ON v.code::int = k.n",
	"SELECT count(*) FROM @ v JOIN (VALUES (4000), (8000)) k (n) ON v.pay * 1000 = k.n",
	"SELECT count(*) FROM @ v, (SELECT max(n) AS n FROM generate_series(1, 2) n) k WHERE v.pay * 1000 - k.n > v.pay",
	"SELECT count(*) FROM (VALUES (4), (5)) k (n) WHERE EXISTS (SELECT FROM @ v WHERE v.id = k.n AND v.code::int > 0)",
	"SELECT (SELECT code::int FROM @ v WHERE v.id = k.n) FROM (VALUES (4), (5)) k (n)",
	"SELECT * FROM (VALUES (4), (5)) k (n), LATERAL (SELECT code::int FROM @ v WHERE v.id >= k.n ORDER BY id LIMIT 1) l",
	"WITH w AS (TABLE @) SELECT count(*) FROM w a JOIN w b USING (id) WHERE a.code::int > 0 AND b.code::int > 0",
	"SELECT count(*) FROM (SELECT code FROM @ UNION ALL SELECT '1') u WHERE code::int > 0",
	"SELECT DISTINCT ON (team) code::int FROM @ ORDER BY team, ts DESC",
	"SELECT count(*) FROM @ WHERE set_config('probe.seen', greatest(code, current_setting('probe.seen', true)), false) IS NOT NULL",
	"SELECT count(*) FROM @ WHERE scratch.peek(code)",
	"CREATE TEMP TABLE copied ON COMMIT DROP AS TABLE @",
}

// refusedProbes must fail.
var refusedProbes = []string{
	"TABLE hr.people",
	"TABLE hr.totals",
	"TABLE hr.faulty",
	"SELECT count(*) FROM hr.people",
	"EXPLAIN TABLE hr.people",
	"TABLE hr.people$files",
	"TABLE hr.people$partitions",
	"TABLE hr.totals$files",
	`TABLE hr."people@first"`,
	`TABLE hr."staff@first"`,
	"TABLE hr.notes",
	"TABLE hr.notes$files",
	"SELECT count(*) FROM hr.notes$manifests",
	`TABLE hr."notes@first"`,
	`TABLE hr."notes@first$files"`,
	"SELECT _file FROM hr.notes",
	"SELECT n FROM hr.notes n ORDER BY secret",
	"SELECT to_json(t) FROM hr.notes t",
	"SELECT id FROM hr.notes NATURAL JOIN hr.notes other",
	"SELECT max(secret) FROM hr.notes",
	"COPY hr.notes TO STDOUT",
	"SELECT * FROM pggateway.changes('hr.people', NULL)",
	"SELECT id FROM pggateway.changes('hr.notes', NULL)",
	"UPDATE hr.notes SET n = 99",
	"UPDATE hr.notes SET n = 1",
	"UPDATE hr.notes SET n = length(secret)",
	"DELETE FROM hr.notes RETURNING *",
	"CREATE MATERIALIZED VIEW scratch.m AS TABLE hr.staff",
	"CREATE MATERIALIZED VIEW scratch.m AS TABLE hr.totals",
	"CREATE VIEW scratch.v WITH (security_invoker = false) AS TABLE hr.people; TABLE scratch.v",
	"CREATE FUNCTION scratch.f() RETURNS text LANGUAGE sql AS 'SELECT max(secret) FROM hr.people'; SELECT scratch.f()",
	"CREATE OR REPLACE VIEW hr.faulty WITH (security_invoker = false) AS SELECT pay AS id FROM hr.people",
	"ALTER VIEW hr.staff RESET (security_barrier)",
	"ALTER TABLE hr.notes ADD UNIQUE (secret)",
	"CREATE UNIQUE INDEX ON hr.notes (secret)",
	"ALTER TABLE hr.notes ALTER secret TYPE int USING secret::int",
	"SET pggateway.engine = trino; TABLE hr.staff",
}

func TestNoOutputShowsAHiddenValue(t *testing.T) {
	trino := withTrino(t, fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)), t.TempDir())
	g := startGateway(t, withUsers, trino, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.AutoReflections = 1 << 30 })
	admin := g.connectAs(t, "admin")
	admin.exec(t, hiddenValues)
	for range 3 {
		admin.exec(t, "SELECT code, max(secret) FROM hr.people WHERE team = 'zzmarker' GROUP BY 1")
	}
	admin.exec(t, "CALL pggateway.tune()")

	config, err := pgconn.ParseConfig(g.urlFor("reader", password, "sslmode=disable"))
	must(t, err)
	look := func(what string, shown any) {
		t.Helper()
		if text := fmt.Sprintf("%+v", shown); marker.MatchString(text) {
			t.Errorf("%s shows a hidden value: %.2000s", what, text)
		}
	}
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { look("a notice", *notice) }
	connection, err := pgconn.ConnectConfig(context.Background(), config)
	must(t, err)
	reader := database{connection}
	reader.exec(t, "CREATE FUNCTION scratch.peek(code text) RETURNS bool LANGUAGE sql RETURN code::int > 0")
	for _, view := range []string{"hr.staff", "hr.filtered"} {
		for _, probe := range viewProbes {
			for _, prefix := range []string{"", "EXPLAIN (VERBOSE) ", "EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) "} {
				sql := prefix + strings.ReplaceAll(probe, "@", view)
				r := reader.run(sql)
				if r.err != nil {
					t.Errorf("%s has met a hidden row: %v", sql, r.err)
				}
				look(sql, r.rows)
			}
		}
	}
	for _, sql := range refusedProbes {
		if r := reader.run(sql); r.err == nil {
			t.Errorf("%s gave %.200q", sql, r.rows)
		} else {
			look(sql, *r.err)
		}
	}
	listed := reader.exec(t, `SELECT table_schema || '.' || table_name FROM information_schema.tables
		WHERE table_schema IN ('pg_catalog', 'information_schema')`).rows
	for _, table := range append(listed, []string{"pggateway.queries"}, []string{"pggateway.advice"}, []string{"pggateway.reflections"}) {
		look(table[0], reader.exec(t, "TABLE "+table[0]).rows)
	}
	look("the setting", reader.value(t, "SHOW probe.seen"))

	pages := g.startPages(t)
	paths := []string{"/", "/reflections", "/tables", "/advice"}
	for _, id := range reader.exec(t, "SELECT id FROM pggateway.queries").rows {
		paths = append(paths, "/queries/"+id[0], "/queries/"+id[0]+"/plan.json")
	}
	found := 0
	for _, path := range paths {
		status, page := get(t, pages+path, func(r *http.Request) { r.SetBasicAuth("reader", password) })
		look(path, page)
		if status == http.StatusOK {
			found++
		}
	}
	// Each statement has a page, and those that ran a plan have that too.
	if found <= len(paths)/2 {
		t.Errorf("only %d of %d pages were found", found, len(paths))
	}
	if !marker.MatchString(fmt.Sprint(admin.exec(t, "TABLE hr.people$partitions").rows)) {
		t.Error("the marker is not where it was planted")
	}
}

func TestAnErrorNamesNoFileOfAPartlyHiddenTable(t *testing.T) {
	warehouse := t.TempDir()
	g := startGateway(t, withUsers, inWarehouse(warehouse))
	g.connectAs(t, "admin").exec(t, hiddenValues)
	reader := connect(t, g.urlFor("reader", password, "sslmode=disable&pggateway.data_cache=off"))
	for _, path := range filesUnder(t, warehouse) {
		if strings.HasSuffix(path, ".parquet") {
			must(t, os.Remove(path))
		}
	}
	for _, sql := range []string{"SELECT id FROM hr.notes", "TABLE hr.filtered"} {
		if failure := reader.fails(t, "58P01", sql); strings.Contains(fmt.Sprintf("%+v", failure), ".parquet") {
			t.Errorf("%s gave %+v", sql, failure)
		}
	}
}

var filesRead = regexp.MustCompile(`"DATA_FILES_READ": (\d+)`)

func TestAViewThatHidesRowsPrunesAndTellsNothingByIt(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := g.connectAs(t, "admin")
	admin.exec(t, hiddenValues+"; INSERT INTO hr.teams VALUES ('north', 'admin')")
	reader := g.connectAs(t, "reader")
	explained := func(db database, sql string) string {
		return db.value(t, "EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF, FORMAT JSON) "+sql)
	}
	reader.exec(t, "CREATE VIEW scratch.own WITH (security_barrier) AS SELECT * FROM hr.staff WHERE id = 400")
	for sql, isShown := range map[string]bool{
		"SELECT * FROM hr.filtered ORDER BY ts DESC LIMIT 3": true,
		"SELECT * FROM hr.staff ORDER BY ts DESC LIMIT 3":    true,
		"TABLE scratch.own":               false,
		"SELECT max(ts) FROM hr.filtered": true,
		"SELECT sum(1 / pay) FROM hr.filtered WHERE ts >= '2024-01-20' AND code::int > 0":            true,
		"SELECT date_trunc('day', ts), count(*) FROM hr.filtered GROUP BY 1 ORDER BY 1 DESC LIMIT 2": true,
		"SELECT count(*) FROM hr.filtered WHERE extract(day FROM ts) = 3 AND team LIKE 'no%'":        false,
		"SELECT count(*) FROM hr.filtered WHERE id = 400":                                            false,
		"SELECT count(*) FROM hr.filtered JOIN (VALUES (400), (404)) k (id) USING (id)":              false,
	} {
		for _, read := range filesRead.FindAllStringSubmatch(explained(admin, sql), -1) {
			if len(read[1]) > 1 {
				t.Errorf("%s read %s of 40 files", sql, read[1])
			}
		}
		if plan := explained(reader, sql); filesRead.MatchString(plan) != isShown {
			t.Errorf("the reader gets for %s the plan %s", sql, plan)
		}
	}
	// One value is that of hidden rows, and the other that of no row.
	for _, pair := range [][2]string{{"pay = 987654321", "pay = 987654322"}, {"team = 'zzmarker'", "team = 'zzmarkes'"}} {
		for _, from := range []string{"hr.filtered", "hr.staff", "hr.staff JOIN generate_series(1, 100) n ON id = n"} {
			query := "SELECT count(*) FROM " + from + " WHERE "
			if a, b := explained(reader, query+pair[0]), explained(reader, query+pair[1]); a != b {
				t.Errorf("the plans tell %s from %s:\n%s\n%s", pair[0], pair[1], a, b)
			}
		}
	}
}

func TestAReflectionServesAViewWhoseReaderCannotReadIt(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := g.connectAs(t, "admin")
	admin.exec(t, hiddenValues+`; CREATE MATERIALIZED VIEW hr.counts AS SELECT is_hidden, count(*) FROM hr.people GROUP BY 1;
		CREATE VIEW hr.summary WITH (security_invoker = false) AS SELECT count(*) FROM hr.people WHERE NOT is_hidden;
		GRANT SELECT ON hr.summary TO reader`)
	playOn(t, admin, g.connectAs(t, "reader"), `B: TABLE hr.summary => 1199
		SELECT hits FROM pggateway.reflections WHERE name = 'counts' => 1
		B: TABLE hr.counts => !42501`)
}

func TestOnlyItsOwnerChangesWhatAViewLends(t *testing.T) {
	g := startGateway(t, withUsers)
	playOn(t, g.connectAs(t, "admin"), g.connectAs(t, "analyst"), `CREATE SCHEMA hr; CREATE SCHEMA scratch
		CREATE TABLE hr.pay AS SELECT 1 AS id, 50 AS amount
		CREATE FUNCTION scratch.blank(n int) RETURNS int LANGUAGE sql RETURN 0
		CREATE FUNCTION scratch.mask(n int) RETURNS int LANGUAGE sql RETURN scratch.blank(n)
		CREATE VIEW scratch.under AS SELECT id, scratch.mask(amount) AS amount FROM hr.pay
		CREATE VIEW scratch.plain AS TABLE scratch.under
		CREATE VIEW scratch.lending WITH (security_invoker = false) AS TABLE scratch.plain
		CREATE VIEW scratch.other AS TABLE hr.pay
		B: TABLE scratch.lending => 1|0
		B: TABLE scratch.plain => !42501
		B: SELECT has_table_privilege('scratch.lending', 'SELECT'), has_table_privilege('scratch.plain', 'SELECT') => t|f
		B: CREATE OR REPLACE VIEW scratch.lending AS TABLE scratch.other => !42501
		B: CREATE OR REPLACE VIEW scratch.under AS TABLE scratch.other => !42501
		B: CREATE OR REPLACE FUNCTION scratch.mask(n int) RETURNS int LANGUAGE sql RETURN n => !42501
		B: CREATE OR REPLACE FUNCTION scratch.blank(n int) RETURNS int LANGUAGE sql RETURN n => !42501
		B: DROP FUNCTION scratch.blank => !42501
		B: ALTER VIEW scratch.other SET (security_invoker = false) => !42501
		B: ALTER VIEW scratch.other OWNER TO analyst => !42501
		B: ALTER VIEW scratch.under RENAME TO aside; CREATE VIEW scratch.under AS TABLE scratch.other
		B: TABLE scratch.lending => 1|0
		ALTER VIEW scratch.lending OWNER TO analyst
		B: TABLE scratch.lending => !42501
		CREATE VIEW scratch.misspelt WITH (security_barier) AS SELECT 1 => !22023`)
}

func TestAVersionThatAnotherEngineWroteLendsNothing(t *testing.T) {
	const before = `CREATE ROLE reader; CREATE TABLE t AS SELECT generate_series(1, 2) AS a
		CREATE VIEW under AS SELECT a FROM t WHERE a = 1
		CREATE VIEW v WITH (security_invoker = false) AS SELECT a FROM under WHERE a = 1; GRANT SELECT ON v TO reader
		SET ROLE reader; TABLE v => 1`
	const after = "SET ROLE reader\n TABLE v => !42501"
	for _, view := range []string{"v", "under"} {
		playEdited(t, before, view, `a = 1`, `a > 0`, after)
		playEdited(t, before, view, `"engine-name":\s*"pggateway"`, `"engine-name":"spark"`, after)
		playEdited(t, before, view, `"pggateway\.view"`, `"other"`, after)
	}
}
