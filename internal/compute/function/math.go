package function

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const mathTopic = "Mathematics"

const radiansPerDegree = 0.0174532925199432957692

var (
	errNegativeRoot = pgerr.New(pgerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	errZeroPower    = pgerr.New(pgerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	errComplexPower = pgerr.New(pgerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	errLogZero      = pgerr.New(pgerr.InvalidArgumentForLog, "cannot take logarithm of zero")
	errLogNegative  = pgerr.New(pgerr.InvalidArgumentForLog, "cannot take logarithm of a negative number")
	errDomain       = pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")
)

func init() {
	Declare(
		mathTopic,
		Def("abs @(T) T for int2 int4 int8", call1(absInt), turnsAtZero),
		Def("abs @(T) T for float4 float8", onFloats(func(out, in []float64) { mapFloats(out, in, math.Abs) }), turnsAtZero),
		Def("abs @(numeric) numeric", signed(types.Decimal.Abs, true), turnsAtZero),
		Def("sign(float8) float8", map1(func(f float64) float64 { return float64(types.BoolToInt(f > 0) - types.BoolToInt(f < 0)) })),
		Def("sign(numeric) numeric", map1(func(d types.Decimal) types.Decimal {
			if d.IsNaN() {
				return d
			}
			return types.NewDecimal(int64(d.Sign()), 0)
		})),
		Def("ceil ceiling(float8) float8", onFloats(func(out, in []float64) { mapFloats(out, in, math.Ceil) }), Increasing),
		Def("floor(float8) float8", onFloats(func(out, in []float64) { mapFloats(out, in, math.Floor) }), Increasing),
		Def("round(float8) float8", onFloats(func(out, in []float64) { mapFloats(out, in, math.RoundToEven) }), Increasing),
		Def("trunc(float8) float8", onFloats(func(out, in []float64) { mapFloats(out, in, math.Trunc) }), Increasing),
		Def("ceil ceiling(numeric) numeric", total(toScale(func(d types.Decimal, _ int) types.Decimal { return d.Ceil() }, ceilDiv)), Increasing),
		Def(
			"floor(numeric) numeric",
			total(toScale(func(d types.Decimal, _ int) types.Decimal { return d.Floor() }, types.FloorDiv)),
			Increasing,
		),
		Def("round(numeric, int4?) numeric", toScale(types.Decimal.Round, types.RoundDiv), Increasing),
		Def("trunc(numeric, int4?) numeric", toScale(types.Decimal.Trunc, func(n, divisor int64) int64 { return n / divisor }), Increasing),
		Def("div(numeric, numeric) numeric", try2(wholeQuotient)),
		Def("scale(numeric) int4", scaleOf(func(d types.Decimal) types.Decimal { return d }), Infallible),
		Def("min_scale(numeric) int4", scaleOf(types.Decimal.Trim), Infallible),
		Def("trim_scale(numeric) numeric", map1(types.Decimal.Trim), Increasing),
		Def("gcd(T, T) T for int4 int8", call2(func(call *Call, a, b int64) (int64, error) { return absInt(call, gcd(a, b)) })),
		Def("lcm(T, T) T for int4 int8", call2(lcm)),
		Def("gcd(numeric, numeric) numeric", total(try2(func(a, b types.Decimal) (types.Decimal, error) { return numericGCD(a, b), nil }))),
		Def("lcm(numeric, numeric) numeric", try2(func(a, b types.Decimal) (types.Decimal, error) {
			divisor := numericGCD(a, b)
			if divisor.IsNaN() || divisor.Sign() == 0 {
				return divisor, nil
			}
			return a.DivAt(divisor, 0).Mul(b).Abs().Round(divisor.Scale()).InRange()
		})),
		Def("factorial(int8) numeric", call1(factorial)),
		Def("sqrt |/(float8) float8", try1(func(f float64) (float64, error) { return checked(math.Sqrt(f), !(f < 0), errNegativeRoot) })),
		Def("cbrt ||/(float8) float8", total(inOneCall("cbrt", nil))),
		Def("exp(float8) float8", inOneCall("exp", checkExp)),
		Def("ln(float8) float8", inOneCall("log", checkLogarithm)),
		Def("log log10(float8) float8", inOneCall("log10", checkLogarithm)),
		Def("power pow ^(float8, float8) float8", inOneCall("pow", checkPower)),
		Def("sqrt(numeric) numeric", try1(numericRoot)),
		Def("exp(numeric) numeric", inexact1(numericExp)),
		Def("ln(numeric) numeric", inexact1(numericLn)),
		Def("log log10(numeric) numeric", inexact1(func(m *meter.Meter, d types.Decimal) (types.Decimal, error) {
			return numericLog(m, types.NewDecimal(10, 0), d)
		})),
		Def("log(numeric, numeric) numeric", inexact2(numericLog)),
		Def("power pow ^(numeric, numeric) numeric", inexact2(numericPower)),
		Def("pi() float8", generate(func() float64 { return math.Pi })),
		Def("degrees(float8) float8", try1(func(f float64) (float64, error) { return checkFloat(f/radiansPerDegree, !types.IsFinite(f), true) })),
		Def("radians(float8) float8", map1(radians)),
		Def("atan2(float8, float8) float8", total(inOneCall("atan2", nil))),
		Def("atan2d(float8, float8) float8", map2(func(y, x float64) float64 { return atan2(y, x) / (math.Pi / 4) * 45 })),
		Def("width_bucket(float8, float8, float8, int4) int4; width_bucket(numeric, numeric, numeric, int4) int4", Rowwise(widthBucket)),
		Def("random() float8", generate(rand.Float64), Harmless),
		Def("random(T, T) T for int4 int8", try2(func(low, high int64) (int64, error) {
			if span := uint64(high-low) + 1; span != 0 {
				return checked(low+int64(rand.Uint64N(span)), low <= high, errInvalid("lower bound must be less than or equal to upper bound"))
			}
			return checked(int64(rand.Uint64()), low <= high, errInvalid("lower bound must be less than or equal to upper bound"))
		}), Harmless),
		Def("random_normal(mean float8 = 0, stddev float8 = 1) float8", Rowwise(func(_ *Call, args []any) (any, error) {
			return optional(args, 0, 0.0) + optional(args, 1, 1.0)*rand.NormFloat64(), nil
		}), Harmless),
	)
	for name := range strings.FieldsSeq("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc") {
		Declare(mathTopic, Def(name+"(float8) float8", inOneCall(name, checkDomain)))
	}
	Declare(mathTopic, Def("cot(float8) float8", inOneCall("tan", func(tangent, x, _ float64) (float64, error) {
		return checkDomain(1/tangent, x, x)
	})))
	for _, d := range []struct {
		name string
		f    func(float64) float64
	}{
		{"sind", sind}, {"cosd", cosd},
		{"tand", func(f float64) float64 { return sind(f)/cosd(f) + 0 }}, {"cotd", func(f float64) float64 { return cosd(f)/sind(f) + 0 }},
		{"asind", asind}, {"acosd", func(f float64) float64 { return 90 - asind(f) }},
		{"atand", func(f float64) float64 { return atan(f) / (math.Pi / 4) * 45 }},
	} {
		Declare(mathTopic, Def(d.name+"(float8) float8", try1(func(f float64) (float64, error) {
			return checkDomain(d.f(f), f, f)
		})))
	}
}

func checkDomain(result, x, _ float64) (float64, error) {
	return checked(result, !math.IsNaN(result) || math.IsNaN(x), errDomain)
}

// onFloats defines a function whose loop also runs over the NULL rows, whatever they hold.
func onFloats(loop func(out, in []float64)) total {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		loop(out.Floats, args[0].Floats[:out.Len])
		return nil
	}
}

// mapFloats is small enough to be inlined, and f with it.
func mapFloats(out, in []float64, f func(float64) float64) {
	for i, value := range in[:len(out)] {
		out[i] = f(value)
	}
}

// generate defines a function of no arguments, which is called for each row.
func generate[R any](f func() R) total {
	return func(call *Call, _ []*vector.Vector, out *vector.Vector) error {
		return fillRows(call, nil, out, func(int) (R, error) { return f(), nil })
	}
}

func absInt(call *Call, n int64) (int64, error) {
	if n < 0 {
		return negateInt(call, n)
	}
	return n, nil
}

func toScale(exact func(types.Decimal, int) types.Decimal, divide func(n, divisor int64) int64) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		in := args[0]
		if in.Layout == types.LayoutScaled && out.Len > 0 && (len(args) == 1 || args[1].Const) {
			if scale := scaleArgument(args[1:], 0); scale >= 0 && scale < in.Scale && in.Scale-scale < len(types.Pow10) {
				results := makeScaled(out, scale)
				divisor := types.Pow10[in.Scale-scale]
				for i, n := range in.Ints[:len(results)] {
					results[i] = divide(n, divisor)
				}
				return nil
			}
		}
		return fillRows(call, args, out, func(i int) (types.Decimal, error) { return exact(in.Decimal(i), scaleArgument(args[1:], i)).InRange() })
	}
}

func scaleOf(prepare func(types.Decimal) types.Decimal) Kernel {
	return Rowwise(func(_ *Call, args []any) (any, error) {
		if d := args[0].(types.Decimal); d.IsFinite() {
			return int64(prepare(d).Scale()), nil
		}
		return nil, nil
	})
}

func wholeQuotient(a, b types.Decimal) (types.Decimal, error) {
	if !a.IsFinite() || !b.IsFinite() {
		return a.Div(b)
	}
	remainder, err := a.Mod(b)
	if err != nil {
		return remainder, err
	}
	return a.Sub(remainder).DivAt(b, 0), nil
}

// gcd returns the greatest common divisor, or its negation if an argument is negative.
func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func lcm(call *Call, a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	product, ok := types.MulInt64(a/gcd(a, b), b)
	if product, err := absInt(call, product); ok && err == nil {
		return fitInt(call.Result, product)
	}
	return 0, errOutOfRange(call.Result)
}

func numericGCD(a, b types.Decimal) types.Decimal {
	if !a.IsFinite() || !b.IsFinite() {
		return types.DecimalNaN()
	}
	scale := max(a.Scale(), b.Scale())
	return types.NewBigDecimal(new(big.Int).GCD(nil, nil, a.Round(scale).Big(), b.Round(scale).Big()), scale)
}

func factorial(call *Call, n int64) (types.Decimal, error) {
	const largest = 32177
	if n < 0 {
		return types.Decimal{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	if n > largest {
		return types.Decimal{}, errNumericOverflow
	}
	call.Meter.Step(int(n * n))
	call.Meter.Make(2 * int(n))
	return types.NewBigDecimal(new(big.Int).MulRange(1, n), 0), nil
}

func checkExp(result, x, _ float64) (float64, error) {
	return checkFloat(result, !types.IsFinite(x), !types.IsFinite(x))
}

func checkLogarithm(result, x, _ float64) (float64, error) {
	if x == 0 {
		return 0, errLogZero
	}
	return checked(result, !(x < 0), errLogNegative)
}

func checkPower(result, base, exponent float64) (float64, error) {
	switch {
	case base == 0 && exponent < 0:
		return 0, errZeroPower
	case base < 0 && math.Floor(exponent) != exponent && !math.IsNaN(exponent):
		return 0, errComplexPower
	}
	special := !types.IsFinite(base) || !types.IsFinite(exponent)
	return checkFloat(result, special, special || base == 0)
}

// The functions of degrees are exact at the multiples of 30 where their value is rational.

func radians(degrees float64) float64 { return degrees * radiansPerDegree }

func sindTo30(x float64) float64 { return sin(radians(x)) / sin(radians(30)) / 2 }

func cosdTo60(x float64) float64 { return 1 - (1-cos(radians(x)))/(1-cos(radians(60)))/2 }

// quadrant folds an angle into 0 to 90 degrees, and gives the signs of its sine and cosine.
func quadrant(degrees float64) (x, sineSign, cosineSign float64) {
	x = math.Mod(degrees, 360)
	sineSign = 1
	cosineSign = 1
	if x < 0 {
		x, sineSign = -x, -sineSign
	}
	if x > 180 {
		x, sineSign = 360-x, -sineSign
	}
	if x > 90 {
		x, cosineSign = 180-x, -1
	}
	return x, sineSign, cosineSign
}

func sind(degrees float64) float64 {
	x, sign, _ := quadrant(degrees)
	if x <= 30 {
		return sign * sindTo30(x)
	}
	return sign * cosdTo60(90-x)
}

func cosd(degrees float64) float64 {
	x, _, sign := quadrant(degrees)
	if x <= 60 {
		return sign * cosdTo60(x)
	}
	return sign * sindTo30(90-x)
}

func asind(f float64) float64 {
	if x := math.Abs(f); x > 0.5 {
		return math.Copysign(90-acos(x)/acos(0.5)*60, f)
	}
	return asin(f) / asin(0.5) * 30
}

func widthBucket(call *Call, args []any) (any, error) {
	invalid := func(message string) (any, error) {
		return nil, pgerr.New(pgerr.InvalidArgumentForWidthBucket, "%s", message)
	}
	t, count := call.Args[0], args[3].(int64)
	_, lowFinite := finiteSign(args[1])
	_, highFinite := finiteSign(args[2])
	direction := types.Compare(t, args[2], args[1])
	switch {
	case count <= 0:
		return invalid("count must be greater than zero")
	case isNaN(args[0]) || isNaN(args[1]) || isNaN(args[2]):
		return invalid("operand, lower bound, and upper bound cannot be NaN")
	case !lowFinite || !highFinite:
		return invalid("lower and upper bounds must be finite")
	case direction == 0:
		return invalid("lower bound cannot equal upper bound")
	case types.Compare(t, args[0], args[1])*direction < 0:
		return int64(0), nil
	case types.Compare(t, args[0], args[2])*direction >= 0:
		return fitInt(types.Int4, count+1)
	}
	if x, ok := args[0].(float64); ok {
		low, high := args[1].(float64), args[2].(float64)
		if math.IsInf(high-low, 0) {
			x = x / 2
			low = low / 2
			high = high / 2
		}
		return min(int64(float64(count)*((x-low)/(high-low))), count-1) + 1, nil
	}
	x := args[0].(types.Decimal)
	low := args[1].(types.Decimal)
	high := args[2].(types.Decimal)
	bucket, err := wholeQuotient(x.Sub(low).Mul(types.NewDecimal(count, 0)), high.Sub(low))
	n, _ := bucket.Int64()
	return n + 1, err
}

func isNaN(number any) bool {
	if f, ok := number.(float64); ok {
		return math.IsNaN(f)
	}
	return number.(types.Decimal).IsNaN()
}
