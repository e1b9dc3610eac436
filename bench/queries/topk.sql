-- name: latest
SELECT order_id, customer_id, order_timestamp, net_amount FROM orders
WHERE order_status = 'COMPLETE' ORDER BY order_timestamp DESC NULLS LAST, order_id DESC LIMIT 100;

-- name: star
SELECT * FROM orders ORDER BY order_timestamp DESC, order_id LIMIT 100;

-- name: oldest-offset
SELECT order_id, order_timestamp FROM orders ORDER BY order_timestamp, order_id LIMIT 100 OFFSET 5000;

-- name: coarse-first-key
SELECT order_id, net_amount FROM orders ORDER BY order_timestamp::date DESC, net_amount DESC, order_id LIMIT 100;

-- name: keyset
SELECT order_id, order_timestamp FROM orders WHERE (order_timestamp, order_id) < (timestamp '2024-03-01 12:00', 17000000)
ORDER BY order_timestamp DESC, order_id DESC LIMIT 100;

-- name: date-trunc
SELECT date_trunc('hour', order_timestamp) AS hour, order_id FROM orders ORDER BY 1 DESC, 2 LIMIT 100;

-- name: plus-interval
SELECT order_timestamp + interval '3 hours' AS due, order_id FROM orders ORDER BY 1 DESC, 2 LIMIT 100;

-- name: union-all
SELECT order_id, order_timestamp FROM orders WHERE channel = 'web'
UNION ALL SELECT order_id, order_timestamp FROM orders WHERE order_status = 'RETURNED' ORDER BY 2 DESC, 1 LIMIT 100;

-- name: distinct
SELECT DISTINCT order_timestamp::date FROM orders ORDER BY 1 DESC LIMIT 5;

-- name: group-by
SELECT date_trunc('hour', order_timestamp) AS hour, count(*), sum(net_amount) FROM orders GROUP BY 1 ORDER BY 1 DESC LIMIT 24;

-- name: join
SELECT order_id, name, order_timestamp FROM orders JOIN customers USING (customer_id) WHERE region = 'Asia'
ORDER BY order_timestamp DESC, order_id LIMIT 100;

-- name: semi-join
SELECT order_id, order_timestamp FROM orders WHERE customer_id IN (SELECT customer_id FROM customers WHERE region = 'Europe')
ORDER BY order_timestamp DESC, order_id LIMIT 100;

-- name: row-number
SELECT order_id, n FROM (SELECT order_id, row_number() OVER (ORDER BY order_timestamp DESC, order_id) AS n FROM orders) AS numbered WHERE n <= 100 ORDER BY n;

-- name: max
SELECT max(order_timestamp) FROM orders WHERE order_status = 'RETURNED';
