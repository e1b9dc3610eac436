package vector

import (
	"iter"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Cell is one row of a vector, as a value of a type. It lets a nested value be walked in any layout.
type Cell struct {
	Type   types.Type
	Vector *Vector
	Row    int
}

// IsNull reports whether the value is NULL.
func (c Cell) IsNull() bool { return c.Vector.IsNull(c.Row) }

// Members yields the fields of a composite, or the elements of an array along its first dimension.
func (c Cell) Members() iter.Seq2[int, Cell] {
	return func(yield func(int, Cell) bool) {
		v := c.Vector
		switch v.Layout {
		case types.LayoutList:
			from, to := v.Elements(c.Row)
			for row := from; row < to && yield(row-from, Cell{c.Type.Element(), v.Children[0], row}); {
				row++
			}
		case types.LayoutStruct:
			for i, field := range c.Type.Fields() {
				if !yield(i, Cell{field.Type, v.Children[i], c.Row}) {
					return
				}
			}
		default:
			c.decoded().Members()(yield)
		}
	}
}

// decoded returns an encoded value as a list or a struct. The elements of the list may still be encoded arrays.
func (c Cell) decoded() Cell {
	t, value := c.Type, c.Vector.Value(c.Row)
	if array, isArray := value.(types.Array); isArray {
		if array.Nested() {
			t = types.ArrayOf(t)
		}
		return Cell{Type: t, Vector: FromValues(t, types.Array{Elements: array.Elements})}
	}
	fields := new(Vector)
	fields.ResetStruct(t, len(t.Fields()), 1)
	for i, field := range t.Fields() {
		fields.Children[i].Fill(field.Type, value.(types.Row)[i], 1)
	}
	return Cell{Type: t, Vector: fields}
}
