package engine

import (
	"context"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/sqlparse"
)

// RefreshOnSchedule refreshes the Reflections that have refresh_every and the automatic ones, until ctx ends.
func (e *Engine) RefreshOnSchedule(ctx context.Context) {
	var schedules sync.WaitGroup
	for _, c := range e.catalogs {
		schedule := reflection.Schedule{
			Catalog:  c,
			Registry: e.reflections[c.Name()],
			Log:      e.config.Log,
			User:     func(name string) (access.User, bool) { return e.userIn(c.Name(), name) },
			Refresh: func(ctx context.Context, name catalog.Name, owner string, rights access.User) {
				e.refreshAs(ctx, name.In(c.Name()), owner, rights)
			},
			IsFresh: func(ctx context.Context, name catalog.Name) bool { return e.isFresh(ctx, name.In(c.Name())) },
		}
		if e.config.AutoReflections > 0 {
			schedule.RefreshAutomatic = func(ctx context.Context, name catalog.Name) { e.refreshAutomatic(ctx, c.Name(), name) }
		}
		schedules.Go(func() { schedule.Run(ctx) })
	}
	schedules.Wait()
}

func (e *Engine) isFresh(ctx context.Context, name catalog.Name) (isFresh bool) {
	err := e.asServer(name.Database, true)(ctx, func(ctx context.Context, store *reflection.Store) error {
		isFresh = store.IsFresh(ctx, catalog.Name{Schema: name.Schema, Relation: name.Relation})
		return nil
	})
	return err == nil && isFresh
}

// refreshAutomatic also removes the files of earlier refreshes, which the budget does not count.
func (e *Engine) refreshAutomatic(ctx context.Context, database string, name catalog.Name) {
	e.awaitQuiet(ctx)
	transact := e.asServer(database, true)
	err := transact(ctx, func(ctx context.Context, store *reflection.Store) error {
		return store.Refresh(ctx, syntax.Relation(name), true)
	})
	if err == nil {
		err = transact(ctx, func(ctx context.Context, store *reflection.Store) error {
			_, err := store.System.Vacuum(ctx, name, store.Resources())
			return err
		})
	}
	if err != nil && ctx.Err() == nil {
		e.config.Log.Warn().Err(err).Str("database", database).Stringer("reflection", name).Msg("an automatic Reflection could not be refreshed")
	}
}

// refreshAs runs a scheduled refresh in a session of its own. The log has the outcome.
func (e *Engine) refreshAs(ctx context.Context, name catalog.Name, owner string, rights access.User) {
	login := Login{User: owner, Settings: map[string]string{"application_name": "scheduled refresh"}}
	s, err := e.connectWith(login, name.Database, rightsByDatabase{name.Database: rights})
	if err != nil {
		e.config.Log.Error().Err(err).Stringer("reflection", name).Msg("its owner cannot connect")
		return
	}
	defer s.Close()
	s.scheduled = true
	refresh := sqlparse.Statement{
		Node: &pg.Node{Node: &pg.Node_RefreshMatViewStmt{RefreshMatViewStmt: &pg.RefreshMatViewStmt{Relation: syntax.Relation(name)}}},
		Text: "REFRESH MATERIALIZED VIEW " + types.QuoteIdentifier(name.Schema) + "." + types.QuoteIdentifier(name.Relation),
	}
	_ = s.runStatements(ctx, refresh.Text, []sqlparse.Statement{refresh}, &collector{})
}
