package integration

import (
	"slices"
	"strings"
	"testing"
)

const orders = `
	CREATE TABLE orders WITH (partition_by = 'day(at)') AS SELECT i AS id, timestamp '2024-01-01' + i * interval '15 minutes' AS at,
		i * 7 % 50 AS customer, i % 3 AS status, i / 5000 AS era FROM generate_series(0, 19199) i;
	CREATE TABLE customers AS SELECT i AS id, 'region ' || i % 4 AS region FROM generate_series(0, 44) i;
	CREATE VIEW open_orders AS SELECT id, at AS opened FROM orders WHERE status = 1`

func TestTopKShapesReadFewFiles(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, orders)
	for _, sql := range []string{
		"SELECT * FROM orders ORDER BY at DESC LIMIT 10",
		"SELECT id FROM orders WHERE status = 2 ORDER BY at LIMIT 10 OFFSET 20",
		"SELECT id FROM orders ORDER BY era DESC, at DESC LIMIT 10",
		"SELECT id FROM orders WHERE (at, id) < ('2024-03-01', 9000) ORDER BY at DESC, id DESC LIMIT 10",
		"SELECT id FROM orders ORDER BY date_trunc('hour', at) DESC, id LIMIT 10",
		"SELECT id FROM orders ORDER BY at::date, id DESC LIMIT 10",
		"SELECT id FROM orders ORDER BY at + interval '2 hours' DESC LIMIT 10",
		"SELECT id FROM orders ORDER BY at::date DESC FETCH FIRST 3 ROWS WITH TIES",
		"SELECT id, at FROM orders WHERE status = 0 UNION ALL SELECT -id, at FROM orders WHERE status = 1 ORDER BY at DESC LIMIT 10",
		"SELECT DISTINCT at FROM orders ORDER BY 1 DESC LIMIT 10",
		"SELECT at::date, count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 2",
		"SELECT id FROM open_orders ORDER BY opened DESC LIMIT 10",
		"WITH latest AS (SELECT id, at FROM orders) SELECT id FROM latest ORDER BY at DESC LIMIT 10",
		"SELECT o.id, region FROM customers c JOIN orders o ON c.id = o.customer ORDER BY at DESC LIMIT 10",
		"SELECT o.id, region FROM orders o LEFT JOIN customers c ON c.id = o.customer ORDER BY at DESC, region LIMIT 10",
		"SELECT id FROM orders WHERE customer IN (SELECT id FROM customers WHERE region = 'region 1') ORDER BY at DESC LIMIT 10",
		"SELECT id FROM orders o WHERE NOT EXISTS (SELECT FROM customers c WHERE c.id = o.customer) ORDER BY at DESC LIMIT 5",
		"SELECT id FROM (SELECT id, row_number() OVER (ORDER BY at DESC) AS place FROM orders) r WHERE place <= 10",
		"SELECT id FROM (SELECT id, rank() OVER (ORDER BY at::date) AS place FROM orders) r WHERE place < 3",
		"SELECT id FROM (SELECT id, dense_rank() OVER (ORDER BY at DESC) AS place FROM orders) r WHERE place = 3",
		"SELECT min(at), max(at) FROM orders WHERE status = 1",
		"SELECT count(*), min(id), max(at) FROM orders WHERE at >= '2024-02-01'",
		"SELECT count(*) FROM (SELECT id FROM orders LIMIT 5) few",
		"SELECT id FROM orders WHERE at = (SELECT max(at) FROM orders)",
		"SELECT id FROM orders WHERE at > (SELECT max(at) - interval '1 day' FROM orders)",
	} {
		if read := db.profiled(t, sql).total("DATA_FILES_READ"); read > 7 {
			t.Errorf("%s\nread %d of 200 files", sql, read)
		}
		db.sameWithout(t, "topk_pruning", sql, false)
	}
}

func TestABoundaryStopsWhereItCouldChangeTheAnswer(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, orders)
	for sql, reason := range map[string]string{
		"SELECT id, sum(id) OVER (ORDER BY at ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) FROM orders ORDER BY at LIMIT 3": "window function",
		"SELECT id, row_number() OVER (ORDER BY at) FROM orders ORDER BY at DESC LIMIT 3":                                        "window function",
		"SELECT id, lead(id) OVER (PARTITION BY customer ORDER BY at) FROM orders ORDER BY at LIMIT 3":                           "window function",
		"SELECT customer, count(*) FROM orders GROUP BY 1 ORDER BY max(at) DESC LIMIT 3":                                         "is an aggregate",
		"SELECT id, sum(id) OVER (ORDER BY id) FROM orders ORDER BY at LIMIT 3":                                                  "window function",
		"SELECT id FROM (SELECT * FROM orders OFFSET 5) o ORDER BY at DESC LIMIT 3":                                              "LIMIT",
		"SELECT id % 50 FROM orders GROUP BY 1 ORDER BY max(at) LIMIT 3":                                                         "is an aggregate",
		"SELECT at FROM customers c LEFT JOIN orders o ON c.id = o.customer + 9 ORDER BY at DESC LIMIT 3":                        "join",
		"SELECT at FROM orders o FULL JOIN customers c ON c.id = o.customer + 9 ORDER BY at DESC LIMIT 3":                        "build side",
		"SELECT id FROM orders ORDER BY id::text LIMIT 3":                                                                        "not a column",
		"SELECT id % 10 AS id FROM orders ORDER BY id LIMIT 3":                                                                   "not a column",
		"WITH o AS MATERIALIZED (TABLE orders) SELECT id, (SELECT count(*) FROM o) FROM o ORDER BY at DESC LIMIT 3":              "WITH query",
	} {
		plan := db.profiled(t, sql)
		if got := plan.ofType("TopN")[0].NoBoundary; !strings.Contains(got, reason) || plan.total("TOPN_RUNTIME_DATA_FILES_PRUNED") > 0 {
			t.Errorf("%s\nhas no boundary because %q, want %q", sql, got, reason)
		}
		db.sameWithout(t, "topk_pruning", sql, true)
	}
	twice := db.profiled(t, "SELECT id, (SELECT sum(id) FROM orders) FROM orders ORDER BY at DESC LIMIT 3").ofType("Iceberg Scan")
	if !slices.Contains(twice[0].RuntimeFilters, "topn_boundary") || twice[1].total("DATA_FILES_READ") != 200 {
		t.Errorf("a table read twice gave %+v", twice)
	}
}

func TestExtremeLimits(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, orders+"; PREPARE latest(int, timestamp) AS SELECT id FROM orders WHERE at < $2 ORDER BY at DESC LIMIT $1")
	for _, step := range []struct {
		sql  string
		rows int
	}{
		{"SELECT id FROM orders ORDER BY at LIMIT 0", 0},
		{"SELECT id FROM orders ORDER BY at LIMIT NULL", 19200},
		{"SELECT id FROM orders ORDER BY at LIMIT 9223372036854775807 OFFSET 19190", 10},
		{"SELECT id FROM orders ORDER BY at LIMIT 9223372036854775800", 19200},
		{"SELECT id FROM orders ORDER BY at LIMIT 5 OFFSET 9223372036854775807", 0},
		{"EXECUTE latest(3, '2030-01-01')", 3},
		{"EXECUTE latest(4, '2024-01-02')", 4},
	} {
		if got := len(db.exec(t, step.sql).rows); got != step.rows {
			t.Errorf("%s gave %d rows, want %d", step.sql, got, step.rows)
		}
	}
}
