package types

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// JSONBText returns the text of the jsonb value that a document stands for, as ParseJSONB(text).String() does, but with
// no tree.
func JSONBText(text string) (string, error) {
	var members [16]memberText
	w := jsonbWriter{jsonParser: jsonParser{text: text, canonical: true, asText: true}, members: members[:0]}
	w.out = make([]byte, 0, len(text)+len(text)/4)
	ok := w.write(0)
	w.skipSpace()
	if !ok || w.at < len(text) {
		_, err := ParseJSONB(text)
		return "", err
	}
	return unsafe.String(unsafe.SliceData(w.out), len(w.out)), nil
}

// jsonbWriter rewrites a document as it reads it. Its methods return false for invalid text, and leave it to the parser to
// say what is wrong.
type jsonbWriter struct {
	jsonParser
	out []byte
	// members are those of the objects that are open.
	members []memberText
}

// memberText is a key, and where it lies in the output together with its value.
type memberText struct {
	key      string
	from, to int
}

// compareJSONBKeys orders the keys of an object: shorter ones first.
func compareJSONBKeys(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (w *jsonbWriter) write(depth int) bool {
	switch {
	case depth > maxJSONDepth:
		return false
	case w.accept('"'):
		_, ok := w.writeString()
		return ok
	case w.accept('['):
		return w.writeArray(depth)
	case w.accept('{'):
		return w.writeObject(depth)
	}
	value, err := w.literal()
	w.out = value.Append(w.out)
	return err == nil
}

func (w *jsonbWriter) writeString() (content string, ok bool) {
	start := w.at - 1
	content, err := w.stringBody()
	if written := w.text[start:w.at]; len(written) == len(content)+2 { // It has no escape.
		w.out = append(w.out, written...)
	} else {
		w.out = AppendJSONString(w.out, content)
	}
	return content, err == nil
}

func (w *jsonbWriter) writeArray(depth int) bool {
	w.out = append(w.out, '[')
	for first := true; !w.accept(']'); first = false {
		if !first {
			w.out = append(w.out, ", "...)
		}
		if !first && !w.accept(',') || !w.write(depth+1) {
			return false
		}
	}
	w.out = append(w.out, ']')
	return true
}

func (w *jsonbWriter) writeObject(depth int) bool {
	w.out = append(w.out, '{')
	outer := len(w.members)
	inOrder := true
	for first := true; !w.accept('}'); first = false {
		if !first {
			w.out = append(w.out, ", "...)
		}
		from := len(w.out)
		if !first && !w.accept(',') || !w.accept('"') {
			return false
		}
		key, ok := w.writeString()
		w.out = append(w.out, ": "...)
		if !ok || !w.accept(':') || !w.write(depth+1) {
			return false
		}
		inOrder = inOrder && (first || compareJSONBKeys(w.members[len(w.members)-1].key, key) < 0)
		w.members = append(w.members, memberText{key, from, len(w.out)})
	}
	if !inOrder {
		w.sortMembers(w.members[outer:])
	}
	w.members = w.members[:outer]
	w.out = append(w.out, '}')
	return true
}

// sortMembers rewrites the end of the output in the order of its keys. Of equal keys, it keeps the last.
func (w *jsonbWriter) sortMembers(members []memberText) {
	start := members[0].from
	written := bytes.Clone(w.out[start:])
	slices.SortStableFunc(members, func(a, b memberText) int { return compareJSONBKeys(a.key, b.key) })
	w.out = w.out[:start]
	for i, m := range members {
		if i+1 < len(members) && members[i+1].key == m.key {
			continue
		}
		if len(w.out) > start {
			w.out = append(w.out, ", "...)
		}
		w.out = append(w.out, written[m.from-start:m.to-start]...)
	}
}
