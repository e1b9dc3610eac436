package engine

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// stream lets a client pull rows from a statement that pushes them. The statement runs on its own
// goroutine and waits inside emit while its batch is being read, so it holds one batch at a time.
type stream struct {
	cancel  context.CancelFunc
	batches chan *vector.Batch
	resume  chan struct{}
	// tag and err are set before batches is closed.
	tag string
	err error

	batch, view *vector.Batch
	offset      int
	ended       bool
}

// startStream starts a statement that has the values of ctx, and outlasts it.
func startStream(ctx context.Context, columns []rowformat.Column, produce func(context.Context, statement.Emit) (string, error)) *stream {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	st := &stream{cancel: cancel, batches: make(chan *vector.Batch), resume: make(chan struct{}, 1), view: rowformat.NewBatch(columns)}
	go func() {
		defer close(st.batches)
		st.err = scheduler.Protect(func() (err error) {
			st.tag, err = produce(ctx, func(batch *vector.Batch) error {
				st.batches <- batch
				select {
				case <-st.resume:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
			return err
		})
	}()
	return st
}

// take emits up to limit rows, or all that are left for 0.
func (st *stream) take(ctx context.Context, limit int64, emit statement.Emit) error {
	for taken := int64(0); limit <= 0 || taken < limit; {
		if st.batch == nil || st.offset == st.batch.Len {
			if st.batch != nil {
				st.resume <- struct{}{}
			}
			select {
			case st.batch = <-st.batches:
			case <-ctx.Done():
				st.stop()
				return ctx.Err()
			}
			st.offset = 0
			st.ended = st.batch == nil
			if st.ended {
				return st.err
			}
			continue
		}
		n := st.batch.Len - st.offset
		if limit > 0 {
			n = int(min(int64(n), limit-taken))
		}
		st.view.Slice(st.batch, st.offset, st.offset+n)
		st.offset = st.offset + n
		taken = taken + int64(n)
		if err := emit(st.view); err != nil {
			return err
		}
	}
	return nil
}

// stop cancels the statement and waits for it to end.
func (st *stream) stop() {
	st.cancel()
	for range st.batches {
	}
	st.batch = nil
	st.ended = true
}
