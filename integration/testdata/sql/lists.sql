CREATE TABLE l (id int, v int[], s text[], n numeric(30,2)[], k int, w text);
--> CREATE TABLE
INSERT INTO l VALUES (1, '{}', '{}', '{}', 2, 'a'), (2, '{1}', '{a}', '{1.50}', NULL, NULL), (3, '{1,2,3,2}', '{"a long string in a buffer",b,"",b}', '{1000000000000000000000.25,2}', 2, 'b'), (4, '{NULL,2}', '{NULL,"null"}', '{NULL}', 1, 'null'), (5, NULL, NULL, NULL, 3, 'a'), (6, '{3,3}', '{"x y",a}', '{-3}', 3, 'a%');
--> INSERT 0 6
SELECT id, v[1], v[k], v[0], v[9], v[1][1], v[2:3], v[:k], v[k:], v[3:2], v[1:1][1:1], s[k], n[1], array_length(v, 1), array_length(v, k), array_lower(v, 1), array_upper(v, 1), array_ndims(v), cardinality(s) FROM l;
--> id integer | v integer | v integer | v integer | v integer | v integer | v integer[] | v integer[] | v integer[] | v integer[] | v integer[] | s text | n numeric(30,2) | array_length integer | array_length integer | array_lower integer | array_upper integer | array_ndims integer | cardinality integer
--> 1 | NULL | NULL | NULL | NULL | NULL | {} | {} | {} | {} | {} | NULL | NULL | NULL | NULL | NULL | NULL | NULL | 0
--> 2 | 1 | NULL | NULL | NULL | NULL | {} | NULL | NULL | {} | {} | NULL | 1.50 | 1 | NULL | 1 | 1 | 1 | 1
--> 3 | 1 | 2 | NULL | NULL | NULL | {2,3} | {1,2} | {2,3,2} | {} | {} | b | 1000000000000000000000.25 | 4 | NULL | 1 | 4 | 1 | 4
--> 4 | NULL | NULL | NULL | NULL | NULL | {2} | {NULL} | {NULL,2} | {} | {} | NULL | NULL | 2 | 2 | 1 | 2 | 1 | 2
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 6 | 3 | NULL | NULL | NULL | NULL | {3} | {3,3} | {} | {} | {} | NULL | -3.00 | 2 | NULL | 1 | 2 | 1 | 2
--> SELECT 6
SELECT id, v || k, k || v, v || v, v || NULL::int[], s || w, array_cat(s, ARRAY[w, 'z']), n || 1.5, ARRAY[k, id, NULL], ARRAY[w, s[1]], ARRAY[ROW(k, w), ROW(id, 'z'::text)] FROM l;
--> id integer | ?column? integer[] | ?column? integer[] | ?column? integer[] | ?column? integer[] | ?column? text[] | array_cat text[] | ?column? numeric[] | array integer[] | array text[] | array record[]
--> 1 | {2} | {2} | {} | {} | {a} | {a,z} | {1.5} | {2,1,NULL} | {a,NULL} | {"(2,a)","(1,z)"}
--> 2 | {1,NULL} | {NULL,1} | {1,1} | {1} | {a,NULL} | {a,NULL,z} | {1.50,1.5} | {NULL,2,NULL} | {NULL,a} | {"(,)","(2,z)"}
--> 3 | {1,2,3,2,2} | {2,1,2,3,2} | {1,2,3,2,1,2,3,2} | {1,2,3,2} | {"a long string in a buffer",b,"",b,b} | {"a long string in a buffer",b,"",b,b,z} | {1000000000000000000000.25,2.00,1.5} | {2,3,NULL} | {b,"a long string in a buffer"} | {"(2,b)","(3,z)"}
--> 4 | {NULL,2,1} | {1,NULL,2} | {NULL,2,NULL,2} | {NULL,2} | {NULL,"null","null"} | {NULL,"null","null",z} | {NULL,1.5} | {1,4,NULL} | {"null",NULL} | {"(1,null)","(4,z)"}
--> 5 | {3} | {3} | NULL | NULL | {a} | {a,z} | {1.5} | {3,5,NULL} | {a,NULL} | {"(3,a)","(5,z)"}
--> 6 | {3,3,3} | {3,3,3} | {3,3,3,3} | {3,3} | {"x y",a,a%} | {"x y",a,a%,z} | {-3.00,1.5} | {3,6,NULL} | {a%,"x y"} | {"(3,a%)","(6,z)"}
--> SELECT 6
SELECT id, array_position(v, k), array_position(v, NULL), array_position(v, 2, 3), array_position(v, 2, -1), array_positions(v, k), array_positions(s, 'b'), array_remove(v, k), array_remove(s, w), array_replace(v, k, id), array_replace(s, NULL, 'none'), array_replace(n, 2, 0.125) FROM l;
--> id integer | array_position integer | array_position integer | array_position integer | array_position integer | array_positions integer[] | array_positions integer[] | array_remove integer[] | array_remove text[] | array_replace integer[] | array_replace text[] | array_replace numeric[]
--> 1 | NULL | NULL | NULL | NULL | {} | {} | {} | {} | {} | {} | {}
--> 2 | NULL | NULL | NULL | NULL | {} | {} | {1} | {a} | {1} | {a} | {1.50}
--> 3 | 2 | NULL | 4 | 2 | {2,4} | {2,4} | {1,3} | {"a long string in a buffer",""} | {1,3,3,3} | {"a long string in a buffer",b,"",b} | {1000000000000000000000.25,0.125}
--> 4 | NULL | 1 | NULL | 2 | {} | {} | {NULL,2} | {NULL} | {NULL,2} | {none,"null"} | {NULL}
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 6 | 1 | NULL | NULL | NULL | {1,2} | {} | {} | {"x y",a} | {6,6} | {"x y",a} | {-3.00}
--> SELECT 6
!SELECT array_position(v, 2, k) FROM l;
--> ERROR 22004
SELECT id, trim_array(v, 1) FROM l WHERE id > 1;
--> id integer | trim_array integer[]
--> 2 | {}
--> 3 | {1,2,3}
--> 4 | {NULL}
--> 5 | NULL
--> 6 | {3}
--> SELECT 5
!SELECT trim_array(v, 1) FROM l;
--> ERROR 2202E
SELECT id, array_to_string(s, w), array_to_string(v, '-', w), array_to_string(n, ''), string_to_array(array_to_string(s, ','), ',', w), string_to_array('a b', w), string_to_array(w, '') FROM l;
--> id integer | array_to_string text | array_to_string text | array_to_string text | string_to_array text[] | string_to_array text[] | string_to_array text[]
--> 1 | "" | "" | "" | {} | {""," b"} | {a}
--> 2 | NULL | 1 | 1.50 | {a} | {a," ",b} | NULL
--> 3 | a long string in a bufferbbbbb | 1-2-3-2 | 1000000000000000000000.252.00 | {"a long string in a buffer",NULL,"",NULL} | {"a ",""} | {b}
--> 4 | null | null-2 | "" | {NULL} | {"a b"} | {"null"}
--> 5 | NULL | NULL | NULL | NULL | {""," b"} | {a}
--> 6 | x ya%a | 3-3 | -3.00 | {"x y",a} | {"a b"} | {a%}
--> SELECT 6
SELECT id, v::text[], v::numeric(5,1)[], n::float8[], s::varchar(2)[], s::text, n::text, ROW(v, s, ROW(w, n))::text, (ROW(k, s)).f2 FROM l;
--> id integer | v text[] | v numeric(5,1)[] | n double precision[] | s character varying(2)[] | s text | n text | row text | f2 text[]
--> 1 | {} | {} | {} | {} | {} | {} | ({},{},"(a,{})") | {}
--> 2 | {1} | {1.0} | {1.5} | {a} | {a} | {1.50} | ({1},{a},"(,{1.50})") | {a}
--> 3 | {1,2,3,2} | {1.0,2.0,3.0,2.0} | {1e+21,2} | {"a ",b,"",b} | {"a long string in a buffer",b,"",b} | {1000000000000000000000.25,2.00} | ("{1,2,3,2}","{""a long string in a buffer"",b,"""",b}","(b,""{1000000000000000000000.25,2.00}"")") | {"a long string in a buffer",b,"",b}
--> 4 | {NULL,2} | {NULL,2.0} | {NULL} | {NULL,nu} | {NULL,"null"} | {NULL} | ("{NULL,2}","{NULL,""null""}","(null,{NULL})") | {NULL,"null"}
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | (,,"(a,)") | NULL
--> 6 | {3,3} | {3.0,3.0} | {-3} | {"x ",a} | {"x y",a} | {-3.00} | ("{3,3}","{""x y"",a}","(a%,{-3.00})") | {"x y",a}
--> SELECT 6
!SELECT s::int[] FROM l;
--> ERROR 22P02
SELECT id, (s[2:0])::int[], (CASE WHEN id = 1 THEN s END)::int[] FROM l;
--> id integer | s integer[] | int4 integer[]
--> 1 | {} | {}
--> 2 | {} | NULL
--> 3 | {} | NULL
--> 4 | {} | NULL
--> 5 | NULL | NULL
--> 6 | {} | NULL
--> SELECT 6
SELECT id, v @> '{2}', v @> '{2,2,1}', v @> '{}', v @> '{NULL}', v <@ '{1,2,3}', v <@ '{}', v <@ '{NULL,2}', v && '{3,NULL}', '{1,3}' && v, s @> '{b,""}', s <@ '{a,"x y"}', n && '{2.0,1.5}', v @> NULL FROM l;
--> id integer | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean
--> 1 | f | f | t | f | t | t | t | f | f | f | t | f | NULL
--> 2 | f | f | t | f | t | f | f | f | t | f | t | t | NULL
--> 3 | t | t | t | f | t | f | f | t | t | t | f | t | NULL
--> 4 | t | f | t | f | f | f | f | f | f | f | f | f | NULL
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 6 | f | f | t | f | t | f | f | t | t | f | t | f | NULL
--> SELECT 6
SELECT x.id, y.id, x.v = y.v, x.s < y.s, x.n >= y.n, x.v @> y.v, x.s <@ y.s, x.v && y.v FROM l x, l y WHERE x.id <= y.id;
--> id integer | id integer | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean
--> 1 | 1 | t | f | t | t | t | f
--> 1 | 2 | f | t | f | f | t | f
--> 1 | 3 | f | t | f | f | t | f
--> 1 | 4 | f | t | f | f | t | f
--> 1 | 5 | NULL | NULL | NULL | NULL | NULL | NULL
--> 1 | 6 | f | t | f | f | t | f
--> 2 | 2 | t | f | t | t | t | t
--> 2 | 3 | f | t | f | f | f | t
--> 2 | 4 | f | t | f | f | f | f
--> 2 | 5 | NULL | NULL | NULL | NULL | NULL | NULL
--> 2 | 6 | f | t | t | f | t | f
--> 3 | 3 | t | f | t | t | t | t
--> 3 | 4 | f | t | f | f | f | t
--> 3 | 5 | NULL | NULL | NULL | NULL | NULL | NULL
--> 3 | 6 | f | t | t | t | f | t
--> 4 | 4 | t | f | t | f | f | t
--> 4 | 5 | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | 6 | f | f | t | f | f | f
--> 5 | 5 | NULL | NULL | NULL | NULL | NULL | NULL
--> 5 | 6 | NULL | NULL | NULL | NULL | NULL | NULL
--> 6 | 6 | t | f | t | t | t | t
--> SELECT 21
SELECT id, 2 = ANY (v), k = ANY (v), 2 <> ALL (v), k <> ALL (v), k > ALL (v), k <= ANY (v), NULL = ANY (v), 'a' = ANY (s), 'a' <> ALL (s), 2 = ANY (n), w LIKE ANY (s), w NOT LIKE ALL (s), w LIKE ANY ('{a%,NULL}'), w ~ ALL ('{a,%$}') FROM l;
--> id integer | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean | ?column? boolean
--> 1 | f | f | t | t | t | f | f | f | t | f | f | t | t | f
--> 2 | f | NULL | t | NULL | NULL | NULL | NULL | t | f | f | NULL | NULL | NULL | NULL
--> 3 | t | t | f | f | f | t | NULL | f | t | t | t | f | NULL | f
--> 4 | t | NULL | f | NULL | f | t | NULL | NULL | NULL | NULL | t | f | NULL | f
--> 5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | t | f
--> 6 | f | t | t | f | f | t | NULL | t | f | f | f | t | t | t
--> SELECT 6
SELECT id, 'a' = ANY (s), 3 <> ALL (v) FROM l WHERE id <> 4;
--> id integer | ?column? boolean | ?column? boolean
--> 1 | f | t
--> 2 | t | t
--> 3 | f | f
--> 5 | NULL | NULL
--> 6 | t | f
--> SELECT 5
SELECT id, k = ANY ((SELECT array_agg(id) FROM l WHERE id < 3)::int[]), k <> ALL ((SELECT array_agg(k) FROM l WHERE id < 3)::int[]), k = ANY ((SELECT v FROM l WHERE id = 1)::int[]) FROM l;
--> id integer | ?column? boolean | ?column? boolean | ?column? boolean
--> 1 | t | f | f
--> 2 | NULL | NULL | f
--> 3 | t | f | f
--> 4 | t | NULL | f
--> 5 | f | NULL | f
--> 6 | f | NULL | f
--> SELECT 6
SELECT 'a' ~ ANY (ARRAY[w, '(']) FROM l WHERE w = 'a';
--> ?column? boolean
--> t
--> t
--> SELECT 2
SELECT id, unnest(v), unnest(s), unnest(n[2:]) FROM l;
--> id integer | unnest integer | unnest text | unnest numeric
--> 2 | 1 | a | NULL
--> 3 | 1 | a long string in a buffer | 2.00
--> 3 | 2 | b | NULL
--> 3 | 2 | b | NULL
--> 3 | 3 | "" | NULL
--> 4 | 2 | null | NULL
--> 4 | NULL | NULL | NULL
--> 6 | 3 | a | NULL
--> 6 | 3 | x y | NULL
--> SELECT 9
SELECT id, u.* FROM l, unnest(s, v[2:]) WITH ORDINALITY AS u;
--> id integer | unnest text | unnest integer | ordinality bigint
--> 2 | a | NULL | 1
--> 3 | "" | 2 | 3
--> 3 | a long string in a buffer | 2 | 1
--> 3 | b | 3 | 2
--> 3 | b | NULL | 4
--> 4 | NULL | 2 | 1
--> 4 | null | NULL | 2
--> 6 | a | NULL | 2
--> 6 | x y | 3 | 1
--> SELECT 9
SELECT id, u.* FROM l LEFT JOIN LATERAL unnest(v) WITH ORDINALITY AS u ON true;
--> id integer | u integer | ordinality bigint
--> 1 | NULL | NULL
--> 2 | 1 | 1
--> 3 | 1 | 1
--> 3 | 2 | 2
--> 3 | 2 | 4
--> 3 | 3 | 3
--> 4 | 2 | 2
--> 4 | NULL | 1
--> 5 | NULL | NULL
--> 6 | 3 | 1
--> 6 | 3 | 2
--> SELECT 11
SELECT id, v, unnest(ARRAY[ROW(k, w), NULL]), generate_series(1, k) FROM l WHERE id < 4;
--> id integer | v integer[] | unnest record | generate_series integer
--> 1 | {} | (2,a) | 1
--> 1 | {} | NULL | 2
--> 2 | {1} | (,) | NULL
--> 2 | {1} | NULL | NULL
--> 3 | {1,2,3,2} | (2,b) | 1
--> 3 | {1,2,3,2} | NULL | 2
--> SELECT 6
SELECT k, array_agg(id ORDER BY id), array_agg(w ORDER BY id DESC), array_agg(ROW(v, w) ORDER BY id), array_agg(DISTINCT n[1]), min(v), max(s), json_agg(s ORDER BY id) FROM l GROUP BY k;
--> k integer | array_agg integer[] | array_agg text[] | array_agg record[] | array_agg numeric[] | min integer[] | max text[] | json_agg json
--> 1 | {4} | {"null"} | {"(\"{NULL,2}\",null)"} | {NULL} | {NULL,2} | {NULL,"null"} | [[null,"null"]]
--> 2 | {1,3} | {b,a} | {"({},a)","(\"{1,2,3,2}\",b)"} | {1000000000000000000000.25,NULL} | {} | {"a long string in a buffer",b,"",b} | "[[], \n [\"a long string in a buffer\",\"b\",\"\",\"b\"]]"
--> 3 | {5,6} | {a%,a} | {"(,a)","(\"{3,3}\",a%)"} | {-3.00,NULL} | {3,3} | {"x y",a} | "[null, \n [\"x y\",\"a\"]]"
--> NULL | {2} | {NULL} | {"({1},)"} | {1.50} | {1} | {a} | [["a"]]
--> SELECT 4
SELECT id, array_agg(w) OVER (ORDER BY id), array_agg(k) OVER (ORDER BY id ROWS 1 PRECEDING), max(s) OVER (ORDER BY id ROWS 2 PRECEDING), lag(s, 1, '{none}') OVER (ORDER BY id), first_value(n) OVER (ORDER BY id DESC ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM l;
--> id integer | array_agg text[] | array_agg integer[] | max text[] | lag text[] | first_value numeric[]
--> 1 | {a} | {2} | {} | {none} | NULL
--> 2 | {a,NULL} | {2,NULL} | {a} | {} | {}
--> 3 | {a,NULL,b} | {NULL,2} | {"a long string in a buffer",b,"",b} | {a} | {1.50}
--> 4 | {a,NULL,b,"null"} | {2,1} | {NULL,"null"} | {"a long string in a buffer",b,"",b} | {1000000000000000000000.25,2.00}
--> 5 | {a,NULL,b,"null",a} | {1,3} | {NULL,"null"} | {NULL,"null"} | {NULL}
--> 6 | {a,NULL,b,"null",a,a%} | {3,3} | {NULL,"null"} | NULL | NULL
--> SELECT 6
SELECT s, ROW(k, v[1:1]), count(*) FROM (SELECT * FROM l UNION ALL SELECT * FROM l WHERE id > 3) AS twice GROUP BY 1, 2 ORDER BY 1, 2;
--> s text[] | row record | count bigint
--> {} | (2,{}) | 1
--> {a} | (,{1}) | 1
--> {"a long string in a buffer",b,"",b} | (2,{1}) | 1
--> {"x y",a} | (3,{3}) | 2
--> {NULL,"null"} | (1,{NULL}) | 2
--> NULL | (3,) | 2
--> SELECT 6
SELECT x.id, y.id, y.s, coalesce(y.n, x.n, '{0}'), CASE WHEN x.k = 2 THEN x.s WHEN x.k = 3 THEN '[0:0]={z}' ELSE y.s END FROM l x LEFT JOIN l y ON x.v[1:1] = y.v[1:1] AND x.id < y.id;
--> id integer | id integer | s text[] | coalesce numeric[] | s text[]
--> 1 | NULL | NULL | {} | {}
--> 2 | 3 | {"a long string in a buffer",b,"",b} | {1000000000000000000000.25,2.00} | {"a long string in a buffer",b,"",b}
--> 3 | NULL | NULL | {1000000000000000000000.25,2.00} | {"a long string in a buffer",b,"",b}
--> 4 | NULL | NULL | {NULL} | NULL
--> 5 | NULL | NULL | {0} | [0:0]={z}
--> 6 | NULL | NULL | {-3.00} | [0:0]={z}
--> SELECT 6
SELECT count(*), sum(x), max(place), min(cardinality(v)) FROM (SELECT array_agg(i) AS v FROM generate_series(1, 9000) AS i GROUP BY i % 2) AS long, unnest(v) WITH ORDINALITY AS u(x, place);
--> count bigint = 9000
--> sum bigint = 40504500
--> max bigint = 4500
--> min integer = 4500
--> SELECT 1
SELECT to_json('[0:1][2:3]={{1,2},{NULL,4}}'::int[]), to_jsonb(ROW(1, '{{a},{b}}'::text[], ROW(timestamptz '0044-03-15 12:00:00+00 BC', timestamp 'infinity', 'NaN'::float8, 1e30::float8))), json_build_object(1.5, true, false, interval '1 day'), json_agg(v) FROM (VALUES ('{1}'::int[]), (NULL), ('{{2}}')) AS t(v);
--> to_json json = [[1,2],[null,4]]
--> to_jsonb jsonb = {"f1": 1, "f2": [["a"], ["b"]], "f3": {"f1": "0044-03-15T12:00:00+00:00 BC", "f2": "infinity", "f3": "NaN", "f4": 1000000000000000000000000000000}}
--> json_build_object json = {"1.5" : true, "false" : "1 day"}
--> json_agg json = "[[1], null, \n [[2]]]"
--> SELECT 1
