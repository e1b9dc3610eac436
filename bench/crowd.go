package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	longQueries = 20
	longQuery   = "SELECT count(*) FROM (SELECT user_id, event_type, count(DISTINCT session_id) FROM events GROUP BY 1, 2) AS groups"
)

var shortQueries = []query{
	{name: "one event", sql: "SELECT url FROM events WHERE event_id = 1234567"},
	{name: "latest events", sql: "SELECT event_id, url FROM events ORDER BY ts DESC LIMIT 10"},
	{name: "users by plan", sql: "SELECT plan, count(*) FROM users GROUP BY 1"},
}

// crowd times short queries alone, and beside connections that each run a long one over and over.
func (b *bench) crowd(ctx context.Context) error {
	warehouse, err := b.warehouse(ctx, events)
	if err != nil {
		return err
	}
	server, c, leave, err := b.visit(ctx, warehouse, events.schema, "", "--memory-limit", "2GB")
	if err != nil {
		return err
	}
	defer leave()
	fmt.Print("\n### Short queries beside long ones\n\n| Query | Long queries | Median, ms | 99th percentile, ms |\n|---|--:|--:|--:|\n")
	if err := timeShortQueries(ctx, c, 0, time.Second); err != nil {
		return err
	}
	var group sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	errs := make([]error, longQueries)
	for i := range errs {
		group.Go(func() { errs[i] = repeatLongQuery(running, server.url) })
	}
	err = timeShortQueries(ctx, c, longQueries, 40*time.Second)
	stop()
	group.Wait()
	fmt.Printf("\nAt its peak, the gateway held %d MB.\n", server.peakMemory())
	return errors.Join(append(errs, err)...)
}

func repeatLongQuery(ctx context.Context, url string) error {
	c, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer c.close()
	for err == nil {
		_, err = c.query(ctx, longQuery)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func timeShortQueries(ctx context.Context, c client, beside int, duration time.Duration) error {
	const pause = 20 * time.Millisecond
	times := make([][]float64, len(shortQueries))
	for started := time.Now(); time.Since(started) < duration; {
		for i, q := range shortQueries {
			elapsed, _, err := milliseconds(ctx, c.query, q.sql)
			if err != nil {
				return err
			}
			times[i] = append(times[i], elapsed)
			time.Sleep(pause)
		}
	}
	for i, q := range shortQueries {
		fmt.Printf("| %s | %d | %.1f | %.1f |\n", q.name, beside, quantile(times[i], 0.5), quantile(times[i], 0.99))
	}
	return nil
}
