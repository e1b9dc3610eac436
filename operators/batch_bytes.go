package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// boundBytes returns a sink that cuts up those of a node's batches whose rows are too large to be copied together.
// A batch that repeats one long value takes little memory itself, but a sort or a spill would copy it for each row.
func boundBytes(n plan.Node, out sink) sink {
	switch n.(type) {
	case *plan.Filter, *plan.Limit, *plan.KeyLimit, *plan.With: // Their batches are no larger than their input's.
		return out
	}
	return out.through(func(worker int, b *vector.Batch) error {
		// A scan aims at the same size, and its batches should seldom be cut again.
		const slack = 2
		if b.Len == 1 {
			return out.push(worker, b)
		}
		rows := b.RowsThatFit()
		if b.Len/slack <= rows {
			return out.push(worker, b)
		}
		part := vector.NewBatch(typesOf(b))
		for from := 0; from < b.Len; from += rows {
			part.Slice(b, from, min(from+rows, b.Len))
			if err := out.push(worker, part); err != nil {
				return err
			}
		}
		return nil
	})
}
