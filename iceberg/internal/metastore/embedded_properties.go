package metastore

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// unchangedProperties keeps the schemas' properties for as long as nothing is committed to an embedded catalog.
// Most statements need some, and they hold every role and Reflection.
type unchangedProperties struct {
	mu sync.Mutex
	// SQLite's data_version changes with the commits of all other connections. So it has one to itself.
	watcher     *sql.Conn
	readVersion *sql.Stmt
	version     int64
	bySchema    map[string]map[string]string
}

func watchProperties(ctx context.Context, db *sql.DB) (*unchangedProperties, error) {
	watcher, err := db.Conn(ctx)
	if err != nil {
		return nil, failure(err)
	}
	readVersion, err := watcher.PrepareContext(ctx, "PRAGMA data_version")
	if err != nil {
		return nil, errors.Join(failure(err), watcher.Close())
	}
	return &unchangedProperties{watcher: watcher, readVersion: readVersion, bySchema: map[string]map[string]string{}}, nil
}

func (u *unchangedProperties) close() error {
	return errors.Join(u.readVersion.Close(), u.watcher.Close())
}

// of returns a schema's properties, and calls read if they may have changed.
func (u *unchangedProperties) of(schema string, read func() (map[string]string, error)) (map[string]string, error) {
	properties, version, err := u.kept(schema)
	if properties != nil || err != nil {
		return properties, err
	}
	properties, err = read()
	u.mu.Lock()
	defer u.mu.Unlock()
	if properties != nil && version == u.version {
		u.bySchema[schema] = properties
	}
	return properties, err
}

func (u *unchangedProperties) kept(schema string) (_ map[string]string, version int64, _ error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if err := u.readVersion.QueryRowContext(context.Background()).Scan(&version); err != nil {
		return nil, 0, failure(err)
	}
	if version != u.version {
		u.version = version
		clear(u.bySchema)
	}
	return u.bySchema[schema], version, nil
}
