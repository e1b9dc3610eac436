package engine

import (
	"cmp"
	"context"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/server/signon"
	"slices"
	"time"
)

// rightsByDatabase has one user's rights in each.
type rightsByDatabase map[string]access.User

// Gate returns what checks the engine's logins.
func (e *Engine) Gate() *signon.Gate { return e.gate }

func (e *Engine) inEachDatabase(user access.User) rightsByDatabase {
	rights := rightsByDatabase{}
	for _, database := range e.databases {
		rights[database] = user.In(database, e.databases)
	}
	return rights
}

// userIn returns the rights of a user name in a database, and whether it may connect.
func (e *Engine) userIn(database, name string) (access.User, bool) {
	user, known := e.gate.User(name)
	return user.In(database, e.databases), known
}

// ReplaceUsers changes who may connect. Open sessions have their new rights from their next statement, or are ended.
func (e *Engine) ReplaceUsers(config signon.Config) error {
	if err := e.gate.Replace(config); err != nil {
		return err
	}
	for _, s := range e.allSessions() {
		s.renewRights()
	}
	return nil
}

var errUserChanged = pgerr.New(pgerr.AdminShutdown, "terminating connection because its user has been removed or changed")

func (s *Session) renewRights() {
	// While the server trusts any name, it has no users that could have changed.
	if !s.login.followsUsers || s.engine.gate.Trusting() {
		return
	}
	s.engine.renewing.Lock()
	defer s.engine.renewing.Unlock()
	user, mayConnect := s.engine.gate.Rights(s.login.User, s.login.Proof)
	wasAdmin := s.IsAdmin()
	s.rights.Store(new(s.engine.inEachDatabase(user)))
	// Its settings say whether it is a superuser.
	if !mayConnect || user.Admin != wasAdmin {
		s.terminate(errUserChanged)
	}
}

// storedRole implements signon.StoredRoles. While the catalog cannot be read, no such role can log in.
func (e *Engine) storedRole(name string) (_ acl.Role, found bool) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	home, readErr := access.ReadSchema(ctx, e.decoder, e.catalogs[0].Begin(), e.databases[0], acl.Home)
	directory, err := home.Directory()
	if err := cmp.Or(readErr, err); err != nil {
		e.config.Log.Warn().Err(err).Msg("the roles could not be read")
	}
	if i := directory.Find(name); i >= 0 {
		return directory.Roles[i], true
	}
	return acl.Role{}, false
}

// newRights returns those of a statement in the database that it works in.
func (s *Session) newRights(x *statement.Context) *access.Rights {
	e := s.engine
	database := x.Server.Database
	rights := &access.Rights{Role: x.User, Login: s.login.User, LoginRights: s.rightsIn(database)}
	rights.Sources = access.Sources{
		Configuration: e.gate, Decoder: e.decoder, Database: database, Databases: e.databases, Context: x.Context, Tx: x.System,
	}
	if database != e.databases[0] {
		rights.Home = s.catalogs.In(e.databases[0])
	}
	if x.Settings.Repeatable {
		rights.Latest = e.catalogs[slices.Index(e.databases, database)].Begin()
	}
	return rights
}

func (s *Session) rightsIn(database string) access.User { return (*s.rights.Load())[database] }

// IsAdmin reports whether the session's user has every right.
func (s *Session) IsAdmin() bool { return s.rightsIn(s.database).Admin }
