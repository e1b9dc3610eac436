package storage

import "context"

type requestKey struct{}

// OnRequest returns a context under which each read from an object store first calls notify, on the goroutine that reads.
// A read that a cache serves does not. So work that only pays if there is a round trip to hide can wait for the first.
func OnRequest(ctx context.Context, notify func()) context.Context {
	return context.WithValue(ctx, requestKey{}, func() {
		announceRequest(ctx)
		notify()
	})
}

func announceRequest(ctx context.Context) {
	if notify, isSet := ctx.Value(requestKey{}).(func()); isSet {
		notify()
	}
}
