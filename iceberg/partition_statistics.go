package iceberg

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// partitionTotals sums one partition's files. rows and files are by the files' content.
type partitionTotals struct {
	first       *manifest.File
	rows, files [3]int64
	bytes       int64
	vectors     int64
}

// partitions returns the snapshot's, in order.
func (t *snapshotTable) partitions(ctx context.Context) ([]*partitionTotals, error) {
	files, err := t.allFiles(ctx)
	byKey := map[string]*partitionTotals{}
	for _, f := range files {
		p := byKey[f.PartitionKey]
		if p == nil {
			p = &partitionTotals{first: f}
			byKey[f.PartitionKey] = p
		}
		p.rows[f.Content] += f.Rows
		if f.Format == iceberg.PuffinFile {
			p.vectors++
		} else {
			p.files[f.Content]++
			if f.Content == iceberg.EntryContentData {
				p.bytes += f.Size
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *partitionTotals) int { return manifest.ComparePartitions(a.first, b.first) }), err
}

// unifiedPartition returns a struct of the fields of all the table's specs, in the order of their ids.
func (v *version) unifiedPartition() parquet.Field {
	byID := map[int]parquet.Field{}
	for _, id := range slices.Sorted(maps.Keys(v.manifests.Specs)) {
		for _, field := range v.manifests.Specs[id].Fields() {
			column, path := v.findField(field.SourceID())
			if _, known := byID[field.FieldID]; column == nil || known && field.Transform.String() == format.Void {
				continue
			}
			if transform := format.NewTransform(field.Transform, format.Member(column, path)); transform.Known() {
				result := transform.Result()
				byID[field.FieldID] = parquet.Field{
					ID: field.FieldID, Name: field.Name, Type: result.StoredType(), Nanos: result.Nanos, Length: result.Length,
				}
			}
		}
	}
	unified := parquet.Field{ID: 1, Name: "partition", Required: true}
	var members []types.Field
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		unified.Children = append(unified.Children, byID[id])
		members = append(members, types.Field{Name: byID[id].Name, Type: byID[id].Type})
	}
	unified.Type = types.RecordOf(members)
	return unified
}

func (v *version) partitionRow(f *manifest.File, unified *parquet.Field) types.Row {
	row := make(types.Row, len(unified.Children))
	for i, field := range v.manifests.Specs[f.SpecID].Fields() {
		if at := slices.IndexFunc(unified.Children, func(c parquet.Field) bool { return c.ID == field.FieldID }); at >= 0 {
			row[at] = format.AsRead(&unified.Children[at], f.Partition[i])
		}
	}
	return row
}

var (
	specIDField      = parquet.Field{ID: 2, Name: "spec_id", Type: types.Int4, Required: true}
	recordCountField = parquet.Field{ID: 3, Name: "data_record_count", Type: types.Int8, Required: true}
)

// partitionZones returns catalog.Statistics.Partitions.
func (t *snapshotTable) partitionZones() func(context.Context, []catalog.ScanColumn, func(*catalog.Zone) bool) error {
	for file := range t.Table.PartitionStatistics() {
		if file.SnapshotID != snapshotID(t.snapshot) || t.appended != nil || t.info.Summary["total-delete-files"] != "0" ||
			!strings.HasSuffix(file.StatisticsPath, ".parquet") {
			continue
		}
		return func(ctx context.Context, columns []catalog.ScanColumn, visit func(*catalog.Zone) bool) error {
			all, err := t.readPartitionStatistics(ctx, file)
			if err != nil {
				return err
			}
			return newZoneWalk(len(columns), visit).visitEntries(ctx, t, columns, all)
		}
	}
	return nil
}

// readPartitionStatistics returns, for each spec, its partitions as if each were one file.
func (t *snapshotTable) readPartitionStatistics(ctx context.Context, file table.PartitionStatisticsFile) ([]*manifest.Entries, error) {
	stamp := manifest.Stamp(t.Store.Resolve(file.StatisticsPath), file.FileSizeInBytes, file.SnapshotID)
	key := storage.Key{File: stamp, Kind: "partitions"}
	return storage.Get(ctx, t.caches.Metadata, key, func() (all []*manifest.Entries, size int64, err error) {
		unified := t.unifiedPartition().AsVerbatim()
		bySpec := map[int][]*manifest.File{}
		err = scan.ReadFields(
			ctx,
			t.manifests.Store.OpenFixed(ctx, file.StatisticsPath, file.FileSizeInBytes, stamp),
			file.FileSizeInBytes,
			[]*parquet.Field{&unified, &specIDField, &recordCountField},
			func(b *vector.Batch) error {
				for row := range b.Len {
					spec := t.manifests.Specs[int(b.Columns[1].Ints[row])]
					f := &manifest.File{Rows: b.Columns[2].Ints[row]}
					members, _ := b.Columns[0].Value(row).(types.Row)
					if spec == nil || members == nil {
						return parquet.Corrupt(t.Store.Resolve(file.StatisticsPath), errors.New("a partition is not one of the table's"))
					}
					values := make([]any, spec.NumFields())
					for i, field := range spec.Fields() {
						if at := slices.IndexFunc(unified.Children, func(c parquet.Field) bool { return c.ID == field.FieldID }); at >= 0 {
							values[i] = members[at]
						}
					}
					f.SetPartition(spec.ID(), values)
					bySpec[spec.ID()] = append(bySpec[spec.ID()], f)
				}
				return nil
			},
		)
		for id, files := range bySpec {
			entries, bytes := manifest.NewEntries(storage.Key{File: stamp, Part: [4]int32{int32(id)}}, files)
			all = append(all, entries)
			size = size + bytes
		}
		return all, size, err
	})
}

// encodePartitionStatistics returns the specification's partition statistics file, or nil for a table
// that has no partition.
func (t *snapshotTable) encodePartitionStatistics(ctx context.Context) ([]byte, error) {
	unified := t.unifiedPartition().AsVerbatim()
	partitions, err := t.partitions(ctx)
	if err != nil || len(unified.Children) == 0 || len(partitions) == 0 {
		return nil, err
	}
	hasVectors := t.Table.Version() >= 3
	fields := []parquet.Field{
		unified,
		specIDField,
		recordCountField,
		{ID: 4, Name: "data_file_count", Type: types.Int4, Required: true},
		{ID: 5, Name: "total_data_file_size_in_bytes", Type: types.Int8, Required: true},
		{ID: 6, Name: "position_delete_record_count", Type: types.Int8, Required: hasVectors},
		{ID: 7, Name: "position_delete_file_count", Type: types.Int4, Required: hasVectors},
		{ID: 8, Name: "equality_delete_record_count", Type: types.Int8, Required: hasVectors},
		{ID: 9, Name: "equality_delete_file_count", Type: types.Int4, Required: hasVectors},
		{ID: 10, Name: "total_record_count", Type: types.Int8},
		{ID: 11, Name: "last_updated_at", Type: types.Int8},
		{ID: 12, Name: "last_updated_snapshot_id", Type: types.Int8},
	}
	if hasVectors {
		fields = append(fields, parquet.Field{ID: 13, Name: "dv_count", Type: types.Int4, Required: true})
	}
	rows := make([][]any, len(partitions))
	for i, p := range partitions {
		rows[i] = []any{t.partitionRow(p.first, &unified), int64(p.first.SpecID), p.rows[0], p.files[0], p.bytes,
			p.rows[1], p.files[1], p.rows[2], p.files[2], nil, nil, nil, p.vectors}
	}
	// The specification orders rows by the unified struct, whichever spec each is of.
	slices.SortStableFunc(rows, func(a, b []any) int {
		return manifest.ComparePartitions(&manifest.File{Partition: a[0].(types.Row)}, &manifest.File{Partition: b[0].(types.Row)})
	})
	batch := &vector.Batch{Len: len(rows)}
	for i, field := range fields {
		batch.Columns = append(batch.Columns, vector.New(field.Type))
		for _, row := range rows {
			batch.Columns[i].AppendValue(row[i])
		}
	}
	return encodeParquet(ctx, fields, batch, 1)
}

// encodeParquet returns a small file of one row group, encoding up to so many columns at once.
func encodeParquet(ctx context.Context, fields []parquet.Field, batch *vector.Batch, threads int) ([]byte, error) {
	var out bytes.Buffer
	w, err := parquet.NewWriter(
		&out,
		fields,
		parquet.WriterOptions{Codec: "zstd", PageRows: 1 << 15, PageBytes: 1 << 20, DictionaryBytes: 1 << 20},
	)
	if err == nil {
		err = w.Append(ctx, batch, threads)
	}
	if err == nil {
		_, _, err = w.Finish(ctx)
	}
	return out.Bytes(), err
}
