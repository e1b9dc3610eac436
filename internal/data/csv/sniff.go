package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Options override what would be worked out from a file. The zero value overrides nothing.
type Options struct {
	Separator, Quote byte
	Encoding         string
	Header           *bool
	// Trim drops the spaces around bare fields. KeepBlankRows reads a row of empty fields as NULLs, or else skips it.
	Trim, KeepBlankRows *bool
	// Skip is the number of lines above the header, or above the rows if there is no header.
	Skip *int
	// Null is one more spelling of NULL, in columns of any type.
	Null string
	// Decimal is '.' or ','.
	Decimal   byte
	DateOrder DateOrder
	// FirstYear is the first of the hundred years that a year of two digits can mean.
	FirstYear int
}

// Layout is where a file's table lies.
type Layout struct {
	Dialect
	// Names has a plain name for each column. Unnamed marks those that were made up.
	Names   []string
	Unnamed []bool
	// FirstLine is the first that can hold a row.
	FirstLine int
	// MayLackHeader says that the first row is the header only because it has nothing but words.
	MayLackHeader bool
	// KeepBlankRows is nil if neither the options nor the file say what a row of empty fields is.
	KeepBlankRows *bool
	// QuotesAll says that the writer quotes every field, so that "" is how it writes NULL.
	QuotesAll bool
}

// SampleBytes is how much of a file Sniff wants.
const SampleBytes = bufferSize

type record struct {
	fields []Field
	line   int
}

func (r record) filled() (n int) {
	for _, f := range r.fields {
		if f.Text != "" {
			n++
		}
	}
	return n
}

func (r record) isPadded() bool {
	return slices.ContainsFunc(r.fields, func(f Field) bool { return f.Padded })
}

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?[\r\n]`)

// Sniff finds the layout of a file from its first SampleBytes. It returns nil for a file with nothing in it.
func Sniff(sample []byte, options Options) (*Layout, error) {
	skip := 0
	if match := separatorLine.FindSubmatch(sample); match != nil {
		options.Separator = cmp.Or(options.Separator, match[1][0])
		skip = 1
	}
	if options.Skip != nil {
		skip = *options.Skip
	}
	dialect, records, width := bestDialect(sample, options, skip)
	if len(records) == 0 {
		return nil, firstError(sample, dialect)
	}
	if options.Skip == nil {
		if err := refuseTitle(records, width, options.Header); err != nil {
			return nil, err
		}
	}
	hasHeader, err := isHeader(records, options.Header)
	if err != nil {
		return nil, err
	}
	layout := &Layout{Dialect: dialect, FirstLine: skip + 1, KeepBlankRows: options.KeepBlankRows}
	layout.Trim = width > 1 && !slices.ContainsFunc(records, func(r record) bool { return !r.isPadded() })
	if options.Trim != nil {
		layout.Trim = *options.Trim
	}
	if layout.KeepBlankRows == nil && isAsCopyWrites(sample, dialect, skip) {
		layout.KeepBlankRows = new(true)
	}
	layout.QuotesAll = !slices.ContainsFunc(records, func(r record) bool {
		return slices.ContainsFunc(r.fields, func(f Field) bool { return !f.Quoted })
	})
	header := make([]string, len(records[0].fields))
	if hasHeader {
		layout.FirstLine = records[0].line + 1
		layout.MayLackHeader = options.Header == nil && len(records) > 1 && !hasWordOverValues(records)
		for i, f := range records[0].fields {
			header[i] = f.Text
		}
	}
	layout.Names, layout.Unnamed = PlainNames(header)
	return layout, nil
}

// isAsCopyWrites reports whether a file has the separator and line ends that COPY and the query command write. In such
// a file, a row of empty fields is a row of NULLs. In a spreadsheet's export it is more likely an unused row.
func isAsCopyWrites(sample []byte, dialect Dialect, skip int) bool {
	lineEnd := bytes.IndexAny(sample, "\r\n")
	return dialect.Separator == ',' && skip == 0 && lineEnd >= 0 && sample[lineEnd] == '\n'
}

// firstError returns why a sample gave no record, or nil if it is blank.
func firstError(sample []byte, dialect Dialect) error {
	reader := NewReader(Chunk{Text: string(sample), Line: 1, IsLast: true}, dialect)
	for {
		_, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// bestDialect returns the dialect that fits a sample best, the records that it gives, and their usual number of fields.
func bestDialect(sample []byte, options Options, skip int) (best Dialect, records []record, width int) {
	bestScore := -1.0
	for i, dialect := range dialects(sample, options) {
		candidate, broken := readSample(sample, dialect, skip)
		if i == 0 && !broken && isOneNamedColumn(candidate) {
			return dialect, candidate, 1
		}
		if fields, score := consistency(candidate, broken); score > bestScore {
			best = dialect
			records = candidate
			width = fields
			bestScore = score
		}
	}
	return best, records, width
}

// isOneNamedColumn reports whether every record has one field, and the first is a plain SQL name. Such a file is one
// column, even if its values contain another separator.
func isOneNamedColumn(records []record) bool {
	if len(records) == 0 || slices.ContainsFunc(records, func(r record) bool { return len(r.fields) > 1 }) {
		return false
	}
	name := strings.Trim(records[0].fields[0].Text, "?")
	return name == PlainName(name)
}

// dialects lists those worth trying, the most usual first.
func dialects(sample []byte, options Options) (list []Dialect) {
	separators := []byte(",;\t|")
	quotes := []byte{'"'}
	if options.Separator != 0 {
		separators = []byte{options.Separator}
	}
	if options.Quote != 0 {
		quotes = []byte{options.Quote}
	} else if singleQuoted.Match(sample) && !doubleQuoted.Match(sample) {
		// Apostrophes are part of a value, unless the header has them too or the rows need them for quotes.
		quotes = []byte{'"', '\''}
		if bytes.HasPrefix(sample, []byte{'\''}) {
			slices.Reverse(quotes)
		}
	}
	for _, quote := range quotes {
		for _, separator := range separators {
			list = append(list, Dialect{Separator: separator, Quote: quote, Trim: true})
			if bytes.Contains(sample, []byte{'\\', quote}) {
				list = append(list, Dialect{Separator: separator, Quote: quote, Trim: true, Backslash: true})
			}
		}
	}
	return list
}

var (
	singleQuoted = regexp.MustCompile(`(?m)(^|[,;\t|])'[^'\n]*'([,;\t|\r]|$)`)
	doubleQuoted = regexp.MustCompile(`(?m)(^|[,;\t|])"`)
)

func readSample(sample []byte, dialect Dialect, skip int) (records []record, broken bool) {
	const enough = 500
	reader := NewReader(Chunk{Text: string(sample), Line: 1, IsLast: true}, dialect)
	for len(records) < enough {
		fields, err := reader.Read()
		if err != nil {
			// The sample's end may fall inside a record.
			if len(sample) >= SampleBytes && len(records) > 1 {
				return records[:len(records)-1], reader.at < len(sample)
			}
			return records, !errors.Is(err, io.EOF)
		}
		if reader.Line > skip && (record{fields: fields}).filled() > 0 {
			for i := range fields {
				fields[i].Text = strings.Clone(fields[i].Text)
			}
			records = append(records, record{slices.Clone(fields), reader.Line})
		}
	}
	return records, false
}

// consistency returns the commonest number of fields, and a score for how well the dialect fits the records.
func consistency(records []record, broken bool) (width int, score float64) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.fields)
		counts[n]++
		if counts[n] > counts[width] || counts[n] == counts[width] && n > width || width == 1 && n > 1 && counts[n] > 1 {
			width = n
		}
	}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.fields) == width })
	// In a lone column of numbers with decimal commas, the header is the one record with no separator.
	if first == 1 && width == 2 && len(records[0].fields) == 1 && !looksLikeHeader(records[1]) {
		return width, 0
	}
	score = 0.01
	if width > 1 {
		score = float64(counts[width])/float64(len(records)) + float64(min(width, 100))/1e4
	}
	if broken {
		score /= 2
	}
	return width, score
}

// PlainName makes a name that needs no quotes: lower case, with _ for whatever is not a letter or a digit.
func PlainName(name string) string {
	if isPlainASCII(name) {
		return name
	}
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_'
	})
	name = strings.Join(words, "_")
	if name != "" && '0' <= name[0] && name[0] <= '9' {
		return "_" + name
	}
	return name
}

func isPlainASCII(name string) bool {
	for i, b := range []byte(name) {
		if b-'a' >= 26 && b != '_' && (b-'0' >= 10 || i == 0) {
			return false
		}
	}
	return true
}

// PlainNames makes distinct plain names, and says which had to be made up.
func PlainNames(header []string) (names []string, unnamed []bool) {
	taken := map[string]bool{}
	for i, name := range header {
		name = PlainName(name)
		unnamed = append(unnamed, name == "")
		if name == "" {
			name = "column" + strconv.Itoa(i+1)
		}
		for base, n := name, 2; taken[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		names = append(names, name)
		taken[name] = true
	}
	return names, unnamed
}
