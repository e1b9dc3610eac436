package iceberg

import (
	"context"
	"maps"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A write to table@branch is a write to a version whose current snapshot is the head of that branch. Only changes to
// the main branch are held in memory, so each statement that changes another makes a snapshot.

// ref returns a tag or a branch.
func (v *version) ref(name string) (table.SnapshotRef, bool) {
	for other, ref := range v.Table.Refs() {
		if other == name {
			return ref, true
		}
	}
	return table.SnapshotRef{}, false
}

// onBranch returns the version as one of its branches has it, or nil if there is no such branch.
func (v *version) onBranch(branch string) *version {
	if branch == v.branch {
		return v
	}
	ref, found := v.ref(branch)
	if !found || ref.SnapshotRefType != table.BranchRef {
		return nil
	}
	return &version{
		Entry: v.Entry, caches: v.caches, cursors: v.cursors, properties: v.properties, corrections: v.corrections, unsorted: v.unsorted,
		mapping: v.mapping, schema: v.schema, manifests: v.manifests, allSchemas: v.allSchemas,
		branch: branch, snapshot: v.Table.SnapshotByID(ref.SnapshotID),
	}
}

// onBranch returns the draft for a change to a branch, which stages its files in d.
func (d *draft) onBranch(name catalog.Name, branch string) (*draft, error) {
	moved := *d
	moved.version = d.version.onBranch(branch)
	if moved.version == nil {
		return nil, concurrentUpdate(name.OnBranch(branch), "Another commit dropped the branch.")
	}
	if d.committed != nil {
		moved.committed = d.committed.onBranch(branch)
	}
	return &moved, nil
}

// splitBranch returns the table and the branch that a plain name means. Any name but that of a branch comes back
// as it is, with the main branch.
func (x *transaction) splitBranch(ctx context.Context, name catalog.Name) (catalog.Name, string, error) {
	if entry, err := x.entry(ctx, name); entry != nil || err != nil {
		return name, catalog.MainBranch, err
	}
	relation, err := x.lookupDerived(ctx, name)
	if t, ok := relation.(*snapshotTable); ok && t.info.Branch != "" && t.info.Branch != catalog.MainBranch {
		return plain(t.info.BranchOf), t.info.Branch, nil
	}
	return name, catalog.MainBranch, err
}

// sameRefs reports whether two versions have the same tags and branches, apart from the main one.
func sameRefs(a, b *version) bool {
	others := func(v *version) map[string]table.SnapshotRef {
		refs := maps.Collect(v.Table.Refs())
		delete(refs, table.MainBranch)
		return refs
	}
	return maps.EqualFunc(others(a), others(b), func(a, b table.SnapshotRef) bool { return a.SnapshotID == b.SnapshotID })
}

// awaitsBranch reports whether another branch has the main one's head among its ancestors, and so may yet be published.
func (v *version) awaitsBranch() bool {
	for name, ref := range v.Table.Refs() {
		if name != table.MainBranch && ref.SnapshotRefType == table.BranchRef && v.lineage(ref.SnapshotID)[snapshotID(v.snapshot)] {
			return true
		}
	}
	return false
}
