package engine

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/server/signon"
	"github.com/pggateway/pggateway/stats"
)

// Viewer is a user who has logged in to look at one database, with no connection.
type Viewer struct {
	Name     string
	Proof    signon.Proof
	Database string
}

// Databases lists the server's, the default one first.
func (e *Engine) Databases() []string { return e.databases }

// look runs work with a viewer's rights, and leaves no statement in the history.
func (e *Engine) look(ctx context.Context, viewer Viewer, work func(context.Context, *reflection.Store) error) error {
	user, _ := e.gate.Rights(viewer.Name, viewer.Proof)
	login := Login{User: viewer.Name, Database: viewer.Database, Settings: map[string]string{"application_name": "profiles page"}}
	return e.transact(login, e.inEachDatabase(user))(ctx, work)
}

// RunAs runs statements in a connection of their own.
func (e *Engine) RunAs(ctx context.Context, viewer Viewer, sql string) error {
	s, err := e.Connect(Login{User: viewer.Name, Proof: viewer.Proof, Database: viewer.Database})
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = s.Collect(ctx, sql)
	return err
}

// Stop cancels the statement that has an id, if it is at work and the viewer oversees it. Its connection's next one is left alone.
func (e *Engine) Stop(viewer Viewer, id int64) {
	user, _ := e.gate.Rights(viewer.Name, viewer.Proof)
	for _, s := range e.allSessions() {
		s.mu.Lock()
		if s.activity.queryID == id && s.cancel != nil && (user.Admin || s.login.User == viewer.Name) {
			s.cancel(errCanceled)
		}
		s.mu.Unlock()
	}
}

// Reflections returns the rows of pggateway.reflections.
func (e *Engine) Reflections(ctx context.Context, viewer Viewer) (rows []pgcatalog.Row, _ error) {
	err := e.look(ctx, viewer, func(ctx context.Context, store *reflection.Store) (err error) {
		rows, err = store.Rows(ctx)
		return err
	})
	return rows, err
}

// TableHealth says how well a table is laid out.
type TableHealth struct {
	Name catalog.Name
	// Problem is why it cannot be read. Nothing else is then known.
	Problem string
	Info    *catalog.TableInfo
	// DeleteFiles hold so many Deletes.
	DeleteFiles, Deletes int64
	// Overlap is that of the files' ranges of Key, as stats.Overlap gives it.
	Key     string
	Overlap float64
}

// Tables describes up to count of those whose names match, after the first few. total counts all those.
func (e *Engine) Tables(
	ctx context.Context,
	viewer Viewer,
	matches func(name string) bool,
	skip, count int,
) (tables []TableHealth, total int, _ error) {
	err := e.look(ctx, viewer, func(ctx context.Context, store *reflection.Store) error {
		names, err := tableNames(ctx, store.Tx, matches)
		if err != nil {
			return err
		}
		if names, err = readable(ctx, store, names); err != nil {
			return err
		}
		total = len(names)
		names = names[min(skip, total):min(skip+count, total)]
		store.Preload(ctx, names)
		tables = nil
		for _, name := range names {
			health := TableHealth{Name: name}
			if err := health.examine(ctx, store.Tx); err != nil {
				health = TableHealth{Name: name, Problem: pgerr.From(err).Message}
			}
			tables = append(tables, health)
		}
		return nil
	})
	return tables, total, err
}

func tableNames(ctx context.Context, tx catalog.Transaction, matches func(name string) bool) (names []catalog.Name, _ error) {
	schemas, err := tx.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		relations, err := tx.Relations(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, relation := range relations {
			name := catalog.Name{Schema: schema, Relation: relation.Name}
			if !relation.IsView && matches(name.String()) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// readable keeps the tables that the viewer may read whole.
func readable(ctx context.Context, store *reflection.Store, names []catalog.Name) ([]catalog.Name, error) {
	own := store.Rights.Own()
	names = slices.DeleteFunc(names, func(name catalog.Name) bool {
		if own.ReadsAllOf(name.Schema) {
			return false
		}
		table, _ := store.Tx.Lookup(catalog.Describing(ctx), name) // One that cannot be loaded shows no grant.
		return table == nil || !own.HasAny(acl.OfRelation(table), acl.Select)
	})
	return names, store.Rights.Failure()
}

func (h *TableHealth) examine(ctx context.Context, tx catalog.Transaction) error {
	relation, err := tx.Lookup(ctx, h.Name)
	table, isStored := relation.(catalog.Stored)
	if !isStored {
		return cmp.Or[error](err, pgerr.New(pgerr.UndefinedTable, "it is no longer an Iceberg table"))
	}
	h.Info = table.Info()
	total := func(key string) int64 {
		n, _ := strconv.ParseInt(h.Info.Summary[key], 10, 64) // A total that is not recorded shows as none.
		return n
	}
	h.DeleteFiles = total("total-delete-files")
	h.Deletes = total("total-position-deletes") + total("total-equality-deletes")
	// Queries most likely prune by the column that orders it, or else by one that partitions it, or else by a time.
	isTime := func(column catalog.Column) bool {
		return !column.Hidden && column.Type.IsDateOrTimestamp()
	}
	for _, isKey := range []func(catalog.Column) bool{h.Info.IsSortedBy, h.Info.IsPartitionedBy, isTime} {
		if index := slices.IndexFunc(table.Columns(), isKey); index >= 0 {
			h.Key = table.Columns()[index].Name
			h.Overlap, err = stats.Overlap(ctx, table, index)
			break
		}
	}
	return err
}
