CREATE TABLE people (id int PRIMARY KEY, mail text CONSTRAINT one_mail UNIQUE, visits int NOT NULL DEFAULT 0 CONSTRAINT counted CHECK (visits >= 0));
--> CREATE TABLE
INSERT INTO people VALUES (1, 'a', 1), (2, 'b', 2), (3, NULL, 3);
--> INSERT 0 3
INSERT INTO people VALUES (1, 'z') ON CONFLICT DO NOTHING RETURNING *;
--> id integer | mail text | visits integer
--> INSERT 0 0
INSERT INTO people VALUES (4, 'a'), (5, NULL), (6, NULL), (2, 'q') ON CONFLICT DO NOTHING RETURNING *;
--> id integer | mail text | visits integer
--> 5 | NULL | 0
--> 6 | NULL | 0
--> INSERT 0 2
INSERT INTO people VALUES (1, 'a', 5), (7, 'g', 7) ON CONFLICT (id) DO UPDATE SET visits = people.visits + excluded.visits RETURNING *;
--> id integer | mail text | visits integer
--> 1 | a | 6
--> 7 | g | 7
--> INSERT 0 2
INSERT INTO people AS p (id, mail) VALUES (8, 'b') ON CONFLICT ON CONSTRAINT one_mail DO UPDATE SET (id, visits) = (excluded.id, DEFAULT) RETURNING p::text;
--> p text = (8,b,0)
--> INSERT 0 1
INSERT INTO people AS p SELECT i, 'm' || i, i FROM generate_series(1, 9) i ON CONFLICT (id) WHERE id > 0
DO UPDATE SET mail = excluded.mail WHERE p.visits < (SELECT 4 + 0 * p.id) RETURNING id, 100 / id, (SELECT count(*) FROM people);
--> id integer | ?column? integer | count bigint
--> 2 | 50 | 6
--> 3 | 33 | 6
--> 4 | 25 | 6
--> 5 | 20 | 6
--> 6 | 16 | 6
--> 8 | 12 | 6
--> 9 | 11 | 6
--> INSERT 0 7
INSERT INTO people VALUES (1) ON CONFLICT ((id)) DO UPDATE SET (mail, visits) = (SELECT 'sub', max(visits) FROM people WHERE id <> excluded.id);
--> INSERT 0 1
INSERT INTO people VALUES (1, 'x', 9) ON CONFLICT (id) DO UPDATE SET (id, mail, visits) = ROW(excluded.*) WHERE people IS DISTINCT FROM excluded;
--> INSERT 0 1
SELECT * FROM people;
--> id integer | mail text | visits integer
--> 1 | x | 9
--> 2 | m2 | 2
--> 3 | m3 | 3
--> 4 | m4 | 4
--> 5 | m5 | 0
--> 6 | m6 | 0
--> 7 | g | 7
--> 8 | m8 | 0
--> 9 | m9 | 9
--> SELECT 9

-- Only the named key is an arbiter, and a proposed row must be sound even if it is not inserted.
!INSERT INTO people VALUES (20, 'x') ON CONFLICT (id) DO NOTHING;
--> ERROR 23505
!INSERT INTO people VALUES (3) ON CONFLICT (id) DO UPDATE SET mail = 'x';
--> ERROR 23505
!INSERT INTO people VALUES (1, 'n', NULL) ON CONFLICT DO NOTHING;
--> ERROR 23502
!INSERT INTO people VALUES (1, 'n', -1) ON CONFLICT (id) DO UPDATE SET visits = 1;
--> ERROR 23514
!INSERT INTO people VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = -1;
--> ERROR 23514
!INSERT INTO people VALUES (1) ON CONFLICT (visits) DO NOTHING;
--> ERROR 42P10
!INSERT INTO people VALUES (1) ON CONFLICT (id, mail) DO NOTHING;
--> ERROR 42P10
!INSERT INTO people VALUES (1) ON CONFLICT (lower(mail)) DO NOTHING;
--> ERROR 42P10
!INSERT INTO people VALUES (1) ON CONFLICT (missing) DO NOTHING;
--> ERROR 42703
!INSERT INTO people VALUES (1) ON CONFLICT (id DESC) DO NOTHING;
--> ERROR 42P10
!INSERT INTO people VALUES (1) ON CONFLICT ON CONSTRAINT missing DO NOTHING;
--> ERROR 42704
!INSERT INTO people VALUES (1) ON CONFLICT ON CONSTRAINT counted DO NOTHING;
--> ERROR 42809
!INSERT INTO people VALUES (1) ON CONFLICT DO UPDATE SET visits = 1;
--> ERROR 42601
!INSERT INTO people VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = visits + 1;
--> ERROR 42702
!INSERT INTO people VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = 1 RETURNING excluded.id;
--> ERROR 42P01

-- A row conflicts with the earlier ones of its own statement that were written, and with no others.
INSERT INTO people VALUES (31, 'p'), (32, 'p'), (32, 'r'), (31, 's'), (1, 't'), (33, 't') ON CONFLICT DO NOTHING RETURNING id, mail;
--> id integer | mail text
--> 31 | p
--> 32 | r
--> 33 | t
--> INSERT 0 3
INSERT INTO people SELECT 40 + i % 3, NULL, i FROM generate_series(1, 2500) i ORDER BY i DESC ON CONFLICT (id) DO NOTHING RETURNING *;
--> id integer | mail text | visits integer
--> 41 | NULL | 2500
--> 40 | NULL | 2499
--> 42 | NULL | 2498
--> INSERT 0 3
!INSERT INTO people VALUES (50), (50) ON CONFLICT (id) DO UPDATE SET visits = 1 WHERE false;
--> ERROR 21000
!INSERT INTO people VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET visits = 1;
--> ERROR 21000
INSERT INTO people VALUES (1, NULL, 1), (1, NULL, 2) ON CONFLICT (id) DO UPDATE SET visits = excluded.visits WHERE excluded.visits = 2 RETURNING *;
--> id integer = 1
--> mail text = x
--> visits integer = 2
--> INSERT 0 1
!INSERT INTO people VALUES (1, NULL, 2), (1, NULL, 1) ON CONFLICT (id) DO UPDATE SET visits = excluded.visits WHERE excluded.visits = 2;
--> ERROR 21000
INSERT INTO people (id) VALUES (60 + generate_series(1, 4) / 2) ON CONFLICT DO NOTHING RETURNING id;
--> id integer
--> 60
--> 61
--> 62
--> INSERT 0 3

CREATE TEMP TABLE pairs (a text, b numeric, n int, UNIQUE NULLS NOT DISTINCT (a, b));
--> CREATE TABLE
INSERT INTO pairs VALUES (NULL, 1.0, 1), (NULL, 1.00, 2), ('a', NULL, 3) ON CONFLICT DO NOTHING;
--> INSERT 0 2
INSERT INTO pairs VALUES (NULL, 1, 4), ('a', NULL, 5), (NULL, NULL, 6) ON CONFLICT (b, a) DO UPDATE SET n = pairs.n + excluded.n RETURNING *;
--> a text | b numeric | n integer
--> NULL | 1.0 | 5
--> a | NULL | 8
--> NULL | NULL | 6
--> INSERT 0 3
CREATE TABLE loose (k int, later int UNIQUE DEFERRABLE);
--> CREATE TABLE
!INSERT INTO loose VALUES (1, 1) ON CONFLICT (later) DO NOTHING;
--> ERROR 55000
CREATE UNIQUE INDEX loose_k ON loose (k);
--> CREATE INDEX
INSERT INTO loose SELECT i / 2, i FROM generate_series(1, 2400) i ON CONFLICT (k) DO NOTHING;
--> INSERT 0 1201
BEGIN;
--> BEGIN
INSERT INTO loose SELECT i, -i FROM generate_series(1000, 1500) i ON CONFLICT (k) DO UPDATE SET later = excluded.later;
--> INSERT 0 501
INSERT INTO loose VALUES (1500, 0) ON CONFLICT (k) DO UPDATE SET later = loose.later - 1 RETURNING *;
--> k integer = 1500
--> later integer = -1501
--> INSERT 0 1
COMMIT;
--> COMMIT
SELECT count(*), sum(k), sum(later) FROM loose;
--> count bigint = 1501
--> sum bigint = 1125750
--> sum bigint = 372750
--> SELECT 1
CREATE TABLE keyless (k int);
--> CREATE TABLE
INSERT INTO keyless VALUES (1), (1) ON CONFLICT DO NOTHING;
--> INSERT 0 2
