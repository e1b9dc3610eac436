package iceberg

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

const maxColumns = 10_000

// newMetadata returns what a catalog is asked to create. It has no property that holds a field id, as
// the catalog may number the fields anew.
func newMetadata(definition catalog.TableDefinition, location string) (table.Metadata, error) {
	properties := map[string]string{}
	maps.Copy(properties, definition.Properties)
	version, err := formatVersion(properties, table.DefaultFormatVersion)
	if err != nil {
		return nil, err
	}
	schema, err := newSchema(definition.Columns, version)
	if err != nil {
		return nil, err
	}
	partitions, err := format.ParseLayout(catalog.PartitionBy, properties[catalog.PartitionBy], schema, false)
	if err != nil {
		return nil, err
	}
	sorting, err := format.ParseLayout(catalog.SortBy, properties[catalog.SortBy], schema, true)
	if err != nil {
		return nil, err
	}
	order, err := sorting.SortOrder()
	if err != nil {
		return nil, err
	}
	delete(properties, catalog.PartitionBy)
	delete(properties, catalog.SortBy)
	if err := checkProperties(properties, properties, schema, location); err != nil {
		return nil, err
	}
	for key, value := range newTableProperties(version) {
		if _, set := properties[key]; !set {
			properties[key] = value
		}
	}
	properties[table.PropertyFormatVersion] = strconv.Itoa(version)
	spec := partitions.Spec(schema, nil, iceberg.PartitionDataIDStart-1, version)
	metadata, err := table.NewMetadata(schema, &spec, order, cmp.Or(location, "unassigned"), properties)
	if err != nil {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "invalid definition of table %q: %w", definition.Name.Relation, err)
	}
	return metadata, nil
}

// newTableProperties returns those that a table gets unless its definition says otherwise. They are stored, so that
// other engines write the table as this one does, and so that a table without them keeps Iceberg's defaults.
func newTableProperties(formatVersion int) map[string]string {
	properties := map[string]string{
		table.ParquetCompressionKey:               "zstd",
		table.MetadataDeleteAfterCommitEnabledKey: "true",
		catalog.AutoCompact:                       "true",
	}
	if formatVersion >= 2 {
		properties["write.delete.mode"] = table.WriteModeMergeOnRead
		properties["write.update.mode"] = table.WriteModeMergeOnRead
	}
	return properties
}

// newSchema returns the schema of a new table, with the field ids that the library would give it.
func newSchema(columns []catalog.Column, version int) (*iceberg.Schema, error) {
	if len(columns) == 0 || len(columns) > maxColumns {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "a table must have from 1 to %d columns", maxColumns)
	}
	lastID := len(columns)
	var fields []iceberg.NestedField
	for i, column := range columns {
		if slices.ContainsFunc(fields, func(f iceberg.NestedField) bool { return f.Name == column.Name }) {
			return nil, pgerr.New(pgerr.DuplicateColumn, "column %q specified more than once", column.Name)
		}
		field, err := newField(column, i+1, &lastID, version)
		if err != nil {
			return nil, err
		}
		setWriteDefault(&field, column, version)
		fields = append(fields, field)
	}
	if _, err := dottedNames(fields); err != nil {
		return nil, err
	}
	return iceberg.AssignFreshSchemaIDs(iceberg.NewSchema(0, fields...), nil)
}

// fieldProperties returns all the properties of a new table that hold a field id, for the ids that
// schema has. The schema has a field for each column of the definition, in order.
func fieldProperties(definition catalog.TableDefinition, schema *iceberg.Schema, formatVersion int) (map[string]string, error) {
	if schema.NumFields() != len(definition.Columns) {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "the catalog gave table %q %d columns, not %d",
			definition.Name.Relation, schema.NumFields(), len(definition.Columns))
	}
	properties := map[string]string{}
	for i, field := range schema.Fields() {
		if formatVersion < 3 {
			field.WriteDefault = nil
		}
		declareType(field, definition.Columns[i], properties)
		declareDefault(field, definition.Columns[i], properties)
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	sorting, err := format.ParseLayout(catalog.SortBy, definition.Properties[catalog.SortBy], schema, true)
	if err != nil {
		return nil, err
	}
	if sorting.ZOrder {
		properties[zOrderProperty] = zOrderText(sorting)
	}
	return properties, nil
}

func formatVersion(properties map[string]string, otherwise int) (int, error) {
	text, set := properties[table.PropertyFormatVersion]
	if !set {
		return otherwise, nil
	}
	version, err := strconv.Atoi(text)
	if err != nil || version < 1 || version > 3 {
		return 0, pgerr.New(pgerr.InvalidParameterValue, "invalid value %q for table property %q", text, table.PropertyFormatVersion).
			WithHint("Give 1, 2 or 3.")
	}
	return version, nil
}

func newField(column catalog.Column, id int, lastID *int, version int) (field iceberg.NestedField, err error) {
	nextID := func() int {
		*lastID++
		return *lastID
	}
	field = iceberg.NestedField{ID: id, Name: column.Name, Required: column.NotNull, Doc: column.Doc}
	stored, isImported := column.Stored.(*parquet.Field)
	switch {
	case isImported:
		field.Type, err = format.TypeOfField(stored, nextID, version >= 3)
	case column.Scale != nil:
		field.Type = format.WithScale(*column.Scale)
	default:
		field.Type, err = format.TypeOf(column.Name, column.Type, nextID)
	}
	return field, err
}

// checkProperties refuses those among the changed properties that the table could not be written with,
// or that would send its files or its credentials elsewhere.
func checkProperties(all, changed map[string]string, schema *iceberg.Schema, location string) error {
	for key, value := range changed {
		isPath := slices.Contains(dataPaths, key) || key == metadataPath || key == "location"
		prefix, _, _ := strings.Cut(key, ".")
		switch {
		case isPath && (location == "" || !storage.Within(value, location)):
			return pgerr.New(pgerr.InsufficientPrivilege, "table property %q must lie within the table's own location", key)
		case key != prefix && slices.Contains([]string{"s3", "gcs", "adls", "client", "hdfs", "oss"}, prefix),
			strings.HasSuffix(key, "-impl"),
			strings.HasSuffix(key, ".impl"):
			return pgerr.New(pgerr.InsufficientPrivilege, "table property %q configures storage, which only the server's configuration may", key)
		case key == table.DefaultNameMappingKey && json.Unmarshal([]byte(value), new(iceberg.NameMapping)) != nil:
			return pgerr.New(pgerr.InvalidParameterValue, "table property %q is not a name mapping", key)
		case key == metadataPath && !isUsualMetadataPath(value, location), key == encryptionKey:
			return pgerr.Unsupported("table property %q", key)
		}
		if err := checkForJava(key, value, schema); err != nil {
			return err
		}
	}
	if err := catalog.RefuseUnknown(maps.Keys(changed)); err != nil {
		return err
	}
	_, err := writer.ParseOptions(all, format.NewSchema(schema, nil))
	return err
}
