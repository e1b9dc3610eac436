package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

var testFields = []parquet.Field{
	{ID: 1, Name: "row", Type: types.Int8, Required: true},
	{ID: 2, Name: "narrow", Type: types.Int4},
	{ID: 3, Name: "wide", Type: types.Int8},
	{ID: 4, Name: "float", Type: types.Float8},
	{ID: 5, Name: "word", Type: types.Text},
	{ID: 6, Name: "unique", Type: types.Text},
	{ID: 7, Name: "price", Type: types.NumericOf(25, 2)},
	{ID: 8, Name: "flag", Type: types.Bool},
	{ID: 9, Name: "list", Type: types.ArrayOf(types.Int4), Children: []parquet.Field{{ID: 10, Name: "element", Type: types.Int4}}},
}

// randomRows drifts with the row, so that pages have different bounds, and has runs of NULLs.
func randomRows(r *rand.Rand, n int) *vector.Batch {
	b := &vector.Batch{Len: n}
	for _, field := range testFields {
		b.Columns = append(b.Columns, vector.New(field.Type))
	}
	for row := range n {
		near := int64(row/500 + r.IntN(3))
		values := []any{int64(row), near - 20, near * r.Int64N(1<<(row/3000%50)), []float64{float64(near), math.NaN(), -0.5}[r.IntN(40)/19],
			[]string{"", "a", fmt.Sprint("w", near)}[r.IntN(3)], fmt.Sprint(r.Int64()), types.NewDecimal(near*r.Int64N(999)-500, 2), r.IntN(2) == 0,
			types.Array{Elements: []any{near, nil, near}[:r.IntN(4)]}}
		for i, value := range values {
			if i > 0 && (r.IntN(9) == 0 && row/4000%2 == 0 || row/700%13 == i) {
				value = nil
			}
			b.Columns[i].AppendValue(value)
		}
	}
	return b
}

func encode(t testing.TB, b *vector.Batch, options parquet.WriterOptions, groupRows int) []byte {
	var out bytes.Buffer
	options.PageBytes = 1 << 20
	options.DictionaryBytes = 4096
	options.BloomFilters = map[int]float64{3: 0.1, 5: 0.1}
	w, err := parquet.NewWriter(&out, testFields, options)
	for from := 0; from < b.Len && err == nil; from += groupRows {
		group := &vector.Batch{}
		for range b.Columns {
			group.Columns = append(group.Columns, &vector.Vector{})
		}
		group.Slice(b, from, min(from+groupRows, b.Len))
		err = errors.Join(w.Append(t.Context(), group, 2), w.EndRowGroup(t.Context(), 2))
	}
	if err == nil {
		_, _, err = w.Finish(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func open(path string, data []byte) (file *File, err error) {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return nil, err
	}
	file = &File{Storage: storage.Store{}.Open(path)}
	handle := file.Storage
	defer handle.Close()
	file.Footer, err = parquet.ReadFooter(context.Background(), nil, &handle, int64(len(data)), path)
	return file, err
}

// read scans a file on the calling goroutine, so that a panic reaches the test.
func read(file File, fields []parquet.Field, request catalog.ScanRequest, caches storage.Caches, consume func(*vector.Batch)) error {
	for i := range fields {
		input, _, err := Bind(file.Footer, &fields[i], nil)
		if err != nil {
			return err
		}
		file.Inputs = append(file.Inputs, input)
	}
	request.Columns = columnsOf(fields)
	request.Output = len(fields)
	request.StaticPruning = true
	plan := NewPlan(request, caches)
	roots := plan.NewPruner().AppendFile(nil, &file, plan.NewZone(), Place{})
	return plan.NewQueue(context.Background(), roots, false).Drain(context.Background(), func(b *vector.Batch) error {
		consume(b)
		return nil
	})
}

func columnsOf(fields []parquet.Field) (columns []catalog.ScanColumn) {
	for i, field := range fields {
		columns = append(columns, catalog.ScanColumn{Column: &expr.Column{ID: expr.ColumnID(i), T: field.Type}})
	}
	return columns
}

func randomCondition(r *rand.Rand, rows *vector.Batch) expr.Expr {
	slot := r.IntN(len(testFields) - 1)
	column, value := columnsOf(testFields)[slot].Column, rows.Columns[slot].Value(r.IntN(rows.Len))
	switch kind := r.IntN(10); {
	case value == nil:
		return []expr.Expr{&expr.IsNull{Arg: column}, expr.NotNull(column)}[kind%2]
	case kind == 0:
		return expr.AnyOf(randomCondition(r, rows), randomCondition(r, rows))
	case kind == 1:
		return expr.InValues(column, []any{value, rows.Columns[slot].Value(r.IntN(rows.Len))})
	}
	return &expr.Compare{Op: function.Comparison(1 + r.IntN(6)), Left: column, Right: &expr.Const{Value: value, T: column.T}}
}

func TestAScanAgreesWithFilteringTheRowsInMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	rows := randomRows(r, 50_000)
	caches := storage.NewCaches(memory.NewPool(8 << 20))
	var layout []*expr.Column
	for _, column := range columnsOf(testFields) {
		layout = append(layout, column.Column)
	}
	for _, options := range []parquet.WriterOptions{{Codec: "zstd", PageRows: 333}, {Codec: "snappy", PageRows: 16384}, {Codec: "lz4", PageRows: 50_000}} {
		file, err := open(filepath.Join(t.TempDir(), "rows.parquet"), encode(t, rows, options, 41_000))
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			request := catalog.ScanRequest{DataCache: r.IntN(2) == 0, BatchSize: []int{100, 2048}[r.IntN(2)]}
			for range 1 + r.IntN(3) {
				request.Filter = append(request.Filter, randomCondition(r, rows))
			}
			file.Deleted = make([]uint64, r.IntN(700))
			for i := range file.Deleted {
				file.Deleted[i] = r.Uint64() & r.Uint64()
			}
			want, _ := eval.Compile(expr.AllOf(request.Filter...), layout, nil).Select(rows, nil, nil) // comparisons cannot fail
			want = slices.DeleteFunc(want, func(row uint32) bool { return int(row/64) < len(file.Deleted) && file.Deleted[row/64]>>(row%64)&1 != 0 })
			var got []uint32
			err := read(*file, testFields, request, caches, func(b *vector.Batch) {
				for i, row := range b.Columns[0].Ints[:b.Len] {
					got = append(got, uint32(row))
					for slot, column := range b.Columns {
						if x, y := column.Value(
							i,
						), rows.Columns[slot].Value(
							int(row),
						); (x == nil) != (y == nil) ||
							x != nil && types.Compare(column.Type, x, y) != 0 {
							t.Fatalf("%+v: column %d of row %d is %v, want %v", options, slot, row, x, y)
						}
					}
				}
			})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v: %d rows and %v, want %d", options, len(got), err, len(want))
			}
		}
	}
}

// FuzzFile reads arbitrary bytes, with filters that reach the statistics, indexes and bloom filters.
// arrow-go leaves the empty string out of a column's bounds unless the writer sees to it.
func TestWrittenBoundsIncludeTheEmptyString(t *testing.T) {
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 200)
	for _, slot := range []int{4, 5} {
		rows.Columns[slot] = vector.New(types.Text)
		for row := range rows.Len {
			rows.Columns[slot].AppendValue([]string{"b", "c", "", "d"}[row%4])
		}
	}
	file, err := open(filepath.Join(t.TempDir(), "rows.parquet"), encode(t, rows, parquet.WriterOptions{Codec: "zstd", PageRows: 20}, 100))
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range columnsOf(testFields)[4:6] {
		request := catalog.ScanRequest{Filter: []expr.Expr{expr.Equals(column.Column, &expr.Const{Value: "", T: types.Text})}}
		found := 0
		if err := read(*file, testFields, request, storage.Caches{}, func(b *vector.Batch) { found += b.Len }); err != nil || found != 50 {
			t.Errorf("found %d rows and %v, want 50", found, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, codec := range []string{"uncompressed", "snappy", "zstd"} {
		f.Add(encode(f, randomRows(rand.New(rand.NewPCG(1, 1)), 70), parquet.WriterOptions{Codec: codec, PageRows: 30}, 66))
	}
	// A pattern of other writers' files brings in the encodings that ours does not use.
	more, _ := filepath.Glob(os.Getenv("PARQUET_SEEDS"))
	for _, path := range more {
		if data, err := os.ReadFile(path); err == nil {
			f.Add(data)
		}
	}
	path := filepath.Join(f.TempDir(), "fuzz.parquet")
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := open(path, data)
		if err != nil || file.Footer.Rows > 1<<20 {
			return
		}
		for _, field := range file.Footer.Fields() {
			request := catalog.ScanRequest{}
			one := []parquet.Field{field}
			for range 2 {
				err := read(*file, one, request, storage.Caches{}, func(b *vector.Batch) {
					for i := range b.Len {
						if value := b.Columns[0].Value(i); value != nil && !field.IsNested() && request.Filter == nil {
							request.Filter = []expr.Expr{expr.Equals(columnsOf(one)[0].Column, &expr.Const{Value: value, T: field.Type})}
						}
					}
				})
				if pgerr.Is(err, pgerr.InternalError) {
					t.Fatal(err, pgerr.From(err).Detail)
				}
			}
		}
	})
}
