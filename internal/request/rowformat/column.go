package rowformat

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Column is one column of a result.
type Column struct {
	Name string
	Type types.Type
	// Table and Number identify the column of a table or view that this is, or are 0.
	Table  uint32
	Number int16
	// Scale, if set, is the most digits after the point that a value has, in a numeric of no declared scale.
	Scale *int
}

// Fields returns the columns' names and types. A numeric whose scale is known gets that, and the digits of a decimal128.
func Fields(columns []Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = types.Field{Name: column.Name, Type: column.Type}
		if column.Scale != nil {
			fields[i].Type = types.NumericOf(types.MaxInt128Digits, *column.Scale)
		}
	}
	return fields
}

// NewBatch returns an empty batch with a result's columns.
func NewBatch(columns []Column) *vector.Batch {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	for i, column := range columns {
		batch.Columns[i] = vector.New(column.Type)
	}
	return batch
}

// BatchOf returns a batch of some rows.
func BatchOf(columns []Column, rows [][]any) *vector.Batch {
	batch := NewBatch(columns)
	for _, row := range rows {
		for i, value := range row {
			batch.Columns[i].AppendValue(value)
		}
	}
	batch.Len = len(rows)
	return batch
}

// TextColumns returns a column of text for each name.
func TextColumns(names []string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Type: types.Text}
	}
	return columns
}
