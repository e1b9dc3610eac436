-- A wide table of web hits, with skewed users, pages and search phrases.
CREATE OR REPLACE MACRO word(n) AS ['news', 'sport', 'shop', 'cart', 'search', 'video', 'travel', 'mail', 'maps', 'weather', 'music',
    'games', 'cars', 'books', 'jobs', 'health', 'google', 'food', 'photo', 'forum', 'market', 'cinema', 'school'][1 + (hash(n) % 23)::INTEGER];

CREATE OR REPLACE TEMP VIEW hits AS
SELECT (hash(i, 'watch') >> 1)::BIGINT AS watch_id,
       TIMESTAMP '2024-07-01' + to_seconds(i * 31 * 86400 // 5000000) AS event_time,
       DATE '2024-07-01' + (i * 31 // 5000000)::INTEGER AS event_date,
       (hash(visitor) >> 1)::BIGINT AS user_id,
       (hash(visitor, 'ip') % 2147483647)::INTEGER AS client_ip,
       skewed(visitor, 'region', 3000)::INTEGER AS region_id,
       skewed(page, 'counter', 5000)::INTEGER AS counter_id,
       'https://' || word(page % 997) || page % 997 || '.example.com/' || word(page) || '/' || word(page + 1) || '?id=' || page AS url,
       word(page + 2) || ' ' || word(page + 3) || ' and ' || word(page + 4) || ' - page ' || page % 50000 AS title,
       CASE WHEN pick(i, 'direct', 1, 3) = 1 THEN '' ELSE 'https://' || word(source) || source % 499 || '.example.org/' || word(source + 1) || '/' || source END AS referer,
       CASE WHEN pick(i, 'searched', 1, 7) = 1 THEN word(phrase) || ' ' || word(phrase + 1) || ' ' || phrase ELSE '' END AS search_phrase,
       CASE WHEN pick(i, 'searched', 1, 7) = 1 THEN skewed(i, 'engine', 40) ELSE 0 END::INTEGER AS search_engine_id,
       CASE WHEN pick(i, 'advert', 1, 150) = 1 THEN skewed(i, 'network', 18) ELSE 0 END::INTEGER AS adv_engine_id,
       ['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera', 'Other'][skewed(visitor, 'browser', 7)] AS browser,
       CASE WHEN pick(visitor, 'mobile', 1, 12) = 1 THEN 'Phone ' || skewed(visitor, 'model', 160) ELSE '' END AS phone_model,
       [1920, 1366, 1536, 1280, 390, 2560, 1440, 412][skewed(visitor, 'screen', 9)] AS resolution_width,
       pick(i, 'refresh', 1, 14) = 1 AS is_refresh,
       skewed(i, 'duration', 60000)::INTEGER AS duration_ms,
       pick(i, 'revenue', 0, 99999) / 1000.0 AS revenue
FROM (SELECT i, CASE WHEN i % 2 = 0 THEN skewed(i, 'user', 3000000) ELSE pick(i // 8, 'user', 1, 3000000) END AS visitor,
             skewed(i, 'page', 20000000) AS page, skewed(i, 'source', 5000000) AS source, skewed(i, 'phrase', 9000000) AS phrase
      FROM range(5000000) AS t(i));
