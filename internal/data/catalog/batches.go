package catalog

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// ScanBatches serves a request from rows in memory. Each batch has a vector for every column of the
// table, which may be nil if the request does not read it.
func ScanBatches(request ScanRequest, batches []*vector.Batch) Scan {
	return ScanBatchesFrom(request, func() (next *vector.Batch, _ error) {
		if len(batches) > 0 {
			next, batches = batches[0], batches[1:]
		}
		return next, nil
	})
}

// ScanBatchesFrom is ScanBatches for batches that next returns one by one, and then nil. They must stay
// as they are until the scan ends.
func ScanBatchesFrom(request ScanRequest, next func() (*vector.Batch, error)) Scan {
	current := &vector.Batch{}
	offset := 0
	return NewSerialScan(request, func(_ context.Context, into *vector.Batch) error {
		into.Len = 0
		for offset == current.Len {
			batch, err := next()
			if batch == nil || err != nil {
				return err
			}
			current, offset = batch, 0
		}
		into.Len = min(max(request.BatchSize, 1), current.Len-offset)
		// A slice may own its bitmaps, and another reader may call this while into still shows them.
		parts := make([]vector.Vector, len(request.Columns))
		for i, column := range request.Columns {
			whole := current.Columns[column.Index]
			parts[i].Slice(whole, offset, offset+into.Len)
			into.Columns[i].Member(column.T, &parts[i], column.Path...)
		}
		offset += into.Len
		return nil
	}, nil)
}
