package catalog

import (
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

func TestOneReadersRowsSurviveAnothersRead(t *testing.T) {
	values := []any{true, true, nil, false, false, true}
	rows := &vector.Batch{Len: len(values), Columns: []*vector.Vector{vector.FromValues(types.Bool, values...)}}
	request := ScanRequest{Columns: []ScanColumn{{Column: &expr.Column{ID: 1, T: types.Bool}}}, Output: 1, BatchSize: 1}
	scan := ScanBatches(request, []*vector.Batch{rows})
	var readers []*serialReader
	for range values {
		reader := scan.NewReader().(*serialReader)
		if err := reader.take(t.Context()); err != nil {
			t.Fatal(err)
		}
		readers = append(readers, reader)
	}
	for i, reader := range readers {
		if got := reader.all.Columns[0].Value(0); got != values[i] {
			t.Errorf("row %d is %v, want %v", i, got, values[i])
		}
	}
}
