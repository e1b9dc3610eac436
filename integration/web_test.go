package integration

import (
	"context"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/web"
)

var screenshot = flag.String("screenshot", "", "save a picture of a profile page to this `file`")

func (g *gateway) startPages(t *testing.T) string {
	listener, err := web.Listen(g.engine, "127.0.0.1:0", nil)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- web.Serve(ctx, listener, g.engine, false) }()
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

// browse returns the document as Chromium has it. The browser can resolve no name.
func browse(t *testing.T, url string) string {
	dir := testenv.ServerDir(t)
	picture := filepath.Join(dir, "page.png")
	cmd := testenv.Unprivileged(
		dir,
		testenv.Tool(t, "chromium"),
		"--headless",
		"--no-sandbox",
		"--disable-gpu",
		"--disable-background-networking",
		"--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+dir,
		"--window-size=1200,760",
		"--screenshot="+picture,
		"--dump-dom",
		url,
	)
	cmd.Env = append(os.Environ(), "HOME="+dir)
	page := output(t, cmd)
	if *screenshot != "" {
		data, err := os.ReadFile(picture)
		must(t, err)
		must(t, os.WriteFile(*screenshot, data, 0o644))
	}
	return page
}

func TestProfilesInChromium(t *testing.T) {
	g := startGateway(t)
	site := g.startPages(t)
	db := connect(t, g.url)
	db.exec(t, `CREATE TABLE orders WITH (partition_by = 'day(at)', sort_by = 'at') AS
		SELECT i AS id, TIMESTAMP '2024-01-01' + i * INTERVAL '2 seconds' AS at, i % 7 AS region, i * 37 % 1000 AS amount FROM generate_series(1, 1200000) i;
		CREATE MATERIALIZED VIEW by_region AS SELECT region, sum(amount) FROM orders GROUP BY region`)
	db.exec(t, "SELECT region, sum(amount) FROM orders GROUP BY region")
	db.fails(t, "42703", `SELECT "<script>document.title='run'</script>"`)
	db.exec(t, "SELECT id, at, amount FROM orders\nWHERE at < '2024-01-20 12:00' AND region = 3\nORDER BY at DESC LIMIT 100")
	list := browse(t, site)
	wantAll(t, list, "<title>Queries", "⚡", "&lt;script&gt;", `class="failed"`)
	id := db.value(t, "SELECT max(id) FROM pggateway.queries WHERE query LIKE 'SELECT id, at%'")
	wantAll(
		t,
		browse(t, site+"/queries/"+id),
		"TopN",
		"Iceberg Scan on public.orders",
		"100 rows",
		"skipped by the filter",
		"skipped by the Top-K boundary",
		`<rect class="read"`,
	)
	if status, _ := get(t, site, func(r *http.Request) { r.Host = "elsewhere.example" }); status != http.StatusForbidden {
		t.Errorf("another site's name got status %d", status)
	}
}

func TestPagesAreBehindTheUsers(t *testing.T) {
	g := startGateway(t, withUsers)
	site := g.startPages(t)
	connect(t, g.urlFor("admin", password, "")).exec(t, "CREATE TABLE t AS SELECT 'private' AS x")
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
		`pggateway_queries_total{state="finished"} 1`,
		`pggateway_query_duration_seconds_bucket{le="+Inf"} 1`,
	)
	wantAll(t, metrics, `pggateway_query_duration_seconds_bucket{le="60"} 1`, "pggateway_memory_limit_bytes ", "go_gc_duration_seconds")
}
