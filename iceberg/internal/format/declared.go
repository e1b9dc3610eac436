package format

import (
	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// DeclaredType is the type that a primitive field was declared with, where its Iceberg type says less.
type DeclaredType struct {
	types.Type
	// Trimmed is as in parquet.Declaration.
	Trimmed bool
}

// apply gives a field, which has the type that Iceberg's maps to, the declared one. If another engine
// has since changed the stored type, as by widening a smallint's int to long, the field keeps that.
func (d DeclaredType) apply(field *parquet.Field) {
	stored := nearest(d.Type)
	if stored.Kind != field.Type.Kind || field.OnlyNull {
		return
	}
	if stored.Category() != types.CategoryDateTime && !stored.Equal(d.Type) {
		field.Declared = &parquet.Declaration{Type: d.Type, Stored: field.Type, Trimmed: d.Trimmed}
	}
	field.Type = d.Type
}

// nearest returns the type that the Iceberg type which holds a scalar type reads as.
func nearest(t types.Type) types.Type {
	switch t.Kind {
	case types.KindInt2:
		return types.Int4
	case types.KindOID:
		return types.Int8
	case types.KindVarchar, types.KindBpchar, types.KindName, types.KindJSON, types.KindJSONB, types.KindInterval, types.KindUnknown:
		return types.Text
	case types.KindNumeric:
		if t.Mod == types.NoMod {
			return types.NumericOf(maxPrecision, catalog.DefaultScale)
		}
		return t
	}
	return t.WithoutMod()
}

// saysMore reports whether a scalar type has something that its Iceberg type lacks.
func saysMore(t types.Type) bool { return !nearest(t).Equal(t) || t.Collation().IsLinguistic() }

// WithScale returns the decimal that holds a numeric of no declared scale, all of whose values have at
// most so many digits after the point.
func WithScale(scale int) iceberg.Type { return iceberg.DecimalTypeOf(maxPrecision, scale) }

// EachPrimitive visits the primitive fields of a column that was made for a type, with their parts of
// that type and whether the stored type alone would read as another. It leaves out maps and lists of
// lists, whose parts have no declared type.
func EachPrimitive(field iceberg.NestedField, t types.Type, visit func(id int, t types.Type, differs bool)) {
	switch stored := field.Type.(type) {
	case *iceberg.ListType:
		if t.Kind == types.KindArray {
			EachPrimitive(stored.ElementField(), t.Element(), visit)
		}
	case *iceberg.StructType:
		for i, member := range t.Fields() {
			EachPrimitive(stored.FieldList[i], member.Type, visit)
		}
	case *iceberg.MapType:
	default:
		visit(field.ID, t, t.Kind != types.KindUnknown && saysMore(t))
	}
}

// IsValid reports whether a column can have been declared with the type.
func (d DeclaredType) IsValid() bool {
	const microDigits = 6
	if d.IsNested() || d.Kind == types.KindUnknown || d.Mod < types.NoMod {
		return false
	}
	return saysMore(d.Type) && (d.Category() != types.CategoryDateTime || d.Mod <= microDigits)
}
