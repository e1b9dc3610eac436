package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/copyformat"
	"github.com/pggateway/pggateway/internal/request/query"
)

// copyLoad writes the rows of a COPY FROM in text, CSV or binary to a table, in order.
//
// The connection's goroutine cuts the data into chunks, workers parse those, and one more goroutine writes their batches.
// What is in no chunk is then parsed and written a batch at a time.
type copyLoad struct {
	table   string
	columns []catalog.Column
	targets []int
	options *copyformat.Options
	style   *types.Style
	// condition is nil unless the statement has a WHERE.
	condition *eval.Program
	defaults  *query.Defaults
	writer    catalog.Writer
	spare     sync.Pool

	// rows and lines count those that have been written.
	rows, lines  int64
	hasEndMarker bool
}

// copyChunk is some parsed rows. With an error, its reader is at the line at fault, and column names the column if any.
type copyChunk struct {
	reader  *copyformat.Reader
	batches []*vector.Batch
	isDone  bool
	err     error
	column  string
}

func (l *copyLoad) run(ctx context.Context, cutter *copyformat.Cutter, resources catalog.Resources) error {
	if first := cutter.Next(); first != nil {
		if err := l.loadChunks(ctx, first, cutter, resources); err != nil {
			return err
		}
	}
	if l.hasEndMarker {
		return cutter.Discard()
	}
	for rest := (copyChunk{reader: cutter.Rest()}); !rest.isDone; rest.batches = nil {
		l.parseBatch(&rest)
		if err := l.write(ctx, &rest); err != nil {
			return err
		}
	}
	return nil
}

func (l *copyLoad) loadChunks(ctx context.Context, first *copyformat.Reader, cutter *copyformat.Cutter, resources catalog.Resources) error {
	// A worker has two chunks in hand, each as text and as vectors.
	workers, release := resources.Memory.ReserveWorkers(resources.Threads, 6*copyformat.ChunkBytes)
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks := scheduler.NewOrdered[copyChunk](ctx, workers)
	written := make(chan error, 1)
	go func() {
		defer cancel()
		written <- scheduler.Protect(func() error { return l.writeChunks(ctx, chunks) })
	}()
	err := scheduler.Protect(func() error {
		for reader := first; ; reader = cutter.Next() {
			if err := chunks.Start(func() copyChunk { return l.parseChunk(reader) }); err != nil || reader == nil {
				return nil // The writer reports why the context ended.
			}
		}
	})
	if err != nil {
		cancel()
	}
	return cmp.Or(err, <-written)
}

// writeChunks ends at a chunk that has no reader.
func (l *copyLoad) writeChunks(ctx context.Context, chunks *scheduler.Ordered[copyChunk]) error {
	for !l.hasEndMarker {
		chunk, err := chunks.Next()
		if err != nil || chunk.reader == nil {
			return err
		}
		if err := l.write(ctx, &chunk); err != nil {
			return err
		}
		// The reader has counted one more line, which it found to be missing.
		l.lines += chunk.reader.Line() - 1
		l.hasEndMarker = chunk.reader.HasEndMarker()
	}
	return nil
}

func (l *copyLoad) write(ctx context.Context, chunk *copyChunk) error {
	for _, batch := range chunk.batches {
		if err := l.writeBatch(ctx, batch); err != nil {
			return err
		}
		l.spare.Put(batch)
	}
	if chunk.err == nil {
		return ctx.Err()
	}
	located := *pgerr.From(chunk.err)
	located.Context = fmt.Sprintf("COPY %s, line %d%s", l.table, l.lines+chunk.reader.Line(), chunk.column)
	return &located
}

func (l *copyLoad) writeBatch(ctx context.Context, batch *vector.Batch) error {
	for i, column := range l.columns {
		if column.Computed != nil && !slices.Contains(l.targets, i) {
			if err := l.defaults.Fill(batch.Columns[i], column, batch.Len); err != nil {
				return err
			}
		}
	}
	if l.condition != nil {
		rows, err := l.condition.Select(batch, vector.Sequence(nil, 0, batch.Len), nil)
		if err != nil || len(rows) == 0 {
			return err
		}
		batch = gathered(batch, rows)
	}
	l.rows += int64(batch.Len)
	return l.writer.Append(ctx, batch)
}

func (l *copyLoad) parseChunk(reader *copyformat.Reader) copyChunk {
	chunk := copyChunk{reader: reader}
	for reader != nil && !chunk.isDone && chunk.err == nil {
		l.parseBatch(&chunk)
	}
	return chunk
}

func (l *copyLoad) newBatch(rows int) *vector.Batch {
	batch, _ := l.spare.Get().(*vector.Batch)
	if batch == nil {
		batch = &vector.Batch{}
		for _, column := range l.columns {
			batch.Columns = append(batch.Columns, vector.New(column.Type))
		}
	}
	batch.Len = 0
	for _, target := range l.targets {
		batch.Columns[target].Reset(l.columns[target].Type, rows)
	}
	return batch
}

// parseBatch adds a batch of the next rows to a chunk, unless there are none or one of them is at fault.
func (l *copyLoad) parseBatch(chunk *copyChunk) {
	const batchBytes, batchCells = 16 << 20, 64 << 10
	rows := min(2*vector.DefaultBatchSize, max(batchCells/max(len(l.targets), 1), 64))
	batch := l.newBatch(rows)
	for size := 0; batch.Len < rows && size < batchBytes; batch.Len++ {
		fields, err := chunk.reader.Read()
		if err != nil {
			chunk.err = err
			return
		}
		if fields == nil {
			chunk.isDone = true
			break
		}
		isText := l.options.Encoding == nil && chunk.reader.IsKnownText()
		for i, field := range fields {
			if err := l.set(batch.Columns[l.targets[i]], batch.Len, field, isText); err != nil {
				chunk.err = err
				chunk.column = ", column " + l.columns[l.targets[i]].Name
				return
			}
			size += len(field)
		}
	}
	if batch.Len == 0 {
		return
	}
	for i, v := range batch.Columns {
		if slices.Contains(l.targets, i) {
			v.Slice(new(*v), 0, batch.Len)
			v.Narrow()
		} else {
			v.Fill(l.columns[i].Type, l.columns[i].Default, batch.Len)
		}
	}
	chunk.batches = append(chunk.batches, batch)
}

// set parses a field into a row of a vector. isText says that the field is known to be valid UTF-8.
func (l *copyLoad) set(v *vector.Vector, row int, field []byte, isText bool) error {
	switch {
	case field == nil:
		v.SetNull(row)
	case l.options.Binary:
		value, err := l.parseBinary(v.Type, field)
		if err != nil {
			return err
		}
		v.Set(row, value)
	case isText && v.Type.Kind == types.KindText:
		v.SetBytes(row, field)
	case !v.SetPlain(row, unsafe.String(unsafe.SliceData(field), len(field))):
		text, err := l.options.Encoding.ToUTF8(string(field))
		if err == nil && !isText {
			err = types.CheckEncoding(text)
		}
		if err != nil {
			return err
		}
		return v.SetText(row, text, l.style)
	}
	return nil
}

func (l *copyLoad) parseBinary(t types.Type, field []byte) (_ any, err error) {
	if encoding := l.options.Encoding; encoding != nil {
		if field, err = types.ConvertBinary(t, field, encoding.ToUTF8); err != nil {
			return nil, err
		}
	}
	return types.ParseBinary(t, field)
}
