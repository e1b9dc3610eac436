package storage

import (
	"context"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/scheduler"
)

const (
	discardConcurrency = 64
	// discardPatience is how long Discard waits for an object store's next answer.
	discardPatience = 500 * time.Millisecond
)

// Discard removes files that nothing refers to, and whose names will not be used again. One that stays costs only
// space, so no failure is reported. The removal outlives ctx. Discard stops waiting for an object store, and returns false,
// once that falls silent or ctx ends: a store that has stalled a statement must not also hold up its error.
func (s Store) Discard(ctx context.Context, locations []string) (finished bool) {
	answers := make(chan struct{}, len(locations))
	removeAll := func() {
		defer close(answers)
		_ = scheduler.Each(context.WithoutCancel(ctx), discardConcurrency, len(locations), func(ctx context.Context, _, i int) error {
			_ = s.Remove(ctx, locations[i])
			answers <- struct{}{}
			return nil
		})
	}
	if !slices.ContainsFunc(locations, IsRemote) {
		removeAll()
		return true
	}
	go removeAll()
	for {
		select {
		case _, more := <-answers:
			if !more {
				return true
			}
		case <-time.After(discardPatience):
			return false
		case <-ctx.Done():
			return false
		}
	}
}
