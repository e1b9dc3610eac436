package integration

import (
	"context"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// withArchive adds a second database.
func withArchive(t *testing.T) option {
	return func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		archive, err := iceberg.Open(context.Background(), iceberg.Options{Name: "archive", Warehouse: t.TempDir(), Caches: tables.Caches})
		must(t, err)
		t.Cleanup(func() { must(t, archive.Close()) })
		sessions.Added = append(sessions.Added, archive)
	}
}

func inArchive(url string) string { return strings.Replace(url, "/lakehouse?", "/archive?", 1) }

// twoDatabases gives each a table named orders, with other rows, so that a statement which takes one for the other shows.
func twoDatabases(t *testing.T) (g *gateway, lakehouse, archive database) {
	g = startGateway(t, withArchive(t))
	lakehouse, archive = connect(t, g.url), connect(t, inArchive(g.url))
	lakehouse.exec(t, "CREATE TABLE orders AS SELECT i AS id, 'new' AS age FROM generate_series(1, 3) i")
	archive.exec(t, "CREATE TABLE orders AS SELECT 'old' AS age, i AS id FROM generate_series(3, 4) i")
	return g, lakehouse, archive
}

func TestQueriesReachOtherDatabases(t *testing.T) {
	g, lakehouse, archive := twoDatabases(t)
	const join = "SELECT id, a.age, b.age FROM lakehouse.public.orders a JOIN archive.public.orders b USING (id)"
	for _, db := range []database{lakehouse, archive, lakehouse} {
		db.expect(t, join, "3|new|old")
		db.expect(t, "SELECT datname FROM pg_database", "lakehouse;archive")
	}
	archive.expect(t, "SELECT current_database(), min(id) FROM orders", "archive|3")
	lakehouse.expect(
		t,
		"SELECT table_catalog, column_name FROM archive.information_schema.columns WHERE table_name = 'orders' ORDER BY ordinal_position",
		"archive|age;archive|id",
	)
	lakehouse.expect(t, `SELECT count(*) FROM archive.public."orders$snapshots"`, "1")
	if oid := lakehouse.exec(t, "SELECT id FROM archive.public.orders").fields[0].TableOID; oid != 0 {
		t.Errorf("a column of another database claims the table %d of this one", oid)
	}

	archive.exec(t, "INSERT INTO orders VALUES ('old', 1)")
	lakehouse.expect(t, join+" ORDER BY 1", "1|new|old;3|new|old")
	lakehouse.exec(t, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM orders")
	archive.exec(t, "DELETE FROM orders")
	lakehouse.expect(t, "SELECT count(*) FROM archive.public.orders", "3")
	lakehouse.exec(t, "COMMIT")

	if hint := lakehouse.fails(t, "0A000", "TABLE attic.public.orders").Hint; !strings.Contains(hint, `"archive"`) {
		t.Errorf("the hint %q does not list the databases", hint)
	}
	lakehouse.fails(t, "0A000", "SELECT 'archive.public.orders'::regclass")
	connect(t, strings.Replace(g.url, "/lakehouse?", "/postgres?", 1)).expect(t, "SELECT min(age) FROM postgres.public.orders", "new")
}

func TestStatementsChangeOtherDatabases(t *testing.T) {
	_, lakehouse, archive := twoDatabases(t)
	for _, step := range []struct{ sql, want string }{
		{"INSERT INTO archive.public.orders SELECT age, id FROM orders WHERE id = 1", "new|1;old|3;old|4"},
		{"UPDATE archive.public.orders a SET age = o.age FROM public.orders o WHERE o.id = a.id", "new|1;new|3;old|4"},
		{"DELETE FROM archive.public.orders WHERE id IN (SELECT min(id) FROM orders)", "new|3;old|4"},
		{"ALTER TABLE archive.public.orders ADD n int NOT NULL DEFAULT 7, ADD PRIMARY KEY (id)", "new|3|7;old|4|7"},
		{"ALTER TABLE archive.public.orders ALTER n TYPE bigint, ADD CHECK (id > 2)", "new|3|7;old|4|7"},
		{"CLUSTER archive.public.orders", "new|3|7;old|4|7"},
		{"VACUUM ANALYZE archive.public.orders", "new|3|7;old|4|7"},
		{"COMMENT ON COLUMN archive.public.orders.n IS 'seven'", "new|3|7;old|4|7"},
		{"TRUNCATE archive.public.orders", ""},
		{"DROP TABLE archive.public.orders; CREATE TABLE archive.public.orders AS SELECT age, id FROM orders WHERE id = 2", "new|2"},
	} {
		lakehouse.exec(t, step.sql)
		archive.expect(t, "TABLE orders ORDER BY id", step.want)
		lakehouse.expect(t, "TABLE orders ORDER BY id", "1|new;2|new;3|new")
	}
	must(t, lakehouse.ExecParams(t.Context(), "INSERT INTO archive.public.orders VALUES ($1, $2)",
		[][]byte{[]byte("bound"), []byte("5")}, nil, nil, nil).Read().Err)
	_, err := lakehouse.Prepare(t.Context(), "", "DELETE FROM archive.public.orders WHERE id = $1", nil)
	must(t, err)
	_, err = lakehouse.CopyFrom(t.Context(), strings.NewReader("copied\t6\n"), "COPY archive.public.orders FROM STDIN")
	must(t, err)
	lakehouse.exec(t, "EXPLAIN DELETE FROM archive.public.orders; INSERT INTO archive.public.orders VALUES (current_database(), 7)")
	archive.expect(t, "TABLE orders ORDER BY id", "new|2;bound|5;copied|6;lakehouse|7")
	lakehouse.fails(t, "0A000", "DROP TABLE archive.public.orders, orders")
	lakehouse.fails(t, "0A000", "TRUNCATE orders, archive.public.orders")
}

func TestConstraintsHoldInAnotherDatabase(t *testing.T) {
	_, lakehouse, archive := twoDatabases(t)
	archive.exec(t, "ALTER TABLE orders ADD PRIMARY KEY (id)")
	lakehouse.fails(t, "0A000", "CREATE TABLE archive.public.lines (id int REFERENCES orders)")
	lakehouse.exec(t, `CREATE TABLE archive.public.lines (
		id int REFERENCES archive.public.orders ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED CHECK (id < 9))`)
	lakehouse.fails(t, "23505", "INSERT INTO archive.public.orders VALUES ('old', 4)")
	lakehouse.fails(t, "23514", "INSERT INTO archive.public.lines VALUES (9)")
	lakehouse.fails(t, "23503", "BEGIN; INSERT INTO archive.public.lines VALUES (1); COMMIT")
	lakehouse.fails(t, "23503", "BEGIN; INSERT INTO archive.public.lines VALUES (1); SET CONSTRAINTS ALL IMMEDIATE")
	lakehouse.exec(t, "ROLLBACK")
	lakehouse.exec(t, "INSERT INTO archive.public.lines VALUES (3), (4); DELETE FROM archive.public.orders WHERE id = 4")
	archive.expect(t, "TABLE lines", "3")
}

func TestATransactionChangesOneDatabase(t *testing.T) {
	_, lakehouse, archive := twoDatabases(t)
	lakehouse.exec(
		t,
		"BEGIN; DELETE FROM archive.public.orders WHERE id = 3; CREATE TEMP TABLE seen AS TABLE archive.public.orders; SAVEPOINT s",
	)
	lakehouse.fails(t, "0A000", "DELETE FROM orders")
	lakehouse.exec(t, "ROLLBACK TO s; INSERT INTO archive.public.orders TABLE seen")
	archive.expect(t, "SELECT sum(id) FROM orders", "7")
	lakehouse.exec(t, "COMMIT")
	archive.expect(t, "SELECT id FROM orders", "4;4")

	lakehouse.exec(t, "BEGIN; SAVEPOINT s; DELETE FROM archive.public.orders; ROLLBACK TO s; DELETE FROM orders WHERE id = 1; COMMIT")
	lakehouse.expect(t, "SELECT (SELECT count(*) FROM orders), count(*) FROM archive.public.orders", "2|2")

	lakehouse.exec(t, "BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE orders; TABLE archive.public.orders; COMMIT")
	lakehouse.fails(t, "0A000", "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO orders SELECT id, age FROM archive.public.orders; COMMIT")
	lakehouse.expect(t, "SELECT count(*) FROM orders", "2")
}

func TestViewsKeepTheirDatabases(t *testing.T) {
	_, lakehouse, archive := twoDatabases(t)
	const query = " AS SELECT id, age FROM orders UNION ALL SELECT id, age FROM archive.public.orders"
	lakehouse.exec(t, "CREATE VIEW here"+query)
	lakehouse.exec(t, "CREATE TEMP VIEW passing"+query)
	lakehouse.exec(t, "CREATE VIEW archive.public.there"+query)
	lakehouse.exec(t, "CREATE VIEW archive_name AS SELECT catalog_name FROM archive.information_schema.information_schema_catalog_name")
	archive.exec(t, "CREATE VIEW own AS TABLE orders")
	const counts = "SELECT age, count(*) FROM %s GROUP BY 1 ORDER BY 1"
	check := func(db database, views ...string) {
		t.Helper()
		for _, view := range views {
			db.expect(t, strings.Replace(counts, "%s", view, 1), "new|3;old|2")
		}
	}
	check(lakehouse, "here", "passing", "archive.public.there")
	check(archive, "lakehouse.public.here", "there")
	lakehouse.expect(t, "SELECT min(age) FROM archive.public.own", "old")
	lakehouse.expect(t, "TABLE archive_name", "archive")

	// A rename is followed by its own database's views, and by the connection's.
	lakehouse.exec(t, "DROP VIEW archive.public.there")
	lakehouse.exec(t, "ALTER TABLE orders RENAME TO recent")
	check(lakehouse, "here", "passing")
	lakehouse.exec(t, "ALTER TABLE archive.public.orders RENAME TO past")
	check(lakehouse, "passing")
	lakehouse.expect(t, "SELECT min(age) FROM archive.public.own", "old")
	lakehouse.fails(t, "42P01", "TABLE here")
}

func TestReflectionsServeTheirOwnDatabase(t *testing.T) {
	g := startGateway(t, withArchive(t))
	lakehouse, archive := connect(t, g.url), connect(t, inArchive(g.url))
	lakehouse.exec(t, shop+"; DELETE FROM sales WHERE id < 100")
	archive.exec(t, shop)
	lakehouse.exec(t, `CREATE MATERIALIZED VIEW archive.public.by_shop WITH (refresh_every = '1s') AS
		SELECT shop, count(*) FROM archive.public.sales GROUP BY 1`)
	lakehouse.expectReflections(t, "SELECT shop, count(*) FROM archive.public.sales GROUP BY 1", "by_shop")
	lakehouse.expectReflections(t, "SELECT shop, count(*) FROM sales GROUP BY 1")
	archive.expect(t, "SELECT hits > 0 FROM pggateway.reflections", "t")
	lakehouse.fails(t, "0A000", "CREATE MATERIALIZED VIEW m AS TABLE archive.public.sales")

	g.refreshOnSchedule(t)
	archive.exec(t, "DELETE FROM sales WHERE shop > 0")
	lakehouse.awaitTrue(t, "SELECT count(*) = 1 FROM archive.public.by_shop")
}

func TestRightsNameTheirDatabase(t *testing.T) {
	g := startGateway(t, withArchive(t), func(_ *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		verifier := scram.NewVerifier(password)
		sessions.Users = map[string]access.User{
			"admin":     {Verifier: verifier, Admin: true},
			"clerk":     {Verifier: verifier, Write: []string{"public"}},
			"archivist": {Verifier: verifier, Read: []string{"archive.*"}},
			"auditor":   {Verifier: verifier, Read: []string{"*"}, Write: []string{"archive.public"}},
		}
	})
	as := func(user string) database { return connect(t, g.urlFor(user, password, "sslmode=disable")) }
	admin := as("admin")
	for _, sql := range []string{"TABLE t (a int)", "TABLE archive.public.t (a int)", "VIEW v AS TABLE archive.public.t"} {
		admin.exec(t, "CREATE "+sql)
	}
	for sql, allowed := range map[string]string{
		"TABLE public.t":                          "clerk auditor",
		"TABLE archive.public.t":                  "archivist auditor",
		"TABLE public.v":                          "auditor",
		"INSERT INTO public.t VALUES (1)":         "clerk",
		"INSERT INTO archive.public.t VALUES (1)": "auditor",
	} {
		for _, user := range []string{"clerk", "archivist", "auditor"} {
			if strings.Contains(allowed, user) {
				as(user).exec(t, sql)
			} else {
				as(user).fails(t, "42501", sql)
			}
		}
	}
	clerk := connect(t, inArchive(g.urlFor("clerk", password, "sslmode=disable")))
	clerk.fails(t, "42501", "TABLE public.t")
	clerk.expect(t, "SELECT count(*) FROM lakehouse.public.t", "1")
	as("clerk").expect(t, "SELECT count(*) FROM archive.pg_catalog.pg_tables WHERE tablename = 't'", "0")
}
