package reflection

import (
	"context"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
)

// Columns are those of the table pggateway.reflections.
const Columns = "schema text, name text, state text, fresh bool, reason text, refreshed_at timestamptz, refresh_every text, " +
	"rows int8, files int8, bytes int8, hits int8, definition text, automatic bool, saved_ms float8, spent_ms float8"

// Rows describes the Reflections that the user may read.
func (s *Store) Rows(ctx context.Context) (rows []pgcatalog.Row, _ error) {
	err := s.visibleReflections(ctx, func(entry *registered, r *Reflection) error {
		if !entry.isAutomatic() && !s.Rights.Own().HasAny(acl.OfRelation(r.Table), acl.Select) {
			return nil
		}
		info := r.Table.Info()
		state, reason := s.describeFreshness(ctx, r)
		usage := s.registry.UsageOf(entry.name())
		row := pgcatalog.Row{
			"schema": entry.Schema, "name": entry.Name, "state": state, "fresh": state == "fresh",
			"rows": info.Rows, "files": info.Files, "bytes": info.Bytes, "hits": usage.Hits, "definition": r.SQL,
			"automatic": entry.isAutomatic(), "saved_ms": float64(usage.Saved.Microseconds()) / 1000,
			"spent_ms": float64((usage.Building + usage.Refreshing).Microseconds()) / 1000,
		}
		if reason != "" {
			row["reason"] = reason
		}
		if r.state.Digest != "" {
			row["refreshed_at"] = time.UnixMilli(r.state.RefreshedAt)
		}
		if every, set := info.Properties[refreshEveryKey]; set {
			row["refresh_every"] = every
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// describeFreshness returns fresh, behind (and used with the new rows) or stale (and passed over).
func (s *Store) describeFreshness(ctx context.Context, r *Reflection) (state, reason string) {
	d, err := s.define(ctx, r.recipe)
	if err != nil {
		return "stale", pgerr.From(err).Message
	}
	switch stored, reason, err := s.freshness(ctx, r, d); {
	case err != nil:
		return "stale", pgerr.From(err).Message
	case stored == nil:
		return "stale", reason
	case d.Stale(stored) != "":
		return "stale", d.Stale(stored)
	case stored.Behind():
		return "behind", "queries add the changes since its refresh"
	}
	return "fresh", d.Unmatchable
}
