package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// upsertTable is a table that a streaming job has written. want is the count and the sum of v of its live rows.
type upsertTable struct {
	commits int
	want    string
}

// upserts reads tables of 100, 1,000 and 10,000 upsert commits. Each run starts a new gateway, since a warm one has
// cached which rows are deleted.
func (b *bench) upserts(ctx context.Context) error {
	// The keys of the largest table outgrow the processor's caches, so linear work may take more than ten times as long.
	const mostGrowth = 16
	folder, err := os.MkdirTemp("", "pggateway-upserts-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }() // The system clears its temporary folder in the end.
	fmt.Print("\n### Upserts\n\n| Commits | First read, ms | Times as long | Next read, ms | First Top-K, ms | Peak MB |\n")
	fmt.Print("|--:|--:|--:|--:|--:|--:|\n")
	var previous, worst float64
	for _, commits := range []int{100, 1000, 10_000} {
		table := filepath.Join(folder, "tables", "stream", fmt.Sprint("t", commits))
		want, err := exec.CommandContext(ctx, b.python, "-c", source("write_upserts.py"), table, strconv.Itoa(commits)).Output()
		if err != nil {
			return fmt.Errorf("writing %s: %w", table, err)
		}
		var runs [4][]float64
		for range b.runs {
			figures, err := b.readUpserts(ctx, folder, upsertTable{commits, strings.TrimSpace(string(want))})
			if err != nil {
				return err
			}
			for i, figure := range figures {
				runs[i] = append(runs[i], figure)
			}
		}
		middle := func(figure int) float64 { return slices.Sorted(slices.Values(runs[figure]))[b.runs/2] }
		growth := ""
		if previous > 0 {
			growth = fmt.Sprintf("%.1f", middle(0)/previous)
			worst = max(worst, middle(0)/previous)
		}
		previous = middle(0)
		fmt.Printf("| %d | %.0f | %s | %.0f | %.0f | %.0f |\n", commits, middle(0), growth, middle(1), middle(2), middle(3))
	}
	if worst > mostGrowth {
		return fmt.Errorf("ten times the commits took %.1f times as long to read, where %d is allowed", worst, mostGrowth)
	}
	return nil
}

// readUpserts returns the milliseconds of a first read, of the next and of a first Top-K query, and the peak megabytes.
func (b *bench) readUpserts(ctx context.Context, folder string, table upsertTable) (figures []float64, _ error) {
	type check struct{ sql, want string }
	whole := check{"SELECT count(*) || ' ' || sum(v) FROM t%d", table.want}
	newest := check{"SELECT v FROM t%d ORDER BY v DESC LIMIT 10", strconv.Itoa(table.commits)}
	peak := 0
	for _, checks := range [][]check{{whole, whole}, {newest}} {
		server, c, leave, err := b.visit(ctx, filepath.Join(folder, "warehouse"), "stream", "", "--attach", filepath.Join(folder, "tables"))
		if err != nil {
			return nil, err
		}
		defer leave()
		for _, q := range checks {
			elapsed, rows, err := milliseconds(ctx, c.query, fmt.Sprintf(q.sql, table.commits))
			if err != nil {
				return nil, err
			}
			if len(rows) == 0 || rows[0][0] != q.want {
				return nil, fmt.Errorf("%d commits gave %v, not %s", table.commits, rows, q.want)
			}
			figures = append(figures, elapsed)
		}
		peak = max(peak, server.peakMemory())
	}
	return append(figures, float64(peak)), nil
}
