package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

var (
	background = context.Background()
	tableName  = catalog.Name{Schema: "public", Relation: "t"}
)

// fixture is a table of integers (id, part, v), and what other engines might do to it.
type fixture struct {
	*testing.T
	*transaction
	resources catalog.Resources
}

func newFixture(t *testing.T, properties map[string]string) *fixture {
	pool := memory.NewPool(1 << 28)
	c, err := Open(background, Options{Warehouse: t.TempDir(), Caches: storage.NewCaches(pool)})
	f := &fixture{T: t, transaction: &transaction{catalog: c}, resources: catalog.Resources{Memory: pool.NewAccount(0), Threads: 1}}
	f.must(err)
	t.Cleanup(func() { f.must(c.Close()) })
	columns := []catalog.Column{{Name: "id", Type: types.Int4}, {Name: "part", Type: types.Int4}, {Name: "v", Type: types.Int4}}
	f.done(f.CreateTable(background, catalog.TableDefinition{Name: tableName, Columns: columns, Properties: properties}))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// done commits, and forgets the metadata so that it is read back from its file.
func (f *fixture) done(err error) {
	f.Helper()
	f.must(err)
	f.must(f.Commit(background))
	f.catalog.remember(tableName, nil)
}

func (f *fixture) table(relation string) *snapshotTable {
	f.Helper()
	found, err := f.Lookup(background, catalog.Name{Schema: "public", Relation: relation})
	f.must(err)
	return found.(*snapshotTable)
}

// write makes a file of some fields, whose values are given row after row.
func (f *fixture) write(fields []parquet.Field, values ...any) *manifest.File {
	v := f.table("t").version
	batch := &vector.Batch{Len: len(values) / len(fields)}
	for i, field := range fields {
		batch.Columns = append(batch.Columns, vector.New(field.Type))
		for row := range slices.Chunk(values, len(fields)) {
			if n, ok := row[i].(int); ok {
				row[i] = int64(n)
			}
			batch.Columns[i].AppendValue(row[i])
		}
	}
	options, err := writer.ParseOptions(v.properties, v.schema)
	f.must(err)
	w := writer.New(
		background,
		writer.Table{Store: v.Store, Folder: v.dataFolder(), Fields: fields, Options: options, SpecID: v.spec().ID()},
		f.resources,
	)
	defer w.Close()
	f.must(w.Append(background, batch))
	files, err := w.Finish(background)
	f.must(err)
	return files[0]
}

func (f *fixture) data(values ...any) *manifest.File {
	return f.write(f.table("t").schema.Fields, values...)
}

func (f *fixture) equality(column int, keys ...any) *manifest.File {
	fields := f.table("t").schema.Fields[column : column+1]
	d := f.write(fields, keys...)
	d.Content = iceberg.EntryContentEqDeletes
	d.EqualityIDs = []int{fields[0].ID}
	return d
}

func (f *fixture) positions(pathsAndPositions ...any) *manifest.File {
	d := f.write([]parquet.Field{deletedPath, deletedPosition}, pathsAndPositions...)
	d.Content = iceberg.EntryContentPosDeletes
	return d
}

func in(specID int, file *manifest.File, partition ...any) *manifest.File {
	file.SetPartition(specID, partition)
	return file
}

func (f *fixture) add(files ...*manifest.File) {
	f.Helper()
	_, v, err := f.editTable(background, tableName)
	if err != nil {
		f.Fatal(err)
	}
	change := &rowChange{branch: table.MainBranch, name: tableName, operation: table.OpAppend, added: files, base: basis{schema: v.schema}}
	if slices.ContainsFunc(files, func(d *manifest.File) bool { return d.Content != iceberg.EntryContentData }) {
		change.operation = table.OpOverwrite
	}
	f.done(f.change(background, tableName, change.step))
}

func (f *fixture) update(updates ...table.Update) {
	f.Helper()
	f.done(f.change(background, tableName, func(context.Context, *draft) ([]table.Update, error) { return updates, nil }))
}

func (f *fixture) alter(changes ...catalog.Alteration) {
	f.done(f.Alter(background, tableName, changes...))
}

// read returns the sorted values of one column, from a least value if one is given.
func read(t catalog.Table, column string, from ...int64) (string, error) {
	index := slices.IndexFunc(t.Columns(), func(c catalog.Column) bool { return c.Name == column })
	request := catalog.ScanRequest{
		Output:        1,
		StaticPruning: true,
		Columns:       []catalog.ScanColumn{{Index: index, Column: &expr.Column{T: t.Columns()[index].Type}}},
	}
	for _, least := range from {
		request.Filter = append(
			request.Filter,
			&expr.Compare{Op: function.GreaterOrEqual, Left: request.Columns[0].Column, Right: expr.Int(least)},
		)
	}
	scan, err := t.Scan(background, request)
	if err != nil {
		return "", err
	}
	defer scan.Close()
	var values []string
	err = catalog.Drain(background, scan.NewReader(), func(b *vector.Batch) error {
		for i := range b.Len {
			values = append(values, fmt.Sprint(b.Columns[0].Value(i)))
		}
		return nil
	})
	slices.Sort(values)
	return strings.Join(values, " "), err
}

func (f *fixture) expect(t catalog.Table, column, want string, from ...int64) {
	f.Helper()
	if got, err := read(t, column, from...); got != want || err != nil {
		f.Errorf("column %s of %s has %q and %v, want %q", column, t.Name(), got, err, want)
	}
}

func TestDeletesApplyBySequenceNumber(t *testing.T) {
	f := newFixture(t, nil)
	f.add(f.data(1, 0, 10, 2, 0, 20, nil, 0, 30))
	f.add(f.equality(0, 1, nil))
	f.add(f.data(1, 0, 11, nil, 0, 31))
	f.expect(f.table("t"), "v", "11 20 31")

	upsert := f.data(2, 0, 21, 2, 0, 22)
	f.add(upsert, f.equality(0, 2), f.positions(upsert.Path, 0))
	f.expect(f.table("t"), "v", "11 22 31")

	f.alter(catalog.Alteration{Drop: "id"})
	f.expect(f.table("t"), "v", "11 22 31")
	f.done(f.Cluster(background, tableName, f.resources))
	f.expect(f.table("t"), "v", "11 22 31")
	if files, err := f.table("t").allFiles(background); len(files) != 1 {
		t.Errorf("CLUSTER left %d files: %v", len(files), err)
	}
}

func TestEqualityDeletesReachTheirPartitionOrAll(t *testing.T) {
	f := newFixture(t, nil)
	f.alter(catalog.Alteration{Set: map[string]string{catalog.PartitionBy: "part"}})
	f.add(in(1, f.data(1, 7, 10, 2, 7, 20), int64(7)), in(1, f.data(1, 8, 11, 2, 8, 21), int64(8)))
	f.add(in(1, f.equality(0, 1), int64(7)))
	f.expect(f.table("t"), "v", "11 20 21")
	f.add(in(0, f.equality(0, 2)))
	f.expect(f.table("t"), "v", "11")
}

func TestPositionsCountFromTheStartOfTheFile(t *testing.T) {
	// The default metrics cut the bounds of the deleted paths short.
	f := newFixture(t, map[string]string{"write.parquet.page-row-limit": "7", "write.parquet.row-group-limit": "40"})
	var rows []any
	for i := range 100 {
		rows = append(rows, i, 0, 0)
	}
	first := f.data(rows...)
	second := f.data(98, 0, 0, 99, 0, 0)
	f.add(first, second)
	f.add(f.positions(first.Path, 3, first.Path, 96, first.Path, 98, second.Path, 1))
	f.expect(f.table("t"), "id", "95 97 98 99", 95)
	f.must(f.table("t").Zones(background, nil, func(zone *catalog.Zone) bool {
		if zone.Deleted == 0 {
			t.Errorf("a zone of kind %d claims to have no deletes", zone.Kind)
		}
		return true
	}))
}

func TestRollbacksAndBranches(t *testing.T) {
	f := newFixture(t, nil)
	f.add(f.data(1, 0, 0))
	first := f.table("t").info.SnapshotID
	f.add(f.data(2, 0, 0))
	second := f.table("t").info.SnapshotID
	f.update(
		table.NewSetSnapshotRefUpdate("trial", second, table.BranchRef, 0, 0, 0),
		table.NewSetSnapshotRefUpdate("kept", second, table.TagRef, 0, 0, 0),
		table.NewSetSnapshotRefUpdate(table.MainBranch, first, table.BranchRef, 0, 0, 0),
	)
	f.alter(catalog.Alteration{Change: &catalog.Column{Name: "key", FieldID: 1, Type: types.Int8}})
	f.expect(f.table("t"), "key", "1")
	f.expect(f.table("t@2999-01-01"), "id", "1")
	f.expect(f.table("t@trial"), "key", "1 2")
	f.expect(f.table("t@kept"), "id", "1 2")

	f.add(f.data(3, 0, 0))
	f.done(f.Cluster(background, tableName, f.resources))
	f.add(f.data(4, 0, 0))
	appended, err := f.table("t").AppendedSince(background, first)
	f.must(err)
	f.expect(appended, "key", "3 4")
	if appended, err := f.table("t").AppendedSince(background, second); appended != nil || err != nil {
		t.Errorf("a snapshot that was rolled back passed for an ancestor: %v", err)
	}
}

func TestWhereAColumnsValuesComeFrom(t *testing.T) {
	f := newFixture(t, map[string]string{"format-version": "3", catalog.PartitionBy: "part",
		table.DefaultNameMappingKey: `[{"field-id": 1, "names": ["key"]}, {"field-id": 2, "names": ["part"]}, {"field-id": 3, "names": ["v"]}]`})
	withoutIDs := []parquet.Field{{Name: "part", Type: types.Int4}, {Name: "key", Type: types.Int4}, {Name: "id", Type: types.Int4}}
	f.add(in(0, f.write(withoutIDs, 99, 1, 99), int64(7)), in(0, f.data(2, 8, 20), int64(8)))
	f.alter(catalog.Alteration{Add: &catalog.Column{Name: "added", Type: types.Text}, Initial: "first"})
	f.add(in(0, f.data(3, 8, 30, nil), int64(8)))
	for column, want := range map[string]string{"id": "1 2 3", "part": "7 8 8", "v": "20 30 <nil>", "added": "<nil> first first", "_row_id": "0 1 2"} {
		f.expect(f.table("t"), column, want)
	}
	rename := func(id int, name string) catalog.Alteration {
		return catalog.Alteration{Change: &catalog.Column{FieldID: id, Name: name, Type: types.Int4}}
	}
	f.alter(rename(1, "swap"), rename(3, "id"), rename(1, "v"))
	f.expect(f.table("t"), "v", "1 2 3")
}

func TestPromotedTypesReadOldFilesAndBounds(t *testing.T) {
	f := newFixture(t, map[string]string{"format-version": "3"})
	f.alter(catalog.Alteration{Add: &catalog.Column{Name: "at", Type: types.Date}})
	f.add(f.data(-1, 0, 0, 2), f.data(5, 0, 0, -1))
	fields := f.table("t").schema.Source.Fields()
	fields[0].Type, fields[3].Type = iceberg.Int64Type{}, iceberg.TimestampType{}
	fields = append(fields, iceberg.NestedField{ID: 5, Name: "odd", Type: iceberg.VariantType{}})
	f.update(table.NewAddSchemaUpdate(iceberg.NewSchema(9, fields...)), table.NewSetCurrentSchemaUpdate(lastAdded))
	f.expect(f.table("t"), "id", "5", 0)
	f.expect(f.table("t"), "at", fmt.Sprint(2*types.MicrosPerDay), types.MicrosPerDay)
	if _, err := read(f.table("t"), "odd"); !pgerr.Is(err, pgerr.FeatureNotSupported) {
		t.Errorf("a variant gave %v", err)
	}
}

func TestOtherFileFormatsAreRefusedByName(t *testing.T) {
	f := newFixture(t, nil)
	orc := f.data(1, 0, 0)
	orc.Format = iceberg.OrcFile
	f.add(orc, f.data(9, 0, 0))
	f.expect(f.table("t"), "id", "9", 5)
	if _, err := read(f.table("t"), "id"); !pgerr.Is(err, pgerr.FeatureNotSupported) || !strings.Contains(err.Error(), "ORC") {
		t.Errorf("an ORC file gave %v", err)
	}
}

func TestOverlappingTablesKeepTheirFiles(t *testing.T) {
	f := newFixture(t, nil)
	f.add(f.data(1, 0, 0))
	inner := catalog.Name{Schema: "public", Relation: "inner"}
	f.done(f.CreateTable(background, catalog.TableDefinition{Name: inner, Columns: []catalog.Column{{Name: "a", Type: types.Int4}}}))
	location := strings.TrimPrefix(f.table("t").info.Location, "file://") + "/data/../"
	f.done(f.change(background, inner, func(context.Context, *draft) ([]table.Update, error) {
		return []table.Update{table.NewSetLocationUpdate(location)}, nil
	}))
	if report, err := f.Vacuum(background, inner, catalog.Resources{}); !strings.Contains(report.Skipped, "same folder") {
		t.Errorf("VACUUM gave %+v and %v", report, err)
	}
	f.done(f.Drop(background, inner))
	f.expect(f.table("t"), "id", "1")
}
