package engine

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/server/signon"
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
	if !s.login.followsUsers {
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

func (s *Session) rightsIn(database string) access.User { return (*s.rights.Load())[database] }

// IsAdmin reports whether the session's user has every right.
func (s *Session) IsAdmin() bool { return s.rightsIn(s.database).Admin }
