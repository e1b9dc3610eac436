package copyformat

import (
	"bytes"
	"io"
	"slices"
)

// ChunkBytes is the usual size of a Cutter's chunks.
const ChunkBytes = 1 << 20

// Cutter cuts text or CSV data between rows, into chunks that can be read in parallel. It leaves the end of the data to a
// single reader, and so too whatever it cannot cut: the binary format, lines that end in CR, and all from a very long row on.
type Cutter struct {
	in         io.Reader
	options    *Options
	columns    []string
	chunkBytes int
	// tail has been read, and is in no chunk yet. err is what reading past it gave.
	tail   []byte
	err    error
	hasCut bool
}

// NewCutter returns a cutter of rows that have the named columns.
func NewCutter(in io.Reader, options *Options, columns []string) *Cutter {
	return &Cutter{in: in, options: options, columns: columns, chunkBytes: ChunkBytes}
}

// Next returns a reader of the next chunk, which counts its lines from the start of that. Once it has returned nil, Rest
// reads what is left.
func (c *Cutter) Next() *Reader {
	const mostChunks = 8
	for size := c.chunkBytes; size <= mostChunks*c.chunkBytes && !c.options.Binary; size *= 2 {
		for len(c.tail) < size && c.err == nil {
			// A small COPY should not pay for a whole chunk.
			c.tail = slices.Grow(c.tail, min(max(len(c.tail), 4<<10), size-len(c.tail)))
			var n int
			n, c.err = c.in.Read(c.tail[len(c.tail):min(cap(c.tail), size)])
			c.tail = c.tail[:len(c.tail)+n]
		}
		if c.err != nil {
			return nil
		}
		end := c.options.endOfRows(c.tail)
		if end == 0 {
			continue
		}
		chunk := c.tail[:end]
		if !c.hasCut && !c.endsLinesInFeeds(chunk) {
			return nil
		}
		r := c.reader(bytes.NewReader(chunk))
		c.tail = append(make([]byte, 0, c.chunkBytes), c.tail[end:]...)
		c.hasCut = true
		return r
	}
	return nil
}

// Rest returns a reader of all that is in no chunk.
func (c *Cutter) Rest() *Reader { return c.reader(io.MultiReader(bytes.NewReader(c.tail), unread{c})) }

// Discard reads the data to its end, and ignores it.
func (c *Cutter) Discard() error {
	_, err := io.Copy(io.Discard, unread{c})
	return err
}

// unread is the data past a cutter's tail.
type unread struct{ *Cutter }

func (u unread) Read(p []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	return u.in.Read(p)
}

func (c *Cutter) reader(in io.Reader) *Reader {
	r := NewReader(in, c.options, c.columns)
	r.isContinuation = c.hasCut
	return r
}

// endsLinesInFeeds goes by the first row, as a Reader does.
func (c *Cutter) endsLinesInFeeds(chunk []byte) bool {
	r := c.reader(bytes.NewReader(chunk))
	return r.readRow() == nil && r.lineEnd == '\n'
}

// endOfRows returns the place after the last LF that ends a row, or 0. The data starts with a row.
func (o *Options) endOfRows(data []byte) int {
	if o.csv && o.escape != o.quote {
		return o.endOfEscapedRows(data)
	}
	end := bytes.LastIndexByte(data, '\n') + 1
	quotes := bytes.Count(data[:end], []byte{o.quote})
	for end > 0 {
		line := data[:end-1]
		backslashes := len(line) - len(bytes.TrimRight(line, `\`))
		if o.csv && quotes%2 == 0 || !o.csv && backslashes%2 == 0 {
			break
		}
		end = bytes.LastIndexByte(line, '\n') + 1
		quotes -= bytes.Count(line[end:], []byte{o.quote})
	}
	return end
}

// endOfEscapedRows is endOfRows for CSV in which quotes need not come in pairs.
func (o *Options) endOfEscapedRows(data []byte) (end int) {
	inQuotes := false
	for i := 0; i < len(data); i++ {
		switch {
		case inQuotes && o.isEscape(data, i):
			i++
		case data[i] == o.quote:
			inQuotes = !inQuotes
		case data[i] == '\n' && !inQuotes:
			end = i + 1
		}
	}
	return end
}

// isEscape reports whether byte i of quoted CSV escapes the next.
func (o *Options) isEscape(data []byte, i int) bool {
	return data[i] == o.escape && i+1 < len(data) && (data[i+1] == o.quote || data[i+1] == o.escape)
}
