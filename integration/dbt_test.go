package integration

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

var dbtProgram = flag.String("dbt", "", "a dbt with the Postgres adapter, with which to build testdata/dbt; that takes minutes")

// rawData has what is loaded before each of three runs.
var rawData = [][]string{
	{
		"CREATE ROLE reporter; CREATE ROLE auditor",
		"CREATE SCHEMA raw",
		"CREATE TABLE raw.customers AS SELECT i AS id, 'customer ' || i AS name, substr('nswx', i % 4 + 1, 1) AS region FROM generate_series(1, 9) i",
		`CREATE TABLE raw.orders AS
		SELECT i AS id, (i % 9 + 1)::smallint AS customer_id, (i * 1.37)::numeric(10,2) AS amount, 'new'::varchar(10) AS status,
			jsonb_build_object('n', i) AS details, timestamp '2024-01-01' + i * interval '3 days' AS placed_at, timestamp '2025-01-01' AS changed_at
		FROM generate_series(1, 200) i`,
	},
	{
		"UPDATE raw.orders SET status = 'paid', amount = amount + 1, changed_at = '2025-02-01' WHERE id % 3 = 0",
		"INSERT INTO raw.orders SELECT id + 200, customer_id, amount, status, details, placed_at, '2025-02-02' FROM raw.orders WHERE id < 20",
		"UPDATE raw.customers SET region = 'n' WHERE id = 2",
	},
	{
		"UPDATE raw.orders SET status = 'sent', changed_at = '2025-03-01' WHERE id % 6 = 0",
		"DELETE FROM raw.customers WHERE id = 3",
	},
}

// dbtResults has a query for each model, without what depends on the time of the run.
func dbtResults() []string {
	queries := []string{
		"SELECT id, status, amount, dbt_valid_from, dbt_valid_to FROM marts.orders_by_time",
		"SELECT id, region, dbt_is_deleted, dbt_valid_to IS NULL FROM marts.customers_by_value",
		"SELECT relname, relkind FROM pg_class WHERE relnamespace = 'marts'::regnamespace AND relkind <> 'i'",
		"SELECT table_name::text, grantee::text FROM information_schema.role_table_grants WHERE table_schema = 'marts' AND grantee <> grantor",
		"SELECT obj_description('marts.promised'::regclass), col_description('marts.promised'::regclass, 1)",
	}
	const models = "regions staged_orders customers totals both_sides by_region kept refreshed promised appended replaced merged batched"
	for model := range strings.FieldsSeq(models) {
		queries = append(queries, "TABLE marts."+model)
	}
	return queries
}

func runDbt(t *testing.T, server string, round int) {
	t.Helper()
	db := connect(t, server)
	for _, sql := range rawData[round] {
		db.exec(t, sql)
	}
	address, err := url.Parse(server)
	must(t, err)
	project := t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("testdata/dbt")))
	dbt := exec.Command(*dbtProgram, "build", "--no-use-colors", "--vars", fmt.Sprintf("{round: %d}", round+1))
	dbt.Dir = project
	dbt.Env = append(os.Environ(), "PGPORT="+address.Port(), "DO_NOT_TRACK=1")
	if output, err := dbt.CombinedOutput(); err != nil {
		t.Fatalf("run %d: %v\n%s", round+1, err, output)
	}
}

func TestDbtLeavesTheRowsThatItLeavesInPostgreSQL(t *testing.T) {
	if *dbtProgram == "" {
		t.Skip("it needs -dbt")
	}
	postgres := testenv.Postgres(t)
	gateways := map[string]*gateway{"embedded": startGateway(t), "REST": startGateway(t, newJavaCatalog(testenv.StartJavaCatalog(t)).option())}
	for round := range rawData {
		runDbt(t, postgres, round)
		for catalog, g := range gateways {
			t.Run(fmt.Sprint(catalog, " ", round+1), func(t *testing.T) {
				runDbt(t, g.url, round)
				db, judge := connect(t, g.url), connect(t, postgres)
				for _, sql := range dbtResults() {
					if found := difference(db.run(sql), judge.exec(t, sql), false); found != "" {
						t.Errorf("%s\n%s", sql, found)
					}
				}
			})
		}
	}
}

// swapModel has the statements with which dbt builds a table or a view again.
func swapModel(kind, name, query string, exists bool) []string {
	statements := []string{"BEGIN", fmt.Sprintf("CREATE %s %s__dbt_tmp AS (%s)", kind, name, query)}
	if exists {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %[1]s RENAME TO %[1]s__dbt_backup", name))
	}
	return append(statements, fmt.Sprintf("ALTER TABLE %[1]s__dbt_tmp RENAME TO %[1]s", name), "COMMIT",
		fmt.Sprintf("DROP %s IF EXISTS %s__dbt_backup CASCADE", kind, name))
}

// exerciseDbtThreads replays dbt's statements: four threads rebuild the four sources of a view and a Reflection, and one then rebuilds those.
func exerciseDbtThreads(t *testing.T, g *gateway) {
	const joined = "SELECT a.n + b.n + c.n + d.n AS total FROM a, b, c, d"
	db := connect(t, g.url)
	for round := range 4 {
		var threads sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "d"} {
			thread := connect(t, g.url)
			threads.Go(func() {
				for _, sql := range swapModel("TABLE", name, fmt.Sprintf("SELECT sum(%d::bigint) AS n", round), round > 0) {
					if r := thread.run(sql); r.err != nil {
						t.Errorf("%s: %v", sql, r.err)
						return
					}
				}
			})
		}
		threads.Wait()
		db.expect(t, "SELECT count(*) FROM pg_rewrite", "0")
		for _, sql := range append(swapModel("VIEW", "v", joined, false), "CREATE MATERIALIZED VIEW m AS "+joined) {
			db.exec(t, sql)
		}
		db.expect(t, "TABLE v UNION TABLE m", fmt.Sprint(4*round))
		db.expect(t, "SELECT count(DISTINCT (objid, refobjid)) FROM pg_depend WHERE deptype = 'n'", "8")
	}
}

func TestDbtsStatementsOnFourThreads(t *testing.T) { exerciseDbtThreads(t, startGateway(t)) }
