CREATE TABLE e AS SELECT i AS id, nullif(i * 7 % 150, 0) AS u, nullif(i % 9, 0) AS k, nullif(i * i % 31, 4) AS ts, 's' || i * i % 23 AS s, (i % 4)::numeric / 2 AS n FROM generate_series(1, 900) i;
--> SELECT 900
CREATE TABLE p AS SELECT i AS id, nullif(i * 3 % 40, 0) AS a, 's' || i % 30 AS s, i % 3 AS z FROM generate_series(1, 60) i;
--> SELECT 60

-- Joins on an OR of equalities
SELECT count(*), count(p.id), sum(e.id * p.id) FROM e LEFT JOIN p ON e.u = p.a OR e.s = p.s AND p.z = 1;
--> count bigint = 1411
--> count bigint = 978
--> sum bigint = 11360822
--> SELECT 1
SELECT count(*), count(e.id), sum(e.id * p.id) FROM e RIGHT JOIN p ON p.id IN (e.k, e.ts, e.k + 1);
--> count bigint = 2393
--> count bigint = 2350
--> sum bigint = 8197117
--> SELECT 1
SELECT count(*), count(e.id), count(p.id) FROM e FULL JOIN p ON e.id % 2 = p.z AND (e.u = p.a OR e.ts = p.id);
--> count bigint = 969
--> count bigint = 933
--> count bigint = 415
--> SELECT 1
SELECT count(*), count(p.id) FROM e LEFT JOIN p ON e.u = p.a OR p.a IS NULL AND e.k = 2 OR e.u IS NULL;
--> count bigint = 1400
--> count bigint = 814
--> SELECT 1
SELECT count(*) FROM e WHERE NOT EXISTS (SELECT FROM (SELECT * FROM p ORDER BY id LIMIT 50) p WHERE e.u = p.a OR e.id = p.id);
--> count bigint = 633
--> SELECT 1
SELECT count(*), count(p.id) FROM e LEFT JOIN p ON e.u = p.a OR p.z <> 0 AND e.ts = 12 / p.z;
--> count bigint = 1020
--> count bigint = 354
--> SELECT 1
SELECT count(*), count(p.id) FROM e LEFT JOIN p ON e.u = p.a OR e.ts <> 0 AND 30 / e.ts = p.id;
--> count bigint = 1224
--> count bigint = 1161
--> SELECT 1
!SELECT (SELECT p.id FROM p WHERE e.u = p.a OR e.k = p.id) FROM e;
--> ERROR 21000

-- Several DISTINCT aggregates
SELECT k, count(DISTINCT u), count(DISTINCT s), sum(DISTINCT ts), count(DISTINCT k), avg(id), count(*) FROM e GROUP BY k;
--> k integer | count bigint | count bigint | sum bigint | count bigint | avg numeric | count bigint
--> 1 | 50 | 12 | 182 | 1 | 446.5000000000000000 | 100
--> 2 | 50 | 12 | 182 | 1 | 447.5000000000000000 | 100
--> 3 | 49 | 12 | 182 | 1 | 448.5000000000000000 | 100
--> 4 | 50 | 12 | 182 | 1 | 449.5000000000000000 | 100
--> 5 | 50 | 12 | 182 | 1 | 450.5000000000000000 | 100
--> 6 | 49 | 12 | 182 | 1 | 451.5000000000000000 | 100
--> 7 | 50 | 12 | 182 | 1 | 452.5000000000000000 | 100
--> 8 | 50 | 12 | 182 | 1 | 453.5000000000000000 | 100
--> NULL | 49 | 12 | 182 | 0 | 454.5000000000000000 | 100
--> SELECT 9
SELECT count(DISTINCT u), count(DISTINCT id), count(*), max(s) FROM e WHERE id % 1000 = 999;
--> count bigint = 0
--> count bigint = 0
--> count bigint = 0
--> max text = NULL
--> SELECT 1
SELECT k, count(DISTINCT u) FILTER (WHERE ts < 9), count(DISTINCT u) FILTER (WHERE id < 4) FROM e GROUP BY k;
--> k integer | count bigint | count bigint
--> 1 | 25 | 1
--> 2 | 23 | 1
--> 3 | 24 | 1
--> 4 | 24 | 0
--> 5 | 25 | 0
--> 6 | 23 | 0
--> 7 | 25 | 0
--> 8 | 25 | 0
--> NULL | 24 | 0
--> SELECT 9
SELECT count(DISTINCT 60 / ts) FILTER (WHERE ts <> 0), count(DISTINCT u), count(DISTINCT u) FILTER (WHERE k = 1) FROM e;
--> count bigint = 9
--> count bigint = 149
--> count bigint = 50
--> SELECT 1

-- The first row of each key
SELECT DISTINCT ON (k) k, id, ts, s FROM e ORDER BY k, ts DESC, id;
--> k integer | id integer | ts integer | s text
--> 1 | 64 | NULL | s2
--> 2 | 2 | NULL | s4
--> 3 | 219 | NULL | s6
--> 4 | 157 | NULL | s16
--> 5 | 95 | NULL | s9
--> 6 | 33 | NULL | s8
--> 7 | 250 | NULL | s9
--> 8 | 188 | NULL | s16
--> NULL | 126 | NULL | s6
--> SELECT 9
SELECT DISTINCT ON (k % 3, id % 2) id, s FROM e ORDER BY k % 3, id % 2, s DESC, ts NULLS FIRST, id DESC;
--> id integer | s text
--> 618 | s9
--> 411 | s9
--> 808 | s9
--> 463 | s9
--> 434 | s9
--> 95 | s9
--> 900 | s9
--> 279 | s9
--> SELECT 8
SELECT * FROM (SELECT k, id, row_number() OVER (PARTITION BY k ORDER BY ts DESC NULLS LAST, id DESC) AS place FROM e) r WHERE place <= 1;
--> k integer | id integer | place bigint
--> 1 | 640 | 1
--> 2 | 857 | 1
--> 3 | 795 | 1
--> 4 | 733 | 1
--> 5 | 671 | 1
--> 6 | 888 | 1
--> 7 | 826 | 1
--> 8 | 764 | 1
--> NULL | 702 | 1
--> SELECT 9
SELECT DISTINCT ON (v) v, id FROM (VALUES (1.0, 1), (1.00, 2), (2.50, 4), (2.5, 3)) t (v, id) ORDER BY v, id DESC;
--> v numeric | id integer
--> 1.00 | 2
--> 2.50 | 4
--> SELECT 2
SELECT count(*), count(u) FROM (SELECT DISTINCT ON (u) u FROM e) r;
--> count bigint = 150
--> count bigint = 149
--> SELECT 1
SELECT DISTINCT ON (k) k, id FROM (SELECT * FROM e ORDER BY k, id DESC) r;
--> k integer | id integer
--> 1 | 892
--> 2 | 893
--> 3 | 894
--> 4 | 895
--> 5 | 896
--> 6 | 897
--> 7 | 898
--> 8 | 899
--> NULL | 900
--> SELECT 9

-- Windows over whole partitions
SELECT k, total, everyone, count(*) FROM (SELECT k, sum(u) OVER (PARTITION BY k) AS total, count(*) OVER () AS everyone FROM e) w GROUP BY 1, 2, 3;
--> k integer | total bigint | everyone bigint | count bigint
--> 1 | 7450 | 900 | 100
--> 2 | 7550 | 900 | 100
--> 3 | 7350 | 900 | 100
--> 4 | 7450 | 900 | 100
--> 5 | 7550 | 900 | 100
--> 6 | 7350 | 900 | 100
--> 7 | 7450 | 900 | 100
--> 8 | 7550 | 900 | 100
--> NULL | 7350 | 900 | 100
--> SELECT 9
SELECT count(*) FROM (SELECT u, avg(u) FILTER (WHERE id > 9) OVER (PARTITION BY k, n) AS mean FROM e) w WHERE u > mean;
--> count bigint = 432
--> SELECT 1
SELECT sum(m) FROM (SELECT max(u) OVER (PARTITION BY s ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS m FROM e) w;
--> sum bigint = 133237
--> SELECT 1
SELECT sum(c) FROM (SELECT count(*) OVER (PARTITION BY k ROWS UNBOUNDED PRECEDING) AS c FROM e) w;
--> sum numeric = 45450
--> SELECT 1
SELECT id, sum(u) OVER () FROM e WHERE id % 1000 = 999;
--> id integer | sum bigint
--> SELECT 0

-- mode
SELECT k, mode() WITHIN GROUP (ORDER BY s), mode() WITHIN GROUP (ORDER BY u DESC), mode() WITHIN GROUP (ORDER BY ts) FILTER (WHERE id < 5) FROM e GROUP BY k;
--> k integer | mode text | mode integer | mode integer
--> 1 | s12 | 148 | 1
--> 2 | s1 | 149 | NULL
--> 3 | s3 | 147 | 9
--> 4 | s1 | 148 | 16
--> 5 | s12 | 149 | NULL
--> 6 | s1 | 147 | NULL
--> 7 | s3 | 148 | NULL
--> 8 | s3 | 149 | NULL
--> NULL | s1 | 147 | NULL
--> SELECT 9
SELECT mode() WITHIN GROUP (ORDER BY u), mode() WITHIN GROUP (ORDER BY s) FILTER (WHERE id < 0) FROM e WHERE u IS NULL;
--> mode integer = NULL
--> mode text = NULL
--> SELECT 1
