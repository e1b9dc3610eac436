-- name: daily-users
SELECT ts::date AS day, count(*), count(DISTINCT user_id) FROM events GROUP BY 1 ORDER BY 1;

-- name: hourly-errors
SELECT date_trunc('hour', ts) AS hour, count(*) FILTER (WHERE status >= 500) AS errors, avg(duration_ms) FROM events
WHERE ts >= timestamptz '2025-03-24 00:00:00+00' GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT date_trunc('hour', ts) AS hour, count(*) FILTER (WHERE status >= 500) AS errors, avg(duration_ms) FROM events
WHERE ts >= '2025-03-24 00:00:00' GROUP BY 1 ORDER BY 1;

-- name: revenue-by-country
SELECT country, count(amount), sum(amount), avg(amount), max(amount) FROM events WHERE event_type = 'purchase' GROUP BY 1 ORDER BY 1;

-- name: weekday-hours
SELECT extract(isodow FROM ts) AS weekday, extract(hour FROM ts) AS hour, count(*) FROM events GROUP BY 1, 2 ORDER BY 1, 2;
-- clickhouse:
SELECT toDayOfWeek(ts) AS weekday, toHour(ts) AS hour, count(*) FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- name: top-urls
SELECT url, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: three-distincts
SELECT event_type, count(DISTINCT user_id), count(DISTINCT session_id), count(DISTINCT url) FROM events GROUP BY 1 ORDER BY 1;

-- name: one-session
SELECT event_id, ts, event_type, url FROM events WHERE session_id = 'e10adc3949ba59abbe56e057f20f883e' ORDER BY ts;

-- name: one-user
SELECT event_id, ts, session_id, url, user_agent, properties FROM events WHERE user_id IN (4242, 77001, 310999) ORDER BY ts DESC LIMIT 50;

-- name: slowest
SELECT event_id, url, duration_ms FROM events WHERE status = 200 ORDER BY duration_ms DESC, event_id LIMIT 25;

-- name: like
SELECT count(*) FROM events WHERE url LIKE '%/checkout/%';

-- name: ilike
SELECT country, count(*) FROM events WHERE url ILIKE '%sale%' GROUP BY 1 ORDER BY 1;

-- name: regex-filter
SELECT count(*) FROM events WHERE url ~ '/(cart|checkout)/[a-z]+/[0-9]*7$';
-- duckdb:
SELECT count(*) FROM events WHERE regexp_matches(url, '/(cart|checkout)/[a-z]+/[0-9]*7$');
-- clickhouse:
SELECT count(*) FROM events WHERE match(url, '/(cart|checkout)/[a-z]+/[0-9]*7$');

-- name: regex-host
SELECT regexp_replace(url, '^https?://([^/]+)/.*$', '\1') AS host, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- name: regex-campaign
SELECT substring(url FROM 'utm_source=(\w+)') AS source, count(*) FROM events WHERE url LIKE '%?%' GROUP BY 1 ORDER BY 1;
-- duckdb:
SELECT regexp_extract(url, 'utm_source=(\w+)', 1) AS source, count(*) FROM events WHERE url LIKE '%?%' GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT extract(url, 'utm_source=(\\w+)') AS source, count(*) FROM events WHERE url LIKE '%?%' GROUP BY 1 ORDER BY 1;

-- name: sections
SELECT split_part(url, '/', 4) AS section, count(*), avg(duration_ms) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT splitByChar('/', assumeNotNull(url))[4] AS section, count(*), avg(duration_ms) FROM events GROUP BY 1 ORDER BY 1;

-- name: upper-replace
SELECT max(upper(url)), sum(length(replace(url, 'https://', ''))) FROM events;

-- name: browsers
SELECT CASE WHEN user_agent LIKE '%Edg/%' THEN 'Edge' WHEN user_agent LIKE '%Chrome/%' THEN 'Chrome'
            WHEN user_agent LIKE '%Firefox/%' THEN 'Firefox' ELSE 'Other' END AS browser, count(*), count(DISTINCT user_id)
FROM events GROUP BY 1 ORDER BY 1;

-- name: referrers
SELECT coalesce(lower(left(referrer, 14)), 'direct') AS origin, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: labels
SELECT max(user_id::text || ':' || duration_ms::text || ':' || ts::date::text) FROM events;

-- name: json
SELECT properties::json ->> 'plan' AS plan, avg((properties::json ->> 'items')::integer) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT JSONExtractString(properties, 'plan') AS plan, avg(JSONExtractInt(properties, 'items')) FROM events GROUP BY 1 ORDER BY 1;

-- name: float-math
SELECT event_type, avg(power(score, 1.5)), avg(ln(score)), sum(sqrt(score * duration_ms)) FROM events GROUP BY 1 ORDER BY 1;

-- name: numeric-logarithm
SELECT country, avg(ln(amount)) FROM events WHERE amount > 0 GROUP BY 1 ORDER BY 1;

-- name: price-bands
SELECT floor(amount / 50) * 50 AS band, count(*), sum(round(amount * 1.19, 2)) FROM events WHERE amount IS NOT NULL GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT floor(amount / 50) * 50 AS band, count(*), sum(round(amount * toDecimal64('1.19', 2), 2)) FROM events
WHERE amount IS NOT NULL GROUP BY 1 ORDER BY 1;

-- name: statistics
SELECT country, stddev_samp(score), var_pop(duration_ms), corr(score, duration_ms) + 1 FROM events GROUP BY 1 ORDER BY 1;

-- name: percentiles
SELECT event_type, percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_ms), percentile_cont(0.99) WITHIN GROUP (ORDER BY duration_ms)
FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT event_type, quantileExactInclusive(0.5)(duration_ms), quantileExactInclusive(0.99)(duration_ms) FROM events GROUP BY 1 ORDER BY 1;

-- name: mode
SELECT country, mode() WITHIN GROUP (ORDER BY duration_ms) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT country, argMax(duration_ms, n) FROM (SELECT country, duration_ms, count(*) AS n FROM events GROUP BY 1, 2) GROUP BY 1 ORDER BY 1;

-- name: cube
SELECT country, event_type, status, count(*), sum(amount) FROM events GROUP BY CUBE (country, event_type, status)
ORDER BY country NULLS LAST, event_type NULLS LAST, status NULLS LAST;

-- name: session-lengths
SELECT steps, count(*), avg(total) FROM (SELECT count(*) AS steps, sum(duration_ms) AS total FROM events GROUP BY session_id) AS sessions
GROUP BY 1 ORDER BY 1;

-- name: paths
SELECT path, count(*) FROM (
    SELECT string_agg(event_type, '>' ORDER BY ts) AS path FROM events WHERE country = 'DE' GROUP BY session_id) AS sessions
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- clickhouse:
SELECT path, count(*) FROM (
    SELECT arrayStringConcat(arraySort((kind, at) -> at, groupArray(event_type), groupArray(ts)), '>') AS path
    FROM events WHERE country = 'DE' GROUP BY session_id) AS sessions
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: funnel
SELECT count(viewed), count(*) FILTER (WHERE carted > viewed), count(*) FILTER (WHERE carted > viewed AND bought > carted) FROM (
    SELECT min(ts) FILTER (WHERE event_type = 'view') AS viewed, min(ts) FILTER (WHERE event_type = 'add_to_cart') AS carted,
           min(ts) FILTER (WHERE event_type = 'purchase') AS bought
    FROM events GROUP BY user_id) AS steps;

-- name: retention
WITH days AS (SELECT DISTINCT user_id, ts::date AS day FROM events),
     firsts AS (SELECT user_id, min(day) AS first_day FROM days GROUP BY 1)
SELECT day - first_day AS age, count(*) FROM days JOIN firsts USING (user_id) GROUP BY 1 ORDER BY 1;

-- name: revenue-by-plan
SELECT u.plan, extract(year FROM u.signed_up) AS cohort, count(*), sum(e.amount)
FROM events AS e JOIN users AS u ON u.user_id = e.user_id WHERE e.event_type = 'purchase' GROUP BY 1, 2 ORDER BY 1, 2;

-- name: never-bought
SELECT plan, count(*) FROM users AS u
WHERE NOT EXISTS (SELECT 1 FROM events AS e WHERE e.user_id = u.user_id AND e.event_type = 'purchase') GROUP BY 1 ORDER BY 1;

-- name: session-join
SELECT count(*), sum(p.amount) FROM events AS s JOIN events AS p ON p.session_id = s.session_id AND p.ts > s.ts
WHERE s.event_type = 'search' AND p.event_type = 'purchase';

-- name: left-join-or
SELECT count(*), count(u.user_id) FROM (SELECT user_id FROM events WHERE event_type = 'signup' AND event_id < 100000) AS e
LEFT JOIN (SELECT * FROM users WHERE plan = 'business' AND country = 'US') AS u ON u.user_id = e.user_id OR u.invited_by = e.user_id;

-- name: above-average
SELECT count(*) FROM events AS e JOIN (SELECT country, avg(score) AS usual FROM events GROUP BY 1) AS c ON c.country = e.country
WHERE e.score > 1.5 * c.usual;

-- name: lapsed
SELECT count(*) FROM (SELECT user_id FROM events WHERE event_id < 3000000 EXCEPT SELECT user_id FROM events WHERE event_id >= 3000000) AS gone;

-- name: latest-of-user
SELECT event_type, count(*) FROM (
    SELECT event_type, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) AS n FROM events) AS ranked
WHERE n = 1 GROUP BY 1 ORDER BY 1;

-- name: landing-pages
SELECT url, count(*) FROM (SELECT DISTINCT ON (session_id) url FROM events ORDER BY session_id, ts) AS firsts
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: gaps
SELECT count(*) FROM (SELECT ts, lag(ts) OVER (PARTITION BY user_id ORDER BY ts) AS previous FROM events) AS pairs
WHERE previous IS NULL OR ts > previous + interval '30 minutes';

-- name: moving-average
SELECT max(smooth) FROM (
    SELECT avg(duration_ms) OVER (PARTITION BY country ORDER BY ts ROWS BETWEEN 99 PRECEDING AND CURRENT ROW) AS smooth FROM events) AS series;

-- name: running-total
SELECT count(*) FROM (
    SELECT sum(amount) OVER (PARTITION BY user_id ORDER BY ts) AS spent FROM events WHERE amount IS NOT NULL) AS totals WHERE spent > 2000;

-- name: deciles
SELECT decile, min(score), max(score) FROM (SELECT score, ntile(10) OVER (ORDER BY score) AS decile FROM events) AS ranked GROUP BY 1 ORDER BY 1;

-- name: share-of-user
SELECT count(*) FROM (SELECT duration_ms, sum(duration_ms) OVER (PARTITION BY user_id) AS total FROM events) AS shares
WHERE 2 * duration_ms > total;

-- name: sort-by-url
SELECT url, event_id FROM events ORDER BY url, event_id LIMIT 10 OFFSET 5000000;
