package integration

import (
	"cmp"
	"strings"
	"testing"
)

// visits has a file for each of 42 days, around New York's change of clocks.
const visits = `SET TimeZone = 'UTC';
	CREATE TABLE visits WITH (partition_by = 'day(at)') AS SELECT i AS id, timestamptz '2024-10-10Z' + i * interval '1 minute' AS at,
		i % 5 AS shop, (i * 7919 % 5003)::bigint AS visitor, 'kind ' || i % 3 AS kind, (nullif(i % 7, 0) * 1.25)::numeric(9,2) AS amount
	FROM generate_series(1, 60000) i;
	CREATE TABLE archive AS SELECT * FROM visits WHERE id % 3 = 0;
	CREATE TABLE places AS SELECT i AS id, 'region ' || i % 2 AS region FROM generate_series(0, 3) i;
	CREATE VIEW history AS SELECT at, shop, kind, amount FROM visits UNION ALL SELECT at, shop, kind, amount FROM archive;
	CREATE VIEW latest AS SELECT visitor, shop, amount FROM
		(SELECT *, row_number() OVER (PARTITION BY visitor ORDER BY at DESC) AS n FROM visits) v WHERE n = 1`

const (
	dailyVisits  = "SELECT date_trunc('day', at), kind, sum(amount), avg(visitor), max(visitor) FROM visits GROUP BY 1, 2"
	hourlyVisits = "SELECT date_trunc('hour', at), sum(amount) FROM visits GROUP BY 1"
)

func sumsBy(keys ...string) (queries []string) {
	for _, key := range keys {
		queries = append(queries, "SELECT "+key+", sum(amount) FROM visits GROUP BY 1")
	}
	return queries
}

func TestAReflectionMatchesByMeaning(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visits)
	const (
		placed = " FROM visits LEFT JOIN (SELECT id AS place, region FROM places) p ON place = shop "
		rollUp = "SELECT kind, shop, sum(amount) FROM visits GROUP BY ROLLUP (kind, shop)"
	)
	for _, c := range []struct {
		madeIn, askedIn, definition string
		served, notServed           []string
	}{
		{
			definition: dailyVisits, askedIn: "Etc/UTC",
			served: append(sumsBy("date_trunc('week', at + interval '1 day') - interval '1 day'", "to_char(at, 'YYYY-MM Dy')",
				"date_trunc('month', at::timestamp)", "floor(extract(epoch FROM at) / 86400) * 86400", "at >= '2024-11-01 12:00'"),
				"SELECT sum(amount), count(*) FROM visits WHERE at BETWEEN '2024-10-12 03:04:05' AND '2024-11-15 23:59:59.999999'",
				"SELECT sum(CASE WHEN kind = 'kind 1' THEN amount ELSE 0.0 END), sum(visitor::numeric), count(at), sum(1) FROM visits",
				"SELECT kind, at::date, max(visitor) FILTER (WHERE kind > 'kind 0') FROM visits GROUP BY CUBE (1, 2)"),
			notServed: sumsBy("to_char(at, 'HH24')", "(at + interval '1 hour')::date", "round(extract(epoch FROM at) / 86400)"),
		},
		{definition: dailyVisits, askedIn: "Europe/Berlin", served: sumsBy("kind", "(at AT TIME ZONE 'UTC')::date"), notServed: sumsBy("at::date")},
		{
			definition: dailyVisits, madeIn: "America/New_York",
			served:    sumsBy("date_trunc('week', at + interval '1 day')", "at::date", "at < '2024-11-04'"),
			notServed: sumsBy("(at + interval '24 hours')::date", "floor(extract(epoch FROM at) / 86400)"),
		},
		{
			definition: "SELECT date_trunc('month', at)::date, sum(amount) FROM visits GROUP BY 1", madeIn: "America/New_York",
			served:    sumsBy("date_trunc('quarter', at)", "to_char(at, 'Mon')", "at < '2024-11-01'"),
			notServed: sumsBy("at::date", "date_trunc('week', at)"),
		},
		{
			definition: hourlyVisits, askedIn: "America/New_York",
			served:    sumsBy("at::date", "date_trunc('hour', at)", "(at AT TIME ZONE 'Asia/Tokyo')::date"),
			notServed: sumsBy("(at AT TIME ZONE 'Asia/Kathmandu')::date"),
		},
		{
			definition: "SELECT kind, sum(amount) FROM visits WHERE at < '2024-11-15' GROUP BY 1",
			served:     []string{"SELECT kind, sum(amount) FROM visits GROUP BY 1"},
			notServed:  []string{"SELECT kind, sum(amount) FROM visits WHERE at >= '2024-11-01' GROUP BY 1"},
		},
		{
			definition: "SELECT kind, shop, count(DISTINCT visitor), approx_distinct(at), approx_percentile(id, 0.5) FROM visits GROUP BY 1, 2",
			served: []string{
				"SELECT kind, count(DISTINCT visitor), approx_distinct(at), approx_percentile(id, ARRAY[0.1, 0.99]) FROM visits GROUP BY 1",
				"SELECT kind, count(DISTINCT visitor), count(DISTINCT shop) FROM visits GROUP BY ROLLUP (kind)",
				"WITH v AS (TABLE visits) SELECT count(*) FROM v WHERE shop = 1 UNION ALL SELECT count(DISTINCT visitor) FROM v",
				"SELECT count(DISTINCT CASE WHEN shop = 1 THEN visitor END), approx_distinct(shop) FROM visits",
				"SELECT count(DISTINCT visitor), approx_distinct(at), approx_percentile(id, 0.5) FROM visits WHERE kind LIKE '%none'",
			},
		},
		{
			definition: "SELECT kind, region, sum(amount)" + placed + "GROUP BY 1, 2",
			served: []string{
				"SELECT region, sum(amount) FROM visits LEFT JOIN places ON places.id = shop GROUP BY 1",
				"SELECT kind, sum(amount)" + placed + "WHERE region = 'region 1' GROUP BY 1",
			},
			notServed: []string{"SELECT kind, sum(amount) FROM visits JOIN places ON places.id = shop GROUP BY 1"},
		},
		{
			definition: "TABLE latest",
			served:     []string{"SELECT amount FROM latest WHERE visitor < 100 AND shop = 2"},
			notServed: []string{`SELECT amount FROM (SELECT *, row_number() OVER (PARTITION BY visitor ORDER BY at DESC) AS n
				FROM visits WHERE shop = 2) v WHERE n = 1`},
		},
		{definition: "SELECT shop, sum(amount) FROM latest GROUP BY 1", served: []string{"SELECT sum(amount) FROM latest WHERE shop > 1"}},
		{
			definition: "SELECT at::date, shop, kind, sum(amount) FROM history GROUP BY 1, 2, 3",
			served: []string{
				"SELECT date_trunc('month', at), sum(amount) FROM history GROUP BY 1",
				"SELECT shop, count(*) FROM history WHERE kind = 'kind 0' AND at >= '2024-10-20' GROUP BY 1",
			},
			notServed: []string{"SELECT count(*) FROM (SELECT shop FROM visits WHERE shop = 1 UNION ALL SELECT shop FROM archive) u"},
		},
		{
			definition: "SELECT shop, kind FROM visits UNION SELECT shop, kind FROM archive",
			served:     []string{"SELECT * FROM (SELECT shop, kind FROM visits UNION SELECT shop, kind FROM archive) u WHERE shop = 1"},
		},
		{definition: rollUp, served: []string{rollUp}, notServed: []string{strings.Replace(rollUp, "ROLLUP", "CUBE", 1)}},
	} {
		db.exec(t, "SET TimeZone = '"+cmp.Or(c.madeIn, "UTC")+"'; CREATE MATERIALIZED VIEW r AS "+c.definition)
		db.exec(t, "SET TimeZone = '"+cmp.Or(c.askedIn, c.madeIn, "UTC")+"'")
		for _, sql := range c.served {
			db.expectReflections(t, sql, "r")
		}
		for _, sql := range c.notServed {
			db.expectReflections(t, sql)
		}
		db.exec(t, "DROP MATERIALIZED VIEW r")
	}
}

func TestAReflectionServesAfterItsSourcesChange(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visits)
	const (
		appendRows = "INSERT INTO visits SELECT id, at, shop, visitor + 9000, 'new', amount FROM visits WHERE id BETWEEN 5000 AND 5100"
		updateRows = "UPDATE visits SET visitor = visitor - 1, amount = NULL, kind = 'changed' WHERE id BETWEEN 9000 AND 9100"
	)
	for _, c := range []struct{ query, change string }{
		{"SELECT region, sum(amount) FROM visits LEFT JOIN places ON places.id = shop GROUP BY 1", appendRows},
		{"SELECT kind, count(DISTINCT visitor), approx_percentile(id, 0.9) FROM visits GROUP BY 1", appendRows},
		{"SELECT kind, sum(amount) FROM history GROUP BY 1", appendRows},
		{"SELECT at::date, count(DISTINCT kind) FROM visits GROUP BY 1", appendRows},
		{dailyVisits, updateRows},
		{"SELECT kind, sum(amount), count(*) FROM visits GROUP BY 1", "DELETE FROM visits WHERE kind = 'new' OR id % 1000 = 0"},
	} {
		db.exec(t, "CREATE MATERIALIZED VIEW r AS "+c.query)
		for _, sql := range []string{c.change, "REFRESH MATERIALIZED VIEW r"} {
			db.exec(t, sql)
			db.expectReflections(t, c.query, "r")
		}
		db.exec(t, "DROP MATERIALIZED VIEW r")
	}
}

func TestAReflectionOfAReflectionServesTheFirstOnesQueries(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visits+`; CREATE MATERIALIZED VIEW fine AS SELECT visitor, kind, sum(amount) AS total FROM visits GROUP BY 1, 2;
		CREATE MATERIALIZED VIEW coarse AS SELECT kind, sum(total) FROM fine GROUP BY 1`)
	const query = "SELECT kind, sum(amount) FROM visits GROUP BY 1"
	db.expectReflections(t, query, "coarse")
	db.exec(t, "DELETE FROM visits WHERE id = 1")
	db.expectReflections(t, query, "fine")
}

func TestExplainNamesWhatAReflectionLacks(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visits+"; CREATE MATERIALIZED VIEW r AS "+dailyVisits)
	for sql, culprit := range map[string]string{
		"SELECT sum(amount) FROM visits WHERE shop = 1":                  "needs: shop",
		"SELECT date_trunc('hour', at), count(*) FROM visits GROUP BY 1": "needs: date_trunc('hour', at)",
		"SELECT kind, min(amount) FROM visits GROUP BY 1":                "holds: min(amount)",
	} {
		lines := db.exec(t, "EXPLAIN "+sql).rows
		if last := lines[len(lines)-1][0]; !strings.HasSuffix(last, culprit) {
			t.Errorf("%s\ngave %q, want %q", sql, last, culprit)
		}
	}
}
