package acl

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Public is the grantee that stands for every role.
const Public = ""

// Grant is the privileges that one role has given another. Its JSON is part of the stored formats.
type Grant struct {
	Grantee    string     `json:"to"`
	Grantor    string     `json:"by"`
	Privileges Privileges `json:"privileges"`
	// Options are those of them that the grantee may pass on.
	Options Privileges `json:"options,omitempty"`
}

// List is the grants on one object. No function changes one in place.
type List []Grant

// Default returns the list of an object on which nothing has been granted or revoked.
func Default(kind Kind, owner string) List {
	switch kind {
	case Column:
		return nil
	case Database:
		return List{{Grantee: Public, Grantor: owner, Privileges: Temporary | Connect}, {Grantee: owner, Grantor: owner, Privileges: kind.All()}}
	}
	return List{{Grantee: owner, Grantor: owner, Privileges: kind.All()}}
}

// HeldBy returns what the list gives to some roles or to the public.
func (l List) HeldBy(roles []string) (privileges, options Privileges) {
	for _, g := range l {
		if g.Grantee == Public || slices.Contains(roles, g.Grantee) {
			privileges |= g.Privileges
			options |= g.Options
		}
	}
	return privileges, options
}

// Names reports whether a role has given or got one of the grants.
func (l List) Names(role string) bool {
	return slices.ContainsFunc(l, func(g Grant) bool { return g.Grantee == role || g.Grantor == role })
}

func (l List) find(like Grant) int {
	return slices.IndexFunc(l, func(g Grant) bool { return g.Grantee == like.Grantee && g.Grantor == like.Grantor })
}

// With adds some grants.
func (l List) With(grants ...Grant) List {
	l = append(List{}, l...)
	for _, g := range grants {
		if i := l.find(g); i >= 0 {
			l[i].Privileges |= g.Privileges
			l[i].Options |= g.Options
		} else if g.Privileges != 0 {
			l = append(l, g)
		}
	}
	return l
}

// Replacing puts one role in the place of another, as a new owner is.
func (l List) Replacing(from, to string) List {
	replaced := slices.Clone(l)
	for i, g := range l {
		if g.Grantee == from {
			replaced[i].Grantee = to
		}
		if g.Grantor == from {
			replaced[i].Grantor = to
		}
	}
	return List{}.With(replaced...)
}

// Editor changes the lists of one object.
type Editor struct {
	Owner string
	// Inherited lists a role, and those whose privileges it has.
	Inherited func(role string) []string
}

// optionsOf returns the privileges that some roles may grant. An owner may grant all, even those that it has revoked from itself.
func (e Editor) optionsOf(l List, roles ...string) Privileges {
	if slices.Contains(roles, e.Owner) {
		return ^Privileges(0)
	}
	_, options := l.HeldBy(roles)
	return options
}

// Grantor returns the one among some roles that may grant the most of the wanted privileges, and which those are.
func (e Editor) Grantor(l List, roles []string, wanted Privileges) (grantor string, available Privileges) {
	for _, role := range roles {
		if options := e.optionsOf(l, role) & wanted; bits.OnesCount(uint(options)) > bits.OnesCount(uint(available)) {
			grantor = role
			available = options
		}
	}
	return grantor, available
}

// Grant adds a grant, unless its options would come back to a role from which the grantor has them.
func (e Editor) Grant(l List, g Grant) (List, error) {
	if g.Options == 0 || g.Grantor == e.Owner {
		return l.With(g), nil
	}
	without := l
	for _, held := range l {
		if held.Grantee == g.Grantee && held.Options != 0 {
			without, _ = e.Revoke(without, held, true) // Only a revocation that does not cascade can fail.
		}
	}
	if !e.optionsOf(without, e.Inherited(g.Grantor)...).Has(g.Options) {
		return nil, pgerr.New(pgerr.InvalidGrantOperation, "grant options cannot be granted back to your own grantor")
	}
	return l.With(g), nil
}

// Revoke takes a grant's privileges and options away. What the grantee has passed on goes too with cascade, and is else an error.
func (e Editor) Revoke(l List, g Grant, cascade bool) (_ List, err error) {
	l = l.With()
	i := l.find(g)
	if i < 0 {
		return l, nil
	}
	lost := l[i].Options & (g.Options | g.Privileges)
	l[i].Options &^= lost
	l[i].Privileges &^= g.Privileges
	if l[i].Privileges == 0 {
		l = slices.Delete(l, i, i+1)
	}
	if lost != 0 {
		lost &^= e.optionsOf(l, e.Inherited(g.Grantee)...)
	}
	for {
		i := slices.IndexFunc(l, func(passed Grant) bool { return passed.Grantor == g.Grantee && passed.Privileges&lost != 0 })
		if i < 0 {
			return l, nil
		}
		if !cascade {
			return nil, ErrDependentPrivileges()
		}
		if l, err = e.Revoke(l, Grant{Grantee: l[i].Grantee, Grantor: g.Grantee, Privileges: lost}, true); err != nil {
			return nil, err
		}
	}
}

// ErrDependentPrivileges refuses to revoke what has been passed on.
func ErrDependentPrivileges() error {
	return pgerr.New(pgerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
}

var (
	plainName = regexp.MustCompile(`^\w*$`)
	item      = regexp.MustCompile(`^(\w*|"(?:[^"]|"")*")=([a-zA-Z*]*)/(\w+|"(?:[^"]|"")*")$`)
)

// Items gives the text of each grant as an aclitem, such as ana=r*w/root.
func (l List) Items() []string {
	quoted := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	items := []string{}
	for _, g := range l {
		items = append(items, quoted(g.Grantee)+"="+string(g.Privileges.spell(g.Options))+"/"+quoted(g.Grantor))
	}
	return items
}

// ParseItem reads the text of an aclitem. It leaves out the privileges of objects that the gateway does not have.
func ParseItem(text string) (g Grant, _ error) {
	parts := item.FindStringSubmatch(text)
	if parts == nil {
		return g, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type aclitem: "%s"`, text)
	}
	unquoted := strings.NewReplacer(`""`, `"`, `"`, "")
	g.Grantee = unquoted.Replace(parts[1])
	g.Grantor = unquoted.Replace(parts[3])
	for i, letter := range letters {
		if strings.ContainsRune(parts[2], letter) {
			g.Privileges |= 1 << i
		}
		if strings.Contains(parts[2], string(letter)+"*") {
			g.Options |= 1 << i
		}
	}
	return g, nil
}
