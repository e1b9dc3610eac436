package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestTwoSourcesOfAViewAreRenamedAtOnce(t *testing.T) {
	g := startGateway(t)
	a, b := connect(t, g.url), connect(t, g.url)
	const joined = " AS SELECT x.id, y.id AS other FROM x, y"
	a.exec(t, "CREATE TABLE x AS SELECT 1 AS id; CREATE TABLE y AS SELECT 2 AS id; CREATE VIEW v"+joined+"; CREATE MATERIALIZED VIEW m"+joined)
	a.exec(t, "BEGIN; ALTER TABLE x RENAME TO x_backup")
	b.exec(t, "BEGIN; ALTER TABLE y RENAME TO y_backup")
	a.exec(t, "COMMIT")
	b.exec(t, "TABLE v; COMMIT")
	a.expect(t, "TABLE v", "1|2")
	a.expect(t, "REFRESH MATERIALIZED VIEW m; TABLE m", "1|2")

	// What has followed a rename may be dropped meanwhile, and stays so.
	a.exec(t, "BEGIN; ALTER TABLE x_backup RENAME TO x")
	b.exec(t, "DROP TABLE y_backup CASCADE")
	a.exec(t, "COMMIT")
	a.expect(t, "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace", "x")

	// A change of the view itself still conflicts.
	a.exec(t, "CREATE VIEW v AS TABLE x; CREATE TABLE y AS TABLE x")
	a.exec(t, "BEGIN; CREATE OR REPLACE VIEW v AS SELECT id + 1 AS id FROM x; ALTER TABLE x RENAME TO z")
	b.exec(t, "CREATE OR REPLACE VIEW v AS TABLE y")
	a.fails(t, "40001", "COMMIT")
}

// exerciseSequences has two gateways of one catalog number rows at once.
func exerciseSequences(t *testing.T, gateways ...*gateway) {
	const rounds, rows = 12, 7
	first := connect(t, gateways[0].url)
	first.exec(t, "CREATE TABLE numbered (id bigint GENERATED ALWAYS AS IDENTITY, a int)")
	var writers sync.WaitGroup
	for i := range 2 * len(gateways) {
		db := connect(t, gateways[i/2].url)
		writers.Go(func() {
			for range rounds {
				insert := fmt.Sprintf("BEGIN; INSERT INTO numbered (a) SELECT generate_series(1, %d); COMMIT", rows)
				if r := db.run(insert); r.err != nil {
					t.Error(r.err)
					return
				}
			}
		})
	}
	writers.Wait()
	first.expect(t, "SELECT count(*), count(DISTINCT id) FROM numbered", fmt.Sprintf("%[1]d|%[1]d", 2*len(gateways)*rounds*rows))

	// The other gateway gives up the numbers that it had reserved.
	first.exec(t, "SELECT setval('numbered_id_seq', 100000)")
	connect(t, gateways[1].url).expect(t, "INSERT INTO numbered (a) VALUES (0) RETURNING id", "100001")
}

func TestGatewaysNeverDrawTheSameNumber(t *testing.T) {
	warehouse := inWarehouse(t.TempDir())
	exerciseSequences(t, startGateway(t, warehouse), startGateway(t, warehouse))
}

func TestCopyComputesDefaults(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(
		t,
		"CREATE TABLE upload (id bigserial PRIMARY KEY, name text, at timestamptz NOT NULL DEFAULT now(), token uuid DEFAULT gen_random_uuid())",
	)
	_, err := db.CopyFrom(t.Context(), strings.NewReader(strings.Repeat("text\n", 30000)), "COPY upload (name) FROM STDIN")
	must(t, err)
	for _, format := range []string{"arrow", "parquet"} {
		db.mustUpload(t, "upload (name)", format, db.download(t, "(SELECT '"+format+"' AS name FROM generate_series(1, 5000))", format))
	}
	db.expect(t, "SELECT name, min(id), max(id), count(DISTINCT at), count(DISTINCT token) FROM upload GROUP BY 1 ORDER BY 2",
		"text|1|30000|1|30000;arrow|30001|35000|1|5000;parquet|35001|40000|1|5000")
}

func TestPruningAndReflectionsSeeThroughFunctions(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, shop+`; CREATE TABLE parts WITH (partition_by = 'shop') AS TABLE sales;
		CREATE FUNCTION is_in(shop int, wanted int) RETURNS boolean RETURN shop = wanted;
		CREATE FUNCTION sales_of(wanted int) RETURNS TABLE (id int) LANGUAGE sql AS 'SELECT id FROM parts WHERE shop = wanted';
		CREATE FUNCTION gross(amount numeric) RETURNS numeric RETURN amount * 2;
		CREATE MATERIALIZED VIEW totals AS SELECT shop, sum(gross(amount)) FROM sales GROUP BY 1`)
	for _, sql := range []string{"SELECT sum(id) FROM parts WHERE is_in(shop, 3)", "SELECT sum(id) FROM sales_of(3)"} {
		if plan := fmt.Sprint(db.exec(t, "EXPLAIN ANALYZE "+sql).rows); !strings.Contains(plan, "1 of 7 data files") {
			t.Errorf("%s read too much: %s", sql, plan)
		}
	}
	const total = "SELECT sum(gross(amount)) FROM sales"
	db.expectReflections(t, total, "totals")
	db.exec(t, "CREATE OR REPLACE FUNCTION gross(amount numeric) RETURNS numeric RETURN amount * 3")
	db.expectReflections(t, total)
	db.expectReflections(t, "SELECT sum(amount * 2) FROM sales")

	db.exec(t, "CREATE FUNCTION again(n int) RETURNS int RETURN 1; CREATE OR REPLACE FUNCTION again(n int) RETURNS int RETURN again(n - 1)")
	db.fails(t, "0A000", "SELECT again(1)")
	db.fails(t, "0A000", "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'")
}

func TestAVolatileFunctionNeverMissesAChange(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE t AS SELECT 1 AS id; CREATE FUNCTION next_id() RETURNS int RETURN (SELECT max(id) + 1 FROM t);
		CREATE FUNCTION stable_id() RETURNS int STABLE RETURN (SELECT max(id) + 1 FROM t)`)
	db.expect(t, "INSERT INTO t VALUES (next_id()) RETURNING id", "2")
	db.expect(t, "INSERT INTO t VALUES (stable_id()), (stable_id()) RETURNING id", "3;3")
	db.fails(t, "0A000", "INSERT INTO t VALUES (next_id()), (next_id())")
	db.fails(t, "0A000", "UPDATE t SET id = next_id()")
	db.fails(t, "0A000", "DECLARE c CURSOR WITH HOLD FOR SELECT next_id()")
	db.exec(t, "BEGIN; DELETE FROM t WHERE id = 3; DECLARE c CURSOR FOR SELECT next_id() FROM t")
	db.expect(t, "FETCH c", "3")
	db.fails(t, "0A000", "DELETE FROM t; FETCH c")
}

func TestFunctionsAndSequencesNeedRights(t *testing.T) {
	g := startGateway(t, withUsers)
	connect(t, g.urlFor("admin", password, "sslmode=disable")).exec(t, `CREATE SCHEMA sales; CREATE SCHEMA secret;
		CREATE TABLE secret.pay AS SELECT 1 AS amount; CREATE TABLE sales.orders (id serial);
		CREATE FUNCTION secret.rate() RETURNS int RETURN 1; CREATE FUNCTION sales.pay() RETURNS int RETURN (TABLE secret.pay)`)
	analyst := connect(t, g.urlFor("analyst", password, "sslmode=disable"))
	for _, sql := range []string{
		"SELECT secret.rate()", "SELECT sales.pay()", "DROP FUNCTION sales.pay", "CREATE FUNCTION sales.f() RETURNS int RETURN 1",
		"SELECT nextval('sales.orders_id_seq')", "SELECT setval('sales.orders_id_seq', 5)",
	} {
		analyst.fails(t, "42501", sql)
	}
	analyst.expect(t, "SELECT proname FROM pg_proc WHERE proname IN ('rate', 'pay')", "pay")
}
