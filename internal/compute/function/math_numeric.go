package function

import (
	"math"
	"math/big"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// The inexact functions of numerics. Each estimates the size of its result to choose the scale that
// PostgreSQL would, and then computes in binary floating point with digits to spare.

var (
	errNumericOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	numericOne         = types.NewDecimal(1, 0)
)

const (
	significantDigits = 16
	maxResultScale    = 1000
	// maxExponent bounds the argument of exp.
	maxExponent = 6000
)

// inexact1 and inexact2 make a kernel of a function whose steps are counted.
func inexact1(f func(m *meter.Meter, d types.Decimal) (types.Decimal, error)) Kernel {
	return call1(func(call *Call, d types.Decimal) (types.Decimal, error) { return f(call.Meter, d) })
}

func inexact2(f func(m *meter.Meter, a, b types.Decimal) (types.Decimal, error)) Kernel {
	return call2(func(call *Call, a, b types.Decimal) (types.Decimal, error) { return f(call.Meter, a, b) })
}

// inexactScale gives 16 significant digits to a result whose first is at 10^weight.
func inexactScale(weight int, args ...types.Decimal) int {
	scale := max(significantDigits-weight, 0)
	for _, arg := range args {
		scale = max(scale, arg.Scale())
	}
	return min(scale, maxResultScale)
}

func bitsFor(digits int) uint { return uint(max(digits, 0)*10/3 + 128) }

func toBigFloat(d types.Decimal, precision uint) *big.Float {
	f := new(big.Float).SetPrec(precision).SetInt(d.Big())
	return f.Quo(f, new(big.Float).SetInt(types.BigPow10(d.Scale())))
}

func fromBigFloat(f *big.Float, scale int) types.Decimal {
	const guard = 10
	n, _ := f.Mul(f, new(big.Float).SetInt(types.BigPow10(scale+guard))).Int(nil)
	return types.NewBigDecimal(n, scale+guard).Round(scale)
}

// roughLog10 works for magnitudes that a float64 cannot hold.
func roughLog10(d types.Decimal) float64 {
	if f := math.Abs(d.Float64()); f > 1e-300 && f < 1e300 {
		return log10(f)
	}
	mantissa := new(big.Float)
	exponent := toBigFloat(d.Abs(), 64).MantExp(mantissa)
	f, _ := mantissa.Float64()
	return log10(f) + float64(exponent)*math.Ln2/math.Ln10
}

// bigExp halves its argument until the series converges quickly, and squares the sum as often.
func bigExp(m *meter.Meter, x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+8, 0)
	precision := x.Prec() + uint(halvings)
	reduced := new(big.Float).SetMantExp(x, -halvings)
	sum := big.NewFloat(1).SetPrec(precision)
	term := big.NewFloat(1).SetPrec(precision)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(precision); n++ {
		m.Step(int(precision))
		sum.Add(sum, term.Quo(term.Mul(term, reduced), big.NewFloat(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// bigLn refines an estimate by Halley's method, which triples the correct bits each time.
func bigLn(m *meter.Meter, d types.Decimal, precision uint) *big.Float {
	precision += uint(4 * d.Scale())
	x := toBigFloat(d, precision)
	y := big.NewFloat(roughLog10(d) * math.Ln10).SetPrec(precision)
	for correct := uint(30); correct < precision; correct *= 3 {
		e := bigExp(m, y)
		step := new(big.Float).Sub(x, e)
		y.Add(y, step.SetMantExp(step.Quo(step, e.Add(e, x)), 1))
	}
	return y
}

// lnWeight estimates the place of the first digit of ln(d).
func lnWeight(d types.Decimal) int {
	// Away from the powers of ten, any logarithm gives the same answer.
	switch size := math.Abs(math.Log(d.Float64())); {
	case size > 0.11 && size < 9.9:
		return 0
	case size > 10.1 && size < 99:
		return 1
	}
	return exactLnWeight(d)
}

// exactLnWeight rounds at each step as PostgreSQL does.
func exactLnWeight(d types.Decimal) int {
	if distance := d.Sub(numericOne); distance.Sign() == 0 {
		return 0
	} else if distance.Abs().Cmp(types.NewDecimal(1, 1)) <= 0 {
		weight, lead := distance.Weight()
		return 4*weight + int(log10(float64(lead)))
	}
	return int(log10(math.Abs(roughLog10(d) * math.Ln10)))
}

func numericRoot(d types.Decimal) (types.Decimal, error) {
	if !d.IsFinite() || d.Sign() < 0 {
		return checked(d, d.IsNaN() || d.Sign() > 0, errNegativeRoot)
	}
	weight, _ := d.Weight()
	return d.RootAt(inexactScale(2*weight+1, d)), nil
}

func numericExp(m *meter.Meter, d types.Decimal) (types.Decimal, error) {
	if !d.IsFinite() {
		if !d.IsNaN() && d.Sign() < 0 {
			return types.Decimal{}, nil
		}
		return d, nil
	}
	x := d.Float64()
	if math.Abs(x) >= maxExponent {
		return checked(types.NewDecimal(0, maxResultScale), x < 0, errNumericOverflow)
	}
	weight := int(x * math.Log10E)
	scale := inexactScale(weight, d)
	if result, ok := fixedExp(&fixed().one, d, weight, scale); ok {
		return result, nil
	}
	return fromBigFloat(bigExp(m, toBigFloat(d, bitsFor(weight+scale))), scale), nil
}

func checkLogArgument(d types.Decimal) error {
	switch {
	case d.IsNaN() || d.Sign() > 0:
		return nil
	case d.Sign() == 0:
		return errLogZero
	}
	return errLogNegative
}

func numericLn(m *meter.Meter, d types.Decimal) (types.Decimal, error) {
	if err := checkLogArgument(d); err != nil || !d.IsFinite() {
		return d, err
	}
	scale := inexactScale(lnWeight(d), d)
	if n, ok := fixedLn(d); ok && scale <= mostFixedDigits {
		if result, ok := fromFixed(&n, fixedBits, scale); ok {
			return result, nil
		}
	}
	return fromBigFloat(bigLn(m, d, bitsFor(scale)), scale), nil
}

func numericLog(m *meter.Meter, base, d types.Decimal) (types.Decimal, error) {
	if base.IsNaN() || d.IsNaN() {
		return types.DecimalNaN(), nil
	}
	for _, arg := range []types.Decimal{base, d} {
		if err := checkLogArgument(arg); err != nil {
			return d, err
		}
	}
	switch {
	case !base.IsFinite() || !d.IsFinite():
		return d.Div(base)
	case base.Cmp(numericOne) == 0:
		return d, types.ErrDivisionByZero
	}
	weight := lnWeight(d) - lnWeight(base)
	scale := inexactScale(weight, base, d)
	// A base of 2 or more has a logarithm that does not magnify the error.
	if n, ok := fixedLn(d); ok && scale <= mostFixedDigits && base.Cmp(types.NewDecimal(2, 0)) >= 0 {
		if divisor, ok := fixedLn(base); ok {
			if result, ok := fromFixed(n.Lsh(&n, fixedBits).SDiv(&n, &divisor), fixedBits, scale); ok {
				return result, nil
			}
		}
	}
	precision := bitsFor(scale + max(weight, 0))
	quotient := bigLn(m, d, precision)
	return fromBigFloat(quotient.Quo(quotient, bigLn(m, base, precision)), scale), nil
}

func numericPower(m *meter.Meter, base, exponent types.Decimal) (types.Decimal, error) {
	if !base.IsFinite() || !exponent.IsFinite() {
		x, y := base.Float64(), exponent.Float64()
		result, err := checkPower(pow(x, y), x, y)
		return types.DecimalFromFloat(result, 15), err
	}
	whole := exponent.Cmp(exponent.Trunc(0)) == 0
	switch {
	case base.Sign() == 0 && exponent.Sign() < 0:
		return base, errZeroPower
	case base.Sign() < 0 && !whole:
		return base, errComplexPower
	case base.Sign() == 0:
		return types.NewDecimal(types.BoolToInt(exponent.Sign() == 0), 0).Round(inexactScale(0, base, exponent)), nil
	}
	n, small := exponent.Int64()
	small = small && whole && n == int64(int32(n))
	weight := roughLog10(base) * exponent.Float64()
	limit := maxExponent * math.Log10E
	if small {
		limit = 1 << 17
	}
	if !(weight <= limit) {
		return base, errNumericOverflow
	}
	if weight+1 < -maxResultScale {
		return types.NewDecimal(0, maxResultScale), nil
	}
	scale := inexactScale(int(weight), base, exponent)
	if count := max(n, -n); small && count*int64(base.Big().BitLen()+base.Scale()) < 1<<20 {
		m.Step(int(count))
		power := exactPower(base, count)
		if n < 0 {
			return numericOne.DivAt(power, scale), nil
		}
		return power.Round(scale), nil
	}
	if weight > maxExponent {
		return base, errNumericOverflow
	}
	result := inexactPower(m, base.Abs(), exponent, int(weight), scale)
	if base.Sign() < 0 && exponent.Trunc(0).Big().Bit(0) == 1 {
		result = result.Neg()
	}
	return result, nil
}

// exactPower squares and multiplies.
func exactPower(base types.Decimal, count int64) types.Decimal {
	if count == 0 {
		return numericOne
	}
	root := exactPower(base, count/2)
	if count%2 == 1 {
		return root.MulExactly(root).MulExactly(base)
	}
	return root.MulExactly(root)
}

// inexactPower takes a positive base, and the place of the result's first digit.
func inexactPower(m *meter.Meter, base, exponent types.Decimal, weight, scale int) types.Decimal {
	if logarithm, ok := fixedLn(base); ok {
		if result, ok := fixedExp(&logarithm, exponent, weight, scale); ok {
			return result
		}
	}
	return bigPower(m, base, exponent, weight, scale)
}

func bigPower(m *meter.Meter, base, exponent types.Decimal, weight, scale int) types.Decimal {
	precision := bitsFor(weight + scale)
	product := bigLn(m, base, precision)
	return fromBigFloat(bigExp(m, product.Mul(product, toBigFloat(exponent, precision))), scale)
}
