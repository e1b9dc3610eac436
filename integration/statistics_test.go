package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// storedStatistics is what a table's latest metadata file says of its statistics.
type storedStatistics struct {
	Current    int64 `json:"current-snapshot-id"`
	Snapshots  []struct{}
	Statistics []struct {
		Snapshot int64 `json:"snapshot-id"`
		Blobs    []struct {
			Properties map[string]string
		} `json:"blob-metadata"`
	}
	Partitions []struct {
		Snapshot int64 `json:"snapshot-id"`
	} `json:"partition-statistics"`
}

// inNewWarehouse starts a gateway, and returns its warehouse too.
func inNewWarehouse(t *testing.T) (*gateway, warehouseFolder) {
	folder := t.TempDir()
	return startGateway(t, inWarehouse(folder)), warehouseFolder(folder)
}

type warehouseFolder string

func (w warehouseFolder) statisticsOf(t *testing.T, table string) (stored storedStatistics) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(string(w), "public", table+"*", "metadata", "*.metadata.json"))
	must(t, err)
	text, err := os.ReadFile(slices.Max(paths))
	must(t, err)
	must(t, json.Unmarshal(text, &stored))
	return stored
}

func (s storedStatistics) areCurrent() bool {
	return len(s.Statistics) == 1 && s.Statistics[0].Snapshot == s.Current
}

// checkSketches compares the distinct values of a table's first columns with its sketches.
func (s storedStatistics) checkSketches(t *testing.T, db database, table string, columns ...string) {
	t.Helper()
	for i, column := range columns {
		want, _ := strconv.ParseFloat(db.value(t, fmt.Sprintf("SELECT count(DISTINCT %s) FROM %s", column, table)), 64)
		got, _ := strconv.ParseFloat(s.Statistics[0].Blobs[i].Properties["ndv"], 64)
		if math.Abs(got-want) > 0.06*want {
			t.Errorf("%s has %.0f values, and its sketch %.0f", column, want, got)
		}
	}
}

func TestWritesKeepStatistics(t *testing.T) {
	g, warehouse := inNewWarehouse(t)
	db := connect(t, g.url)
	const columns = "(id bigint, part int, name varchar(20), price numeric(9, 2), free numeric, small smallint)"
	db.exec(t, "CREATE TABLE kept "+columns+" WITH (partition_by = 'part')")
	db.exec(t, "CREATE TABLE plain "+columns+` WITH (partition_by = 'part', "pggateway.auto-analyze" = false)`)
	r := rand.New(rand.NewPCG(*randomSeed, 24))
	next := 0
	for round := range 9 {
		rows := 20000 + r.IntN(20000)
		change := fmt.Sprintf(`INSERT INTO %%s SELECT i, i / 40000, 'name ' || mod(i, %d), mod(i, 7001) / 100.0, -mod(i, 900), nullif(%d, 3)
			FROM generate_series(%d, %d) i`, 1+r.IntN(9000), round, next, next+rows-1)
		if round == 5 {
			change = "DELETE FROM %s WHERE mod(id, 3) = 0"
		}
		next += rows
		db.exec(t, fmt.Sprintf(change, "kept"))
		db.exec(t, fmt.Sprintf(change, "plain"))
		stored := warehouse.statisticsOf(t, "kept")
		if !stored.areCurrent() || len(stored.Partitions) != 1 || stored.Partitions[0].Snapshot != stored.Current {
			t.Fatalf("after %s, the statistics are %+v", change, stored)
		}
		stored.checkSketches(t, db, "kept", "id", "part", "name", "price", "free", "small")
		filter := fmt.Sprintf(" WHERE mod(id, 10) < %d AND small IS DISTINCT FROM 1", 3+r.IntN(5))
		if scan := db.profiled(t, "SELECT id FROM kept"+filter); math.Abs(float64(scan.Rows-scan.ActualRows)) > 0.1*float64(scan.ActualRows) {
			t.Errorf("%d rows pass%s, and %d were expected", scan.ActualRows, filter, scan.Rows)
		}
		const join = "SELECT a.small, count(*), sum(b.price) FROM %s a JOIN %[1]s b ON a.id = b.id + b.part WHERE b.free < -500 GROUP BY 1"
		if problem := difference(db.run(fmt.Sprintf(join, "kept")), db.exec(t, fmt.Sprintf(join, "plain")), false); problem != "" {
			t.Error(problem)
		}
	}
	if stored := warehouse.statisticsOf(t, "plain"); len(stored.Statistics) > 0 {
		t.Errorf("a table that asks for no statistics has %+v", stored.Statistics)
	}
}

func TestSmallCommitsLeaveStatisticsAlone(t *testing.T) {
	g, warehouse := inNewWarehouse(t)
	db := connect(t, g.url)
	db.exec(t, "CREATE TABLE log AS SELECT i AS id FROM generate_series(1, 50000) i")
	first := warehouse.statisticsOf(t, "log").Current
	for i := range 40 {
		db.exec(t, fmt.Sprintf("INSERT INTO log VALUES (%d)", -i))
	}
	if stored := warehouse.statisticsOf(t, "log"); len(stored.Statistics) != 1 || stored.Statistics[0].Snapshot != first {
		t.Errorf("the statistics are %+v, want those of snapshot %d", stored.Statistics, first)
	}
	if scan := db.profiled(t, "SELECT id FROM log WHERE id % 2 = 0"); scan.Rows < 24000 || scan.Rows > 26000 {
		t.Errorf("%d rows were expected of about 25,000", scan.Rows)
	}
}

func TestConcurrentWritersLoseNoRowsFromStatistics(t *testing.T) {
	g, warehouse := inNewWarehouse(t)
	db := connect(t, g.url)
	db.exec(t, "CREATE TABLE shared (id int)")
	const insert = "INSERT INTO shared SELECT %d + i FROM generate_series(1, %d) i"
	var writers sync.WaitGroup
	for writer := range 4 {
		own := connect(t, g.url)
		writers.Go(func() {
			for batch := range 6 {
				if r := own.run(fmt.Sprintf(insert, (6*writer+batch)*2000, 2000)); r.err != nil {
					t.Error(r.err)
				}
			}
		})
	}
	writers.Wait()
	db.exec(t, fmt.Sprintf(insert, 48000, 12000))
	if rows := db.value(t, "SELECT count(DISTINCT id) FROM shared"); rows != "60000" {
		t.Errorf("the table has %s rows, want 60000", rows)
	}
	stored := warehouse.statisticsOf(t, "shared")
	if !stored.areCurrent() {
		t.Fatalf("the statistics are %+v", stored)
	}
	stored.checkSketches(t, db, "shared", "id")
}

func TestDamagedStatisticsFailNoQueryAndAreReplaced(t *testing.T) {
	g, warehouse := inNewWarehouse(t)
	connect(t, g.url).exec(t, "CREATE TABLE t AS SELECT i AS id FROM generate_series(1, 2000) i")
	paths, err := filepath.Glob(filepath.Join(string(warehouse), "public", "t", "metadata", "*.stats"))
	must(t, err)
	must(t, os.WriteFile(paths[0], make([]byte, 100), 0o666))
	db := connect(t, startGateway(t, inWarehouse(string(warehouse))).url)
	const join = "SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.id % 2 = 0"
	db.profiled(t, join)
	db.expect(t, join, "1000")
	db.exec(t, "INSERT INTO t SELECT id + 2000 FROM t")
	warehouse.statisticsOf(t, "t").checkSketches(t, db, "t", "id")
}

func TestVacuumExpiresTheSnapshotThatHasTheStatistics(t *testing.T) {
	folder := t.TempDir()
	spareNothing := func(o *iceberg.Options, _ *engine.Config, _ *wire.Config) { o.MinRetention = time.Nanosecond }
	db := connect(t, startGateway(t, inWarehouse(folder), spareNothing).url)
	db.exec(t, `CREATE TABLE t WITH ("history.expire.max-snapshot-age-ms" = 0) AS SELECT i AS id FROM generate_series(1, 2000) i`)
	db.exec(t, "DELETE FROM t WHERE id = 7")
	db.exec(t, "VACUUM t")
	if stored := warehouseFolder(folder).statisticsOf(t, "t"); len(stored.Snapshots) != 1 || !stored.areCurrent() {
		t.Errorf("the table has %+v", stored)
	}
}

func TestARenewalThatIsTooLargeForItsStatementIsLeftToUpkeep(t *testing.T) {
	folder := t.TempDir()
	g, maintain := startMaintained(t, folder)
	db := connect(t, g.url)
	db.exec(t, `CREATE TABLE t WITH ("pggateway.auto-compact" = false) AS SELECT i AS id FROM generate_series(1, 200000) i`)
	db.exec(t, "DELETE FROM t WHERE id <= 30000")
	if warehouseFolder(folder).statisticsOf(t, "t").areCurrent() {
		t.Error("a statement that deleted 30,000 rows has read 200,000")
	}
	maintain()
	stored := warehouseFolder(folder).statisticsOf(t, "t")
	if !stored.areCurrent() {
		t.Fatalf("the statistics are %+v", stored)
	}
	stored.checkSketches(t, db, "t", "id")
}

func TestAnotherProcessRenewsStatisticsWithoutFailingALock(t *testing.T) {
	folder := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(folder)).url)
	g, maintain := startMaintained(t, folder)
	other := connect(t, g.url)
	for i, c := range []struct{ change, check, want string }{
		{"LOCK %s; INSERT INTO %[1]s VALUES (0)", "SELECT count(*) FROM %s", "170001"},
		{"TRUNCATE %s", "SELECT count(*) FROM %s", "0"},
		{"ALTER TABLE %s ADD note text", "SELECT count(*) FROM %s WHERE note IS NULL", "170000"},
		{"ALTER TABLE %s RENAME TO renamed", "SELECT count(*) FROM renamed WHERE to_regclass('%s') IS NULL", "170000"},
		{"DROP TABLE %s", "SELECT to_regclass('%s') IS NULL", "t"},
	} {
		name := fmt.Sprint("t", i)
		other.exec(t, "CREATE TABLE "+name+` WITH ("pggateway.auto-compact" = false) AS SELECT i AS id FROM generate_series(1, 200000) i`)
		other.exec(t, "DELETE FROM "+name+" WHERE id <= 30000")
		db.exec(t, "BEGIN; "+fmt.Sprintf(c.change, name))
		wereCurrent := warehouseFolder(folder).statisticsOf(t, name).areCurrent()
		maintain()
		if wereCurrent || !warehouseFolder(folder).statisticsOf(t, name).areCurrent() {
			t.Fatalf("the statistics were not renewed during %s", c.change)
		}
		db.exec(t, "COMMIT")
		if got := db.value(t, fmt.Sprintf(c.check, name)); got != c.want {
			t.Errorf("after %s, %s gives %s, want %s", c.change, c.check, got, c.want)
		}
	}
}
