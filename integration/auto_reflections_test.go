package integration

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func withBudget(bytes int64) option {
	return func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.AutoReflections = bytes }
}

const (
	shopVisits = `CREATE SCHEMA sales; CREATE TABLE sales.visits AS SELECT i AS id, i * 7919 % 50021 AS visitor, i % 20 AS shop,
		'page ' || i % 7 AS page, timestamp '2024-01-01' + i * interval '1 minute' AS at, i % 1000 AS amount FROM generate_series(1, 60000) i`
	byShop    = "SELECT shop, sum(amount) FROM sales.visits GROUP BY 1"
	byVisitor = "SELECT id, amount FROM sales.visits WHERE visitor = 4242"
	tune      = "CALL pggateway.tune()"
)

// tuneFor runs some queries twice, and then a round.
func (db database) tuneFor(t *testing.T, queries ...string) {
	t.Helper()
	for _, sql := range slices.Concat(queries, queries, []string{tune}) {
		db.exec(t, sql)
	}
}

// expectServed checks whether some Reflection serves a query, and that the rows are the same without.
func (db database) expectServed(t *testing.T, sql string, want bool) {
	t.Helper()
	if used := db.profiled(t, sql).reflections(); len(used) > 0 != want {
		t.Errorf("%s\nused %q, among %q", sql, used, db.exec(t, "SELECT definition FROM pggateway.reflections").rows)
	}
	db.sameAtOneMoment(t, sql)
}

// sameAtOneMoment compares the rows with Reflections and without, while now() stands still.
func (db database) sameAtOneMoment(t *testing.T, sql string) {
	t.Helper()
	db.exec(t, "BEGIN")
	db.sameWithout(t, "reflections", sql, false)
	db.exec(t, "COMMIT")
}

// loadDashboard makes the tables of one of the benchmark's dashboards, and returns its queries and its changes.
func (db database) loadDashboard(t *testing.T, name string) (queries, changes []string) {
	day := func(months, days int) string { return time.Now().AddDate(0, months, days).Format(time.DateOnly) }
	fill := strings.NewReplacer("{rows}", "120000", "{early}", day(-5, 0), "{last_month}", day(-1, 0), "{this_month}", day(0, 0),
		"{quarter_ago}", day(0, -92), "{yesterday}", day(0, -1))
	entries := func(folder, separator string) (head string, bodies []string) {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), "bench", folder, name+".sql"))
		must(t, err)
		parts := strings.Split(fill.Replace(string(text)), separator)
		for _, part := range parts[1:] {
			_, body, _ := strings.Cut(part, "\n")
			bodies = append(bodies, strings.TrimSpace(body))
		}
		return parts[0], bodies
	}
	tables, changes := entries("data", "-- change: ")
	db.exec(t, tables)
	_, queries = entries("queries", "-- name: ")
	return queries, changes
}

var dashboards = []string{"sales_dashboard", "shop_dashboard"}

func TestEachProposalServesItsQueries(t *testing.T) {
	for _, name := range dashboards {
		g := startGateway(t)
		db := connect(t, g.url)
		queries, _ := db.loadDashboard(t, name)
		for _, sql := range queries {
			db.exec(t, sql)
		}
		if served := g.expectProposalsToServe(t, db); served < len(queries)-2 {
			t.Errorf("%s: the proposals are for %d of %d queries", name, served, len(queries))
		}
		for _, row := range db.exec(t, "SELECT sql FROM pggateway.advice").rows {
			db.exec(t, row[0])
		}
		if left := db.exec(t, "SELECT sql FROM pggateway.advice").rows; len(left) > 0 {
			t.Errorf("%s: after it was followed, the advice is %q", name, left)
		}
	}
}

func TestARoundServesADashboard(t *testing.T) {
	for _, name := range dashboards {
		db := connect(t, startGateway(t, withBudget(1<<30)).url)
		queries, changes := db.loadDashboard(t, name)
		db.tuneFor(t, queries...)
		served := slices.DeleteFunc(slices.Clone(queries), func(sql string) bool { return len(db.profiled(t, sql).reflections()) == 0 })
		if len(served) < len(queries)-1 {
			t.Errorf("%s: only these are served: %q", name, served)
		}
		for _, change := range append(changes, tune) {
			db.exec(t, change)
			for _, sql := range queries {
				db.sameAtOneMoment(t, sql)
			}
		}
		db.expect(t, "SELECT bool_and(fresh AND automatic AND spent_ms > 0), sum(saved_ms) > 0 FROM pggateway.reflections", "t|t")
	}
}

func TestAdviceFitsWhatExistsAndWhoAsks(t *testing.T) {
	g := startGateway(t, withUsers)
	admin, analyst := connect(t, g.urlFor("admin", password, "")), connect(t, g.urlFor("analyst", password, ""))
	admin.exec(t, shopVisits)
	analyst.exec(t, byShop+"; "+byVisitor)
	analyst.expect(t, "SELECT count(*) FROM pggateway.advice", "0")
	admin.exec(t, "CREATE SCHEMA scratch")
	for _, row := range analyst.exec(t, "SELECT sql FROM pggateway.advice").rows {
		analyst.exec(t, row[0])
	}
	analyst.expectServed(t, byShop, true)
	analyst.expectServed(t, byVisitor, true)
	admin.exec(t, "INSERT INTO sales.visits (id) VALUES (0)")
	analyst.expect(t, "SELECT count(*) FROM pggateway.advice", "0")
	admin.exec(t, "ALTER TABLE sales.visits ADD COLUMN note text")
	analyst.expect(t, "SELECT kind, count(*) FROM pggateway.advice GROUP BY 1", "refresh|2")
}

func TestUnusedReflectionsGoAndTheBudgetHolds(t *testing.T) {
	const byAmount = "SELECT id, visitor FROM sales.visits ORDER BY amount DESC, id LIMIT 3"
	warehouse := inWarehouse(t.TempDir())
	db := connect(t, startGateway(t, warehouse, withBudget(1<<30)).url)
	db.exec(t, shopVisits)
	db.tuneFor(t, byVisitor, byAmount)
	db.expectServed(t, byVisitor, true)
	db.expectServed(t, byAmount, true)
	both, err := strconv.ParseInt(db.value(t, "SELECT sum(bytes) FROM pggateway.reflections"), 10, 64)
	must(t, err)

	db = connect(t, startGateway(t, warehouse, withBudget(both*3/4)).url)
	for _, queries := range [][2]string{{byVisitor, byAmount}, {byAmount, byVisitor}} {
		db.tuneFor(t, queries[0])
		db.expect(t, fmt.Sprintf("SELECT count(*), sum(bytes) < %d FROM pggateway.reflections", both*3/4), "1|t")
		if len(db.profiled(t, queries[0]).reflections()) == 0 {
			t.Errorf("%s has not taken the room of %s", queries[0], queries[1])
		}
	}
	for range 3 {
		db.tuneFor(t, byShop)
	}
	db.expect(t, "SELECT count(*), max(rows) FROM pggateway.reflections", "1|20")
}

func TestTheHistoryIsSharedAndHoldsNoLiteral(t *testing.T) {
	folder := t.TempDir()
	g := startGateway(t, inWarehouse(folder), withBudget(1<<30))
	first := connect(t, g.url)
	first.exec(t, shopVisits)
	const sql = `SELECT shop, sum(amount) FILTER (WHERE page <> 'sk_live_X'), max(amount + 987654321) FROM sales.visits
		WHERE page > 'hunter2' AND shop <> 123456789 GROUP BY 1`
	first.exec(t, sql)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	g.engine.TuneInBackground(stopped)

	// Neither gateway has seen it twice.
	second := connect(t, startGateway(t, inWarehouse(folder), withBudget(1<<30)).url)
	second.exec(t, strings.Replace(sql, "hunter2", "other", 1))
	second.exec(t, tune)
	first.expectServed(t, sql, true)
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for _, literal := range []string{"sk_live_X", "987654321", "hunter2", "123456789"} {
			if !strings.HasSuffix(path, ".parquet") && strings.Contains(string(text), literal) {
				t.Errorf("%s holds %s", path, literal)
			}
		}
		return err
	}))
}

func TestAutomaticReflectionsStayOutOfTheWay(t *testing.T) {
	g := startGateway(t, withUsers, withBudget(1<<30))
	admin, analyst := connect(t, g.urlFor("admin", password, "")), connect(t, g.urlFor("analyst", password, ""))
	const secret = "SELECT grade, avg(pay) FROM hr.salaries GROUP BY 1"
	admin.exec(
		t,
		shopVisits+"; CREATE SCHEMA hr; CREATE TABLE hr.salaries AS SELECT i % 5 AS grade, i AS pay FROM generate_series(1, 20000) i",
	)
	const listings = `SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_namespace), (SELECT count(*) FROM pg_matviews),
		(SELECT count(*) FROM information_schema.tables)`
	before := admin.exec(t, listings).rows[0]
	admin.tuneFor(t, byShop, secret)
	admin.expect(t, listings, strings.Join(before, "|"))
	admin.expectServed(t, secret, true)
	analyst.expectServed(t, byShop, true)
	analyst.expect(t, "SELECT count(*), bool_or(definition LIKE '%salaries%') FROM pggateway.reflections", "1|f")
	hidden := admin.value(t, "SELECT schema || '.' || name FROM pggateway.reflections WHERE definition LIKE '%salaries%'")
	for _, sql := range []string{tune, secret, "TABLE " + hidden, "TABLE " + hidden + "$files", "TABLE pggateway_auto.workload"} {
		analyst.fails(t, "42501", sql)
	}
	for _, sql := range []string{"CREATE SCHEMA pggateway_auto", "DROP SCHEMA pggateway_auto", "ALTER TABLE hr.salaries SET SCHEMA pggateway_auto"} {
		if admin.run(sql).err == nil {
			t.Errorf("%s succeeded", sql)
		}
	}
	admin.fails(t, "3F000", "CREATE TABLE pggateway_auto.mine (a int)")
	admin.exec(t, "ALTER TABLE sales.visits DROP COLUMN amount; ALTER TABLE sales.visits RENAME TO calls")
	admin.exec(t, "DROP TABLE hr.salaries; DROP SCHEMA hr")
	admin.exec(t, tune)
	admin.expect(t, "SELECT count(*) FROM pggateway.reflections", "0")
	connect(t, startGateway(t).url).fails(t, "55000", tune)
}

func TestTuningWorksOverAttachedTablesAndInEachDatabase(t *testing.T) {
	folder := t.TempDir()
	connect(t, startGateway(t, inWarehouse(folder)).url).exec(t, shopVisits)
	g := startGateway(t, attaching(folder), withArchive(t), withBudget(1<<30))
	db, archive := connect(t, g.url), connect(t, inArchive(g.url))
	db.tuneFor(t, byShop)
	db.expectServed(t, byShop, true)

	archive.exec(t, shopVisits)
	const elsewhere = "SELECT page, count(*) FROM archive.sales.visits GROUP BY 1"
	db.exec(t, elsewhere+"; "+elsewhere)
	archive.exec(t, tune)
	db.expectServed(t, elsewhere, true)
}

func TestOnlyOneGatewayHoldsALease(t *testing.T) {
	var tables catalog.Catalog
	db := connect(t, startGateway(t, func(options *iceberg.Options, c *engine.Config, _ *wire.Config) {
		opened, err := iceberg.Open(t.Context(), *options)
		must(t, err)
		tables = opened
		c.Catalog = opened
	}).url)
	db.exec(t, "CREATE TABLE leased (a int)")
	name := catalog.Name{Schema: "public", Relation: "leased"}
	const rivals = 4
	outcomes := make(chan error, rivals)
	ctx, finish := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for range rivals {
		running.Go(func() {
			outcomes <- reflection.UnderLease(t.Context(), tables, name, 0, func() error {
				<-ctx.Done()
				return nil
			})
		})
	}
	for range rivals - 1 {
		select {
		case err := <-outcomes:
			if !errors.Is(err, reflection.ErrLeased) {
				t.Errorf("a rival got %v", err)
			}
		case <-time.After(5 * time.Second):
			t.Error("two hold the lease")
		}
	}
	finish()
	running.Wait()
	must(t, <-outcomes)
	must(t, reflection.UnderLease(t.Context(), tables, name, 0, func() error { return nil }))
	db.exec(t, "INSERT INTO leased VALUES (1)")
	if err := reflection.UnderLease(t.Context(), tables, name, 0, func() error { return nil }); !errors.Is(err, reflection.ErrLeased) {
		t.Errorf("work that another has done since gave %v", err)
	}
}

func TestGatewaysOnRESTTuneInTheBackground(t *testing.T) {
	t.Parallel() // It mostly waits.
	listener := httptest.NewServer(startREST(t).server)
	t.Cleanup(listener.Close)
	var (
		dbs     []database
		running sync.WaitGroup
	)
	for range 2 {
		g := startGateway(t, withBudget(1<<30), onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"}))
		running.Go(func() { g.engine.TuneInBackground(t.Context()) })
		dbs = append(dbs, connect(t, g.url))
	}
	t.Cleanup(running.Wait)
	dbs[0].exec(t, "CREATE SCHEMA sales")
	dbs[0].exec(t, strings.TrimPrefix(shopVisits, "CREATE SCHEMA sales;"))
	dbs[0].exec(t, byShop+"; "+byShop)
	dbs[0].awaitTrue(t, "SELECT count(*) = 1 FROM pggateway.reflections")
	dbs[0].expectServed(t, byShop, true)
	dbs[1].exec(t, "UPDATE sales.visits SET amount = 0 WHERE id = 1")
	dbs[1].exec(t, tune)
	dbs[1].expect(t, "SELECT state FROM pggateway.reflections", "fresh")
	dbs[1].expectServed(t, byShop, true)
	dbs[1].exec(t, "ALTER TABLE sales.visits RENAME TO calls")
	dbs[1].exec(t, "DROP TABLE sales.calls CASCADE")
}

func TestAQueryThatRanOnceGetsNoReflection(t *testing.T) {
	db := connect(t, startGateway(t, withBudget(1<<30)).url)
	db.exec(t, shopVisits)
	db.exec(t, byShop)
	db.exec(t, tune)
	db.expectServed(t, byShop, false)
}

// The queries are random, and so the designs, and how those are merged.
func TestRandomWorkloadsAreServedAsProposed(t *testing.T) {
	keys := []string{"shop", "page", "shop % 3", "upper(page)", "at::date", "date_trunc('week', at)", "extract(hour FROM at)", "amount / 250"}
	calls := []string{
		"sum(amount)", "count(*)", "avg(visitor)", "max(at)", "count(DISTINCT page)", "count(DISTINCT visitor)", "sum(amount * 2 + shop)",
		"count(*) FILTER (WHERE page = 'page 1')", "sum(CASE WHEN shop < 5 THEN amount ELSE 0 END)", "sum(100 / shop) FILTER (WHERE shop > 0)",
	}
	filters := []string{
		"true", "shop IN (1, 2, 3)", "page <> 'page 0'", "at >= '2024-01-10'", "at < '2024-02-03 04:05:06'", "amount > 500", "amount IS NOT NULL",
		"shop IN (SELECT id FROM sales.shops WHERE id < 9)",
	}
	g := startGateway(t)
	db := connect(t, g.url)
	db.exec(t, shopVisits+"; CREATE TABLE sales.shops AS SELECT generate_series(0, 19) AS id")
	random := seededBy("workloads")
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	const queries = 60
	for range queries {
		db.exec(t, fmt.Sprintf("SELECT %s, %s, %s, %s FROM sales.visits WHERE %s AND %s GROUP BY 1, 2",
			pick(keys), pick(keys), pick(calls), pick(calls), pick(filters), pick(filters)))
	}
	if served := g.expectProposalsToServe(t, db); served < queries/3 {
		t.Errorf("the proposals are for %d of %d queries", served, queries)
	}
}

// expectProposalsToServe makes each proposed Reflection alone, and tries the queries that it is for. It counts those.
func (g *gateway) expectProposalsToServe(t *testing.T, db database) (queries int) {
	t.Helper()
	proposals, err := g.engine.Advice(t.Context(), "postgres", "", nil)
	must(t, err)
	for _, p := range proposals {
		if p.Kind != "reflection" {
			continue
		}
		db.exec(t, p.SQL)
		for _, sql := range p.Texts {
			db.expectServed(t, sql, true)
			queries++
		}
		db.exec(t, "DROP MATERIALIZED VIEW "+db.value(t, "SELECT schema || '.' || name FROM pggateway.reflections"))
	}
	return queries
}
