CREATE TABLE l (id int PRIMARY KEY, k int, v text);
--> CREATE TABLE
CREATE TABLE r (id int NOT NULL, k bigint, w numeric(6,1));
--> CREATE TABLE
INSERT INTO l VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 2, NULL), (4, NULL, 'd'), (5, 9, 'e');
--> INSERT 0 5
INSERT INTO r VALUES (1, 2, 1.5), (2, 2, NULL), (3, NULL, 3), (4, 7, 4.5);
--> INSERT 0 4
INSERT INTO r VALUES (5, 1, 5), (6, 1, -1);
--> INSERT 0 2

-- Joins
SELECT * FROM l JOIN r USING (k);
--> k bigint | id integer | v text | id integer | w numeric(6,1)
--> 1 | 1 | a | 5 | 5.0
--> 1 | 1 | a | 6 | -1.0
--> 2 | 2 | b | 1 | 1.5
--> 2 | 2 | b | 2 | NULL
--> 2 | 3 | NULL | 1 | 1.5
--> 2 | 3 | NULL | 2 | NULL
--> SELECT 6
SELECT * FROM l FULL JOIN r USING (k);
--> k bigint | id integer | v text | id integer | w numeric(6,1)
--> 1 | 1 | a | 5 | 5.0
--> 1 | 1 | a | 6 | -1.0
--> 2 | 2 | b | 1 | 1.5
--> 2 | 2 | b | 2 | NULL
--> 2 | 3 | NULL | 1 | 1.5
--> 2 | 3 | NULL | 2 | NULL
--> 7 | NULL | NULL | 4 | 4.5
--> 9 | 5 | e | NULL | NULL
--> NULL | 4 | d | NULL | NULL
--> NULL | NULL | NULL | 3 | 3.0
--> SELECT 10
SELECT * FROM l NATURAL LEFT JOIN r;
--> id integer | k bigint | v text | w numeric(6,1)
--> 1 | 1 | a | NULL
--> 2 | 2 | b | NULL
--> 3 | 2 | NULL | NULL
--> 4 | NULL | d | NULL
--> 5 | 9 | e | NULL
--> SELECT 5
SELECT * FROM l RIGHT JOIN r ON l.k = r.k AND l.v > 'a';
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1)
--> 2 | 2 | b | 1 | 2 | 1.5
--> 2 | 2 | b | 2 | 2 | NULL
--> NULL | NULL | NULL | 3 | NULL | 3.0
--> NULL | NULL | NULL | 4 | 7 | 4.5
--> NULL | NULL | NULL | 5 | 1 | 5.0
--> NULL | NULL | NULL | 6 | 1 | -1.0
--> SELECT 6
SELECT * FROM l LEFT JOIN r ON l.k = r.k WHERE r.id IS NULL;
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1)
--> 4 | NULL | d | NULL | NULL | NULL
--> 5 | 9 | e | NULL | NULL | NULL
--> SELECT 2
SELECT * FROM l LEFT JOIN r ON l.k < r.k AND r.w > 2 WHERE coalesce(r.w, 9) > 3;
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1)
--> 1 | 1 | a | 4 | 7 | 4.5
--> 2 | 2 | b | 4 | 7 | 4.5
--> 3 | 2 | NULL | 4 | 7 | 4.5
--> 4 | NULL | d | NULL | NULL | NULL
--> 5 | 9 | e | NULL | NULL | NULL
--> SELECT 5
SELECT * FROM l JOIN r ON l.k IS NOT DISTINCT FROM r.k;
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1)
--> 1 | 1 | a | 5 | 1 | 5.0
--> 1 | 1 | a | 6 | 1 | -1.0
--> 2 | 2 | b | 1 | 2 | 1.5
--> 2 | 2 | b | 2 | 2 | NULL
--> 3 | 2 | NULL | 1 | 2 | 1.5
--> 3 | 2 | NULL | 2 | 2 | NULL
--> 4 | NULL | d | 3 | NULL | 3.0
--> SELECT 7
SELECT * FROM l, r, l m WHERE l.k = r.k AND (r.id = m.id AND m.v = 'a' OR r.id = m.id AND l.v = 'a');
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1) | id integer | k integer | v text
--> 1 | 1 | a | 5 | 1 | 5.0 | 5 | 9 | e
--> 2 | 2 | b | 1 | 2 | 1.5 | 1 | 1 | a
--> 3 | 2 | NULL | 1 | 2 | 1.5 | 1 | 1 | a
--> SELECT 3
SELECT * FROM l FULL JOIN (SELECT k, 1 one FROM r WHERE w > 1) s ON s.k = l.k FULL JOIN r ON r.id = l.id;
--> id integer | k integer | v text | k bigint | one integer | id integer | k bigint | w numeric(6,1)
--> 1 | 1 | a | 1 | 1 | 1 | 2 | 1.5
--> 2 | 2 | b | 2 | 1 | 2 | 2 | NULL
--> 3 | 2 | NULL | 2 | 1 | 3 | NULL | 3.0
--> 4 | NULL | d | NULL | NULL | 4 | 7 | 4.5
--> 5 | 9 | e | NULL | NULL | 5 | 1 | 5.0
--> NULL | NULL | NULL | 7 | 1 | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | 1 | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | 6 | 1 | -1.0
--> SELECT 8
SELECT * FROM l LEFT JOIN LATERAL (SELECT * FROM r WHERE r.k = l.k ORDER BY id DESC LIMIT 1) s ON true;
--> id integer | k integer | v text | id integer | k bigint | w numeric(6,1)
--> 1 | 1 | a | 6 | 1 | -1.0
--> 2 | 2 | b | 2 | 2 | NULL
--> 3 | 2 | NULL | 2 | 2 | NULL
--> 4 | NULL | d | NULL | NULL | NULL
--> 5 | 9 | e | NULL | NULL | NULL
--> SELECT 5
SELECT * FROM l, LATERAL (SELECT count(*), sum(w) FROM r WHERE r.k <= l.k) s, generate_series(1, l.k % 3) g;
--> id integer | k integer | v text | count bigint | sum numeric | g integer
--> 1 | 1 | a | 2 | 4.0 | 1
--> 2 | 2 | b | 4 | 5.5 | 1
--> 2 | 2 | b | 4 | 5.5 | 2
--> 3 | 2 | NULL | 4 | 5.5 | 1
--> 3 | 2 | NULL | 4 | 5.5 | 2
--> SELECT 5
SELECT l.id, r.id FROM l JOIN r ON l.k = r.k ORDER BY l.id DESC, r.id LIMIT 3 OFFSET 1;
--> id integer | id integer
--> 3 | 2
--> 2 | 1
--> 2 | 2
--> SELECT 3

-- Subqueries
SELECT id, (SELECT count(*) FROM r WHERE r.k = l.k), (SELECT max(w) FROM r WHERE r.k > l.k), EXISTS (SELECT FROM r WHERE r.k = l.k), k IN (SELECT k FROM r), k NOT IN (SELECT k FROM r WHERE r.id <> l.id), k > ALL (SELECT k FROM r WHERE w > 100), k < ANY (SELECT k FROM r), ARRAY(SELECT id FROM r WHERE r.k = l.k ORDER BY id DESC) FROM l;
--> id integer | count bigint | max numeric | exists boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | array integer[]
--> 1 | 2 | 4.5 | t | t | f | t | t | {6,5}
--> 2 | 2 | 4.5 | t | t | f | t | t | {2,1}
--> 3 | 2 | 4.5 | t | t | f | t | t | {2,1}
--> 4 | 0 | NULL | f | NULL | NULL | t | NULL | {}
--> 5 | 0 | NULL | f | NULL | NULL | t | NULL | {}
--> SELECT 5
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r);
--> id integer | k integer | v text
--> SELECT 0
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r WHERE k IS NOT NULL);
--> id integer = 5
--> k integer = 9
--> v text = e
--> SELECT 1
SELECT * FROM l WHERE (id, k) NOT IN (SELECT id, k FROM r);
--> id integer | k integer | v text
--> 1 | 1 | a
--> 5 | 9 | e
--> SELECT 2
SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND EXISTS (SELECT FROM l m WHERE m.id = r.id AND m.id <> l.id)) OR id = 2;
--> id integer | k integer | v text
--> 2 | 2 | b
--> 4 | NULL | d
--> 5 | 9 | e
--> SELECT 3
SELECT k, (SELECT sum(w) + count(l.id) FROM r WHERE r.k = l.k) FROM l GROUP BY k HAVING count(*) >= (SELECT min(id) FROM r);
--> k integer | ?column? numeric
--> 1 | 5.0
--> 2 | 3.5
--> 9 | NULL
--> NULL | NULL
--> SELECT 4
SELECT id, CASE WHEN k = 9 THEN (SELECT w FROM r WHERE r.k = l.k - 2) END, CASE WHEN k <> 2 THEN 10 / (k - 2) END, coalesce(id, 1 / (id - id)) FROM l;
--> id integer | case numeric | case integer | coalesce integer
--> 1 | NULL | -10 | 1
--> 2 | NULL | NULL | 2
--> 3 | NULL | NULL | 3
--> 4 | NULL | NULL | 4
--> 5 | 4.5 | 1 | 5
--> SELECT 5
!SELECT (SELECT id FROM r WHERE r.k = l.k) FROM l;
--> ERROR 21000
!SELECT (SELECT id, k FROM r);
--> ERROR 42601

-- Sets and common table expressions
SELECT k FROM l UNION SELECT k FROM r ORDER BY 1;
--> k bigint
--> 1
--> 2
--> 7
--> 9
--> NULL
--> SELECT 5
SELECT k FROM l INTERSECT ALL SELECT k FROM r;
--> k bigint
--> 1
--> 2
--> 2
--> NULL
--> SELECT 4
SELECT k FROM r EXCEPT ALL SELECT k FROM l;
--> k bigint
--> 1
--> 7
--> SELECT 2
(SELECT id, v FROM l ORDER BY id LIMIT 2) UNION ALL SELECT w, NULL FROM r EXCEPT SELECT 3, NULL;
--> id numeric | v text
--> -1.0 | NULL
--> 1 | a
--> 1.5 | NULL
--> 2 | b
--> 4.5 | NULL
--> 5.0 | NULL
--> NULL | NULL
--> SELECT 7
VALUES (1, 'a'), (2.5, NULL) ORDER BY 1 DESC;
--> column1 numeric | column2 text
--> 2.5 | NULL
--> 1 | a
--> SELECT 2
TABLE l;
--> id integer | k integer | v text
--> 1 | 1 | a
--> 2 | 2 | b
--> 3 | 2 | NULL
--> 4 | NULL | d
--> 5 | 9 | e
--> SELECT 5
WITH c AS (SELECT k, count(*) n FROM r GROUP BY k) SELECT * FROM c a JOIN c b ON a.n > b.n;
--> k bigint | n bigint | k bigint | n bigint
--> 1 | 2 | 7 | 1
--> 1 | 2 | NULL | 1
--> 2 | 2 | 7 | 1
--> 2 | 2 | NULL | 1
--> SELECT 4
WITH RECURSIVE f(n, a, b) AS (SELECT 1, 0::numeric, 1::numeric UNION ALL SELECT n + 1, b, a + b FROM f WHERE n < 100) SELECT max(b) FROM f;
--> max numeric = 354224848179261915075
--> SELECT 1
WITH RECURSIVE walk AS (SELECT id, k, ARRAY[id] path FROM l WHERE id = 3 UNION SELECT l.id, l.k, path || l.id FROM walk JOIN l ON l.id = walk.k AND l.id <> ALL (path)) SELECT * FROM walk;
--> id integer | k integer | path integer[]
--> 2 | 2 | {3,2}
--> 3 | 2 | {3}
--> SELECT 2
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT * FROM n LIMIT 3;
--> i integer
--> 1
--> 2
--> 3
--> SELECT 3
!SELECT id FROM l UNION SELECT v FROM l;
--> ERROR 42804
!SELECT id, k FROM l UNION SELECT 1;
--> ERROR 42601

-- Expressions
SELECT nullif(k, 2), coalesce(v, 'none'), greatest(k, 2.5, NULL), least(v, 'b'), CASE k WHEN 1 THEN 'one' WHEN 2 THEN 'two' END, k BETWEEN SYMMETRIC 5 AND 2, k IN (1, NULL), k NOT IN (1, 9), (k > 1) IS NOT TRUE, (k > 1) IS UNKNOWN, k > 1 OR v = 'd', k > 1 AND v = 'x', num_nulls(k, v) FROM l;
--> nullif integer | coalesce text | greatest numeric | least text | case text | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | num_nulls integer
--> 1 | a | 2.5 | a | one | f | t | f | t | f | f | f | 0
--> 9 | e | 9 | b | NULL | f | NULL | f | f | f | t | f | 0
--> NULL | b | 2.5 | b | two | t | NULL | t | f | f | t | f | 0
--> NULL | d | 2.5 | b | NULL | NULL | NULL | NULL | t | t | t | f | 1
--> NULL | none | 2.5 | b | two | t | NULL | t | f | f | t | NULL | 1
--> SELECT 5
SELECT count(*) FROM l TABLESAMPLE BERNOULLI (100);
--> count bigint = 5
--> SELECT 1
SELECT count(*) FROM l TABLESAMPLE SYSTEM (0) REPEATABLE (1);
--> count bigint = 0
--> SELECT 1
SELECT FROM l;
--> SELECT 5
SELECT id AS k FROM l ORDER BY k DESC LIMIT NULL OFFSET 2;
--> k integer
--> 3
--> 2
--> 1
--> SELECT 3
!SELECT idd FROM l;
--> ERROR 42703
!SELECT id FROM l, r;
--> ERROR 42702
!SELECT * FROM missing;
--> ERROR 42P01
!SELECT * FROM missing.l;
--> ERROR 42P01
!SELECT x.id FROM l;
--> ERROR 42P01
!SELECT * FROM l, l;
--> ERROR 42712
!SELECT * FROM l WHERE id;
--> ERROR 42804
!SELECT id + v FROM l;
--> ERROR 42883
!SELECT nothing(1);
--> ERROR 42883
!SELECT * FROM l LIMIT -1;
--> ERROR 2201W
!SELECT 1 +;
--> ERROR 42601
!SELECT 'é', nothing FROM l;
--> ERROR 42703

-- Views
CREATE VIEW totals (key, total) AS SELECT k, sum(w) FROM r GROUP BY k;
--> CREATE VIEW
SELECT * FROM l JOIN totals ON key = k WHERE total > 2;
--> id integer = 1
--> k integer = 1
--> v text = a
--> key bigint = 1
--> total numeric = 4.0
--> SELECT 1
!CREATE VIEW totals AS SELECT 1;
--> ERROR 42P07
DROP VIEW totals;
--> DROP VIEW
!INSERT INTO r VALUES (NULL, 1, 1);
--> ERROR 23502

-- A set-returning call that no key uses runs after DISTINCT ON has picked its rows, if there is an ORDER BY.
CREATE TABLE visits (visitor int, seq int, tags text[]);
--> CREATE TABLE
INSERT INTO visits VALUES (1, 1, '{a}'), (1, 2, '{b,c}'), (2, 1, '{d,e}'), (2, 2, '{}');
--> INSERT 0 4
SELECT * FROM (SELECT DISTINCT ON (visitor) visitor, unnest(tags) FROM visits ORDER BY visitor, seq DESC) s ORDER BY 1, 2;
--> visitor integer | unnest text
--> 1 | b
--> 1 | c
--> SELECT 2
SELECT * FROM (SELECT DISTINCT ON (seq % 2) generate_series(1, count(*)) FROM visits GROUP BY seq ORDER BY seq % 2, max(visitor)) s ORDER BY 1;
--> generate_series bigint
--> 1
--> 1
--> 2
--> 2
--> SELECT 4
SELECT DISTINCT ON (visitor) visitor, unnest(tags) AS tag FROM visits ORDER BY visitor, tag DESC;
--> visitor integer | tag text
--> 1 | c
--> 2 | e
--> SELECT 2
SELECT count(*) FROM (SELECT DISTINCT ON (visitor) unnest(tags) FROM visits) s;
--> count bigint = 2
--> SELECT 1

-- Names and whole rows.
SELECT (SELECT * FROM (SELECT 1 AS total) s), (SELECT * FROM (SELECT 2 AS other) s)::text, pg_typeof('a'), pg_typeof(NULL);
--> total integer = 1
--> other text = 2
--> pg_typeof regtype = unknown
--> pg_typeof regtype = unknown
--> SELECT 1
SELECT to_jsonb(v), (v).who, (v).* FROM visits v (who, nth) ORDER BY 2, 4;
--> to_jsonb jsonb | who integer | who integer | nth integer | tags text[]
--> {"seq": 1, "tags": ["a"], "visitor": 1} | 1 | 1 | 1 | {a}
--> {"seq": 2, "tags": ["b", "c"], "visitor": 1} | 1 | 1 | 2 | {b,c}
--> {"seq": 1, "tags": ["d", "e"], "visitor": 2} | 2 | 2 | 1 | {d,e}
--> {"seq": 2, "tags": [], "visitor": 2} | 2 | 2 | 2 | {}
--> SELECT 4
SELECT to_jsonb(s) FROM (SELECT 1 AS a) s (renamed);
--> to_jsonb jsonb = {"renamed": 1}
--> SELECT 1
SELECT ROW() IS NULL, ROW() IS NOT NULL;
--> ?column? boolean = t
--> ?column? boolean = t
--> SELECT 1
!SELECT * FROM (SELECT 1 INTO nowhere) s;
--> ERROR 42601
!SELECT 1 UNION SELECT 2 INTO nowhere;
--> ERROR 42601

-- A recursive query may read itself only in its second term.
!WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 3), b AS (SELECT n FROM a) SELECT n FROM a;
--> ERROR 0A000
!WITH RECURSIVE a(n) AS (SELECT 5 UNION SELECT 6 ORDER BY (SELECT max(n) FROM a)) SELECT n FROM a;
--> ERROR 0A000
!WITH RECURSIVE a(n) AS (SELECT 5 UNION ALL SELECT 6 LIMIT (SELECT max(n) FROM a)) SELECT n FROM a;
--> ERROR 0A000

-- An infinite offset from an infinite key.
SELECT k, count(*) OVER (ORDER BY k RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' FOLLOWING),
  count(*) OVER (ORDER BY k DESC RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING),
  count(*) OVER (ORDER BY k::numeric RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING)
FROM unnest('{-Infinity,1,Infinity,NaN}'::float8[]) k ORDER BY 1;
--> k double precision | count bigint | count bigint | count bigint
--> -Infinity | 3 | 3 | 3
--> 1 | 3 | 1 | 1
--> Infinity | 3 | 1 | 1
--> NaN | 1 | 1 | 1
--> SELECT 4
SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN interval 'infinity' PRECEDING AND interval 'infinity' PRECEDING)
FROM unnest('{-infinity,2020-01-01,infinity}'::timestamp[]) t ORDER BY 1;
--> t timestamp without time zone | count bigint
--> -infinity | 1
--> 2020-01-01 00:00:00 | 1
--> infinity | 3
--> SELECT 3

-- A CTE that reads nothing from outside is computed once, however often the query around it runs.
SELECT count(DISTINCT (WITH m AS MATERIALIZED (SELECT random() AS x) SELECT x FROM m WHERE g > 0)) FROM generate_series(1, 5) g;
--> count bigint = 1
--> SELECT 1
SELECT count(DISTINCT x) FROM generate_series(1, 5) g, LATERAL (WITH m AS (SELECT random() AS x), n AS MATERIALIZED (TABLE m) SELECT x FROM n LIMIT g) l;
--> count bigint = 1
--> SELECT 1
SELECT count(DISTINCT x) FROM generate_series(1, 5) g, LATERAL (WITH m AS (SELECT random() + g AS x), n AS MATERIALIZED (TABLE m) SELECT x FROM n LIMIT g) l;
--> count bigint = 5
--> SELECT 1
WITH RECURSIVE r (i, x) AS (SELECT 0, NULL::float8 UNION ALL
  SELECT i + 1, once.x FROM r, (WITH m AS (SELECT random() AS x) TABLE m) once WHERE i < 4) SELECT count(x), count(DISTINCT x) FROM r;
--> count bigint = 4
--> count bigint = 1
--> SELECT 1
WITH RECURSIVE r (i, x) AS (SELECT 0, NULL::float8 UNION ALL
  (WITH m AS (SELECT i, random() AS x FROM r) SELECT i + 1, x FROM m WHERE i < 4)) SELECT count(x), count(DISTINCT x) FROM r;
--> count bigint = 4
--> count bigint = 4
--> SELECT 1
