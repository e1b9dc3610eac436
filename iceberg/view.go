package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/view"
	"github.com/google/uuid"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
)

const (
	dialect = "postgresql"
	// columnTypes is the key, in the summary of a view's version, of each column's OID and modifier.
	// Iceberg's types cannot tell all of PostgreSQL's apart.
	columnTypes = "pggateway.column-types.v1"
)

// viewOf takes a view's text in our dialect, or else in any: plain SQL is the same in all.
func viewOf(name catalog.Name, entry *metastore.Entry) (catalog.Relation, error) {
	if known, ok := entry.Decoded.Load().(*catalog.View); ok && known.ViewName == name {
		return known, nil
	}
	current := entry.View.CurrentVersion()
	if len(current.Representations) == 0 {
		return nil, pgerr.Unsupported("view %q, which has no SQL,", name)
	}
	i := max(slices.IndexFunc(current.Representations, func(r view.Representation) bool { return strings.HasPrefix(strings.ToLower(r.Dialect), "postgres") }), 0)
	v := &catalog.View{ViewName: name, SQL: current.Representations[i].Sql, Properties: entry.View.Properties(),
		DefaultSchema: cmp.Or(strings.Join(current.DefaultNamespace, "."), name.Schema),
		Version:       fmt.Sprintf("%s/%d/%d", entry.View.ViewUUID(), current.VersionID, current.TimestampMS)}
	if written := current.Representations[i].Dialect; !strings.HasPrefix(strings.ToLower(written), "postgres") {
		v.SQL, v.Refusal = translate(v.SQL, written, current.DefaultCatalog, name)
	}
	var exact [][2]int64
	_ = json.Unmarshal([]byte(current.Summary[columnTypes]), &exact) // another engine's view has none
	schema := entry.View.CurrentSchema()
	for i, field := range format.NewSchema(schema, nil).Fields {
		column := catalog.Column{Name: field.Name, Type: field.Type, Doc: schema.Field(i).Doc}
		if i < len(exact) && !hasFields(field.Type) {
			if t, known := types.ByOID(uint32(exact[i][0])); known {
				column.Type = t.WithMod(int32(exact[i][1]))
			}
		}
		v.ViewColumns = append(v.ViewColumns, column)
	}
	entry.Decoded.Store(v)
	return v, nil
}

// hasFields reports whether an OID would say less of a type than Iceberg does.
func hasFields(t types.Type) bool {
	return t.Kind == types.KindRecord || t.Kind == types.KindArray && hasFields(t.Element())
}

func (x *transaction) CreateView(ctx context.Context, v *catalog.View) error {
	name := plain(v.ViewName)
	existing, err := x.entry(ctx, name)
	if err != nil {
		return err
	}
	p, id, number, location := &pending{}, uuid.New(), int64(1), ""
	if existing != nil && existing.View != nil {
		id, number, location = existing.View.ViewUUID(), existing.View.CurrentVersionID()+1, existing.View.Location()
		p, err = x.edit(ctx, name)
	} else if err = x.requireFree(ctx, name); err == nil {
		location, err = x.newLocation(ctx, name)
	}
	if err != nil {
		return err
	}
	if _, isRemote := x.catalog.metastore.(*metastore.Remote); location == "" && !isRemote {
		return errNoWarehouse
	}
	schema, exact := viewSchema(v.ViewColumns)
	version, err := view.NewVersion(number, schema.ID, []view.Representation{view.NewRepresentation(v.SQL, dialect)}, strings.Split(v.DefaultSchema, "."),
		view.WithVersionSummary(view.VersionSummary{"engine-name": "pggateway", columnTypes: exact}))
	if err != nil {
		return err
	}
	metadata, err := view.NewMetadataWithUUID(version, schema, cmp.Or(location, "unassigned"), maps.Clone(v.Properties), id)
	if err != nil {
		return pgerr.New(pgerr.InvalidObjectDefinition, "invalid definition of view %q: %w", name.Relation, err)
	}
	if p.now = (&metastore.Entry{View: metadata, Store: x.catalog.store}); existing != nil {
		p.now.Store = existing.Store
	}
	x.put(name, p)
	return nil
}

func viewSchema(columns []catalog.Column) (*iceberg.Schema, string) {
	fields, exact, lastID := make([]iceberg.NestedField, len(columns)), make([][2]int64, len(columns)), len(columns)
	for i, column := range columns {
		var err error
		column.Stored = nil
		if fields[i], err = newField(column, i+1, &lastID, 2); err != nil {
			fields[i].Type = iceberg.StringType{}
		}
		exact[i] = [2]int64{int64(column.Type.OID()), int64(column.Type.Mod)}
	}
	text, _ := json.Marshal(exact) // integers always encode
	return iceberg.NewSchema(0, fields...), string(text)
}
