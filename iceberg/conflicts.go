package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// basis is what a change's files were written for.
type basis struct {
	schema *format.Schema
	// types describes the declared types of its columns.
	types string
	// committed is the branch's last committed snapshot, or 0.
	committed int64
}

// basisOf returns the basis of a change that is made on a branch of a pending table now.
func (x *transaction) basisOf(p *pending, branch string) basis {
	v := x.catalog.version(p.now)
	base := basis{schema: v.schema, types: v.describeTypes(v.schema)}
	if p.old != nil {
		if committed := x.catalog.version(p.old).onBranch(branch); committed != nil {
			base.committed = snapshotID(committed.snapshot)
		}
	}
	return base
}

// validated checks that the change means the same on a draft as on the version that it was made for. It returns a copy
// whose edits describe their files as the draft has them.
func (c *rowChange) validated(ctx context.Context, d *draft) (*rowChange, error) {
	if err := cmp.Or(c.validateIsolation(d), c.validateDefinition(d.version)); err != nil {
		return nil, err
	}
	valid := c.clone()
	if len(c.edits) == 0 {
		return valid, nil
	}
	files, deletes, err := newTable(d.version, c.name, d.snapshot, d.schema).liveFiles(ctx)
	if err != nil {
		return nil, err
	}
	found := 0
	for _, f := range slices.Concat(files, c.added) {
		edit, isEdited := c.edits[f.Path]
		if !isEdited {
			continue
		}
		found++
		now := deletes.of(f)
		collides, err := d.collides(ctx, edit, now)
		if err != nil {
			return nil, err
		}
		if collides {
			return nil, concurrentUpdate(c.name, "Another commit changed the same rows.")
		}
		edit.file = f
		edit.deletes = now
		valid.edits[f.Path] = edit
	}
	if found < len(c.edits) {
		return nil, concurrentUpdate(c.name, "Another commit removed or rewrote a file that holds the same rows.")
	}
	return valid, nil
}

// collides reports whether the delete files that now apply to an edit's file may have changed a row that it depends on.
// Which rows an equality delete removes is not worked out.
func (v *version) collides(ctx context.Context, edit fileEdit, now []*manifest.File) (bool, error) {
	if sameFiles(edit.deletes, now) {
		return false, nil
	}
	if !sameFiles(equalityDeletes(edit.deletes), equalityDeletes(now)) {
		return true, nil
	}
	before, err := v.deletedPositions(ctx, edit.file, edit.deletes)
	if err != nil {
		return false, err
	}
	after, err := v.deletedPositions(ctx, edit.file, now)
	if err != nil {
		return false, err
	}
	// Rows come back if the table is rolled back to an earlier snapshot.
	if !after.IsSuperSet(before) {
		return true, nil
	}
	lost := compress(after.Difference(before))
	if edit.gone == nil {
		return !lost.IsEmpty(), nil
	}
	return lost.Intersects(edit.gone), nil
}

func sameFiles(a, b []*manifest.File) bool {
	return slices.EqualFunc(a, b, func(a, b *manifest.File) bool { return a == b || a.Identity() == b.Identity() })
}

func equalityDeletes(deletes []*manifest.File) []*manifest.File {
	return slices.DeleteFunc(slices.Clone(deletes), func(d *manifest.File) bool { return d.Content != iceberg.EntryContentEqDeletes })
}

// validateDefinition checks that a version can take the change's files.
func (c *rowChange) validateDefinition(v *version) error {
	if c.onlyAfter != nil && *c.onlyAfter != snapshotID(v.snapshot) {
		return concurrentUpdate(c.name, "It has had another commit.")
	}
	if v.Table.Version() >= 3 && slices.ContainsFunc(c.added, func(f *manifest.File) bool {
		return f.Content == iceberg.EntryContentPosDeletes && f.Format != iceberg.PuffinFile
	}) {
		return concurrentUpdate(c.name, "Another commit raised its format version.")
	}
	if (v.schema.Source.ID != c.base.schema.Source.ID && c.base.outdatedBy(v) || c.base.retypedIn(v)) &&
		slices.ContainsFunc(c.added, isData) {
		return concurrentUpdate(c.name, "Another commit gave it a column or a constraint that the new rows lack.")
	}
	return nil
}

// exclusiveKey is in the summary of a snapshot whose transaction had locked or truncated the table.
// In PostgreSQL that transaction would have waited for any that had written to the table before.
const exclusiveKey = catalog.OwnPrefix + "exclusive"

// validateIsolation checks the snapshots that others have committed since the change was made.
func (c *rowChange) validateIsolation(d *draft) error {
	if c.operation == table.OpReplace || d.committed == nil {
		return nil
	}
	others, unbroken := d.committed.snapshotsSince(c.base.committed)
	for _, snapshot := range others {
		if _, summary := summaryOf(snapshot); summary[exclusiveKey] != "" && unbroken {
			return concurrentUpdate(c.name, "Another transaction locked or truncated it.")
		}
	}
	for _, by := range c.commands {
		key, level := d.writeSetting(by, "isolation-level")
		if strings.EqualFold(level, "serializable") && d.committed.rowsChangedSince(c.base.committed) {
			return concurrentUpdate(c.name, "Another commit changed its rows, and its "+key+" is serializable.")
		}
	}
	return nil
}

// snapshotsSince returns the current snapshot and its ancestors, back to one that is left out. 0 stands
// for the empty table. unbroken is false if that one is not among the ancestors that have not expired.
func (v *version) snapshotsSince(id int64) (snapshots []*table.Snapshot, unbroken bool) {
	for at := snapshotID(v.snapshot); at != id; {
		snapshot := v.Table.SnapshotByID(at)
		if snapshot == nil {
			return snapshots, false
		}
		snapshots = append(snapshots, snapshot)
		at = format.ValueOr(snapshot.ParentSnapshotID, 0)
	}
	return snapshots, true
}

// rowsChangedSince reports whether anything but compactions may have followed a snapshot.
func (v *version) rowsChangedSince(id int64) bool {
	snapshots, unbroken := v.snapshotsSince(id)
	return !unbroken || slices.ContainsFunc(snapshots, func(s *table.Snapshot) bool {
		operation, _ := summaryOf(s)
		return operation != table.OpReplace
	})
}

// outdatedBy reports whether rows written on the basis might have a NULL where a version allows
// none, or has given all other rows a value.
func (b basis) outdatedBy(v *version) bool {
	for _, column := range v.schema.Source.Fields() {
		if _, known := b.schema.Source.FindFieldByID(column.ID); !known && column.InitialDefault == nil &&
			(column.WriteDefault != nil || v.properties[defaultKey(column.ID)] != "" || b.rewrittenIn(v)) {
			return true
		}
	}
	return b.lacksRequired(v.schema.Source.Fields())
}

func (b basis) lacksRequired(fields []iceberg.NestedField) bool {
	return slices.ContainsFunc(fields, func(field iceberg.NestedField) bool {
		old, known := b.schema.Source.FindFieldByID(field.ID)
		if !known {
			return field.Required && field.InitialDefault == nil
		}
		nested, isNested := field.Type.(iceberg.NestedType)
		return field.Required && !old.Required || isNested && b.lacksRequired(nested.Fields())
	})
}

// rewrittenIn reports whether rows have been updated under a later schema, as they are when a column
// is added with a default that is then dropped.
func (b basis) rewrittenIn(v *version) bool {
	for _, s := range v.ancestry(v.snapshot) {
		if s.SnapshotID == b.committed {
			break
		}
		if operation, _ := summaryOf(&s); operation == table.OpOverwrite && format.ValueOr(s.SchemaID, -1) != b.schema.Source.ID {
			return true
		}
	}
	return false
}
