package main

import (
	"fmt"
	"slices"
	"strings"
)

// table is a Markdown table with a line for each query. It prints each line as it gets it.
type table struct {
	text  strings.Builder
	names []string
	// ratios are the gateway's times divided by the faster peer's.
	ratios []float64
}

// startTable begins a table. The given columns follow the gateway's time and its ratio.
func startTable(title string, columns ...string) *table {
	t := &table{}
	t.printf("\n### %s\n\n| Query | Gateway, ms | Ratio | %s |\n", title, strings.Join(columns, " | "))
	t.printf("|---|%s\n", strings.Repeat("--:|", 2+len(columns)))
	return t
}

func (t *table) printf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	t.text.WriteString(line)
	fmt.Print(line)
}

func (t *table) add(name string, ours, fasterPeer float64, cells ...string) {
	t.names = append(t.names, name)
	t.ratios = append(t.ratios, ours/fasterPeer)
	t.printf("| %s | %.2f | %.3g | %s |\n", name, ours, ours/fasterPeer, strings.Join(cells, " | "))
}

func timeCells(times ...float64) (cells []string) {
	for _, elapsed := range times {
		cells = append(cells, fmt.Sprintf("%.1f", elapsed))
	}
	return cells
}

func (t *table) finish(note string) {
	if len(t.ratios) > 0 {
		t.printf("\nThe geometric mean is %s, and the worst ratio is %s. %s\n", t.mean(), t.worst(), note)
	}
}

// measured reports whether a table, which may be nil, has any query.
func (t *table) measured() bool { return t != nil && len(t.ratios) > 0 }

func (t *table) mean() string {
	if !t.measured() {
		return ""
	}
	return fmt.Sprintf("%.3g", geometricMean(t.ratios))
}

func (t *table) worst() string {
	if !t.measured() {
		return ""
	}
	worst := slices.Max(t.ratios)
	return fmt.Sprintf("%.3g (%s)", worst, t.names[slices.Index(t.ratios, worst)])
}

// summary is a suite's tables with the data cache off and on. One that was not measured is nil.
type summary struct {
	title            string
	uncached, cached *table
}

// overview is a Markdown table with a line for each suite.
func overview(summaries []summary) string {
	text := "\n| Suite | Cache off | Cache on | Worst, cache off | Worst, cache on |\n|---|--:|--:|---|---|\n"
	for _, s := range summaries {
		text += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", s.title, s.uncached.mean(), s.cached.mean(), s.uncached.worst(), s.cached.worst())
	}
	return text
}

const resultsHeading = "# Each query\n\nThe benchmark writes this file when it is given `-results`.\n" +
	"[Performance](../docs/performance.md) has the machine and the method.\n"

func resultsPage(summaries []summary) string {
	page := resultsHeading + overview(summaries)
	for _, s := range summaries {
		for _, t := range []*table{s.uncached, s.cached} {
			if t.measured() {
				page += t.text.String()
			}
		}
	}
	return page
}
