package iceberg

import (
	"context"
	"fmt"
	"strconv"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// sampleBlob is a Parquet file inside the Puffin file. Some engines refuse metadata that lists a type
// of blob they do not know, so its offset and length stand in a property of the sketches instead.
const sampleBlob = "pggateway-sample-v1"

// The sample's own columns: each row's partition, and how many rows that partition has.
var (
	stratumName = parquet.Field{ID: 2147483001, Name: "_stratum", Type: types.Text, Required: true}
	stratumRows = parquet.Field{ID: 2147483002, Name: "_stratum_rows", Type: types.Int8, Required: true}
)

// blobPlace is where a blob lies in its file.
type blobPlace struct{ offset, length int64 }

// samplePlace returns nil if a statistics file has no sample.
func samplePlace(file *table.StatisticsFile) *blobPlace {
	for _, blob := range file.BlobMetadata {
		text, hasSample := blob.Properties[sampleBlob]
		if !hasSample {
			continue
		}
		var place blobPlace
		if _, err := fmt.Sscan(text, &place.offset, &place.length); err == nil {
			return &place
		}
	}
	return nil
}

func (t *snapshotTable) statisticsStamp(file *table.StatisticsFile) string {
	return manifest.Stamp(t.Store.Resolve(file.StatisticsPath), file.FileSizeInBytes, file.SnapshotID)
}

// sampledAs returns a primitive field as a sample holds it, which is as a data file does.
func sampledAs(field *parquet.Field) parquet.Field {
	return parquet.Field{
		ID: field.ID, ZeroID: field.ZeroID, Name: "f" + strconv.Itoa(field.ID), Type: field.StoredType(), Nanos: field.Nanos, Verbatim: true,
	}
}

// scanSample reads some fields of a file's sample.
func (t *snapshotTable) scanSample(
	ctx context.Context,
	file *table.StatisticsFile,
	fields []*parquet.Field,
	consume func(*vector.Batch) error,
) error {
	handle, err := t.sampleHandle(ctx, file)
	if err != nil {
		return err
	}
	return scan.ReadFields(ctx, handle, samplePlace(file).length, fields, consume)
}

// sampleHandle opens a file's sample. One of the usual size is fetched whole, as planning would wait for its footer and
// then for one column after another.
func (t *snapshotTable) sampleHandle(ctx context.Context, file *table.StatisticsFile) (storage.File, error) {
	const mostFetchedWhole = 8 << 20
	place, stamp := samplePlace(file), t.statisticsStamp(file)
	whole := storage.Range{Start: place.offset, End: place.offset + place.length}
	handle := t.manifests.Store.OpenFixed(ctx, file.StatisticsPath, whole.End, stamp)
	if place.length > mostFetchedWhole || len(handle.Lacking(whole)) == 0 {
		return handle.From(place.offset), nil
	}
	data, err := storage.Get(ctx, t.caches.Metadata, storage.Key{File: stamp, Kind: "sample file"}, func() ([]byte, int64, error) {
		data := make([]byte, place.length)
		return data, place.length, handle.ReadAt(ctx, data, place.offset)
	})
	return handle.Holding(storage.Extent{Range: whole, Data: data}).From(place.offset), err
}

// columnReader reads one column of a file's sample.
type columnReader func(ctx context.Context, file *table.StatisticsFile, field *parquet.Field) (*vector.Vector, error)

// openSample reads the strata of a file's sample. Each column is read when it is asked for.
func (t *snapshotTable) openSample(ctx context.Context, file *table.StatisticsFile, read columnReader) (*catalog.Sample, error) {
	strata, err := t.readStrata(ctx, file)
	column := func(ctx context.Context, fieldID int) *vector.Vector {
		field, _, _ := t.schema.Find(fieldID)
		if _, isSampled := t.statistics().Sketches[fieldID]; !isSampled || field == nil {
			return nil
		}
		values, err := read(ctx, file, field)
		if err != nil {
			return nil
		}
		return values
	}
	return &catalog.Sample{Strata: strata, Column: column}, err
}

func (t *snapshotTable) readStrata(ctx context.Context, file *table.StatisticsFile) ([]catalog.Stratum, error) {
	const bytesPerStratum = 96
	key := storage.Key{File: t.statisticsStamp(file), Kind: "strata"}
	return storage.Get(ctx, t.caches.Metadata, key, func() (strata []catalog.Stratum, size int64, err error) {
		next := 0
		err = t.scanSample(ctx, file, []*parquet.Field{&stratumName, &stratumRows}, func(b *vector.Batch) error {
			for row := range b.Len {
				if next == 0 || b.Columns[0].String(row) != strata[len(strata)-1].Partition {
					strata = append(strata, catalog.Stratum{Partition: b.Columns[0].Text(row), Rows: b.Columns[1].Ints[row], From: next})
				}
				next++
				strata[len(strata)-1].To = next
			}
			return nil
		})
		return strata, int64(1+len(strata)) * bytesPerStratum, err
	})
}

// storedSampleColumn is a columnReader of values as they are stored.
func (t *snapshotTable) storedSampleColumn(ctx context.Context, file *table.StatisticsFile, field *parquet.Field) (*vector.Vector, error) {
	rows, err := t.readSampled(ctx, file, sampledAs(field))
	return rows.Columns[0], err
}

// declaredSampleColumn is a columnReader of values as a query sees them.
func (t *snapshotTable) declaredSampleColumn(
	ctx context.Context,
	file *table.StatisticsFile,
	field *parquet.Field,
) (*vector.Vector, error) {
	key := storage.Key{File: t.statisticsStamp(file), Kind: "sample " + t.describeTypes(t.schema)}
	key.Part = [4]int32{int32(t.schema.Source.ID), int32(field.ID)}
	return storage.Get(ctx, t.caches.Metadata, key, func() (*vector.Vector, int64, error) {
		sampled := sampledAs(field)
		sampled.Verbatim = false // Nanoseconds are floored, as they are in a scan.
		rows, err := t.readSampled(ctx, file, sampled)
		return asDeclared(field, rows.Columns[0]), rows.Size(), err
	})
}

func (t *snapshotTable) readSampled(ctx context.Context, file *table.StatisticsFile, field parquet.Field) (*vector.Batch, error) {
	rows := vector.NewBatch([]types.Type{field.Type})
	err := t.scanSample(ctx, file, []*parquet.Field{&field}, func(b *vector.Batch) error {
		rows.Append(b, nil)
		return nil
	})
	return rows, err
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
	declared.Narrow()
	return declared
}

func (t *snapshotTable) encodeSample(ctx context.Context, sample *catalog.Sample, threads int) ([]byte, error) {
	fields := []parquet.Field{stratumName, stratumRows}
	rows := vector.NewBatch([]types.Type{types.Text, types.Int8})
	for _, stratum := range sample.Strata {
		part := vector.NewBatch([]types.Type{types.Text, types.Int8})
		part.Len = stratum.To - stratum.From
		part.Columns[0].Fill(types.Text, stratum.Partition, part.Len)
		part.Columns[1].Fill(types.Int8, stratum.Rows, part.Len)
		rows.Append(part, nil)
	}
	for i := range t.schema.Fields {
		if column := sample.Column(ctx, t.schema.Fields[i].ID); column != nil {
			fields = append(fields, sampledAs(&t.schema.Fields[i]))
			rows.Columns = append(rows.Columns, column)
		}
	}
	return encodeParquet(ctx, fields, rows, threads)
}
