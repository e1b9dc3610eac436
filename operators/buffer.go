package operators

import (
	"sync"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/vector"
)

// buffer gathers a blocking operator's input in one flat batch.
type buffer struct {
	layout []*expr.Column
	held   *reservation
	// perRow is what the operator will need for each row besides its values.
	perRow int64
	// overflow, if set, takes the rows so far whenever memory runs short. Once it has been called, it
	// gets all the rest too.
	overflow func(*vector.Batch) error

	mu         sync.Mutex
	rows       *vector.Batch
	overflowed bool
}

// maxBufferRows keeps row numbers within 31 bits.
const maxBufferRows = 1 << 30

func (b *buffer) fill(input source) error {
	b.rows = newBatch(b.layout)
	if err := input(sink{push: b.push}); err != nil || !b.overflowed {
		return err
	}
	return b.drain()
}

func (b *buffer) push(_ int, batch *vector.Batch) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A vector that grows by doubling is on average a third empty.
	bytes := b.rows.Retain(batch, nil)*3/2 + b.perRow*int64(batch.Len)
	switch {
	case b.overflow == nil:
		return b.held.need(bytes)
	case b.rows.Len < maxBufferRows && b.held.take(bytes):
		return nil
	}
	b.overflowed = true
	return b.drain()
}

func (b *buffer) drain() error {
	rows := b.rows
	b.rows = newBatch(b.layout)
	defer b.held.release()
	if rows.Len == 0 {
		return nil
	}
	return b.overflow(rows)
}

// replay pushes rows that are in memory.
func (e *execution) replay(rows *vector.Batch, layout []*expr.Column, out sink) error {
	parts := perWorker(e, func() *vector.Batch { return newBatch(layout) })
	return e.inBatches(rows.Len, out, func(worker, from, to int) error {
		part := parts.of(worker)
		part.Slice(rows, from, to)
		return out.push(worker, part)
	})
}
