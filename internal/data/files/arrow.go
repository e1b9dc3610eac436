package files

import (
	"context"
	"io"
	"slices"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/arrowformat"
)

var arrowExtensions = []string{".arrow", ".arrows", ".feather", ".ipc"}

// isArrow goes by the stated format, and otherwise by the file's name or first bytes.
func (s *Set) isArrow(ctx context.Context, f *file) bool {
	if s.Options.Format != "" {
		return s.Options.Format == formatArrow
	}
	return slices.Contains(arrowExtensions, extension(f.path)) ||
		f.mayHideFormat() && (f.startsWith(ctx, arrowformat.FileMagic+"\x00\x00") || f.startsWith(ctx, arrowformat.StreamMagic))
}

// openArrowFile opens a file that holds a stream, or is in the file format. The caller closes both results.
func openArrowFile(ctx context.Context, f *file, account *memory.Account, progress func(int64)) (*arrowformat.Reader, io.Closer, error) {
	handle, err := f.openContents(ctx)
	if err != nil {
		return nil, nil, err
	}
	contents := counted{handle, progress}
	var rows *arrowformat.Reader
	if f.startsWith(ctx, arrowformat.FileMagic) {
		rows, err = arrowformat.OpenFile(contents, f.size, account)
	} else {
		rows, err = arrowformat.OpenStream(io.NewSectionReader(contents, 0, f.size), account)
	}
	if err != nil {
		_ = handle.Close() // nothing was written
		return nil, nil, err
	}
	return rows, handle, nil
}

// counted reports each byte that is read twice, because progress is measured against the two passes over a text file.
type counted struct {
	io.ReaderAt
	progress func(int64)
}

func (c counted) ReadAt(p []byte, offset int64) (int, error) {
	if c.progress != nil {
		c.progress(2 * int64(len(p)))
	}
	return c.ReaderAt.ReadAt(p, offset)
}

// surveyArrow reads only the schema, which takes nothing from an account. It guesses the rows from the file's size.
func surveyArrow(ctx context.Context, v *survey) error {
	const schemaBodyBytes, usualValueBytes = 1 << 10, 8
	rows, handle, err := openArrowFile(ctx, v.file, memory.NewPool(schemaBodyBytes).NewAccount(0), nil)
	if err != nil {
		return err
	}
	rows.Close()
	v.setFields(rows.Fields)
	v.rows = v.size / int64(usualValueBytes*len(v.fields))
	return handle.Close()
}

// arrowReader gives the rows of Arrow data as those of a table.
type arrowReader struct {
	*converter
	rows *arrowformat.Reader
	// handle is the file, or is nil if the caller closes that.
	handle io.Closer
	stored vector.Batch
}

func (s *Set) openArrow(ctx context.Context, b *binding, account *memory.Account) (*arrowReader, error) {
	rows, handle, err := openArrowFile(ctx, b.file, account, s.Progress)
	if err != nil {
		return nil, b.fail(err)
	}
	return s.newArrowReader(b, rows, handle)
}

// newArrowReader takes over rows and handle, and closes them if it fails.
func (s *Set) newArrowReader(b *binding, rows *arrowformat.Reader, handle io.Closer) (*arrowReader, error) {
	r := &arrowReader{converter: s.newConverter(b), rows: rows, handle: handle, stored: *b.newBatch()}
	for i, source := range b.sources {
		if source < 0 {
			continue
		}
		stored, t := b.fields[source], b.columns[i].Type
		r.inNanos[i] = stored.Nanos
		if _, mismatch := fieldAs(stored, t); mismatch != nil && !isConvertible(stored, t) {
			r.close()
			return nil, b.fail(mismatch)
		}
	}
	return r, nil
}

func (r *arrowReader) close() {
	r.rows.Close()
	if r.handle != nil {
		_ = r.handle.Close() // nothing was written
	}
}

// fill resets a batch to the next rows, of which there are none at the end.
func (r *arrowReader) fill(into *vector.Batch) error {
	into.Len = 0
	in, err := r.rows.Next()
	if err != nil {
		return r.fail(err)
	}
	if in == nil {
		if r.rows.LacksEnd() {
			r.set.notice("the Arrow stream in %s has no end marker; if its writer was interrupted, rows are missing", r.path)
		}
		return nil
	}
	r.stored.Len = in.Len
	for i, source := range r.sources {
		if source < 0 {
			r.stored.Columns[i].Fill(r.columns[i].Type, r.constants[i], in.Len)
		} else {
			r.stored.Columns[i].Alias(in.Columns[source])
		}
	}
	return r.convert(&r.stored, into)
}

// drain passes on all the rows, and closes the reader.
func (r *arrowReader) drain(ctx context.Context, consume func(*vector.Batch) error) error {
	defer r.close()
	batch := r.newBatch()
	for ctx.Err() == nil {
		if err := r.fill(batch); err != nil || batch.Len == 0 {
			return err
		}
		if err := consume(batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *Set) readArrow(ctx context.Context, b *binding, consume func(*vector.Batch) error) error {
	r, err := s.openArrow(ctx, b, s.Memory)
	if err != nil {
		return err
	}
	return r.drain(ctx, consume)
}
