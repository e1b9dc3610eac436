package parquet

import (
	"slices"

	"github.com/pggateway/pggateway/internal/types"
)

// Field is a column as a table defines it, or a part of one.
type Field struct {
	// ID finds the field in a file that has field ids, and Names in one that has none.
	ID    int
	Name  string
	Names []string
	Type  types.Type
	// Children are a struct's fields, a list's element, or a map's key and value.
	Children []Field
	Required bool
	// Default is the value in files that lack the field.
	Default any

	// Map marks a map, which is jsonb.
	Map bool
	// Nanos marks a timestamp that is stored in nanoseconds.
	Nanos bool
	// Length is that of a fixed-length binary, or 0.
	Length int
	// Verbatim asks for values that lose nothing, for writing them again: nanoseconds, and for a
	// map an array of key and value pairs.
	Verbatim bool
}

// AsVerbatim returns the field with Verbatim set throughout.
func (f Field) AsVerbatim() Field {
	f.Verbatim, f.Children = true, slices.Clone(f.Children)
	parts := make([]types.Field, len(f.Children))
	for i, child := range f.Children {
		f.Children[i] = child.AsVerbatim()
		parts[i] = types.Field{Name: child.Name, Type: f.Children[i].Type}
	}
	switch {
	case f.Map:
		f.Type, f.Default = types.ArrayOf(types.RecordOf(parts)), nil
	case f.Type.Kind == types.KindArray:
		f.Type = ListOf(parts[0].Type)
	case f.Type.Kind == types.KindRecord:
		f.Type = types.RecordOf(parts)
	case f.Nanos && f.Default != nil:
		f.Default = f.Default.(int64) * 1000
	}
	return f
}

// ListOf returns the type of a list. A list of lists is an array with more dimensions.
func ListOf(element types.Type) types.Type {
	if element.Kind == types.KindArray {
		return element
	}
	return types.ArrayOf(element)
}

// IsNested reports whether the field is a struct, a list or a map.
func (f *Field) IsNested() bool {
	return f.Map || f.Type.Kind == types.KindArray || f.Type.Kind == types.KindRecord
}
