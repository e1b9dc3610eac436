-- One month of sales.orders: 30 days from day {first}, unsorted within a day.
CREATE OR REPLACE TEMP VIEW orders AS
SELECT i AS order_id,
       pick(i, 'customer', 1, 1000000) AS customer_id,
       TIMESTAMP '2023-01-01' + to_days((i // 41667)::INTEGER) + to_microseconds(pick(i, 'time', 0, 86399999999)) AS order_timestamp,
       ['COMPLETE', 'COMPLETE', 'COMPLETE', 'COMPLETE', 'COMPLETE', 'COMPLETE', 'COMPLETE', 'PENDING', 'RETURNED', 'CANCELED'][pick(i, 'status', 1, 10)] AS order_status,
       (pick(i, 'amount', 100, 9999999) * 0.01)::DECIMAL(12, 2) AS net_amount,
       pick(i, 'quantity', 1, 20)::INTEGER AS quantity,
       ['web', 'app', 'store', 'phone'][pick(i, 'channel', 1, 4)] AS channel
FROM range({first} * 41667, ({first} + 30) * 41667) AS t(i);

CREATE OR REPLACE TEMP VIEW customers AS
SELECT i AS customer_id, 'Customer ' || i AS name, ['Americas', 'Europe', 'Asia', 'Africa', 'Oceania'][pick(i, 'region', 1, 5)] AS region
FROM range(1, 1000001) AS t(i);
