package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// eventFiles is 2 million events as files to load, and as the table "source". The CSV has no list or struct.
var eventFiles = &dataset{"loading", []string{"source"}, func(ctx context.Context, l *loader) error {
	folder := filesBeside(l.warehouse)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := l.duck.exec(ctx, source("data/events.sql")+source("data/event_files.sql", "{folder}", folder)); err != nil {
		return err
	}
	return l.writeTable(ctx, "append", "source", filepath.Join(folder, "events.parquet"))
}}

// filesBeside returns the folder of the files to load. It is outside the warehouse, in which no foreign table may read.
func filesBeside(warehouse string) string { return warehouse + "-files" }

const (
	csvColumns = `event_id bigint, user_id bigint, ts timestamptz, session_id text, event_type text, url text, referrer text,
		user_agent text, country text, status integer, duration_ms integer, amount numeric(12, 2), score float8, properties text`
	// digest is the query by which both engines' copies of the events are compared.
	digest = "SELECT count(*), sum(user_id), count(amount), max(amount::float8), count(referrer), sum(length(url)), max(session_id) FROM "
)

// loadCase is one way of making a table.
type loadCase struct {
	name string
	// ours makes the named table in the gateway.
	ours func(ctx context.Context, table string) error
	// theirs is the query whose rows DuckDB writes. partitioning is an option of its COPY, which then writes a folder.
	theirs, partitioning string
}

// load times the making of tables, against DuckDB writing the same rows as zstd Parquet. It writes to a scratch
// warehouse, to which the source table is attached.
func (b *bench) load(ctx context.Context, s suite) (summary, error) {
	result := summary{title: s.title}
	folder, err := b.warehouse(ctx, s.data)
	if err != nil {
		return result, err
	}
	scratch, err := os.MkdirTemp(b.data, "scratch")
	if err != nil {
		return result, err
	}
	defer removeScratch(scratch)
	csv := filepath.Join(filesBeside(folder), "events.csv")
	p := &pair{warehouse: scratch}
	defer p.close()
	if err := b.start(ctx, p, s.data, "", "--attach", folder, "--files", filesBeside(folder)); err != nil {
		return result, err
	}
	_, err = p.client.query(ctx, `SET pggateway.data_cache = off; CREATE SCHEMA copies;
		CREATE FOREIGN TABLE copies.csv () SERVER files OPTIONS (path `+literal(csv)+")")
	if err != nil {
		return result, err
	}
	t := startTable(s.title, "DuckDB, ms")
	for _, c := range b.loadCases(p, filesBeside(folder)) {
		if !b.only.MatchString(c.name) {
			continue
		}
		medians, err := b.timeLoad(ctx, p, c)
		if err != nil {
			return result, fmt.Errorf("%s: %w", c.name, err)
		}
		t.add(c.name, medians[0], medians[1], timeCells(medians[1])...)
	}
	const grouping = "SELECT country, count(*), sum(duration_ms) FROM %s GROUP BY 1 ORDER BY 1"
	q := query{"group-csv", fmt.Sprintf(grouping, "copies.csv"), map[string]string{"duckdb": fmt.Sprintf(grouping, literal(csv))}}
	if b.only.MatchString(q.name) {
		medians, _, err := b.timeQuery(ctx, q, p, nil)
		if err != nil {
			return result, fmt.Errorf("%s: %w", q.name, err)
		}
		t.add(q.name, medians[0], medians[1], timeCells(medians[1])...)
	}
	t.finish("Each table that the gateway made has the digest of DuckDB's.")
	result.uncached = t
	return result, nil
}

func (b *bench) loadCases(p *pair, folder string) []loadCase {
	importing := func(format string) loadCase {
		file := filepath.Join(folder, "events."+format)
		return loadCase{name: "import-" + format, theirs: "FROM " + literal(file), ours: func(ctx context.Context, table string) error {
			return command(ctx, b.binary, "import", "--warehouse", p.warehouse, "--table", table, file)
		}}
	}
	creating := func(layout string) func(context.Context, string) error {
		return func(ctx context.Context, table string) error {
			_, err := p.client.query(ctx, fmt.Sprintf("CREATE TABLE %s %s AS SELECT * FROM source", table, layout))
			return err
		}
	}
	csv := filepath.Join(folder, "events.csv")
	copying := func(ctx context.Context, table string) error {
		file, err := os.Open(csv)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it is only read
		if _, err := p.client.query(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", table, csvColumns)); err != nil {
			return err
		}
		_, err = p.client.CopyFrom(ctx, file, "COPY "+table+" FROM STDIN (FORMAT csv, HEADER)")
		return err
	}
	return []loadCase{
		importing("parquet"),
		importing("csv"),
		importing("jsonl"),
		{name: "copy-csv", ours: copying, theirs: "FROM " + literal(csv)},
		{name: "create-as", ours: creating(""), theirs: "FROM source"},
		{
			name:         "create-as-sorted",
			ours:         creating("WITH (partition_by = 'day(ts)', sort_by = 'user_id')"),
			theirs:       "SELECT *, ts::date AS day FROM source ORDER BY day, user_id",
			partitioning: ", PARTITION_BY (day)",
		},
	}
}

// timeLoad returns the median times of the gateway and DuckDB, with no run to warm up. Each run makes a new table,
// and the last two are compared.
func (b *bench) timeLoad(ctx context.Context, p *pair, c loadCase) ([]float64, error) {
	var table, target string
	run := 0
	ours := func(ctx context.Context, _ string) ([][]any, error) {
		run++
		table = fmt.Sprintf("copies.%s_%d", strings.ReplaceAll(c.name, "-", "_"), run)
		return nil, c.ours(ctx, table)
	}
	theirs := func(ctx context.Context, _ string) ([][]any, error) {
		target = filepath.Join(p.warehouse, "duckdb."+table)
		return nil, p.duck.exec(
			ctx,
			fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, COMPRESSION zstd%s)", c.theirs, literal(target), c.partitioning),
		)
	}
	medians, err := b.medians(ctx, "", ours, theirs)
	if err != nil {
		return nil, err
	}
	if c.partitioning != "" {
		target = filepath.Join(target, "*", "*.parquet")
	}
	ourDigest, err := p.client.query(ctx, digest+table)
	if err != nil {
		return nil, err
	}
	theirDigest, err := p.duck.query(ctx, digest+"read_parquet("+literal(target)+")")
	if err != nil {
		return nil, err
	}
	return medians, agree(ourDigest, theirDigest)
}
