package writer

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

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
	// HoldBytes is how many bytes of small files are returned in their Held field, and not stored.
	HoldBytes int64

	SpecID          int
	Partition, Sort []Key
	// ZOrder interleaves the Sort keys. Otherwise files record SortOrderID.
	ZOrder      bool
	SortOrderID int
}

// Writer collects rows. A table with neither partitions nor an order is written as they come. Any
// other's rows are sorted by both, on disk if need be, so that few partitions have a file open at once.
type Writer struct {
	table  Table
	output *output
	lanes  *lanes

	// The rest is for a table that is sorted. unfinished is the series that the next sorted rows may continue.
	keys       []Key
	sorter     *sorter
	zOrder     *zOrder
	unfinished *series
}

// New returns a writer, which must be closed. Its files are written under ctx.
func New(ctx context.Context, table Table, resources catalog.Resources) *Writer {
	w := &Writer{table: table, keys: slices.Concat(table.Partition, table.Sort)}
	w.output = newOutput(ctx, &w.table, resources)
	if len(w.keys) == 0 {
		w.lanes = newLanes(w.output)
		return w
	}
	columns := slices.Clone(w.output.columns)
	var order []expr.SortKey
	for _, key := range w.keys {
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
		return w.lanes.add(b)
	}
	keyed := &vector.Batch{Len: b.Len, Columns: slices.Clip(b.Columns)}
	for i, key := range w.keys {
		source := b.Columns[key.Column]
		if len(key.Path) > 0 {
			member := new(vector.Vector)
			member.Member(key.Source.Type, source, key.Path...)
			source = member
		}
		results := key.Apply(source, new(vector.Vector))
		keyed.Columns = append(keyed.Columns, results)
		if i < len(w.table.Partition) {
			if err := key.CheckRange(results); err != nil {
				return err
			}
		}
	}
	if w.zOrder != nil {
		return w.zOrder.add(keyed)
	}
	return w.sorter.add(ctx, keyed)
}

// Finish completes the files and returns them, in the order of their partitions.
func (w *Writer) Finish(ctx context.Context) ([]*manifest.File, error) {
	if w.zOrder != nil {
		if err := w.zOrder.replay(ctx, w.output.threads, func(b *vector.Batch) error { return w.sorter.add(ctx, b) }); err != nil {
			return nil, err
		}
	}
	if w.sorter != nil {
		if err := w.sorter.drain(ctx, w.writeSorted); err != nil {
			return nil, err
		}
	}
	return w.output.finish()
}

// share is some rows that go to one series.
type share struct {
	series *series
	rows   []uint32
}

// split divides sorted rows among their partitions. The first share continues the unfinished series, and may be empty.
func (w *Writer) split(b *vector.Batch, rows []uint32) (shares []share) {
	first := len(w.table.Fields)
	n := len(w.table.Partition)
	keys := b.Columns[first : first+n]
	order := w.sorter.runs.Keys[:n]
	if w.unfinished != nil {
		shares = append(shares, share{series: w.unfinished})
	}
	for len(rows) > 0 {
		head := int(rows[0])
		count := sort.Search(len(rows), func(i int) bool { return sorting.Compare(order, keys, int(rows[i]), keys, head) > 0 })
		var template manifest.File
		template.SetPartition(w.table.SpecID, partitionAt(keys, head))
		if w.unfinished == nil || manifest.ComparePartitions(&w.unfinished.template, &template) != 0 {
			w.unfinished = w.output.newSeries(template)
			shares = append(shares, share{series: w.unfinished})
		}
		last := &shares[len(shares)-1]
		last.rows = append(last.rows, rows[:count]...)
		rows = rows[count:]
	}
	return shares
}

func partitionAt(keys []*vector.Vector, row int) []any {
	partition := make([]any, len(keys))
	for i, key := range keys {
		partition[i] = key.Value(row)
		if key.Layout == types.LayoutString && partition[i] != nil {
			partition[i] = strings.Clone(key.String(row))
		} else if d, ok := partition[i].(types.Decimal); ok {
			_, scale, _ := key.Type.PrecisionScale()
			partition[i] = d.Round(scale)
		}
	}
	return partition
}

// writeSorted writes the given rows of a batch, which follow those of the previous call. Partitions are written in parallel.
func (w *Writer) writeSorted(b *vector.Batch, rows []uint32) error {
	const batchRows = 4 * vector.DefaultBatchSize
	shares := w.split(b, rows)
	stored := &vector.Batch{Len: b.Len, Columns: b.Columns[:len(w.table.Fields)]}
	return w.output.each(len(shares), func(ctx context.Context, i int) error {
		s := shares[i].series
		part := vector.NewBatch(w.output.columns)
		defer part.Recycle()
		// A partition gets its share of the threads, so that one which has most of the rows does not hold up the end.
		threads := max(1, w.output.threads*len(shares[i].rows)/max(len(rows), 1))
		for chosen := range slices.Chunk(shares[i].rows, batchRows) {
			part.Gather(stored, chosen)
			if err := cmp.Or(ctx.Err(), s.add(part, threads)); err != nil {
				return err
			}
		}
		if s == w.unfinished {
			return nil
		}
		return s.endFile(threads)
	})
}

// Close frees the writer, and removes its files unless Finish has succeeded.
func (w *Writer) Close() {
	w.output.close()
	if w.sorter != nil {
		w.sorter.close()
	}
	if w.zOrder != nil {
		w.zOrder.close()
	}
}
