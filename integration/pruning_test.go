package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

var (
	tableSeed  = flag.Uint64("table-seed", 1, "the first seed of the random tables")
	tableCount = flag.Uint64("tables", 12, "how many random tables to write and query")
)

// hardColumn is a type, values that engines get wrong, and the transforms that apply to it.
type hardColumn struct {
	name, sqlType string
	values        []string
	transforms    []string
}

var (
	byValue = []string{"%s", "bucket(3, %s)"}
	byWidth = []string{"%s", "bucket(3, %s)", "truncate(10, %s)", "truncate(2, %s)"}
	byDay   = []string{"%s", "bucket(2, %s)", "year(%s)", "month(%s)", "day(%s)"}

	hardColumns = []hardColumn{
		{"i", "integer", strings.Fields("-2147483648 -11 -10 -1 0 1 2 3 5 9 10 2147483647"), byWidth},
		{"l", "bigint", strings.Fields("-9223372036854775808 -4294967297 -1 0 7 255 256 65536 9223372036854775807"), byWidth},
		{"f", "real", strings.Fields("-Infinity -1.5 -0 0 1 5 Infinity NaN"), nil},
		{"d", "double precision", strings.Fields("-Infinity -1e300 -0 0 1 3 5 1e-300 Infinity NaN"), nil},
		{"n", "numeric(9,2)", strings.Fields("-9999999.90 -1.29 -0.01 0 0.01 1.28 2.5 9999999.99"), byWidth},
		{"w", "numeric(30,4)", strings.Fields("-99999999999999999999999999.9999 -1 0 0.0001 922337203685477.5808 1e25"), byWidth},
		{
			"s",
			"text",
			[]string{
				"",
				" ",
				"a",
				"a/b %20",
				"ab",
				"null",
				"é",
				"éa",
				"\U0010ffff\U0010ffff",
				"sixteen letters.",
				"sixteen letters.a",
				"sixteen letters.b",
				"z",
			},
			byWidth,
		},
		{"b", "bytea", strings.Fields(`\x \x00 \x0000 \x7f \x80 \xff \xffffff \xffffffffffffffffffffffffffffffffff`), byWidth},
		{
			"u",
			"uuid",
			strings.Fields(
				"00000000000000000000000000000000 7fffffffffffffff8000000000000000 80000000000000000000000000000001 ffffffffffffffffffffffffffffffff",
			),
			byValue,
		},
		{"y", "boolean", []string{"false", "true"}, []string{"%s"}},
		{"a", "date", strings.Fields("0001-01-01 1969-12-31 1970-01-01 2023-12-31 2024-01-01 2024-02-29 9999-12-31"), byDay},
		{"c", "time", strings.Fields("00:00 00:00:00.000001 12:00 23:59:59.999999"), byValue},
		{
			"t",
			"timestamp",
			strings.Fields("1900-01-01 1969-12-31T23:00 1969-12-31T23:59:59.999999 1970-01-01 2024-01-01T12:00 2024-01-31T23:30 2024-02-01"),
			append(byDay, "hour(%s)"),
		},
		{
			"z",
			"timestamptz",
			strings.Fields("1969-12-31T23:59:59Z 1970-01-01T00:00Z 2024-03-10T06:59Z 2024-03-10T07:00Z 2024-11-03T05:30Z"),
			append(byDay, "hour(%s)"),
		},
	}
)

// randomTable makes the statements for one table.
type randomTable struct {
	*rand.Rand
	name   string
	nextID int
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomTable) column() hardColumn { return oneOf(r.Rand, hardColumns...) }

func (r *randomTable) literal(c hardColumn) string {
	return fmt.Sprintf("'%s'::%s", oneOf(r.Rand, c.values...), c.sqlType)
}

func (r *randomTable) layout() string {
	var partitions, order []string
	for _, i := range r.Perm(len(hardColumns))[:r.IntN(3)] {
		if c := hardColumns[i]; c.transforms != nil {
			partitions = append(partitions, fmt.Sprintf(oneOf(r.Rand, c.transforms...), c.name))
		}
	}
	for _, i := range r.Perm(len(hardColumns))[:r.IntN(3)] {
		order = append(order, hardColumns[i].name+r.direction())
	}
	sortBy := strings.Join(order, ", ")
	if r.IntN(8) == 0 {
		sortBy = "zorder(i, s, d)"
	}
	return fmt.Sprintf("partition_by = '%s', sort_by = '%s'", strings.Join(partitions, ", "), sortBy)
}

func (r *randomTable) direction() string {
	return oneOf(r.Rand, "", " DESC") + oneOf(r.Rand, "", " NULLS FIRST", " NULLS LAST")
}

// create returns the statement for PostgreSQL, and what the gateway's adds to it.
func (r *randomTable) create() (sql, options string) {
	columns := []string{"id bigint NOT NULL"}
	for _, c := range hardColumns {
		columns = append(columns, c.name+" "+c.sqlType)
	}
	mode := oneOf(r.Rand, "copy-on-write", "merge-on-read")
	return fmt.Sprintf("CREATE TABLE %s (%s)", r.name, strings.Join(columns, ", ")),
		fmt.Sprintf(
			` WITH (%s, "format-version" = %d, "write.delete.mode" = '%s', "write.update.mode" = '%[3]s', "write.parquet.page-row-limit" = %d,
			"write.parquet.row-group-limit" = %d, "write.metadata.metrics.default" = '%s', "commit.manifest.min-count-to-merge" = %d,
			"write.parquet.bloom-filter-enabled.column.%s" = true, "write.parquet.compression-codec" = %s)`,
			r.layout(),
			oneOf(r.Rand, 1, 2, 2, 3),
			mode,
			oneOf(r.Rand, 1, 3, 7, 1000),
			oneOf(r.Rand, 10, 70, 1000),
			oneOf(r.Rand, "truncate(16)", "truncate(16)", "truncate(1)", "full", "counts", "none"),
			oneOf(r.Rand, 3, 100),
			r.column().name,
			oneOf(r.Rand, "zstd", "snappy", "gzip", "uncompressed"),
		)
}

// insert draws each column from a few of its values, so that files' bounds differ.
func (r *randomTable) insert() string {
	pools := make([][]string, len(hardColumns))
	for i, c := range hardColumns {
		from := r.IntN(len(c.values))
		for _, value := range c.values[from:min(from+r.IntN(5), len(c.values))] {
			pools[i] = append(pools[i], "'"+value+"'")
		}
		if pools[i] == nil || r.IntN(3) == 0 {
			pools[i] = append(pools[i], "NULL")
		}
	}
	rows := make([]string, 1+r.IntN(oneOf(r.Rand, 5, 60, 250)))
	for i := range rows {
		r.nextID++
		rows[i] = fmt.Sprint("(", r.nextID)
		for _, pool := range pools {
			rows[i] += ", " + oneOf(r.Rand, pool...)
		}
		rows[i] += ")"
	}
	return fmt.Sprintf("INSERT INTO %s VALUES %s", r.name, strings.Join(rows, ", "))
}

func (r *randomTable) condition(depth int) string {
	c := r.column()
	operator := oneOf(r.Rand, "=", "<>", "<", "<=", ">", ">=")
	switch kind := r.IntN(12); {
	case kind < 2 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", r.condition(depth-1), oneOf(r.Rand, "AND", "OR"), r.condition(depth-1))
	case kind == 2 && depth > 0:
		return "NOT " + r.condition(depth-1)
	case kind == 3:
		return fmt.Sprintf(
			"(%s IS %s)",
			c.name,
			oneOf(r.Rand, "NULL", "NOT NULL", "DISTINCT FROM "+r.literal(c), "NOT DISTINCT FROM "+r.literal(c)),
		)
	case kind == 4:
		return fmt.Sprintf(
			"(%s %s (%s, %s))",
			c.name,
			oneOf(r.Rand, "IN", "NOT IN"),
			r.literal(c),
			oneOf(r.Rand, r.literal(c), r.literal(c), "NULL"),
		)
	case kind == 5:
		return "(" + fmt.Sprintf(
			oneOf(
				r.Rand,
				"i %s 2.5",
				"i %s 2147483648",
				"l %s -0.5",
				"n %s 1.285",
				"n %s 0",
				"f %s 1::float8",
				"a %s timestamp '2024-01-01 12:00'",
				"t::date %s '1969-12-31'",
				"date_trunc('month', t) %s '2024-01-01'",
				"z %s date '2024-03-10'",
				"id %% 7 %s 3",
				"coalesce(i, 0) %s 0",
				"i %s l",
			),
			operator,
		) + ")"
	case kind == 6:
		return fmt.Sprintf(
			"(s %s '%s')",
			oneOf(r.Rand, "LIKE", "NOT LIKE"),
			oneOf(r.Rand, "a%", "é%", "sixteen letters.a%", "sixteen%b", "%", "_"),
		)
	}
	return fmt.Sprintf("(%s %s %s)", c.name, operator, r.literal(c))
}

func (r *randomTable) query() string {
	where := oneOf(r.Rand, "true", r.condition(2), r.condition(0))
	c := r.column()
	switch kind := r.IntN(6); {
	case kind == 0:
		return fmt.Sprintf("SELECT id FROM %s WHERE %s ORDER BY id", r.name, r.condition(2))
	case kind == 1 && !strings.Contains("buy", c.name):
		// Adding 0 hides which of the two zeros was met first.
		zero := map[string]string{"f": " + 0", "d": " + 0"}[c.name]
		return fmt.Sprintf("SELECT count(*), count(%[1]s), min(%[1]s)%[2]s, max(%[1]s)%[2]s FROM %[3]s WHERE %[4]s", c.name, zero, r.name, where)
	case kind == 2:
		return fmt.Sprintf(
			"SELECT id FROM %[1]s WHERE %[2]s IN (SELECT %[2]s FROM %[1]s WHERE id %% 50 = %[3]d) ORDER BY id",
			r.name,
			c.name,
			r.IntN(50),
		)
	}
	return fmt.Sprintf("SELECT * FROM %s WHERE %s ORDER BY %s%s, %s%s, id%s LIMIT %d OFFSET %d", r.name, where, c.name, r.direction(),
		r.column().name, r.direction(), r.direction(), oneOf(r.Rand, 1, 2, 10, 100), oneOf(r.Rand, 0, 0, 3))
}

// change returns a statement, and whether PostgreSQL runs it too.
func (r *randomTable) change() (sql string, shared bool) {
	c := r.column()
	switch r.IntN(12) {
	case 0, 1:
		return fmt.Sprintf("DELETE FROM %s WHERE %s AND id %% 3 > 0", r.name, r.condition(1)), true
	case 2, 3:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", r.name, c.name, r.literal(c), r.condition(1)), true
	case 4:
		return fmt.Sprintf("ALTER TABLE %s SET (%s)", r.name, r.layout()), false
	case 6:
		return fmt.Sprintf(`MERGE INTO %[1]s USING (SELECT DISTINCT id + 1 AS next FROM %[1]s WHERE %[2]s) o ON id = next
			WHEN MATCHED AND next %% 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET %[3]s = %[4]s`, r.name, r.condition(1), c.name, r.literal(c)), true
	case 5:
		return oneOf(r.Rand, "CLUSTER ", "ANALYZE ") + r.name, false
	}
	return r.insert(), true
}

func TestRandomTablesAgreeWithPostgreSQLAndPyIceberg(t *testing.T) {
	warehouse := t.TempDir()
	folder := t.TempDir()
	g := startGateway(t, inWarehouse(warehouse), readingFiles(folder))
	postgres := connect(t, testenv.Postgres(t))
	db := connect(t, g.url)
	readers := []database{db, connect(t, g.url+"&pggateway.topk_pruning=off&pggateway.static_pruning=off&pggateway.join_filters=off"),
		connect(t, g.url+"&pggateway.data_cache=off&pggateway.batch_size=5&pggateway.threads=3")}
	var copies []string
	var pruned int64
	for seed := *tableSeed; seed < *tableSeed+*tableCount; seed++ {
		r := &randomTable{Rand: rand.New(rand.NewPCG(seed, 0)), name: fmt.Sprint("t", seed)}
		create, options := r.create()
		db.exec(t, create+options)
		postgres.exec(t, create)
		history := options
		for range 12 {
			sql, shared := r.change()
			history += fmt.Sprintf("\n%.150s", sql)
			if got := db.run(sql); got.err != nil || shared && got.tag != postgres.exec(t, sql).tag {
				t.Fatalf("seed %d: %s after%s", seed, got.outcome(), history)
			}
			for range 8 {
				query := r.query()
				want := postgres.exec(t, query)
				for i, reader := range readers {
					if found := difference(reader.run(query), want, true); found != "" {
						t.Fatalf("seed %d, reader %d: %s\n%s\nafter%s", seed, i, query, found, history)
					}
				}
				plan := db.profiled(t, query)
				pruned += min(plan.total("TOPN_RUNTIME_PAGES_PRUNED"), 1) + min(plan.total("STATIC_DATA_FILES_PRUNED"), 1)
			}
		}
		for i, filter := range []string{"id > 0", "i >= 1", "s > 'a'", "n < 0.01"} {
			copies = append(copies, "public."+r.name, filter, filepath.Join(folder, fmt.Sprintf("%s_%d.parquet", r.name, i)))
		}
	}
	if pruned < int64(*tableCount) {
		t.Errorf("only %d queries pruned anything", pruned)
	}
	pyIceberg(t, "copy_table.py", append([]string{warehouse}, copies...)...)
	for ; len(copies) > 0; copies = copies[3:] {
		db.exec(t, fmt.Sprintf("DROP FOREIGN TABLE IF EXISTS copied; CREATE FOREIGN TABLE copied () SERVER files OPTIONS (path '%s')", copies[2]))
		db.expectSameRows(t, "copied", copies[0]+" WHERE "+copies[1])
	}
}

// TestBoundsThatMislead puts each list of values in a file of its own.
func TestBoundsThatMislead(t *testing.T) {
	gateway, postgres := both(t)
	for i, c := range []struct {
		sqlType, layout string
		files, queries  []string
	}{
		{"float8", "", []string{"1.0, 'NaN'", "5.0"}, []string{"x FROM @ ORDER BY x DESC LIMIT 1", "x FROM @ WHERE x > 3", "max(x) FROM @", "x FROM @ WHERE x = 'NaN'"}},
		{"float8", "", []string{"'-0'", "0"}, []string{"count(*) FROM @ WHERE x = 0", "count(*) FROM @ WHERE x >= 0", "count(*) FROM @ a JOIN @ b USING (x)", "count(*) FROM @ GROUP BY x"}},
		{"float8", "", []string{"0, 1"}, []string{"min(x) FROM @"}},
		{"text", "", []string{"'sixteen letters.b'", "'sixteen letters.a', ''"}, []string{"min(x), max(x) FROM @", "x FROM @ ORDER BY x DESC LIMIT 1", "x FROM @ WHERE x = ''"}},
		{"int", "", []string{"1, 2, 3", "100, NULL", "NULL"}, []string{"x FROM @ ORDER BY x NULLS FIRST LIMIT 3", "x FROM @ ORDER BY x DESC LIMIT 1", "x FROM @ WHERE x IS NULL",
			"x FROM @ WHERE NOT (x > 5)", "count(*) FROM @ WHERE x <> 5", "x FROM @ WHERE x NOT IN (1, NULL)", "x FROM @ WHERE x > 2.5", "count(x), count(*) FROM @"}},
		{"int", "truncate(10, x)", []string{"-1, -10, -11, 0"}, []string{"x FROM @ WHERE x = -1", "x FROM @ WHERE x <= -10"}},
		{"timestamp", "day(x)", []string{"'1969-12-31 23:00', '1970-01-01', NULL"}, []string{"x FROM @ WHERE x < '1970-01-01'", "x FROM @ WHERE x IS NULL"}},
		{"date", "month(x)", []string{"'2024-01-01'", "'2024-01-02'"}, []string{"x FROM @ WHERE x < timestamp '2024-01-01 12:00'"}},
	} {
		table := fmt.Sprint("t", i)
		create := fmt.Sprintf("CREATE TABLE %s (x %s)", table, c.sqlType)
		gateway.exec(t, fmt.Sprintf("%s WITH (partition_by = '%s')", create, c.layout))
		postgres.exec(t, create)
		for _, values := range c.files {
			insert := fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.ReplaceAll(values, ", ", "), ("))
			gateway.exec(t, insert)
			postgres.exec(t, insert)
		}
		for _, query := range c.queries {
			query = "SELECT " + strings.ReplaceAll(query, "@", table)
			if found := difference(gateway.run(query), postgres.exec(t, query), isOrdered(query)); found != "" {
				t.Errorf("%s: %s", query, found)
			}
		}
	}
	gateway.expect(t, "SELECT (partition).x_trunc FROM t5$partitions", "-20;-10;0")
	gateway.expect(t, "SELECT (partition).x_day FROM t6$partitions", "NULL;1969-12-31;1970-01-01")
}
