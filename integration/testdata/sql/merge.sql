CREATE TABLE stock (id int, name text NOT NULL DEFAULT 'new', amount numeric(8,2) DEFAULT 0, tags jsonb, code char(3));
--> CREATE TABLE
CREATE TABLE moves (id bigint, delta int, op text);
--> CREATE TABLE
INSERT INTO stock VALUES (1, 'bolt', 10, '{"b": 1, "a": 2}', 'x'), (2, 'nut', 20, NULL, 'yy'), (3, 'pin', 30, '[]', NULL), (NULL, 'none', 0, NULL, NULL);
--> INSERT 0 4
INSERT INTO moves VALUES (1, 5, 'U'), (2, 0, 'D'), (4, 7, 'I'), (5, 0, 'X'), (NULL, 1, 'I');
--> INSERT 0 5
MERGE INTO stock s USING moves m ON s.id = m.id
WHEN MATCHED AND m.op = 'D' THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = amount + delta
WHEN NOT MATCHED AND op = 'X' THEN DO NOTHING
WHEN NOT MATCHED THEN INSERT (id, amount, tags) VALUES (m.id, 70 / delta, '{"new": true}')
RETURNING merge_action(), *;
--> merge_action text | id bigint | delta integer | op text | id integer | name text | amount numeric(8,2) | tags jsonb | code character(3)
--> DELETE | 2 | 0 | D | 2 | nut | 20.00 | NULL | "yy "
--> INSERT | 4 | 7 | I | 4 | new | 10.00 | {"new": true} | NULL
--> INSERT | NULL | 1 | I | NULL | new | 70.00 | {"new": true} | NULL
--> UPDATE | 1 | 5 | U | 1 | bolt | 15.00 | {"a": 2, "b": 1} | "x  "
--> MERGE 4
SELECT * FROM stock;
--> id integer | name text | amount numeric(8,2) | tags jsonb | code character(3)
--> 1 | bolt | 15.00 | {"a": 2, "b": 1} | "x  "
--> 3 | pin | 30.00 | [] | NULL
--> 4 | new | 10.00 | {"new": true} | NULL
--> NULL | new | 70.00 | {"new": true} | NULL
--> NULL | none | 0.00 | NULL | NULL
--> SELECT 5

-- Each clause assigns its own columns, and sees only the rows that exist for it.
MERGE INTO stock USING (VALUES (1, 'a'), (4, 'b'), (9, 'c')) AS v (k, label) ON id = k
WHEN MATCHED AND label = 'a' THEN UPDATE SET (name, code) = (label, 'abc')
WHEN MATCHED THEN UPDATE SET tags = to_jsonb(label), amount = DEFAULT
WHEN NOT MATCHED BY SOURCE AND id IS NULL THEN DELETE
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET name = upper(name)
WHEN NOT MATCHED BY TARGET THEN INSERT OVERRIDING SYSTEM VALUE VALUES (k, DEFAULT, 1.005)
RETURNING lower(merge_action()) AS did, v::text, k, stock.*, (SELECT merge_action() || count(*) FROM stock) AS before;
--> did text | v text | k integer | id integer | name text | amount numeric(8,2) | tags jsonb | code character(3) | before text
--> delete | NULL | NULL | NULL | new | 70.00 | {"new": true} | NULL | DELETE5
--> delete | NULL | NULL | NULL | none | 0.00 | NULL | NULL | DELETE5
--> insert | (9,c) | 9 | 9 | new | 1.01 | NULL | NULL | INSERT5
--> update | (1,a) | 1 | 1 | a | 15.00 | {"a": 2, "b": 1} | abc | UPDATE5
--> update | (4,b) | 4 | 4 | new | 0.00 | "\"b\"" | NULL | UPDATE5
--> update | NULL | NULL | 3 | PIN | 30.00 | [] | NULL | UPDATE5
--> MERGE 6
SELECT * FROM stock;
--> id integer | name text | amount numeric(8,2) | tags jsonb | code character(3)
--> 1 | a | 15.00 | {"a": 2, "b": 1} | abc
--> 3 | PIN | 30.00 | [] | NULL
--> 4 | new | 0.00 | "\"b\"" | NULL
--> 9 | new | 1.01 | NULL | NULL
--> SELECT 4
MERGE INTO stock USING (SELECT 1 AS k) v ON id = k WHEN NOT MATCHED BY SOURCE AND id > 5 THEN DELETE RETURNING k, id;
--> k integer = NULL
--> id integer = 9
--> MERGE 1
MERGE INTO stock USING (SELECT WHERE false) v ON true WHEN NOT MATCHED BY SOURCE AND id = 3 THEN UPDATE SET amount = -amount;
--> MERGE 1
MERGE INTO stock USING (SELECT) v ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES RETURNING stock.*;
--> id integer = NULL
--> name text = new
--> amount numeric(8,2) = 0.00
--> tags jsonb = NULL
--> code character(3) = NULL
--> MERGE 1
MERGE INTO stock USING moves ON stock.id = moves.id WHEN MATCHED THEN DO NOTHING RETURNING merge_action(), stock.id;
--> merge_action text | id integer
--> MERGE 0
MERGE INTO stock USING (SELECT 20, 'row') v ON false WHEN NOT MATCHED THEN INSERT VALUES (v.*) RETURNING id, name;
--> id integer = 20
--> name text = row
--> MERGE 1
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
--> ERROR 42P01
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = delta;
--> ERROR 42703
!MERGE INTO stock s USING (SELECT s.id) m ON true WHEN MATCHED THEN DELETE;
--> ERROR 42P01
!MERGE INTO stock USING stock ON true WHEN MATCHED THEN DELETE;
--> ERROR 42712
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN MATCHED THEN DELETE WHEN MATCHED AND delta > 0 THEN DO NOTHING;
--> ERROR 42601
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN MATCHED AND count(*) > 0 THEN DELETE;
--> ERROR 42803
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN MATCHED AND delta THEN DELETE;
--> ERROR 42804
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN MATCHED THEN UPDATE SET name = NULL;
--> ERROR 23502
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN MATCHED THEN UPDATE SET id = 1, id = 2;
--> ERROR 42601
!MERGE INTO stock s USING moves m ON s.id = m.id WHEN NOT MATCHED THEN INSERT (id, name) VALUES (1);
--> ERROR 42601
!WITH RECURSIVE r AS (SELECT 1 AS k) MERGE INTO stock USING r ON id = k WHEN MATCHED THEN DELETE;
--> ERROR 42601

-- A row may match twice, as long as it is changed once.
!MERGE INTO stock USING (VALUES (1), (1)) v (k) ON id = k WHEN MATCHED THEN UPDATE SET amount = 1;
--> ERROR 21000
!MERGE INTO stock USING (VALUES (1, 1), (1, 2)) v (k, n) ON id = k WHEN MATCHED AND n = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET amount = 1;
--> ERROR 21000
MERGE INTO stock USING (VALUES (1, 1), (1, 2), (30, 1), (30, 1)) v (k, n) ON id = k
WHEN MATCHED AND n = 2 THEN UPDATE SET amount = n WHEN NOT MATCHED THEN INSERT (id) VALUES (k);
--> MERGE 3

-- WITH, a join as the source, subqueries everywhere, and the target as its own source.
WITH big AS (SELECT id, sum(delta) AS total FROM moves GROUP BY id)
MERGE INTO stock s USING big JOIN moves USING (id) ON s.id = big.id AND s.id IN (SELECT id FROM stock WHERE amount >= 0)
WHEN MATCHED AND EXISTS (SELECT FROM moves WHERE id = s.id AND delta > 5) THEN UPDATE SET amount = (SELECT 100 / delta FROM moves WHERE id = s.id)
WHEN MATCHED THEN UPDATE SET (name, amount) = (SELECT op, total)
WHEN NOT MATCHED AND total > 0 THEN INSERT (id, amount) VALUES ((SELECT max(id) + 1 FROM stock), (SELECT 10 / total))
RETURNING *;
--> id bigint | total bigint | delta integer | op text | id integer | name text | amount numeric(8,2) | tags jsonb | code character(3)
--> 1 | 5 | 5 | U | 1 | U | 5.00 | {"a": 2, "b": 1} | abc
--> 4 | 7 | 7 | I | 4 | new | 14.00 | "\"b\"" | NULL
--> MERGE 2
MERGE INTO stock a USING stock b ON a.id = b.id + 1 WHEN MATCHED AND b.id < 30 THEN UPDATE SET name = b.name || '+';
--> MERGE 1
SELECT * FROM stock;
--> id integer | name text | amount numeric(8,2) | tags jsonb | code character(3)
--> 1 | U | 5.00 | {"a": 2, "b": 1} | abc
--> 20 | row | 0.00 | NULL | NULL
--> 3 | PIN | -30.00 | [] | NULL
--> 30 | new | 0.00 | NULL | NULL
--> 30 | new | 0.00 | NULL | NULL
--> 4 | PIN+ | 14.00 | "\"b\"" | NULL
--> NULL | new | 0.00 | NULL | NULL
--> SELECT 7

-- Constraints are checked, and foreign keys followed, clause by clause.
CREATE TABLE owners (id int PRIMARY KEY, age int CHECK (age >= 0));
--> CREATE TABLE
CREATE TABLE pets (owner int REFERENCES owners ON DELETE CASCADE ON UPDATE CASCADE, name text);
--> CREATE TABLE
INSERT INTO owners VALUES (1, 10), (2, 20), (3, 30);
--> INSERT 0 3
INSERT INTO pets VALUES (1, 'a'), (2, 'b'), (3, 'c');
--> INSERT 0 3
MERGE INTO owners USING (VALUES (1), (2), (3), (4)) v (k) ON id = k
WHEN MATCHED AND k = 1 THEN DELETE WHEN MATCHED AND k = 2 THEN UPDATE SET id = 12 WHEN MATCHED THEN UPDATE SET age = 31
WHEN NOT MATCHED THEN INSERT VALUES (k, 40);
--> MERGE 4
SELECT * FROM owners FULL JOIN pets ON owner = id;
--> id integer | age integer | owner integer | name text
--> 12 | 20 | 12 | b
--> 3 | 31 | 3 | c
--> 4 | 40 | NULL | NULL
--> SELECT 3
!MERGE INTO owners USING (VALUES (7), (7)) v (k) ON id = k WHEN NOT MATCHED THEN INSERT VALUES (k, 1);
--> ERROR 23505
!MERGE INTO owners USING (VALUES (3)) v (k) ON id = k WHEN MATCHED THEN UPDATE SET age = -1;
--> ERROR 23514
!MERGE INTO pets USING (VALUES (99)) v (k) ON owner = k WHEN NOT MATCHED THEN INSERT VALUES (k);
--> ERROR 23503

-- Many batches, in a transaction, on a temporary table.
CREATE TEMP TABLE counters AS SELECT i AS k, 0 AS n FROM generate_series(1, 3000) i;
--> SELECT 3000
CREATE TABLE lasting AS SELECT * FROM counters;
--> SELECT 3000
BEGIN;
--> BEGIN
MERGE INTO counters USING generate_series(2000, 4000, 2) g ON k = g
WHEN MATCHED AND g % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = g WHEN NOT MATCHED THEN INSERT VALUES (g, -1) RETURNING merge_action(), k, n;
--> merge_action text | k integer | n integer
--> DELETE | 2004 | 0
--> DELETE | 2010 | 0
--> DELETE | 2016 | 0
--> DELETE | 2022 | 0
--> DELETE | 2028 | 0
--> DELETE | 2034 | 0
--> DELETE | 2040 | 0
--> DELETE | 2046 | 0
--> DELETE | 2052 | 0
--> DELETE | 2058 | 0
--> DELETE | 2064 | 0
--> DELETE | 2070 | 0
--> DELETE | 2076 | 0
--> DELETE | 2082 | 0
--> DELETE | 2088 | 0
--> DELETE | 2094 | 0
--> DELETE | 2100 | 0
--> DELETE | 2106 | 0
--> DELETE | 2112 | 0
--> DELETE | 2118 | 0
--> DELETE | 2124 | 0
--> DELETE | 2130 | 0
--> DELETE | 2136 | 0
--> DELETE | 2142 | 0
--> DELETE | 2148 | 0
--> DELETE | 2154 | 0
--> DELETE | 2160 | 0
--> DELETE | 2166 | 0
--> DELETE | 2172 | 0
--> DELETE | 2178 | 0
--> and 971 more, with the hash e719ebc1d3d156b33b25bc8f
--> MERGE 1001
MERGE INTO lasting l USING counters c ON l.k = c.k
WHEN MATCHED AND l.n <> c.n THEN UPDATE SET n = c.n WHEN NOT MATCHED THEN INSERT VALUES (c.*) WHEN NOT MATCHED BY SOURCE THEN DELETE;
--> MERGE 1001
MERGE INTO lasting l USING counters c ON l.k = c.k WHEN MATCHED AND c.n = -1 THEN UPDATE SET n = -2;
--> MERGE 500
COMMIT;
--> COMMIT
SELECT count(*), sum(k), sum(n) FROM lasting;
--> count bigint = 3333
--> sum bigint = 5834166
--> sum bigint = 833666
--> SELECT 1
