CREATE TABLE visits (id int, guest int, at timestamptz, spent int);
--> CREATE TABLE
INSERT INTO visits VALUES (1, 1, '2009-10-30 12:00Z', 5), (2, 2, '2009-10-30 13:00Z', 0), (3, 3, '2009-10-30 14:00Z', 2);
--> INSERT 0 3
INSERT INTO visits VALUES (4, 1, '2009-10-31 12:00Z', 0), (5, 4, '2009-10-31 13:00Z', 7);
--> INSERT 0 2
INSERT INTO visits VALUES (6, 2, '2009-11-01 02:29Z', 1), (7, 5, '2009-11-01 02:30:30Z', 3), (8, 5, '2009-11-01 02:45Z', 4);
--> INSERT 0 3
INSERT INTO visits VALUES (9, 1, '2009-11-02 12:00Z', 6), (10, 6, '2009-11-03 12:00Z', 8);
--> INSERT 0 2
INSERT INTO visits VALUES (11, 3, NULL, 9), (12, 7, NULL, 1);
--> INSERT 0 2
SET TimeZone = 'America/St_Johns';
--> SET

-- The clocks went back at one minute past midnight, so the latest date of a file need not be that of its last instant
SELECT id FROM visits WHERE at::date = '2009-11-01';
--> id integer = 7
--> SELECT 1
SELECT id FROM visits WHERE extract(month FROM at) = 11 ORDER BY id;
--> id integer
--> 7
--> 9
--> 10
--> SELECT 3
SELECT to_char(at, 'YYYY-MM-DD'), count(*) FROM visits WHERE id < 9 GROUP BY 1 ORDER BY 1 DESC LIMIT 1;
--> to_char text = 2009-11-01
--> count bigint = 1
--> SELECT 1
SELECT id FROM visits WHERE date_trunc('day', at) = (SELECT max(date_trunc('day', at)) FROM visits WHERE id < 9);
--> id integer = 7
--> SELECT 1

-- A group with a NULL sorts first only if it has no other value
SELECT guest, max(at) FROM visits GROUP BY 1 ORDER BY 2 DESC LIMIT 2;
--> guest integer | max timestamp with time zone
--> 7 | NULL
--> 6 | 2009-11-03 08:30:00-03:30
--> SELECT 2
SELECT guest, max(at) FROM visits GROUP BY 1 ORDER BY 2 DESC NULLS LAST LIMIT 2;
--> guest integer | max timestamp with time zone
--> 6 | 2009-11-03 08:30:00-03:30
--> 1 | 2009-11-02 08:30:00-03:30
--> SELECT 2
SELECT guest, min(at) FROM visits GROUP BY 1 ORDER BY 2 NULLS FIRST LIMIT 2;
--> guest integer | min timestamp with time zone
--> 7 | NULL
--> 1 | 2009-10-30 09:30:00-02:30
--> SELECT 2

-- Listed keys with too few rows, or none
SELECT k, id FROM unnest(ARRAY[1, 4, 99]) k LEFT JOIN LATERAL (SELECT id FROM visits WHERE guest = k ORDER BY at DESC LIMIT 2) v ON true ORDER BY 1, 2;
--> k integer | id integer
--> 1 | 4
--> 1 | 9
--> 4 | 5
--> 99 | NULL
--> SELECT 4
SELECT DISTINCT ON (guest) guest, id FROM visits WHERE guest IN (1, 3) ORDER BY guest, at DESC;
--> guest integer | id integer
--> 1 | 9
--> 3 | 11
--> SELECT 2

-- A group that the boundary has cut short is never seen
SELECT guest, 100 / sum(spent) FROM visits GROUP BY 1 HAVING 100 / sum(spent) < 12 ORDER BY 1 LIMIT 2;
--> guest integer | ?column? bigint
--> 1 | 9
--> 3 | 9
--> SELECT 2
SELECT guest, lag(100 / sum(spent)) OVER (ORDER BY guest) FROM visits GROUP BY 1 ORDER BY 1 DESC LIMIT 2;
--> guest integer | lag bigint
--> 7 | 12
--> 6 | 14
--> SELECT 2
SELECT id, sum(spent) OVER (ORDER BY id ROWS 3 PRECEDING) FROM visits ORDER BY id DESC LIMIT 2;
--> id integer | sum bigint
--> 12 | 24
--> 11 | 27
--> SELECT 2

-- Bounds on a rank, and the calls beside it
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY guest ORDER BY at DESC) AS n FROM visits) v WHERE n IN (2, 3) ORDER BY id;
--> id integer
--> 1
--> 2
--> 3
--> 4
--> 7
--> SELECT 5
SELECT id FROM (SELECT *, rank() OVER (ORDER BY guest DESC) AS n FROM visits) v WHERE n = 1 OR n < 4 AND spent = 3 ORDER BY id;
--> id integer
--> 7
--> 12
--> SELECT 2
SELECT id FROM (SELECT *, rank() OVER (ORDER BY guest DESC) AS n FROM visits) v WHERE n = 1 OR spent = 5 ORDER BY id;
--> id integer
--> 1
--> 12
--> SELECT 2
SELECT id FROM (SELECT id, dense_rank() OVER (PARTITION BY id % 2 ORDER BY guest) AS n FROM visits) v WHERE n <= 2 ORDER BY id;
--> id integer
--> 1
--> 2
--> 3
--> 4
--> 6
--> 9
--> 11
--> SELECT 7
SELECT n, total FROM (SELECT row_number() OVER w AS n, sum(spent) OVER w AS total FROM visits WINDOW w AS (ORDER BY guest)) v WHERE n = 1;
--> n bigint = 1
--> total bigint = 11
--> SELECT 1
SELECT id, next FROM (SELECT id, rank() OVER w AS n, lead(id, 2) OVER w AS next FROM visits WINDOW w AS (PARTITION BY guest ORDER BY id)) v WHERE n = 1 ORDER BY id;
--> id integer | next integer
--> 1 | 9
--> 2 | NULL
--> 3 | NULL
--> 5 | NULL
--> 7 | NULL
--> 10 | NULL
--> 12 | NULL
--> SELECT 7
SELECT id, total FROM (SELECT id, rank() OVER w AS n, sum(spent) OVER (w GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS total FROM visits WINDOW w AS (ORDER BY guest)) v WHERE n = 1 ORDER BY id;
--> id integer | total bigint
--> 1 | 12
--> 4 | 12
--> 9 | 12
--> SELECT 3
