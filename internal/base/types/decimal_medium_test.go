package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// randomDecimal has up to 300 bits, so that values fall on both sides of each width.
func randomDecimal(r *rand.Rand) Decimal {
	n := new(big.Int)
	for range 5 {
		n.Lsh(n, 60).Or(n, big.NewInt(r.Int64N(1<<60)))
	}
	n.Rsh(n, r.UintN(301))
	if r.IntN(8) == 0 {
		n.Sub(BigPow10(r.IntN(80)), big.NewInt(r.Int64N(2)))
	}
	if r.IntN(2) == 0 {
		n.Neg(n)
	}
	return NewBigDecimal(n, r.IntN(40))
}

func TestMediumArithmeticAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		d := randomDecimal(r)
		e := randomDecimal(r)
		scale := r.IntN(45)
		check := func(what string, got Decimal, digits *big.Int, scale int) {
			if want := NewBigDecimal(digits, scale); got.Big().Cmp(want.Big()) != 0 || got.scale != want.scale || got.isSmall() != want.isSmall() {
				t.Fatalf("%s of %v and %v is %v, want %v", what, d, e, got, want)
			}
		}
		common := max(d.scale, e.scale)
		a := d.bigAt(common)
		b := e.bigAt(common)
		check("the sum", d.Add(e), new(big.Int).Add(a, b), int(common))
		check("the difference", d.Sub(e), new(big.Int).Sub(a, b), int(common))
		check("the order", NewDecimal(int64(d.Cmp(e)), 0), big.NewInt(int64(a.Cmp(b))), 0)
		check("the rounding", d.Round(scale-3), roundedQuotient(new(big.Int).Mul(d.Big(), BigPow10(scale)), BigPow10(d.Scale()+3)), scale-3)
		tenfold := new(big.Int).Sqrt(d.Abs().Trunc(2*scale + 2).Big())
		check("the root", d.Abs().RootAt(scale), roundedQuotient(tenfold, BigPow10(1)), scale)
		if e.Sign() != 0 {
			check("the quotient", d.DivAt(e, scale), roundedQuotient(new(big.Int).Mul(a, BigPow10(scale)), b), scale)
		}
		if got, want := string(d.appendDigits(nil)), new(big.Int).Abs(d.Big()).String(); got != want {
			t.Fatalf("the digits of %s are written as %s", want, got)
		}
		weight, lead := d.Weight()
		if wantWeight, wantLead := d.Round(d.Scale() + 90).Weight(); weight != wantWeight || lead != wantLead {
			t.Fatalf("%v has weight %d and leads with %d, want %d and %d", d, weight, lead, wantWeight, wantLead)
		}
	}
}
