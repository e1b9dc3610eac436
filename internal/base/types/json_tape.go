package types

import (
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// JSONToken is one value on a JSONTape. Its Text and Source are those of a JSONValue.
type JSONToken struct {
	Kind JSONKind
	// Key is set for a member of an object.
	Key, Text, Source string
	// Size counts this token and those of all the values inside it, which follow it.
	Size int
}

// JSONTape parses one value after another into a flat list, and allocates nothing once it has room. It accepts what
// ParseJSON does, and leaves it to that to say what is wrong with the rest.
//
//	{"a": [1, 2], "b": 3}   ⇒   object of size 5, array "a" of size 3, 1, 2, number "b"
type JSONTape struct {
	// Tokens, and any of their strings that had an escape, are valid until the next Parse.
	Tokens    []JSONToken
	text      string
	unescaped []byte
}

// failed stands for a place in the text after an error.
const failed = -1

// Parse reads the value that the text starts with.
func (t *JSONTape) Parse(text string) (ok bool) {
	t.text = text
	t.Tokens = t.Tokens[:0]
	t.unescaped = t.unescaped[:0]
	return t.value(0, "", 0) != failed
}

// peek returns the first byte from a place on that is not a space, and its place. The byte is 0 at the end.
func (t *JSONTape) peek(at int) (byte, int) {
	for ; uint(at) < uint(len(t.text)); at++ {
		if c := t.text[at]; c > ' ' || !isJSONSpace(c) {
			return c, at
		}
	}
	return 0, at
}

// value adds the tokens of the value at a place, and returns where it ends.
func (t *JSONTape) value(at int, key string, depth int) (end int) {
	c, at := t.peek(at)
	if depth > maxJSONDepth || c == 0 {
		return failed
	}
	index := len(t.Tokens)
	t.Tokens = append(t.Tokens, JSONToken{})
	var kind JSONKind
	var text string
	switch rest := t.text[at:]; {
	case c == '"':
		kind = JSONString
		text, end = t.stringBody(at + 1)
	case c == '{':
		kind, end = JSONObject, t.container(at+1, '}', depth)
	case c == '[':
		kind, end = JSONArray, t.container(at+1, ']', depth)
	case strings.HasPrefix(rest, "null"):
		end = at + len("null")
	case strings.HasPrefix(rest, "true"):
		kind, text = JSONBoolean, "true"
		end = at + len(text)
	case strings.HasPrefix(rest, "false"):
		kind, text = JSONBoolean, "false"
		end = at + len(text)
	default:
		kind, text = JSONNumber, leadingJSONNumber(rest)
		end = at + len(text)
	}
	if end <= at {
		return failed
	}
	token := &t.Tokens[index]
	token.Kind = kind
	token.Key = key
	token.Text = text
	token.Source = t.text[at:end]
	token.Size = len(t.Tokens) - index
	return end
}

// leadingJSONNumber returns the number that s starts with, or "".
func leadingJSONNumber(s string) string {
	digits, _ := cutDigits(s)
	end := len(digits)
	for end < len(s) && (isDigit(s[end]) || s[end] == '.' || s[end] == '-' || s[end] == '+' || s[end]|0x20 == 'e') {
		end++
	}
	if end == len(digits) && s[0] != '0' || IsJSONNumber(s[:end]) {
		return s[:end]
	}
	return ""
}

func (t *JSONTape) container(at int, closer byte, depth int) (end int) {
	c, at := t.peek(at)
	for more := c != closer; more; {
		var key string
		if closer == '}' {
			if c != '"' {
				return failed
			}
			key, at = t.stringBody(at + 1)
			c, at = t.peek(at)
			if c != ':' {
				return failed
			}
			at++
		}
		c, at = t.peek(t.value(at, key, depth+1))
		more = c == ','
		if more {
			c, at = t.peek(at + 1)
		} else if c != closer {
			return failed
		}
	}
	return at + 1
}

// endOfPlainRun returns the place of the next quote, backslash or control character, or the length of s.
func endOfPlainRun(s string, at int) int {
	for ; at+wordBytes <= len(s); at += wordBytes {
		word := wordAt(s, at)
		// Each difference has its high bit set in the first byte that it is looking for.
		found := ((word ^ lowBits*'"' - lowBits) | (word ^ lowBits*'\\' - lowBits) | (word - lowBits*' ')) &^ word & highBits
		if found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(s) && s[at] >= ' ' && s[at] != '"' && s[at] != '\\' {
		at++
	}
	return at
}

// stringBody reads up to and including the closing quote.
func (t *JSONTape) stringBody(at int) (text string, end int) {
	s, start := t.text, len(t.unescaped)
	for {
		end = endOfPlainRun(s, at)
		switch {
		case end == len(s), s[end] < ' ', s[end] == '\\' && end+1 == len(s):
			return "", failed
		case s[end] == '"' && len(t.unescaped) == start:
			return s[at:end], end + 1
		}
		t.unescaped = append(t.unescaped, s[at:end]...)
		if s[end] == '"' {
			return unsafe.String(&t.unescaped[start], len(t.unescaped)-start), end + 1
		}
		if s[end+1] == '"' {
			t.unescaped = append(t.unescaped, '"')
			at = end + 2
			continue
		}
		parser := jsonParser{text: s, at: end + 1}
		r, err := parser.escape()
		if err != nil {
			return "", failed
		}
		t.unescaped = utf8.AppendRune(t.unescaped, r)
		at = parser.at
	}
}
