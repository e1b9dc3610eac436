-- name: five-minutes
SELECT floor(extract(epoch FROM ts) / 300) * 300 AS bucket, count(*), max(duration_ms) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: status-pivot
SELECT country, sum(CASE WHEN status < 300 THEN 1 ELSE 0 END), sum(CASE WHEN status BETWEEN 400 AND 499 THEN 1 ELSE 0 END),
       sum(CASE WHEN status >= 500 THEN duration_ms ELSE 0 END) FROM events GROUP BY 1 ORDER BY 1;

-- name: top-spenders
SELECT u.name, u.email, sum(e.amount) AS spent FROM events AS e JOIN users AS u USING (user_id)
GROUP BY 1, 2 ORDER BY spent DESC NULLS LAST, 1 LIMIT 20;

-- name: mail-domains
SELECT split_part(u.email, '@', 2) AS domain, count(DISTINCT e.session_id) FROM events AS e JOIN users AS u USING (user_id)
GROUP BY 1 ORDER BY 1;

-- name: abroad
SELECT u.country, count(*) FROM events AS e JOIN users AS u USING (user_id) WHERE e.country <> u.country GROUP BY 1 ORDER BY 1;

-- name: invited
SELECT i.plan, count(*), sum(e.amount) FROM events AS e JOIN users AS u USING (user_id) JOIN users AS i ON i.user_id = u.invited_by
WHERE e.amount > 100 GROUP BY 1 ORDER BY 1;

-- name: top-three
SELECT country, event_id FROM (
    SELECT country, event_id, rank() OVER (PARTITION BY country ORDER BY amount DESC, event_id) AS place FROM events WHERE amount > 0) AS ranked
WHERE place <= 3 ORDER BY 1, 2;

-- name: next-step
SELECT event_type, following, count(*) FROM (
    SELECT event_type, lead(event_type) OVER (PARTITION BY session_id ORDER BY ts) AS following FROM events) AS steps
WHERE following IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;

-- name: bounces
SELECT count(*), avg(extract(epoch FROM last_ts - first_ts)) FROM (
    SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM events GROUP BY session_id HAVING count(*) <= 2) AS sessions;

-- name: day-over-day
SELECT day, n, n - lag(n) OVER (ORDER BY day) FROM (SELECT ts::date AS day, count(*) AS n FROM events WHERE status = 404 GROUP BY 1) AS days
ORDER BY 1;

-- name: not-in
SELECT count(*) FROM users WHERE user_id NOT IN (SELECT user_id FROM events WHERE status = 500);

-- name: both-kinds
SELECT count(*) FROM (SELECT session_id FROM events WHERE event_type = 'search'
    INTERSECT SELECT session_id FROM events WHERE event_type = 'add_to_cart') AS both_kinds;

-- name: own-average
SELECT count(*) FROM events AS e WHERE amount > (SELECT 2 * avg(amount) FROM events AS o WHERE o.user_id = e.user_id);

-- name: histogram
SELECT least(duration_ms - duration_ms % 1000, 20000) AS bin, count(*), round(avg(score)::numeric, 3) FROM events GROUP BY 1 ORDER BY 1;

-- name: url-lengths
SELECT length(url), count(*), min(url) FROM events GROUP BY 1 ORDER BY 1;

-- name: prefix
SELECT count(*), sum(duration_ms) FROM events WHERE url LIKE 'https://shop.%' AND referrer IS NULL;

-- name: positions
SELECT substr(session_id, 1, 2) AS shard, count(*), max(strpos(url, 'cart')) FROM events GROUP BY 1 ORDER BY 1;

-- name: hashed
SELECT count(DISTINCT md5(session_id || country)) FROM events WHERE event_type = 'click';

-- name: agents
SELECT user_agent, count(*), avg(duration_ms) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: referrer-pairs
SELECT referrer, country, count(*) FROM events WHERE referrer IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- name: duplicates
SELECT count(*) FROM (SELECT 1 FROM events GROUP BY user_id, url, event_type HAVING count(*) > 1) AS repeated;

-- name: json-filter
SELECT count(*) FROM events WHERE (properties::json ->> 'position')::integer > 40 AND country = 'US';

-- name: local-hours
SELECT extract(hour FROM ts AT TIME ZONE 'America/New_York') AS hour, count(*), sum(amount) FROM events GROUP BY 1 ORDER BY 1;

-- name: weeks
SELECT date_trunc('week', ts) AS week, event_type, count(DISTINCT session_id) FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- name: tenure
SELECT (e.ts::date - u.signed_up) - (e.ts::date - u.signed_up) % 90 AS days, count(*), avg(e.score)
FROM events AS e JOIN users AS u USING (user_id) GROUP BY 1 ORDER BY 1;

-- name: rollup
SELECT country, (device).os, count(*), avg(duration_ms) FROM events GROUP BY ROLLUP (country, (device).os) ORDER BY 1 NULLS LAST, 2 NULLS LAST;

-- name: quartiles
SELECT country, percentile_disc(0.25) WITHIN GROUP (ORDER BY amount), percentile_cont(0.5) WITHIN GROUP (ORDER BY score)
FROM events GROUP BY 1 ORDER BY 1;

-- name: flags
SELECT count(*) FROM (SELECT bool_or(status >= 500) AS failed, bool_and(score > 0.1) AS keen FROM events GROUP BY user_id) AS people
WHERE failed AND keen;

-- name: first-and-last
SELECT count(*) FROM (
    SELECT first_value(event_type) OVER (PARTITION BY user_id ORDER BY ts) AS opening, event_type FROM events) AS visits
WHERE opening = event_type;

-- name: hour-before
SELECT max(n) FROM (
    SELECT count(*) OVER (PARTITION BY user_id ORDER BY ts RANGE BETWEEN interval '1 hour' PRECEDING AND CURRENT ROW) AS n FROM events) AS busy;

-- name: kinds-of-user
SELECT kinds, count(*) FROM (
    SELECT string_agg(DISTINCT event_type, ',' ORDER BY event_type) AS kinds FROM events GROUP BY user_id) AS people
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: page-of-rows
SELECT event_id, user_id, url FROM events WHERE country = 'FR' ORDER BY score DESC, event_id LIMIT 50 OFFSET 5000;

-- name: export
SELECT event_id, user_id, url, amount FROM events WHERE status = 503 AND country = 'JP' ORDER BY 1;

-- name: all-users
SELECT u.plan, count(*), count(e.n), coalesce(sum(e.n), 0) FROM users AS u
FULL JOIN (SELECT user_id, count(*) AS n FROM events WHERE status = 404 GROUP BY 1) AS e USING (user_id) GROUP BY 1 ORDER BY 1;
