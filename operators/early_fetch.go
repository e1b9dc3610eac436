package operators

import (
	"context"
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// mostEarlyFetches is how many scans of one query fetch before their turn.
const mostEarlyFetches = 32

// earlyFetches has the scans of remote tables fetch their first bytes while earlier pipelines run. They start at the query's
// first request to an object store, so a query that the caches serve fetches nothing that it might not need.
type earlyFetches struct {
	mu sync.Mutex
	// waiting has a fetcher for each scan whose turn has not come.
	waiting map[*plan.Scan]*storage.Fetcher
}

// prepareEarlyFetches returns a function to call when the query ends.
func (e *execution) prepareEarlyFetches() (stop func()) {
	scans := remoteScans(e.Plan.Root)
	if len(scans) < 2 {
		return func() {}
	}
	scans = withoutRepeats(slices.DeleteFunc(scans, awaitsPruning))
	early := &earlyFetches{waiting: map[*plan.Scan]*storage.Fetcher{}}
	for _, n := range scans {
		early.waiting[n] = storage.NewFetcher(e.Memory)
	}
	ctx, cancel := context.WithCancel(e.ctx)
	var (
		started sync.Once
		running sync.WaitGroup
	)
	start := func() {
		early.mu.Lock()
		defer early.mu.Unlock()
		for n, fetcher := range early.waiting {
			running.Go(func() { e.fetchEarly(ctx, n, fetcher) })
		}
	}
	e.earlyFetches = early
	e.ctx = storage.OnRequest(e.ctx, func() { started.Do(start) })
	return func() {
		started.Do(func() {})
		cancel()
		running.Wait()
		for _, fetcher := range early.waiting {
			fetcher.Close()
		}
	}
}

func remoteScans(root plan.Node) (scans []*plan.Scan) {
	plan.Walk(root, func(node plan.Node) {
		if n, isScan := node.(*plan.Scan); isScan && catalog.AsRemote(n.Table) != nil {
			scans = append(scans, n)
		}
	})
	return scans
}

// withoutRepeats drops each scan whose columns another also reads. The two would fetch the same bytes at the same time.
func withoutRepeats(scans []*plan.Scan) (kept []*plan.Scan) {
	slices.SortStableFunc(scans, func(a, b *plan.Scan) int { return len(b.Reads) - len(a.Reads) })
	for _, n := range scans {
		covers := func(other *plan.Scan) bool {
			isUnread := func(read catalog.ScanColumn) bool {
				return !slices.ContainsFunc(other.Reads, func(c catalog.ScanColumn) bool { return c.Index == read.Index })
			}
			return other.Table.Version() == n.Table.Version() && !slices.ContainsFunc(n.Reads, isUnread)
		}
		if len(kept) < mostEarlyFetches && !slices.ContainsFunc(kept, covers) {
			kept = append(kept, n)
		}
	}
	return kept
}

// awaitsPruning reports whether a join filter is likely to rule out most of a scan's files: it is on a column that the
// table is partitioned or sorted by.
func awaitsPruning(n *plan.Scan) bool {
	info := catalog.AsRemote(n.Table).Info()
	return slices.ContainsFunc(n.Reads, func(read catalog.ScanColumn) bool {
		column := n.Table.Columns()[read.Index]
		isFiltered := slices.ContainsFunc(n.JoinFilters, func(use plan.JoinFilterUse) bool { return use.Column.ID == read.ID })
		return isFiltered && (info.IsPartitionedBy(column) || info.IsSortedBy(column))
	})
}

// fetchEarly gives the table neither the scan's counters nor its boundary, so it changes nothing but the time.
func (e *execution) fetchEarly(ctx context.Context, n *plan.Scan, fetcher *storage.Fetcher) {
	request := e.scanRequest(n)
	request.Fetcher = fetcher
	if n.TopK != nil {
		request.TopK = &catalog.TopK{Boundary: prune.NewBoundary(n.TopK.Keys), Keys: n.TopK.Keys}
	}
	// The scan itself will meet any fault again.
	_ = scheduler.Protect(func() error {
		catalog.AsRemote(n.Table).FetchEarly(ctx, request)
		return nil
	})
}

// take returns a scan's fetcher the first time that the scan runs, and otherwise nil.
func (f *earlyFetches) take(n *plan.Scan) *storage.Fetcher {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	fetcher := f.waiting[n]
	delete(f.waiting, n)
	return fetcher
}
