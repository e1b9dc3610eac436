package copyformat

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// maxRowBytes bounds a row, so that a missing newline or a false length cannot take all memory.
const maxRowBytes = 256 << 20

var (
	errTruncated = pgerr.New(pgerr.BadCopyFileFormat, "unexpected EOF in COPY data")
	errLongRow   = pgerr.New(pgerr.ProgramLimitExceeded, "a row of COPY data is longer than the limit of %d bytes", maxRowBytes)
)

// Reader reads rows.
type Reader struct {
	*Options
	in                      *bufio.Reader
	columns                 []string
	forceNull, forceNotNull []bool
	line                    int64
	ended                   bool
	// lineEnd is the last byte of a line. The first line may change it to a carriage return.
	lineEnd byte
	// isContinuation says that earlier rows, and any header, were in another reader's chunk.
	isContinuation bool
	// isBytewise stops splitUsual from being tried. It is set if that could not split any row.
	isBytewise bool
	// isUsual says that splitUsual split the current row.
	isUsual, hasEndMarker bool

	raw, data []byte
	fields    [][]byte
}

// NewReader returns a reader of rows that have the named columns.
func NewReader(in io.Reader, options *Options, columns []string) *Reader {
	return &Reader{
		Options: options, lineEnd: '\n', in: bufio.NewReaderSize(in, 64<<10), columns: columns, data: []byte{}, fields: [][]byte{},
		forceNull: options.forces("force_null", columns), forceNotNull: options.forces("force_not_null", columns),
		isBytewise: options.csv && options.escape != options.quote,
	}
}

// Line returns the number of the row last read, counting a header.
func (r *Reader) Line() int64 { return r.line }

// HasEndMarker reports whether the rows ended at a line of \. alone, after which all data is ignored.
func (r *Reader) HasEndMarker() bool { return r.hasEndMarker }

// IsKnownText reports true only if all the fields of the last row are valid UTF-8 with no NUL.
func (r *Reader) IsKnownText() bool {
	return r.isUsual && utf8.Valid(r.raw) && bytes.IndexByte(r.raw, 0) < 0
}

// Read returns a field for each column, nil for NULL, valid until the next call. It returns nil once
// it has read all its input.
func (r *Reader) Read() ([][]byte, error) {
	if r.line == 0 && !r.isContinuation {
		if err := r.readHeader(); err != nil {
			return nil, err
		}
	}
	if err := r.readRow(); err != nil {
		return nil, err
	} else if r.ended {
		extra, err := io.Copy(io.Discard, r.in)
		if err == nil && extra > 0 && r.Binary {
			err = pgerr.New(pgerr.BadCopyFileFormat, "received copy data after EOF marker")
		}
		return nil, err
	} else if len(r.fields) > len(r.columns) {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "extra data after last expected column")
	} else if len(r.fields) < len(r.columns) {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, `missing data for column "%s"`, r.columns[len(r.fields)])
	}
	return r.fields, nil
}

func (r *Reader) readHeader() error {
	if r.Binary {
		head, err := r.take(len(binarySignature) + 8)
		if errors.Is(err, errTruncated) || err == nil && !bytes.HasPrefix(head, []byte(binarySignature+"\x00\x00")) {
			return pgerr.New(pgerr.BadCopyFileFormat, "COPY file signature not recognized")
		}
		if err == nil {
			_, err = r.take(int(binary.BigEndian.Uint32(head[len(head)-4:])))
		}
		return err
	}
	if !r.header {
		return nil
	}
	err := r.readRow()
	if err == nil && r.matchHeader &&
		!slices.EqualFunc(r.fields, r.columns, func(field []byte, name string) bool { return string(field) == name }) {
		return pgerr.New(pgerr.BadCopyFileFormat, "column name mismatch in header line: expected %s", strings.Join(r.columns, ", "))
	}
	return err
}

func (r *Reader) readRow() error {
	if r.ended {
		return nil
	}
	r.line++
	r.raw = r.raw[:0]
	r.data = r.data[:0]
	r.fields = r.fields[:0]
	if r.Binary {
		return r.readBinary()
	}
	more, err := r.readLine()
	r.hasEndMarker = string(trimNewline(r.raw)) == `\.`
	r.ended = !more || r.hasEndMarker
	if r.ended || err != nil {
		return err
	}
	r.isUsual = !r.isBytewise && r.splitUsual()
	if r.isUsual {
		return nil
	}
	r.data = r.data[:0]
	r.fields = r.fields[:0]
	if r.csv {
		return r.splitCSV()
	}
	return r.splitText()
}

// take reads n bytes, which stay valid for the rest of the row.
func (r *Reader) take(n int) ([]byte, error) {
	start := len(r.data)
	if n > maxRowBytes-start {
		return nil, errLongRow
	}
	for len(r.data) < start+n {
		chunk, err := r.in.Peek(min(start+n-len(r.data), r.in.Size()))
		if err == io.EOF {
			return nil, errTruncated
		}
		if err != nil {
			return nil, err
		}
		r.data = append(r.data, chunk...)
		_, _ = r.in.Discard(len(chunk)) // They are buffered.
	}
	return r.data[start:], nil
}

func (r *Reader) readBinary() error {
	if _, err := r.in.Peek(1); err == io.EOF {
		r.ended = true
		return nil
	}
	head, err := r.take(2)
	if err != nil {
		return err
	}
	count := int(int16(binary.BigEndian.Uint16(head)))
	r.ended = count == -1
	if !r.ended && count != len(r.columns) {
		return pgerr.New(pgerr.BadCopyFileFormat, "row field count is %d, expected %d", count, len(r.columns))
	}
	for range count {
		var field []byte
		if head, err = r.take(4); err != nil {
			return err
		}
		if length := int32(binary.BigEndian.Uint32(head)); length < -1 {
			return pgerr.New(pgerr.BadCopyFileFormat, "invalid field size")
		} else if length >= 0 {
			if field, err = r.take(int(length)); err != nil {
				return err
			}
		}
		r.fields = append(r.fields, field)
	}
	return nil
}

// readLine adds a line to raw, and reports whether there was one.
func (r *Reader) readLine() (bool, error) {
	for start := len(r.raw); len(r.raw) <= maxRowBytes; {
		chunk, err := r.in.ReadSlice(r.lineEnd)
		r.raw = append(r.raw, chunk...)
		if err == nil || err == io.EOF {
			return len(r.raw) > start, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return false, err
		}
	}
	return false, errLongRow
}

func trimNewline(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
}

func isLineBreak(c byte) bool { return c == '\r' || c == '\n' }

// breakAt deals with a line break inside a row, which no quote or backslash protects. A carriage
// return in the first row shows that all lines end so.
func (r *Reader) breakAt(i int) error {
	if r.line == 1 && !r.isContinuation && r.raw[i] == '\r' {
		rest := bytes.NewReader(bytes.Clone(r.raw[i+1:]))
		r.lineEnd = '\r'
		r.isBytewise = true
		r.raw = r.raw[:i+1]
		r.in = bufio.NewReaderSize(io.MultiReader(rest, r.in), r.in.Size())
		return nil
	}
	name, escape := "newline", `\n`
	if r.raw[i] == '\r' {
		name, escape = "carriage return", `\r`
	}
	if r.csv {
		return pgerr.New(pgerr.BadCopyFileFormat, "unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return pgerr.New(pgerr.BadCopyFileFormat, "literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escape, name)
}

func (r *Reader) splitText() error {
	rawStart := 0
	start := 0
	end := len(trimNewline(r.raw))
	for i := 0; i <= end; i++ {
		if i < end && isLineBreak(r.raw[i]) {
			if err := r.breakAt(i); err != nil {
				return err
			}
			end = i
		}
		switch {
		case i == end || r.raw[i] == r.delimiter:
			field := r.data[start:]
			if string(r.raw[rawStart:i]) == r.null {
				field = nil
			}
			r.fields = append(r.fields, field)
			rawStart = i + 1
			start = len(r.data)
		case r.raw[i] != '\\' || i+1 == len(r.raw):
			r.data = append(r.data, r.raw[i])
		case r.raw[i+1] == '.':
			return pgerr.New(pgerr.BadCopyFileFormat, "end-of-copy marker corrupt")
		default:
			if i+2 == len(r.raw) && r.raw[i+1] == r.lineEnd { // An escaped newline continues the row.
				if _, err := r.readLine(); err != nil {
					return err
				}
			}
			end = max(len(trimNewline(r.raw)), i+2)
			c, size := unescape(r.raw[i+1 : end])
			r.data = append(r.data, c)
			i = i + size
		}
	}
	return nil
}

// unescape reads what follows a backslash.
func unescape(s []byte) (c byte, size int) {
	if i := strings.IndexByte(controlLetters, s[0]); i >= 0 {
		return controls[i], 1
	}
	base, start := 8, 0
	if s[0] == 'x' {
		base, start = 16, 1
	}
	for size = min(3, len(s)); size > start; size-- {
		if n, err := strconv.ParseUint(string(s[start:size]), base, 16); err == nil {
			return byte(n), size
		}
	}
	return s[0], 1
}

func (r *Reader) splitCSV() error {
	start := 0
	inQuotes := false
	quoted := false
	end := len(trimNewline(r.raw))
	for i := 0; ; i++ {
		if inQuotes && i >= len(r.raw) {
			if more, err := r.readLine(); err != nil {
				return err
			} else if !more {
				return pgerr.New(pgerr.BadCopyFileFormat, "unterminated CSV quoted field")
			}
			end = len(trimNewline(r.raw))
		} else if !inQuotes && i < end && isLineBreak(r.raw[i]) {
			if err := r.breakAt(i); err != nil {
				return err
			}
			end = i
		}
		switch {
		case !inQuotes && (i >= end || r.raw[i] == r.delimiter):
			r.addField(r.data[start:], quoted)
			start = len(r.data)
			quoted = false
			if i >= end {
				return nil
			}
		case inQuotes && r.isEscape(r.raw, i):
			i++
			r.data = append(r.data, r.raw[i])
		case r.raw[i] == r.quote:
			inQuotes, quoted = !inQuotes, true
		default:
			r.data = append(r.data, r.raw[i])
		}
	}
}
