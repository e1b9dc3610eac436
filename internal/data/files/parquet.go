package files

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

func (s *Set) surveyParquet(ctx context.Context, v *survey) (err error) {
	handle := v.handle(ctx)
	defer handle.Close()
	if v.footer, err = parquet.ReadFooter(ctx, nil, &handle, v.size, v.identity()); err != nil {
		return err
	}
	v.setFields(v.footer.Fields())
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
		return stored.IsDateOrTimestamp()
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

// readParquet reads all of a file. A column that cannot be decoded as the table's type is decoded as its own, and
// converted. A timestamp whose column has an Exact twin is given in nanoseconds.
func (s *Set) readParquet(ctx context.Context, b *binding, consume func(*vector.Batch) error) (err error) {
	if err := b.refuseLostNanos(ctx, b.fields); err != nil {
		return b.fail(err)
	}
	file := &scan.File{Storage: b.handle(ctx), Footer: b.footer, Inputs: make([]scan.Input, len(b.columns))}
	fields := make([]*parquet.Field, len(b.columns))
	converter := s.newConverter(b)
	for i, column := range b.columns {
		fields[i] = &parquet.Field{Type: column.Type}
		file.Inputs[i], err = b.input(i, nil)
		if b.sources[i] < 0 {
			continue
		}
		stored := b.fields[b.sources[i]]
		inNanos := stored.Type.IsTimestamp() && (stored.Nanos || takesNanos(column))
		unchecked := stored.Type.Kind == types.KindBytea && column.Type.Kind == types.KindText
		// The table would round a decimal that has more digits than it keeps.
		_, scale, _ := stored.Type.PrecisionScale()
		unchecked = unchecked || column.Type.Equal(types.Numeric) && scale > storedScale
		if err != nil && !isConvertible(stored, column.Type) {
			return b.fail(err)
		}
		if err != nil || inNanos || unchecked {
			converter.inNanos[i] = inNanos
			stored.Nanos = inNanos
			stored.Verbatim = inNanos
			fields[i] = &stored
			if file.Inputs[i], _, err = scan.Bind(b.footer, &stored, nil); err != nil {
				return b.fail(err)
			}
		}
	}
	out := b.newBatch()
	return scan.ReadAll(ctx, file, fields, func(in *vector.Batch) error {
		if err := converter.convert(in, out); err != nil {
			return err
		}
		if s.Progress != nil {
			// Reading a text file twice counts its bytes twice, and so does this.
			s.Progress(int64(2 * float64(b.size) * float64(in.Len) / float64(b.rows)))
		}
		return consume(out)
	})
}
