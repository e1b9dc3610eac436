-- 2.2 million incidents in 39 skewed categories, of which one has 21% and one 4%.
CREATE TABLE incidents AS
SELECT i AS id,
       CASE WHEN draw < 2100 THEN 'LARCENY/THEFT' WHEN draw < 2500 THEN 'VANDALISM'
            ELSE 'CATEGORY ' || floor(37 * ((draw - 2500) / 7500.0::float8) ^ 1.5) END AS category,
       (ARRAY['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'])[1 + i % 7] AS day_of_week,
       'DISTRICT ' || i / 7 % 10 AS district,
       timestamp '2010-01-01' + i * interval '2 minutes' AS reported,
       md5(i::text) || md5((-i)::text) AS description
FROM (SELECT i, i * 7919 % 10007 % 10000 AS draw FROM generate_series({from}::bigint, {to}) AS i) AS drawn
