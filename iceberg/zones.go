package iceberg

import (
	"context"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// zoneWalk is one call of Zones.
type zoneWalk struct {
	list    *manifest.List
	deletes *deleteIndex
	visit   func(*catalog.Zone) bool
	zone    catalog.Zone

	summaries []prune.Tree
	entered   []*manifest.Manifest
	entries   *manifest.Entries
	metrics   []*manifest.Metrics
}

// Zones implements catalog.Zoned. It reads all the manifests that it enters at once.
func (t *snapshotTable) Zones(ctx context.Context, columns []catalog.ScanColumn, visit func(*catalog.Zone) bool) (err error) {
	w := newZoneWalk(len(columns), visit)
	if w.list, err = t.list(ctx); err != nil || len(w.list.Data) == 0 {
		return err
	}
	if w.deletes, err = t.deleteIndex(ctx, w.list); err != nil {
		return err
	}
	for i, column := range columns {
		if err := t.schema.Unreadable[column.Index]; err != nil {
			return err
		}
		if w.summaries[i], err = t.manifests.Summaries(ctx, w.list, t.subject(column)); err != nil {
			return err
		}
	}
	w.visitManifests(prune.Root(len(w.list.Data)))
	all, err := t.manifests.ReadAll(ctx, w.entered)
	if err != nil {
		return err
	}
	return w.visitEntries(ctx, t, columns, all)
}

func newZoneWalk(columns int, visit func(*catalog.Zone) bool) *zoneWalk {
	return &zoneWalk{visit: visit, zone: catalog.Zone{Bounds: make(prune.Zone, columns)},
		summaries: make([]prune.Tree, columns), metrics: make([]*manifest.Metrics, columns)}
}

func (w *zoneWalk) visitEntries(ctx context.Context, t *snapshotTable, columns []catalog.ScanColumn, all []*manifest.Entries) (err error) {
	w.zone.Sizes = make([]catalog.ColumnSize, len(columns))
	for _, w.entries = range all {
		if len(w.entries.Files) == 0 {
			continue
		}
		for i, column := range columns {
			if w.metrics[i], err = t.manifests.Metrics(ctx, w.entries, t.subject(column)); err != nil {
				return err
			}
		}
		w.visitFiles(prune.Root(len(w.entries.Files)))
	}
	return ctx.Err()
}

func (w *zoneWalk) visitManifests(run prune.Run) {
	zone := &w.zone
	files, rows := w.list.Totals(run.From, run.To)
	zone.Kind = catalog.Manifests
	zone.Files = int(files)
	zone.Rows = rows
	if run.IsLeaf() {
		zone.Kind = catalog.Manifest
	}
	zone.Deleted = w.deletedAmong(rows)
	for i, tree := range w.summaries {
		if tree != nil {
			zone.Bounds[i] = tree.At(run)
		}
	}
	switch {
	case !w.visit(zone):
	case run.IsLeaf():
		w.entered = append(w.entered, w.list.Data[run.From])
	default:
		for child := range run.Children {
			w.visitManifests(child)
		}
	}
}

// deletedAmong takes deletes to be spread evenly over the table.
func (w *zoneWalk) deletedAmong(rows int64) float64 {
	if w.deletes == nil {
		return 0
	}
	_, all := w.list.Totals(0, len(w.list.Data))
	return max(float64(rows)*min(float64(w.deletes.rows)/float64(max(all, 1)), 1), almostNone)
}

// almostNone is the estimate for a zone that may have deleted rows but is not known to. It is above 0 so that no
// count is taken as exact.
const almostNone = 1e-9

func (w *zoneWalk) visitFiles(run prune.Run) {
	zone := &w.zone
	zone.Kind = catalog.Files
	zone.Files = run.To - run.From
	zone.Rows = w.entries.Rows(run.From, run.To)
	zone.Partition = ""
	zone.Deleted = w.deletedAmong(zone.Rows)
	if run.IsLeaf() {
		f := w.entries.Files[run.From]
		zone.Kind = catalog.File
		zone.Path = f.Path
		zone.Partition = f.PartitionKey
		deletes := w.deletes.find(f)
		zone.DeleteFiles = deletes.appendNames(zone.DeleteFiles[:0], (*manifest.File).Identity)
		switch {
		case len(zone.DeleteFiles) == 0:
			zone.Deleted = 0
		case len(zone.DeleteFiles) == 1 && len(deletes.positions) == 1 && referencedFile(deletes.positions[0]) != "":
			zone.Deleted = max(float64(deletes.positions[0].Rows), almostNone)
		}
	}
	for i, metrics := range w.metrics {
		zone.Bounds[i] = metrics.At(run)
		zone.Sizes[i].Bytes, zone.Sizes[i].Nulls = metrics.Totals(run)
	}
	if w.visit(zone) && !run.IsLeaf() {
		for child := range run.Children {
			w.visitFiles(child)
		}
	}
}
