package iceberg

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// tableWriter implements catalog.Writer.
type tableWriter struct {
	transaction *transaction
	// pending is a copy of what the transaction had of the table when the write began, and table is what it saw.
	pending *pending
	table   *snapshotTable
	options catalog.WriteOptions
	// fields are those of the new files. sources says where each comes from, for each shape of batch.
	fields  []parquet.Field
	sources [][]fieldSource
	rows    *writer.Writer
	// fileBytes is the size that the table wants its files to have.
	fileBytes int64
	// changed counts the rows that were appended or deleted.
	changed atomic.Int64

	mu   sync.Mutex
	gone map[string]*bitset.BitSet
}

// fieldSource is a column of a batch, or -1 for NULLs.
type fieldSource struct {
	column int
	// isVisible marks a column that has yet to be converted to its exact form.
	isVisible bool
}

func (x *transaction) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	name = plain(name)
	if options.Truncate {
		if err := x.Guard(ctx, name, catalog.Guard{Exclusive: true}); err != nil {
			return nil, err
		}
	}
	if options.Commands != nil || options.Exclusive {
		if err := x.claimToChange(ctx, name); err != nil {
			return nil, err
		}
	}
	x.ledger.resources = options.Resources
	table, branch, err := x.splitBranch(ctx, name)
	if err != nil {
		return nil, err
	}
	holdBytes := holdLimit(options.Memory) / 2
	if needsOwnSnapshot(options) || branch != catalog.MainBranch {
		holdBytes = 0
		if err := x.settle(ctx, table); err != nil {
			return nil, err
		}
	}
	w, err := x.newWriter(ctx, name, options, holdBytes)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// needsOwnSnapshot reports whether a write cannot be one change with those before and after it.
func needsOwnSnapshot(options catalog.WriteOptions) bool {
	return options.Truncate || options.Replace || options.Exclusive || options.Summary != nil
}

// copying returns the options of a writer that takes no rows but those that it copies.
func copying(resources catalog.Resources) catalog.WriteOptions {
	return catalog.WriteOptions{Resources: resources, Columns: []int{}}
}

// newWriter returns a writer that keeps up to holdBytes of small files in memory. The name is plain, and may be a branch's.
func (x *transaction) newWriter(
	ctx context.Context,
	name catalog.Name,
	options catalog.WriteOptions,
	holdBytes int64,
) (*tableWriter, error) {
	name, branch, err := x.splitBranch(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := x.storeCorrections(ctx, name); err != nil {
		return nil, err
	}
	p, v, err := x.findTable(ctx, name)
	if err != nil {
		return nil, err
	}
	name.Database = x.catalog.Name()
	v = v.onBranch(branch)
	t := v.table(name)
	for _, err := range t.schema.Unreadable {
		return nil, err
	}
	for _, column := range t.columns {
		if column.BadType != nil {
			return nil, column.BadType
		}
	}
	w := &tableWriter{transaction: x, pending: p, table: t, options: options, gone: map[string]*bitset.BitSet{}}
	shapes := options.AllShapes()
	// The rows that a change copies or updates keep their ids.
	carriesLineage := options.Commands != nil || slices.ContainsFunc(shapes, func(shape catalog.RowShape) bool {
		return shape.Columns != nil && len(shape.Columns) == 0 ||
			slices.ContainsFunc(shape.Columns, func(i int) bool { return t.columns[i].FieldID == catalog.RowIDField })
	})
	stored := t.storedColumns(carriesLineage)
	for _, position := range stored {
		w.fields = append(w.fields, t.fields[position].AsVerbatim())
	}
	for _, shape := range shapes {
		w.sources = append(w.sources, t.sourcesOf(stored, shape.Columns))
	}
	target, err := v.target(w.fields)
	if err != nil {
		return nil, err
	}
	target.HoldBytes = holdBytes
	w.fileBytes = target.Options.FileBytes
	w.rows = writer.New(ctx, target, options.Resources)
	return w, nil
}

// storedColumns returns the positions of the columns that a data file holds, each in its exact form.
func (t *snapshotTable) storedColumns(lineage bool) (positions []int) {
	for i, column := range t.columns {
		switch {
		case column.Exact != 0:
			positions = append(positions, column.Exact)
		case !column.Hidden, lineage && (column.FieldID == catalog.RowIDField || column.FieldID == catalog.SequenceField):
			positions = append(positions, i)
		}
	}
	return positions
}

// sourcesOf finds each of the stored columns among those given, which are as in catalog.WriteOptions.
func (t *snapshotTable) sourcesOf(stored, given []int) (sources []fieldSource) {
	if given == nil {
		for i := range t.schema.Fields {
			given = append(given, i)
		}
	}
	for _, position := range stored {
		source := fieldSource{column: slices.Index(given, position)}
		if source.column < 0 {
			source.column = slices.IndexFunc(given, func(i int) bool { return t.columns[i].FieldID == t.columns[position].FieldID })
			source.isVisible = true
		}
		sources = append(sources, source)
	}
	return sources
}

func (w *tableWriter) Append(ctx context.Context, b *vector.Batch) error {
	return w.AppendAs(ctx, 0, b)
}

func (w *tableWriter) AppendAs(ctx context.Context, shape int, b *vector.Batch) error {
	stored := &vector.Batch{Len: b.Len, Columns: make([]*vector.Vector, len(w.fields))}
	for i, source := range w.sources[shape] {
		field, v := &w.fields[i], vector.New(w.fields[i].Type)
		stored.Columns[i] = v
		switch {
		case source.column < 0:
			v.Fill(field.Type, nil, b.Len)
		case source.isVisible:
			if err := parquet.ToVerbatim(field, b.Columns[source.column], v); err != nil {
				return err
			}
		default:
			v.Alias(b.Columns[source.column])
			v.Type = field.Type
		}
		if field.Required && v.NullCount() > 0 {
			return catalog.ErrNull(w.table.name, field.Name)
		}
	}
	w.changed.Add(int64(b.Len))
	return w.rows.Append(ctx, stored)
}

func (w *tableWriter) Delete(files, positions *vector.Vector, fresh []uint32) []uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed.Add(int64(files.Len))
	for from, to := 0, 0; from < files.Len; from = to {
		path := files.String(from)
		rows := w.gone[path]
		if rows == nil {
			rows = new(bitset.BitSet)
			w.gone[strings.Clone(path)] = rows
		}
		for ; to < files.Len && files.String(to) == path; to++ {
			if position := uint(positions.Ints[to]); !rows.Test(position) {
				rows.Set(position)
				fresh = append(fresh, uint32(to))
			}
		}
	}
	return fresh
}

func (w *tableWriter) Close() { w.rows.Close() }

func (w *tableWriter) Finish(ctx context.Context) error {
	x, name := w.transaction, plain(w.table.name)
	if p := x.relations[name]; p != nil && p.visible() != w.table.Entry {
		return concurrentUpdate(name, "The transaction changed it while it was being written to.")
	}
	if err := w.addChange(ctx); err != nil {
		return err
	}
	if w.table.branch == catalog.MainBranch {
		x.ledger.countChanged(name, w.changed.Load())
	}
	hadRoom, err := x.ledger.balance()
	if err != nil || hadRoom {
		return err
	}
	return x.settleAll(ctx)
}

// addChange adds what was written and deleted to the transaction.
func (w *tableWriter) addChange(ctx context.Context) error {
	x, name := w.transaction, plain(w.table.name)
	change := w.newChange()
	if held := w.pending.held; held != nil {
		change = held.clone()
		change.shownID = 0
	}
	if err := w.deleteRows(ctx, change); err != nil {
		return err
	}
	if w.options.Truncate {
		if err := w.removeAll(ctx, change); err != nil {
			return err
		}
	}
	if needsOwnSnapshot(w.options) || change.branch != catalog.MainBranch || w.rewritesMuch(change) {
		return w.store(ctx, change)
	}
	earlier := len(change.added)
	if err := w.finishFiles(ctx, change); err != nil || len(change.added) == earlier && len(w.gone) == 0 {
		return err
	}
	if err := x.hold(ctx, name, w.pending, change); err != nil {
		return err
	}
	if change.outgrows(holdLimit(w.options.Memory)) {
		return x.settle(ctx, name)
	}
	return x.mergeHeld(ctx, name, w.options.Resources, w.fileBytes)
}

// rewritesMuch reports whether a change has more to copy than should be left for the commit, for which others wait.
func (w *tableWriter) rewritesMuch(change *rowChange) bool {
	var bytes int64
	for _, edit := range change.edits {
		bytes += edit.file.Size
	}
	return change.rewritesFiles(w.table.version) && bytes > holdLimit(w.options.Memory)/8
}

func (w *tableWriter) newChange() *rowChange {
	change := &rowChange{
		name:    plain(w.table.name),
		branch:  w.table.branch,
		base:    w.transaction.basisOf(w.pending, w.table.branch),
		replace: w.options.Replace,
		summary: maps.Clone(w.options.Summary),
		removed: map[string]bool{},
		edits:   map[string]fileEdit{},
	}
	if w.options.Exclusive {
		change.onlyAfter = new(snapshotID(w.table.snapshot))
	}
	return change
}

func (w *tableWriter) finishFiles(ctx context.Context, change *rowChange) error {
	written, err := w.rows.Finish(ctx)
	w.add(change, written...)
	return err
}

// add gives new files to a change and to the transaction.
func (w *tableWriter) add(change *rowChange, files ...*manifest.File) {
	for _, f := range files {
		f.Sequence = heldSequence
		track(&w.transaction.ledger, f, f.Memory())
	}
	w.transaction.keep(w.table.Entry, manifest.StoredPaths(files)...)
	change.added = append(change.added, files...)
}

// removeAll drops the files that the table has now, and so spares any that others commit first.
func (w *tableWriter) removeAll(ctx context.Context, change *rowChange) error {
	files, deletes, err := w.table.liveFiles(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		change.removeFile(f, deletes.of(f))
	}
	if deletes != nil {
		for _, d := range deletes.all {
			change.removed[d.Identity()] = true
		}
	}
	return nil
}

// deleteRows adds the rows that the writer has deleted to a change's edits.
func (w *tableWriter) deleteRows(ctx context.Context, change *rowChange) error {
	if len(w.gone) == 0 {
		return nil
	}
	for _, by := range w.options.Commands {
		if !slices.Contains(change.commands, by) {
			change.commands = append(change.commands, by)
		}
	}
	files, deletes, err := w.table.liveFiles(ctx)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f *manifest.File) bool { return w.gone[f.Path] == nil })
	if len(files) < len(w.gone) {
		return concurrentUpdate(change.name, "A file that holds the rows is no longer part of it.")
	}
	var emptied []*manifest.File
	for _, f := range files {
		gone := compress(w.gone[f.Path])
		edit, isKnown := change.edits[f.Path]
		if isKnown {
			gone.Or(edit.gone)
		} else {
			edit = fileEdit{file: f, deletes: deletes.of(f)}
		}
		edit.gone = gone
		edit.goneID = rand.Text()
		change.edits[f.Path] = edit
		track(&w.transaction.ledger, gone, int64(gone.GetSizeInBytes()))
		if f.Held != nil && int64(gone.GetCardinality()) == f.Rows {
			emptied = append(emptied, f)
		}
	}
	change.withdraw(emptied)
	return nil
}

func (t *snapshotTable) liveFiles(ctx context.Context) (files []*manifest.File, deletes *deleteIndex, err error) {
	list, err := t.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	if files, err = t.manifests.Files(ctx, list.Data); err != nil {
		return nil, nil, err
	}
	deletes, err = t.deleteIndex(ctx, list)
	return files, deletes, err
}
