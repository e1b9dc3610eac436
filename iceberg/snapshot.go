package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// snapshotWriter makes one snapshot of a draft.
type snapshotWriter struct {
	*draft
	*rowChange
	id   int64
	name string
	// written are the new snapshot's manifests.
	written []iceberg.ManifestFile
	// encoded counts those that are not carried over. Readers guess that the first has the number 0.
	encoded int
	// gone is the files that were found and removed.
	gone []*manifest.File
}

func newSnapshotID() int64 { return rand.Int64N(1<<63-1) + 1 }

func newSnapshotWriter(d *draft, c *rowChange) *snapshotWriter {
	w := &snapshotWriter{draft: d, rowChange: c, id: c.shownID, name: format.NewFileID(d.UUID())}
	if c.shownID == 0 || c.shownAfter != snapshotID(d.snapshot) {
		w.id = newSnapshotID()
	}
	return w
}

// step writes the change as one snapshot on the draft. A commit calls it again after a conflict.
func (c *rowChange) step(ctx context.Context, d *draft) ([]table.Update, error) {
	d, err := d.onBranch(c.name, c.branch)
	if err != nil {
		return nil, err
	}
	valid, err := c.validated(ctx, d)
	if err != nil {
		return nil, err
	}
	if d.Table.Version() >= 3 {
		if err := d.stageDeletionVectors(ctx, valid); err != nil {
			return nil, err
		}
	}
	list, err := d.manifests.List(ctx, d.snapshot)
	if err != nil {
		return nil, err
	}
	w := newSnapshotWriter(d, valid)
	if err := w.carryOver(ctx, list); err != nil {
		return nil, err
	}
	return w.finish()
}

const (
	// A manifest holds at most maxManifestFiles, so that a scan can pass over most of a large table's.
	maxManifestFiles = 512
	// Those with fewer than smallManifestFiles are merged once there are many.
	smallManifestFiles = 64
)

func (v *version) isSmall(m *manifest.Manifest) bool {
	files, _ := m.Live()
	return files < min(smallManifestFiles, int64(v.filesPerManifest(nil)/2))
}

func (v *version) countSmall(manifests []*manifest.Manifest) (small int) {
	for _, m := range manifests {
		if v.isSmall(m) {
			small++
		}
	}
	return small
}

// carryOver lists the manifests that stay as they are, and writes the others and those of the new files.
func (w *snapshotWriter) carryOver(ctx context.Context, list *manifest.List) (err error) {
	old := slices.Concat(list.Data, list.Deletes)
	merging := w.countSmall(old) >= w.properties.GetInt("commit.manifest.min-count-to-merge", 100) &&
		w.properties.GetBool("commit.manifest-merge.enabled", true)
	if len(w.removed) > 0 || w.replace || w.reorganize {
		if _, err := w.manifests.ReadAll(ctx, old); err != nil {
			return err
		}
	}
	var changes []manifest.Change
	for _, m := range old {
		rewrite := w.replace || w.reorganize || merging && w.isSmall(m)
		var entries *manifest.Entries
		if rewrite || len(w.removed) > 0 {
			if entries, err = w.manifests.Read(ctx, m); err != nil {
				return err
			}
			rewrite = rewrite || slices.ContainsFunc(entries.Files, w.removes)
		}
		if !rewrite {
			w.written = append(w.written, m.ManifestFile)
			continue
		}
		for _, f := range entries.Files {
			status := iceberg.EntryStatusEXISTING
			if w.removes(f) {
				status = iceberg.EntryStatusDELETED
				w.gone = append(w.gone, f)
			}
			changes = append(changes, manifest.Change{File: f, Status: status})
		}
	}
	if !w.reorganize {
		err = w.writeManifests(changes)
		changes = nil
		if err != nil {
			return err
		}
	}
	for _, f := range w.added {
		changes = append(changes, manifest.Change{File: f, Status: iceberg.EntryStatusADDED})
	}
	return w.writeManifests(changes)
}

// removes reports whether the change removes a file. Removing a data file also removes the delete files that name no
// other.
func (c *rowChange) removes(f *manifest.File) bool {
	return c.replace || c.removed[f.Identity()] || c.removed[referencedFile(f)]
}

// filesPerManifest returns how many entries fill a manifest of the table's target size, if all are about as large as
// that of f.
func (v *version) filesPerManifest(f *manifest.File) int {
	const entryBytes, columnBytes = 48, 12
	columns := len(v.schema.Fields)
	if f != nil {
		columns = len(f.Columns)
	}
	return min(max(v.properties.GetInt("commit.manifest.target-size-bytes", 8<<20)/(entryBytes+columnBytes*columns), 1), maxManifestFiles)
}

// writeManifests writes files in the order of their partitions. Those that are removed go apart, in
// manifests that the next snapshot drops.
func (w *snapshotWriter) writeManifests(changes []manifest.Change) error {
	kind := func(c manifest.Change) (kind int) {
		if c.Content != iceberg.EntryContentData {
			kind = 1
		}
		if c.Status == iceberg.EntryStatusDELETED {
			kind += 2
		}
		return kind
	}
	slices.SortStableFunc(changes, func(a, b manifest.Change) int {
		return cmp.Or(kind(a)-kind(b), manifest.ComparePartitions(a.File, b.File))
	})
	for len(changes) > 0 {
		first := changes[0]
		n := slices.IndexFunc(changes, func(c manifest.Change) bool { return kind(c) != kind(first) || c.SpecID != first.SpecID })
		if n < 0 {
			n = len(changes)
		}
		spec := w.manifests.Specs[first.SpecID]
		for chunk := range slices.Chunk(changes[:n], w.filesPerManifest(first.File)) {
			name := fmt.Sprintf("%s-m%d.avro", w.name, w.encoded)
			w.encoded++
			data, m, err := manifest.Encode(manifest.Target{Version: w.Table.Version(), SnapshotID: w.id, Schema: w.schemaFor(spec).Source,
				Spec: spec, Location: w.metadataLocation(name)}, chunk)
			if err != nil {
				return fmt.Errorf("could not write a manifest: %w", err)
			}
			w.stage(name, data)
			w.written = append(w.written, m.ManifestFile)
		}
		changes = changes[n:]
	}
	return nil
}

func (w *snapshotWriter) listName() string { return fmt.Sprintf("snap-%d-1-%s.avro", w.id, w.name) }

// describe returns the snapshot. It has given no rows their ids yet.
func (w *snapshotWriter) describe() *table.Snapshot {
	m := w.Table
	s := &table.Snapshot{
		SnapshotID:   w.id,
		TimestampMs:  max(time.Now().UnixMilli(), m.LastUpdatedMillis()),
		SchemaID:     new(w.schema.Source.ID),
		ManifestList: w.metadataLocation(w.listName()),
		Summary:      &table.Summary{Operation: w.operation, Properties: w.summarize()},
	}
	if w.snapshot != nil {
		s.ParentSnapshotID = new(w.snapshot.SnapshotID)
	}
	if m.Version() >= 2 {
		s.SequenceNumber = m.LastSequenceNumber() + 1
	}
	if m.Version() >= 3 {
		s.FirstRowID = new(m.NextRowID())
		s.AddedRows = new(int64(0))
	}
	return s
}

// finish stages the manifest list, and returns the updates that make the snapshot current.
func (w *snapshotWriter) finish() ([]table.Update, error) {
	m := w.Table
	s := w.describe()
	var (
		out  bytes.Buffer
		list *iceberg.ManifestListWriter
		err  error
	)
	switch m.Version() {
	case 1:
		list, err = iceberg.NewManifestListWriterV1(&out, w.id, s.ParentSnapshotID)
	case 2:
		list, err = iceberg.NewManifestListWriterV2(&out, w.id, s.SequenceNumber, s.ParentSnapshotID)
	default:
		list, err = iceberg.NewManifestListWriterV3(&out, w.id, s.SequenceNumber, m.NextRowID(), s.ParentSnapshotID)
	}
	if err == nil {
		err = errors.Join(list.AddManifests(w.written), list.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("could not write a manifest list: %w", err)
	}
	if s.FirstRowID != nil {
		s.AddedRows = new(*list.NextRowID() - *s.FirstRowID)
	}
	w.stage(w.listName(), out.Bytes())
	return w.updates(s), nil
}

func (w *snapshotWriter) updates(s *table.Snapshot) []table.Update {
	return []table.Update{table.NewAddSnapshotUpdate(s), w.setRef(w.draft.branch, table.BranchRef, w.id)}
}

// The counts of a snapshot's summary that are read back.
const (
	totalRecords   = "total-records"
	addedRecords   = "added-records"
	totalDataFiles = "total-data-files"
	totalBytes     = "total-files-size"
)

// summarize counts what was added and removed, and carries on those totals that the parent has.
func (w *snapshotWriter) summarize() iceberg.Properties {
	tally := func(files []*manifest.File) map[string]int64 {
		counts := map[string]int64{}
		for _, f := range files {
			counts["files-size"] += f.Size
			if f.Content == iceberg.EntryContentData {
				counts["data-files"], counts["records"] = counts["data-files"]+1, counts["records"]+f.Rows
			} else {
				counts["delete-files"]++
				if f.Content == iceberg.EntryContentPosDeletes {
					counts["position-deletes"] += f.Rows
				} else {
					counts["equality-deletes"] += f.Rows
				}
			}
		}
		return counts
	}
	added := tally(w.added)
	removed := tally(w.gone)
	_, parent := summaryOf(w.snapshot)
	summary := iceberg.Properties{"engine-name": "pggateway"}
	for what, verb := range map[string]string{"data-files": "deleted", "records": "deleted", "files-size": "removed",
		"delete-files": "removed", "position-deletes": "removed", "equality-deletes": "removed"} {
		if added[what] > 0 {
			summary["added-"+what] = strconv.FormatInt(added[what], 10)
		}
		if removed[what] > 0 {
			summary[verb+"-"+what] = strconv.FormatInt(removed[what], 10)
		}
		key := "total-" + what
		if w.snapshot == nil || w.replace {
			summary[key] = strconv.FormatInt(added[what], 10)
		} else if _, known := parent[key]; known {
			summary[key] = strconv.FormatInt(max(total(parent, key)+added[what]-removed[what], 0), 10)
		}
	}
	// A compaction leaves the rows as they were, and so what we recorded of them.
	for key, value := range parent {
		if w.operation == table.OpReplace && strings.HasPrefix(key, catalog.OwnPrefix) && key != exclusiveKey {
			summary[key] = value
		}
	}
	if w.exclusive {
		summary[exclusiveKey] = formatMark + "true"
	}
	maps.Copy(summary, w.summary)
	return summary
}
