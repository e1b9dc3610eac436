package files

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// shape is what a text file's values say of a column, or of a part of one.
type shape struct {
	csv.Evidence
	// kinds has a bit for each kind of JSON value seen.
	kinds uint8
	// unnameable marks objects in which a key has no plain name, or the same one as another.
	unnameable bool
	// For an object, members has the shape of each key's values, in the order of keys. For an array, it has one shape
	// for all the elements.
	keys    []string
	members []*shape
}

// An object with more than maxMembers keys is a map in all but name, and is kept as JSON text.
const maxMembers = 200

func (s *shape) member(key string) *shape {
	i := slices.Index(s.keys, key)
	if i < 0 {
		i = len(s.keys)
		if i > maxMembers {
			return &shape{}
		}
		s.keys = append(s.keys, strings.Clone(key))
		s.members = append(s.members, &shape{})
	}
	return s.members[i]
}

// observeJSON takes in the value that some tokens start with.
func (s *shape) observeJSON(tokens []types.JSONToken, line int) {
	value := &tokens[0]
	s.kinds |= 1 << value.Kind
	switch value.Kind {
	case types.JSONString:
		s.ObserveString(value.Text, line)
	case types.JSONNumber:
		s.ObserveNumber(plainNumber(value.Text), line)
	case types.JSONBoolean:
		s.Observe(value.Text, line)
	case types.JSONArray:
		for at := 1; at < value.Size; at += tokens[at].Size {
			s.member("").observeJSON(tokens[at:], line)
		}
	case types.JSONObject:
		if s.isKeptAsText() {
			return
		}
		names := make([]string, 0, 16)
		for at := 1; at < value.Size && len(names) <= maxMembers; at += tokens[at].Size {
			name := csv.PlainName(tokens[at].Key)
			s.unnameable = s.unnameable || name == "" || slices.Contains(names, name)
			names = append(names, name)
			s.member(name).observeJSON(tokens[at:], line)
		}
	}
}

// isKeptAsText reports whether the values include objects whose members cannot be fields.
func (s *shape) isKeptAsText() bool { return s.unnameable || len(s.keys) > maxMembers }

// plainNumber spells a JSON number so that it has one reading: in a CSV file, 1e5 may be a code.
func plainNumber(text string) string {
	for i := len(text) - 1; i > 0 && text[i] >= '0'; i-- {
		if text[i] > '9' && strings.IndexByte(text, '.') < 0 {
			return text[:i] + "e+" + text[i+1:]
		}
	}
	return text
}

func (s *shape) fork() *shape {
	fork := &shape{Evidence: s.Fork(), unnameable: s.unnameable, keys: slices.Clip(s.keys)}
	for _, member := range s.members {
		fork.members = append(fork.members, member.fork())
	}
	return fork
}

func (s *shape) canJoin(later *shape) bool {
	n := len(later.keys)
	return s.CanJoin(&later.Evidence) && (s.isKeptAsText() || !later.unnameable && n <= len(s.keys) && slices.Equal(s.keys[:n], later.keys) &&
		slices.EqualFunc(s.members[:n], later.members, (*shape).canJoin))
}

func (s *shape) join(later *shape) {
	s.Join(&later.Evidence)
	s.kinds |= later.kinds
	for i := 0; i < len(later.members) && !s.isKeptAsText(); i++ {
		s.members[i].join(later.members[i])
	}
}

func (s *shape) merge(other *shape, file string) {
	s.Merge(&other.Evidence, file)
	s.kinds = s.kinds | other.kinds
	s.unnameable = s.unnameable || other.unnameable
	for i, key := range other.keys {
		s.member(key).merge(other.members[i], file)
	}
}

// field returns the type of the values. Dates are recognised only at the top, where a spelling applies.
func (s *shape) field(name string, stated, usual byte, top bool) parquet.Field {
	field := parquet.Field{Name: name, Type: types.Text}
	const containers = 1<<types.JSONArray | 1<<types.JSONObject
	switch kinds := s.kinds &^ (1 << types.JSONNull); {
	case kinds == 1<<types.JSONArray:
		field.Children = []parquet.Field{s.elementField()}
		field.SetList()
	case kinds == 1<<types.JSONObject && len(s.keys) > 0 && !s.isKeptAsText():
		var members []types.Field
		for i, member := range s.members {
			child := member.field(s.keys[i], '.', '.', false)
			field.Children = append(field.Children, child)
			members = append(members, types.Field{Name: child.Name, Type: child.Type})
		}
		field.Type = types.RecordOf(members)
	case kinds&containers == 0 && (top || kinds&(1<<types.JSONString) == 0):
		field.Type = s.Type(name, stated, usual)
	}
	return field
}

// elementField keeps an inner array as JSON text, as the rows of a SQL array must be of one length.
func (s *shape) elementField() parquet.Field {
	if len(s.members) == 0 || s.members[0].kinds&(1<<types.JSONArray) != 0 {
		return parquet.Field{Name: "element", Type: types.Text}
	}
	return s.members[0].field("element", '.', '.', false)
}
