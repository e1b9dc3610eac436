package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func saleRows(from, to int) string {
	return fmt.Sprintf(`SELECT i, i %% 7, nullif(i %% 11, 0), timestamp '2024-01-01' + i * interval '97 minutes',
		timestamptz '2024-01-01' + i * interval '97 minutes', (i %% 101 / 4.0)::numeric(9,2), 'kind ' || i %% 3 FROM generate_series(%d, %d) i`, from, to)
}

var shop = `
	CREATE TABLE sales (id int, shop int, item int, at timestamp, zoned timestamptz, amount numeric(9,2), kind text);
	INSERT INTO sales ` + saleRows(1, 3000) + `;
	CREATE TABLE shops AS SELECT i AS id, 'region ' || i % 2 AS region FROM generate_series(0, 5) i;
	CREATE TABLE items AS SELECT i % 9 AS id, i AS weight FROM generate_series(1, 12) i`

// expectReflections checks which Reflections a query uses, and that they leave its rows as they are.
func (db database) expectReflections(t *testing.T, sql string, names ...string) {
	t.Helper()
	if got := db.profiled(t, sql).reflections(); !slices.Equal(got, names) {
		t.Errorf("%s\nused %q, want %q\n%s", sql, got, names, db.exec(t, "EXPLAIN "+sql).rows)
	}
	db.sameWithout(t, "reflections", sql, false)
}

func TestWhatAReflectionMatches(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, shop)
	const joined = " FROM sales s JOIN shops h ON s.shop = h.id "
	for definition, queries := range map[string]struct{ served, notServed []string }{
		"SELECT id, shop, amount FROM sales WHERE amount > 10": {
			served:    []string{"SELECT id FROM sales WHERE amount > 20", "SELECT shop, sum(amount) FROM sales WHERE amount IN (11, 12) OR amount > 24 GROUP BY 1"},
			notServed: []string{"SELECT id FROM sales WHERE amount > 5", "SELECT id FROM sales WHERE amount >= 10", "SELECT kind FROM sales WHERE amount > 20"},
		},
		"SELECT date_trunc('day', at) AS day, shop, avg(amount), max(item), count(DISTINCT item) AS items FROM sales GROUP BY 1, 2": {
			served: []string{
				"SELECT date_trunc('month', at), avg(amount), count(*), max(item) FROM sales GROUP BY 1",
				"SELECT shop, date_trunc('day', at), count(DISTINCT item) FROM sales GROUP BY 1, 2",
				"SELECT extract(dow FROM at), count(DISTINCT shop), sum(shop), avg(shop), sum(amount) FILTER (WHERE shop = 1) FROM sales GROUP BY 1",
				"SELECT at::date, sum(amount) FROM sales WHERE at >= '2024-02-01' AND at < '2024-03-01' GROUP BY 1",
				"SELECT count(*), sum(amount) FROM sales WHERE shop % 50 = 49",
				"SELECT region, sum(amount), count(*)" + joined + "GROUP BY ROLLUP (1)",
			},
			notServed: []string{"SELECT date_trunc('hour', at), count(*) FROM sales GROUP BY 1", "SELECT shop FROM sales"},
		},
		"SELECT date_trunc('seconds', at) AS second, count(*) FROM sales WHERE id < 99 GROUP BY 1": {
			served:    []string{"SELECT extract('mins' FROM at), count(*) FROM sales WHERE id < 99 GROUP BY 1"},
			notServed: []string{"SELECT extract('seconds' FROM at), count(*) FROM sales WHERE id < 99 GROUP BY 1"},
		},
		"SELECT region, item, sum(amount)" + joined + "GROUP BY 1, 2": {
			served: []string{
				"SELECT region, sum(amount) FROM shops, sales WHERE shops.id = shop GROUP BY 1",
				"SELECT weight, sum(amount), sum(weight) FROM items i JOIN sales s ON i.id = s.item JOIN shops h ON h.id = s.shop GROUP BY 1",
			},
			notServed: []string{"SELECT item, sum(amount) FROM sales GROUP BY 1", "SELECT region, sum(amount) FROM sales s JOIN shops h ON s.item = h.id GROUP BY 1"},
		},
		"SELECT s.shop, region, count(*) FROM sales s LEFT JOIN shops h ON s.shop = h.id GROUP BY 1, 2": {
			served:    []string{"SELECT region, count(*) FROM sales s LEFT JOIN shops h ON h.id = s.shop WHERE s.shop > 2 GROUP BY 1"},
			notServed: []string{"SELECT region, count(*)" + joined + "GROUP BY 1", "SELECT region, count(*) FROM sales s LEFT JOIN shops h ON h.id = s.shop AND h.id > 1 GROUP BY 1"},
		},
		"SELECT item, sum(amount) FROM sales GROUP BY 1 HAVING sum(amount) > 3400": {
			served: []string{
				"SELECT sum(amount), item FROM sales GROUP BY item HAVING sum(amount) > 3400",
				"SELECT item FROM sales WHERE item > 3 GROUP BY item HAVING sum(amount) > 3400 AND sum(amount) < 3500",
			},
			notServed: []string{"SELECT item, sum(amount) FROM sales GROUP BY 1"},
		},
		"SELECT count(*), sum(amount) FROM sales WHERE kind LIKE '%none'": {
			served:    []string{"SELECT sum(amount), count(*) FROM sales WHERE kind LIKE '%none'"},
			notServed: []string{"SELECT weight, count(*) FROM sales, items WHERE kind LIKE '%none' GROUP BY 1"},
		},
		"SELECT id, amount FROM sales ORDER BY id LIMIT 5":                {notServed: []string{"SELECT id, amount FROM sales"}},
		"SELECT shop, count(*) FROM sales WHERE zoned < now() GROUP BY 1": {notServed: []string{"SELECT shop, count(*) FROM sales WHERE zoned < now() GROUP BY 1"}},
	} {
		db.exec(t, "CREATE MATERIALIZED VIEW r AS "+definition)
		if problem := difference(db.exec(t, "TABLE r"), db.exec(t, "SET LOCAL pggateway.reflections = off; "+definition), false); problem != "" {
			t.Errorf("%s\nread by name: %s", definition, problem)
		}
		for _, sql := range queries.served {
			db.expectReflections(t, sql, "r")
		}
		for _, sql := range queries.notServed {
			db.expectReflections(t, sql)
		}
		db.exec(t, "DROP MATERIALIZED VIEW r")
	}
}

func TestAReflectionIsNeverStale(t *testing.T) {
	var (
		query  = "SELECT region, sum(amount), avg(item) FROM sold s JOIN shops h ON s.shop = h.id GROUP BY 1"
		create = shop + "; CREATE VIEW sold AS SELECT shop, item, amount FROM sales"
	)
	type outcome struct {
		state string
		used  []string
	}
	// Joining a changed shop with all the sales costs as much as the query does.
	served := outcome{"behind", []string{"r"}}
	dearer := outcome{"behind", nil}
	stale := outcome{"stale", nil}
	for change, want := range map[string]outcome{
		"INSERT INTO sales " + saleRows(3001, 3020) + "; INSERT INTO shops VALUES (6, 'new')": served,
		"INSERT INTO sales " + saleRows(3001, 3020) + "; COMMIT; CLUSTER sales":               served,
		"DELETE FROM sales WHERE id = 5":                                                      served,
		"UPDATE sales SET shop = 2, amount = NULL WHERE id % 100 = 0":                         served,
		"UPDATE shops SET region = 'one'":                                                     dearer,
		"TRUNCATE shops":                                                                      dearer,
		"DROP TABLE shops; COMMIT; CREATE TABLE shops AS SELECT 1 AS id, 'other' AS region":   stale,
		"CREATE OR REPLACE VIEW sold AS SELECT item AS shop, shop AS item, amount FROM sales": stale,
		"ALTER TABLE shops DROP region; ALTER TABLE shops ADD region text":                    stale,
	} {
		db := connect(t, startGateway(t).url)
		db.exec(t, create)
		db.exec(t, "CREATE MATERIALIZED VIEW r AS "+query)
		db.expectReflections(t, query, "r")
		db.exec(t, change)
		db.expectReflections(t, query, want.used...)
		if state := db.value(t, "SELECT state FROM pggateway.reflections"); state != want.state {
			t.Errorf("after %s it is %s", change, state)
		}
		db.exec(t, "REFRESH MATERIALIZED VIEW r")
		db.expectReflections(t, query, "r")
	}
}

func TestARefreshReadsOnlyWhatChanged(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	db.exec(t, strings.Replace(shop, "kind text)", "kind text) WITH (partition_by = 'day(at)')", 1))
	for _, c := range []struct{ query, change string }{
		{"SELECT kind, avg(amount) FROM sales GROUP BY 1", "INSERT INTO sales " + saleRows(3001, 3030)},
		{"SELECT id, region FROM sales JOIN shops USING (id)", "INSERT INTO sales " + saleRows(1, 3)},
		{"SELECT at::date, count(DISTINCT item) FROM sales GROUP BY 1", "DELETE FROM sales WHERE id = 100"},
		{"SELECT date_trunc('day', at), region, max(amount) FROM sales s JOIN shops h ON h.id = s.shop GROUP BY 1, 2", "UPDATE sales SET at = NULL WHERE id = 700"},
	} {
		for _, sql := range []string{"CREATE MATERIALIZED VIEW r AS " + c.query, c.change, "REFRESH MATERIALIZED VIEW r"} {
			db.exec(t, sql)
		}
		var files int64
		for _, node := range g.engine.Queries(engine.Viewer{Name: "postgres"})[0].Report().Profile {
			files += node.Get(profile.DataFilesRead)
		}
		if problem := difference(
			db.exec(t, "TABLE r"),
			db.exec(t, "SET LOCAL pggateway.reflections = off; "+c.query),
			false,
		); problem != "" ||
			files > 8 {
			t.Errorf("%s\nafter %s, the refresh read %d of over 200 files: %s", c.query, c.change, files, problem)
		}
		db.exec(t, "DROP MATERIALIZED VIEW r")
	}
}

func TestAReflectionDependsOnItsTimeZone(t *testing.T) {
	db := connect(t, startGateway(t).url)
	const query = "SELECT date_trunc('day', zoned), count(*) FROM sales GROUP BY 1"
	db.exec(t, shop+"; CREATE MATERIALIZED VIEW r AS "+query)
	db.expectReflections(t, query, "r")
	db.exec(t, "SET TimeZone = 'Asia/Kolkata'")
	db.expectReflections(t, query)
	db.exec(t, "DELETE FROM sales WHERE id = 1; REFRESH MATERIALIZED VIEW r; RESET TimeZone")
	db.expectReflections(t, query, "r")
}

func TestOnlyARefreshChangesAReflection(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, shop+"; CREATE MATERIALIZED VIEW r (place, sales) AS SELECT shop, count(*) FROM sales GROUP BY 1 WITH NO DATA")
	db.fails(t, "55000", "TABLE r")
	db.expectReflections(t, "SELECT shop, count(*) FROM sales GROUP BY 1")
	db.exec(t, "REFRESH MATERIALIZED VIEW r; CREATE MATERIALIZED VIEW means AS SELECT avg(amount) FROM sales")
	if got := db.value(
		t,
		"SELECT string_agg(attname || ' ' || atttypid::regtype, ', ') FROM pg_attribute WHERE attrelid = 'means'::regclass AND attnum > 0",
	); got != "avg numeric" {
		t.Errorf("the catalog shows the columns %s", got)
	}
	for _, sql := range []string{"INSERT INTO r VALUES (1, 1)", "DELETE FROM r", "UPDATE r SET sales = 0", "TRUNCATE r", "DROP TABLE r", "DROP MATERIALIZED VIEW sales"} {
		db.fails(t, "42809", sql)
	}
	db.fails(t, "22023", `ALTER MATERIALIZED VIEW r SET ("pggateway.reflection" = '{}')`)
	db.fails(t, "22023", `CREATE TABLE forged (a int) WITH ("pggateway.reflection" = '{}')`)
	db.fails(t, "22023", `CREATE MATERIALIZED VIEW soon WITH (refresh_every = 'often') AS SELECT 1 AS a`)
	db.exec(t, "ALTER MATERIALIZED VIEW r RENAME TO renamed; COMMIT; CLUSTER renamed")
	db.expectReflections(t, "SELECT shop, count(*) FROM sales GROUP BY 1", "renamed")
	db.exec(t, "DROP TABLE sales CASCADE")
	db.fails(t, "42P01", "TABLE renamed")
}

func TestGatewaysShareReflectionsAndRefreshThemOnSchedule(t *testing.T) {
	warehouse := t.TempDir()
	shared := func(tables *iceberg.Options, _ *engine.Config, _ *wire.Config) { tables.Warehouse = warehouse }
	first := startGateway(t, shared)
	second := startGateway(t, shared)
	writer := connect(t, first.url)
	reader := connect(t, second.url)
	const query = "SELECT kind, count(DISTINCT item) FROM sales GROUP BY 1"
	writer.exec(t, shop+"; CREATE MATERIALIZED VIEW r WITH (refresh_every = '1 s') AS "+query)
	reader.expectReflections(t, query, "r")
	writer.exec(t, "INSERT INTO sales (item, kind) VALUES (99, 'kind 1')")
	reader.expectReflections(t, query, "r")
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		second.engine.RefreshOnSchedule(ctx)
	}()
	for deadline := time.Now().Add(20 * time.Second); writer.value(t, "SELECT fresh FROM pggateway.reflections") != "t" && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	stop()
	<-stopped
	writer.expectReflections(t, query, "r")
}

func TestReflectionsAreChosenByCost(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE incidents WITH (partition_by = 'category') AS
			SELECT i AS id, CASE WHEN i % 25 = 0 THEN 'rare' ELSE 'common ' || i % 4 END AS category, i % 7 AS day, i * 7919 % 50021 AS score FROM generate_series(1, 50000) i;
		CREATE MATERIALIZED VIEW by_day WITH (partition_by = 'day') AS TABLE incidents;
		CREATE MATERIALIZED VIEW by_score WITH (sort_by = 'score') AS TABLE incidents`)
	db.expectReflections(t, "SELECT id FROM incidents WHERE category = 'rare' AND day = 0")
	db.expectReflections(t, "SELECT id FROM incidents WHERE day = 0", "by_day")
	db.expectReflections(t, "SELECT id FROM incidents ORDER BY score DESC LIMIT 3", "by_score")
	db.expectReflections(
		t,
		"SELECT id FROM incidents WHERE day = 0 UNION ALL (SELECT id FROM incidents ORDER BY score LIMIT 3)",
		"by_day",
		"by_score",
	)
}

func TestAdviceIsReadyToRun(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, shop+`; ALTER TABLE sales SET ("write.parquet.page-row-limit" = 500); INSERT INTO sales `+saleRows(3001, 40000))
	const grouped, top = "SELECT region, avg(amount) FROM sales s JOIN shops h ON s.shop = h.id WHERE kind = 'kind 1' GROUP BY 1", "SELECT id FROM sales ORDER BY amount DESC LIMIT 3"
	db.exec(t, grouped+"; "+top)
	before := db.profiled(t, top)
	advice := db.exec(t, "SELECT sql FROM pggateway.advice WHERE estimated_saving_ms > 0 ORDER BY kind").rows
	if len(advice) != 2 || before.ofType("Iceberg Scan")[0].Advice == "" {
		t.Fatalf("the advice is %q, and the plan %+v", advice, before)
	}
	for _, row := range advice {
		for statement := range strings.SplitSeq(row[0], "; ") {
			db.exec(t, statement)
		}
	}
	if len(db.profiled(t, grouped).reflections()) != 1 || db.profiled(t, top).total("ROWS_READ")*10 > before.total("ROWS_READ") {
		t.Errorf("the advice %q did not help", advice)
	}
}

// exerciseReflections checks that one gateway uses what another has made, on any catalog.
func exerciseReflections(t *testing.T, a, b database) {
	const query = "SELECT g, avg(n) FROM reflected GROUP BY 1"
	a.exec(t, "CREATE TABLE reflected AS SELECT i % 3 AS g, i AS n FROM generate_series(1, 500) i")
	a.exec(t, "CREATE MATERIALIZED VIEW averages AS "+query)
	b.expectReflections(t, query, "averages")
	for _, sql := range []string{"INSERT INTO reflected VALUES (1, 7)", "REFRESH MATERIALIZED VIEW averages"} {
		b.exec(t, sql)
		a.expectReflections(t, query, "averages")
	}
	b.exec(t, "DROP MATERIALIZED VIEW averages")
	a.expectReflections(t, query)
	a.exec(t, "DROP TABLE reflected")
}
