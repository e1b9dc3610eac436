package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func grantRoles(_ context.Context, s *Context, node *pg.GrantRoleStmt) (string, error) {
	if node.Grantor != nil {
		return "", pgerr.Unsupported("GRANTED BY for a role")
	}
	options := map[string]bool{}
	for _, item := range node.Opt {
		option := item.GetDefElem()
		if !slices.Contains([]string{"admin", "inherit", "set"}, option.Defname) {
			return "", pgerr.New(pgerr.SyntaxError, `unrecognized role option "%s"`, option.Defname).At(option.Location)
		}
		options[option.Defname], _ = types.ParseBool(syntax.ConstantText(option.Arg)) // The grammar allows only true and false.
	}
	members, err := rolesOf(s, node.GranteeRoles)
	if err != nil {
		return "", err
	}
	for _, item := range node.GrantedRoles {
		if item.GetAccessPriv().Cols != nil {
			return "", pgerr.New(pgerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		role, err := s.Rights.FindRole(item.GetAccessPriv().PrivName)
		for _, member := range members {
			if err == nil && node.IsGrant {
				err = grantRole(s, role.Name, member, options)
			} else if err == nil {
				err = revokeRole(s, role.Name, member, options, node.Behavior == pg.DropBehavior_DROP_CASCADE)
			}
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

// grantorOf returns the role in whose name the statement grants or revokes another.
func grantorOf(s *Context, role, verb string) (string, error) {
	own := s.Rights.Own()
	if own.IsAdmin() {
		return acl.Server, nil
	}
	if grantor := s.Rights.Directory().Administrator(own.Roles(), role); grantor != "" && !s.Rights.Of(role).IsAdmin() {
		return grantor, nil
	}
	return "", s.Rights.Refuse(pgerr.New(pgerr.InsufficientPrivilege, `permission denied to %s role "%s"`, verb, role).
		WithDetail(`Only roles with the ADMIN option on role "%s" may %s this role.`, role, verb))
}

func withOptions(m acl.Membership, options map[string]bool) acl.Membership {
	for name, option := range map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set} {
		if value, isGiven := options[name]; isGiven {
			*option = value
		}
	}
	return m
}

func grantRole(s *Context, role, member string, options map[string]bool) error {
	grantor, err := grantorOf(s, role, "grant")
	if err != nil {
		return err
	}
	if role == acl.Server {
		return pgerr.New(pgerr.FeatureNotSupported, `role "%s" cannot have explicit members`, role)
	}
	described, err := s.Rights.FindRole(member)
	if err != nil {
		return err
	}
	return s.Rights.EditDirectory(func(d *acl.Directory) error {
		if slices.Contains(d.Reach([]string{role}, acl.AnyMember), member) {
			return pgerr.New(pgerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, role, member)
		}
		if options["admin"] && grantor != acl.Server && !d.AdministersWithout(grantor, role, member) {
			return pgerr.New(pgerr.InvalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
		}
		i := d.FindMembership(role, member, grantor)
		if i < 0 {
			added := acl.Membership{Role: role, Member: member, Grantor: grantor, Inherit: !described.NoInherit, Set: true}
			d.Memberships = append(d.Memberships, withOptions(added, options))
		} else if changed := withOptions(d.Memberships[i], options); changed != d.Memberships[i] {
			d.Memberships[i] = changed
		} else {
			s.Notice(`role "%s" has already been granted membership in role "%s" by role "%s"`, member, role, grantor)
		}
		return nil
	})
}

// revokeRole ends a membership, or with options only switches those off.
func revokeRole(s *Context, role, member string, options map[string]bool, cascade bool) error {
	grantor, err := grantorOf(s, role, "revoke")
	if err != nil {
		return err
	}
	return s.Rights.EditDirectory(func(d *acl.Directory) error {
		i := d.FindMembership(role, member, grantor)
		switch {
		case i < 0:
			const format = `role "%s" has not been granted membership in role "%s" by role "%s"`
			s.Connection.Tell("WARNING", pgerr.New(pgerr.Warning, format, member, role, grantor))
		case len(options) == 0:
			d.Memberships = slices.Delete(d.Memberships, i, i+1)
		default:
			d.Memberships[i] = withOptions(d.Memberships[i], options)
		}
		founded := d.Founded(role)
		if len(founded) < len(d.Memberships) && !cascade {
			return acl.ErrDependentPrivileges()
		}
		d.Memberships = founded
		return nil
	})
}
