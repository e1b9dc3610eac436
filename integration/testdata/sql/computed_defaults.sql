CREATE TABLE event (
  n int, id uuid DEFAULT gen_random_uuid(), at timestamptz NOT NULL DEFAULT now(), day date DEFAULT current_date + 1,
  who text DEFAULT current_user, coarse timestamp(0) DEFAULT localtimestamp);
--> CREATE TABLE
BEGIN;
--> BEGIN
INSERT INTO event (n) SELECT generate_series(1, 3000);
--> INSERT 0 3000
SELECT count(DISTINCT id), bool_and(at = now() AND day = current_date + 1 AND who = current_user AND coarse = localtimestamp(0)) FROM event;
--> count bigint = 3000
--> bool_and boolean = t
--> SELECT 1
COMMIT;
--> COMMIT
ALTER TABLE event ADD chance float8 NOT NULL DEFAULT random();
--> ALTER TABLE
SELECT count(DISTINCT chance) FROM event;
--> count bigint = 3000
--> SELECT 1
ALTER TABLE event ALTER id DROP DEFAULT, ALTER who SET DEFAULT 'nobody';
--> ALTER TABLE
INSERT INTO event (n) VALUES (0) RETURNING id, who;
--> id uuid = NULL
--> who text = nobody
--> INSERT 0 1
SELECT column_default::text FROM information_schema.columns WHERE table_name = 'event' AND column_name = 'at';
--> column_default text = now()
--> SELECT 1
!CREATE TABLE bad (a int DEFAULT (SELECT 1));
--> ERROR 0A000
!CREATE TABLE bad (a int DEFAULT now());
--> ERROR 42804
