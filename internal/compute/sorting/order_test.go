package sorting

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

func randomColumn(r *rand.Rand, n int) *vector.Vector {
	t := []types.Type{types.Int8, types.Float8, types.Text, types.Numeric, types.Bool}[r.IntN(5)]
	spread := []int64{2, 50, math.MaxInt64}[r.IntN(3)]
	values := make([]any, n)
	for i := range values {
		k := r.Int64N(spread) - spread/2
		switch {
		case r.IntN(10) == 0:
		case t.Kind == types.KindInt8:
			values[i] = k
		case t.Kind == types.KindFloat8:
			values[i] = []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), float64(k)}[r.IntN(4)]
		case t.Kind == types.KindText:
			values[i] = strings.Repeat("a", r.IntN(17)) + []string{"", "\x00", "é", "b"}[r.IntN(4)]
		case t.Kind == types.KindNumeric:
			values[i] = types.NewDecimal(k, r.IntN(1+n%2))
		default:
			values[i] = k > 0
		}
	}
	v := vector.FromValues(t, values...)
	if n < 2 || t.Kind != types.KindText || r.IntN(2) == 0 {
		return v
	}
	coded := vector.New(t)
	entries := vector.New(t)
	entries.Slice(v, 0, n/2)
	coded.ResetCodes(t, entries, n)
	for i := range coded.Codes {
		coded.Codes[i] = r.Uint32N(uint32(entries.Len))
	}
	coded.Valid = v.Valid
	return coded
}

func TestAgreesWithAPlainStableSort(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		n := r.IntN(3 * normalizedRows)
		if seed%100 == 0 {
			n = 2 * taskRows
		}
		var (
			keys    []expr.SortKey
			columns []*vector.Vector
		)
		for range 1 + r.IntN(3) {
			columns = append(columns, randomColumn(r, n))
			keys = append(keys, expr.SortKey{Expr: expr.Null(columns[len(keys)].Type), Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
		}
		want := vector.Sequence(nil, 0, n)
		slices.SortStableFunc(want, func(a, b uint32) int {
			for k, key := range keys {
				if order := key.Compare(columns[k].Value(int(a)), columns[k].Value(int(b))); order != 0 {
					return order
				}
			}
			return 0
		})
		if got, err := Order(t.Context(), keys, columns, n, 2); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: the orders differ (%v)", seed, err)
		}
		from := r.IntN(n + 1)
		to := from + r.IntN(n-from+1)
		got, err := OrderPart(t.Context(), keys, columns, n, from, to, 2)
		slices.Sort(got[:from])
		slices.Sort(want[:from])
		if err != nil || from < to && !slices.Equal(got[:to], want[:to]) {
			t.Fatalf("seed %d: the orders of places %d to %d differ (%v)", seed, from, to, err)
		}
	}
}
