package reflection

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/views"
)

// AutomaticSchema holds the Reflections that the server makes by itself. No listing shows it, and users can put nothing in it.
// The right to use one of them is the right to read its sources. No drop or rename of a source touches it: it goes stale.
const AutomaticSchema = "pggateway_auto"

// designKey is the property in which an automatic Reflection has what it was made from.
const designKey = catalog.OwnPrefix + "design"

func (r registryEntry) isAutomatic() bool { return r.Schema == AutomaticSchema }

// Schemas leaves AutomaticSchema out.
func (g *guard) Schemas(ctx context.Context) ([]string, error) {
	schemas, err := g.Transaction.Schemas(ctx)
	return slices.DeleteFunc(slices.Clone(schemas), func(schema string) bool { return schema == AutomaticSchema }), err
}

// HasSchema denies AutomaticSchema, so that no statement creates a relation in it.
func (g *guard) HasSchema(ctx context.Context, schema string) (bool, error) {
	if schema == AutomaticSchema {
		return false, nil
	}
	return g.Transaction.HasSchema(ctx, schema)
}

func (g *guard) CreateSchema(ctx context.Context, schema string) error {
	if err := refuseAutomatic(schema); err != nil {
		return err
	}
	return g.Transaction.CreateSchema(ctx, schema)
}

func refuseAutomatic(schemas ...string) error {
	if !slices.Contains(schemas, AutomaticSchema) {
		return nil
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", AutomaticSchema).
		WithDetail("It is reserved for the Reflections that the server makes.")
}

// Automatic describes an automatic Reflection.
type Automatic struct {
	Name string
	// Design is the text that CreateAutomatic was given.
	Design      string
	Rows, Bytes int64
	// IsBroken says that no refresh can succeed, as when a source is gone.
	IsBroken bool
}

// AutomaticName returns the full name of a relation in AutomaticSchema.
func AutomaticName(relation string) catalog.Name {
	return catalog.Name{Schema: AutomaticSchema, Relation: relation}
}

// Automatics lists them. It is for a statement that has every right.
func (s *Store) Automatics(ctx context.Context) (found []Automatic, _ error) {
	entries, err := s.registry.listIn(ctx, s.System, []string{s.registry.homeFor(AutomaticSchema)})
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.DeleteFunc(entries, func(entry *registered) bool { return !entry.isAutomatic() }) {
		r, err := s.load(ctx, entry)
		if err != nil && !pgerr.Is(err, pgerr.FeatureNotSupported) {
			return nil, err
		}
		if r == nil {
			continue
		}
		d, err := s.define(ctx, r.recipe)
		if err != nil && !IsFaultOfQuery(err) {
			return nil, err
		}
		info := r.Table.Info()
		found = append(found, Automatic{
			Name: entry.Name, Design: info.Properties[designKey], Rows: info.Rows, Bytes: info.Bytes, IsBroken: d == nil || !r.stores(d),
		})
	}
	return found, nil
}

// IsFaultOfQuery reports whether an error lies in a query or its rows, and so would come again, as one of storage may not.
func IsFaultOfQuery(err error) bool {
	return slices.Contains([]string{"0A", "22", "3F", "42", "54"}, string(pgerr.From(err).Code[:2]))
}

// CreateAutomatic makes one from a query and a layout. It keeps design with it, and returns the bytes that it takes.
func (s *Store) CreateAutomatic(
	ctx context.Context,
	relation string,
	q views.Query,
	layout map[string]string,
	design string,
) (int64, error) {
	table := catalog.TableDefinition{Name: AutomaticName(relation), Properties: layout}
	for _, output := range q.Bound.Outputs {
		table.Columns = append(table.Columns, catalog.Column{Name: output.Name, Type: output.Column.T})
	}
	// Nobody reads its past, so a vacuum may take all but the last snapshot.
	table.Properties["history.expire.max-snapshot-age-ms"] = "1"
	if _, err := s.Create(ctx, table, q, true); err != nil {
		return 0, err
	}
	if err := s.System.Alter(ctx, table.Name, catalog.Alteration{Set: map[string]string{designKey: design}}); err != nil {
		return 0, err
	}
	created, err := s.System.Lookup(ctx, table.Name)
	if err != nil {
		return 0, err
	}
	return created.(catalog.Stored).Info().Bytes, nil
}

// IsFresh reports whether a refresh would find nothing to do.
func (s *Store) IsFresh(ctx context.Context, name catalog.Name) bool {
	relation, _ := s.System.Lookup(ctx, name) // The refresh meets any failure again, and reports it.
	r, _ := asReflection(relation)
	if r == nil {
		return false
	}
	state, _ := s.describeFreshness(ctx, r)
	return state == "fresh"
}
