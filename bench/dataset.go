package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed data queries *.py
var sources embed.FS

// source returns an embedded file with its placeholders filled, given as names and values.
func source(path string, placeholders ...string) string {
	text, err := sources.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return strings.NewReplacer(placeholders...).Replace(string(text))
}

// dataset is a schema of tables in a warehouse of its own.
type dataset struct {
	schema string
	tables []string
	build  func(ctx context.Context, l *loader) error
}

var (
	orders = &dataset{"sales", []string{"orders", "customers"}, func(ctx context.Context, l *loader) error {
		// Only the gateway partitions by a transform, and each import adds a manifest.
		l.otherWriter = false
		for month := range 24 {
			if err := l.duck.exec(ctx, source("data/orders.sql", "{first}", strconv.Itoa(30*month))); err != nil {
				return err
			}
			if err := l.loadView(ctx, "orders", "--partition-by", "day(order_timestamp)"); err != nil {
				return err
			}
		}
		return l.loadView(ctx, "customers")
	}}
	tpch   = scaled("tpch", "region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
	retail = scaled("retail", "days", "times", "items", "addresses", "profiles", "households", "customers", "outlets",
		"shop_sales", "mail_sales", "web_sales", "shop_returns", "mail_returns", "web_returns", "stock")
	hits = &dataset{"web", []string{"hits"}, func(ctx context.Context, l *loader) error {
		if err := l.duck.exec(ctx, source("data/hits.sql")); err != nil {
			return err
		}
		return l.loadView(ctx, "hits")
	}}
	flights = &dataset{"air", []string{"flights"}, func(ctx context.Context, l *loader) error { return l.loadFlights(ctx) }}
	// These two share a warehouse.
	events = &dataset{"app", []string{"events", "users"}, buildEventLog}
	nested = &dataset{"app", []string{"events", "documents"}, buildEventLog}

	errNoFlights = errors.New("give -flights the path of flights-3m.parquet")
)

func buildEventLog(ctx context.Context, l *loader) error {
	if err := l.duck.exec(ctx, source("data/events.sql")); err != nil {
		return err
	}
	return errors.Join(
		l.appendParts(ctx, "events", "events_of_days({part}, 1)", 30),
		l.appendParts(ctx, "users", "users", 1),
		l.appendParts(ctx, "documents", "documents_of_part({part})", 20),
	)
}

// scaled returns a dataset of the views that a file under data defines for each -scale.
func scaled(schema string, tables ...string) *dataset {
	return &dataset{schema, tables, func(ctx context.Context, l *loader) error {
		err := l.duck.exec(ctx, source("data/"+schema+".sql", "{scale}", strconv.Itoa(l.scale)))
		for _, table := range tables {
			if err == nil {
				err = l.loadView(ctx, table)
			}
		}
		return err
	}}
}

func (d *dataset) isScaled() bool { return d == tpch || d == retail }

func (d *dataset) tableFolder(warehouse, table string) string {
	return filepath.Join(warehouse, d.schema, table)
}

// loader fills one warehouse.
type loader struct {
	bench
	duck              *duckDB
	warehouse, schema string
}

// warehouse returns a dataset's folder, and generates it unless an earlier run has.
func (b *bench) warehouse(ctx context.Context, d *dataset) (string, error) {
	name := d.schema
	if d.isScaled() {
		name += strconv.Itoa(b.scale)
	}
	// These schemas have only one writer.
	if b.otherWriter && !slices.Contains([]string{"sales", "app", "loading"}, d.schema) {
		name += "-other"
	}
	if b.analyze {
		name += "-analyzed"
	}
	l := &loader{bench: *b, warehouse: filepath.Join(b.data, name), schema: d.schema}
	complete := filepath.Join(l.warehouse, "complete")
	if _, err := os.Stat(complete); err == nil {
		return l.warehouse, nil
	}
	fmt.Fprintln(os.Stderr, "generating", l.warehouse)
	if err := errors.Join(os.RemoveAll(l.warehouse), os.MkdirAll(l.warehouse, 0o777)); err != nil {
		return "", err
	}
	var err error
	if l.duck, err = openDuckDB(ctx, b.threads); err != nil {
		return "", err
	}
	defer l.duck.close()
	err = l.duck.exec(ctx, source("data/macros.sql")+"SET temp_directory = "+literal(filepath.Join(l.warehouse, "spill")))
	if err == nil {
		err = d.build(ctx, l)
	}
	if err == nil && b.analyze {
		err = l.sql(ctx, "ANALYZE")
	}
	if err != nil {
		return "", err
	}
	return l.warehouse, os.WriteFile(complete, nil, 0o666)
}

func command(ctx context.Context, program string, args ...string) error {
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (l *loader) sql(ctx context.Context, sql string) error {
	return command(ctx, l.binary, "query", "--warehouse", l.warehouse, sql)
}

// loadView makes a table of a DuckDB view, or appends to it.
func (l *loader) loadView(ctx context.Context, table string, flags ...string) error {
	file := filepath.Join(l.warehouse, table+".parquet")
	if err := l.duck.exec(ctx, fmt.Sprintf("COPY %s TO %s (FORMAT parquet, COMPRESSION snappy)", table, literal(file))); err != nil {
		return err
	}
	if err := l.load(ctx, table, file, flags...); err != nil || l.otherWriter {
		return err
	}
	return os.Remove(file)
}

func (l *loader) loadFlights(ctx context.Context, flags ...string) error {
	if _, err := os.Stat(l.flights); err != nil {
		return errNoFlights
	}
	return l.load(ctx, "flights", l.flights, flags...)
}

func (l *loader) load(ctx context.Context, table, file string, flags ...string) error {
	if l.otherWriter && flags == nil {
		return l.writeTable(ctx, "add", table, file)
	}
	return command(ctx, l.binary, append([]string{"import", "--warehouse", l.warehouse, "--table", l.schema + "." + table, file}, flags...)...)
}

// appendParts has PyIceberg write a table, with a file for each part. from is a DuckDB relation in which {part} counts from 0.
func (l *loader) appendParts(ctx context.Context, table, from string, parts int) error {
	folder, err := os.MkdirTemp(l.warehouse, "parts")
	if err != nil {
		return err
	}
	defer removeScratch(folder)
	files := make([]string, parts)
	for part := range files {
		files[part] = filepath.Join(folder, strconv.Itoa(part)+".parquet")
		relation := strings.ReplaceAll(from, "{part}", strconv.Itoa(part))
		if err := l.duck.exec(ctx, fmt.Sprintf("COPY (FROM %s) TO %s", relation, literal(files[part]))); err != nil {
			return err
		}
	}
	return l.writeTable(ctx, "append", table, files...)
}

// writeTable runs write_table.py, which describes the modes.
func (l *loader) writeTable(ctx context.Context, mode, table string, files ...string) error {
	return command(ctx, l.python, append([]string{"-c", source("write_table.py"), mode, l.warehouse, l.schema, table}, files...)...)
}

func removeScratch(folder string) {
	if err := os.RemoveAll(folder); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
