-- A dashboard, in the SQL that Metabase, Superset, Grafana, Tableau, Looker and Power BI send.

-- name: daily_revenue
SELECT CAST("bi"."sales"."ts" AS date) AS "ts", SUM("bi"."sales"."amount") AS "sum"
FROM "bi"."sales"
WHERE ("bi"."sales"."ts" >= CAST((NOW() + INTERVAL '-30 day') AS date)) AND ("bi"."sales"."ts" < CAST(NOW() AS date))
GROUP BY CAST("bi"."sales"."ts" AS date) ORDER BY CAST("bi"."sales"."ts" AS date) ASC;

-- name: sunday_weeks
SELECT (DATE_TRUNC('week', ("bi"."sales"."ts" + INTERVAL '1 day')) + INTERVAL '-1 day') AS "ts", COUNT(*) AS "count"
FROM "bi"."sales"
GROUP BY 1 ORDER BY 1;

-- name: by_state
SELECT "a"."state" AS "a__state", SUM("bi"."sales"."amount") AS "sum"
FROM "bi"."sales"
LEFT JOIN (SELECT iata, name, city, state
FROM "air"."airports") AS "a" ON "bi"."sales"."origin" = "a"."iata"
WHERE "bi"."sales"."status" = 'paid'
GROUP BY "a"."state" ORDER BY 2 DESC, 1;

-- name: refund_share
SELECT DATE_TRUNC('month', "ts") AS "ts", SUM(CASE WHEN "status" = 'refunded' THEN "amount" ELSE 0.0 END) AS "sum", CAST(SUM(CASE WHEN "status" = 'refunded' THEN 1 ELSE 0.0 END) AS DOUBLE PRECISION) / NULLIF(CAST(COUNT(*) AS DOUBLE PRECISION), 0.0) AS "share"
FROM (SELECT "ts", "status", "amount"
FROM "bi"."sales") AS "source"
GROUP BY 1 ORDER BY 1;

-- name: monthly_by_status
SELECT DATE_TRUNC('month', ts) AS ts, status AS status, sum(amount) AS "SUM(amount)", AVG(delay) AS "AVG(delay)"
FROM bi.sales
WHERE ts >= TO_TIMESTAMP('{early} 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND ts < TO_TIMESTAMP('{this_month} 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')
GROUP BY DATE_TRUNC('month', ts), status ORDER BY 3 DESC LIMIT 10000;

-- name: top_series
SELECT DATE_TRUNC('day', ts) AS ts, origin AS origin, sum(amount) AS s
FROM bi.sales JOIN (SELECT origin AS origin__, sum(amount) AS mme_inner__
FROM bi.sales
GROUP BY origin ORDER BY mme_inner__ DESC LIMIT 5) AS series_limit ON origin = origin__
GROUP BY DATE_TRUNC('day', ts), origin ORDER BY s DESC,1,2 LIMIT 10000;

-- name: monthly_users
SELECT DATE_TRUNC('month', ts) AS ts, COUNT(DISTINCT user_id) AS u
FROM bi.sales
GROUP BY 1 ORDER BY 1;

-- name: last_90_days
SELECT sum(amount), count(*)
FROM bi.sales
WHERE ts >= now() - interval '90 days';

-- name: epoch_days
SELECT floor(extract(epoch from ts)/86400)*86400 AS "time", avg(delay)
FROM bi.sales
WHERE ts BETWEEN '{quarter_ago}T12:31:07.123Z' AND '{yesterday}T12:31:07.123Z'
GROUP BY 1 ORDER BY 1;

-- name: quarters
SELECT CAST(TRUNC(EXTRACT(YEAR FROM "sales"."ts")) AS INTEGER) AS "yr", CAST(TRUNC(EXTRACT(QUARTER FROM "sales"."ts")) AS INTEGER) AS "qr", CAST("sales"."status" AS TEXT) AS "status", SUM("sales"."amount") AS "s", SUM(1) AS "n"
FROM "bi"."sales" "sales"
GROUP BY 1,2,3 ORDER BY 1,2,3;

-- name: months_of_a_cast
SELECT DATE_TRUNC('MONTH', CAST("sales"."ts" AS TIMESTAMP)) AS "tmn", SUM("sales"."amount") AS "s"
FROM "bi"."sales" "sales"
GROUP BY 1 ORDER BY 1;

-- name: days_in_new_york
SELECT (DATE(ts AT TIME ZONE 'America/New_York')) AS d, COALESCE(SUM(amount),0) AS s
FROM bi.sales
WHERE ts >= ((DATE_TRUNC('day', now() AT TIME ZONE 'America/New_York') + (-29 || ' day')::INTERVAL) AT TIME ZONE 'America/New_York')
GROUP BY 1 ORDER BY 1 DESC FETCH NEXT 500 ROWS ONLY;

-- name: rollup_of_views
SELECT state, status, sum(amount), count(*)
FROM bi.v2
GROUP BY ROLLUP (state, status) ORDER BY 1,2;

-- name: sum_of_a_cast
select "rows"."status" as "status", sum(cast("rows"."delay" as decimal)) as "a0"
from (select "_"."status", "_"."delay"
from "bi"."sales" "_"
where "_"."ts" < timestamp '{last_month} 00:00:00' and "_"."ts" >= timestamp '{early} 00:00:00') "rows" group by "status" order by 1 limit 1000001;

-- name: filter_values
SELECT DISTINCT origin
FROM bi.sales ORDER BY 1 LIMIT 1000;
