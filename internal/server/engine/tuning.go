package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/tuning"
)

const (
	// tuningPause is the least time between two rounds that nobody has asked for.
	tuningPause = 10 * time.Second
	// quietWait is how long work in the background waits for a moment at which no statement runs.
	quietWait = 2 * time.Second
	// recordingTime is the most that a shutdown spends on each database's history.
	recordingTime = 5 * time.Second
)

// transact returns a way to run transactions in a database, each in a session of its own that has the given rights there.
func (e *Engine) transact(login Login, rights rightsByDatabase) tuning.Transact {
	return func(ctx context.Context, work func(context.Context, *reflection.Store) error) error {
		s, err := e.connectWith(login, login.Database, rights)
		if err != nil {
			return err
		}
		defer s.Close()
		return s.Change(ctx, login.Settings["application_name"], func(ctx context.Context, x *statement.Context) error {
			return work(ctx, e.reflections.For(x))
		})
	}
}

// asServer is transact with every right. Work that nobody waits for takes a quarter of the processors.
func (e *Engine) asServer(database string, inBackground bool) tuning.Transact {
	login := Login{User: "pggateway", Database: database, Settings: map[string]string{
		"application_name": "automatic reflections", "pggateway.engine": "local", "pggateway.reflections": "on",
		"statement_timeout": "0", "transaction_timeout": "0", "default_transaction_isolation": "read committed",
	}}
	if inBackground {
		login.Settings["pggateway.threads"] = strconv.Itoa(max(runtime.GOMAXPROCS(0)/4, 1))
	}
	rights := e.inEachDatabase(access.User{Admin: true})
	return e.transact(login, rights)
}

// awaitQuiet returns when no statement is running or queued, or after quietWait.
func (e *Engine) awaitQuiet(ctx context.Context) {
	for deadline := time.Now().Add(quietWait); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if totals := e.history.Totals(); totals.Running+totals.Queued == 0 {
			return
		}
	}
}

// Tune implements command.Tuner.
func (c *connection) Tune(ctx context.Context, database string) ([]error, error) {
	if c.engine.config.AutoReflections == 0 {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "automatic Reflections are off").
			WithHint("Start the server with --auto-reflections SIZE, or see pggateway.advice.")
	}
	return c.engine.tune(ctx, database, tuning.Request{IsCalled: true})
}

// tune does a round in a database, which may use what the others leave of the budget.
func (e *Engine) tune(ctx context.Context, database string, request tuning.Request) ([]error, error) {
	select {
	case e.tuningTurn <- struct{}{}:
		defer func() { <-e.tuningTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	request.Transact = e.asServer(database, !request.IsCalled && !request.OnlyRecords)
	request.Budget = e.config.AutoReflections
	for _, other := range e.databases {
		if other == database {
			continue
		}
		taken, err := tuning.Bytes(ctx, e.asServer(other, true))
		if err != nil {
			return nil, err
		}
		request.Budget = max(request.Budget-taken, 0)
	}
	return e.tuners[database].Round(ctx, request)
}

// TuneInBackground makes and drops automatic Reflections until ctx ends, if the engine has a budget for them. It does a round
// in a database when queries have read it, or its Reflections may have grown. It works for at most a fifth of the time.
func (e *Engine) TuneInBackground(ctx context.Context) {
	type progress struct{ runs, refreshes int64 }
	tuned := map[string]progress{}
	for pause := tuningPause; e.config.AutoReflections > 0; {
		select {
		case <-ctx.Done():
			for _, database := range e.databases {
				if e.workload.Runs(database) != tuned[database].runs {
					e.recordWorkload(ctx, database)
				}
			}
			return
		case <-time.After(pause):
		}
		started := time.Now()
		for _, database := range e.databases {
			now := progress{runs: e.workload.Runs(database), refreshes: e.reflections[database].Refreshes()}
			last, hasRun := tuned[database]
			if hasRun && now == last || !hasRun && now.runs == 0 && !e.hasAutomatics(ctx, database) {
				tuned[database] = now
				continue
			}
			e.awaitQuiet(ctx)
			warnings, err := e.tune(ctx, database, tuning.Request{})
			if errors.Is(err, reflection.ErrLeased) || ctx.Err() != nil {
				continue
			}
			tuned[database] = now
			if err := errors.Join(append(warnings, err)...); err != nil {
				e.config.Log.Warn().Err(err).Str("database", database).Msg("tuning failed")
			}
		}
		pause = max(tuningPause, 4*time.Since(started))
	}
}

// recordWorkload adds the last queries to the history, after ctx has ended.
func (e *Engine) recordWorkload(ctx context.Context, database string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordingTime)
	defer cancel()
	if _, err := e.tune(ctx, database, tuning.Request{OnlyRecords: true}); err != nil {
		e.config.Log.Warn().Err(err).Str("database", database).Msg("the last queries could not be added to the history")
	}
}

// hasAutomatics reports whether a database has some from before the server started, perhaps under a larger budget.
func (e *Engine) hasAutomatics(ctx context.Context, database string) bool {
	bytes, err := tuning.Bytes(ctx, e.asServer(database, true))
	return err == nil && bytes > 0
}

// Advice returns what a user could run to speed up the recent queries of a database that the user may see. An empty name
// stands for the default one. settings are those of the connection that is to run it, where they are not the defaults.
func (e *Engine) Advice(ctx context.Context, viewer, database string, settings map[string]string) (proposals []tuning.Proposal, _ error) {
	database = cmp.Or(database, e.databases[0])
	user, _ := e.gate.User(viewer)
	rights := e.inEachDatabase(user)
	examples := slices.DeleteFunc(e.workload.Examples(database), func(example history.Example) bool {
		return !rights[database].Admin && example.User != viewer
	})
	if len(examples) == 0 {
		return nil, nil
	}
	login := Login{User: viewer, Database: database, Settings: map[string]string{
		"application_name": "advice", "pggateway.engine": "local", "pggateway.reflections": "on",
	}}
	maps.Copy(login.Settings, settings)
	err := e.transact(login, rights)(ctx, func(ctx context.Context, store *reflection.Store) (err error) {
		proposals, err = e.tuners[database].Advise(ctx, store, examples)
		return err
	})
	return proposals, err
}
