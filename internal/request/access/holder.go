package access

import (
	"slices"
	"sync"

	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Holder is a role, with all that the configuration and the catalog let it do in one database. It is safe for concurrent use.
type Holder struct {
	Name    string
	records *Records
	// own is what the configuration gives the role itself.
	own User

	inheritOnce sync.Once
	// roles are those whose privileges it has, itself first, and inherited is what the configuration gives all of them.
	roles     []string
	inherited User
}

// configured returns what the configuration gives a role.
func (r *Records) configured(role string) User {
	user, isListed := r.Configuration.Listed(role)
	switch {
	case isListed:
		return user.In(r.Database, r.Databases)
	case role == acl.ReadAll:
		return User{Read: []string{"*"}}
	case role == acl.Public:
		return User{}
	}
	return User{Admin: role == acl.Server || r.Configuration.Trusting() && r.Directory().Find(role) < 0 && r.Failure() == nil}
}

// HolderNamed returns a role that need not be connected.
func (r *Records) HolderNamed(role string) *Holder {
	r.mu.Lock()
	h := r.holders[role]
	r.mu.Unlock()
	if h != nil {
		return h
	}
	h = &Holder{Name: role, records: r, own: r.configured(role)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holders == nil {
		r.holders = map[string]*Holder{}
	}
	r.holders[role] = h
	return h
}

// IsAdmin reports whether the role has every right. A member of an admin does not.
func (h *Holder) IsAdmin() bool { return h.own.Admin }

func (h *Holder) reach(counts acl.Link) []string {
	return h.records.Directory().Reach(append([]string{h.Name}, h.own.Groups...), counts)
}

// Roles lists the role and those whose privileges it has.
func (h *Holder) Roles() []string {
	h.inheritOnce.Do(func() {
		h.roles = h.reach(acl.Inheriting)
		h.inherited = h.own
		for _, role := range h.roles[1:] {
			h.inherited = h.inherited.Joined(h.records.configured(role))
		}
		h.inherited.Admin = h.own.Admin
	})
	return h.roles
}

// Configured returns what the configuration gives the role and those whose privileges it has.
func (h *Holder) Configured() User {
	if h.own.Admin {
		return h.own
	}
	h.Roles()
	return h.inherited
}

// IsIn reports whether the role is another, or a member of it by a chain of links.
func (h *Holder) IsIn(role string, counts acl.Link) bool {
	return h.own.Admin || role == h.Name || slices.Contains(h.reach(counts), role)
}

// MayGrantRole reports whether the role has the ADMIN option on another.
func (h *Holder) MayGrantRole(role string) bool {
	return h.own.Admin || h.records.Directory().Administrator(h.reach(acl.AnyMember), role) != ""
}

// ReadsAllOf reports whether the configuration lets the role read all of a schema.
func (h *Holder) ReadsAllOf(schema string) bool {
	return catalog.IsSystemSchema(schema) || h.own.reaches(schema) && (h.own.MayRead(schema) || h.Configured().MayRead(schema))
}

// WritesAllOf reports whether the configuration lets the role change all of a schema.
func (h *Holder) WritesAllOf(schema string) bool {
	return !catalog.IsSystemSchema(schema) && h.own.reaches(schema) && (h.own.MayWrite(schema) || h.Configured().MayWrite(schema))
}

// hasLapsed reports whether an object's owner has lost the right by which it created the object.
func (h *Holder) hasLapsed(o acl.Object, record acl.Record) bool {
	owner := h
	if record.Owner != h.Name {
		owner = h.records.HolderNamed(record.Owner)
	}
	return record.Owner == "" || record.IsByConfiguration && !owner.WritesAllOf(o.Schema)
}

// RolesOn is Roles without an object's owner if that has lapsed.
func (h *Holder) RolesOn(o acl.Object, record acl.Record) []string {
	roles := h.Roles()
	if slices.Contains(roles, record.OwnerName()) && h.hasLapsed(o, record) {
		return slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return role == record.OwnerName() })
	}
	return roles
}

// Owns reports whether the role has the rights of an object's owner.
func (h *Holder) Owns(o acl.Object) bool {
	if h.own.Admin || o.Schema == catalog.TemporarySchema {
		return true
	}
	record := h.records.RecordOf(o)
	return h.own.reaches(o.Schema) && record.Owner != "" && slices.Contains(h.RolesOn(o, record), record.Owner)
}

// MayAlter reports whether the role may change an object's definition.
func (h *Holder) MayAlter(o acl.Object) bool { return h.WritesAllOf(o.Schema) || h.Owns(o) }

// byConfiguration returns the privileges on an object that come of the rights of a user.
func byConfiguration(user User, o acl.Object) acl.Privileges {
	switch {
	case o.Kind == acl.Database && !user.MayWrite("*"):
		return acl.Connect | acl.Temporary
	case user.MayWrite(o.Schema) && !catalog.IsSystemSchema(o.Schema):
		return o.Kind.All()
	case !user.MayRead(o.Schema) && !catalog.IsSystemSchema(o.Schema):
		return 0
	case o.Kind == acl.Schema:
		return acl.Usage
	}
	return acl.Select
}

// Granted returns the privileges that the role has on an object by its record, and those of them that it may grant.
// A column's include those on its table.
func (h *Holder) Granted(o acl.Object) (privileges, options acl.Privileges) {
	record := h.records.RecordOf(o)
	if record.Owner == "" || !h.own.reaches(o.Schema) {
		return 0, 0
	}
	list := record.ListOf(o)
	if o.Kind == acl.Column {
		list = slices.Concat(record.ListOf(acl.OfRelation(o.Relation)), list)
	}
	roles := h.RolesOn(o, record)
	privileges, options = list.HeldBy(roles)
	if slices.Contains(roles, record.Owner) {
		options = o.Kind.All()
	}
	return privileges & o.Kind.All(), options & o.Kind.All()
}

// HasAny reports whether the role has one of some privileges on an object.
func (h *Holder) HasAny(o acl.Object, wanted acl.Privileges) bool {
	if h.own.reaches(o.Schema) && (byConfiguration(h.own, o)&wanted != 0 || byConfiguration(h.Configured(), o)&wanted != 0) {
		return true
	}
	granted, _ := h.Granted(o)
	return granted&wanted != 0
}

// HasOnAnyColumn is HasAny for a relation or for one of its columns.
func (h *Holder) HasOnAnyColumn(relation catalog.Relation, wanted acl.Privileges) bool {
	o := acl.OfRelation(relation)
	if h.HasAny(o, wanted) {
		return true
	}
	if !h.own.reaches(o.Schema) || h.records.placeOf(o).isMetadata {
		return false
	}
	granted := h.onColumns(o)
	return slices.ContainsFunc(relation.Columns(), func(column catalog.Column) bool { return granted(column)&wanted != 0 })
}

// HasOnColumns reports whether the role has a privilege on a relation, or on each of its columns at some positions.
// A hidden column, such as a row's file, may tell of any other, and so needs the privilege on the relation.
func (h *Holder) HasOnColumns(relation catalog.Relation, positions []int, wanted acl.Privileges) bool {
	o := acl.OfRelation(relation)
	if h.HasAny(o, wanted) {
		return true
	}
	if !h.HasOnAnyColumn(relation, wanted) {
		return false
	}
	granted := h.onColumns(o)
	return !slices.ContainsFunc(positions, func(position int) bool { return !granted(relation.Columns()[position]).Has(wanted) })
}

// onColumns returns a function that gives what has been granted on a column itself.
func (h *Holder) onColumns(table acl.Object) func(catalog.Column) acl.Privileges {
	record := h.records.RecordOf(table)
	roles := h.RolesOn(table, record)
	return func(column catalog.Column) acl.Privileges {
		if column.Hidden {
			return 0
		}
		granted, _ := record.ListOf(table.Part(acl.Column, column)).HeldBy(roles)
		return granted
	}
}

// MayUse reports whether the role may look up the names in a schema.
func (h *Holder) MayUse(schema string) bool { return h.HasAny(acl.OfSchema(schema), acl.Usage) }

// MayCreateIn reports whether the role may put new relations in a schema.
func (h *Holder) MayCreateIn(schema string) bool { return h.HasAny(acl.OfSchema(schema), acl.Create) }
