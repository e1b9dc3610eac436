package main

import (
	"context"
	"math"
	"slices"
	"time"
)

// suite is queries to compare on a dataset.
type suite struct {
	name, title string
	data        *dataset
	// files ends the query that chooses which files DuckDB is given.
	files string
	// measure takes the place of compare, for a suite that is not a file of queries.
	measure func(*bench, context.Context, suite) (summary, error)
}

var suites = []suite{
	{name: "topk", title: "Top-K shapes on sales.orders", data: orders},
	{name: "latest", title: "Latest orders, DuckDB given only the file that matters", data: orders,
		files: "ORDER BY upper_bounds ->> 'order_timestamp' DESC LIMIT 1"},
	{name: "unrelated", title: "Top-K unrelated to the layout", data: orders},
	{name: "scan", title: "Full scans of sales.orders", data: orders},
	{name: "flights", title: "Dashboard on flights", data: flights},
	{name: "hits", title: "Dashboard on web hits", data: hits},
	{name: "events", title: "Everyday queries on an event log", data: events},
	{name: "events-2", title: "A second batch of queries on the event log", data: events},
	{name: "events-3", title: "A third batch, written after the last tuning", data: events},
	{name: "nested", title: "Lists, structs and embeddings", data: nested},
	{name: "tpch", title: "TPC-H", data: tpch},
	{name: "retail", title: "Reports on a retailer's snowflake schema", data: retail},
	{name: "load", title: "Loading 2 million events", data: eventFiles, measure: (*bench).load},
}

// engine runs a query to its last row.
type engine func(ctx context.Context, sql string) ([][]any, error)

// pair is both engines, on one dataset.
type pair struct {
	warehouse string
	server    *gateway
	client    client
	duck      *duckDB
}

func (b *bench) open(ctx context.Context, data *dataset, files string) (*pair, error) {
	warehouse, err := b.warehouse(ctx, data)
	if err != nil {
		return nil, err
	}
	p := &pair{warehouse: warehouse}
	if err := b.start(ctx, p, data, files); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// start starts a pair's engines on its warehouse. The flags are the gateway's.
func (b *bench) start(ctx context.Context, p *pair, data *dataset, files string, flags ...string) (err error) {
	if p.server, err = b.startGateway(p.warehouse, data.schema, append(flags, "--cpu-profile", b.cpuProfile)...); err != nil {
		return err
	}
	if p.client, err = connect(ctx, p.server.url); err != nil {
		return err
	}
	if p.duck, err = openDuckDB(ctx, b.threads); err != nil {
		return err
	}
	return p.duck.attach(ctx, p.client, data, files)
}

func (p *pair) close() {
	if p.client.PgConn != nil {
		p.client.close()
	}
	if p.server != nil {
		p.server.stop()
	}
	if p.duck != nil {
		p.duck.close()
	}
}

func milliseconds(ctx context.Context, e engine, sql string) (float64, [][]any, error) {
	started := time.Now()
	rows, err := e(ctx, sql)
	return time.Since(started).Seconds() * 1000, rows, err
}

// inTurns runs a query once on each engine, and then times it on each in turn. It returns the medians
// and the first answers.
func (b *bench) inTurns(ctx context.Context, sql string, engines ...engine) (medians []float64, answers [][][]any, err error) {
	answers = make([][][]any, len(engines))
	for i, e := range engines {
		if answers[i], err = e(ctx, sql); err != nil {
			return nil, nil, err
		}
	}
	medians, err = b.medians(ctx, sql, engines...)
	return medians, answers, err
}

// medians times a query on each engine in turn, -runs times.
func (b *bench) medians(ctx context.Context, sql string, engines ...engine) (medians []float64, _ error) {
	times := make([][]float64, len(engines))
	for range b.runs {
		for i, e := range engines {
			elapsed, _, err := milliseconds(ctx, e, sql)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], elapsed)
		}
	}
	for _, list := range times {
		medians = append(medians, quantile(list, 0.5))
	}
	return medians, nil
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}
