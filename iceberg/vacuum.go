package iceberg

import (
	"context"
	"path"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

func collectsGarbage(entry *metastore.Entry) bool {
	return entry.Properties().GetBool("gc.enabled", true)
}

func (x *transaction) Vacuum(ctx context.Context, name catalog.Name, resources catalog.Resources) (report catalog.VacuumReport, err error) {
	name = plain(name)
	c := x.catalog
	x.endTurn() // The expiry would wait for it.
	expiry := &transaction{catalog: c}
	defer expiry.Rollback(ctx)
	_, before, err := expiry.editTable(ctx, name)
	if err != nil {
		return report, err
	}
	if !collectsGarbage(before.Entry) {
		report.Skipped = "its property gc.enabled is false"
		return report, nil
	}
	// The snapshot whose statistics are in use cannot expire. It would keep rows that were deleted, as would its sample.
	if before.hasOwnStatistics() && time.Since(time.UnixMilli(before.analyzedSnapshot().TimestampMs)) >= c.retention(before) {
		_ = c.renew(ctx, name, resources, readAny) // The other snapshots can expire anyway.
		expiry.Refresh()
	}
	err = expiry.change(ctx, name, func(_ context.Context, d *draft) (updates []table.Update, _ error) {
		before = d.version
		updates, report.Snapshots = c.expire(d.version, time.Now())
		return updates, nil
	})
	if err == nil {
		err = expiry.Commit(ctx)
	}
	if err != nil {
		return report, err
	}
	x.Refresh()
	if report.Skipped, err = c.whyNotOurs(ctx, before.Entry, 1); report.Skipped != "" || err != nil {
		return report, err
	}
	orphans, err := expiry.findOrphans(ctx, name, before)
	if err != nil {
		return report, err
	}
	report.Files = len(orphans)
	return report, removeFiles(ctx, before.Store, orphans)
}

// findOrphans returns the old files that were a table's at an earlier version, and that it needs no more.
func (x *transaction) findOrphans(ctx context.Context, name catalog.Name, before *version) (orphans []string, _ error) {
	c := x.catalog
	cutoff := time.Now().Add(-c.retention(before))
	// Listing comes first, so that a file which is committed meanwhile is found to be in use.
	files, err := c.removableFiles(ctx, before.Entry)
	if err != nil {
		return nil, err
	}
	latest, err := x.successor(ctx, name, before.Entry)
	if err != nil {
		return nil, err
	}
	// Files are spared by name alone, so that no other spelling of a location makes one look like an orphan.
	needed := map[string]bool{}
	err = c.version(latest).eachNamedFile(ctx, failOnMissing, func(location string) { needed[path.Base(location)] = true })
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Modified.Before(cutoff) && !needed[path.Base(file.Location)] {
			orphans = append(orphans, file.Location)
		}
	}
	return orphans, nil
}
