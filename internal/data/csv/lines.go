package csv

import "strings"

// Lines follows a place in a text, and knows the line that it is on. Lines may end in LF, CRLF or CR.
type Lines struct {
	text string
	// Line is the number of the current line, and end is where its line break or the text's end is.
	Line, end int
	// The next LF and the next CR are at these places, or else these are the text's length.
	feed, carriageReturn int
}

// NewLines starts at the beginning of a text, which is on the given line.
func NewLines(text string, line int) Lines {
	l := Lines{text: text, Line: line, feed: indexFrom(text, 0, '\n'), carriageReturn: indexFrom(text, 0, '\r')}
	l.end = min(l.feed, l.carriageReturn)
	return l
}

// indexFrom returns the first place of a byte from a place on, or the text's length.
func indexFrom(text string, from int, b byte) int {
	if i := strings.IndexByte(text[from:], b); i >= 0 {
		return from + i
	}
	return len(text)
}

// skip moves on to the next line, and returns where that starts.
func (l *Lines) skip() (start int) {
	start = l.end + 1
	if l.feed == start && start < len(l.text) && l.end == l.carriageReturn {
		start++
	}
	if l.feed < start {
		l.feed = indexFrom(l.text, start, '\n')
	}
	if l.carriageReturn < start {
		l.carriageReturn = indexFrom(l.text, start, '\r')
	}
	l.Line++
	l.end = min(l.feed, l.carriageReturn)
	return start
}

// Reach moves on to the line that holds a place.
func (l *Lines) Reach(place int) {
	for l.end < place {
		l.skip()
	}
}
