package iceberg

import (
	"context"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A driver's batch is thousands of statements that each change one row. So a transaction gathers the INSERTs, UPDATEs
// and DELETEs of a table in one rowChange, and holds it in memory:
//
//   - New rows are Parquet files that have not been stored. Encoding them checks their values at their own statement.
//   - Deleted rows are a bitmap for each data file.
//
// The transaction reads a preview: a version of the table with one more snapshot, whose manifests are in memory too.
// Each statement makes a new change and a new preview, so a savepoint or a cursor simply keeps the old ones.
//
// The change is settled, which stores it as a step, at the commit, before any other kind of step, when it outgrows
// the limits below, and when memory is short.
const (
	mostHeldBytes   = 8 << 20
	mostHeldFiles   = 1024
	mostHeldDeletes = 100_000

	// A partition's held files that are within both of these sizes are merged once there are mergedFiles of them.
	mergedFiles = 8
	mergedBytes = 64 << 10
	mergedRows  = 8192

	// heldSequence stands in for the sequence number that a file gets at its commit. No committed delete applies to it.
	heldSequence = 1 << 62
)

// holdLimit returns how many bytes of files a transaction may hold for one table.
func holdLimit(account *memory.Account) int64 { return min(mostHeldBytes, account.Limit()/32) }

// outgrows reports whether a change is too large to hold.
func (c *rowChange) outgrows(limit int64) bool {
	var bytes, deletes int64
	for _, f := range c.added {
		bytes += int64(len(f.Held))
	}
	for _, edit := range c.edits {
		deletes += int64(edit.gone.GetCardinality())
	}
	return bytes > limit || deletes > mostHeldDeletes || len(c.added)+len(c.edits) > mostHeldFiles
}

// hold makes a change the one that the transaction holds for a table. p is a copy of what it has of that.
func (x *transaction) hold(ctx context.Context, name catalog.Name, p *pending, change *rowChange) error {
	if err := x.preview(ctx, p, change); err != nil {
		return err
	}
	return x.putTable(name, p)
}

// preview gives a copy of a pending table a change to hold, and the version that shows it.
func (x *transaction) preview(ctx context.Context, p *pending, change *rowChange) error {
	v := x.catalog.version(p.now)
	list, err := v.manifests.List(ctx, v.snapshot)
	if err != nil {
		return err
	}
	change.chooseOperation(false)
	change.shownID = newSnapshotID()
	change.shownAfter = snapshotID(v.snapshot)
	shown := *change
	shown.added = slices.Clip(change.added)
	for _, edit := range change.partialEdits() {
		shown.added = append(shown.added, edit.heldDeletes())
	}
	w := newSnapshotWriter(&draft{version: v}, &shown)
	snapshot := w.describe()
	metadata, err := metastore.Update(v.Table, w.updates(snapshot), "")
	if err != nil {
		return errCannotChange(err)
	}
	p.held = change
	p.preview = &metastore.Entry{Table: metadata, Store: v.Store}
	x.catalog.version(p.preview).manifests.Unwritten = list.With(snapshot.ManifestList, v.Table.Version(), snapshot.SnapshotID, shown.added)
	track(&x.ledger, p.preview, versionBytes(v, len(shown.added)+len(list.Paths)))
	return nil
}

// heldDeletes returns a delete file, in memory, for the rows that an edit deletes.
func (e fileEdit) heldDeletes() *manifest.File {
	d := &manifest.File{
		Path:          e.file.Path + "-deletes-" + e.goneID,
		Format:        iceberg.ParquetFile,
		Content:       iceberg.EntryContentPosDeletes,
		Rows:          int64(e.gone.GetCardinality()),
		Sequence:      heldSequence,
		Referenced:    e.file.Path,
		HeldPositions: e.gone,
	}
	// A reader ignores the files of positions beside a deletion vector, and applies all the vectors.
	if slices.ContainsFunc(e.deletes, func(earlier *manifest.File) bool { return earlier.Format == iceberg.PuffinFile }) {
		d.Format = iceberg.PuffinFile
	}
	d.SetPartition(e.file.SpecID, e.file.Partition)
	return d
}

// holdAgain moves a held change onto a later version of its table, unless they conflict.
func (x *transaction) holdAgain(ctx context.Context, p *pending, held *rowChange) error {
	d := x.newDraft(p)
	change, err := held.validated(ctx, d)
	if err != nil {
		return err
	}
	change.base = x.basisOf(p, held.branch)
	return x.preview(ctx, p, change)
}

// heldTogether returns the held files that pass a test, of the partitions that have at least so many of them.
func (c *rowChange) heldTogether(fewest int, passes func(*manifest.File) bool) []*manifest.File {
	files := slices.DeleteFunc(slices.Clone(c.added), func(f *manifest.File) bool { return f.Held == nil || !passes(f) })
	counts := map[string]int{}
	for _, f := range files {
		counts[f.PartitionKey]++
	}
	return slices.DeleteFunc(files, func(f *manifest.File) bool { return counts[f.PartitionKey] < fewest })
}

// mergeHeld keeps the number of a table's held files low, and with it the cost of each statement.
func (x *transaction) mergeHeld(ctx context.Context, name catalog.Name, resources catalog.Resources, fileBytes int64) error {
	small := x.relations[name].held.heldTogether(mergedFiles, func(f *manifest.File) bool {
		return f.Size < min(mergedBytes, fileBytes/2) && f.Rows < mergedRows
	})
	if len(small) == 0 {
		return nil
	}
	w, err := x.newWriter(ctx, name, copying(resources), holdLimit(resources.Memory))
	if err != nil {
		return err
	}
	defer w.Close()
	change := w.pending.held.clone()
	change.withdraw(small)
	if err := w.copyRows(ctx, small); err != nil {
		return err
	}
	if err := w.finishFiles(ctx, change); err != nil {
		return err
	}
	return x.hold(ctx, name, w.pending, change)
}

// settle stores the change that is held for a table, if there is one.
func (x *transaction) settle(ctx context.Context, name catalog.Name) error {
	if p := x.relations[name]; p == nil || p.held == nil {
		return nil
	}
	resources := x.ledger.openResources()
	defer resources.Memory.Close()
	w, err := x.newWriter(ctx, name, copying(resources), 0)
	if err != nil {
		return err
	}
	defer w.Close()
	return w.store(ctx, w.pending.held.clone())
}

// settleAll stores the changes that are held for any table.
func (x *transaction) settleAll(ctx context.Context) error {
	for name := range x.relations {
		if err := x.settle(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
