package integration

import (
	"database/sql"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/integration/internal/randomsql"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var trinoQueries = flag.Int("trino", 0, "how many random queries to run through a real Trino, which takes minutes")

func withTrino(t *testing.T, url, warehouse string) func(*iceberg.Options, *engine.Config, *wire.Config) {
	cluster, err := trino.Open(url)
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	return func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		tables.Warehouse = warehouse
		sessions.Trino = cluster
	}
}

// largeSteps are queries of the shop whose every blocking step goes to Trino.
var largeSteps = []string{
	"SELECT id, rank() OVER w, lag(amount, 2) OVER w, avg(amount) OVER (w ROWS 2 PRECEDING) FROM sales WINDOW w AS (PARTITION BY kind ORDER BY id)",
	"SELECT DISTINCT ON (kind) kind, id FROM sales ORDER BY kind, id DESC",
	"WITH totals AS MATERIALIZED (SELECT kind, sum(amount) AS total FROM sales GROUP BY 1) SELECT a.kind, b.kind FROM totals a JOIN totals b ON a.total < b.total",
	"SELECT id FROM sales WHERE id NOT IN (SELECT id * 2 FROM sales)",
	"SELECT id, kind IN (SELECT kind FROM sales b WHERE b.id = a.id + 1) FROM sales a",
	"SELECT id, upper(kind) FROM sales ORDER BY amount DESC, id",
}

func TestWhatGoesToTrino(t *testing.T) {
	db := connect(t, startGateway(t, withTrino(t, fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)), t.TempDir())).url)
	db.exec(t, shop)
	explained := func(sql string) string { return fmt.Sprint(db.exec(t, "EXPLAIN "+sql).rows) }
	const query = "SELECT kind, avg(amount) FROM sales WHERE kind <> 'it''s' GROUP BY 1"
	if plan := explained(query); !strings.Contains(plan, "Engine: local, as its cost") {
		t.Errorf("a cheap query has the plan %s", plan)
	}
	db.exec(t, "SET pggateway.trino_threshold = 1")
	plan := explained(query)
	for _, part := range []string{"Engine: trino", `"iceberg"."public"."sales" FOR VERSION AS OF `, "'it''s'", "sum(c", "count(c"} {
		if !strings.Contains(plan, part) || strings.Contains(plan, "avg(") {
			t.Errorf("the plan lacks %s, or has avg: %s", part, plan)
		}
	}
	for _, sql := range largeSteps {
		if plan := explained(sql); regexp.MustCompile(`(Window|Sort|Join|CTE|Aggregate|Loop)[^\]]*\(cost`).MatchString(plan) {
			t.Errorf("%s\nhas the plan %s", sql, plan)
		}
	}
	db.exec(t, "CREATE TABLE singles AS SELECT 1.2345678::real AS r; SET pggateway.engine = trino")
	if plan := explained("TABLE singles"); !strings.Contains(plan, "AS double) AS varchar)") {
		t.Errorf("a real would lose digits: %s", plan)
	}
	if failure := db.fails(t, "58030", query); !strings.Contains(failure.Message, "Trino") {
		t.Errorf("an unreachable Trino gave %v", failure)
	}
	db.fails(t, "58030", "CREATE TABLE copied AS "+query)
	db.fails(t, "58030", "CREATE MATERIALIZED VIEW copied AS "+query)
	db.exec(t, "BEGIN; INSERT INTO sales (id) VALUES (0); "+query+"; ROLLBACK")
	db.exec(t, "SET pggateway.engine = local; "+query)
}

func TestATrinoResultThatIsCutOffIsAnError(t *testing.T) {
	const firstPage = `{"id": "q", "nextUri": "http://%s/v1/statement/q/2", "data": [["1"], ["2"]],
		"columns": [{"name": "a", "type": "varchar",
		"typeSignature": {"rawType": "varchar", "arguments": [{"kind": "LONG", "value": 2147483647}]}}]}`
	for name, secondPage := range map[string]func(){"empty": func() {}, "closed": func() { panic(http.ErrAbortHandler) }} {
		t.Run(name, func(t *testing.T) {
			coordinator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				// The client sees a write that fails.
				switch {
				case r.Method == http.MethodPost:
					_, _ = fmt.Fprintf(w, `{"id": "q", "nextUri": "http://%s/v1/statement/q/1"}`, r.Host)
				case r.Method == http.MethodDelete:
					w.WriteHeader(http.StatusNoContent)
				case strings.HasSuffix(r.URL.Path, "/1"):
					_, _ = fmt.Fprintf(w, firstPage, r.Host)
				default:
					secondPage()
				}
			}))
			defer coordinator.Close()
			db := connect(t, startGateway(t, withTrino(t, coordinator.URL, t.TempDir())).url)
			db.exec(t, "CREATE TABLE t AS SELECT generate_series(1, 5) AS a; SET pggateway.engine = trino")
			db.fails(t, "58030", "SELECT a FROM t")
		})
	}
}

func TestTrinoIsToldTheUser(t *testing.T) {
	for options, want := range map[string]string{"": "postgres", "?impersonate=false": "pggateway"} {
		users := make(chan string, 1)
		coordinator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			users <- r.Header.Get("X-Trino-User")
			w.WriteHeader(http.StatusForbidden)
		}))
		defer coordinator.Close()
		db := connect(t, startGateway(t, withTrino(t, coordinator.URL+options, t.TempDir())).url)
		db.exec(t, "CREATE TABLE t AS SELECT generate_series(1, 5) AS a; SET pggateway.engine = trino")
		db.fails(t, "58030", "SELECT a FROM t")
		if got := <-users; got != want {
			t.Errorf("with %q, Trino was told of %q", options, got)
		}
	}
}

// startTrino serves an Iceberg catalog in a folder until the test ends.
func startTrino(t *testing.T, folder string) (url string) {
	port := strconv.Itoa(testenv.FreePort(t))
	output, err := exec.Command(testenv.Shared(t, "trino", "start.sh"), port, folder).CombinedOutput()
	started := regexp.MustCompile(`kill (\d+)`).FindSubmatch(output)
	if err != nil || started == nil {
		t.Fatalf("%v\n%s", err, output)
	}
	pid, err := strconv.Atoi(string(started[1]))
	must(t, err)
	t.Cleanup(func() { must(t, syscall.Kill(pid, syscall.SIGKILL)) })
	return "http://test@127.0.0.1:" + port
}

func TestTrinoGivesTheLocalRows(t *testing.T) {
	if *trinoQueries == 0 {
		t.Skip("it needs -trino")
	}
	warehouse := t.TempDir()
	url := startTrino(t, filepath.Join(t.TempDir(), "metastore"))
	db := connect(t, startGateway(t, withTrino(t, url, warehouse)).url)
	admin, err := sql.Open("trino", url)
	must(t, err)
	g, steps := randomsql.New(*randomSeed)
	for _, step := range steps {
		// Trino 434 does not read format version 3.
		db.exec(t, strings.Replace(step.Gateway, `"format-version" = 3`, `"format-version" = 2`, 1))
	}
	db.exec(t, "CREATE TABLE huge AS SELECT 1e308::float8 AS f, 1e-308::float8 AS tiny FROM generate_series(1, 2)")
	db.exec(t, shop)
	statements := []string{"CREATE SCHEMA iceberg.public"}
	for _, name := range []string{"t0", "t1", "t2", "t3", "large", "huge", "sales"} {
		files, err := filepath.Glob(filepath.Join(warehouse, "public*", name+"*", "metadata"))
		must(t, err)
		statements = append(
			statements,
			fmt.Sprintf("CALL iceberg.system.register_table('public', '%s', 'file://%s')", name, filepath.Dir(files[0])),
		)
	}
	for _, statement := range statements {
		_, err := admin.Exec(statement)
		must(t, err)
	}
	var queries []randomsql.Query
	for _, sql := range largeSteps {
		queries = append(queries, randomsql.Query{SQL: sql, Ordered: strings.Contains(sql, "FROM sales ORDER BY")})
	}
	for range *trinoQueries {
		queries = append(queries, g.Query())
	}
	for _, q := range queries {
		got := db.run("SET LOCAL pggateway.engine = trino; " + q.SQL)
		want := db.run(q.SQL)
		if db.IsClosed() {
			t.Fatalf("%s\ntook too long", q.SQL)
		}
		if problem := difference(withoutOpenChoices(got), withoutOpenChoices(want), q.Ordered); problem != "" && comparable(got, want) {
			t.Errorf("%s\n%s", q.SQL, problem)
		}
	}
	db.exec(t, "SET LOCAL pggateway.engine = trino; CREATE TABLE copied AS SELECT kind, sum(amount) FROM sales GROUP BY 1")
	if problem := difference(
		db.run("SELECT kind, sum::text FROM copied"),
		db.run("SELECT kind, sum(amount)::text FROM sales GROUP BY 1"),
		false,
	); problem != "" {
		t.Error(problem)
	}
	db.fails(t, "22012", "SET LOCAL pggateway.engine = trino; SELECT sum(1 / (id - 5)) FROM large")
	for _, overflowing := range []string{"f * f", "f + f", "tiny * tiny", "sum(f)", "sum(f) FILTER (WHERE tiny IS NOT NULL)"} {
		db.fails(t, "22003", "SET LOCAL pggateway.engine = trino; SELECT "+overflowing+" FROM huge")
	}
	if got := db.value(t, "SET LOCAL pggateway.engine = trino; SELECT sum(f - f + tiny * 0) FROM huge"); got != "0" {
		t.Errorf("arithmetic that stays in range gave %s", got)
	}
}
