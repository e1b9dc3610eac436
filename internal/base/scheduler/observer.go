package scheduler

import "sync/atomic"

var (
	observer atomic.Pointer[func(change int)]
	// workers counts those that have work, besides the first of each query.
	workers atomic.Int64
)

// Observe reports each change in the number of workers that have work, in all queries together, until stop is called.
// It shows how many processors a query could use. A worker counts from the moment that it is asked for, and also while
// it waits for a lock. Calls of report may overlap.
func Observe(report func(change int)) (stop func()) {
	observer.Store(&report)
	return func() { observer.Store(nil) }
}

func countWorkers(change int) {
	workers.Add(int64(change))
	if report := observer.Load(); report != nil {
		(*report)(change)
	}
}
