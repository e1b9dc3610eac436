package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// snowflake is skewed: a few customers and products have most of the sales. It is also correlated: the busy customers
// live in the first cities, dear products sell in small quantities, and toys sell in December. No table is analyzed.
const snowflake = `
CREATE TABLE regions AS SELECT i AS region, 'zone ' || i % 3 AS zone FROM generate_series(0, 11) i;
CREATE TABLE cities AS SELECT i AS city, i / 25 AS region, i % 4 AS size FROM generate_series(0, 299) i;
CREATE TABLE customers AS SELECT i AS customer, i / 100 AS city, i / 6000 AS tier, i * 7 % 60 AS age FROM generate_series(0, 29999) i;
CREATE TABLE families AS SELECT i AS family, CASE WHEN i < 4 THEN 'toys' ELSE 'aisle ' || i / 8 END AS aisle FROM generate_series(0, 39) i;
CREATE TABLE products AS SELECT i AS product, i / 100 AS family, i / 40 AS price FROM generate_series(0, 3999) i;
CREATE TABLE days AS SELECT i AS day, i / 360 AS year, i / 30 % 12 AS month FROM generate_series(-3600, 7199) i;
CREATE TABLE sales WITH (partition_by = 'truncate(120, day)') AS
SELECT sale, customer, product, 1 + sale % (1 + (3999 - product) / 400) AS quantity,
	CASE WHEN sale % 29 = 0 THEN NULL WHEN product < 400 AND sale % 5 > 1 THEN sale % 3 * 360 + 330 + sale % 29 ELSE sale * 31 % 1080 END AS day
FROM (SELECT i AS sale, floor(30000 * power(i::bigint * 7919 % 100003 / 100003.0::float8, 4))::int AS customer,
	floor(4000 * power(i::bigint * 104729 % 99991 / 99991.0::float8, 3))::int AS product FROM generate_series(1, 240000) i) s;
CREATE TABLE returns AS SELECT sale, sale % 7 AS reason FROM sales WHERE sale % 23 = 0 OR product > 3000 AND sale % 2 = 0`

// branch is a table of the snowflake, and how it joins one that comes before it.
type branch struct{ table, parent, key string }

var branches = []branch{
	{"customers", "sales", "customer"}, {"cities", "customers", "city"}, {"regions", "cities", "region"},
	{"products", "sales", "product"}, {"families", "products", "family"}, {"days", "sales", "day"}, {"returns", "sales", "sale"},
}

// snowflakeQuery is some connected tables, and filters on them.
type snowflakeQuery struct {
	tables   []string
	branches []branch
	filters  []string
}

func randomSnowflakeQuery(r *rand.Rand) snowflakeQuery {
	filters := map[string]string{
		"sales":     fmt.Sprintf("quantity <= %d", 1+r.IntN(5)),
		"customers": []string{fmt.Sprintf("tier = %d", r.IntN(5)), fmt.Sprintf("age < %d", 5+r.IntN(30))}[r.IntN(2)],
		"cities":    fmt.Sprintf("size = %d", r.IntN(4)),
		"regions":   fmt.Sprintf("zone = 'zone %d'", r.IntN(3)),
		"products":  fmt.Sprintf("price %s %d", []string{"<", ">"}[r.IntN(2)], 10+r.IntN(70)),
		"families":  fmt.Sprintf("aisle = '%s'", []string{"toys", "aisle 1", "aisle 4"}[r.IntN(3)]),
		"days":      []string{"month = 11", fmt.Sprintf("month = %d", r.IntN(11)), fmt.Sprintf("year = %d", r.IntN(3))}[r.IntN(3)],
		"returns":   fmt.Sprintf("reason < %d", 1+r.IntN(4)),
	}
	q := snowflakeQuery{tables: []string{"sales"}}
	for _, b := range branches {
		if slices.Contains(q.tables, b.parent) && r.IntN(3) > 0 {
			q.tables = append(q.tables, b.table)
			q.branches = append(q.branches, b)
		}
	}
	for _, table := range q.tables {
		if r.IntN(2) == 0 {
			q.filters = append(q.filters, filters[table])
		}
	}
	return q
}

// from writes the joins in a random order in which each table has a condition. kind gives each join's keywords.
func (q snowflakeQuery) from(r *rand.Rand, kind func() string) string {
	joined := []string{q.tables[r.IntN(len(q.tables))]}
	text := joined[0]
	for len(joined) < len(q.tables) {
		b := q.branches[r.IntN(len(q.branches))]
		if slices.Contains(joined, b.table) == slices.Contains(joined, b.parent) {
			continue
		}
		next := b.table
		if slices.Contains(joined, next) {
			next = b.parent
		}
		joined = append(joined, next)
		text += fmt.Sprintf(" %s %s ON %s.%[5]s = %[4]s.%[5]s", kind(), next, b.table, b.parent, b.key)
	}
	return text + " WHERE " + strings.Join(append([]string{"true"}, q.filters...), " AND ")
}

func innerJoin() string { return "JOIN" }

func TestJoinsOfASkewedSnowflakeAreEstimatedClosely(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake)
	for _, settings := range []string{"RESET ALL", "SET pggateway.join_filters = off", "SET pggateway.join_reorder = off"} {
		db.exec(t, "RESET ALL; "+settings)
		r := rand.New(rand.NewPCG(*randomSeed, 21))
		var errors []float64
		for range 60 {
			for _, join := range db.profiled(t, "SELECT sum(quantity) FROM "+randomSnowflakeQuery(r).from(r, innerJoin)).ofType("Hash Join") {
				ratio := float64(max(join.Rows, 1)) / float64(max(join.ActualRows, 1))
				if join.Loops > 0 {
					errors = append(errors, max(ratio, 1/ratio))
				}
			}
		}
		slices.Sort(errors)
		median := errors[len(errors)/2]
		high := errors[len(errors)*95/100]
		t.Logf("%s: the q-errors of %d joins have a median of %.2f and a 95th percentile of %.2f", settings, len(errors), median, high)
		if median > 1.2 || high > 10 {
			t.Error("that is too far off")
		}
	}
}

func TestJoinsOfEachHardKindAreEstimatedClosely(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake+`;
		CREATE TABLE profiles AS SELECT i AS profile, i % 14 AS class FROM generate_series(0, 999999) i;
		CREATE TABLE visits AS SELECT i::bigint * 7919 % 70001 * 13 AS profile, i % 30000 AS customer FROM generate_series(1, 600000) i`)
	const monthly = `WITH monthly AS (SELECT family, sum(quantity) AS sold, rank() OVER (PARTITION BY family ORDER BY year, month) AS place
		FROM sales JOIN days USING (day) JOIN products USING (product) GROUP BY family, year, month) `
	const best = "(SELECT %s AS id, rank() OVER (ORDER BY sum(quantity) DESC, %[1]s) AS place FROM sales GROUP BY 1)"
	const bought = "EXISTS (SELECT FROM sales s WHERE s.customer = c.customer AND s.day + 1 = %d)"
	const unknown = "SELECT CASE WHEN age = 0 THEN customer END, city FROM customers WHERE customer %% 2 = %d"
	for kind, sql := range map[string]string{
		"a scalar subquery's value": `SELECT sum(quantity) FROM sales JOIN days USING (day)
			WHERE month = 11 AND year = (SELECT DISTINCT year FROM days WHERE day BETWEEN 400 AND 410)`,
		"a scalar subquery's bound": "SELECT count(*) FROM days WHERE day > (SELECT day FROM days WHERE day + 0 = 7100)",
		"a list of values":          "SELECT sum(quantity) FROM sales JOIN (VALUES (0), (1), (2)) v (customer) USING (customer)",
		"neighboring ranks":         monthly + "SELECT sum(a.sold - b.sold) FROM monthly a JOIN monthly b ON a.family = b.family AND a.place = b.place + 1",
		"the first ranks": "SELECT a.id, b.id FROM " + fmt.Sprintf(best, "customer") + " a JOIN " + fmt.Sprintf(best, "product") +
			" b USING (place) WHERE a.place <= 40 AND b.place <= 40",
		"either of two subqueries": "SELECT count(*) FROM customers c JOIN visits USING (customer) WHERE " +
			fmt.Sprintf(bought, 40) + " OR " + fmt.Sprintf(bought, 50),
		"a filter on both sides of a left join": `SELECT count(reason) FROM sales s LEFT JOIN returns r ON r.sale = s.sale
			JOIN customers c ON c.customer = s.sale WHERE age < 9`,
		"a rare filter on a large dimension": `SELECT count(*) FROM visits JOIN profiles USING (profile)
			WHERE profiles.profile % 997 = 5 + class AND customer < 2000`,
		"groups by a large dimension": `SELECT count(*) FROM regions JOIN (SELECT p.profile, max(class + customer) % 12 AS region
			FROM visits JOIN profiles p USING (profile) GROUP BY 1) s USING (region)`,
		"groups of marked rows": `SELECT count(*) FROM regions JOIN (SELECT profile, max(class) AS region FROM profiles p
			WHERE class < 9 OR EXISTS (SELECT FROM visits v WHERE v.profile = p.profile) GROUP BY 1) s USING (region)`,
		"NULLs that match": fmt.Sprintf(unknown, 0) + " INTERSECT " + fmt.Sprintf(unknown, 1),
		"few sampled rows of two large tables": `SELECT count(*) FROM visits JOIN customers USING (customer) JOIN profiles USING (profile)
			WHERE class = 3 AND age = 5 AND tier < 2`,
	} {
		for _, reorder := range []string{"on", "off"} {
			db.exec(t, "SET pggateway.join_reorder = "+reorder)
			for _, node := range db.profiled(t, sql).nodes() {
				isJoin := node.Type == "Hash Join" || node.Type == "Nested Loop"
				if isJoin && node.Loops > 0 && max(node.Rows, node.ActualRows) > 3*max(min(node.Rows, node.ActualRows), 1) {
					t.Errorf("with %s and reordering %s, a join of %d rows is estimated at %d", kind, reorder, node.ActualRows, node.Rows)
				}
			}
		}
	}
}

// The small batches let a join swap after a small build side, and the small memory makes it spill first.
func TestSwappingSidesChangesNoResult(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake)
	r := rand.New(rand.NewPCG(*randomSeed, 22))
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	var swaps int64
	for range 80 {
		q := randomSnowflakeQuery(r)
		q.filters = append(q.filters, pick("true", "true",
			"EXISTS (SELECT FROM sales s WHERE s.customer = sales.customer AND s.quantity > 8 AND s.sale % 50 = 0)",
			"NOT EXISTS (SELECT FROM sales s WHERE s.sale = sales.sale + 1 AND s.day < sales.day)",
			"sales.sale % 500 = 0 AND sales.day IN (SELECT s.day::bigint FROM sales s WHERE s.day % 2 = 0)"))
		from := q.from(r, func() string { return pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN") })
		sql := "SELECT quantity, count(*), sum(sales.sale), count(sales.day) FROM " + from + " GROUP BY 1"
		db.exec(t, "RESET ALL; SET pggateway.join_filters = off")
		want := db.exec(t, sql)
		settings := "RESET ALL; SET pggateway.join_reorder = " + pick("on", "off", "off", "off") +
			pick("", "; SET pggateway.batch_size = 100", "; SET pggateway.operator_memory = 1000000")
		db.exec(t, settings)
		swaps += db.profiled(t, sql).total("BUILD_SIDE_SWAPS")
		if problem := difference(db.run(sql), want, false); problem != "" {
			t.Errorf("%s; %s\n%s", settings, sql, problem)
		}
	}
	if swaps < 20 {
		t.Errorf("only %d joins swapped their sides", swaps)
	}
}

func TestAJoinSwapsOnceItsBuildSideProvesLarge(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(
		t,
		`CREATE TABLE large WITH ("pggateway.auto-analyze" = false) AS SELECT i AS id, nullif(i % 5000, 7) AS k FROM generate_series(1, 150000) i;
		CREATE TABLE small AS SELECT nullif(i * 3, 9) AS k FROM generate_series(1, 4000) i`,
	)
	// Each term is taken to pass few rows, and passes all.
	const large = "(SELECT * FROM large WHERE (id > 9) = (id >= 10) AND (id > 99) = (id >= 100)) l"
	for _, sql := range []string{
		"SELECT count(*), sum(id) FROM small s JOIN " + large + " ON l.k = s.k",
		"SELECT count(*), sum(id), count(s.k) FROM small s LEFT JOIN " + large + " ON l.k + 1 = s.k AND id > s.k",
		"SELECT count(*), sum(id), count(s.k) FROM small s RIGHT JOIN " + large + " ON l.k = s.k",
		"SELECT count(*), sum(k) FROM small s WHERE EXISTS (SELECT FROM " + large + " WHERE l.k = s.k)",
		"SELECT count(*), sum(k) FROM small s WHERE NOT EXISTS (SELECT FROM " + large + " WHERE l.k = s.k)",
	} {
		db.exec(t, "RESET ALL; SET pggateway.join_filters = off")
		want := db.exec(t, sql)
		for _, settings := range []string{"RESET ALL", "RESET ALL; SET pggateway.operator_memory = 65536"} {
			db.exec(t, settings)
			if swaps := db.profiled(t, sql).total("BUILD_SIDE_SWAPS"); swaps != 1 {
				t.Errorf("%s; %s\nswapped %d times, want once", settings, sql, swaps)
			}
			if problem := difference(db.run(sql), want, false); problem != "" {
				t.Errorf("%s; %s\n%s", settings, sql, problem)
			}
		}
	}
}

func TestASubqueryThatProbesFailsOnNoRowThatMatchesNothing(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE few AS SELECT i AS k FROM generate_series(1, 5) i;
		CREATE TABLE many AS SELECT i AS k, i - 50 AS x FROM generate_series(1, 20000) i;
		SET pggateway.join_filters = off`)
	const subquery = " (SELECT FROM many WHERE many.k = few.k AND 100 / x < 0)"
	for test, want := range map[string]string{"EXISTS": "5", "NOT EXISTS": "0"} {
		sql := "SELECT count(*) FROM few WHERE " + test + subquery
		if probe := db.profiled(t, sql).ofType("Iceberg Scan")[0]; probe.Relation != "many" {
			t.Errorf("%s\nprobes with %s", sql, probe.Relation)
		}
		if got := db.value(t, sql); got != want {
			t.Errorf("%s\ngives %s, want %s", sql, got, want)
		}
	}
	db.fails(t, "22012", "SELECT count(*) FROM (SELECT k + 45 AS k FROM few) few WHERE EXISTS"+subquery)
}

func TestAFilterReachesEveryTableInAnyWrittenOrder(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake+"; SET pggateway.join_reorder = off")
	q := snowflakeQuery{
		tables:   []string{"sales", "customers", "cities", "regions", "days"},
		branches: []branch{branches[0], branches[1], branches[2], branches[5]},
		filters:  []string{"regions.region = 11", "year = 1"},
	}
	r := rand.New(rand.NewPCG(*randomSeed, 23))
	for range 40 {
		sql := "SELECT sum(quantity) FROM " + q.from(r, innerJoin)
		for _, node := range db.profiled(t, sql).nodes() {
			if node.Relation == "sales" && node.ActualRows > 6000 {
				t.Errorf("%s\nlet %d of the sales through, of which the region has 5,163", sql, node.ActualRows)
			}
		}
	}
}

func TestTheFirstGroupsOfADimensionDoNotKeepItsJoinFromSwapping(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake+"; SET pggateway.join_reorder = off")
	const sql = "SELECT family, sum(quantity) FROM products JOIN sales USING (product) WHERE price = 90 GROUP BY 1 ORDER BY 1 LIMIT 5"
	for _, node := range db.profiled(t, sql).nodes() {
		if node.Relation == "sales" && node.ActualRows > 2000 {
			t.Errorf("the join has read %d of the sales", node.ActualRows)
		}
	}
	db.sameWithout(t, "join_filters", sql, true)
}

func TestAWrittenOrderMakesNoNeedlessCrossJoin(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, snowflake)
	r := rand.New(rand.NewPCG(*randomSeed, 24))
	for range 40 {
		q := randomSnowflakeQuery(r)
		conditions := append(q.filters, "true")
		for _, b := range q.branches {
			conditions = append(conditions, fmt.Sprintf("%s.%[3]s = %[2]s.%[3]s", b.table, b.parent, b.key))
		}
		r.Shuffle(len(q.tables), func(i, j int) { q.tables[i], q.tables[j] = q.tables[j], q.tables[i] })
		sql := "SELECT count(*), sum(quantity) FROM " + strings.Join(q.tables, ", ") + " WHERE " + strings.Join(conditions, " AND ")
		db.exec(t, "RESET ALL")
		want := db.exec(t, sql)
		db.exec(t, "SET pggateway.join_reorder = off; SET statement_timeout = '1min'")
		if len(db.profiled(t, sql).ofType("Nested Loop")) > 0 {
			t.Fatalf("%s\nhas a cross join", sql)
		}
		if problem := difference(db.run(sql), want, false); problem != "" {
			t.Errorf("%s\n%s", sql, problem)
		}
	}
}

// Distinct counts make both filters look alike, and the joins cost enough to be measured while they are ordered. One kind has half of the log's rows.
func TestCostlyJoinsAreMeasuredOnSamples(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(
		t,
		`CREATE TABLE log AS SELECT CASE WHEN i % 2 = 0 THEN 0 ELSE i % 101 END AS kind, i % 97 AS place FROM generate_series(1, 6000) i;
		CREATE TABLE kinds AS SELECT i % 101 AS kind, i % 101 IN (0, 1) AS common, i % 101 IN (2, 3) AS rare FROM generate_series(1, 10100) i;
		CREATE TABLE places AS SELECT i % 97 AS place FROM generate_series(1, 9700) i`,
	)
	for filter, want := range map[string]int64{"common": 302_900, "rare": 6000} {
		sql := "SELECT count(*) FROM log JOIN kinds USING (kind) JOIN places USING (place) WHERE " + filter
		if top := db.profiled(t, sql).ofType("Hash Join")[0]; top.Rows < 90*want || top.Rows > 110*want {
			t.Errorf("%s\nis estimated at %d rows, and has %d", sql, top.Rows, top.ActualRows)
		}
		db.sameWithout(t, "join_reorder", sql, false)
	}
}
