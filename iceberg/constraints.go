package iceberg

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// constraintsProperty holds formatMark and the JSON of a catalog.Constraints.
const constraintsProperty = catalog.OwnPrefix + "constraints"

// Constraints implements catalog.Constrained. Identifier fields are a primary key too, whoever set them.
func (t *snapshotTable) Constraints() (constraints catalog.Constraints, _ error) {
	text, isSet, err := t.own(constraintsProperty)
	if err != nil {
		return constraints, err
	}
	if isSet && json.Unmarshal([]byte(text), &constraints) != nil {
		return constraints, errUnknownFormat(constraintsProperty)
	}
	if identifiers := t.schema.Source.IdentifierFieldIDs; len(identifiers) > 0 && constraints.PrimaryKey() == nil {
		name := catalog.ConstraintName(t.name.Relation, nil, "pkey")
		constraints.Own = append(constraints.Own, catalog.Constraint{Name: name, Kind: catalog.PrimaryKey, Columns: identifiers})
	}
	// As in PostgreSQL, a constraint goes with any of its columns. Another engine may have dropped one.
	constraints.Own = slices.DeleteFunc(constraints.Own, func(c catalog.Constraint) bool {
		return slices.ContainsFunc(c.Columns, func(id int) bool { return catalog.ColumnByID(t, id) < 0 })
	})
	return constraints, nil
}

func (t *snapshotTable) markPrimaryKey() {
	constraints, _ := t.Constraints() // Those that cannot be read fail only writes.
	key := constraints.PrimaryKey()
	for i, column := range t.columns {
		t.columns[i].Key = key != nil && slices.Contains(key.Columns, column.FieldID)
	}
}

// constrain replaces a table's constraints. The caller has checked the rows against them.
func (x *transaction) constrain(ctx context.Context, name catalog.Name, constraints *catalog.Constraints) error {
	text := ""
	if len(constraints.Own)+len(constraints.Referrers) > 0 {
		encoded, err := json.Marshal(constraints)
		if err != nil {
			return err
		}
		text = formatMark + string(encoded)
	}
	refersToAnother := func(c catalog.Constraint) bool { return c.References != nil && c.References.Table != nil }
	if x.catalog.remote != nil && slices.ContainsFunc(constraints.Own, refersToAnother) {
		return pgerr.Unsupported("a foreign key to another table on this catalog").
			WithDetail("Enforcing it needs a commit that checks two tables atomically.")
	}
	err := x.change(ctx, name, func(_ context.Context, d *draft) ([]table.Update, error) {
		updates := d.propertyUpdates(map[string]string{constraintsProperty: text})
		return append(updates, d.identifierUpdates(constraints.PrimaryKey())...), nil
	})
	if p := x.relations[name]; err != nil || x.catalog.remote == nil || p.old == nil {
		return err
	}
	// No commit to a Remote can require a property to be unchanged, but each requires the snapshot to be.
	// An empty one so stops the writers that have not seen the constraints.
	empty := &rowChange{
		name:      name,
		branch:    catalog.MainBranch,
		operation: table.OpAppend,
		base:      x.basisOf(x.relations[name], catalog.MainBranch),
	}
	return x.change(ctx, name, empty.step)
}

// identifierUpdates show other engines a primary key, as far as Iceberg allows. key is nil for none.
func (v *version) identifierUpdates(key *catalog.Constraint) []table.Update {
	var identifiers []int
	if key != nil && !slices.ContainsFunc(key.Columns, func(id int) bool { return !v.canIdentify(id) }) {
		identifiers = key.Columns
	}
	current := v.schema.Source
	if slices.Equal(slices.Sorted(slices.Values(identifiers)), slices.Sorted(slices.Values(current.IdentifierFieldIDs))) {
		return nil
	}
	schema := iceberg.NewSchemaWithIdentifiers(v.allSchemas()[0].Source.ID+1, identifiers, current.Fields()...)
	for _, earlier := range v.allSchemas() {
		if earlier.Source.Equals(schema) {
			return []table.Update{table.NewSetCurrentSchemaUpdate(earlier.Source.ID)}
		}
	}
	return []table.Update{table.NewAddSchemaUpdate(schema), table.NewSetCurrentSchemaUpdate(lastAdded)}
}

func (v *version) canIdentify(id int) bool {
	field, _, _ := v.schema.Find(id)
	return field != nil && field.Required && !field.IsNested() && field.Type.Layout() != types.LayoutFloat
}
