package files

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/spill"
	"github.com/pggateway/pggateway/internal/data/arrowformat"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// Upload is Arrow or Parquet data that a client sends for a table, as with COPY FROM STDIN.
type Upload struct {
	IsParquet bool
	Table     catalog.Relation
	// Listed has the places, among the table's visible columns, of those that the data has. The others take their defaults.
	Listed    []int
	Resources catalog.Resources
	// Notice is told of what a user may not expect.
	Notice func(format string, args ...any)
	// Defaults is as in Set.
	Defaults func(values *vector.Vector, column catalog.Column, rows int) error
}

// Read passes on the rows, for the positions that Targets gives. Parquet and Arrow files have their footers at the end,
// so they are first copied to a temporary file. An Arrow stream is not.
func (u Upload) Read(ctx context.Context, in io.Reader, consume func(*vector.Batch) error) error {
	columns, _ := Targets(u.Table)
	_, isStored := u.Table.(catalog.Stored)
	set := &Set{Notice: u.Notice, Defaults: u.Defaults, isStored: isStored}
	v := &survey{file: &file{path: "stdin"}}
	consume = checkingText(v.file, columns, checkingPrecision(columns, consume))
	buffered := bufio.NewReader(watched{ctx: ctx, r: in})
	magic, err := buffered.Peek(len(arrowformat.FileMagic))
	if err != nil && err != io.EOF {
		return err
	}
	if u.IsParquet || string(magic) == arrowformat.FileMagic {
		var copied *os.File
		if copied, v.size, err = spill.Spool(u.Resources.SpillDir, buffered); err != nil {
			return err
		}
		defer func() { _ = copied.Close() }() // It has no name, and goes with its handle.
		v.contents = copied
	}
	if u.IsParquet {
		return forClient(u.readParquet(ctx, set, v, consume))
	}
	return forClient(u.readArrow(ctx, set, v, buffered, consume))
}

func (u Upload) readParquet(ctx context.Context, set *Set, v *survey, consume func(*vector.Batch) error) error {
	if err := set.surveyParquet(ctx, v); err != nil {
		return err
	}
	b, err := u.bind(v)
	if err != nil {
		return err
	}
	return set.readParquet(ctx, b, set.withDefaults(b, consume))
}

func (u Upload) readArrow(ctx context.Context, set *Set, v *survey, stream io.Reader, consume func(*vector.Batch) error) (err error) {
	var rows *arrowformat.Reader
	if v.contents != nil {
		rows, err = arrowformat.OpenFile(v.contents, v.size, u.Resources.Memory)
	} else {
		rows, err = arrowformat.OpenStream(stream, u.Resources.Memory)
	}
	if err != nil {
		return err
	}
	v.setFields(rows.Fields)
	b, err := u.bind(v)
	if err != nil {
		rows.Close()
		return err
	}
	consume = set.withDefaults(b, consume)
	r, err := set.newArrowReader(b, rows, nil)
	if err != nil {
		return err
	}
	return r.drain(ctx, consume)
}

// bind matches the data's columns to the listed ones by name, if they all have such names. Otherwise it matches them by
// position, as COPY does for other formats, unless a name shows that to be a mistake.
func (u Upload) bind(v *survey) (*binding, error) {
	columns, _ := Targets(u.Table)
	b := &binding{survey: v, columns: columns, sources: slices.Repeat([]int{-1}, len(columns))}
	for _, column := range columns {
		b.constants = append(b.constants, column.Default)
	}
	var listed, given []string
	for _, i := range u.Listed {
		listed = append(listed, columns[i].Name)
	}
	for _, field := range v.fields {
		given = append(given, field.Name)
	}
	refuse := func(problem string) error {
		return pgerr.New(pgerr.BadCopyFileFormat, "%s", problem).
			WithDetail("The data has %s. COPY expects %s.", strings.Join(given, ", "), strings.Join(listed, ", ")).
			WithHint("List the columns that the data has, as in COPY t (a, b) FROM STDIN.")
	}
	if len(given) != len(listed) {
		return nil, refuse("the data does not have as many columns as COPY expects")
	}
	// places has, for each column of the data, the place of the listed column of that name.
	places := make([]int, len(given))
	isPositional := true
	for source, name := range given {
		places[source] = placeOfName(listed, name)
		isPositional = isPositional && (places[source] < 0 || places[source] == source)
	}
	for source, place := range places {
		if isPositional {
			place = source
		}
		if place < 0 || b.sources[u.Listed[place]] >= 0 {
			return nil, refuse("the columns of the data match those that COPY expects neither by name nor by position")
		}
		b.sources[u.Listed[place]] = source
	}
	return b, nil
}

// placeOfName finds a name as it is written, or else as import would spell it.
func placeOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return csv.PlainName(other) == csv.PlainName(name) })
}

// checkingText wraps consume with the check that COPY makes of text in any format: it is UTF-8, with no zero byte.
func checkingText(f *file, columns []catalog.Column, consume func(*vector.Batch) error) func(*vector.Batch) error {
	var done int64
	return func(batch *vector.Batch) error {
		for i, column := range columns {
			if !column.Type.Contains(types.Type.IsCharacters) {
				continue
			}
			for row := range batch.Len {
				if err := checkText(batch.Columns[i], row); err != nil {
					return f.fail(atRow(err, done+int64(row), column.Name))
				}
			}
		}
		done += int64(batch.Len)
		return consume(batch)
	}
}

func checkText(v *vector.Vector, row int) (err error) {
	switch {
	case v.IsNull(row):
	case v.Type.Kind == types.KindJSONB && strings.Contains(v.String(row), `\u0000`): // A map's string may have had a zero byte.
		_, err = types.ParseJSONB(v.String(row))
	case v.Type.IsCharacters():
		return types.CheckEncoding(v.String(row))
	case v.Layout == types.LayoutList:
		from, to := v.Elements(row)
		for element := from; element < to && err == nil; element++ {
			err = checkText(v.Children[0], element)
		}
	case v.Layout == types.LayoutStruct:
		for i := 0; i < len(v.Children) && err == nil; i++ {
			err = checkText(v.Children[i], row)
		}
	}
	return err
}

// forClient rewords an error that was made for import. Damaged data is the client's fault and not that of storage, and
// COPY has no flags to suggest.
func forClient(err error) error {
	if err == nil || pgerr.Is(err, pgerr.QueryCanceled) {
		return err
	}
	failure := *pgerr.From(err)
	if failure.Code == pgerr.DataCorrupted {
		failure.Code = pgerr.BadCopyFileFormat
	}
	if strings.Contains(failure.Hint, " --") {
		failure.Hint = "If the value may change, convert the column to the table's type before sending it."
	}
	return &failure
}
