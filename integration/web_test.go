package integration

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/web"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages, wide, narrow and dark, in this `folder`")

func (g *gateway) startPages(t *testing.T) string {
	listener, err := web.Listen(g.engine, "127.0.0.1:0", nil)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- web.Serve(ctx, listener, g.engine, web.Options{}) }()
	t.Cleanup(func() {
		stop()
		must(t, <-served)
	})
	return "http://" + listener.Addr().String()
}

func get(t *testing.T, url string, prepare func(*http.Request)) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	must(t, err)
	prepare(request)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	text, err := io.ReadAll(response.Body)
	must(t, err)
	must(t, response.Body.Close())
	return response.StatusCode, string(text)
}

func wantAll(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("%q is missing from\n%s", part, page)
		}
	}
}

func TestThePagesJobsInChromium(t *testing.T) {
	g := startGateway(t, withUsers)
	site := g.startPages(t)
	db := connect(t, g.urlFor("admin", password, ""))
	const shuffled = "INSERT INTO shuffled SELECT date '2024-01-01' + %d + i FROM generate_series(0, 9) i"
	for _, sql := range []string{
		`CREATE TABLE orders WITH (partition_by = 'day(at)', sort_by = 'at') AS SELECT i AS id,
			TIMESTAMP '2024-01-01' + i * INTERVAL '2 seconds' AS at, i % 7 AS region, i * 37 % 1000 AS amount FROM generate_series(1, 1200000) i`,
		"CREATE TABLE shuffled (at date)", fmt.Sprintf(shuffled, 0), fmt.Sprintf(shuffled, 1), fmt.Sprintf(shuffled, 2),
		"CREATE MATERIALIZED VIEW by_region AS SELECT region, sum(amount) FROM orders GROUP BY region",
		"SELECT region, sum(amount) FROM orders GROUP BY region",
		"DELETE FROM orders WHERE id = 5",
		"SELECT amount / 100, count(*) FROM orders GROUP BY 1",
		"SELECT id, at, amount FROM orders\nWHERE at < '2024-01-20 12:00' AND region = 3\nORDER BY at DESC LIMIT 100",
		"SELECT length(regexp_replace(repeat(md5(id::text), 40), '[a-f]+', 'x', 'g')) FROM orders WHERE id < 5000",
		"SELECT count(*) FROM generate_series(1, 50000) a JOIN (SELECT generate_series(1, 20000 + a) FROM (VALUES (1), (2)) v (a)) s (b) ON a = b",
		"SELECT id AS api_token FROM orders WHERE id::text = 'sk_live_X'",
		"SELECT '" + strings.Repeat("hay ", 1000) + "needle'",
	} {
		db.exec(t, sql)
	}
	db.fails(t, "42703", `SELECT "<script>document.title='run'</script>"`)
	for i := range 60 {
		db.exec(t, fmt.Sprint("SELECT ", i))
	}
	stopped := make(chan result, 1)
	slow := connect(t, g.urlFor("admin", password, ""))
	go func() { stopped <- slow.run("SELECT count(pg_sleep(0.01 + 0 * id)) FROM orders") }()

	script := exec.Command(testenv.Tool(t, "node"), "testdata/clients/pages.js", testenv.Tool(t, "chromium"), site, password, *screenshots)
	script.Env = append(
		os.Environ(),
		"HOME="+t.TempDir(),
		"NODE_PATH="+installed(t, filepath.Join(testenv.ToolsDir(), "node", "node_modules")),
	)
	output(t, script)
	wantCode(t, (<-stopped).err, "57014")
}

func TestOnlyItsUserOrAnAdminStopsAQueryAndOnlyFromThePage(t *testing.T) {
	g := startGateway(t, withUsers)
	site := g.startPages(t)
	db := connect(t, g.urlFor("admin", password, ""))
	slow := connect(t, g.urlFor("admin", password, ""))
	slow.exec(t, "SELECT 'earlier'")
	stopped := make(chan result, 1)
	go func() { stopped <- slow.run("SELECT pg_sleep(600)") }()
	const running = "SELECT coalesce(max(query_id), 0) FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)' AND state = 'active'"
	id := "0"
	for id == "0" {
		id = db.value(t, running)
	}
	stop := func(id, user, origin string) {
		get(t, site+"/queries/"+id+"/stop", func(r *http.Request) {
			r.Method = http.MethodPost
			r.SetBasicAuth(user, password)
			r.Header.Set("Origin", origin)
		})
	}
	stop(id, "analyst", site)
	stop(id, "admin", "https://elsewhere.example")
	stop("1", "admin", site)
	db.exec(t, "SELECT pg_sleep(0.1)")
	db.expect(t, running, id)
	stop(id, "admin", site)
	wantCode(t, (<-stopped).err, "57014")
}

func TestWithNoUsersThePagesAnswerOnlyToLocalhost(t *testing.T) {
	site := startGateway(t).startPages(t)
	for host, want := range map[string]int{"localhost": http.StatusOK, "elsewhere.example": http.StatusForbidden} {
		if status, _ := get(t, site, func(r *http.Request) { r.Host = host }); status != want {
			t.Errorf("%s got status %d", host, status)
		}
	}
}

func TestPagesAreBehindTheUsers(t *testing.T) {
	g := startGateway(t, withUsers)
	site := g.startPages(t)
	connect(t, g.urlFor("admin", password, "")).exec(t, `CREATE TABLE t AS SELECT 'private' AS x; CREATE TABLE private (x int);
		CREATE MATERIALIZED VIEW m AS TABLE private`)
	for _, c := range []struct {
		user, password, path string
		status               int
		private              bool
	}{
		{"admin", password, "/?all", http.StatusOK, true},
		{"admin", password, "/queries/1", http.StatusOK, true},
		{"admin", password, "/queries/1/plan.json", http.StatusOK, false},
		{"analyst", password, "/?all", http.StatusOK, false},
		{"analyst", password, "/queries/1", http.StatusNotFound, false},
		{"admin", password, "/tables", http.StatusOK, true},
		{"analyst", password, "/tables", http.StatusOK, false},
		{"admin", password, "/reflections", http.StatusOK, true},
		{"analyst", password, "/reflections", http.StatusOK, false},
		{"admin", password, "/tables?database=none", http.StatusNotFound, false},
		{"admin", "guess", "/", http.StatusUnauthorized, false},
		{"nobody", password, "/queries/1/plan.json", http.StatusUnauthorized, false},
		{"", "", "/healthz", http.StatusOK, false},
	} {
		status, body := get(t, site+c.path, func(r *http.Request) { r.SetBasicAuth(c.user, c.password) })
		if status != c.status || strings.Contains(body, "private") != c.private {
			t.Errorf("%s got %d for %s:\n%s", c.user, status, c.path, body)
		}
	}
	_, metrics := get(t, site+"/metrics", func(*http.Request) {})
	wantAll(
		t,
		metrics,
		"pggateway_sessions 1\n",
		`pggateway_queries_total{state="finished"} 3`,
		`pggateway_query_duration_seconds_bucket{le="+Inf"} 3`,
	)
	wantAll(t, metrics, `pggateway_query_duration_seconds_bucket{le="60"} 3`, "pggateway_memory_limit_bytes ", "go_gc_duration_seconds")
}
