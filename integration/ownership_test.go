package integration

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func withoutRetention(tables *iceberg.Options, _ *engine.Config, _ *wire.Config) {
	tables.MinRetention = time.Nanosecond
}

const shortHistory = ` WITH ("history.expire.max-snapshot-age-ms" = 1) `

// vacuum lets a history of a millisecond pass first.
func (db database) vacuum(t *testing.T, table string) {
	t.Helper()
	time.Sleep(20 * time.Millisecond)
	db.exec(t, "VACUUM "+table)
}

// register gives a table of one embedded catalog a name in another, or in the same, as another engine would.
func register(t *testing.T, from, table, into, as string) {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(into, "catalog.db"))
	must(t, err)
	db.SetMaxOpenConns(1)
	_, err = db.Exec("ATTACH ? AS source", filepath.Join(from, "catalog.db"))
	must(t, err)
	_, err = db.Exec(`INSERT INTO main.iceberg_tables SELECT catalog_name, table_namespace, ?, metadata_location, NULL, iceberg_type
		FROM source.iceberg_tables WHERE table_name = ?`, as, table)
	must(t, err)
	must(t, db.Close())
}

func expectFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	if got := filesUnder(t, folder); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("want the files %q, have %q", want, got)
	}
}

func TestVacuumAndDropRemoveOnlyATablesOwnFiles(t *testing.T) {
	warehouse := t.TempDir()
	careful := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db := connect(t, startGateway(t, inWarehouse(warehouse), withoutRetention).url)
	db.exec(
		t,
		"CREATE TABLE t"+shortHistory+"AS SELECT generate_series(1, 9) AS i; COMMIT; UPDATE t SET i = -i; ANALYZE t; CREATE TABLE u AS SELECT 1 AS i",
	)
	data := filepath.Join(warehouse, "public", "t", "data")
	live := strings.TrimPrefix(db.value(t, "SELECT file_path FROM t$files"), "file://")
	outside := filepath.Join(t.TempDir(), "precious")
	orphan := strings.Replace(live, "00000-00000", "00007-00000", 1)
	strangers := []string{
		filepath.Join(data, "notes.csv"),
		filepath.Join(data, "00000-0-0b1e4e5c-58a5-4d0e-9f3a-7a1c2f6d9e10.parquet"),
		filepath.Join(data, filepath.Base(db.value(t, "SELECT file_path FROM u$files"))),
	}
	for _, path := range append([]string{outside, orphan}, strangers...) {
		must(t, os.WriteFile(path, nil, 0o666))
	}
	strangers = append(strangers, filepath.Join(data, "link"))
	must(t, os.Symlink(filepath.Dir(outside), filepath.Join(data, "link")))
	all := filesUnder(t, data)

	careful.vacuum(t, "t")
	db.exec(t, `ALTER TABLE t SET ("gc.enabled" = false)`)
	db.vacuum(t, "t")
	expectFiles(t, data, all...)
	db.expect(t, "SELECT count(*) FROM t$snapshots", "2")
	db.exec(t, `ALTER TABLE t RESET ("gc.enabled")`)
	db.fails(t, "25001", "BEGIN; VACUUM t")
	db.exec(t, "ROLLBACK")
	db.vacuum(t, "t")
	expectFiles(t, data, append(strangers, live)...)
	db.expect(t, "SELECT count(*), (SELECT sum(i) FROM t) FROM t$snapshots", "1|-45")

	db.exec(t, "ALTER TABLE t RENAME TO renamed; CREATE TABLE t AS SELECT 1 AS i; CREATE VIEW v AS TABLE t")
	db.exec(t, "DROP TABLE t, u CASCADE")
	db.vacuum(t, "")
	db.expect(t, "SELECT sum(i) FROM renamed", "-45")
	db.exec(t, "BEGIN; INSERT INTO renamed VALUES (1); CREATE TABLE brief AS TABLE renamed; DROP TABLE renamed, brief; COMMIT")
	careful.vacuum(t, "")
	expectFiles(t, data, append(strangers, live)...)
	db.vacuum(t, "")
	expectFiles(t, warehouse, strangers...)
	expectFiles(t, filepath.Dir(outside), outside)
}

func TestAServerRemovesDroppedTablesFiles(t *testing.T) {
	warehouse := t.TempDir()
	tables, err := iceberg.Open(context.Background(), iceberg.Options{
		Catalog: testenv.Postgres(t), Warehouse: warehouse, MinRetention: time.Nanosecond,
	})
	must(t, err)
	db := connect(t, startGateway(t, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.Catalog = tables }).url)
	db.exec(t, `CREATE TABLE kept WITH ("gc.enabled" = false) AS SELECT 1 AS a`)
	kept := filesUnder(t, warehouse)
	db.exec(t, "CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS TABLE t")
	db.exec(t, "DROP TABLE t, kept CASCADE")
	must(t, tables.Maintain(context.Background(), catalog.Resources{}))
	expectFiles(t, warehouse, kept...)
}

func TestAReaderOutlivesADrop(t *testing.T) {
	warehouse := t.TempDir()
	g := startGateway(t, inWarehouse(warehouse), withoutRetention)
	playOn(t, connect(t, g.url+"&pggateway.data_cache=off"), connect(t, g.url), `CREATE TABLE t (a int)
		BEGIN; INSERT INTO t VALUES (1); DECLARE c CURSOR WITH HOLD FOR TABLE t; INSERT INTO t VALUES (2); COMMIT
		FETCH ALL c => 1
		DECLARE d CURSOR WITH HOLD FOR TABLE t ORDER BY 1
		BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK t IN ACCESS SHARE MODE
		B: DROP TABLE t
		SELECT sum(a) FROM t => 3
		COMMIT
		B: VACUUM
		FETCH ALL d => 1;2
		CLOSE ALL
		B: VACUUM`)
	expectFiles(t, warehouse)
}

func TestARegisteredTableKeepsItsFiles(t *testing.T) {
	home := t.TempDir()
	other := t.TempDir()
	owner := connect(t, startGateway(t, inWarehouse(home), withoutRetention).url)
	guest := connect(t, startGateway(t, inWarehouse(other), withoutRetention).url)
	owner.exec(t, "CREATE TABLE t"+shortHistory+"AS SELECT 1 AS i; UPDATE t SET i = 2")
	register(t, home, "t", other, "t")
	register(t, home, "t", home, "twin")
	owner.exec(t, "INSERT INTO t VALUES (3)")
	before := filesUnder(t, home)

	guest.vacuum(t, "t")
	guest.expect(t, "SELECT count(*), (TABLE t) FROM t$snapshots", "1|2")
	guest.exec(t, "DROP TABLE t")
	guest.vacuum(t, "")
	owner.vacuum(t, "twin")
	owner.exec(t, "DROP TABLE twin")
	owner.exec(t, "CREATE TABLE unrelated (a int)")
	owner.vacuum(t, "unrelated")
	after := filesUnder(t, home)
	if lost := slices.DeleteFunc(before, func(path string) bool { return slices.Contains(after, path) }); len(lost) > 0 {
		t.Errorf("the owner has lost %q", lost)
	}
	owner.expect(t, "SELECT sum(i) FROM t", "5")
}

func TestAnAdminCanMakeATableTheCatalogsOwn(t *testing.T) {
	warehouse := t.TempDir()
	postgres := testenv.Postgres(t)
	connect(
		t,
		startGateway(t, onCatalog(postgres, warehouse, nil)).url,
	).exec(t, "CREATE SCHEMA scratch; CREATE TABLE scratch.t"+shortHistory+"AS SELECT 1 AS i")
	pointers := connect(t, postgres)
	pointers.exec(t, "UPDATE iceberg_tables SET catalog_name = 'moved'")
	g := startGateway(
		t,
		onCatalog(postgres, warehouse, nil),
		withUsers,
		func(o *iceberg.Options, _ *engine.Config, _ *wire.Config) { o.Name = "moved" },
	)
	urlOf := func(user string) string {
		return strings.Replace(g.urlFor(user, password, "sslmode=disable"), "/lakehouse", "/moved", 1)
	}
	admin := connect(t, urlOf("admin"))
	data := filepath.Join(warehouse, "scratch", "t", "data")
	admin.exec(t, "TRUNCATE scratch.t")
	admin.vacuum(t, "scratch.t")
	if len(filesUnder(t, data)) != 1 {
		t.Error("VACUUM removed a file of another catalog's table")
	}
	const adopt = `ALTER TABLE scratch.t SET ("pggateway.owned" = true)`
	connect(t, urlOf("analyst")).fails(t, "42501", adopt)
	admin.exec(t, adopt)
	admin.vacuum(t, "scratch.t")
	expectFiles(t, data)
}

func TestACopiedWarehouseLeavesTheOriginalAlone(t *testing.T) {
	original := t.TempDir()
	whole := t.TempDir()
	catalogOnly := t.TempDir()
	first := connect(t, startGateway(t, inWarehouse(original)).url)
	first.exec(t, "CREATE SCHEMA team; CREATE TABLE gone AS SELECT 1 AS i")
	db, err := sql.Open("sqlite3", filepath.Join(original, "catalog.db"))
	must(t, err)
	_, err = db.Exec("INSERT INTO iceberg_namespace_properties VALUES ('lakehouse', 'team', 'location', ?)", original+"/deep/er/team")
	must(t, err)
	must(t, db.Close())
	first.exec(t, "CREATE TABLE team.t"+shortHistory+"AS SELECT generate_series(1, 3) AS i; CREATE VIEW v AS TABLE team.t; DROP TABLE gone")
	must(t, os.CopyFS(whole, os.DirFS(original)))
	must(t, os.CopyFS(catalogOnly, os.DirFS(original)))
	must(t, os.RemoveAll(catalogOnly+"/public"))
	must(t, os.RemoveAll(catalogOnly+"/deep"))
	before := filesUnder(t, original)

	copied := connect(t, startGateway(t, inWarehouse(whole), withoutRetention).url)
	copied.exec(t, "INSERT INTO team.t VALUES (4); DELETE FROM team.t WHERE i = 1; CREATE TABLE team.u AS SELECT 1 AS i")
	copied.exec(t, "CREATE OR REPLACE VIEW v AS SELECT -i AS i FROM team.t")
	copied.vacuum(t, "")
	connect(t, startGateway(t, inWarehouse(whole)).url).expect(t, "SELECT sum(i) FROM v", "-9")
	copied.exec(t, "DROP TABLE team.t, team.u CASCADE")
	copied.vacuum(t, "")
	expectFiles(t, whole)

	partial := connect(t, startGateway(t, inWarehouse(catalogOnly), withoutRetention).url)
	partial.expect(t, "SELECT sum(i) FROM v", "6")
	for _, sql := range []string{"INSERT INTO team.t VALUES (4)", "VACUUM team.t", "CREATE OR REPLACE VIEW v AS SELECT 1 AS i"} {
		partial.fails(t, "25006", sql)
	}
	partial.exec(t, "DROP TABLE team.t CASCADE")
	partial.vacuum(t, "")

	first.expect(t, "SELECT sum(i) FROM v", "6")
	expectFiles(t, original, before...)
}

func TestANewWarehouseIsItsOwnersAlone(t *testing.T) {
	warehouse := filepath.Join(t.TempDir(), "new", "lake")
	startGateway(t, inWarehouse(warehouse))
	info, err := os.Stat(warehouse)
	must(t, err)
	if mode := info.Mode().Perm(); mode != 0o700 {
		t.Errorf("its mode is %o", mode)
	}
}
