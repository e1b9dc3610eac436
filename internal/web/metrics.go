package web

import (
	"fmt"
	"runtime"

	"github.com/pggateway/pggateway/internal/engine"
)

// metrics writes Prometheus's text format.
func metrics(e *engine.Engine) (out []byte) {
	totals := e.Totals()
	var family string
	declare := func(name, kind, help string) {
		family = "pggateway_" + name
		out = fmt.Appendf(out, "# HELP %s %s\n# TYPE %s %s\n", family, help, family, kind)
	}
	sample := func(suffix string, value any) { out = fmt.Appendf(out, "%s%s %v\n", family, suffix, value) }
	for _, gauge := range []struct {
		name, help string
		value      any
	}{
		{"sessions", "Open connections.", totals.Sessions},
		{"queries_running", "Statements that are running or suspended.", totals.Running},
		{"queries_queued", "Statements that wait for their turn.", totals.Queued},
		{"memory_used_bytes", "Memory that queries and caches hold.", e.Memory().Used()},
		{"memory_limit_bytes", "The budget for queries and caches.", e.Memory().Limit()},
		{"goroutines", "Goroutines in the process.", runtime.NumGoroutine()},
	} {
		declare(gauge.name, "gauge", gauge.help)
		sample("", gauge.value)
	}
	declare("queries_total", "counter", "Statements that have ended, by outcome.")
	sample(`{state="finished"}`, totals.Finished)
	sample(`{state="failed"}`, totals.Failed)
	sample(`{state="canceled"}`, totals.Canceled)
	declare("rows_total", "counter", "Rows that statements have returned.")
	sample("", totals.Rows)

	declare("query_duration_seconds", "histogram", "Time from binding a statement to its end.")
	var within int64
	for i, bound := range engine.DurationBounds {
		within += totals.Durations[i]
		sample(fmt.Sprintf(`_bucket{le="%g"}`, bound.Seconds()), within)
	}
	count := totals.Finished + totals.Failed + totals.Canceled
	sample(`_bucket{le="+Inf"}`, count)
	sample("_sum", totals.Elapsed.Seconds())
	sample("_count", count)
	return out
}
