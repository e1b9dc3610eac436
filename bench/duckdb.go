package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // registers the driver
)

// duckDB is a database in this process, with all its caches on.
type duckDB struct{ db *sql.DB }

func openDuckDB(ctx context.Context, threads int) (*duckDB, error) {
	db, err := sql.Open("duckdb", fmt.Sprintf("?threads=%d&autoinstall_known_extensions=false", threads))
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(clientCount)
	d := &duckDB{db}
	return d, d.exec(
		ctx,
		"SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_external_file_cache = true; SET GLOBAL TimeZone = 'UTC'",
	)
}

func (d *duckDB) close() { _ = d.db.Close() } // it stores nothing

func (d *duckDB) exec(ctx context.Context, sql string) error {
	_, err := d.db.ExecContext(ctx, sql)
	return err
}

// attach gives DuckDB a view of the files that each of a dataset's tables has. choice ends the query that lists them.
func (d *duckDB) attach(ctx context.Context, c client, data *dataset, choice string) error {
	for _, table := range data.tables {
		rows, err := c.query(ctx, fmt.Sprintf("SELECT file_path FROM %s.%s$files %s", data.schema, table, choice))
		if err != nil {
			return err
		}
		paths := make([]string, len(rows))
		for i, row := range rows {
			paths[i] = literal(strings.TrimPrefix(row[0].(string), "file://"))
		}
		err = d.exec(ctx, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet([%s], hive_partitioning = false)", table, strings.Join(paths, ", ")))
		if err != nil {
			return err
		}
	}
	return nil
}

// loadIntoMemory replaces the views that attach made with tables of DuckDB's own.
func (d *duckDB) loadIntoMemory(ctx context.Context, data *dataset) error {
	for _, table := range data.tables {
		err := d.exec(ctx, fmt.Sprintf("CREATE TABLE loaded AS FROM %s; DROP VIEW %[1]s; ALTER TABLE loaded RENAME TO %[1]s", table))
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *duckDB) query(ctx context.Context, sql string) ([][]any, error) {
	return allRows(ctx, d.db, sql)
}

func allRows(ctx context.Context, db *sql.DB, query string) (result [][]any, err error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	columns, err := rows.Columns()
	for targets := make([]any, len(columns)); err == nil && rows.Next(); {
		row := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		err = rows.Scan(targets...)
		result = append(result, row)
	}
	return result, errors.Join(err, rows.Err(), rows.Close())
}
