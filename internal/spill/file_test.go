package spill

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

func TestEveryLayoutComesBack(t *testing.T) {
	huge, _ := types.ParseDecimal("123456789012345678901234567890.10")
	nested := types.Array{Shift: -1, Elements: []any{types.Row{true, int64(-1), 0.5, "é", huge, types.Duration{Days: 1}, nil}}}
	written := &vector.Batch{Len: 3, Columns: []*vector.Vector{
		vector.FromValues(types.Bool, true, nil, false),
		vector.FromValues(types.Int8, int64(math.MinInt64), int64(0), nil),
		vector.FromValues(types.Float8, math.NaN(), math.Inf(1), 1.5),
		vector.FromValues(types.Text, "", nil, "text"),
		vector.FromValues(types.Numeric, types.NewDecimal(150, 2), nil, types.NewDecimal(-1, 2)),
		vector.FromValues(types.Numeric, huge, types.DecimalNaN(), types.NewDecimal(1, 0)),
		vector.FromValues(types.Interval, types.Duration{Months: 1, Micros: -2}, nil, nil),
		vector.FromValues(types.ArrayOf(types.RecordOf(nil)), nested, nil, types.Array{}),
	}}
	dir := t.TempDir()
	file, err := Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	block, err := file.Write(written)
	if err != nil {
		t.Fatal(err)
	}
	read := &vector.Batch{}
	for _, v := range written.Columns {
		read.Columns = append(read.Columns, vector.New(v.Type))
	}
	if err := file.Read(block, read); err != nil {
		t.Fatal(err)
	}
	for k, v := range written.Columns {
		for i := range written.Len {
			if got, want := fmt.Sprint(read.Columns[k].Value(i)), fmt.Sprint(v.Value(i)); got != want {
				t.Errorf("column %d row %d: got %s, want %s", k, i, got, want)
			}
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("%s is visible", entries[0].Name())
	}
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestAMissingFolderIsAnIOError(t *testing.T) {
	if _, err := Create(t.TempDir() + "/missing"); !pgerr.Is(err, pgerr.IOError) {
		t.Fatalf("got %v", err)
	}
}
