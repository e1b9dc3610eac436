package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// clickHouse is ClickHouse's embedded build, chDB, reading a dataset's Iceberg tables where they lie. It has a process
// of its own, so that its memory is not counted as DuckDB's.
type clickHouse struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	// reopen starts another on the same tables.
	reopen func(context.Context) (*clickHouse, error)
}

// clickHouseSettings turn off the two caches that remember a query's work, and ask for standard SQL.
const clickHouseSettings = `use_query_cache = 0, use_query_condition_cache = 0,
	join_use_nulls = 1, group_by_use_nulls = 1, aggregate_functions_null_for_empty = 1, cast_keep_nullable = 1,
	union_default_mode = 'DISTINCT', intersect_default_mode = 'DISTINCT', except_default_mode = 'DISTINCT',
	joined_subquery_requires_alias = 0, session_timezone = 'UTC',
	output_format_json_quote_64bit_integers = 0, output_format_decimal_trailing_zeros = 1,
	max_execution_time = 30, max_memory_usage = 8000000000`

func (b *bench) openClickHouse(ctx context.Context, warehouse string, data *dataset) (*clickHouse, error) {
	process := exec.CommandContext(ctx, b.python, "-c", source("chdb_server.py"), b.chdb)
	process.Dir = warehouse // it reads no file outside its working folder
	process.Stderr = os.Stderr
	requests, requestsErr := process.StdinPipe()
	replies, repliesErr := process.StdoutPipe()
	if err := errors.Join(requestsErr, repliesErr, process.Start()); err != nil {
		return nil, err
	}
	reopen := func(ctx context.Context) (*clickHouse, error) { return b.openClickHouse(ctx, warehouse, data) }
	c := &clickHouse{process, requests, json.NewDecoder(replies), reopen}
	c.replies.UseNumber()
	if err := c.attach(warehouse, data, b.threads); err != nil {
		c.close()
		return nil, fmt.Errorf("ClickHouse: %w", err)
	}
	return c, nil
}

func (c *clickHouse) attach(warehouse string, data *dataset, threads int) error {
	if _, err := c.send(fmt.Sprintf("SET max_threads = %d, %s", threads, clickHouseSettings)); err != nil {
		return err
	}
	for _, table := range data.tables {
		folder := data.tableFolder(warehouse, table)
		if _, err := c.send(fmt.Sprintf("CREATE TABLE %s ENGINE = IcebergLocal(%s)", table, literal(folder))); err != nil {
			return err
		}
	}
	return nil
}

func (c *clickHouse) close() {
	// The process ends with its input, and stores nothing.
	_ = c.requests.Close()
	_ = c.process.Wait()
}

// refusal is an error that ClickHouse gave for one query. It can run the next.
type refusal string

func (r refusal) Error() string { return string(r) }

// query survives a crash. ClickHouse compiles an expression once it has seen it a few times, and some of that code
// crashes it. It is then started again with its compiler off.
func (c *clickHouse) query(ctx context.Context, sql string) ([][]any, error) {
	rows, err := c.send(sql)
	if !errors.Is(err, io.EOF) {
		return rows, err
	}
	fmt.Fprintln(os.Stderr, "ClickHouse crashed, and compiles no expressions for the rest of this table.")
	c.close()
	next, err := c.reopen(ctx)
	if err != nil {
		return nil, err
	}
	*c = *next
	if _, err := c.send("SET compile_expressions = 0, compile_aggregate_expressions = 0, compile_sort_description = 0"); err != nil {
		return nil, err
	}
	return c.send(sql)
}

func (c *clickHouse) send(sql string) ([][]any, error) {
	if err := json.NewEncoder(c.requests).Encode(sql); err != nil {
		return nil, err
	}
	var reply struct {
		Rows  [][]any
		Error refusal
	}
	if err := c.replies.Decode(&reply); err != nil {
		return nil, fmt.Errorf("ClickHouse has stopped: %w", err)
	}
	if reply.Error != "" {
		return nil, reply.Error
	}
	return reply.Rows, nil
}

// accepts runs a query once, and reports whether ClickHouse gives the gateway's answer. If not, it prints why.
func (c *clickHouse) accepts(ctx context.Context, q query, ours [][]any) (bool, error) {
	theirs, err := c.query(ctx, q.spelling("clickhouse"))
	if err != nil && !errors.As(err, new(refusal)) {
		return false, err
	}
	if err == nil {
		err = agreeWith("ClickHouse", sameAsClickHouse, ours, theirs)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s has no time for ClickHouse: %.300s\n", q.name, err)
	}
	return err == nil, nil
}
