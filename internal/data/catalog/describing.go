package catalog

import "context"

type describingKey struct{}

// Describing marks lookups whose tables will be described and not read, as by a query of pg_class. The transaction
// does not hold on to such a table's version, since a catalog's metadata may not fit in memory all at once.
func Describing(ctx context.Context) context.Context {
	return context.WithValue(ctx, describingKey{}, true)
}

// IsDescribing reports whether a context comes from Describing.
func IsDescribing(ctx context.Context) bool { return ctx.Value(describingKey{}) != nil }
