package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/pggateway/pggateway/internal/engine"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// printer appends one result in some format. A nil cell is NULL.
type printer interface {
	row(dst []byte, cells []*string) []byte
	end(dst []byte) []byte
}

var printers = map[string]func(columns []engine.Column) printer{
	"table": func(columns []engine.Column) printer { return &tablePrinter{columns: columns} },
	"csv":   func(columns []engine.Column) printer { return &csvPrinter{columns: columns} },
	"json":  func(columns []engine.Column) printer { return &jsonPrinter{columns: columns} },
}

// output prints the results of a session's statements.
type output struct {
	out     io.Writer
	format  string
	printer printer
	style   *types.Style
	buffer  []byte
}

func (o *output) Describe(portal *engine.Portal) error {
	o.printer, o.style = printers[o.format](portal.Columns), portal.Style()
	return nil
}

func (o *output) Rows(b *vector.Batch) error {
	o.buffer = o.buffer[:0]
	for row := range b.Len {
		cells := make([]*string, len(b.Columns))
		for i, column := range b.Columns {
			if value := column.Value(row); value != nil {
				cells[i] = new(string(types.AppendText(nil, column.Type, value, o.style)))
			}
		}
		o.buffer = o.printer.row(o.buffer, cells)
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

func names(columns []engine.Column) []*string {
	cells := make([]*string, len(columns))
	for i := range columns {
		cells[i] = &columns[i].Name
	}
	return cells
}

// csvPrinter writes NULL as nothing and an empty string as "", as COPY does.
type csvPrinter struct {
	columns []engine.Column
	started bool
}

func (p *csvPrinter) row(dst []byte, cells []*string) []byte {
	dst = p.end(dst)
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		if cell != nil && (*cell == "" || strings.ContainsAny(*cell, ",\"\r\n")) {
			dst = append(dst, `"`+strings.ReplaceAll(*cell, `"`, `""`)+`"`...)
		} else if cell != nil {
			dst = append(dst, *cell...)
		}
	}
	return append(dst, '\n')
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
	columns []engine.Column
	rows    int
}

func (p *jsonPrinter) row(dst []byte, cells []*string) []byte {
	if p.rows++; p.rows == 1 {
		dst = append(dst, "[\n{"...)
	} else {
		dst = append(dst, ",\n{"...)
	}
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(types.AppendJSONString(dst, p.columns[i].Name), ':')
		switch t := p.columns[i].Type; {
		case cell == nil:
			dst = append(dst, "null"...)
		case t.Kind == types.KindBool:
			dst = fmt.Append(dst, *cell == "t")
		case t.Kind == types.KindJSON, t.Kind == types.KindJSONB, t.Category() == types.CategoryNumeric && types.IsJSONNumber(*cell):
			dst = append(dst, *cell...)
		default:
			dst = types.AppendJSONString(dst, *cell)
		}
	}
	return append(dst, '}')
}

func (p *jsonPrinter) end(dst []byte) []byte {
	if p.rows == 0 {
		return append(dst, "[]\n"...)
	}
	return append(dst, "\n]\n"...)
}

// tablePrinter aligns columns as psql does. It fixes their widths by the first rows, to hold no more.
type tablePrinter struct {
	columns []engine.Column
	held    [][]*string
	widths  []int
	rows    int
}

func (p *tablePrinter) row(dst []byte, cells []*string) []byte {
	const measuredRows = 10_000
	if p.rows, p.held = p.rows+1, append(p.held, cells); p.rows < measuredRows {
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

func text(cell *string) string {
	if cell == nil {
		return ""
	}
	return *cell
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
			spare, left := max(p.widths[i]-uniseg.StringWidth(line), 0), 0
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
	if dst = p.flush(dst); p.rows == 1 {
		return append(dst, "(1 row)\n"...)
	}
	return fmt.Appendf(dst, "(%d rows)\n", p.rows)
}
