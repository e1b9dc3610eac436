package iceberg

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/storage"
)

const defaultRetention = 7 * 24 * time.Hour

// retention is for how long a table keeps what is no longer current.
func (c *Catalog) retention(v *version) time.Duration {
	const longest = 1 << 42
	milliseconds := v.properties.GetInt("history.expire.max-snapshot-age-ms", int(defaultRetention.Milliseconds()))
	return max(time.Duration(min(milliseconds, longest))*time.Millisecond, c.options.MinRetention)
}

func (x *transaction) Vacuum(ctx context.Context, name catalog.Name) (report catalog.VacuumReport, err error) {
	name = plain(name)
	c := x.catalog
	own := &transaction{catalog: c}
	defer own.Rollback(ctx)
	_, v, err := own.editTable(ctx, name)
	if err != nil {
		return report, err
	}
	if !v.properties.GetBool("gc.enabled", true) {
		report.Skipped = "its property gc.enabled is false"
		return report, nil
	}
	err = own.change(ctx, name, func(_ context.Context, d *draft) (updates []table.Update, _ error) {
		updates, report.Snapshots = c.expire(d.version, time.Now())
		return updates, nil
	})
	if err == nil {
		err = own.Commit(ctx)
	}
	if err != nil {
		return report, err
	}
	x.Refresh()
	if report.Skipped, err = c.sharing(ctx, v); report.Skipped != "" || err != nil {
		return report, err
	}
	// Listing comes first, so that a file which is committed meanwhile is found to be in use.
	cutoff := time.Now().Add(-c.retention(v))
	files, err := v.ownFiles(ctx)
	if err != nil {
		return report, err
	}
	latest, err := own.latest(ctx, &pending{from: name, old: v.Entry})
	if err != nil {
		return report, err
	}
	needed, err := c.version(latest).neededFiles(ctx)
	if err != nil {
		return report, err
	}
	var orphans []string
	for _, file := range files {
		if file.Modified.Before(cutoff) && !needed[path.Base(file.Location)] {
			orphans = append(orphans, file.Location)
		}
	}
	removeFiles(ctx, v.Store, orphans)
	report.Files = len(orphans)
	return report, ctx.Err()
}

// expire drops the snapshots that no ref keeps. A snapshot's age counts from when another took its
// place, as a query that began until then may still be reading it.
func (c *Catalog) expire(v *version, now time.Time) (updates []table.Update, expired int) {
	replaced := map[int64]int64{}
	snapshots := v.Table.Snapshots()
	for _, s := range snapshots {
		if replaced[s.SnapshotID] = max(replaced[s.SnapshotID], s.TimestampMs); s.ParentSnapshotID != nil {
			replaced[*s.ParentSnapshotID] = max(replaced[*s.ParentSnapshotID], s.TimestampMs)
		}
	}
	previous := int64(0)
	for entry := range v.Table.SnapshotLogs() {
		replaced[previous], previous = max(replaced[previous], entry.TimestampMs), entry.SnapshotID
	}
	within := func(id int64, milliseconds int64) bool { return now.UnixMilli()-replaced[id] < milliseconds }
	kept := map[int64]bool{snapshotID(v.snapshot): true}
	for _, ref := range v.Table.Refs() {
		kept[ref.SnapshotID] = true
		if ref.SnapshotRefType == table.BranchRef {
			fewest := format.ValueOr(ref.MinSnapshotsToKeep, v.properties.GetInt("history.expire.min-snapshots-to-keep", 1))
			for i, s := range v.ancestry(v.Table.SnapshotByID(ref.SnapshotID)) {
				kept[s.SnapshotID] = kept[s.SnapshotID] || i < fewest || within(s.SnapshotID, format.ValueOr(ref.MaxSnapshotAgeMs, 0))
			}
		}
	}
	// The statistics in use are those of the nearest ancestor that has any.
	if file := v.statisticsFile(v.snapshot); file != nil {
		kept[file.SnapshotID] = true
	}
	var ids []int64
	for _, s := range snapshots {
		if !kept[s.SnapshotID] && !within(s.SnapshotID, c.retention(v).Milliseconds()) {
			ids = append(ids, s.SnapshotID)
		}
	}
	if len(ids) == 0 {
		return nil, 0
	}
	return []table.Update{table.NewRemoveSnapshotsUpdate(ids, false)}, len(ids)
}

// ownFiles lists the table's data and metadata folders.
func (v *version) ownFiles(ctx context.Context) (files []storage.Info, err error) {
	folders := []string{v.folder() + "/data", v.folder() + "/metadata"}
	if custom := v.dataFolder(); !storage.Within(custom, folders[0]) && !storage.Within(folders[0], custom) {
		folders = append(folders, custom)
	}
	for _, folder := range folders {
		if !v.holds(folder) {
			continue
		}
		more, err := v.Store.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// neededFiles returns the names of all the files that the table refers to. It leaves out their folders,
// so that no difference in how a location is spelled can make a live file look like an orphan.
func (v *version) neededFiles(ctx context.Context) (map[string]bool, error) {
	needed := map[string]bool{path.Base(v.Location): true, "version-hint.text": true}
	for entry := range v.Table.PreviousFiles() {
		needed[path.Base(entry.MetadataFile)] = true
	}
	for file := range v.Table.Statistics() {
		needed[path.Base(file.StatisticsPath)] = true
	}
	for file := range v.Table.PartitionStatistics() {
		needed[path.Base(file.StatisticsPath)] = true
	}
	read := map[string]bool{}
	for _, snapshot := range v.Table.Snapshots() {
		list, err := v.manifests.List(ctx, &snapshot)
		if err != nil {
			return nil, err
		}
		unread := slices.DeleteFunc(slices.Concat(list.Data, list.Deletes), func(m *manifest.Manifest) bool { return read[m.FilePath()] })
		files, err := v.manifests.Files(ctx, unread)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			needed[path.Base(f.Path)] = true
		}
		for _, location := range append(slices.Clip(list.Paths), snapshot.ManifestList) {
			needed[path.Base(location)], read[location] = true, true
		}
	}
	return needed, nil
}

// sharing says why files under a table's location might be another's, or returns "".
func (c *Catalog) sharing(ctx context.Context, v *version) (reason string, err error) {
	own := storage.Canonical(v.Store.Resolve(v.folder())) + "/"
	seen := false
	err = c.eachTable(ctx, func(name catalog.Name, entry *metastore.Entry, err error) error {
		if err != nil {
			if !pgerr.Is(err, pgerr.UndefinedFile) {
				reason = fmt.Sprintf("the location of table %s cannot be told: %v", name, err)
			}
			return ctx.Err()
		}
		other := c.version(entry)
		if !seen && !entry.ReadOnly && v.Location != "" && entry.Table.TableUUID() == v.Table.TableUUID() {
			seen = true
			return nil
		}
		for _, key := range append([]string{"", "write.metadata.path"}, dataPaths...) {
			location := other.properties[key]
			if key == "" {
				location = other.Store.Resolve(other.folder())
			}
			if location == "" {
				continue
			}
			if location = storage.Canonical(location) + "/"; strings.HasPrefix(location, own) || strings.HasPrefix(own, location) {
				reason = fmt.Sprintf("its location overlaps that of table %s", name)
			}
		}
		return nil
	})
	return reason, err
}

// purge removes the files of dropped relations. Any that stay behind cost only space.
func (c *Catalog) purge(ctx context.Context, dropped []*pending) {
	for _, p := range dropped {
		if p.now.View != nil {
			// A server keeps its views' files itself.
			if _, isRemote := c.metastore.(*metastore.Remote); !isRemote && p.old != nil && storage.Within(p.old.Location, p.old.View.Location()) {
				removeFiles(ctx, p.old.Store, []string{p.old.Location})
				storage.RemoveEmptyFolders(p.old.Store.Resolve(p.old.View.Location()))
			}
			continue
		}
		// With no Location, the table is not looked for among those of the catalog.
		v := c.version(&metastore.Entry{Table: p.now.Table, Store: p.now.Store})
		if v.properties.GetBool("gc.enabled", true) {
			c.holds.after(v.folder(), func() { c.purgeTable(ctx, v) })
		}
	}
}

func (c *Catalog) purgeTable(ctx context.Context, v *version) {
	if reason, err := c.sharing(ctx, v); reason != "" || err != nil {
		return
	}
	files, _ := v.ownFiles(ctx)
	locations := make([]string, len(files))
	for i, file := range files {
		locations[i] = file.Location
	}
	removeFiles(ctx, v.Store, locations)
	storage.RemoveEmptyFolders(v.Store.Resolve(v.folder()))
}
