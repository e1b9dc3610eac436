package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/tuning"
)

// OwnTable is the one list of the tables in the schema pggateway.
func (v *systemView) OwnTable(name string) catalog.Relation {
	table := func(columns string, rows func(context.Context) ([]pgcatalog.Row, error)) catalog.Relation {
		read := func() ([]pgcatalog.Row, error) { return rows(v.Context()) }
		return pgcatalog.NewTable(catalog.Name{Schema: "pggateway", Relation: name}, columns, read)
	}
	switch name {
	case "queries":
		return table(queryColumns, v.queryRows)
	case "advice":
		return table(adviceColumns, v.adviceRows)
	case "reflections":
		return table(reflection.Columns, v.reflections().Rows)
	}
	return nil
}

const (
	queryColumns = "id int8, pid int4, username text, state text, started_at timestamptz, duration_ms float8, rows int8, " +
		"peak_memory_bytes int8, sqlstate text, error text, query text"
	adviceColumns = "kind text, schema text, name text, reason text, queries int8, estimated_saving_ms float8, sql text"
)

func (v *systemView) adviceRows(ctx context.Context) (rows []pgcatalog.Row, _ error) {
	settings := tuning.DesignSettings(v.statement.Settings.Get)
	proposals, err := v.session.engine.Advice(ctx, v.statement.User, v.statement.Server.Database, settings)
	for _, p := range proposals {
		rows = append(rows, pgcatalog.Row{
			"kind": p.Kind, "schema": p.Table.Schema, "name": p.Table.Relation, "reason": p.Reason,
			"queries": p.Queries, "estimated_saving_ms": float64(p.Saving.Microseconds()) / 1000, "sql": p.SQL,
		})
	}
	return rows, err
}

func (v *systemView) queryRows(context.Context) (rows []pgcatalog.Row, _ error) {
	for _, q := range v.session.engine.queries(v.statement.User, v.statement.Rights.IsAdmin()) {
		row := pgcatalog.Row{
			"id":                q.ID,
			"pid":               q.PID,
			"username":          q.User,
			"state":             string(q.State),
			"started_at":        q.Started,
			"query":             q.Text,
			"duration_ms":       float64(q.Duration.Round(time.Microsecond)) / float64(time.Millisecond),
			"rows":              q.Rows,
			"peak_memory_bytes": q.PeakMemory,
		}
		if q.Error != nil {
			row["sqlstate"] = string(q.Error.Code)
			row["error"] = q.Error.Message
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (v *systemView) ServerRows(relation string) (rows []pgcatalog.Row) {
	switch relation {
	case "pg_settings":
		for _, row := range v.statement.Settings.Describe(v.session.initial) {
			rows = append(rows, row)
		}
	case "pg_stat_activity":
		for _, s := range v.session.engine.allSessions() {
			rows = append(rows, s.activityRow(v.oversees(s)))
		}
	default:
		v.mu.Lock()
		defer v.mu.Unlock()
		return v.captured[relation]
	}
	return rows
}

// Capture reads what only the session's own goroutine may, while the statement is bound.
func (v *systemView) Capture(relation string) {
	var rows []pgcatalog.Row
	s := v.session
	switch relation {
	case "pg_prepared_statements":
		for name, p := range s.prepared {
			parameters := []int{}
			for _, t := range p.ParamTypes {
				parameters = append(parameters, int(t.OID()))
			}
			if name != "" {
				rows = append(
					rows,
					pgcatalog.Row{"name": name, "statement": p.SQL, "prepare_time": p.created, "parameter_types": parameters, "from_sql": p.fromSQL},
				)
			}
		}
	case "pg_cursors":
		for name, p := range s.portals {
			if name != "" {
				rows = append(rows, pgcatalog.Row{
					"name": name, "statement": p.SQL, "is_holdable": p.hold, "is_binary": slices.Contains(p.Binary, true),
					"is_scrollable": p.cursor != nil && p.cursor.rows != nil, "creation_time": p.x.Entry.Started,
				})
			}
		}
	default:
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.captured == nil {
		v.captured = map[string][]pgcatalog.Row{}
	}
	v.captured[relation] = rows
}

// activityRow hides what the session is doing from a viewer who does not oversee it.
func (s *Session) activityRow(visible bool) pgcatalog.Row {
	s.mu.Lock()
	a := s.activity
	s.mu.Unlock()
	row := pgcatalog.Row{
		"datid":   pgcatalog.ObjectOID("database", s.database),
		"datname": s.database,
		"pid":     s.pid,
		"usesysid": pgcatalog.RoleOID(
			s.login.User,
		),
		"usename":          s.login.User,
		"application_name": a.application,
		"query":            "<insufficient privilege>",
	}
	if visible {
		maps.Copy(row, pgcatalog.ClientRow(s.login.Address))
		maps.Copy(row, pgcatalog.Row{
			"backend_start": s.connected, "xact_start": a.transactionStart, "query_start": a.queryStart, "state_change": a.changedAt,
			"state": a.state, "query_id": a.queryID, "query": history.Shown(a.query), "backend_type": "client backend",
		})
	}
	return row
}
