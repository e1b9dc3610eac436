package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// dailyOrders has a file for each of 400 days. utc is the same time as an instant.
const dailyOrders = `
	CREATE TABLE orders WITH (partition_by = 'day(at)') AS SELECT i AS id, timestamp '2024-01-01' + i * interval '15 minutes' AS at,
		timestamptz '2024-01-01 00:00Z' + i * interval '15 minutes' AS utc, (i * 7 % 150)::bigint AS customer, 's' || i % 3 AS status,
		i * 13 % 101 AS amount, ('l' || i % 5)::varchar(9) AS label FROM generate_series(0, 38399) i;
	CREATE TABLE customers AS SELECT i::bigint AS id, 'name ' || i AS name, i % 4 AS region FROM generate_series(0, 1999) i;
	CREATE TABLE calendar AS SELECT date '2024-01-01' + i AS day, i / 3 AS period FROM generate_series(0, 399) i;
	CREATE VIEW dated AS SELECT id, at::date AS day FROM orders`

var latestQuestions = []string{
	// Ranges through expressions.
	"SELECT count(id) FROM orders WHERE extract(year FROM at) = 2024 AND extract(month FROM at) = 3 AND extract(day FROM at) < 15",
	"SELECT id FROM orders WHERE extract(isoyear FROM at) = 2024 AND extract(week FROM at) IN (9, 10)",
	"SELECT id FROM orders WHERE date_part('doy', utc) = 70",
	"SELECT id FROM orders WHERE to_char(at, 'DD/MM/YYYY') = '10/03/2024'",
	"SELECT id FROM orders WHERE to_char(utc, 'YYYY-MM-DD HH24') BETWEEN '2024-11-02 22' AND '2024-11-03 02'",
	"SELECT id FROM orders WHERE utc::date = '2024-03-10' OR (utc AT TIME ZONE 'Europe/Paris')::date = '2024-10-27'",
	"SELECT id FROM orders WHERE at + interval '1 month' >= '2025-02-28' OR utc - interval '1 day' < '2024-01-02'",
	"SELECT id FROM orders WHERE at::text LIKE '2024-05-0%'",
	"SELECT id FROM orders ORDER BY extract(year FROM at) DESC, extract(month FROM at) DESC, id LIMIT 10",
	"SELECT id FROM orders ORDER BY greatest(at, utc::timestamp) DESC, id LIMIT 10",
	"SELECT id FROM orders ORDER BY coalesce(utc, at) DESC LIMIT 10",
	"SELECT id FROM orders ORDER BY abs(id - 5000), id LIMIT 10",
	"SELECT to_char(at, 'YYYY-MM-DD'), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT max(to_char(at, 'YYYYMMDD')::int) FROM orders",
	"SELECT to_char(at, 'YYYYMMDD')::int, count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT id FROM orders JOIN calendar ON to_char(at, 'YYYYMMDD')::int = to_char(day, 'YYYYMMDD')::int WHERE period = 7",
	"SELECT extract(year FROM at) || '-' || lpad(extract(month FROM at)::text, 2, '0'), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
	"SELECT at::date, avg(count(*)) OVER (ORDER BY at::date RANGE '6 days' PRECEDING) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT id, sum(amount) OVER (ORDER BY id RANGE BETWEEN 200 PRECEDING AND 5 FOLLOWING) FROM orders ORDER BY id DESC LIMIT 7",
	`SELECT to_char(utc, 'IYYY-"W"IW'), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 2`,
	"SELECT floor(extract(epoch FROM at) / 3600), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 48",
	"SELECT to_timestamp(floor(extract(epoch FROM utc) / 900) * 900), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 9",
	"SELECT extract(epoch FROM at)::bigint - extract(epoch FROM at)::bigint % 7200, count(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 9",
	"SELECT (at AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tehran')::date, count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT date_trunc('day', utc), count(DISTINCT customer) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT date_trunc('hour', utc, 'Australia/Lord_Howe'), count(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 7",
	"SELECT extract(year FROM at)::int, extract(doy FROM at)::int, count(*) FROM orders GROUP BY 1, 2 ORDER BY 1 DESC, 2 DESC LIMIT 7",
	"SELECT extract(year FROM at) * 100 + extract(month FROM at), count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
	"SELECT timestamp 'epoch' + floor(extract(epoch FROM at) / 600) * interval '10 minutes', count(*) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 9",
	"SELECT date_trunc('hour', utc) + extract(minute FROM utc)::int / 30 * interval '30 min', count(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 9",
	// The values of subqueries and joins.
	"SELECT id FROM orders WHERE at::date = (SELECT max(at)::date FROM orders)",
	"SELECT id FROM orders WHERE utc::date = (SELECT max(utc::date) FROM orders)",
	"SELECT id FROM orders WHERE at::date >= (SELECT max(at)::date FROM orders) - 6",
	"SELECT id FROM orders WHERE date_trunc('month', at) = date_trunc('month', (SELECT max(at) FROM orders))",
	"SELECT id FROM orders WHERE to_char(at, 'YYYY-MM') = (SELECT to_char(at, 'YYYY-MM') FROM orders ORDER BY at DESC LIMIT 1)",
	"SELECT id FROM orders WHERE at::date IN (SELECT DISTINCT at::date FROM orders ORDER BY 1 DESC LIMIT 3)",
	"SELECT id FROM dated WHERE day = (SELECT max(day) FROM dated)",
	"SELECT id FROM orders JOIN calendar ON at::date = day WHERE period = 40",
	"WITH last AS (SELECT max(at) AS at FROM orders) SELECT id FROM orders o, last WHERE o.at::date = last.at::date",
	"SELECT id FROM orders WHERE at >= (SELECT day FROM calendar WHERE period = 132 AND extract(day FROM day) = 2)",
	"SELECT id FROM orders WHERE at::date = (SELECT at::date FROM orders WHERE id = 5000)",
	"SELECT id FROM orders WHERE (SELECT max(at) FROM orders) - at < interval '2 days'",
	"SELECT id FROM orders WHERE (SELECT max(at)::date FROM orders) - at::date <= 2",
	"SELECT id FROM orders WHERE extract(epoch FROM (SELECT at FROM orders WHERE id = 5000) - at) BETWEEN 0 AND 3600",
	"WITH last AS (SELECT max(at)::date AS day FROM orders) SELECT id FROM orders, last WHERE at::date IN (day, day - 7)",
	"SELECT id FROM orders, (VALUES (date '2024-02-01'), ('2024-09-01')) v (day) WHERE abs(at::date - day) <= 1",
	"SELECT id FROM orders o WHERE NOT EXISTS (SELECT FROM orders later WHERE later.at > o.at)",
	"SELECT id FROM (SELECT id, at, max(at) OVER () AS last FROM orders) o WHERE at > last - interval '1 day'",
	"WITH days AS (SELECT at, count(*) AS n FROM orders GROUP BY 1) " +
		"SELECT n FROM (SELECT * FROM days UNION ALL SELECT * FROM days) d WHERE at::date = (SELECT max(day) FROM calendar)",
	"SELECT id FROM orders ORDER BY abs(extract(epoch FROM at - timestamp '2024-06-01 12:07')) LIMIT 10",
	// min and max of more than a table.
	"SELECT max(at) FROM orders JOIN customers c ON c.id = customer WHERE region = 1",
	"SELECT min(at), max(at) FROM (SELECT at FROM orders WHERE amount = 5 UNION ALL SELECT at FROM orders WHERE status = 's1') o",
	"SELECT max(at) FILTER (WHERE status = 's1'), max(at) FILTER (WHERE amount = 7) FROM orders",
	"SELECT max(at) FROM orders WHERE at::date < (SELECT max(at::date) FROM orders WHERE amount > 5)",
	"SELECT min(date_trunc('year', at)) FROM orders WHERE amount > 5",
	"SELECT max(day) FROM (SELECT at::date AS day FROM orders GROUP BY 1 HAVING sum(amount) % 2 = 0) o",
	"WITH days AS (SELECT at::date AS day, sum(amount) FROM orders GROUP BY 1) SELECT * FROM days WHERE day = (SELECT max(day) FROM days)",
	// Conditions on a group's best row.
	"SELECT customer, max(at) FROM orders GROUP BY 1 HAVING max(at) > '2025-02-03'",
	"SELECT customer FROM orders GROUP BY 1 HAVING min(at)::date = '2024-01-02'",
	"SELECT id FROM (SELECT *, rank() OVER (PARTITION BY customer ORDER BY at DESC) AS n FROM orders) o WHERE n = 2 AND at > '2025-02-01'",
	// min and max as sort keys.
	"SELECT customer, max(at) FROM orders GROUP BY 1 ORDER BY max(at) DESC LIMIT 10",
	"SELECT customer, status FROM orders GROUP BY 1, 2 ORDER BY min(at), 1 LIMIT 10 OFFSET 100",
	"SELECT customer, max(at::date) FROM orders WHERE amount > 50 GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 10",
	"SELECT customer, max(at) FROM orders GROUP BY 1 HAVING max(at)::time < '23:00' ORDER BY 2 DESC LIMIT 10",
	"SELECT name, max(at) FROM orders JOIN customers c ON c.id = customer WHERE region = 1 GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
	"SELECT name, last FROM (SELECT customer, max(at) AS last FROM orders GROUP BY 1) o JOIN customers c ON c.id = customer ORDER BY 2 DESC LIMIT 10",
	"SELECT customer, max(at)::date AS last FROM orders GROUP BY 1 ORDER BY last DESC, 1 LIMIT 10",
	// A boundary for each key.
	"SELECT DISTINCT ON (label) id FROM orders WHERE label IN ('l1', 'l2') ORDER BY label, at DESC",
	"SELECT id FROM (VALUES ('l1'), ('l2')) v (k), LATERAL (SELECT id FROM orders WHERE label = k ORDER BY at DESC LIMIT 3) o",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer = ANY (ARRAY[1, 2]) ORDER BY customer, at DESC LIMIT 50",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer = 1 OR customer = 2 ORDER BY customer, at DESC",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer IN (SELECT id FROM customers WHERE name LIKE 'name _') ORDER BY customer, at DESC",
	"SELECT id FROM generate_series(1, 5) k, LATERAL (SELECT id FROM orders WHERE customer = k ORDER BY at DESC LIMIT 3) o ORDER BY id DESC LIMIT 50",
	"SELECT id FROM orders o WHERE customer IN (1, 2) AND at = (SELECT max(at) FROM orders WHERE customer = o.customer)",
	"SELECT name, (SELECT amount FROM orders WHERE customer = c.id ORDER BY at DESC LIMIT 1) FROM customers c WHERE id <= 3",
	"SELECT name, (SELECT max(at) FROM orders WHERE customer = c.id) FROM customers c WHERE id <= 3",
	"SELECT DISTINCT ON (customer) id FROM orders ORDER BY customer, at DESC",
	"SELECT DISTINCT ON (upper(status)) id FROM orders WHERE upper(status) IN ('S1', 'S2') ORDER BY upper(status), at",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer <= 3 ORDER BY customer, at DESC",
	"SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY customer ORDER BY at DESC) AS n FROM orders WHERE customer IN (1, 2, 3)) o WHERE n <= 3",
	"SELECT id FROM (SELECT *, rank() OVER (PARTITION BY status ORDER BY at::date) AS n FROM orders) o WHERE n < 3 AND status IN ('s1', 's2')",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer BETWEEN 10 AND 120 ORDER BY customer, at DESC",
	"SELECT DISTINCT ON (customer) id FROM orders WHERE customer IN (4, 5, 9999) ORDER BY customer, at DESC",
	"SELECT DISTINCT ON (customer, amount) id FROM orders WHERE customer = 0 AND amount = 0 AND id < 200 ORDER BY customer, amount, at",
	"SELECT k, o.id FROM (VALUES (1), (2), (3)) v (k), LATERAL (SELECT id FROM orders WHERE customer = k ORDER BY at DESC LIMIT 3) o",
	"SELECT k, o.id FROM unnest(ARRAY[7, 8]) k LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer = k ORDER BY at DESC LIMIT 3) o ON true",
	"SELECT name, o.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer = c.id ORDER BY at DESC LIMIT 3) o WHERE c.id IN (1, 5, 9)",
	"SELECT name, (SELECT amount FROM orders WHERE customer = c.id ORDER BY at DESC LIMIT 1) FROM customers c WHERE name IN ('name 3', 'name 4')",
	"SELECT name, (SELECT max(at) FROM orders WHERE customer = c.id) FROM customers c WHERE name IN ('name 3', 'name 4')",
	"SELECT customer, max(at) FROM orders WHERE customer IN (1, 2, 3) GROUP BY 1",
	// Filters above groupings, and windows.
	"SELECT at::date, sum(amount) FROM orders GROUP BY 1 HAVING sum(amount) % 2 = 0 ORDER BY 1 DESC LIMIT 5",
	"SELECT at::date FROM orders GROUP BY 1 HAVING count(DISTINCT customer) > 10 ORDER BY 1 LIMIT 5",
	"SELECT day, n FROM (SELECT at::date AS day, count(*) AS n FROM orders GROUP BY 1) o JOIN calendar USING (day) WHERE period % 2 = 0 ORDER BY 1 DESC LIMIT 4",
	"SELECT id, sum(amount) OVER (ORDER BY at DESC), row_number() OVER (ORDER BY at DESC) FROM orders ORDER BY at DESC LIMIT 10",
	"SELECT id, sum(amount) OVER (ORDER BY at DESC ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM orders LIMIT 10",
	"SELECT DISTINCT ON (at::date) id FROM orders ORDER BY at::date DESC, at DESC LIMIT 7",
	"SELECT id FROM (SELECT *, at - lag(at) OVER (ORDER BY at) AS gap FROM orders) o WHERE gap > '1 min' ORDER BY at DESC LIMIT 7",
	"SELECT id, lead(at, 2) OVER (ORDER BY at) FROM orders ORDER BY at LIMIT 10",
	"SELECT id, at - lag(at) OVER (ORDER BY at) FROM orders ORDER BY at DESC LIMIT 10",
	"SELECT id, row_number() OVER (ORDER BY at DESC) AS n FROM orders ORDER BY n LIMIT 10",
	"SELECT id, count(*) OVER (PARTITION BY customer ORDER BY at) FROM orders ORDER BY at LIMIT 10",
	"SELECT at::date, avg(sum(amount)) OVER (ORDER BY at::date ROWS 6 PRECEDING) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 7",
	"SELECT id FROM (SELECT *, rank() OVER (PARTITION BY at::date ORDER BY amount, id) AS n FROM orders) o WHERE n = 1 ORDER BY at::date DESC LIMIT 7",
	"SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY at DESC) AS n FROM orders) o WHERE n = 1 ORDER BY at DESC LIMIT 7",
	"SELECT id FROM (SELECT *, sum(amount) OVER (ORDER BY at DESC) AS total FROM orders) o WHERE total > 3000 ORDER BY at DESC LIMIT 7",
	// Other spellings of the latest rows of each key.
	"SELECT id FROM (SELECT *, dense_rank() OVER (PARTITION BY status ORDER BY at::date DESC) AS n FROM orders WHERE status IN ('s0', 's1')) o WHERE n <= 3",
	"SELECT id FROM (SELECT *, dense_rank() OVER (PARTITION BY status ORDER BY at::date DESC) AS n FROM orders WHERE status IN ('s0', 's1')) o WHERE n = 1",
	"SELECT o.id FROM (SELECT *, dense_rank() OVER (PARTITION BY customer ORDER BY at::date DESC) AS n FROM orders) o " +
		"JOIN customers c ON customer = c.id WHERE n <= 2 AND name = 'name 7'",
	"SELECT status, (array_agg(id ORDER BY at DESC NULLS LAST))[1], max(at) FROM orders WHERE status IN ('s0', 's1') GROUP BY 1 ORDER BY 1",
	"SELECT (array_agg(id ORDER BY at DESC))[1] FROM orders",
	"SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY at DESC) AS n FROM orders WHERE customer < 3) o WHERE n IN (1, 2)",
	"SELECT id FROM (SELECT *, rank() OVER (ORDER BY at DESC) AS n FROM orders) o WHERE n = 1 OR n <= 5 AND status = 's1'",
	"SELECT id, before, total FROM (SELECT *, row_number() OVER w AS n, lead(amount) OVER w AS before, sum(amount) OVER w AS total FROM orders " +
		"WHERE customer IN (1, 2, 3) WINDOW w AS (PARTITION BY customer ORDER BY at DESC)) o WHERE n <= 2",
	"SELECT id, before FROM (SELECT *, row_number() OVER w AS n, lead(at) OVER w AS before FROM orders WINDOW w AS (ORDER BY at DESC)) o WHERE n = 1",
	"SELECT id FROM (SELECT *, max(at) OVER (PARTITION BY customer) AS m FROM orders WHERE customer IN (1, 2, 3)) o WHERE at = m",
	"SELECT id FROM (SELECT *, min(at::date) OVER (PARTITION BY status) AS m FROM orders) o WHERE m = at::date AND status IN ('s0', 's1')",
	"SELECT status, min(at), max(at) FROM orders WHERE status IN ('s0', 's1') GROUP BY 1",
	"SELECT DISTINCT status, first_value(id) OVER (PARTITION BY status ORDER BY at DESC) FROM orders WHERE status IN ('s0', 's1')",
}

func TestLatestQuestionsReadFewFiles(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders+"; SET TimeZone = 'America/New_York'")
	const unpruned = "SET LOCAL pggateway.topk_pruning = off; SET LOCAL pggateway.static_pruning = off; SET LOCAL pggateway.join_filters = off; "
	for _, sql := range latestQuestions {
		if read := db.profiled(t, sql).total("DATA_FILES_READ"); read > 20 {
			t.Errorf("%s\nread %d of 400 files", sql, read)
		}
		got, want := db.exec(t, sql), db.exec(t, unpruned+sql)
		if found := difference(got, want, false); found != "" || len(want.rows) == 0 {
			t.Errorf("%s\ngives %d rows, and differs with pruning off: %s", sql, len(got.rows), found)
		}
	}
}

func TestARankingOfEveryKeyReadsItsBestRowsFirst(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders+"; SET pggateway.threads = 1")
	const sql = "SELECT id FROM (SELECT *, rank() OVER (PARTITION BY status || '!' ORDER BY at::date DESC) AS n FROM orders) o WHERE n = 1"
	plan := db.profiled(t, sql)
	if sorted := plan.ofType("WindowAgg")[0].ActualRows; sorted != 96 {
		t.Errorf("the window sorted %d rows, want only the last day's", sorted)
	}
	if checked := plan.total("TOPN_RUNTIME_DATA_FILES_CHECKED"); checked > 0 {
		t.Errorf("%d files were compared with a boundary", checked)
	}
}

func TestAKeyThatNoFileBoundsGetsNoBoundary(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	plan := db.profiled(t, "SELECT id FROM orders ORDER BY extract(hour FROM at)::text LIMIT 5")
	if checked := plan.total("TOPN_RUNTIME_DATA_FILES_CHECKED"); checked > 0 {
		t.Errorf("%d files were compared with a boundary", checked)
	}
}

func TestRoundsThatFindNothingCostAboutOneScan(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	for sql, most := range map[string]int64{
		"SELECT at::date FROM orders GROUP BY 1 HAVING count(*) > 999 ORDER BY 1 DESC LIMIT 5": 440,
		"SELECT amount FROM orders GROUP BY 1 HAVING count(*) > 999 ORDER BY 1 DESC LIMIT 5":   400,
	} {
		if read := db.profiled(t, sql).total("DATA_FILES_READ"); read > most {
			t.Errorf("%s\nread %d files, want at most %d", sql, read, most)
		}
	}
}

func TestAKeyWithTooFewRowsKeepsOnlyItsOwnComing(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	plan := db.profiled(t, "SELECT DISTINCT ON (status) id FROM orders WHERE status IN ('s0', 's05', 's1') ORDER BY status, at DESC")
	// Each file has one page for each column, and only that of status is needed to see that it lacks the key.
	if pages := plan.total("PAGES_READ"); pages > 440 {
		t.Errorf("read %d pages of 400 files", pages)
	}
}

func TestOtherAggregatesAreComputedOnlyForTheWinningGroups(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	const sql = "SELECT id / 10, max(at), sum(amount) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2"
	db.expectSameRows(t, "("+sql+") o", "(SELECT id / 10, max(at), sum(amount) FROM orders WHERE id >= 38380 GROUP BY 1) o")
	if read := db.profiled(t, sql).total("DATA_FILES_READ"); read > 20 {
		t.Errorf("read %d of 400 files", read)
	}
}

func TestDistinctReadsNoPageOfAFileWithOneValue(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	const sql = "SELECT DISTINCT at::date FROM orders WHERE at >= '2024-01-01 12:00'"
	db.expect(t, "SELECT count(*) FROM ("+sql+") o", "400")
	if pages := db.profiled(t, sql).total("PAGES_READ"); pages != 1 {
		t.Errorf("read %d pages, want that of the file which the filter cuts", pages)
	}
}

func TestAFilterFromAScalarSubqueryKeepsItsError(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, dailyOrders)
	db.fails(t, "21000", "SELECT id FROM orders WHERE at::date = (SELECT day + 9999 FROM calendar WHERE period = 3)")
	db.expect(t, "SELECT count(*) FROM orders WHERE amount = 50.5 AND at::date = (SELECT day FROM calendar WHERE period = 3)", "0")
	db.expect(t, "SELECT count(*) FROM orders WHERE at > (SELECT day FROM calendar WHERE period * 2 = 3)", "0")
}

// randomEvents makes a table whose files follow the time around a change of clocks, and the queries to ask it.
type randomEvents struct {
	*rand.Rand
	zone, start string
}

var clockChanges = [][2]string{
	{
		"America/New_York",
		"2024-11-01",
	},
	{"America/New_York", "2024-03-08"},
	{"America/St_Johns", "2009-10-29"},
	{"America/Havana", "2024-10-31"},
	{"America/Sao_Paulo", "2017-10-12"},
	{"Pacific/Apia", "2011-12-28"},
	{"Australia/Lord_Howe", "2024-04-03"},
	{"Europe/Paris", "1969-12-29"},
}

func (r randomEvents) create() string {
	sql := fmt.Sprintf(`DROP TABLE IF EXISTS events;
		CREATE TABLE events (id int, z timestamptz, t timestamp, k int, s text, v int) WITH (partition_by = '%s', sort_by = '%s',
		"write.delete.mode" = 'merge-on-read', "write.parquet.page-row-limit" = %d, "write.parquet.row-group-limit" = 30)`,
		oneOf(r.Rand, "", "day(z)", "hour(z)", "day(t), k", "day(z), s"), oneOf(r.Rand, "", "z", "k, t"), oneOf(r.Rand, 4, 100))
	nullEvery := oneOf(r.Rand, 9999, 9999, 150, 23)
	for part := range 8 {
		sql += fmt.Sprintf(
			`; INSERT INTO events SELECT i, z, z AT TIME ZONE 'UTC', nullif(i * i %% 11 + i / 170, 9), 's' || i %% 3, nullif(i * 7 %% 10, 3)
			FROM generate_series(%d, %d) i, LATERAL (SELECT CASE WHEN i %% %d > 0
				THEN timestamptz '%s 00:00Z' + (i / 2 * 2 + i %% 7 / 5 * %d) * interval '20 minutes' END) moment (z)`,
			1+part*50,
			50+part*50,
			nullEvery,
			r.start,
			r.IntN(9),
		)
	}
	return sql + fmt.Sprintf("; DELETE FROM events WHERE %s", oneOf(r.Rand, "false", "id % 5 = 0", "id > 370 OR id < 20", "k = 4 AND id > 30"))
}

// key returns an expression of the time.
func (r randomEvents) key() string {
	moment := oneOf(r.Rand, "z", "z", "t", "t::timestamptz", "z::timestamp", "(z AT TIME ZONE '@')", "(t AT TIME ZONE '@')",
		"(z + interval '1 day')", "(z - interval '1 month')", "(t + interval '1 month 1 hour')", "coalesce(z, '2000-01-01')", "greatest(z, t)")
	return strings.NewReplacer("#", strings.ReplaceAll(moment, "@", r.zone), "@", r.zone).Replace(oneOf(
		r.Rand,
		"#",
		"#",
		"#::date",
		"#::date",
		"#::time",
		"date_trunc('hour', #)",
		"date_trunc('day', #)",
		"date_trunc('day', z, '@')",
		"extract(month FROM #)",
		"extract(day FROM #)",
		"extract(hour FROM #)",
		"extract(dow FROM #)",
		"date_part('week', #)",
		"to_char(#, 'YYYY-MM-DD')",
		"to_char(#, 'YYYY-MM-DD HH24')",
		"to_char(#, 'DD/MM')",
		"to_char(#, 'Dy HH12')",
		"#::date::text",
		"to_char(#, 'YYYYMMDD')::int",
		"(extract(month FROM #) || '/' || extract(day FROM #))",
		"extract(second FROM #)::text",
		"md5(#::date::text)",
		"floor(extract(epoch FROM #) / 7200)",
		"extract(epoch FROM #)::bigint % 86400",
		"(extract(month FROM #) * 100 + extract(day FROM #))",
		"(timestamp 'epoch' + floor(extract(epoch FROM #) / 28800) / 3 * interval '1 day')",
		"(# - v * interval '1 day')",
		"(# + v * interval '1 hour')",
		"CASE WHEN v > 4 THEN #::date END",
	))
}

func (r randomEvents) query() string {
	key := r.key()
	direction := oneOf(r.Rand, "", " DESC", " DESC", " DESC NULLS LAST", " NULLS FIRST")
	reverse := map[string]string{"": " DESC", " DESC": "", " DESC NULLS LAST": " NULLS FIRST", " NULLS FIRST": " DESC NULLS LAST"}[direction]
	extreme := oneOf(r.Rand, "max", "min")
	if r.IntN(4) > 0 {
		extreme = map[bool]string{true: "max", false: "min"}[strings.Contains(direction, "DESC")]
	}
	return strings.NewReplacer(
		"$key2",
		r.key(),
		"$key",
		key,
		"$dir",
		direction,
		"$either",
		oneOf(r.Rand, direction, direction, reverse),
		"$extreme",
		extreme,
		"$from",
		oneOf(r.Rand, "events", "events", "(SELECT * FROM events WHERE v > 2) e",
			"(SELECT * FROM events WHERE k IN (SELECT v FROM events WHERE id < 7)) e",
			"(SELECT * FROM events WHERE v < 5 UNION ALL SELECT * FROM events WHERE v >= 5) e"),
		"$limit",
		fmt.Sprintf("LIMIT %d OFFSET %d", oneOf(r.Rand, 1, 2, 5, 20), oneOf(r.Rand, 0, 0, 2)),
		"$op",
		oneOf(r.Rand, "=", "=", "<", ">="),
		"$n",
		fmt.Sprint(1+r.IntN(4)),
		"$id",
		fmt.Sprint(r.IntN(400)),
		"$day",
		fmt.Sprintf("(date '%s' + %d)", r.start, r.IntN(7)),
		"$listed",
		oneOf(r.Rand, "k IN (1, 3)", "k IN (0, 4, 7, 99)", "k BETWEEN 3 AND 6", "k = 11", "k < 5", "true",
			"k IN (SELECT v FROM events WHERE id < 5)"),
		"$having",
		oneOf(r.Rand, "true", "sum(v) % 3 = 0", "count(*) > 3", "count(DISTINCT k) % 2 = 0", "100 / count(*) > 99"),
		"$rank",
		oneOf(r.Rand, "rank()", "row_number()", "dense_rank()"),
		"$call",
		oneOf(r.Rand, "lag(v)", "lead(v, 3)", "lag(v, -2)", "sum(v)", "sum(v)", "last_value(v)", "rank()", "ntile(4)", "count(*)"),
		"$frame",
		oneOf(r.Rand, "", "", "ROWS 2 PRECEDING", "ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING", "GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
			"RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"),
		"$partition",
		oneOf(r.Rand, "", "", "PARTITION BY s"),
		"$keep",
		oneOf(r.Rand, "true", "w % 3 = 1", "w > 20"),
	).Replace(oneOf(r.Rand, latestShapes...))
}

// latestShapes each give one result, however ties are broken.
var latestShapes = []string{
	"SELECT id FROM $from ORDER BY $key$dir, $key2$either, id $limit",
	"SELECT id FROM $from WHERE $key $op (SELECT $key FROM events WHERE id = $id) ORDER BY id",
	"SELECT id FROM $from WHERE $key $op (SELECT $extreme($key) FROM events) ORDER BY id",
	"SELECT g, n FROM (SELECT $key AS g, count(*) AS n FROM $from GROUP BY 1) x WHERE g IN (SELECT $key FROM events WHERE id % 90 = $n) ORDER BY 1",
	"SELECT id FROM $from WHERE (SELECT $extreme(z) FROM events WHERE $listed) - z $op $n * interval '7 hours' ORDER BY id",
	"SELECT id FROM $from WHERE abs(extract(epoch FROM t - (SELECT t FROM events WHERE id = $id))) $op $n * 7200 ORDER BY id",
	"SELECT id FROM $from WHERE coalesce(z - (SELECT z FROM events WHERE id = $id * 2), '0') $op interval '0' ORDER BY id",
	"SELECT id, n FROM $from, (SELECT id AS n, t::date AS day FROM events WHERE id % 130 = $n) w WHERE t::date IN (day, day - 2) ORDER BY 1, 2",
	"SELECT id FROM (SELECT * FROM $from) x WHERE NOT EXISTS (SELECT FROM events WHERE id % 200 = $n AND z $op x.z) ORDER BY id",
	"SELECT id FROM (SELECT id, $key AS g, $extreme($key) OVER () AS m FROM $from) x WHERE g $op m ORDER BY id",
	"SELECT id FROM $from WHERE $key IS NOT DISTINCT FROM (SELECT $key FROM events WHERE id = $id) ORDER BY id",
	"WITH x AS (SELECT z, t, v, count(*) AS n FROM $from GROUP BY 1, 2, 3) SELECT sum(n) FROM (TABLE x UNION ALL TABLE x) y " +
		"WHERE $key $op (SELECT $extreme($key) FROM events WHERE id < $id)",
	"SELECT id FROM $from ORDER BY abs(extract(epoch FROM z - (SELECT z FROM events WHERE id = $id)))$dir, id $limit",
	"SELECT $extreme($key) FILTER (WHERE $listed), min(z) FILTER (WHERE v = $n) FROM $from",
	"SELECT $extreme($key) FROM $from JOIN (VALUES (1), ($n), (5)) w (wanted) ON k = wanted",
	"SELECT nullif(id % 150, $n), $extreme($key), count(*), sum(v) FROM $from GROUP BY 1 ORDER BY 2$dir, 3, 1 $limit",
	"SELECT k, v, s, $extreme(t)::date, count(DISTINCT id), min(z) FROM $from GROUP BY 1, 2, 3 ORDER BY 4$dir, 1, 2, 3 $limit",
	"SELECT id % 90, $extreme(t) FROM $from GROUP BY 1 HAVING $extreme(t)::date $op $day ORDER BY 1",
	"SELECT nullif(id % 150, $n), count(*) FROM $from GROUP BY 1 HAVING $day - $extreme(t) $op interval '0' ORDER BY 1",
	"SELECT id, w FROM (SELECT *, $rank OVER (PARTITION BY k ORDER BY t$dir, id) AS w FROM $from) x WHERE t::date $op $day ORDER BY id",
	"WITH x AS (SELECT $key AS g, sum(v) FROM $from GROUP BY 1 HAVING $having) SELECT * FROM x WHERE g $op (SELECT $extreme(g) FROM x) ORDER BY 1",
	"SELECT $extreme($key) FROM $from WHERE $key < (SELECT max($key) FROM events WHERE id < $id)",
	"SELECT DISTINCT $key FROM $from ORDER BY 1$dir $limit",
	"SELECT DISTINCT $key, s FROM events WHERE t >= (SELECT min(t) FROM events) OR id > $id ORDER BY 1, 2",
	"SELECT DISTINCT $key FROM events WHERE id > $id ORDER BY 1",
	"SELECT $key, count(*), sum(v) FROM $from GROUP BY 1 HAVING $having ORDER BY 1$dir $limit",
	"SELECT $key, $key2, s, count(*) FROM $from GROUP BY 1, 2, 3 HAVING $having ORDER BY 1$dir, 2$either, 3 $limit",
	"SELECT k, s, $extreme($key) FROM $from GROUP BY 1, 2 ORDER BY 3$dir, 1, 2 $limit",
	"SELECT k, $extreme(t)::date, $extreme(t) FROM $from GROUP BY 1 ORDER BY 2$dir, 3$either, 1 $limit",
	"SELECT s, v, ~$extreme(k) FROM $from GROUP BY 1, 2 ORDER BY 3$either, 1, 2 $limit",
	"SELECT k, m FROM (SELECT id % 60 AS k, $extreme($key) AS m FROM $from GROUP BY 1) x WHERE k IN (SELECT v * 3 FROM events) ORDER BY 2$dir, 1 $limit",
	"SELECT k, $extreme($key) FROM $from WHERE $listed GROUP BY 1 ORDER BY 2$dir, 1 $limit",
	"SELECT id FROM (SELECT id, $rank OVER (PARTITION BY k ORDER BY $key$dir, id) AS w FROM $from WHERE $listed) x WHERE w <= $n ORDER BY id",
	"SELECT id FROM (SELECT *, rank() OVER (PARTITION BY k, s ORDER BY $key$dir) AS w FROM $from) x WHERE w <= $n AND $listed AND s IN ('s0', 's2') ORDER BY id",
	"SELECT DISTINCT ON (s) s, id FROM $from ORDER BY s, $key$dir, id",
	"SELECT id FROM (SELECT id, dense_rank() OVER (PARTITION BY k ORDER BY $key$dir) AS w FROM $from WHERE $listed) x WHERE w <= $n ORDER BY id",
	"SELECT k, (array_agg(id ORDER BY $key$dir, id))[1], (array_agg(v ORDER BY $key$either, id))[1 + $n / 4] FROM $from WHERE $listed GROUP BY 1 ORDER BY 1",
	"SELECT id FROM (SELECT *, dense_rank() OVER (PARTITION BY k ORDER BY $key$dir) AS w FROM $from) x WHERE w <= $n AND $listed ORDER BY id",
	"SELECT s, (array_agg(id ORDER BY $key$dir, id))[1], $extreme($key) FROM $from GROUP BY 1 ORDER BY 1",
	"SELECT (array_agg(id ORDER BY $key$dir, id) FILTER (WHERE $listed))[1], (array_agg(v ORDER BY $key$dir, id))[1] FROM $from",
	"SELECT DISTINCT k, first_value(v) OVER (PARTITION BY k ORDER BY $key$dir, id $frame) FROM $from WHERE $listed ORDER BY 1, 2",
	"SELECT DISTINCT k, s, first_value(id) OVER (PARTITION BY k ORDER BY $key$dir, id) FROM $from ORDER BY 1, 2",
	"SELECT id % 7, $extreme($key) FROM $from WHERE id % 7 IN (1, $n) GROUP BY 1 ORDER BY 1",
	"SELECT v, $extreme($key) FROM $from GROUP BY 1 ORDER BY 1",
	"SELECT id, w FROM (SELECT id, $rank OVER y AS n, $call OVER (y $frame) AS w FROM $from WHERE $listed " +
		"WINDOW y AS (PARTITION BY k ORDER BY $key$dir, id)) x WHERE n IN (1, $n) ORDER BY id",
	"SELECT id, w FROM (SELECT id, $rank OVER y AS n, $call OVER (y $frame) AS w FROM $from " +
		"WINDOW y AS ($partition ORDER BY $key$dir, id)) x WHERE n = $n OR n < 7 AND id % 2 = 0 ORDER BY id",
	"SELECT n, w FROM (SELECT $rank OVER y AS n, sum(v) OVER (y GROUPS BETWEEN 1 PRECEDING AND $n / 2 FOLLOWING) AS w FROM $from " +
		"WINDOW y AS ($partition ORDER BY $key$dir)) x WHERE n <= $n ORDER BY 1, 2",
	"SELECT n, w FROM (SELECT $rank OVER y AS n, count(*) OVER y AS w FROM $from WINDOW y AS ($partition ORDER BY $key$dir)) x WHERE n <= $n ORDER BY 1, 2",
	"SELECT k, min($key), max($key2) FROM events WHERE $listed GROUP BY 1 ORDER BY 1",
	"SELECT k, s, max(z), min($key) FROM $from WHERE $listed AND s IN ('s0', 's1') GROUP BY 1, 2 ORDER BY 1, 2",
	"SELECT id, m FROM (SELECT id, $key AS g, $extreme($key) OVER (PARTITION BY k) AS m FROM $from WHERE $listed) x WHERE g $op m ORDER BY id",
	"SELECT id, n FROM (SELECT *, $extreme(z) OVER w AS m, $extreme(t) OVER w AS n FROM $from WINDOW w AS (PARTITION BY s)) x WHERE m = z ORDER BY id",
	"SELECT id FROM (SELECT *, $extreme(z) OVER (PARTITION BY s ORDER BY id $frame) AS m FROM $from) x WHERE m = z AND v > $n ORDER BY id",
	"SELECT wanted, id FROM (VALUES (1), ($n), (5), (NULL)) w (wanted) LEFT JOIN LATERAL " +
		"(SELECT id FROM $from WHERE k = wanted ORDER BY $key$dir, id $limit) x ON true ORDER BY 1, 2",
	"SELECT id, w FROM (SELECT id, $key AS g, $call OVER ($partition ORDER BY $key$either, id $frame) AS w FROM $from) x WHERE $keep ORDER BY g$dir, id $limit",
	"SELECT id, w FROM (SELECT id, $key AS g, sum(v) OVER ($partition ORDER BY $key$either) AS w FROM $from) x WHERE $keep ORDER BY g$dir, id $limit",
	"SELECT g, w FROM (SELECT g, $call OVER (ORDER BY g$either $frame) AS w " +
		"FROM (SELECT $key AS g, sum(v) AS v FROM $from GROUP BY 1 HAVING $having) x) y WHERE $keep ORDER BY g$dir $limit",
	"SELECT id, w FROM (SELECT id, $key AS g, $call OVER (PARTITION BY $key ORDER BY id $frame) AS w FROM $from) x WHERE $keep ORDER BY g$dir, id $limit",
	"SELECT id, $call OVER (ORDER BY $key$dir, id $frame) FROM $from $limit",
	"SELECT id, w FROM (SELECT id, z::date AS g, sum(v) OVER (ORDER BY z::date$either " +
		"RANGE BETWEEN $n * interval '20 hours' PRECEDING AND interval '1 day' FOLLOWING) AS w FROM $from) x WHERE $keep ORDER BY g$dir, id $limit",
	"SELECT g, w FROM (SELECT g, $call OVER (ORDER BY g$either RANGE BETWEEN $n PRECEDING AND 3 FOLLOWING) AS w " +
		"FROM (SELECT id / 9 AS g, sum(v) AS v FROM $from GROUP BY 1 HAVING $having) x) y WHERE $keep ORDER BY g$dir $limit",
	"SELECT id, $rank OVER (ORDER BY $key$dir, id) AS w FROM $from ORDER BY w $limit",
}

func TestLatestQuestionsAgreeWithPruningOff(t *testing.T) {
	g := startGateway(t)
	plain := connect(t, g.url+"&pggateway.topk_pruning=off&pggateway.static_pruning=off&pggateway.join_filters=off")
	readers := []database{
		connect(t, g.url),
		connect(t, g.url+"&pggateway.batch_size=5&pggateway.threads=3"),
		connect(t, g.url+variants["spilling"]),
	}
	var asked, pruned int64
	for seed := *tableSeed; seed < *tableSeed+*tableCount; seed++ {
		change := clockChanges[seed%uint64(len(clockChanges))]
		r := randomEvents{Rand: rand.New(rand.NewPCG(seed, 1)), zone: change[0], start: change[1]}
		for _, db := range append(readers, plain) {
			db.exec(t, fmt.Sprintf("SET TimeZone = '%s'", r.zone))
		}
		plain.exec(t, r.create())
		for range 60 {
			query := r.query()
			want := plain.exec(t, query)
			// Spilling is slow, and so is tried on a few.
			for i, reader := range readers[:2+r.IntN(8)/7] {
				if found := difference(reader.run(query), want, true); found != "" {
					t.Fatalf("seed %d, reader %d, in %s: %s\n%s", seed, i, r.zone, query, found)
				}
			}
			plan := readers[0].profiled(t, query)
			asked++
			pruned += min(plan.total("TOPN_RUNTIME_DATA_FILES_PRUNED")+plan.total("JOIN_FILTER_DATA_FILES_PRUNED"), 1)
		}
	}
	if pruned < asked/3 {
		t.Errorf("only %d of %d queries pruned any file", pruned, asked)
	}
}
