package csv

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/pggateway/pggateway/internal/pgerr"
)

// Dialect is how a file separates and quotes its fields.
type Dialect struct {
	Separator, Quote byte
	// Backslash says that \ escapes a quote inside quotes, besides doubling.
	Backslash bool
}

// Field is one cell. Spaces around a bare one are not part of it.
type Field struct {
	Text   string
	Quoted bool
}

// MaxRecordBytes bounds one row.
const MaxRecordBytes = 64 << 20

// Reader splits text into records. Lines may end in LF, CRLF or CR.
type Reader struct {
	in      *bufio.Reader
	dialect Dialect
	// Line is where the last record began, from 1.
	Line int
	// Blank counts the records passed over that had several fields, all of them empty.
	Blank int

	next   int
	text   []byte
	ends   []int
	fields []Field
}

// NewReader returns a reader of UTF-8 text.
func NewReader(in *bufio.Reader, dialect Dialect) *Reader {
	return &Reader{in: in, dialect: dialect, next: 1}
}

// Read returns the next record that has something in it, or io.EOF. The slice is reused, and its strings are not.
func (r *Reader) Read() ([]Field, error) {
	for {
		r.Line, r.text, r.ends, r.fields = r.next, r.text[:0], r.ends[:0], r.fields[:0]
		var err error
		for last := false; !last && err == nil; {
			last, err = r.readField()
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if len(r.text) == 0 && len(r.fields) > 1 {
			r.Blank++
		} else if (len(r.text) > 0 || r.fields[0].Quoted) && !isFence(r.text) {
			text, start := string(r.text), 0
			for i, end := range r.ends {
				r.fields[i].Text, start = text[start:end], end
			}
			return r.fields, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// isFence finds the lines that a chat or a README puts around text, and the end mark of DOS.
func isFence(text []byte) bool {
	const longest = len("```jsonlines")
	return len(text) <= longest && bytes.HasPrefix(text, []byte("```")) || string(text) == "\x1a"
}

func (r *Reader) fail(format string, args ...any) error {
	return pgerr.New(pgerr.BadCopyFileFormat, "line %d, column %d: "+format, append([]any{r.Line, len(r.fields) + 1}, args...)...)
}

func (r *Reader) isPadding(b byte) bool { return (b == ' ' || b == '\t') && b != r.dialect.Separator }

func (r *Reader) skipPadding() (byte, error) {
	for {
		if b, err := r.in.ReadByte(); err != nil || !r.isPadding(b) {
			return b, err
		}
	}
}

func (r *Reader) readField() (last bool, err error) {
	start := len(r.text)
	b, err := r.skipPadding()
	quoted := err == nil && b == r.dialect.Quote
	if quoted {
		if err = r.readQuoted(); err != nil {
			return false, err
		}
		if b, err = r.skipPadding(); err == nil && b != r.dialect.Separator && b != '\n' && b != '\r' {
			return false, r.fail("there is text after a closing quote")
		}
	}
	for ; err == nil && b != r.dialect.Separator && b != '\n' && b != '\r' && len(r.text) <= MaxRecordBytes; b, err = r.in.ReadByte() {
		r.text = append(r.text, b)
	}
	if len(r.text)+len(r.ends) > MaxRecordBytes {
		return false, pgerr.New(pgerr.ProgramLimitExceeded, "line %d is longer than the limit of %d MB", r.Line, MaxRecordBytes>>20)
	}
	for !quoted && len(r.text) > start && (r.isPadding(r.text[len(r.text)-1]) || r.text[len(r.text)-1] == 0) {
		r.text = r.text[:len(r.text)-1]
	}
	r.ends, r.fields = append(r.ends, len(r.text)), append(r.fields, Field{Quoted: quoted})
	if err != nil || b == r.dialect.Separator {
		return false, err
	}
	if r.next++; b == '\r' {
		r.accept('\n')
	}
	return true, nil
}

func (r *Reader) accept(b byte) bool {
	next, err := r.in.ReadByte()
	if err == nil && next != b {
		_ = r.in.UnreadByte() // it follows a read
	}
	return err == nil && next == b
}

func (r *Reader) readQuoted() error {
	quote := r.dialect.Quote
	for len(r.text) <= MaxRecordBytes {
		b, err := r.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return r.fail("a quote is never closed")
		case err != nil:
			return err
		case b == quote && !r.accept(quote):
			return nil
		case b == '\\' && r.dialect.Backslash && !r.accept('\\') && r.accept(quote):
			b = quote
		case b == '\n', b == '\r':
			if r.next++; b == '\r' && r.accept('\n') {
				r.text, b = append(r.text, b), '\n'
			}
		}
		r.text = append(r.text, b)
	}
	return r.fail("a quote is not closed within the limit of %d MB", MaxRecordBytes>>20)
}
