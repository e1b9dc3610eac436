package sketch

import (
	"math/rand/v2"
	"testing"
)

func TestStoredSetsOfIntegersMergeExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var merged Integers
	want := map[int64]bool{}
	for size := range 40 {
		var part, read Integers
		for range size * size * 10 {
			value := random.Int64N(1<<(1+size)) - int64(size%3)
			part.Add(value)
			want[value] = true
		}
		data, err := part.AppendBinary(nil)
		if err != nil || read.UnmarshalBinary(data) != nil {
			t.Fatalf("a set of size %d does not read back", size)
		}
		merged.Merge(&read)
		if merged.Count() != int64(len(want)) {
			t.Fatalf("counted %d, want %d", merged.Count(), len(want))
		}
		if read.UnmarshalBinary(data[:len(data)-1]) == nil {
			t.Errorf("a set of size %d that was cut short was read", size)
		}
	}
}
