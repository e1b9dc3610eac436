package integration

import "testing"

func TestAViewKeepsItsMeaning(t *testing.T) {
	const tables = "CREATE TABLE a AS SELECT generate_series(1, 3) AS x; CREATE TABLE b AS SELECT 1 AS y, 2 AS z\n"
	playAll(t, map[string]string{
		"a CTE named as a table": tables + `CREATE SCHEMA s; SET search_path = s, public
			CREATE VIEW v AS WITH a AS (SELECT * FROM a WHERE x > 2) SELECT * FROM a
			TABLE v => 3
			ALTER TABLE a RENAME TO c
			TABLE v => 3`,
		"added columns": tables + `CREATE VIEW v AS SELECT x FROM a WHERE EXISTS (SELECT 1 FROM b WHERE y = x)
			CREATE VIEW n AS SELECT count(*) FROM a NATURAL JOIN b
			CREATE VIEW w AS SELECT *, row_to_json(b) FROM b
			CREATE VIEW p AS SELECT r FROM (a CROSS JOIN b) j (o, q, r) WHERE o = 1
			ALTER TABLE b ADD x int; ALTER TABLE a ADD k int
			SELECT * FROM v, n, w, p => 1|3|1|2|{"y":1,"z":2}|2`,
		"dropped and renamed columns": tables + `ALTER TABLE b RENAME z TO x
			CREATE VIEW v AS SELECT x FROM a WHERE x IN (SELECT x FROM b)
			ALTER TABLE b DROP x => !2BP01
			ALTER TABLE b DROP y; ALTER TABLE b RENAME x TO old; ALTER TABLE b ADD x int DEFAULT 3
			TABLE v => 2
			ALTER TABLE b DROP old CASCADE
			TABLE v => !42P01`,
		"joined columns": tables + `ALTER TABLE b ADD x int DEFAULT 2
			CREATE VIEW v AS SELECT count(y) FROM a LEFT JOIN b USING (x)
			ALTER TABLE b DROP z
			ALTER TABLE b DROP x => !2BP01
			TABLE v => 1`,
		"constants": tables + `CREATE TABLE t AS SELECT timestamptz '2024-01-01 02:00Z' AS ts, date '2024-01-02' AS d
			CREATE VIEW v AS SELECT count(*), 'a'::regclass::oid = 'public.a'::regclass::oid AS same FROM t WHERE ts >= '2024-01-01' AND d = ANY ('{01/02/2024}') AND d IN ('01/02/2024', '01/03/2024')
			SET TimeZone = 'America/New_York'; SET DateStyle = 'ISO, DMY'; SET search_path = ''
			TABLE public.v => 1|t`,
		"qualified columns": tables + `CREATE VIEW v AS SELECT max(public.a.x) FROM public.a
			CREATE VIEW w AS SELECT (SELECT public.b.y FROM (SELECT 7 AS y) b) FROM public.b
			CREATE SCHEMA s; ALTER TABLE a RENAME TO c; ALTER TABLE c SET SCHEMA s
			TABLE v => 3
			ALTER TABLE b RENAME TO d => !0A000`,
		"comments": `CREATE VIEW v AS SELECT 1 AS a; COMMENT ON VIEW v IS 'x'; COMMENT ON COLUMN v.a IS 'y'
			CREATE OR REPLACE VIEW v AS SELECT 2 AS a
			SELECT obj_description('v'::regclass), col_description('v'::regclass, 1) => x|y`,
	})
}

func TestAMaterializedViewKeepsItsMeaning(t *testing.T) {
	const tables = "CREATE TABLE a AS SELECT 1 AS i, 2 AS j; CREATE TABLE b AS SELECT 3 AS k; CREATE MATERIALIZED VIEW m AS SELECT * FROM a, b\n"
	playAll(t, map[string]string{
		"columns": tables + `ALTER TABLE a ADD n int DEFAULT 99; REFRESH MATERIALIZED VIEW m
			TABLE m => 1|2|3
			ALTER TABLE a DROP i
			REFRESH MATERIALIZED VIEW m => !42703`,
		"names": tables + `ALTER TABLE b RENAME TO c; CREATE TABLE b AS SELECT 7 AS k; CREATE TEMPORARY TABLE a (i int, j int)
			UPDATE c SET k = 4; REFRESH MATERIALIZED VIEW m
			TABLE m => 1|2|4`,
		"cascade": tables + `CREATE VIEW v AS TABLE b; CREATE MATERIALIZED VIEW n AS TABLE v WITH NO DATA
			DROP VIEW v CASCADE; ALTER TABLE a DROP j CASCADE
			SELECT count(*) FROM pg_matviews => 0`,
		"cluster": tables + `INSERT INTO b VALUES (4); COMMIT; REFRESH MATERIALIZED VIEW m; COMMIT; CLUSTER m
			SELECT state, files FROM pggateway.reflections => fresh|1
			DELETE FROM b; CLUSTER m
			SELECT count(*) FROM m => 2
			REFRESH MATERIALIZED VIEW m WITH NO DATA; CLUSTER m
			TABLE m => !55000`,
		"like": tables + `CREATE MATERIALIZED VIEW n AS SELECT i, max(j) FROM a GROUP BY 1; CREATE TABLE l (LIKE n)
			SELECT attname FROM pg_attribute WHERE attrelid = 'l'::regclass AND attnum > 0 ORDER BY attnum => i;max`,
	})
}

func TestAReflectionGivesWhatItsSourcesGive(t *testing.T) {
	const table = "CREATE TABLE t AS SELECT 1 AS i, 0.1::float8 + 0.2::float8 AS f, 'a'::bytea AS b, 'abc' AS s, date '2024-01-02' AS d FROM generate_series(1, 3000)\n"
	playAll(t, map[string]string{
		"stored text": table + `SET IntervalStyle = sql_standard; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = 0
			CREATE MATERIALIZED VIEW m AS SELECT max(make_interval(0, 0, 0, -i, -2)) AS i, ARRAY[max(d)] AS d, ARRAY[max(f)] AS f FROM t
			RESET ALL
			TABLE m => -1 days -02:00:00|{2024-01-02}|{0.30000000000000004}`,
		"output settings": table + `CREATE MATERIALIZED VIEW m AS SELECT f::text, b::text, count(*) FROM t GROUP BY 1, 2
			SET extra_float_digits = 0
			SELECT f::text, count(*) FROM t GROUP BY 1 => 0.3|3000
			RESET ALL; SET bytea_output = escape
			SELECT b::text, count(*) FROM t GROUP BY 1 => a|3000`,
		"files": table + `INSERT INTO t (i) VALUES (1)
			CREATE MATERIALIZED VIEW m AS SELECT _file AS name, count(*) FROM t GROUP BY 1
			CLUSTER t
			SELECT count(*) FROM t GROUP BY _file => 3001
			REFRESH MATERIALIZED VIEW m
			SELECT count FROM m => 3001`,
		"lengths": table + `CREATE MATERIALIZED VIEW m AS SELECT max(s::char(4)) AS a, max(s)::bpchar AS b, B'101' AS c, ARRAY[max(s)::bpchar] AS d FROM t
			TABLE m => abc |abc|101|{abc}`,
	})
	// A member with a new id is one that was dropped and added again.
	playEdited(t, `CREATE TABLE t AS SELECT ROW(1, 2) AS s FROM generate_series(1, 3000)
		CREATE MATERIALIZED VIEW m AS SELECT sum((s).f2) FROM t`, "t", `id":3,`, `id":4,`, "SELECT sum((s).f2) FROM t => NULL")
}
