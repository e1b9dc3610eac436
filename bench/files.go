package main

import (
	"context"
	"fmt"
)

var fileCounts = []int{1000, 1_000_000}

// manyFiles has a table for each of fileCounts. Each file is an hour of 100 rows. They take 8 GB of small files and folders.
var manyFiles = &dataset{"million", nil, func(ctx context.Context, l *loader) error {
	err := l.sql(ctx, "CREATE SCHEMA million")
	for _, files := range fileCounts {
		if err == nil {
			err = l.sql(ctx, fmt.Sprintf(`CREATE TABLE million.events%d WITH (partition_by = 'hour(at)') AS
				SELECT i AS id, timestamp '1910-01-01' + i * interval '36 seconds' AS at FROM generate_series(0, 100 * %[1]d - 1) AS i`, files))
		}
	}
	return err
}}

// fileScaling times queries that need one file, in a new process and then again.
func (b *bench) fileScaling(ctx context.Context) error {
	warehouse, err := b.warehouse(ctx, manyFiles)
	if err != nil {
		return err
	}
	fmt.Print("\n### Files\n\n| Query | Files | First run, ms | Later runs, ms |\n|---|--:|--:|--:|\n")
	for _, q := range []query{
		{name: "The latest 100 rows", sql: "SELECT * FROM events%d ORDER BY at DESC LIMIT 100"},
		{name: "EXPLAIN of one partition", sql: "EXPLAIN SELECT * FROM events%d WHERE at >= '1910-01-20 03:00' AND at < '1910-01-20 04:00'"},
	} {
		for _, files := range fileCounts {
			var firsts, laters []float64
			for range 3 * b.runs {
				first, later, err := b.firstAndLater(ctx, warehouse, fmt.Sprintf(q.sql, files))
				if err != nil {
					return err
				}
				firsts = append(firsts, first)
				laters = append(laters, later)
			}
			fmt.Printf("| %s | %d | %.1f | %.2f |\n", q.name, files, quantile(firsts, 0.5), quantile(laters, 0.5))
		}
	}
	return nil
}

func (b *bench) firstAndLater(ctx context.Context, warehouse, sql string) (first, later float64, _ error) {
	_, c, leave, err := b.visit(ctx, warehouse, manyFiles.schema, "", "--maintain-every", "0")
	if err != nil {
		return 0, 0, err
	}
	defer leave()
	if first, _, err = milliseconds(ctx, c.query, sql); err != nil {
		return 0, 0, err
	}
	medians, err := b.medians(ctx, sql, c.query)
	if err != nil {
		return 0, 0, err
	}
	return first, medians[0], nil
}
