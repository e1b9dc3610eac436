package files

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// binding says where in one file each of some columns comes from.
type binding struct {
	*survey
	columns []catalog.Column
	// sources has a column's position in the file, or -1 for one that has a constant.
	sources   []int
	constants []any
}

// hasSource reports whether the file holds any of the columns.
func (b *binding) hasSource() bool {
	return slices.ContainsFunc(b.sources, func(source int) bool { return source >= 0 })
}

// errHeader is for a CSV file whose header does not name the columns of a table.
func (b *binding) errHeader() error {
	var names []string
	for _, column := range b.columns {
		names = append(names, column.Name)
	}
	return b.fail(pgerr.New(pgerr.UndefinedColumn, "its header does not match the table's columns").
		WithDetail("The header has %s. The table has %s.", strings.Join(b.names, ", "), strings.Join(names, ", ")).
		WithHint("If the file has no header, give --header=false (or the option header). " +
			"To take its columns by position, also pass over its header with --skip 1 (or the option skip)."))
}

// bind matches a table's columns to a file's by name, or by position if it has no header.
func (s *Set) bind(v *survey, columns []catalog.Column) (*binding, error) {
	b := &binding{survey: v, columns: columns, sources: make([]int, len(columns)), constants: make([]any, len(columns))}
	var stored []int
	missing := false
	for i, column := range columns {
		name := csv.PlainName(column.Name)
		b.sources[i] = slices.Index(v.names, name)
		if !slices.Contains(s.keys, name) || b.sources[i] >= 0 {
			stored = append(stored, i)
			missing = missing || b.sources[i] < 0
		}
	}
	if v.format == formatCSV && v.labelled && !b.hasSource() {
		return nil, b.errHeader()
	}
	if v.format == formatCSV && missing && !v.labelled {
		if len(stored) != len(v.names) {
			return nil, v.fail(
				pgerr.New(pgerr.BadCopyFileFormat, "it has no header and %d columns, and the table has %d", len(v.names), len(stored)),
			)
		}
		for position, i := range stored {
			b.sources[i] = position
		}
	}
	for i, column := range columns {
		if b.sources[i] >= 0 {
			continue
		}
		var err error
		if b.constants[i], err = s.constant(v.file, column); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// constant returns the value of a column that a file does not hold.
func (s *Set) constant(f *file, column catalog.Column) (any, error) {
	name := csv.PlainName(column.Name)
	if !slices.Contains(s.keys, name) {
		return column.Default, nil
	}
	text, present := f.folders[name]
	if !present {
		return nil, nil
	}
	var v vector.Vector
	v.Reset(column.Type, 1)
	spelling := s.spellingFor(column, csv.Spelling{Decimal: '.', Order: cmp.Or(s.Options.DateOrder, csv.YMD)})
	if err := spelling.Set(&v, 0, text); err != nil {
		return nil, f.fail(inColumn(err, "its folder", column.Name))
	}
	return v.Value(0), nil
}

var errNull = pgerr.New(pgerr.NotNullViolation, "the value is missing, and the column is NOT NULL")

// inColumn says in which column of a line, a row or a folder a value is at fault.
func inColumn(err error, place, column string) error {
	failure := pgerr.From(err)
	hint := strings.ReplaceAll(failure.Hint, "COLUMN=", csv.PlainName(column)+"=")
	return pgerr.New(failure.Code, "%s, column %q: %w", place, column, err).WithHint("%s", hint)
}

// storedScale is the digits after the point that an Iceberg table keeps of a numeric of no declared scale.
const storedScale = 18

// spellingFor adds to a spelling what is known of the column that the values go to.
func (s *Set) spellingFor(column catalog.Column, spelling csv.Spelling) csv.Spelling {
	_, stated := s.Types[csv.PlainName(column.Name)]
	spelling.Trusted = spelling.Trusted || stated || s.Declared
	spelling.FirstYear = s.Options.FirstYear
	if s.isStored && column.Scale == nil {
		spelling.FreeScale = storedScale
	}
	return spelling
}
