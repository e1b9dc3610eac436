package iceberg

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// compress returns a set of positions in a form whose size follows their number, and not the last of them.
func compress(positions *bitset.BitSet) *roaring64.Bitmap {
	compressed := roaring64.New()
	for position := range positions.EachSet() {
		compressed.Add(uint64(position))
	}
	return compressed
}

// positionsWith returns the rows that an edit deletes, and those of some of its file's earlier delete files.
func (v *version) positionsWith(ctx context.Context, edit fileEdit, earlier []*manifest.File) (*roaring64.Bitmap, error) {
	before, err := v.deletedPositions(ctx, edit.file, earlier)
	if err != nil {
		return nil, err
	}
	all := compress(before)
	all.Or(edit.gone)
	return all, nil
}

// mergedDeletes returns the earlier files of positions that an edit's own takes the place of. Those are the small ones
// that name no other data file, so that many small commits leave few files, and none has much to copy.
func (e fileEdit) mergedDeletes() []*manifest.File {
	const mostRows = 4096
	return slices.DeleteFunc(slices.Clone(e.deletes), func(d *manifest.File) bool { return referencedFile(d) == "" || d.Rows > mostRows })
}

// writePositionDeletes stores a delete file for the rows that an edit deletes, and for those of its mergedDeletes.
func (v *version) writePositionDeletes(ctx context.Context, edit fileEdit, resources catalog.Resources) (*manifest.File, error) {
	f := edit.file
	gone, err := v.positionsWith(ctx, edit, edit.mergedDeletes())
	if err != nil {
		return nil, err
	}
	options, err := writer.ParseOptions(
		map[string]string{"write.metadata.metrics.default": "full", "write.target-file-size-bytes": strconv.Itoa(math.MaxInt)},
		v.schema,
	)
	if err != nil {
		return nil, err
	}
	w := writer.New(
		ctx,
		writer.Table{
			UUID:    v.UUID(),
			Store:   v.Store,
			Folder:  v.dataFolder(),
			Fields:  []parquet.Field{deletedPath, deletedPosition},
			Options: options,
		},
		resources,
	)
	defer w.Close()
	b := vector.NewBatch([]types.Type{types.Text, types.Int8})
	positions := make([]uint64, vector.DefaultBatchSize)
	remaining := gone.ManyIterator()
	for b.Len = remaining.NextMany(positions); b.Len > 0; b.Len = remaining.NextMany(positions) {
		b.Columns[0].Fill(types.Text, f.Path, b.Len)
		b.Columns[1].Reset(types.Int8, b.Len)
		for i, position := range positions[:b.Len] {
			b.Columns[1].Ints[i] = int64(position)
		}
		if err := w.Append(ctx, b); err != nil {
			return nil, err
		}
	}
	files, err := w.Finish(ctx)
	if err != nil {
		return nil, err
	}
	d := files[0]
	d.Content = iceberg.EntryContentPosDeletes
	d.SortOrderID = nil
	d.SetPartition(f.SpecID, f.Partition)
	return d, nil
}

// stageDeletionVectors gives each file that loses some rows in a change a vector, in place of its earlier deletes.
func (d *draft) stageDeletionVectors(ctx context.Context, change *rowChange) error {
	edits := change.partialEdits()
	vectors := make([]*manifest.File, len(edits))
	contents := make([][]byte, len(edits))
	err := scheduler.Each(ctx, ioConcurrency, len(edits), func(ctx context.Context, _, i int) error {
		gone, err := d.positionsWith(ctx, edits[i], edits[i].deletes)
		if err == nil {
			vectors[i], contents[i], err = d.encodeDeletionVector(edits[i].file, gone)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, edit := range edits {
		d.files[vectors[i].Path] = contents[i]
		for _, earlier := range edit.deletes {
			if referencedFile(earlier) != "" {
				change.removed[earlier.Identity()] = true
			}
		}
	}
	change.added = append(change.added, vectors...)
	return nil
}

// encodeDeletionVector returns a vector for all the deleted rows of one data file, and its contents.
func (v *version) encodeDeletionVector(f *manifest.File, gone *roaring64.Bitmap) (*manifest.File, []byte, error) {
	bitmap := dv.NewRoaringPositionBitmap()
	for position := range roaring64.Values(gone) {
		bitmap.Set(position)
	}
	rows := int64(gone.GetCardinality())
	data, err := dv.SerializeDV(bitmap)
	if err != nil {
		return nil, nil, err
	}
	var out bytes.Buffer
	w, err := puffin.NewWriter(&out)
	if err != nil {
		return nil, nil, err
	}
	const inherited = -1
	blob, err := w.AddBlob(puffin.BlobMetadataInput{Type: puffin.BlobTypeDeletionVector, SnapshotID: inherited, SequenceNumber: inherited,
		Fields:     []int32{catalog.PositionField},
		Properties: map[string]string{"referenced-data-file": f.Path, "cardinality": strconv.FormatInt(rows, 10)}}, data)
	if err = errors.Join(err, w.Finish()); err != nil {
		return nil, nil, err
	}
	d := &manifest.File{
		Path:          v.dataFolder() + "/" + format.NewFileID(v.UUID()) + "-deletes.puffin",
		Format:        iceberg.PuffinFile,
		Content:       iceberg.EntryContentPosDeletes,
		Rows:          rows,
		Size:          int64(out.Len()),
		Referenced:    f.Path,
		ContentOffset: blob.Offset,
		ContentSize:   blob.Length,
	}
	d.SetPartition(f.SpecID, f.Partition)
	return d, out.Bytes(), nil
}
