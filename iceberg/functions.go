package iceberg

import (
	"context"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// lookupFunctions is Lookup for a catalog.FunctionsName.
func (x *transaction) lookupFunctions(ctx context.Context, name catalog.Name) (catalog.Relation, error) {
	properties, err := x.SchemaProperties(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	functions, err := catalog.FunctionsNamed(properties, name.FunctionName())
	if functions == nil {
		return nil, err
	}
	// A Reflection that calls one of them is stale once this text changes.
	text := catalog.JSON(functions)
	return &catalog.View{ViewName: name, Functions: functions, SQL: text, DefaultSchema: name.Schema}, nil
}

// storeFunctions replaces all the functions of a name.
func (x *transaction) storeFunctions(ctx context.Context, name catalog.Name, functions []catalog.Function) error {
	properties, err := x.SchemaProperties(ctx, name.Schema)
	if err != nil {
		return err
	}
	for key, value := range catalog.FunctionProperties(properties, name.FunctionName(), functions) {
		if err := x.SetSchemaProperty(ctx, name.Schema, key, value); err != nil {
			return err
		}
	}
	return nil
}
