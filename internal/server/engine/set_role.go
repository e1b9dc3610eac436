package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/settings"
)

func isRoleSetting(lowerName string) bool {
	return lowerName == "role" || lowerName == "session_authorization"
}

// withRole returns some settings after a SET ROLE or a SET SESSION AUTHORIZATION, if the connection has the right to that.
func withRole(rights *access.Rights, current *settings.Settings, c settings.Change) (*settings.Settings, error) {
	sessionUser := current.SessionUser
	if c.Name == "role" && c.Value == settings.NoRole {
		return current.WithRoles(sessionUser, c.Value, rights.Of(sessionUser).IsAdmin()), nil
	}
	if _, err := rights.FindRole(c.Value); err != nil {
		return nil, rights.Refuse(pgerr.New(pgerr.InvalidParameterValue, "%s", err))
	}
	isAdmin := rights.Of(c.Value).IsAdmin()
	if c.Name == "role" {
		return current.WithRoles(sessionUser, c.Value, isAdmin), checkMaySet(rights, sessionUser, c.Value)
	}
	if c.Value != rights.Login && !rights.Of(rights.Login).IsAdmin() {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to set session authorization")
	}
	return current.WithRoles(c.Value, settings.NoRole, isAdmin), nil
}

func checkMaySet(rights *access.Rights, sessionUser, role string) error {
	if rights.Of(sessionUser).IsIn(role, acl.Setting) {
		return nil
	}
	return rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, `permission denied to set role "%s"`, role))
}

func (s *Session) changeRole(x *execution, c settings.Change) error {
	next, err := withRole(x.Rights, s.settings, c)
	if err != nil {
		return err
	}
	s.settings = next
	if !c.Local {
		s.sessionSettings = s.sessionSettings.WithRolesOf(next)
	}
	return nil
}

// checkRole refuses a statement under a role that has been revoked since it was set, unless the statement may end that.
func checkRole(x *execution, node *pg.Node) error {
	if x.User == x.Settings.SessionUser || node.GetVariableSetStmt() != nil || node.GetTransactionStmt() != nil ||
		node.GetDiscardStmt() != nil {
		return nil
	}
	return checkMaySet(x.Rights, x.Settings.SessionUser, x.User)
}
