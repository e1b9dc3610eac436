package arrowformat

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Writer writes an IPC stream. It gathers the rows of many batches into one record batch.
type Writer struct {
	out     io.Writer
	stream  *ipc.Writer
	schema  *arrow.Schema
	columns []*builder
	rows    int
}

// NewWriter prepares a stream, and writes nothing yet. The columns have only the types that standardType lists.
func NewWriter(out io.Writer, columns []types.Field) *Writer {
	w := &Writer{out: out, schema: arrow.NewSchema(standardFields(columns), nil)}
	for _, column := range columns {
		w.columns = append(w.columns, newBuilder(column.Type))
	}
	w.stream = ipc.NewWriter(out, ipc.WithSchema(w.schema))
	return w
}

// Append copies some rows into the next record batch. Each vector has its type's own layout, except that a numeric is
// scaled or long, at the type's scale. The caller flushes before a column has 2 GiB.
func (w *Writer) Append(batch *vector.Batch) {
	for i, column := range w.columns {
		column.append(batch.Columns[i])
	}
	w.rows += batch.Len
}

// Flush writes the record batch.
func (w *Writer) Flush() error {
	arrays := make([]arrow.Array, len(w.columns))
	for i, column := range w.columns {
		arrays[i] = array.MakeFromData(column.take())
	}
	record := array.NewRecordBatch(w.schema, arrays, int64(w.rows))
	w.rows = 0
	return w.stream.Write(record)
}

// Finish ends the stream, after the last Flush.
func (w *Writer) Finish() error { return w.stream.Close() }

// Abandon ends the stream in the middle of a message. A stream that stops between two messages is valid, so a reader
// that missed the error would take some of the rows for all of them.
func (w *Writer) Abandon() error {
	const lengthOfMissingMessage = "\xff\xff\xff\xff\x08\x00\x00\x00"
	_, err := io.WriteString(w.out, lengthOfMissingMessage)
	return err
}
