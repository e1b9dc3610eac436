// Command bench times the gateway, over the wire, against DuckDB and ClickHouse on the same files and cores.
// It checks that their answers agree, and prints Markdown.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// bench is the settings of one run.
type bench struct {
	binary, data, flights, python, postgres, trino string
	chdb, cache                                    string
	scale, runs, threads                           int
	only                                           *regexp.Regexp
	otherWriter, analyze, quick, explain           bool
	cpuProfile, chart, results                     string
}

func main() {
	cache, _ := os.UserCacheDir() // a relative folder will do without one
	b := &bench{}
	flag.StringVar(&b.binary, "gateway", "../bin/pggateway", "the gateway's binary")
	flag.StringVar(&b.data, "data", filepath.Join(cache, "pggateway", "bench"), "where generated warehouses are kept")
	flag.StringVar(&b.flights, "flights", "../../shared/data/flights-3m.parquet", "flights-3m.parquet of vega-datasets")
	flag.StringVar(&b.python, "python", filepath.Join(cache, "pggateway", "tools", "bin", "python"), "a Python with PyIceberg")
	flag.StringVar(
		&b.chdb,
		"chdb",
		filepath.Join(cache, "pggateway", "chdb", "libchdb.so"),
		`ClickHouse's library, or "" to leave ClickHouse out`,
	)
	flag.StringVar(&b.cache, "cache", "both", "time the gateway with its data cache on, off or both")
	flag.StringVar(&b.postgres, "postgres", "", "the URL of a scratch PostgreSQL database, whose estimates are then shown too")
	flag.StringVar(&b.trino, "trino", "", "the URL of a Trino on this machine whose iceberg catalog may register tables; it is then timed too")
	flag.IntVar(&b.scale, "scale", 1, "the scale factor of tpch and retail")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each query, whose median counts")
	flag.IntVar(&b.threads, "threads", runtime.NumCPU(), "threads for each engine")
	flag.BoolVar(&b.otherWriter, "other-writer", false, "read TPC-H, flights and hits from files that the gateway did not write")
	flag.BoolVar(&b.analyze, "analyze", false, "use tables that have been analyzed")
	flag.BoolVar(&b.quick, "quick", false, "time only warm runs")
	flag.BoolVar(&b.explain, "explain", false, "print EXPLAIN ANALYZE of each query")
	flag.StringVar(&b.cpuProfile, "cpu-profile", "", "have the gateway write a CPU profile of the last table of queries to this file")
	flag.StringVar(&b.chart, "chart", "", "write an SVG chart of the suites' ratios to this file")
	flag.StringVar(&b.results, "results", "", "write the suites' tables of queries to this Markdown file")
	only := flag.String("query", "", "run only the queries whose names match this regular expression")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] [suite]...\nsuites: %s\n", strings.Join(suiteNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var errs [4]error
	b.only, errs[0] = regexp.Compile(*only)
	b.data, errs[1] = filepath.Abs(b.data)
	b.flights, errs[2] = filepath.Abs(b.flights)
	errs[3] = b.checkFlags()
	err := errors.Join(errs[:]...)
	if err == nil {
		err = b.run(ctx, flag.Args())
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) checkFlags() (err error) {
	if !slices.Contains([]string{"on", "off", "both"}, b.cache) {
		return errors.New("-cache must be on, off or both")
	}
	if b.chdb == "" {
		return nil
	}
	if _, err := os.Stat(b.chdb); err != nil {
		return fmt.Errorf(`%w: run "make chdb", or leave ClickHouse out with -chdb ""`, err)
	}
	b.chdb, err = filepath.Abs(b.chdb)
	return err
}

// experiments are the suites that are not a list of queries to compare.
var experiments = map[string]func(*bench, context.Context) error{
	"clients": (*bench).clients, "threads": (*bench).threadScaling, "files": (*bench).fileScaling, "estimates": (*bench).estimates,
	"reflections": (*bench).reflections, "rows": (*bench).rowScaling, "memory": (*bench).memoryLimit, "export": (*bench).export,
	"functions": (*bench).functions, "upserts": (*bench).upserts, "crowd": (*bench).crowd, "changes": (*bench).smallChanges,
	"objects": (*bench).objects, "merge": (*bench).merge, "dashboards": (*bench).dashboards, "joins": (*bench).joins,
}

func suiteNames() (names []string) {
	for _, s := range suites {
		names = append(names, s.name)
	}
	return append(names, slices.Sorted(maps.Keys(experiments))...)
}

func (b *bench) run(ctx context.Context, names []string) error {
	if len(names) == 0 {
		// These take a quarter of an hour to generate their data.
		names = slices.DeleteFunc(suiteNames(), func(name string) bool { return name == "rows" || name == "memory" || name == "files" })
	}
	var summaries []summary
	for _, name := range names {
		var err error
		if i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name }); i >= 0 {
			measure := suites[i].measure
			if measure == nil {
				measure = (*bench).compare
			}
			var result summary
			if result, err = measure(b, ctx, suites[i]); err == nil {
				summaries = append(summaries, result)
			}
		} else if experiment := experiments[name]; experiment != nil {
			err = experiment(b, ctx)
		} else {
			err = errors.New("there is no such suite")
		}
		if errors.Is(err, errNoFlights) {
			fmt.Printf("\n%s was skipped: %v\n", name, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(summaries) > 1 {
		fmt.Print(overview(summaries))
	}
	if b.results != "" {
		if err := os.WriteFile(b.results, []byte(resultsPage(summaries)), 0o666); err != nil {
			return err
		}
	}
	if b.chart != "" {
		return os.WriteFile(b.chart, []byte(chart(summaries)), 0o666)
	}
	return nil
}
