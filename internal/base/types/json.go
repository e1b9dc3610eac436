package types

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// JSONKind is the kind of a JSON value. Kinds are in jsonb's sort order.
type JSONKind uint8

// The kinds of JSON value.
const (
	JSONNull JSONKind = iota
	JSONString
	JSONNumber
	JSONBoolean
	JSONArray
	JSONObject
)

// String returns the kind as json_typeof names it.
func (k JSONKind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// JSONValue is a parsed json or jsonb value.
type JSONValue struct {
	Kind JSONKind
	// Moment is the SQL type of a string that a jsonpath has read as a date or a time. Otherwise it is KindUnknown.
	Moment Kind
	// Text is a string's content, or the spelling of a number or boolean.
	Text string
	// Source is the text that the value was parsed from, if any. The json type preserves it.
	Source string
	// Keys are an object's keys, in step with Items.
	Keys  []string
	Items []JSONValue
}

// maxJSONDepth keeps hostile nesting from exhausting the stack.
const maxJSONDepth = 10_000

// ParseJSON parses a json value, keeping the order and the duplicates of keys.
func ParseJSON(text string) (JSONValue, error) { return (&jsonParser{text: text}).document() }

// ParseJSONB parses a jsonb value: keys are sorted, the last duplicate wins, and numbers take
// numeric's spelling.
func ParseJSONB(text string) (JSONValue, error) {
	return (&jsonParser{text: text, canonical: true, asText: true}).document()
}

// checkJSON gives ParseJSON's error, and builds no tree.
func checkJSON(text string) error {
	_, err := (&jsonParser{text: text, checksOnly: true}).document()
	return err
}

// CheckJSONEscapes refuses a json value with an escape that text cannot hold: \u0000, or half of a surrogate
// pair. The type stores those, but PostgreSQL's functions that look into a value fail on them.
func CheckJSONEscapes(text string) error {
	if strings.IndexByte(text, '\\') < 0 {
		return nil
	}
	if !strings.Contains(text, `\u0000`) && !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return nil
	}
	_, err := (&jsonParser{text: text, asText: true, checksOnly: true}).document()
	return err
}

// Number returns the value of a jsonb number.
func (j JSONValue) Number() Decimal {
	d, _ := ParseDecimal(j.Text) // ParseJSONB has checked it.
	return d
}

// Member returns an object's last value under the key.
func (j JSONValue) Member(key string) (JSONValue, bool) {
	for i, k := range slices.Backward(j.Keys) {
		if k == key {
			return j.Items[i], true
		}
	}
	return JSONValue{}, false
}

// HasUniqueKeys reports whether no object in the value, at any depth, has a key twice.
func (j JSONValue) HasUniqueKeys() bool {
	if len(slices.Compact(slices.Sorted(slices.Values(j.Keys)))) < len(j.Keys) {
		return false
	}
	return !slices.ContainsFunc(j.Items, func(item JSONValue) bool { return !item.HasUniqueKeys() })
}

// NewJSONBObject builds an object in jsonb's key order, shorter keys first. The last duplicate wins.
func NewJSONBObject(keys []string, items []JSONValue) JSONValue {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(compareJSONBKeys(keys[a], keys[b]), cmp.Compare(b, a))
	})
	order = slices.CompactFunc(order, func(a, b int) bool { return keys[a] == keys[b] })
	object := JSONValue{Kind: JSONObject, Keys: make([]string, len(order)), Items: make([]JSONValue, len(order))}
	for i, from := range order {
		object.Keys[i], object.Items[i] = keys[from], items[from]
	}
	return object
}

// String returns the value as jsonb prints it.
func (j JSONValue) String() string { return string(j.Append(nil)) }

// Append appends the value as jsonb prints it.
func (j JSONValue) Append(dst []byte) []byte {
	switch j.Kind {
	case JSONNull:
		return append(dst, "null"...)
	case JSONString:
		return AppendJSONString(dst, j.Text)
	case JSONNumber, JSONBoolean:
		return append(dst, j.Text...)
	}
	brackets := "[]"
	if j.Kind == JSONObject {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, item := range j.Items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if j.Kind == JSONObject {
			dst = append(AppendJSONString(dst, j.Keys[i]), ": "...)
		}
		dst = item.Append(dst)
	}
	return append(dst, brackets[1])
}

const (
	jsonEscaped = "\"\\\b\f\n\r\t/"
	jsonEscapes = `"\bfnrt/`
	hexDigits   = "0123456789abcdef"
)

// AppendJSONString appends s as a JSON string.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	plain := 0
	for at, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, s[plain:at]...)
		plain = at + 1
		if i := strings.IndexByte(jsonEscaped, c); i >= 0 {
			dst = append(dst, '\\', jsonEscapes[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(append(dst, s[plain:]...), '"')
}

type jsonParser struct {
	text string
	at   int
	// canonical is set for jsonb, and asText wherever strings must be valid as text.
	canonical, asText bool
	// checksOnly leaves arrays and objects empty.
	checksOnly bool
}

func errJSON(detail string, args ...any) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...)
}

func (p *jsonParser) document() (JSONValue, error) {
	value, err := p.value(0)
	p.skipSpace()
	if err == nil && p.at < len(p.text) {
		err = p.expected("end of input")
	}
	return value, err
}

func (p *jsonParser) skipSpace() {
	for p.at < len(p.text) && isJSONSpace(p.text[p.at]) {
		p.at++
	}
}

func isJSONSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func (p *jsonParser) accept(c byte) bool {
	p.skipSpace()
	if p.at < len(p.text) && p.text[p.at] == c {
		p.at++
		return true
	}
	return false
}

// word returns the token at the cursor, which is not a string.
func (p *jsonParser) word() string {
	rest := p.text[p.at:]
	for end := range len(rest) {
		switch rest[end] {
		case ' ', '\t', '\n', '\r', ',', ':', '[', ']', '{', '}', '"':
			return rest[:max(end, 1)]
		}
	}
	return rest
}

func (p *jsonParser) expected(what string) error {
	if p.at == len(p.text) {
		return errJSON("The input string ended unexpectedly.")
	}
	return errJSON("Expected %s, but found \"%s\".", what, p.word())
}

func (p *jsonParser) value(depth int) (value JSONValue, err error) {
	if depth > maxJSONDepth {
		return value, pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded")
	}
	p.skipSpace()
	start := p.at
	switch {
	case p.accept('"'):
		value.Kind = JSONString
		value.Text, err = p.stringBody()
	case p.accept('['):
		value, err = p.container(JSONArray, ']', depth)
	case p.accept('{'):
		if value, err = p.container(JSONObject, '}', depth); err == nil && p.canonical {
			value = NewJSONBObject(value.Keys, value.Items)
		}
	default:
		value, err = p.literal()
	}
	value.Source = p.text[start:p.at]
	return value, err
}

func (p *jsonParser) container(kind JSONKind, closer byte, depth int) (JSONValue, error) {
	value := JSONValue{Kind: kind}
	for done := p.accept(closer); !done; {
		if kind == JSONObject {
			if !p.accept('"') {
				return value, p.expected("string")
			}
			key, err := p.stringBody()
			if err != nil {
				return value, err
			}
			if !p.accept(':') {
				return value, p.expected(`":"`)
			}
			if !p.checksOnly {
				value.Keys = append(value.Keys, key)
			}
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return value, err
		}
		if !p.checksOnly {
			value.Items = append(value.Items, item)
		}
		done = p.accept(closer)
		if !done && !p.accept(',') {
			return value, p.expected(`"," or "` + string(closer) + `"`)
		}
	}
	return value, nil
}

func (p *jsonParser) literal() (JSONValue, error) {
	word := p.word()
	if word == "" || strings.Contains(",:]}", word) {
		return JSONValue{}, p.expected("JSON value")
	}
	p.at += len(word)
	switch {
	case word == "null":
		return JSONValue{}, nil
	case word == "true" || word == "false":
		return JSONValue{Kind: JSONBoolean, Text: word}, nil
	case !IsJSONNumber(word):
		return JSONValue{}, errJSON("Token \"%s\" is invalid.", word)
	case p.canonical && (strings.ContainsAny(word, "eE") || strings.HasPrefix(word, "-0") || len(word) > MaxDecimalScale):
		d, err := ParseDecimal(word)
		return JSONValue{Kind: JSONNumber, Text: d.String()}, err
	}
	return JSONValue{Kind: JSONNumber, Text: word}, nil
}

// IsJSONNumber reports whether s is a number in JSON's grammar.
func IsJSONNumber(s string) bool {
	digits, rest := cutDigits(strings.TrimPrefix(s, "-"))
	if digits == "" || len(digits) > 1 && digits[0] == '0' {
		return false
	}
	if rest != "" && rest[0] == '.' {
		digits, rest = cutDigits(rest[1:])
		if digits == "" {
			return false
		}
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		rest, _ = cutSign(rest[1:])
		digits, rest = cutDigits(rest)
	}
	return digits != "" && rest == ""
}

// stringBody reads up to and including the closing quote.
func (p *jsonParser) stringBody() (string, error) {
	var unescaped []byte
	start, pending := p.at, p.at
	for p.at < len(p.text) {
		c := p.text[p.at]
		p.at++
		switch {
		case c == '"' && pending == start:
			return p.text[start : p.at-1], nil
		case c == '"':
			return string(append(unescaped, p.text[pending:p.at-1]...)), nil
		case c < ' ':
			return "", errJSON("Character with value 0x%02x must be escaped.", c)
		case c == '\\' && p.at < len(p.text):
			unescaped = append(unescaped, p.text[pending:p.at-1]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped = utf8.AppendRune(unescaped, r)
			pending = p.at
		}
	}
	return "", errJSON("Token \"%s\" is invalid.", p.text[start-1:])
}

var errZeroEscape = pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
	WithDetail("\\u0000 cannot be converted to text.")

func (p *jsonParser) escape() (rune, error) {
	c, size := utf8.DecodeRuneInString(p.text[p.at:])
	p.at += size
	if i := strings.IndexRune(jsonEscapes, c); i >= 0 {
		return rune(jsonEscaped[i]), nil
	}
	if c != 'u' {
		return 0, errJSON("Escape sequence \"\\%c\" is invalid.", c)
	}
	r, err := p.codeUnit()
	if err == nil && utf16.IsSurrogate(r) {
		var low rune
		if strings.HasPrefix(p.text[p.at:], `\u`) {
			p.at += 2
			low, err = p.codeUnit()
		}
		r = utf16.DecodeRune(r, low)
		if err == nil && r == utf8.RuneError && p.asText {
			err = errJSON("Unicode low surrogate must follow a high surrogate.")
		}
	}
	if err == nil && r == 0 && p.asText {
		err = errZeroEscape
	}
	return r, err
}

func (p *jsonParser) codeUnit() (rune, error) {
	if p.at+4 <= len(p.text) {
		if n, err := strconv.ParseUint(p.text[p.at:p.at+4], 16, 16); err == nil {
			p.at += 4
			return rune(n), nil
		}
	}
	return 0, errJSON("\"\\u\" must be followed by four hexadecimal digits.")
}
