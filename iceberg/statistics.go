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
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

const (
	thetaSketch = "apache-datasketches-theta-v1"
	// sampleBlob is a Parquet file inside the Puffin file. Some engines refuse metadata that lists a type
	// of blob they do not know, so its offset and length stand in a property of the sketches instead.
	sampleBlob = "pggateway-sample-v1"
)

// The sample's own columns: each row's partition, and how many rows that partition has.
var (
	stratumName = parquet.Field{ID: 2147483001, Name: "_stratum", Type: types.Text, Required: true}
	stratumRows = parquet.Field{ID: 2147483002, Name: "_stratum_rows", Type: types.Int8, Required: true}
)

// statisticsFile returns that of a snapshot or of its nearest ancestor that has one, or nil.
func (v *version) statisticsFile(snapshot *table.Snapshot) (nearest *table.StatisticsFile) {
	files := slices.Collect(v.Table.Statistics())
	if len(files) == 0 {
		return nil
	}
	ancestry := v.ancestry(snapshot)
	for _, s := range ancestry {
		if i := slices.IndexFunc(files, func(f table.StatisticsFile) bool { return f.SnapshotID == s.SnapshotID }); i >= 0 {
			return &files[i]
		}
	}
	// Expiry breaks the chain of parents. What is older than its end was most likely on it.
	var newest int64
	for i, file := range files {
		if s := v.Table.SnapshotByID(file.SnapshotID); s != nil && len(ancestry) > 0 && ancestry[len(ancestry)-1].ParentSnapshotID != nil &&
			newest <= s.TimestampMs && s.TimestampMs <= ancestry[len(ancestry)-1].TimestampMs {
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
		var offset, length int64
		if _, err := fmt.Sscan(blob.Properties[sampleBlob], &offset, &length); err == nil {
			statistics.Sample = func(ctx context.Context) (*catalog.Sample, error) {
				return t.readSample(ctx, file, offset, length)
			}
		}
	}
	return statistics
}

// sampledAs returns a primitive field as a sample holds it, which is as a data file does.
func sampledAs(field *parquet.Field) parquet.Field {
	return parquet.Field{
		ID: field.ID, ZeroID: field.ZeroID, Name: "f" + strconv.Itoa(field.ID), Type: field.StoredType(), Nanos: field.Nanos, Verbatim: true,
	}
}

// asDeclared converts a sample's column to its field's declared type, or returns nil if a value does not fit.
func asDeclared(field *parquet.Field, stored *vector.Vector) *vector.Vector {
	if field.Declared == nil {
		return stored
	}
	declared := vector.New(field.Type)
	declared.Reset(field.Type, stored.Len)
	for row := range stored.Len {
		value, err := field.FromStored(stored.Value(row))
		if err != nil {
			return nil
		}
		declared.Set(row, value)
	}
	return declared
}

func (t *snapshotTable) readSample(ctx context.Context, file *table.StatisticsFile, offset, length int64) (*catalog.Sample, error) {
	stamp := manifest.Stamp(t.Store.Resolve(file.StatisticsPath), file.FileSizeInBytes, file.SnapshotID)
	key := storage.Key{File: stamp, Kind: "sample " + t.describeTypes(t.schema), Part: [4]int32{int32(t.schema.Source.ID)}}
	return storage.Get(ctx, t.caches.Metadata, key, func() (*catalog.Sample, int64, error) {
		fields := []*parquet.Field{&stratumName, &stratumRows}
		columns := []types.Type{types.Text, types.Int8}
		for i := range t.schema.Fields {
			if _, sampled := t.statistics().Sketches[t.schema.Fields[i].ID]; sampled {
				field := sampledAs(&t.schema.Fields[i])
				field.Verbatim = false // Nanoseconds are floored, as they are in a scan.
				fields = append(fields, &field)
				columns = append(columns, field.Type)
			}
		}
		rows := vector.NewBatch(columns)
		handle := t.manifests.Store.OpenFixed(ctx, file.StatisticsPath, offset+length, stamp).From(offset)
		err := scan.ReadFields(ctx, handle, length, fields, func(b *vector.Batch) error {
			rows.Append(b, nil)
			return nil
		})
		sample := &catalog.Sample{Columns: map[int]*vector.Vector{}}
		for i, field := range fields[2:] {
			source, _, _ := t.schema.Find(field.ID)
			if column := asDeclared(source, rows.Columns[2+i]); column != nil {
				sample.Columns[field.ID] = column
			}
		}
		for row := range rows.Len {
			if name := rows.Columns[0].Text(row); row == 0 || name != sample.Strata[len(sample.Strata)-1].Partition {
				sample.Strata = append(sample.Strata, catalog.Stratum{Partition: name, Rows: rows.Columns[1].Ints[row], From: row})
			}
			sample.Strata[len(sample.Strata)-1].To = row + 1
		}
		return sample, rows.Size(), err
	})
}

func (t *snapshotTable) encodeSample(ctx context.Context, sample *catalog.Sample) ([]byte, error) {
	fields, rows := []parquet.Field{stratumName, stratumRows}, vector.NewBatch([]types.Type{types.Text, types.Int8})
	for _, stratum := range sample.Strata {
		for range stratum.To - stratum.From {
			rows.Columns[0].AppendValue(stratum.Partition)
			rows.Columns[1].AppendValue(stratum.Rows)
		}
		rows.Len = stratum.To
	}
	for i := range t.schema.Fields {
		if column := sample.Columns[t.schema.Fields[i].ID]; column != nil {
			fields = append(fields, sampledAs(&t.schema.Fields[i]))
			rows.Columns = append(rows.Columns, column)
		}
	}
	return encodeParquet(ctx, fields, rows)
}

func (t *snapshotTable) encodeStatistics(
	ctx context.Context,
	statistics *catalog.Statistics,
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
			data, err = t.encodeSample(ctx, sample)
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
	sketches, file, err := t.encodeStatistics(ctx, statistics)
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
		if d.Table.SnapshotByID(file.SnapshotID) == nil {
			return nil, nil
		}
		file.StatisticsPath = d.stage(fmt.Sprintf("%d-%s.stats", file.SnapshotID, format.NewFileID(t.UUID())), sketches)
		updates = append(updates, table.NewSetStatisticsUpdate(file))
		if partitions != nil {
			updates = append(updates, table.NewSetPartitionStatisticsUpdate(totals))
		}
		return updates, nil
	})
}
