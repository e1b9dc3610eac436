-- name: sort
SELECT * FROM (SELECT l_shipdate, l_orderkey, l_linenumber, l_partkey, l_suppkey, l_quantity, l_extendedprice, l_comment FROM lineitem
               ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1000) ORDER BY 1, 2, 3;

-- name: grouping
SELECT count(*), 1, sum(l_extendedprice), sum(l_quantity), sum(length(l_comment)) FROM lineitem;
