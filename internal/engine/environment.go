package engine

import (
	"context"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/types"
)

// environment is the function.Env of one statement.
type environment struct {
	session  *Session
	settings *settings
	style    types.Style
	started  time.Time

	mu sync.Mutex
	// ctx is that of the step under way, for functions that wait or read the catalog.
	ctx context.Context
	// deferred are the calls of set_config, which the session applies when the step ends.
	deferred []settingChange
}

func (s *Session) newEnvironment(started time.Time) *environment {
	e := &environment{session: s, settings: s.settings, style: s.settings.style, started: started}
	e.style.Now = s.block.started
	return e
}

func (e *environment) enter(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ctx = ctx
}

func (e *environment) Now() time.Time            { return e.style.Now }
func (e *environment) StatementStart() time.Time { return e.started }
func (e *environment) Zone() *time.Location      { return e.style.Location() }
func (e *environment) Style() *types.Style       { return &e.style }

func (e *environment) Context() context.Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ctx
}

func (e *environment) systemRelation(schema, name string) catalog.Relation { return nil }
