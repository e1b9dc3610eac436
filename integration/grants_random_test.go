package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var grantRounds = flag.Uint64("grant-rounds", 4, "how many random series of grants to compare with PostgreSQL")

// grantScript writes random statements on some roles, schemas and relations, whose names are those of one round.
type grantScript struct {
	*rand.Rand
	suffix string
}

func (g grantScript) role() string   { return oneOf(g.Rand, "ana", "bo", "cy", "di") + g.suffix }
func (g grantScript) schema() string { return oneOf(g.Rand, "north", "south") + g.suffix }
func (g grantScript) table() string  { return g.schema() + oneOf(g.Rand, ".t", ".t", ".u") }
func (g grantScript) column() string { return oneOf(g.Rand, "k", "a", "b") }

func (g grantScript) relation() string {
	return oneOf(g.Rand, g.table(), g.table(), g.schema()+oneOf(g.Rand, ".lending", ".invoking", ".stacked"))
}

// fill replaces each word in braces with a random name or clause.
func (g grantScript) fill(text string) string {
	choices := map[string]func() string{
		"{role}": g.role, "{schema}": g.schema, "{table}": g.table, "{relation}": g.relation, "{column}": g.column,
		"{grantee}":  func() string { return oneOf(g.Rand, "{role}", "{role}", "{role}", "{role}, {role}", "PUBLIC") },
		"{option}":   func() string { return oneOf(g.Rand, "", "", "WITH GRANT OPTION") },
		"{only}":     func() string { return oneOf(g.Rand, "", "", "", "GRANT OPTION FOR") },
		"{cascade}":  func() string { return oneOf(g.Rand, "", "CASCADE") },
		"{sequence}": func() string { return oneOf(g.Rand, "{schema}.counter", "{schema}.numbered_n_seq") },
		"{privileges}": func() string {
			return oneOf(g.Rand, "SELECT", "SELECT", "INSERT", "UPDATE", "DELETE", "SELECT, UPDATE", "TRUNCATE, MAINTAIN", "REFERENCES", "ALL")
		},
		"{on columns}": func() string {
			return oneOf(g.Rand, "SELECT", "SELECT", "INSERT", "UPDATE", "ALL") + oneOf(g.Rand, " ({column})", " (k, {column})")
		},
	}
	for {
		start, end := strings.IndexByte(text, '{'), strings.IndexByte(text, '}')+1
		if start < 0 {
			return text
		}
		text = text[:start] + choices[text[start:end]]() + text[end:]
	}
}

func (g grantScript) setup() (statements []string) {
	for _, role := range []string{"ana", "bo", "cy"} {
		statements = append(statements, "CREATE ROLE "+role+g.suffix)
	}
	statements = append(statements, "CREATE ROLE di"+g.suffix+" NOINHERIT")
	for _, schema := range []string{"north", "south"} {
		statements = append(statements, strings.ReplaceAll(`CREATE SCHEMA @; GRANT USAGE ON SCHEMA @ TO `+g.fill("{role}, {role}, {role}")+`;
			CREATE TABLE @.t (k int PRIMARY KEY, a int, b int); INSERT INTO @.t VALUES (1, 2, 3), (2, 3, 4);
			CREATE TABLE @.u (k int PRIMARY KEY, a int, b int);
			CREATE TABLE @.numbered (n serial, i int GENERATED ALWAYS AS IDENTITY, a int); GRANT INSERT ON @.numbered TO PUBLIC;
			CREATE SEQUENCE @.counter;
			CREATE VIEW @.lending WITH (security_invoker = false) AS SELECT k, a, 0 AS b FROM north`+g.suffix+`.t WHERE k > 1;
			CREATE VIEW @.invoking WITH (security_invoker = true) AS SELECT k, a, 0 AS b FROM north`+g.suffix+`.t;
			CREATE VIEW @.stacked WITH (security_invoker = false) AS SELECT l.k, i.a, l.b FROM @.lending l JOIN @.invoking i USING (k)`,
			"@", schema+g.suffix))
	}
	return statements
}

var grantChanges = []string{
	"GRANT {privileges} ON {relation} TO {grantee} {option}",
	"GRANT {privileges} ON {relation} TO {grantee} {option}",
	"GRANT {on columns} ON {relation} TO {grantee} {option}",
	"GRANT {on columns}, {on columns} ON {table} TO {grantee} {option}",
	"REVOKE {only} {privileges} ON {relation} FROM {grantee} {cascade}",
	"REVOKE {only} {privileges} ON {relation} FROM {grantee} {cascade}",
	"REVOKE {only} {on columns} ON {relation} FROM {grantee} {cascade}",
	"GRANT USAGE ON SCHEMA {schema} TO {grantee} {option}",
	"GRANT ALL ON SCHEMA {schema} TO {grantee} {option}",
	"REVOKE {only} ALL ON SCHEMA {schema} FROM {role} {cascade}",
	"GRANT USAGE ON SEQUENCE {sequence} TO {grantee} {option}",
	"GRANT USAGE ON {sequence}, {sequence} TO {grantee}",
	"GRANT USAGE ON {table} TO {grantee}",
	"GRANT ALL ON ALL SEQUENCES IN SCHEMA {schema} TO {role}",
	"REVOKE USAGE ON SEQUENCE {sequence} FROM {grantee} {cascade}",
	"REVOKE {privileges} ON ALL TABLES IN SCHEMA {schema} FROM {grantee} CASCADE",
	"GRANT {role} TO {role}",
	"GRANT {role} TO {role} WITH ADMIN OPTION",
	"GRANT {role} TO {role} WITH INHERIT FALSE",
	"GRANT {role} TO {role} WITH SET FALSE",
	"REVOKE {role} FROM {role} {cascade}",
	"REVOKE {role} FROM {role} {cascade}",
	"REVOKE ADMIN OPTION FOR {role} FROM {role} {cascade}",
	"ALTER TABLE {relation} OWNER TO {role}",
	"ALTER SCHEMA {schema} OWNER TO {role}",
	"ALTER DEFAULT PRIVILEGES FOR ROLE {role} IN SCHEMA {schema} GRANT {privileges} ON TABLES TO {grantee} {option}",
	"ALTER DEFAULT PRIVILEGES FOR ROLE {role} GRANT {privileges} ON TABLES TO {grantee}",
	"ALTER DEFAULT PRIVILEGES FOR ROLE {role} REVOKE {privileges} ON TABLES FROM {grantee}",
	"DROP TABLE {schema}.u",
	"CREATE TABLE {schema}.u (k int PRIMARY KEY, a int, b int)",
	"CREATE TABLE {schema}.u (k int PRIMARY KEY, a int, b int)",
}

// grantUses change nothing that lasts, as each is rolled back.
var grantUses = []string{
	"SELECT * FROM {relation}",
	"SELECT {column} FROM {relation}",
	"SELECT {column} FROM {relation} WHERE {column} > 1 ORDER BY {column}",
	"SELECT count(*) FROM {relation}",
	"SELECT r IS NULL FROM {relation} r",
	"SELECT x.a FROM {relation} x JOIN {relation} y USING (k)",
	"SELECT count(*) FROM (SELECT a, b FROM {relation}) unused",
	"SELECT k FROM {relation} x WHERE EXISTS (SELECT FROM {relation} y WHERE y.a = x.k)",
	"INSERT INTO {table} VALUES (9, 9, 9)",
	"INSERT INTO {table} (k) VALUES (9) RETURNING {column}",
	"INSERT INTO {table} (k, a) SELECT k + 10, a FROM {relation}",
	"INSERT INTO {table} (k) VALUES (1) ON CONFLICT DO NOTHING",
	"INSERT INTO {table} (k) VALUES (1) ON CONFLICT (k) DO NOTHING",
	"INSERT INTO {table} (k) VALUES (1) ON CONFLICT (k) DO UPDATE SET a = excluded.{column}",
	"INSERT INTO {schema}.numbered (a) VALUES (1)",
	"INSERT INTO {schema}.numbered (n) VALUES (1)",
	"UPDATE {table} SET a = 1",
	"UPDATE {table} SET b = {column} WHERE {column} > 0",
	"UPDATE {table} SET a = 1 RETURNING {column}",
	"DELETE FROM {table}",
	"DELETE FROM {table} WHERE {column} = 1",
	"MERGE INTO {table} t USING (VALUES (1), (7)) s (n) ON t.k = s.n WHEN MATCHED THEN UPDATE SET a = 0 WHEN NOT MATCHED THEN INSERT (k) VALUES (n)",
	"MERGE INTO {table} t USING (VALUES (1)) s (n) ON true WHEN MATCHED THEN DELETE",
	"WITH gone AS (DELETE FROM {table} RETURNING {column}) SELECT count(*) FROM gone",
	"TRUNCATE {table}",
	"LOCK {table} IN ACCESS SHARE MODE",
	"LOCK {table}",
	"ANALYZE {table}",
	"CREATE TABLE {schema}.child (k int REFERENCES {table})",
	"CREATE TABLE {schema}.alike (LIKE {table})",
	"CREATE TABLE {schema}.copied AS SELECT {column} FROM {relation}",
	"CREATE VIEW {schema}.seen AS SELECT {column} FROM {relation}",
	"CREATE SCHEMA another",
	"DROP TABLE {table} CASCADE",
	"DROP SCHEMA {schema} CASCADE",
	"CREATE MATERIALIZED VIEW {schema}.kept AS SELECT * FROM {table}",
	"COPY {table} ({column}) TO STDOUT",
	"ALTER TABLE {table} ADD COLUMN c int",
	"ALTER TABLE {table} RENAME TO renamed",
	"COMMENT ON TABLE {table} IS 'words'",
	"SELECT nextval('{sequence}') > 0",
	"SELECT setval('{sequence}', 5)",
	"SET ROLE {role}",
	"SELECT has_table_privilege('{role}', '{table}', 'SELECT, DELETE WITH GRANT OPTION'), has_table_privilege('{table}', 'UPDATE')",
	"SELECT has_column_privilege('{role}', '{table}', '{column}', 'SELECT'), has_any_column_privilege('{table}', 'UPDATE WITH GRANT OPTION')",
	"SELECT has_schema_privilege('{role}', '{schema}', 'CREATE'), has_schema_privilege('{schema}', 'USAGE WITH GRANT OPTION')",
	"SELECT has_sequence_privilege('{role}', '{sequence}', 'USAGE')",
	"SELECT pg_has_role('{role}', '{role}', 'USAGE'), pg_has_role('{role}', 'MEMBER'), pg_has_role('{role}', 'SET WITH ADMIN OPTION')",
}

// grantListings show all the grants of a round.
var grantListings = []string{
	`SELECT c.oid::regclass::text, pg_get_userbyid(relowner), (SELECT array_agg(item::text ORDER BY item::text) FROM unnest(relacl) item)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname LIKE '%@' AND relkind IN ('r', 'v', 'S')`,
	`SELECT attrelid::regclass::text, attname, attacl FROM pg_attribute WHERE attacl IS NOT NULL AND attrelid::regclass::text LIKE '%@.%'`,
	`SELECT nspname, nspowner::regrole::text, grantor::regrole::text, grantee::regrole::text, privilege_type, is_grantable
		FROM pg_namespace, aclexplode(nspacl) WHERE nspname LIKE '%@'`,
	`SELECT roleid::regrole::text, member::regrole::text, admin_option, inherit_option, set_option FROM pg_auth_members
		WHERE roleid::regrole::text LIKE '%@'`,
	`SELECT defaclrole::regrole::text, defaclnamespace::regnamespace::text, defaclobjtype, item::text FROM pg_default_acl, unnest(defaclacl) item
		WHERE defaclrole::regrole::text LIKE '%@'`,
	`SELECT grantor::text, table_schema::text, table_name::text, grantee::text, privilege_type::text, is_grantable::text
		FROM information_schema.table_privileges WHERE table_schema LIKE '%@' AND grantee <> 'postgres'`,
}

func TestRandomGrantsAllowWhatPostgreSQLAllows(t *testing.T) {
	const changes, usesAfterEach = 120, 6
	gateway, postgres := both(t)
	outcomes := map[bool]int{}
	for seed := *randomSeed; seed < *randomSeed+*grantRounds; seed++ {
		g := grantScript{Rand: rand.New(rand.NewPCG(seed, 0)), suffix: fmt.Sprint("_", seed)}
		var history []string
		// compare runs a statement as a role, between two others.
		compare := func(role, before, sql, after string) {
			t.Helper()
			var results []result
			for _, db := range []database{gateway, postgres} {
				db.exec(t, "SET SESSION AUTHORIZATION "+role)
				db.exec(t, before)
				results = append(results, db.run(sql))
				db.exec(t, after)
			}
			// A statement may name a table that is gone and also lack a privilege. Either is then the reason.
			// PostgreSQL gives XX000 to a role that has the ADMIN option only through a role that it does not inherit.
			if got, want := results[0].err, results[1].err; got != nil && want != nil &&
				(got.Code == "42P01" || want.Code == "42P01" || want.Code == "XX000") {
				return
			}
			if found := difference(results[0], results[1], false); found != "" {
				t.Fatalf("seed %d, after\n%s\nas %s: %s\n%s", seed, strings.Join(history, "\n"), role, sql, found)
			}
			outcomes[results[0].err == nil]++
			if before == "" && results[0].err == nil && results[0].columns == nil {
				history = append(history, role+": "+sql)
			}
		}
		for _, sql := range g.setup() {
			compare("postgres", "", sql, "")
		}
		for i := range changes {
			compare(oneOf(g.Rand, "postgres", g.role()), "", g.fill(oneOf(g.Rand, grantChanges...)), "")
			for range usesAfterEach {
				compare(g.role(), "BEGIN", g.fill(oneOf(g.Rand, grantUses...)), "ROLLBACK")
			}
			if i%10 == 9 {
				for _, sql := range grantListings {
					compare("postgres", "", strings.ReplaceAll(sql, "@", g.suffix), "")
				}
			}
		}
	}
	t.Logf("%d statements were allowed and %d refused", outcomes[true], outcomes[false])
	if min(outcomes[true], outcomes[false]) < (outcomes[true]+outcomes[false])/5 {
		t.Error("too few statements had one of the outcomes")
	}
}
