package files

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

const nanosPerMicro = 1000

var errNanos = pgerr.New(pgerr.DatetimeFieldOverflow, "the value has nanoseconds, which only a column of timestamps can keep")

// refuseLostNanos fails if some fields of a Parquet file have nanoseconds in a time of day or inside a nested value,
// which are read in microseconds.
func (b *binding) refuseLostNanos(ctx context.Context, checked []parquet.Field) error {
	file := &scan.File{Storage: b.handle(ctx), Footer: b.footer}
	var fields []*parquet.Field
	for _, stored := range checked {
		if field := stored.AsVerbatim(); !field.Type.IsTimestamp() && markNanos(&field) {
			input, _, err := scan.Bind(b.footer, &field, nil)
			if err != nil {
				return err
			}
			fields = append(fields, &field)
			file.Inputs = append(file.Inputs, input)
		}
	}
	if fields == nil {
		return nil
	}
	var done int64
	return scan.ReadAll(ctx, file, fields, func(in *vector.Batch) error {
		for i, field := range fields {
			for row := range in.Len {
				if field.LosesNanos(in.Columns[i], row) {
					return atRow(errNanos, done+int64(row), field.Name)
				}
			}
		}
		done += int64(in.Len)
		return nil
	})
}

// markNanos asks for times of day in nanoseconds, and reports whether any part of a field comes so.
func markNanos(field *parquet.Field) bool {
	field.Nanos = field.Nanos || field.Type.Kind == types.KindTime
	found := field.Nanos
	for i := range field.Children {
		found = markNanos(&field.Children[i]) || found
	}
	return found
}
