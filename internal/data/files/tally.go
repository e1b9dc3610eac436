package files

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/data/csv"
)

// tally is what some rows of a text file show. A file's tally is forked for each chunk, and the forks are joined to it in
// order. A chunk whose fork cannot be joined is observed again, by the file's own tally.
type tally struct {
	rows, bytes int64
	// shapes has one for each column of a CSV file, or each key of a JSON file.
	shapes []*shape

	// blank counts the rows of empty cells that were kept.
	blank int
	// padded gives, for each column, the first line whose unquoted value has spaces around it, or 0 if none has.
	padded []int
	// lastLine is where the last row is. lastLabel is its first cell, if that is short enough to label a row of totals.
	lastLine  int
	lastLabel []byte

	keys []jsonKey
	// positions finds a key by its text, and firsts the first key that has a plain name.
	positions, firsts map[string]int
}

// jsonKey is a key of a file's objects. Keys that have the same plain name, such as "Type" and "@type", make one column,
// unless some object has values for two of them.
type jsonKey struct {
	text, name string
	// first is the position of the first key of that name. Only that one has clash and lastNamed.
	first int
	clash bool
	// The last rows, from 1, that had a value for the key and for its name.
	last, lastNamed int64
}

func newTally(columns int) *tally {
	t := &tally{padded: make([]int, columns), positions: map[string]int{}, firsts: map[string]int{}}
	for range columns {
		t.shapes = append(t.shapes, &shape{})
	}
	return t
}

func (t *tally) addKey(text string) (position int) {
	position = len(t.keys)
	name := cmp.Or(csv.PlainName(text), "column")
	if _, known := t.firsts[name]; !known {
		t.firsts[name] = position
	}
	t.positions[text] = position
	t.keys = append(t.keys, jsonKey{text: text, name: name, first: t.firsts[name]})
	t.shapes = append(t.shapes, &shape{})
	return position
}

func (t *tally) fork() *tally {
	fork := &tally{padded: make([]int, len(t.padded)), positions: maps.Clone(t.positions), firsts: maps.Clone(t.firsts)}
	for _, s := range t.shapes {
		fork.shapes = append(fork.shapes, s.fork())
	}
	for _, key := range t.keys {
		fork.keys = append(fork.keys, jsonKey{text: key.text, name: key.name, first: key.first})
	}
	return fork
}

func (t *tally) canJoin(later *tally) bool {
	n := len(later.keys)
	return n <= len(t.keys) && slices.EqualFunc(t.keys[:n], later.keys, func(a, b jsonKey) bool { return a.text == b.text }) &&
		slices.EqualFunc(t.shapes[:len(later.shapes)], later.shapes, (*shape).canJoin)
}

func (t *tally) join(later *tally) {
	t.rows += later.rows
	t.bytes += later.bytes
	t.blank += later.blank
	if later.rows > 0 {
		t.lastLine, t.lastLabel = later.lastLine, later.lastLabel
	}
	for i, line := range later.padded {
		t.padded[i] = cmp.Or(t.padded[i], line)
	}
	for i, key := range later.keys {
		t.keys[i].clash = t.keys[i].clash || key.clash
	}
	for i, s := range later.shapes {
		t.shapes[i].join(s)
	}
}
