package files

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// readAhead runs read on a goroutine of its own, so that it decodes the next batches while consume takes a copy of one.
func (b *binding) readAhead(read func(pass func(*vector.Batch) error) error, consume func(*vector.Batch) error) error {
	// A page of each column ends every few batches, and a reader that is so far ahead stays busy while those are compressed.
	const batchesAhead = 12
	full, spare := make(chan *vector.Batch, batchesAhead), make(chan *vector.Batch, batchesAhead)
	for range batchesAhead {
		spare <- b.newBatch()
	}
	var hasFailed atomic.Bool
	var readErr, consumeErr error
	go func() {
		defer close(full)
		readErr = scheduler.Protect(func() error {
			return read(func(borrowed *vector.Batch) error {
				if hasFailed.Load() {
					return consumeErr
				}
				batch := <-spare
				copyShallow(batch, borrowed)
				full <- batch
				return nil
			})
		})
	}()
	for batch := range full {
		if !hasFailed.Load() {
			consumeErr = scheduler.Protect(func() error { return consume(batch) })
			hasFailed.Store(consumeErr != nil)
		}
		spare <- batch
	}
	return cmp.Or(consumeErr, readErr)
}

// copyShallow copies a batch's arrays, and shares its dictionaries and the bytes of its strings.
func copyShallow(into, src *vector.Batch) {
	into.Len = src.Len
	for i, v := range src.Columns {
		// Gather keeps a dictionary, but would leave a list's elements borrowed.
		if hasList(v) {
			into.Columns[i].Reset(v.Type, 0)
			into.Columns[i].Append(v, nil)
		} else {
			into.Columns[i].Gather(v, vector.AllRows(src.Len))
		}
	}
}

func hasList(v *vector.Vector) bool {
	return v.Layout == types.LayoutList || v.Layout == types.LayoutStruct && slices.ContainsFunc(v.Children, hasList)
}
