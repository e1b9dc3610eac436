package iceberg

import (
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// likelyRanges returns where a remote file has the scan's columns, as far as its manifest tells, or nil. In a file of one
// row group the columns follow one another, nearly always in the schema's order, and the manifest has their sizes.
func (s *tableScan) likelyRanges(f *manifest.File) []storage.Range {
	if !s.table.isRemote() || len(f.SplitOffsets) != 1 || len(f.Columns) == 0 {
		return nil
	}
	isRead := map[int]bool{}
	for _, column := range s.plan.Columns {
		isRead[s.table.fields[column.Index].ID] = true
	}
	walk := columnWalk{file: f, next: f.SplitOffsets[0], ranges: []storage.Range{}}
	for i, column := range s.table.Columns() {
		if !column.Hidden {
			walk.pass(s.table.fields[i], isRead[s.table.fields[i].ID])
		}
	}
	// A column that has been dropped may lie anywhere.
	if walk.isLost || walk.passed != len(f.Columns) {
		return nil
	}
	return walk.ranges
}

// columnWalk goes through a file's columns.
type columnWalk struct {
	file *manifest.File
	// next is the offset of the next column, unless isLost.
	next   int64
	isLost bool
	passed int
	ranges []storage.Range
}

func (w *columnWalk) pass(field *parquet.Field, isRead bool) {
	for i := range field.Children {
		w.pass(&field.Children[i], isRead)
	}
	isNewer := field.ID > w.file.Columns[len(w.file.Columns)-1].ID
	if field.Children != nil || isNewer {
		return
	}
	bytes := w.file.Column(field.ID).Bytes
	if w.next < 0 || bytes < 0 || bytes > w.file.Size-w.next {
		w.isLost = true
		return
	}
	if isRead {
		w.ranges = append(w.ranges, storage.Range{Start: w.next, End: w.next + bytes})
	}
	w.next += bytes
	w.passed++
}
