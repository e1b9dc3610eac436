-- A dashboard over a star schema, with lists of rows beside its charts.

-- name: net_revenue_by_month
SELECT to_char(placed_at, 'YYYY-MM') AS month, sum(quantity * price * (1 - discount)) FROM shop.lines GROUP BY 1 ORDER BY 1;

-- name: by_country
SELECT c.country, sum(l.quantity * l.price), count(*) FROM shop.lines l JOIN shop.customers c ON c.id = l.customer_id
WHERE l.placed_at >= '{early}' GROUP BY 1 ORDER BY 1;

-- name: segments_by_quarter
SELECT date_trunc('quarter', l.placed_at), c.segment, avg(l.price) FROM shop.customers c, shop.lines l
WHERE l.customer_id = c.id AND l.channel IN ('web', 'app') GROUP BY 1, 2 ORDER BY 1, 2;

-- name: top_products
SELECT p.name, sum(l.quantity) AS units FROM shop.lines l JOIN shop.products p ON p.id = l.product_id
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: margin_by_category
SELECT p.category, sum(l.quantity * (l.price - p.cost)) FROM shop.lines l JOIN shop.products p ON p.id = l.product_id GROUP BY 1 ORDER BY 1;

-- name: return_rate
SELECT channel, round(100.0 * count(*) FILTER (WHERE returned_at IS NOT NULL) / count(*), 2) FROM shop.lines GROUP BY 1 ORDER BY 1;

-- name: price_histogram
SELECT floor(price / 50) * 50 AS bin, count(*) FROM shop.lines GROUP BY 1 ORDER BY 1;

-- name: slow_share
SELECT placed_at::date AS day, sum(CASE WHEN latency_ms > 1500 THEN 1 ELSE 0 END), max(latency_ms) FROM shop.lines
WHERE placed_at > localtimestamp - interval '120 days' GROUP BY 1 ORDER BY 1;

-- name: weekday_by_hour
SELECT extract(isodow FROM placed_at), extract(hour FROM placed_at), count(*) FROM shop.lines GROUP BY 1, 2 ORDER BY 1, 2;

-- name: running_total
WITH weekly AS (SELECT date_trunc('week', shipped_on) AS week, sum(quantity) AS units FROM shop.lines GROUP BY 1)
SELECT week, sum(units) OVER (ORDER BY week) FROM weekly ORDER BY 1;

-- name: this_month_and_last
SELECT (SELECT sum(price) FROM shop.lines WHERE placed_at >= '{last_month}' AND placed_at < '{this_month}'),
  (SELECT sum(price) FROM shop.lines WHERE placed_at >= '{early}' AND placed_at < '{last_month}');

-- name: products_sold
SELECT channel, count(DISTINCT product_id) FROM shop.lines GROUP BY 1 HAVING count(*) > 100 ORDER BY 1;

-- name: one_category
SELECT date_trunc('month', placed_at), sum(quantity) FROM shop.lines
WHERE product_id IN (SELECT id FROM shop.products WHERE category = 'Category 3') GROUP BY 1 ORDER BY 1;

-- name: one_customer
SELECT id, placed_at, product_id, price FROM shop.lines WHERE customer_id = 1234 ORDER BY id;

-- name: cube
SELECT channel, extract(year FROM placed_at) AS year, sum(price), min(price) FROM shop.lines GROUP BY CUBE (1, 2) ORDER BY 1, 2;
