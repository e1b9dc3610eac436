package acl

import "slices"

// ReadAll is the role whose members may read every schema.
const ReadAll = "pg_read_all_data"

// Role is one that CREATE ROLE has made, or that is described like one. Its JSON is part of the stored formats.
type Role struct {
	Name       string `json:"name"`
	CanLogIn   bool   `json:"login,omitempty"`
	CreateRole bool   `json:"create-role,omitempty"`
	// NoInherit is the opposite of Inherit in the role's new memberships.
	NoInherit bool `json:"no-inherit,omitempty"`
	// Verifier is the password in the form that pg_authid stores.
	Verifier string `json:"verifier,omitempty"`
	// IsAdmin is for a role of the configuration. No stored role is one.
	IsAdmin bool `json:"-"`
}

// Membership makes one role a member of another. Its JSON is part of the stored formats.
type Membership struct {
	Role    string `json:"role"`
	Member  string `json:"member"`
	Grantor string `json:"by"`
	// The member may grant the role to others, has its privileges, and may SET ROLE to it.
	Admin   bool `json:"admin,omitempty"`
	Inherit bool `json:"inherit,omitempty"`
	Set     bool `json:"set,omitempty"`
}

// Link says which memberships count.
type Link func(Membership) bool

// The links.
var (
	AnyMember  Link = func(Membership) bool { return true }
	Inheriting Link = func(m Membership) bool { return m.Inherit }
	Setting    Link = func(m Membership) bool { return m.Set }
)

// Directory is the stored roles and memberships, each in the order of their names.
type Directory struct {
	Roles       []Role
	Memberships []Membership
}

// IsEmpty reports whether roles are not in use.
func (d Directory) IsEmpty() bool { return len(d.Roles)+len(d.Memberships) == 0 }

// Find returns the position of a role, or -1.
func (d Directory) Find(name string) int {
	return slices.IndexFunc(d.Roles, func(r Role) bool { return r.Name == name })
}

// FindMembership returns the position of one, or -1.
func (d Directory) FindMembership(role, member, grantor string) int {
	return slices.IndexFunc(d.Memberships, func(m Membership) bool { return m.Role == role && m.Member == member && m.Grantor == grantor })
}

// Reach lists some roles, and then those of which they are members by a chain of links, the nearest first.
func (d Directory) Reach(from []string, counts Link) []string {
	roles := slices.Clone(from)
	for i := 0; i < len(roles); i++ {
		for _, m := range d.Memberships {
			if m.Member == roles[i] && counts(m) && !slices.Contains(roles, m.Role) {
				roles = append(roles, m.Role)
			}
		}
	}
	return roles
}

// Administrator returns the first of some roles that may grant a role, or is empty.
func (d Directory) Administrator(among []string, role string) string {
	for _, member := range among {
		if slices.ContainsFunc(d.Memberships, func(m Membership) bool { return m.Role == role && m.Member == member && m.Admin }) {
			return member
		}
	}
	return ""
}

// Founded returns the memberships without those in a role whose grantors have lost the ADMIN option on it.
func (d Directory) Founded(role string) []Membership {
	administrators := []string{Server}
	for i := 0; i < len(administrators); i++ {
		for _, m := range d.Memberships {
			if m.Role == role && m.Admin && m.Grantor == administrators[i] && !slices.Contains(administrators, m.Member) {
				administrators = append(administrators, m.Member)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Memberships), func(m Membership) bool {
		return m.Role == role && !slices.Contains(administrators, m.Grantor)
	})
}

// AdministersWithout reports whether a grantor would keep the ADMIN option on a role if one member lost that role.
func (d Directory) AdministersWithout(grantor, role, member string) bool {
	d.Memberships = slices.DeleteFunc(slices.Clone(d.Memberships), func(m Membership) bool { return m.Role == role && m.Member == member })
	d.Memberships = d.Founded(role)
	return d.Administrator([]string{grantor}, role) != ""
}
