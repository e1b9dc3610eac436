package files

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

func (s *Set) surveyParquet(ctx context.Context, v *survey) (err error) {
	handle := storage.Store{}.Open(v.path)
	defer handle.Close()
	if v.footer, err = parquet.ReadFooter(ctx, nil, &handle, v.size, v.identity()); err != nil {
		return err
	}
	v.fields = v.footer.Fields()
	for _, field := range v.fields {
		v.names = append(v.names, field.Name)
	}
	v.names, _ = csv.PlainNames(v.names)
	v.rows = v.footer.Rows
	return nil
}

// fieldAs returns a file's field, to be read as a type. The members of a struct are matched by name.
func fieldAs(stored parquet.Field, t types.Type) (parquet.Field, error) {
	field := stored
	mismatch := pgerr.New(pgerr.DatatypeMismatch, "column %q is of type %s, which cannot be read as %s", stored.Name, stored.Type, t)
	field.Type = t
	switch {
	case isDeclaredOverText(stored.Type, t):
		field.Declared = &parquet.Declaration{Type: t, Stored: types.Text}
		return field, nil
	case stored.Type.Kind == types.KindJSONB && t.Kind == types.KindJSONB, !stored.IsNested() && decodesAs(stored.Type, t):
		return field, nil
	case stored.Map || !stored.IsNested() || stored.Type.Kind != t.Kind:
		return field, mismatch
	case t.Kind == types.KindArray:
		element, err := fieldAs(stored.Children[0], t.Element())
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

// decodesAs reports whether stored values keep their meaning, and fit, when they are decoded as a type.
// The decoder itself takes any integer for a date or a time, and any bytes for text.
func decodesAs(stored, t types.Type) bool {
	switch {
	case t.Equal(types.Numeric):
		return stored.IsInteger() || stored.Kind == types.KindNumeric
	case t.Kind == types.KindNumeric && stored.IsInteger():
		digits := map[types.Kind]int{types.KindInt4: 10, types.KindInt8: 19}
		return widens(types.NumericOf(digits[stored.Kind], 0), t)
	case t.IsTimestamp():
		return stored.IsTimestamp() || stored.Kind == types.KindDate
	case t.Kind == types.KindText, t.Kind == types.KindBytea: // Some writers do not mark their strings.
		return stored.Kind == types.KindText || stored.Kind == types.KindBytea
	case t.Kind == types.KindUUID:
		return stored.Kind == types.KindUUID || stored.Kind == types.KindBytea
	}
	return stored.Equal(t) || widens(stored, t)
}

// input returns how to read one of a binding's columns, or a member of it.
func (b *binding) input(i int, path []int) (scan.Input, error) {
	if b.sources[i] < 0 {
		return scan.Constant(types.Descend(b.constants[i], path)), nil
	}
	field, err := fieldAs(b.fields[b.sources[i]], b.columns[i].Type)
	if err != nil {
		return scan.Input{}, err
	}
	input, _, err := scan.Bind(b.footer, &field, path)
	return input, err
}

// readParquet reads all of a file. A column that cannot be decoded as the table's type is converted
// through its text, and a timestamp whose column has an Exact twin is given in nanoseconds.
func (s *Set) readParquet(ctx context.Context, b *binding, consume func(*vector.Batch) error) (err error) {
	if err := b.refuseLostNanos(ctx, b.fields); err != nil {
		return b.fail(err)
	}
	file := &scan.File{Storage: storage.Store{}.Open(b.path), Footer: b.footer, Inputs: make([]scan.Input, len(b.columns))}
	fields := make([]*parquet.Field, len(b.columns))
	for i, column := range b.columns {
		fields[i] = &parquet.Field{Type: column.Type}
		file.Inputs[i], err = b.input(i, nil)
		if b.sources[i] < 0 {
			continue
		}
		stored := b.fields[b.sources[i]]
		inNanos := stored.Type.IsTimestamp() && column.Type.IsTimestamp() && (stored.Nanos || column.Exact != 0)
		unchecked := stored.Type.Kind == types.KindBytea && column.Type.Kind == types.KindText
		// The table would round a decimal that has more digits than it keeps.
		_, scale, _ := stored.Type.PrecisionScale()
		unchecked = unchecked || column.Type.Equal(types.Numeric) && scale > storedScale
		// A file's durations are plain integers, in a unit that it does not record.
		if err != nil && (stored.IsNested() && column.Type.Category() != types.CategoryString || column.Type.Kind == types.KindInterval) {
			return b.fail(err)
		}
		if err != nil || inNanos || unchecked {
			stored.Nanos = inNanos
			stored.Verbatim = inNanos
			fields[i] = &stored
			if file.Inputs[i], _, err = scan.Bind(b.footer, &stored, nil); err != nil {
				return b.fail(err)
			}
		}
	}
	out := &vector.Batch{Columns: make([]*vector.Vector, len(b.columns))}
	done := int64(0)
	return scan.ReadAll(ctx, file, fields, func(in *vector.Batch) error {
		for i, column := range b.columns {
			var row int
			spelling := s.spellingFor(column, csv.Spelling{Decimal: '.', Order: csv.YMD})
			if out.Columns[i], row, err = convert(in.Columns[i], fields[i].Nanos, column, spelling); err != nil {
				return b.fail(atRow(err, done+int64(row), column.Name))
			}
		}
		out.Len, done = in.Len, done+int64(in.Len)
		if s.Progress != nil {
			// Reading a text file twice counts its bytes twice, and so does this.
			s.Progress(int64(2 * float64(b.size) * float64(in.Len) / float64(b.rows)))
		}
		return consume(out)
	})
}

func atRow(err error, row int64, column string) error {
	return inColumn(err, fmt.Sprint("row ", row+1), column)
}

// convertValue sets a row of out from the same row of in, by way of its text.
func convertValue(out, in *vector.Vector, row int, spelling csv.Spelling) error {
	if in.Type.Kind == types.KindBytea && out.Type.Kind == types.KindText {
		out.SetString(row, in.String(row))
		return types.CheckEncoding(in.String(row))
	}
	text := string(types.AppendText(nil, in.Type, in.Value(row), nil))
	if err := spelling.Set(out, row, text); err != nil {
		return err
	}
	if in.Type.IsInteger() && out.Layout == types.LayoutFloat && strconv.FormatFloat(out.Floats[row], 'f', 0, 64) != text {
		return pgerr.New(pgerr.NumericValueOutOfRange, "%s cannot hold %s exactly", out.Type, text)
	}
	return nil
}

// convert returns a vector in a column's type, or the row that the column cannot hold.
func convert(in *vector.Vector, inNanos bool, column catalog.Column, spelling csv.Spelling) (out *vector.Vector, row int, err error) {
	for row := range in.Valid.Zeros(in.Len) {
		if column.NotNull {
			return nil, row, errNull
		}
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
			err = convertValue(out, in, row, spelling)
		case in.Ints[row]%nanosPerMicro != 0:
			err = pgerr.New(pgerr.DatetimeFieldOverflow, "the timestamp has nanoseconds, which the table cannot hold").
				WithHint("Import it into a new table with --property format-version=3.")
		default:
			out.Ints[row] = in.Ints[row] / nanosPerMicro
		}
	}
	return out, row - 1, err
}
