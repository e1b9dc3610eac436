package access

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Guard returns a transaction that refuses what the rights forbid. A relation that it finds can be described, but reading
// its rows takes Permit.
func (r *Rights) Guard(tx catalog.Transaction) catalog.Transaction { return &guard{tx: tx, rights: r} }

// guard does not embed its transaction. A method that is added to catalog.Transaction therefore does not
// compile until it is given a check here.
type guard struct {
	tx     catalog.Transaction
	rights *Rights
}

// These need no right: they show and change nothing that the checked methods have not.

func (g *guard) Refresh()                            { g.tx.Refresh() }
func (g *guard) Freeze(ctx context.Context) error    { return g.tx.Freeze(ctx) }
func (g *guard) Confirm(ctx context.Context) error   { return g.tx.Confirm(ctx) }
func (g *guard) CatchUp(ctx context.Context) error   { return g.tx.CatchUp(ctx) }
func (g *guard) Savepoint() func(context.Context)    { return g.tx.Savepoint() }
func (g *guard) Changed() bool                       { return g.tx.Changed() }
func (g *guard) HasChanged(name catalog.Name) bool   { return g.tx.HasChanged(name) }
func (g *guard) Commit(ctx context.Context) error    { return g.tx.Commit(ctx) }
func (g *guard) Rollback(ctx context.Context)        { g.tx.Rollback(ctx) }
func (g *guard) AwaitTurn(ctx context.Context) error { return g.tx.AwaitTurn(ctx) }

// Guard needs no right, as it can only make this transaction fail.
func (g *guard) Guard(ctx context.Context, name catalog.Name, guard catalog.Guard) error {
	return g.tx.Guard(ctx, name, guard)
}

// HasSchema needs no right: as in PostgreSQL, a schema's name is no secret.
func (g *guard) HasSchema(ctx context.Context, schema string) (bool, error) {
	return g.tx.HasSchema(ctx, schema)
}

// PurgeDropped needs no right, as it only finishes drops that were allowed.
func (g *guard) PurgeDropped(ctx context.Context) (int, error) { return g.tx.PurgeDropped(ctx) }

func (g *guard) Schemas(ctx context.Context) ([]string, error) {
	schemas, err := g.tx.Schemas(ctx)
	schemas = slices.DeleteFunc(slices.Clone(schemas), func(schema string) bool { return !g.rights.MayUse(schema) })
	return schemas, cmp.Or(err, g.rights.Failure())
}

func (g *guard) checkUsage(schema string) error {
	if g.rights.MayCascadeTo(schema) {
		return nil
	}
	return g.rights.Denied(acl.OfSchema(schema))
}

func (g *guard) Relations(ctx context.Context, schema string) ([]catalog.Listing, error) {
	if err := g.checkUsage(schema); err != nil {
		return nil, err
	}
	return g.tx.Relations(ctx, schema)
}

type inViewKey struct{}

// InView marks lookups of the names in a view's query. As in PostgreSQL, those need no right to their schemas.
func InView(ctx context.Context) context.Context { return context.WithValue(ctx, inViewKey{}, true) }

// IsInView reports whether a context comes from InView.
func IsInView(ctx context.Context) bool { return ctx.Value(inViewKey{}) != nil }

func (g *guard) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	isCreated := name.Schema == g.rights.created.Schema && name.Relation == g.rights.created.Relation
	if !IsInView(ctx) && !isCreated {
		if err := g.checkUsage(name.Schema); err != nil {
			return nil, err
		}
	}
	return g.tx.Lookup(ctx, name)
}

func (g *guard) SchemaProperties(ctx context.Context, schema string) (map[string]string, error) {
	if err := g.checkUsage(schema); err != nil {
		return nil, err
	}
	return g.tx.SchemaProperties(ctx, schema)
}

func (g *guard) CreateSchema(ctx context.Context, schema string) error {
	r := g.rights
	if catalog.IsSystemSchema(schema) {
		return pgerr.New(pgerr.DuplicateSchema, `schema "%s" already exists`, schema)
	}
	if err := r.CheckWritable(schema); err != nil {
		return err
	}
	database := acl.Object{Kind: acl.Database}
	if !r.Own().WritesAllOf(schema) && !r.Own().HasAny(database, acl.Create) {
		return r.Denied(database)
	}
	record := r.newRecord(database)
	if err := r.Failure(); err != nil {
		return err
	}
	if err := g.tx.CreateSchema(ctx, schema); err != nil || record.Owner == "" {
		return err
	}
	record = record.With("", r.defaultsFor(acl.Schema, schema))
	return r.storeFacts(schema, record.Facts(string(acl.Schema)))
}

// DropSchema keeps the roles and the database's grants when their home, which always exists, is emptied.
func (g *guard) DropSchema(ctx context.Context, schema string) error {
	r := g.rights
	if err := r.CheckAlter(acl.OfSchema(schema)); err != nil {
		return err
	}
	kept := acl.Facts{}
	if schema == acl.Home {
		for key, text := range r.schemaNamed(schema).Properties {
			if strings.HasPrefix(key, acl.Property) && !strings.HasPrefix(key, acl.Property+"."+string(acl.Schema)) {
				kept[key] = text
			}
		}
	}
	if err := r.Failure(); err != nil {
		return err
	}
	if err := g.tx.DropSchema(ctx, schema); err != nil {
		return err
	}
	return r.storeFacts(schema, kept)
}

func (g *guard) SetSchemaProperty(ctx context.Context, schema, key, value string) error {
	if err := g.rights.CheckAlter(acl.OfSchema(schema)); err != nil {
		return err
	}
	return g.tx.SetSchemaProperty(ctx, schema, key, value)
}

func (g *guard) CreateTable(ctx context.Context, definition catalog.TableDefinition) (err error) {
	r := g.rights
	if err := r.CheckChange(acl.OfSchema(definition.Name.Schema), acl.Create); err != nil {
		return err
	}
	if definition.Properties, err = r.withNewRecord(acl.Table, definition.Name.Schema, definition.Properties); err != nil {
		return err
	}
	if err := g.tx.CreateTable(ctx, definition); err != nil {
		return err
	}
	return r.grantOnNewSequences(definition.Name, definition.Columns...)
}

func (g *guard) CreateView(ctx context.Context, view *catalog.View) error {
	r := g.rights
	name := view.ViewName
	if err := r.CheckWritable(name.Schema); err != nil {
		return err
	}
	existing, err := g.tx.Lookup(ctx, name)
	if err != nil {
		return err
	}
	old, isReplaced := existing.(*catalog.View)
	switch {
	case isReplaced && name.IsOfFunctions():
		err = g.checkFunctions(old, view.Functions)
	case isReplaced:
		err = r.CheckAlter(acl.OfRelation(old))
	default:
		err = r.Require(acl.OfSchema(name.Schema), acl.Create)
	}
	created := *view
	if err == nil && !isReplaced && !name.IsOfFunctions() {
		created.Properties, err = r.withNewRecord(acl.OfRelation(view).Kind, name.Schema, view.Properties)
	}
	if err != nil {
		return err
	}
	return g.tx.CreateView(ctx, &created)
}

// checkFunctions lets a role change or drop only its own among the functions of a name.
func (g *guard) checkFunctions(old *catalog.View, functions []catalog.Function) error {
	r := g.rights
	schema := acl.OfSchema(old.ViewName.Schema)
	if r.Own().MayAlter(schema) {
		return nil
	}
	for _, f := range old.Functions {
		isKept := slices.ContainsFunc(functions, func(other catalog.Function) bool { return catalog.JSON(other) == catalog.JSON(f) })
		if !isKept && !slices.Contains(r.Own().Roles(), f.Owner) {
			return r.Refuse(pgerr.New(pgerr.InsufficientPrivilege, "must be owner of function %s", f.Name))
		}
	}
	return r.Require(schema, acl.Create)
}

// checkOn runs a check on the relation that a name means, unless the configuration lets the role change all of its schema.
func (g *guard) checkOn(ctx context.Context, name catalog.Name, check func(acl.Object) error) error {
	if err := g.rights.CheckWritable(name.Schema); err != nil || g.rights.cascades || g.rights.Own().WritesAllOf(name.Schema) {
		return err
	}
	relation, err := g.tx.Lookup(ctx, name)
	if relation == nil {
		return cmp.Or(err, g.rights.Denied(acl.OfSchema(name.Schema)))
	}
	return check(acl.OfRelation(relation))
}

func (g *guard) checkMaintain(ctx context.Context, name catalog.Name) error {
	return g.checkOn(ctx, name, func(o acl.Object) error { return g.rights.Require(o, acl.Maintain) })
}

func (g *guard) Drop(ctx context.Context, name catalog.Name) error {
	if err := g.checkOn(ctx, name, g.rights.CheckDrop); err != nil {
		return err
	}
	return g.tx.Drop(ctx, name)
}

func (g *guard) Rename(ctx context.Context, from, to catalog.Name) error {
	if err := cmp.Or(g.checkOn(ctx, from, g.rights.CheckAlter), g.rights.CheckChange(acl.OfSchema(to.Schema), acl.Create)); err != nil {
		return err
	}
	return g.tx.Rename(ctx, from, to)
}

func (g *guard) Alter(ctx context.Context, name catalog.Name, changes ...catalog.Alteration) error {
	var added []catalog.Column
	for _, change := range changes {
		value, adopts := change.Set[catalog.Owned]
		if adopts && !g.rights.IsAdmin() {
			return pgerr.New(pgerr.InsufficientPrivilege, `only an admin may set "%s"`, catalog.Owned)
		}
		if adopts && value != "true" {
			return pgerr.New(pgerr.InvalidParameterValue, `"%s" can only be set to true`, catalog.Owned).
				WithHint(`To keep a table's files, set "gc.enabled" to false.`)
		}
		if change.Add != nil {
			added = append(added, *change.Add)
		}
	}
	if err := g.checkOn(ctx, name, g.rights.CheckAlter); err != nil {
		return err
	}
	if err := g.tx.Alter(ctx, name, changes...); err != nil {
		return err
	}
	return g.rights.grantOnNewSequences(name, added...)
}

func (g *guard) ChangeRef(ctx context.Context, name catalog.Name, change catalog.RefChange) error {
	if err := g.checkOn(ctx, name, g.rights.CheckAlter); err != nil {
		return err
	}
	return g.tx.ChangeRef(ctx, name, change)
}

// Write is for a table that the statement has been admitted to, or for one whose definition it may change.
func (g *guard) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	err := g.rights.CheckWritable(name.Schema)
	if _, isAdmitted := g.rights.admitted.Load(name.String()); !isAdmitted {
		err = g.checkOn(ctx, name, g.rights.CheckAlter)
	}
	if err != nil {
		return nil, err
	}
	return g.tx.Write(ctx, name, options)
}

// Advance leaves the privileges to CheckSequence, as they differ with the function that is called.
func (g *guard) Advance(ctx context.Context, sequence *catalog.Sequence, step catalog.SequenceStep) error {
	if err := g.rights.CheckWritable(sequence.Holder.Schema); err != nil {
		return err
	}
	return g.tx.Advance(ctx, sequence, step)
}

func (g *guard) Cluster(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	if err := g.checkMaintain(ctx, name); err != nil {
		return err
	}
	return g.tx.Cluster(ctx, name, resources)
}

func (g *guard) Vacuum(ctx context.Context, name catalog.Name, resources catalog.Resources) (catalog.VacuumReport, error) {
	if err := g.checkMaintain(ctx, name); err != nil {
		return catalog.VacuumReport{}, err
	}
	return g.tx.Vacuum(ctx, name, resources)
}

func (g *guard) SetStatistics(ctx context.Context, table catalog.Stored, statistics *catalog.Statistics) error {
	if err := g.checkMaintain(ctx, table.Name()); err != nil {
		return err
	}
	return g.tx.SetStatistics(ctx, table, statistics)
}
