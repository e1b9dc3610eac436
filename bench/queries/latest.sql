-- name: latest
SELECT order_id, customer_id, order_timestamp, net_amount FROM orders
WHERE order_status = 'COMPLETE' ORDER BY order_timestamp DESC NULLS LAST, order_id DESC LIMIT 100;
