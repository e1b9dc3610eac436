package export

import (
	"bufio"
	"io"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/arrowformat"
)

// Format is the name of a format, as a message gives it.
type Format string

// The formats.
const (
	Arrow   Format = "Arrow"
	Parquet Format = "Parquet"
)

// Formats has each format under the name that a user gives.
var Formats = map[string]Format{"arrow": Arrow, "parquet": Parquet}

// checkNames refuses columns, or the fields of a struct, that the format's readers cannot tell apart.
func (f Format) checkNames(fields []types.Field) error {
	seen := map[string]bool{}
	for _, field := range fields {
		if f == Parquet && seen[field.Name] {
			return pgerr.New(pgerr.DuplicateColumn, "column %q specified more than once", field.Name).
				WithHint("The columns of a Parquet file need distinct names. Rename one with AS.")
		}
		seen[field.Name] = true
	}
	return nil
}

// encoder writes portable vectors in groups of rows, which are Arrow's record batches or Parquet's row groups.
type encoder interface {
	// Append copies rows into the current group, and Flush writes that.
	Append(*vector.Batch)
	Flush() error
	Finish() error
	// Abandon leaves output that no reader will take for a whole result.
	Abandon() error
}

// The size at which a group of rows is written. A row group is the larger, because each one adds to the
// footer, which is held until the end.
const (
	recordBatchRows, recordBatchBytes = 64 << 10, 2 << 20
	rowGroupRows, rowGroupBytes       = 1 << 20, 32 << 20
)

// maxRowBytes keeps a group within the 32-bit offsets of both formats.
const maxRowBytes = 1 << 30

// pieceBytes bounds each write. Over a connection that is one message, which both ends hold whole.
const pieceBytes = 1 << 20

type inPieces struct{ out io.Writer }

func (p inPieces) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if _, err := p.out.Write(piece); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// Writer writes one result.
type Writer struct {
	out     *bufio.Writer
	encoder encoder
	columns []*column
	memory  *memory.Account
	// rows and bytes measure the current group, which is full at mostRows or mostBytes.
	rows, mostRows   int
	bytes, mostBytes int64
	reserved         int64
	portable         vector.Batch
	finished         bool
}

// NewWriter prepares to write rows that have the given columns. It writes nothing yet. The style is that of the values
// that become text. The group of rows that it holds is charged to the account.
func NewWriter(out io.Writer, format Format, columns []types.Field, style *types.Style, account *memory.Account) (*Writer, error) {
	// This buffer gathers the small writes. The large ones pass it by.
	w := &Writer{out: bufio.NewWriter(inPieces{out}), memory: account}
	if err := format.checkNames(columns); err != nil {
		return nil, err
	}
	var fields []types.Field
	for _, field := range columns {
		c, err := newColumn(field.Name, field.Type, format, style)
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, c)
		fields = append(fields, types.Field{Name: field.Name, Type: c.portable})
	}
	w.portable.Columns = make([]*vector.Vector, len(columns))
	var err error
	if format == Arrow {
		w.encoder = arrowformat.NewWriter(w.out, fields)
		w.mostRows, w.mostBytes = recordBatchRows, recordBatchBytes
	} else {
		w.encoder, err = newParquetEncoder(w.out, fields)
		w.mostRows, w.mostBytes = rowGroupRows, rowGroupBytes
	}
	// The query needs most of its memory for itself.
	const share = 16
	w.mostBytes = min(w.mostBytes, account.Limit()/share)
	return w, err
}

// Write takes a borrowed batch.
func (w *Writer) Write(batch *vector.Batch) (err error) {
	bytes := flatSize(batch)
	if bytes > w.mostBytes && batch.Len > 1 {
		return w.writeHalves(batch)
	}
	if bytes > maxRowBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a row of %d bytes is longer than the limit of %d", bytes, maxRowBytes)
	}
	w.rows += batch.Len
	w.bytes += bytes
	// Twice the size allows for the spare room of arrays that grow, and for numbers that become text.
	if more := 2*w.bytes - w.reserved; more > 0 {
		if err := w.memory.Reserve(more, "the rows of a result"); err != nil {
			return err
		}
		w.reserved += more
	}
	w.portable.Len = batch.Len
	for i, c := range w.columns {
		if w.portable.Columns[i], err = c.convert(batch.Columns[i]); err != nil {
			return err
		}
	}
	w.encoder.Append(&w.portable)
	if w.rows < w.mostRows && w.bytes < w.mostBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) writeHalves(batch *vector.Batch) error {
	half := &vector.Batch{}
	for _, v := range batch.Columns {
		half.Columns = append(half.Columns, vector.New(v.Type))
	}
	half.Slice(batch, 0, batch.Len/2)
	if err := w.Write(half); err != nil {
		return err
	}
	half.Slice(batch, batch.Len/2, batch.Len)
	return w.Write(half)
}

// flatSize is the size of a batch once each row has its own copy of its dictionary's string.
func flatSize(batch *vector.Batch) int64 {
	size := batch.Size()
	for _, v := range batch.Columns {
		size += codedBytes(v)
	}
	return size
}

// codedBytes counts the bytes of the long strings that a vector's rows take from dictionaries, at any depth.
func codedBytes(v *vector.Vector) (bytes int64) {
	switch {
	case !hasLongEntries(v):
	case v.Dict != nil:
		for _, code := range v.Codes[:v.Len] {
			if w := v.Dict.Views[code]; !w.IsInline() {
				bytes += int64(w.Len())
			}
		}
	case v.Layout == types.LayoutList:
		return codedBytes(v.AllElements(new(vector.Vector)))
	default:
		for _, child := range v.Children {
			bytes += codedBytes(child)
		}
	}
	return bytes
}

// hasLongEntries reports whether a dictionary of the vector, or of a part of it, may have a string that is not inline.
func hasLongEntries(v *vector.Vector) bool {
	if v.Layout == types.LayoutList || v.Layout == types.LayoutStruct {
		return slices.ContainsFunc(v.Children, hasLongEntries)
	}
	if v.Dict == nil || len(v.Dict.Buffers) == 0 {
		return false
	}
	// Looking through a dictionary pays only if that is shorter than the vector.
	return v.Dict.Len > v.Len || slices.ContainsFunc(v.Dict.Views[:v.Dict.Len], func(w vector.View) bool { return !w.IsInline() })
}

func (w *Writer) flush() error {
	if w.rows == 0 {
		return nil
	}
	w.rows, w.bytes = 0, 0
	if err := w.encoder.Flush(); err != nil {
		return err
	}
	return w.out.Flush()
}

// Finish writes the last rows, and ends the data.
func (w *Writer) Finish() error {
	if err := w.flush(); err != nil {
		return err
	}
	if err := w.encoder.Finish(); err != nil {
		return err
	}
	w.finished = true
	return w.out.Flush()
}

// Close gives back the writer's memory. Unless Finish has been called, it leaves data that any reader will refuse.
func (w *Writer) Close() {
	w.memory.Release(w.reserved)
	if !w.finished && w.encoder.Abandon() == nil {
		_ = w.out.Flush() // The caller has an earlier error to report.
	}
}
