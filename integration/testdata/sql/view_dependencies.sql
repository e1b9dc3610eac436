CREATE TABLE base (id int, name text, unused int);
--> CREATE TABLE
CREATE VIEW above AS WITH base AS (SELECT id, name FROM base) SELECT name, id FROM base;
--> CREATE VIEW
CREATE VIEW top AS SELECT count(above.id || above.name) FROM above, base;
--> CREATE VIEW
CREATE MATERIALIZED VIEW kept AS TABLE above;
--> SELECT 0
SELECT r.ev_class::regclass::text, r.rulename::text, d.refobjid::regclass::text, d.refobjsubid, d.deptype::text
FROM pg_rewrite r JOIN pg_depend d ON d.objid = r.oid AND d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass
WHERE r.ev_class IN ('above'::regclass, 'top'::regclass, 'kept'::regclass);
--> ev_class text | rulename text | refobjid text | refobjsubid integer | deptype text
--> above | _RETURN | above | 0 | i
--> above | _RETURN | base | 1 | n
--> above | _RETURN | base | 2 | n
--> kept | _RETURN | above | 1 | n
--> kept | _RETURN | above | 2 | n
--> kept | _RETURN | kept | 0 | i
--> top | _RETURN | above | 1 | n
--> top | _RETURN | above | 2 | n
--> top | _RETURN | base | 0 | n
--> top | _RETURN | top | 0 | i
--> SELECT 10
ALTER TABLE base RENAME TO renamed;
--> ALTER TABLE
ALTER TABLE renamed RENAME name TO label;
--> ALTER TABLE
INSERT INTO renamed VALUES (1, 'one');
--> INSERT 0 1
TABLE above;
--> name text = one
--> id integer = 1
--> SELECT 1
SELECT view_name::text, table_name::text FROM information_schema.view_table_usage WHERE view_schema = 'public';
--> view_name text | table_name text
--> above | renamed
--> top | above
--> top | renamed
--> SELECT 3
SELECT table_name::text, column_name::text FROM information_schema.view_column_usage WHERE view_name = 'above';
--> table_name text | column_name text
--> renamed | id
--> renamed | label
--> SELECT 2
CREATE VIEW nested AS WITH RECURSIVE a AS (SELECT id FROM renamed), renamed AS (SELECT 5 AS id)
SELECT id FROM a UNION ALL (WITH a AS (TABLE public.renamed) SELECT id FROM a);
--> CREATE VIEW
ALTER TABLE renamed RENAME TO a;
--> ALTER TABLE
TABLE nested;
--> id integer
--> 1
--> 5
--> SELECT 2
