package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// tableWriter implements catalog.Writer.
type tableWriter struct {
	transaction *transaction
	table       *snapshotTable
	options     catalog.WriteOptions
	base        basis
	// fields are those of the new files, and sources says which column of a batch each comes from, or -1.
	fields  []parquet.Field
	sources []int
	rows    *writer.Writer

	// onlyAppends marks a plain INSERT, and absorbs is the earlier one whose rows it has taken over.
	onlyAppends bool
	absorbs     *lastAppend

	mu   sync.Mutex
	gone map[string]*bitset.BitSet
}

func (v *version) folder() string { return strings.TrimSuffix(v.Table.Location(), "/") }

// containsPath reports whether a location lies under the table's own, once links are followed.
func (v *version) containsPath(location string) bool {
	return storage.Within(v.Store.Resolve(location), v.Store.Resolve(v.folder()))
}

// dataPaths are the properties that move a table's files.
var dataPaths = []string{"write.data.path", "write.folder-storage.path", "write.object-storage.path"}

const (
	metadataPath  = "write.metadata.path"
	encryptionKey = "encryption.key-id"
)

func isUsualMetadataPath(path, location string) bool {
	return strings.TrimSuffix(path, "/") == strings.TrimSuffix(location, "/")+"/metadata"
}

func (v *version) dataFolder() string {
	for _, key := range dataPaths {
		if path := v.properties[key]; path != "" && v.containsPath(path) {
			return strings.TrimSuffix(path, "/")
		}
	}
	return v.folder() + "/data"
}

// requirePlainFiles refuses a table whose properties ask for files that are encrypted, or that lie in a
// place to which we do not write.
func (v *version) requirePlainFiles() error {
	if v.properties[encryptionKey] != "" {
		return pgerr.Unsupported("writing to an encrypted table").WithDetail("It has the property %q.", encryptionKey)
	}
	for _, key := range append([]string{metadataPath}, dataPaths...) {
		path := v.properties[key]
		if path != "" && (!v.containsPath(path) || key == metadataPath && !isUsualMetadataPath(path, v.folder())) {
			return pgerr.Unsupported("writing to a table whose property %q is %q", key, path).
				WithDetail("Data files are written within the table's location, and metadata to its folder \"metadata\".").
				WithHint("Remove the property: ALTER TABLE ... RESET (%q).", key)
		}
	}
	return nil
}

func (x *transaction) Write(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (catalog.Writer, error) {
	if options.Truncate {
		if err := x.Guard(ctx, name, catalog.Guard{Exclusive: true}); err != nil {
			return nil, err
		}
	}
	w, err := x.newWriter(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (x *transaction) newWriter(ctx context.Context, name catalog.Name, options catalog.WriteOptions) (*tableWriter, error) {
	if err := x.storeCorrections(ctx, plain(name)); err != nil {
		return nil, err
	}
	p, v, err := x.editTable(ctx, plain(name))
	if err != nil {
		return nil, err
	}
	name.Database = x.catalog.Name()
	t := v.table(name)
	for _, err := range t.schema.Unreadable {
		return nil, err
	}
	for _, column := range t.columns {
		if column.BadType != nil {
			return nil, column.BadType
		}
	}
	onlyAppends := options.Columns == nil && !options.Truncate && !options.Replace && !options.Exclusive && options.Summary == nil
	if options.Columns == nil {
		for i := range t.schema.Fields {
			options.Columns = append(options.Columns, i)
		}
	}
	w := &tableWriter{transaction: x, table: t, options: options, onlyAppends: onlyAppends, gone: map[string]*bitset.BitSet{}}
	w.base.schema, w.base.types = t.schema, v.describeTypes(t.schema)
	if p.old != nil {
		w.base.committed = snapshotID(x.catalog.version(p.old).snapshot)
	}
	// A change that appends nothing deletes, and the rows that it copies keep their ids.
	carriesLineage := len(options.Columns) == 0 ||
		slices.ContainsFunc(options.Columns, func(i int) bool { return t.columns[i].FieldID == catalog.RowIDField })
	for _, position := range t.storedColumns(carriesLineage) {
		source := slices.Index(options.Columns, position)
		if source < 0 {
			source = slices.IndexFunc(options.Columns, func(i int) bool { return t.columns[i].FieldID == t.columns[position].FieldID })
		}
		w.fields = append(w.fields, t.fields[position].AsVerbatim())
		w.sources = append(w.sources, source)
	}
	target, err := v.target(w.fields)
	if err != nil {
		return nil, err
	}
	w.rows = writer.New(ctx, target, options.Resources)
	if err := w.absorb(ctx, p.lastAppend); err != nil {
		w.Close()
		return nil, err
	}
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

// target describes the files that the table takes.
func (v *version) target(fields []parquet.Field) (target writer.Table, err error) {
	if stored := strings.ToLower(v.properties["write.format.default"]); stored != "" && stored != "parquet" {
		return target, pgerr.Unsupported("writing %s files", strings.ToUpper(stored)).
			WithHint(`Set the table's "write.format.default" to parquet.`)
	}
	if err := v.requirePlainFiles(); err != nil {
		return target, err
	}
	if !v.containsPath(v.dataFolder()) || !v.containsPath(v.metadataLocation("")) {
		return target, pgerr.New(pgerr.InsufficientPrivilege, "a symbolic link leads out of the table's location %q", v.folder())
	}
	layout, err := v.sortLayout()
	if err != nil {
		return target, err
	}
	target = writer.Table{
		UUID:        v.UUID(),
		Store:       v.Store,
		Folder:      v.dataFolder(),
		Fields:      fields,
		SpecID:      v.spec().ID(),
		SortOrderID: v.Table.DefaultSortOrder(),
		ZOrder:      layout.ZOrder,
	}
	if target.Options, err = writer.ParseOptions(v.properties, v.schema); err != nil {
		return target, err
	}
	key := func(sourceID int, transform iceberg.Transform) (writer.Key, bool) {
		field, column, path := v.schema.Find(sourceID)
		if field == nil && transform.String() == format.Void {
			return writer.Key{Transform: format.NewTransform(transform, &fields[0])}, true
		}
		if field == nil {
			return writer.Key{}, false
		}
		k := writer.Key{Transform: format.NewTransform(transform, format.Member(&fields[column], path)), Column: column, Path: path}
		return k, k.Known()
	}
	for _, field := range v.spec().Fields() {
		k, known := key(field.SourceID(), field.Transform)
		if !known {
			return target, pgerr.Unsupported("writing the partition field %q, of transform %s,", field.Name, field.Transform)
		}
		k.Field = field.Name
		target.Partition = append(target.Partition, k)
	}
	for _, term := range layout.Terms {
		k, known := key(term.SourceID, term.Transform)
		if !known {
			target.SortOrderID = table.UnsortedSortOrderID
			target.ZOrder = target.ZOrder && len(target.Sort) > 0
			break
		}
		k.Descending = term.Descending
		k.NullsFirst = term.NullsFirst
		target.Sort = append(target.Sort, k)
	}
	return target, nil
}

func (w *tableWriter) Append(ctx context.Context, b *vector.Batch) error {
	stored := &vector.Batch{Len: b.Len, Columns: make([]*vector.Vector, len(w.fields))}
	for i, source := range w.sources {
		field, v := &w.fields[i], vector.New(w.fields[i].Type)
		stored.Columns[i] = v
		switch {
		case source < 0:
			v.Fill(field.Type, nil, b.Len)
		case w.table.columns[w.options.Columns[source]].Exact != 0:
			if err := parquet.ToVerbatim(field, b.Columns[source], v); err != nil {
				return err
			}
		default:
			v.Alias(b.Columns[source])
			v.Type = field.Type
		}
		if field.Required && v.NullCount() > 0 {
			return pgerr.New(
				pgerr.NotNullViolation,
				"null value in column %q of relation %q violates not-null constraint",
				field.Name,
				w.table.name.Relation,
			)
		}
	}
	return w.rows.Append(ctx, stored)
}

func (w *tableWriter) Delete(files, positions *vector.Vector, fresh []uint32) []uint32 {
	w.mu.Lock()
	defer w.mu.Unlock()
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
	change := w.newChange(table.OpAppend)
	if len(w.gone) > 0 && w.absorbs != nil {
		return pgerr.New(pgerr.InternalError, "a change that deletes rows must list its columns")
	}
	if len(w.gone) > 0 {
		if err := w.removeRows(ctx, change); err != nil {
			return err
		}
	}
	if w.options.Truncate {
		if err := w.removeAll(ctx, change); err != nil {
			return err
		}
	}
	written, err := w.finishFiles(ctx, change)
	// Truncating an empty table is a commit too: it must stop the writes that others have pending.
	removes := len(change.read) > 0 || w.options.Replace || w.options.Truncate
	switch {
	case err != nil:
		return err
	case len(written) > 0 && removes:
		change.operation = table.OpOverwrite
	case removes:
		change.operation = table.OpDelete
	case len(written) == 0 && w.options.Summary == nil:
		return nil
	case w.onlyAppends:
		return w.finishAppend(ctx, change)
	}
	return w.transaction.change(ctx, change.name, change.step)
}

func (w *tableWriter) newChange(operation table.Operation) *rowChange {
	change := &rowChange{
		name:      plain(w.table.name),
		operation: operation,
		base:      w.base,
		replace:   w.options.Replace,
		summary:   maps.Clone(w.options.Summary),
		removed:   map[string]bool{},
		read:      map[string]string{},
	}
	if w.options.Exclusive {
		change.onlyAfter = new(snapshotID(w.table.snapshot))
	}
	return change
}

func (w *tableWriter) finishFiles(ctx context.Context, change *rowChange) ([]*manifest.File, error) {
	written, err := w.rows.Finish(ctx)
	w.add(change, written...)
	return written, err
}

// add gives new files to a change and to the transaction.
func (w *tableWriter) add(change *rowChange, files ...*manifest.File) {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	w.transaction.keep(w.table.Entry, paths...)
	change.added = append(change.added, files...)
}

// removeAll drops the files that the table has now, and so spares any that others commit first.
func (w *tableWriter) removeAll(ctx context.Context, change *rowChange) error {
	files, deletes, err := w.table.liveFiles(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		change.removed[f.Path], change.read[f.Path] = true, fingerprint(deletes.of(f))
	}
	if deletes != nil {
		for _, d := range deletes.all {
			change.removed[d.Identity()] = true
		}
	}
	return nil
}

// removeRows drops the files that lose all their rows. It writes the others again, or where the table
// asks for that, writes their deleted positions.
func (w *tableWriter) removeRows(ctx context.Context, change *rowChange) error {
	t := w.table
	files, deletes, err := t.liveFiles(ctx)
	if err != nil {
		return err
	}
	mode := "write.delete.mode"
	if len(w.options.Columns) > 0 {
		mode = "write.update.mode"
	}
	var survivors []*manifest.File
	for _, f := range files {
		gone := w.gone[f.Path]
		if gone == nil {
			continue
		}
		change.read[f.Path] = fingerprint(deletes.of(f))
		switch {
		case int64(gone.Count()) == f.Rows:
			change.removed[f.Path] = true
		case t.Table.Version() == 1 || t.properties[mode] != "merge-on-read":
			change.removed[f.Path] = true
			survivors = append(survivors, f)
		default:
			if err := w.markDeleted(ctx, change, f, gone, deletes.of(f)); err != nil {
				return err
			}
		}
	}
	if len(change.read) < len(w.gone) {
		return concurrentUpdate(change.name, "A file that holds the rows is no longer part of it.")
	}
	return w.copyRows(ctx, survivors)
}

func (w *tableWriter) markDeleted(
	ctx context.Context, change *rowChange, f *manifest.File, gone *bitset.BitSet, earlier []*manifest.File,
) (err error) {
	var d *manifest.File
	if t := w.table; t.Table.Version() == 2 {
		d, err = t.writePositionDeletes(ctx, f, gone, w.options.Resources)
	} else {
		var before *bitset.BitSet
		if before, err = t.deletedPositions(ctx, f, earlier); err == nil {
			d, err = t.writeDeletionVector(ctx, f, before.Union(gone))
		}
		for _, old := range earlier {
			if referencedFile(old) != "" {
				change.removed[old.Identity()] = true
			}
		}
	}
	if err == nil {
		w.add(change, d)
	}
	return err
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

// copyRows writes the rows that remain of some files, with their values and lineage as they are stored.
func (w *tableWriter) copyRows(ctx context.Context, files []*manifest.File) error {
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
