CREATE TABLE h AS SELECT i AS id, nullif(i * 7 % 150, 0) AS v, i % 9 AS k, date '2024-01-01' + i % 30 AS d, (i % 20)::varchar AS s FROM generate_series(1, 300) i;
CREATE VIEW g (k, n, f, ts, s) AS VALUES (1, 2::numeric, 3::float8, timestamp '2024-01-02', '1'), (2, 2.5, 'NaN', '2024-01-03 10:00', '01'), (NULL, 'NaN', '-0', 'infinity', NULL), (5, 1e30, 1e30, NULL, '7'), (77, 4.00, 1.5, '2024-01-05', '7');

-- Join filters through shared rows and widening casts
SELECT r.*, g.n FROM (SELECT k, d, 100 / count(*) FROM h GROUP BY ROLLUP (k, d)) r JOIN g USING (k) WHERE g.k > 2;
SELECT r.* FROM (SELECT k, d, 100 / count(*) FROM h GROUP BY CUBE (k, d)) r JOIN g USING (k) WHERE g.k = 77;
SELECT r.* FROM (SELECT k, count(*) FROM h GROUP BY ROLLUP (k)) r JOIN g ON r.k IS NOT DISTINCT FROM g.k;
WITH c AS (SELECT k, v, count(*) n FROM h GROUP BY 1, 2) SELECT a.k, count(*) FROM c a JOIN c b ON a.k = b.k JOIN g ON g.k = a.k GROUP BY 1;
WITH c AS (SELECT k, v, count(*) n FROM h GROUP BY 1, 2) SELECT a.k, count(*), (SELECT sum(n) FROM c) FROM c a JOIN g ON g.k = a.k GROUP BY 1;
WITH c AS (SELECT k, v, count(*) n FROM h GROUP BY 1, 2) SELECT u.k, count(*) FROM (SELECT k FROM c UNION ALL SELECT v FROM c) u JOIN g USING (k) GROUP BY 1;
SELECT id, g.n FROM h JOIN g ON h.k = g.n;
SELECT id, g.k FROM h JOIN g ON h.k = g.k::numeric;
SELECT id, g.f FROM h JOIN g ON h.k = g.f;
SELECT id, g.ts FROM h JOIN g ON h.d = g.ts;
SELECT id, g.s FROM h RIGHT JOIN g ON h.s = g.s;

-- A choice of equalities
SELECT a.id, b.id FROM h a JOIN h b ON b.id = a.v OR b.v = a.id OR b.id = a.id AND a.k = 1;
SELECT id FROM h a WHERE EXISTS (SELECT FROM h b WHERE b.id = a.v + 200 OR b.v = a.id AND b.k > a.k);
SELECT id FROM h a WHERE NOT EXISTS (SELECT FROM h b WHERE b.id = a.v + 200 OR b.v = a.id);
SELECT id, v > ANY (SELECT v FROM h b WHERE b.id = a.id + 1 OR b.k = a.id), (SELECT count(*) FROM h b WHERE a.v IN (b.id, b.v)) FROM h a;

-- ANY and ALL
SELECT id, v >= ALL (SELECT v FROM h), v >= ALL (SELECT v FROM h WHERE v > 0), v > ALL (SELECT v FROM h WHERE id < 0), v < ANY (SELECT v FROM h), v > ANY (SELECT v FROM h WHERE v IS NULL) FROM h;
SELECT id, k = ALL (SELECT k FROM h WHERE k = 3), k <> ANY (SELECT k FROM g WHERE k IS NULL OR k = 1), s <= ALL (SELECT s FROM g WHERE k > 0), v < ANY (SELECT f FROM g) FROM h;
SELECT id FROM h WHERE v > ANY (SELECT k FROM g WHERE k > 9) AND NOT EXISTS (SELECT FROM g WHERE g.ts < h.d);

-- A limit below the joins that keep every row
SELECT id, (SELECT count(*) FROM h b WHERE b.v < a.v) FROM h a ORDER BY id LIMIT 10;
SELECT id, EXISTS (SELECT FROM g WHERE g.k = a.k), (SELECT max(n) FROM g) FROM h a ORDER BY -v, id LIMIT 4 OFFSET 3;
SELECT a.k, g.s FROM h a LEFT JOIN g ON a.s = g.s AND a.k > 20 ORDER BY a.k DESC FETCH FIRST 2 ROWS WITH TIES;
SELECT a.id FROM h a LEFT JOIN g ON a.s = g.s ORDER BY a.id LIMIT 3 OFFSET 6;
SELECT count(*) FROM (SELECT (SELECT count(*) FROM h b WHERE b.v < a.v) FROM h a LIMIT 7) q;

-- Conditions through windows and outer joins
SELECT k, (SELECT id FROM h WHERE h.k = g.k ORDER BY d DESC, id LIMIT 1) FROM g;
SELECT * FROM (SELECT id, id / 10 AS p, sum(v) OVER (PARTITION BY id / 10) FROM h) q WHERE p = 3 AND id > 33;
SELECT k, id, n FROM h FULL JOIN g USING (k) WHERE k IN (5, 77, 8) OR k IS NULL;
SELECT k, id, n FROM h FULL JOIN g USING (k) FULL JOIN (VALUES (5::bigint), (99)) z(k) USING (k) WHERE k > 7 AND (k = 8 OR id IS NULL);
SELECT h.id, g.k, z.k FROM h FULL JOIN g ON h.id = g.k + 250 JOIN g z ON z.k = g.k;
SELECT h.id, g.k, z.k FROM h FULL JOIN g ON h.id = g.k + 250 JOIN g z ON z.k = coalesce(g.k, 1);
