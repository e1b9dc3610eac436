-- A retailer's snowflake schema: three sales channels with their returns, and stock, around shared dimensions.
-- Facts are in date order, several lines to an order, and a few of their foreign keys are NULL.
CREATE OR REPLACE MACRO mostly(i, salt, value) AS CASE WHEN pick(i, salt || ' null', 1, 25) > 1 THEN value END;
CREATE OR REPLACE MACRO ref(i, salt, n) AS mostly(i, salt, pick(i, salt, 1, n));
CREATE OR REPLACE MACRO money(cents) AS (cents * 0.01)::DECIMAL(9, 2);
CREATE OR REPLACE MACRO one_of(i, salt, list) AS list[pick(i, salt, 1, len(list))];
CREATE OR REPLACE MACRO syllables(n) AS ['ba', 'ken', 'lor', 'mi', 'nat', 'os', 'pre', 'ru', 'sel', 'tan'][1 + n % 10] ||
    ['dor', 'el', 'fin', 'ga', 'hul', 'is', 'jo', 'ka', 'lem', 'mon'][1 + n // 10 % 10] || ['a', 'ey', 'ing', 'o', 'son', 'ton', 'us', 'ver', 'wick', 'y'][1 + n // 100 % 10];
CREATE OR REPLACE MACRO state_of(i) AS one_of(i, 'state', ['AL', 'CA', 'CO', 'FL', 'GA', 'IA', 'IL', 'IN', 'KS', 'KY', 'MI', 'MN', 'MO', 'NC', 'NE', 'NY',
    'OH', 'OK', 'TN', 'TX', 'VA', 'WA', 'WI']);

CREATE OR REPLACE TEMP VIEW days AS
SELECT i + 2415000 AS day_key, day, year(day)::INTEGER AS yr, quarter(day)::INTEGER AS qtr, month(day)::INTEGER AS mon, day(day)::INTEGER AS dom,
       dayname(day) AS day_name, (i // 7)::INTEGER AS week_seq, ((year(day) - 1900) * 12 + month(day))::INTEGER AS month_seq
FROM (SELECT i, DATE '1900-01-01' + i::INTEGER AS day FROM range(73000) AS t(i));

CREATE OR REPLACE TEMP VIEW times AS SELECT i AS time_key, (i // 3600)::INTEGER AS hr, (i // 60 % 60)::INTEGER AS mnt FROM range(86400) AS t(i);

CREATE OR REPLACE TEMP VIEW items AS
SELECT i AS item_key, 'ITEM' || lpad((i // 2)::VARCHAR, 12, '0') AS item_code, syllables(i) || syllables(i // 1000) AS product,
       repeat(syllables(pick(i, 'text', 0, 999)) || ' ', pick(i, 'words', 2, 9)) || md5(i::VARCHAR) AS description,
       mostly(i, 'category', ['Books', 'Children', 'Electronics', 'Home', 'Jewelry', 'Men', 'Music', 'Shoes', 'Sports', 'Women'][1 + kind // 100]) AS category,
       (1 + kind // 100)::INTEGER AS category_id, syllables(kind // 10) AS class, (1 + kind // 10)::INTEGER AS class_id,
       syllables(kind) || ' #' || kind % 7 AS brand, (1001 + kind)::INTEGER AS brand_id, pick(i, 'maker', 1, 1000)::INTEGER AS maker_id,
       pick(i, 'manager', 1, 100)::INTEGER AS manager_id, syllables(pick(i, 'color', 0, 89)) AS color, money(pick(i, 'price', 9, 9999)) AS price
FROM (SELECT i, pick(i, 'kind', 0, 999) AS kind FROM range(1, 18001) AS t(i));

CREATE OR REPLACE TEMP VIEW addresses AS
SELECT i AS address_key, pick(i, 'number', 1, 999) || ' ' || syllables(pick(i, 'street', 0, 999)) || ' Road' AS street, syllables(pick(i, 'city', 0, 699)) AS city,
       syllables(pick(i, 'county', 0, 899)) || ' County' AS county, mostly(i, 'state', state_of(i)) AS state,
       lpad((pick(i, 'zip', 1, 3700) * 27)::VARCHAR, 5, '0') AS zip, 'United States' AS country, -pick(i, 'zone', 5, 8)::DECIMAL(5, 2) AS utc_offset
FROM range(1, 50000 * {scale} + 1) AS t(i);

CREATE OR REPLACE TEMP VIEW profiles AS
SELECT i + 1 AS profile_key, ['M', 'F'][1 + i % 2] AS gender, ['M', 'S', 'D', 'W', 'U'][1 + i // 2 % 5] AS marital,
       ['Primary', 'Secondary', 'College', '2 yr Degree', '4 yr Degree', 'Advanced Degree', 'Unknown'][1 + i // 10 % 7] AS education,
       (500 + i // 70 % 20 * 500)::INTEGER AS budget, ['Good', 'Low Risk', 'High Risk', 'Unknown'][1 + i // 1400 % 4] AS credit, (i // 5600 % 7)::INTEGER AS dependents
FROM range(1920800) AS t(i);

CREATE OR REPLACE TEMP VIEW households AS
SELECT i + 1 AS household_key, ['0-500', '501-1000', '1001-5000', '5001-10000', '>10000', 'Unknown'][1 + i // 20 % 6] AS potential,
       (i // 120 % 10)::INTEGER AS members, (i // 1200 - 1)::INTEGER AS vehicles
FROM range(7200) AS t(i);

CREATE OR REPLACE TEMP VIEW customers AS
SELECT i AS customer_key, 'CUST' || lpad(i::VARCHAR, 12, '0') AS customer_code, mostly(i, 'first', syllables(pick(i, 'first', 0, 999))) AS first_name,
       mostly(i, 'last', syllables(pick(i, 'last', 0, 999)) || syllables(pick(i, 'last2', 0, 4))) AS last_name, one_of(i, 'preferred', ['Y', 'N']) AS preferred,
       upper(syllables(pick(i, 'born', 0, 210))) AS birth_country, pick(i, 'year', 1924, 1992)::INTEGER AS birth_year, left(md5(i::VARCHAR), 18) || '@example.com' AS email,
       pick(i, 'home', 1, 50000 * {scale}) AS home_key, ref(i, 'profile', 1920800) AS current_profile_key, ref(i, 'household', 7200) AS current_household_key
FROM range(1, 100000 * {scale} + 1) AS t(i);

CREATE OR REPLACE TEMP VIEW outlets AS
SELECT i AS outlet_key, 'OUTLET' || lpad((i // 2)::VARCHAR, 10, '0') AS outlet_code, syllables(i % 8) AS outlet_name, state_of(i % 3) AS outlet_state,
       syllables(i % 4) AS outlet_city, lpad((pick(i, 'zip', 1, 3700) * 27)::VARCHAR, 5, '0') AS outlet_zip, pick(i, 'staff', 200, 300)::INTEGER AS staff
FROM range(1, 13) AS t(i);

CREATE OR REPLACE MACRO sales(channel, n) AS TABLE
SELECT mostly(o, channel || 'day', 2450794 + o * 12 * 1826 // n) AS sold_day, mostly(o, channel || 'time', pick(o, 'time', 28800, 75599)) AS sold_time,
       2450794 + o * 12 * 1826 // n + pick(i, 'ship', 1, 120) AS ship_day, 1 + (pick(o, channel, 0, 17999) + i % 12 * 1499) % 18000 AS item,
       ref(o, channel || 'customer', 100000 * {scale}) AS customer, ref(o, channel || 'profile', 1920800) AS profile, ref(o, channel || 'household', 7200) AS household,
       ref(o, channel || 'address', 50000 * {scale}) AS address, ref(o, channel || 'outlet', 12) AS outlet, ref(i, 'depot', 5) AS depot, o + 1 AS order_number,
       mostly(i, 'quantity', quantity::INTEGER) AS quantity, mostly(i, 'cost', money(cost)) AS cost, mostly(i, 'list', money(list)) AS list_price,
       mostly(i, 'paid', money(paid)) AS unit_price, mostly(i, 'discount', money((list - paid) * quantity)) AS discount,
       mostly(i, 'amount', money(paid * quantity)) AS amount, mostly(i, 'profit', money((paid - cost) * quantity)) AS profit
FROM (SELECT *, list * pick(i, 'sale', 0, 100) // 100 AS paid
      FROM (SELECT *, cost * pick(i, 'markup', 100, 200) // 100 AS list
            FROM (SELECT i, i // 12 AS o, pick(i, channel || 'quantity', 1, 100) AS quantity, pick(i, channel || 'cost', 100, 10000) AS cost FROM range(n) AS t(i))));

CREATE OR REPLACE MACRO returns_of(channel, n) AS TABLE
SELECT sold_day + pick(line, 'kept', 1, 180) AS returned_day, item AS returned_item, customer AS returner, outlet AS returned_to, order_number AS returned_order,
       (1 + quantity * pick(line, 'share', 0, 99) // 100)::INTEGER AS returned_quantity, money(pick(line, 'refund', 0, 500000)) AS refund, money(pick(line, 'loss', 50, 90000)) AS loss
FROM (SELECT *, order_number * 18000 + item AS line FROM sales(channel, n)) WHERE pick(line, 'returned', 1, 10) = 1;

CREATE OR REPLACE TEMP VIEW shop_sales AS FROM sales('shop', 2880000 * {scale});
CREATE OR REPLACE TEMP VIEW mail_sales AS FROM sales('mail', 1440000 * {scale});
CREATE OR REPLACE TEMP VIEW web_sales AS FROM sales('web', 720000 * {scale});
CREATE OR REPLACE TEMP VIEW shop_returns AS FROM returns_of('shop', 2880000 * {scale});
CREATE OR REPLACE TEMP VIEW mail_returns AS FROM returns_of('mail', 1440000 * {scale});
CREATE OR REPLACE TEMP VIEW web_returns AS FROM returns_of('web', 720000 * {scale});

CREATE OR REPLACE TEMP VIEW stock AS
SELECT 2450794 + i // 45000 * 7 AS stock_day, 1 + i % 9000 * 2 + i // 45000 % 2 AS stock_item, 1 + i // 9000 % 5 AS stock_depot,
       mostly(i, 'on hand', pick(i, 'on hand', 0, 1000)::INTEGER) AS on_hand
FROM range(261 * 45000) AS t(i);
