package main

import (
	"context"
	"fmt"
	"slices"
)

// memoryLimit runs TPC-H at scale 10, and then a sort and a grouping of over 5 GB, in one gateway that
// may use 1 GB. DuckDB checks the answers.
func (b *bench) memoryLimit(ctx context.Context) error {
	large := *b
	large.scale = 10
	p, err := large.open(ctx, tpch, "")
	if err != nil {
		return err
	}
	defer p.close()
	server, c, leave, err := large.visit(ctx, p.warehouse, tpch.schema, "", "--memory-limit", "1GB")
	if err != nil {
		return err
	}
	defer leave()
	fmt.Print("\n### Under --memory-limit 1GB\n\n| Query | Seconds | Peak memory so far, MB |\n|---|--:|--:|\n")
	references := large.queries("spilling_references")
	for _, q := range append(large.queries("tpch"), large.queries("spilling")...) {
		elapsed, ours, err := milliseconds(ctx, c.query, q.sql)
		if i := slices.IndexFunc(references, func(r query) bool { return r.name == q.name }); i >= 0 {
			q = references[i]
		}
		var theirs [][]any
		if err == nil {
			theirs, err = p.duck.query(ctx, q.sql)
		}
		if err == nil {
			err = agree(ours, theirs)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		fmt.Printf("| %s | %.1f | %d |\n", q.name, elapsed/1000, server.peakMemory())
	}
	return nil
}
