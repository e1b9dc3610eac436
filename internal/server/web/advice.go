package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/request/tuning"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// advicePatience is how long a page waits for new advice. Working it out may take a scan of a large table.
const advicePatience = time.Second

// adviser works out each user's advice apart from the requests, one at a time.
type adviser struct {
	// ctx ends with the server.
	ctx     context.Context
	engine  *engine.Engine
	working sync.WaitGroup

	mu   sync.Mutex
	last map[string][]tuning.Proposal
	// pending has a channel for each user whose advice is being worked out. It is closed when that is done.
	pending map[string]chan struct{}
}

func newAdviser(ctx context.Context, e *engine.Engine) *adviser {
	return &adviser{ctx: ctx, engine: e, last: map[string][]tuning.Proposal{}, pending: map[string]chan struct{}{}}
}

// recent returns a user's advice as it is now, or else as it last was.
func (a *adviser) recent(viewer string) []tuning.Proposal {
	select {
	case <-a.start(viewer):
	case <-time.After(advicePatience):
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.last[viewer])
}

func (a *adviser) start(viewer string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if done := a.pending[viewer]; done != nil {
		return done
	}
	done := make(chan struct{})
	a.pending[viewer] = done
	a.working.Go(func() {
		defer close(done)
		proposals, err := a.engine.Advice(a.ctx, viewer, "", nil)
		if err != nil && a.ctx.Err() == nil {
			a.engine.Log().Warn().Err(err).Msg("the advice could not be worked out")
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.last[viewer] = proposals
		delete(a.pending, viewer)
	})
	return done
}
