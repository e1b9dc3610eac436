package scheduler

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A helper is a goroutine that runs one of a query's workers. A query's pipelines follow one another within
// microseconds, and waking a sleeping thread takes a hundred or more. So a helper that has finished stays awake for a
// while, in case more work comes, but only as long as some query is running. One helper waits for all of lingerTime.
// Any other waits no longer than it has just worked, so that waiting never costs more than the work did.
const lingerTime = 500 * time.Microsecond

var (
	// lingering counts the helpers that are awake and waiting, and for which no work has yet been put in handed.
	lingering atomic.Int64
	handed    = make(chan func(), 1024)
	// queries counts the calls of RunQuery that have not returned.
	queries atomic.Int64
)

// RunQuery runs work that has several pipelines, between which helpers stay awake. A panic in it becomes an error.
func RunQuery(work func() error) error {
	queries.Add(1)
	defer queries.Add(-1)
	return Protect(work)
}

// hand runs work on a helper that lingers, or else on a new one.
func hand(work func()) {
	if claimLingering() {
		handed <- work
	} else {
		go help(work)
	}
}

func claimLingering() bool {
	for n := lingering.Load(); n > 0; n = lingering.Load() {
		if lingering.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func help(work func()) {
	for {
		began := time.Now()
		work()
		work = nil
		wait := lingerTime
		if lingering.Add(1) > 1 {
			wait = min(wait, time.Since(began))
		}
		spin(wait, func() bool {
			select {
			case work = <-handed:
			default:
			}
			return work != nil || queries.Load() == 0
		})
		if work == nil {
			if claimLingering() {
				return
			}
			work = <-handed
		}
	}
}

// spin waits for at most limit until done, and lets any other goroutine run meanwhile.
func spin(limit time.Duration, done func() bool) {
	const pollsPerYield = 1 << 9
	for start := time.Now(); time.Since(start) < limit; runtime.Gosched() {
		for range pollsPerYield {
			if done() {
				return
			}
		}
	}
}
