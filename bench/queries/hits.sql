-- name: adverts
SELECT adv_engine_id, count(*) FROM hits WHERE adv_engine_id <> 0 GROUP BY 1 ORDER BY 2 DESC, 1;

-- name: totals
SELECT sum(adv_engine_id), count(*), avg(resolution_width), avg(revenue) FROM hits;

-- name: users
SELECT count(DISTINCT user_id) FROM hits;

-- name: phrases
SELECT count(DISTINCT search_phrase) FROM hits;

-- name: region-users
SELECT region_id, count(DISTINCT user_id) AS users FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: top-phrases
SELECT search_engine_id, search_phrase, count(*) FROM hits WHERE search_phrase <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;

-- name: top-users
SELECT user_id, count(*) FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: user-minutes
SELECT user_id, extract(minute FROM event_time), search_phrase, count(*) FROM hits GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;

-- name: like
SELECT count(*) FROM hits WHERE url LIKE '%google%';

-- name: like-group
SELECT search_phrase, min(url), min(title), count(*), count(DISTINCT user_id) FROM hits
WHERE title LIKE '%google%' AND url NOT LIKE '%/maps/%' AND search_phrase <> '' GROUP BY 1 ORDER BY 4 DESC, 1 LIMIT 10;

-- name: top-urls
SELECT url, count(*) FROM hits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: url-length
SELECT counter_id, avg(length(url)) AS l, count(*) FROM hits WHERE url <> '' GROUP BY 1 HAVING count(*) > 10000 ORDER BY 2 DESC, 1 LIMIT 25;

-- name: every-hit
SELECT watch_id, client_ip, count(*), avg(resolution_width) FROM hits GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 10;

-- name: one-site
SELECT title, count(*) FROM hits WHERE counter_id = 62 AND event_date BETWEEN date '2024-07-10' AND date '2024-07-20' AND NOT is_refresh
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: first-phrases
SELECT search_phrase FROM hits WHERE search_phrase <> '' ORDER BY search_phrase LIMIT 10;
