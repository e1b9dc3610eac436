package reflection

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/access"
)

// guard keeps every statement but a refresh from changing what a Reflection holds, and
// keeps the registry in step with drops and renames.
type guard struct {
	catalog.Transaction
	store *Store
}

// Guard returns a transaction through which only a refresh can change what a Reflection holds.
func (s *Store) Guard(tx catalog.Transaction) catalog.Transaction {
	return &guard{Transaction: tx, store: s}
}

// Lookup refuses a Reflection, and its metadata tables, to a role that may not read its sources and has been granted nothing on it.
func (g *guard) Lookup(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	if name.Schema == AutomaticSchema && !g.store.Rights.IsAdmin() {
		return nil, refuseAutomatic(name.Schema)
	}
	relation, err := g.Transaction.Lookup(ctx, name)
	if relation == nil || access.IsInView(ctx) {
		return relation, err
	}
	if err := g.store.checkKnown(ctx, relation); err != nil {
		return nil, err
	}
	return relation, nil
}

func (g *guard) find(ctx context.Context, name catalog.Name) (*Reflection, error) {
	relation, err := g.Transaction.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	return asReflection(relation)
}

func (g *guard) CreateTable(ctx context.Context, definition catalog.TableDefinition) error {
	if err := catalog.RefuseReserved(maps.Keys(definition.Properties)); err != nil {
		return err
	}
	return g.Transaction.CreateTable(ctx, definition)
}

func (g *guard) Alter(ctx context.Context, name catalog.Name, changes ...catalog.Alteration) error {
	r, err := g.find(ctx, name)
	if err := cmp.Or(err, refuseAutomatic(name.Schema)); err != nil {
		return err
	}
	changes = slices.Clone(changes)
	for i, change := range changes {
		if err := cmp.Or(catalog.RefuseReserved(slices.Values(change.Reset)), catalog.RefuseReserved(maps.Keys(change.Set))); err != nil {
			return err
		}
		if r == nil {
			continue
		}
		if change.Set == nil && change.Reset == nil {
			return pgerr.New(pgerr.WrongObjectType, `cannot change the columns of materialized view "%s"`, name.Relation)
		}
		if err := g.store.checkScheduleChange(ctx, r, change); err != nil {
			return err
		}
		if slices.Contains(change.Reset, refreshEveryOption) {
			changes[i].Reset = append(slices.Clip(change.Reset), refreshEveryKey)
		}
		if changes[i].Set, err = withStoredPeriod(change.Set); err != nil {
			return err
		}
	}
	return g.Transaction.Alter(ctx, name, changes...)
}

func (g *guard) refuseChange(ctx context.Context, name catalog.Name) error {
	r, err := g.find(ctx, name)
	if err == nil && r != nil {
		return pgerr.New(pgerr.WrongObjectType, `cannot change materialized view "%s"`, name.Relation)
	}
	return cmp.Or(err, refuseAutomatic(name.Schema))
}

func (g *guard) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	if err := g.refuseChange(ctx, name); err != nil {
		return nil, err
	}
	return g.Transaction.Write(ctx, name, options)
}

func (g *guard) ChangeRef(ctx context.Context, name catalog.Name, change catalog.RefChange) error {
	if err := g.refuseChange(ctx, name); err != nil {
		return err
	}
	return g.Transaction.ChangeRef(ctx, name, change)
}

func (g *guard) Drop(ctx context.Context, name catalog.Name) error {
	// A Reflection that cannot be read can still be dropped. Its entry then names nothing, and is ignored.
	r, _ := g.find(ctx, name)
	if err := g.Transaction.Drop(ctx, name); err != nil || r == nil {
		return err
	}
	return g.store.register(ctx, r.ID, name.Schema, nil)
}

func (g *guard) Rename(ctx context.Context, from, to catalog.Name) error {
	if err := refuseAutomatic(from.Schema, to.Schema); err != nil {
		return err
	}
	entries, err := g.store.entries(ctx)
	if err == nil {
		err = g.Transaction.Rename(ctx, from, to)
	}
	for _, entry := range entries {
		if moved := entry.registryEntry; err == nil && moved.Schema == from.Schema && moved.Name == from.Relation {
			moved.Schema = to.Schema
			moved.Name = to.Relation
			err = cmp.Or(g.store.register(ctx, entry.id, from.Schema, nil), g.store.register(ctx, entry.id, to.Schema, &moved))
		}
	}
	return err
}

// DropSchema keeps the registry when its common home, which always exists, is emptied.
func (g *guard) DropSchema(ctx context.Context, schema string) error {
	if err := refuseAutomatic(schema); err != nil {
		return err
	}
	properties, err := propertiesOf(ctx, g.store.System, commonHome)
	if err == nil {
		err = g.Transaction.DropSchema(ctx, schema)
	}
	for key, value := range properties {
		if err == nil && schema == commonHome && strings.HasPrefix(key, registryPrefix) {
			err = g.store.System.SetSchemaProperty(ctx, schema, key, value)
		}
	}
	return err
}
