package arrowformat

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func recordOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: fmt.Sprint("c", i), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func streamOf(t testing.TB, record arrow.RecordBatch, options ...ipc.Option) []byte {
	var out bytes.Buffer
	w := ipc.NewWriter(&out, append(options, ipc.WithSchema(record.Schema()))...)
	must(t, w.Write(record))
	must(t, w.Close())
	return out.Bytes()
}

// sampleRecord has three rows, and columns of many types.
func sampleRecord(t testing.TB) arrow.RecordBatch {
	text := `["a", null, "` + longText + `"]`
	const numbers, lists = "[1, null, 3]", "[[1, 2], null, [3, null]]"
	return recordOf(
		fromJSON(t, arrow.Null, "[null, null, null]"),
		fromJSON(t, arrow.FixedWidthTypes.Boolean, "[true, null, false]"),
		fromJSON(t, arrow.PrimitiveTypes.Int64, numbers),
		fromJSON(t, arrow.FixedWidthTypes.Time32s, numbers),
		fromJSON(t, arrow.FixedWidthTypes.Duration_ms, numbers),
		fromJSON(t, &arrow.Decimal256Type{Precision: 50, Scale: 2}, numbers),
		fromJSON(t, &arrow.Decimal32Type{Precision: 5, Scale: 2}, numbers),
		fromJSON(t, arrow.BinaryTypes.LargeString, text),
		fromJSON(t, arrow.BinaryTypes.StringView, text),
		fromJSON(t, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, text),
		fromJSON(t, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, arrow.BinaryTypes.String), text),
		fromJSON(t, arrow.ListViewOf(arrow.FixedWidthTypes.Timestamp_us), lists),
		fromJSON(t, arrow.FixedSizeListOf(2, arrow.FixedWidthTypes.Float16), lists),
		fromJSON(t, arrow.StructOf(arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Uint64, Nullable: true}), `[{"n": 1}, null, {}]`),
		fromJSON(t, arrow.MapOf(arrow.BinaryTypes.String, arrow.ListOf(arrow.PrimitiveTypes.Int8)), `[[{"key": "k", "value": [1]}], null, []]`),
	)
}

// samples returns a plain stream, a compressed one and a file.
func samples(t testing.TB) [][]byte {
	record := sampleRecord(t)
	var file bytes.Buffer
	w, err := ipc.NewFileWriter(&file, ipc.WithSchema(record.Schema()))
	must(t, err)
	must(t, w.Write(record))
	must(t, w.Close())
	return [][]byte{streamOf(t, record), streamOf(t, record, ipc.WithZstd()), file.Bytes()}
}

const testMemory = 16 << 20

// readAll passes on the batches of a stream or a file while visit wants them, and checks that all memory is given back.
func readAll(t testing.TB, data []byte, visit func(*vector.Batch) bool) (r *Reader, err error) {
	account := memory.NewPool(testMemory).NewAccount(0)
	defer func() {
		if account.Used() != 0 {
			t.Errorf("%d bytes are still reserved", account.Used())
		}
	}()
	if bytes.HasPrefix(data, []byte(FileMagic)) {
		r, err = OpenFile(bytes.NewReader(data), int64(len(data)), account)
	} else {
		r, err = OpenStream(bytes.NewReader(data), account)
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for {
		if batch, err := r.Next(); batch == nil || !visit(batch) {
			return r, err
		}
	}
}

// checkAnyBytes fails unless data gives valid vectors, or an error that has a SQLSTATE of its own.
func checkAnyBytes(t testing.TB, data []byte) {
	batches := 0
	_, err := readAll(t, data, func(batch *vector.Batch) bool {
		for _, v := range batch.Columns {
			must(t, array.ValidateFull(ToArray(v)))
			vector.New(v.Type).Retain(v, nil)
			if v.Len != batch.Len {
				t.Fatalf("a vector of %s has %d rows in a batch of %d", v.Type, v.Len, batch.Len)
			}
		}
		batches++
		return batches < 10 // A few bytes of runs or of nulls can stand for any number of rows.
	})
	if pgerr.Is(err, pgerr.InternalError) {
		t.Fatal(err)
	}
}

func FuzzReader(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyBytes(t, data) })
}

func TestADamagedByteCausesNoPanicOrVastAllocation(t *testing.T) {
	for _, sample := range samples(t) {
		rows := 0
		_, err := readAll(t, sample, func(batch *vector.Batch) bool {
			rows += batch.Len
			return true
		})
		if err != nil || rows != 3 {
			t.Fatalf("the sample gave %d rows and %v", rows, err)
		}
		var before, after runtime.MemStats
		for at, original := range sample {
			runtime.ReadMemStats(&before)
			for _, damage := range []byte{0x7f, original ^ 0x81} {
				sample[at] = damage
				checkAnyBytes(t, sample)
			}
			sample[at] = original
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*testMemory {
				t.Errorf("damage to byte %d made the reader allocate %d bytes", at, allocated)
			}
		}
	}
}

func TestDataThatIsCutShortIsNoticed(t *testing.T) {
	for _, sample := range samples(t) {
		for length := range sample {
			r, err := readAll(t, sample[:length], func(*vector.Batch) bool { return true })
			if err == nil && !r.LacksEnd() || err != nil && !pgerr.Is(err, pgerr.BadCopyFileFormat) {
				t.Fatalf("%d of %d bytes gave %v", length, len(sample), err)
			}
		}
	}
}

func TestRowsThatShareALargeValueComeInSmallBatches(t *testing.T) {
	const rows = 100
	runs := func(values arrow.Array) []byte {
		ends := fromJSON(t, arrow.PrimitiveTypes.Int32, fmt.Sprintf("[%d]", rows))
		return streamOf(t, recordOf(array.NewRunEndEncodedArray(ends, values, rows, 0)))
	}
	for _, data := range [][]byte{
		runs(fromJSON(t, arrow.BinaryTypes.String, `["`+strings.Repeat("a", 1<<20)+`"]`)),
		runs(fromJSON(t, arrow.ListOf(arrow.PrimitiveTypes.Int8), "[["+strings.Repeat("1,", 1<<15)+"1]]")),
	} {
		read := 0
		_, err := readAll(t, data, func(batch *vector.Batch) bool {
			read += batch.Len
			return batch.Size() <= maxBatchBytes
		})
		if err != nil || read != rows {
			t.Errorf("%d rows were read in small batches, and then came %v", read, err)
		}
	}
}

func TestOneRecordBatchIsHeldAtATime(t *testing.T) {
	for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}} {
		var data bytes.Buffer
		w := ipc.NewWriter(&data, options...)
		for range 5 {
			must(t, w.Write(sampleRecord(t)))
		}
		must(t, w.Close())
		account := memory.NewPool(testMemory).NewAccount(0)
		r, err := OpenStream(&data, account)
		must(t, err)
		var held []int64
		for range 5 {
			_, err := r.Next()
			must(t, err)
			held = append(held, account.Used())
		}
		if held[0] == 0 || held[4] != held[0] {
			t.Errorf("after each record batch, the reader held %v bytes", held)
		}
	}
}
