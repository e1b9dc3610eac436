package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const (
	thetaSketch = "apache-datasketches-theta-v1"
	// schemaProperty, on the first sketch, has the id of the schema that the table was read with.
	schemaProperty = "pggateway-schema-v1"
	// searchedAncestors bounds the search for statistics, so that it takes no longer as a table's history grows.
	searchedAncestors = 32
)

// statisticsFile returns that of a snapshot or of its nearest ancestor that has one, or nil.
func (v *version) statisticsFile(snapshot *table.Snapshot) (nearest *table.StatisticsFile) {
	files := slices.Collect(v.Table.Statistics())
	if len(files) == 0 || snapshot == nil {
		return nil
	}
	for range searchedAncestors {
		if i := slices.IndexFunc(files, func(f table.StatisticsFile) bool { return f.SnapshotID == snapshot.SnapshotID }); i >= 0 {
			return &files[i]
		}
		if snapshot.ParentSnapshotID == nil {
			return nil
		}
		parent := v.Table.SnapshotByID(*snapshot.ParentSnapshotID)
		if parent == nil {
			break
		}
		snapshot = parent
	}
	// The search has ended, or expiry has broken the chain of parents. What is older was most likely on that.
	var newest int64
	for i, file := range files {
		if s := v.Table.SnapshotByID(file.SnapshotID); s != nil && newest <= s.TimestampMs && s.TimestampMs <= snapshot.TimestampMs {
			nearest, newest = &files[i], s.TimestampMs
		}
	}
	return nearest
}

func (t *snapshotTable) Statistics(context.Context) (*catalog.Statistics, error) {
	return t.statistics(), nil
}

func (t *snapshotTable) findStatistics() *catalog.Statistics {
	file := t.statisticsFile(t.snapshot)
	partitions := t.partitionZones()
	if file == nil && partitions == nil {
		return nil
	}
	if file == nil {
		return &catalog.Statistics{Partitions: partitions}
	}
	_, summary := summaryOf(t.Table.SnapshotByID(file.SnapshotID))
	statistics := &catalog.Statistics{Rows: total(summary, totalRecords), Sketches: map[int]catalog.Sketch{}, Partitions: partitions}
	for _, blob := range file.BlobMetadata {
		if distinct, err := strconv.ParseInt(blob.Properties["ndv"], 10, 64); err == nil && blob.Type == thetaSketch && len(blob.Fields) == 1 {
			statistics.Sketches[int(blob.Fields[0])] = catalog.Sketch{Distinct: distinct}
		}
	}
	if samplePlace(file) != nil {
		statistics.Sample = func(ctx context.Context) (*catalog.Sample, error) {
			return t.openSample(ctx, file, t.declaredSampleColumn)
		}
	}
	return statistics
}

// readSketches returns the encoded sketches of a file that we wrote.
func (t *snapshotTable) readSketches(ctx context.Context, file *table.StatisticsFile) (map[int]catalog.Sketch, error) {
	data, err := t.Store.ReadFile(ctx, file.StatisticsPath)
	if err != nil {
		return nil, err
	}
	reader, err := puffin.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	sketches := map[int]catalog.Sketch{}
	for i, described := range reader.Blobs() {
		if described.Type != thetaSketch || len(described.Fields) != 1 {
			continue
		}
		blob, err := reader.ReadBlob(i)
		if err != nil {
			return nil, err
		}
		sketches[int(described.Fields[0])] = catalog.Sketch{Encoded: blob.Data}
	}
	return sketches, nil
}

// isOwnStatistics reports whether we wrote a file. Those of earlier releases are known by their sample alone.
func isOwnStatistics(file *table.StatisticsFile) bool {
	return samplePlace(file) != nil || len(file.BlobMetadata) > 0 && file.BlobMetadata[0].Properties[schemaProperty] != ""
}

// supersededBy returns the updates that drop our statistics of the snapshots before one, unless a tag or a branch is at them.
// Each would make every later metadata file longer.
func (v *version) supersededBy(snapshot *table.Snapshot) (updates []table.Update) {
	isKept := map[int64]bool{snapshot.SnapshotID: true}
	for name, ref := range v.Table.Refs() {
		if file := v.statisticsFile(v.Table.SnapshotByID(ref.SnapshotID)); file != nil && name != table.MainBranch {
			isKept[file.SnapshotID] = true
		}
	}
	for file := range v.Table.Statistics() {
		s := v.Table.SnapshotByID(file.SnapshotID)
		if s == nil || isKept[s.SnapshotID] || s.TimestampMs > snapshot.TimestampMs || !isOwnStatistics(&file) {
			continue
		}
		updates = append(updates, table.NewRemoveStatisticsUpdate(s.SnapshotID))
		for totals := range v.Table.PartitionStatistics() {
			if totals.SnapshotID == s.SnapshotID {
				updates = append(updates, table.NewRemovePartitionStatisticsUpdate(s.SnapshotID))
			}
		}
	}
	return updates
}

func (t *snapshotTable) encodeStatistics(
	ctx context.Context,
	statistics *catalog.Statistics,
	threads int,
) (data []byte, file table.StatisticsFile, err error) {
	var out bytes.Buffer
	w, err := puffin.NewWriter(&out)
	if err != nil {
		return nil, file, err
	}
	ids := slices.Sorted(maps.Keys(statistics.Sketches))
	s := t.snapshot
	input := puffin.BlobMetadataInput{Type: sampleBlob, SnapshotID: s.SnapshotID, SequenceNumber: s.SequenceNumber}
	for _, id := range ids {
		input.Fields = append(input.Fields, int32(id))
	}
	var place string
	if statistics.Sample != nil {
		sample, err := statistics.Sample(ctx)
		if err == nil {
			data, err = t.encodeSample(ctx, sample, threads)
		}
		if err != nil {
			return nil, file, err
		}
		blob, err := w.AddBlob(input, data)
		if err != nil {
			return nil, file, err
		}
		place = fmt.Sprint(blob.Offset, blob.Length)
	}
	for _, id := range ids {
		sketch := statistics.Sketches[id]
		input.Type = thetaSketch
		input.Fields = []int32{int32(id)}
		input.Properties = map[string]string{"ndv": strconv.FormatInt(sketch.Distinct, 10)}
		if id == ids[0] {
			input.Properties[schemaProperty] = strconv.Itoa(t.schema.Source.ID)
		}
		if place != "" {
			input.Properties[sampleBlob] = place
			place = ""
		}
		if _, err := w.AddBlob(input, sketch.Encoded); err != nil {
			return nil, file, err
		}
		file.BlobMetadata = append(
			file.BlobMetadata,
			table.BlobMetadata{Type: thetaSketch, SnapshotID: s.SnapshotID, SequenceNumber: s.SequenceNumber,
				Fields: input.Fields, Properties: input.Properties},
		)
	}
	blobs := out.Len()
	err = errors.Join(w.SetCreatedBy("pggateway"), w.Finish())
	file.SnapshotID = s.SnapshotID
	file.FileSizeInBytes = int64(out.Len())
	file.FileFooterSizeInBytes = int64(out.Len() - blobs)
	return out.Bytes(), file, err
}

func (x *transaction) SetStatistics(ctx context.Context, stored catalog.Stored, statistics *catalog.Statistics) error {
	t := stored.(*snapshotTable)
	_, v, err := x.editTable(ctx, plain(t.name))
	if err != nil || t.snapshot == nil || len(statistics.Sketches) == 0 {
		return err
	}
	// If the table was a preview, its rows now lie in other files.
	if snapshotID(v.snapshot) == t.snapshot.SnapshotID {
		t = v.table(t.name)
	}
	// The sample holds rows of the table.
	if err := t.requirePlainFiles(); err != nil {
		return err
	}
	sketches, file, err := t.encodeStatistics(ctx, statistics, max(x.ledger.resources.Threads, 1))
	if err != nil {
		return err
	}
	partitions, err := t.encodePartitionStatistics(ctx)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d-%s", file.SnapshotID, format.NewFileID(t.UUID()))
	totals := table.PartitionStatisticsFile{SnapshotID: file.SnapshotID, FileSizeInBytes: int64(len(partitions)),
		StatisticsPath: t.metadataLocation("partition-stats-" + name + ".parquet")}
	if partitions != nil {
		// Some stores take no Parquet file in a metadata folder, and the sketches are useful without it.
		if err := t.Store.WriteFile(ctx, totals.StatisticsPath, partitions); pgerr.Is(err, pgerr.InsufficientPrivilege) {
			partitions = nil
		} else if err != nil {
			return err
		} else {
			x.keep(t.Entry, totals.StatisticsPath)
		}
	}
	return x.change(ctx, plain(t.name), func(_ context.Context, d *draft) (updates []table.Update, _ error) {
		// A snapshot of this transaction's own has another id once its commit is made again.
		snapshot := d.Table.SnapshotByID(file.SnapshotID)
		if snapshot == nil {
			return nil, nil
		}
		file.StatisticsPath = d.stage(fmt.Sprintf("%d-%s.stats", file.SnapshotID, format.NewFileID(t.UUID())), sketches)
		updates = append(d.supersededBy(snapshot), table.NewSetStatisticsUpdate(file))
		if partitions != nil {
			updates = append(updates, table.NewSetPartitionStatisticsUpdate(totals))
		}
		return updates, nil
	})
}
