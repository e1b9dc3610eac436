package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writtenFields() []Field {
	list := Field{ID: 20, Name: "list", Children: []Field{{ID: 21, Name: "element", Type: types.Text}}}
	list.SetList()
	record := Field{ID: 22, Name: "record", Children: []Field{{ID: 23, Name: "flag", Type: types.Bool}, list}}
	record.SetStruct()
	var fields []Field
	for i, t := range []types.Type{
		types.Text, types.Int8, types.Int4, types.Bool, types.Float4, types.Float8, types.NumericOf(9, 2), types.NumericOf(30, 2),
	} {
		fields = append(fields, Field{ID: i + 1, Name: fmt.Sprint("c", i), Type: t, Required: t.Kind == types.KindInt8})
	}
	return append(fields, record)
}

// valueDraw draws one of so many distinct values, or NULL at the given rate.
type valueDraw struct {
	*rand.Rand
	distinct int64
	nulls    float64
	// repeats scales the length of a string.
	repeats int
}

func (d valueDraw) value(field *Field) any {
	if !field.Required && d.Float64() < d.nulls {
		return nil
	}
	n := d.Int64N(d.distinct) - d.distinct/2
	switch field.Type.Kind {
	case types.KindText:
		return strings.Repeat(fmt.Sprint(n), int(n&7)*d.repeats)
	case types.KindInt8:
		return n << 40
	case types.KindBool:
		return n > 0
	case types.KindFloat4, types.KindFloat8:
		return []float64{float64(n) / 4, math.NaN()}[d.IntN(50)/49]
	case types.KindNumeric:
		precision, _, _ := field.Type.PrecisionScale()
		return types.NewBigDecimal(new(big.Int).Lsh(big.NewInt(n), uint(precision/30*70)), 2)
	case types.KindArray:
		elements := make([]any, d.IntN(4))
		for i := range elements {
			elements[i] = d.value(&field.Children[0])
		}
		return types.Array{Elements: elements}
	case types.KindRecord:
		return types.Row{d.value(&field.Children[0]), d.value(&field.Children[1])}
	}
	return n
}

func arrowValue(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch column := column.(type) {
	case *array.Float32:
		return float64(column.Value(i))
	case *array.Float64:
		return column.Value(i)
	case *array.Decimal128:
		return types.NewBigDecimal(column.Value(i).BigInt(), 2)
	case *array.Struct:
		return types.Row{arrowValue(column.Field(0), i), arrowValue(column.Field(1), i)}
	case *array.List:
		var elements []any
		for from, to := column.ValueOffsets(i); from < to; from++ {
			elements = append(elements, arrowValue(column.ListValues(), int(from)))
		}
		return types.Array{Elements: elements}
	}
	return column.GetOneForMarshal(i)
}

func TestAnotherLibraryReadsWhatIsWritten(t *testing.T) {
	fields := writtenFields()
	names := slices.Sorted(maps.Keys(codecs))
	for seed := range 48 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		options := WriterOptions{Codec: names[seed%len(names)], PageRows: 1 + r.IntN(900), PageBytes: 200 << r.IntN(14)}
		options.DictionaryBytes = 100 << r.IntN(10)
		options.BloomFilters = map[int]float64{1: 0.01, 2: 0.01}
		var out bytes.Buffer
		w, err := NewWriter(&out, fields, options)
		must(t, err)
		want := make([][]any, len(fields))
		for range 1 + r.IntN(8) {
			draw := valueDraw{r, 1 << r.IntN(20), []float64{0, 0, 0.2, 0.99, 1}[r.IntN(5)], 1 + 17*r.IntN(2)}
			must(t, w.Append(t.Context(), drawBatch(draw, fields, want), 1+r.IntN(9)))
			if r.IntN(3) == 0 {
				must(t, w.EndRowGroup(t.Context(), 2))
			}
		}
		metrics, _, err := w.Finish(t.Context())
		must(t, err)
		reader, err := file.NewParquetReader(bytes.NewReader(out.Bytes()))
		must(t, err)
		checkValues(t, reader, want)
		checkIndexes(t, reader, want[0])
		for i := range fields[:len(fields)-1] {
			checkMetrics(t, metrics[i], want[i])
		}
		if t.Failed() {
			t.Fatalf("seed %d, %+v", seed, options)
		}
	}
}

// drawBatch adds its values to all. Its first column is dictionary-coded half of the time.
func drawBatch(draw valueDraw, fields []Field, all [][]any) *vector.Batch {
	b := &vector.Batch{Len: 1 + draw.IntN(1200)}
	for i := range fields {
		for range b.Len {
			all[i] = append(all[i], draw.value(&fields[i]))
		}
		b.Columns = append(b.Columns, vector.FromValues(fields[i].Type, all[i][len(all[i])-b.Len:]...))
	}
	if draw.IntN(2) == 0 {
		flat := b.Columns[0]
		coded := new(vector.Vector)
		coded.ResetCodes(flat.Type, flat, b.Len)
		copy(coded.Codes, vector.AllRows(b.Len))
		coded.Valid = flat.Valid
		b.Columns[0] = coded
	}
	return b
}

func checkValues(t *testing.T, reader *file.Reader, want [][]any) {
	arrowReader, err := pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	must(t, err)
	table, err := arrowReader.ReadTable(t.Context())
	must(t, err)
	for i := range want {
		var got []any
		for _, chunk := range table.Column(i).Data().Chunks() {
			for row := range chunk.Len() {
				got = append(got, arrowValue(chunk, row))
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want[i]) {
			t.Errorf("column %d differs", i)
		}
	}
}

// checkIndexes checks the page index and the bloom filters of the first column.
func checkIndexes(t *testing.T, reader *file.Reader, values []any) {
	for group := range reader.NumRowGroups() {
		indexes, err := reader.GetPageIndexReader().RowGroup(group)
		must(t, err)
		offsets, err := indexes.GetOffsetIndex(0)
		must(t, err)
		bounds, err := indexes.GetColumnIndex(0)
		must(t, err)
		filters, err := reader.GetBloomFilterReader().RowGroup(group)
		must(t, err)
		filter, err := filters.GetColumnBloomFilter(0)
		must(t, err)
		rows := reader.RowGroup(group).NumRows()
		end := rows
		for page, location := range slices.Backward(offsets.GetPageLocations()) {
			var texts []string
			for _, value := range values[location.FirstRowIndex:end] {
				if text, ok := value.(string); ok {
					texts = append(texts, text)
					if !(&metadata.TypedBloomFilter[arrowparquet.ByteArray]{BloomFilter: filter}).Check([]byte(text)) {
						t.Errorf("the bloom filter lacks %q", text)
					}
				}
			}
			if bounds.GetNullPages()[page] != (texts == nil) || bounds.GetNullCounts()[page] != end-location.FirstRowIndex-int64(len(texts)) ||
				texts != nil && (string(bounds.GetMinValues()[page]) != slices.Min(texts) || string(bounds.GetMaxValues()[page]) != slices.Max(texts)) {
				t.Errorf("page %d of group %d has the wrong entry in the column index", page, group)
			}
			end = location.FirstRowIndex
		}
		values = values[rows:]
	}
}

func checkMetrics(t *testing.T, got Metrics, values []any) {
	want := Metrics{Field: got.Field, Bytes: got.Bytes, Values: int64(len(values))}
	for _, value := range values {
		switch number, _ := value.(float64); {
		case value == nil:
			want.Nulls++
		case math.IsNaN(number):
			want.NaNs++
		case types.Compare(got.Field.Type, value, cmp.Or(want.Min, value)) < 0:
			want.Min = value
		case want.Min == nil:
			want.Min, want.Max = value, value
		case types.Compare(got.Field.Type, value, want.Max) > 0:
			want.Max = value
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the metrics are %v, not %v", got, want)
	}
}
