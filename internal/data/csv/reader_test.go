package csv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

func TestChunksGiveTheRecordsThatBytesDo(t *testing.T) {
	pieces := []string{
		",",
		",",
		",",
		"\n",
		"\n",
		"\r\n",
		"\r",
		`"`,
		`""`,
		`"a,b"`,
		"\"x\r\ny\"",
		`"q""r"`,
		`\`,
		`\"`,
		" ",
		"\t",
		"ab",
		"é",
		endOfFile,
	}
	for seed := range uint64(30_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text string
		for range random.IntN(24) {
			text += pieces[random.IntN(len(pieces))]
		}
		dialect := Dialect{Separator: ",,\t"[random.IntN(3)], Quote: '"', Backslash: random.IntN(3) == 0, Trim: random.IntN(2) == 0}
		var want []string
		plain := &plainReader{in: bufio.NewReader(strings.NewReader(text)), dialect: dialect, next: 1}
		fields, err := plain.Read()
		for ; err == nil; fields, err = plain.Read() {
			want = append(want, fmt.Sprintf("%d %#v", plain.Line, fields))
		}
		if got := readInChunks(text, dialect, random); !slices.Equal(got, append(want, err.Error())) {
			t.Fatalf("%q in %+v gave\n%q, and not\n%q, %v", text, dialect, got, want, err)
		}
	}
}

// readInChunks cuts a text at random places. It returns the records, and then the error.
func readInChunks(text string, dialect Dialect, random *rand.Rand) (records []string) {
	for chunk := (Chunk{Line: 1}); ; {
		n := random.IntN(len(text) + 1)
		if strings.HasSuffix(text[:n], "\r") && n < len(text) {
			continue
		}
		chunk.Text += text[:n]
		text = text[n:]
		chunk.IsLast = text == ""
		r := NewReader(chunk, dialect)
		fields, err := r.Read()
		for ; err == nil; fields, err = r.Read() {
			records = append(records, fmt.Sprintf("%d %#v", r.Line, fields))
		}
		if chunk.IsLast || !errors.Is(err, io.EOF) {
			return append(records, err.Error())
		}
		chunk = r.Rest()
	}
}

// plainReader splits text into records a byte at a time. Reader must agree with it.
type plainReader struct {
	in      *bufio.Reader
	dialect Dialect
	// Line is where the last record began, from 1.
	Line int

	next   int
	text   []byte
	ends   []int
	fields []Field
}

// Read returns the next record, or io.EOF. An empty line has one empty field. The slice is reused, and its strings are not.
func (r *plainReader) Read() ([]Field, error) {
	r.Line = r.next
	r.text = r.text[:0]
	r.ends = r.ends[:0]
	r.fields = r.fields[:0]
	var err error
	for last := false; !last && err == nil; {
		last, err = r.readField()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	text, start := string(r.text), 0
	if err != nil && len(r.fields) == 1 && !r.fields[0].Quoted && (text == "" || text == endOfFile) {
		return nil, err
	}
	for i, end := range r.ends {
		r.fields[i].Text = text[start:end]
		start = end
	}
	return r.fields, nil
}

func (r *plainReader) fail(format string, args ...any) error {
	return pgerr.New(pgerr.BadCopyFileFormat, "line %d, column %d: "+format, append([]any{r.Line, len(r.fields) + 1}, args...)...)
}

func (r *plainReader) isPadding(b byte) bool {
	return (b == ' ' || b == '\t') && b != r.dialect.Separator
}

// readPadding adds spaces to the text, and returns the byte after them.
func (r *plainReader) readPadding() (byte, error) {
	for {
		b, err := r.in.ReadByte()
		if err != nil || !r.isPadding(b) || len(r.text) > MaxRecordBytes {
			return b, err
		}
		r.text = append(r.text, b)
	}
}

func (r *plainReader) readField() (last bool, err error) {
	start := len(r.text)
	b, err := r.readPadding()
	field := Field{Quoted: err == nil && b == r.dialect.Quote, Padded: len(r.text) > start}
	if field.Quoted || r.dialect.Trim {
		r.text = r.text[:start]
	}
	if field.Quoted {
		if err = r.readQuoted(); err != nil {
			return false, err
		}
		end := len(r.text)
		b, err = r.readPadding()
		if err == nil && b != r.dialect.Separator && b != '\n' && b != '\r' {
			return false, r.fail("there is text after a closing quote")
		}
		field.Padded = field.Padded || len(r.text) > end
		r.text = r.text[:end]
	}
	for err == nil && b != r.dialect.Separator && b != '\n' && b != '\r' && len(r.text) <= MaxRecordBytes {
		r.text = append(r.text, b)
		b, err = r.in.ReadByte()
	}
	if len(r.text)+len(r.ends) > MaxRecordBytes {
		return false, pgerr.New(pgerr.ProgramLimitExceeded, "line %d is longer than the limit of %d MB", r.Line, MaxRecordBytes>>20)
	}
	for end := len(r.text); !field.Quoted && end > start && r.isPadding(r.text[end-1]); end-- {
		field.Padded = true
		if r.dialect.Trim {
			r.text = r.text[:end-1]
		}
	}
	r.ends = append(r.ends, len(r.text))
	r.fields = append(r.fields, field)
	if err != nil || b == r.dialect.Separator {
		return false, err
	}
	r.next++
	if b == '\r' {
		r.accept('\n')
	}
	return true, nil
}

func (r *plainReader) accept(b byte) bool {
	next, err := r.in.ReadByte()
	if err == nil && next != b {
		_ = r.in.UnreadByte() // it follows a read
	}
	return err == nil && next == b
}

func (r *plainReader) readQuoted() error {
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
			r.next++
			if b == '\r' && r.accept('\n') {
				r.text = append(r.text, b)
				b = '\n'
			}
		}
		r.text = append(r.text, b)
	}
	return r.fail("a quote is not closed within the limit of %d MB", MaxRecordBytes>>20)
}
