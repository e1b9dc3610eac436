package metastore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	"github.com/mattn/go-sqlite3"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// SQL is a catalog in the two tables of Iceberg's JDBC catalog and PyIceberg's SqlCatalog. It speaks
// to them itself, where iceberg-go would commit one table at a time and parse its metadata on each look.
type SQL struct {
	identity
	db    *sql.DB
	name  string
	store storage.Store
	load  *sql.Stmt
	// warehouse and unchanged are nil unless the catalog is embedded in a warehouse.
	warehouse *warehouse
	unchanged *unchangedProperties
	// kind is the expression for a row's iceberg_type, which an older layout has no column for.
	kind string
}

const (
	typeColumn = "iceberg_type"
	// connections bounds the pool, and keeps it open between statements.
	connections = 8
	// recordsCatalog is the catalog_name of the properties that hold the gateway's own records. Other
	// engines read only the rows of their own catalog, and so see no namespace for these.
	recordsCatalog = catalog.OwnPrefix + "records"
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

// The statements on properties. Their parameters are the catalog, the namespace, the key and the value.
const (
	setProperty = `INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) VALUES ($1, $2, $3, $4)
		ON CONFLICT (catalog_name, namespace, property_key) DO UPDATE SET property_value = excluded.property_value`
	removeProperty   = "DELETE FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2 AND property_key = $3"
	selectProperties = "SELECT property_key, property_value FROM iceberg_namespace_properties WHERE catalog_name = $1 AND namespace = $2"
)

// OpenPostgres opens a catalog in PostgreSQL.
func OpenPostgres(ctx context.Context, uri string, names []string, store storage.Store) (*SQL, error) {
	s, err := openSQL(ctx, "pgx", uri, names, store)
	if err != nil {
		return nil, err
	}
	// A copy of the database, on this server or another, points to the same files and must not own them.
	place, err := s.query(ctx, "SELECT system_identifier::text || '/' || current_database() FROM pg_control_system()")
	var refusal interface{ SQLState() string }
	if errors.As(err, &refusal) {
		place, err = s.query(ctx, "SELECT current_database()") // Not every server shows its identifier.
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.identity = identity("postgres/" + place[0][0] + "/" + s.name)
	return s, nil
}

// openSQL opens the first of some catalogs that has a row in the database, or else the last.
func openSQL(ctx context.Context, driver, source string, names []string, store storage.Store) (*SQL, error) {
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, failure(err)
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s := &SQL{db: db, name: names[len(names)-1], store: store}
	// Two processes that create the catalog at once get in each other's way.
	const attempts, pause = 50, 20 * time.Millisecond
	attempt := func() (struct{}, error) {
		err := s.prepare(ctx)
		if !isContention(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err = backoff.Retry(ctx, attempt, backoff.WithBackOff(backoff.NewConstantBackOff(pause)), backoff.WithMaxTries(attempts))
	if err != nil {
		return nil, errors.Join(failure(err), db.Close())
	}
	for _, name := range names[:len(names)-1] {
		rows, err := s.query(ctx, `SELECT catalog_name FROM iceberg_tables WHERE catalog_name = $1
			UNION SELECT catalog_name FROM iceberg_namespace_properties WHERE catalog_name = $1`, name)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		if len(rows) > 0 {
			s.name = name
			break
		}
	}
	return s, nil
}

func isContention(err error) bool {
	var (
		lite  sqlite3.Error
		state interface{ SQLState() string }
	)
	if errors.As(err, &state) {
		return slices.Contains([]string{"23505", "42P07", "42710", "40001", "40P01"}, state.SQLState())
	}
	return errors.As(err, &lite) && (lite.Code == sqlite3.ErrBusy || lite.Code == sqlite3.ErrLocked)
}

func isDiskFull(err error) bool {
	var lite sqlite3.Error
	return errors.As(err, &lite) && (lite.Code == sqlite3.ErrFull || lite.SystemErrno == syscall.ENOSPC)
}

func isReadOnly(err error) bool {
	var lite sqlite3.Error
	return errors.As(err, &lite) && lite.Code == sqlite3.ErrReadonly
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
	s.load, err = s.db.PrepareContext(ctx,
		"SELECT metadata_location FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3")
	return err
}

// Close implements Metastore.
func (s *SQL) Close() (err error) {
	if s.unchanged != nil {
		err = s.unchanged.close()
	}
	return errors.Join(err, s.load.Close(), s.db.Close())
}

// readContext spares a read of an embedded catalog the goroutine with which the driver watches a
// context. That costs more than most of these queries.
func (s *SQL) readContext(ctx context.Context) context.Context {
	if s.warehouse != nil {
		return context.Background()
	}
	return ctx
}

// query returns rows of text, with "" for NULL.
func (s *SQL) query(ctx context.Context, statement string, args ...any) (result [][]string, err error) {
	rows, err := s.db.QueryContext(s.readContext(ctx), statement, args...)
	if err != nil {
		return nil, failure(err)
	}
	columns, err := rows.Columns()
	values := make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = value.String
		}
		result = append(result, row)
	}
	if err := errors.Join(err, rows.Err(), rows.Close()); err != nil {
		return nil, failure(err)
	}
	return result, nil
}

// queryProperties runs a query of keys and values. It returns nil if there is no row.
func (s *SQL) queryProperties(ctx context.Context, statement string, args ...any) (map[string]string, error) {
	rows, err := s.query(ctx, statement, args...)
	if len(rows) == 0 {
		return nil, err
	}
	properties := map[string]string{}
	for _, row := range rows {
		properties[row[0]] = row[1]
	}
	return properties, nil
}

// Schemas implements Reader.
func (s *SQL) Schemas(ctx context.Context) (schemas []string, err error) {
	rows, err := s.query(ctx, `SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1
		UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1`, s.name)
	for _, row := range rows {
		schemas = append(schemas, row[0])
	}
	return schemas, err
}

// existsProperty is the row that stands for a namespace with no other property.
const existsProperty = "exists"

// Properties implements Reader.
func (s *SQL) Properties(ctx context.Context, schema string) (map[string]string, error) {
	if s.unchanged == nil {
		return s.readProperties(ctx, schema)
	}
	return s.unchanged.of(schema, func() (map[string]string, error) { return s.readProperties(ctx, schema) })
}

func (s *SQL) readProperties(ctx context.Context, schema string) (map[string]string, error) {
	properties, err := s.queryProperties(ctx, selectProperties+`
		UNION ALL SELECT 'exists', '' WHERE EXISTS (SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2)`,
		s.name, schema)
	delete(properties, existsProperty)
	DeleteEmpty(properties)
	if location := properties["location"]; location != "" && s.warehouse != nil && s.warehouse.inOriginal(location) {
		delete(properties, "location") // A copy's new tables go in the copy.
	}
	return properties, err
}

// List implements Reader.
func (s *SQL) List(ctx context.Context, schema string) (list []catalog.Listing, err error) {
	rows, err := s.query(ctx, "SELECT table_name, "+s.kind+" FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2",
		s.name, schema)
	for _, row := range rows {
		list = append(list, catalog.Listing{Name: row[0], IsView: row[1] == "VIEW"})
	}
	return list, err
}

// pointer returns a relation's metadata file, or "".
func (s *SQL) pointer(ctx context.Context, name catalog.Name) (string, error) {
	var location sql.NullString
	err := s.load.QueryRowContext(s.readContext(ctx), s.name, name.Schema, name.Relation).Scan(&location)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return location.String, failure(err)
}

// State is what names mean at one moment.
type State struct {
	Pointers Pointers
	Views    map[catalog.Name]bool
}

// ReadState reads, in one statement, the pointers of at least some names, or of all for nil.
func (s *SQL) ReadState(ctx context.Context, names []catalog.Name) (*State, error) {
	const mostNamed = 64
	all := "SELECT table_namespace, table_name, metadata_location, " + s.kind + " FROM iceberg_tables WHERE catalog_name = $1"
	statement := all
	args := []any{s.name}
	if len(names) > 0 && len(names) <= mostNamed {
		var parts []string
		for _, name := range names {
			args = append(args, name.Schema, name.Relation)
			parts = append(parts, fmt.Sprintf("%s AND table_namespace = $%d AND table_name = $%d", all, len(args)-1, len(args)))
		}
		statement = strings.Join(parts, " UNION ALL ")
	}
	rows, err := s.query(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	state := &State{Pointers: make(Pointers, len(rows)), Views: map[catalog.Name]bool{}}
	for _, row := range rows {
		name := catalog.Name{Schema: row[0], Relation: row[1]}
		state.Pointers[name] = row[2]
		if row[3] == "VIEW" {
			state.Views[name] = true
		}
	}
	return state, nil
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
	return s.ReadEntry(ctx, location)
}

// ReadEntry implements Metastore.
func (s *SQL) ReadEntry(ctx context.Context, location string) (*Entry, error) {
	if s.warehouse != nil {
		return s.warehouse.readEntry(ctx, s.store, location)
	}
	return readEntry(ctx, s.store, location)
}

// Owns implements Metastore. In an embedded catalog the relation must lie in the warehouse, and there
// it needs no mark: other engines that share the catalog leave none, and neither did format 1.
func (s *SQL) Owns(entry *Entry) bool {
	if s.warehouse == nil {
		return s.identity.Owns(entry)
	}
	_, isMarked := entry.Properties()[OwnerProperty]
	return !entry.ReadOnly() && s.warehouse.contains(entry.Store.Resolve(entry.Folder())) && (!isMarked || s.identity.Owns(entry))
}

// NamesInFolder implements Metastore. It counts those of all the catalogs in the database.
func (s *SQL) NamesInFolder(ctx context.Context, entry *Entry) (int, error) {
	// Without its scheme, a folder is part of every spelling of a location in it.
	tail := func(folder string) string {
		folder = storage.Normalize(folder)
		if _, afterScheme, hasScheme := strings.Cut(folder, ":"); hasScheme && storage.IsRemote(folder) {
			folder = afterScheme
		}
		return folder + "/"
	}
	rows, err := s.query(ctx, `SELECT table_name FROM iceberg_tables
		WHERE replace(metadata_location, $1, '') <> metadata_location OR replace(metadata_location, $2, '') <> metadata_location`,
		tail(entry.Folder()), tail(entry.Store.Resolve(entry.Folder())))
	return len(rows), err
}

// Dropped implements Metastore.
func (s *SQL) Dropped(ctx context.Context) ([]Dropped, error) {
	records, err := s.queryProperties(ctx, selectProperties, recordsCatalog, s.name)
	return droppedIn(records), err
}

// Forget implements Metastore.
func (s *SQL) Forget(ctx context.Context, dropped Dropped) error {
	_, err := s.db.ExecContext(ctx, removeProperty, recordsCatalog, s.name, dropped.key)
	return failure(err)
}
