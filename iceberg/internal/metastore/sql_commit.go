package metastore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Commit implements Metastore. Whatever the changes, they are atomic.
func (s *SQL) Commit(ctx context.Context, changes Changes) error {
	written, err := s.writeFiles(ctx, changes)
	if err == nil {
		err = s.swapPointers(ctx, changes, written)
	}
	for _, change := range written {
		if err == nil {
			change.New.Loaded = time.Now()
		} else if !pgerr.Is(err, pgerr.CompletionUnknown) {
			change.New.Store.Discard(ctx, []string{change.New.Location})
			change.New.Location = ""
		}
	}
	return err
}

// writeFiles writes the new metadata, and makes all new files durable. Even on failure it returns the
// changes that were given a metadata file.
func (s *SQL) writeFiles(ctx context.Context, changes Changes) (written []RelationChange, _ error) {
	files := slices.Clip(changes.Files)
	for _, change := range changes.Relations {
		if change.New == nil || change.New == change.Old {
			continue
		}
		if change.New.View != nil && s.kind != typeColumn {
			return written, pgerr.Unsupported("a view in a SQL catalog without the column %s", typeColumn).
				WithHint("In the catalog's database, run ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5).")
		}
		if err := writeMetadata(ctx, change); err != nil {
			return written, err
		}
		written = append(written, change)
		files = append(files, change.New.Store.Resolve(change.New.Location))
	}
	return written, cmp.Or(storage.Sync(ctx, files), ctx.Err())
}

// swapPointers makes the changes in one transaction of the catalog's database.
func (s *SQL) swapPointers(ctx context.Context, changes Changes, written []RelationChange) error {
	// A cancel stops the statements at once. It stops the COMMIT only after a grace, as that leaves the outcome in doubt.
	const patience = 90 * time.Second
	graced, endGrace := withGrace(ctx)
	defer endGrace()
	steady, cancel := context.WithTimeout(graced, patience)
	defer cancel()
	// SQLite waits for another process's lock without watching the context. A transaction that begins late ends with steady.
	tx, err := scheduler.Abandonable(ctx, func() (*sql.Tx, error) { return s.db.BeginTx(steady, nil) })
	if err != nil {
		return failure(err)
	}
	swap := &pointerSwap{catalog: s, tx: tx}
	if err := cmp.Or(swap.apply(s.readContext(ctx), changes), ctx.Err()); err != nil {
		_ = tx.Rollback() // The server rolls back a connection that is lost.
		if isContention(err) {
			return ErrConflict
		}
		return failure(err)
	}
	err = tx.Commit()
	switch {
	case err == nil:
		return nil
	case isContention(err):
		return ErrConflict
	case isDiskFull(err):
		return failure(err) // SQLite could not write its log, and so has rolled back.
	case len(written) > 0 && s.hasLanded(ctx, written[0]):
		return nil
	}
	return unknownOutcome(err)
}

// hasLanded reports whether the catalog is seen to have, or to have had, a change's new metadata file.
func (s *SQL) hasLanded(ctx context.Context, change RelationChange) bool {
	graced, endGrace := withGrace(ctx)
	defer endGrace()
	now, _ := ask(graced, func(ctx context.Context) (*Entry, error) { return s.Load(ctx, change.To, nil) }) // A failure shows nothing.
	if now == nil {
		return false
	}
	if now.Table != nil {
		for earlier := range now.Table.PreviousFiles() {
			if earlier.MetadataFile == change.New.Location {
				return true
			}
		}
	}
	return now.Location == change.New.Location
}

// OldMetadata returns the metadata files that a commit has pushed out of a table's log, if the table asks for their removal.
func (s *SQL) OldMetadata(change RelationChange) (locations []string) {
	if change.Old == nil || change.New == nil || change.New.Table == nil {
		return nil
	}
	now := change.New.Table
	if !now.Properties().GetBool(table.MetadataDeleteAfterCommitEnabledKey, false) || !s.Owns(change.New) {
		return nil
	}
	kept := slices.Collect(now.PreviousFiles())
	for old := range change.Old.Table.PreviousFiles() {
		if !slices.Contains(kept, old) && storage.Within(old.MetadataFile, now.Location()) {
			locations = append(locations, old.MetadataFile)
		}
	}
	return locations
}

// pointerSwap writes the rows of one commit.
type pointerSwap struct {
	catalog *SQL
	tx      *sql.Tx
}

// atPointer picks a name's row, provided that it still has a metadata file.
const atPointer = " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3 AND metadata_location = $4"

// apply frees names before it drops schemas, and creates schemas before it gives out names.
func (p *pointerSwap) apply(ctx context.Context, changes Changes) error {
	for name, location := range changes.Unchanged {
		// Writing the row keeps others from changing it until this commit is over.
		if err := p.atPointer(ctx, "UPDATE iceberg_tables SET metadata_location = metadata_location", name, location); err != nil {
			return err
		}
	}
	for _, change := range changes.Relations {
		if err := p.freeName(ctx, change); err != nil {
			return err
		}
	}
	for _, schema := range changes.Schemas {
		if err := p.changeSchema(ctx, schema); err != nil {
			return err
		}
	}
	for _, change := range changes.Relations {
		if err := p.point(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (p *pointerSwap) run(ctx context.Context, statement string, args ...any) error {
	_, err := p.tx.ExecContext(ctx, statement, args...)
	return err
}

// changeRow runs a statement that must change a row. If it changes none, missing is the failure.
func (p *pointerSwap) changeRow(ctx context.Context, missing error, statement string, args ...any) error {
	result, err := p.tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return missing
	}
	return err
}

func (p *pointerSwap) atPointer(ctx context.Context, statement string, name catalog.Name, location string) error {
	return p.changeRow(ctx, ErrConflict, statement+atPointer, p.catalog.name, name.Schema, name.Relation, location)
}

// freeName removes the old name of a relation that is dropped or renamed.
func (p *pointerSwap) freeName(ctx context.Context, change RelationChange) error {
	if change.Old == nil || change.New != nil && change.From == change.To {
		return nil
	}
	if err := p.atPointer(ctx, "DELETE FROM iceberg_tables", change.From, change.Old.Location); err != nil || !change.Purge {
		return err
	}
	const longestValue = 1000
	key, record := recordOfDrop(change)
	if len(record) > longestValue {
		return nil // The column cannot hold it. The files stay, which costs only space.
	}
	return p.run(ctx, setProperty, recordsCatalog, p.catalog.name, key, record)
}

func (p *pointerSwap) changeSchema(ctx context.Context, schema SchemaChange) error {
	if schema.Drop {
		if err := p.dropSchema(ctx, schema.Name); err != nil {
			return err
		}
	}
	if schema.Create {
		if err := p.run(ctx, setProperty, p.catalog.name, schema.Name, existsProperty, "true"); err != nil {
			return err
		}
	}
	for key, value := range schema.Properties {
		var err error
		if value == "" {
			err = p.run(ctx, removeProperty, p.catalog.name, schema.Name, key)
		} else {
			err = p.run(ctx, setProperty, p.catalog.name, schema.Name, key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pointerSwap) dropSchema(ctx context.Context, schema string) error {
	err := p.run(ctx, "DELETE FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2", p.catalog.name, schema)
	if err != nil {
		return err
	}
	err = p.tx.QueryRowContext(ctx, "SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2", p.catalog.name, schema).
		Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return pgerr.New(pgerr.SerializationFailure, "could not drop schema %s, as a relation was created in it meanwhile", schema)
}

// point gives a name its new metadata file.
func (p *pointerSwap) point(ctx context.Context, change RelationChange) error {
	to := change.To
	if change.New == nil {
		return nil
	}
	if change.Old != nil && change.From == to {
		// SQLite numbers parameters in the order in which they first appear.
		return p.changeRow(ctx, ErrConflict, `UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = metadata_location
			WHERE catalog_name = $2 AND table_namespace = $3 AND table_name = $4 AND metadata_location = $5`,
			change.New.Location, p.catalog.name, to.Schema, to.Relation, change.Old.Location)
	}
	// The schema outlives its last table, and a concurrent DROP SCHEMA waits for this row.
	if err := p.run(ctx, setProperty, p.catalog.name, to.Schema, existsProperty, "true"); err != nil {
		return err
	}
	columns := "catalog_name, table_namespace, table_name, metadata_location"
	values := "$1, $2, $3, $4"
	if p.catalog.kind == typeColumn {
		columns += ", " + typeColumn
		if change.New.View != nil {
			values += ", 'VIEW'"
		} else {
			values += ", 'TABLE'"
		}
	}
	return p.changeRow(ctx, errExists(to), "INSERT INTO iceberg_tables ("+columns+") VALUES ("+values+") ON CONFLICT DO NOTHING",
		p.catalog.name, to.Schema, to.Relation, change.New.Location)
}
