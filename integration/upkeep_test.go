package integration

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// startMaintained starts a gateway, and returns a function that runs one round of its upkeep.
func startMaintained(t *testing.T, warehouse string, options ...option) (g *gateway, maintain func()) {
	var tables *iceberg.Catalog
	pool := memory.NewPool(1 << 30)
	open := func(o *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		var err error
		o.Warehouse = warehouse
		o.Caches = storage.NewCaches(pool)
		tables, err = iceberg.Open(context.Background(), *o)
		must(t, err)
		sessions.Catalog = tables
	}
	g = startGateway(t, append(options, open)...)
	return g, func() {
		account := pool.NewAccount(0)
		defer account.Close()
		if err := tables.Maintain(context.Background(), catalog.Resources{Memory: account, Threads: 1}); err != nil {
			t.Error(err)
		}
	}
}

func TestUpkeepMergesSmallFilesAndLeavesLargeOnes(t *testing.T) {
	g, maintain := startMaintained(t, t.TempDir())
	db := connect(t, g.url)
	db.exec(t, `CREATE TABLE t WITH (sort_by = 'id') AS SELECT i AS id, md5(i::text) AS v FROM generate_series(1, 50000) i;
		CREATE TABLE declines (id int) WITH ("pggateway.auto-compact" = false)`)
	large := db.value(t, "SELECT file_path FROM t$files")
	for i := range 20 {
		db.exec(t, fmt.Sprintf("UPDATE t SET v = 'changed' WHERE id = %d; INSERT INTO declines VALUES (1)", i+1))
	}
	maintain()
	db.expect(t, "SELECT content, record_count, file_path = '"+large+"' FROM t$files ORDER BY 1, 2", "0|20|f;0|50000|t;1|20|f")
	db.expect(t, "SELECT count(*) FROM declines$files", "20")
	db.exec(t, "DELETE FROM t WHERE id % 4 = 0")
	maintain()
	db.expect(t, "SELECT content, record_count FROM t$files", "0|37500")
	db.expect(t, "SELECT count(*), count(*) FILTER (WHERE v = 'changed') FROM t", "37500|15")
	snapshots := db.value(t, "SELECT count(*) FROM t$snapshots")
	maintain()
	db.expect(t, "SELECT count(*) FROM t$snapshots", snapshots)
}

func TestUpkeepWaitsForATransactionThatItWouldFail(t *testing.T) {
	for _, start := range []string{
		"BEGIN; DELETE FROM t WHERE a = 1",
		"BEGIN; LOCK t",
		"BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t",
	} {
		g, maintain := startMaintained(t, t.TempDir())
		db := connect(t, g.url)
		db.exec(t, "CREATE TABLE t (a int)")
		for i := range 20 {
			db.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d)", i))
		}
		db.exec(t, start)
		maintain()
		db.exec(t, "DELETE FROM t WHERE a < 2; COMMIT")
		maintain()
		db.expect(t, "SELECT count(*), (SELECT count(*) FROM t$files) FROM t", "18|1")
	}
}

func TestUpkeepFailsNoTransactionOfABusyTable(t *testing.T) {
	const writers, rounds = 3, 60
	g, maintain := startMaintained(t, t.TempDir())
	db := connect(t, g.url)
	db.exec(t, fmt.Sprintf("CREATE TABLE t AS SELECT generate_series(1, %d) AS id, 0 AS v", writers))
	var running, upkeep sync.WaitGroup
	for id := 1; id <= writers; id++ {
		writer := connect(t, g.url)
		running.Go(func() {
			for range rounds {
				if r := writer.run(fmt.Sprintf("BEGIN; UPDATE t SET v = v + 1 WHERE id = %d; COMMIT; INSERT INTO t VALUES (0, 0)", id)); r.err != nil {
					t.Error(r.err, r.err.Detail)
					return
				}
			}
		})
	}
	var done atomic.Bool
	upkeep.Go(func() {
		for !done.Load() {
			maintain()
			time.Sleep(time.Millisecond)
		}
	})
	running.Wait()
	done.Store(true)
	upkeep.Wait()
	db.expect(t, "SELECT count(*), sum(v) FROM t", fmt.Sprintf("%d|%d", writers+writers*rounds, writers*rounds))
	db.expect(t, "SELECT count(*) > 0 FROM t$snapshots WHERE operation = 'replace'", "t")
}

func TestUpkeepLoadsOnlyTheTablesThatWereWritten(t *testing.T) {
	rig := startREST(t)
	for _, table := range []string{"idle", "read", "written"} {
		rig.exec(t, "CREATE TABLE "+table+" AS SELECT 1 AS a")
	}
	listener := httptest.NewServer(rig)
	t.Cleanup(listener.Close)
	g, maintain := startMaintained(t, "", onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"}))
	connect(t, g.url).exec(t, "INSERT INTO written TABLE read")
	rig.sent("")
	for _, want := range []int{1, 0} {
		maintain()
		if requests := rig.sent("/namespaces"); len(requests) != want {
			t.Errorf("upkeep sent %q, want %d requests", requests, want)
		}
	}
}
