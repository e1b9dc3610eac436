package access

import (
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// newRecord returns that of an object which the statement's role creates in a schema, or in the database.
// It is empty on a server that has neither users nor roles, where nobody differs from anybody else.
func (r *Rights) newRecord(within acl.Object) acl.Record {
	if within.Schema == catalog.TemporarySchema || r.Configuration.Trusting() && r.Directory().IsEmpty() {
		return acl.Record{}
	}
	granted, _ := r.Own().Granted(within)
	return acl.Record{
		Owner:             r.Role,
		IsByConfiguration: !granted.Has(acl.Create) || r.RecordOf(within).IsByConfiguration && r.Own().Owns(within),
	}
}

// defaultsFor returns the grants on the role's new objects of a kind, or nil if they are the usual ones.
func (r *Rights) defaultsFor(kind acl.Kind, schema string) acl.List {
	key := acl.DefaultsKey(kind, r.Role)
	everywhere := r.RecordOf(acl.Object{Kind: acl.Database}).Lists[key]
	if kind == acl.Schema || r.RecordOf(acl.OfSchema(schema)).Lists[key] == nil {
		return append(acl.List(nil), everywhere...) // As in PostgreSQL, a list with no grant at all stands for the usual one.
	}
	if everywhere == nil {
		everywhere = acl.Default(kind, r.Role)
	}
	return everywhere.With(r.RecordOf(acl.OfSchema(schema)).Lists[key]...)
}

// withNewRecord returns a new relation's properties, with its owner and its default privileges.
func (r *Rights) withNewRecord(kind acl.Kind, schema string, properties map[string]string) (map[string]string, error) {
	record := r.newRecord(acl.OfSchema(schema))
	if record.Owner == "" {
		return properties, r.Failure()
	}
	record = record.With("", r.defaultsFor(kind, schema))
	extended := map[string]string{}
	maps.Copy(extended, properties)
	extended[acl.Property] = record.Text()
	if err := r.Failure(); err != nil || len(record.Lists) == 0 {
		return extended, err
	}
	return extended, r.markSchemaOf(acl.Object{Kind: kind, Schema: schema})
}

// grantOnNewSequences gives the default privileges to the sequences of a table's new columns.
func (r *Rights) grantOnNewSequences(name catalog.Name, columns ...catalog.Column) error {
	columns = slices.DeleteFunc(slices.Clone(columns), func(column catalog.Column) bool { return column.OwnSequence() == nil })
	if len(columns) == 0 || name.Schema == catalog.TemporarySchema || r.defaultsFor(acl.Sequence, name.Schema) == nil {
		return nil
	}
	table, err := r.Tx.Lookup(r.Context(), name)
	if err != nil {
		return err
	}
	o := acl.OfRelation(table)
	record := r.Editable(o)
	for _, wanted := range columns {
		column, err := catalog.FindColumn(table, wanted.Name)
		if err != nil {
			return err
		}
		record = record.With(o.Part(acl.Sequence, column).Key(), r.defaultsFor(acl.Sequence, name.Schema).Replacing(r.Role, record.Owner))
	}
	return r.Store(o, record)
}
