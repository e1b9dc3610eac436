package scheduler

import "context"

// Early is work that is started before its turn. It runs beside the caller's until it reaches a step that must wait.
type Early struct {
	ctx    context.Context
	cancel context.CancelFunc
	// turn is closed when the turn comes, and done when the work has ended with err.
	turn, done chan struct{}
	err        error
}

// StartEarly starts work, which gets a context of its own. The caller must call Finish or Abandon.
func StartEarly(ctx context.Context, work func(ctx context.Context, early *Early) error) *Early {
	e := &Early{turn: make(chan struct{}), done: make(chan struct{})}
	e.ctx, e.cancel = context.WithCancel(ctx)
	countWorkers(1)
	hand(func() {
		e.err = Protect(func() error { return work(e.ctx, e) })
		countWorkers(-1)
		close(e.done)
	})
	return e
}

// AwaitTurn blocks any of the work's workers until Finish is called. It fails if the work is abandoned.
func (e *Early) AwaitTurn() error {
	select {
	case <-e.turn:
		return nil
	default:
	}
	countWorkers(-1)
	defer countWorkers(1)
	select {
	case <-e.turn:
		return nil
	case <-e.ctx.Done():
		return e.ctx.Err()
	}
}

// Finish gives the work its turn, and returns its outcome.
func (e *Early) Finish() error {
	defer e.cancel()
	close(e.turn)
	e.wait()
	return e.err
}

// Abandon ends the work, and discards its outcome.
func (e *Early) Abandon() {
	e.cancel()
	e.wait()
}

func (e *Early) wait() {
	countWorkers(-1)
	defer countWorkers(1)
	<-e.done
}
