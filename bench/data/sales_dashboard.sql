-- Half a year of sales, up to now. The statements after each line that names a change make that change.
CREATE SCHEMA air;
CREATE TABLE air.airports AS
SELECT 'A' || lpad(i::text, 4, '0') AS iata, 'Airport ' || i AS name, 'City ' || i % 2700 AS city, 'S' || i % 50 AS state
FROM generate_series(1, 3376) i;
CREATE SCHEMA bi;
CREATE TABLE bi.sales WITH (partition_by = 'month(ts)') AS
WITH codes AS (SELECT array_agg(iata ORDER BY iata) AS a FROM air.airports WHERE state IN ('S1', 'S2'))
SELECT i AS id, now() - i * (interval '15000000 s' / {rows}) AS ts, i::bigint * 7919 % 200003 AS user_id,
  a[1 + i * 31 % 97] AS origin, a[1 + i / 7 % 89] AS destination, (i % 181 - 20)::bigint AS delay,
  (i % 49999 / 100.0)::numeric(12,2) AS amount, (ARRAY['paid', 'paid', 'paid', 'open', 'refunded'])[1 + i / 3 % 5] AS status
FROM generate_series(1, {rows}) i, codes;
CREATE VIEW bi.v1 AS SELECT s.*, o.state, d.state AS to_state
FROM bi.sales s LEFT JOIN air.airports o ON o.iata = s.origin LEFT JOIN air.airports d ON d.iata = s.destination;
CREATE VIEW bi.v2 AS SELECT * FROM bi.v1 WHERE status <> 'open';

-- change: an append
INSERT INTO bi.sales SELECT -id, now(), user_id, origin, destination, delay, amount, status FROM bi.sales WHERE id <= {rows} / 300;

-- change: an update
UPDATE bi.sales SET status = 'refunded' WHERE id = {rows} / 2;
