package files

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/csv"
	"github.com/pggateway/pggateway/internal/parquet"
	"github.com/pggateway/pggateway/internal/parquet/scan"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/storage"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

func (s *Set) surveyParquet(ctx context.Context, v *survey) (err error) {
	handle := storage.Store{}.Open(v.path)
	defer handle.Close()
	if v.footer, err = parquet.ReadFooter(ctx, nil, &handle, v.size, v.identity()); err != nil {
		return err
	}
	if v.fields, err = v.footer.Fields(); err != nil {
		return err
	}
	for _, field := range v.fields {
		v.names = append(v.names, field.Name)
	}
	v.names, _ = csv.PlainNames(v.names)
	v.rows = v.footer.Rows
	return nil
}

// fieldAs returns a file's field, to be read as a type. The members of a struct are matched by name.
func fieldAs(stored parquet.Field, t types.Type) (parquet.Field, error) {
	field, mismatch := stored, pgerr.New(pgerr.DatatypeMismatch, "column %q is of type %s, which cannot be read as %s", stored.Name, stored.Type, t)
	switch field.Type = t; {
	case stored.Map && t.Kind == types.KindJSONB, !stored.IsNested() && !field.IsNested():
		return field, nil
	case stored.Map || stored.Type.Kind != t.Kind:
		return field, mismatch
	case t.Kind == types.KindArray:
		if stored.Children[0].Type.Kind != types.KindArray {
			t = t.Element()
		}
		element, err := fieldAs(stored.Children[0], t)
		field.Children = []parquet.Field{element}
		return field, err
	}
	field.Children = nil
	found := 0
	for _, member := range t.Fields() {
		child := parquet.Field{Name: member.Name, Type: member.Type}
		if i := slices.IndexFunc(stored.Children, func(c parquet.Field) bool { return c.Name == member.Name }); i >= 0 {
			var err error
			if child, err = fieldAs(stored.Children[i], member.Type); err != nil {
				return field, err
			}
			found++
		}
		field.Children = append(field.Children, child)
	}
	if found < len(stored.Children) {
		return field, mismatch.WithDetail("The file's has fields that the table's has not.")
	}
	return field, nil
}

// input returns how to read one of a binding's columns, or a member of it.
func (b *binding) input(i int, path []int) (scan.Input, error) {
	if b.sources[i] < 0 {
		return scan.Constant(catalog.Descend(b.constants[i], path)), nil
	}
	field, err := fieldAs(b.fields[b.sources[i]], b.columns[i].Type)
	if err != nil {
		return scan.Input{}, err
	}
	input, _, err := scan.Bind(b.footer, &field, path)
	return input, err
}

func isTimestamp(t types.Type) bool {
	return t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampTZ
}

// readParquet reads all of a file. A column that cannot be decoded as the table's type is converted
// through its text, and a timestamp whose column has an Exact twin is given in nanoseconds.
func (s *Set) readParquet(ctx context.Context, b *binding, consume func(*vector.Batch) error) (err error) {
	file := &scan.File{Storage: storage.Store{}.Open(b.path), Footer: b.footer, Inputs: make([]scan.Input, len(b.columns))}
	fields := make([]*parquet.Field, len(b.columns))
	for i, column := range b.columns {
		fields[i] = &parquet.Field{Type: column.Type}
		if file.Inputs[i], err = b.input(i, nil); b.sources[i] < 0 {
			continue
		}
		stored := b.fields[b.sources[i]]
		inNanos := isTimestamp(stored.Type) && isTimestamp(column.Type) && (stored.Nanos || column.Exact != 0)
		// The decoder takes any integer for a date or a time.
		sameKind := stored.Type.Category() == column.Type.Category() && (stored.Type.Kind == types.KindTime) == (column.Type.Kind == types.KindTime)
		if err != nil && stored.IsNested() && column.Type.Category() != types.CategoryString {
			return b.fail(err)
		} else if err != nil || inNanos || !sameKind {
			stored.Nanos, stored.Verbatim, fields[i] = inNanos, inNanos, &stored
			if file.Inputs[i], _, err = scan.Bind(b.footer, &stored, nil); err != nil {
				return b.fail(err)
			}
		}
	}
	out, done := &vector.Batch{Columns: make([]*vector.Vector, len(b.columns))}, int64(0)
	return scan.ReadAll(ctx, file, fields, func(in *vector.Batch) error {
		for i, column := range b.columns {
			var row int
			if out.Columns[i], row, err = convert(in.Columns[i], fields[i].Nanos, column); err != nil {
				failure := pgerr.From(err)
				return b.fail(pgerr.New(failure.Code, "row %d, column %q: %w", done+int64(row)+1, column.Name, err).WithHint("%s", failure.Hint))
			}
		}
		if out.Len, done = in.Len, done+int64(in.Len); s.Progress != nil {
			// Reading a text file twice counts its bytes twice, and so does this.
			s.Progress(int64(2 * float64(b.size) * float64(in.Len) / float64(b.rows)))
		}
		return consume(out)
	})
}

// convert returns a vector in a column's type, or the row that the column cannot hold.
func convert(in *vector.Vector, inNanos bool, column catalog.Column) (out *vector.Vector, row int, err error) {
	const nanosPerMicro = 1000
	if row := slices.Index(in.Nulls, true); row >= 0 && row < in.Len && column.NotNull {
		return nil, row, errNull
	}
	if in.Type.Equal(column.Type) && !inNanos || inNanos && column.Exact != 0 {
		return in, 0, nil
	}
	out = vector.New(column.Type)
	out.Reset(column.Type, in.Len)
	for row = 0; row < in.Len && err == nil; row++ {
		switch {
		case in.IsNull(row):
			out.SetNull(row)
		case !inNanos:
			err = csv.Spelling{Decimal: '.', Order: csv.YMD}.Set(out, row, string(types.AppendText(nil, in.Type, in.Value(row), nil)))
		case in.Ints[row]%nanosPerMicro != 0:
			err = pgerr.New(pgerr.DatetimeFieldOverflow, "the timestamp has nanoseconds, which the table cannot hold").
				WithHint("Import it into a new table with --property format-version=3.")
		default:
			out.Ints[row] = in.Ints[row] / nanosPerMicro
		}
	}
	return out, row - 1, err
}
