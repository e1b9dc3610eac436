package arrowformat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// Reader reads an IPC stream or file. It holds one record batch at a time, and gives its rows in batches of a bounded size.
type Reader struct {
	// Fields describes the columns, with the types that those of a Parquet file would get. A column that is a timestamp
	// with Nanos set comes in nanoseconds.
	Fields []parquet.Field

	messages messages
	records  *ipc.Reader
	decoder  decoder
	record   arrow.RecordBatch
	// next is the first row of the record batch that is still to be read, and done counts the rows that have been.
	next, done int
	// step is the number of rows to try next.
	step int
}

// OpenStream reads a stream's schema. What the reader holds is charged to the account.
func OpenStream(in io.Reader, account *memory.Account) (*Reader, error) {
	r := newReader(account)
	r.messages.stream = in
	return r, r.start()
}

// OpenFile is OpenStream for a file.
func OpenFile(in io.ReaderAt, size int64, account *memory.Account) (*Reader, error) {
	r := newReader(account)
	r.messages.file = io.NewSectionReader(in, 0, size)
	if err := r.messages.readFooter(); err != nil {
		return nil, r.explain(err)
	}
	return r, r.start()
}

func newReader(account *memory.Account) *Reader {
	return &Reader{
		messages: messages{allocator: &allocator{account: account}},
		decoder:  decoder{account: account},
		step:     vector.DefaultBatchSize,
	}
}

func (r *Reader) start() (err error) {
	r.records, err = ipc.NewReaderFromMessageReader(&r.messages, ipc.WithAllocator(r.messages.allocator))
	if errors.Is(err, io.EOF) {
		err = errors.New("it is empty")
	}
	if err == nil {
		r.Fields, err = fieldsOf(r.records.Schema())
	}
	if err != nil {
		r.Close()
		return r.explain(err)
	}
	return nil
}

// explain blames an error on the data, unless it is that of the source or of the memory account.
func (r *Reader) explain(err error) error {
	if cause := cmp.Or(r.messages.failure, r.messages.allocator.refusal); cause != nil {
		return cause
	}
	if known, ok := errors.AsType[*pgerr.Error](err); ok {
		return known
	}
	text := strings.NewReplacer("arrow/ipc: ", "", "arrow/array: ", "", "could not read message schema: ", "",
		"unknown error while reading: ", "").Replace(err.Error())
	return pgerr.New(pgerr.BadCopyFileFormat, "the data is not valid Arrow: %.300s", text)
}

// Next returns the next rows, which are borrowed, or nil at the end.
func (r *Reader) Next() (*vector.Batch, error) {
	for r.record == nil || r.next == int(r.record.NumRows()) {
		if err := r.nextRecord(); err != nil {
			return nil, r.explain(err)
		}
		if r.record == nil {
			return nil, nil
		}
	}
	for {
		batch, err := r.decode(min(r.step, int(r.record.NumRows())-r.next))
		if errors.Is(err, errTooManyRows) {
			r.step = batch.Len / 2
			continue
		}
		if err != nil {
			return nil, err
		}
		if r.decoder.spent < vector.BatchBytes {
			r.step = min(2*r.step, vector.DefaultBatchSize)
		}
		r.next += batch.Len
		r.done += batch.Len
		return batch, nil
	}
}

func (r *Reader) nextRecord() (err error) {
	defer func() {
		// arrow-go's validation reads some buffers before it has checked their lengths.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	r.record, r.next = nil, 0
	if !r.records.Next() {
		return r.records.Err()
	}
	record := r.records.RecordBatch()
	for i, column := range record.Columns() {
		if int64(column.Len()) != record.NumRows() {
			return fmt.Errorf("column %q has %d rows in a record batch of %d", record.ColumnName(i), column.Len(), record.NumRows())
		}
		mendNullArrays(column.Data().(*array.Data))
	}
	if err := array.ValidateRecordFull(record); err != nil {
		return err
	}
	r.record = record
	return nil
}

// mendNullArrays gives each array of type null the one absent buffer that arrow-go's validation wants, and that its
// reader leaves out.
func mendNullArrays(data *array.Data) {
	if len(data.Buffers()) == 0 && len(data.Children()) == 0 {
		data.Reset(data.DataType(), data.Len(), make([]*arrowmemory.Buffer, 1), nil, data.Len(), 0)
	}
	if entries, _ := data.Dictionary().(*array.Data); entries != nil {
		mendNullArrays(entries)
	}
	for _, child := range data.Children() {
		mendNullArrays(child.(*array.Data))
	}
}

// decode reads the next n rows of the record batch.
func (r *Reader) decode(n int) (batch *vector.Batch, err error) {
	batch = &vector.Batch{Len: n, Columns: make([]*vector.Vector, len(r.Fields))}
	rows := make([]int, n)
	for i := range rows {
		rows[i] = r.next + i
	}
	r.decoder.start(n)
	for i := range r.Fields {
		batch.Columns[i], err = r.decoder.read(&r.Fields[i], r.record.Column(i), rows)
		if bad, ok := errors.AsType[*badValue](err); ok {
			return nil, pgerr.New(bad.cause.Code, "row %d, column %q: %w", r.done+bad.row+1, r.Fields[i].Name, bad.cause)
		}
		if err != nil {
			break
		}
	}
	return batch, err
}

// LacksEnd reports, after the last rows, whether a stream stopped without its end marker. The format allows that, but
// it is also how a stream looks whose writer died between two record batches.
func (r *Reader) LacksEnd() bool { return r.messages.unmarked }

// Close gives back the reader's memory.
func (r *Reader) Close() {
	a := r.messages.allocator
	a.account.Release(a.held + r.decoder.reserved)
	a.held, r.decoder.reserved = 0, 0
}
