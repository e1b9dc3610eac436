package iceberg

import (
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// snapshotTable is one snapshot, read with one schema. It implements catalog.Stored.
type snapshotTable struct {
	*version
	name     catalog.Name
	snapshot *table.Snapshot
	schema   *format.Schema
	identity string
	info     catalog.TableInfo
	// fields has one for each of columns, hidden ones included.
	columns []catalog.Column
	fields  []*parquet.Field
	// isVersion marks a table that was named with @.
	isVersion bool
	// appended, if set, stands in for the snapshot's manifests.
	appended   *manifest.List
	statistics func() *catalog.Statistics
}

func newTable(v *version, name catalog.Name, snapshot *table.Snapshot, schema *format.Schema) *snapshotTable {
	t := &snapshotTable{version: v, name: name, snapshot: snapshot, schema: schema}
	t.statistics = sync.OnceValue(t.findStatistics)
	// Some properties change what the columns hold without changing the schema.
	properties := fnv.New32a()
	_, _ = properties.Write([]byte(v.properties[table.DefaultNameMappingKey] + v.describeTypes(schema)))
	for i, source := range schema.Source.Fields() {
		field := &schema.Fields[i]
		column := catalog.Column{
			Name:       field.Name,
			Type:       field.Type,
			FieldID:    field.ID,
			NotNull:    field.Required,
			Doc:        source.Doc,
			Unreadable: schema.Unreadable[i] != nil,
		}
		column.Default, column.BadDefault = v.defaultOf(name, field, source)
		if column.BadDefault == nil {
			column.Computed, column.BadDefault = v.computedOf(name, field)
		}
		column.Type, column.BadType = v.declaredType(name, field)
		column.Members, column.Scale = describeMembers(field), knownScale(field)
		column.HasLists = field.Contains(func(part *parquet.Field) bool { return part.Lists })
		if field.Contains(func(part *parquet.Field) bool { return part.Nanos }) {
			column.Nanos = field
		}
		_, _ = io.WriteString(properties, v.properties[defaultKey(field.ID)]+"/")
		t.columns = append(t.columns, column)
		t.fields = append(t.fields, field)
	}
	t.markPrimaryKey()
	t.addHidden("_file", parquet.Field{ID: catalog.FileField, Type: types.Text})
	t.addHidden("_pos", parquet.Field{ID: catalog.PositionField, Type: types.Int8})
	if v.Table.Version() >= 3 {
		for _, field := range lineageFields {
			t.addHidden(field.Name, field)
		}
	}
	for i := range schema.Fields {
		if schema.Fields[i].DiffersFromStored() {
			t.columns[i].Exact = len(t.columns)
			t.addHidden("_exact_"+schema.Fields[i].Name, schema.Fields[i].AsVerbatim())
		}
	}
	t.identity = fmt.Sprintf("%s/%d/%d/%x", v.Table.TableUUID(), snapshotID(snapshot), schema.Source.ID, properties.Sum32())
	t.describe()
	return t
}

var lineageFields = []parquet.Field{
	{ID: catalog.RowIDField, Name: "_row_id", Type: types.Int8},
	{ID: catalog.SequenceField, Name: "_last_updated_sequence_number", Type: types.Int8},
}

func describeMembers(field *parquet.Field) (text string) {
	for i := range field.Children {
		member := &field.Children[i]
		text += fmt.Sprintf("(%d %q %s%s)", member.ID, member.Name, member.Type, describeMembers(member))
	}
	return text
}

func (t *snapshotTable) addHidden(name string, field parquet.Field) {
	for slices.ContainsFunc(t.columns, func(c catalog.Column) bool { return c.Name == name }) {
		name = "_" + name
	}
	t.columns = append(t.columns, catalog.Column{Name: name, Type: field.Type, FieldID: field.ID, Hidden: true})
	t.fields = append(t.fields, &field)
}

func (t *snapshotTable) describe() {
	_, summary := summaryOf(t.snapshot)
	t.info = catalog.TableInfo{
		UUID: t.Table.TableUUID().String(), Location: t.Table.Location(), SnapshotID: snapshotID(t.snapshot), SchemaID: t.schema.Source.ID,
		Properties: map[string]string{}, FormatVersion: t.Table.Version(),
		Summary: summary, ReadOnly: t.ReadOnly(), IsAttached: t.Attached, MetadataBytes: t.Size(),
		Rows: total(summary, totalRecords), Files: total(summary, totalDataFiles), Bytes: total(summary, totalBytes),
	}
	maps.Copy(t.info.Properties, t.properties)
	maps.DeleteFunc(t.info.Properties, func(key, _ string) bool { return isInternal(key) })
	order, _ := t.sortLayout() // One that cannot be read fails only writes.
	for key, layout := range map[string]format.Layout{catalog.PartitionBy: format.PartitionLayout(t.spec()), catalog.SortBy: order} {
		if len(layout.Terms) > 0 {
			t.info.Properties[key] = layout.Text(t.version.schema)
		}
	}
	if len(order.Terms) > 0 && !order.ZOrder && order.Terms[0].Transform.Equals(iceberg.IdentityTransform{}) {
		t.info.SortedBy = order.Terms[0].SourceID
	}
	for _, spec := range t.manifests.Specs {
		for _, term := range format.PartitionLayout(spec).Terms {
			t.info.PartitionSources = append(t.info.PartitionSources, term.SourceID)
		}
	}
}

// isInternal reports whether a property is one of ours that the table's columns, layout or constraints show.
func isInternal(key string) bool {
	return key == zOrderProperty || key == constraintsProperty || describesColumn(key)
}

func total(summary iceberg.Properties, key string) int64 {
	n, _ := strconv.ParseInt(summary[key], 10, 64)
	return n
}

func (t *snapshotTable) Name() catalog.Name        { return t.name }
func (t *snapshotTable) Columns() []catalog.Column { return t.columns }
func (t *snapshotTable) Version() string           { return t.identity }
func (t *snapshotTable) NodeType() string          { return "Iceberg Scan" }
func (t *snapshotTable) Info() *catalog.TableInfo  { return &t.info }

func (t *snapshotTable) list(ctx context.Context) (*manifest.List, error) {
	if t.appended != nil {
		return t.appended, nil
	}
	return t.manifests.List(ctx, t.snapshot)
}

// AppendedSince reads each append's files from its own manifests, where a later compaction has left them.
func (t *snapshotTable) AppendedSince(ctx context.Context, since int64) (catalog.Table, error) {
	ancestry := t.ancestry(t.snapshot)
	end := slices.IndexFunc(ancestry, func(s table.Snapshot) bool {
		return s.ParentSnapshotID == nil && since == 0 && startsFromNothing(&s) || s.ParentSnapshotID != nil && *s.ParentSnapshotID == since
	})
	if end < 0 && since != snapshotID(t.snapshot) {
		return nil, nil
	}
	var manifests []*manifest.Manifest
	for _, snapshot := range slices.Backward(ancestry[:end+1]) {
		operation, _ := summaryOf(&snapshot)
		if operation == table.OpReplace {
			continue
		}
		if operation != table.OpAppend {
			return nil, nil
		}
		list, err := t.manifests.List(ctx, &snapshot)
		if err != nil {
			return nil, err
		}
		for _, m := range list.Data {
			if m.SnapshotID() == snapshot.SnapshotID {
				manifests = append(manifests, &manifest.Manifest{ManifestFile: m.ManifestFile, OnlyAdded: true})
			}
		}
	}
	appended := newTable(t.version, t.name, t.snapshot, t.schema)
	appended.identity += "/since/" + strconv.FormatInt(since, 10)
	key := appended.identity
	if t.snapshot != nil {
		key += t.snapshot.ManifestList // A preview and the snapshot that it becomes differ only in this.
	}
	appended.appended = manifest.NewList(key, manifests)
	appended.info.ReadOnly = true
	return appended, nil
}

// startsFromNothing reports whether a snapshot is known to have added all its rows. That it has no
// parent does not show it, as some engines clear that when the parent expires.
func startsFromNothing(s *table.Snapshot) bool {
	operation, summary := summaryOf(s)
	_, counted := summary[totalRecords]
	return operation == table.OpAppend && counted && total(summary, totalRecords) == total(summary, addedRecords)
}
