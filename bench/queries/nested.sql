-- name: unnest-grouped
SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM events) AS tagged GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: unnest-lateral
SELECT tag, country, sum(duration_ms) FROM events, unnest(tags) AS t(tag) GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 20;
-- clickhouse:
SELECT tag, country, sum(duration_ms) FROM events ARRAY JOIN tags AS tag GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 20;

-- name: contains
SELECT count(*) FROM events WHERE tags @> ARRAY['tag1', 'tag7'];
-- clickhouse:
SELECT count(*) FROM events WHERE hasAll(tags, ['tag1', 'tag7']);

-- name: equals-any
SELECT count(*) FROM events WHERE 'tag7' = ANY (tags);
-- duckdb:
SELECT count(*) FROM events WHERE list_contains(tags, 'tag7');
-- clickhouse:
SELECT count(*) FROM events WHERE has(tags, 'tag7');

-- name: overlaps
SELECT count(*) FROM events WHERE tags && ARRAY['tag50', 'tag60', 'tag70'];
-- clickhouse:
SELECT count(*) FROM events WHERE hasAny(tags, ['tag50', 'tag60', 'tag70']);

-- name: array-agg
SELECT count(*), sum(cardinality(durations)), max(durations[1] + durations[2] + durations[3] + durations[4] + durations[5] + durations[6])
FROM (SELECT array_agg(duration_ms) AS durations FROM events GROUP BY event_id % 1000000) AS lists;
-- duckdb:
SELECT count(*), sum(len(durations)), max(durations[1] + durations[2] + durations[3] + durations[4] + durations[5] + durations[6])
FROM (SELECT array_agg(duration_ms) AS durations FROM events GROUP BY event_id % 1000000) AS lists;

-- name: first-tag
SELECT tags[1] AS tag, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: cardinality
SELECT cardinality(tags), count(*) FROM events GROUP BY 1 ORDER BY 1;
-- duckdb:
SELECT len(tags), count(*) FROM events GROUP BY 1 ORDER BY 1;

-- name: group-by-list
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM events GROUP BY tags) AS lists;

-- name: struct-fields
SELECT (device).os, (device).version, count(*) FROM events WHERE (device).is_mobile GROUP BY 1, 2 ORDER BY 1, 2;

-- name: group-by-struct
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM events GROUP BY device) AS devices;

-- name: embedding-sum
SELECT count(*), sum(abs(x)::double precision) FROM (SELECT unnest(embedding) AS x FROM documents) AS numbers;

-- name: embedding-subscript
SELECT topic, sum(abs(embedding[1])::double precision), max(embedding[1536]::double precision) FROM documents GROUP BY 1 ORDER BY 1;
