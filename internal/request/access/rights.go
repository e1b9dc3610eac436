package access

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Rights are what one statement may do in one database.
type Rights struct {
	Records
	// Role is the statement's current_user.
	Role string
	// Login is the user who has connected, and LoginRights what the configuration gave that user in the database.
	Login       string
	LoginRights User
	// ReadOnly is set in a read-only transaction. Command then names the statement in the refusal.
	ReadOnly bool
	Command  string
	// Locked, if set, is why nothing but temporary tables may be changed in the statement's database.
	Locked error

	// admitted has the names of the tables whose rows the statement has been found to have the right to change.
	admitted sync.Map
	// created is the relation that the statement creates.
	created catalog.Name
	// cascades is set by AllowCascade.
	cascades bool
}

// Renew forgets what has been read, for a statement that is about to run on a later snapshot.
func (r *Rights) Renew() {
	r.forget()
	r.admitted.Clear()
	r.cascades = false
}

// Of returns a role. The connection's own user has the groups with which it signed on.
func (r *Rights) Of(role string) *Holder {
	if role != r.Login {
		return r.HolderNamed(role)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.login == nil {
		r.login = &Holder{Name: role, records: &r.Records, own: r.LoginRights}
	}
	return r.login
}

// Own returns the statement's role.
func (r *Rights) Own() *Holder { return r.Of(r.Role) }

// IsAdmin reports whether the statement's role has every right.
func (r *Rights) IsAdmin() bool { return r.Own().IsAdmin() }

// MayUse reports whether the statement's role may look up the names in a schema.
func (r *Rights) MayUse(schema string) bool { return r.Own().MayUse(schema) }

// Roles lists all that there are, by name. connected are the names under which clients have logged in.
func (r *Rights) Roles(connected ...string) []acl.Role {
	roles := slices.Concat(r.Configuration.Roles(), r.Directory().Roles)
	for _, name := range append(connected, r.Login) {
		roles = append(roles, acl.Role{Name: name, CanLogIn: true, IsAdmin: r.Of(name).IsAdmin()})
	}
	roles = append(roles, acl.Role{Name: acl.Server, IsAdmin: true}, acl.Role{Name: acl.ReadAll})
	slices.SortStableFunc(roles, func(a, b acl.Role) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(roles, func(a, b acl.Role) bool { return a.Name == b.Name })
}

// FindRole returns one of Roles.
func (r *Rights) FindRole(name string) (acl.Role, error) {
	roles := r.Roles()
	if i := slices.IndexFunc(roles, func(role acl.Role) bool { return role.Name == name }); i >= 0 {
		return roles[i], nil
	}
	return acl.Role{}, r.Refuse(pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name))
}

// Refuse returns a refusal, unless the rights could not be read. It then returns why.
func (r *Records) Refuse(refusal error) error { return cmp.Or(r.Failure(), refusal) }

// NameOf gives an object's name, without its schema.
func (r *Records) NameOf(o acl.Object) string {
	switch {
	case o.Relation == nil:
		return cmp.Or(o.Schema, r.Database)
	case o.Kind == acl.Sequence && o.Column != nil:
		return o.Column.OwnSequence().Name
	}
	return o.Relation.Name().Relation
}

// Describe gives an object's kind and name, as in "view totals".
func (r *Records) Describe(o acl.Object) string {
	if o.Kind == acl.Column {
		return `column "` + o.Column.Name + `" of relation "` + r.NameOf(o) + `"`
	}
	kind := string(o.Kind)
	switch relation := o.Relation.(type) {
	case *files.Table:
		kind = "foreign table"
	case *catalog.View:
		if relation.Over != nil {
			kind = "materialized view"
		} else if relation.Sequence == nil {
			kind = "view"
		}
	}
	return kind + " " + r.NameOf(o)
}

// Denied is PostgreSQL's refusal of an object.
func (r *Records) Denied(o acl.Object) error {
	return r.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "permission denied for %s", r.Describe(o)))
}

// NotOwner is PostgreSQL's refusal of what only an object's owner may do.
func (r *Records) NotOwner(o acl.Object) error {
	return r.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "must be owner of %s", r.Describe(o)))
}

// Require fails unless the statement's role has one of some privileges on an object.
func (r *Rights) Require(o acl.Object, wanted acl.Privileges) error {
	if r.Own().HasAny(o, wanted) {
		return nil
	}
	return r.Denied(o)
}

// CheckWritable fails if the statement may change nothing in a schema, whatever its role.
func (r *Rights) CheckWritable(schema string) error {
	switch {
	case schema == catalog.TemporarySchema:
		return nil
	case r.ReadOnly:
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", r.Command)
	case catalog.IsSystemSchema(schema):
		return r.Denied(acl.OfSchema(schema))
	}
	return r.Locked
}

// CheckChange is CheckWritable, and Require for an object in the schema.
func (r *Rights) CheckChange(o acl.Object, wanted acl.Privileges) error {
	if err := r.CheckWritable(o.Schema); err != nil {
		return err
	}
	return r.Require(o, wanted)
}

// CheckAlter fails unless the statement may change an object's definition.
func (r *Rights) CheckAlter(o acl.Object) error {
	if err := r.CheckWritable(o.Schema); err != nil || r.Own().MayAlter(o) {
		return err
	}
	return r.NotOwner(o)
}

// CheckDrop is CheckAlter, and also lets the owner of a relation's schema pass.
func (r *Rights) CheckDrop(o acl.Object) error {
	err := r.CheckAlter(o)
	if pgerr.Is(err, pgerr.InsufficientPrivilege) && !catalog.IsSystemSchema(o.Schema) && r.Own().Owns(acl.OfSchema(o.Schema)) {
		return nil
	}
	return err
}

// Meets reports whether a role has what a statement needs of a relation.
func (h *Holder) Meets(need *plan.Need) bool {
	if need.IsWhole || !acl.Column.All().Has(need.Privilege) {
		return h.HasAny(acl.OfRelation(need.Relation), need.Privilege)
	}
	return h.HasOnColumns(need.Relation, need.Columns, need.Privilege)
}

// Admit lets the statement change a table's rows. The caller has checked what it does to them.
func (r *Rights) Admit(table catalog.Name) { r.admitted.Store(table.String(), true) }

// NoteCreation lets the statement look up the relation that it creates, for which CREATE on the schema is enough without USAGE.
func (r *Rights) NoteCreation(name catalog.Name) { r.created = name }

// AllowCascade lets a DROP ... CASCADE of some objects take whatever depends on them, as in PostgreSQL, if its role owns them or their schemas.
// A right that comes of the configuration reaches no further than the schemas that this lists.
func (r *Rights) AllowCascade(dropped []acl.Object) {
	ownsOutright := func(o acl.Object) bool {
		record := r.RecordOf(o)
		return record.Owner != "" && !record.IsByConfiguration && r.Own().Owns(o)
	}
	r.cascades = !slices.ContainsFunc(dropped, func(o acl.Object) bool { return !ownsOutright(o) && !ownsOutright(acl.OfSchema(o.Schema)) })
}

// MayCascadeTo reports whether a DROP ... CASCADE may reach into a schema.
func (r *Rights) MayCascadeTo(schema string) bool { return r.cascades || r.MayUse(schema) }

// ActorFor returns the role whose privileges must meet a need in this database: the owner of its Lender, or else the reader.
// A view lends nothing in another database, as whoever can write to one catalog may have no right to the next.
func (r *Rights) ActorFor(need *plan.Need, reader string) *Holder {
	if need.Lender == nil || need.Lender.ViewName.Database != r.Database || need.Lender.ViewName.Schema == catalog.TemporarySchema {
		return r.Of(reader)
	}
	return r.Of(r.RecordOf(acl.OfRelation(need.Lender)).OwnerName())
}

// Permit fails unless a role meets a need.
func (r *Rights) Permit(actor *Holder, need *plan.Need) error {
	o := acl.OfRelation(need.Relation)
	switch {
	case actor.Meets(need):
	case !actor.MayUse(o.Schema):
		return r.Denied(acl.OfSchema(o.Schema))
	default:
		return r.Denied(o)
	}
	if need.Privilege != acl.Select {
		r.Admit(need.Relation.Name())
	}
	return nil
}

// CheckSequence fails unless the statement's role has one of some privileges on a sequence. An identity column's needs none
// in a statement that may write to its table.
func (r *Rights) CheckSequence(sequence *catalog.Sequence, wanted acl.Privileges) error {
	if r.Own().WritesAllOf(sequence.Holder.Schema) {
		return nil
	}
	holder, err := r.Tx.Lookup(r.Context(), sequence.Holder)
	if holder == nil {
		return cmp.Or(err, r.Denied(acl.OfSchema(sequence.Holder.Schema)))
	}
	o := acl.OfRelation(holder)
	_, isAdmitted := r.admitted.Load(holder.Name().String())
	for _, column := range holder.Columns() {
		if own := column.OwnSequence(); own != nil && own.Name == sequence.Name {
			if isAdmitted && column.Identity() != "" && wanted.Has(acl.Usage|acl.Update) {
				return nil
			}
			o = o.Part(acl.Sequence, column)
		}
	}
	return r.Require(o, wanted)
}
