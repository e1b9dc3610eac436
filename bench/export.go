package main

import (
	"context"
	"fmt"
	"slices"
)

// byteCounter is a client that only counts what it receives.
type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// export times COPY TO STDOUT of the event log's columns in each binary format, to the last byte.
func (b *bench) export(ctx context.Context) error {
	warehouse, err := b.warehouse(ctx, events)
	if err != nil {
		return err
	}
	settings := ""
	if b.cache == "off" {
		settings = "&pggateway.data_cache=off"
	}
	_, c, leave, err := b.visit(ctx, warehouse, events.schema, settings, "--cpu-profile", b.cpuProfile)
	if err != nil {
		return err
	}
	defer leave()
	fmt.Print("\n### COPY TO STDOUT\n\n| Columns | Binary, ms | MB | Arrow, ms | MB | Parquet, ms | MB | Arrow ÷ binary |\n")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, q := range b.queries("export") {
		formats := []string{"binary", "arrow", "parquet"}
		sizes := make([]byteCounter, len(formats))
		var engines []engine
		for i, format := range formats {
			engines = append(engines, func(ctx context.Context, sql string) ([][]any, error) {
				sizes[i] = 0
				tag, err := c.CopyTo(ctx, &sizes[i], fmt.Sprintf("COPY (%s) TO STDOUT (FORMAT %s)", sql, format))
				return [][]any{{tag.RowsAffected()}}, err
			})
		}
		medians, counts, err := b.inTurns(ctx, q.sql, engines...)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		if slices.ContainsFunc(counts, func(count [][]any) bool { return count[0][0] != counts[0][0][0] }) {
			return fmt.Errorf("%s: the formats gave %v rows", q.name, counts)
		}
		fmt.Printf("| %s |", q.name)
		for i := range formats {
			fmt.Printf(" %.0f | %.0f |", medians[i], float64(sizes[i])/1e6)
		}
		fmt.Printf(" %.2f |\n", medians[1]/medians[0])
	}
	return nil
}
