package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

const readingsSQL = `
CREATE TABLE readings AS
SELECT id, id % 7 AS sensor, nullif(hashint4(id) % 500, 3) AS level, (hashint4(id) % 100000 / 100.0)::numeric(8,2) AS price,
       exp(hashint4(id + 1) / 4e8::float8) AS skewed, nullif('n' || hashint4(id) % 90, 'n1') AS label,
       timestamp '2024-01-01' + id % 977 * interval '1 hour' AS at
FROM generate_series(1, 30000) id`

// waysToRun must all give one result.
var waysToRun = []string{
	"SET pggateway.threads = 1",
	"SET pggateway.threads = 4; SET pggateway.batch_size = 61",
	"SET pggateway.threads = 3; SET pggateway.operator_memory = 1",
}

func TestOtherEnginesAggregatesEqualTheirStandardSpellings(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, readingsSQL)
	first := func(value, order, filter string) string {
		return fmt.Sprintf("(array_agg(%s ORDER BY %s, %[1]s) FILTER (WHERE %[3]s))[1]", value, order, filter)
	}
	var short, standard []string
	for call, spelling := range map[string]string{
		"count_if(level > 9)":                     "count(*) FILTER (WHERE level > 9)",
		"median(level)":                           "percentile_cont(0.5) WITHIN GROUP (ORDER BY level)",
		"median(price)::float8":                   "round(percentile_cont(0.5) WITHIN GROUP (ORDER BY price)::numeric, 3)::float8",
		"median(price + 0)::float8":               "round(percentile_cont(0.5) WITHIN GROUP (ORDER BY price)::numeric, 3)::float8",
		"median(at)":                              "timestamp '2024-01-01' + percentile_cont(0.5) WITHIN GROUP (ORDER BY at - '2024-01-01')",
		"median(DISTINCT sensor)":                 "(min(sensor) + max(sensor)) / 2::float8",
		"max_by(label, level)":                    first("label", "level DESC", "level IS NOT NULL"),
		"min_by(level, label)":                    first("level", "label", "label IS NOT NULL"),
		"(max_by(ARRAY[id], price))[1]":           first("id", "price DESC", "true"),
		"min_by(label, skewed)":                   first("label", "skewed", "true"),
		"(max_by(id, level, 3))[3]":               "(array_agg(id ORDER BY level DESC NULLS LAST, id) FILTER (WHERE level IS NOT NULL))[3]",
		"approx_distinct(id, 0.005)":              "count(*)",
		"approx_distinct(sensor, 0.023)":          "count(DISTINCT sensor)",
		"arg_max(label, id)":                      first("label", "id DESC", "label IS NOT NULL"),
		"arg_min(at, price / 3)":                  first("at", "price", "true"),
		"approx_distinct(label)":                  "count(DISTINCT label)",
		"approx_count_distinct(level / 4.0 % 50)": "count(DISTINCT level / 4.0 % 50)",
		"approx_percentile(level, 0.9)":           "percentile_disc(0.9) WITHIN GROUP (ORDER BY level)",
		"approx_quantile(at, ARRAY[0, 0.5, 1])":   "percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY at)",
	} {
		short = append(short, call+` AS "`+call+`"`)
		standard = append(standard, spelling+` AS "`+call+`"`)
	}
	for _, rest := range []string{"", "WHERE id < 0", "GROUP BY sensor ORDER BY sensor", "WHERE id < 900 GROUP BY id / 2 ORDER BY id / 2"} {
		db.exec(t, "RESET ALL")
		want := db.exec(t, "SELECT "+strings.Join(standard, ", ")+" FROM readings "+rest)
		for _, way := range waysToRun {
			db.exec(t, "RESET ALL; "+way)
			if found := difference(db.exec(t, "SELECT "+strings.Join(short, ", ")+" FROM readings "+rest), want, true); found != "" {
				t.Errorf("%s, after %s: %s", rest, way, found)
			}
		}
	}
}

func TestOtherEnginesAggregatesWorkOverWindows(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, readingsSQL+" WHERE id < 300")
	calls := []string{
		"count_if(level > 9)",
		"median(level)",
		"median(price + 0)",
		"max_by(label, level)",
		"approx_distinct(label)",
		"approx_percentile(price, 0.3)",
	}
	want := db.exec(t, "SELECT "+strings.Join(calls, ", ")+
		" FROM (SELECT id AS last FROM readings) l JOIN readings ON id BETWEEN last - 40 AND last GROUP BY last ORDER BY last")
	for _, way := range waysToRun {
		db.exec(t, "RESET ALL; "+way)
		got := db.exec(
			t,
			"SELECT "+strings.Join(calls, " OVER w, ")+" OVER w FROM readings WINDOW w AS (ORDER BY id ROWS 40 PRECEDING) ORDER BY id",
		)
		if found := difference(got, want, true); found != "" {
			t.Errorf("after %s: %s", way, found)
		}
	}
}

func TestEstimatesAreCloseAndDoNotDependOnHowRowsAreShared(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, readingsSQL)
	const estimates = "approx_distinct(id) AS ids, approx_distinct(price) AS prices, approx_distinct(id::text) AS texts, " +
		"approx_percentile(skewed, 0.95) AS high, approx_percentile(id + 1000000000, 0.25) AS low"
	var seen []string
	for _, way := range waysToRun {
		db.exec(t, "RESET ALL; "+way)
		seen = append(
			seen,
			db.value(t, "SELECT array_agg(e ORDER BY e)::text FROM (SELECT "+estimates+" FROM readings GROUP BY ROLLUP (sensor)) e"),
		)
	}
	if len(slices.Compact(seen)) > 1 {
		t.Errorf("the estimates varied: %v", seen)
	}
	worst := db.value(t, `SELECT greatest(abs(ids / 30000.0 - 1), abs(texts / 30000.0 - 1), abs(prices / exact_prices - 1)) < 0.05
		AND abs(high / exact_high - 1) < 0.005 AND abs(low - 1000007500) < 5
		FROM (SELECT `+estimates+`, count(DISTINCT price)::numeric AS exact_prices,
		      percentile_disc(0.95) WITHIN GROUP (ORDER BY skewed) AS exact_high FROM readings) e`)
	if worst != "t" {
		t.Errorf("an estimate is far off: %s", seen[0])
	}
	// Sketches can be merged with stored ones only while values keep their hashes, which these counts depend on.
	if got := db.value(t, "SELECT (ids, prices, texts)::text FROM (SELECT "+estimates+" FROM readings) e"); got != "(30306,27742,29100)" {
		t.Errorf("the counts are %s", got)
	}
	db.fails(t, "22023", "SELECT approx_percentile(level, id / 30000.0) FROM readings")
	db.fails(t, "22003", "SELECT approx_percentile(level, 2) FROM readings")
	db.fails(t, "42883", "SELECT max_by(1, '1'::json)")
}

func TestTryGivesNullWhereAValueFails(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(
		t,
		"CREATE TABLE raw AS SELECT * FROM unnest(ARRAY['12', 'x', NULL, '0', '99999', '2024-02-30', '2024-02-29']) WITH ORDINALITY t (v, n)",
	)
	for value, want := range map[string]string{
		"try(v::smallint)":            "{12,NULL,NULL,0,NULL,NULL,NULL}",
		"try_cast(v, 'numeric(4,1)')": "{12.0,NULL,NULL,0.0,NULL,NULL,NULL}",
		"try(CAST(v AS date))":        "{NULL,NULL,NULL,NULL,NULL,NULL,2024-02-29}",
		"try(v::jsonb)":               "{12,NULL,NULL,0,99999,NULL,NULL}",
		"try(24 / v::int + 1)":        "{3,NULL,NULL,NULL,1,NULL,NULL}",
		"try((n * 10000)::smallint)":  "{10000,20000,30000,NULL,NULL,NULL,NULL}",
		"try(to_date(v, 'FXYYYY-MM-DD') > '2024-01-01') AND n > 5": "{f,f,f,f,f,NULL,t}",
		"coalesce(try('x'::int), n)":                               "{1,2,3,4,5,6,7}",
	} {
		if got := db.value(t, "SELECT array_agg("+value+" ORDER BY n) FROM raw"); got != want {
			t.Errorf("%s gave %s, want %s", value, got, want)
		}
	}
	db.fails(t, "22P02", "SELECT try_cast(v::int, 'smallint') FROM raw")
	db.fails(t, "42846", "SELECT try(n::date) FROM raw")
	if hint := db.fails(t, "42601", "SELECT TRY_CAST(v AS int) FROM raw").Hint; !strings.Contains(hint, "try(CAST") {
		t.Errorf("the hint is %q", hint)
	}
}

func TestAReflectionIsNotUsedAfterItsColumnGetsAnotherCollation(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE words AS SELECT w FROM unnest(ARRAY['a', 'B', 'ä', 'z']) w, generate_series(1, 5000)")
	db.exec(t, "CREATE MATERIALIZED VIEW early AS SELECT count(*) FROM words WHERE w < 'b'")
	for _, step := range [][2]string{{"de-x-icu", "10000"}, {"sv-x-icu", "5000"}, {"C", "10000"}} {
		db.exec(t, `ALTER TABLE words ALTER w TYPE text COLLATE "`+step[0]+`"`)
		const query = "SELECT count(*) FROM words WHERE w < 'b'"
		if got := db.value(t, query); got != step[1] {
			t.Errorf("under %s, %s words come before b", step[0], got)
		}
		if state := db.value(t, "SELECT state FROM pggateway.reflections"); state != "stale" {
			t.Errorf("under %s, the Reflection is %s", step[0], state)
		}
		db.exec(t, "REFRESH MATERIALIZED VIEW early")
	}
}

func TestTrinoIsNotAskedToOrderUnderACollation(t *testing.T) {
	db := connect(t, startGateway(t, withTrino(t, fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)), t.TempDir())).url)
	db.exec(t, `CREATE TABLE words AS SELECT n, n::text COLLATE "unicode" AS word FROM generate_series(1, 1000) n`)
	db.exec(t, "SET pggateway.engine = trino")
	for sql, step := range map[string]string{
		"SELECT max(word) FROM words":                  "Aggregate",
		"SELECT n FROM words ORDER BY word LIMIT 1":    "TopN",
		"SELECT n FROM words WHERE word < 'b'":         "Filter: (collation_key",
		"SELECT median(n), count_if(n > 1) FROM words": "Aggregate",
	} {
		if plan := fmt.Sprint(db.exec(t, "EXPLAIN "+sql).rows); !strings.Contains(plan, step) {
			t.Errorf("%s has no local %s: %s", sql, step, plan)
		}
	}
}
