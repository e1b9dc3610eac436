package parquet

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// WriterOptions shape a file.
type WriterOptions struct {
	// Codec is zstd, snappy, gzip, brotli, lz4 or uncompressed. Level 0 is its default.
	Codec string
	Level int
	// A page ends at whichever of these comes first.
	PageRows, PageBytes int
	// DictionaryBytes is the size at which a chunk gives up its dictionary.
	DictionaryBytes int
	// BloomFilters gives the false positive rate for each field id that gets a filter.
	BloomFilters map[int]float64
}

// Check reports options that no file can be written with.
func (o WriterOptions) Check() error {
	if _, ok := codecs[o.Codec]; !ok {
		return pgerr.New(pgerr.InvalidParameterValue, "unknown Parquet compression codec %q", o.Codec).
			WithHint("Use zstd, snappy, gzip, brotli, lz4 or uncompressed.")
	}
	return nil
}

// Metrics describe what a file holds of one primitive field.
type Metrics struct {
	Field               *Field
	Values, Nulls, NaNs int64
	Bytes               int64
	// Min and Max leave out NaN. They are nil under a list or a map.
	Min, Max any
}

// Writer writes one file with a page index. It encodes rows as they come, and holds a row group's compressed pages until
// the group ends. After an error it must not be used.
//
//	| PAR1 | chunks of a row group | their bloom filters | ... | column indexes | offset indexes | footer | length | PAR1 |
type Writer struct {
	sink    io.Writer
	size    int64
	options WriterOptions
	root    *Node
	leaves  []*leafWriter
	// largestFirst is the order in which workers take the leaves, so that they end together.
	largestFirst []*leafWriter
	groups       []writtenGroup
	// rows counts those of the current row group.
	rows int
}

// NewWriter starts a file of the given fields, which are Verbatim.
func NewWriter(sink io.Writer, fields []Field, options WriterOptions) (*Writer, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	w := &Writer{sink: sink, options: options, root: &Node{name: "table", id: noID, physical: physicalGroup}}
	for i := range fields {
		if isLeftOut(fields, i) {
			continue
		}
		node, err := w.addField(&fields[i], fields[i].Name, w.root, place{column: i})
		if err != nil {
			return nil, err
		}
		w.root.children = append(w.root.children, node)
	}
	// Each leaf has a page open, which takes many times the memory that it will once it is compressed. The open pages of
	// a very wide table must leave a row group room to grow.
	const manyLeaves, openValues, fewestRows = 256, 500_000, 250
	if len(w.leaves) > manyLeaves {
		w.options.PageRows = min(w.options.PageRows, max(openValues/len(w.leaves), fewestRows))
	}
	w.largestFirst = slices.Clone(w.leaves)
	w.size = int64(len(magic))
	return w, nil
}

// write starts the file with its first data, so that nothing is written before there is a row group or a footer.
func (w *Writer) write(data []byte) error {
	if w.size == int64(len(magic)) {
		if _, err := io.WriteString(w.sink, magic); err != nil {
			return err
		}
	}
	w.size += int64(len(data))
	_, err := w.sink.Write(data)
	return err
}

// eachLeaf runs work on the leaves, in parallel if there are enough rows. Its error is that of the first leaf that fails.
func (w *Writer) eachLeaf(ctx context.Context, rows, threads int, work func(*leafWriter) error) error {
	const valuesPerWorker = 4096
	threads = min(threads, 1+rows*len(w.leaves)/valuesPerWorker)
	if threads > 1 {
		slices.SortFunc(w.largestFirst, func(a, b *leafWriter) int { return cmp.Compare(b.buffered(), a.buffered()) })
	}
	err := scheduler.Each(ctx, threads, len(w.leaves), func(_ context.Context, _, i int) error {
		leaf := w.largestFirst[i]
		leaf.err = work(leaf)
		return nil
	})
	for _, leaf := range w.leaves {
		err = cmp.Or(err, leaf.err)
	}
	return err
}

// Append adds rows to the current row group. It encodes up to so many columns at once.
func (w *Writer) Append(ctx context.Context, b *vector.Batch, threads int) error {
	const threadsPerPendingPage, mostPendingPages = 4, 8
	w.rows += b.Len
	return w.eachLeaf(ctx, b.Len, threads, func(leaf *leafWriter) error {
		leaf.mostPending = min(threads/threadsPerPendingPage, mostPendingPages)
		return leaf.append(b.Columns[leaf.column], b.Len)
	})
}

// Rows returns the number of rows in the current row group.
func (w *Writer) Rows() int { return w.rows }

// Buffered returns the bytes that the current row group takes in memory.
func (w *Writer) Buffered() (bytes int64) {
	for _, leaf := range w.leaves {
		bytes += int64(leaf.buffered())
	}
	return bytes
}

// EndRowGroup writes the current row group, if it has rows.
func (w *Writer) EndRowGroup(ctx context.Context, threads int) error {
	if w.rows == 0 {
		return nil
	}
	if err := w.eachLeaf(ctx, w.rows, threads, (*leafWriter).endChunk); err != nil {
		return err
	}
	group := writtenGroup{start: w.size, rows: w.rows}
	for _, leaf := range w.leaves {
		chunk := leaf.chunk
		chunk.start = w.size
		group.chunks = append(group.chunks, chunk)
		for _, page := range leaf.stored {
			if err := w.write(page); err != nil {
				return err
			}
		}
		chunk.size = w.size - chunk.start
		leaf.Bytes += chunk.size
	}
	for _, leaf := range w.leaves {
		if filter := leaf.bloomFilter(); filter != nil {
			leaf.chunk.bloom = span{w.size, len(filter)}
			if err := w.write(filter); err != nil {
				return err
			}
		}
		leaf.startChunk()
	}
	w.groups = append(w.groups, group)
	w.rows = 0
	return nil
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Finish ends the row group and writes the footer. It returns each leaf's metrics and where each row group starts. It
// does not close the sink.
func (w *Writer) Finish(ctx context.Context) (metrics []Metrics, offsets []int64, err error) {
	if err := w.EndRowGroup(ctx, 1); err != nil {
		return nil, nil, err
	}
	for _, leaf := range w.leaves {
		metrics = append(metrics, leaf.metrics())
		leaf.recycle()
	}
	for _, group := range w.groups {
		offsets = append(offsets, group.start)
	}
	return metrics, offsets, w.write(w.tail())
}
