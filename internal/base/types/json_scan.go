package types

import (
	"iter"
	"strings"
)

// The functions here find a part of a json or jsonb value without building a tree. They rely on the
// text being valid, as that of every such value is.

// JSONMember returns the text of an object's last value under a key.
func JSONMember(text, key string) (value string, found bool) {
	rest, isObject := strings.CutPrefix(trimLeftSpace(text), "{")
	for rest = trimLeftSpace(rest); isObject && strings.HasPrefix(rest, `"`); {
		var name, item string
		name, rest = cutJSONValue(rest)
		item, rest = cutJSONValue(rest)
		if JSONText(name) == key {
			value, found = item, true
		}
	}
	return value, found
}

// JSONKindOf returns the kind of a value.
func JSONKindOf(text string) JSONKind {
	switch trimLeftSpace(text)[0] {
	case '{':
		return JSONObject
	case '[':
		return JSONArray
	case '"':
		return JSONString
	case 'n':
		return JSONNull
	case 't', 'f':
		return JSONBoolean
	}
	return JSONNumber
}

// JSONParts yields the text of each element of an array, or of each key and value of an object. A key is in its quotes,
// and is empty in an array. A scalar has no parts.
func JSONParts(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		kind := JSONKindOf(text)
		for rest := trimLeftSpace(trimLeftSpace(text)[1:]); kind >= JSONArray && rest[0] != ']' && rest[0] != '}'; {
			var key, value string
			if kind == JSONObject {
				key, rest = cutJSONValue(rest)
			}
			value, rest = cutJSONValue(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}

// JSONLength counts the parts of a value.
func JSONLength(text string) (count int) {
	for range JSONParts(text) {
		count++
	}
	return count
}

// JSONElement returns the text of an array's element. A negative index counts from the end.
func JSONElement(text string, index int64) (value string, found bool) {
	elements, isArray := strings.CutPrefix(trimLeftSpace(text), "[")
	elements = trimLeftSpace(elements)
	if !isArray {
		return "", false
	}
	for rest, fromEnd := elements, index < 0; fromEnd && rest != "" && rest[0] != ']'; index++ {
		_, rest = cutJSONValue(rest)
	}
	for ; elements != "" && elements[0] != ']'; index-- {
		value, elements = cutJSONValue(elements)
		if index == 0 {
			return value, true
		}
	}
	return "", false
}

// JSONText returns the content of a string, and any other value as it stands.
func JSONText(value string) string {
	if len(value) < 2 || value[0] != '"' {
		return value
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	parsed, _ := ParseJSON(value) // It is valid.
	return parsed.Text
}

// cutJSONValue splits off the value that starts s, and drops the comma or colon after it.
func cutJSONValue(s string) (value, rest string) {
	at := 0
	for depth := 0; at < len(s); at++ {
		c := s[at]
		if depth == 0 && at > 0 && (c == ',' || c == ':' || c == ']' || c == '}' || c <= ' ') {
			break
		}
		switch c {
		case '"':
			for at++; at < len(s) && s[at] != '"'; at++ {
				if s[at] == '\\' {
					at++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	at = min(at, len(s))
	rest = trimLeftSpace(s[at:])
	if rest != "" && (rest[0] == ',' || rest[0] == ':') {
		rest = trimLeftSpace(rest[1:])
	}
	return s[:at], rest
}
