package iceberg

import (
	"context"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// refChange is a change to a tag or a branch, as a step.
type refChange struct {
	catalog.RefChange
	name catalog.Name
	// seen is the committed version for which the change was first made, or nil for a new table.
	seen *metastore.Entry
	// target is the snapshot that To meant then. isOwn says that the transaction had made it, and so may make it again
	// under another id.
	target int64
	isOwn  bool
	// head is the committed snapshot of the ref then, or 0.
	head int64
}

func (x *transaction) ChangeRef(ctx context.Context, name catalog.Name, change catalog.RefChange) error {
	name = plain(name)
	if err := x.claimToChange(ctx, name); err != nil {
		return err
	}
	p, v, err := x.editTable(ctx, name)
	if err != nil {
		return err
	}
	c := &refChange{RefChange: change, name: name, seen: p.old}
	if change.Action != catalog.DropRef {
		target, _ := v.findSnapshot(change.To)
		if target == nil {
			return errNoVersion(name, change.To)
		}
		c.target = target.SnapshotID
		c.isOwn = p.old == nil || p.old.Table.SnapshotByID(c.target) == nil
	}
	if p.old != nil {
		ref, _ := x.catalog.version(p.old).ref(change.Ref)
		c.head = ref.SnapshotID
	}
	return x.change(ctx, name, c.step)
}

func errNoVersion(name catalog.Name, version string) error {
	return pgerr.New(pgerr.UndefinedObject, "table %q has no branch, tag or snapshot %q", name.Relation, version).
		WithHint("Its metadata tables $refs and $snapshots list them. A time must not lie before the first snapshot.")
}

// step makes the change. What fails it only after another's commit is a conflict.
func (c *refChange) step(_ context.Context, d *draft) ([]table.Update, error) {
	updates, err := c.updates(d)
	if err != nil && d.committed != nil && d.committed.Entry != c.seen {
		return nil, concurrentUpdate(c.name, "After another commit, "+pgerr.From(err).Message+".")
	}
	return updates, err
}

func (c *refChange) updates(d *draft) ([]table.Update, error) {
	ref, exists := d.ref(c.Ref)
	if err := c.checkRef(ref, exists); err != nil {
		return nil, err
	}
	if c.Action == catalog.DropRef {
		return []table.Update{table.NewRemoveSnapshotRefUpdate(c.Ref)}, nil
	}
	target := d.Table.SnapshotByID(c.target)
	if target == nil && c.isOwn {
		target, _ = d.findSnapshot(c.To)
	}
	if target == nil {
		return nil, errNoVersion(c.name, c.To)
	}
	if err := c.checkMove(d, ref.SnapshotID, target.SnapshotID); err != nil || exists && ref.SnapshotID == target.SnapshotID {
		return nil, err
	}
	kind := table.BranchRef
	if c.Action == catalog.CreateTag {
		kind = table.TagRef
	}
	return []table.Update{d.setRef(c.Ref, kind, target.SnapshotID)}, nil
}

// setRef returns the update that points a ref to a snapshot, and keeps its rules of retention.
func (v *version) setRef(name string, kind table.RefType, snapshot int64) table.Update {
	ref, _ := v.ref(name)
	return table.NewSetSnapshotRefUpdate(name, snapshot, kind,
		format.ValueOr(ref.MaxRefAgeMs, 0), format.ValueOr(ref.MaxSnapshotAgeMs, 0), format.ValueOr(ref.MinSnapshotsToKeep, 0))
}

// checkRef checks that the ref is what the action needs. The main branch exists even before its first snapshot.
func (c *refChange) checkRef(ref table.SnapshotRef, exists bool) error {
	isMain := c.Ref == table.MainBranch
	creates := c.Action == catalog.CreateTag || c.Action == catalog.CreateBranch
	switch {
	case c.Ref == "":
		return pgerr.New(pgerr.InvalidParameterValue, "the name of a tag or a branch cannot be empty")
	case creates && (exists || isMain):
		return pgerr.New(pgerr.DuplicateObject, "table %q already has a branch or tag %q", c.name.Relation, c.Ref)
	case !creates && !exists && !isMain:
		return pgerr.New(pgerr.UndefinedObject, "table %q has no branch or tag %q", c.name.Relation, c.Ref)
	case c.Action == catalog.DropRef && isMain:
		return pgerr.New(pgerr.InvalidParameterValue, "the main branch cannot be dropped")
	case c.MovesBranch() && ref.SnapshotRefType == table.TagRef:
		return pgerr.New(pgerr.WrongObjectType, "%q is a tag, which cannot be moved", c.Ref)
	}
	return nil
}

// checkMove checks that moving the ref from its head loses no change that the statement did not mean to undo.
func (c *refChange) checkMove(d *draft, head, target int64) error {
	switch {
	case c.Action == catalog.FastForward && !d.leadsTo(head, target):
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot fast-forward %q to %q, as it has commits that %[2]q lacks", c.Ref, c.To).
			WithHint("Make the changes again on a new branch, or discard those commits with pggateway.rollback.")
	case c.Action == catalog.Rollback && d.committed != nil:
		if branch := d.committed.onBranch(c.Ref); branch != nil && branch.rowsChangedSince(c.head) {
			return pgerr.New(pgerr.SerializationFailure, "the branch %q has rows that the rollback did not see", c.Ref)
		}
	}
	return nil
}

// leadsTo reports whether a snapshot, or 0 for none, has no change of rows that a target lacks. Compactions change none.
func (v *version) leadsTo(id, target int64) bool {
	lineage := v.lineage(target)
	for id != 0 && !lineage[id] {
		snapshot := v.Table.SnapshotByID(id)
		if operation, _ := summaryOf(snapshot); operation != table.OpReplace || snapshot.ParentSnapshotID == nil {
			return false
		}
		id = *snapshot.ParentSnapshotID
	}
	return true
}

// lineage returns the ids of a snapshot and of its ancestors, as far as they are known.
func (v *version) lineage(id int64) map[int64]bool {
	ids := map[int64]bool{id: true}
	for _, snapshot := range v.ancestry(v.Table.SnapshotByID(id)) {
		if snapshot.ParentSnapshotID != nil {
			ids[*snapshot.ParentSnapshotID] = true
		}
	}
	return ids
}
