-- name: sort
SELECT l_shipdate, l_orderkey, l_linenumber, l_partkey, l_suppkey, l_quantity, l_extendedprice, l_comment FROM lineitem
ORDER BY l_shipdate, l_orderkey, l_linenumber OFFSET (SELECT count(*) - 1000 FROM lineitem);

-- name: grouping
SELECT count(*), max(lines), sum(price), sum(quantity), sum(length(l_comment)) FROM (
  SELECT l_comment, count(*) AS lines, sum(l_extendedprice) AS price, sum(l_quantity) AS quantity FROM lineitem GROUP BY l_orderkey, l_linenumber, l_comment) g;
