-- name: quarter-hours
SELECT date_trunc('hour', ts) AS hour, floor(extract(minute FROM ts) / 15) AS quarter, count(*), sum(amount) FROM events
WHERE country = 'US' GROUP BY 1, 2 ORDER BY 1, 2;

-- name: error-rates
SELECT event_type, count(*) FILTER (WHERE status >= 400), count(*), max(duration_ms) FROM events GROUP BY 1 ORDER BY 1;

-- name: busiest-users
SELECT user_id, count(*), sum(duration_ms), max(ts) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 25;

-- name: longest-sessions
SELECT session_id, count(*), max(event_id) - min(event_id) AS width FROM events GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 25;

-- name: top-referrers
SELECT referrer, count(*), count(DISTINCT country) FROM events WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: broken-pages
SELECT url, count(*) FROM events WHERE status = 404 GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: one-event
SELECT event_id, user_id, url, user_agent FROM events WHERE event_id = 3141592;

-- name: one-afternoon
SELECT event_type, count(*), avg(duration_ms) FROM events
WHERE event_id BETWEEN 2500000 AND 2560000 GROUP BY 1 ORDER BY 1;

-- name: big-orders
SELECT event_id, user_id, amount, country FROM events WHERE amount IS NOT NULL ORDER BY amount DESC, event_id LIMIT 100;

-- name: suffix
SELECT country, count(*) FROM events WHERE url LIKE '%99' OR referrer LIKE '%/travel' GROUP BY 1 ORDER BY 1;

-- name: two-words
SELECT count(*), count(DISTINCT user_id) FROM events WHERE url ILIKE '%music%cart%' AND url NOT LIKE '%?%';

-- name: versions
SELECT substring(user_agent FROM 'Firefox/([0-9]+)') AS version, count(*) FROM events WHERE user_agent LIKE '%Firefox%'
GROUP BY 1 ORDER BY 1;
-- duckdb:
SELECT regexp_extract(user_agent, 'Firefox/([0-9]+)', 1) AS version, count(*) FROM events WHERE user_agent LIKE '%Firefox%'
GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT extract(user_agent, 'Firefox/([0-9]+)') AS version, count(*) FROM events WHERE user_agent LIKE '%Firefox%' GROUP BY 1 ORDER BY 1;

-- name: lower-hosts
SELECT lower(split_part(referrer, '/', 3)) AS host, count(*) FROM events WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;
-- clickhouse:
SELECT lower(splitByChar('/', assumeNotNull(referrer))[3]) AS host, count(*) FROM events WHERE referrer IS NOT NULL
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: keys
SELECT count(DISTINCT country || '-' || status::text || '-' || event_type) FROM events;

-- name: json-variants
SELECT properties::json ->> 'variant' AS variant, count(*) FROM events WHERE event_type = 'signup' GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT JSONExtract(properties, 'variant', 'Nullable(String)') AS variant, count(*) FROM events WHERE event_type = 'signup'
GROUP BY 1 ORDER BY 1;

-- name: tagged-revenue
SELECT tag, sum(amount) FROM (SELECT unnest(tags) AS tag, amount FROM events WHERE amount > 50) AS tagged
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- clickhouse:
SELECT arrayJoin(tags) AS tag, sum(amount) FROM events WHERE amount > 50 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: systems
SELECT (device).os, count(DISTINCT user_id), avg(score) FROM events GROUP BY 1 ORDER BY 1;

-- name: taxes
SELECT country, sum(amount * 0.2), sum(amount - 1.5), min(amount) FROM events WHERE amount BETWEEN 10 AND 400 GROUP BY 1 ORDER BY 1;

-- name: decay
SELECT event_type, sum(exp(-score) * duration_ms), avg(abs(score - 0.5)) FROM events GROUP BY 1 ORDER BY 1;

-- name: daily-median
SELECT ts::date AS day, percentile_cont(0.5) WITHIN GROUP (ORDER BY score) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT ts::date AS day, quantileExactInclusive(0.5)(score) FROM events GROUP BY 1 ORDER BY 1;

-- name: plans-by-day
SELECT e.ts::date AS day, u.plan, count(*) FROM events AS e JOIN users AS u ON u.user_id = e.user_id GROUP BY 1, 2 ORDER BY 1, 2;

-- name: new-users
SELECT u.country, count(DISTINCT e.user_id), sum(e.amount) FROM users AS u LEFT JOIN events AS e ON e.user_id = u.user_id
WHERE u.signed_up >= date '2024-12-01' GROUP BY 1 ORDER BY 1;

-- name: buyers-pages
SELECT count(*), avg(duration_ms) FROM events
WHERE session_id IN (SELECT session_id FROM events WHERE event_type = 'purchase' AND amount > 200);

-- name: repeat-buyers
SELECT purchases, count(*) FROM (SELECT count(*) AS purchases FROM events WHERE event_type = 'purchase' GROUP BY user_id) AS buyers
GROUP BY 1 ORDER BY 1;

-- name: came-back
WITH days AS (SELECT DISTINCT user_id, ts::date AS day FROM events WHERE event_type = 'search')
SELECT a.day, count(*) FROM days AS a JOIN days AS b ON b.user_id = a.user_id AND b.day = a.day + 1 GROUP BY 1 ORDER BY 1;

-- name: two-sources
SELECT kind, count(*), count(DISTINCT user_id) FROM (
    SELECT 'slow' AS kind, user_id FROM events WHERE duration_ms > 30000
    UNION ALL SELECT 'failed', user_id FROM events WHERE status >= 500) AS trouble GROUP BY 1 ORDER BY 1;

-- name: subtotals
SELECT country, event_type, count(*), sum(duration_ms) FROM events GROUP BY GROUPING SETS ((country), (event_type), ())
ORDER BY 1 NULLS LAST, 2 NULLS LAST;

-- name: first-purchase
SELECT country, count(*), sum(amount) FROM (
    SELECT country, amount, row_number() OVER (PARTITION BY user_id ORDER BY ts) AS n FROM events WHERE event_type = 'purchase') AS orders
WHERE n = 1 GROUP BY 1 ORDER BY 1;

-- name: step-numbers
SELECT n, count(*) FROM (SELECT row_number() OVER (PARTITION BY session_id ORDER BY ts) AS n FROM events) AS steps GROUP BY 1 ORDER BY 1;

-- name: slower-than-last
SELECT count(*) FROM (SELECT duration_ms, lag(duration_ms) OVER (PARTITION BY country ORDER BY event_id) AS previous FROM events) AS pairs
WHERE duration_ms > 10 * previous;

-- name: cumulative-users
SELECT day, sum(count(*)) OVER (ORDER BY day) FROM (SELECT min(ts)::date AS day FROM events GROUP BY user_id) AS firsts
GROUP BY day ORDER BY day;

-- name: spend-rank
SELECT count(*) FROM (
    SELECT percent_rank() OVER (ORDER BY spent) AS place FROM (SELECT sum(amount) AS spent FROM events WHERE amount > 0 GROUP BY user_id) AS people) AS ranked
WHERE place > 0.9;
