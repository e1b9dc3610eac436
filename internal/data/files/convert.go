package files

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// converter gives the rows of a Parquet or an Arrow file the types of a table's columns. It refuses a value that this
// would change.
type converter struct {
	set *Set
	*binding
	// inNanos marks the columns that come as timestamps in nanoseconds.
	inNanos []bool
	done    int64
}

func (s *Set) newConverter(b *binding) *converter {
	return &converter{set: s, binding: b, inNanos: make([]bool, len(b.columns))}
}

// convert resets out to the rows of in, which has a vector for each of the table's columns.
func (c *converter) convert(in, out *vector.Batch) error {
	for i, column := range c.columns {
		spelling := c.set.spellingFor(column, csv.Spelling{Decimal: '.', Order: csv.YMD})
		converted, row, err := convertColumn(in.Columns[i], c.inNanos[i], column, spelling)
		if err != nil {
			return c.fail(atRow(err, c.done+int64(row), column.Name))
		}
		out.Columns[i].Alias(converted)
	}
	out.Len = in.Len
	c.done += int64(in.Len)
	return nil
}

// newBatch returns an empty batch of the table's columns.
func (b *binding) newBatch() *vector.Batch {
	batch := &vector.Batch{}
	for _, column := range b.columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type))
	}
	return batch
}

func atRow(err error, row int64, column string) error {
	return inColumn(err, fmt.Sprint("row ", row+1), column)
}

// takesNanos reports whether a column's values are written to its Exact twin, in nanoseconds.
func takesNanos(column catalog.Column) bool { return column.Exact != 0 && column.Type.IsTimestamp() }

// Targets returns the columns of a table that files fill, and the positions at which its writer takes their values.
func Targets(table catalog.Relation) (columns []catalog.Column, positions []int) {
	for i, column := range table.Columns() {
		if takesNanos(column) {
			i = column.Exact
		}
		if !column.Hidden {
			columns = append(columns, column)
			positions = append(positions, i)
		}
	}
	return columns, positions
}

// isConvertible reports whether the values of a field might fit a type. Whether they do is found out one by one.
func isConvertible(stored parquet.Field, t types.Type) bool {
	switch {
	case t.Kind == types.KindInterval: // A Parquet file's durations are plain integers, in a unit that it does not record.
		return stored.Type.Kind == types.KindInterval || isDeclaredOverText(stored.Type, t)
	case !stored.IsNested(), t.Category() == types.CategoryString:
		return true
	case stored.Type.Kind == types.KindJSONB:
		return t.Kind == types.KindJSONB || t.Kind == types.KindJSON
	case stored.Type.Kind != t.Kind:
		return false
	case t.Kind == types.KindArray:
		return isConvertible(stored.Children[0], t.Element())
	}
	matched := 0
	for _, member := range t.Fields() {
		i := fieldNamed(stored.Type, member.Name)
		if i >= 0 && isConvertible(stored.Children[i], member.Type) {
			matched++
		}
	}
	return matched == len(stored.Children)
}

func fieldNamed(t types.Type, name string) int {
	return slices.IndexFunc(t.Fields(), func(field types.Field) bool { return field.Name == name })
}

// convertColumn returns a vector as a column takes it, or the row that the column cannot hold.
func convertColumn(in *vector.Vector, inNanos bool, column catalog.Column, spelling csv.Spelling) (out *vector.Vector, row int, err error) {
	for row := range in.Valid.Zeros(in.Len) {
		if column.NotNull {
			return nil, row, errNull
		}
	}
	if inNanos && takesNanos(column) {
		return in, 0, nil
	}
	if inNanos {
		if in, row, err = mapTimestamps(in, nanosToMicros); err != nil {
			return nil, row, err
		}
	}
	out, row, err = convertVector(in, column.Name, column.Type, spelling)
	if err == nil && takesNanos(column) {
		return mapTimestamps(out, microsToNanos)
	}
	return out, row, err
}

func nanosToMicros(nanos int64) (int64, error) {
	if nanos%nanosPerMicro != 0 {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "the timestamp has nanoseconds, which the table cannot hold").
			WithHint("Import it into a new table with --property format-version=3.")
	}
	return nanos / nanosPerMicro, nil
}

func microsToNanos(micros int64) (int64, error) {
	if nanos, fits := types.MulInt64(micros, nanosPerMicro); fits {
		return nanos, nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "the timestamp is out of range for a column that holds nanoseconds")
}

func mapTimestamps(in *vector.Vector, change func(int64) (int64, error)) (out *vector.Vector, row int, err error) {
	out = new(vector.Vector)
	out.Reset(in.Type, in.Len)
	out.AddNulls(in.Valid)
	for row := range in.Len {
		if out.Ints[row], err = change(in.Ints[row]); err != nil && !in.IsNull(row) {
			return nil, row, err
		}
	}
	return out, 0, nil
}

// convertVector returns the values of the named column, or of a part of it, as a type that they are convertible to.
func convertVector(in *vector.Vector, name string, t types.Type, spelling csv.Spelling) (out *vector.Vector, row int, err error) {
	out = new(vector.Vector)
	switch {
	case reflect.DeepEqual(in.Type, t): // Unlike Equal, this compares the names of fields.
		return in, 0, nil
	case t.Kind == types.KindArray && in.Type.Kind == t.Kind:
		out.Relist(t, in)
		elements, element, err := convertVector(in.AllElements(new(vector.Vector)), name, t.Element(), spelling)
		if err != nil {
			return nil, out.ListOf(element), err
		}
		out.Children[0].Alias(elements)
		return out, 0, nil
	case t.Kind == types.KindRecord && in.Type.Kind == t.Kind:
		return convertStructs(in, name, t, spelling)
	case isHeldAlike(in.Type, t, spelling):
		out.Alias(in)
		out.Type = t
		return out, 0, nil
	}
	out.Reset(t, in.Len)
	out.AddNulls(in.Valid)
	for row := range in.Len {
		if in.IsNull(row) {
			continue
		}
		if err := convertValue(out, in, row, name, spelling); err != nil {
			return nil, row, err
		}
	}
	out.Narrow()
	return out, 0, nil
}

// convertStructs matches fields by name. One that the file lacks is NULL.
func convertStructs(in *vector.Vector, name string, t types.Type, spelling csv.Spelling) (out *vector.Vector, row int, err error) {
	out = new(vector.Vector)
	out.ResetStruct(t, len(t.Fields()), in.Len)
	out.AddNulls(in.Valid)
	for i, field := range t.Fields() {
		source := fieldNamed(in.Type, field.Name)
		if source < 0 {
			out.Children[i].Fill(field.Type, nil, in.Len)
			continue
		}
		member := new(vector.Vector)
		member.Member(in.Type.Fields()[source].Type, in, source)
		if member, row, err = convertVector(member, name, field.Type, spelling); err != nil {
			return nil, row, err
		}
		out.Children[i].Alias(member)
	}
	return out, 0, nil
}

// isHeldAlike reports whether every vector of one scalar type is, as it stands, one of another.
func isHeldAlike(from, to types.Type, spelling csv.Spelling) bool {
	_, fromScale, _ := from.PrecisionScale()
	_, toScale, declared := to.PrecisionScale()
	switch {
	case from.Layout() != to.Layout() || !decodesAs(from, to):
		return false
	case to.Kind == types.KindNumeric && declared:
		return fromScale == toScale
	case to.Kind == types.KindNumeric:
		return spelling.FreeScale == 0 || fromScale <= spelling.FreeScale
	}
	return from.Kind != types.KindDate && from.Kind != types.KindBytea
}

// convertValue sets a row of out from the same row of in, by way of its text unless there is a plainer way.
func convertValue(out, in *vector.Vector, row int, name string, spelling csv.Spelling) error {
	const uuidBytes = 16
	from, to := in.Type, out.Type
	switch {
	case from.Kind == types.KindBytea && to.Kind == types.KindUUID && len(in.String(row)) == uuidBytes:
		out.SetString(row, in.String(row))
		return nil
	case from.Kind == types.KindBytea && to.Kind == types.KindText:
		out.SetString(row, in.String(row))
		return types.CheckEncoding(in.String(row))
	case isDeclaredOverText(from, to):
		if err := types.CheckEncoding(in.String(row)); err != nil {
			return err
		}
		field := parquet.Field{Name: name, Type: to, Declared: &parquet.Declaration{Type: to, Stored: types.Text}}
		value, err := field.FromStored(in.Text(row))
		out.Set(row, value)
		return err
	case from.IsInteger() && to.IsInteger() && fitsBytes(in.Ints[row], int(to.Size())):
		out.Ints[row] = in.Ints[row]
		return nil
	case from.Kind == types.KindFloat8 && to.Kind == types.KindFloat4 && float64(float32(in.Floats[row])) == in.Floats[row]:
		out.Floats[row] = in.Floats[row]
		return nil
	}
	text := string(in.AppendText(nil, from, row, nil))
	if err := spelling.Set(out, row, text); err != nil {
		return err
	}
	if from.IsInteger() && out.Layout == types.LayoutFloat && strconv.FormatFloat(out.Floats[row], 'f', 0, 64) != text {
		return pgerr.New(pgerr.NumericValueOutOfRange, "%s cannot hold %s exactly", to, text)
	}
	return nil
}

// fitsBytes reports whether a signed integer of so many bytes can hold n.
func fitsBytes(n int64, bytes int) bool {
	unused := 64 - 8*bytes
	return n<<unused>>unused == n
}
