package copyformat

import "bytes"

// Most rows are on one line, and have no escape but \N or a doubled quote. They are split here a field at a time, where
// splitText and splitCSV go a byte at a time.

// splitUsual reports false, with some fields perhaps added, if the row is not such a row.
func (r *Reader) splitUsual() bool {
	line := trimNewline(r.raw)
	if bytes.IndexByte(line, '\r') >= 0 {
		return false
	}
	special := byte('\\')
	if r.csv {
		special = r.quote
	}
	next := indexFrom(line, 0, special)
	for at, end := 0, 0; at <= len(line); at = end + 1 {
		var field []byte
		quoted := r.csv && at == next && at < len(line)
		if quoted {
			field, end = r.unquote(line, at+1)
			if end > len(line) || end < len(line) && line[end] != r.delimiter {
				return false
			}
		} else {
			end = indexFrom(line, at, r.delimiter)
			field = line[at:end]
		}
		if next < end {
			if !quoted && (r.csv || string(field) != `\N` || r.null != `\N`) {
				return false
			}
			next = indexFrom(line, end, special)
		}
		r.addField(field, quoted)
	}
	return true
}

// indexFrom returns the first place of a byte from a place on, or the line's length.
func indexFrom(line []byte, from int, b byte) int {
	if i := bytes.IndexByte(line[from:], b); i >= 0 {
		return from + i
	}
	return len(line)
}

// unquote returns a field that begins at a place, and the place after its closing quote. That is past the end of the line if
// there is no such quote.
func (r *Reader) unquote(line []byte, at int) (field []byte, end int) {
	end = indexFrom(line, at, r.quote)
	if end+1 >= len(line) || line[end+1] != r.quote {
		return line[at:end], end + 1
	}
	start := len(r.data)
	for ; end+1 < len(line) && line[end+1] == r.quote; end = indexFrom(line, at, r.quote) {
		r.data = append(r.data, line[at:end+1]...)
		at = end + 2
	}
	r.data = append(r.data, line[at:end]...)
	return r.data[start:], end + 1
}

// addField adds a field, or NULL if that is what it stands for.
func (r *Reader) addField(field []byte, quoted bool) {
	column := min(len(r.fields), len(r.columns)-1)
	if string(field) == r.null && (!r.csv || column >= 0 && (quoted && r.forceNull[column] || !quoted && !r.forceNotNull[column])) {
		field = nil
	}
	r.fields = append(r.fields, field)
}
