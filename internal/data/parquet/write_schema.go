package parquet

import (
	"math"
	"slices"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// step is a nested field on the way to a leaf, and the child that leads there.
type step struct {
	field *Field
	child int
}

func (s step) repeats() bool { return s.field.Type.Kind == types.KindArray }

// schemaNode returns a field's node as Iceberg lays it out in Parquet, and adds writers for its leaves.
func (w *Writer) schemaNode(field *Field, name string, column int, steps []step) (schema.Node, error) {
	repetition := arrow.Repetitions.Optional
	id := int32(field.ID)
	if field.Required {
		repetition = arrow.Repetitions.Required
	}
	if !field.hasID() {
		id = -1
	}
	if !field.IsNested() {
		physical, logical, length, err := storedAs(field)
		if err != nil {
			return nil, err
		}
		node, err := schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, id)
		w.leaves = append(w.leaves, &leafWriter{Metrics: Metrics{Field: field}, node: node, column: column, steps: steps})
		return node, err
	}
	var members schema.FieldList
	for i := range field.Children {
		if field.Type.Kind == types.KindRecord && isLeftOut(field.Children, i) {
			continue
		}
		memberName := field.Children[i].Name
		if field.Map {
			memberName = [...]string{"key", "value"}[i]
		} else if field.Type.Kind == types.KindArray {
			memberName = "element"
		}
		member, err := w.schemaNode(&field.Children[i], memberName, column, append(slices.Clip(steps), step{field, i}))
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	if field.Type.Kind == types.KindRecord {
		return schema.NewGroupNode(name, repetition, members, id)
	}
	middleName := "list"
	logical := schema.NewListLogicalType()
	if field.Map {
		middleName = "key_value"
		logical = schema.MapLogicalType{}
	}
	middle, err := schema.NewGroupNode(middleName, arrow.Repetitions.Repeated, members, -1)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{middle}, logical, id)
}

// isLeftOut reports whether a file omits one of a group's fields. It omits those that are OnlyNull, unless
// all are, as Parquet has no empty group.
func isLeftOut(fields []Field, i int) bool {
	return fields[i].OnlyNull && slices.ContainsFunc(fields, func(f Field) bool { return !f.OnlyNull })
}

func storedAs(field *Field) (physical arrow.Type, logical schema.LogicalType, length int, err error) {
	logical = schema.NoLogicalType{}
	length = -1
	switch t := field.Type; t.Kind {
	case types.KindBool:
		physical = arrow.Types.Boolean
	case types.KindInt2:
		physical = arrow.Types.Int32
		logical = schema.NewIntLogicalType(16, true)
	case types.KindInt4:
		physical = arrow.Types.Int32
	case types.KindInt8:
		physical = arrow.Types.Int64
	case types.KindFloat4:
		physical = arrow.Types.Float
	case types.KindFloat8:
		physical = arrow.Types.Double
	case types.KindNumeric:
		precision, scale, _ := t.PrecisionScale()
		physical = arrow.Types.Int32
		logical = schema.NewDecimalLogicalType(int32(precision), int32(scale))
		if precision > 18 {
			physical = arrow.Types.FixedLenByteArray
			length = int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
		} else if precision > 9 {
			physical = arrow.Types.Int64
		}
	case types.KindDate:
		physical = arrow.Types.Int32
		logical = schema.DateLogicalType{}
	case types.KindTime:
		physical = arrow.Types.Int64
		logical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case types.KindTimestamp, types.KindTimestampTZ:
		unit := schema.TimeUnitMicros
		if field.Nanos {
			unit = schema.TimeUnitNanos
		}
		physical = arrow.Types.Int64
		logical = schema.NewTimestampLogicalType(t.Kind == types.KindTimestampTZ, unit)
	case types.KindText:
		physical = arrow.Types.ByteArray
		logical = schema.StringLogicalType{}
	case types.KindUUID:
		physical = arrow.Types.FixedLenByteArray
		logical = schema.UUIDLogicalType{}
		length = 16
	case types.KindBytea:
		physical = arrow.Types.ByteArray
		if field.Length > 0 {
			physical = arrow.Types.FixedLenByteArray
			length = field.Length
		}
	default:
		err = pgerr.Unsupported("writing column %q of type %s", field.Name, t)
	}
	return physical, logical, length, err
}
