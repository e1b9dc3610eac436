package scheduler

import "context"

// Ordered runs tasks in parallel, and gives their results in the order in which they were started. One goroutine starts
// them, and another takes the results. Nobody waits for a task whose result is not taken, so a task must write to
// nothing but its own.
type Ordered[T any] struct {
	ctx     context.Context
	pending chan chan outcome[T]
	// running has an entry for each task that has not ended.
	running chan struct{}
}

type outcome[T any] struct {
	result T
	err    error
}

// NewOrdered returns a queue that runs up to so many tasks at once, and holds the results of about as many.
func NewOrdered[T any](ctx context.Context, workers int) *Ordered[T] {
	return &Ordered[T]{ctx: ctx, pending: make(chan chan outcome[T], workers+1), running: make(chan struct{}, workers)}
}

// Start waits for room, and starts a task. It fails only if the context has ended.
func (o *Ordered[T]) Start(task func() T) error {
	done := make(chan outcome[T], 1)
	select {
	case o.pending <- done:
	case <-o.ctx.Done():
		return o.ctx.Err()
	}
	o.running <- struct{}{}
	go func() {
		var result T
		err := Protect(func() error {
			result = task()
			return nil
		})
		<-o.running
		done <- outcome[T]{result, err}
	}()
	return o.ctx.Err()
}

// Next waits for the result of the oldest task, which may not have been started yet. It fails if the task panicked or the
// context has ended.
func (o *Ordered[T]) Next() (result T, _ error) {
	select {
	case done := <-o.pending:
		ended := <-done
		return ended.result, ended.err
	case <-o.ctx.Done():
		return result, o.ctx.Err()
	}
}
