package integration

import (
	"cmp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const readings = `SET TimeZone = 'UTC';
	CREATE TABLE readings AS SELECT g AS id, timestamptz '2019-10-01 00:00Z' + g * interval '1 minute' AS at, g % 7 AS kind,
		CASE g % 2 WHEN 0 THEN 0::float8 ELSE '-0'::float8 END AS level, '2020-01-0' || 1 + g % 3 AS day
	FROM generate_series(1, 20000) g`

func TestAReflectionServesOnlyWhereItsAnswerIsTheSame(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, readings)
	const (
		amount = "(CASE id % 2 WHEN 0 THEN 1.0 ELSE 1.00 END)"
		span   = "(CASE id % 2 WHEN 0 THEN interval '1 day' ELSE '24 hours' END)"
		hourly = "SELECT date_trunc('hour', at), count(*) FROM readings GROUP BY 1"
		byHour = "SELECT extract(hour FROM at), count(*) FROM readings GROUP BY 1"
		asJSON = "SELECT kind, jsonb_agg(at ORDER BY at) FROM readings WHERE id % 10000 = 1 GROUP BY 1"
		joined = "SELECT concat(kind, '/', format('%s', id % 2)), to_date(day, 'YYYY-MM-DD'), day::date, count(*) " +
			"FROM readings GROUP BY 1, 2, 3"
		latest = "SELECT DISTINCT ON (kind) kind, id FROM readings ORDER BY kind, id DESC"
		labels = "SELECT concat_ws('/', kind, day), count(*) FROM readings GROUP BY 1"
	)
	for _, c := range []struct {
		madeIn, askedIn, definition string
		served, notServed           []string
	}{
		{
			definition: "SELECT count(*) FROM readings WHERE id % 7 = 9",
			served:     []string{"SELECT sum(1), max('a'::text), count(DISTINCT 1), bool_or(true) FROM readings WHERE id % 7 = 9"},
		},
		{
			definition: "SELECT level, level::text AS sign, count(*) FROM readings GROUP BY 1",
			served:     []string{"SELECT count(*), count(DISTINCT level) FROM readings WHERE level = 0"},
			notServed: []string{
				"SELECT count(*) FROM readings WHERE level::text = '-0'", "SELECT atan2(level, -1), count(*) FROM readings GROUP BY 1",
			},
		},
		{
			definition: "SELECT level, level::text AS sign, count(*) FROM readings GROUP BY 1 HAVING count(*) > 1",
			notServed:  []string{"SELECT count(*) FROM readings WHERE level::text = '-0' GROUP BY level HAVING count(*) > 1"},
		},
		{
			definition: "SELECT " + amount + ", count(*) FROM readings GROUP BY 1",
			served:     []string{"SELECT count(*) FROM readings WHERE " + amount + " < 2"},
			notServed:  []string{"SELECT sum" + amount + " FROM readings", "SELECT max(scale" + amount + ") FROM readings"},
		},
		{
			definition: "SELECT " + span + ", count(*) FROM readings GROUP BY 1",
			notServed:  []string{"SELECT extract(day FROM " + span + "), count(*) FROM readings GROUP BY 1"},
		},
		{
			definition: "SELECT extract(year FROM at), count(*) FROM readings GROUP BY 1",
			served:     []string{"SELECT extract(year FROM at)::text, count(*) FROM readings GROUP BY 1"},
		},
		{
			definition: "SELECT kind, sum(id::real / 7::real) FROM readings GROUP BY 1",
			notServed:  []string{"SELECT sum(id::real / 7::real) FROM readings"},
		},
		{
			definition: latest,
			served:     []string{latest, "SELECT max(id + kind) FROM (" + latest + ") l"},
			notServed:  []string{"SELECT DISTINCT ON (kind) kind, id, day FROM readings ORDER BY kind, id DESC"},
		},
		{
			definition: "SELECT kind, rank() OVER (ORDER BY count(*)) FROM readings GROUP BY 1",
			served:     []string{"SELECT rank() OVER (ORDER BY count(*)), kind FROM readings GROUP BY 2"},
			notServed:  []string{"SELECT kind, rank() OVER (ORDER BY count(*)) FROM readings GROUP BY 1 ORDER BY count(*)"},
		},
		{definition: asJSON, served: []string{asJSON}},
		{definition: asJSON, askedIn: "America/New_York", notServed: []string{asJSON}},
		{definition: hourly, madeIn: "Australia/Lord_Howe", notServed: []string{byHour}},
		{definition: hourly, madeIn: "Europe/London", served: []string{byHour}},
		{definition: joined, served: []string{joined}},
		{definition: labels, askedIn: "Asia/Tokyo", served: []string{labels}},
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

func TestAppendedRowsThatAQueryDropsCannotFailIt(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, shop+"; CREATE MATERIALIZED VIEW r AS SELECT shop, sum(1000 / id) FROM sales GROUP BY 1")
	db.exec(t, "INSERT INTO shops VALUES (99, 'far'); INSERT INTO sales (id, shop) VALUES (0, 6)")
	db.expectReflections(t, "SELECT region, sum(1000 / s.id) FROM sales s JOIN shops h ON h.id = s.shop GROUP BY 1")
}

func TestDeletedRowsCannotFailAQuery(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, visits+"; CREATE MATERIALIZED VIEW r AS SELECT at::date, id / 1000, count(*) FROM visits GROUP BY 1, 2")
	db.exec(t, "DELETE FROM visits WHERE id < 1000")
	db.expectReflections(t, "SELECT count(*) FROM visits WHERE 100 / (id / 1000) > 3", "r")
}

func TestAReflectionThatCannotServeSaysWhyWhenItIsMade(t *testing.T) {
	config, err := pgconn.ParseConfig(startGateway(t).url)
	must(t, err)
	var notice string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notice = n.Message }
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	must(t, err)
	defer func() { must(t, conn.Close(t.Context())) }()
	db := database{conn}
	db.exec(t, "CREATE TABLE notes (id int, day text); INSERT INTO notes VALUES (1, '2020-01-01'), (2, 'today')")
	for definition, reason := range map[string]string{
		"SELECT concat(id, day) FROM notes":                   "",
		"SELECT day::date FROM notes WHERE id = 1":            "",
		"SELECT day::date FROM notes":                         "'today'",
		"SELECT id, now() FROM notes":                         "now()",
		"SELECT id FROM notes WHERE random() < 2":             "random()",
		"SELECT id::oid::regclass::text FROM notes":           "regclass",
		"SELECT id FROM notes LIMIT 1":                        "LIMIT",
		"SELECT id FROM notes UNION ALL SELECT id FROM notes": "",
		"SELECT id, count(*) FROM notes GROUP BY ROLLUP (id)": "",
		"SELECT unnest(string_to_array(day, '-')) FROM notes": "set-returning",
		"SELECT 1 AS one":                                     "no table",
	} {
		notice = ""
		db.exec(t, "CREATE MATERIALIZED VIEW r AS "+definition)
		listed := db.value(t, "SELECT coalesce(reason, '') FROM pggateway.reflections")
		if !strings.Contains(notice, reason) || !strings.HasSuffix(notice, listed) || (listed == "") != (reason == "") {
			t.Errorf("%s\ngave the notice %q and is listed with %q, want %q", definition, notice, listed, reason)
		}
		db.exec(t, "DROP MATERIALIZED VIEW r")
	}
}

func TestAReflectionsQueryHasAMemoryLimit(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE sizes AS SELECT 300000000 AS n; SET pggateway.memory_limit = '100MB'")
	db.fails(t, "53200", "CREATE MATERIALIZED VIEW r AS SELECT length(repeat('x', n)) FROM sizes")
}
