package function

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pggateway/pggateway/internal/base/types"
)

func randomPositive(r *rand.Rand) types.Decimal {
	return types.NewDecimal(max(r.Int64()>>r.IntN(63), 1), r.IntN(mostFixedDigits+1))
}

func TestFixedAndFloatingLogarithmsAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		d := randomPositive(r)
		scale := r.IntN(mostFixedDigits + 1)
		n, _ := fixedLn(d)
		got, ok := fromFixed(&n, fixedBits, scale)
		if want := fromBigFloat(bigLn(nil, d, bitsFor(scale)), scale); !ok || got.String() != want.String() {
			t.Fatalf("ln %v is %v, want %v", d, got, want)
		}
		if got, want := lnWeight(d), exactLnWeight(d); got != want {
			t.Fatalf("ln %v has the weight %d, want %d", d, got, want)
		}
	}
}

func TestFixedAndFloatingPowersAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	const cases = 5000
	compared := 0
	for range cases {
		base := randomPositive(r)
		exponent := types.NewDecimal((r.Int64()-r.Int64())>>(40+r.IntN(20)), 1+r.IntN(7))
		if r.IntN(4) == 0 {
			base = numericOne.Add(types.NewDecimal(r.Int64N(1000), 4+r.IntN(8)))
		}
		weight := int(math.Log10(base.Float64()) * exponent.Float64())
		scale := inexactScale(weight, base, exponent)
		logarithm, _ := fixedLn(base)
		got, ok := fixedExp(&logarithm, exponent, weight, scale)
		if !ok {
			continue
		}
		compared++
		if want := bigPower(nil, base, exponent, weight, scale); got.String() != want.String() {
			t.Fatalf("%v ^ %v is %v, want %v", base, exponent, got, want)
		}
	}
	if compared < cases/3 {
		t.Errorf("only %d of %d powers were computed in fixed point", compared, cases)
	}
}

func TestAResultOnAHalfIsNotRoundedInFixedPoint(t *testing.T) {
	logarithm, _ := fixedLn(types.NewDecimal(225, 2))
	if got, ok := fixedExp(&logarithm, types.NewDecimal(5, 1), 0, 0); ok {
		t.Errorf("the root of 2.25 was rounded to %v", got)
	}
}

func BenchmarkNumericMathematics(b *testing.B) {
	power := func(exponent types.Decimal) func(types.Decimal) (types.Decimal, error) {
		return func(d types.Decimal) (types.Decimal, error) { return numericPower(nil, d, exponent) }
	}
	for name, f := range map[string]func(types.Decimal) (types.Decimal, error){
		"ln":     func(d types.Decimal) (types.Decimal, error) { return numericLn(nil, d) },
		"exp":    func(d types.Decimal) (types.Decimal, error) { return numericExp(nil, d) },
		"sqrt":   numericRoot,
		"square": power(types.NewDecimal(2, 0)), "power": power(types.NewDecimal(15, 1)),
	} {
		b.Run(name, func(b *testing.B) {
			for i := int64(0); b.Loop(); i++ {
				_, _ = f(types.NewDecimal(120+i%2000, 2))
			}
		})
	}
}
