package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
)

func (x *transaction) Schemas(ctx context.Context) ([]string, error) {
	schemas := []string{metastore.DefaultSchema}
	for _, reader := range x.catalog.readers {
		more, err := reader.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		schemas = append(schemas, more...)
	}
	for name, change := range x.schemas {
		if change.Create {
			schemas = append(schemas, name)
		} else if change.Drop && name != metastore.DefaultSchema {
			schemas = slices.DeleteFunc(schemas, func(s string) bool { return s == name })
		}
	}
	slices.Sort(schemas)
	return slices.Compact(schemas), nil
}

func (x *transaction) HasSchema(ctx context.Context, schema string) (bool, error) {
	if schema == metastore.DefaultSchema {
		return true, nil
	}
	properties, err := x.SchemaProperties(ctx, schema)
	return properties != nil, err
}

// SchemaProperties returns nil if there is no such schema.
func (x *transaction) SchemaProperties(ctx context.Context, schema string) (properties map[string]string, err error) {
	change := x.schemas[schema]
	for _, reader := range x.catalog.readers {
		if properties == nil && !change.Drop {
			if properties, err = reader.Properties(ctx, schema); err != nil {
				return nil, err
			}
		}
	}
	if properties == nil && (change.Create || schema == metastore.DefaultSchema) {
		properties = map[string]string{}
	}
	if properties != nil && len(change.Properties) > 0 {
		properties = maps.Clone(properties)
		maps.Copy(properties, change.Properties)
		metastore.DeleteEmpty(properties)
	}
	return properties, nil
}

func (x *transaction) requireSchema(ctx context.Context, schema string) error {
	if exists, err := x.HasSchema(ctx, schema); exists || err != nil {
		return cmp.Or(err, x.requireMetastore())
	}
	return metastore.NoSchema(schema)
}

func (x *transaction) putSchema(change metastore.SchemaChange) {
	schemas := map[string]metastore.SchemaChange{}
	maps.Copy(schemas, x.schemas)
	schemas[change.Name], x.schemas = change, schemas
}

func (x *transaction) CreateSchema(ctx context.Context, schema string) error {
	if exists, err := x.HasSchema(ctx, schema); err != nil {
		return err
	} else if exists {
		return pgerr.New(pgerr.DuplicateSchema, "schema %q already exists", schema)
	}
	if err := x.requireMetastore(); err != nil {
		return err
	}
	x.putSchema(metastore.SchemaChange{Name: schema, Create: true, Drop: x.schemas[schema].Drop})
	return nil
}

func (x *transaction) DropSchema(ctx context.Context, schema string) error {
	if err := x.requireSchema(ctx, schema); err != nil {
		return err
	}
	relations, err := x.Relations(ctx, schema)
	if err != nil {
		return err
	}
	if len(relations) > 0 {
		return metastore.NotEmpty(schema).WithDetail("%s.%s depends on schema %s", schema, relations[0].Name, schema)
	}
	x.putSchema(metastore.SchemaChange{Name: schema, Drop: true})
	return nil
}

func (x *transaction) SetSchemaProperty(ctx context.Context, schema, key, value string) error {
	if err := x.requireSchema(ctx, schema); err != nil {
		return err
	}
	change := x.schemas[schema]
	properties := map[string]string{}
	maps.Copy(properties, change.Properties)
	change.Name = schema
	change.Properties = properties
	properties[key] = value
	x.putSchema(change)
	return nil
}
