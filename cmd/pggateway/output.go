package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// printer appends one result in some format. A nil cell is NULL, and any other is text, or JSON for that format.
type printer interface {
	row(dst []byte, cells []*string) []byte
	end(dst []byte) []byte
}

var printers = map[string]func(columns []rowformat.Column) printer{
	"table": func(columns []rowformat.Column) printer { return &tablePrinter{columns: columns} },
	"csv":   func(columns []rowformat.Column) printer { return &csvPrinter{columns: columns} },
	"json":  func(columns []rowformat.Column) printer { return &jsonPrinter{columns: columns} },
}

// output prints the results of a session's statements.
type output struct {
	out     io.Writer
	format  string
	printer printer
	style   *types.Style
	// text holds the cells of one row, and buffer the printed rows of one batch.
	text, buffer []byte
}

func (o *output) Describe(portal *engine.Portal) error {
	o.printer, o.style = printers[o.format](portal.Columns), portal.Style()
	return nil
}

func (o *output) Rows(b *vector.Batch) error {
	o.buffer = o.buffer[:0]
	// The printer may keep the cells.
	texts := make([]string, b.Len*len(b.Columns))
	cells := make([]*string, b.Len*len(b.Columns))
	ends := make([]int, len(b.Columns))
	for row := range b.Len {
		o.text = o.text[:0]
		for i, column := range b.Columns {
			switch {
			case column.IsNull(row):
			case o.format == "json":
				o.text = appendJSON(o.text, vector.Cell{Type: column.Type, Vector: column, Row: row}, o.style)
			default:
				o.text = column.AppendText(o.text, column.Type, row, o.style)
			}
			ends[i] = len(o.text)
		}
		whole, start := string(o.text), 0
		for i, end := range ends {
			texts[i], start = whole[start:end], end
			if !b.Columns[i].IsNull(row) {
				cells[i] = &texts[i]
			}
		}
		o.buffer = o.printer.row(o.buffer, cells[:len(ends):len(ends)])
		texts = texts[len(ends):]
		cells = cells[len(ends):]
	}
	_, err := o.out.Write(o.buffer)
	return err
}

// Complete prints a command's tag only among tables, so that other output stays one document.
func (o *output) Complete(tag string) (err error) {
	if o.printer != nil {
		_, err = o.out.Write(o.printer.end(nil))
	} else if o.format == "table" && tag != "" && !strings.HasPrefix(tag, "COPY") {
		_, err = fmt.Fprintln(o.out, tag)
	}
	o.printer = nil
	return err
}

func names(columns []rowformat.Column) []*string {
	cells := make([]*string, len(columns))
	for i := range columns {
		cells[i] = &columns[i].Name
	}
	return cells
}

// csvPrinter writes NULL as nothing and an empty string as "", as COPY does.
type csvPrinter struct {
	columns []rowformat.Column
	started bool
}

func (p *csvPrinter) row(dst []byte, cells []*string) []byte {
	dst = p.end(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		if cell != nil && needsQuotes(*cell) {
			dst = append(dst, `"`+strings.ReplaceAll(*cell, `"`, `""`)+`"`...)
		} else if cell != nil {
			dst = append(dst, *cell...)
		}
	}
	return append(dst, '\n')
}

// needsQuotes also covers what only some readers would change: psql ends its input at \., and others drop outer spaces.
func needsQuotes(cell string) bool {
	return cell == "" || cell == `\.` || strings.ContainsAny(cell, ",\"\r\n") || strings.TrimSpace(cell) != cell
}

func (p *csvPrinter) end(dst []byte) []byte {
	if p.started {
		return dst
	}
	p.started = true
	return p.row(dst, names(p.columns))
}

// jsonPrinter writes an array of objects.
type jsonPrinter struct {
	columns []rowformat.Column
	rows    int
}

func (p *jsonPrinter) row(dst []byte, cells []*string) []byte {
	p.rows++
	if p.rows == 1 {
		dst = append(dst, "[\n{"...)
	} else {
		dst = append(dst, ",\n{"...)
	}
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(types.AppendJSONString(dst, p.columns[i].Name), ':')
		if cell == nil {
			dst = append(dst, "null"...)
		} else {
			dst = append(dst, *cell...)
		}
	}
	return append(dst, '}')
}

// appendJSON writes an array as one, a composite as an object, and what JSON has no type for as a string.
func appendJSON(dst []byte, c vector.Cell, style *types.Style) []byte {
	switch t := c.Type; {
	case c.IsNull():
		return append(dst, "null"...)
	case t.Kind == types.KindBool:
		return strconv.AppendBool(dst, c.Vector.Bools.Get(c.Row))
	case t.IsNested():
		return appendJSONMembers(dst, c, style)
	case t.Category() == types.CategoryString:
		return types.AppendJSONString(dst, c.Vector.String(c.Row))
	}
	start := len(dst)
	dst = c.Vector.AppendText(dst, c.Type, c.Row, style)
	text := string(dst[start:])
	if t := c.Type; t.Kind == types.KindJSON || t.Kind == types.KindJSONB ||
		t.Category() == types.CategoryNumeric && types.IsJSONNumber(text) {
		return dst
	}
	return types.AppendJSONString(dst[:start], text)
}

func appendJSONMembers(dst []byte, c vector.Cell, style *types.Style) []byte {
	brackets := "[]"
	if c.Type.Kind == types.KindRecord {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, member := range c.Members() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if c.Type.Kind == types.KindRecord {
			dst = append(types.AppendJSONString(dst, c.Type.Fields()[i].Name), ':')
		}
		dst = appendJSON(dst, member, style)
	}
	return append(dst, brackets[1])
}

func (p *jsonPrinter) end(dst []byte) []byte {
	if p.rows == 0 {
		return append(dst, "[]\n"...)
	}
	return append(dst, "\n]\n"...)
}

// tablePrinter aligns columns as psql does. It takes their widths from the first rows, so that it need not hold all
// rows.
type tablePrinter struct {
	columns []rowformat.Column
	held    [][]*string
	widths  []int
	rows    int
}

func (p *tablePrinter) row(dst []byte, cells []*string) []byte {
	const measuredRows = 10_000
	p.rows = p.rows + 1
	p.held = append(p.held, cells)
	if p.rows < measuredRows {
		return dst
	}
	return p.flush(dst)
}

func (p *tablePrinter) flush(dst []byte) []byte {
	if p.widths == nil {
		p.widths = make([]int, len(p.columns))
		for _, cells := range append(p.held, names(p.columns)) {
			for i, cell := range cells {
				for line := range strings.SplitSeq(text(cell), "\n") {
					p.widths[i] = max(p.widths[i], uniseg.StringWidth(line))
				}
			}
		}
		rules := make([]string, len(p.widths))
		for i, width := range p.widths {
			rules[i] = strings.Repeat("-", width+2)
		}
		dst = append(p.lines(dst, names(p.columns), true), strings.Join(rules, "+")+"\n"...)
	}
	for _, cells := range p.held {
		dst = p.lines(dst, cells, false)
	}
	p.held = p.held[:0]
	return dst
}

// text returns a cell as psql shows it: a tab is spaces up to the next stop, and other control characters
// but the line feed are escaped, so that no value can move the cursor or command the terminal.
func text(cell *string) string {
	const tabStop = 8
	if cell == nil {
		return ""
	}
	if !strings.ContainsFunc(*cell, unicode.IsControl) {
		return *cell
	}
	var shown strings.Builder
	// lastStop is the offset in shown of the last place known to be on a tab stop.
	lastStop := 0
	for _, r := range *cell {
		switch {
		case r == '\n':
			shown.WriteByte('\n')
			lastStop = shown.Len()
		case r == '\t':
			width := uniseg.StringWidth(shown.String()[lastStop:])
			shown.WriteString(strings.Repeat(" ", tabStop-width%tabStop))
			lastStop = shown.Len()
		case r == '\r':
			shown.WriteString(`\r`)
		case unicode.IsControl(r) && r < utf8.RuneSelf:
			fmt.Fprintf(&shown, `\x%02X`, r)
		case unicode.IsControl(r):
			fmt.Fprintf(&shown, `\u%04X`, r)
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func (p *tablePrinter) lines(dst []byte, cells []*string, header bool) []byte {
	rest := make([]string, len(cells))
	for i, cell := range cells {
		rest[i] = text(cell)
	}
	for more := true; more; {
		more = false
		parts := make([]string, len(cells))
		for i := range cells {
			line, after, cut := strings.Cut(rest[i], "\n")
			rest[i], more = after, more || cut
			spare := max(p.widths[i]-uniseg.StringWidth(line), 0)
			left := 0
			if header {
				left = spare / 2
			} else if p.columns[i].Type.Category() == types.CategoryNumeric {
				left = spare
			}
			parts[i] = " " + strings.Repeat(" ", left) + line + strings.Repeat(" ", spare-left+1)
		}
		dst = append(append(dst, strings.TrimRight(strings.Join(parts, "|"), " ")...), '\n')
	}
	return dst
}

func (p *tablePrinter) end(dst []byte) []byte {
	dst = p.flush(dst)
	if p.rows == 1 {
		return append(dst, "(1 row)\n"...)
	}
	return fmt.Appendf(dst, "(%d rows)\n", p.rows)
}
