-- Queries in the shapes that tools send, where the answer does not depend on OIDs or owners.
CREATE SCHEMA sales;
CREATE TABLE sales.orders (id bigint PRIMARY KEY, region text NOT NULL, amount numeric(12,2), at timestamp, qty int, ratio float8);
INSERT INTO sales.orders SELECT i, 'r' || i % 3, i * 1.25, TIMESTAMP '2024-01-01' + i * INTERVAL '31 hours', nullif(i % 5, 0), i / 8.0 FROM generate_series(1, 40) i;
CREATE VIEW sales.v AS SELECT id FROM sales.orders;

-- DBeaver
SELECT current_schema(), session_user;
SELECT count(*) FROM (SELECT db.oid, db.* FROM pg_catalog.pg_database db WHERE datname = current_database()) s;
SELECT nspname, description FROM (SELECT n.oid AS o, n.*, d.description FROM pg_catalog.pg_namespace n LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = n.oid AND d.objsubid = 0 AND d.classoid = 'pg_namespace'::regclass) s WHERE nspname IN ('sales', 'public') ORDER BY nspname;
SELECT t.oid, t.typname, c.relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base_type_name FROM pg_catalog.pg_type t LEFT OUTER JOIN pg_catalog.pg_type et ON et.oid = t.typelem LEFT OUTER JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
  LEFT OUTER JOIN pg_catalog.pg_description d ON t.oid = d.objoid WHERE t.typname IS NOT NULL AND (c.relkind IS NULL OR c.relkind = 'c') AND (et.typcategory IS NULL OR et.typcategory <> 'C') AND t.oid < 26 AND t.oid <> 24;
SELECT c.conname, t.relname, rt.relnamespace, CASE WHEN c.contype = 'c' THEN "substring"(pg_get_constraintdef(c.oid), 7) ELSE NULL END AS consrc_copy FROM pg_catalog.pg_constraint c INNER JOIN pg_catalog.pg_class t ON t.oid = c.conrelid
  LEFT OUTER JOIN pg_catalog.pg_class rt ON rt.oid = c.confrelid WHERE t.relnamespace = 'sales'::regnamespace;
SELECT i.indkey AS keys, c.relname, tc.relname, pg_catalog.pg_get_expr(i.indpred, i.indrelid), pg_catalog.pg_get_expr(i.indexprs, i.indrelid, true), pg_catalog.pg_relation_size(i.indexrelid) IS NULL, pg_catalog.pg_stat_get_numscans(i.indexrelid) < 0 IS TRUE
  FROM pg_catalog.pg_index i INNER JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid INNER JOIN pg_catalog.pg_class tc ON tc.oid = i.indrelid WHERE c.relnamespace = 'sales'::regnamespace;
SELECT count(*) FROM pg_catalog.pg_inherits i, pg_catalog.pg_class c WHERE i.inhrelid = 'sales.orders'::regclass AND c.oid = i.inhparent;
SELECT r.rulename FROM pg_catalog.pg_rewrite r WHERE r.ev_class = 'sales.orders'::regclass AND r.rulename <> '_RETURN';
SELECT x.tgname, p.pronamespace FROM pg_catalog.pg_trigger x LEFT OUTER JOIN pg_catalog.pg_proc p ON p.oid = x.tgfoid WHERE x.tgrelid = 'sales.orders'::regclass AND NOT x.tgisinternal;
SELECT a.rolname, pd.description FROM pg_catalog.pg_roles a LEFT JOIN pg_catalog.pg_shdescription pd ON a.oid = pd.objoid WHERE rolname = 'postgres';
SELECT pg_catalog.pg_total_relation_size(c.oid) > 0, reltype <> 1 FROM pg_class c WHERE c.oid = 'sales.orders'::regclass;
SELECT reltype FROM pg_catalog.pg_class WHERE 1 <> 1 LIMIT 1;
SELECT * FROM pg_catalog.pg_enum WHERE 1 <> 1 LIMIT 1;

-- pgAdmin and DataGrip
SET DateStyle = ISO; SET client_min_messages = notice; SELECT set_config('bytea_output', 'hex', false) FROM pg_show_all_settings() WHERE name = 'bytea_output'; SET client_encoding = 'utf-8';
SELECT db.datname, db.datallowconn, pg_encoding_to_char(db.encoding), has_database_privilege(db.oid, 'CREATE'), datistemplate FROM pg_catalog.pg_database db WHERE db.datname = current_database();
SELECT gss_authenticated, encrypted FROM pg_catalog.pg_stat_gssapi WHERE pid = -1;
SELECT roles.rolname, CASE WHEN 'pg_signal_backend' = ANY (ARRAY(WITH RECURSIVE cte AS (SELECT pg_roles.oid, pg_roles.rolname FROM pg_roles WHERE pg_roles.oid = roles.oid UNION ALL SELECT m.roleid, pgr.rolname FROM cte cte_1
  JOIN pg_auth_members m ON m.member = cte_1.oid JOIN pg_roles pgr ON pgr.oid = m.roleid) SELECT rolname FROM cte)) THEN true ELSE false END FROM pg_catalog.pg_roles AS roles WHERE rolname = current_user;
SELECT CASE WHEN usesuper THEN pg_catalog.pg_is_in_recovery() ELSE false END, CASE WHEN usesuper AND pg_catalog.pg_is_in_recovery() THEN pg_is_wal_replay_paused() ELSE false END FROM pg_catalog.pg_user WHERE usename = current_user;
SELECT round(extract(epoch FROM pg_postmaster_start_time() AT TIME ZONE 'UTC')) > 0, current_schemas(false);
SELECT T.relname, T.xmin::varchar::bigint > 0, age(T.xmin) >= 0, pg_catalog.translate(T.relkind, 'rmvpfS', 'rmvrfS'), T.reloptions, pg_catalog.pg_get_userbyid(T.relowner) IS NULL, (SELECT pg_catalog.array_agg(inhparent::bigint ORDER BY inhseqno)::varchar FROM pg_catalog.pg_inherits WHERE T.oid = inhrelid)
  FROM pg_catalog.pg_class T WHERE relnamespace = 'sales'::regnamespace::oid AND relkind IN ('r', 'm', 'v', 'f', 'p');
SELECT L.transactionid::varchar::bigint FROM pg_catalog.pg_locks L WHERE L.transactionid IS NOT NULL AND pid = -1 ORDER BY pg_catalog.age(L.transactionid) DESC LIMIT 1;

-- Power BI and Npgsql
SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM INFORMATION_SCHEMA.tables WHERE TABLE_SCHEMA NOT IN ('information_schema', 'pg_catalog') ORDER BY TABLE_SCHEMA, TABLE_NAME;
SELECT COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, CASE WHEN (data_type LIKE '%unsigned%') THEN DATA_TYPE || ' unsigned' ELSE DATA_TYPE END AS DATA_TYPE FROM INFORMATION_SCHEMA.columns WHERE TABLE_SCHEMA = 'sales' AND TABLE_NAME = 'orders' ORDER BY TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION;
SELECT pkcol.COLUMN_NAME, fkcon.CONSTRAINT_SCHEMA || '_' || fkcol.TABLE_NAME FROM (SELECT DISTINCT constraint_catalog, constraint_schema, unique_constraint_schema, constraint_name, unique_constraint_name FROM INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS) fkcon
  INNER JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE fkcol ON fkcon.CONSTRAINT_SCHEMA = fkcol.CONSTRAINT_SCHEMA INNER JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE pkcol ON fkcon.UNIQUE_CONSTRAINT_NAME = pkcol.CONSTRAINT_NAME;
SELECT i.CONSTRAINT_SCHEMA || '_' || i.CONSTRAINT_NAME AS INDEX_NAME, ii.COLUMN_NAME, CASE WHEN i.CONSTRAINT_TYPE = 'PRIMARY KEY' THEN 'Y' ELSE 'N' END FROM INFORMATION_SCHEMA.table_constraints i INNER JOIN INFORMATION_SCHEMA.key_column_usage ii
  ON i.CONSTRAINT_SCHEMA = ii.CONSTRAINT_SCHEMA AND i.CONSTRAINT_NAME = ii.CONSTRAINT_NAME AND i.TABLE_NAME = ii.TABLE_NAME WHERE i.TABLE_SCHEMA = 'sales' AND i.CONSTRAINT_TYPE IN ('PRIMARY KEY', 'UNIQUE');
SELECT ns.nspname, t.oid, t.typname, t.typtype, t.typnotnull, t.elemtypoid FROM (SELECT typ.oid, typ.typnamespace, typ.typname, typ.typtype, typ.typrelid, typ.typnotnull, typ.relkind, elemtyp.oid AS elemtypoid, elemcls.relkind AS elemrelkind,
  CASE WHEN elemproc.proname = 'array_recv' THEN 'a' ELSE elemtyp.typtype END AS elemtyptype FROM (SELECT typ.oid, typnamespace, typname, typrelid, typnotnull, relkind, typelem AS elemoid, CASE WHEN proc.proname = 'array_recv' THEN 'a' ELSE typ.typtype END AS typtype,
  CASE WHEN proc.proname = 'array_recv' THEN typ.typelem WHEN typ.typtype = 'r' THEN rngsubtype WHEN typ.typtype = 'm' THEN (SELECT rngtypid FROM pg_range WHERE rngmultitypid = typ.oid) WHEN typ.typtype = 'd' THEN typ.typbasetype END AS elemtypoid
  FROM pg_type AS typ LEFT JOIN pg_class AS cls ON (cls.oid = typ.typrelid) LEFT JOIN pg_proc AS proc ON proc.oid = typ.typreceive LEFT JOIN pg_range ON (pg_range.rngtypid = typ.oid)) AS typ
  LEFT JOIN pg_type AS elemtyp ON elemtyp.oid = elemtypoid LEFT JOIN pg_class AS elemcls ON (elemcls.oid = elemtyp.typrelid) LEFT JOIN pg_proc AS elemproc ON elemproc.oid = elemtyp.typreceive) AS t JOIN pg_namespace AS ns ON (ns.oid = typnamespace)
  WHERE (typtype IN ('b', 'r', 'm', 'e', 'd') OR (typtype = 'c' AND relkind = 'c') OR (typtype = 'a' AND elemtyptype = 'b')) AND t.typname ~ '^_?(bool|numeric|jsonb)$' ORDER BY CASE WHEN typtype IN ('b', 'e', 'p') THEN 0 ELSE 4 END, 2;
SELECT "rows"."region" AS "region", sum(cast("rows"."qty" AS decimal)) AS "a0", count(DISTINCT "rows"."qty") + max(CASE WHEN "rows"."qty" IS NULL THEN 1 ELSE 0 END) FROM (SELECT "_"."region", "_"."qty" FROM "sales"."orders" "_" WHERE "_"."at" >= timestamp '2024-01-10 00:00:00') "rows" GROUP BY "region" LIMIT 1000001;

-- SQLAlchemy 2
SELECT a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod), (SELECT pg_catalog.pg_get_expr(d.adbin, d.adrelid) FROM pg_catalog.pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum AND a.atthasdef), a.attgenerated,
  (SELECT json_build_object('always', a.attidentity = 'a', 'start', s.seqstart) FROM pg_catalog.pg_sequence s WHERE a.attidentity != '' AND s.seqrelid = CAST(CAST(pg_catalog.pg_get_serial_sequence(CAST(CAST(a.attrelid AS REGCLASS) AS TEXT), a.attname) AS REGCLASS) AS OID)),
  CASE WHEN a.attcollation != 0 AND (SELECT t.typcollation FROM pg_type t WHERE t.oid = a.atttypid) != a.attcollation THEN (SELECT collname FROM pg_collation WHERE oid = a.attcollation) END
  FROM pg_catalog.pg_class c LEFT OUTER JOIN pg_catalog.pg_attribute a ON c.oid = a.attrelid AND a.attnum > 0 AND NOT a.attisdropped JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind = ANY (ARRAY['r'::varchar, 'p'::varchar, 'v'::varchar]) AND n.nspname = 'sales'::varchar AND c.relname IN ('orders'::varchar) ORDER BY c.relname, a.attnum;
SELECT attr.conname, array_agg(CAST(attr.attname AS TEXT) ORDER BY attr.ord), bool_and(attr.indnullsnotdistinct) FROM (SELECT con.conname, con.ord, con.indnullsnotdistinct, a.attname FROM pg_catalog.pg_attribute a JOIN (
  SELECT c.conrelid, c.conname, unnest(i.indkey) AS attnum, generate_subscripts(i.indkey, 1) AS ord, i.indnullsnotdistinct FROM pg_catalog.pg_constraint c JOIN pg_catalog.pg_index i ON c.conindid = i.indexrelid WHERE c.contype = 'p'::varchar AND c.conrelid IN ('sales.orders'::regclass)) AS con
  ON a.attnum = con.attnum AND a.attrelid = con.conrelid) AS attr GROUP BY attr.conname;

-- DuckDB, dbt, Rails and Django
SELECT nspname, relname, attname, pg_type.typname, atttypmod, attndims, attnum, attnotnull, NULL AS constraint_type, NULL AS constraint_key FROM pg_class JOIN pg_namespace ON relnamespace = pg_namespace.oid JOIN pg_attribute ON pg_class.oid = pg_attribute.attrelid JOIN pg_type ON atttypid = pg_type.oid
  WHERE attnum > 0 AND relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname = 'sales' UNION ALL SELECT nspname, relname, NULL, NULL, NULL, NULL, NULL, NULL, contype::text, conkey::text FROM pg_class JOIN pg_namespace ON relnamespace = pg_namespace.oid JOIN pg_constraint ON (pg_class.oid = pg_constraint.conrelid) WHERE nspname = 'sales' AND contype IN ('p', 'u');
SELECT version() ~ '^PostgreSQL 17', (SELECT count(*) FROM pg_settings WHERE name LIKE 'rds%');
SELECT tablename AS name, 'table' AS type FROM pg_tables WHERE schemaname ILIKE 'sales' UNION ALL SELECT viewname, 'view' FROM pg_views WHERE schemaname ILIKE 'sales' UNION ALL SELECT matviewname, 'materialized_view' FROM pg_matviews WHERE schemaname ILIKE 'sales';
SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE NOT pg_is_other_temp_schema(n.oid) AND c.relpersistence IN ('p', 'u') AND n.nspname = ANY ('{sales}') AND c.relkind::text ~ '[rv]';
SELECT a.attname FROM (SELECT indrelid, indkey, generate_subscripts(indkey, 1) idx FROM pg_index WHERE indrelid = '"sales"."orders"'::regclass AND indisprimary) i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[i.idx] ORDER BY i.idx;
SELECT a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey) WHERE i.indrelid = 'sales.orders'::regclass ORDER BY array_position(i.indkey, a.attnum);
SELECT c.conname, array(SELECT attname FROM unnest(c.conkey) WITH ORDINALITY cols(colid, arridx) JOIN pg_attribute AS ca ON cols.colid = ca.attnum WHERE ca.attrelid = c.conrelid ORDER BY cols.arridx) FROM pg_constraint c WHERE c.conrelid = 'sales.orders'::regclass;
SELECT attname, information_schema._pg_char_max_length(information_schema._pg_truetypid(a, t), information_schema._pg_truetypmod(a, t)), information_schema._pg_numeric_precision(atttypid, atttypmod), information_schema._pg_numeric_scale(atttypid, atttypmod), information_schema._pg_datetime_precision(atttypid, atttypmod)
  FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid WHERE attrelid = 'sales.orders'::regclass AND attnum > 0;
SELECT 'x'::information_schema.sql_identifier, 1::information_schema.cardinal_number, 'y'::information_schema.character_data;

-- Tableau, Metabase, Superset and Looker charts
SELECT CAST(TRUNC(EXTRACT(YEAR FROM "o"."at")) AS INTEGER) AS "yr:at:ok", DATE_TRUNC('QUARTER', CAST("o"."at" AS TIMESTAMP)), (1 + CAST(EXTRACT(DOW FROM "o"."at") AS INTEGER)), SUM(CAST("o"."qty" AS BIGINT)), SUM(1), AVG(CAST("o"."qty" AS DOUBLE PRECISION)),
  (CASE WHEN SUM("o"."qty") = 0 THEN NULL ELSE CAST(SUM("o"."amount") AS DOUBLE PRECISION) / SUM("o"."qty") END) FROM "sales"."orders" "o" WHERE (CAST("o"."at" AS DATE) >= (DATE '2024-01-05')) AND (STRPOS(CAST(LOWER("o"."region") AS TEXT), CAST('r' AS TEXT)) > 0) GROUP BY 1, 2, 3 HAVING (COUNT(1) > 0);
SELECT CAST(FLOOR((7 + EXTRACT(DOY FROM at) - 1 + EXTRACT(DOW FROM DATE_TRUNC('YEAR', at))) / 7) AS BIGINT), (CAST(at AS DATE) + -1 * CAST(EXTRACT(DOW FROM at) AS INTEGER) * INTERVAL '1 DAY'), TO_CHAR(at, 'FMMonth'), (EXTRACT(EPOCH FROM (at - TIMESTAMP '1900-01-01')) / (60.0 * 60 * 24)), SUBSTRING(region FROM 1 FOR CAST(1024 AS INTEGER)) FROM sales.orders;
SELECT CAST((DATE_TRUNC('week', ("source"."at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date), FLOOR((("source"."amount" - 0.0) / 12.5)) * 12.5 + 0.0, COUNT(*), CAST(SUM(qty) AS float) / NULLIF(COUNT(*), 0), PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY ratio), SUM(COUNT(*)) OVER (ORDER BY min(id) ROWS UNBOUNDED PRECEDING)
  FROM (SELECT * FROM "sales"."orders") AS "source" WHERE at < CAST((NOW() + INTERVAL '1 day') AS date) GROUP BY CAST((DATE_TRUNC('week', ("source"."at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS date), FLOOR((("source"."amount" - 0.0) / 12.5)) * 12.5 + 0.0 ORDER BY 1, 2;
SELECT DATE_TRUNC('hour', at) + INTERVAL '15 minutes' * FLOOR(EXTRACT(MINUTE FROM at) / 15), timestamp 'epoch' + id * interval '1 second', sum(amount) FROM sales.orders WHERE at >= TO_TIMESTAMP('2024-01-03 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND at < TO_DATE('2024-02-01', 'YYYY-MM-DD') GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 5;
SELECT (TO_CHAR(DATE_TRUNC('month', (at)::timestamptz AT TIME ZONE 'America/Los_Angeles'), 'YYYY-MM')), COALESCE(SUM(amount), 0), sum(DISTINCT cast(floor(coalesce(amount, 0) * (1000000 * 1.0)) AS decimal(65,0)) + ('x' || md5(id::varchar))::bit(64)::bigint::decimal(65,0)) FROM sales.orders GROUP BY 1;
