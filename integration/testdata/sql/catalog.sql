CREATE SCHEMA sales;
CREATE TABLE sales.orders (id bigint, region text NOT NULL, amount numeric(12,2), at timestamptz, tags text[], ok bool, day date, ratio float8, PRIMARY KEY (id, region));
CREATE TABLE "Odd Name" (x int DEFAULT 5, u uuid, b bytea, t time DEFAULT '10:00', r real, ts timestamp, s text DEFAULT 'it''s');
CREATE VIEW sales.big AS SELECT id, amount FROM sales.orders;
COMMENT ON TABLE sales.orders IS 'All orders';
COMMENT ON COLUMN sales.orders.amount IS 'Net';
COMMENT ON SCHEMA sales IS 'Selling';
COMMENT ON VIEW sales.big IS 'Large ones';

SELECT 'sales.orders'::regclass, '"Odd Name"'::regclass, 'pg_class'::regclass::oid, 'sales.orders_pkey'::regclass, 'sales.orders'::regclass::oid::regclass::text, to_regclass('nope'), to_regclass('nope.nope'), 'int'::regtype, 'character varying(3)[]'::regtype, 1184::regtype, to_regtype('hstore'), 'sales'::regnamespace, 'array_recv'::regproc::oid, 'postgres'::regrole, 'abs(int)'::regprocedure, 0::regclass, pg_typeof(1.5), format('%I.%I', 'sales', 'big')::regclass;
!SELECT 'nope'::regclass;
!SELECT 'nope'::regtype;
!SELECT 'nope'::regnamespace;
SELECT format_type(1043, 14), format_type(1042, -1), format_type(1042, NULL), format_type(1700, 786438), format_type(1114, 3), format_type(1007, NULL), format_type(0, 0), format_type(99999, 0), pg_encoding_to_char(6), version() LIKE 'PostgreSQL 17.%', pg_is_in_recovery();
SELECT n.nspname, c.relname, c.relkind, c.relnatts, c.relhasindex, c.relpersistence, c.relispartition, c.relreplident, pg_table_is_visible(c.oid), obj_description(c.oid, 'pg_class') FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname IN ('sales', 'public');
SELECT c.relname, attname, attnum, atttypid, atttypmod, attlen, attnotnull, attbyval, attalign, attstorage, attcollation, atthasdef, attidentity, attisdropped, format_type(atttypid, atttypmod), col_description(attrelid, attnum) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relnamespace IN ('sales'::regnamespace, 'public'::regnamespace) AND attnum > 0;
SELECT indexrelid::regclass, indkey, indkey[0], indisprimary, indnatts, indoption, pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 2, true), pg_get_expr(indpred, indrelid) FROM pg_index WHERE indrelid = 'sales.orders'::regclass;
SELECT conname, contype, conkey, conindid::regclass, pg_get_constraintdef(oid, true) FROM pg_constraint WHERE connamespace = 'sales'::regnamespace;
SELECT * FROM pg_indexes WHERE schemaname = 'sales';
SELECT schemaname, tablename, hasindexes FROM pg_tables WHERE schemaname !~ '^(pg_|information)';
SELECT viewname FROM pg_views WHERE schemaname = 'sales';
SELECT objoid::regclass, objsubid, description FROM pg_description WHERE classoid = 'pg_class'::regclass AND objoid >= 16384;
SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname <> 'pg_toast';
SELECT * FROM information_schema.tables WHERE table_schema IN ('sales', 'public') AND table_type <> 'VIEW';
SELECT table_name, column_name, ordinal_position, is_nullable, data_type, character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision, udt_name, column_default, is_identity FROM INFORMATION_SCHEMA.COLUMNS WHERE table_schema IN ('sales', 'public');
SELECT * FROM information_schema.table_constraints c JOIN information_schema.key_column_usage USING (constraint_name) WHERE c.table_schema = 'sales' AND constraint_type = 'PRIMARY KEY';
SELECT character_set_name FROM information_schema.character_sets;
SELECT count(*) FROM information_schema.referential_constraints;
SELECT t.oid, typname, typlen, typtype, typcategory, typelem, typarray, typdelim, typinput, p.proname FROM pg_type t JOIN pg_proc p ON p.oid = t.typreceive WHERE typname IN ('int4', '_int4', 'name', 'numeric', 'jsonb', 'int2vector', 'record');
SELECT count(*), count(*) FILTER (WHERE catcode = 'R') FROM pg_get_keywords();
SELECT count(*) FROM pg_get_keywords() WHERE (quote_ident(word) = word) <> (catcode = 'U');
SELECT has_table_privilege('sales.orders', 'SELECT'), has_table_privilege(current_user, 'sales.orders'::regclass, 'insert, update'), has_schema_privilege('sales', 'USAGE'), has_any_column_privilege('"Odd Name"', 'select'), has_database_privilege(current_database(), 'CONNECT'), has_column_privilege('sales.orders', 'id', 'SELECT'), pg_has_role('postgres', 'USAGE'), has_schema_privilege(current_user, 'public', 'CREATE');
SELECT state, query, usename, datname, application_name FROM pg_stat_activity WHERE pid = pg_backend_pid();
SELECT datname, pg_encoding_to_char(encoding), datallowconn, datistemplate FROM pg_database WHERE datname = current_database();
SELECT rolname, rolsuper, rolcanlogin FROM pg_roles WHERE rolname = current_user;

-- As Grafana asks
SELECT quote_ident(table_name) AS "table" FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog') AND table_schema IN (
  SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
  array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i, string_to_array(current_setting('search_path'), ',') s);
SELECT current_setting('server_version_num')::int / 10000, (SELECT extversion FROM pg_extension WHERE extname = 'timescaledb');
SELECT floor(extract(epoch FROM at) / 300) * 300 AS "time", count(*) FROM sales.orders WHERE at BETWEEN '2024-01-01T00:00:00Z' AND '2024-01-02T00:00:00.123Z' GROUP BY 1 ORDER BY 1;

-- As Metabase asks
SELECT n.nspname, c.relname, CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' END, d.description, nullif(stat.n_live_tup, 0) FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON c.relnamespace = n.oid
  LEFT JOIN pg_catalog.pg_description d ON c.oid = d.objoid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass LEFT JOIN pg_stat_user_tables stat ON n.nspname = stat.schemaname AND c.relname = stat.relname
  WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND c.relkind IN ('r', 'p', 'v', 'f', 'm') AND has_table_privilege(current_user, '"' || n.nspname || '"."' || c.relname || '"', 'SELECT');
SELECT column_name, col_description(CAST(CAST(format('%I.%I', CAST(c.table_schema AS text), CAST(c.table_name AS text)) AS regclass) AS oid), c.ordinal_position) FROM information_schema.columns c WHERE c.table_schema !~ '^information_schema|catalog_history|pg_';
SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum e);

-- As Npgsql asks
SELECT ns.nspname, a.typname, a.oid, a.typbasetype, CASE WHEN pg_proc.proname = 'array_recv' THEN 'a' ELSE a.typtype END AS type, CASE WHEN pg_proc.proname = 'array_recv' THEN a.typelem WHEN a.typtype = 'r' THEN rngsubtype ELSE 0 END AS elemoid
  FROM pg_type AS a JOIN pg_namespace AS ns ON (ns.oid = a.typnamespace) JOIN pg_proc ON pg_proc.oid = a.typreceive LEFT OUTER JOIN pg_class AS cls ON (cls.oid = a.typrelid) LEFT OUTER JOIN pg_type AS b ON (b.oid = a.typelem)
  LEFT OUTER JOIN pg_range ON (pg_range.rngtypid = a.oid) WHERE a.typname ~ '^_?(int[248]|text|date|uuid|void)$';

-- As DBeaver and DuckDB ask
SELECT c.relname, pg_catalog.pg_get_expr(c.relpartbound, c.oid), pg_catalog.pg_get_partkeydef(c.oid), c.xmin IS NULL, c.tableoid FROM pg_catalog.pg_class c WHERE c.relnamespace = 'sales'::regnamespace AND c.relkind NOT IN ('i', 'I', 'c');
SELECT a.attname, pg_catalog.pg_get_expr(ad.adbin, ad.adrelid, true), dep.objid FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_attrdef ad ON a.attrelid = ad.adrelid AND a.attnum = ad.adnum
  LEFT JOIN pg_depend dep ON dep.refobjid = a.attrelid AND dep.deptype = 'i' AND dep.refobjsubid = a.attnum AND dep.classid = dep.refclassid WHERE NOT a.attisdropped AND a.attnum > 0 AND a.attrelid = '"Odd Name"'::regclass ORDER BY a.attnum;
SELECT string_agg(word, ',' ORDER BY word) FROM pg_catalog.pg_get_keywords() WHERE word <> ALL ('{a,abs,absolute}'::text[]);

SELECT oprname, oprkind, oprleft::regtype, oprright::regtype, oprresult::regtype FROM pg_operator WHERE oprname IN ('-', '%') AND oprright = 'numeric'::regtype AND oprleft IN (0, oprright) ORDER BY 1, 2;
SELECT count(*) = count(DISTINCT oid), bool_and(oid < 16384) FROM (SELECT oid FROM pg_operator UNION ALL SELECT oid FROM pg_cast) AS objects;
SELECT casttarget::regtype, castcontext FROM pg_cast WHERE castsource = 'int4'::regtype AND casttarget IN (16, 20, 21, 700, 701, 1700) ORDER BY casttarget;
