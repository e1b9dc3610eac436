package iceberg

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// IsRemote implements catalog.Remote.
func (t *snapshotTable) IsRemote() bool { return t.isRemote() }

// LoadManifests implements catalog.Remote. Of a table that has many, planning reads only some, so they are left to it.
func (t *snapshotTable) LoadManifests(ctx context.Context) {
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
