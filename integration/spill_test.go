package integration

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// Each query is run with ample memory and with so little that it must spill, on random data.
func TestSpillingNeverChangesAnAnswer(t *testing.T) {
	db := connect(t, startGateway(t).url)
	r := rand.New(rand.NewPCG(*randomSeed, 4))
	for _, name := range []string{"a", "b"} {
		db.exec(t, fmt.Sprintf(`CREATE TABLE %s WITH (partition_by = 'bucket(4, id)') AS SELECT i AS id, nullif(i::bigint * %d %% %d, 7) AS k,
			md5((i %% %d)::text) AS s, (i %% 977 / 8.0)::numeric(9,3) AS n, i %% 5 AS g FROM generate_series(1, 120000) i`,
			name, 1+r.IntN(1e6), 90000+r.IntN(1000), 70000+r.IntN(1000)))
	}
	digest := func(rows string) string {
		return "SELECT count(*), sum(('0x' || left(md5(r::text), 8))::bigint) FROM (" + rows + ") r"
	}
	for _, sql := range []string{
		"SELECT s, k, id FROM a ORDER BY s DESC, k NULLS FIRST, id",
		"SELECT id, n FROM a ORDER BY n, id LIMIT 20 OFFSET 100000",
		digest("SELECT k, s, count(*), sum(n), avg(id), max(s), count(*) FILTER (WHERE g = 1) FROM a GROUP BY 1, 2"),
		digest("SELECT k, count(DISTINCT g) FROM a GROUP BY ROLLUP (1)"),
		digest("SELECT count(DISTINCT s || id) FROM a"),
		digest("SELECT a.id, b.id, b.s FROM a JOIN b USING (k)"),
		digest("SELECT a.s, b.s FROM a FULL JOIN b ON a.k = b.k AND a.g < b.g"),
		digest("SELECT a.id, b.n FROM a LEFT JOIN b ON a.s = b.s AND a.g = b.g"),
		digest("SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k AND b.g <> a.g)"),
		digest("SELECT id, k IN (SELECT k FROM b WHERE b.s = a.s) FROM a"),
		digest("SELECT k, s FROM a EXCEPT ALL SELECT k, s FROM b"),
		digest("SELECT id, sum(n) OVER (PARTITION BY k % 999 ORDER BY id ROWS 2 PRECEDING), lag(s) OVER (PARTITION BY k % 999 ORDER BY id) FROM a"),
		digest("WITH shared AS MATERIALIZED (SELECT id, s FROM a) SELECT * FROM shared UNION ALL SELECT * FROM shared"),
		// Joins that no split by key can make small.
		digest("SELECT a.id, b.s FROM a FULL JOIN b ON a.id = CASE WHEN b.g = 0 THEN b.id END"),
		digest("SELECT a.id, b.s FROM a FULL JOIN b ON a.id = CASE WHEN b.g = 0 THEN b.id ELSE 1 END"),
		digest("SELECT a.s, b.s FROM a LEFT JOIN b ON a.id BETWEEN 2 * b.id AND 2 * b.id + 1"),
		digest("SELECT a.s, b.s FROM a FULL JOIN b ON a.k = b.id OR a.s = b.s"),
		digest("SELECT id FROM a WHERE s NOT IN (SELECT s FROM b WHERE g > 0)"),
		digest("SELECT id, k + 50000 IN (SELECT k FROM b) FROM a"),
		digest("SELECT id, (k, s) IN (SELECT k, s FROM b) FROM a"),
		// Aggregates whose states grow.
		digest("SELECT count(DISTINCT s), sum(DISTINCT id), max(id), length(string_agg(g::text, '')) FROM a"),
		digest("SELECT k % 1000, jsonb_agg(s ORDER BY id), array_agg(DISTINCT n) FROM a GROUP BY 1"),
		digest("SELECT k % 1000, array_agg(s) FROM (SELECT * FROM a ORDER BY s, id OFFSET 1) sorted GROUP BY 1"),
		digest(`SELECT g = 0, mode() WITHIN GROUP (ORDER BY s DESC), percentile_disc(ARRAY[0.9, 0.1]) WITHIN GROUP (ORDER BY s),
			percentile_cont(0.3) WITHIN GROUP (ORDER BY k) FILTER (WHERE n > 5), sum(n ORDER BY s) FROM a GROUP BY 1`),
		// Windows with one large partition.
		digest(`SELECT id, row_number() OVER w, ntile(7) OVER w, lag(s, 50000, 'none') OVER w, lead(n, g) OVER w, nth_value(s, 70000) OVER w,
			sum(n) OVER w, max(s) OVER (w ROWS BETWEEN 30000 PRECEDING AND 9 FOLLOWING EXCLUDE CURRENT ROW),
			string_agg(g::text, '') OVER (w ROWS 3 PRECEDING) FROM a WINDOW w AS (ORDER BY s, id)`),
		digest(`SELECT id, rank() OVER w, dense_rank() OVER w, cume_dist() OVER w, avg(id) OVER (w RANGE BETWEEN 20 PRECEDING AND 1 PRECEDING),
			count(*) FILTER (WHERE id % 3 = 0) OVER (w GROUPS 100 PRECEDING EXCLUDE TIES) FROM a WINDOW w AS (PARTITION BY nullif(g = 0, true) ORDER BY n)`),
		digest("SELECT s, id, n, k FROM a ORDER BY g / 4 FETCH FIRST 5 ROWS WITH TIES"),
		digest(`WITH RECURSIVE walk AS (SELECT id::bigint, s FROM a WHERE g < 3 UNION SELECT id / 2, s FROM walk WHERE id > 30000) TABLE walk`),
	} {
		want := db.exec(t, "RESET ALL; "+sql)
		db.exec(t, fmt.Sprintf("SET pggateway.memory_limit = '%dMB'; SET pggateway.threads = %d", 4+r.IntN(2), 1+r.IntN(3)))
		if problem := difference(db.run(sql), want, true); problem != "" {
			t.Errorf("%s\n%s", sql, problem)
		} else if db.profiled(t, sql).total("SPILLED_BYTES") == 0 {
			t.Errorf("%s\ndid not spill", sql)
		}
	}
	db.fails(t, "53200", "SELECT length(string_agg(s || s, ',' ORDER BY id)) FROM a")
	db.exec(t, "SELECT count(*) FROM a WHERE g = 1")

	// One batch of these keys is larger than the limit.
	db.exec(t, "SET pggateway.memory_limit = '60MB'")
	db.expect(t, "SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM a WHERE id <= 6000 GROUP BY repeat(s, 1000)) x", "6000|6000")
}

// The expected values follow from how the rows are made.
func TestGroupingsOfManyGroups(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(
		t,
		`CREATE TABLE wide WITH (partition_by = 'bucket(6, i)') AS SELECT i, nullif(i % 200000, 5) * 46116860184273 - 4611686018427387904 AS k,
		'key ' || i % 200000 AS s, (i % 200000 / 100.0)::numeric(9,2) AS n FROM generate_series(1::bigint, 400000) i`,
	)
	for _, threads := range []int{1, 2, 6} {
		for _, keys := range []string{"k", "s", "k, s", "round(n, 2 + i::int / 200001)", "i % 200000"} {
			sql := fmt.Sprintf(`SET pggateway.threads = %d; SELECT concat_ws(' ', count(*), min(rows), max(rows), max(span), sum(total))
				FROM (SELECT count(*) AS rows, max(i) - min(i) AS span, sum(i) AS total FROM wide GROUP BY %s) g`, threads, keys)
			if got := db.value(t, sql); got != "200000 2 2 200000 80000200000" {
				t.Errorf("%s\ngave %s", sql, got)
			}
		}
	}
}

// Many groups share a few strings, so the set of those seen gives them as codes when workers merge.
func TestDistinctStringsAreMergedAcrossWorkers(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t AS SELECT i % 50 AS g, (i / 60000)::text AS s FROM generate_series(1, 400000) i; SET pggateway.threads = 4")
	db.expect(t, "SELECT count(*), min(m) FROM (SELECT max(DISTINCT s) m FROM t GROUP BY g) x", "50|6")
}

// Each grouping would take most of the memory if it ran alone.
func TestManyQueriesShareTheMemory(t *testing.T) {
	g := startGateway(t, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) {
		c.Memory = memory.NewPool(24 << 20)
		c.MaxQueries = 12
	})
	connect(t, g.url).exec(t, "CREATE TABLE t AS SELECT i, md5(i::text) AS s FROM generate_series(1, 200000) i")
	var outcomes []<-chan result
	for i := range 12 {
		outcomes = append(outcomes, connect(t, g.url).inBackground([]string{
			"SELECT count(*) FROM (SELECT s, count(*) FROM t GROUP BY s HAVING count(*) = 1) x",
			"SELECT count(*) FROM t a JOIN t b USING (s)",
			"SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY s) AS n FROM t) x",
			"SELECT sum(cardinality(a)) FROM (SELECT array_agg(s) AS a FROM t GROUP BY i % 500) x",
		}[i%4]))
	}
	for i, outcome := range outcomes {
		if got := <-outcome; got.err != nil || got.rows[0][0] != "200000" {
			t.Errorf("query %d gave %s", i, got.outcome())
		}
	}
}

// The results together are 50 times the limit.
func TestRunningCollectionsAreOutputAsTheyAreMade(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	db.exec(t, "SET pggateway.memory_limit = '4MB'")
	db.expect(t, `SELECT sum(length(s)), sum(cardinality(a)), sum(a[i]) FROM (
		SELECT i, string_agg(md5(i::text), '') OVER w AS s, array_agg(i) OVER w AS a FROM generate_series(1, 3000) i WINDOW w AS (ORDER BY i)) x`,
		"144048000|4501500|4501500")
}

func TestScrollingOverMoreRowsThanMemoryHolds(t *testing.T) {
	gateway, postgres := both(t)
	gateway.exec(t, "SET pggateway.memory_limit = '4MB'")
	r := rand.New(rand.NewPCG(*randomSeed, 5))
	statements := []string{"BEGIN", "DECLARE c SCROLL CURSOR FOR SELECT i, repeat(md5(i::text), 8) FROM generate_series(1, 30000) i"}
	for range 60 {
		direction := []string{"FORWARD", "BACKWARD", "ABSOLUTE", "RELATIVE"}[r.IntN(4)]
		statements = append(statements, fmt.Sprintf("%s %s %d FROM c", []string{"FETCH", "MOVE"}[r.IntN(2)], direction, r.IntN(24000)-4000))
	}
	for _, sql := range append(statements, "MOVE LAST FROM c", "FETCH BACKWARD ALL FROM c", "FETCH ALL FROM c") {
		if problem := difference(gateway.run(sql), postgres.run(sql), true); problem != "" {
			t.Fatalf("%s\n%s", sql, problem)
		}
	}
}
