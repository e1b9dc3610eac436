package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/server/signon"
)

func (g *gateway) connectAs(t *testing.T, user string) database {
	return connect(t, g.urlFor(user, password, "sslmode=disable"))
}

func TestGrantsCountOnEveryReplicaFromTheNextStatement(t *testing.T) {
	exerciseGrants(t, inWarehouse(t.TempDir()))
}

// exerciseGrants has an admin on one gateway, and on another a role that logs in with its own password.
func exerciseGrants(t *testing.T, catalog option) {
	admin := startGateway(t, catalog, withUsers).connectAs(t, "admin")
	replica := startGateway(t, catalog, withUsers)
	playOn(t, admin, admin, `CREATE ROLE staff
		CREATE USER bo PASSWORD '`+password+`' IN ROLE staff
		CREATE SCHEMA hr
		CREATE TABLE hr.pay AS SELECT 1 AS id, 'north' AS team, 50 AS amount UNION ALL SELECT 2, 'south', 70`)
	wantCode(t, refusal(t, replica.urlFor("bo", "guess", "sslmode=disable")), "28P01")
	wantCode(t, refusal(t, replica.urlFor("staff", password, "sslmode=disable")), "28P01")
	playOn(t, admin, replica.connectAs(t, "bo"), `B: SELECT count(*) FROM hr.pay => !42501
		GRANT USAGE ON SCHEMA hr TO staff
		GRANT SELECT (id, team) ON hr.pay TO staff
		B: SELECT max(id) FROM hr.pay => 2
		B: SELECT max(amount) FROM hr.pay => !42501
		B: SELECT column_name FROM information_schema.columns WHERE table_name = 'pay' => id;team
		ALTER TABLE hr.pay RENAME COLUMN id TO number
		ALTER TABLE hr.pay RENAME TO wages
		B: SELECT max(number) FROM hr.wages => 2
		REVOKE staff FROM bo
		B: SELECT max(number) FROM hr.wages => !42501
		GRANT staff TO bo
		B: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT max(number) FROM hr.wages => 2
		REVOKE SELECT ON hr.wages FROM staff
		B: SELECT max(number) FROM hr.wages => !42501
		B: ROLLBACK
		BEGIN; GRANT SELECT ON hr.wages TO bo
		B: TABLE hr.wages => !42501
		ROLLBACK
		B: TABLE hr.wages => !42501
		CREATE VIEW hr.northern WITH (security_invoker = false) AS SELECT number, amount FROM hr.wages WHERE team = 'north'
		GRANT SELECT ON hr.northern TO staff
		B: TABLE hr.northern => 1|50
		COMMENT ON COLUMN hr.northern.amount IS 'a year'
		ALTER TABLE hr.wages RENAME TO pay
		B: TABLE hr.northern => 1|50
		ALTER VIEW hr.northern RESET (security_invoker)
		B: TABLE hr.northern => !42501
		ALTER DEFAULT PRIVILEGES IN SCHEMA hr GRANT SELECT ON TABLES TO staff
		CREATE TABLE hr.later AS SELECT 3 AS n
		B: TABLE hr.later => 3
		ALTER DEFAULT PRIVILEGES IN SCHEMA hr REVOKE SELECT ON TABLES FROM staff
		BEGIN; DROP TABLE hr.later; CREATE TABLE hr.later AS SELECT 4 AS n; COMMIT
		B: TABLE hr.later => !42501
		DROP ROLE staff => !2BP01
		DROP OWNED BY staff
		DROP ROLE staff
		B: SELECT count(*) FROM pg_auth_members => 0
		ALTER ROLE bo NOLOGIN`)
	wantCode(t, refusal(t, replica.urlFor("bo", password, "sslmode=disable")), "28P01")
}

func TestTheConfigurationKeepsItsMeaningBesideGrants(t *testing.T) {
	g := startGateway(t, withUsers)
	admin, analyst := g.connectAs(t, "admin"), g.connectAs(t, "analyst")
	playOn(t, admin, analyst, `CREATE SCHEMA sales; CREATE SCHEMA scratch; CREATE TABLE sales.t AS SELECT 1 AS a; CREATE ROLE guest
		B: CREATE TABLE scratch.own AS TABLE sales.t
		B: GRANT SELECT ON scratch.own TO guest
		B: SELECT has_table_privilege('guest', 'scratch.own', 'SELECT'), tableowner FROM pg_tables WHERE tablename = 'own' => t|analyst
		B: GRANT SELECT ON sales.t TO guest
		B: GRANT USAGE ON SCHEMA scratch TO guest
		SELECT has_table_privilege('guest', 'sales.t', 'SELECT'), has_schema_privilege('guest', 'scratch', 'USAGE') => f|f
		REVOKE ALL ON sales.t FROM analyst
		B: TABLE sales.t => 1
		B: INSERT INTO sales.t VALUES (2) => !42501
		GRANT INSERT ON sales.t TO analyst
		B: INSERT INTO sales.t VALUES (2)
		B: ALTER TABLE sales.t SET ("pggateway.access" = '1:{"owner":"analyst"}') => !42501
		B: ALTER TABLE scratch.own SET ("pggateway.access" = '1:{"owner":"analyst"}') => !22023
		B: CREATE ROLE another => !42501
		B: ALTER ROLE guest LOGIN => !42501
		ALTER ROLE analyst PASSWORD 'other' => !55000
		CREATE ROLE root SUPERUSER => !0A000
		CREATE USER hashed PASSWORD 'md5a3556571e93b0d20722ba62be61e8c2d' => !0A000
		GRANT analyst TO guest
		SET ROLE guest; SELECT count(*), current_user, session_user FROM sales.t => 2|guest|admin
		SELECT count(*) FROM pggateway.queries WHERE username <> 'guest' => 0
		RESET ALL; SHOW is_superuser => off
		DISCARD ALL
		SELECT current_user => admin
		BEGIN; SET LOCAL ROLE guest; COMMIT; SELECT current_user => admin
		SELECT set_config('role', 'guest', false) => guest
		CREATE SCHEMA more => !42501
		RESET ROLE; REVOKE analyst FROM guest; GRANT guest TO analyst
		B: SET ROLE guest
		B: TABLE sales.t => !42501
		REVOKE guest FROM analyst
		B: SELECT 1 => !42501
		B: RESET ROLE
		B: SET SESSION AUTHORIZATION admin => !42501
		DROP SCHEMA public; SELECT count(*) FROM pg_roles WHERE rolname = 'guest' => 1`)

	// An owner by the configuration's leave loses its table with that.
	verifier := scram.NewVerifier(password)
	must(t, g.engine.ReplaceUsers(signon.Config{Users: map[string]access.User{
		"admin": {Verifier: verifier, Admin: true}, "analyst": {Verifier: verifier, Read: []string{"scratch"}},
	}}))
	playOn(t, admin, analyst, `B: DELETE FROM scratch.own => !42501
		B: DROP TABLE scratch.own => !42501
		GRANT DELETE ON scratch.own TO analyst => !55000
		ALTER TABLE scratch.own OWNER TO analyst
		B: DELETE FROM scratch.own`)
}

func TestWithNoUsersARoleHasOnlyItsOwnRights(t *testing.T) {
	g := startGateway(t)
	admin := connect(t, g.url)
	admin.exec(t, "CREATE TABLE t AS SELECT 1 AS a; CREATE ROLE staff; CREATE USER bo")
	wantCode(t, refusal(t, g.urlFor("staff", "", "sslmode=disable")), "28000")
	playOn(t, admin, g.connectAs(t, "bo"), `B: TABLE t => !42501
		B: CREATE TABLE u (a int) => !42501
		B: SELECT count(*) FROM information_schema.tables WHERE table_schema = 'public' => 0
		GRANT pg_read_all_data TO bo; GRANT CREATE ON DATABASE lakehouse TO bo
		B: TABLE t => 1
		B: CREATE SCHEMA own; CREATE FUNCTION own.f() RETURNS int LANGUAGE sql RETURN 1; CREATE TABLE own.t AS TABLE t
		GRANT ALL ON SCHEMA own TO staff; SET ROLE staff
		CREATE OR REPLACE FUNCTION own.f() RETURNS int LANGUAGE sql RETURN 2 => !42501
		DROP FUNCTION own.f => !42501
		RESET ROLE; REASSIGN OWNED BY bo TO staff
		B: DROP TABLE own.t => !42501
		DROP OWNED BY staff, bo; DROP ROLE staff; SELECT count(*) FROM pg_namespace WHERE nspname = 'own' => 0`)
}

func TestARoleThatMayCreateRolesManagesOnlyItsOwn(t *testing.T) {
	play(t, `CREATE ROLE other; CREATE ROLE manager CREATEROLE
		B: SET SESSION AUTHORIZATION manager; CREATE ROLE team; CREATE USER member IN ROLE team
		B: ALTER ROLE member NOINHERIT; ALTER GROUP team DROP USER member
		B: ALTER ROLE other LOGIN => !42501
		B: GRANT other TO member => !42501
		B: GRANT pg_read_all_data TO member => !42501
		B: DROP ROLE other => !42501
		B: DROP ROLE member, team`)
}

func TestAnAttachedTableTakesGrants(t *testing.T) {
	folder := t.TempDir()
	connect(t, startGateway(t, inWarehouse(folder)).url).exec(t, `CREATE ROLE bo; CREATE SCHEMA hr;
		CREATE TABLE hr.pay AS SELECT 1 AS id, 50 AS amount; GRANT SELECT ON hr.pay TO bo`)
	db := connect(t, startGateway(t, attaching(folder)).url)
	playOn(t, db, db, `CREATE ROLE bo; GRANT USAGE ON SCHEMA hr TO bo
		SET ROLE bo
		SELECT id FROM hr.pay => !42501
		RESET ROLE; GRANT SELECT (id) ON hr.pay TO bo; SET ROLE bo
		SELECT id FROM hr.pay => 1
		SELECT amount FROM hr.pay => !42501`)
}

func TestAGrantOnAMaterializedViewLendsOnlyWhatItsOwnerCanRead(t *testing.T) {
	play(t, `CREATE ROLE maker; CREATE ROLE reader; GRANT CREATE ON SCHEMA public TO maker
		CREATE TABLE t AS SELECT 1 AS a, 2 AS secret; GRANT SELECT (a) ON t TO maker
		B: SET ROLE maker
		B: CREATE MATERIALIZED VIEW m AS SELECT sum(a) FROM t => !42501
		GRANT SELECT ON t TO maker
		B: CREATE MATERIALIZED VIEW m AS SELECT sum(a) FROM t
		B: SET ROLE reader
		B: TABLE m => !42501
		GRANT SELECT, MAINTAIN ON m TO reader; INSERT INTO t VALUES (5, 6)
		B: REFRESH MATERIALIZED VIEW m; TABLE m => 6
		B: SELECT sum(a) FROM t => !42501
		REVOKE SELECT ON t FROM maker
		REFRESH MATERIALIZED VIEW m => !42501`)
}

func TestAGrantOnAMaterializedViewShowsNoBoundsOfItsHiddenColumns(t *testing.T) {
	play(t, `CREATE ROLE maker; CREATE ROLE reader; GRANT CREATE ON SCHEMA public TO maker
		CREATE TABLE t AS SELECT 'hidden' AS secret; GRANT SELECT ON t TO maker
		B: SET ROLE maker
		B: CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM t GROUP BY secret; GRANT SELECT ON m TO reader
		B: SELECT upper_bounds ->> 'pggateway_part_1' FROM m$files => hidden
		B: SET ROLE reader
		B: TABLE m => 1
		B: TABLE "m@main" => 1
		B: SELECT upper_bounds FROM m$files => !42501
		B: SELECT upper_bounds FROM "m@main$files" => !42501`)
}

func TestARoleRefreshesOnAScheduleByItsGrants(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := g.connectAs(t, "admin")
	admin.exec(t, `CREATE ROLE maker; CREATE ROLE reader; CREATE SCHEMA hr; CREATE TABLE hr.pay AS SELECT 1 AS a, 2 AS secret;
		CREATE VIEW hr.v AS SELECT a FROM hr.pay;
		GRANT CREATE ON SCHEMA public TO maker; GRANT USAGE ON SCHEMA hr TO maker; GRANT SELECT ON hr.pay, hr.v TO maker;
		SET ROLE maker; CREATE MATERIALIZED VIEW m WITH (refresh_every = '1 s') AS SELECT sum(a) FROM hr.v; GRANT SELECT ON m TO reader;
		RESET ROLE; INSERT INTO hr.pay VALUES (4, 4)`)
	g.refreshOnSchedule(t)
	admin.awaitTrue(t, "SELECT sum = 5 FROM m")
	admin.exec(t, "CREATE OR REPLACE VIEW hr.v AS SELECT secret AS a FROM hr.pay")
	admin.awaitTrue(t, "SELECT count(*) > 0 FROM pggateway.queries WHERE error = 'must be owner of materialized view m'")
	admin.expect(t, "TABLE m", "5")
}

func TestPsqlShowsGrantsAsItDoesOnPostgreSQL(t *testing.T) {
	const script = `CREATE ROLE staff; CREATE ROLE "Bo Li" LOGIN NOINHERIT; GRANT staff TO "Bo Li" WITH ADMIN OPTION;
		CREATE SCHEMA hr AUTHORIZATION staff;
		CREATE TABLE hr.pay (id serial, amount int);
		CREATE VIEW hr.v WITH (security_invoker = false, security_barrier) AS SELECT 1 AS one;
		ALTER VIEW hr.v OWNER TO staff;
		GRANT SELECT, UPDATE (amount) ON hr.pay TO "Bo Li" WITH GRANT OPTION;
		GRANT INSERT ON hr.pay TO PUBLIC;
		GRANT USAGE ON SCHEMA hr TO "Bo Li";
		GRANT USAGE ON ALL SEQUENCES IN SCHEMA hr TO staff;
		ALTER DEFAULT PRIVILEGES FOR ROLE staff IN SCHEMA hr GRANT SELECT ON TABLES TO PUBLIC;
		SELECT acldefault('r', 'staff'::regrole), acldefault('s', 'staff'::regrole), acldefault('n', 'staff'::regrole);
		SELECT reloptions FROM pg_class WHERE relname = 'v';
		\dp hr.*
		\ddp
		\dn+ hr
		\dt hr.*
		\dv hr.*
		\du "Bo Li"
		\du staff
		\drg
		SELECT grantee, column_name, privilege_type, is_grantable FROM information_schema.column_privileges WHERE table_name = 'pay' ORDER BY 1, 2, 3;`
	// An admin grants a role in the name of the server's own, which PostgreSQL calls postgres.
	got := strings.Replace(psql(t, startGateway(t).url, script, "-A"), "SET|pggateway", "SET|postgres", 1)
	if want := psql(t, testenv.Postgres(t), script, "-A"); got != want {
		t.Errorf("psql printed\n%s\nand on PostgreSQL\n%s", got, want)
	}
}

func TestThePagesListOnlyTheTablesThatAreGranted(t *testing.T) {
	g := startGateway(t, withUsers)
	g.connectAs(t, "admin").
		exec(t, fmt.Sprintf(`CREATE USER bo PASSWORD '%s'; CREATE TABLE granted (a int); CREATE TABLE partly (a int, b int);
		GRANT SELECT ON granted TO bo; GRANT SELECT (a) ON partly TO bo`, password))
	_, page := get(t, g.startPages(t)+"/tables", func(r *http.Request) { r.SetBasicAuth("bo", password) })
	if !strings.Contains(page, "granted") || strings.Contains(page, "partly") {
		t.Errorf("the page is\n%s", page)
	}
}

func TestTwoTransactionsThatChangeOneSchemasGrantsBothCount(t *testing.T) {
	play(t, `CREATE ROLE ana; CREATE ROLE bo; CREATE SCHEMA hr; GRANT USAGE ON SCHEMA hr TO ana; CREATE TABLE hr.t (a int)
		BEGIN; GRANT USAGE ON SCHEMA hr TO bo; CREATE ROLE cy
		B: REVOKE USAGE ON SCHEMA hr FROM ana; CREATE ROLE di
		COMMIT
		SELECT nspacl FROM pg_namespace WHERE nspname = 'hr' => {postgres=UC/postgres,bo=U/postgres}
		SELECT count(*) FROM pg_roles WHERE rolname IN ('cy', 'di') => 2
		GRANT SELECT ON hr.t TO ana
		BEGIN; GRANT SELECT ON hr.t TO bo
		B: REVOKE SELECT ON hr.t FROM ana
		COMMIT => !40001
		BEGIN READ ONLY; EXPLAIN INSERT INTO hr.t VALUES (1)
		GRANT SELECT ON hr.t TO bo => !25006`)
}

func TestGrantsOfALaterFormatGiveNothing(t *testing.T) {
	playEdited(t, "CREATE ROLE bo; CREATE TABLE t AS SELECT 1 AS a; GRANT SELECT ON t TO bo", "t",
		`("pggateway.access":\s*")1:`, "${1}2:", "TABLE t => 1\n SET ROLE bo\n TABLE t => !0A000")
}

func TestRolesHoldInEveryDatabaseAndAViewLendsOnlyInItsOwn(t *testing.T) {
	g := startGateway(t, withArchive(t))
	playOn(t, connect(t, g.url), connect(t, inArchive(g.url)), `B: CREATE ROLE bo
		CREATE TABLE t AS SELECT 1 AS a
		B: CREATE TABLE old AS SELECT 2 AS a
		B: CREATE VIEW v WITH (security_invoker = false) AS SELECT * FROM lakehouse.public.t; GRANT SELECT ON v TO bo
		GRANT SELECT ON archive.public.old TO bo
		DROP ROLE bo => !2BP01
		SET ROLE bo; TABLE archive.public.old => 2
		TABLE archive.public.v => !42501`)
}

func TestEveryOwnerThatIsShownIsARole(t *testing.T) {
	warehouse := t.TempDir()
	startGateway(t, inWarehouse(warehouse)).connectAs(t, "passing").exec(t, `CREATE ROLE staff; CREATE SCHEMA s; CREATE TABLE s.t (a int);
		CREATE FUNCTION s.f() RETURNS int LANGUAGE sql RETURN 1; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO staff`)
	connect(t, startGateway(t, inWarehouse(warehouse)).url).expect(t, `SELECT relowner FROM pg_class UNION SELECT nspowner FROM pg_namespace
		UNION SELECT proowner FROM pg_proc UNION SELECT defaclrole FROM pg_default_acl EXCEPT SELECT oid FROM pg_roles`, "")
}
