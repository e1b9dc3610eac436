package iceberg

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// The ids of the fixture's columns, and of one that the model adds. v numbers the rows.
const idField, partField, vField, labelField = 1, 2, 3, 4

// modelRow is a row, and where it was written.
type modelRow struct {
	values   map[int]any
	file     *manifest.File
	position int
	isGone   bool
}

// deleteModel writes random commits, and applies each delete at once to a plain list of rows.
type deleteModel struct {
	*fixture
	random *rand.Rand
	rows   []*modelRow
	// fields has every column that the table has had, as it was last.
	fields  map[int]parquet.Field
	keySets [][]int
	specID  int
	// keys is how many values a key takes, and rowsPerFile about how many rows a file has.
	keys, rowsPerFile int
}

// randomValue draws from a narrow range in some files, so that their bounds are disjoint.
func (m *deleteModel) randomValue(field, low, span int) any {
	n := low + m.random.IntN(span)
	switch {
	case span == m.keys && m.random.IntN(30) == 0:
		return nil
	case field == labelField:
		return fmt.Sprintf("a label too long for a view %04d", n)
	}
	return int64(n)
}

func (m *deleteModel) randomRows(fields []parquet.Field, part int64) (rows []map[int]any, flat []any) {
	low, span := 0, m.keys
	if m.random.IntN(2) == 0 {
		low, span = m.random.IntN(m.keys), 1+m.keys/10
	}
	for range 1 + m.random.IntN(m.rowsPerFile) {
		row := map[int]any{}
		for _, field := range fields {
			switch field.ID {
			case partField:
				row[partField] = part
			case vField:
				row[vField] = int64(len(m.rows) + len(rows))
			default:
				row[field.ID] = m.randomValue(field.ID, low, span)
			}
			flat = append(flat, row[field.ID])
		}
		rows = append(rows, row)
	}
	return rows, flat
}

func (m *deleteModel) place(file *manifest.File, specID int, part int64) *manifest.File {
	if specID == 0 {
		return in(0, file)
	}
	return in(specID, file, part)
}

func (m *deleteModel) addData() *manifest.File {
	part := m.random.Int64N(3)
	fields := m.table("t").schema.Fields
	rows, flat := m.randomRows(fields, part)
	file := m.place(m.write(fields, flat...), m.specID, part)
	for position, values := range rows {
		m.rows = append(m.rows, &modelRow{values: values, file: file, position: position})
	}
	return file
}

func (m *deleteModel) addEqualityDeletes() *manifest.File {
	ids := m.keySets[m.random.IntN(len(m.keySets))]
	var fields []parquet.Field
	for _, id := range ids {
		fields = append(fields, m.fields[id])
	}
	part := m.random.Int64N(3)
	keys, flat := m.randomRows(fields, part)
	file := m.place(m.write(fields, flat...), m.random.IntN(m.specID+1), part)
	file.Content = iceberg.EntryContentEqDeletes
	file.EqualityIDs = ids
	keyOf := func(values map[int]any) (key [labelField + 1]any) {
		for _, id := range ids {
			key[id] = values[id]
		}
		return key
	}
	deleted := map[any]bool{}
	for _, key := range keys {
		deleted[keyOf(key)] = true
	}
	for _, row := range m.rows {
		if (file.SpecID == 0 || file.PartitionKey == row.file.PartitionKey) && deleted[keyOf(row.values)] {
			row.isGone = true
		}
	}
	return file
}

// addPositionDeletes removes a few rows of one partition. The default metrics cut the bounds of their paths short.
func (m *deleteModel) addPositionDeletes() *manifest.File {
	first := m.rows[m.random.IntN(len(m.rows))]
	chosen := []*modelRow{first}
	for range 4 {
		if row := m.rows[m.random.IntN(len(m.rows))]; row.file.PartitionKey == first.file.PartitionKey {
			chosen = append(chosen, row)
		}
	}
	var flat []any
	for _, row := range chosen {
		row.isGone = true
		flat = append(flat, row.file.Path, row.position)
	}
	return in(first.file.SpecID, m.positions(flat...), first.file.Partition...)
}

// commit makes its equality deletes first, as they spare the rows of their own commit.
func (m *deleteModel) commit() {
	var files []*manifest.File
	for range m.random.IntN(3) {
		files = append(files, m.addEqualityDeletes())
	}
	for range 1 + m.random.IntN(2) {
		files = append(files, m.addData())
	}
	if m.random.IntN(3) > 0 {
		files = append(files, m.addPositionDeletes())
	}
	m.add(files...)
}

func (m *deleteModel) evolve(step int) {
	switch step {
	case 0:
		m.alter(catalog.Alteration{Add: &catalog.Column{Name: "label", Type: types.Text}})
		m.keySets = append(m.keySets, []int{labelField}, []int{labelField, idField})
	case 1:
		m.alter(catalog.Alteration{Set: map[string]string{catalog.PartitionBy: "part"}})
		m.specID = 1
	case 2:
		m.alter(catalog.Alteration{Change: &catalog.Column{Name: "key", FieldID: idField, Type: types.Int8}})
	case 3:
		m.alter(catalog.Alteration{Drop: "label"})
	}
	for _, field := range m.table("t").schema.Fields {
		m.fields[field.ID] = field
	}
}

// check scans the rows whose v is at least a value.
func (m *deleteModel) check(least int, account *memory.Account, threads int) {
	m.Helper()
	column := &expr.Column{T: types.Int4}
	scan, err := m.table("t").Scan(background, catalog.ScanRequest{
		Columns: []catalog.ScanColumn{{Index: vField - 1, Column: column}}, Output: 1, StaticPruning: true,
		Filter: []expr.Expr{&expr.Compare{Op: function.GreaterOrEqual, Left: column, Right: expr.Int(int64(least))}},
		Memory: account, Threads: threads, SpillDir: m.TempDir(),
	})
	m.must(err)
	var got, want []int64
	m.must(catalog.Drain(background, scan.NewReader(), func(b *vector.Batch) error {
		got = append(got, b.Columns[0].Ints[:b.Len]...)
		return nil
	}))
	scan.Close()
	for v, row := range m.rows {
		if v >= least && !row.isGone {
			want = append(want, int64(v))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		m.Fatalf("from %d under a limit of %d, the scan gave %d rows and the model %d", least, account.Limit(), len(got), len(want))
	}
	if account.Used() != 0 {
		m.Fatalf("the scan kept %d bytes", account.Used())
	}
}

func TestDeletesAgreeWithAPlainModel(t *testing.T) {
	const commits, roomy, tight = 25, 1 << 28, 48 << 10
	for seed, rowsPerFile := range []int{3, 10, 40, 200, 1500} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &deleteModel{
				fixture: newFixture(t, nil), random: rand.New(rand.NewPCG(uint64(seed), 1)),
				fields: map[int]parquet.Field{}, keySets: [][]int{{idField}, {idField, partField}},
				keys: 20 * rowsPerFile, rowsPerFile: rowsPerFile,
			}
			for commit := range commits {
				if commit%5 == 0 {
					m.evolve(commit/5 - 1)
				}
				m.commit()
				if commit%4 != 0 {
					continue
				}
				for _, limit := range []int64{roomy, tight} {
					m.forgetCaches()
					// The second scan goes on from the keys that the first has loaded.
					for _, least := range []int{m.random.IntN(len(m.rows)), 0} {
						m.check(least, memory.NewPool(limit).NewAccount(0), 1+m.random.IntN(3))
					}
				}
			}
		})
	}
}

func (f *fixture) forgetCaches() {
	f.catalog.options.Caches = storage.NewCaches(memory.NewPool(1 << 28))
	f.Refresh()
}

// upserts makes a table whose commits each replace the same keys. The rows of commit i have v = i.
func upserts(t *testing.T, commits int) (f *fixture, deletes []*manifest.File) {
	f = newFixture(t, nil)
	for i := range commits {
		deletes = append(deletes, f.equality(0, 1, 2))
		f.add(f.data(1, 0, i, 2, 0, i), deletes[i])
	}
	return f, deletes
}

func TestTheNewestRowsNeedOnlyTheNewestDeletes(t *testing.T) {
	f, deletes := upserts(t, 10)
	for _, d := range deletes[:8] {
		f.must(f.table("t").Store.Remove(background, d.Path))
	}
	f.expect(f.table("t"), "v", "9 9", 7)
	if _, err := read(f.table("t"), "v"); err == nil {
		t.Error("the older rows were read without their deletes")
	}
}

func TestAScanReadsEachDeleteFileOnce(t *testing.T) {
	f, deletes := upserts(t, 10)
	f.expect(f.table("t"), "v", "9 9", 1)
	for _, d := range deletes[2:] {
		f.must(f.table("t").Store.Remove(background, d.Path))
	}
	f.expect(f.table("t"), "v", "9 9")
}

func TestTheIntervalTreeFindsWhatTheBoundsAdmit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func(digits int) string { return fmt.Sprintf("%03d", random.IntN(1000))[:digits] }
	group := &deleteGroup{}
	bounds := map[*manifest.File][]string{}
	for range 200 {
		d := &manifest.File{Sequence: random.Int64N(50)}
		bounds[d] = slices.Sorted(slices.Values([]string{name(1 + random.IntN(3)), name(1 + random.IntN(3))}))
		bound := func(end int) map[int][]byte { return map[int][]byte{deletedPath.ID: []byte(bounds[d][end])} }
		d.SetColumns([]manifest.Column{{ID: deletedPath.ID}}, bound(0), bound(1))
		group.files = append(group.files, d)
	}
	tree := newSharedPositions(group)
	for range 500 {
		f := &manifest.File{Path: name(3), Sequence: random.Int64N(55)}
		found := slices.Collect(tree.candidates(f))
		for _, d := range group.files {
			lower, upper := bounds[d][0], bounds[d][1]
			admits := d.Sequence >= f.Sequence && lower <= f.Path && (f.Path <= upper || strings.HasPrefix(f.Path, upper))
			if admits != slices.Contains(found, d) {
				t.Fatalf("%q at %d and the bounds %q at %d: want %t", f.Path, f.Sequence, bounds[d], d.Sequence, admits)
			}
		}
	}
}
