package web

import (
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/server/engine"
)

// metricsHandler serves the engine's metrics, with those of the Go runtime and the process.
func metricsHandler(e *engine.Engine) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		engineCollector{e},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// engineCollector reads the engine's totals at each scrape.
type engineCollector struct{ engine *engine.Engine }

// Describe implements prometheus.Collector.
func (c engineCollector) Describe(descriptions chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(c, descriptions)
}

// Collect implements prometheus.Collector.
func (c engineCollector) Collect(metrics chan<- prometheus.Metric) {
	totals := c.engine.Totals()
	pool := c.engine.Memory()
	metrics <- gauge("sessions", "Open connections.", int64(totals.Sessions))
	metrics <- gauge("queries_running", "Statements that are running or suspended.", int64(totals.Running))
	metrics <- gauge("queries_queued", "Statements that wait for their turn.", int64(totals.Queued))
	metrics <- gauge("memory_used_bytes", "Memory that queries and caches hold.", pool.Used())
	metrics <- gauge("memory_limit_bytes", "The budget for queries and caches.", pool.Limit())
	metrics <- gauge("goroutines", "Goroutines in the process.", int64(runtime.NumGoroutine()))

	queries := describe("queries_total", "Statements that have ended, by outcome.", "state")
	metrics <- counter(queries, totals.Finished, "finished")
	metrics <- counter(queries, totals.Failed, "failed")
	metrics <- counter(queries, totals.Canceled, "canceled")
	metrics <- counter(describe("rows_total", "Rows that statements have returned."), totals.Rows)

	// A Prometheus bucket counts those before it too.
	buckets := map[float64]uint64{}
	var within int64
	for i, bound := range history.DurationBounds {
		within += totals.Durations[i]
		buckets[bound.Seconds()] = uint64(within)
	}
	ended := totals.Finished + totals.Failed + totals.Canceled
	durations := describe("query_duration_seconds", "Time from binding a statement to its end.")
	metrics <- prometheus.MustNewConstHistogram(durations, uint64(ended), totals.Elapsed.Seconds(), buckets)
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("pggateway_"+name, help, labels, nil)
}

func gauge(name, help string, value int64) prometheus.Metric {
	return prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, float64(value))
}

func counter(description *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(value), labels...)
}
