package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// lastAdded stands, in an update, for the id that the one before was given.
const lastAdded = -1

func (x *transaction) Alter(ctx context.Context, name catalog.Name, changes ...catalog.Alteration) error {
	name = plain(name)
	for _, change := range changes {
		if change.Follow != nil {
			if err := x.followInProperties(ctx, name, change.Follow); err != nil {
				return err
			}
			continue
		}
		if err := x.Guard(ctx, name, catalog.Guard{Exclusive: true}); err != nil {
			return err
		}
		if change.Constraints != nil {
			if err := x.constrain(ctx, name, change.Constraints); err != nil {
				return err
			}
			continue
		}
		if change.Describe != nil {
			if err := x.describeView(ctx, name, *change.Describe); err != nil {
				return err
			}
			continue
		}
		_, v, err := x.editTable(ctx, name)
		if err != nil {
			return err
		}
		a := &alteration{
			Alteration:   change,
			name:         name,
			schemaID:     v.schema.Source.ID,
			lastColumnID: v.Table.LastColumnID(),
			specID:       v.spec().ID(),
		}
		a.ownerMark = x.catalog.metastore.Mark(v.UUID())
		if dependsOnRows(change, v.schema) {
			a.onlyAfter = new(snapshotID(v.snapshot))
		}
		if err := x.change(ctx, name, a.step); err != nil {
			return err
		}
	}
	return nil
}

// dependsOnRows reports whether a change holds only for the rows that were checked for NULL or against a
// type, or given a default.
func dependsOnRows(change catalog.Alteration, schema *format.Schema) bool {
	if column := change.Change; column != nil {
		old, _, _ := schema.Find(column.FieldID)
		return old == nil || column.NotNull && !old.Required || !old.Type.Equal(column.Type)
	}
	return change.Add != nil && change.Initial == nil && (change.Add.NotNull || change.Add.HasDefault())
}

// alteration is a change to a table's definition, which holds only if no other came first.
type alteration struct {
	catalog.Alteration
	name                           catalog.Name
	schemaID, lastColumnID, specID int
	// ownerMark makes the table this catalog's own.
	ownerMark string
	onlyAfter *int64
}

func (a *alteration) step(_ context.Context, d *draft) ([]table.Update, error) {
	if d.schema.Source.ID != a.schemaID || d.Table.LastColumnID() != a.lastColumnID || d.spec().ID() != a.specID ||
		a.onlyAfter != nil && *a.onlyAfter != snapshotID(d.snapshot) {
		return nil, concurrentUpdate(a.name, "It was changed while it was being altered.")
	}
	if d.unsorted != nil {
		return nil, d.unsorted
	}
	if a.Add == nil && a.Change == nil && a.Drop == "" {
		return a.changeProperties(d.version)
	}
	fields := d.schema.Source.Fields()
	keys := slices.Clone(d.schema.Source.IdentifierFieldIDs)
	properties := map[string]string{}
	var err error
	switch {
	case a.Add != nil:
		fields, err = a.addColumn(d.version, fields, properties)
	case a.Change != nil:
		err = a.changeColumn(d.version, fields, properties)
	default:
		fields, err = a.dropColumn(d.version, fields, properties)
	}
	if err != nil {
		return nil, err
	}
	for i, field := range fields {
		if slices.ContainsFunc(fields[:i], func(f iceberg.NestedField) bool { return f.Name == field.Name }) {
			return nil, pgerr.New(pgerr.DuplicateColumn, "column %q of relation %q already exists", field.Name, a.name.Relation)
		}
	}
	if slices.ContainsFunc(d.schema.Fields, func(old parquet.Field) bool {
		return slices.Contains(keys, old.ID) &&
			!slices.ContainsFunc(fields, func(f iceberg.NestedField) bool { return f.ID == old.ID && f.Required })
	}) {
		keys = nil
	}
	if err := remap(d.mapping, fields, properties); err != nil {
		return nil, err
	}
	if err := d.checkNames(fields); err != nil {
		return nil, err
	}
	d.moveColumnProperties(fields, properties)
	format.SpellFloatDefaults(fields)
	schema := iceberg.NewSchemaWithIdentifiers(d.allSchemas()[0].Source.ID+1, keys, fields...)
	return append(d.schemaUpdates(schema), d.propertyUpdates(properties)...), nil
}

// schemaUpdates makes a schema the current one. A server that runs Iceberg's Java library does not add
// what the table has had before, and lastAdded then names nothing. So such a schema, spec or order is named by its id.
func (v *version) schemaUpdates(schema *iceberg.Schema) []table.Update {
	text := schemaText(schema)
	for _, earlier := range v.allSchemas() {
		if schemaText(earlier.Source) == text {
			return []table.Update{table.NewSetCurrentSchemaUpdate(earlier.Source.ID)}
		}
	}
	return []table.Update{table.NewAddSchemaUpdate(schema), table.NewSetCurrentSchemaUpdate(lastAdded)}
}

// schemaText is the same for two schemas that differ only in their ids, whichever Go types their defaults have.
func schemaText(schema *iceberg.Schema) string {
	fields := schema.Fields()
	format.SpellFloatDefaults(fields)
	text, _ := json.Marshal(fields) // They have a JSON form, as they are stored in it.
	return fmt.Sprint(string(text), slices.Sorted(slices.Values(schema.IdentifierFieldIDs)))
}

// partitionUpdates makes the spec that the text of partition_by describes the default.
func (v *version) partitionUpdates(text string, schema *iceberg.Schema, formatVersion int) ([]table.Update, error) {
	layout, err := format.ParseLayout(catalog.PartitionBy, text, schema, false)
	if err != nil {
		return nil, err
	}
	lastID := format.ValueOr(v.Table.LastPartitionSpecID(), iceberg.PartitionDataIDStart-1)
	spec := layout.Spec(schema, append(v.Table.PartitionSpecs(), *v.spec()), lastID, formatVersion)
	for _, earlier := range v.Table.PartitionSpecs() {
		if earlier.CompatibleWith(&spec) {
			return []table.Update{table.NewSetDefaultSpecUpdate(earlier.ID())}, nil
		}
	}
	return []table.Update{table.NewAddPartitionSpecUpdate(&spec, false), table.NewSetDefaultSpecUpdate(lastAdded)}, nil
}

// sortUpdates makes the order that the text of sort_by describes the default. It also returns the parsed text.
func (v *version) sortUpdates(text string, schema *iceberg.Schema) ([]table.Update, format.Layout, error) {
	layout, err := format.ParseLayout(catalog.SortBy, text, schema, true)
	if err != nil {
		return nil, layout, err
	}
	order, err := layout.SortOrder()
	if err != nil {
		return nil, layout, err
	}
	terms := format.SortLayout(order).Terms
	for _, earlier := range v.Table.SortOrders() {
		if slices.EqualFunc(format.SortLayout(earlier).Terms, terms, format.Term.Equal) {
			return []table.Update{table.NewSetDefaultSortOrderUpdate(earlier.OrderID())}, layout, nil
		}
	}
	return []table.Update{table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(lastAdded)}, layout, nil
}

// remap gives a table's name mapping, if it has one, the names that its columns have now.
func remap(mapping iceberg.NameMapping, fields []iceberg.NestedField, properties map[string]string) error {
	if len(mapping) == 0 {
		return nil
	}
	mapping = slices.Clone(mapping)
	for _, field := range fields {
		// A name that already leads to a field keeps doing so, as files without ids depend on it.
		if slices.ContainsFunc(mapping, func(m iceberg.MappedField) bool { return slices.Contains(m.Names, field.Name) }) {
			continue
		}
		if i := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool { return m.FieldID != nil && *m.FieldID == field.ID }); i >= 0 {
			mapping[i].Names = append(slices.Clip(mapping[i].Names), field.Name)
		} else {
			mapping = append(mapping, iceberg.NewSchema(0, field).NameMapping()...)
		}
	}
	text, err := json.Marshal(mapping)
	properties[table.DefaultNameMappingKey] = string(text)
	return err
}

// propertyUpdates stores the version's corrections and some properties. It removes those that are given as empty.
func (v *version) propertyUpdates(properties map[string]string) (updates []table.Update) {
	changes := map[string]string{}
	maps.Copy(changes, v.corrections)
	maps.Copy(changes, properties)
	stored := v.Table.Properties()
	set := map[string]string{}
	removed := []string(nil)
	for key, value := range changes {
		if _, has := stored[key]; value == "" && has {
			removed = append(removed, key)
		} else if value != stored[key] {
			set[key] = value
		}
	}
	if len(set) > 0 {
		updates = append(updates, table.NewSetPropertiesUpdate(set))
	}
	if len(removed) > 0 {
		updates = append(updates, table.NewRemovePropertiesUpdate(removed))
	}
	return updates
}

func (a *alteration) addColumn(v *version, fields []iceberg.NestedField, properties map[string]string) ([]iceberg.NestedField, error) {
	lastID := v.Table.LastColumnID() + 1
	version := v.Table.Version()
	field, err := newField(*a.Add, lastID, &lastID, version)
	if err != nil {
		return nil, err
	}
	setWriteDefault(&field, *a.Add, version)
	declareType(field, *a.Add, properties)
	declareDefault(field, *a.Add, properties)
	if a.Initial != nil {
		var exact bool
		field.InitialDefault, exact = format.DefaultOf(field.Type, a.Add.Type, a.Initial)
		if version < 3 || !exact {
			return nil, catalog.ErrNoInitialValue
		}
	}
	return append(fields, field), nil
}

func (a *alteration) changeColumn(v *version, fields []iceberg.NestedField, properties map[string]string) error {
	i := slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return f.ID == a.Change.FieldID })
	if i < 0 {
		return a.noColumn(a.Change.Name)
	}
	field := &fields[i]
	old, unknown := v.declaredType(a.name, &v.schema.Fields[i])
	if !old.Equal(a.Change.Type) {
		if err := a.changeType(field, old); err != nil {
			return err
		}
	}
	if !old.Equal(a.Change.Type) || old.Collation() != a.Change.Type.Collation() || unknown != nil {
		declareType(*field, *a.Change, properties)
	}
	// A default that stays is left as it is stored, which may be in a form that only other engines write.
	oldDefault, unreadable := v.defaultOf(a.name, &v.schema.Fields[i], *field)
	isComputed := a.Change.Computed != nil || v.properties[computedKey(field.ID)] != ""
	if unreadable != nil || isComputed || !old.Equal(a.Change.Type) || !sameValue(old, oldDefault, a.Change.Default) {
		setWriteDefault(field, *a.Change, v.Table.Version())
		declareDefault(*field, *a.Change, properties)
	}
	field.Name = a.Change.Name
	field.Doc = a.Change.Doc
	field.Required = a.Change.NotNull
	return nil
}

func sameValue(t types.Type, a, b any) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(types.AppendText(nil, t, a, nil), types.AppendText(nil, t, b, nil))
}

// changeType gives a field the Iceberg type of the changed column, if files that have the old one can be read as that.
func (a *alteration) changeType(field *iceberg.NestedField, old types.Type) error {
	list, wasList := field.Type.(*iceberg.ListType)
	lastID := 0
	wanted, err := newField(*a.Change, field.ID, &lastID, 2)
	if err != nil {
		return err
	}
	from, to := field.Type, wanted.Type
	if wider, isList := wanted.Type.(*iceberg.ListType); wasList && isList {
		wider.ElementID = list.ElementID
		wider.ElementRequired = list.ElementRequired
		from, to = list.Element, wider.Element
	}
	if !widens(from, to) {
		return pgerr.Unsupported("changing the type of column %q from %s to %s", field.Name, old, a.Change.Type).
			WithDetail("Iceberg can widen integer to bigint, real to double precision, and the precision of a numeric.").
			WithHint("Add a column of the new type, fill it with UPDATE, and drop the old one.")
	}
	field.Type = wanted.Type
	return nil
}

func widens(from, to iceberg.Type) bool {
	switch from := from.(type) {
	case iceberg.Int32Type:
		return to.Equals(from) || to.Equals(iceberg.Int64Type{})
	case iceberg.Float32Type:
		return to.Equals(from) || to.Equals(iceberg.Float64Type{})
	case iceberg.DecimalType:
		to, ok := to.(iceberg.DecimalType)
		return ok && to.Scale() == from.Scale() && to.Precision() >= from.Precision()
	}
	return to.Equals(from)
}

func (a *alteration) noColumn(name string) error {
	return pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", name, a.name.Relation)
}

func (a *alteration) dropColumn(v *version, fields []iceberg.NestedField, properties map[string]string) ([]iceberg.NestedField, error) {
	i := slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return f.Name == a.Drop })
	if i < 0 {
		return nil, a.noColumn(a.Drop)
	}
	if len(fields) == 1 {
		return nil, pgerr.Unsupported("dropping a table's only column")
	}
	inColumn := func(id int) bool {
		field, column, _ := v.schema.Find(id)
		return field != nil && column == i
	}
	order, err := v.sortLayout()
	if err != nil {
		return nil, err
	}
	for option, layout := range map[string]format.Layout{catalog.PartitionBy: format.PartitionLayout(v.spec()), catalog.SortBy: order} {
		if slices.ContainsFunc(layout.Terms, func(t format.Term) bool { return inColumn(t.SourceID) }) {
			return nil, pgerr.New(pgerr.DependentObjectsStillExist,
				"cannot drop column %s of table %s because its %s uses it", a.Drop, a.name, option).
				WithHint("Change that first: ALTER TABLE ... SET (%s = '...').", option)
		}
	}
	// Other engines cannot read a table any of whose specs has lost its source.
	for _, spec := range v.manifests.Specs {
		for _, field := range spec.Fields() {
			if inColumn(field.SourceID()) {
				return nil, pgerr.New(pgerr.DependentObjectsStillExist,
					"cannot drop column %s of table %s because an earlier partition_by used it", a.Drop, a.name).
					WithHint("Copy the table with CREATE TABLE ... AS.")
			}
		}
	}
	// Its declared type stays, for the snapshots that still have the column.
	declareDefault(fields[i], catalog.Column{}, properties)
	return slices.Delete(fields, i, i+1), nil
}

func (a *alteration) changeProperties(v *version) (updates []table.Update, err error) {
	properties := map[string]string{}
	maps.Copy(properties, a.Set)
	for _, key := range a.Reset {
		properties[key] = ""
	}
	if _, adopts := a.Set[catalog.Owned]; adopts {
		delete(properties, catalog.Owned)
		properties[metastore.OwnerProperty] = a.ownerMark
	}
	version, err := formatVersion(properties, v.Table.Version())
	if err != nil {
		return nil, err
	}
	if version < v.Table.Version() {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "a table of format version %d cannot go back to %d", v.Table.Version(), version)
	}
	if version > v.Table.Version() {
		updates = append(updates, table.NewUpgradeFormatVersionUpdate(version))
	}
	if text, changed := properties[catalog.PartitionBy]; changed {
		partitioning, err := v.partitionUpdates(text, v.schema.Source, version)
		if err != nil {
			return nil, err
		}
		updates = append(updates, partitioning...)
	}
	if text, changed := properties[catalog.SortBy]; changed {
		ordering, layout, err := v.sortUpdates(text, v.schema.Source)
		if err != nil {
			return nil, err
		}
		properties[zOrderProperty] = ""
		if layout.ZOrder {
			properties[zOrderProperty] = zOrderText(layout)
		}
		updates = append(updates, ordering...)
	}
	for _, key := range []string{table.PropertyFormatVersion, catalog.PartitionBy, catalog.SortBy} {
		delete(properties, key)
	}
	all := map[string]string{}
	maps.Copy(all, v.properties)
	maps.Copy(all, properties)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	changed := maps.Clone(properties)
	maps.DeleteFunc(changed, func(_, value string) bool { return value == "" })
	return append(updates, v.propertyUpdates(properties)...), checkProperties(all, changed, v.schema.Source, v.folder())
}
