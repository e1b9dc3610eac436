package writer

import (
	"context"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// Key is a transform of a column, or of a member of one, that rows are partitioned or sorted by.
type Key struct {
	format.Transform
	// Field names a partition field in the names of folders.
	Field                  string
	Column                 int
	Path                   []int
	Descending, NullsFirst bool
}

// Table says where rows go and in what form.
type Table struct {
	UUID  uuid.UUID
	Store storage.Store
	// Folder is the location under which files are created.
	Folder string
	// Fields are Verbatim.
	Fields  []parquet.Field
	Options Options

	SpecID          int
	Partition, Sort []Key
	// ZOrder interleaves the Sort keys. Otherwise files record SortOrderID.
	ZOrder      bool
	SortOrderID int
}

// Writer collects rows. A table with neither partitions nor an order is written as they come. Any
// other's rows are sorted by both, on disk if need be, so that a partition's files are written one
// after another.
type Writer struct {
	table Table
	lanes *lanes

	// The rest is for a table that is sorted. Its files are all in one lane.
	mu     sync.Mutex
	sorter *sorter
	zOrder *zOrder
	// keyed is a batch's columns and then its keys, which keys and members hold.
	keyed         vector.Batch
	keys, members []vector.Vector
}

// New returns a writer, which must be closed. Its files are written under ctx.
func New(ctx context.Context, table Table, resources catalog.Resources) *Writer {
	w := &Writer{table: table}
	w.lanes = newLanes(ctx, &w.table, resources)
	n := len(table.Partition) + len(table.Sort)
	w.keys = make([]vector.Vector, n)
	w.members = make([]vector.Vector, n)
	if n == 0 {
		return w
	}
	var columns []types.Type
	for _, field := range table.Fields {
		columns = append(columns, field.Type)
	}
	var order []expr.SortKey
	for _, key := range slices.Concat(table.Partition, table.Sort) {
		columns = append(columns, key.Result().Type)
		order = append(order, expr.SortKey{Expr: &expr.Column{T: key.Result().Type}, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	if table.ZOrder {
		first := len(table.Fields) + len(table.Partition)
		w.zOrder = newZOrder(columns, first, resources.SpillDir)
		columns = append(columns[:first:first], types.Int8)
		order = append(order[:len(table.Partition)], expr.SortKey{Expr: &expr.Column{T: types.Int8}})
	}
	w.sorter = newSorter(columns, order, resources)
	return w
}

// HasOrder reports whether the rows of a partition are sorted, and not left as they come.
func (w *Writer) HasOrder() bool { return len(w.table.Sort) > 0 }

// Append adds rows that have a column for each field. It is safe for concurrent use.
func (w *Writer) Append(ctx context.Context, b *vector.Batch) error {
	if w.sorter == nil {
		return w.lanes.add(b, nil)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keyed.Len = b.Len
	w.keyed.Columns = append(w.keyed.Columns[:0], b.Columns...)
	for i, key := range slices.Concat(w.table.Partition, w.table.Sort) {
		source := b.Columns[key.Column]
		if len(key.Path) > 0 {
			w.members[i].Member(key.Source.Type, source, key.Path...)
			source = &w.members[i]
		}
		results := key.Apply(source, &w.keys[i])
		w.keyed.Columns = append(w.keyed.Columns, results)
		if i < len(w.table.Partition) {
			if err := key.CheckRange(results); err != nil {
				return err
			}
		}
	}
	if w.zOrder != nil {
		return w.zOrder.add(&w.keyed)
	}
	return w.sorter.add(ctx, &w.keyed)
}

// Finish completes the files and returns them, in the order of their partitions.
func (w *Writer) Finish(ctx context.Context) ([]*manifest.File, error) {
	if w.zOrder != nil {
		if err := w.zOrder.replay(func(b *vector.Batch) error { return w.sorter.add(ctx, b) }); err != nil {
			return nil, err
		}
	}
	if w.sorter != nil {
		if err := w.sorter.drain(ctx, w.split); err != nil {
			return nil, err
		}
	}
	return w.lanes.finish()
}

// split hands sorted rows to the files of their partitions.
func (w *Writer) split(b *vector.Batch) error {
	first := len(w.table.Fields)
	n := len(w.table.Partition)
	keys := b.Columns[first : first+n]
	order := w.sorter.runs.Keys[:n]
	rows := vector.NewBatch(w.sorter.runs.Columns[:first])
	for from := 0; from < b.Len; {
		to := from + sort.Search(b.Len-from, func(i int) bool { return sorting.Compare(order, keys, from+i, keys, from) > 0 })
		partition := make([]any, n)
		for i, key := range keys {
			partition[i] = key.Value(from)
			if key.Layout == types.LayoutString && partition[i] != nil {
				partition[i] = strings.Clone(key.String(from))
			} else if d, ok := partition[i].(types.Decimal); ok {
				_, scale, _ := key.Type.PrecisionScale()
				partition[i] = d.Round(scale)
			}
		}
		rows.Slice(&vector.Batch{Len: b.Len, Columns: b.Columns[:first]}, from, to)
		if err := w.lanes.add(rows, partition); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// Close frees the writer, and removes its files unless Finish has succeeded.
func (w *Writer) Close() {
	w.lanes.close()
	if w.sorter != nil {
		w.sorter.close()
	}
	if w.zOrder != nil {
		w.zOrder.close()
	}
}
