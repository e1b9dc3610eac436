package acl

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Server is the role that owns whatever has no other owner.
const Server = "pggateway"

// Object is something that has privileges.
type Object struct {
	Kind Kind
	// Schema is empty for the database.
	Schema string
	// Relation is nil for a schema or the database. Column is set for one of its columns, or for the sequence of one.
	Relation catalog.Relation
	Column   *catalog.Column
}

// OfRelation returns a table, a view or a sequence that is no column's.
func OfRelation(relation catalog.Relation) Object {
	o := Object{Kind: Table, Schema: relation.Name().Schema, Relation: relation}
	if view, isView := relation.(*catalog.View); isView && view.Sequence != nil {
		o.Kind = Sequence
	}
	return o
}

// OfSchema returns a schema.
func OfSchema(schema string) Object { return Object{Kind: Schema, Schema: schema} }

// Part returns a relation's Column or that column's Sequence.
func (o Object) Part(kind Kind, column catalog.Column) Object {
	o.Kind = kind
	o.Column = &column
	return o
}

// WithParts lists an object and then, for a table, each column and each column's sequence.
func (o Object) WithParts() []Object {
	parts := []Object{o}
	if o.Kind != Table {
		return parts
	}
	for _, column := range catalog.VisibleColumns(o.Relation) {
		parts = append(parts, o.Part(Column, column))
		if column.OwnSequence() != nil {
			parts = append(parts, o.Part(Sequence, column))
		}
	}
	return parts
}

// Key says which of its Record's lists is the object's. A table's column is known by its id, so its grants follow a rename.
func (o Object) Key() string {
	switch {
	case o.Column == nil:
		return ""
	case o.Column.FieldID != 0:
		return string(o.Kind) + " " + strconv.Itoa(o.Column.FieldID)
	}
	return string(o.Kind) + " named " + o.Column.Name
}

// Record is the owner and the grants of a relation, a schema or a database. Its JSON is part of the stored formats.
type Record struct {
	// Owner is empty if nothing is stored.
	Owner string `json:"owner"`
	// IsByConfiguration says that only the configuration let the owner create the object. The owner then has its
	// privileges for as long as the configuration lets it write to the schema.
	IsByConfiguration bool `json:"by-configuration,omitempty"`
	// Lists has those that are not the default ones, by an Object's Key or a DefaultsKey.
	Lists map[string]List `json:"grants,omitempty"`
	// Serial counts the changes.
	Serial int64 `json:"serial,omitempty"`
}

// OpenHome returns the record of the schema public in a new PostgreSQL database, where anyone may use it.
func OpenHome() Record {
	everyone := Grant{Grantee: Public, Grantor: Server, Privileges: Usage}
	return Record{Owner: Server, IsByConfiguration: true}.With("", Default(Schema, Server).With(everyone))
}

// OwnerName returns Owner, or else Server.
func (r Record) OwnerName() string { return cmp.Or(r.Owner, Server) }

// ListOf returns the grants on an object whose record this is.
func (r Record) ListOf(o Object) List {
	if list, isStored := r.Lists[o.Key()]; isStored {
		return list
	}
	return Default(o.Kind, r.OwnerName())
}

// With returns the record with another list under a key, or with none for nil.
func (r Record) With(key string, list List) Record {
	lists := map[string]List{}
	maps.Copy(lists, r.Lists)
	lists[key] = list
	if list == nil {
		delete(lists, key)
	}
	r.Lists = lists
	return r
}

// OwnedBy returns the record with a new owner, who takes over the grants of the old.
func (r Record) OwnedBy(owner string) Record {
	for key, list := range r.Lists {
		if !strings.HasPrefix(key, defaultsPrefix) {
			r = r.With(key, list.Replacing(r.OwnerName(), owner))
		}
	}
	r.Owner = owner
	r.IsByConfiguration = false
	return r
}

const defaultsPrefix = "default "

// DefaultsKey is that of the grants which a role's new objects of a kind get. In a schema's record they are added to
// those in the database's, which stand in for the kind's Default.
func DefaultsKey(kind Kind, role string) string { return defaultsPrefix + string(kind) + " " + role }

// Defaults is one list that has a DefaultsKey.
type Defaults struct {
	Kind Kind
	Role string
	List List
}

// Defaults lists those of a schema or a database.
func (r Record) Defaults() (all []Defaults) {
	for _, key := range slices.Sorted(maps.Keys(r.Lists)) {
		if rest, isDefaults := strings.CutPrefix(key, defaultsPrefix); isDefaults {
			kind, role, _ := strings.Cut(rest, " ")
			all = append(all, Defaults{Kind: Kind(kind), Role: role, List: r.Lists[key]})
		}
	}
	return all
}
