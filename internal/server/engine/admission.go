package engine

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/request/history"
)

const (
	// slowClient is how long a statement keeps its place while its client takes one batch.
	slowClient = time.Second
	// trialTime is how long a query may run ahead of the queue before it must have given a row.
	trialTime = 250 * time.Millisecond
	// bytesPerStatement allows for what a running statement holds and does not count: pages, batches and spill buffers.
	bytesPerStatement = 32 << 20
)

// admission bounds the statements that read tables at once. Each holds a place, and the others queue.
type admission struct {
	places chan struct{}
	// trials are further places, on which a query may try to finish quickly instead of queueing behind long ones. It is nil
	// if the operator has set the bound, which then holds exactly.
	trials chan struct{}
}

func newAdmission(maxQueries int, memoryLimit int64) admission {
	if maxQueries > 0 {
		return admission{places: make(chan struct{}, maxQueries)}
	}
	places := min(max(16, 4*runtime.GOMAXPROCS(0)), max(int(memoryLimit/bytesPerStatement), 2))
	return admission{places: make(chan struct{}, places), trials: make(chan struct{}, places)}
}

// place is a statement's permission to run.
type place struct {
	// leave gives it up. It may be called again.
	leave   func()
	isTrial bool
}

// enter waits for a place, unless the statement reads no table. mayTry says that it could be stopped and run again.
func (a admission) enter(ctx context.Context, x *execution, mayTry bool) (place, error) {
	var taken chan struct{}
	if x.Entry.UsesTables {
		trials := a.trials
		if !mayTry {
			trials = nil
		}
		var err error
		if taken, err = takeEither(ctx, x.Entry, a.places, trials); err != nil {
			return place{}, err
		}
	}
	x.Memory.SetRunning(true)
	return place{isTrial: taken != nil && taken == a.trials, leave: sync.OnceFunc(func() {
		x.Memory.SetRunning(false)
		if taken != nil {
			<-taken
		}
	})}, nil
}

// takeEither takes a place of the first kind if one is free, and else of whichever kind has one first.
func takeEither(ctx context.Context, entry *history.Entry, first, second chan struct{}) (chan struct{}, error) {
	select {
	case first <- struct{}{}:
		return first, nil
	default:
	}
	entry.SetState(history.Queued)
	defer entry.SetState(history.Running)
	select {
	case first <- struct{}{}:
		return first, nil
	case second <- struct{}{}:
		return second, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var errTrialOver = errors.New("the query is not a short one")

// startTrial returns a context that ends with errTrialOver when a trial's time is up, unless pass has been called by then.
// pass reports whether it was in time.
func startTrial(ctx context.Context) (_ context.Context, pass func() bool, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(trialTime, func() { cancel(errTrialOver) })
	pass = sync.OnceValue(timer.Stop)
	return ctx, pass, func() {
		pass()
		cancel(nil)
	}
}
