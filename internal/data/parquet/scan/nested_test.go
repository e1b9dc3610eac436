package scan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

func randomNestedType(r *rand.Rand, depth int) arrow.DataType {
	if depth == 0 {
		return []arrow.DataType{arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean}[r.IntN(3)]
	}
	part := func(name string) arrow.Field {
		return arrow.Field{Name: name, Type: randomNestedType(r, r.IntN(depth)), Nullable: r.IntN(4) > 0}
	}
	switch r.IntN(4) {
	case 0:
		return arrow.StructOf(part("long"), part("b"))
	case 1:
		return arrow.MapOf(arrow.BinaryTypes.String, part("value").Type)
	}
	return arrow.ListOfField(part("element"))
}

// randomJSON returns a value as arrow-go reads it, and as plain JSON. They differ in how they write a map.
func randomJSON(r *rand.Rand, field arrow.Field) (forArrow, plain string) {
	if field.Nullable && r.IntN(7) == 0 {
		return "null", "null"
	}
	var first, second []string
	add := func(arrowFormat, plainFormat, name string, part arrow.Field) {
		a, b := randomJSON(r, part)
		first = append(first, strings.NewReplacer("NAME", name, "VALUE", a).Replace(arrowFormat))
		second = append(second, strings.NewReplacer("NAME", name, "VALUE", b).Replace(plainFormat))
	}
	count := r.IntN(4) + 60*(r.IntN(100)/99)
	switch t := field.Type.(type) {
	case *arrow.StructType:
		for _, member := range t.Fields() {
			add(`"NAME": VALUE`, `"NAME": VALUE`, member.Name, member)
		}
		return "{" + strings.Join(first, ",") + "}", "{" + strings.Join(second, ",") + "}"
	case *arrow.MapType:
		for range count {
			add(`{"key": "NAME", "value": VALUE}`, `"NAME": VALUE`, fmt.Sprint(r.IntN(15)), t.ItemField())
		}
		return "[" + strings.Join(first, ",") + "]", "{" + strings.Join(second, ",") + "}"
	case *arrow.ListType:
		for range count {
			add("VALUE", "VALUE", "", t.ElemField())
		}
		return "[" + strings.Join(first, ",") + "]", "[" + strings.Join(second, ",") + "]"
	case *arrow.StringType:
		plain = `"` + strings.Repeat("text ", r.IntN(5)) + `"`
	case *arrow.BooleanType:
		plain = fmt.Sprint(r.IntN(2) == 0)
	default:
		plain = fmt.Sprint(r.IntN(1000))
	}
	return plain, plain
}

// writeWithArrow returns a file of a row number and a random nested column, in pages of a few values, and that column's JSON.
func writeWithArrow(t *testing.T, r *rand.Rand) (file []byte, values []string) {
	column := arrow.Field{Name: "v", Type: randomNestedType(r, 3), Nullable: true}
	var rows []string
	for row := range 1 + r.IntN(600) {
		forArrow, plain := randomJSON(r, column)
		rows = append(rows, fmt.Sprintf(`{"row": %d, "v": %s}`, row, forArrow))
		values = append(values, plain)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "row", Type: arrow.PrimitiveTypes.Int64}, column}, nil)
	table, err := array.TableFromJSON(arrowmemory.DefaultAllocator, schema, []string{"[" + strings.Join(rows, ",") + "]"})
	if err != nil {
		t.Fatal(err)
	}
	properties := arrowparquet.NewWriterProperties(
		arrowparquet.WithDataPageSize(1), arrowparquet.WithBatchSize(1+r.Int64N(50)),
		arrowparquet.WithDictionaryDefault(r.IntN(2) == 0), arrowparquet.WithPageIndexEnabled(r.IntN(3) == 0),
	)
	var out bytes.Buffer
	if err := pqarrow.WriteTable(table, &out, 400, properties, pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), values
}

// checkNested reads a random choice of rows twice, the second time from the cache.
func checkNested(t *testing.T, r *rand.Rand, file *File, fields []parquet.Field, values []string) {
	wanted := []any{int64(0)}
	share := r.Float64() * 1.2
	for row := 1; row < len(values); row++ {
		if r.Float64() < share {
			wanted = append(wanted, int64(row))
		}
	}
	filter := []expr.Expr{expr.InValues(columnsOf(fields)[0].Column, wanted)}
	pool := memory.NewPool(1 << 30)
	caches := storage.Caches{Data: storage.NewCache(pool, 1<<30)}
	for _, cached := range []bool{false, true, true} {
		count := 0
		request := catalog.ScanRequest{Filter: filter, BatchSize: 1 + r.IntN(100), DataCache: cached}
		err := read(*file, fields, request, caches, func(b *vector.Batch) {
			for i, row := range b.Columns[0].Ints[:b.Len] {
				parsed, _ := types.ParseJSONB(values[row])
				want, err := parquet.FromJSON(&fields[1], parsed)
				if got := b.Columns[1].Value(i); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("row %d of type %s is %v, want %v (%v)", row, fields[1].Type, got, want, err)
				}
			}
			count += b.Len
		})
		if err != nil || count != len(wanted) {
			t.Fatalf("read %d of %d rows: %v", count, len(wanted), err)
		}
	}
}

// rewrite copies a file through the stored form of its fields.
func rewrite(t *testing.T, file *File, fields []parquet.Field, pageRows int) []byte {
	verbatim := []parquet.Field{fields[0].AsVerbatim(), fields[1].AsVerbatim()}
	rows := vector.NewBatch([]types.Type{verbatim[0].Type, verbatim[1].Type})
	if err := read(*file, verbatim, catalog.ScanRequest{}, storage.Caches{}, func(b *vector.Batch) { rows.Retain(b, nil) }); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w, err := parquet.NewWriter(
		&out,
		verbatim,
		parquet.WriterOptions{Codec: "none", PageRows: pageRows, PageBytes: 1 << 20, DictionaryBytes: 4096},
	)
	if err == nil {
		err = w.Append(t.Context(), rows, 1)
	}
	if err == nil {
		_, _, err = w.Finish(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestNestedValuesComeBackFromAnyPages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.parquet")
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 5))
		data, values := writeWithArrow(t, r)
		file, err := open(path, data)
		if err != nil {
			t.Fatal(err)
		}
		fields := file.Footer.Fields()
		checkNested(t, r, file, fields, values)
		if file, err = open(path, rewrite(t, file, fields, 1+r.IntN(50))); err != nil {
			t.Fatal(err)
		}
		checkNested(t, r, file, file.Footer.Fields(), values)
	}
}
