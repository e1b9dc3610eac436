package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// oddZones have clocks that do something unusual within 20 days after the date.
var oddZones = []struct{ name, from string }{
	{"UTC", "2024-02-20"},
	{"America/New_York", "2024-10-25"},    // One hour comes twice.
	{"Australia/Lord_Howe", "2024-09-25"}, // The clocks go forward half an hour.
	{"Asia/Kathmandu", "1985-12-20"},      // The offset goes from 5:30 to 5:45.
	{"America/Sao_Paulo", "2017-10-05"},   // A midnight is skipped.
	{"America/Sao_Paulo", "2018-02-10"},   // At midnight the clocks go back to the day before.
	{"Pacific/Apia", "2011-12-20"},        // A day is skipped.
	{"America/St_Johns", "2006-10-20"},    // A minute after midnight the clocks go back to the day before.
	{"America/Nuuk", "2024-03-20"},        // The last hour of a day is skipped.
	{"Etc/UTC", "1969-12-20"},
}

// reflectionDraw draws definitions, queries and changes for a table of sales around one zone's odd days.
type reflectionDraw struct {
	*rand.Rand
	zone string
	from time.Time
}

func (r reflectionDraw) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r reflectionDraw) someOf(percent int, choices ...string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(string) bool { return r.IntN(100) >= percent })
}

func (r reflectionDraw) rows(from, to int) string {
	return fmt.Sprintf(`SELECT i, i %% 7, nullif(i %% 11, 0), timestamp '%[1]s' + nullif(i %% 3000, 77) * interval '13 minutes',
		timestamptz '%[1]sZ' + nullif(i %% 3000, 99) * interval '13 minutes', (nullif(i %% 5, 0) * (i %% 101) / 4.0)::numeric(9,2), 'kind ' || i %% 3
		FROM generate_series(%d, %d) i`, r.from.Format(time.DateTime), from, to)
}

// instant returns a literal for the start of a day, for its last microsecond, or for a time within it.
func (r reflectionDraw) instant() string {
	day := r.from.AddDate(0, 0, 5+r.IntN(12)).Format(time.DateOnly)
	return "'" + day + r.oneOf("", "", " 23:59:59.999999", " 00:30", " 02:00", " 23:15", " 12:31:07.123", " 00:00Z") + "'"
}

func (r reflectionDraw) otherZone() string {
	return r.oneOf(r.zone, r.zone, "UTC", "GMT", "Europe/Berlin", "Asia/Kolkata", oddZones[r.IntN(len(oddZones))].name)
}

// bucket returns a key that cuts a time.
func (r reflectionDraw) bucket(column string) string {
	return strings.NewReplacer("$t", column, "$z", r.otherZone()).Replace(r.oneOf(
		"date_trunc('day', $t)", "date_trunc('day', $t)", "date_trunc('hour', $t)", "date_trunc('hour', $t)", "$t::date",
		"date_trunc('week', $t)", "date_trunc('month', $t)", "($t AT TIME ZONE '$z')::date", "date_trunc('day', $t::timestamp)",
		"date_trunc('day', $t, '$z')", "date_bin('15 minutes', $t, '2000-01-01 00:00Z')",
		"date_trunc('week', $t)::date", "date_trunc('day', $t)::date", "date_trunc('month', $t AT TIME ZONE '$z')::date",
	))
}

// moved returns a time, perhaps converted and shifted.
func (r reflectionDraw) moved(column string) string {
	for r.IntN(5) < 2 {
		column = strings.NewReplacer("$t", column, "$z", r.otherZone()).Replace(r.oneOf(
			"($t + interval '1 day')", "($t - interval '3 hours')", "($t + interval '30 minutes')", "($t - interval '1 month')",
			"($t + interval '24 hours')", "$t::timestamp", "$t::timestamptz", "($t AT TIME ZONE '$z')", "($t AT TIME ZONE '$z')",
		))
	}
	return column
}

// period returns a value that may be constant within a bucket.
func (r reflectionDraw) period(column string) string {
	return strings.ReplaceAll(r.oneOf(
		"date_trunc('day', $t)", "date_trunc('hour', $t)", "date_trunc('week', $t) - interval '1 day'", "date_trunc('month', $t)", "$t::date",
		"to_char($t, 'YYYY-MM')", "to_char($t, 'Dy HH24')", "to_char($t, 'DD TZ')", "extract(dow FROM $t)", "date_part('hour', $t)",
		"trunc(extract(year FROM $t))::int", "floor(extract(epoch FROM $t) / 86400) * 86400", "trunc(date_part('epoch', $t) / 3600)",
		"floor(extract(epoch FROM $t))::bigint / 7200", "date_bin('6 hours', $t, '2001-01-01')", "$t < "+r.instant(),
	), "$t", r.moved(column))
}

func (r reflectionDraw) bound(column string) string {
	return r.moved(column) + r.oneOf(" >= ", " >= ", " < ", " < ", " > ", " <= ", " <> ") + r.instant()
}

// randomBlock is a query over sales, which may serve as a definition.
type randomBlock struct {
	joins, filters, keys, calls []string
	// from has the columns of sales.
	from string
	// time is the column that the last key cuts, if any.
	time string
	// sets is ROLLUP, CUBE or empty.
	sets string
}

func (b randomBlock) String() string {
	var items, positions []string
	for i, item := range slices.Concat(b.keys, b.calls) {
		items = append(items, fmt.Sprintf("%s AS c%d", item, i))
		if i < len(b.keys) && b.calls != nil {
			positions = append(positions, fmt.Sprint(i+1))
		}
	}
	filters := strings.Join(append([]string{"true"}, b.filters...), " AND ")
	sql := fmt.Sprintf("SELECT %s FROM %s s %s WHERE %s", strings.Join(items, ", "), b.from, strings.Join(b.joins, " "), filters)
	switch {
	case positions == nil:
		return sql
	case b.sets != "":
		return fmt.Sprintf("%s GROUP BY %s (%s)", sql, b.sets, strings.Join(positions, ", "))
	}
	return sql + " GROUP BY " + strings.Join(positions, ", ")
}

// lacksKeyOf reports whether a call reads one of blockKeys that the block does not have.
func (b randomBlock) lacksKeyOf(call string) bool {
	return slices.ContainsFunc(blockKeys, func(key string) bool { return strings.Contains(call, key) && !slices.Contains(b.keys, key) })
}

const leftJoin = "LEFT JOIN shops o ON o.id = s.item"

var (
	blockJoins = []string{
		"JOIN shops h ON h.id = s.shop", "JOIN items i ON i.id = s.item", leftJoin, "JOIN shops twin ON twin.id = s.shop",
		"LEFT JOIN (SELECT id AS number, weight FROM items) w ON w.number = s.shop",
	}
	blockFilters = []string{"amount > 5", "amount > 10", "shop IN (1, 2, 3)", "shop = 2", "item IS NOT NULL", "item < 5", "kind <> 'kind 1'"}
	blockKeys    = []string{"shop", "item", "kind"}
	// blockCalls has calls to store, each followed by some that may be computed from it.
	blockCalls = [][]string{
		{
			"sum(amount)",
			"sum(CASE WHEN shop = 1 THEN amount ELSE 0.0 END)",
			"sum(amount) FILTER (WHERE kind = 'kind 2')",
			"sum(coalesce(amount, 0))",
			"sum(amount * shop)",
			"avg(CASE kind WHEN 'kind 0' THEN amount WHEN 'kind 1' THEN 2 END)",
			"sum(amount::numeric * 1.5)",
		},
		{"avg(s.id)", "sum(s.id::numeric)", "avg(s.id::float8)", "count(s.id::bigint)", "sum(CASE WHEN item > 3 THEN s.id ELSE 1 END)"},
		{"count(item)", "sum(1)", "sum(shop)", "count(*) FILTER (WHERE shop > 2)", "count(CASE WHEN kind = 'kind 1' THEN 1 END)"},
		{"min(at)", "min(CASE WHEN shop < 3 THEN at END)", "max(shop)", "count(DISTINCT shop)"},
		{"count(DISTINCT item)", "count(DISTINCT item) FILTER (WHERE shop > 2)"},
		{"approx_distinct(s.id)", "approx_distinct(s.id) FILTER (WHERE shop > 2)"},
		{"approx_percentile(s.id, 0.5)", "approx_percentile(s.id, 0.9)"},
		{"avg(amount / 3)"},
	}
)

func (r reflectionDraw) definition() randomBlock {
	b := randomBlock{joins: r.someOf(12, blockJoins...), filters: r.someOf(4, blockFilters...), keys: r.someOf(60, blockKeys...)}
	b.from = "sales"
	if r.IntN(3) == 0 { // With only a time, it is small enough to be chosen even where it needs much of the source.
		time := r.oneOf("at", "zoned", "zoned", "zoned", "at::date")
		return randomBlock{from: "sales", time: time, keys: []string{r.bucket(time)}, calls: []string{"sum(amount)", "count(*)"}}
	}
	if r.IntN(5) == 0 {
		b.from = r.oneOf(
			"(SELECT * FROM sales UNION ALL SELECT * FROM sales WHERE shop < 3)",
			"(SELECT * FROM (SELECT *, rank() OVER (PARTITION BY shop, kind ORDER BY id % 2) AS n FROM sales) ranked WHERE n = 1)",
		)
	}
	if slices.Contains(b.joins, leftJoin) {
		b.keys = append(b.keys, "o.region")
	}
	if r.IntN(6) == 0 {
		b.keys = append(b.keys, "amount", "at", "s.id")
		return b
	}
	if r.IntN(5) > 0 {
		b.time = r.oneOf("at", "zoned", "zoned", "zoned", "at::date")
		b.keys = append(b.keys, r.bucket(b.time))
		b.filters = append(b.filters, r.someOf(15, b.time+" >= "+r.instant())...)
	}
	for i, calls := range blockCalls {
		if r.IntN(100) < 80-8*i {
			b.calls = append(b.calls, calls[0])
		}
	}
	b.calls = append(b.calls, "count(*)")
	return b
}

// near returns a query that a definition may well answer.
func (r reflectionDraw) near(b randomBlock) randomBlock {
	vary := func(own []string, keep int, others []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(r.someOf(keep, own...), r.someOf(1, others...)...))))
	}
	q := randomBlock{joins: vary(b.joins, 100, blockJoins), filters: vary(b.filters, 85, blockFilters), keys: vary(b.keys, 35, blockKeys)}
	q.from = b.from
	if slices.Contains(q.joins, leftJoin) {
		q.filters = append(q.filters, r.someOf(30, "o.region <> 'region 1'")...)
	}
	if b.time != "" {
		q.keys = append(q.keys, r.someOf(60, r.period(b.time))...)
		q.filters = append(q.filters, r.someOf(25, r.bound(b.time), r.bound(b.time))...)
		q.calls = r.someOf(8, "count("+b.time+")", "count(*) FILTER (WHERE "+r.bound(b.time)+")")
	}
	for _, calls := range blockCalls {
		if slices.Contains(b.calls, calls[0]) || b.calls == nil && calls[0] == "sum(amount)" {
			derived := slices.DeleteFunc(slices.Clone(calls), b.lacksKeyOf)
			q.calls = append(q.calls, r.someOf(30, calls[0], r.oneOf(append(derived, calls[0])...))...)
		}
	}
	q.calls = append(q.calls, "count(*)")
	if len(q.keys) < 3 && r.IntN(6) == 0 {
		q.sets = r.oneOf("ROLLUP", "CUBE")
	}
	return q
}

func (r reflectionDraw) change(step int) string {
	id := 1 + r.IntN(3000)
	return r.oneOf(
		"INSERT INTO sales "+r.rows(3000+step*9, 3008+step*9),
		"INSERT INTO sales "+r.rows(id, id+3),
		fmt.Sprintf("INSERT INTO shops VALUES (%d, 'late')", r.IntN(8)),
		fmt.Sprintf("UPDATE shops SET region = 'moved' WHERE id = %d", r.IntN(6)),
		"CLUSTER sales",
		fmt.Sprintf("DELETE FROM sales WHERE id %% 90 = %d", step),
		fmt.Sprintf("DELETE FROM sales WHERE id BETWEEN %d AND %d", id, id+130),
		fmt.Sprintf("UPDATE sales SET amount = NULL WHERE id BETWEEN %d AND %d", id, id+130),
		fmt.Sprintf(
			"UPDATE sales SET shop = item, item = NULL, at = at + interval '40 days', zoned = zoned - interval '3 days' WHERE id = %d",
			id,
		),
		fmt.Sprintf(`MERGE INTO sales s USING (%s) n (id, shop, item, at, zoned, amount, kind) ON s.id = n.id
			WHEN MATCHED AND s.shop = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET amount = s.amount + 1, zoned = NULL
			WHEN NOT MATCHED THEN INSERT VALUES (n.id, n.shop, n.item, n.at, n.zoned, n.amount, n.kind)`, r.rows(2990+step*3, 3000+step*3)),
	)
}

func TestRandomReflectionsNeverChangeAnAnswer(t *testing.T) {
	queries, served := 0, 0
	for seed := *randomSeed; queries < *randomQueries/5; seed++ {
		zone := oddZones[seed%uint64(len(oddZones))]
		from, err := time.Parse(time.DateOnly, zone.from)
		must(t, err)
		asked, answered := tryReflections(t, seed, reflectionDraw{rand.New(rand.NewPCG(seed, 3)), zone.name, from})
		queries, served = queries+asked, served+answered
	}
	t.Logf("%d of %d queries used a Reflection", served, queries)
	if served < queries/4 {
		t.Error("too few did")
	}
}

// tryReflections makes some Reflections, and compares answers with and without them while their sources change.
func tryReflections(t *testing.T, seed uint64, r reflectionDraw) (queries, served int) {
	db := connect(t, startGateway(t).url)
	layout := r.oneOf("", "shop", "month(at)", "day(zoned)")
	db.exec(
		t,
		strings.NewReplacer("kind text)", "kind text) WITH (partition_by = '"+layout+"')", saleRows(1, 3000), r.rows(1, 3000)).Replace(shop),
	)
	definitions := make([]randomBlock, 4)
	zones := make([]string, len(definitions))
	for i := range definitions {
		definitions[i], zones[i] = r.definition(), r.oneOf(r.zone, r.zone, r.otherZone())
		db.exec(t, fmt.Sprintf("SET TimeZone = '%s'; CREATE MATERIALIZED VIEW r%d AS %s", zones[i], i, definitions[i]))
	}
	for step := range 12 {
		which := r.IntN(len(definitions))
		// Some changes are still uncommitted when the queries run.
		change := r.change(step)
		isOpen := r.IntN(5) == 0 && change != "CLUSTER sales"
		db.exec(t, "SET TimeZone = '"+zones[which]+"'")
		if r.IntN(3) > 0 {
			db.exec(t, fmt.Sprintf("REFRESH MATERIALIZED VIEW r%d", which))
			want := db.exec(t, "SET LOCAL pggateway.reflections = off; "+definitions[which].String())
			if problem := difference(db.exec(t, fmt.Sprintf("TABLE r%d", which)), want, false); problem != "" {
				t.Errorf("seed %d: %s\nafter a refresh: %s", seed, definitions[which], problem)
			}
		}
		if isOpen {
			db.exec(t, "BEGIN")
		}
		if r.IntN(3) > 0 {
			db.exec(t, change)
		}
		for range 8 {
			zone := r.oneOf(zones[which], zones[which], r.otherZone())
			sql := r.near(definitions[which]).String()
			db.exec(t, "SET TimeZone = '"+zone+"'; SET pggateway.reflections = off")
			want := db.exec(t, sql)
			db.exec(t, "RESET pggateway.reflections")
			if problem := difference(db.exec(t, sql), want, false); problem != "" {
				t.Errorf("seed %d, in %s: %s\n%s\nmade in %q: %q\n%s", seed, zone, sql, problem, zones, definitions, db.exec(t, "EXPLAIN "+sql).rows)
			}
			queries++
			served += min(len(db.profiled(t, sql).reflections()), 1)
		}
		if isOpen {
			db.exec(t, r.oneOf("COMMIT", "ROLLBACK"))
		}
	}
	return queries, served
}
