package main

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// compare times a suite's queries like for like. With the gateway's data cache off, the peers read the files too.
// With it on, DuckDB has the tables in its memory.
func (b *bench) compare(ctx context.Context, s suite) (result summary, err error) {
	result.title = s.title
	if s.data.isScaled() {
		result.title += fmt.Sprintf(" at scale %d", b.scale)
	}
	if b.cache != "on" {
		if result.uncached, err = b.compareOnFiles(ctx, s, result.title+", cache off"); err != nil {
			return result, err
		}
	}
	if b.cache != "off" {
		result.cached, err = b.compareInMemory(ctx, s, result.title+", cache on")
	}
	return result, err
}

func (b *bench) compareOnFiles(ctx context.Context, s suite, title string) (*table, error) {
	p, err := b.open(ctx, s.data, s.files)
	if err != nil {
		return nil, err
	}
	defer p.close()
	if _, err := p.client.query(ctx, "SET pggateway.data_cache = off"); err != nil {
		return nil, err
	}
	columns := []string{"DuckDB, ms"}
	var house *clickHouse
	if b.chdb != "" {
		if house, err = b.openClickHouse(ctx, p.warehouse, s.data); err != nil {
			return nil, err
		}
		defer house.close()
		columns = append(columns, "ClickHouse, ms")
	}
	if !b.quick {
		columns = append(columns, "First run, ms", "DuckDB's, ms")
	}
	var third *trino
	if b.trino != "" {
		if third, err = openTrino(ctx, b.trino, p.warehouse, s.data); err != nil {
			return nil, err
		}
		defer third.close()
		columns = append(columns, "Trino, ms")
	}
	t := startTable(title, columns...)
	resetPeakMemory()
	withoutClickHouse := 0
	for _, q := range b.queries(s.name) {
		medians, answer, err := b.timeQuery(ctx, q, p, house)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		cells := timeCells(medians[1:]...)
		if house != nil && len(cells) == 1 {
			cells = append(cells, "none")
			withoutClickHouse++
		}
		if !b.quick {
			ours, theirs, err := b.firstRun(ctx, s, q)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", q.name, err)
			}
			cells = append(cells, timeCells(ours, theirs)...)
		}
		if third != nil {
			cells = append(cells, b.timeTrino(ctx, third, q.sql, len(answer)))
		}
		t.add(q.name, medians[0], slices.Min(medians[1:]), cells...)
		b.printPlan(ctx, p.client, q)
	}
	note := p.peakMemory()
	if house != nil {
		note += fmt.Sprintf(
			" ClickHouse held %d MB, and has no time for %d of the %d queries.",
			peakMemory(house.process.Process.Pid),
			withoutClickHouse,
			len(t.ratios),
		)
	}
	t.finish(note)
	return t, nil
}

func (b *bench) compareInMemory(ctx context.Context, s suite, title string) (*table, error) {
	p, err := b.open(ctx, s.data, s.files)
	if err != nil {
		return nil, err
	}
	defer p.close()
	resetPeakMemory()
	if err := p.duck.loadIntoMemory(ctx, s.data); err != nil {
		return nil, err
	}
	t := startTable(title, "DuckDB in memory, ms")
	for _, q := range b.queries(s.name) {
		medians, _, err := b.timeQuery(ctx, q, p, nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		t.add(q.name, medians[0], medians[1], timeCells(medians[1])...)
		b.printPlan(ctx, p.client, q)
	}
	t.finish(p.peakMemory())
	return t, nil
}

// timeQuery checks the gateway's answer, and returns it with the median times of the gateway, DuckDB and ClickHouse.
// The last is left out if house is nil, or does not give that answer.
func (b *bench) timeQuery(ctx context.Context, q query, p *pair, house *clickHouse) (medians []float64, answer [][]any, err error) {
	if answer, err = p.client.query(ctx, q.sql); err != nil {
		return nil, nil, err
	}
	theirs, err := p.duck.query(ctx, q.spelling("duckdb"))
	if err != nil {
		return nil, nil, err
	}
	if err := agree(answer, theirs); err != nil {
		return nil, nil, err
	}
	engines := []engine{p.client.query, q.spelledFor("duckdb", p.duck.query)}
	if house != nil {
		accepted, err := house.accepts(ctx, q, answer)
		if err != nil {
			return nil, nil, err
		}
		if accepted {
			engines = append(engines, q.spelledFor("clickhouse", house.query))
		}
	}
	medians, err = b.medians(ctx, q.sql, engines...)
	return medians, answer, err
}

func (p *pair) peakMemory() string {
	return fmt.Sprintf("At their peaks, the gateway held %d MB and DuckDB %d MB.", p.server.peakMemory(), peakMemory(os.Getpid()))
}

func (b *bench) printPlan(ctx context.Context, c client, q query) {
	if !b.explain {
		return
	}
	rows, _ := c.query(ctx, "EXPLAIN ANALYZE "+q.sql) // the query has just run
	for _, row := range rows {
		fmt.Println("   ", row[0])
	}
}

// firstRun times a query in a new gateway and a new DuckDB. The system's cache of files stays warm.
func (b *bench) firstRun(ctx context.Context, s suite, q query) (ours, theirs float64, err error) {
	unprofiled := *b
	unprofiled.cpuProfile = ""
	p, err := unprofiled.open(ctx, s.data, s.files)
	if err != nil {
		return 0, 0, err
	}
	defer p.close()
	// Listing the files for DuckDB has warmed that gateway.
	_, c, leave, err := b.visit(ctx, p.warehouse, s.data.schema, "")
	if err != nil {
		return 0, 0, err
	}
	defer leave()
	if ours, _, err = milliseconds(ctx, c.query, q.sql); err != nil {
		return 0, 0, err
	}
	theirs, _, err = milliseconds(ctx, p.duck.query, q.spelling("duckdb"))
	return ours, theirs, err
}
