package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const (
	// viewKey is that of a viewRecord, in the summary of a view's version. Another engine that replaces
	// the view writes a new summary, and so leaves no record that is out of date.
	viewKey    = catalog.OwnPrefix + "view"
	viewFormat = 1
)

// viewRecord is what Iceberg's form of a view cannot say.
type viewRecord struct {
	Format int `json:"format"`
	// Types tells apart the PostgreSQL types that are one in Iceberg.
	Types   []catalog.TypeID `json:"types"`
	Sources []catalog.Source `json:"sources"`
	// Members does the same within composites, by the column's position.
	Members  map[int][]catalog.TypeID `json:"members,omitempty"`
	Security catalog.Security         `json:"security,omitzero"`
	// Seal is a digest of the query that the record was written for.
	Seal string `json:"seal,omitempty"`
}

const (
	engineKey  = "engine-name"
	engineName = "pggateway"
)

func sealOf(v *catalog.View) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(v.DefaultSchema+"\x00"+v.SQL)))
}

// securityOf gives a version that another engine wrote its reader's rights, even if that engine has copied our summary.
func securityOf(v *catalog.View, record viewRecord, summary view.VersionSummary) catalog.Security {
	if record.Format != 0 && (summary[engineKey] != engineName || record.Seal != "" && record.Seal != sealOf(v)) {
		return catalog.Security{Invoker: new(true)}
	}
	return record.Security
}

func (c *Catalog) viewOf(name catalog.Name, entry *metastore.Entry) (catalog.Relation, error) {
	if known, ok := entry.Decoded.Load().(*catalog.View); ok && known.ViewName == name && known.IsUncommitted == (entry.Location == "") {
		return known, nil
	}
	current := entry.View.CurrentVersion()
	if len(current.Representations) == 0 {
		return nil, pgerr.Unsupported("view %q, which has no SQL,", name)
	}
	text := bestText(current.Representations)
	v := &catalog.View{ViewName: name, SQL: text.Sql, Properties: entry.View.Properties(),
		DefaultSchema: cmp.Or(strings.Join(current.DefaultNamespace, "."), name.Schema),
		Version:       fmt.Sprintf("%s/%d/%d", entry.View.ViewUUID(), current.VersionID, current.TimestampMS)}
	v.IsUncommitted = entry.Location == ""
	var record viewRecord
	if text, ours := current.Summary[viewKey]; ours && (json.Unmarshal([]byte(text), &record) != nil || record.Format != viewFormat) {
		record, v.Refusal = viewRecord{}, pgerr.New(
			pgerr.FeatureNotSupported,
			"the definition of view %q is damaged, or was written by a later version",
			name,
		)
	}
	if !isOurDialect(text) {
		v.Foreign = &catalog.ForeignText{Dialect: text.Dialect, DefaultCatalog: current.DefaultCatalog, OwnCatalogs: c.names()}
		record = viewRecord{}
	}
	v.Sources = record.Sources
	v.Security = securityOf(v, record, current.Summary)
	readSequence(v)
	schema := entry.View.CurrentSchema()
	for i, field := range format.NewSchema(schema, nil).Fields {
		column := catalog.Column{Name: field.Name, Type: field.Type, Doc: schema.Field(i).Doc}
		if i < len(record.Types) && !hasFields(field.Type) {
			if t, known := record.Types[i].Type(); known {
				column.Type = t
			}
		}
		if members := record.Members[i]; members != nil && hasFields(field.Type) {
			column.Type = withMemberTypes(field.Type, members)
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
	if name.IsOfFunctions() {
		return x.storeFunctions(ctx, name, v.Functions)
	}
	if v.Sequence != nil && x.catalog.remote != nil {
		return errSequenceOnRemote()
	}
	existing, err := x.entry(ctx, name)
	if err != nil {
		return err
	}
	p := &pending{}
	id := uuid.New()
	location := ""
	if existing != nil && existing.View != nil {
		location = existing.View.Location()
		p, err = x.edit(ctx, name)
		err = cmp.Or(err, requireOwnCopy(name, existing))
	} else if err = x.requireFree(ctx, name); err == nil && x.catalog.remote == nil {
		location, err = x.newLocation(ctx, name)
	}
	if err != nil {
		return err
	}
	if location == "" && x.catalog.remote == nil {
		return metastore.ErrNoWarehouse
	}
	properties := map[string]string{}
	maps.Copy(properties, v.Properties)
	if v.Sequence != nil {
		properties[sequenceProperty] = formatMark + catalog.JSON(v.Sequence)
	}
	if existing == nil && x.catalog.remote == nil {
		properties[metastore.OwnerProperty] = x.catalog.metastore.Mark(id)
	}
	schema, record := viewSchema(v)
	texts := []view.Representation{view.NewRepresentation(v.SQL, dialect)}
	version, err := view.NewVersion(1, schema.ID, texts, strings.Split(v.DefaultSchema, "."),
		view.WithVersionSummary(view.VersionSummary{engineKey: engineName, viewKey: record}))
	if err != nil {
		return err
	}
	var metadata view.Metadata
	if existing == nil {
		metadata, err = view.NewMetadataWithUUID(version, schema, cmp.Or(location, "unassigned"), properties, id)
	} else {
		version.Representations, err = nextTexts(existing.View, v)
		if err != nil {
			return err
		}
		metadata, err = replacedView(existing.View, version, schema, v, properties)
	}
	if err != nil {
		return pgerr.New(pgerr.InvalidObjectDefinition, "invalid definition of view %q: %w", name.Relation, err)
	}
	p.now = &metastore.Entry{View: metadata, Store: x.catalog.store}
	if existing != nil {
		p.now.Store = existing.Store
	}
	p.isFollower = v.Follow != nil && x.hasOnlyFollowed(name)
	if p.isFollower {
		p.follows = append(slices.Clip(p.follows), v.Follow)
	}
	x.put(name, p)
	return nil
}

// replacedView adds a version to a view's history, and makes it current.
func replacedView(
	old view.Metadata,
	version *view.Version,
	schema *iceberg.Schema,
	v *catalog.View,
	properties map[string]string,
) (view.Metadata, error) {
	b, err := view.MetadataBuilderFromBase(old)
	if err != nil {
		return nil, err
	}
	if v.Follow != nil {
		version.DefaultCatalog = old.CurrentVersion().DefaultCatalog
	}
	setCurrentVersion(b, old, version, schema)
	built, err := b.SetProperties(properties).Build()
	if err != nil {
		return nil, err
	}
	return built.Metadata, nil
}

// setCurrentVersion goes back to an earlier version if one is the same. The library would list that twice.
func setCurrentVersion(b *view.MetadataBuilder, old view.Metadata, version *view.Version, schema *iceberg.Schema) {
	if i := slices.IndexFunc(old.Schemas(), schema.Equals); i >= 0 {
		version.SchemaID = old.Schemas()[i].ID
		if j := slices.IndexFunc(old.Versions(), version.Equals); j >= 0 {
			b.SetCurrentVersionID(old.Versions()[j].VersionID)
			return
		}
	}
	b.SetCurrentVersion(version, schema)
}

// viewSchema returns a view's schema and the text of its record.
func viewSchema(v *catalog.View) (*iceberg.Schema, string) {
	fields := make([]iceberg.NestedField, len(v.ViewColumns))
	lastID := len(v.ViewColumns)
	record := viewRecord{Format: viewFormat, Sources: v.Sources, Members: map[int][]catalog.TypeID{}, Security: v.Security, Seal: sealOf(v)}
	for i, column := range v.ViewColumns {
		var err error
		column.Stored = nil
		if fields[i], err = newField(column, i+1, &lastID, 2); err != nil {
			fields[i].Type = iceberg.StringType{}
		}
		record.Types = append(record.Types, catalog.IDOf(column.Type))
		if hasFields(column.Type) {
			record.Members[i] = memberTypes(column.Type)
		}
	}
	text, _ := json.Marshal(record) // strings and integers always encode
	return iceberg.NewSchema(0, fields...), string(text)
}
