CREATE TABLE t (id int, g text, i int, b bigint, n numeric(10,2), f float8, ok bool, d date);
--> CREATE TABLE
INSERT INTO t SELECT x, (ARRAY['a', 'b', 'c', NULL])[x % 4 + 1], nullif(x * 7 % 11, 3), x::int8 * 1000000007 % 9973, nullif(x * 37 % 101, 10) / 4.0, x * 13 % 32 / 8.0, nullif(x % 3, 2)::bool, DATE '2024-01-01' + x * 3 % 50 FROM generate_series(1, 60) x;
--> INSERT 0 60
SELECT g, count(*), count(i), count(DISTINCT i), sum(i), sum(b), sum(n), sum(f), avg(i), avg(b), avg(n), avg(f), min(i), max(n), min(d), max(g), sum(DISTINCT n), avg(DISTINCT i), bool_and(ok), bool_or(ok), every(i > 0), bit_and(i), bit_or(i), bit_xor(b) FROM t GROUP BY g;
--> g text | count bigint | count bigint | count bigint | sum bigint | sum numeric | sum numeric | sum double precision | avg numeric | avg numeric | avg numeric | avg double precision | min integer | max numeric | min date | max text | sum numeric | avg numeric | bool_and boolean | bool_or boolean | every boolean | bit_and integer | bit_or integer | bit_xor bigint
--> NULL | 15 | 14 | 10 | 73 | 72096 | 183.00 | 31.625 | 5.2142857142857143 | 4806.4000000000000000 | 13.0714285714285714 | 2.1083333333333334 | 0 | 24.25 | 2024-01-04 | NULL | 183.00 | 5.2000000000000000 | f | t | f | 0 | 15 | 15960
--> a | 15 | 14 | 10 | 68 | 81821 | 198.00 | 28 | 4.8571428571428571 | 5454.7333333333333333 | 13.2000000000000000 | 1.8666666666666667 | 0 | 24.75 | 2024-01-07 | a | 198.00 | 5.2000000000000000 | f | t | f | 0 | 15 | 3195
--> b | 15 | 13 | 10 | 69 | 82565 | 185.75 | 26.875 | 5.3076923076923077 | 5504.3333333333333333 | 12.3833333333333333 | 1.7916666666666667 | 0 | 24.00 | 2024-01-02 | b | 185.75 | 5.2000000000000000 | f | t | f | 0 | 15 | 15731
--> c | 15 | 13 | 10 | 75 | 72344 | 198.25 | 31.25 | 5.7692307692307692 | 4822.9333333333333333 | 13.2166666666666667 | 2.0833333333333335 | 0 | 25.00 | 2024-01-01 | c | 198.25 | 5.2000000000000000 | f | t | f | 0 | 15 | 5184
--> SELECT 4
SELECT g, variance(i), var_pop(n), stddev(b), stddev_pop(n), stddev_samp(i), round(stddev(f)::numeric, 9), round(var_pop(f)::numeric, 9), regr_count(f, i), round(corr(f, i)::numeric, 9), round(covar_samp(f, i)::numeric, 9), round(regr_slope(f, i)::numeric, 9), round(regr_intercept(f, i)::numeric, 9), round(regr_r2(f, i)::numeric, 9), regr_avgx(f, i) FROM t GROUP BY g;
--> g text | variance numeric | var_pop numeric | stddev numeric | stddev_pop numeric | stddev_samp numeric | round numeric | round numeric | regr_count bigint | round numeric | round numeric | round numeric | round numeric | round numeric | regr_avgx double precision
--> NULL | 12.0274725274725275 | 48.9234693877551020 | 2998.539663617227 | 6.9945313915769298 | 3.4680646659877217 | 1.222799287 | 1.395555556 | 14 | -0.254179798 | -1.074175824 | -0.089310187 | 2.662117405 | 0.064607370 | 5.214285714285714
--> a | 10.4395604395604396 | 53.1766666666666667 | 3076.092592575074 | 7.2922333113159967 | 3.2310308632943201 | 1.125462868 | 1.182222222 | 14 | 0.150086162 | 0.543956044 | 0.052105263 | 1.532631579 | 0.022525856 | 4.857142857142857
--> b | 10.5641025641025641 | 52.6155555555555556 | 2886.467110665282 | 7.2536580809654625 | 3.2502465389724768 | 1.175139303 | 1.288888889 | 13 | -0.047677253 | -0.185897436 | -0.017597087 | 2.026092233 | 0.002273120 | 5.3076923076923075
--> c | 11.6923076923076923 | 52.6155555555555556 | 2837.081082145286 | 7.2536580809654625 | 3.4194016570604414 | 1.175139303 | 1.288888889 | 13 | -0.079698397 | -0.326923077 | -0.027960526 | 2.103618421 | 0.006351834 | 5.769230769230769
--> SELECT 4
SELECT count(*), sum(i), avg(n), min(g), stddev(i), var_pop(f), corr(f, i), regr_count(f, i), array_agg(i), string_agg(g, ','), bool_and(ok), mode() WITHIN GROUP (ORDER BY i) FROM t WHERE id < 0;
--> count bigint = 0
--> sum bigint = NULL
--> avg numeric = NULL
--> min text = NULL
--> stddev numeric = NULL
--> var_pop double precision = NULL
--> corr double precision = NULL
--> regr_count bigint = 0
--> array_agg integer[] = NULL
--> string_agg text = NULL
--> bool_and boolean = NULL
--> mode integer = NULL
--> SELECT 1
SELECT stddev(i), var_pop(i), var_samp(f), stddev_pop(f), corr(f, i), any_value(id) FROM t WHERE id = 1;
--> stddev numeric = NULL
--> var_pop numeric = 0
--> var_samp double precision = NULL
--> stddev_pop double precision = 0
--> corr double precision = NULL
--> any_value integer = 1
--> SELECT 1
SELECT g, array_agg(i ORDER BY id), array_agg(DISTINCT i ORDER BY i DESC), array_agg(DISTINCT ok), string_agg(i::text, ',' ORDER BY id DESC), string_agg(DISTINCT ok::text, NULL), array_agg(ARRAY[id, i] ORDER BY id), sum(i) FILTER (WHERE ok), count(*) FILTER (WHERE n > 10) FROM t GROUP BY g;
--> g text | array_agg integer[] | array_agg integer[] | array_agg boolean[] | string_agg text | string_agg text | array_agg integer[] | sum bigint | count bigint
--> NULL | {10,5,0,6,1,7,2,8,NULL,9,4,10,5,0,6} | {NULL,10,9,8,7,6,5,4,2,1,0} | {f,t,NULL} | 6,0,5,10,4,9,8,2,7,1,6,0,5,10 | falsetrue | {{3,10},{7,5},{11,0},{15,6},{19,1},{23,7},{27,2},{31,8},{35,NULL},{39,9},{43,4},{47,10},{51,5},{55,0},{59,6}} | 18 | 9
--> a | {6,1,7,2,8,NULL,9,4,10,5,0,6,1,7,2} | {NULL,10,9,8,7,6,5,4,2,1,0} | {f,t,NULL} | 2,7,1,6,0,5,10,4,9,8,2,7,1,6 | falsetrue | {{4,6},{8,1},{12,7},{16,2},{20,8},{24,NULL},{28,9},{32,4},{36,10},{40,5},{44,0},{48,6},{52,1},{56,7},{60,2}} | 23 | 9
--> b | {7,2,8,NULL,9,4,10,5,0,6,1,7,2,8,NULL} | {NULL,10,9,8,7,6,5,4,2,1,0} | {f,t,NULL} | 8,2,7,1,6,0,5,10,4,9,8,2,7 | falsetrue | {{1,7},{5,2},{9,8},{13,NULL},{17,9},{21,4},{25,10},{29,5},{33,0},{37,6},{41,1},{45,7},{49,2},{53,8},{57,NULL}} | 25 | 9
--> c | {NULL,9,4,10,5,0,6,1,7,2,8,NULL,9,4,10} | {NULL,10,9,8,7,6,5,4,2,1,0} | {f,t,NULL} | 10,4,9,8,2,7,1,6,0,5,10,4,9 | falsetrue | {{2,NULL},{6,9},{10,4},{14,10},{18,5},{22,0},{26,6},{30,1},{34,7},{38,2},{42,8},{46,NULL},{50,9},{54,4},{58,10}} | 21 | 9
--> SELECT 4
SELECT g, percentile_cont(0.5) WITHIN GROUP (ORDER BY i), percentile_cont(0.25) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0.9) WITHIN GROUP (ORDER BY d), percentile_disc(ARRAY[0, 0.5, NULL, 1]) WITHIN GROUP (ORDER BY n), percentile_cont(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY f), mode() WITHIN GROUP (ORDER BY i), mode() WITHIN GROUP (ORDER BY ok DESC), rank(5) WITHIN GROUP (ORDER BY i), cume_dist(5) WITHIN GROUP (ORDER BY i DESC) FROM t GROUP BY g;
--> g text | percentile_cont double precision | percentile_cont double precision | percentile_disc date | percentile_disc numeric[] | percentile_cont double precision[] | mode integer | mode boolean | rank bigint | cume_dist double precision
--> NULL | 5.5 | 18.5625 | 2024-02-13 | {0.75,12.50,NULL,24.25} | {0.5750000000000001,3.675} | 0 | t | 6 | 0.6875
--> a | 5.5 | 19.125 | 2024-02-16 | {1.25,13.00,NULL,24.75} | {0.5,3.3} | 1 | t | 7 | 0.625
--> b | 6 | 18.375 | 2024-02-17 | {0.50,12.25,NULL,24.00} | {0.32500000000000007,3.425} | 2 | t | 6 | 0.6875
--> c | 6 | 19.125 | 2024-02-10 | {1.50,13.25,NULL,25.00} | {0.45000000000000007,3.55} | 4 | t | 6 | 0.6875
--> SELECT 4
SELECT percentile_disc(ARRAY[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]) WITHIN GROUP (ORDER BY b DESC), percentile_cont(0.37) WITHIN GROUP (ORDER BY 2 - f), percentile_disc(0.99) WITHIN GROUP (ORDER BY CASE WHEN id > 40 THEN 'NaN' ELSE -f END), percentile_disc(0.1) WITHIN GROUP (ORDER BY (f - 3)::float4), percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY i), percentile_cont(0.5) WITHIN GROUP (ORDER BY i) FILTER (WHERE id < 0) FROM t;
--> percentile_disc bigint[] = {9960,9229,8263,7284,6318,5104,4360,3159,2180,1214,235}
--> percentile_cont double precision = -0.5
--> percentile_disc double precision = NaN
--> percentile_disc real = -2.625
--> percentile_cont double precision = NULL
--> percentile_cont double precision = NULL
--> SELECT 1
SELECT x % 7, percentile_cont(0.5) WITHIN GROUP (ORDER BY x * 7919 % 1009), percentile_disc(0.2) WITHIN GROUP (ORDER BY x / 50 DESC) FROM generate_series(1, 3000) x GROUP BY 1;
--> ?column? integer | percentile_cont double precision | percentile_disc integer
--> 0 | 508.5 | 48
--> 1 | 508 | 48
--> 2 | 507 | 48
--> 3 | 501 | 48
--> 4 | 499 | 48
--> 5 | 499.5 | 47
--> 6 | 503.5 | 48
--> SELECT 7
SELECT id % 25, sum(CASE WHEN ok THEN n ELSE 0 END), sum(CASE WHEN id > 0 THEN nullif(n, n) ELSE 0 END), sum(CASE WHEN i > 8 THEN n ELSE 0.000 END), sum(CASE WHEN i <> 0 THEN 60 / i END), sum(CASE WHEN ok THEN b * i ELSE 0 END), sum(CASE WHEN ok THEN i + 1 ELSE 0 END), sum(CASE WHEN ok THEN n ELSE 1 END) FROM t GROUP BY 1;
--> ?column? integer | sum numeric | sum numeric | sum numeric | sum bigint | sum numeric | sum bigint | sum numeric
--> 0 | 4.00 | NULL | 12.00 | 12 | 29110 | 11 | 5.00
--> 1 | 9.25 | NULL | 0.000 | 30 | 51079 | 8 | 11.25
--> 10 | 16.75 | NULL | 0.000 | 45 | 12636 | 5 | 18.75
--> 11 | 0 | NULL | 4.750 | 6 | 0 | 0 | 2
--> 12 | 14.00 | NULL | 0.000 | 18 | 4308 | 7 | 15.00
--> 13 | 19.25 | NULL | 0.000 | 30 | 0 | 0 | 20.25
--> 14 | 0 | NULL | 10.50 | 12 | 0 | 0 | 2
--> 15 | 16.50 | NULL | 0.000 | 22 | 13315 | 6 | 17.50
--> 16 | 21.75 | NULL | 0.000 | 90 | 14098 | 3 | 22.75
--> 17 | 0 | NULL | 5.750 | 13 | 0 | 0 | 2
--> 18 | 19.00 | NULL | 0.000 | 27 | 18432 | 5 | 20.00
--> 19 | 24.25 | NULL | 0.000 | 60 | 8994 | 2 | 25.25
--> 2 | 1.25 | NULL | 0.000 | 90 | 470 | 2 | 3.25
--> 20 | 0 | NULL | 0.000 | 15 | 0 | 0 | 2
--> 21 | 21.50 | NULL | 0.000 | 15 | 0 | 0 | 22.50
--> 22 | 1.50 | NULL | 5.500 | 6 | 0 | 1 | 2.50
--> 23 | 0 | NULL | 0.000 | 18 | 0 | 0 | 2
--> 24 | 24.00 | NULL | 0.000 | 30 | 16996 | 3 | 25.00
--> 3 | 6.50 | NULL | 6.500 | 19 | 43704 | 10 | 8.50
--> 4 | 11.75 | NULL | 0.000 | 37 | 55452 | 7 | 13.75
--> 5 | 3.75 | NULL | 0.000 | 90 | 0 | 1 | 5.75
--> 6 | 9.00 | NULL | 5.000 | 21 | 54408 | 9 | 11.00
--> 7 | 14.25 | NULL | 0.000 | 27 | 6070 | 6 | 16.25
--> 8 | 6.25 | NULL | 6.250 | 66 | 43600 | 11 | 8.25
--> 9 | 11.50 | NULL | 0.000 | 25 | 61222 | 8 | 13.50
--> SELECT 25
SELECT sum(CASE WHEN ok THEN n ELSE 0 END), sum(CASE WHEN ok THEN -i ELSE 0 END) FROM t WHERE id < 0;
--> sum numeric = NULL
--> sum bigint = NULL
--> SELECT 1
SELECT g, sum(n / nullif(i, 0)), avg(b / nullif(n, 0)), sum(-b * 1000 / 7.0), sum(round(n, id % 7)), sum(n - coalesce(nullif(n, 3.25), 0)), sum(i - coalesce(n, 0)), max(coalesce(nullif(n, 3.25), 0.0000) + n) FROM t GROUP BY g;
--> g text | sum numeric | avg numeric | sum numeric | sum numeric | sum numeric | sum numeric | max numeric
--> NULL | 55.23293650793650785556 | 474.8967327554050455 | -10299428.571428571429 | 183.000000 | 0.00 | -89.25 | 48.50
--> a | 65.79335317460317452222 | 490.4251636250845912 | -11688714.285714285715 | 198.550000 | 0.00 | -110.00 | 49.50
--> b | 39.21865079365079358889 | 1783.8779279645536886 | -11795000.000000000000 | 186.400000 | 0.00 | -75.25 | 48.00
--> c | 56.21438492063492064445 | 463.8433065834817779 | -10334857.142857142857 | 198.250000 | 3.25 | -83.25 | 50.00
--> SELECT 4
SELECT g, min(n), max(n), max(nullif(n, n)), min(round(n, id % 3)), max(CASE WHEN id < 30 THEN n ELSE i END), min(n * 1e20), max(n) FILTER (WHERE id > 50) FROM t GROUP BY ROLLUP (g);
--> g text | min numeric | max numeric | max numeric | min numeric | max numeric | min numeric | max numeric
--> NULL | 0.50 | 25.00 | NULL | 0.50 | 24.25 | 50000000000000000000.00 | 24.75
--> NULL | 0.75 | 24.25 | NULL | 0.75 | 24.25 | 75000000000000000000.00 | 17.25
--> a | 1.25 | 24.75 | NULL | 1.3 | 23.50 | 125000000000000000000.00 | 24.75
--> b | 0.50 | 24.00 | NULL | 0.50 | 21.00 | 50000000000000000000.00 | 22.25
--> c | 1.50 | 25.00 | NULL | 1.5 | 18.50 | 150000000000000000000.00 | 19.75
--> SELECT 5
SELECT g, ok, grouping(g, ok), count(*), sum(n), count(DISTINCT i) FROM t GROUP BY ROLLUP (g, ok);
--> g text | ok boolean | grouping integer | count bigint | sum numeric | count bigint
--> NULL | NULL | 0 | 5 | 53.25 | 4
--> NULL | NULL | 1 | 15 | 183.00 | 10
--> NULL | NULL | 3 | 60 | 765.00 | 10
--> NULL | f | 0 | 5 | 59.50 | 5
--> NULL | t | 0 | 5 | 70.25 | 5
--> a | NULL | 0 | 5 | 66.00 | 5
--> a | NULL | 1 | 15 | 198.00 | 10
--> a | f | 0 | 5 | 74.25 | 4
--> a | t | 0 | 5 | 57.75 | 5
--> b | NULL | 0 | 5 | 53.50 | 5
--> b | NULL | 1 | 15 | 185.75 | 10
--> b | f | 0 | 5 | 61.75 | 4
--> b | t | 0 | 5 | 70.50 | 4
--> c | NULL | 0 | 5 | 66.25 | 4
--> c | NULL | 1 | 15 | 198.25 | 10
--> c | f | 0 | 5 | 74.50 | 5
--> c | t | 0 | 5 | 57.50 | 4
--> SELECT 17
SELECT g, ok, avg(i), stddev(i), max(d) FROM t GROUP BY CUBE (g, ok) HAVING count(*) > 5;
--> g text | ok boolean | avg numeric | stddev numeric | max date
--> NULL | NULL | 5.2142857142857143 | 3.4680646659877217 | 2024-02-15
--> NULL | NULL | 5.2777777777777778 | 3.2645417296157382 | 2024-02-19
--> NULL | NULL | 5.2777777777777778 | 3.5114192799318517 | 2024-02-16
--> NULL | f | 5.7222222222222222 | 3.0832670899084332 | 2024-02-19
--> NULL | t | 4.8333333333333333 | 3.3121878321275980 | 2024-02-18
--> a | NULL | 4.8571428571428571 | 3.2310308632943201 | 2024-02-18
--> b | NULL | 5.3076923076923077 | 3.2502465389724768 | 2024-02-19
--> c | NULL | 5.7692307692307692 | 3.4194016570604414 | 2024-02-12
--> SELECT 8
SELECT g, i % 2, min(id) FROM t GROUP BY GROUPING SETS ((g), (i % 2), ()) ORDER BY 1, 2, 3;
--> g text | ?column? integer | min integer
--> a | NULL | 4
--> b | NULL | 1
--> c | NULL | 2
--> NULL | 0 | 3
--> NULL | 1 | 1
--> NULL | NULL | 1
--> NULL | NULL | 2
--> NULL | NULL | 3
--> SELECT 8
SELECT count(*) FROM t WHERE false GROUP BY ROLLUP (g);
--> count bigint = 0
--> SELECT 1
SELECT date_trunc('month', d) AS m, sum(n) / count(*) FROM t GROUP BY m ORDER BY 2 DESC;
--> m timestamp with time zone | ?column? numeric
--> 2024-02-01 00:00:00+00 | 13.0394736842105263
--> 2024-01-01 00:00:00+00 | 12.6158536585365854
--> SELECT 2
SELECT 1 FROM t HAVING min(id) = 1;
--> ?column? integer = 1
--> SELECT 1
SELECT sum(x), avg(x), sum(x::numeric * 1e30), max(ARRAY[x]) FROM (VALUES (9223372036854775807), (9223372036854775807), (-5)) v(x);
--> sum numeric = 18446744073709551609
--> avg numeric = 6148914691236517203
--> sum numeric = 18446744073709551609000000000000000000000000000000
--> max bigint[] = {9223372036854775807}
--> SELECT 1
SELECT sum(x), avg(x), max(x), stddev(x) FROM (VALUES (1.5), ('NaN'), (2.25)) v(x);
--> sum numeric = NaN
--> avg numeric = NaN
--> max numeric = NaN
--> stddev numeric = NaN
--> SELECT 1
SELECT DISTINCT ON (g) g, id FROM t ORDER BY g, i DESC, id;
--> g text | id integer
--> a | 24
--> b | 13
--> c | 2
--> NULL | 35
--> SELECT 4
SELECT DISTINCT g, ok FROM t;
--> g text | ok boolean
--> NULL | NULL
--> NULL | f
--> NULL | t
--> a | NULL
--> a | f
--> a | t
--> b | NULL
--> b | f
--> b | t
--> c | NULL
--> c | f
--> c | t
--> SELECT 12
SELECT i FROM t ORDER BY i DESC NULLS LAST FETCH FIRST 3 ROWS WITH TIES;
--> i integer
--> 10
--> 10
--> 10
--> 10
--> 10
--> 10
--> SELECT 6
!SELECT g, i FROM t GROUP BY g;
--> ERROR 42803
!SELECT sum(sum(i)) FROM t;
--> ERROR 42803
!SELECT 1 FROM t WHERE count(*) > 0;
--> ERROR 42803
!SELECT sum(g) FROM t;
--> ERROR 42883
!SELECT percentile_cont(2) WITHIN GROUP (ORDER BY i) FROM t;
--> ERROR 22003
!SELECT g FROM t GROUP BY 2;
--> ERROR 42P10

-- Windows
SELECT id, row_number() OVER (w ORDER BY i, id), rank() OVER (w ORDER BY i), dense_rank() OVER (w ORDER BY i DESC), percent_rank() OVER (w ORDER BY i), cume_dist() OVER (w ORDER BY i), ntile(4) OVER (w ORDER BY id), sum(n) OVER w, count(*) OVER () FROM t WINDOW w AS (PARTITION BY g);
--> id integer | row_number bigint | rank bigint | dense_rank bigint | percent_rank double precision | cume_dist double precision | ntile integer | sum numeric | count bigint
--> 1 | 8 | 8 | 5 | 0.5 | 0.6 | 1 | 185.75 | 60
--> 10 | 4 | 4 | 8 | 0.21428571428571427 | 0.3333333333333333 | 1 | 198.25 | 60
--> 11 | 1 | 1 | 11 | 0 | 0.13333333333333333 | 1 | 183.00 | 60
--> 12 | 10 | 10 | 5 | 0.6428571428571429 | 0.7333333333333333 | 1 | 198.00 | 60
--> 13 | 14 | 14 | 1 | 0.9285714285714286 | 1 | 1 | 185.75 | 60
--> 14 | 12 | 12 | 2 | 0.7857142857142857 | 0.8666666666666667 | 1 | 198.25 | 60
--> 15 | 8 | 8 | 6 | 0.5 | 0.6 | 1 | 183.00 | 60
--> 16 | 4 | 4 | 9 | 0.21428571428571427 | 0.3333333333333333 | 1 | 198.00 | 60
--> 17 | 12 | 12 | 3 | 0.7857142857142857 | 0.8 | 2 | 185.75 | 60
--> 18 | 6 | 6 | 7 | 0.35714285714285715 | 0.4 | 2 | 198.25 | 60
--> 19 | 3 | 3 | 10 | 0.14285714285714285 | 0.2 | 2 | 183.00 | 60
--> 2 | 14 | 14 | 1 | 0.9285714285714286 | 1 | 1 | 198.25 | 60
--> 20 | 12 | 12 | 4 | 0.7857142857142857 | 0.8 | 2 | 198.00 | 60
--> 21 | 5 | 5 | 8 | 0.2857142857142857 | 0.3333333333333333 | 2 | 185.75 | 60
--> 22 | 1 | 1 | 11 | 0 | 0.06666666666666667 | 2 | 198.25 | 60
--> 23 | 10 | 10 | 5 | 0.6428571428571429 | 0.6666666666666666 | 2 | 183.00 | 60
--> 24 | 15 | 15 | 1 | 1 | 1 | 2 | 198.00 | 60
--> 25 | 13 | 13 | 2 | 0.8571428571428571 | 0.8666666666666667 | 2 | 185.75 | 60
--> 26 | 7 | 7 | 6 | 0.42857142857142855 | 0.4666666666666667 | 2 | 198.25 | 60
--> 27 | 4 | 4 | 9 | 0.21428571428571427 | 0.26666666666666666 | 2 | 183.00 | 60
--> 28 | 13 | 13 | 3 | 0.8571428571428571 | 0.8666666666666667 | 2 | 198.00 | 60
--> 29 | 6 | 6 | 7 | 0.35714285714285715 | 0.4 | 2 | 185.75 | 60
--> 3 | 13 | 13 | 2 | 0.8571428571428571 | 0.9333333333333333 | 1 | 183.00 | 60
--> 30 | 2 | 2 | 10 | 0.07142857142857142 | 0.13333333333333333 | 2 | 198.25 | 60
--> 31 | 11 | 11 | 4 | 0.7142857142857143 | 0.7333333333333333 | 2 | 183.00 | 60
--> 32 | 6 | 6 | 8 | 0.35714285714285715 | 0.4 | 2 | 198.00 | 60
--> 33 | 1 | 1 | 11 | 0 | 0.06666666666666667 | 3 | 185.75 | 60
--> 34 | 8 | 8 | 5 | 0.5 | 0.5333333333333333 | 3 | 198.25 | 60
--> 35 | 15 | 15 | 1 | 1 | 1 | 3 | 183.00 | 60
--> 36 | 14 | 14 | 2 | 0.9285714285714286 | 0.9333333333333333 | 3 | 198.00 | 60
--> and 30 more, with the hash d72a2186fedcea60cedbf7ef
--> SELECT 60
SELECT id, lag(i) OVER w, lead(n, 2) OVER w, lag(i, 1, -1) OVER w, lag(i, -1) OVER w, first_value(d) OVER w, last_value(d) OVER w, nth_value(i, 3) OVER w, avg(n) OVER w, string_agg(id::text, '') OVER w, array_agg(i) OVER w, stddev(i) OVER w FROM t WINDOW w AS (PARTITION BY g ORDER BY id);
--> id integer | lag integer | lead numeric | lag integer | lag integer | first_value date | last_value date | nth_value integer | avg numeric | string_agg text | array_agg integer[] | stddev numeric
--> 1 | NULL | 7.50 | -1 | 2 | 2024-01-04 | 2024-01-04 | NULL | 9.2500000000000000 | 1 | {7} | NULL
--> 10 | 9 | 15.00 | 9 | 10 | 2024-01-07 | 2024-01-31 | 4 | 13.4166666666666667 | 2610 | {NULL,9,4} | 3.5355339059327376
--> 11 | 5 | 24.25 | 5 | 6 | 2024-01-10 | 2024-02-03 | 0 | 7.5000000000000000 | 3711 | {10,5,0} | 5.0000000000000000
--> 12 | 1 | 8.25 | 1 | 2 | 2024-01-13 | 2024-02-06 | 7 | 15.0833333333333333 | 4812 | {6,1,7} | 3.2145502536643183
--> 13 | 8 | 17.50 | 8 | 9 | 2024-01-04 | 2024-02-09 | 8 | 14.2500000000000000 | 15913 | {7,2,8,NULL} | 3.2145502536643183
--> 14 | 4 | 1.50 | 4 | 5 | 2024-01-07 | 2024-02-12 | 4 | 10.8750000000000000 | 261014 | {NULL,9,4,10} | 3.2145502536643183
--> 15 | 0 | 10.75 | 0 | 1 | 2024-01-10 | 2024-02-15 | 0 | 9.1666666666666667 | 371115 | {10,5,0,6} | 4.1129875597510220
--> 16 | 7 | 20.00 | 7 | 8 | 2024-01-13 | 2024-02-18 | 7 | 16.7500000000000000 | 481216 | {6,1,7,2} | 2.9439202887759490
--> 17 | NULL | 4.00 | NULL | 4 | 2024-01-04 | 2024-01-02 | 8 | 12.5500000000000000 | 1591317 | {7,2,8,NULL,9} | 3.1091263510296050
--> 18 | 10 | 13.25 | 10 | 0 | 2024-01-07 | 2024-01-05 | 4 | 11.7000000000000000 | 26101418 | {NULL,9,4,10,5} | 2.9439202887759490
--> 19 | 6 | 22.50 | 6 | 7 | 2024-01-10 | 2024-01-08 | 0 | 12.9375000000000000 | 37111519 | {10,5,0,6,1} | 4.0373258476372699
--> 2 | NULL | 16.75 | -1 | 9 | 2024-01-07 | 2024-01-07 | NULL | 18.5000000000000000 | 2 | {NULL} | NULL
--> 20 | 2 | 6.50 | 2 | NULL | 2024-01-13 | 2024-01-11 | 7 | 15.0500000000000000 | 48121620 | {6,1,7,2,8} | 3.1144823004794874
--> 21 | 9 | 15.75 | 9 | 10 | 2024-01-04 | 2024-01-14 | 8 | 13.3750000000000000 | 159131721 | {7,2,8,NULL,9,4} | 2.9154759474226502
--> 22 | 5 | 25.00 | 5 | 6 | 2024-01-07 | 2024-01-17 | 4 | 10.0000000000000000 | 2610141822 | {NULL,9,4,10,5,0} | 4.0373258476372699
--> 23 | 1 | 9.00 | 1 | 2 | 2024-01-10 | 2024-01-20 | 0 | 12.5000000000000000 | 3711151923 | {10,5,0,6,1,7} | 3.7638632635454050
--> 24 | 8 | 18.25 | 8 | 9 | 2024-01-13 | 2024-01-23 | 7 | 15.8750000000000000 | 4812162024 | {6,1,7,2,8,NULL} | 3.1144823004794874
--> 25 | 4 | 2.25 | 4 | 5 | 2024-01-04 | 2024-01-26 | 8 | 12.0357142857142857 | 15913172125 | {7,2,8,NULL,9,4,10} | 3.0767948691238203
--> 26 | 0 | 11.50 | 0 | 1 | 2024-01-07 | 2024-01-29 | 4 | 10.4642857142857143 | 261014182226 | {NULL,9,4,10,5,0,6} | 3.6147844564602558
--> 27 | 7 | 20.75 | 7 | 8 | 2024-01-10 | 2024-02-01 | 0 | 14.1666666666666667 | 371115192327 | {10,5,0,6,1,7,2} | 3.5989416433697494
--> 28 | NULL | 4.75 | NULL | 4 | 2024-01-13 | 2024-02-04 | 7 | 14.5357142857142857 | 481216202428 | {6,1,7,2,8,NULL,9} | 3.2710854467592252
--> 29 | 10 | 14.00 | 10 | 0 | 2024-01-04 | 2024-02-07 | 8 | 12.5000000000000000 | 1591317212529 | {7,2,8,NULL,9,4,10,5} | 2.8784916685156978
--> 3 | NULL | 0.75 | -1 | 5 | 2024-01-10 | 2024-01-10 | NULL | NULL | 3 | {10} | NULL
--> 30 | 6 | 23.25 | 6 | 7 | 2024-01-07 | 2024-02-10 | 4 | 12.2812500000000000 | 26101418222630 | {NULL,9,4,10,5,0,6,1} | 3.7416573867739414
--> 31 | 2 | 7.25 | 2 | NULL | 2024-01-10 | 2024-02-13 | 0 | 13.4285714285714286 | 37111519232731 | {10,5,0,6,1,7,2,8} | 3.5632048174962622
--> 32 | 9 | 16.50 | 9 | 10 | 2024-01-13 | 2024-02-16 | 7 | 15.0000000000000000 | 48121620242832 | {6,1,7,2,8,NULL,9,4} | 3.0394235042348472
--> 33 | 5 | 0.50 | 5 | 6 | 2024-01-04 | 2024-02-19 | 8 | 11.3611111111111111 | 159131721252933 | {7,2,8,NULL,9,4,10,5,0} | 3.5025500914129898
--> 34 | 1 | 9.75 | 1 | 2 | 2024-01-07 | 2024-01-03 | 4 | 12.1944444444444444 | 2610141822263034 | {NULL,9,4,10,5,0,6,1,7} | 3.5355339059327376
--> 35 | 8 | 19.00 | 8 | 9 | 2024-01-10 | 2024-01-06 | 0 | 14.3437500000000000 | 3711151923273135 | {10,5,0,6,1,7,2,8,NULL} | 3.5632048174962622
--> 36 | 4 | 3.00 | 4 | 5 | 2024-01-13 | 2024-01-09 | 7 | 13.8611111111111111 | 4812162024283236 | {6,1,7,2,8,NULL,9,4,10} | 3.2705394924123102
--> and 30 more, with the hash f0a594f40f45739ae1752438
--> SELECT 60
SELECT id, sum(i) OVER (ORDER BY id ROWS 2 PRECEDING), min(n) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING), count(i) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING), sum(id) OVER (ORDER BY i RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING), sum(id) OVER (ORDER BY d DESC RANGE '7 days' PRECEDING), sum(id) OVER (ORDER BY n RANGE BETWEEN 1.5 PRECEDING AND 0.25 PRECEDING), sum(id) OVER (ORDER BY i GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP), sum(id) OVER (ORDER BY i RANGE UNBOUNDED PRECEDING EXCLUDE TIES), array_agg(id) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW), string_agg(g, '-') OVER (ORDER BY id ROWS 4 PRECEDING), sum(i) FILTER (WHERE ok) OVER (ORDER BY id) FROM t;
--> id integer | sum bigint | min numeric | count bigint | sum bigint | sum bigint | sum bigint | sum bigint | sum bigint | array_agg integer[] | string_agg text | sum bigint
--> 1 | 7 | 9.25 | 53 | 655 | 290 | 101 | 344 | 1005 | {2,3} | b | 7
--> 10 | 13 | 0.75 | 44 | 494 | 266 | 128 | 340 | 520 | {8,9,11,12} | c-a-b-c | 22
--> 11 | 12 | 0.75 | 43 | 510 | 214 | 41 | 150 | 11 | {9,10,12,13} | a-b-c | 22
--> 12 | 11 | 0.75 | 43 | 655 | 222 | 74 | 344 | 1016 | {10,11,13,14} | a-b-c-a | 22
--> 13 | 7 | 0.75 | 42 | 177 | 230 | 77 | 183 | 1666 | {11,12,14,15} | b-c-a-b | 22
--> 14 | 17 | 0.75 | 41 | 323 | 238 | 77 | 317 | 1484 | {12,13,15,16} | c-a-b-c | 22
--> 15 | 16 | 3.25 | 40 | 660 | 145 | 83 | 316 | 830 | {13,14,16,17} | a-b-c | 22
--> 16 | 18 | 3.25 | 39 | 505 | 49 | 86 | 310 | 331 | {14,15,17,18} | a-b-c-a | 24
--> 17 | 17 | 3.25 | 38 | 478 | 265 | 89 | 338 | 1347 | {15,16,18,19} | b-c-a-b | 24
--> 18 | 16 | 5.75 | 37 | 665 | 275 | 92 | 349 | 688 | {16,17,19,20} | c-a-b-c | 24
--> 19 | 15 | 5.75 | 36 | 510 | 285 | 95 | 360 | 184 | {17,18,20,21} | a-b-c | 25
--> 2 | 7 | 9.25 | 52 | 177 | 301 | 104 | 183 | 1655 | {1,3,4} | b-c | 7
--> 20 | 14 | 5.75 | 35 | 649 | 295 | 98 | 311 | 1195 | {18,19,21,22} | a-b-c-a | 25
--> 21 | 13 | 1.50 | 34 | 494 | 305 | 101 | 340 | 531 | {19,20,22,23} | b-c-a-b | 25
--> 22 | 12 | 1.50 | 33 | 510 | 315 | 104 | 150 | 22 | {20,21,23,24} | c-a-b-c | 25
--> 23 | 11 | 1.50 | 33 | 655 | 325 | 108 | 344 | 1027 | {21,22,24,25} | a-b-c | 25
--> 24 | 7 | 1.50 | 32 | 177 | 335 | 112 | 183 | 1677 | {22,23,25,26} | a-b-c-a | 25
--> 25 | 17 | 1.50 | 31 | 323 | 345 | 113 | 317 | 1495 | {23,24,26,27} | b-c-a-b | 35
--> 26 | 16 | 4.00 | 30 | 660 | 294 | 120 | 316 | 841 | {24,25,27,28} | c-a-b-c | 35
--> 27 | 18 | 4.00 | 29 | 505 | 242 | 124 | 310 | 342 | {25,26,28,29} | a-b-c | 35
--> 28 | 17 | 4.00 | 28 | 478 | 250 | 128 | 338 | 1358 | {26,27,29,30} | a-b-c-a | 44
--> 29 | 16 | 6.50 | 27 | 665 | 258 | 132 | 349 | 699 | {27,28,30,31} | b-c-a-b | 44
--> 3 | 17 | 9.25 | 51 | 323 | 312 | 3 | 317 | 1473 | {1,2,4,5} | b-c | 7
--> 30 | 15 | 6.50 | 26 | 510 | 266 | 136 | 360 | 195 | {28,29,31,32} | c-a-b-c | 44
--> 31 | 14 | 6.50 | 25 | 649 | 224 | 79 | 311 | 1206 | {29,30,32,33} | a-b-c | 52
--> 32 | 13 | 2.25 | 24 | 494 | 130 | 82 | 340 | 542 | {30,31,33,34} | a-b-c-a | 52
--> 33 | 12 | 2.25 | 23 | 510 | 33 | 85 | 150 | 33 | {31,32,34,35} | b-c-a-b | 52
--> 34 | 11 | 2.25 | 23 | 655 | 304 | 88 | 344 | 1038 | {32,33,35,36} | c-a-b-c | 59
--> 35 | 7 | 2.25 | 22 | 177 | 315 | 91 | 183 | 1688 | {33,34,36,37} | a-b-c | 59
--> 36 | 17 | 2.25 | 21 | 323 | 326 | 94 | 317 | 1506 | {34,35,37,38} | a-b-c-a | 59
--> and 30 more, with the hash 83247451452a143abe6757c8
--> SELECT 60
SELECT g, sum(n), rank() OVER (ORDER BY sum(n) DESC), sum(n) / sum(sum(n)) OVER () FROM t GROUP BY g;
--> g text | sum numeric | rank bigint | ?column? numeric
--> NULL | 183.00 | 4 | 0.23921568627450980392
--> a | 198.00 | 2 | 0.25882352941176470588
--> b | 185.75 | 3 | 0.24281045751633986928
--> c | 198.25 | 1 | 0.25915032679738562092
--> SELECT 4
SELECT * FROM (SELECT g, id, row_number() OVER (PARTITION BY g ORDER BY n DESC, id) r FROM t) s WHERE r <= 2;
--> g text | id integer | r bigint
--> NULL | 19 | 2
--> NULL | 3 | 1
--> a | 60 | 1
--> a | 8 | 2
--> b | 49 | 1
--> b | 57 | 2
--> c | 30 | 1
--> c | 38 | 2
--> SELECT 8
!SELECT rank() FROM t;
--> ERROR 42809
!SELECT id FROM t WHERE rank() OVER () = 1;
--> ERROR 42P20
!SELECT sum(i) OVER (ORDER BY id ROWS -1 PRECEDING) FROM t;
--> ERROR 22013
!SELECT ntile(0) OVER () FROM t;
--> ERROR 22014
SELECT k, percentile_disc(0.5) WITHIN GROUP (ORDER BY x), percentile_disc(ARRAY[0, 1]) WITHIN GROUP (ORDER BY x DESC) FROM (SELECT i % 2, (CASE WHEN i = 7 THEN 'NaN' WHEN i <> 4 THEN (i - 5) / 3.0 END)::numeric(5,2) FROM generate_series(1, 9) AS i) AS t(k, x) GROUP BY k;
--> k integer | percentile_disc numeric | percentile_disc numeric[]
--> 0 | 0.33 | {1.00,-1.00}
--> 1 | 0.00 | {NaN,-1.33}
--> SELECT 2
SELECT k, min(x), max(x), any_value(k::float8) FROM (VALUES (1, 0::float8), (1, '-0'), (2, 'NaN'), (2, 1), (2, '-Infinity'), (3, 'Infinity'), (3, 'Infinity'), (4, NULL)) AS t(k, x) GROUP BY k;
--> k integer | min double precision | max double precision | any_value double precision
--> 1 | -0 | -0 | 1
--> 2 | -Infinity | NaN | 2
--> 3 | Infinity | Infinity | 3
--> 4 | NULL | NULL | 4
--> SELECT 4
SELECT i, sum(x) OVER w, avg(x) OVER w, count(x) OVER w, count(*) FILTER (WHERE i > 2) OVER w, sum(x * 0.5) FILTER (WHERE i <> 5) OVER w, sum(x * 3000000000000000000) OVER w, ntile(4) OVER (ORDER BY i) FROM (SELECT i, nullif(i % 4, 0) FROM generate_series(1, 9) AS i) AS t(i, x) WINDOW w AS (PARTITION BY i > 7 ORDER BY i ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
--> i integer | sum bigint | avg numeric | count bigint | count bigint | sum numeric | sum numeric | ntile integer
--> 1 | NULL | NULL | 0 | 0 | NULL | NULL | 1
--> 2 | 1 | 1.00000000000000000000 | 1 | 0 | 0.5 | 3000000000000000000 | 1
--> 3 | 3 | 1.5000000000000000 | 2 | 0 | 1.5 | 9000000000000000000 | 1
--> 4 | 6 | 2.0000000000000000 | 3 | 1 | 3.0 | 18000000000000000000 | 2
--> 5 | 5 | 2.5000000000000000 | 2 | 2 | 2.5 | 15000000000000000000 | 2
--> 6 | 4 | 2.0000000000000000 | 2 | 3 | 1.5 | 12000000000000000000 | 3
--> 7 | 3 | 1.5000000000000000 | 2 | 3 | 1.0 | 9000000000000000000 | 3
--> 8 | NULL | NULL | 0 | 0 | NULL | NULL | 4
--> 9 | NULL | NULL | 0 | 1 | NULL | NULL | 4
--> SELECT 9
SELECT f, f::numeric, f::real::numeric FROM (VALUES (0::float8), ('-0'), (0.1), (-123456.789012345678), (1e30), (1.5e-30), (1200)) AS t(f);
--> f double precision | f numeric | f numeric
--> -0 | 0 | 0
--> -123456.78901234567 | -123456.789012346 | -123457
--> 0 | 0 | 0
--> 0.1 | 0.1 | 0.1
--> 1.5e-30 | 0.0000000000000000000000000000015 | 0.0000000000000000000000000000015
--> 1200 | 1200 | 1200
--> 1e+30 | 1000000000000000000000000000000 | 1000000000000000000000000000000
--> SELECT 7
