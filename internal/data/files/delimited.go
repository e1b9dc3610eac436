package files

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// delimitedRows reads the rows in a chunk of a CSV file.
type delimitedRows struct {
	reader *csv.Reader
	layout *csv.Layout
	null   string
	width  int

	// fields are those of the current row, which may omit the unnamed columns at the end.
	fields   []csv.Field
	wasBlank bool
}

// widthOf returns the number of columns, not counting unnamed ones at the end.
func widthOf(layout *csv.Layout) int {
	width := len(layout.Names)
	for slices.Contains(layout.Unnamed, false) && layout.Unnamed[width-1] {
		width--
	}
	return width
}

// newDelimitedRows returns a reader of rows of which the given columns are stored, and which a tally may observe.
func newDelimitedRows(c csv.Chunk, layout *csv.Layout, null string, stored []int, t *tally) *delimitedRows {
	r := &delimitedRows{reader: csv.NewReader(c, layout.Dialect), layout: layout, null: null, width: widthOf(layout)}
	for i := range layout.Names {
		r.reader.Unused = append(r.reader.Unused, t == nil || i > 0 && t.shapes[i].IsSettledText())
	}
	for _, column := range stored {
		if column >= 0 {
			r.reader.Unused[column] = false
		}
	}
	return r
}

func (r *delimitedRows) line() int { return r.reader.Line }

func (r *delimitedRows) rest() csv.Chunk { return r.reader.Rest() }

// isBlank reports whether every field of a record would be NULL for being empty.
func (r *delimitedRows) isBlank(fields []csv.Field) bool {
	return !slices.ContainsFunc(fields, func(f csv.Field) bool { return f.Text != "" || f.Quoted && !r.layout.QuotesAll })
}

// nextRecord passes over the header, and over empty lines where they cannot be rows.
func (r *delimitedRows) nextRecord() ([]csv.Field, error) {
	r.wasBlank = false
	for {
		fields, err := r.reader.Read()
		if err != nil {
			return nil, err
		}
		isEmptyLine := r.width > 1 && len(fields) == 1 && strings.TrimSpace(fields[0].Text) == ""
		switch keep := r.layout.KeepBlankRows; {
		case r.line() < r.layout.FirstLine, isEmptyLine:
		case !r.isBlank(fields):
			return fields, nil
		case keep == nil:
			return nil, pgerr.New(pgerr.BadCopyFileFormat, "line %d is blank, and may be a row of NULLs or no row at all", r.line()).
				WithHint("Give --blank-rows (or the option blank_rows) as skip or keep.")
		case *keep:
			r.wasBlank = true
			return fields, nil
		}
	}
}

func (r *delimitedRows) next() error {
	fields, err := r.nextRecord()
	if err != nil {
		return err
	}
	columns := len(r.layout.Names)
	for len(fields) > columns && fields[len(fields)-1].Text == "" {
		fields = fields[:len(fields)-1]
	}
	if len(fields) < r.width {
		return pgerr.New(
			pgerr.BadCopyFileFormat,
			"line %d, column %q: the row ends after %d of %d fields",
			r.line(),
			r.layout.Names[len(fields)],
			len(fields),
			r.width,
		)
	}
	if len(fields) > columns {
		return pgerr.New(pgerr.BadCopyFileFormat, "line %d, column %d: the row has %d fields, and the table %d columns",
			r.line(), columns+1, len(fields), columns).
			WithHint("A value that holds the separator %q needs quotes around it.", r.layout.Separator)
	}
	r.fields = fields
	return nil
}

func (r *delimitedRows) isNull(f *csv.Field) bool {
	return (f.Text == "" || f.Text == r.null) && (!f.Quoted || r.layout.QuotesAll)
}

func (r *delimitedRows) store(b *textBatch) error {
	for i, source := range b.sources {
		var err error
		switch v := b.Columns[i]; {
		case source < 0:
			continue
		case source >= len(r.fields) || r.isNull(&r.fields[source]):
			v.SetNull(b.Len)
		case v.Type.Kind == types.KindText:
			v.SetWithin(b.Len, r.fields[source].Text, b.text)
			continue
		default:
			err = setText(v, b.Len, r.fields[source].Text, &b.spellings[i])
		}
		if err != nil || b.columns[i].NotNull && b.Columns[i].IsNull(b.Len) {
			return b.refuse(err, r.line(), i)
		}
	}
	return nil
}

var totalsLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt)\s*:?$`)

func (r *delimitedRows) observe(t *tally) error {
	line := r.line()
	for i := range r.fields {
		f := &r.fields[i]
		if f.Padded && !f.Quoted && !r.layout.Trim && t.padded[i] == 0 {
			t.padded[i] = line
		}
		if !r.isNull(f) {
			t.shapes[i].Observe(f.Text, line)
			t.shapes[i].kinds |= 1 << types.JSONString
		}
	}
	t.lastLine = line
	t.lastLabel = t.lastLabel[:0]
	if first := &r.fields[0]; len(first.Text) <= len("grand totals :") && !r.isNull(first) {
		t.lastLabel = append(t.lastLabel, first.Text...)
	}
	if r.wasBlank {
		t.blank++
	}
	return nil
}

func (s *Set) concludeCSV(v *survey, t *tally) error {
	v.names, v.labelled = v.layout.Names, slices.Contains(v.layout.Unnamed, false)
	v.shapes = t.shapes
	if t.blank > 0 && s.Options.KeepBlankRows == nil {
		v.notice("%s: blank rows are read as rows of NULLs, %d in all; --blank-rows skip (or the option blank_rows) drops them",
			v.path, t.blank)
	}
	for i, line := range t.padded {
		if line > 0 && v.shapes[i].IsText() && s.Options.Trim == nil {
			v.notice("%s, line %d, column %q: the spaces around values are kept; --trim (or the option trim) drops them",
				v.path, line, v.names[i])
		}
	}
	isTotals := totalsLabel.Match(t.lastLabel)
	if isTotals && v.rows > 1 && v.shapes[0].Spoiler.Line == t.lastLine {
		return pgerr.New(pgerr.BadCopyFileFormat, "line %d is a row of totals, not of data", t.lastLine).WithHint("Remove it.")
	}
	if isTotals {
		v.notice("%s, line %d looks like a row of totals, and is read as data", v.path, t.lastLine)
	}
	// A separator at the end of each line makes no column.
	for n := len(v.names); n > widthOf(v.layout) && v.shapes[n-1].Values == 0; n-- {
		v.names = v.names[:n-1]
		v.shapes = v.shapes[:n-1]
	}
	return nil
}
