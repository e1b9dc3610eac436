package access

import (
	"cmp"
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Rights are what one statement may do.
type Rights struct {
	User
	// ReadOnly is set in a read-only transaction. Command then names the statement in the refusal.
	ReadOnly bool
	Command  string
	// Locked, if set, is why nothing but temporary tables may be changed in the statement's database.
	Locked error
}

// CheckWrite fails unless the statement may change what a schema holds.
func (r *Rights) CheckWrite(schema string) error {
	switch {
	case r.ReadOnly && schema != catalog.TemporarySchema:
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", r.Command)
	case catalog.IsSystemSchema(schema) || !r.MayWrite(schema):
		return ErrSchemaDenied(schema)
	case schema != catalog.TemporarySchema:
		return r.Locked
	}
	return nil
}

// Guard returns a transaction that refuses what the rights forbid.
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
	return slices.DeleteFunc(slices.Clone(schemas), func(schema string) bool { return !g.rights.MayRead(schema) }), err
}

func (g *guard) Relations(ctx context.Context, schema string) ([]catalog.Listing, error) {
	if !g.rights.MayRead(schema) {
		return nil, ErrSchemaDenied(schema)
	}
	return g.tx.Relations(ctx, schema)
}

func (g *guard) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	if !g.rights.MayRead(name.Schema) {
		return nil, ErrSchemaDenied(name.Schema)
	}
	return g.tx.Lookup(ctx, name)
}

func (g *guard) SchemaProperties(ctx context.Context, schema string) (map[string]string, error) {
	if !g.rights.MayRead(schema) {
		return nil, ErrSchemaDenied(schema)
	}
	return g.tx.SchemaProperties(ctx, schema)
}

func (g *guard) CreateSchema(ctx context.Context, schema string) error {
	if catalog.IsSystemSchema(schema) {
		return pgerr.New(pgerr.DuplicateSchema, `schema "%s" already exists`, schema)
	}
	if err := g.rights.CheckWrite(schema); err != nil {
		return err
	}
	return g.tx.CreateSchema(ctx, schema)
}

func (g *guard) DropSchema(ctx context.Context, schema string) error {
	if err := g.rights.CheckWrite(schema); err != nil {
		return err
	}
	return g.tx.DropSchema(ctx, schema)
}

func (g *guard) SetSchemaProperty(ctx context.Context, schema, key, value string) error {
	if err := g.rights.CheckWrite(schema); err != nil {
		return err
	}
	return g.tx.SetSchemaProperty(ctx, schema, key, value)
}

func (g *guard) CreateTable(ctx context.Context, definition catalog.TableDefinition) error {
	if err := g.rights.CheckWrite(definition.Name.Schema); err != nil {
		return err
	}
	return g.tx.CreateTable(ctx, definition)
}

func (g *guard) CreateView(ctx context.Context, view *catalog.View) error {
	if err := g.rights.CheckWrite(view.ViewName.Schema); err != nil {
		return err
	}
	return g.tx.CreateView(ctx, view)
}

func (g *guard) Drop(ctx context.Context, name catalog.Name) error {
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return err
	}
	return g.tx.Drop(ctx, name)
}

func (g *guard) Rename(ctx context.Context, from, to catalog.Name) error {
	if err := cmp.Or(g.rights.CheckWrite(from.Schema), g.rights.CheckWrite(to.Schema)); err != nil {
		return err
	}
	return g.tx.Rename(ctx, from, to)
}

func (g *guard) Alter(ctx context.Context, name catalog.Name, changes ...catalog.Alteration) error {
	for _, change := range changes {
		value, adopts := change.Set[catalog.Owned]
		if adopts && !g.rights.Admin {
			return pgerr.New(pgerr.InsufficientPrivilege, `only an admin may set "%s"`, catalog.Owned)
		}
		if adopts && value != "true" {
			return pgerr.New(pgerr.InvalidParameterValue, `"%s" can only be set to true`, catalog.Owned).
				WithHint(`To keep a table's files, set "gc.enabled" to false.`)
		}
	}
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return err
	}
	return g.tx.Alter(ctx, name, changes...)
}

func (g *guard) ChangeRef(ctx context.Context, name catalog.Name, change catalog.RefChange) error {
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return err
	}
	return g.tx.ChangeRef(ctx, name, change)
}

func (g *guard) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return nil, err
	}
	return g.tx.Write(ctx, name, options)
}

func (g *guard) Advance(ctx context.Context, sequence *catalog.Sequence, step catalog.SequenceStep) error {
	if err := g.rights.CheckWrite(sequence.Holder.Schema); err != nil {
		return err
	}
	return g.tx.Advance(ctx, sequence, step)
}

func (g *guard) Cluster(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return err
	}
	return g.tx.Cluster(ctx, name, resources)
}

func (g *guard) Vacuum(ctx context.Context, name catalog.Name, resources catalog.Resources) (catalog.VacuumReport, error) {
	if err := g.rights.CheckWrite(name.Schema); err != nil {
		return catalog.VacuumReport{}, err
	}
	return g.tx.Vacuum(ctx, name, resources)
}

func (g *guard) SetStatistics(ctx context.Context, table catalog.Stored, statistics *catalog.Statistics) error {
	if err := g.rights.CheckWrite(table.Name().Schema); err != nil {
		return err
	}
	return g.tx.SetStatistics(ctx, table, statistics)
}
