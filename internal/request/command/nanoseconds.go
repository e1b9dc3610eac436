package command

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/planning/nanoseconds"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// keepingNanos rewrites a query so that its first exact outputs lose no nanoseconds. The first of those are written to
// the columns of a table at some positions. A column that gets nanoseconds is replaced in the result by its exact twin.
func keepingNanos(table catalog.Relation, bound *plan.Plan, positions []int, exact int) (*plan.Plan, []int) {
	if !nanoseconds.IsNeeded(bound) {
		return bound, positions
	}
	takesNanos := make([]bool, len(positions))
	for i, position := range positions {
		takesNanos[i] = table.Columns()[position].Nanos != nil
	}
	stored := *bound
	stored.Outputs = bound.Outputs[:exact]
	rewritten, inNanos := nanoseconds.ForWriting(&stored, takesNanos)
	rewritten.Outputs = slices.Concat(rewritten.Outputs, bound.Outputs[exact:])
	positions = slices.Clone(positions)
	for i, position := range positions {
		if inNanos[i] {
			positions[i] = table.Columns()[position].Exact
		}
	}
	return rewritten, positions
}

// declareNanos gives a new table a column of nanoseconds for each output of its query that has them. That
// takes format version 3, which the table then has unless it asks for another.
func declareNanos(definition *catalog.TableDefinition, bound *plan.Plan) {
	const versionKey = "format-version"
	_, inNanos := nanoseconds.ForWriting(bound, slices.Repeat([]bool{true}, len(bound.Outputs)))
	for i, column := range definition.Columns {
		if !inNanos[i] || column.Type.Mod != types.NoMod {
			continue
		}
		definition.Columns[i].Stored = &parquet.Field{Name: column.Name, Type: column.Type, Nanos: true}
		if definition.Properties[versionKey] == "" {
			definition.Properties[versionKey] = "3"
		}
	}
}
