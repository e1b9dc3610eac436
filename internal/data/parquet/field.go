package parquet

import "github.com/pggateway/pggateway/internal/base/types"

// Field is a column as a table defines it, or a part of one.
type Field struct {
	// ID finds the field in a file that has field ids, and Names in one that has none. An ID of 0
	// stands for none, unless ZeroID is set.
	ID     int
	ZeroID bool
	Name   string
	Names  []string
	Type   types.Type
	// Children are a struct's fields, a list's element, or a map's key and value.
	Children []Field
	Required bool
	// Default is the value in files that lack the field. For a timestamp, DefaultNanos holds the nanoseconds past its
	// last microsecond.
	Default      any
	DefaultNanos int64

	// Map marks a map, and Lists a list of lists. Both are read as jsonb. A list of lists cannot be a SQL array,
	// because its inner lists may differ in length.
	Map, Lists bool
	// Nanos marks a timestamp that is stored in nanoseconds.
	Nanos bool
	// Length is that of a fixed-length binary, or 0.
	Length int
	// Declared is set if the field's type is not one that a file can hold.
	Declared *Declaration
	// OnlyNull marks a field that no file holds, and that is NULL throughout.
	OnlyNull bool
	// Verbatim asks for the values exactly as they are stored, so that they can be written again. A timestamp then
	// keeps its nanoseconds, a Declared field has its stored type, a list of lists is an array of arrays, and a map is
	// an array of key and value pairs.
	Verbatim bool
}

func (f *Field) hasID() bool { return f.ID != 0 || f.ZeroID }

// SetStruct makes the field a struct of its Children.
func (f *Field) SetStruct() { f.Type = f.structType() }

func (f *Field) structType() types.Type {
	members := make([]types.Field, len(f.Children))
	for i, child := range f.Children {
		members[i] = types.Field{Name: child.Name, Type: child.Type}
	}
	return types.RecordOf(members)
}

// SetList makes the field a list of its one child.
func (f *Field) SetList() {
	element := &f.Children[0]
	f.Lists = element.IsList()
	f.Type = types.ArrayOf(element.Type)
	if f.Lists && !f.Verbatim {
		f.Type = types.JSONB
	}
}

// SetMap makes the field a map from its first child to its second.
func (f *Field) SetMap() {
	f.Map = true
	f.Type = types.JSONB
	if f.Verbatim {
		f.Type = types.ArrayOf(f.structType())
	}
}

// IsList reports whether the field is a list.
func (f *Field) IsList() bool { return f.Lists || f.Type.Kind == types.KindArray && !f.Map }

// IsNested reports whether the field is a struct, a list or a map.
func (f *Field) IsNested() bool { return f.Map || f.IsList() || f.Type.Kind == types.KindRecord }

// Contains reports whether match is true of the field, or of a part of it at any depth.
func (f *Field) Contains(match func(*Field) bool) bool {
	for i := range f.Children {
		if f.Children[i].Contains(match) {
			return true
		}
	}
	return match(f)
}
