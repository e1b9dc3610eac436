package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/tuning"
)

// addDatabases makes a database of each catalog.
func (e *Engine) addDatabases() {
	e.catalogs = append([]catalog.Catalog{e.config.Catalog}, e.config.Added...)
	for _, c := range e.catalogs {
		e.databases = append(e.databases, c.Name())
	}
	e.servers = map[string]*statement.Server{}
	e.reflections = reflection.Registries{}
	for _, c := range e.catalogs {
		e.servers[c.Name()] = &statement.Server{
			Database:  c.Name(),
			Databases: e.databases,
			IsRemote:  slices.ContainsFunc(e.catalogs, catalog.Catalog.IsRemote),
			Memory:    e.config.Memory,
			TempDir:   e.config.TempDir,
			Log:       e.config.Log,
			Inspect:   e.config.Inspect,
		}
		e.reflections[c.Name()] = &reflection.Registry{InOwnSchemas: c.HasOwnRights()}
		e.tuners[c.Name()] = &tuning.Tuner{Catalog: c, Registries: e.reflections, Workload: e.workload, Log: e.config.Log}
	}
	e.servers[e.databases[0]].Trino = e.config.Trino
}

// databaseFor returns the database that a client asks for. The names that clients default to reach the default one.
func (e *Engine) databaseFor(login Login) (string, error) {
	switch {
	case slices.Contains(e.databases, login.Database):
		return login.Database, nil
	case login.Database == "" || login.Database == "postgres" || login.Database == login.User:
		return e.databases[0], nil
	}
	missing := pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, login.Database)
	if len(e.databases) == 1 {
		return "", missing.WithHint(`This server's database is "%s".`, e.databases[0])
	}
	return "", missing.WithHint(`This server's databases are "%s".`, strings.Join(e.databases, `", "`))
}

// atTarget returns a statement working in the database of the relation that it creates or changes. node may be nil.
func (s *Session) atTarget(x *execution, node *pg.Node) *execution {
	if node.GetConstraintsSetStmt() != nil {
		return s.atChanges(x)
	}
	if command.ChangesRoles(node) {
		return s.in(x, s.engine.databases[0])
	}
	// A database that does not exist is reported when the statement looks the name up.
	database, _ := x.DatabaseOf(catalog.Name{Database: syntax.TargetDatabase(node)}, nil)
	return s.in(x, database)
}

// atChanges returns a statement working in the database that the transaction has changed, if there is one.
func (s *Session) atChanges(x *execution) *execution { return s.in(x, s.catalogs.Changed()) }

func (s *Session) in(x *execution, database string) *execution {
	if moved := x.In(database); moved != x.Context {
		return s.equip(moved)
	}
	return x
}

// Move implements statement.Connection.
func (c *connection) Move(moved *statement.Context, database string) {
	moved.Server = c.engine.servers[database]
	moved.System = c.tx.Over(c.catalogs.In(database))
	before := moved.Rights
	moved.Rights = (*Session)(c).newRights(moved)
	moved.Rights.ReadOnly = before.ReadOnly
	moved.Rights.Command = before.Command
	(*Session)(c).equip(moved)
}

// lockIfSecond keeps a statement from changing its database if the transaction has changed another.
func (s *Session) lockIfSecond(x *execution) {
	x.Rights.Locked = nil
	if changed := s.catalogs.Changed(); changed != "" && changed != x.Server.Database {
		x.Rights.Locked = catalog.ErrTwoDatabases(changed, x.Server.Database)
	}
}
