CREATE TABLE baskets (id int, body text);
--> CREATE TABLE
INSERT INTO baskets VALUES (1, '{"who": "Ann", "at": "2024-03-10T09:30:00+01:00", "paid": true, "items": [{"sku": "a", "n": 2, "tags": ["x", "y"]}, {"sku": "b", "n": "many"}], "notes": ["gift"]}'), (2, '{"who": null, "at": "2024-03-11", "items": []}'), (3, '[{"who": "Bo"}, {"who": "Cy"}]'), (4, '7'), (5, NULL);
--> INSERT 0 5
SELECT id, t.* FROM baskets, JSON_TABLE(body::jsonb, '$' COLUMNS (who text, NESTED '$.items[*]' COLUMNS (line FOR ORDINALITY, sku varchar(3), n int DEFAULT -1 ON ERROR, NESTED '$.tags[*]' COLUMNS (tag text PATH '$')), paid bool EXISTS PATH '$.paid', NESTED '$.notes[*]' COLUMNS (note text PATH '$'))) t;
--> id integer | who text | paid boolean | line integer | sku character varying(3) | n integer | tag text | note text
--> 1 | Ann | t | 1 | a | 2 | x | NULL
--> 1 | Ann | t | 1 | a | 2 | y | NULL
--> 1 | Ann | t | 2 | b | -1 | NULL | NULL
--> 1 | Ann | t | NULL | NULL | NULL | NULL | gift
--> 2 | NULL | f | NULL | NULL | NULL | NULL | NULL
--> 3 | NULL | f | NULL | NULL | NULL | NULL | NULL
--> 4 | NULL | f | NULL | NULL | NULL | NULL | NULL
--> SELECT 7
SELECT id, t.* FROM baskets LEFT JOIN JSON_TABLE(body, 'strict $.items[*] ? (@.n >= $least)' PASSING id AS least COLUMNS (item jsonb PATH '$', tags text[], skus text FORMAT JSON PATH '$.sku' WITH WRAPPER, bare text PATH '$.sku' OMIT QUOTES)) t ON true;
--> id integer | item jsonb | tags text[] | skus text | bare text
--> 1 | {"n": 2, "sku": "a", "tags": ["x", "y"]} | {x,y} | ["a"] | a
--> 2 | NULL | NULL | NULL | NULL
--> 3 | NULL | NULL | NULL | NULL
--> 4 | NULL | NULL | NULL | NULL
--> 5 | NULL | NULL | NULL | NULL
--> SELECT 5
SELECT id, (SELECT count(*) FROM JSON_TABLE(body, '$.items[*]' COLUMNS (sku text)) WHERE sku > 'a') FROM baskets;
--> id integer | count bigint
--> 1 | 1
--> 2 | 0
--> 3 | 0
--> 4 | 0
--> 5 | 0
--> SELECT 5
SELECT * FROM JSON_TABLE('[1, "x"]', '$[*]' COLUMNS (n int PATH '$') ERROR ON ERROR) AS t (renamed);
--> renamed integer
--> 1
--> NULL
--> SELECT 2
CREATE VIEW basket_lines AS SELECT id, sku FROM baskets, JSON_TABLE(body, '$.items[*]' COLUMNS (sku text));
--> CREATE VIEW
SELECT * FROM basket_lines;
--> id integer | sku text
--> 1 | a
--> 1 | b
--> SELECT 2
!SELECT * FROM baskets, JSON_TABLE(body, 'strict $.items[*]' COLUMNS (sku text) ERROR ON ERROR) WHERE id = 4;
--> ERROR 2203A
!SELECT * FROM JSON_TABLE('{}', '$' COLUMNS (a int ERROR ON EMPTY));
--> ERROR 22035
!SELECT * FROM JSON_TABLE('{}', '$' COLUMNS (a int, NESTED '$' AS a COLUMNS (b int)));
--> ERROR 42712
!SELECT * FROM JSON_TABLE('{}', '$' COLUMNS (a int) NULL ON ERROR);
--> ERROR 42601
SELECT id, JSON_VALUE(body, '$.who' DEFAULT 'none' ON EMPTY DEFAULT 'several' ON ERROR), JSON_VALUE(body, 'strict $.items[1].n' RETURNING int DEFAULT 2 + 3 ON ERROR), JSON_EXISTS(body, 'strict $.who' UNKNOWN ON ERROR), JSON_EXISTS(body, '$.who'), JSON_QUERY(body, '$.who' WITH CONDITIONAL WRAPPER), JSON_QUERY(body, '$.notes' RETURNING text[] EMPTY ARRAY ON EMPTY), JSON_QUERY(body, '$.who' RETURNING text OMIT QUOTES EMPTY OBJECT ON ERROR) FROM baskets WHERE id < 5;
--> id integer | json_value text | json_value integer | json_exists boolean | json_exists boolean | json_query jsonb | json_query text[] | json_query text
--> 1 | Ann | 5 | t | t | "\"Ann\"" | {gift} | Ann
--> 2 | NULL | 5 | t | t | null | {} | null
--> 3 | several | 5 | NULL | t | ["Bo", "Cy"] | {} | {}
--> 4 | none | 5 | NULL | f | NULL | {} | NULL
--> SELECT 4
SELECT id, JSON_VALUE(body, '$.at.datetime()'), JSON_EXISTS(body, '$.at ? (@.datetime() < $before)' PASSING date '2024-03-11' AS before), JSON_EXISTS(body, '$.at ? (@.datetime() < "2024-03-11".date())') FROM baskets;
--> id integer | json_value text | json_exists boolean | json_exists boolean
--> 1 | 2024-03-10 08:30:00+00 | t | t
--> 2 | 2024-03-11 | f | f
--> 3 | NULL | f | f
--> 4 | NULL | f | f
--> 5 | NULL | NULL | NULL
--> SELECT 5
SELECT JSON_VALUE('1', '$x - $y' PASSING 1 AS x, 2 AS y), JSON_VALUE('1', '$x - $y' PASSING 1 AS y, 2 AS x), JSON_QUERY('1', '$v' PASSING ARRAY[1, 2] AS v), JSON_QUERY('1', '$v' PASSING NULL AS v);
--> json_value text = -1
--> json_value text = 1
--> json_query jsonb = [1, 2]
--> json_query jsonb = null
--> SELECT 1
!SELECT JSON_VALUE('[1, 2]', '$[*]' ERROR ON ERROR);
--> ERROR 22034
!SELECT JSON_VALUE('{}', '$' ERROR ON ERROR);
--> ERROR 2203F
!SELECT JSON_VALUE('{}', '$missing');
--> ERROR 42704
!SELECT JSON_VALUE(body, '$.a' DEFAULT body ON EMPTY) FROM baskets;
--> ERROR 42804
!SELECT JSON_QUERY('[1, 2]', '$[*]' RETURNING int[] EMPTY OBJECT ON ERROR);
--> ERROR 42804
!SELECT JSON_QUERY('1', '$' WITH WRAPPER OMIT QUOTES);
--> ERROR 42601
SELECT JSON(' {"a": 1, "a": 2}'), JSON('{"a": {"b": 1}}' WITH UNIQUE KEYS), JSON_SCALAR(date '2024-01-02'), JSON_SCALAR('x'), JSON_SERIALIZE('[1,  2]'), JSON_SERIALIZE('1' RETURNING bytea), '[{"a": 1, "a": 2}]' IS JSON WITH UNIQUE KEYS;
--> json json = " {\"a\": 1, \"a\": 2}"
--> json json = {"a": {"b": 1}}
--> json_scalar json = "\"2024-01-02\""
--> json_scalar json = "\"x\""
--> json_serialize text = [1,  2]
--> json_serialize bytea = \x31
--> ?column? boolean = f
--> SELECT 1
SELECT JSON_OBJECT('a': NULL, 'b': 1, 'c': NULL ABSENT ON NULL), JSON_OBJECT('a': 1, 'b': NULL WITH UNIQUE KEYS RETURNING jsonb), JSON_ARRAY(1 RETURNING bytea), JSON_ARRAY(SELECT id FROM baskets WHERE id < 3 ORDER BY id DESC);
--> json_object json = {"b" : 1}
--> json_object jsonb = {"a": 1, "b": null}
--> json_array bytea = \x5b315d
--> json_array json = [2, 1]
--> SELECT 1
SELECT JSON_OBJECTAGG(id: nullif(id, 2) ABSENT ON NULL WITH UNIQUE KEYS RETURNING jsonb), JSON_ARRAYAGG(body FORMAT JSON ORDER BY id) FILTER (WHERE id > 2), jsonb_object_agg_strict(id, nullif(id, 1)) FROM baskets;
--> json_objectagg jsonb = {"1": 1, "3": 3, "4": 4, "5": 5}
--> json_arrayagg json = [[{"who": "Bo"}, {"who": "Cy"}], 7]
--> jsonb_object_agg_strict jsonb = {"2": 2, "3": 3, "4": 4, "5": 5}
--> SELECT 1
!SELECT JSON('[{"a": 1, "a": 2}]' WITH UNIQUE KEYS);
--> ERROR 22030
!SELECT JSON_OBJECT(1: 1, '1': NULL ABSENT ON NULL WITH UNIQUE KEYS);
--> ERROR 22030
!SELECT json_object_agg_unique(id % 2, id) FROM baskets;
--> ERROR 22030
CREATE TABLE shapes (name text, sides int, lengths numeric(4,1)[], extra jsonb);
--> CREATE TABLE
SELECT * FROM json_populate_record(NULL::shapes, '{"name": "kite", "lengths": [1, 2.25], "extra": "x", "other": 1}');
--> name text = kite
--> sides integer = NULL
--> lengths numeric(4,1)[] = {1.0,2.3}
--> extra jsonb = "\"x\""
--> SELECT 1
SELECT * FROM jsonb_populate_recordset(ROW('none', 3, NULL, NULL)::shapes, '[{"sides": null}, {"name": "bar", "lengths": "{4}"}]');
--> name text | sides integer | lengths numeric(4,1)[] | extra jsonb
--> bar | 3 | {4.0} | NULL
--> none | NULL | NULL | NULL
--> SELECT 2
SELECT (jsonb_populate_record(NULL::shapes, '{"sides": 4}')).sides, (json_populate_record(ROW(1, 2), '{"f2": 5}'))::text, jsonb_populate_record_valid(NULL::shapes, '{"sides": "x"}'), jsonb_populate_record_valid(NULL::shapes, '{}');
--> sides integer = 4
--> json_populate_record text = (1,5)
--> jsonb_populate_record_valid boolean = f
--> jsonb_populate_record_valid boolean = t
--> SELECT 1
!SELECT * FROM json_populate_record(NULL::shapes, '{"lengths": 1}');
--> ERROR 22P02
!SELECT * FROM json_populate_record(NULL::shapes, '[]');
--> ERROR 22023
SELECT item, jsonb_path_query_array(item, '$.integer()', silent => true), jsonb_path_query_array(item, '$.bigint()', silent => true), jsonb_path_query_array(item, '$.decimal(3, 1)', silent => true), jsonb_path_query_array(item, '$.boolean()', silent => true), jsonb_path_query_array(item, '$.string()', silent => true) FROM jsonb_array_elements('[1.55, "12", "1.5", 0, 3000000000, "yes", true, null, [1, "2"], {}, "NaN"]') item;
--> item jsonb | jsonb_path_query_array jsonb | jsonb_path_query_array jsonb | jsonb_path_query_array jsonb | jsonb_path_query_array jsonb | jsonb_path_query_array jsonb
--> "\"1.5\"" | [] | [] | [1.5] | [] | ["1.5"]
--> "\"12\"" | [12] | [12] | [12.0] | [] | ["12"]
--> "\"NaN\"" | [] | [] | [] | [] | ["NaN"]
--> "\"yes\"" | [] | [] | [] | [true] | ["yes"]
--> 0 | [0] | [0] | [0.0] | [false] | ["0"]
--> 1.55 | [2] | [2] | [1.6] | [] | ["1.55"]
--> 3000000000 | [] | [3000000000] | [] | [] | ["3000000000"]
--> [1, "2"] | [1, 2] | [1, 2] | [1.0, 2.0] | [true] | ["1", "2"]
--> null | [] | [] | [] | [] | []
--> true | [] | [] | [] | [true] | ["true"]
--> {} | [] | [] | [] | [] | []
--> SELECT 11
SELECT jsonb_path_query('[{"a": 1.5, "bb": {"c": "xyz", "d": [1e100]}}, "s", {"e": {"f": null}}]', 'strict $.** ? (@.type() == "object").keyvalue()');
--> jsonb_path_query jsonb
--> {"id": 100, "key": "e", "value": {"f": null}}
--> {"id": 116, "key": "f", "value": null}
--> {"id": 16, "key": "a", "value": 1.5}
--> {"id": 16, "key": "bb", "value": {"c": "xyz", "d": [10000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000]}}
--> {"id": 52, "key": "c", "value": "xyz"}
--> {"id": 52, "key": "d", "value": [10000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000]}
--> SELECT 6
SELECT jsonb_path_query_array('{"a": 1, "b": 2}', '$.keyvalue().keyvalue().id');
--> jsonb_path_query_array jsonb = [20000000000, 20000000000, 20000000000, 60000000000, 60000000000, 60000000000]
--> SELECT 1
SET TimeZone = 'America/New_York';
--> SET
SELECT item, jsonb_path_query_array_tz(item, '$.datetime().type()', silent => true), jsonb_path_query_array_tz(item, '$.date()', silent => true), jsonb_path_query_array_tz(item, '$.time(1)', silent => true), jsonb_path_query_array_tz(item, '$.timestamp()', silent => true), jsonb_path_query_array_tz(item, '$.timestamp_tz(0).string()', silent => true), jsonb_path_match_tz(item, '$.datetime() > "2024-03-10 03:00:00".datetime()') FROM jsonb_array_elements('["2024-03-10", "12:34:56.78", "12:34:56+05:30", "2024-03-10 12:34:56.78", "2024-03-10T02:00:00Z", "2024-03-10 12:34:56.5-03", "10 March", 1]') item;
--> item jsonb | jsonb_path_query_array_tz jsonb | jsonb_path_query_array_tz jsonb | jsonb_path_query_array_tz jsonb | jsonb_path_query_array_tz jsonb | jsonb_path_query_array_tz jsonb | jsonb_path_match_tz boolean
--> "\"10 March\"" | [] | [] | [] | [] | [] | NULL
--> "\"12:34:56+05:30\"" | ["time with time zone"] | [] | ["12:34:56"] | [] | [] | NULL
--> "\"12:34:56.78\"" | ["time without time zone"] | [] | ["12:34:56.8"] | [] | [] | NULL
--> "\"2024-03-10 12:34:56.5-03\"" | ["timestamp with time zone"] | ["2024-03-10"] | ["11:34:56.5"] | ["2024-03-10T11:34:56.5"] | ["2024-03-10T12:34:57-03:00"] | t
--> "\"2024-03-10 12:34:56.78\"" | ["timestamp without time zone"] | ["2024-03-10"] | ["12:34:56.8"] | ["2024-03-10T12:34:56.78"] | ["2024-03-10T12:34:57-04:00"] | t
--> "\"2024-03-10T02:00:00Z\"" | ["timestamp with time zone"] | ["2024-03-09"] | ["21:00:00"] | ["2024-03-09T21:00:00"] | ["2024-03-10T02:00:00+00:00"] | f
--> "\"2024-03-10\"" | ["date"] | ["2024-03-10"] | [] | ["2024-03-10T00:00:00"] | ["2024-03-10T00:00:00-05:00"] | f
--> 1 | [] | [] | [] | [] | [] | NULL
--> SELECT 8
SELECT jsonb_path_query('"10/03/2024 7:05 PM +02"', '$.datetime("DD/MM/YYYY HH12:MI AM TZH")'), jsonb_path_query('"12h05"', '$.datetime("HH24\"h\"MI")');
--> jsonb_path_query jsonb = "\"2024-03-10T19:05:00+02:00\""
--> jsonb_path_query jsonb = "\"12:05:00\""
--> SELECT 1
!SELECT jsonb_path_query('"2024-03-10"', '$.timestamp_tz()');
--> ERROR 0A000
!SELECT jsonb_path_query('"2024-03-10 1"', '$.datetime("YYYY-MM-DD")');
--> ERROR 22007
!SELECT jsonb_path_query('"2024-03"', '$.datetime("YYYY-MM-DD")');
--> ERROR 22007
!SELECT jsonb_path_query('"2024x03"', '$.datetime("YYYYxMM")', silent => true);
--> ERROR 22007
SELECT jsonb_path_match('"1000000-01-01"', '$.datetime() > "2020-01-01 12:00:00".datetime()');
--> jsonb_path_match boolean = t
--> SELECT 1
RESET TimeZone;
--> RESET
-- Paths of keys and [*] are followed through the text.
SELECT document, path, jsonb_path_query_array(document, path::jsonpath, silent => true), document @? path::jsonpath FROM jsonb_array_elements('[{"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]}, [{"a": {"b": null}}, {"a": [{"b": {}}]}], {"a": []}, "a"]') document, unnest(ARRAY['$', '$.a.b', '$[*].a[*].b[*]', 'strict $.a[*].b', 'strict $[*].a', 'strict $.a.b']) path;
--> document jsonb | path text | jsonb_path_query_array jsonb | ?column? boolean
--> "\"a\"" | $ | ["a"] | t
--> "\"a\"" | $.a.b | [] | f
--> "\"a\"" | $[*].a[*].b[*] | [] | f
--> "\"a\"" | strict $.a.b | [] | NULL
--> "\"a\"" | strict $.a[*].b | [] | NULL
--> "\"a\"" | strict $[*].a | [] | NULL
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | $ | [[{"a": {"b": null}}, {"a": [{"b": {}}]}]] | t
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | $.a.b | [null, {}] | t
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | $[*].a[*].b[*] | [null, {}] | t
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | strict $.a.b | [] | NULL
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | strict $.a[*].b | [] | NULL
--> [{"a": {"b": null}}, {"a": [{"b": {}}]}] | strict $[*].a | [{"b": null}, [{"b": {}}]] | t
--> {"a": []} | $ | [{"a": []}] | t
--> {"a": []} | $.a.b | [] | f
--> {"a": []} | $[*].a[*].b[*] | [] | f
--> {"a": []} | strict $.a.b | [] | NULL
--> {"a": []} | strict $.a[*].b | [] | f
--> {"a": []} | strict $[*].a | [] | NULL
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | $ | [{"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]}] | t
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | $.a.b | ["x\n", [3]] | t
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | $[*].a[*].b[*] | ["x\n", 2, 3] | t
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | strict $.a.b | [] | NULL
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | strict $.a[*].b | ["x\n"] | NULL
--> {"a": [{"b": "x\n"}, [{"b": 2}], {"b": [3]}, 4]} | strict $[*].a | [] | NULL
--> SELECT 24
