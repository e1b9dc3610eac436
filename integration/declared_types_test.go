package integration

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestANumericWithNoScale(t *testing.T) {
	playAll(t, map[string]string{
		"rounds to 18 digits": `CREATE TABLE t (n numeric) WITH (partition_by = 'truncate(1, n)')
			INSERT INTO t VALUES (1.50), (0.0000000000000000015), (2 / 3.0)
			SELECT n FROM t ORDER BY n => 0.000000000000000002;0.666666666666666667;1.5
			SELECT max(n) FROM t => 1.5
			SELECT max(upper_bounds ->> 'n') FROM t$files => 1.500000000000000000
			SELECT count(*) FROM t WHERE n::text = '1.5' => 1
			INSERT INTO t VALUES (1e20) => !22003`,
		"from a query": `CREATE TABLE t AS SELECT 1.50 AS known, 1 / 4.0 AS unknown, ROW(1.50, 'a'::char(2), 1::smallint, '[1,2]'::jsonb) AS r
			TABLE t => 1.50|0.25|(1.5,"a ",1,"[1, 2]")
			SELECT pg_typeof((r).f2), pg_typeof((r).f3), (r).f4 -> 0 FROM t => character|smallint|1
			INSERT INTO t (r) VALUES (ROW(1, 'abc', 1, '1')) => !22001
			INSERT INTO t (known) VALUES (1.234) => !0A000
			INSERT INTO t (known) VALUES (2)
			SELECT known FROM t ORDER BY 1 => 1.50;2.00`,
		"defaults of version 3": `CREATE TABLE t (a int, n numeric DEFAULT 1.5, b jsonb DEFAULT '"s"') WITH ("format-version" = 3)
			INSERT INTO t (a) VALUES (1)
			ALTER TABLE t ADD i interval DEFAULT '1 day', ADD m numeric DEFAULT 2.5, ADD j jsonb DEFAULT '{"a":1}', ADD c char(2) DEFAULT 'c'
			INSERT INTO t (a) VALUES (2); CLUSTER t
			SELECT DISTINCT n, b, i, m, j, c || '|' FROM t => 1.5|"s"|1 day|2.5|{"a": 1}|c|`,
	})
}

func TestWhatHasNoFaithfulFormIsRefused(t *testing.T) {
	play(t, `CREATE TABLE t (a text COLLATE "da-x-icu") => !0A000
		CREATE TABLE t (a bit(3)) => !0A000
		CREATE TABLE t (a int2vector) => !0A000
		CREATE TABLE t (a int[], s smallint[], b text)
		INSERT INTO t (a) VALUES ('{{1},{2}}') => !0A000
		INSERT INTO t (s) VALUES ('{{1},{2}}') => !0A000
		INSERT INTO t (a) VALUES ('[0:0]={1}') => !0A000
		ALTER TABLE t ALTER b TYPE text COLLATE "da-x-icu" => !0A000
		ALTER TABLE t ADD c text COLLATE "da-x-icu" => !0A000`)
}

func TestCopyChecksDeclaredTypes(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE TABLE t (s smallint, v varchar(2), c char(2), b jsonb, i interval)")
	copyIn := func(rows string) error {
		_, err := db.CopyFrom(t.Context(), strings.NewReader(rows), "COPY t FROM STDIN (FORMAT csv)")
		return err
	}
	must(t, copyIn("1,ab ,a,\"[1,2]\",36 hours\n"))
	for rows, code := range map[string]string{"32768,,,,": "22003", ",abc,,,": "22001", ",,abc,,": "22001", ",,,[,": "22P02", ",,,,x": "22007"} {
		if err := copyIn(rows); err == nil || asPgError(err).Code != code {
			t.Errorf("%s gave %v, want SQLSTATE %s", rows, err, code)
		}
	}
	db.expect(t, "TABLE t", "1|ab|a |[1, 2]|36:00:00")
	_, err := db.CopyTo(t.Context(), io.Discard, "COPY t TO STDOUT (FORMAT binary)")
	must(t, err)
}

// playDeclaredLater writes the second column of table t in its stored type, as another engine would,
// and then plays a script in which it has a declared one.
func playDeclaredLater(t *testing.T, before, declared, after string) {
	t.Helper()
	playEdited(t, before, "t", `"properties":\{`, `"properties":{"pggateway.type.2":"1:`+declared+`",`, after)
}

func TestAnotherEnginesValuesAreReadRightlyOrRefused(t *testing.T) {
	for _, layout := range []string{"sort_by = 'x'", "partition_by = 'x'", "partition_by = 'bucket(7, x)'", "partition_by = 'truncate(1, x)'"} {
		write := func(stored, values string) string {
			return fmt.Sprintf(`CREATE TABLE t (id int, x %s) WITH (%s, "write.parquet.bloom-filter-enabled.column.x" = true)
				INSERT INTO t SELECT id, x FROM unnest(ARRAY[%s]) WITH ORDINALITY AS v (x, id), generate_series(1, 100)`, stored, layout, values)
		}
		t.Run(layout, func(t *testing.T) {
			playDeclaredLater(t, write("text", `'{"b":1,"a":2}', ' {"a":2, "b":1.0}', '{"a":2,"b":1}', '10', '9', NULL`), "jsonb -1", `
				SELECT count(*) FROM t WHERE x = '{"a": 2, "b": 1}' => 300
				SELECT count(DISTINCT x), count(x) FROM t => 3|500
				SELECT count(*) FROM t GROUP BY x::text ORDER BY 1 DESC LIMIT 1 => 200
				SELECT x FROM t ORDER BY x LIMIT 1 => 9
				SELECT DISTINCT x FROM t WHERE id = 1 => {"a": 2, "b": 1}`)
			playDeclaredLater(t, write("text", `'a', 'a ', 'a     ', E'a\t', 'b'`), "bpchar 7", `
				SELECT count(*) FROM t WHERE x = 'a' => 300
				SELECT count(*) FROM t WHERE x IN ('a  ', 'z') => 300
				SELECT count(*) FROM t WHERE x > 'a' => 200
				SELECT min(x), max(x), count(DISTINCT x) FROM t => a  |b  |3
				SELECT count(*) FROM t GROUP BY x ORDER BY x => 300;100;100`)
			playDeclaredLater(t, write("text", `'P1D', '24 hours', 'PT9H', 'PT10H', NULL`), "interval -1", `
				SELECT count(*) FROM t WHERE x = '1 day' => 200
				SELECT count(*) FROM t a JOIN (VALUES (interval '24 h')) b (x) USING (x) => 200
				SELECT min(x), count(x) FROM t => 09:00:00|400
				SELECT x FROM t ORDER BY x LIMIT 1 => 09:00:00
				ANALYZE t; CLUSTER t; SELECT * FROM t$partitions; SELECT * FROM t$files
				SELECT count(*) FROM t WHERE x < '10 h' => 100`)
			playDeclaredLater(t, write("int", "1, 70000"), "int2 -1", `
				SELECT max(x) FROM t => !22003
				SELECT x FROM t => !22003
				CLUSTER t; UPDATE t SET id = id + 1
				ALTER TABLE t ALTER x TYPE int
				SELECT max(x) FROM t => 70000`)
			playDeclaredLater(t, write("text", "'a', 'abcd'"), "varchar 7", `
				SELECT x FROM t => !22001
				UPDATE t SET x = 'abc' WHERE id = 2; CLUSTER t
				SELECT max(x) FROM t => abc`)
			playDeclaredLater(t, write("text", "'{', '1'"), "json -1", "SELECT x -> 0 FROM t => !22P02")
			playDeclaredLater(t, write("bigint", "1, 5000000000"), "int2 -1", "SELECT max(x), pg_typeof(max(x)) FROM t => 5000000000|bigint")
		})
	}
	playDeclaredLater(t, "CREATE TABLE t AS SELECT 1 AS id, 'a' AS x", "later 1", "TABLE t => 1|a\n INSERT INTO t VALUES (2, 'b') => !0A000")
}

func TestAChangeOfTypeConflictsWithAWrite(t *testing.T) {
	play(t, `CREATE TABLE t (s text)
		BEGIN; INSERT INTO t VALUES ('abc')
		B: ALTER TABLE t ALTER s TYPE varchar(2)
		COMMIT => !40001
		BEGIN; ALTER TABLE t ALTER s TYPE varchar(1)
		B: INSERT INTO t VALUES ('ab')
		COMMIT => !40001
		TABLE t => ab`)
}

func TestAReflectionOfDeclaredTypesGivesTheSameAnswers(t *testing.T) {
	play(
		t,
		`CREATE TABLE t AS SELECT i % 2 AS k, (i / 4.0) AS n, (i % 3)::smallint AS s, 'a'::char(2) AS c, i * interval '1 h' AS d FROM generate_series(1, 9000) i
		CREATE MATERIALIZED VIEW m AS SELECT k, c, sum(n) AS n, max(s) AS s, sum(d) AS d FROM t GROUP BY k, c
		SELECT k, c, sum(n), max(s), sum(d) FROM t GROUP BY k, c ORDER BY k => 0|a |5063625.0|2|20254500:00:00;1|a |5062500.00|2|20250000:00:00
		SELECT hits FROM pggateway.reflections => 1`,
	)
}

func TestNothingMakesJavaRefuseATable(t *testing.T) {
	playAll(t, map[string]string{
		"a partition field's name": `CREATE TABLE t (ts timestamp, region text, n int) WITH (partition_by = 'day(ts), region')
			ALTER TABLE t ADD ts_day date => !0A000
			ALTER TABLE t RENAME n TO ts_day => !0A000
			ALTER TABLE t RENAME region TO area; ALTER TABLE t RESET (partition_by)
			ALTER TABLE t ADD region int => !0A000
			ALTER TABLE t RENAME area TO region`,
		"one name for two fields": `CREATE TABLE t (tags text[], "tags.element" int) => !0A000
			CREATE TABLE t AS SELECT s FROM (SELECT 1 AS a, 2 AS a) s => !0A000
			CREATE TABLE t AS SELECT ROW(1) AS r
			ALTER TABLE t ADD "r.f1" int => !0A000`,
		"properties": `CREATE TABLE t (a int) WITH ("commit.retry.num-retries" = 'many') => !22023
			CREATE TABLE t (a int) WITH ("write.metadata.metrics.column.b" = 'none') => !42703
			CREATE TABLE t (a int, b int) WITH ("write.metadata.metrics.column.a" = 'none', "write.metadata.metrics.column.b" = 'full')
			ALTER TABLE t RENAME a TO c; ALTER TABLE t DROP b
			SELECT key, value FROM t$properties WHERE key LIKE '%.column.%' => write.metadata.metrics.column.c|none`,
	})
}

func TestPropertiesAndTypesOfOtherWriters(t *testing.T) {
	const create = `CREATE TABLE t (a int, b text) WITH ("format-version" = 3)`
	for _, property := range []string{"encryption.key-id", "write.data.path", "write.metadata.path"} {
		playEdited(t, create, "t", `"properties":\{`, `"properties":{"`+property+`":"/elsewhere",`, `INSERT INTO t VALUES (1) => !0A000
			ALTER TABLE t RESET ("`+property+`"); INSERT INTO t VALUES (1)`)
	}
	playEdited(t, create, "t", `"type":"string"`, `"type":"unknown"`, `INSERT INTO t VALUES (1, 'x') => !42804
		INSERT INTO t VALUES (1, NULL); UPDATE t SET a = 2
		TABLE t => 2|NULL`)
	playEdited(t, create, "t", `"id":1,`, `"id":0,`, `INSERT INTO t VALUES (1, 'x')
		ALTER TABLE t RENAME a TO c; ALTER TABLE t ADD a int
		SELECT c, a FROM t WHERE c = 1 => 1|NULL`)
}
