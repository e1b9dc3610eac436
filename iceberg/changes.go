package iceberg

import (
	"fmt"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// changeTable is the rows that differ between the two sides of some leaps.
type changeTable struct {
	// last is the table whose columns the rows have.
	last     *snapshotTable
	columns  []catalog.Column
	leaps    []leap
	identity string
}

// leap is the step from one snapshot, or from none, to another. It is usually one commit.
type leap struct{ before, after side }

// side is a snapshot, which may be nil, and a version that has it.
type side struct {
	version  *version
	snapshot *table.Snapshot
}

// changeFields follow a table's own. Their ids are those that Iceberg reserves for a changelog.
var changeFields = []parquet.Field{
	{ID: 2147483543, Name: catalog.ChangeColumn, Type: types.Text},
	{ID: 2147483541, Name: catalog.SnapshotColumn, Type: types.Int8},
}

func (t *snapshotTable) newChangeTable(leaps []leap) *changeTable {
	c := &changeTable{last: t, columns: slices.Clone(t.columns), leaps: leaps}
	for _, field := range changeFields {
		c.columns = append(c.columns, catalog.Column{Name: field.Name, Type: field.Type, FieldID: field.ID})
	}
	ends := make([]string, len(leaps))
	for i, l := range leaps {
		ends[i] = fmt.Sprint(snapshotID(l.before.snapshot), snapshotID(l.after.snapshot))
	}
	c.identity = fmt.Sprintf("%s/changes/%x", t.identity, digest(ends...))
	return c
}

// DifferenceFrom implements catalog.Versioned.
func (t *snapshotTable) DifferenceFrom(other catalog.Versioned) catalog.Table {
	before := other.(*snapshotTable)
	return t.newChangeTable([]leap{{before: side{before.version, before.snapshot}, after: side{t.version, t.snapshot}}})
}

// Changes implements catalog.Versioned.
func (t *snapshotTable) Changes(from, to string) (changes catalog.TableChanges, _ error) {
	if t.isVersion {
		return changes, pgerr.New(pgerr.WrongObjectType, "%q is a version of a table", t.name.Relation).
			WithHint("Name the table itself, and then the two versions.")
	}
	v := t.version
	var first *table.Snapshot
	if from != "" {
		first, _ = v.findSnapshot(from)
		if first == nil {
			return changes, errNoVersion(t.name, from)
		}
	}
	last, isBranch := v.findSnapshot(to)
	switch {
	case last != nil:
		t = v.tableAt(t.name, last, isBranch)
	case to != table.MainBranch:
		return changes, errNoVersion(t.name, to)
	}
	leaps, isAncestor := v.leapsBetween(first, last)
	if !isAncestor {
		return changes, pgerr.New(pgerr.InvalidParameterValue, "%q is not an ancestor of %q in table %q", from, to, t.name.Relation).
			WithHint("Name the earlier version first. After a rollback, start from the version that was rolled back to.")
	}
	var exact, copying []leap
	for _, l := range leaps {
		operation, _ := summaryOf(l.after.snapshot)
		isCommit := format.ValueOr(l.after.snapshot.ParentSnapshotID, 0) == snapshotID(l.before.snapshot)
		switch {
		case l.before.snapshot == nil, isCommit && (operation == table.OpAppend || operation == table.OpDelete):
			exact = append(exact, l)
		case !isCommit || operation != table.OpReplace:
			copying = append(copying, l)
		}
	}
	changes.Exact = t.newChangeTable(exact)
	if copying != nil {
		changes.Copying = t.newChangeTable(copying)
	}
	return changes, nil
}

// leapsBetween returns the commits after first, which may be nil, up to last. Those whose snapshots have expired make one
// leap with the next that has not.
func (v *version) leapsBetween(first, last *table.Snapshot) (leaps []leap, isAncestor bool) {
	for at := last; snapshotID(at) != snapshotID(first); {
		if at == nil || first != nil && !mayPrecede(first, at) {
			return nil, false
		}
		parent := v.Table.SnapshotByID(format.ValueOr(at.ParentSnapshotID, 0))
		if parent == nil {
			parent = first
		}
		leaps = append(leaps, leap{before: side{v, parent}, after: side{v, at}})
		at = parent
	}
	slices.Reverse(leaps)
	return leaps, true
}

// mayPrecede reports whether a snapshot is old enough to be another's ancestor. Format version 1 has no sequence numbers.
func mayPrecede(a, b *table.Snapshot) bool {
	return a.SequenceNumber < b.SequenceNumber || a.SequenceNumber == 0 && a.TimestampMs <= b.TimestampMs
}

func (c *changeTable) Name() catalog.Name {
	name := c.last.name
	name.Relation += "$changes"
	return name
}

func (c *changeTable) Columns() []catalog.Column { return c.columns }
func (c *changeTable) Version() string           { return c.identity }
func (c *changeTable) NodeType() string          { return "Iceberg Changes Scan" }
func (c *changeTable) Hold() (release func())    { return c.last.Hold() }
