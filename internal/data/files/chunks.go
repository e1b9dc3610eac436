package files

import (
	"bytes"
	"io"
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/data/csv"
)

// The first chunk is small, for a small file or a query with a LIMIT. Each is twice the last, up to the usual size.
const firstChunkBytes, usualChunkBytes = 32 << 10, 1 << 20

// chunk is a part of a text file, not yet checked.
type chunk struct {
	csv.Chunk
	// feedLine is the line that it starts on, if only LFs end lines.
	feedLine int
	// failure is why the file cannot be read past it.
	failure error
}

// cutter cuts a file's text into chunks, where a row most likely starts. Where a row does start can be known only from
// all the text before it, so whoever parses the chunks must be ready for one that ends inside a row.
type cutter struct {
	in io.Reader
	// boundary returns a likely start of a row, late in a text that starts with one. It returns 0 if it finds none.
	boundary   func(text []byte) int
	size, most int
	// tail has been read, and belongs to the next chunk.
	tail           []byte
	line, feedLine int
}

func newCutter(in io.Reader, boundary func([]byte) int, chunkBytes int) *cutter {
	return &cutter{in: in, boundary: boundary, size: min(firstChunkBytes, chunkBytes), most: chunkBytes, line: 1, feedLine: 1}
}

// next returns a chunk whose text is never written again.
func (c *cutter) next() chunk {
	// A whole number of blocks of one size lets the allocator use the same memory again.
	text := make([]byte, (len(c.tail)+c.size/2+c.size)/c.size*c.size)
	c.size = min(2*c.size, c.most)
	n := copy(text, c.tail)
	var err error
	for n < len(text) && err == nil {
		var more int
		more, err = c.in.Read(text[n:])
		n += more
	}
	text = text[:n]
	result := chunk{Chunk: csv.Chunk{Line: c.line, IsLast: err == io.EOF}, feedLine: c.feedLine}
	if !result.IsLast {
		result.failure = err
		// A CR at the end may be half of a CRLF.
		n = len(bytes.TrimSuffix(text[:csv.WholeCharacters(text)], []byte{'\r'}))
		if start := c.boundary(text[:n]); start > 0 && err == nil {
			n = start
		}
	}
	c.tail = text[n:]
	result.Text = unsafe.String(unsafe.SliceData(text), n)
	feeds := strings.Count(result.Text, "\n")
	c.feedLine += feeds
	c.line += feeds
	if returns := strings.Count(result.Text, "\r"); returns > 0 {
		c.line += returns - strings.Count(result.Text, "\r\n")
	}
	return result
}

// delimitedBoundary returns the start of the last line that has an even number of quotes before it. A stray quote in a bare
// field can mislead it, and if no line will do it returns the start of the last.
func delimitedBoundary(text []byte, quote byte) int {
	lineEnd := byte('\n')
	if bytes.IndexByte(text, lineEnd) < 0 {
		lineEnd = '\r'
	}
	last := bytes.LastIndexByte(text, lineEnd) + 1
	quotes := bytes.Count(text[:last], []byte{quote})
	for start := last; start > len(text)/2; {
		if quotes%2 == 0 {
			return start
		}
		previous := bytes.LastIndexByte(text[:start-1], lineEnd) + 1
		quotes -= bytes.Count(text[previous:start], []byte{quote})
		start = previous
	}
	return last
}

// jsonBoundary returns the start of the last line that opens an object and is indented as the first object is. If there is
// none, as in an array on one line, it returns the last place between two objects.
func jsonBoundary(text []byte) int {
	first := max(bytes.IndexByte(text, '{'), 0)
	indent := text[len(bytes.TrimRight(text[:first], " \t")):first]
	if at := bytes.LastIndex(text, []byte("\n"+string(indent)+"{")); at > len(text)/2 {
		return at + 1
	}
	// The first key tells a row from an object in a nested array.
	opening := text[first:]
	opening = opening[:max(bytes.IndexByte(opening, ':'), 0)]
	if at := bytes.LastIndex(text, opening); at > len(text)/2 {
		return at
	}
	return 0
}
