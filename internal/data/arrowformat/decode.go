package arrowformat

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/encoded"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// decoder turns rows of valid arrays of any type into vectors.
//
// It works from a list of the rows that are wanted. A dictionary, a run or a list turns that into a list of rows of its
// own values. Many rows may share one value there, so a small array can stand for a vast vector. The decoder therefore
// counts each allocation before it makes it.
type decoder struct {
	account *memory.Account
	// rows is the length of the batch that is being made, and spent its size so far.
	rows            int
	spent, reserved int64
}

// null stands for a NULL in a list of rows.
const null = -1

const (
	// placeBytes is the size of an entry in a list of rows. rowBytes adds that of the row's value in a vector.
	placeBytes    = 8
	rowBytes      = placeBytes + 16
	maxBatchBytes = 4 * vector.BatchBytes
	maxRowBytes   = 256 << 20
)

// errTooManyRows asks for the batch to be made again with fewer rows.
var errTooManyRows = errors.New("the batch is too large")

// badValue is a value that its SQL type cannot hold. row is its place in the list of the rows that were wanted.
type badValue struct {
	row   int
	cause *pgerr.Error
}

func (b *badValue) Error() string { return b.cause.Error() }

func (d *decoder) start(rows int) { d.rows, d.spent = rows, 0 }

// charge counts n things of some size.
func (d *decoder) charge(n, size int) error {
	d.spent += int64(min(n, maxRowBytes+1)) * int64(size)
	switch {
	case d.spent > min(maxBatchBytes, d.account.Limit()/8) && d.rows > 1:
		return errTooManyRows
	case d.spent > maxRowBytes:
		return pgerr.New(pgerr.ProgramLimitExceeded, "a row of Arrow data takes more than the limit of %d bytes", maxRowBytes)
	case d.spent > d.reserved:
		if err := d.account.Reserve(d.spent-d.reserved, "rows of Arrow data"); err != nil {
			return err
		}
		d.reserved = d.spent
	}
	return nil
}

// read returns some rows of an array, as the type of the field that describes it.
func (d *decoder) read(field *parquet.Field, a arrow.Array, rows []int) (*vector.Vector, error) {
	if err := d.charge(len(rows), rowBytes); err != nil {
		return nil, err
	}
	if extended, ok := a.(array.ExtensionArray); ok {
		return d.read(field, extended.Storage(), rows)
	}
	if v := share(field.Type, a, rows); v != nil {
		return v, d.charge(int(v.Size()), 1)
	}
	rows = markNulls(a, rows)
	switch a := a.(type) {
	case *array.Dictionary:
		return d.read(field, a.Dictionary(), mapRows(rows, a.GetValueIndex))
	case *array.RunEndEncoded:
		return d.read(field, a.Values(), mapRows(rows, func(row int) int { return encoded.FindPhysicalIndex(a.Data(), a.Offset()+row) }))
	case *array.Struct:
		return d.readStructs(field, a, rows)
	case array.ListLike:
		return d.readLists(field, a, rows)
	}
	v := new(vector.Vector)
	v.Reset(field.Type, len(rows))
	setNulls(v, rows)
	if v.Layout == types.LayoutString {
		return v, d.readStrings(v, a, rows)
	}
	return v, readScalars(v, field.Nanos, a, rows)
}

// share returns consecutive rows with no copy, if they are laid out as a vector's are and any value is a valid one.
func share(t types.Type, a arrow.Array, rows []int) *vector.Vector {
	shared := []arrow.Type{arrow.BOOL, arrow.INT64, arrow.FLOAT64, arrow.STRING_VIEW, arrow.BINARY_VIEW}
	if len(rows) == 0 || rows[0] == null || !slices.Contains(shared, a.DataType().ID()) {
		return nil
	}
	for i, row := range rows {
		if row != rows[0]+i {
			return nil
		}
	}
	slice := array.NewSlice(a, int64(rows[0]), int64(rows[0]+len(rows)))
	defer slice.Release()
	v, _ := FromArray(t, slice) // Each of those types is a layout of the field's type.
	return v
}

// markNulls returns the rows with null in place of those at which the array is NULL.
func markNulls(a arrow.Array, rows []int) []int {
	switch {
	case a.DataType().ID() == arrow.NULL:
		return slices.Repeat([]int{null}, len(rows))
	case len(a.NullBitmapBytes()) == 0:
		return rows
	}
	return mapRows(rows, func(row int) int {
		if a.IsNull(row) {
			return null
		}
		return row
	})
}

func mapRows(rows []int, follow func(row int) int) []int {
	mapped := slices.Clone(rows)
	for i, row := range rows {
		if row != null {
			mapped[i] = follow(row)
		}
	}
	return mapped
}

func setNulls(v *vector.Vector, rows []int) {
	for i, row := range rows {
		if row == null {
			v.SetNull(i)
		}
	}
}

func (d *decoder) readStructs(field *parquet.Field, a *array.Struct, rows []int) (*vector.Vector, error) {
	v := new(vector.Vector)
	v.ResetStruct(field.Type, len(field.Children), len(rows))
	setNulls(v, rows)
	for i, child := range v.Children {
		// Within a map, each row becomes JSON that repeats the names.
		if err := d.charge(len(rows), len(field.Children[i].Name)); err != nil {
			return nil, err
		}
		member, err := d.read(&field.Children[i], a.Field(i), rows)
		if err != nil {
			return nil, err
		}
		child.Alias(member)
	}
	return v, nil
}

// readLists reads a map as a list of pairs. That, and a list of lists, then becomes jsonb.
func (d *decoder) readLists(field *parquet.Field, a array.ListLike, rows []int) (*vector.Vector, error) {
	element := &field.Children[0]
	if field.Map {
		element = &parquet.Field{Children: field.Children}
		element.SetStruct()
	}
	v := new(vector.Vector)
	v.Reset(types.ArrayOf(element.Type), len(rows))
	setNulls(v, rows)
	var total int32
	for i, row := range rows {
		v.Offsets[i] = total
		if row == null {
			continue
		}
		from, to := a.ValueOffsets(row)
		if err := d.charge(int(to-from), placeBytes); err != nil {
			return nil, err
		}
		v.Sizes[i] = int32(to - from)
		total += v.Sizes[i]
	}
	elementRows := memory.Make[int](0, int(total))
	defer memory.Recycle(&elementRows)
	for i, row := range rows {
		if v.Sizes[i] == 0 {
			continue
		}
		from, to := a.ValueOffsets(row)
		for at := from; at < to; at++ {
			elementRows = append(elementRows, int(at))
		}
	}
	elements, err := d.read(element, a.ListValues(), elementRows)
	if bad, ok := errors.AsType[*badValue](err); ok {
		bad.row = v.ListOf(bad.row)
	}
	if err != nil {
		return nil, err
	}
	v.Children[0].Alias(elements)
	if field.Type.Kind == types.KindJSONB {
		return parquet.ToJSON(field, v), nil
	}
	return v, nil
}

func (d *decoder) readStrings(v *vector.Vector, a arrow.Array, rows []int) error {
	for i, row := range rows {
		if row == null {
			continue
		}
		var err error
		switch a := a.(type) {
		case array.StringLike:
			if err = d.charge(len(a.Value(row)), 1); err == nil {
				v.SetString(i, a.Value(row))
			}
		case interface{ Value(int) []byte }:
			if err = d.charge(len(a.Value(row)), 1); err == nil {
				v.SetBytes(i, a.Value(row))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
