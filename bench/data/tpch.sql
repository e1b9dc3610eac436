-- Tables with the sizes, keys and distributions of clause 4.2 of the TPC-H specification, at scale
-- {scale}. The values are not dbgen's, so results are compared with DuckDB's and are not TPC's.
CREATE OR REPLACE MACRO one_of(i, salt, choices) AS choices[pick(i, salt, 1, len(choices))];
CREATE OR REPLACE MACRO money(cents) AS (cents * 0.01)::DECIMAL(15, 2);
CREATE OR REPLACE MACRO retail_cents(part) AS 90000 + (part // 10) % 20001 + 100 * (part % 1000);
CREATE OR REPLACE MACRO supplier_of(part, n) AS (part + n * (2500 * {scale} + (part - 1) // (10000 * {scale}))) % (10000 * {scale}) + 1;
CREATE OR REPLACE MACRO phone(i, nation) AS (nation + 10) || '-' || pick(i, 'p1', 100, 999) || '-' || pick(i, 'p2', 100, 999) || '-' || pick(i, 'p3', 1000, 9999);
CREATE OR REPLACE MACRO address(i, salt) AS left(to_base64(encode(md5(i || salt))), pick(i, salt, 10, 40));

-- Comments are cut from a long text, as dbgen's are. It is held in pieces that a join finds quickly.
CREATE OR REPLACE TEMP TABLE prose AS
SELECT i // 40 AS piece, string_agg(one_of(i, 'word', string_split(
    'packages requests accounts deposits foxes ideas theodolites pinto beans instructions dependencies excuses platelets asymptotes ' ||
    'courts dolphins sleep wake are cajole haggle nag use boost affix detect integrate maintain nod special pending unusual express ' ||
    'regular final ironic even bold silent furiously slyly carefully blithely quickly fluffily about above according to across after ' ||
    'against along among the the the of slyly carefully regular final. deposits, packages. requests', ' ')), ' ' ORDER BY i) AS text
FROM range(40 * 100000) AS t(i) GROUP BY 1;
CREATE OR REPLACE MACRO comment(i, text, least, most) AS substr(text, pick(i, 'from', 1, 40), pick(i, 'length', least, most));

CREATE OR REPLACE TEMP VIEW region AS
SELECT i::INTEGER AS r_regionkey, ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'][i + 1] AS r_name, comment(i, text, 31, 115) AS r_comment
FROM range(5) AS t(i) JOIN prose ON piece = i ORDER BY 1;

CREATE OR REPLACE TEMP VIEW nation AS
SELECT i::INTEGER AS n_nationkey,
       ['ALGERIA', 'ARGENTINA', 'BRAZIL', 'CANADA', 'EGYPT', 'ETHIOPIA', 'FRANCE', 'GERMANY', 'INDIA', 'INDONESIA', 'IRAN', 'IRAQ', 'JAPAN',
        'JORDAN', 'KENYA', 'MOROCCO', 'MOZAMBIQUE', 'PERU', 'CHINA', 'ROMANIA', 'SAUDI ARABIA', 'VIETNAM', 'RUSSIA', 'UNITED KINGDOM',
        'UNITED STATES'][i + 1] AS n_name,
       [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1][i + 1] AS n_regionkey, comment(i, text, 31, 114) AS n_comment
FROM range(25) AS t(i) JOIN prose ON piece = i ORDER BY 1;

CREATE OR REPLACE TEMP VIEW supplier AS
SELECT i AS s_suppkey, 'Supplier#' || lpad(i::TEXT, 9, '0') AS s_name, address(i, 'supplier') AS s_address,
       pick(i, 'supplier nation', 0, 24)::INTEGER AS s_nationkey, phone(i, s_nationkey) AS s_phone,
       money(pick(i, 'supplier balance', -99999, 999999)) AS s_acctbal,
       CASE pick(i, 'note', 1, 2000) WHEN 1 THEN 'Customer ' || left(text, 30) || 'Complaints' WHEN 2 THEN 'Customer ' || left(text, 30) || 'Recommends'
            ELSE comment(i, text, 25, 100) END AS s_comment
FROM range(1, 10000 * {scale} + 1) AS t(i) JOIN prose ON piece = pick(i, 'supplier', 0, 99999) ORDER BY 1;

CREATE OR REPLACE TEMP VIEW customer AS
SELECT i AS c_custkey, 'Customer#' || lpad(i::TEXT, 9, '0') AS c_name, address(i, 'customer') AS c_address,
       pick(i, 'customer nation', 0, 24)::INTEGER AS c_nationkey, phone(i, c_nationkey) AS c_phone,
       money(pick(i, 'customer balance', -99999, 999999)) AS c_acctbal,
       one_of(i, 'segment', ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'MACHINERY', 'HOUSEHOLD']) AS c_mktsegment, comment(i, text, 29, 116) AS c_comment
FROM range(1, 150000 * {scale} + 1) AS t(i) JOIN prose ON piece = pick(i, 'customer', 0, 99999) ORDER BY 1;

CREATE OR REPLACE MACRO colour(i, salt) AS one_of(i, salt, string_split(
    'almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished chartreuse chiffon chocolate coral ' ||
    'cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest frosted gainsboro ghost goldenrod green grey honeydew ' ||
    'hot indian ivory khaki lace lavender lawn lemon light lime linen magenta maroon medium metallic midnight mint misty moccasin navajo navy ' ||
    'olive orange orchid pale papaya peach peru pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky ' ||
    'slate smoke snow spring steel tan thistle tomato turquoise violet wheat white yellow', ' '));

CREATE OR REPLACE TEMP VIEW part AS
SELECT i AS p_partkey, concat_ws(' ', colour(i, 'c1'), colour(i, 'c2'), colour(i, 'c3'), colour(i, 'c4'), colour(i, 'c5')) AS p_name,
       'Manufacturer#' || pick(i, 'maker', 1, 5) AS p_mfgr, 'Brand#' || pick(i, 'maker', 1, 5) || pick(i, 'brand', 1, 5) AS p_brand,
       concat_ws(' ', one_of(i, 't1', ['STANDARD', 'SMALL', 'MEDIUM', 'LARGE', 'ECONOMY', 'PROMO']),
                 one_of(i, 't2', ['ANODIZED', 'BURNISHED', 'PLATED', 'POLISHED', 'BRUSHED']), one_of(i, 't3', ['TIN', 'NICKEL', 'BRASS', 'STEEL', 'COPPER'])) AS p_type,
       pick(i, 'size', 1, 50)::INTEGER AS p_size,
       one_of(i, 'k1', ['SM', 'LG', 'MED', 'JUMBO', 'WRAP']) || ' ' || one_of(i, 'k2', ['CASE', 'BOX', 'BAG', 'JAR', 'PKG', 'PACK', 'CAN', 'DRUM']) AS p_container,
       money(retail_cents(i)) AS p_retailprice, comment(i, text, 5, 22) AS p_comment
FROM range(1, 200000 * {scale} + 1) AS t(i) JOIN prose ON piece = pick(i, 'part', 0, 99999) ORDER BY 1;

CREATE OR REPLACE TEMP VIEW partsupp AS
SELECT i // 4 + 1 AS ps_partkey, supplier_of(i // 4 + 1, i % 4) AS ps_suppkey, pick(i, 'available', 1, 9999)::INTEGER AS ps_availqty,
       money(pick(i, 'cost', 100, 100000)) AS ps_supplycost, comment(i, text, 49, 198) AS ps_comment
FROM range(800000 * {scale}) AS t(i) JOIN prose ON piece = pick(i, 'partsupp', 0, 99999) ORDER BY i;

CREATE OR REPLACE MACRO order_key(o) AS (o + 1) // 8 * 32 + (o + 1) % 8;
CREATE OR REPLACE MACRO order_date(o) AS DATE '1992-01-01' + pick(o, 'ordered', 0, 2405)::INTEGER;

CREATE OR REPLACE TEMP VIEW lines AS
SELECT i, i // 7 AS o, pick(i, 'line part', 1, 200000 * {scale}) AS part, pick(i, 'quantity', 1, 50) AS quantity,
       pick(i, 'discount', 0, 10) AS discount, pick(i, 'tax', 0, 8) AS tax, order_date(i // 7) + pick(i, 'shipped', 1, 121)::INTEGER AS shipped
FROM range(7 * 1500000 * {scale}) AS t(i) WHERE i % 7 < pick(i // 7, 'lines', 1, 7);

CREATE OR REPLACE TEMP VIEW lineitem AS
SELECT order_key(o) AS l_orderkey, part AS l_partkey, supplier_of(part, pick(i, 'line supplier', 0, 3)) AS l_suppkey, (i % 7 + 1)::INTEGER AS l_linenumber,
       money(100 * quantity) AS l_quantity, money(quantity * retail_cents(part)) AS l_extendedprice, money(discount) AS l_discount, money(tax) AS l_tax,
       CASE WHEN shipped + pick(i, 'received', 1, 30)::INTEGER <= DATE '1995-06-17' THEN one_of(i, 'returned', ['R', 'A']) ELSE 'N' END AS l_returnflag,
       CASE WHEN shipped > DATE '1995-06-17' THEN 'O' ELSE 'F' END AS l_linestatus, shipped AS l_shipdate,
       order_date(o) + pick(i, 'committed', 30, 90)::INTEGER AS l_commitdate, shipped + pick(i, 'received', 1, 30)::INTEGER AS l_receiptdate,
       one_of(i, 'instruction', ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']) AS l_shipinstruct,
       one_of(i, 'mode', ['REG AIR', 'AIR', 'RAIL', 'SHIP', 'TRUCK', 'MAIL', 'FOB']) AS l_shipmode, comment(i, text, 10, 43) AS l_comment
FROM lines JOIN prose ON piece = pick(i, 'lineitem', 0, 99999) ORDER BY i;

-- No customer whose key is a multiple of three has an order.
CREATE OR REPLACE TEMP VIEW orders AS
SELECT order_key(o) AS o_orderkey, pick(o, 'buyer', 0, 100000 * {scale} - 1) * 3 // 2 + 1 AS o_custkey, status AS o_orderstatus, money(total) AS o_totalprice,
       order_date(o) AS o_orderdate, one_of(o, 'priority', ['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW']) AS o_orderpriority,
       'Clerk#' || lpad(pick(o, 'clerk', 1, 1000 * {scale})::TEXT, 9, '0') AS o_clerk, 0 AS o_shippriority, comment(o, text, 19, 78) AS o_comment
FROM (SELECT o, sum(quantity * retail_cents(part) * (100 - discount) * (100 + tax) // 10000)::BIGINT AS total,
             CASE WHEN min(shipped) > DATE '1995-06-17' THEN 'O' WHEN max(shipped) <= DATE '1995-06-17' THEN 'F' ELSE 'P' END AS status
      FROM lines GROUP BY o)
JOIN prose ON piece = pick(o, 'order', 0, 99999) ORDER BY o;
