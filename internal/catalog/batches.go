package catalog

import (
	"context"

	"github.com/pggateway/pggateway/internal/vector"
)

// ScanBatches serves a request from rows in memory. Each batch has a vector for every column of the
// table, which may be nil if the request does not read it.
func ScanBatches(request ScanRequest, batches []*vector.Batch) Scan {
	offset := 0
	return NewSerialScan(request, func(_ context.Context, into *vector.Batch) error {
		for len(batches) > 0 && offset == batches[0].Len {
			batches, offset = batches[1:], 0
		}
		if into.Len = 0; len(batches) == 0 {
			return nil
		}
		into.Len = min(max(request.BatchSize, 1), batches[0].Len-offset)
		for i, column := range request.Columns {
			whole, v := batches[0].Columns[column.Index], into.Columns[i]
			if len(column.Path) == 0 {
				v.Slice(whole, offset, offset+into.Len)
				continue
			}
			v.Reset(column.T, into.Len)
			for row := range v.Len {
				v.Set(row, Descend(whole.Value(offset+row), column.Path))
			}
		}
		offset += into.Len
		return nil
	}, nil)
}
