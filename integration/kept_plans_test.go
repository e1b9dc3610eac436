package integration

import (
	"context"
	"strconv"
	"testing"
)

func TestARepeatedQuerySeesEveryChange(t *testing.T) {
	const table = "CREATE TABLE t AS SELECT generate_series(1, 2) AS a\n"
	// twice runs a query until its plan is kept, makes a change, and runs it again.
	twice := func(query, before, change, after string) string {
		return query + " => " + before + "\n" + query + " => " + before + "\n" + change + "\n" + query + " => " + after + "\n"
	}
	const (
		count     = "SELECT count(*) FROM t"
		sum       = "SELECT sum(a) FROM t"
		reflected = "CREATE MATERIALIZED VIEW m AS " + sum + "\n"
	)
	playAll(t, map[string]string{
		"an insert":         table + twice(count, "2", "B: INSERT INTO t VALUES (3)", "3"),
		"its own insert":    table + "BEGIN\n" + twice(count, "2", "INSERT INTO t VALUES (3)", "3") + twice(count, "3", "ROLLBACK", "2"),
		"a drop":            table + twice(count, "2", "B: DROP TABLE t", "!42P01"),
		"a temporary table": table + twice(count, "2", "CREATE TEMP TABLE t (a int)", "0"),
		"the search path":   table + "CREATE SCHEMA s; CREATE TABLE s.t (a int)\n" + twice(count, "2", "SET search_path = s", "0"),
		"an earlier schema": table + "CREATE SCHEMA s; SET search_path = s, public\n" + twice(count, "2", "B: CREATE TABLE s.t (a int)", "0"),
		"a renamed column":  table + twice("SELECT sum(a) FROM t", "3", "B: ALTER TABLE t RENAME a TO b", "!42703"),
		"a view": table + "CREATE VIEW v AS TABLE t\n" + twice(
			"SELECT sum(a) FROM v",
			"3",
			"B: CREATE OR REPLACE VIEW v AS SELECT 7 AS a",
			"7",
		),
		"the date style":       table + twice("SELECT extract(day FROM date '01/02/2024') + max(a) FROM t", "4", "SET datestyle = dmy", "3"),
		"a setting in a query": table + "SET my.x = 1\n" + twice(count+" WHERE a > current_setting('my.x')::int", "1", "SET my.x = 0", "2"),
		"a new Reflection": table + twice("SELECT sum(a) FROM t", "3", "B: CREATE MATERIALIZED VIEW m AS SELECT sum(a) FROM t", "3") +
			"SELECT hits FROM pggateway.reflections => 1",
		"a Reflection's source": table + reflected + twice(
			sum,
			"3",
			"B: INSERT INTO t VALUES (3)",
			"6",
		) + twice(
			sum,
			"6",
			"B: DELETE FROM t",
			"NULL",
		),
		"a dropped Reflection": table + reflected + twice(sum, "3", "B: DROP MATERIALIZED VIEW m\nB: VACUUM", "3"),
		"a Reflection that is emptied": table + reflected + twice(sum, "3", "B: REFRESH MATERIALIZED VIEW m WITH NO DATA", "3") +
			"SELECT hits FROM pggateway.reflections => 2",
		"a view's source": table + "CREATE VIEW v AS TABLE t; CREATE VIEW w AS TABLE v\n" +
			twice("SELECT sum(a) FROM w", "3", "B: INSERT INTO t VALUES (3)", "6") +
			twice("SELECT sum(a) FROM w", "6", "B: CREATE OR REPLACE VIEW v AS SELECT 2 * a AS a FROM t", "12"),
		"a function": table + "CREATE FUNCTION f(int) RETURNS int RETURN $1\n" +
			twice("SELECT sum(f(a)) FROM t", "3", "B: CREATE OR REPLACE FUNCTION f(int) RETURNS int RETURN -$1", "-3"),
		"the time zone": table + "SET timezone = 'UTC'\n" +
			twice("SELECT max(extract(hour FROM to_timestamp(a))) FROM t", "0", "SET timezone = 'Asia/Tokyo'", "9"),
	})
}

func TestARepeatedQueryTakesItsNewParametersAndTime(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t AS SELECT generate_series(1, 5) AS a")
	ask := func(sql string, params ...[]byte) string {
		result := db.ExecParams(context.Background(), sql, params, nil, nil, nil).Read()
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		return string(result.Rows[0][0])
	}
	for _, most := range []int{2, 2, 4, 2} {
		if text := strconv.Itoa(most); ask("SELECT count(*) FROM t WHERE a <= $1", []byte(text)) != text {
			t.Errorf("the rows up to %d were miscounted", most)
		}
	}
	for _, sql := range []string{
		"SELECT now() FROM t", "SELECT timestamptz 'now' FROM t", "SELECT random() FROM t", "SELECT statement_timestamp()",
		"SELECT now() + a * interval '1 s' FROM t WHERE a = 1", "SELECT word::timestamptz FROM t, (SELECT 'now'::text) AS w (word)",
		"SELECT (ARRAY['n' || 'ow']::timestamptz[])[1] FROM t",
	} {
		if first := ask(sql); ask(sql) == first {
			t.Errorf("%s gave %s twice", sql, first)
		}
	}
}
