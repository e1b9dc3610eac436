-- name: by-origin
SELECT origin, count(*), avg(delay) FROM flights GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: by-route
SELECT origin, destination, count(*), avg(delay), max(distance) FROM flights GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 50;

-- name: by-day
SELECT date_trunc('day', date), count(*), avg(delay) FROM flights WHERE origin = 'ORD' GROUP BY 1 ORDER BY 1;

-- name: by-hour
SELECT extract(hour FROM date), avg(delay), count(*) FILTER (WHERE delay > 15) FROM flights GROUP BY 1 ORDER BY 1;

-- name: histogram
SELECT floor(delay / 10.0), count(*) FROM flights WHERE distance BETWEEN 500 AND 1500 GROUP BY 1 ORDER BY 1;

-- name: late-long
SELECT count(*), sum(distance) FROM flights WHERE delay > 60 AND distance > 1000 AND destination IN ('SFO', 'LAX', 'SEA');

-- name: destinations
SELECT origin, count(DISTINCT destination) FROM flights GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: worst
SELECT * FROM flights ORDER BY delay DESC, date, origin LIMIT 10;

-- name: latest-ord
SELECT * FROM flights WHERE origin = 'ORD' ORDER BY date DESC, destination, delay LIMIT 100;
