-- A product's event log, of 200,000 events a day in time order, and its users. A session has about ten events.
CREATE OR REPLACE MACRO word(n) AS ['news', 'sport', 'shop', 'cart', 'search', 'video', 'travel', 'mail', 'maps', 'weather', 'music',
    'games', 'cars', 'Books', 'jobs', 'health', 'checkout', 'food', 'photo', 'forum', 'market', 'Sale', 'school'][1 + (hash(n) % 23)::INTEGER];
CREATE OR REPLACE MACRO country(i, salt) AS ['US', 'DE', 'GB', 'FR', 'IN', 'BR', 'JP', 'CA', 'ES', 'IT', 'NL', 'AU', 'MX', 'PL', 'SE',
    'KR', 'TR', 'ID', 'ZA', 'NG'][skewed(i, salt, 21)];

CREATE OR REPLACE MACRO events_of_days(first, days) AS TABLE
SELECT i AS event_id,
       visitor AS user_id,
       make_timestamptz(1740787200000000 + i * 432000 + pick(i, 'time', 0, 431999)) AS ts,
       md5(visit::VARCHAR) AS session_id,
       kind AS event_type,
       'https://' || ['www', 'shop', 'blog', 'help', 'm'][1 + page % 5] || '.example.' || ['com', 'org', 'net'][1 + page % 3] || '/' ||
           word(page) || '/' || word(page + 1) || '/' || page ||
           CASE WHEN page % 4 = 0 THEN '?utm_source=' || word(page + 2) || '&ref=' || page % 1000 ELSE '' END AS url,
       CASE WHEN pick(i, 'direct', 1, 5) > 2 THEN 'https://' || word(source) || source % 97 || '.example.org/' || word(source + 1) END AS referrer,
       'Mozilla/5.0 (' || ['Windows NT 10.0; Win64; x64', 'Macintosh; Intel Mac OS X 14_4', 'iPhone; CPU iPhone OS 17_4 like Mac OS X',
           'Linux; Android 14; Pixel 8', 'X11; Linux x86_64'][1 + agent % 5] || ') AppleWebKit/537.36 (KHTML, like Gecko) ' ||
           ['Chrome', 'Firefox', 'Safari', 'Edg'][1 + agent % 4] || '/' || 100 + agent % 31 || '.0.' || agent AS user_agent,
       country(visitor, 'country') AS country,
       [200, 304, 302, 404, 500, 503][skewed(i, 'status', 7)] AS status,
       skewed(i, 'duration', 60000)::INTEGER AS duration_ms,
       CASE WHEN kind IN ('add_to_cart', 'purchase') THEN (pick(i, 'amount', 100, 99999) * 0.01)::DECIMAL(12, 2) END AS amount,
       pick(i, 'score', 1, 999999999) / 1e9 AS score,
       '{"plan": "' || ['free', 'team', 'business'][skewed(visitor, 'plan', 4)] || '", "variant": "' || word(visit % 6) ||
           '", "items": ' || skewed(i, 'items', 30) || ', "position": ' || pick(i, 'position', 1, 50) || '}' AS properties,
       list_transform(range(pick(i, 'tags', 0, 5)), lambda n: 'tag' || skewed(i * 8 + n, 'tag', 200)) AS tags,
       {'os': ['Windows', 'macOS', 'iOS', 'Android', 'Linux'][1 + agent % 5], 'version': (10 + agent % 9)::INTEGER,
        'is_mobile': agent % 5 IN (2, 3)} AS device
FROM (SELECT i, visit, pick(visit, 'user', 1, 500000) AS visitor, skewed(visit, 'agent', 2000) AS agent, skewed(i, 'source', 50000) AS source,
             CASE WHEN pick(i, 'popular', 1, 2) = 1 THEN skewed(i, 'page', 100000) ELSE pick(i, 'page', 1, 2800000) END AS page,
             ['view', 'click', 'scroll', 'add_to_cart', 'search', 'purchase', 'signup', 'error'][skewed(i, 'type', 9)] AS kind
      FROM (SELECT i, i // 10 + pick(i, 'visit', 0, 300) AS visit FROM range(first * 200000, (first + days) * 200000) AS t(i)));

CREATE OR REPLACE TEMP VIEW users AS
SELECT i AS user_id, 'User ' || i AS name, 'user' || i || '@' || word(i) || '.example.com' AS email,
       ['free', 'team', 'business'][skewed(i, 'plan', 4)] AS plan, country(i, 'country') AS country,
       DATE '2023-01-01' + pick(i, 'signup', 0, 819)::INTEGER AS signed_up,
       CASE WHEN pick(i, 'invited', 1, 4) = 1 THEN pick(i, 'inviter', 1, 500000) END AS invited_by
FROM range(1, 500001) AS t(i);

-- Embeddings of 1,536 numbers, 5,000 to a part.
CREATE OR REPLACE MACRO documents_of_part(part) AS TABLE
SELECT i AS document_id, word(i) AS topic,
       list_transform(range(1536), lambda n: ((hash(i * 1536 + n) % 2000001)::INTEGER / 1e6 - 1)::REAL) AS embedding
FROM range(part * 5000, (part + 1) * 5000) AS t(i);
