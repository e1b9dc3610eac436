package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestSmallDivisionAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() Decimal { return NewDecimal(int64(r.Uint64())>>r.IntN(64), r.IntN(22)) }
	for range 50_000 {
		d, e, scale := random(), random(), r.IntN(45)
		if e.Sign() == 0 {
			continue
		}
		dividend, divisor := new(big.Int).Mul(d.Big(), BigPow10(scale+e.Scale())), new(big.Int).Mul(e.Big(), BigPow10(d.Scale()))
		if got, want := d.DivAt(e, scale), NewBigDecimal(roundedQuotient(dividend, divisor), scale); got.Cmp(want) != 0 || got.Scale() != scale {
			t.Fatalf("%v / %v at scale %d is %v, want %v", d, e, scale, got, want)
		}
		// The same value with 20 more zeros takes the path for large numbers.
		weight, lead := e.Weight()
		if wantWeight, wantLead := e.Round(e.Scale() + 20).Weight(); weight != wantWeight || lead != wantLead {
			t.Fatalf("%v has weight %d and leads with %d, want %d and %d", e, weight, lead, wantWeight, wantLead)
		}
	}
}
