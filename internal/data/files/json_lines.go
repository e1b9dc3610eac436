package files

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// jsonRows reads a chunk of a sequence of JSON objects, on one line each or over several, or of one array of objects.
type jsonRows struct {
	chunk csv.Chunk
	// at is past the current row, and lines is at its start.
	at    int
	lines csv.Lines
	tape  types.JSONTape

	// observed finds the keys' positions in a tally, and stored their columns.
	observed, stored keyFinder
	// cells has the token of each column's value in the current row, or 0.
	cells []int
}

// keyFinder looks keys up in a map. It first tries the key that was at the same place in the previous object.
type keyFinder struct {
	keys    []string
	numbers []int
}

func (f *keyFinder) find(numbers map[string]int, key string, place int) (number int, known bool) {
	if place < len(f.keys) && f.keys[place] == key {
		return f.numbers[place], true
	}
	number, known = numbers[key]
	if known && place == len(f.keys) {
		f.keys = append(f.keys, strings.Clone(key))
		f.numbers = append(f.numbers, number)
	}
	return number, known
}

func newJSONRows(c csv.Chunk) *jsonRows {
	return &jsonRows{chunk: c, lines: csv.NewLines(c.Text, c.Line)}
}

func (r *jsonRows) line() int { return r.lines.Line }

func (r *jsonRows) rest() csv.Chunk { return csv.Chunk{Text: r.chunk.Text[r.at:], Line: r.line()} }

// findObject moves up to a {, past what may stand between objects: commas, brackets, comments and code fences.
func (r *jsonRows) findObject() error {
	for text := r.chunk.Text; ; r.at++ {
		r.lines.Reach(r.at)
		if r.at == len(text) {
			return io.EOF
		}
		switch b := text[r.at]; {
		case b == '{':
			return nil
		case b == '#', b == '`', strings.HasPrefix(text[r.at:], "//"), text[r.at:] == "/" && !r.chunk.IsLast:
			length := strings.IndexAny(text[r.at:], "\r\n")
			if length < 0 {
				return r.awaitRest()
			}
			r.at += length
		case b > ' ' && b != ',' && b != '[' && b != ']':
			return pgerr.New(pgerr.InvalidTextRepresentation, "line %d: a row must be a JSON object, and cannot start with %q", r.line(), b)
		}
	}
}

// awaitRest leaves the rest of the chunk to be continued by the next.
func (r *jsonRows) awaitRest() error {
	if len(r.chunk.Text)-r.at > csv.MaxRecordBytes {
		return r.errTooLong()
	}
	return io.EOF
}

func (r *jsonRows) errTooLong() error {
	return pgerr.New(
		pgerr.ProgramLimitExceeded,
		"line %d: the JSON object is longer than the limit of %d MB",
		r.line(),
		csv.MaxRecordBytes>>20,
	)
}

func (r *jsonRows) next() error {
	if err := r.findObject(); err != nil {
		return err
	}
	if !r.tape.Parse(r.chunk.Text[r.at:]) {
		return r.diagnose()
	}
	length := len(r.tape.Tokens[0].Source)
	if length > csv.MaxRecordBytes {
		return r.errTooLong()
	}
	r.at += length
	return nil
}

// diagnose says why the object at the current place did not parse.
func (r *jsonRows) diagnose() error {
	text := r.chunk.Text[r.at:]
	end := 1
	for depth, inString, escaped := 1, false, false; depth > 0; end++ {
		switch {
		case end > csv.MaxRecordBytes:
			return r.errTooLong()
		case end == len(text) && !r.chunk.IsLast:
			return io.EOF
		case end == len(text), inString && text[end] == '\n':
			return pgerr.New(pgerr.InvalidTextRepresentation, "line %d: the JSON object is not closed", r.line())
		case inString:
			inString = escaped || text[end] != '"'
			escaped = !escaped && text[end] == '\\'
		case text[end] == '"':
			inString = true
		case text[end] == '{':
			depth++
		case text[end] == '}':
			depth--
		}
	}
	_, err := types.ParseJSON(text[:end])
	return pgerr.New(pgerr.InvalidTextRepresentation, "line %d: %w", r.line(), err).WithDetail("%s", pgerr.From(err).Detail)
}

// maxColumns bounds the keys of all of a file's objects together.
const maxColumns = 10_000

func (r *jsonRows) errExtraKey(key string, columns int) error {
	return pgerr.New(pgerr.ProgramLimitExceeded, "line %d: the key %q is one more than the %d columns that the file may have",
		r.line(), key, columns)
}

func (r *jsonRows) errRepeatedKey(key string) error {
	return pgerr.New(pgerr.DuplicateColumn, "line %d: the object has the key %q twice", r.line(), key)
}

func (r *jsonRows) observe(t *tally) error {
	tokens, row := r.tape.Tokens, t.rows+1
	for at, place := 1, 0; at < len(tokens); at, place = at+tokens[at].Size, place+1 {
		text := tokens[at].Key
		position, known := r.observed.find(t.positions, text, place)
		if !known && len(t.keys) == maxColumns {
			return r.errExtraKey(text, maxColumns)
		}
		if !known {
			position = t.addKey(strings.Clone(text))
		}
		if tokens[at].Kind == types.JSONNull {
			continue
		}
		key := &t.keys[position]
		if key.last == row {
			return r.errRepeatedKey(text)
		}
		key.last = row
		first := &t.keys[key.first]
		first.clash = first.clash || first.lastNamed == row
		first.lastNamed = row
		t.shapes[position].observeJSON(tokens[at:], r.line())
	}
	return nil
}

// findCells finds the value of each of a file's columns in the current row.
func (r *jsonRows) findCells(v *survey) error {
	if r.cells == nil {
		r.cells = make([]int, len(v.names))
	}
	clear(r.cells)
	tokens := r.tape.Tokens
	for at, place := 1, 0; at < len(tokens); at, place = at+tokens[at].Size, place+1 {
		switch column, known := r.stored.find(v.keys, tokens[at].Key, place); {
		case !known:
			return r.errExtraKey(tokens[at].Key, len(v.keys))
		case tokens[at].Kind == types.JSONNull:
		case r.cells[column] != 0:
			return r.errRepeatedKey(tokens[at].Key)
		default:
			r.cells[column] = at
		}
	}
	return nil
}

func (r *jsonRows) store(b *textBatch) error {
	if err := r.findCells(b.survey); err != nil {
		return err
	}
	for i, source := range b.sources {
		var err error
		switch {
		case source < 0:
			continue
		case r.cells[source] == 0:
			b.Columns[i].SetNull(b.Len)
		default:
			err = b.setJSON(b.Columns[i], b.Len, r.tape.Tokens[r.cells[source]:], &b.spellings[i])
		}
		if err != nil || b.columns[i].NotNull && b.Columns[i].IsNull(b.Len) {
			return b.refuse(err, r.line(), i)
		}
	}
	return nil
}

// nameKeys gives each key its column. The names do not depend on the keys' order, so that files agree on them.
func (v *survey) nameKeys(t *tally) {
	v.keys = map[string]int{}
	for position, key := range t.keys {
		name := t.columnOf(key)
		column := slices.Index(v.names, name)
		if column < 0 {
			column = len(v.names)
			v.names = append(v.names, name)
			v.shapes = append(v.shapes, &shape{})
		}
		v.shapes[column].merge(t.shapes[position], v.path)
		v.keys[key.text] = column
	}
}

// columnOf returns a key's column. Of keys that clash, one that is plain keeps its name, and the others get _2, _3 and so on.
func (t *tally) columnOf(key jsonKey) string {
	if !t.keys[key.first].clash || key.text == key.name {
		return key.name
	}
	rank := 0
	for _, other := range t.keys {
		if other.first == key.first && (other.text == key.name || other.text < key.text) {
			rank++
		}
	}
	name := key.name
	for suffix := 2; rank > 0; suffix++ {
		name = key.name + "_" + strconv.Itoa(suffix)
		if _, taken := t.firsts[name]; !taken {
			rank--
		}
	}
	return name
}
