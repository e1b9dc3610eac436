package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	_ "github.com/trinodb/trino-go-client/trino" // registers the driver
)

// trino is a server that reads a dataset's Iceberg tables where they lie.
type trino struct{ db *sql.DB }

func openTrino(ctx context.Context, url, warehouse string, data *dataset) (*trino, error) {
	schema := "bench_" + strings.ReplaceAll(filepath.Base(warehouse), "-", "_")
	db, err := sql.Open("trino", url+"?catalog=iceberg&schema="+schema)
	if err != nil {
		return nil, err
	}
	t := &trino{db}
	_, err = t.query(ctx, "CREATE SCHEMA IF NOT EXISTS "+schema)
	for _, table := range data.tables {
		if _, absent := t.query(ctx, "DESCRIBE "+table); err == nil && absent != nil {
			err = t.register(ctx, schema, table, data.tableFolder(warehouse, table))
		}
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *trino) register(ctx context.Context, schema, table, folder string) error {
	_, err := t.query(
		ctx,
		fmt.Sprintf(
			"CALL iceberg.system.register_table(%s, %s, %s)",
			literal(schema),
			literal(table),
			literal("file://"+folder),
		),
	)
	return err
}

func (t *trino) close() { _ = t.db.Close() } // nothing is pending

func (t *trino) query(ctx context.Context, sql string) ([][]any, error) {
	return allRows(ctx, t.db, strings.TrimSuffix(sql, ";"))
}

// timeTrino returns a cell of the table. Trino's dialect lacks some of the queries' SQL, and it rounds
// averages and quotients otherwise, so only the number of rows must agree.
func (b *bench) timeTrino(ctx context.Context, t *trino, sql string, rows int) string {
	medians, answers, err := b.inTurns(ctx, sql, t.query)
	switch {
	case err != nil:
		return "fails"
	case len(answers[0]) != rows:
		return "other rows"
	}
	return fmt.Sprintf("%.0f", medians[0])
}
