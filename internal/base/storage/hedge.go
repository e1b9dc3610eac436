package storage

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/base/scheduler"
)

const (
	// A read is slow once it has taken slowFactor times as long as is usual, or leastHedgeDelay if that is longer.
	slowFactor      = 4
	leastHedgeDelay = 200 * time.Millisecond
	// mostHedges bounds the extra load on a store that is slow for every request.
	mostHedges = 8
)

// hedger sends a slow read a second time, and takes the answer that comes first. A few of an object store's answers
// take many times as long as the rest, and a query of many requests would wait for one of them.
type hedger struct {
	// usual is a moving average of the reads' durations.
	usual    atomic.Int64
	inFlight atomic.Int32
}

// read calls attempt once, or twice at the same time. Both calls have ended when it returns.
func (h *hedger) read(ctx context.Context, attempt func(ctx context.Context, isHedge bool) ([]byte, error)) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	hedged := make(chan []byte, 1)
	timer := time.AfterFunc(max(slowFactor*time.Duration(h.usual.Load()), leastHedgeDelay), func() {
		defer close(hedged)
		defer h.inFlight.Add(-1)
		if h.inFlight.Add(1) > mostHedges {
			return
		}
		// If the second attempt fails, the first still decides.
		_ = scheduler.Protect(func() error {
			data, err := attempt(ctx, true)
			if err == nil {
				hedged <- data
				cancel()
			}
			return err
		})
	})
	data, err := attempt(ctx, false)
	if !timer.Stop() {
		cancel()
		second, succeeded := <-hedged
		if succeeded && err != nil {
			data = second
			err = nil
		}
	}
	if err == nil {
		h.record(time.Since(began))
	}
	return data, err
}

// record may lose a duration that another read records at the same moment.
func (h *hedger) record(duration time.Duration) {
	const weight = 16
	usual := h.usual.Load()
	h.usual.Store(usual + (int64(duration)-usual)/weight)
}
