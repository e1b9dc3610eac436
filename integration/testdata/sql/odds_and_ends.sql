CREATE TABLE stalls (id int, name text, rating int);
--> CREATE TABLE
INSERT INTO stalls VALUES (1, 'north', 3), (2, 'south', 4);
--> INSERT 0 2
SELECT name, (SELECT grouping(name)), (SELECT (SELECT grouping(name, id)) WHERE id = 1) FROM stalls GROUP BY ROLLUP (name, id);
--> name text | grouping integer | grouping integer
--> NULL | 1 | NULL
--> north | 0 | 0
--> north | 0 | NULL
--> south | 0 | NULL
--> south | 0 | NULL
--> SELECT 5
!SELECT 1 FROM stalls WHERE (SELECT grouping(name)) = 0 GROUP BY name;
--> ERROR 42803
SELECT count(*), unnest(ARRAY[1, 1, 3]) FROM stalls GROUP BY unnest(ARRAY[1, 1, 3]);
--> count bigint | unnest integer
--> 2 | 3
--> 4 | 1
--> SELECT 2
SELECT name, count(*) FROM stalls GROUP BY name, generate_series(1, id);
--> name text | count bigint
--> north | 1
--> south | 1
--> south | 1
--> SELECT 3
SELECT r::text, r IS NULL FROM (VALUES (ROW(1, 2)), (ROW(NULL, 3)), (ROW(NULL, NULL)), (NULL)) t (r);
--> r text | ?column? boolean
--> (,) | t
--> (,3) | f
--> (1,2) | f
--> NULL | t
--> SELECT 4
SELECT (NULL::stalls).name, ('(3,"a b",)'::stalls).*, (SELECT count(*) FROM stalls s WHERE s = ROW(1, 'north', 3)::stalls);
--> name text = NULL
--> id integer = 3
--> name text = a b
--> rating integer = NULL
--> count bigint = 1
--> SELECT 1
SELECT concat_ws('-', VARIADIC array_agg(id ORDER BY id)), format('%s and %s', VARIADIC array_agg(name ORDER BY id)), concat(VARIADIC NULL::int[]), concat(VARIADIC '{}'::int[]), format('x', VARIADIC NULL::int[]), jsonb_extract_path('{"north": {"south": 1}}', VARIADIC array_agg(name ORDER BY id)), json_build_array(VARIADIC array_agg(rating ORDER BY id)) FROM stalls;
--> concat_ws text = 1-2
--> format text = north and south
--> concat text = NULL
--> concat text = ""
--> format text = x
--> jsonb_extract_path jsonb = 1
--> json_build_array json = [3, 4]
--> SELECT 1
!SELECT concat(VARIADIC 1);
--> ERROR 42804
SELECT 'a\377c'::bytea LIKE 'a_c', 'a_c'::bytea NOT LIKE 'a$_%'::bytea ESCAPE '$'::bytea, bit_or(b), bit_and(b), max(position(B'1' IN b)), max(get_bit(b, 0)) FROM (VALUES (B'01'), (B'10')) t (b);
--> ?column? boolean = t
--> ?column? boolean = f
--> bit_or bit = 11
--> bit_and bit = 00
--> max integer = 2
--> max integer = 1
--> SELECT 1
SELECT day > timestamptz '2020-01-01', day < timestamp 'infinity', day = timestamp '2020-01-01' FROM (VALUES (date '2022020-01-01'), ('2020-01-01'), ('infinity')) t (day);
--> ?column? boolean | ?column? boolean | ?column? boolean
--> f | t | t
--> t | f | f
--> t | t | f
--> SELECT 3
SELECT '2011-03-27 01:59:59 MSK'::timestamptz, '2011-03-27 02:30 MSK'::timestamptz, '2014-10-26 00:59:59 MSK'::timestamptz, '2014-10-26 01:30 MSK'::timestamptz, to_timestamp('2011-12-18 11:38ESTFOO24', 'YYYY-MM-DD HH12:MITZFOOSS');
--> timestamptz timestamp with time zone = 2011-03-26 22:59:59+00
--> timestamptz timestamp with time zone = 2011-03-26 22:30:00+00
--> timestamptz timestamp with time zone = 2014-10-25 20:59:59+00
--> timestamptz timestamp with time zone = 2014-10-25 22:30:00+00
--> to_timestamp timestamp with time zone = 2011-12-18 16:38:24+00
--> SELECT 1
SELECT 1_0.5e0_1, round(5.5e131071, -131073), interval '2 millenniums', 'trigger'::regtype::text, parse_ident('a.b[]', strict => false);
--> ?column? numeric = 105
--> round numeric = 0
--> interval interval = 2000 years
--> text text = trigger
--> parse_ident text[] = {a,b}
--> SELECT 1
SELECT * FROM (VALUES ('1', 'int2'), ('70000', 'int2'), ('123.4', 'numeric(2,1)')) t (input, type), pg_input_error_info(input, type);
--> input text | type text | message text | detail text | hint text | sql_error_code text
--> 1 | int2 | NULL | NULL | NULL | NULL
--> 123.4 | numeric(2,1) | numeric field overflow | A field with precision 2, scale 1 must round to an absolute value less than 10^1. | NULL | 22003
--> 70000 | int2 | value "70000" is out of range for type smallint | NULL | NULL | 22003
--> SELECT 3
CREATE TEMP TABLE parts (list int[], grid int[], body jsonb);
--> CREATE TABLE
INSERT INTO parts VALUES ('{1,2,3}', '{{1,2},{3,4}}', '{"a": [1]}'), (NULL, NULL, NULL);
--> INSERT 0 2
UPDATE parts SET list[5:6] = '{5,6,7}', list[0] = 0, grid[2:2][1:2] = '{8,9}', body['a'][2]['b'] = '"x"', body['c'] = NULL;
--> UPDATE 2
SELECT * FROM parts;
--> list integer[] | grid integer[] | body jsonb
--> [0:6]={0,1,2,3,NULL,5,6} | {{1,2},{8,9}} | {"a": [1, null, {"b": "x"}], "c": null}
--> [0:6]={0,NULL,NULL,NULL,NULL,5,6} | [2:2][1:2]={{8,9}} | {"a": [null, null, {"b": "x"}], "c": null}
--> SELECT 2
UPDATE parts SET list[:1] = ARRAY[-1, -2], grid[:][2:] = '{0,0}', body['a'][-1] = '2';
--> UPDATE 2
SELECT * FROM parts;
--> list integer[] | grid integer[] | body jsonb
--> [0:6]={-1,-2,2,3,NULL,5,6} | {{1,0},{8,0}} | {"a": [1, null, 2], "c": null}
--> [0:6]={-1,-2,NULL,NULL,NULL,5,6} | [2:2][1:2]={{8,0}} | {"a": [null, null, 2], "c": null}
--> SELECT 2
!UPDATE parts SET list[1:3] = '{1}';
--> ERROR 2202E
!UPDATE parts SET grid[3:3] = '{1,2}';
--> ERROR 2202E
!UPDATE parts SET body['c']['d'] = '1';
--> ERROR 22023
!UPDATE parts SET body['a'][-9] = '1';
--> ERROR 22023
INSERT INTO stalls VALUES (generate_series(3, 4), 'east', (SELECT max(rating) FROM stalls)) RETURNING *;
--> id integer | name text | rating integer
--> 3 | east | 4
--> 4 | east | 4
--> INSERT 0 2
SELECT * FROM unnest(ARRAY[ROW(1, 'a'::text), ROW(2, 'b'::text)]) AS t (n int, word text), json_populate_record(NULL::record, '{"x": 7}') AS r (x int, y text);
--> n integer | word text | x integer | y text
--> 1 | a | 7 | NULL
--> 2 | b | 7 | NULL
--> SELECT 2
!SELECT * FROM unnest(ARRAY[ROW(1, 2)]) AS t (n int, word text);
--> ERROR 42804
WITH RECURSIVE walk (n) AS (SELECT 0 UNION ALL SELECT (n + 1) % 3 FROM walk) CYCLE n SET looped TO 'Y' DEFAULT 'N' USING path SELECT n, looped FROM walk;
--> n integer | looped text
--> 0 | N
--> 0 | Y
--> 1 | N
--> 2 | N
--> SELECT 4
