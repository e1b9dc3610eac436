package scheduler

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Parallel runs up to n workers that draw on one supply of work, the first on the calling goroutine, and
// waits for them. A worker that has not started by the time that the first ends is left out. The first
// error cancels the others and is returned. A panic is such an error.
func Parallel(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	return ParallelAfter(ctx, n, nil, work)
}

// ParallelAfter is Parallel in which the first worker runs alone until its head start, if it has one, is over.
func ParallelAfter(ctx context.Context, n int, headStart *HeadStart, work func(ctx context.Context, worker int) error) error {
	if n <= 1 {
		return Protect(func() error { return work(ctx, 0) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		// Each helper takes the next number, and takes part if that is below n.
		numbers atomic.Int64
		asked   int
		ends    = make(chan struct{}, n)
		once    sync.Once
		first   error
	)
	run := func(worker int) {
		if err := Protect(func() error { return work(ctx, worker) }); err != nil {
			once.Do(func() { first = err })
			cancel()
		}
	}
	headStart.begin(func() {
		asked = n - 1
		countWorkers(asked)
		for range asked {
			hand(func() {
				if worker := int(numbers.Add(1)); worker < n {
					run(worker)
					countWorkers(-1)
					ends <- struct{}{}
				}
			})
		}
	})
	run(0)
	started := numbers.Swap(int64(n))
	countWorkers(int(started) - asked - 1)
	defer countWorkers(1)
	spin(lingerTime, func() bool { return len(ends) == int(started) })
	for range started {
		<-ends
	}
	return first
}

// Each runs tasks 0 to tasks-1 on at most n workers.
func Each(ctx context.Context, n, tasks int, work func(ctx context.Context, worker, task int) error) error {
	var next atomic.Int64
	return Parallel(ctx, min(n, tasks), func(ctx context.Context, worker int) error {
		var turn Turn
		for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
			turn.Share(ctx)
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := work(ctx, worker, task); err != nil {
				return err
			}
		}
		return nil
	})
}

// MostAtOnce is how many loads AllAtOnce has on their way.
const MostAtOnce = 32

// AllAtOnce loads some items ahead of their use, where each load mostly waits for a server. It reports no failure, not even
// a panic: whoever uses the item meets it again, in its proper order.
func AllAtOnce[T any](items []T, load func(T)) {
	var loads errgroup.Group
	loads.SetLimit(MostAtOnce)
	for _, item := range items {
		loads.Go(func() error {
			return Protect(func() error {
				load(item)
				return nil
			})
		})
	}
	_ = loads.Wait()
}

// Abandonable runs work that looks at ctx only between long steps, and returns as soon as ctx ends.
// The work may then go on to the end of its step, so it must touch nothing that others will.
func Abandonable[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- Protect(func() (err error) {
			result, err = work()
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// Protect turns a panic in f into an internal error, whose detail is the stack.
func Protect(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = pgerr.New(pgerr.InternalError, "internal error: %v", cause).WithDetail("%s", debug.Stack())
		}
	}()
	return f()
}
