-- name: largest
SELECT order_id, net_amount FROM orders ORDER BY net_amount DESC, order_id LIMIT 100;

-- name: largest-star
SELECT * FROM orders WHERE order_status = 'COMPLETE' ORDER BY net_amount DESC, order_id LIMIT 100;

-- name: by-customer
SELECT order_id, customer_id, order_timestamp FROM orders ORDER BY customer_id, order_id LIMIT 1000;
