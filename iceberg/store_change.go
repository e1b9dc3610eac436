package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// store writes all that a change still has in memory, with the writer's own rows, and makes it a step of the
// transaction in place of the held change.
func (w *tableWriter) store(ctx context.Context, change *rowChange) error {
	rewritten, err := w.removeEdited(ctx, change)
	if err != nil {
		return err
	}
	if err := w.copyRows(ctx, slices.Concat(rewritten, w.withdrawHeld(change, rewritten))); err != nil {
		return err
	}
	if err := w.finishFiles(ctx, change); err != nil {
		return err
	}
	if err := w.storeFiles(ctx, change); err != nil {
		return err
	}
	if change.branch != catalog.MainBranch && len(change.added)+len(change.edits) == 0 && !needsOwnSnapshot(w.options) {
		return nil
	}
	// Truncating an empty table is a commit too: it must stop the writes that others have pending.
	change.chooseOperation(w.options.Replace || w.options.Truncate)
	return w.addStep(ctx, change)
}

// addStep gives the transaction a change all of whose files are stored.
func (w *tableWriter) addStep(ctx context.Context, change *rowChange) error {
	x, p := w.transaction, w.pending
	p.held = nil
	p.preview = nil
	if err := x.apply(ctx, p, change.step); err != nil {
		return err
	}
	track(&x.ledger, p.now, versionBytes(w.table.version, 0))
	return x.putTable(plain(w.table.name), p)
}

// removeEdited removes from the table the stored files that lose all their rows, or all that lose any if the table is
// copy-on-write. It returns those whose other rows must be copied.
func (w *tableWriter) removeEdited(ctx context.Context, change *rowChange) (rewritten []*manifest.File, _ error) {
	rewrites := change.rewritesFiles(w.table.version)
	isAdded := change.addedPaths()
	var withdrawn []*manifest.File
	for _, edit := range change.partialEdits() {
		if edit.file.Held != nil {
			continue
		}
		isEmptied, err := w.table.isEmptiedBy(ctx, edit)
		if err != nil {
			return nil, err
		}
		if rewrites && !isEmptied {
			rewritten = append(rewritten, edit.file)
		}
		switch {
		case !rewrites && !isEmptied:
		case isAdded[edit.file.Path]:
			withdrawn = append(withdrawn, edit.file)
		default:
			change.removeFile(edit.file, edit.deletes)
		}
	}
	change.withdraw(withdrawn)
	w.transaction.onCommit(w.table.version, manifest.StoredPaths(withdrawn))
	return rewritten, nil
}

// isEmptiedBy reports whether an edit deletes all the rows that position deletes have left in its file.
func (v *version) isEmptiedBy(ctx context.Context, edit fileEdit) (bool, error) {
	left := edit.file.Rows - int64(edit.gone.GetCardinality())
	var atMost int64
	for _, d := range edit.deletes {
		if d.Content == iceberg.EntryContentPosDeletes {
			atMost += d.Rows
		}
	}
	if left == 0 || left > atMost {
		return left == 0, nil
	}
	earlier, err := v.deletedPositions(ctx, edit.file, edit.deletes)
	return err == nil && int64(earlier.Count()) == left, err
}

// withdrawHeld takes from a change, and returns, the held files that are not to be stored as they are: those that have
// lost rows, and the small ones that can share a file with others.
func (w *tableWriter) withdrawHeld(change *rowChange, rewritten []*manifest.File) []*manifest.File {
	isSmall := func(f *manifest.File) bool { return f.Size < w.fileBytes/2 }
	isShared := map[string]bool{}
	for _, f := range slices.Concat(rewritten, change.heldTogether(2, isSmall)) {
		isShared[f.PartitionKey] = true
	}
	files := change.heldTogether(1, func(f *manifest.File) bool {
		return change.edits[f.Path].gone != nil || isSmall(f) && isShared[f.PartitionKey]
	})
	change.withdraw(files)
	return files
}

// storeFiles stores a change's held data files, and in format version 2 its deletes. In version 3 the step writes those,
// as a file's one deletion vector must also have the rows that others delete first.
func (w *tableWriter) storeFiles(ctx context.Context, change *rowChange) error {
	t := w.table
	var edits []fileEdit
	if t.Table.Version() == 2 {
		edits = change.partialEdits()
	}
	deletes := make([]*manifest.File, len(edits))
	held := change.heldTogether(1, func(*manifest.File) bool { return true })
	stored := make([]*manifest.File, len(held))
	for i, f := range held {
		stored[i] = t.storedAs(f)
	}
	w.transaction.keep(t.Entry, manifest.StoredPaths(stored)...)
	err := scheduler.Each(ctx, ioConcurrency, len(held)+len(edits), func(ctx context.Context, _, i int) (err error) {
		if i < len(held) {
			return t.Store.WriteFile(ctx, stored[i].Path, held[i].Held)
		}
		i -= len(held)
		deletes[i], err = t.writePositionDeletes(ctx, edits[i], w.options.Resources)
		return err
	})
	w.add(change, slices.DeleteFunc(deletes, func(d *manifest.File) bool { return d == nil })...)
	for _, f := range stored {
		track(&w.transaction.ledger, f, f.Memory())
	}
	change.withdraw(held)
	change.added = append(change.added, stored...)
	for _, edit := range edits {
		for _, d := range edit.mergedDeletes() {
			change.removed[d.Identity()] = true
		}
	}
	return err
}

// storedAs describes the stored copy of a held file. It has a new name: after a rollback to a savepoint, the file may be
// stored again while its first copy is still being removed.
func (v *version) storedAs(held *manifest.File) *manifest.File {
	f := *held
	f.Held = nil
	f.Path = held.Path[:strings.LastIndexByte(held.Path, '/')+1] + writer.FileName(0, 0, format.NewFileID(v.UUID()))
	return &f
}

// copyRows writes the rows that remain of some files, with their values and lineage as they are stored.
func (w *tableWriter) copyRows(ctx context.Context, files []*manifest.File) error {
	if len(files) == 0 {
		return nil
	}
	t := w.table
	request := catalog.ScanRequest{Output: len(w.fields), Threads: 1, Memory: w.options.Memory, SpillDir: w.options.SpillDir}
	// One reader keeps the stored order, on which pruning depends unless the rows are about to be sorted.
	if w.rows.HasOrder() {
		request.Threads = max(w.options.Threads, 1)
	}
	for i, position := range t.storedColumns(len(w.fields) > len(t.schema.Fields)) {
		request.Columns = append(
			request.Columns,
			catalog.ScanColumn{Index: position, Column: &expr.Column{ID: expr.ColumnID(i), T: t.columns[position].Type}},
		)
	}
	scan, err := t.scanFiles(ctx, request, files, w.gone)
	if err != nil {
		return err
	}
	defer scan.Close()
	return scheduler.Parallel(ctx, request.Threads, func(ctx context.Context, _ int) error {
		return catalog.Drain(ctx, scan.NewReader(), func(b *vector.Batch) error { return w.rows.Append(ctx, b) })
	})
}
