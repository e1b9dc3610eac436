-- name: brands
SELECT yr, brand_id, brand, sum(amount) AS total FROM days, shop_sales, items
WHERE day_key = sold_day AND item = item_key AND manager_id = 17 AND mon = 11 GROUP BY 1, 2, 3 ORDER BY 1, 4 DESC NULLS LAST, 2 LIMIT 100;

-- name: graduates
SELECT item_code, avg(quantity), avg(list_price), avg(discount) FROM shop_sales, profiles, days, items
WHERE sold_day = day_key AND item = item_key AND profile = profile_key AND gender = 'F' AND marital = 'S' AND education = 'College' AND yr = 2000
GROUP BY 1 ORDER BY 1 LIMIT 100;

-- name: growth
WITH yearly AS (
  SELECT customer_code, first_name, last_name, preferred, birth_country, email, yr, sum(list_price * quantity - discount) AS total, 'shop' AS channel
  FROM customers, shop_sales, days WHERE customer_key = customer AND sold_day = day_key GROUP BY 1, 2, 3, 4, 5, 6, 7
  UNION ALL
  SELECT customer_code, first_name, last_name, preferred, birth_country, email, yr, sum(list_price * quantity - discount), 'web'
  FROM customers, web_sales, days WHERE customer_key = customer AND sold_day = day_key GROUP BY 1, 2, 3, 4, 5, 6, 7)
SELECT s2.customer_code, s2.first_name, s2.last_name, s2.email FROM yearly s1, yearly s2, yearly w1, yearly w2
WHERE s2.customer_code = s1.customer_code AND s1.customer_code = w1.customer_code AND s1.customer_code = w2.customer_code
  AND s1.channel = 'shop' AND s2.channel = 'shop' AND w1.channel = 'web' AND w2.channel = 'web' AND s1.yr = 2001 AND s2.yr = 2002 AND w1.yr = 2001 AND w2.yr = 2002
  AND s1.total > 0 AND w1.total > 0 AND CASE WHEN w1.total > 0 THEN w2.total / w1.total END > CASE WHEN s1.total > 0 THEN s2.total / s1.total END
ORDER BY 1 LIMIT 100;

-- name: returners
WITH refunded AS (SELECT returner, returned_to, sum(refund) AS total FROM shop_returns, days WHERE returned_day = day_key AND yr = 2000 GROUP BY 1, 2)
SELECT customer_code FROM refunded a, outlets, customers
WHERE a.total > (SELECT avg(total) * 1.2 FROM refunded b WHERE a.returned_to = b.returned_to) AND outlet_key = a.returned_to AND outlet_name = 'kendora' AND a.returner = customer_key
ORDER BY 1 LIMIT 100;

-- name: weekdays
WITH weekly AS (
  SELECT week_seq, outlet, sum(CASE WHEN day_name = 'Sunday' THEN amount END) AS sun, sum(CASE WHEN day_name = 'Monday' THEN amount END) AS mon,
         sum(CASE WHEN day_name = 'Tuesday' THEN amount END) AS tue, sum(CASE WHEN day_name = 'Wednesday' THEN amount END) AS wed,
         sum(CASE WHEN day_name = 'Thursday' THEN amount END) AS thu, sum(CASE WHEN day_name = 'Friday' THEN amount END) AS fri,
         sum(CASE WHEN day_name = 'Saturday' THEN amount END) AS sat
  FROM (SELECT sold_day, outlet, amount FROM shop_sales UNION ALL SELECT sold_day, outlet, amount FROM web_sales) s, days WHERE day_key = sold_day GROUP BY 1, 2)
SELECT a.week_seq, a.outlet, a.sun / b.sun, a.mon / b.mon, a.tue / b.tue, a.wed / b.wed, a.thu / b.thu, a.fri / b.fri, a.sat / b.sat
FROM (SELECT w.* FROM weekly w, days d WHERE d.week_seq = w.week_seq AND yr = 2000) a, (SELECT w.* FROM weekly w, days d WHERE d.week_seq = w.week_seq AND yr = 2001) b
WHERE a.outlet = b.outlet AND a.week_seq = b.week_seq - 52 ORDER BY 1, 2 LIMIT 100;

-- name: channels
WITH shop AS (
  SELECT outlet_code, sum(amount) AS sold, sum(refund) AS refunded, sum(profit - loss) AS profit
  FROM (SELECT outlet, sold_day, amount, profit, 0::decimal(9, 2) AS refund, 0::decimal(9, 2) AS loss FROM shop_sales
        UNION ALL SELECT returned_to, returned_day, 0::decimal(9, 2), 0::decimal(9, 2), refund, loss FROM shop_returns) s, days, outlets
  WHERE sold_day = day_key AND day BETWEEN date '2000-08-23' AND date '2000-08-23' + interval '14 days' AND outlet = outlet_key GROUP BY 1),
web AS (
  SELECT outlet_code, sum(amount) AS sold, sum(coalesce(refund, 0)) AS refunded, sum(profit - coalesce(loss, 0)) AS profit
  FROM web_sales LEFT JOIN web_returns ON item = returned_item AND order_number = returned_order, days, outlets, items
  WHERE sold_day = day_key AND day BETWEEN date '2000-08-23' AND date '2000-09-22' AND outlet = outlet_key AND item = item_key AND price > 50 GROUP BY 1)
SELECT channel, outlet_code, sum(sold), sum(refunded), sum(profit) FROM (SELECT 'shop' AS channel, * FROM shop UNION ALL SELECT 'web', * FROM web) c
GROUP BY ROLLUP (1, 2) ORDER BY 1, 2;

-- name: dear-items
SELECT state, count(*) FROM addresses, customers, shop_sales, days, items i
WHERE address_key = home_key AND customer_key = customer AND sold_day = day_key AND item = i.item_key
  AND month_seq = (SELECT DISTINCT month_seq FROM days WHERE yr = 2001 AND mon = 1) AND i.price > 1.2 * (SELECT avg(price) FROM items j WHERE j.category = i.category)
GROUP BY 1 HAVING count(*) >= 10 ORDER BY 2, 1;

-- name: buckets
SELECT CASE WHEN (SELECT count(*) FROM shop_sales WHERE quantity BETWEEN 1 AND 30) > 70000 THEN (SELECT avg(discount) FROM shop_sales WHERE quantity BETWEEN 1 AND 30)
            ELSE (SELECT avg(amount) FROM shop_sales WHERE quantity BETWEEN 1 AND 30) END,
       CASE WHEN (SELECT count(*) FROM shop_sales WHERE quantity BETWEEN 31 AND 60) > 9000000 THEN (SELECT avg(discount) FROM shop_sales WHERE quantity BETWEEN 31 AND 60)
            ELSE (SELECT avg(amount) FROM shop_sales WHERE quantity BETWEEN 31 AND 60) END
FROM outlets WHERE outlet_key = 1;

-- name: both-ways
SELECT gender, marital, education, credit, count(*), avg(dependents) FROM customers c, addresses, profiles
WHERE home_key = address_key AND state IN ('CA', 'TX', 'NY') AND profile_key = current_profile_key
  AND EXISTS (SELECT 1 FROM shop_sales, days WHERE customer = c.customer_key AND sold_day = day_key AND yr = 2002 AND qtr < 4)
  AND (EXISTS (SELECT 1 FROM web_sales, days WHERE customer = c.customer_key AND sold_day = day_key AND yr = 2002 AND qtr < 4)
    OR EXISTS (SELECT 1 FROM mail_sales, days WHERE customer = c.customer_key AND sold_day = day_key AND yr = 2002 AND qtr < 4))
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4 LIMIT 100;

-- name: class-shares
SELECT item_code, description, category, class, price, sum(amount), sum(amount) * 100 / sum(sum(amount)) OVER (PARTITION BY class) FROM shop_sales, items, days
WHERE item = item_key AND category IN ('Sports', 'Books', 'Home') AND sold_day = day_key AND day BETWEEN date '1999-02-22' AND date '1999-03-24'
GROUP BY 1, 2, 3, 4, 5 ORDER BY 3, 4, 1, 2 LIMIT 100;

-- name: segments
SELECT avg(quantity), avg(amount), sum(cost) FROM shop_sales, outlets, profiles, households, addresses, days
WHERE outlet_key = outlet AND sold_day = day_key AND yr = 2001
  AND (household = household_key AND profile_key = profile AND marital = 'M' AND education = 'Unknown' AND unit_price BETWEEN 100 AND 150 AND members = 3
    OR household = household_key AND profile_key = profile AND marital = 'S' AND education = 'College' AND unit_price BETWEEN 50 AND 100 AND members = 1)
  AND (address = address_key AND country = 'United States' AND state IN ('TX', 'OH') AND profit BETWEEN 100 AND 200
    OR address = address_key AND country = 'United States' AND state IN ('VA', 'KY', 'MO') AND profit BETWEEN 50 AND 250);

-- name: everywhere
WITH everywhere AS (
  SELECT item_key FROM items, (
    SELECT brand_id AS b, class_id AS c, category_id AS k FROM shop_sales, items, days WHERE item = item_key AND sold_day = day_key AND yr BETWEEN 1999 AND 2001
    INTERSECT SELECT brand_id, class_id, category_id FROM mail_sales, items, days WHERE item = item_key AND sold_day = day_key AND yr BETWEEN 1999 AND 2001
    INTERSECT SELECT brand_id, class_id, category_id FROM web_sales, items, days WHERE item = item_key AND sold_day = day_key AND yr BETWEEN 1999 AND 2001) x
  WHERE brand_id = b AND class_id = c AND category_id = k),
usual AS (SELECT avg(quantity * list_price) AS sale FROM (
  SELECT quantity, list_price FROM shop_sales, days WHERE sold_day = day_key AND yr BETWEEN 1999 AND 2001
  UNION ALL SELECT quantity, list_price FROM mail_sales, days WHERE sold_day = day_key AND yr BETWEEN 1999 AND 2001) x)
SELECT channel, brand_id, class_id, sum(sold), sum(lines) FROM (
  SELECT 'shop' AS channel, brand_id, class_id, sum(quantity * list_price) AS sold, count(*) AS lines FROM shop_sales, items, days
  WHERE item IN (SELECT item_key FROM everywhere) AND item = item_key AND sold_day = day_key AND yr = 2001 AND mon = 11
  GROUP BY 2, 3 HAVING sum(quantity * list_price) > (SELECT sale FROM usual)
  UNION ALL
  SELECT 'web', brand_id, class_id, sum(quantity * list_price), count(*) FROM web_sales, items, days
  WHERE item IN (SELECT item_key FROM everywhere) AND item = item_key AND sold_day = day_key AND yr = 2001 AND mon = 11
  GROUP BY 2, 3 HAVING sum(quantity * list_price) > (SELECT sale FROM usual)) y
GROUP BY ROLLUP (1, 2, 3) ORDER BY 1, 2, 3 LIMIT 100;

-- name: split-orders
WITH split AS (SELECT a.order_number FROM web_sales a, web_sales b WHERE a.order_number = b.order_number AND a.depot <> b.depot)
SELECT count(DISTINCT order_number), sum(cost), sum(profit) FROM web_sales, days, addresses
WHERE day BETWEEN date '1999-02-01' AND date '1999-04-02' AND ship_day = day_key AND address = address_key AND state = 'IL'
  AND order_number IN (SELECT order_number FROM split) AND order_number IN (SELECT returned_order FROM web_returns, split WHERE returned_order = split.order_number);

-- name: bought-again
SELECT item_code, description, outlet_state, count(s.quantity), avg(s.quantity), stddev_samp(s.quantity), avg(returned_quantity), avg(m.quantity)
FROM shop_sales s, shop_returns, mail_sales m, days d1, days d2, days d3, outlets, items
WHERE d1.yr = 2000 AND d1.day_key = s.sold_day AND item_key = s.item AND outlet_key = s.outlet AND s.customer = returner AND s.item = returned_item
  AND s.order_number = returned_order AND returned_day = d2.day_key AND d2.yr IN (2000, 2001) AND returner = m.customer AND returned_item = m.item
  AND m.sold_day = d3.day_key AND d3.yr IN (2000, 2001, 2002)
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 LIMIT 100;

-- name: stock-rollup
SELECT product, brand, class, category, avg(on_hand) AS held FROM stock, days, items
WHERE stock_day = day_key AND stock_item = item_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY ROLLUP (1, 2, 3, 4) ORDER BY 5, 1, 2, 3, 4 LIMIT 100;

-- name: best-customers
WITH frequent AS (
  SELECT substr(description, 1, 30) AS text, item_key, day, count(*) FROM shop_sales, days, items
  WHERE sold_day = day_key AND item = item_key AND yr IN (1999, 2000, 2001, 2002) GROUP BY 1, 2, 3 HAVING count(*) > 3),
most AS (SELECT max(total) AS total FROM (SELECT customer_key, sum(quantity * unit_price) AS total FROM shop_sales, customers, days
  WHERE customer = customer_key AND sold_day = day_key AND yr IN (1999, 2000, 2001, 2002) GROUP BY 1) t),
best AS (SELECT customer_key FROM shop_sales, customers WHERE customer = customer_key GROUP BY 1 HAVING sum(quantity * unit_price) > 0.5 * (SELECT total FROM most))
SELECT sum(sold) FROM (
  SELECT quantity * list_price AS sold FROM mail_sales, days
  WHERE yr = 2000 AND mon = 2 AND sold_day = day_key AND item IN (SELECT item_key FROM frequent) AND customer IN (SELECT customer_key FROM best)
  UNION ALL SELECT quantity * list_price FROM web_sales, days
  WHERE yr = 2000 AND mon = 2 AND sold_day = day_key AND item IN (SELECT item_key FROM frequent) AND customer IN (SELECT customer_key FROM best)) s;

-- name: price-bands
SELECT * FROM
  (SELECT avg(list_price) AS a1, count(list_price) AS c1, count(DISTINCT list_price) AS d1 FROM shop_sales
   WHERE quantity BETWEEN 0 AND 5 AND (list_price BETWEEN 8 AND 18 OR discount BETWEEN 459 AND 1459 OR cost BETWEEN 57 AND 77)) a,
  (SELECT avg(list_price) AS a2, count(list_price) AS c2, count(DISTINCT list_price) AS d2 FROM shop_sales
   WHERE quantity BETWEEN 6 AND 10 AND (list_price BETWEEN 90 AND 100 OR discount BETWEEN 2323 AND 3323 OR cost BETWEEN 31 AND 51)) b;

-- name: counties
WITH shop AS (SELECT county, qtr, yr, sum(amount) AS sold FROM shop_sales, days, addresses WHERE sold_day = day_key AND address = address_key GROUP BY 1, 2, 3),
web AS (SELECT county, qtr, yr, sum(amount) AS sold FROM web_sales, days, addresses WHERE sold_day = day_key AND address = address_key GROUP BY 1, 2, 3)
SELECT s1.county, w2.sold / w1.sold, s2.sold / s1.sold FROM shop s1, shop s2, web w1, web w2
WHERE s1.qtr = 1 AND s1.yr = 2000 AND s1.county = s2.county AND s2.qtr = 2 AND s2.yr = 2000 AND s1.county = w1.county AND w1.qtr = 1 AND w1.yr = 2000
  AND w1.county = w2.county AND w2.qtr = 2 AND w2.yr = 2000 AND w2.sold * s1.sold > s2.sold * w1.sold ORDER BY 1;

-- name: loyal
SELECT count(*) FROM (
  SELECT DISTINCT last_name, first_name, day FROM shop_sales, days, customers WHERE sold_day = day_key AND customer = customer_key AND month_seq BETWEEN 1201 AND 1212
  EXCEPT SELECT DISTINCT last_name, first_name, day FROM mail_sales, days, customers WHERE sold_day = day_key AND customer = customer_key AND month_seq BETWEEN 1201 AND 1212
  EXCEPT SELECT DISTINCT last_name, first_name, day FROM web_sales, days, customers WHERE sold_day = day_key AND customer = customer_key AND month_seq BETWEEN 1201 AND 1212) c;

-- name: unsteady-stock
WITH unsteady AS (SELECT * FROM (
  SELECT stock_depot, item_key, mon, stddev_samp(on_hand) AS spread, avg(on_hand) AS mean FROM stock, items, days
  WHERE stock_item = item_key AND stock_day = day_key AND yr = 2001 GROUP BY 1, 2, 3) m WHERE CASE mean WHEN 0 THEN 0 ELSE spread / mean END > 1.001)
SELECT a.stock_depot, a.item_key, a.mean, b.mean FROM unsteady a, unsteady b
WHERE a.item_key = b.item_key AND a.stock_depot = b.stock_depot AND a.mon = 1 AND b.mon = 2 ORDER BY 1, 2;

-- name: odd-months
WITH monthly AS (
  SELECT category, brand, outlet_name, yr, mon, sum(unit_price) AS sold, avg(sum(unit_price)) OVER (PARTITION BY category, brand, outlet_name, yr) AS usual,
         rank() OVER (PARTITION BY category, brand, outlet_name ORDER BY yr, mon) AS n
  FROM items, shop_sales, days, outlets
  WHERE item = item_key AND sold_day = day_key AND outlet = outlet_key AND (yr = 1999 OR yr = 1998 AND mon = 12 OR yr = 2000 AND mon = 1) GROUP BY 1, 2, 3, 4, 5)
SELECT m.category, m.brand, m.outlet_name, m.mon, m.sold, earlier.sold, later.sold FROM monthly m, monthly earlier, monthly later
WHERE m.category = earlier.category AND m.category = later.category AND m.brand = earlier.brand AND m.brand = later.brand AND m.outlet_name = earlier.outlet_name
  AND m.outlet_name = later.outlet_name AND m.n = earlier.n + 1 AND m.n = later.n - 1 AND m.yr = 1999 AND m.usual > 0 AND abs(m.sold - m.usual) / m.usual > 0.1
ORDER BY m.sold, 1, 2, 3, 4 LIMIT 100;

-- name: running-totals
WITH web AS (SELECT item, day, sum(sum(unit_price)) OVER (PARTITION BY item ORDER BY day ROWS UNBOUNDED PRECEDING) AS so_far
             FROM web_sales, days WHERE sold_day = day_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY 1, 2),
shop AS (SELECT item, day, sum(sum(unit_price)) OVER (PARTITION BY item ORDER BY day ROWS UNBOUNDED PRECEDING) AS so_far
         FROM shop_sales, days WHERE sold_day = day_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY 1, 2)
SELECT * FROM (
  SELECT item, day, max(online) OVER (PARTITION BY item ORDER BY day ROWS UNBOUNDED PRECEDING) AS online,
         max(offline) OVER (PARTITION BY item ORDER BY day ROWS UNBOUNDED PRECEDING) AS offline
  FROM (SELECT coalesce(web.item, shop.item) AS item, coalesce(web.day, shop.day) AS day, web.so_far AS online, shop.so_far AS offline
        FROM web FULL JOIN shop ON web.item = shop.item AND web.day = shop.day) x) y
WHERE online > offline ORDER BY 1, 2 LIMIT 100;

-- name: snowflake
WITH kept AS (SELECT item FROM mail_sales, mail_returns WHERE item = returned_item AND order_number = returned_order GROUP BY 1 HAVING sum(list_price * quantity) > sum(refund)),
sold AS (
  SELECT product, item_key, outlet_name, a1.street, a1.city, a2.street AS home, a2.zip, yr, count(*) AS lines, sum(cost) AS cost
  FROM shop_sales s, shop_returns, kept, days, outlets, customers, profiles p1, profiles p2, households h1, households h2, addresses a1, addresses a2, items
  WHERE outlet = outlet_key AND sold_day = day_key AND customer = customer_key AND profile = p1.profile_key AND household = h1.household_key AND address = a1.address_key
    AND s.item = item_key AND s.item = returned_item AND order_number = returned_order AND s.item = kept.item AND current_profile_key = p2.profile_key
    AND current_household_key = h2.household_key AND home_key = a2.address_key AND p1.marital <> p2.marital
    AND color IN ('badora', 'kendora', 'miela', 'osfina', 'rugaa', 'tanhula') AND price BETWEEN 35 AND 50
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8)
SELECT a.product, a.outlet_name, a.street, a.home, a.lines, a.cost, b.cost FROM sold a, sold b
WHERE a.item_key = b.item_key AND a.yr = 1999 AND b.yr = 2000 AND b.lines <= a.lines AND a.outlet_name = b.outlet_name ORDER BY 1, 2, 3, 4, 6, 7;
-- clickhouse:
WITH kept AS (SELECT item FROM mail_sales, mail_returns WHERE item = returned_item AND order_number = returned_order GROUP BY 1 HAVING sum(list_price * quantity) > sum(refund)),
sold AS (
  SELECT product, item_key, outlet_name, a1.street AS street, a1.city, a2.street AS home, a2.zip, yr, count(*) AS lines, sum(cost) AS cost
  FROM shop_sales s, shop_returns, kept, days, outlets, customers, profiles p1, profiles p2, households h1, households h2, addresses a1, addresses a2, items
  WHERE outlet = outlet_key AND sold_day = day_key AND customer = customer_key AND profile = p1.profile_key AND household = h1.household_key AND address = a1.address_key
    AND s.item = item_key AND s.item = returned_item AND order_number = returned_order AND s.item = kept.item AND current_profile_key = p2.profile_key
    AND current_household_key = h2.household_key AND home_key = a2.address_key AND p1.marital <> p2.marital
    AND color IN ('badora', 'kendora', 'miela', 'osfina', 'rugaa', 'tanhula') AND price BETWEEN 35 AND 50
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8)
SELECT a.product, a.outlet_name, a.street, a.home, a.lines, a.cost, b.cost FROM sold a, sold b
WHERE a.item_key = b.item_key AND a.yr = 1999 AND b.yr = 2000 AND b.lines <= a.lines AND a.outlet_name = b.outlet_name ORDER BY 1, 2, 3, 4, 6, 7;

-- name: deep-rollup
SELECT * FROM (
  SELECT *, rank() OVER (PARTITION BY category ORDER BY sold DESC) AS place FROM (
    SELECT category, class, brand, product, yr, qtr, mon, outlet_code, sum(coalesce(unit_price * quantity, 0)) AS sold FROM shop_sales, days, outlets, items
    WHERE sold_day = day_key AND item = item_key AND outlet = outlet_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY ROLLUP (1, 2, 3, 4, 5, 6, 7, 8)) r) ranked
WHERE place <= 100 ORDER BY 1, 2, 3, 4, 5, 6, 7, 8, 9 LIMIT 100;

-- name: short-of-stock
SELECT description, stock_depot, d1.week_seq, count(*) AS lines, count(refund)
FROM mail_sales JOIN stock ON item = stock_item JOIN items ON item_key = item JOIN profiles ON profile = profile_key JOIN households ON household = household_key
  JOIN days d1 ON sold_day = d1.day_key JOIN days d2 ON stock_day = d2.day_key JOIN days d3 ON ship_day = d3.day_key
  LEFT JOIN mail_returns ON returned_item = item AND returned_order = order_number
WHERE d1.week_seq = d2.week_seq AND on_hand < quantity AND d3.day > d1.day + 5 AND potential = '>10000' AND d1.yr = 1999 AND marital = 'D'
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 100;

-- name: net-sales
WITH net AS (SELECT yr, brand_id, class_id, maker_id, sum(units) AS units, sum(sold) AS sold FROM (
  SELECT yr, brand_id, class_id, maker_id, quantity - coalesce(returned_quantity, 0) AS units, amount - coalesce(refund, 0.0) AS sold
  FROM shop_sales JOIN items ON item_key = item JOIN days ON day_key = sold_day LEFT JOIN shop_returns ON order_number = returned_order AND item = returned_item WHERE category = 'Books'
  UNION
  SELECT yr, brand_id, class_id, maker_id, quantity - coalesce(returned_quantity, 0), amount - coalesce(refund, 0.0)
  FROM mail_sales JOIN items ON item_key = item JOIN days ON day_key = sold_day LEFT JOIN mail_returns ON order_number = returned_order AND item = returned_item WHERE category = 'Books') s
  GROUP BY 1, 2, 3, 4)
SELECT a.brand_id, a.maker_id, a.units - b.units AS change, a.sold - b.sold FROM net a, net b
WHERE a.brand_id = b.brand_id AND a.class_id = b.class_id AND a.maker_id = b.maker_id AND a.yr = 2002 AND b.yr = 2001 AND a.units::decimal(17, 2) / b.units::decimal(17, 2) < 0.9
ORDER BY 3, 1, 2 LIMIT 100;
-- clickhouse:
WITH net AS (SELECT yr, brand_id, class_id, maker_id, sum(units) AS units, sum(sold) AS sold FROM (
  SELECT yr, brand_id, class_id, maker_id, quantity - coalesce(returned_quantity, 0) AS units, amount - coalesce(refund, 0) AS sold
  FROM shop_sales JOIN items ON item_key = item JOIN days ON day_key = sold_day LEFT JOIN shop_returns ON order_number = returned_order AND item = returned_item WHERE category = 'Books'
  UNION
  SELECT yr, brand_id, class_id, maker_id, quantity - coalesce(returned_quantity, 0), amount - coalesce(refund, 0)
  FROM mail_sales JOIN items ON item_key = item JOIN days ON day_key = sold_day LEFT JOIN mail_returns ON order_number = returned_order AND item = returned_item WHERE category = 'Books') s
  GROUP BY 1, 2, 3, 4)
SELECT a.brand_id, a.maker_id, a.units - b.units AS change, a.sold - b.sold FROM net a, net b
WHERE a.brand_id = b.brand_id AND a.class_id = b.class_id AND a.maker_id = b.maker_id AND a.yr = 2002 AND b.yr = 2001 AND a.units::decimal(17, 2) / b.units::decimal(17, 2) < 0.9
ORDER BY 3, 1, 2 LIMIT 100;

-- name: never-returned
WITH shop AS (SELECT yr, item, customer, sum(quantity) AS units, sum(cost) AS cost FROM shop_sales
  LEFT JOIN shop_returns ON returned_order = order_number AND item = returned_item JOIN days ON sold_day = day_key WHERE returned_order IS NULL GROUP BY 1, 2, 3),
mail AS (SELECT yr, item, customer, sum(quantity) AS units, sum(cost) AS cost FROM mail_sales
  LEFT JOIN mail_returns ON returned_order = order_number AND item = returned_item JOIN days ON sold_day = day_key WHERE returned_order IS NULL GROUP BY 1, 2, 3)
SELECT s.item, s.customer, s.units, s.cost, coalesce(m.units, 0) FROM shop s LEFT JOIN mail m ON m.yr = s.yr AND m.item = s.item AND m.customer = s.customer
WHERE coalesce(m.units, 0) > 0 AND s.yr = 2000 ORDER BY 1, 2 LIMIT 100;

-- name: mornings
SELECT * FROM
  (SELECT count(*) AS early FROM shop_sales, households, times, outlets WHERE sold_time = time_key AND household = household_key AND outlet = outlet_key
   AND hr = 8 AND mnt >= 30 AND (members = 4 AND vehicles <= 6 OR members = 2 AND vehicles <= 4) AND outlet_name = 'kendora') a,
  (SELECT count(*) AS late FROM shop_sales, households, times, outlets WHERE sold_time = time_key AND household = household_key AND outlet = outlet_key
   AND hr = 9 AND mnt < 30 AND (members = 4 AND vehicles <= 6 OR members = 2 AND vehicles <= 4) AND outlet_name = 'kendora') b;

-- name: overlap
WITH shop AS (SELECT customer, item FROM shop_sales, days WHERE sold_day = day_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY 1, 2),
mail AS (SELECT customer, item FROM mail_sales, days WHERE sold_day = day_key AND month_seq BETWEEN 1201 AND 1212 GROUP BY 1, 2)
SELECT sum(CASE WHEN s.customer IS NOT NULL AND m.customer IS NULL THEN 1 ELSE 0 END), sum(CASE WHEN s.customer IS NOT NULL AND m.customer IS NOT NULL THEN 1 ELSE 0 END)
FROM shop s FULL JOIN mail m ON s.customer = m.customer AND s.item = m.item;

-- name: away-from-home
SELECT last_name, first_name, city, bought_in, order_number, spent FROM (
  SELECT order_number, customer, city AS bought_in, sum(amount) AS spent FROM shop_sales, days, outlets, households, addresses
  WHERE sold_day = day_key AND outlet = outlet_key AND household = household_key AND address = address_key AND (members = 4 OR vehicles = 3)
    AND day_name IN ('Saturday', 'Sunday') AND yr IN (1999, 2000, 2001) AND staff BETWEEN 200 AND 295 GROUP BY 1, 2, address, 3) o, customers, addresses
WHERE customer = customer_key AND home_key = address_key AND city <> bought_in ORDER BY 1, 2, 3, 4, 5 LIMIT 100;

-- name: return-delays
SELECT outlet_name, outlet_city, outlet_zip, sum(CASE WHEN returned_day - sold_day <= 30 THEN 1 ELSE 0 END),
       sum(CASE WHEN returned_day - sold_day > 30 AND returned_day - sold_day <= 90 THEN 1 ELSE 0 END), sum(CASE WHEN returned_day - sold_day > 90 THEN 1 ELSE 0 END)
FROM shop_sales, shop_returns, outlets, days d1, days d2
WHERE d2.yr = 2001 AND d2.mon = 8 AND order_number = returned_order AND item = returned_item AND sold_day = d1.day_key AND returned_day = d2.day_key
  AND customer = returner AND outlet = outlet_key GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- name: slow-movers
WITH revenue AS (SELECT outlet, item, sum(unit_price) AS sold FROM shop_sales, days WHERE sold_day = day_key AND month_seq BETWEEN 1177 AND 1188 GROUP BY 1, 2)
SELECT outlet_name, description, sold, price FROM outlets, items, revenue r, (SELECT outlet, avg(sold) AS usual FROM revenue GROUP BY 1) u
WHERE u.outlet = r.outlet AND sold <= 0.1 * usual AND outlet_key = r.outlet AND item_key = item ORDER BY 1, 2, 3 LIMIT 100;

-- name: pivot
SELECT outlet_name, yr,
       sum(CASE WHEN qtr = 1 THEN amount * quantity ELSE 0 END), sum(CASE WHEN qtr = 2 THEN amount * quantity ELSE 0 END),
       sum(CASE WHEN qtr = 3 THEN profit * quantity ELSE 0 END), sum(CASE WHEN qtr = 4 THEN profit * quantity ELSE 0 END)
FROM shop_sales, days, outlets WHERE outlet = outlet_key AND sold_day = day_key
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: near-prices
SELECT count(*), sum(b.price) FROM items a JOIN items b ON b.price BETWEEN a.price AND a.price + 0.05;
-- clickhouse:
SELECT count(*), sum(b.price) FROM items a JOIN items b ON b.price BETWEEN a.price AND a.price + toDecimal32('0.05', 2);

-- name: medians
SELECT outlet, percentile_cont(0.5) WITHIN GROUP (ORDER BY quantity) FROM shop_sales GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT outlet, quantileExactInclusive(0.5)(quantity) FROM shop_sales GROUP BY 1 ORDER BY 1;

-- name: row-quotients
SELECT outlet, sum(profit / quantity), avg(discount / list_price) FROM shop_sales WHERE list_price > 0 GROUP BY 1 ORDER BY 1;
-- clickhouse:
SELECT outlet, sum(profit::double / quantity), avg(discount::double / list_price) FROM shop_sales WHERE list_price > 0 GROUP BY 1 ORDER BY 1;
