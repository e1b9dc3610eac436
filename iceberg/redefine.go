package iceberg

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A Remote cannot drop a table and create another under its name in one request. So where a transaction does both,
// the old table is emptied and given the new definition, which is one update. It keeps its UUID and its snapshots.

// redefineDropped makes a table that the transaction has dropped into the one that it now creates, if that is possible.
// wanted is the metadata that a new table would have.
func (x *transaction) redefineDropped(ctx context.Context, definition catalog.TableDefinition, wanted table.Metadata) (bool, error) {
	name := plain(definition.Name)
	i := slices.IndexFunc(x.dropped, func(p *pending) bool { return p.from == name && p.old != nil && p.old.Table != nil })
	if x.catalog.remote == nil || i < 0 {
		return false, nil
	}
	old := x.dropped[i].old
	v := x.catalog.version(old)
	schema, err := v.successorSchema(name, definition, wanted.CurrentSchema())
	if err != nil {
		return false, err
	}
	if !x.catalog.metastore.Owns(old) || !v.canBecome(schema, wanted.Version()) {
		return false, nil
	}
	x.dropped = slices.Delete(slices.Clone(x.dropped), i, i+1)
	p := &pending{from: name, old: old, now: old, replaces: true}
	x.put(name, p)
	emptying := &rowChange{
		name:      name,
		branch:    table.MainBranch,
		operation: table.OpDelete,
		replace:   true,
		base:      x.basisOf(p, table.MainBranch),
	}
	if err := x.change(ctx, name, emptying.step); err != nil {
		return false, err
	}
	return true, x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		return d.redefinition(definition, schema, wanted)
	})
}

// successorSchema numbers the fields of a new definition. A column keeps its id only if its name and type stay, so that
// no value which was written for the old definition can be read as another column's.
func (v *version) successorSchema(name catalog.Name, definition catalog.TableDefinition, wanted *iceberg.Schema) (*iceberg.Schema, error) {
	lastID := v.Table.LastColumnID()
	fresh, err := iceberg.AssignFreshSchemaIDs(wanted, func() int {
		lastID++
		return lastID
	})
	if err != nil {
		return nil, err
	}
	fields := fresh.Fields()
	for position, old := range v.schema.Source.Fields() {
		i := slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return f.Name == old.Name })
		if i < 0 || fields[i].Required != old.Required || fields[i].Type.String() != old.Type.String() {
			continue
		}
		if declared, err := v.declaredType(name, &v.schema.Fields[position]); err == nil && declared.Equal(definition.Columns[i].Type) {
			fields[i].ID = old.ID
			fields[i].Type = old.Type
		}
	}
	format.SpellFloatDefaults(fields)
	return iceberg.NewSchema(v.allSchemas()[0].Source.ID+1, fields...), nil
}

// canBecome reports whether the table would be, with another schema, as good as a new one.
func (v *version) canBecome(schema *iceberg.Schema, formatVersion int) bool {
	if v.Table.Version() != formatVersion || !collectsGarbage(v.Entry) || v.unsorted != nil || v.corrections != nil {
		return false
	}
	for ref := range v.Table.Refs() {
		if ref != table.MainBranch {
			return false
		}
	}
	// Other engines cannot read a table any of whose specs has lost its source.
	for _, spec := range v.manifests.Specs {
		for _, field := range spec.Fields() {
			if _, kept := schema.FindFieldByID(field.SourceID()); !kept {
				return false
			}
		}
	}
	return v.checkNames(schema.Fields()) == nil
}

// redefinition returns the updates that give the table a new schema, layout and properties.
func (v *version) redefinition(definition catalog.TableDefinition, schema *iceberg.Schema, wanted table.Metadata) ([]table.Update, error) {
	partitioning, err := v.partitionUpdates(definition.Properties[catalog.PartitionBy], schema, wanted.Version())
	if err != nil {
		return nil, err
	}
	ordering, _, err := v.sortUpdates(definition.Properties[catalog.SortBy], schema)
	if err != nil {
		return nil, err
	}
	described, err := fieldProperties(definition, schema, wanted.Version())
	if err != nil {
		return nil, err
	}
	properties := map[string]string{}
	for key := range v.properties {
		if !metastore.IsBookkeeping(key) && !isTypeOfLostField(key, schema) {
			properties[key] = ""
		}
	}
	maps.Copy(properties, wanted.Properties())
	maps.Copy(properties, described)
	return slices.Concat(v.schemaUpdates(schema), partitioning, ordering, v.propertyUpdates(properties)), nil
}

// isTypeOfLostField reports whether a property declares the type of a field that only earlier snapshots have.
func isTypeOfLostField(key string, schema *iceberg.Schema) bool {
	text, isType := strings.CutPrefix(key, typePrefix)
	id, _ := strconv.Atoi(text) // No field has the id 0, which stands for a damaged one.
	_, isKept := schema.FindFieldByID(id)
	return isType && !isKept
}
