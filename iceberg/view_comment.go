package iceberg

import (
	"context"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/view"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// describeView changes a comment or a property, and leaves the view's text, dialects and history as they are.
func (x *transaction) describeView(ctx context.Context, name catalog.Name, d catalog.Description) error {
	p, err := x.edit(ctx, name)
	if err != nil {
		return err
	}
	if p.now.View == nil {
		return pgerr.New(pgerr.WrongObjectType, "%q is not a view", name.Relation)
	}
	if err := requireOwnCopy(name, p.now); err != nil {
		return err
	}
	b, err := view.MetadataBuilderFromBase(p.now.View)
	switch {
	case err != nil:
		return err
	case d.Column != "":
		describeColumn(b, p.now.View, d)
	case d.Text == p.now.View.Properties()[d.Property]:
		return nil
	case d.Text == "":
		b.RemoveProperties([]string{d.Property})
	default:
		b.SetProperties(iceberg.Properties{d.Property: d.Text})
	}
	built, err := b.Build()
	if err != nil {
		return pgerr.New(pgerr.InvalidObjectDefinition, "view %q cannot be changed so: %w", name.Relation, err)
	}
	p.now = &metastore.Entry{View: built.Metadata, Store: p.now.Store}
	x.put(name, p)
	return nil
}

// describeColumn makes current a version that differs only in a column's doc.
func describeColumn(b *view.MetadataBuilder, m view.Metadata, d catalog.Description) {
	fields := slices.Clone(m.CurrentSchema().Fields())
	for i := range fields {
		if fields[i].Name == d.Column {
			fields[i].Doc = d.Text
		}
	}
	version := m.CurrentVersion().Clone()
	version.TimestampMS = time.Now().UnixMilli()
	setCurrentVersion(b, m, version, iceberg.NewSchema(0, fields...))
}
