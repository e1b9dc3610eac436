CREATE TABLE people (id int, name text COLLATE "de-x-icu", plain text, swedish varchar(10) COLLATE "sv-SE-x-icu");
--> CREATE TABLE
INSERT INTO people SELECT id, name, name, name FROM unnest(ARRAY['Zoe', 'Bob', 'Anna']) WITH ORDINALITY t (name, id);
--> INSERT 0 3
INSERT INTO people SELECT id + 3, name, name, name FROM unnest(ARRAY['anna', 'bob', 'zebra']) WITH ORDINALITY t (name, id);
--> INSERT 0 3
INSERT INTO people SELECT id + 6, name, name, name FROM unnest(ARRAY['Ärger', 'éclair', 'Straße', 'a b', '', NULL]) WITH ORDINALITY t (name, id);
--> INSERT 0 6
SELECT name FROM people ORDER BY name;
--> name text
--> ""
--> a b
--> anna
--> Anna
--> Ärger
--> bob
--> Bob
--> éclair
--> Straße
--> zebra
--> Zoe
--> NULL
--> SELECT 12
SELECT name FROM people ORDER BY name LIMIT 4;
--> name text
--> ""
--> a b
--> anna
--> Anna
--> SELECT 4
SELECT name FROM people ORDER BY 1 DESC NULLS LAST LIMIT 2;
--> name text
--> Zoe
--> zebra
--> SELECT 2
SELECT plain FROM people ORDER BY plain COLLATE "en-US-x-icu" DESC NULLS LAST LIMIT 3;
--> plain text
--> Zoe
--> zebra
--> Straße
--> SELECT 3
SELECT name FROM people ORDER BY name COLLATE "C" LIMIT 4;
--> name text
--> ""
--> Anna
--> Bob
--> Straße
--> SELECT 4
SELECT swedish FROM people ORDER BY swedish;
--> swedish character varying(10)
--> ""
--> a b
--> anna
--> Anna
--> bob
--> Bob
--> éclair
--> Straße
--> zebra
--> Zoe
--> Ärger
--> NULL
--> SELECT 12
SELECT id FROM people WHERE name < 'b';
--> id integer
--> 10
--> 11
--> 3
--> 4
--> 7
--> SELECT 5
SELECT id FROM people WHERE name BETWEEN 'z' AND 'zz';
--> id integer
--> 1
--> 6
--> SELECT 2
SELECT id FROM people WHERE plain >= 'Z' COLLATE "unicode";
--> id integer
--> 1
--> 6
--> SELECT 2
SELECT id FROM people WHERE (name, id) > ('bob', 0) AND name <> 'Zoe' AND name > ANY (ARRAY['s', 'd']);
--> id integer
--> 6
--> 8
--> 9
--> SELECT 3
SELECT id FROM people WHERE name = 'bob' OR name IN ('ANNA', 'Zoe') OR name LIKE 'a%';
--> id integer
--> 1
--> 10
--> 4
--> 5
--> SELECT 4
SELECT min(name), max(name), min(plain), max(plain), max(swedish), max(plain COLLATE "und-x-icu"), max(name COLLATE "C") FROM people;
--> min text = ""
--> max text = Zoe
--> min text = ""
--> max text = éclair
--> max text = Ärger
--> max text = Zoe
--> max text = éclair
--> SELECT 1
SELECT string_agg(plain, ',' ORDER BY name), array_agg(DISTINCT name), percentile_disc(0.3) WITHIN GROUP (ORDER BY name), mode() WITHIN GROUP (ORDER BY name DESC), rank('b') WITHIN GROUP (ORDER BY name) FROM people;
--> string_agg text = ,a b,anna,Anna,Ärger,bob,Bob,éclair,Straße,zebra,Zoe
--> array_agg text[] = {"","a b",anna,Anna,Ärger,bob,Bob,éclair,Straße,zebra,Zoe,NULL}
--> percentile_disc text = Anna
--> mode text = Zoe
--> rank bigint = 6
--> SELECT 1
SELECT id, rank() OVER (ORDER BY name), min(name) OVER (ORDER BY id ROWS 2 PRECEDING), lag(name) OVER (ORDER BY id) < 'b', greatest(name, 'b'), least(plain, 'B' COLLATE "unicode", NULL) FROM people;
--> id integer | rank bigint | min text | ?column? boolean | greatest text | least text
--> 1 | 11 | Zoe | NULL | Zoe | B
--> 10 | 2 | a b | f | b | a b
--> 11 | 1 | "" | t | b | ""
--> 12 | 12 | "" | t | b | B
--> 2 | 7 | Bob | f | Bob | B
--> 3 | 4 | Anna | f | b | Anna
--> 4 | 3 | anna | t | b | anna
--> 5 | 6 | anna | t | bob | B
--> 6 | 10 | anna | f | zebra | B
--> 7 | 5 | Ärger | f | b | Ärger
--> 8 | 8 | Ärger | t | éclair | B
--> 9 | 9 | Ärger | f | Straße | B
--> SELECT 12
SELECT upper(name), lower(upper(plain) COLLATE "tr-x-icu"), name ILIKE '%ÄR%', pg_collation_for(name || 'x') FROM people;
--> upper text | lower text | ?column? boolean | pg_collation_for text
--> "" | "" | f | "\"de-x-icu\""
--> A B | a b | f | "\"de-x-icu\""
--> ANNA | anna | f | "\"de-x-icu\""
--> ANNA | anna | f | "\"de-x-icu\""
--> BOB | bob | f | "\"de-x-icu\""
--> BOB | bob | f | "\"de-x-icu\""
--> NULL | NULL | NULL | "\"de-x-icu\""
--> STRASSE | straße | f | "\"de-x-icu\""
--> ZEBRA | zebra | f | "\"de-x-icu\""
--> ZOE | zoe | f | "\"de-x-icu\""
--> ÄRGER | ärger | t | "\"de-x-icu\""
--> ÉCLAIR | éclaır | f | "\"de-x-icu\""
--> SELECT 12
SELECT left(name, 1) AS initial, count(*) FROM people GROUP BY 1 ORDER BY 1;
--> initial text | count bigint
--> "" | 1
--> a | 2
--> A | 1
--> Ä | 1
--> b | 1
--> B | 1
--> é | 1
--> S | 1
--> z | 1
--> Z | 1
--> NULL | 1
--> SELECT 11
SELECT plain FROM people GROUP BY ROLLUP (plain) ORDER BY plain COLLATE "unicode";
--> plain text
--> ""
--> a b
--> anna
--> Anna
--> Ärger
--> bob
--> Bob
--> éclair
--> Straße
--> zebra
--> Zoe
--> NULL
--> NULL
--> SELECT 13
SELECT DISTINCT ON (id % 2) name FROM people ORDER BY id % 2, name DESC NULLS LAST;
--> name text
--> zebra
--> Zoe
--> SELECT 2
SELECT name FROM people UNION SELECT 'Cy' ORDER BY 1 LIMIT 8;
--> name text
--> ""
--> a b
--> anna
--> Anna
--> Ärger
--> bob
--> Bob
--> Cy
--> SELECT 8
WITH named AS MATERIALIZED (SELECT plain COLLATE "unicode" AS label, plain FROM people) SELECT label FROM named WHERE plain > 'B' ORDER BY label;
--> label text
--> a b
--> anna
--> Ärger
--> bob
--> Bob
--> éclair
--> Straße
--> zebra
--> Zoe
--> SELECT 9
SELECT word FROM (SELECT unnest(array_agg(name)) AS word FROM people) t ORDER BY word;
--> word text
--> ""
--> a b
--> anna
--> Anna
--> Ärger
--> bob
--> Bob
--> éclair
--> Straße
--> zebra
--> Zoe
--> NULL
--> SELECT 12
SELECT v FROM (VALUES ('B' COLLATE "unicode"), ('a')) t (v) ORDER BY v;
--> v text
--> a
--> B
--> SELECT 2
SELECT coalesce(name, 'M') FROM people ORDER BY CASE WHEN id > 0 THEN coalesce(name, 'M') END;
--> coalesce text
--> ""
--> a b
--> anna
--> Anna
--> Ärger
--> bob
--> Bob
--> éclair
--> M
--> Straße
--> zebra
--> Zoe
--> SELECT 12
SELECT count(*) FROM people a JOIN people b ON a.name < b.plain AND a.id < b.id;
--> count bigint = 19
--> SELECT 1
SELECT (SELECT max(name) FROM people) > 'zz', 'é' = U&'e\0301' COLLATE "unicode", 'é' > U&'e\0301' COLLATE "unicode";
--> ?column? boolean = f
--> ?column? boolean = f
--> ?column? boolean = t
--> SELECT 1
!SELECT name < swedish FROM people;
--> ERROR 42P22
!SELECT label FROM (SELECT name || swedish AS label FROM people) t ORDER BY 1;
--> ERROR 42P22
!SELECT name COLLATE "C" < plain COLLATE "unicode" FROM people;
--> ERROR 42P21
!SELECT id COLLATE "unicode" FROM people;
--> ERROR 42804
CREATE VIEW labels AS SELECT plain COLLATE "es-x-icu" AS label FROM people;
--> CREATE VIEW
SELECT label FROM labels ORDER BY label LIMIT 4;
--> label text
--> ""
--> a b
--> anna
--> Anna
--> SELECT 4
CREATE TABLE copied AS SELECT name, plain COLLATE "sv-x-icu" AS other FROM people;
--> SELECT 12
SELECT max(name), max(other) FROM copied;
--> max text = Zoe
--> max text = Ärger
--> SELECT 1
ALTER TABLE copied ALTER name TYPE text;
--> ALTER TABLE
ALTER TABLE copied ADD added text COLLATE "unicode" CHECK (added < 'C');
--> ALTER TABLE
UPDATE copied SET added = 'b' WHERE name < 'a';
--> UPDATE 5
SELECT max(name), count(added) FROM copied;
--> max text = éclair
--> count bigint = 5
--> SELECT 1
CREATE MATERIALIZED VIEW last_names AS SELECT id % 2 AS parity, max(name) AS last, max(plain) AS last_bytes FROM people GROUP BY 1;
--> SELECT 2
SELECT id % 2, max(name), max(name COLLATE "C"), max(plain COLLATE "unicode") FROM people GROUP BY 1;
--> ?column? integer | max text | max text | max text
--> 0 | zebra | éclair | zebra
--> 1 | Zoe | Ärger | Zoe
--> SELECT 2
SELECT max(name), max(plain) FROM people;
--> max text = Zoe
--> max text = éclair
--> SELECT 1
SELECT min(last), min(last_bytes) FROM last_names;
--> min text = zebra
--> min text = Ärger
--> SELECT 1
CREATE TEMP TABLE scratch (word text COLLATE "cs-x-icu");
--> CREATE TABLE
INSERT INTO scratch VALUES ('chata'), ('hrad'), ('cena'), ('Igor');
--> INSERT 0 4
SELECT word FROM scratch ORDER BY word;
--> word text
--> cena
--> hrad
--> chata
--> Igor
--> SELECT 4
SELECT attname, collname FROM pg_attribute JOIN pg_collation c ON c.oid = attcollation WHERE attrelid = 'people'::regclass;
--> attname name | collname name
--> name | de-x-icu
--> plain | default
--> swedish | sv-SE-x-icu
--> SELECT 3
SELECT ARRAY[left(name, 1), NULL, plain] AS parts FROM people WHERE id < 12 ORDER BY parts;
--> parts text[]
--> {"",NULL,""}
--> {a,NULL,"a b"}
--> {a,NULL,anna}
--> {A,NULL,Anna}
--> {Ä,NULL,Ärger}
--> {b,NULL,bob}
--> {B,NULL,Bob}
--> {é,NULL,éclair}
--> {S,NULL,Straße}
--> {z,NULL,zebra}
--> {Z,NULL,Zoe}
--> SELECT 11
SELECT id FROM (SELECT id, CASE WHEN id > 1 THEN ROW(id % 2, name) END AS pair FROM people) t ORDER BY pair;
--> id integer
--> 10
--> 4
--> 2
--> 8
--> 6
--> 12
--> 11
--> 3
--> 7
--> 5
--> 9
--> 1
--> SELECT 12
SELECT max(ARRAY[swedish]) FILTER (WHERE id < 12), min(greatest(ARRAY[name], '{b}')), count(*) FILTER (WHERE string_to_array(name, ' ') < '{b}') FROM people;
--> max character varying[] = {Ärger}
--> min text[] = {b}
--> count bigint = 5
--> SELECT 1
