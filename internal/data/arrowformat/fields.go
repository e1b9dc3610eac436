package arrowformat

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// scalarTypes has the SQL type of each Arrow type whose parameters do not matter. As for Parquet, an integer of fewer
// than 32 bits is an integer, and an unsigned one takes the next wider type.
var scalarTypes = map[arrow.Type]types.Type{
	arrow.NULL: types.Text, arrow.BOOL: types.Bool,
	arrow.INT8: types.Int4, arrow.INT16: types.Int4, arrow.INT32: types.Int4, arrow.INT64: types.Int8,
	arrow.UINT8: types.Int4, arrow.UINT16: types.Int4, arrow.UINT32: types.Int8, arrow.UINT64: types.NumericOf(20, 0),
	arrow.FLOAT16: types.Float4, arrow.FLOAT32: types.Float4, arrow.FLOAT64: types.Float8,
	arrow.STRING: types.Text, arrow.LARGE_STRING: types.Text, arrow.STRING_VIEW: types.Text,
	arrow.BINARY: types.Bytea, arrow.LARGE_BINARY: types.Bytea, arrow.BINARY_VIEW: types.Bytea, arrow.FIXED_SIZE_BINARY: types.Bytea,
	arrow.DATE32: types.Date, arrow.DATE64: types.Date, arrow.TIME32: types.Time, arrow.TIME64: types.Time,
	arrow.DURATION: types.Interval, arrow.INTERVAL_MONTHS: types.Interval, arrow.INTERVAL_DAY_TIME: types.Interval,
	arrow.INTERVAL_MONTH_DAY_NANO: types.Interval,
}

func fieldsOf(schema *arrow.Schema) ([]parquet.Field, error) {
	if schema.NumFields() == 0 {
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "the Arrow data has no columns")
	}
	return describeAll(schema.Fields(), true)
}

// describeAll describes columns, or the parts of one. Only a column keeps the nanoseconds of its timestamps.
func describeAll(members []arrow.Field, areColumns bool) ([]parquet.Field, error) {
	fields := make([]parquet.Field, len(members))
	for i, member := range members {
		if err := types.CheckEncoding(member.Name); err != nil {
			return nil, pgerr.New(pgerr.CharacterNotInRepertoire, "the name of Arrow field %q: %w", member.Name, err)
		}
		fields[i].Name = member.Name
		if err := describe(&fields[i], member.Type); err != nil {
			return nil, err
		}
		fields[i].Nanos = fields[i].Nanos && areColumns
	}
	return fields, nil
}

func describe(field *parquet.Field, stored arrow.DataType) (err error) {
	known := true
	switch t := stored.(type) {
	case *extensions.UUIDType:
		field.Type = types.UUID
	case *extensions.Bool8Type:
		field.Type = types.Bool
	case arrow.ExtensionType:
		return describe(field, t.StorageType())
	case *arrow.DictionaryType:
		return describe(field, t.ValueType)
	case *arrow.RunEndEncodedType:
		return describe(field, t.Encoded())
	case *arrow.TimestampType:
		field.Type = types.Timestamp
		field.Nanos = t.Unit == arrow.Nanosecond
		if t.TimeZone != "" {
			field.Type = types.TimestampTZ
		}
	case arrow.DecimalType:
		const mostDigits = 76
		precision, scale := int(t.GetPrecision()), int(t.GetScale())
		// With a negative scale, the digits are followed by zeros.
		field.Type = types.NumericOf(max(precision, scale, precision-scale), max(scale, 0))
		known = precision > 0 && max(precision, scale, -scale) <= mostDigits
	case *arrow.MapType:
		if field.Children, err = describeAll([]arrow.Field{t.KeyField(), t.ItemField()}, false); err == nil {
			field.SetMap()
		}
	case arrow.ListLikeType:
		if field.Children, err = describeAll([]arrow.Field{t.ElemField()}, false); err == nil {
			field.SetList()
		}
	case *arrow.StructType:
		field.Children, err = describeAll(t.Fields(), false)
		field.SetStruct()
		known = t.NumFields() > 0
	default:
		field.Type, known = scalarTypes[t.ID()]
	}
	if !known {
		return pgerr.Unsupported("the Arrow type %s of field %q", stored, field.Name)
	}
	return err
}
