package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A statement works in one database: the connection's, or that of the relation which it creates or changes. Tx, Lookup
// and Relation reach no other, so no command can take a relation of one for its namesake in another. Only the relations
// that a query reads are found with Reach.

// In returns the same statement working in one of the server's databases. An empty name stands for its own.
// Its functions, such as current_database, still describe the first.
func (s *Context) In(database string) *Context {
	if database == "" || database == s.Server.Database {
		return s
	}
	other := *s
	s.Connection.Move(&other, database)
	return &other
}

// DatabaseOf returns the database that holds a relation, given its name in the statement or in a view.
func (s *Context) DatabaseOf(name catalog.Name, view *catalog.View) (string, error) {
	switch {
	case name.Database == catalog.SameDatabase:
		return s.Server.Database, nil
	case slices.Contains(s.Server.Databases, name.Database):
		return name.Database, nil
	case name.Database == "" && view != nil:
		return view.ViewName.In(s.Server.Database).Database, nil
	case name.Database == "" || name.Database == s.Database && view == nil:
		return s.Connected, nil
	}
	err := pgerr.New(pgerr.FeatureNotSupported, `%w: "%s.%s"`, catalog.ErrNoDatabase, name.Database, name)
	if len(s.Server.Databases) > 1 {
		err = err.WithHint(`This server's databases are "%s".`, strings.Join(s.Server.Databases, `", "`))
	}
	return "", err
}

// checkDatabase refuses a name that is not in the statement's database.
func (s *Context) checkDatabase(name catalog.Name, view *catalog.View) error {
	database, err := s.DatabaseOf(name, view)
	if err != nil || database == s.Server.Database {
		return err
	}
	return pgerr.Unsupported(`naming "%s.%s" here, in a statement that works in database "%s",`, database, name, s.Server.Database).
		WithDetail("Only a query can name a relation of another database.")
}

// Reach is Lookup for a relation that a query reads, which may be in any database.
func (s *Context) Reach(ctx context.Context, name catalog.Name, view *catalog.View) (catalog.Relation, error) {
	database, err := s.DatabaseOf(name, view)
	if err != nil {
		return nil, err
	}
	name.Database = database
	return s.In(database).Lookup(ctx, name, view)
}
