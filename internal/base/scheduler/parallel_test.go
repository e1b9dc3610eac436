package scheduler

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// The pauses fall on both sides of the moment at which a helper stops lingering.
func TestEveryTaskRunsOnceWhileHelpersComeAndGo(t *testing.T) {
	queries.Add(1)
	defer queries.Add(-1)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for round := range 300 {
				runs := make([]int, round%40)
				busy := make([]sync.Mutex, 5)
				err := Each(context.Background(), len(busy), len(runs), func(_ context.Context, worker, task int) error {
					if !busy[worker].TryLock() {
						t.Errorf("two workers have the number %d", worker)
						return nil
					}
					defer busy[worker].Unlock()
					runs[task]++
					time.Sleep(time.Duration(task%2) * time.Microsecond)
					return nil
				})
				if err != nil || slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
					t.Errorf("the tasks ran %v times, and gave %v", runs, err)
				}
				time.Sleep(lingerTime * time.Duration(round%8) / 4)
			}
		})
	}
	callers.Wait()
}

func TestAHelpersPanicCancelsTheOthers(t *testing.T) {
	err := Parallel(context.Background(), 3, func(ctx context.Context, worker int) error {
		if worker == 2 {
			panic("broken")
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !pgerr.Is(err, pgerr.InternalError) {
		t.Fatalf("got %v", err)
	}
}

func TestAHeadStartHoldsTheOtherWorkersBackUntilItEnds(t *testing.T) {
	var (
		headStart HeadStart
		hasEnded  atomic.Bool
		joined    = make(chan struct{})
	)
	err := ParallelAfter(t.Context(), 2, &headStart, func(_ context.Context, worker int) error {
		if worker > 0 {
			if !hasEnded.Load() {
				t.Error("the second worker started during the head start")
			}
			close(joined)
			return nil
		}
		time.Sleep(10 * headStartTime)
		hasEnded.Store(true)
		headStart.Check()
		<-joined
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEarlyWorkWaitsForItsTurn(t *testing.T) {
	for _, isAbandoned := range []bool{false, true} {
		var workers atomic.Int64
		stop := Observe(func(change int) { workers.Add(int64(change)) })
		reached := make(chan struct{})
		var hasPassed atomic.Bool
		early := StartEarly(t.Context(), func(ctx context.Context, early *Early) error {
			close(reached)
			return Each(ctx, 3, 3, func(context.Context, int, int) error {
				err := early.AwaitTurn()
				hasPassed.Store(err == nil)
				return err
			})
		})
		<-reached
		if hasPassed.Load() {
			t.Error("the work passed before its turn")
		}
		if isAbandoned {
			early.Abandon()
		} else if err := early.Finish(); err != nil {
			t.Error(err)
		}
		stop()
		if hasPassed.Load() == isAbandoned || workers.Load() != 0 {
			t.Errorf("abandoned is %t, passed is %t, and %d workers are left", isAbandoned, hasPassed.Load(), workers.Load())
		}
	}
}
