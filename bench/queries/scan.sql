-- name: filter-sum
SELECT sum(net_amount) FROM orders WHERE order_status = 'COMPLETE';

-- name: range-sum
SELECT count(*), sum(net_amount) FROM orders WHERE quantity > 10 AND customer_id < 500000;

-- name: by-channel
SELECT channel, order_status, count(*), sum(quantity) FROM orders GROUP BY 1, 2 ORDER BY 1, 2;
