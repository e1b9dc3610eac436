package csv

import (
	"bufio"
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

	"github.com/pggateway/pggateway/internal/pgerr"
)

// Options override what would be worked out from a file. The zero value overrides nothing.
type Options struct {
	Separator, Quote byte
	Encoding         string
	Header           *bool
	// Skip is the number of lines above the header, or above the rows if there is no header.
	Skip *int
	// Null is one more spelling of NULL, in columns of any type.
	Null string
	// Decimal is '.' or ','.
	Decimal   byte
	DateOrder DateOrder
}

// Layout is where a file's table lies.
type Layout struct {
	Dialect
	// Names has a plain name for each column. Unnamed marks those that were made up.
	Names   []string
	Unnamed []bool
	// Title counts the records above the header. FirstLine is the first that can hold a row.
	Title, FirstLine int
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

var separatorLine = regexp.MustCompile(`^"?sep=(.)"?[\r\n]`)

// Sniff finds the layout of a file from its first SampleBytes. It returns nil for a file with nothing in it.
func Sniff(sample []byte, options Options) (*Layout, error) {
	skip := 0
	if match := separatorLine.FindSubmatch(sample); match != nil {
		options.Separator, skip = cmp.Or(options.Separator, match[1][0]), 1
	}
	if options.Skip != nil {
		skip = *options.Skip
	}
	var (
		layout    Layout
		records   []record
		width     int
		bestScore = -1.0
	)
	for _, dialect := range dialects(sample, options) {
		candidate, broken := readSample(sample, dialect, skip)
		if w, score := consistency(candidate, broken); score > bestScore {
			layout.Dialect, records, width, bestScore = dialect, candidate, w, score
		}
	}
	if len(records) == 0 {
		if _, err := NewReader(bufio.NewReader(bytes.NewReader(sample)), layout.Dialect).Read(); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return nil, nil
	}
	if options.Skip == nil && (options.Header == nil || *options.Header) {
		layout.Title = titleRows(records, width)
	}
	records = records[layout.Title:]
	hasHeader, err := isHeader(records, options.Header)
	if err != nil {
		return nil, err
	}
	layout.QuotesAll = !slices.ContainsFunc(records, func(r record) bool {
		return slices.ContainsFunc(r.fields, func(f Field) bool { return !f.Quoted })
	})
	layout.FirstLine = records[0].line
	header := make([]string, len(records[0].fields))
	if hasHeader {
		layout.FirstLine++
		for i, f := range records[0].fields {
			header[i] = f.Text
		}
	}
	layout.Names, layout.Unnamed = PlainNames(header)
	return &layout, nil
}

// dialects lists those worth trying, the most usual first.
func dialects(sample []byte, options Options) (list []Dialect) {
	separators, quotes := []byte(",;\t|"), []byte{'"'}
	if options.Separator != 0 {
		separators = []byte{options.Separator}
	}
	if options.Quote != 0 {
		quotes = []byte{options.Quote}
	} else if singleQuoted.Match(sample) && !doubleQuoted.Match(sample) {
		quotes = []byte{'\'', '"'}
	}
	for _, quote := range quotes {
		for _, separator := range separators {
			if list = append(list, Dialect{Separator: separator, Quote: quote}); bytes.Contains(sample, []byte{'\\', quote}) {
				list = append(list, Dialect{Separator: separator, Quote: quote, Backslash: true})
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
	reader := NewReader(bufio.NewReader(bytes.NewReader(sample)), dialect)
	for len(records) < enough {
		fields, err := reader.Read()
		if err != nil {
			// The sample's end may fall inside a record.
			if len(sample) >= SampleBytes && len(records) > 1 {
				return records[:len(records)-1], reader.in.Buffered() > 0
			}
			return records, !errors.Is(err, io.EOF)
		}
		if reader.Line > skip {
			records = append(records, record{slices.Clone(fields), reader.Line})
		}
	}
	return records, false
}

// consistency returns the commonest number of fields, and how well the records bear the dialect out.
func consistency(records []record, broken bool) (width int, score float64) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.fields)
		if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && n > width || width == 1 && n > 1 && counts[n] > 1 {
			width = n
		}
	}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.fields) == width })
	// In a lone column of numbers with decimal commas, the header is the one record with no separator.
	if first == 1 && width == 2 && len(records[0].fields) == 1 && !looksLikeHeader(records[1]) {
		return width, 0
	}
	if score = 0.01; width > 1 {
		score = float64(counts[width])/float64(len(records)) + float64(min(width, 100))/1e4
	}
	if broken {
		score /= 2
	}
	return width, score
}

func looksLikeHeader(r record) bool {
	return !slices.ContainsFunc(r.fields, func(f Field) bool { return isTyped(f.Text) })
}

func isTyped(text string) bool {
	var e Evidence
	e.Observe(text, 0)
	return e.Values > 0 && !e.IsText() && e.ruledOut&asBool != 0
}

// titleRows counts the records at the top that fill few cells, if a header follows them.
func titleRows(records []record, width int) int {
	const mostTitleRows = 30
	for i, r := range records[:min(len(records), mostTitleRows)] {
		spans := len(r.fields) >= width || len(r.fields) == width-1 && r.filled() > 2
		if !spans || r.filled() <= width/2 && width > 1 && i+1 < len(records) && (r.filled() < records[i+1].filled() || r.filled() == 1) {
			continue
		}
		if looksLikeHeader(r) || r.filled() > 2 && slices.IndexFunc(records, func(r record) bool { return len(r.fields) > 2 }) == i {
			return i
		}
		// Export details such as "Created,2024-01-01" are as wide as a narrow table, but a header follows them.
		if r.filled() > 2 || !slices.ContainsFunc(records[i:min(len(records), i+4)], func(r record) bool { return r.filled() > 2 && looksLikeHeader(r) }) {
			break
		}
	}
	return 0
}

// isHeader decides whether the first record names the columns. It does if a word stands over a column
// of numbers or dates, or if it holds only words.
func isHeader(records []record, stated *bool) (bool, error) {
	first := records[0]
	if stated != nil || looksLikeHeader(first) {
		return stated == nil || *stated, nil
	}
	hasWord := false
	for i, f := range first.fields {
		if f.Text == "" || isTyped(f.Text) {
			continue
		}
		var below Evidence
		for _, r := range records[1:] {
			if i < len(r.fields) {
				below.Observe(r.fields[i].Text, r.line)
			}
		}
		var own Evidence
		if own.Observe(f.Text, 0); own.IsText() && below.Values > 0 && !below.IsText() {
			return true, nil
		}
		hasWord = hasWord || own.IsText()
	}
	if !hasWord {
		return false, nil
	}
	return false, pgerr.New(pgerr.BadCopyFileFormat, "line %d may be the header or the first row, as it has numbers or dates among its words", first.line).
		WithHint("Set the option header to true or false.")
}

// PlainName makes a name that needs no quotes: lower case, with _ for whatever is not a letter or a digit.
func PlainName(name string) string {
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_'
	})
	if name = strings.Join(words, "_"); name != "" && '0' <= name[0] && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// PlainNames makes distinct plain names, and says which had to be made up.
func PlainNames(header []string) (names []string, unnamed []bool) {
	taken := map[string]bool{}
	for i, name := range header {
		name = PlainName(name)
		if unnamed = append(unnamed, name == ""); name == "" {
			name = "column" + strconv.Itoa(i+1)
		}
		for base, n := name, 2; taken[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		names, taken[name] = append(names, name), true
	}
	return names, unnamed
}
