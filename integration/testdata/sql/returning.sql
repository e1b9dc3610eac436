CREATE TABLE jobs (id int PRIMARY KEY, state varchar(8) DEFAULT 'new', cost numeric(6,2), steps int[]);
--> CREATE TABLE
CREATE TABLE done (id int, note text);
--> CREATE TABLE
INSERT INTO jobs (id, cost, steps) VALUES (1, 1.239, '{1,2}'), (2, NULL, NULL), (3, 3, '{}'), (4, 4, '{7}') RETURNING *, id * 2 AS twice, 'text', jobs::text;
--> id integer | state character varying(8) | cost numeric(6,2) | steps integer[] | twice integer | ?column? text | jobs text
--> 1 | new | 1.24 | {1,2} | 2 | text | (1,new,1.24,"{1,2}")
--> 2 | new | NULL | NULL | 4 | text | (2,new,,)
--> 3 | new | 3.00 | {} | 6 | text | (3,new,3.00,{})
--> 4 | new | 4.00 | {7} | 8 | text | (4,new,4.00,{7})
--> INSERT 0 4
INSERT INTO done DEFAULT VALUES RETURNING id, (SELECT count(*) FROM done);
--> id integer = NULL
--> count bigint = 0
--> INSERT 0 1
UPDATE jobs j SET state = label, cost = cost + 1 FROM (VALUES (1, 'run'), (1, 'run'), (9, 'no')) v (k, label) WHERE k = j.id RETURNING *;
--> id integer = 1
--> state character varying(8) = run
--> cost numeric(6,2) = 2.24
--> steps integer[] = {1,2}
--> k integer = 1
--> label text = run
--> UPDATE 1
UPDATE jobs SET id = id WHERE false RETURNING id;
--> id integer
--> UPDATE 0
DELETE FROM done USING jobs WHERE jobs.id = 2 RETURNING *;
--> id integer = NULL
--> note text = NULL
--> id integer = 2
--> state character varying(8) = new
--> cost numeric(6,2) = NULL
--> steps integer[] = NULL
--> DELETE 1
!DELETE FROM jobs RETURNING count(*);
--> ERROR 42803
!DELETE FROM jobs RETURNING generate_series(1, 2);
--> ERROR 0A000
!DELETE FROM jobs RETURNING 1 / (id - 3);
--> ERROR 22012
!INSERT INTO jobs VALUES (1) RETURNING id;
--> ERROR 23505
PREPARE bump (int) AS UPDATE jobs SET cost = $2 WHERE id = $1 RETURNING cost, $1 + 1;
--> PREPARE
EXECUTE bump(2, 2.5);
--> cost numeric(6,2) = 2.50
--> ?column? integer = 3
--> UPDATE 1

-- Assignment to a part of a column.
UPDATE jobs SET steps[1] = id * 10, steps[4] = '9' RETURNING id, steps;
--> id integer | steps integer[]
--> 1 | {10,2,NULL,9}
--> 2 | {20,NULL,NULL,9}
--> 3 | {30,NULL,NULL,9}
--> 4 | {40,NULL,NULL,9}
--> UPDATE 4
!UPDATE jobs SET steps[NULL] = 1;
--> ERROR 22004
!UPDATE jobs SET steps[1][1] = 1;
--> ERROR 2202E
!UPDATE jobs SET steps = '{}', steps[1] = 1;
--> ERROR 42601
!UPDATE jobs SET steps[1] = DEFAULT;
--> ERROR 0A000
!UPDATE jobs SET cost[1] = 1;
--> ERROR 42804
!UPDATE jobs SET cost.part = 1;
--> ERROR 42804
CREATE TEMP TABLE grids (cells text[]);
--> CREATE TABLE
INSERT INTO grids VALUES ('{{a,b},{c,d}}'), (NULL);
--> INSERT 0 2
UPDATE grids SET cells[2][1] = 'x' RETURNING *;
--> cells text[]
--> [2:2][1:1]={{x}}
--> {{a,b},{x,d}}
--> UPDATE 2
!UPDATE grids SET cells[3][1] = 'x';
--> ERROR 2202E
INSERT INTO grids (cells[1], cells[3:4]) VALUES ('a', '{c,d}'), (NULL, ARRAY['e', 'f']) RETURNING *;
--> cells text[]
--> {a,NULL,c,d}
--> {NULL,NULL,e,f}
--> INSERT 0 2
!INSERT INTO grids (cells[1], cells) VALUES ('a', '{}');
--> ERROR 42701
!INSERT INTO grids (cells[1]) VALUES (DEFAULT);
--> ERROR 0A000

-- A volatile value is computed once, for the row and for what is returned of it.
CREATE TEMP TABLE drawn (k uuid PRIMARY KEY, r float8);
--> CREATE TABLE
CREATE TEMP TABLE told (k uuid, r float8);
--> CREATE TABLE
WITH a AS (INSERT INTO drawn VALUES (gen_random_uuid(), random()) RETURNING *),
  b AS (INSERT INTO drawn VALUES (gen_random_uuid(), random()) ON CONFLICT (k) DO UPDATE SET r = 0 RETURNING *),
  c AS (INSERT INTO drawn SELECT gen_random_uuid(), random() FROM generate_series(1, 20) ON CONFLICT DO NOTHING RETURNING *)
INSERT INTO told TABLE a UNION ALL TABLE b UNION ALL TABLE c;
--> INSERT 0 22
SELECT count(*) FROM drawn NATURAL JOIN told;
--> count bigint = 22
--> SELECT 1
WITH m AS (MERGE INTO drawn USING told ON drawn.k = told.k WHEN MATCHED AND random() < 0.5 THEN UPDATE SET r = random()
  WHEN MATCHED THEN UPDATE SET r = -random() RETURNING drawn.*)
INSERT INTO told TABLE m;
--> INSERT 0 22
SELECT count(*) FROM drawn NATURAL JOIN told;
--> count bigint = 22
--> SELECT 1

-- Every part of a statement sees the tables as they were before it.
WITH moved AS (DELETE FROM jobs WHERE id > 2 RETURNING id, state) INSERT INTO done SELECT * FROM moved RETURNING *;
--> id integer | note text
--> 3 | new
--> 4 | new
--> INSERT 0 2
WITH added AS (INSERT INTO jobs (id) VALUES (5), (6) RETURNING id) SELECT id, (SELECT count(*) FROM jobs) FROM added ORDER BY id DESC;
--> id integer | count bigint
--> 6 | 2
--> 5 | 2
--> SELECT 2
WITH unread AS (UPDATE jobs SET state = 'unread' WHERE id = 5), gone AS (DELETE FROM done WHERE id = 3) SELECT state FROM jobs WHERE id = 5;
--> state character varying(8) = new
--> SELECT 1
WITH given (k, s) AS (VALUES (6, 'again'), (7, 'fresh')),
  updated AS (UPDATE jobs SET state = s FROM given WHERE id = k RETURNING id)
INSERT INTO jobs (id, state) SELECT * FROM given WHERE k NOT IN (SELECT id FROM updated);
--> INSERT 0 1
WITH first AS (UPDATE jobs SET cost = 1 WHERE id = 7 RETURNING id) UPDATE jobs SET cost = 2 WHERE id >= 6 RETURNING id, cost;
--> id integer | cost numeric(6,2)
--> 6 | 2.00
--> 7 | 2.00
--> UPDATE 2
WITH picked AS (SELECT random() AS r), a AS (INSERT INTO done SELECT 1, r FROM picked RETURNING note),
  b AS (INSERT INTO done SELECT 2, r FROM picked RETURNING note), both_notes AS (SELECT note FROM a UNION SELECT note FROM b)
SELECT count(*) FROM both_notes;
--> count bigint = 1
--> SELECT 1
WITH merged AS (MERGE INTO done USING jobs ON done.id = jobs.id WHEN MATCHED THEN DELETE RETURNING merge_action(), done.id)
SELECT * FROM merged UNION ALL SELECT 'none', 0;
--> merge_action text | id integer
--> DELETE | 1
--> DELETE | 2
--> none | 0
--> SELECT 3
WITH RECURSIVE up (n) AS (SELECT id FROM gone UNION ALL SELECT n + 1 FROM up WHERE n < 6), gone AS (DELETE FROM done RETURNING id) SELECT * FROM up;
--> n integer
--> 4
--> 5
--> 6
--> SELECT 3
WITH once AS (INSERT INTO done VALUES (1), (2), (3) RETURNING id) SELECT 1 FROM once LIMIT 0;
--> ?column? integer
--> SELECT 0
CREATE TEMP TABLE archive AS WITH gone AS (DELETE FROM done WHERE id > 1 RETURNING *) SELECT id + 1 AS next FROM gone;
--> SELECT 2
SELECT * FROM jobs;
--> id integer | state character varying(8) | cost numeric(6,2) | steps integer[]
--> 1 | run | 2.24 | {10,2,NULL,9}
--> 2 | new | 2.50 | {20,NULL,NULL,9}
--> 5 | unread | NULL | NULL
--> 6 | again | 2.00 | NULL
--> 7 | fresh | 2.00 | NULL
--> SELECT 5
SELECT * FROM done, archive;
--> id integer | note text | next integer
--> 1 | NULL | 3
--> 1 | NULL | 4
--> SELECT 2
!WITH gone AS (DELETE FROM done) SELECT * FROM gone;
--> ERROR 0A000
!SELECT * FROM (WITH gone AS (DELETE FROM done RETURNING id) SELECT * FROM gone) nested;
--> ERROR 0A000
!WITH RECURSIVE again AS (INSERT INTO done SELECT * FROM again RETURNING *) SELECT 1;
--> ERROR 42P19
!CREATE VIEW emptying AS WITH gone AS (DELETE FROM done RETURNING id) SELECT * FROM gone;
--> ERROR 0A000
!DECLARE emptying CURSOR WITH HOLD FOR WITH gone AS (DELETE FROM done RETURNING id) SELECT * FROM gone;
--> ERROR 0A000
!WITH a AS (INSERT INTO jobs VALUES (8)) INSERT INTO jobs VALUES (8);
--> ERROR 23505
!WITH gone AS (DELETE FROM done RETURNING id) SELECT 1 / (id - 1) FROM gone;
--> ERROR 22012
SELECT * FROM done;
--> id integer = 1
--> note text = NULL
--> SELECT 1

-- A foreign key is checked when the whole statement ends.
CREATE TABLE logs (job int REFERENCES jobs);
--> CREATE TABLE
WITH job AS (INSERT INTO jobs VALUES (9) RETURNING id) INSERT INTO logs SELECT id FROM job;
--> INSERT 0 1
WITH job AS (DELETE FROM jobs WHERE id = 9 RETURNING id) DELETE FROM logs WHERE job IN (SELECT id FROM job);
--> DELETE 1
BEGIN READ ONLY;
--> BEGIN
!WITH gone AS (DELETE FROM done RETURNING id) SELECT * FROM gone;
--> ERROR 25006
ROLLBACK;
--> ROLLBACK
