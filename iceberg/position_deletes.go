package iceberg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// The columns of a position delete file.
var (
	deletedPath     = parquet.Field{ID: 2147483546, Name: "file_path", Names: []string{"file_path"}, Type: types.Text, Required: true}
	deletedPosition = parquet.Field{ID: 2147483545, Name: "pos", Names: []string{"pos"}, Type: types.Int8, Required: true}
)

// deletedPositions returns the rows of a data file that the position deletes among some name.
func (v *version) deletedPositions(ctx context.Context, f *manifest.File, deletes []*manifest.File) (gone *bitset.BitSet, err error) {
	gone = new(bitset.BitSet)
	for _, d := range deletes {
		var positions []int64
		switch {
		case d.HeldPositions != nil:
			for position := range roaring64.Values(d.HeldPositions) {
				gone.Set(uint(position))
			}
		case d.Format == iceberg.PuffinFile:
			positions, err = v.readDeletionVector(ctx, d)
		case d.Content == iceberg.EntryContentPosDeletes:
			var byPath map[string][]int64
			byPath, err = v.readPositionDeletes(ctx, d)
			positions = byPath[f.Path]
		}
		if err != nil {
			return nil, err
		}
		for _, position := range positions {
			if 0 <= position && position < f.Rows {
				gone.Set(uint(position))
			}
		}
	}
	return gone, nil
}

func (v *version) readPositionDeletes(ctx context.Context, d *manifest.File) (map[string][]int64, error) {
	key := storage.Key{File: v.stampOf(d), Kind: "positions"}
	return storage.Get(ctx, v.caches.Metadata, key, func() (map[string][]int64, int64, error) {
		byPath := map[string][]int64{}
		err := v.readDeleteFile(ctx, d, []fieldPath{{&deletedPath, nil}, {&deletedPosition, nil}}, func(b *vector.Batch) error {
			for from, to := 0, 0; from < b.Len; from = to {
				path := b.Columns[0].String(from)
				for to < b.Len && b.Columns[0].String(to) == path {
					to++
				}
				byPath[strings.Clone(path)] = append(byPath[path], b.Columns[1].Ints[from:to]...)
			}
			return nil
		})
		return byPath, 10*d.Rows + int64(256*len(byPath)), err
	})
}

// fieldPath is a top-level field, or the member of it at a path.
type fieldPath struct {
	column *parquet.Field
	path   []int
}

func (v *version) readDeleteFile(ctx context.Context, d *manifest.File, fields []fieldPath, consume func(*vector.Batch) error) error {
	file, err := v.openParquet(ctx, v.planAside(true), d) // A delete file is cached as metadata is.
	if err != nil {
		return err
	}
	for _, field := range fields {
		if file.Footer.Root.Child(field.column) == nil {
			return parquet.Corrupt(file.Storage.Location(), fmt.Errorf("it lacks column %q", field.column.Name))
		}
	}
	return v.readFields(ctx, d, *file, fields, consume)
}

// readFields reads all the rows of an open file, the deleted ones too.
func (v *version) readFields(
	ctx context.Context,
	f *manifest.File,
	file scan.File,
	fields []fieldPath,
	consume func(*vector.Batch) error,
) (err error) {
	members := make([]*parquet.Field, len(fields))
	file.Inputs = make([]scan.Input, len(fields))
	file.Deleted = nil
	for i, field := range fields {
		members[i] = format.Member(field.column, field.path)
		if file.Inputs[i], err = v.bind(f, file.Footer, field.column, field.path); err != nil {
			return err
		}
	}
	return scan.ReadAll(ctx, &file, members, consume)
}

func (v *version) readDeletionVector(ctx context.Context, d *manifest.File) (positions []int64, err error) {
	handle := v.manifests.Store.OpenFixed(ctx, d.Path, d.ContentOffset+d.ContentSize, v.stampOf(d))
	defer handle.Close()
	corrupt := func(cause error) error {
		return pgerr.New(pgerr.DataCorrupted, "a deletion vector in %q is corrupt: %w", handle.Location(), cause)
	}
	if d.ContentOffset < 0 || d.ContentSize < 0 || d.ContentSize > min(d.Size-d.ContentOffset, math.MaxInt32) {
		return nil, corrupt(errors.New("it lies outside the file"))
	}
	data := make([]byte, d.ContentSize)
	if err := handle.ReadAt(ctx, data, d.ContentOffset); err != nil {
		return nil, err
	}
	bitmap, err := dv.DeserializeDV(data, d.Rows)
	if err != nil {
		return nil, corrupt(err)
	}
	for position := range bitmap.Positions() {
		positions = append(positions, int64(position))
	}
	return positions, nil
}
