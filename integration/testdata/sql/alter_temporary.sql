CREATE TEMP TABLE t AS SELECT i AS id, i::text AS label, i * 1.5 AS amount FROM generate_series(1, 3) i;
--> SELECT 3
CREATE TEMP VIEW labels AS SELECT label FROM t;
--> CREATE VIEW
ALTER TABLE t ADD note text, ADD kind text NOT NULL DEFAULT 'plain', ADD line serial;
--> ALTER TABLE
!ALTER TABLE t ADD id int;
--> ERROR 42701
!ALTER TABLE t ADD needed int NOT NULL;
--> ERROR 23502
ALTER TABLE t RENAME label TO name;
--> ALTER TABLE
!ALTER TABLE t RENAME name TO id;
--> ERROR 42701
ALTER TABLE t DROP amount;
--> ALTER TABLE
!ALTER TABLE t DROP name;
--> ERROR 2BP01
ALTER TABLE t ALTER id TYPE text USING 'n' || id, ALTER line TYPE bigint, ALTER note SET DEFAULT 'none';
--> ALTER TABLE
INSERT INTO t (id) VALUES ('new');
--> INSERT 0 1
TABLE t;
--> id text | name text | note text | kind text | line bigint
--> n1 | 1 | NULL | plain | 1
--> n2 | 2 | NULL | plain | 2
--> n3 | 3 | NULL | plain | 3
--> new | NULL | none | plain | 4
--> SELECT 4
TABLE labels;
--> label text
--> 1
--> 2
--> 3
--> NULL
--> SELECT 4
BEGIN;
--> BEGIN
ALTER TABLE t DROP kind, ALTER id TYPE int USING length(id);
--> ALTER TABLE
TABLE t;
--> id integer | name text | note text | line bigint
--> 2 | 1 | NULL | 1
--> 2 | 2 | NULL | 2
--> 2 | 3 | NULL | 3
--> 3 | NULL | none | 4
--> SELECT 4
ROLLBACK;
--> ROLLBACK
!ALTER TABLE t ALTER id TYPE int USING id::int;
--> ERROR 22P02
ALTER TABLE t ADD UNIQUE (line), ADD amount int CHECK (amount > 0);
--> ALTER TABLE
!UPDATE t SET amount = line - 1;
--> ERROR 23514
COMMENT ON COLUMN t.id IS 'a key';
--> COMMENT
SELECT col_description('t'::regclass, 1), * FROM t WHERE line = 1;
--> col_description text = a key
--> id text = n1
--> name text = 1
--> note text = NULL
--> kind text = plain
--> line bigint = 1
--> amount integer = NULL
--> SELECT 1
