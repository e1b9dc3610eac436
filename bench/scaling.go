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
			ours = append(ours, c.query)
			theirs = append(theirs, p.duck.query)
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
	started := time.Now()
	errs := make([]error, len(engines))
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

// threadScaling times TPC-H on one thread and on two. Two copies of a query at once, each on one thread,
// share nothing and wait for nothing, and so show the most that the machine's second core can give.
func (b *bench) threadScaling(ctx context.Context) error {
	p, err := b.open(ctx, tpch, "")
	if err != nil {
		return err
	}
	defer p.close()
	second, err := connect(ctx, p.server.url)
	if err != nil {
		return err
	}
	defer second.close()
	on := func(e engine, setting string, threads int) engine {
		return func(ctx context.Context, sql string) ([][]any, error) {
			return e(ctx, fmt.Sprintf("SET %s = %d; %s", setting, threads, sql))
		}
	}
	const ours, theirs = "pggateway.threads", "threads"
	twoCopies := func(ctx context.Context, sql string) ([][]any, error) {
		other := make(chan error)
		go func() {
			_, err := on(second.query, ours, 1)(ctx, sql)
			other <- err
		}()
		rows, err := on(p.client.query, ours, 1)(ctx, sql)
		return rows, errors.Join(err, <-other)
	}
	var speedups [3][]float64
	fmt.Print("\n### Two threads against one, on TPC-H\n\n| Query | Gateway | Two copies at once | DuckDB |\n|---|--:|--:|--:|\n")
	for i, q := range b.queries("tpch") {
		ms, _, err := b.inTurns(
			ctx,
			q.sql,
			on(p.client.query, ours, 1),
			on(p.client.query, ours, 2),
			twoCopies,
			on(p.duck.query, theirs, 1),
			on(p.duck.query, theirs, 2),
		)
		if err != nil {
			return err
		}
		for column, speedup := range []float64{ms[0] / ms[1], 2 * ms[0] / ms[2], ms[3] / ms[4]} {
			speedups[column] = append(speedups[column], speedup)
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", q.name, speedups[0][i], speedups[1][i], speedups[2][i])
	}
	fmt.Printf("| Geometric mean | %.2f | %.2f | %.2f |\n", geometricMean(speedups[0]), geometricMean(speedups[1]), geometricMean(speedups[2]))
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
