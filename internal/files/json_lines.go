package files

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/csv"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

// jsonRows reads objects that follow one another, a line each or not, or that make up one array.
type jsonRows struct {
	in           *bufio.Reader
	start, lines int
	text         []byte
	// names are plain, and columns finds the one for a key. With grows set, a new key adds one.
	names   []string
	columns map[string]int
	grows   bool
	cells   []types.JSONValue
}

func newJSONRows(in *bufio.Reader, names []string) *jsonRows {
	return &jsonRows{in: in, lines: 1, names: names, columns: map[string]int{}, grows: names == nil, cells: make([]types.JSONValue, len(names))}
}

func (r *jsonRows) line() int { return r.start }

func (r *jsonRows) readByte() (byte, error) {
	b, err := r.in.ReadByte()
	switch b {
	case '\n':
		r.lines++
	case '\r':
		if !r.isNext('\n') {
			r.lines++
		}
	}
	return b, err
}

func (r *jsonRows) isNext(b byte) bool {
	next, _ := r.in.Peek(1) // The next read reports a failure.
	return len(next) == 1 && next[0] == b
}

// findObject reads up to a {, past what may stand between objects: commas, brackets, comments and code fences.
func (r *jsonRows) findObject() error {
	for inComment := false; ; {
		b, err := r.readByte()
		switch {
		case err != nil:
			return err
		case inComment || b == '/' && r.isNext('/') || b == '#' || b == '`':
			inComment = b != '\n' && b != '\r'
		case b == '{':
			return nil
		case b > ' ' && b != ',' && b != '[' && b != ']':
			return pgerr.New(pgerr.InvalidTextRepresentation, "line %d: a row must be a JSON object, and cannot start with %q", r.lines, b)
		}
	}
}

func (r *jsonRows) readObject() (string, error) {
	if err := r.findObject(); err != nil {
		return "", err
	}
	r.start, r.text = r.lines, append(r.text[:0], '{')
	for depth, inString, escaped := 1, false, false; depth > 0; {
		b, err := r.readByte()
		if errors.Is(err, io.EOF) || inString && b == '\n' {
			return "", pgerr.New(pgerr.InvalidTextRepresentation, "line %d: the JSON object is not closed", r.start)
		} else if err != nil {
			return "", err
		} else if len(r.text) > csv.MaxRecordBytes {
			return "", pgerr.New(pgerr.ProgramLimitExceeded, "line %d: the JSON object is longer than the limit of %d MB", r.start, csv.MaxRecordBytes>>20)
		}
		switch r.text = append(r.text, b); {
		case inString:
			inString, escaped = escaped || b != '"', !escaped && b == '\\'
		case b == '"':
			inString = true
		case b == '{':
			depth++
		case b == '}':
			depth--
		}
	}
	return string(r.text), nil
}

// maxColumns bounds the keys of all of a file's objects together.
const maxColumns = 10_000

func (r *jsonRows) next() ([]types.JSONValue, error) {
	text, err := r.readObject()
	if err != nil {
		return nil, err
	}
	object, err := types.ParseJSON(text)
	if err != nil {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "line %d: %w", r.start, err).WithDetail("%s", pgerr.From(err).Detail)
	}
	clear(r.cells)
	for i, key := range object.Keys {
		column, known := r.columns[key]
		if !known {
			name := cmp.Or(csv.PlainName(key), "column")
			if column = slices.Index(r.names, name); column < 0 && (!r.grows || len(r.names) == maxColumns) {
				return nil, pgerr.New(pgerr.ProgramLimitExceeded, "line %d: the key %q is one more than the %d columns that the file may have", r.start, key, len(r.names))
			} else if column < 0 {
				column, r.names, r.cells = len(r.names), append(r.names, name), append(r.cells, types.JSONValue{})
			}
			r.columns[strings.Clone(key)] = column
		}
		if r.cells[column].Kind != types.JSONNull {
			return nil, pgerr.New(pgerr.DuplicateColumn, "line %d: two keys both give the column %q", r.start, r.names[column])
		}
		r.cells[column] = object.Items[i]
	}
	return r.cells, nil
}

func (v *survey) surveyJSON(in *bufio.Reader) error {
	for rows := newJSONRows(in, nil); ; v.rows++ {
		cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			v.names = rows.names
			return nil
		} else if err != nil {
			return err
		}
		for i, cell := range cells {
			if i == len(v.shapes) {
				v.shapes = append(v.shapes, &shape{})
			}
			v.shapes[i].observeJSON(cell, rows.line())
		}
	}
}
