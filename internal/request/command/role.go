package command

import (
	"context"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// ChangesRoles reports whether a statement works in the default database, which has the roles of all.
func ChangesRoles(node *pg.Node) bool {
	return node.GetCreateRoleStmt() != nil || node.GetAlterRoleStmt() != nil || node.GetDropRoleStmt() != nil || node.GetGrantRoleStmt() != nil
}

// roleOf returns the name of a role that exists.
func roleOf(s *Context, spec *pg.RoleSpec) (string, error) {
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_CURRENT_ROLE, pg.RoleSpecType_ROLESPEC_CURRENT_USER:
		return s.User, nil
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return s.Settings.SessionUser, nil
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return "", pgerr.New(pgerr.UndefinedObject, `role "public" does not exist`)
	}
	role, err := s.Rights.FindRole(spec.Rolename)
	return role.Name, err
}

func rolesOf(s *Context, nodes []*pg.Node) (roles []string, _ error) {
	for _, node := range nodes {
		role, err := roleOf(s, node.GetRoleSpec())
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
	return roles, nil
}

func mayCreateRoles(s *Context) bool {
	role, _ := s.Rights.FindRole(s.User) // One that is gone may do nothing.
	return s.Rights.IsAdmin() || role.CreateRole
}

func errRoleDenied(s *Context, verb string) error {
	return s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "permission denied to %s role", verb).
		WithDetail("Only an admin may, or a role with CREATEROLE that has the ADMIN option on it."))
}

func createRole(_ context.Context, s *Context, node *pg.CreateRoleStmt) (string, error) {
	if !mayCreateRoles(s) {
		return "", errRoleDenied(s, "create")
	}
	role := acl.Role{Name: node.Role, CanLogIn: node.StmtType == pg.RoleStmtType_ROLESTMT_USER}
	if strings.HasPrefix(role.Name, "pg_") {
		return "", pgerr.New(pgerr.ReservedName, `role name "%s" is reserved`, role.Name).
			WithDetail(`Role names starting with "pg_" are reserved.`)
	}
	if _, err := s.Rights.FindRole(role.Name); err == nil {
		return "", pgerr.New(pgerr.DuplicateObject, `role "%s" already exists`, role.Name)
	}
	related, err := setRoleOptions(s, &role, node.Options)
	if err != nil {
		return "", err
	}
	// A person who signs on through a provider may own relations without being listed. A new role must not take those over.
	if !s.Rights.IsAdmin() {
		if err := refuseDependents(s, role.Name, pgerr.New(pgerr.DuplicateObject, `role "%s" already exists`, role.Name)); err != nil {
			return "", err
		}
	}
	err = s.Rights.EditDirectory(func(d *acl.Directory) error {
		d.Roles = append(d.Roles, role)
		if !s.Rights.IsAdmin() {
			d.Memberships = append(d.Memberships, acl.Membership{Role: role.Name, Member: s.User, Grantor: acl.Server, Admin: true})
		}
		return nil
	})
	for _, option := range related {
		if err == nil {
			err = addRelated(s, role.Name, option, true)
		}
	}
	return "", err
}

// md5Hash matches what PostgreSQL takes for a hashed password. Taken for the password itself, it would let in whoever knows the hash.
var md5Hash = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

// setRoleOptions returns the options that name other roles, which the caller must apply.
func setRoleOptions(s *Context, role *acl.Role, options []*pg.Node) (related []*pg.DefElem, _ error) {
	given := map[string]bool{}
	for _, node := range options {
		option := node.GetDefElem()
		if given[option.Defname] {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		given[option.Defname] = true
		text := syntax.ConstantText(option.Arg)
		switch name := option.Defname; {
		case name == "canlogin":
			role.CanLogIn = text == "on"
		case name == "createrole":
			role.CreateRole = text == "on"
		case name == "inherit":
			role.NoInherit = text == "off"
		case name == "password" && md5Hash.MatchString(text):
			return nil, pgerr.Unsupported("an MD5 hash as a password").WithHint("Give the password itself, or its SCRAM-SHA-256 verifier.")
		case name == "password":
			role.Verifier = verifierOf(s, text)
		case name == "addroleto" || name == "rolemembers" || name == "adminmembers":
			related = append(related, option)
		case text == "off" || name == "connectionlimit" && text == "-1" || name == "validUntil" && text == "infinity":
		case name == "superuser":
			return nil, pgerr.Unsupported("a role with SUPERUSER").WithHint("Give a user admin in the configuration file.")
		default:
			return nil, pgerr.Unsupported("a role with CREATEDB, REPLICATION, BYPASSRLS, CONNECTION LIMIT, SYSID or VALID UNTIL")
		}
	}
	return related, nil
}

// verifierOf takes a password, or the verifier that psql's \password has made of one.
func verifierOf(s *Context, password string) string {
	if _, err := scram.ParseVerifier(password); err == nil || password == "" {
		return password
	}
	if s.Rights.Configuration.Trusting() {
		s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, "the server checks no password until its configuration has users"))
	}
	return scram.NewVerifier(password)
}

// addRelated applies IN ROLE, ROLE or ADMIN, or with isGrant false the DROP USER of ALTER GROUP.
func addRelated(s *Context, role string, option *pg.DefElem, isGrant bool) error {
	others, err := rolesOf(s, option.Arg.GetList().GetItems())
	for _, other := range others {
		switch {
		case err != nil:
		case option.Defname == "addroleto":
			err = grantRole(s, other, role, nil)
		case isGrant:
			err = grantRole(s, role, other, map[string]bool{"admin": option.Defname == "adminmembers"})
		default:
			err = revokeRole(s, role, other, nil, false)
		}
	}
	return err
}

// storedRole returns the position in the directory of a role that a statement changes.
func storedRole(s *Context, name string) (int, error) {
	if i := s.Rights.Directory().Find(name); i >= 0 {
		return i, nil
	}
	return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `role "%s" is not one that CREATE ROLE has made`, name).
		WithHint("Change the users and groups of the configuration in its file.")
}

func alterRole(_ context.Context, s *Context, node *pg.AlterRoleStmt) (string, error) {
	name, err := roleOf(s, node.Role)
	if err != nil {
		return "", err
	}
	if len(node.Options) == 1 && node.Options[0].GetDefElem().Defname == "rolemembers" {
		return "", addRelated(s, name, node.Options[0].GetDefElem(), node.Action > 0)
	}
	isOwnPassword := name == s.User && len(node.Options) == 1 && node.Options[0].GetDefElem().Defname == "password"
	if !isOwnPassword && (!mayCreateRoles(s) || !s.Rights.Own().MayGrantRole(name)) {
		return "", errRoleDenied(s, "alter")
	}
	i, err := storedRole(s, name)
	if err != nil {
		return "", err
	}
	return "", s.Rights.EditDirectory(func(d *acl.Directory) error {
		_, err := setRoleOptions(s, &d.Roles[i], node.Options)
		return err
	})
}

func dropRoles(_ context.Context, s *Context, node *pg.DropRoleStmt) (string, error) {
	if !mayCreateRoles(s) {
		return "", errRoleDenied(s, "drop")
	}
	for _, item := range node.Roles {
		name, err := roleOf(s, item.GetRoleSpec())
		if node.MissingOk && pgerr.Is(err, pgerr.UndefinedObject) {
			s.Notice("%s, skipping", err)
			continue
		}
		if err == nil {
			err = dropRole(s, name)
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

func dropRole(s *Context, name string) error {
	switch {
	case name == s.User || name == s.Settings.SessionUser || name == s.Rights.Login:
		return pgerr.New(pgerr.ObjectInUse, "current user cannot be dropped")
	case !s.Rights.Own().MayGrantRole(name):
		return errRoleDenied(s, "drop")
	}
	i, err := storedRole(s, name)
	if err != nil {
		return err
	}
	inUse := pgerr.New(pgerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, name).
		WithHint("Run REASSIGN OWNED and DROP OWNED first.")
	if err := refuseDependents(s, name, inUse); err != nil {
		return err
	}
	return s.Rights.EditDirectory(func(d *acl.Directory) error {
		d.Roles = slices.Delete(d.Roles, i, i+1)
		d.Memberships = slices.DeleteFunc(d.Memberships, func(m acl.Membership) bool { return m.Role == name || m.Member == name })
		if slices.ContainsFunc(d.Memberships, func(m acl.Membership) bool { return m.Grantor == name }) {
			return inUse.WithDetail("It has granted a role to another.")
		}
		return nil
	})
}
