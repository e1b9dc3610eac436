package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const clientCount = 16

// clients counts the queries that many connections finish together, each going round the same list.
func (b *bench) clients(ctx context.Context) error {
	fmt.Printf("\n### %d clients\n\n| Queries | DuckDB, a second | Gateway, a second | Times as many |\n|---|--:|--:|--:|\n", clientCount)
	for name, data := range map[string]*dataset{"latest": orders, "flights": flights} {
		p, err := b.open(ctx, data, "")
		if err != nil {
			return err
		}
		defer p.close()
		var ours, theirs []engine
		for range clientCount {
			c, err := connect(ctx, p.server.url)
			if err != nil {
				return err
			}
			defer c.close()
			ours, theirs = append(ours, c.query), append(theirs, p.duck.query)
		}
		theirRate, theirErr := throughput(ctx, theirs, b.queries(name))
		ourRate, ourErr := throughput(ctx, ours, b.queries(name))
		if err := errors.Join(theirErr, ourErr); err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f | %.1f | %.1f |\n", name, theirRate, ourRate, ourRate/theirRate)
	}
	return nil
}

func throughput(ctx context.Context, engines []engine, queries []query) (float64, error) {
	const duration = 5 * time.Second
	for _, q := range queries {
		if _, err := engines[0](ctx, q.sql); err != nil {
			return 0, err
		}
	}
	var (
		group sync.WaitGroup
		done  atomic.Int64
	)
	started, errs := time.Now(), make([]error, len(engines))
	for i, e := range engines {
		group.Go(func() {
			for next := i; errs[i] == nil && time.Since(started) < duration; next++ {
				_, errs[i] = e(ctx, queries[next%len(queries)].sql)
				done.Add(1)
			}
		})
	}
	group.Wait()
	return float64(done.Load()) / time.Since(started).Seconds(), errors.Join(errs...)
}

// threadScaling times TPC-H on one thread and on two.
func (b *bench) threadScaling(ctx context.Context) error {
	p, err := b.open(ctx, tpch, "")
	if err != nil {
		return err
	}
	defer p.close()
	on := func(threads int) engine {
		return func(ctx context.Context, sql string) ([][]any, error) {
			return p.client.query(ctx, fmt.Sprintf("SET pggateway.threads = %d; %s", threads, sql))
		}
	}
	var speedups []float64
	for _, q := range b.queries("tpch") {
		medians, _, err := b.inTurns(ctx, q.sql, on(1), on(2))
		if err != nil {
			return err
		}
		speedups = append(speedups, medians[0]/medians[1])
	}
	fmt.Printf("\n### Threads\n\nOn TPC-H, 2 threads are %.2f times as fast as 1 (geometric mean; %.2f at the least).\n", geometricMean(speedups), quantile(speedups, 0))
	return nil
}

// rowScaling times TPC-H at -scale and at ten times that, in turns.
func (b *bench) rowScaling(ctx context.Context) error {
	tenfold := *b
	tenfold.scale *= 10
	var clients []client
	for _, size := range []*bench{b, &tenfold} {
		warehouse, err := size.warehouse(ctx, tpch)
		if err != nil {
			return err
		}
		_, c, leave, err := size.visit(ctx, warehouse, tpch.schema, "")
		if err != nil {
			return err
		}
		defer leave()
		clients = append(clients, c)
	}
	var factors []float64
	fmt.Print("\n### Ten times the rows\n\n| Query | Times as long |\n|---|--:|\n")
	for i, q := range b.queries("tpch") {
		large := func(ctx context.Context, _ string) ([][]any, error) {
			return clients[1].query(ctx, tenfold.queries("tpch")[i].sql)
		}
		medians, _, err := b.inTurns(ctx, q.sql, clients[0].query, large)
		if err != nil {
			return err
		}
		factors = append(factors, medians[1]/medians[0])
		fmt.Printf("| %s | %.1f |\n", q.name, factors[i])
	}
	fmt.Printf("\nGeometric mean %.1f.\n", geometricMean(factors))
	return nil
}

// manyFiles has tables of 1,000 and 100,000 files, each an hour of 200 rows.
var manyFiles = &dataset{"many", nil, func(ctx context.Context, l *loader) error {
	err := l.sql(ctx, "CREATE SCHEMA many")
	for _, files := range []int{1000, 100_000} {
		if err == nil {
			err = l.sql(ctx, fmt.Sprintf(`CREATE TABLE many.events%d WITH (partition_by = 'hour(at)') AS
				SELECT i AS id, timestamp '2010-01-01' + i * interval '18 seconds' AS at FROM generate_series(0, 200 * %[1]d - 1) AS i`, files))
		}
	}
	return err
}}

func (b *bench) fileScaling(ctx context.Context) error {
	p, err := b.open(ctx, manyFiles, "")
	if err != nil {
		return err
	}
	defer p.close()
	on := func(files int) engine {
		return func(ctx context.Context, sql string) ([][]any, error) {
			return p.client.query(ctx, fmt.Sprintf(sql, files))
		}
	}
	often := *b
	often.runs *= 100
	medians, _, err := often.inTurns(ctx, "SELECT * FROM events%d ORDER BY at DESC LIMIT 100", on(1000), on(100_000))
	if err == nil {
		fmt.Printf("\n### Files\n\nA warm Top-K query takes %.2f ms on 1,000 files and %.2f ms on 100,000.\n", medians[0], medians[1])
	}
	return err
}
