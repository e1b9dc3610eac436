package iceberg

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// IsRemote implements catalog.Remote.
func (t *snapshotTable) IsRemote() bool { return t.isRemote() }

// LoadForPlanning implements catalog.Remote.
func (t *snapshotTable) LoadForPlanning(ctx context.Context) {
	scheduler.AllAtOnce([]func(context.Context){t.loadManifests, t.loadSample}, func(load func(context.Context)) { load(ctx) })
}

func (t *snapshotTable) loadSample(ctx context.Context) {
	if statistics := t.statistics(); statistics != nil && statistics.Sample != nil {
		_, _ = statistics.Sample(ctx)
	}
}

// loadManifests leaves those of a table that has many to planning, which reads only some.
func (t *snapshotTable) loadManifests(ctx context.Context) {
	const mostManifests, mostFiles = 32, 4096
	list, err := t.list(ctx)
	if err != nil {
		return
	}
	var loads errgroup.Group
	if len(list.Deletes) > 0 {
		loads.Go(func() error {
			return scheduler.Protect(func() error {
				_, err := t.deleteIndex(ctx, list)
				return err
			})
		})
	}
	if files, _ := list.Totals(0, len(list.Data)); len(list.Data) <= mostManifests && files <= mostFiles {
		_, _ = t.manifests.ReadAll(ctx, list.Data)
	}
	_ = loads.Wait()
}

// FetchEarly implements catalog.Remote.
func (t *snapshotTable) FetchEarly(ctx context.Context, request catalog.ScanRequest) {
	s, err := t.newScan(ctx, request)
	if err != nil {
		return
	}
	// Applying deletes takes memory and work that only the scan itself should.
	s.deleted = nil
	s.plan.FetchEarly(ctx, s.roots())
}
