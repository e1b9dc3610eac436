package metastore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	"github.com/mattn/go-sqlite3"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/storage"
)

// SQL is a catalog in the two tables of Iceberg's JDBC catalog and PyIceberg's SqlCatalog. It speaks
// to them itself, where iceberg-go would commit one table at a time and parse its metadata on each look.
type SQL struct {
	db    *sql.DB
	name  string
	store storage.Store
	load  *sql.Stmt
	// folder holds an embedded catalog.
	folder string
	// kind is the expression for a row's iceberg_type, which an older layout has no column for.
	kind string
}

const (
	typeColumn = "iceberg_type"
	// connections bounds the pool, and keeps it open between statements.
	connections = 8
)

var layout = []string{
	`CREATE TABLE IF NOT EXISTS iceberg_tables (
		catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
		PRIMARY KEY (catalog_name, table_namespace, table_name))`,
	`CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
		catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL,
		property_value VARCHAR(1000), PRIMARY KEY (catalog_name, namespace, property_key))`,
}

// OpenEmbedded opens the SQLite catalog of a local warehouse, creating both if need be.
func OpenEmbedded(ctx context.Context, folder, name string, store storage.Store) (*SQL, error) {
	if err := storage.MakeFolder(folder); err != nil {
		return nil, pgerr.New(pgerr.IOError, "could not create the warehouse: %w", err)
	}
	file := url.URL{Scheme: "file", Path: filepath.Join(folder, "catalog.db"),
		RawQuery: "_journal_mode=WAL&_synchronous=FULL&_busy_timeout=60000&_txlock=immediate"}
	s, err := openSQL(ctx, "sqlite3", file.String(), name, store)
	if err == nil {
		s.folder = folder
	}
	return s, err
}

// OpenPostgres opens a catalog in PostgreSQL.
func OpenPostgres(ctx context.Context, uri, name string, store storage.Store) (*SQL, error) {
	return openSQL(ctx, "pgx", uri, name, store)
}

func openSQL(ctx context.Context, driver, source, name string, store storage.Store) (*SQL, error) {
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, failure(err)
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s := &SQL{db: db, name: name, store: store}
	// Two processes that create the catalog at once get in each other's way.
	const attempts, pause = 50, 20 * time.Millisecond
	for attempt := 1; ; attempt++ {
		if err = s.prepare(ctx); err == nil {
			return s, nil
		}
		if attempt == attempts || !isContention(err) {
			return nil, errors.Join(failure(err), db.Close())
		}
		time.Sleep(pause)
	}
}

func isContention(err error) bool {
	var (
		lite  sqlite3.Error
		state interface{ SQLState() string }
	)
	if errors.As(err, &state) {
		return strings.Contains("23505 42P07 42710 40001 40P01", state.SQLState())
	}
	return errors.As(err, &lite) && (lite.Code == sqlite3.ErrBusy || lite.Code == sqlite3.ErrLocked)
}

func (s *SQL) prepare(ctx context.Context) (err error) {
	// A user who may only read has no right to CREATE TABLE, even IF NOT EXISTS.
	if _, err := s.db.ExecContext(ctx, "SELECT 1 FROM iceberg_tables, iceberg_namespace_properties WHERE 1 = 0"); err != nil {
		for _, statement := range layout {
			if _, err := s.db.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
	}
	s.kind = typeColumn
	if _, err := s.db.ExecContext(ctx, "SELECT iceberg_type FROM iceberg_tables WHERE 1 = 0"); isContention(err) {
		return err
	} else if err != nil {
		s.kind = "'TABLE'"
	}
	s.load, err = s.db.PrepareContext(ctx, "SELECT metadata_location FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3")
	return err
}

func failure(err error) error {
	var known *pgerr.Error
	if err == nil || errors.As(err, &known) || errors.Is(err, ErrConflict) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	code := pgerr.IOError
	if lite := (sqlite3.Error{}); errors.As(err, &lite) && (lite.Code == sqlite3.ErrFull || lite.SystemErrno == syscall.ENOSPC) {
		code = pgerr.DiskFull
	}
	return pgerr.New(code, "the catalog failed: %w", err)
}

// Close implements Metastore.
func (s *SQL) Close() error { return errors.Join(s.load.Close(), s.db.Close()) }

// pairs runs a query of two text columns.
func (s *SQL) pairs(ctx context.Context, query string, args ...any) (result [][2]string, err error) {
	rows, err := s.db.QueryContext(ctx, query, append([]any{s.name}, args...)...)
	if err != nil {
		return nil, failure(err)
	}
	for rows.Next() && err == nil {
		var a, b sql.NullString
		err = rows.Scan(&a, &b)
		result = append(result, [2]string{a.String, b.String})
	}
	return result, failure(errors.Join(err, rows.Err(), rows.Close()))
}

// Schemas implements Reader.
func (s *SQL) Schemas(ctx context.Context) (schemas []string, err error) {
	rows, err := s.pairs(ctx, `SELECT table_namespace, '' FROM iceberg_tables WHERE catalog_name = $1
		UNION SELECT namespace, '' FROM iceberg_namespace_properties WHERE catalog_name = $1`)
	for _, row := range rows {
		schemas = append(schemas, row[0])
	}
	return schemas, err
}

// existsProperty is the row that stands for a namespace with no other property.
const existsProperty = "exists"

// Properties implements Reader.
func (s *SQL) Properties(ctx context.Context, schema string) (map[string]string, error) {
	rows, err := s.pairs(ctx, `SELECT property_key, property_value FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2
		UNION ALL SELECT 'exists', '' WHERE EXISTS (SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2)`, schema)
	if len(rows) == 0 {
		return nil, err
	}
	properties := map[string]string{}
	for _, row := range rows {
		properties[row[0]] = row[1]
	}
	delete(properties, existsProperty)
	return properties, err
}

// List implements Reader.
func (s *SQL) List(ctx context.Context, schema string) (list []catalog.Listing, err error) {
	rows, err := s.pairs(ctx, "SELECT table_name, "+s.kind+" FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2", schema)
	for _, row := range rows {
		list = append(list, catalog.Listing{Name: row[0], IsView: row[1] == "VIEW"})
	}
	return list, err
}

// pointer returns a relation's metadata file, or "".
func (s *SQL) pointer(ctx context.Context, name catalog.Name) (string, error) {
	if s.folder != "" {
		// The driver starts a goroutine to watch a context, which costs more than this query.
		ctx = context.Background()
	}
	var location sql.NullString
	err := s.load.QueryRowContext(ctx, s.name, name.Schema, name.Relation).Scan(&location)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return location.String, failure(err)
}

// Load implements Reader.
func (s *SQL) Load(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	location, err := s.pointer(ctx, name)
	if location == "" {
		return nil, err
	}
	if known != nil && known.Location == location {
		return known, nil
	}
	return readEntry(ctx, s.storeFor(location), location)
}

// storeFor follows a warehouse that has been moved or copied with its catalog, so that a copy never
// reads or changes the original. location is that of a file in schema/table/metadata.
func (s *SQL) storeFor(location string) storage.Store {
	recorded, local := storage.LocalPath(location)
	if s.folder == "" || !local || storage.Within(recorded, s.folder) {
		return s.store
	}
	table := filepath.Dir(filepath.Dir(recorded))
	here := filepath.Join(s.folder, filepath.Base(filepath.Dir(table)), filepath.Base(table))
	if _, err := os.Stat(filepath.Join(here, "metadata", filepath.Base(recorded))); err != nil {
		return s.store
	}
	return s.store.Moved(table, here)
}

// Commit implements Metastore. Whatever the changes, they are atomic.
func (s *SQL) Commit(ctx context.Context, changes Changes) (err error) {
	var written []RelationChange
	defer func() {
		for _, change := range written {
			if err != nil && !pgerr.Is(err, pgerr.CompletionUnknown) {
				_ = change.New.Store.Remove(context.WithoutCancel(ctx), change.New.Location) // nothing refers to it
				change.New.Location = ""
			}
		}
	}()
	for _, change := range changes.Relations {
		if change.New != nil && change.New != change.Old {
			if err := s.writeMetadata(ctx, change); err != nil {
				return err
			}
			written, changes.Files = append(written, change), append(changes.Files, change.New.Store.Resolve(change.New.Location))
		}
	}
	if err := cmp.Or(storage.Sync(ctx, changes.Files), ctx.Err()); err != nil {
		return err
	}
	// From here a cancel could only leave the outcome in doubt.
	const patience = 90 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return failure(err)
	}
	if err := s.apply(ctx, tx, changes); err != nil {
		_ = tx.Rollback() // the server rolls back a connection that is lost
		if isContention(err) {
			return ErrConflict
		}
		return failure(err)
	}
	if err = tx.Commit(); err == nil {
		for _, change := range written {
			removeOldMetadata(ctx, change)
		}
		return nil
	}
	if len(written) > 0 {
		if location, _ := s.pointer(ctx, written[0].To); location == written[0].New.Location {
			return nil
		}
	}
	return unknownOutcome(err)
}

// removeOldMetadata removes the metadata files that a commit has pushed out of a table's log, if the table asks.
func removeOldMetadata(ctx context.Context, change RelationChange) {
	now := change.New.Table
	if now == nil || change.Old == nil || !now.Properties().GetBool("write.metadata.delete-after-commit.enabled", false) {
		return
	}
	kept := slices.Collect(now.PreviousFiles())
	for old := range change.Old.Table.PreviousFiles() {
		if !slices.Contains(kept, old) && storage.Within(old.MetadataFile, now.Location()) {
			_ = change.New.Store.Remove(ctx, old.MetadataFile) // VACUUM finds one that stays
		}
	}
}

func unknownOutcome(err error) error {
	return pgerr.New(pgerr.CompletionUnknown, "the catalog did not say whether the commit succeeded: %w", err).
		WithHint("Look at the table before running the statement again.")
}

func (s *SQL) writeMetadata(ctx context.Context, change RelationChange) error {
	var metadata interface{ Location() string } = change.New.Table
	if change.New.View != nil {
		if metadata = change.New.View; s.kind != typeColumn {
			return pgerr.Unsupported("a view in a SQL catalog without the column %s", typeColumn).
				WithHint("In the catalog's database, run ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5).")
		}
	}
	number := 0
	if change.Old != nil {
		number = max(versionOf(path.Base(change.Old.Location)), 0) + 1
	}
	marshal := func() ([]byte, error) { return json.Marshal(metadata) }
	// Going through json.Marshal would scan the whole text once more.
	if direct, ok := metadata.(json.Marshaler); ok {
		marshal = direct.MarshalJSON
	}
	data, err := marshal()
	if err != nil {
		return err
	}
	location := fmt.Sprintf("%s/metadata/%05d-%s.metadata.json", strings.TrimSuffix(metadata.Location(), "/"), number, uuid.NewString())
	if err := change.New.Store.WriteFile(ctx, location, data); err != nil {
		return err
	}
	change.New.Location = location
	return nil
}

// versionOf reads the number in v7.metadata.json or 00007-uuid.metadata.json, or returns -1.
func versionOf(file string) int {
	if !strings.HasSuffix(strings.TrimSuffix(file, ".gz"), ".metadata.json") {
		return -1
	}
	digits := strings.TrimPrefix(file, "v")
	if n, err := strconv.Atoi(digits[:strings.IndexAny(digits, ".-")]); err == nil {
		return n
	}
	return -1
}

func (s *SQL) apply(ctx context.Context, tx *sql.Tx, changes Changes) (err error) {
	// run does nothing after a failure. If the statement must change a row and does not, missing is the failure.
	run := func(missing error, statement string, args ...any) {
		if err != nil {
			return
		}
		var result sql.Result
		if result, err = tx.ExecContext(ctx, statement, append([]any{s.name}, args...)...); err == nil {
			if n, _ := result.RowsAffected(); n == 0 {
				err = missing
			}
		}
	}
	const setProperty = `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) VALUES ($1, $2, $3, $4)
		ON CONFLICT (catalog_name, namespace, property_key) DO UPDATE SET property_value = excluded.property_value`
	for _, change := range changes.Relations {
		if change.Old != nil && (change.New == nil || change.From != change.To) {
			run(ErrConflict, "DELETE FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3 AND metadata_location = $4",
				change.From.Schema, change.From.Relation, change.Old.Location)
		}
	}
	for _, schema := range changes.Schemas {
		if schema.Drop {
			run(nil, "DELETE FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2", schema.Name)
			if err == nil && !errors.Is(tx.QueryRowContext(ctx, "SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2",
				s.name, schema.Name).Scan(new(int)), sql.ErrNoRows) {
				return NotEmpty(schema.Name)
			}
		}
		if schema.Create {
			run(nil, setProperty, schema.Name, existsProperty, "true")
		}
		for key, value := range schema.Properties {
			if value == "" {
				run(nil, "DELETE FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2 AND property_key = $3", schema.Name, key)
			} else {
				run(nil, setProperty, schema.Name, key, value)
			}
		}
	}
	for _, change := range changes.Relations {
		switch {
		case change.New == nil:
		case change.Old != nil && change.From == change.To:
			run(ErrConflict, `UPDATE iceberg_tables SET catalog_name = $1, metadata_location = $2, previous_metadata_location = metadata_location
				WHERE catalog_name = $3 AND table_namespace = $4 AND table_name = $5 AND metadata_location = $6`,
				change.New.Location, s.name, change.To.Schema, change.To.Relation, change.Old.Location)
		default:
			// The schema outlives its last table, and a concurrent DROP SCHEMA waits for this row.
			run(nil, setProperty, change.To.Schema, existsProperty, "true")
			columns, kind := "", ""
			if s.kind == typeColumn {
				if columns, kind = ", "+typeColumn, ", 'TABLE'"; change.New.View != nil {
					kind = ", 'VIEW'"
				}
			}
			run(pgerr.New(pgerr.DuplicateTable, "relation %q already exists", change.To.Relation),
				"INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location"+columns+
					") VALUES ($1, $2, $3, $4"+kind+") ON CONFLICT DO NOTHING", change.To.Schema, change.To.Relation, change.New.Location)
		}
	}
	return err
}
