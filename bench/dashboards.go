package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

const dashboardRows = 3_000_000

// dashboards times what --auto-reflections does for a dashboard that has run three times.
func (b *bench) dashboards(ctx context.Context) error {
	for _, name := range []string{"sales_dashboard", "shop_dashboard"} {
		queries := b.queries(name)
		if queries == nil {
			continue
		}
		fmt.Printf("\n### Automatic Reflections: %s\n\n", name)
		if err := b.dashboard(ctx, name, withDates(queries)); err != nil {
			return err
		}
	}
	return nil
}

// withDates fills in the dates that a tool would send as literals.
func withDates(queries []query) []query {
	now := time.Now().UTC()
	month := now.AddDate(0, 0, 1-now.Day())
	var placeholders []string
	for name, day := range map[string]time.Time{
		"{early}": month.AddDate(0, -5, 0), "{last_month}": month.AddDate(0, -1, 0), "{this_month}": month,
		"{quarter_ago}": now.AddDate(0, 0, -92), "{yesterday}": now.AddDate(0, 0, -1),
	} {
		placeholders = append(placeholders, name, day.Format(time.DateOnly))
	}
	for i := range queries {
		queries[i].sql = strings.NewReplacer(placeholders...).Replace(queries[i].sql)
	}
	return queries
}

func (b *bench) dashboard(ctx context.Context, name string, queries []query) error {
	warehouse, err := os.MkdirTemp("", "pggateway-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(warehouse) //nolint:errcheck // It is a temporary folder.
	parts := strings.Split(source("data/"+name+".sql", "{rows}", strconv.Itoa(dashboardRows)), "-- change: ")
	if err := b.tuneFor(ctx, warehouse, parts[0], queries); err != nil {
		return err
	}
	// This server has no budget, and so refreshes nothing.
	_, c, leave, err := b.visit(ctx, warehouse, "public", "")
	if err != nil {
		return err
	}
	defer leave()
	s := &script{bench: b, ctx: ctx, client: c}
	lines := make([]string, len(queries))
	header := "| Query | Off, ms | Tuned |"
	summary := fmt.Sprintf("- Tuned: %s.\n", s.timeDashboard(queries, lines, true))
	for _, change := range parts[1:] {
		title, sql, _ := strings.Cut(change, "\n")
		s.run("%s", sql)
		header += " After " + title + " |"
		summary += fmt.Sprintf("- After %s, with no refresh: %s.\n", title, s.timeDashboard(queries, lines, false))
	}
	if s.err == nil {
		fmt.Printf("%s\n%s\n|%s\n%s\n", summary, header, strings.Repeat("---|", len(parts)+2), strings.Join(lines, "\n"))
	}
	return s.err
}

// tuneFor makes the tables, runs the queries three times, and has the server do one round.
func (b *bench) tuneFor(ctx context.Context, warehouse, tables string, queries []query) error {
	_, c, leave, err := b.visit(ctx, warehouse, "public", "", "--auto-reflections", "1GB")
	if err != nil {
		return err
	}
	defer leave()
	s := &script{bench: b, ctx: ctx, client: c}
	s.run("%s", tables)
	for range 3 {
		for _, q := range queries {
			s.run("%s", q.sql)
		}
	}
	ms, _ := s.run("CALL pggateway.tune()")
	_, made := s.run("SELECT rows, bytes, definition FROM pggateway.reflections")
	if s.err != nil {
		return s.err
	}
	fmt.Printf("- The round took %.1f s, and left %d Reflections.\n", ms/1000, len(made))
	for _, row := range made {
		fmt.Printf("  - %s rows, %s bytes: `%s`\n", row...)
	}
	return nil
}

// timeDashboard adds each query's time to its line, and sums them up. A time is in brackets if no Reflection was used.
func (s *script) timeDashboard(queries []query, lines []string, isFirst bool) string {
	var served int
	var logs float64
	for i, q := range queries {
		s.run("BEGIN") // now() must stand still for the answers to agree.
		off, on := s.offAndOn(q.sql, s.runs)
		_, plan := s.run("EXPLAIN ANALYZE %s", q.sql)
		s.run("COMMIT")
		if s.explain {
			fmt.Printf("%s\n%s\n\n", q.name, strings.ReplaceAll(fmt.Sprint(plan), "] [", "\n"))
		}
		if isFirst {
			lines[i] = fmt.Sprintf("| %s | %.1f |", q.name, off)
		}
		format := " (%.2f) |"
		if strings.Contains(fmt.Sprint(plan), "⚡") {
			served++
			format = " %.2f |"
		}
		lines[i] += fmt.Sprintf(format, on)
		logs += math.Log(off / on)
	}
	return fmt.Sprintf(
		"%d of %d queries served, %.1f times faster by the geometric mean",
		served,
		len(queries),
		math.Exp(logs/float64(len(queries))),
	)
}
