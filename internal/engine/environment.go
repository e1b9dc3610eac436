package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/pgcatalog"
	"github.com/pggateway/pggateway/internal/types"
)

// environment is the function.Env of one statement.
type environment struct {
	session  *Session
	settings *settings
	style    types.Style
	started  time.Time
	system   pgcatalog.Catalog
	// consulted is set by each question whose answer depends on the connection or the time.
	consulted atomic.Bool

	mu sync.Mutex
	// ctx is that of the step under way, for functions that wait or read the catalog.
	ctx context.Context
	// deferred are the calls of set_config, which the session applies when the step ends.
	deferred []settingChange
	// sessionRows holds the session's statements and cursors, for a query that lists them.
	sessionRows map[string][]pgcatalog.Row
}

func (s *Session) newEnvironment(started time.Time) *environment {
	e := &environment{session: s, settings: s.settings, style: s.settings.style, started: started}
	e.style.Now, e.style.Names, e.system.Connection = s.block.started, &e.system, e
	return e
}

func (e *environment) enter(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ctx = ctx
}

func (e *environment) Now() time.Time            { return e.Style().Now }
func (e *environment) StatementStart() time.Time { return e.started }
func (e *environment) Zone() *time.Location      { return e.Style().Location() }

func (e *environment) Style() *types.Style {
	e.consult()
	return &e.style
}

func (e *environment) consult() {
	if !e.consulted.Load() { // Workers share the flag, and reading it is cheaper for them.
		e.consulted.Store(true)
	}
}

func (e *environment) Context() context.Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ctx
}
