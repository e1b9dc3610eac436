package csv

import (
	"io"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Dialect is how a file separates and quotes its fields.
type Dialect struct {
	Separator, Quote byte
	// Backslash says that \ escapes a quote inside quotes, besides doubling.
	Backslash bool
	// Trim says that spaces around a bare field are not part of it.
	Trim bool
}

// Field is one cell.
type Field struct {
	Text   string
	Quoted bool
	// Padded says that the file has spaces between it and a separator, or an end of its line.
	Padded bool
}

// MaxRecordBytes bounds one row.
const MaxRecordBytes = 64 << 20

// Chunk is a part of a file's text, in UTF-8. It does not end between a CR and an LF.
type Chunk struct {
	Text string
	// Line is the number of its first line, from 1.
	Line int
	// IsLast says that the file ends with it.
	IsLast bool
}

// Reader splits a chunk into records.
type Reader struct {
	// Line is where the last record began.
	Line int
	// Unused may mark, by position, the fields whose text is needed only to tell whether it is empty.
	Unused []bool

	chunk   Chunk
	dialect Dialect
	at      int
	lines   Lines
	// size counts the current record's fields and their bytes.
	size      int
	fields    []Field
	unescaped []byte
	start     int
}

// NewReader returns a reader of a chunk that starts with a record.
func NewReader(chunk Chunk, dialect Dialect) *Reader {
	return &Reader{chunk: chunk, dialect: dialect, lines: NewLines(chunk.Text, chunk.Line)}
}

// endOfFile is the mark that DOS programs write after the last line.
const endOfFile = "\x1a"

// Read returns the next record, or io.EOF if the chunk has no more that are complete. An empty line has one empty
// field. The slice is reused, and so is the text of a field that had an escaped quote.
func (r *Reader) Read() ([]Field, error) {
	text := r.chunk.Text
	r.Line = r.lines.Line
	r.start = r.at
	r.size = 0
	r.fields = r.fields[:0]
	r.unescaped = r.unescaped[:0]
	for {
		r.fields = append(r.fields, Field{})
		field := &r.fields[len(r.fields)-1]
		if err := r.readField(field); err != nil {
			return nil, err
		}
		r.size += len(field.Text) + 1
		if r.size > MaxRecordBytes+1 {
			return nil, r.errTooLong()
		}
		if r.at == r.lines.end {
			break
		}
		r.at++
	}
	if r.at < len(text) {
		r.at = r.lines.skip()
		return r.fields, nil
	}
	if !r.chunk.IsLast && r.at-r.start > 2*MaxRecordBytes {
		return nil, r.errTooLong()
	}
	if first := r.fields[0]; !r.chunk.IsLast || len(r.fields) == 1 && !first.Quoted && (first.Text == "" || first.Text == endOfFile) {
		return nil, io.EOF
	}
	return r.fields, nil
}

// Rest returns the start of a record that the next chunk continues, once Read has returned io.EOF.
func (r *Reader) Rest() Chunk { return Chunk{Text: r.chunk.Text[r.start:], Line: r.Line} }

func (r *Reader) errTooLong() error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "line %d is longer than the limit of %d MB", r.Line, MaxRecordBytes>>20)
}

func (r *Reader) fail(format string, args ...any) error {
	return pgerr.New(pgerr.BadCopyFileFormat, "line %d, column %d: "+format, append([]any{r.Line, len(r.fields)}, args...)...)
}

func (r *Reader) isPadding(b byte) bool {
	return b <= ' ' && (b == ' ' || b == '\t') && b != r.dialect.Separator
}

// readField leaves the reader at the separator after the field, or at the end of its line.
func (r *Reader) readField(field *Field) error {
	line := r.chunk.Text[:r.lines.end]
	start, at := r.at, r.at
	for at < len(line) && r.isPadding(line[at]) {
		at++
	}
	field.Padded = at > start
	if at < len(line) && line[at] == r.dialect.Quote {
		return r.readQuoted(field, at+1)
	}
	r.at = indexFrom(line, at, r.dialect.Separator)
	end := r.at
	for end > at && r.isPadding(line[end-1]) {
		end--
		field.Padded = true
	}
	if r.dialect.Trim {
		field.Text = line[at:end]
	} else {
		field.Text = line[start:r.at]
	}
	return nil
}

// readQuoted reads a field whose text begins at a place.
func (r *Reader) readQuoted(field *Field, from int) error {
	text := r.chunk.Text
	end, escapes := r.findClosingQuote(from)
	switch {
	case r.size+end-from-escapes > MaxRecordBytes:
		return r.fail("a quote is not closed within the limit of %d MB", MaxRecordBytes>>20)
	case end == len(text) && r.chunk.IsLast:
		r.at = end
		return r.fail("a quote is never closed")
	case end == len(text):
		return io.EOF
	}
	field.Quoted = true
	field.Text = text[from:end]
	if position := len(r.fields) - 1; escapes > 0 && (position >= len(r.Unused) || !r.Unused[position]) {
		field.Text = r.unescape(field.Text)
	}
	r.lines.Reach(end)
	for r.at = end + 1; r.at < r.lines.end && r.isPadding(text[r.at]); r.at++ {
		field.Padded = true
	}
	if r.at < r.lines.end && text[r.at] != r.dialect.Separator {
		return r.fail("there is text after a closing quote")
	}
	return nil
}

// isEscape reports whether the byte at a place of a quoted text escapes the next one.
func (r *Reader) isEscape(text string, at int) bool {
	quote := r.dialect.Quote
	return at+1 < len(text) && (text[at] == quote && text[at+1] == quote ||
		r.dialect.Backslash && text[at] == '\\' && (text[at+1] == quote || text[at+1] == '\\'))
}

// findClosingQuote returns the text's length if there is none.
func (r *Reader) findClosingQuote(at int) (end, escapes int) {
	text, quote := r.chunk.Text, r.dialect.Quote
	for ; at < len(text); at++ {
		if !r.dialect.Backslash {
			at = indexFrom(text, at, quote)
		}
		if r.isEscape(text, at) {
			escapes++
			at++
		} else if at == len(text) || text[at] == quote {
			break
		}
	}
	return at, escapes
}

func (r *Reader) unescape(text string) string {
	start := len(r.unescaped)
	r.unescaped = append(r.unescaped, text...)
	out := r.unescaped[start:]
	quote := r.dialect.Quote
	n := 0
	for at := 0; at < len(text); at++ {
		if b := text[at]; b == quote || b == '\\' && r.isEscape(text, at) {
			at++
		}
		out[n] = text[at]
		n++
	}
	return unsafe.String(&out[0], n)
}
