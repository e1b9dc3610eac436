CREATE TABLE sale (id int, shop text, amount numeric(8,2));
--> CREATE TABLE
INSERT INTO sale VALUES (1, 'a', 10), (2, 'a', 25.5), (3, 'b', 7), (4, NULL, NULL);
--> INSERT 0 4
CREATE FUNCTION with_tax(amount numeric, rate numeric DEFAULT 0.2) RETURNS numeric LANGUAGE sql IMMUTABLE AS $$ SELECT amount * (1 + $2) $$;
--> CREATE FUNCTION
SELECT id, with_tax(amount), with_tax(amount, 0), with_tax(rate => 1, amount => id) FROM sale;
--> id integer | with_tax numeric | with_tax numeric | with_tax numeric
--> 1 | 12.000 | 10.00 | 2
--> 2 | 30.600 | 25.50 | 4
--> 3 | 8.400 | 7.00 | 6
--> 4 | NULL | NULL | 8
--> SELECT 4
SELECT with_tax(amount) > 10, count(*), with_tax(sum(amount)) FROM sale GROUP BY with_tax(amount) > 10;
--> ?column? boolean | count bigint | with_tax numeric
--> NULL | 1 | NULL
--> f | 1 | 8.400
--> t | 2 | 42.600
--> SELECT 3
!SELECT with_tax('x'::text);
--> ERROR 42883
!SELECT with_tax();
--> ERROR 42883
!CREATE FUNCTION with_tax(numeric, numeric) RETURNS numeric RETURN 0;
--> ERROR 42723
!CREATE OR REPLACE FUNCTION with_tax(amount numeric, rate numeric DEFAULT 0.2) RETURNS int RETURN 0;
--> ERROR 42P13

-- Overloads, also of the system's names.
CREATE FUNCTION kind(int) RETURNS text RETURN 'int';
--> CREATE FUNCTION
CREATE FUNCTION kind(text) RETURNS text RETURN 'text, not ' || kind(1);
--> CREATE FUNCTION
CREATE FUNCTION round(float8, int) RETURNS numeric LANGUAGE sql AS 'SELECT round($1::numeric, $2)';
--> CREATE FUNCTION
SELECT kind(1), kind('x'), kind(1::smallint), round(2.345::float8, 2), round(2.345, 1);
--> kind text = int
--> kind text = text, not int
--> kind text = int
--> round numeric = 2.35
--> round numeric = 2.3
--> SELECT 1
CREATE FUNCTION first_of(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]';
--> CREATE FUNCTION
SELECT first_of(ARRAY[3, 4]), first_of(ARRAY['a']);
--> first_of integer = 3
--> first_of text = a
--> SELECT 1

-- A body sees its arguments, and nothing else of the query. A column of its own comes first.
!CREATE FUNCTION leaky() RETURNS int LANGUAGE sql AS 'SELECT id';
--> ERROR 42703
CREATE FUNCTION total_of(shop text) RETURNS numeric LANGUAGE sql STABLE AS $$ SELECT sum(amount) FROM sale WHERE shop = total_of.shop $$;
--> CREATE FUNCTION
CREATE FUNCTION best_in(wanted text) RETURNS bigint LANGUAGE sql AS $$ SELECT id FROM sale WHERE shop = wanted ORDER BY amount DESC $$;
--> CREATE FUNCTION
CREATE FUNCTION times_rows(n int) RETURNS bigint LANGUAGE sql AS $$ SELECT sum(n) FROM sale $$;
--> CREATE FUNCTION
SELECT id, total_of(shop), best_in(shop), best_in((SELECT max(shop) FROM sale)), times_rows(id) FROM sale;
--> id integer | total_of numeric | best_in bigint | best_in bigint | times_rows bigint
--> 1 | 35.50 | 2 | 3 | 4
--> 2 | 35.50 | 2 | 3 | 8
--> 3 | 7.00 | 3 | 3 | 12
--> 4 | NULL | NULL | 3 | 16
--> SELECT 4
SELECT shop, total_of(shop), best_in(min(shop)) FROM sale GROUP BY shop;
--> shop text | total_of numeric | best_in bigint
--> NULL | NULL | NULL
--> a | 35.50 | 2
--> b | 7.00 | 3
--> SELECT 3
SELECT id FROM sale WHERE id = best_in(shop);
--> id integer
--> 2
--> 3
--> SELECT 2
UPDATE sale SET amount = with_tax(amount, 0) WHERE total_of(shop) < 10 RETURNING id;
--> id integer = 3
--> UPDATE 1

-- An argument is computed once, and a strict function's body not at all for NULL.
CREATE FUNCTION same(x float8) RETURNS boolean RETURN x = x;
--> CREATE FUNCTION
CREATE FUNCTION or_zero(x numeric) RETURNS numeric STRICT RETURN coalesce(x, 0);
--> CREATE FUNCTION
CREATE FUNCTION ratio(x int) RETURNS int LANGUAGE sql AS 'SELECT 10 / x FROM sale';
--> CREATE FUNCTION
SELECT same(random()), or_zero(amount), CASE WHEN id > 1 THEN ratio(id - 1) END FROM sale;
--> same boolean | or_zero numeric | case integer
--> t | 10.00 | NULL
--> t | 25.50 | 10
--> t | 7.00 | 5
--> t | NULL | 3
--> SELECT 4

-- Sets and rows.
CREATE FUNCTION sales_of(wanted text) RETURNS TABLE (id bigint, amount numeric) LANGUAGE sql
BEGIN ATOMIC SELECT id, amount FROM sale WHERE shop = wanted; END;
--> CREATE FUNCTION
CREATE FUNCTION up_to(n int) RETURNS SETOF int LANGUAGE sql STRICT AS 'SELECT generate_series(1, coalesce(n, 1))';
--> CREATE FUNCTION
CREATE FUNCTION whole(n int) RETURNS SETOF sale LANGUAGE sql AS 'SELECT * FROM sale WHERE id <= n';
--> CREATE FUNCTION
CREATE FUNCTION split(n int, OUT half int, OUT rest int) LANGUAGE sql AS 'SELECT n / 2, n % 2';
--> CREATE FUNCTION
SELECT * FROM sales_of('a');
--> id bigint | amount numeric
--> 1 | 10.00
--> 2 | 25.50
--> SELECT 2
SELECT s.id, f.* FROM sale s LEFT JOIN sales_of(s.shop) f (other) ON other <> s.id;
--> id integer | other bigint | amount numeric
--> 1 | 2 | 25.50
--> 2 | 1 | 10.00
--> 3 | NULL | NULL
--> 4 | NULL | NULL
--> SELECT 4
SELECT * FROM sales_of((SELECT max(shop) FROM sale)) WITH ORDINALITY;
--> id bigint = 3
--> amount numeric = 7.00
--> ordinality bigint = 1
--> SELECT 1
SELECT * FROM up_to(2), up_to((SELECT 1)) n;
--> up_to integer | n integer
--> 1 | 1
--> 2 | 1
--> SELECT 2
SELECT * FROM up_to(NULL);
--> up_to integer
--> SELECT 0
SELECT id, up_to(id) FROM sale WHERE id < 3;
--> id integer | up_to integer
--> 1 | 1
--> 2 | 1
--> 2 | 2
--> SELECT 3
SELECT id, shop FROM whole(2);
--> id integer | shop text
--> 1 | a
--> 2 | a
--> SELECT 2
SELECT * FROM split(7), kind(1);
--> half integer = 3
--> rest integer = 1
--> kind text = int
--> SELECT 1
SELECT (split(id)).*, split(id)::text FROM sale;
--> half integer | rest integer | split text
--> 0 | 1 | (0,1)
--> 1 | 0 | (1,0)
--> 1 | 1 | (1,1)
--> 2 | 0 | (2,0)
--> SELECT 4
!CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT now()';
--> ERROR 42P13
!CREATE FUNCTION bad() RETURNS TABLE (a int, b int) LANGUAGE sql AS 'SELECT 1';
--> ERROR 42P13
!CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT a FROM missing';
--> ERROR 42P01

-- Views, defaults and checks keep the function that they meant.
CREATE SCHEMA tools;
--> CREATE SCHEMA
CREATE FUNCTION tools.twice(int) RETURNS int IMMUTABLE RETURN $1 * 2;
--> CREATE FUNCTION
!SELECT twice(1);
--> ERROR 42883
SET search_path = tools, public;
--> SET
CREATE VIEW public.doubled AS SELECT twice(id), kind(id) FROM sale;
--> CREATE VIEW
CREATE TABLE public.small (a int DEFAULT twice(2) CHECK (twice(a) < 10));
--> CREATE TABLE
RESET search_path;
--> RESET
TABLE doubled;
--> twice integer | kind text
--> 2 | int
--> 4 | int
--> 6 | int
--> 8 | int
--> SELECT 4
INSERT INTO small DEFAULT VALUES RETURNING a;
--> a integer = 4
--> INSERT 0 1
!INSERT INTO small VALUES (5);
--> ERROR 23514
DROP TABLE small;
--> DROP TABLE
CREATE OR REPLACE FUNCTION tools.twice(int) RETURNS int IMMUTABLE RETURN $1 + $1 + 100;
--> CREATE FUNCTION
SELECT min(twice) FROM doubled;
--> min integer = 102
--> SELECT 1
!DROP FUNCTION kind;
--> ERROR 42725
DROP FUNCTION kind(text);
--> DROP FUNCTION
!DROP FUNCTION kind(int);
--> ERROR 2BP01
DROP FUNCTION IF EXISTS kind(date), nothing;
--> DROP FUNCTION
SELECT proname::text, pg_get_function_arguments(oid), pg_get_function_result(oid), proisstrict
FROM pg_proc WHERE proname IN ('twice', 'sales_of', 'up_to');
--> proname text | pg_get_function_arguments text | pg_get_function_result text | proisstrict boolean
--> sales_of | wanted text | TABLE(id bigint, amount numeric) | f
--> twice | integer | integer | f
--> up_to | n integer | SETOF integer | t
--> SELECT 3
SELECT routine_name::text, data_type::text FROM information_schema.routines WHERE routine_schema = 'tools';
--> routine_name text = twice
--> data_type text = integer
--> SELECT 1
SELECT 'tools.twice'::regproc::text, 'tools.twice(int)'::regprocedure::text, 'up_to'::regproc::text, 'up_to(int)'::regprocedure::text;
--> text text = tools.twice
--> text text = tools.twice(integer)
--> text text = up_to
--> text text = up_to(integer)
--> SELECT 1
SELECT pg_function_is_visible('tools.twice'::regproc), pg_function_is_visible('up_to'::regproc), to_regproc('twice') IS NULL;
--> pg_function_is_visible boolean = f
--> pg_function_is_visible boolean = t
--> ?column? boolean = t
--> SELECT 1
!SELECT 'up_to(text)'::regprocedure;
--> ERROR 42883
!DROP SCHEMA tools;
--> ERROR 2BP01
DROP SCHEMA tools CASCADE;
--> DROP SCHEMA
!TABLE doubled;
--> ERROR 42P01
BEGIN;
--> BEGIN
CREATE FUNCTION brief() RETURNS int RETURN 1;
--> CREATE FUNCTION
SELECT brief();
--> brief integer = 1
--> SELECT 1
ROLLBACK;
--> ROLLBACK
!SELECT brief();
--> ERROR 42883
