package metastore

import (
	"context"
	"time"
)

// grace is how long a canceled commit still waits for each answer of the catalog. A catalog that is well answers
// within it, so a cancel seldom leaves the outcome in doubt.
const grace = time.Second

// withGrace returns a context that ends one grace after ctx does, or one grace from now if ctx has ended.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return graced, func() {
		stop()
		cancel()
	}
}
