package files

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

func isInNanos(field *parquet.Field) bool { return field.Nanos }

// addTwins adds an exact twin for each column that some file stores in nanoseconds: a hidden column that keeps them, as
// in an Iceberg table. Filters and sorts use the twin, and not the value floored to microseconds. A file that cannot be
// read is skipped here, and reported by the scan.
func (t *Table) addTwins(ctx context.Context) {
	hasTimestamp := slices.ContainsFunc(t.columns, func(c catalog.Column) bool { return c.Type.Contains(types.Type.IsTimestamp) })
	if !hasTimestamp || t.set.Len() == 0 || !t.set.isParquet(ctx, t.set.files[0]) {
		return
	}
	t.set.surveyAhead(ctx, t.set.files)
	for _, f := range t.set.files {
		v, err := t.set.survey(ctx, f)
		if err != nil || v.format != formatParquet {
			continue
		}
		for i, column := range t.Definition.ViewColumns {
			name := csv.PlainName(column.Name)
			source := slices.Index(v.names, name)
			if source < 0 || t.columns[i].Exact != 0 || slices.Contains(t.set.keys, name) {
				continue
			}
			field, err := fieldAs(v.fields[source], column.Type)
			if err == nil && field.Contains(isInNanos) {
				t.columns[i].Exact = len(t.columns)
				t.columns[i].Nanos = &field
				t.columns = append(t.columns, catalog.Column{Name: "_exact_" + column.Name, Type: field.AsVerbatim().Type, Hidden: true})
			}
		}
	}
}

// original maps a twin's position to that of the column it stands for. Any other position is returned unchanged.
func (t *Table) original(position int) int {
	if position < len(t.Definition.ViewColumns) {
		return position
	}
	return slices.IndexFunc(t.columns, func(c catalog.Column) bool { return c.Exact == position })
}

// input returns how to read a column from a Parquet file. It refuses nanoseconds that no twin would show.
func (t *Table) input(ctx context.Context, b *binding, read catalog.ScanColumn) (scan.Input, error) {
	position := t.original(read.Index)
	column := t.columns[position]
	isTwin := position != read.Index
	if b.sources[position] < 0 && isTwin {
		return scan.Constant(nil), nil
	}
	if b.sources[position] < 0 {
		return b.input(position, read.Path)
	}
	field, err := fieldAs(b.fields[b.sources[position]], column.Type)
	if err != nil {
		return scan.Input{}, err
	}
	model, _ := column.Nanos.(*parquet.Field)
	if isTwin && !field.IsNested() {
		field.Nanos = true
	}
	if model == nil && field.Contains(isInNanos) || isTwin && !haveSameUnits(model, &field) {
		return scan.Input{}, pgerr.Unsupported("column %q, whose nanoseconds are stored otherwise than in the other files,", column.Name)
	}
	if isTwin {
		input, _, err := scan.Bind(b.footer, new(field.AsVerbatim()), nil)
		return input, err
	}
	if field.Contains(func(part *parquet.Field) bool { return part.Type.Kind == types.KindTime }) {
		if err := b.refuseLostNanos(ctx, []parquet.Field{field}); err != nil {
			return scan.Input{}, err
		}
	}
	return b.input(position, read.Path)
}

func haveSameUnits(a, b *parquet.Field) bool {
	return a.Nanos == b.Nanos && slices.EqualFunc(a.Children, b.Children, func(a, b parquet.Field) bool { return haveSameUnits(&a, &b) })
}
