-- A year of a shop's order lines, with no partitions. The statements after each line that names a change make that change.
CREATE SCHEMA shop;
CREATE TABLE shop.customers AS
SELECT i AS id, (ARRAY['consumer', 'business', 'school'])[1 + i % 7 % 3] AS segment, 'Country ' || i % 97 % 24 AS country
FROM generate_series(1, {rows} / 30) i;
CREATE TABLE shop.products AS
SELECT i AS id, 'Product ' || i AS name, 'Category ' || i % 12 AS category, (2 + i % 40)::numeric(8,2) AS cost FROM generate_series(1, 400) i;
CREATE TABLE shop.lines AS
SELECT i AS id, placed_at, placed_at::date + (1 + i % 5) AS shipped_on, 1 + floor(random() * ({rows} / 30))::int AS customer_id,
  1 + floor(400 * random() * random())::int AS product_id, (ARRAY['web', 'web', 'app', 'store'])[1 + floor(random() * 4)::int] AS channel,
  1 + floor(random() * 6)::int AS quantity, (5 + random() * 495)::numeric(8,2) AS price, (floor(random() * 4) / 20)::numeric(3,2) AS discount,
  CASE WHEN random() < 0.06 THEN placed_at + interval '9 days' END AS returned_at, floor(random() * 2000)::int AS latency_ms
FROM (SELECT i, localtimestamp - ({rows} - i) * (interval '31536000 s' / {rows}) AS placed_at FROM generate_series(1, {rows}) i) AS placed;

-- change: an append
INSERT INTO shop.lines
SELECT id + {rows}, localtimestamp, current_date + 1, customer_id, product_id, channel, quantity, price, discount, NULL, latency_ms
FROM shop.lines WHERE id <= {rows} / 300;

-- change: an update
UPDATE shop.lines SET quantity = quantity + 1 WHERE id = {rows} / 2;
