package hashtable

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

var keyTypes = []types.Type{
	types.Int8, types.Float8, types.Text, types.Bpchar, types.Numeric, types.Bool, types.Interval,
	types.ArrayOf(types.Text), types.RecordOf([]types.Field{{Type: types.Text}, {Type: types.Numeric}}),
}

func randomValue(r *rand.Rand, t types.Type, spread int64) any {
	n := r.Int64N(spread) - spread/2
	switch {
	case r.IntN(12) == 0:
		return nil
	case t.Kind == types.KindInt8 && spread == math.MaxInt64:
		return []int64{math.MinInt64, math.MaxInt64, 0, n}[r.IntN(4)]
	case t.Kind == types.KindInt8:
		return n
	case t.Kind == types.KindFloat8:
		return []float64{math.NaN(), math.Copysign(0, -1), 0, float64(n)}[r.IntN(4)]
	case t.Kind == types.KindNumeric:
		return types.NewDecimal(n, r.IntN(3))
	case t.Kind == types.KindArray:
		elements := []any{randomValue(r, t.Element(), spread), nil}[:r.IntN(3)]
		return types.Array{Elements: elements, Shift: r.IntN(40) / 39 * min(len(elements), 1)}
	case t.Kind == types.KindRecord:
		return types.Row{randomValue(r, t.Fields()[0].Type, spread), randomValue(r, t.Fields()[1].Type, 2)}
	case t.Kind == types.KindBool:
		return n > 0
	case t.Kind == types.KindInterval:
		return types.Duration{Months: int32(n % 2), Days: int32(n%3) * 30}
	}
	return strconv.FormatInt(n, 10) + " "[:r.IntN(2)]
}

func randomKeys(r *rand.Rand, ts []types.Type, n int, spread int64) []*vector.Vector {
	var keys []*vector.Vector
	for _, t := range ts {
		values := make([]any, n)
		for i := range values {
			values[i] = randomValue(r, t, spread)
		}
		v := vector.FromValues(t, values...)
		if t.Layout() == types.LayoutString && r.IntN(2) == 0 {
			coded := vector.New(t)
			coded.ResetCodes(t, v, n)
			copy(coded.Codes, vector.AllRows(n))
			coded.Valid, v = v.Valid, coded
		}
		keys = append(keys, v)
	}
	return keys
}

func plainKey(keys []*vector.Vector, i int) string {
	var key []byte
	for _, v := range keys {
		if v.IsNull(i) {
			key = append(key, 0)
		} else {
			key = types.AppendKey(append(key, 1), v.Type, v.Value(i))
		}
	}
	return string(key)
}

func TestAgreesWithAMap(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		ts := make([]types.Type, r.IntN(5))
		for i := range ts {
			ts[i] = keyTypes[r.IntN(len(keyTypes))]
		}
		table := New(ts)
		want := map[string]uint32{}
		hashes := map[string]uint64{}
		for range 12 {
			if r.IntN(8) == 0 {
				table.Clear()
				clear(want)
			}
			n := 1 + r.IntN(200)
			spread := []int64{3, 40, 5000, 1 << 40, math.MaxInt64}[r.IntN(1+int(seed%5))]
			keys := randomKeys(r, ts, n, spread)
			numbers := make([]uint32, n)
			table.NewFinder().Find(keys, numbers)
			for i, hash := range Hash(keys, n, 0, nil) {
				key := plainKey(keys, i)
				if number, ok := want[key]; ok != (numbers[i] != Missing) || ok && number != numbers[i] {
					t.Fatalf("seed %d: found %d, want %d, %v", seed, numbers[i], number, ok)
				}
				if old, ok := hashes[key]; ok && old != hash {
					t.Fatalf("seed %d: one key has two hashes", seed)
				}
				hashes[key] = hash
			}
			table.Insert(keys, numbers)
			loaded := vector.NewBatch(ts).Columns
			table.Load(numbers, loaded)
			for i, number := range numbers {
				key := plainKey(keys, i)
				if _, ok := want[key]; !ok {
					want[key] = uint32(len(want))
				}
				if number != want[key] || plainKey(loaded, i) != key {
					t.Fatalf("seed %d: row %d got number %d, want %d", seed, i, number, want[key])
				}
			}
		}
	}
}

func TestAnIndexAgreesWithAMap(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		ts := make([]types.Type, 1+r.IntN(3))
		for i := range ts {
			ts[i] = keyTypes[r.IntN(len(keyTypes))*min(int(seed%10), 1)]
		}
		n := r.IntN(50)
		spread := []int64{40, 1 << 14, 1 << 20, 1 << 40, math.MaxInt64}[seed/10%5]
		if seed%10 == 0 {
			ts = ts[:min(len(ts), 1+int(seed)/50)]
			n += cachedSlots * 4 / 3
		}
		keys := randomKeys(r, ts, n, spread)
		others := randomKeys(r, ts, 200, spread)
		table, numbers, err := Index(t.Context(), keys, n, 1+r.IntN(9))
		if numbers == nil {
			numbers = vector.AllRows(n)
		}
		want := map[string]uint32{}
		found := make([]uint32, n)
		table.NewFinder().Find(keys, found)
		for row, number := range numbers {
			key := plainKey(keys, row)
			if old, ok := want[key]; err != nil || ok && old != number || found[row] != number || plainKey(keys, int(number)) != key {
				t.Fatalf("seed %d: row %d has number %d and is found as %d (%v)", seed, row, number, found[row], err)
			}
			want[key] = number
		}
		found = make([]uint32, 200)
		table.NewFinder().Find(others, found)
		for i, got := range found {
			if number, ok := want[plainKey(others, i)]; ok != (got != Missing) || ok && number != got {
				t.Fatalf("seed %d: found %d, want %d, %v", seed, got, number, ok)
			}
		}
	}
}

func TestFilterKeepsItsValuesAndRejectsMostOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, ts := range [][]types.Type{{types.Int8}, {types.Text}} {
		for _, spread := range []int64{100_000, 1 << 50} {
			v := randomKeys(r, ts, 1000, spread)[0]
			others := randomKeys(r, ts, 1000, spread)[0]
			filter := NewFilter(v)
			kept := filter.Select(v, vector.AllRows(v.Len), nil)
			for i := range v.Len {
				if slices.Contains(kept, uint32(i)) == v.IsNull(i) {
					t.Fatalf("%s: wrong for %v", ts[0], v.Value(i))
				}
			}
			if n := len(filter.Select(others, vector.AllRows(others.Len), nil)); n > 50 {
				t.Errorf("%s: admitted %d of 1000 other values", ts[0], n)
			}
		}
	}
}

func TestFilterRulesOutOnlyRangesWithNoValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, spread := range []int64{100, 1 << 30, math.MaxInt64} {
		draw := func() int64 { return r.Int64N(spread) * (2*r.Int64N(2) - 1) }
		values := []any{nil}
		for range 20 {
			values = append(values, draw())
		}
		filter := NewFilter(vector.FromValues(types.Int8, values...))
		ruledOut := 0
		for range 1000 {
			a, b := draw(), draw()
			least, greatest := min(a, b), max(a, b)
			if filter.MayHaveBetween(least, greatest) {
				continue
			}
			ruledOut++
			if slices.ContainsFunc(values[1:], func(v any) bool { return least <= v.(int64) && v.(int64) <= greatest }) {
				t.Fatalf("%d to %d was ruled out for %v", least, greatest, values)
			}
		}
		for _, value := range values[1:] {
			if !filter.MayHaveBetween(value, value) || !filter.MayHaveBetween(nil, value) {
				t.Errorf("%d was ruled out", value)
			}
		}
		if ruledOut == 0 {
			t.Errorf("with a spread of %d, no range was ruled out", spread)
		}
	}
}

func TestAnEmptyIndexOfManyKeysFindsNothing(t *testing.T) {
	none := slices.Repeat([]*vector.Vector{vector.New(types.Int8)}, 12)
	table, _, err := Index(context.Background(), none, 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	numbers := []uint32{0}
	table.NewFinder().Find(slices.Repeat([]*vector.Vector{vector.FromValues(types.Int8, nil)}, 12), numbers)
	if numbers[0] != Missing {
		t.Errorf("found key %d", numbers[0])
	}
}
