package access

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
)

// Configuration is the users and groups that the server's configuration has.
type Configuration interface {
	// Trusting reports whether it has none, so that any name which is no stored role's is an admin's.
	Trusting() bool
	// Listed returns the rights of a user or a group, or those that a person had at the last sign-on.
	Listed(name string) (_ User, isListed bool)
	// Roles describes the users and the groups.
	Roles() []acl.Role
}

// Sources are where a statement finds the rights that hold in one database.
type Sources struct {
	Configuration Configuration
	Decoder       *acl.Decoder
	// Database is one of Databases, the first of which is the default one.
	Database  string
	Databases []string
	// Context returns that of the statement's step.
	Context func() context.Context
	// Tx is the database with no rights applied. Home is the default database likewise, or nil if that is the same.
	Tx, Home catalog.Transaction
	// Latest is set if Tx may show an earlier moment. It is a transaction that only reads, and has not begun to.
	Latest catalog.Transaction
}

// Records reads and changes the roles and grants for one statement. It is safe for concurrent use.
//
// It reads the catalog only when asked what the configuration does not answer. If that fails, it goes on as if nothing had
// been granted, and Failure then has the cause.
type Records struct {
	Sources

	mu sync.Mutex
	// schemas has those that have been read, and directory the roles once they have been.
	schemas   map[string]*acl.Decoded
	directory *acl.Directory
	holders   map[string]*Holder
	login     *Holder
	failure   error
}

// Failure returns the first error that reading the catalog has met.
func (r *Records) Failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

func (r *Records) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schemas = nil
	r.directory = nil
	r.holders = nil
	r.login = nil
	r.failure = nil
}

func (r *Records) note(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = cmp.Or(r.failure, err)
}

// ReadSchema returns the rights among a schema's properties. One that the catalog keeps from the gateway has none.
func ReadSchema(ctx context.Context, decoder *acl.Decoder, tx catalog.Transaction, database, schema string) (*acl.Decoded, error) {
	properties, err := tx.SchemaProperties(ctx, schema)
	if pgerr.Is(err, pgerr.InsufficientPrivilege) {
		err = nil
	}
	return decoder.Schema(database, schema, properties), err
}

func (r *Records) schemaNamed(schema string) *acl.Decoded {
	r.mu.Lock()
	decoded := r.schemas[schema]
	r.mu.Unlock()
	if decoded != nil {
		return decoded
	}
	decoded, err := ReadSchema(r.Context(), r.Decoder, r.Tx, r.Database, schema)
	r.note(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.schemas == nil {
		r.schemas = map[string]*acl.Decoded{}
	}
	r.schemas[schema] = decoded
	return decoded
}

// home returns the schema that has the roles.
func (r *Records) home() *acl.Decoded {
	if r.Home == nil {
		return r.schemaNamed(acl.Home)
	}
	decoded, err := ReadSchema(r.Context(), r.Decoder, r.Home, r.Databases[0], acl.Home)
	r.note(err)
	return decoded
}

// Directory returns the stored roles. It must not be modified.
func (r *Records) Directory() acl.Directory {
	r.mu.Lock()
	known := r.directory
	r.mu.Unlock()
	if known != nil {
		return *known
	}
	directory, err := r.home().Directory()
	r.note(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.directory = &directory
	return directory
}

// place is where a Record is stored: in a relation's own properties, or under a topic in those of a schema.
type place struct {
	relation      catalog.Relation
	properties    map[string]string
	schema, topic string
	// isMetadata says that the object is a metadata table, and relation the table that it describes.
	isMetadata bool
}

func (r *Records) placeOf(o acl.Object) place {
	switch relation := o.Relation.(type) {
	case nil:
		if o.Kind == acl.Table {
			return place{}
		}
		return place{schema: cmp.Or(o.Schema, acl.Home), topic: string(o.Kind)}
	case *files.Table:
		return place{relation: relation.Definition, properties: relation.Definition.Properties}
	case *catalog.View:
		if relation.Over != nil {
			return r.placeOf(acl.OfRelation(relation.Over))
		}
		return place{relation: relation, properties: relation.Properties}
	case interface{ Info() *catalog.TableInfo }:
		if relation.Info().IsAttached {
			return place{schema: o.Schema, topic: relation.Info().UUID}
		}
		return place{relation: o.Relation, properties: relation.Info().Properties}
	}
	name := o.Relation.Name()
	if suffix := strings.LastIndexByte(name.Relation, '$'); suffix > 0 {
		described, err := r.Tx.Lookup(r.Context(), catalog.Name{Schema: name.Schema, Relation: name.Relation[:suffix]})
		r.note(err)
		if described != nil {
			p := r.placeOf(acl.OfRelation(described))
			p.isMetadata = true
			return p
		}
	}
	return place{relation: o.Relation}
}

func (r *Records) read(p place) (record acl.Record) {
	var err error
	if p.topic != "" {
		record, err = r.schemaNamed(p.schema).Record(p.topic)
	} else {
		record, err = r.Decoder.Relation(p.properties)
	}
	if err != nil {
		r.note(err)
		return acl.Record{}
	}
	return record
}

// RecordOf returns an object's owner and grants. A metadata table, or an earlier version, has those of its table now.
func (r *Records) RecordOf(o acl.Object) acl.Record {
	if isBuiltIn(o.Schema) {
		return acl.Record{}
	}
	p := r.placeOf(o)
	record := r.read(p)
	if p.relation != nil && r.Latest != nil {
		record = r.latestOf(p.relation, record)
	}
	// Once roles are in use, anyone may use the schema public, as in a new PostgreSQL database.
	if o.Kind == acl.Schema && o.Schema == acl.Home && record.Owner == "" && !r.Directory().IsEmpty() {
		return acl.OpenHome()
	}
	return record
}

func isBuiltIn(schema string) bool {
	return catalog.IsSystemSchema(schema) || schema == catalog.TemporarySchema
}

// latestOf makes a grant or a revocation count in a transaction that sees the catalog as it was before.
func (r *Records) latestOf(relation catalog.Relation, seen acl.Record) acl.Record {
	now, err := r.Latest.Lookup(r.Context(), relation.Name())
	if now == nil {
		r.note(err)
		return seen
	}
	then, wasTable := relation.(catalog.Stored)
	if table, isTable := now.(catalog.Stored); isTable != wasTable || isTable && table.Info().UUID != then.Info().UUID {
		return seen
	}
	if latest := r.read(r.placeOf(acl.OfRelation(now))); latest.Serial > seen.Serial {
		return latest
	}
	return seen
}

// Editable is RecordOf for an object whose record is about to be changed, and so must have an owner.
func (r *Records) Editable(o acl.Object) acl.Record {
	record := r.RecordOf(o)
	switch {
	case record.Owner != "":
		return record
	case o.Kind == acl.Schema && o.Schema == acl.Home:
		return acl.OpenHome()
	}
	return acl.Record{Owner: acl.Server, IsByConfiguration: true}
}

// Store replaces an object's record. The caller has checked that the role may change it.
func (r *Rights) Store(o acl.Object, record acl.Record) error {
	if o.Schema == catalog.TemporarySchema {
		return pgerr.Unsupported("changing the owner or the privileges of a temporary relation")
	}
	if err := cmp.Or(r.CheckWritable(o.Schema), r.Failure()); err != nil {
		return err
	}
	p := r.placeOf(o)
	switch {
	case p.isMetadata:
		return pgerr.New(pgerr.WrongObjectType, `"%s" has the owner and the privileges of its table`, o.Relation.Name().Relation)
	case p.relation == nil:
		return cmp.Or(r.storeFacts(p.schema, record.Facts(p.topic).ChangesFrom(r.read(p).Facts(p.topic))), r.markSchemaOf(o))
	}
	record.Serial++
	change := catalog.Alteration{Set: map[string]string{acl.Property: record.Text()}}
	if _, isView := p.relation.(*catalog.View); isView {
		change = catalog.Alteration{Describe: &catalog.Description{Property: acl.Property, Text: record.Text()}}
	}
	if err := r.Tx.Alter(r.Context(), p.relation.Name(), change); err != nil {
		return err
	}
	return r.markSchemaOf(o)
}

// markSchemaOf gives a relation's schema a record. A listing looks for owners and grants only in the schemas that have one.
func (r *Rights) markSchemaOf(o acl.Object) error {
	schema := acl.OfSchema(o.Schema)
	if o.Kind == acl.Schema || o.Kind == acl.Database || r.RecordOf(schema).Owner != "" {
		return nil
	}
	return r.Store(schema, r.Editable(schema))
}

func (r *Rights) storeFacts(schema string, changes acl.Facts) error {
	defer r.forget()
	for key, text := range changes {
		if err := r.Tx.SetSchemaProperty(r.Context(), schema, key, text); err != nil {
			return err
		}
	}
	return nil
}

// EditDirectory changes the stored roles. The statement must work in the default database.
func (r *Rights) EditDirectory(edit func(*acl.Directory) error) error {
	old := r.Directory()
	if err := cmp.Or(r.CheckWritable(acl.Home), r.Failure()); err != nil {
		return err
	}
	edited := acl.Directory{Roles: slices.Clone(old.Roles), Memberships: slices.Clone(old.Memberships)}
	if err := edit(&edited); err != nil {
		return err
	}
	return r.storeFacts(acl.Home, edited.Facts().ChangesFrom(old.Facts()))
}
