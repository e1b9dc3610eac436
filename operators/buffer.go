package operators

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// buffer gathers a blocking operator's input. Workers copy their batches side by side, and take the
// lock only to list them.
type buffer struct {
	*execution
	layout []*expr.Column
	held   *reservation
	// perRow is what the operator will need for each row besides its values.
	perRow int64
	// overflow takes the rows so far whenever memory runs short. Once it has been called, it
	// gets all the rest too.
	overflow func([]*vector.Batch) error
	// spill, if set in place of overflow, takes those rows a borrowed batch at a time. After the first shortage, workers
	// call it side by side, and nothing more is held.
	spill func(*vector.Batch) error

	mu         sync.Mutex
	batches    []*vector.Batch
	len        int
	overflowed atomic.Bool
}

// tail is where a worker joins its short batches.
type tail struct {
	rows  *vector.Batch
	bytes int64
}

const (
	// maxBufferRows keeps row numbers within 31 bits.
	maxBufferRows = 1 << 30
	// mostTailBytes bounds what a worker holds that is not yet accounted for.
	mostTailBytes = 1 << 18
)

func (b *buffer) fill(input source) error {
	tails := perWorker(b.execution, func() *tail { return &tail{} })
	if err := input(sink{push: func(worker int, batch *vector.Batch) error { return b.push(tails.of(worker), batch) }}); err != nil {
		return err
	}
	return b.finish(tails.made()...)
}

// finish ends the input.
func (b *buffer) finish(tails ...*tail) error {
	for _, t := range tails {
		if err := b.seal(t); err != nil {
			return err
		}
	}
	if !b.overflowed.Load() {
		return nil
	}
	return b.drain()
}

func (b *buffer) push(t *tail, batch *vector.Batch) error {
	if batch.Len >= b.BatchSize/8 {
		if err := b.seal(t); err != nil {
			return err
		}
		if b.isSpilling() {
			return b.spill(batch)
		}
		return b.add(batch.Clone())
	}
	if t.rows == nil {
		t.rows = newBatch(b.layout)
	}
	t.bytes += t.rows.Retain(batch, nil)
	if t.rows.Len >= b.BatchSize*3/4 || t.bytes > mostTailBytes {
		return b.seal(t)
	}
	return nil
}

func (b *buffer) seal(t *tail) error {
	sealed := *t
	*t = (tail{})
	if sealed.rows == nil {
		return nil
	}
	if b.isSpilling() {
		return b.spill(sealed.rows)
	}
	return b.add(sealed.rows, sealed.bytes)
}

func (b *buffer) isSpilling() bool { return b.spill != nil && b.overflowed.Load() }

func (b *buffer) add(batch *vector.Batch, bytes int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batches = append(b.batches, batch)
	b.len = b.len + batch.Len
	bytes = b.needs(bytes, batch.Len)
	switch {
	case b.len < maxBufferRows && b.held.take(bytes):
		return nil
	case len(b.batches) == 1:
		b.held.charge(bytes)
		return nil
	}
	b.overflowed.Store(true)
	return b.drain()
}

// needs returns the memory for some rows whose values take so many bytes. While batches are joined, some columns are
// held twice.
func (b *buffer) needs(bytes int64, rows int) int64 { return bytes*3/2 + b.perRow*int64(rows) }

func (b *buffer) drain() error {
	defer b.held.release()
	if b.len == 0 {
		return nil
	}
	batches := b.take()
	if b.spill == nil {
		return b.overflow(batches)
	}
	for i := range batches {
		if err := b.spill(batches[i]); err != nil {
			return err
		}
		batches[i] = nil
	}
	return nil
}

// take empties the buffer. Its memory stays reserved.
func (b *buffer) take() (batches []*vector.Batch) {
	batches = b.batches
	b.batches = nil
	b.len = 0
	return batches
}

// concat joins batches that only the caller holds into one, and recycles their columns as it does.
func (e *execution) concat(layout []*expr.Column, batches []*vector.Batch) (*vector.Batch, error) {
	if len(batches) == 1 {
		return batches[0], nil
	}
	rows := &vector.Batch{Columns: make([]*vector.Vector, len(layout))}
	for _, b := range batches {
		rows.Len += b.Len
	}
	return inPasses(e, rows.Len, func() (*vector.Batch, error) {
		return rows, scheduler.Each(e.ctx, e.workers(rows.Len, sink{}), len(layout), func(_ context.Context, _, c int) error {
			parts := make([]*vector.Vector, len(batches))
			for i, b := range batches {
				parts[i] = b.Columns[c]
				b.Columns[c] = nil
			}
			rows.Columns[c] = vector.Concat(layout[c].T, parts)
			for _, part := range parts {
				part.Recycle()
			}
			return nil
		})
	})
}

// replay pushes batches that are in memory. Each worker gets views of its own, which a sink may change.
func (e *execution) replay(batches []*vector.Batch, layout []*expr.Column, out sink) error {
	parts := perWorker(e, func() *vector.Batch { return newBatch(layout) })
	return scheduler.Each(e.ctx, e.workers(len(batches)*e.BatchSize, out), len(batches), func(_ context.Context, worker, i int) error {
		for from, part := 0, parts.of(worker); from < batches[i].Len; from += e.BatchSize {
			part.Slice(batches[i], from, min(from+e.BatchSize, batches[i].Len))
			if err := out.push(worker, part); err != nil {
				return err
			}
		}
		return nil
	})
}
