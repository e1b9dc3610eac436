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
		d := random()
		e := random()
		scale := r.IntN(45)
		if e.Sign() == 0 {
			continue
		}
		dividend := new(big.Int).Mul(d.Big(), BigPow10(scale+e.Scale()))
		divisor := new(big.Int).Mul(e.Big(), BigPow10(d.Scale()))
		if got, want := d.DivAt(e, scale), NewBigDecimal(roundedQuotient(dividend, divisor), scale); got.Cmp(want) != 0 || got.Scale() != scale {
			t.Fatalf("%v / %v at scale %d is %v, want %v", d, e, scale, got, want)
		}
		want, _ := d.Div(e)
		digits, digitsScale, fits := DivideScaled(d.small, d.Scale(), e.small, e.Scale())
		if digitsScale != want.Scale() || fits && digits.Decimal(digitsScale).String() != want.String() {
			t.Fatalf("%v / %v in a column is %v at scale %d, want %v", d, e, digits, digitsScale, want)
		}
		if long, ok := want.Int128(); ok && long.Decimal(want.Scale()).String() != want.String() || fits && !ok {
			t.Fatalf("%v has the digits %v", want, long)
		}
		if got := CompareScaled(digits, digitsScale, Int128Of(d.small), d.Scale()); fits && got != want.Cmp(d) {
			t.Fatalf("%v and %v compare as %d", want, d, got)
		}
		// The same value with 20 more zeros takes the path for large numbers.
		weight, lead := e.Weight()
		if wantWeight, wantLead := e.Round(e.Scale() + 20).Weight(); weight != wantWeight || lead != wantLead {
			t.Fatalf("%v has weight %d and leads with %d, want %d and %d", e, weight, lead, wantWeight, wantLead)
		}
	}
}
