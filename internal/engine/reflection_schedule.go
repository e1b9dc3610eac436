package engine

import (
	"context"
	"time"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/sqlparse"
)

const (
	scheduleTick = 500 * time.Millisecond
	// scheduleReview is how soon a change of refresh_every made elsewhere is noticed.
	scheduleReview = 10 * time.Second
)

// RefreshOnSchedule refreshes the Reflections that have refresh_every, until ctx ends. Each runs as
// the user who made it, and a failure is logged as any statement's is.
func (e *Engine) RefreshOnSchedule(ctx context.Context) {
	due := map[string]time.Time{}
	for tick := time.NewTicker(scheduleTick); ; {
		select {
		case <-ctx.Done():
			tick.Stop()
			return
		case <-tick.C:
			due = e.refreshDue(ctx, due)
		}
	}
}

// refreshDue returns when each Reflection is next to be looked at, by id.
func (e *Engine) refreshDue(ctx context.Context, due map[string]time.Time) map[string]time.Time {
	tx := e.config.Catalog.Begin()
	entries, err := e.reflections.list(ctx, tx)
	if err != nil {
		return due
	}
	next := map[string]time.Time{}
	for _, entry := range entries {
		if next[entry.id] = due[entry.id]; time.Now().After(due[entry.id]) {
			next[entry.id] = time.Now().Add(e.refreshIfDue(ctx, tx, entry))
		}
	}
	return next
}

// refreshIfDue returns how long to leave the Reflection alone. It goes by the time that the table
// records, so that gateways which share a catalog do not each repeat the work.
func (e *Engine) refreshIfDue(ctx context.Context, tx catalog.Transaction, entry *registered) time.Duration {
	relation, _ := tx.Lookup(ctx, entry.name())
	r, _ := asReflection(relation)
	if r == nil {
		return scheduleReview
	}
	period, _ := refreshPeriod(r.table.Info().Properties)
	if period == 0 {
		return scheduleReview
	} else if wait := period - time.Since(time.UnixMilli(r.state.RefreshedAt)); wait > 0 {
		return min(wait, scheduleReview)
	}
	s, err := e.Connect(Login{User: r.Owner, Settings: map[string]string{"application_name": "scheduled refresh"}})
	if err != nil {
		e.config.Log.Error().Err(err).Str("reflection", entry.name().String()).Msg("its owner cannot refresh it")
		return period
	}
	defer s.Close()
	_, _ = s.Collect(ctx, "REFRESH MATERIALIZED VIEW "+sqlparse.Identifier(entry.Schema)+"."+sqlparse.Identifier(entry.Name)) // The log has the outcome.
	return period
}
