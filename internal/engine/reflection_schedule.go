package engine

import (
	"context"
	"maps"
	"time"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/sqlparse"
)

const (
	refreshEveryOption = "refresh_every"
	refreshEveryKey    = catalog.OwnPrefix + "refresh-every"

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

// withStoredPeriod returns a copy of a statement's options, with refresh_every under its stored key.
func withStoredPeriod(options map[string]string) (map[string]string, error) {
	properties := map[string]string{}
	maps.Copy(properties, options)
	if text, set := options[refreshEveryOption]; set {
		delete(properties, refreshEveryOption)
		properties[refreshEveryKey] = text
	}
	_, err := refreshPeriod(properties)
	return properties, err
}

// refreshPeriod returns 0 if the properties ask for no scheduled refresh.
func refreshPeriod(properties map[string]string) (time.Duration, error) {
	text, set := properties[refreshEveryKey]
	if !set {
		return 0, nil
	}
	value, err := types.ParseText(types.Interval, text, nil)
	interval, _ := value.(types.Duration)
	hours := (float64(interval.Months)*30+float64(interval.Days))*24 + float64(interval.Micros)/float64(time.Hour/time.Microsecond)
	if period := time.Duration(min(hours, 1e6) * float64(time.Hour)); err == nil && period >= time.Second-time.Millisecond {
		return period, nil
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, `invalid value for %s: "%s"`, refreshEveryOption, text).WithHint("Give an interval of a second or more, such as '5 min'.")
}
