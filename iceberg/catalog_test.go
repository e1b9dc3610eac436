package iceberg

import (
	"testing"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func TestATablesMetadataIsCountedAndGivenBack(t *testing.T) {
	const snapshots, leastSnapshotBytes = 40, 1 << 10
	f, _ := upserts(t, snapshots)
	pool := memory.NewPool(1 << 24)
	f.catalog.options.Caches = storage.NewCaches(pool)
	first := f.table("t")
	if pool.Used() < snapshots*leastSnapshotBytes {
		t.Errorf("%d snapshots count as %d bytes", snapshots, pool.Used())
	}
	f.Refresh()
	if f.table("t") != first {
		t.Error("the metadata was not cached")
	}
	f.Refresh()
	query := pool.NewAccount(0)
	f.must(query.Reserve(pool.Limit(), "a query"))
	query.Close()
	if pool.Used() != 0 || f.table("t") == first {
		t.Errorf("the metadata stayed when a query needed its memory, and %d bytes are in use", pool.Used())
	}
}

func TestATransactionDoesNotHoldATableThatItOnlyDescribes(t *testing.T) {
	f := newFixture(t, nil)
	found, err := f.Lookup(catalog.Describing(background), tableName)
	if found == nil || err != nil || len(f.seen.pinned) > 0 {
		t.Errorf("the lookup gave %v and %v, and holds %d tables", found, err, len(f.seen.pinned))
	}
}
