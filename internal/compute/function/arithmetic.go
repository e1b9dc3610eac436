package function

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// The loops here run over every row, NULL or not, and only note that something may have gone
// wrong. A second, careful pass then looks at the rows that count.

func intOperator(symbol string) string {
	return strings.ReplaceAll("OP(int2, T) T for int2 int4 int8; OP(int4, T) T for int4 int8; OP(int4, int2) int4;"+
		"OP(int8, T) int8 for int2 int4 int8", "OP", symbol)
}

func floatOperator(symbol string) string {
	return strings.ReplaceAll("OP(float4, T) T for float4 float8; OP(float8, T) float8 for float4 float8", "OP", symbol)
}

func init() {
	Declare("Arithmetic",
		Def(intOperator("+"), addInts(1), monotonic(sumOrder), atCorners),
		Def(intOperator("-"), addInts(-1), monotonic(differenceOrder), atCorners),
		Def(intOperator("*"), Kernel(multiplyInts), monotonic(productOrder), atCorners),
		Def(intOperator("/"), Kernel(divideInts), monotonic(quotientOrder)),
		Def("% mod(T, T) T for int2 int4 int8", Kernel(remainderInts), ranged(remainderRange), Wraps),
		Def("-(T) T for int2 int4 int8", call1(negateInt), Decreasing),
		Def(floatOperator("+"), floatKernel('+'), monotonic(sumOrder), atCorners),
		Def(floatOperator("-"), floatKernel('-'), monotonic(differenceOrder), atCorners),
		Def(floatOperator("*"), floatKernel('*'), monotonic(productOrder), atCorners),
		Def(floatOperator("/"), floatKernel('/'), monotonic(quotientOrder)),
		Def("-(T) T for float4 float8", map1(func(f float64) float64 { return -f }), atCorners),
		Def("+(numeric, numeric) numeric", addNumerics(1, types.Decimal.Add), monotonic(sumOrder), atCorners),
		Def("-(numeric, numeric) numeric", addNumerics(-1, types.Decimal.Sub), monotonic(differenceOrder), atCorners),
		Def("*(numeric, numeric) numeric", Kernel(multiplyNumerics), monotonic(productOrder), atCorners),
		Def("/(numeric, numeric) numeric", divideNumerics(try2(types.Decimal.Div)), ranged(numericQuotientRange)),
		Def("% mod(numeric, numeric) numeric", try2(types.Decimal.Mod)),
		Def("-(numeric) numeric", signed(types.Decimal.Neg, false), atCorners),
		Def("+(T) T for int2 int4 int8 float4 float8 numeric", identity, Increasing),

		Def("&(T, T) T for int2 int4 int8", map2(func(a, b int64) int64 { return a & b })),
		Def("|(T, T) T for int2 int4 int8", map2(func(a, b int64) int64 { return a | b })),
		Def("#(T, T) T for int2 int4 int8", map2(func(a, b int64) int64 { return a ^ b })),
		Def("~(T) T for int2 int4 int8", map1(func(a int64) int64 { return ^a }), Decreasing),
		Def("<<(int2, int4) int2", map2(func(a, n int64) int64 { return int64(int16(a << (n & 31))) })),
		Def("<<(int4, int4) int4", map2(func(a, n int64) int64 { return int64(int32(a << (n & 31))) })),
		Def("<<(int8, int4) int8", map2(func(a, n int64) int64 { return a << (n & 63) })),
		Def(">>(T, int4) T for int2 int4", map2(func(a, n int64) int64 { return a >> (n & 31) })),
		Def(">>(int8, int4) int8", map2(func(a, n int64) int64 { return a >> (n & 63) })),
	)
}

// finiteSign returns the sign of a number; ok is false for NaN, the infinities and NULL.
func finiteSign(value any) (sign Direction, ok bool) {
	switch v := value.(type) {
	case int64:
		return Direction(cmp.Compare(v, 0)), true
	case float64:
		return Direction(cmp.Compare(v, 0)), types.IsFinite(v)
	case types.Decimal:
		return Direction(v.Sign()), v.IsFinite()
	}
	return 0, false
}

// scaledOrder gives the direction in which x × c follows x, where c has the given sign. Only an integer result can be
// called decreasing: NaN is the largest float or numeric, and stays so when it is negated.
func scaledOrder(call *Call, sign Direction, ok bool) Direction {
	return when(ok && (sign > 0 || call.Result.Layout() == types.LayoutInt), sign)
}

func sumOrder(_ *Call, args []any, varying int) Direction {
	_, ok := finiteSign(args[1-varying])
	return when(ok, Increasing)
}

func differenceOrder(call *Call, args []any, varying int) Direction {
	_, ok := finiteSign(args[1-varying])
	return scaledOrder(call, Direction(1-2*varying), ok)
}

func productOrder(call *Call, args []any, varying int) Direction {
	sign, ok := finiteSign(args[1-varying])
	return scaledOrder(call, sign, ok)
}

func quotientOrder(call *Call, args []any, varying int) Direction {
	return when(varying == 0, productOrder(call, args, varying))
}

// spread returns n, or its complement if n is negative. ORing the spreads of many numbers gives a bound on the bits
// that any of their magnitudes takes.
func spread(n int64) uint64 { return uint64(n ^ n>>63) }

func addInt64(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subtractInt64(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

// combine sets out to a×factorA + b×factorB, and reports whether every row is sure to fit.
func combine(out, a []int64, factorA int64, b []int64, factorB int64) bool {
	a, b = a[:len(out)], b[:len(out)]
	var sizeA, sizeB uint64
	for i := range out {
		x, y := a[i], b[i]
		sizeA = sizeA | spread(x)
		sizeB = sizeB | spread(y)
		out[i] = x*factorA + y*factorB
	}
	return max(bits.Len64(sizeA)+bits.Len64(spread(factorA)), bits.Len64(sizeB)+bits.Len64(spread(factorB))) < 62
}

// multiply sets out to a×b, and returns a number of bits that every product's magnitude is within.
func multiply(out, a, b []int64) int {
	a, b = a[:len(out)], b[:len(out)]
	var sizeA, sizeB uint64
	for i := range out {
		x, y := a[i], b[i]
		sizeA = sizeA | spread(x)
		sizeB = sizeB | spread(y)
		out[i] = x * y
	}
	return bits.Len64(sizeA) + bits.Len64(sizeB) + 1
}

// recheck computes each row that is not NULL again, and reports whether all fit an int64.
func recheck(args []*vector.Vector, out *vector.Vector, op func(a, b int64) (int64, bool)) bool {
	for i := range out.Len {
		if _, ok := op(args[0].Ints[i], args[1].Ints[i]); !ok && !out.IsNull(i) {
			return false
		}
	}
	return true
}

func checkIntResults(args []*vector.Vector, out *vector.Vector, op func(a, b int64) (int64, bool)) error {
	if !recheck(args, out, op) {
		return errOutOfRange(out.Type)
	}
	return checkInts(out)
}

func addInts(sign int64) Kernel {
	exact := addInt64
	if sign < 0 {
		exact = subtractInt64
	}
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		results := out.Ints
		a := args[0].Ints[:len(results)]
		b := args[1].Ints[:len(results)]
		var size uint64
		for i := range results {
			x, y := a[i], b[i]
			size |= spread(x) | spread(y)
			results[i] = x + sign*y
		}
		if bits.Len64(size)+2 < 8*int(out.Type.Size()) {
			return nil
		}
		return checkIntResults(args, out, exact)
	}
}

func multiplyInts(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	if multiply(out.Ints, args[0].Ints, args[1].Ints) < 8*int(out.Type.Size()) {
		return nil
	}
	return checkIntResults(args, out, types.MulInt64)
}

func divideInts(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	least, _ := out.Type.IntRange()
	results := out.Ints
	a := args[0].Ints[:len(results)]
	b := args[1].Ints[:len(results)]
	for i := range results {
		switch x, y := a[i], b[i]; {
		case y != 0 && (y != -1 || x != least):
			results[i] = x / y
		case out.IsNull(i):
		case y == 0:
			return types.ErrDivisionByZero
		default:
			return errOutOfRange(out.Type)
		}
	}
	return nil
}

func remainderInts(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	results := out.Ints
	a := args[0].Ints[:len(results)]
	b := args[1].Ints[:len(results)]
	for i := range results {
		if b[i] != 0 {
			results[i] = a[i] % b[i]
		} else if !out.IsNull(i) {
			return types.ErrDivisionByZero
		}
	}
	return nil
}

func negateInt(call *Call, n int64) (int64, error) {
	if n == math.MinInt64 {
		return 0, errOutOfRange(call.Result)
	}
	return fitInt(call.Result, -n)
}

func bothScaled(args []*vector.Vector) bool {
	return args[0].Layout == types.LayoutScaled && args[1].Layout == types.LayoutScaled
}

func wideArithmetic(call *Call, args []*vector.Vector, out *vector.Vector, op func(a, b types.Decimal) types.Decimal) error {
	makeWide(out)
	a, b := column[types.Decimal](call, args, 0), column[types.Decimal](call, args, 1)
	return fillRows(call, args, out, func(i int) (types.Decimal, error) { return op(a[i], b[i]).InRange() })
}

func addNumerics(sign int64, exact func(a, b types.Decimal) types.Decimal) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a, b := args[0], args[1]
		a = withinScaleOf(b, a, call)
		b = withinScaleOf(a, b, call)
		if scale := max(
			a.Scale,
			b.Scale,
		); a.Layout == types.LayoutScaled && b.Layout == types.LayoutScaled &&
			scale-min(a.Scale, b.Scale) < len(types.Pow10) &&
			combine(makeScaled(out, scale), a.Ints, types.Pow10[scale-a.Scale], b.Ints, sign*types.Pow10[scale-b.Scale]) {
			return nil
		}
		return wideArithmetic(call, args, out, exact)
	}
}

// withinScaleOf converts v, whose rows may differ in scale, to scaled integers if other's scale is at least as large as
// all of theirs. The sum then has other's scale in every row anyway, as in a - coalesce(b, 0).
func withinScaleOf(other, v *vector.Vector, call *Call) *vector.Vector {
	if other.Layout != types.LayoutScaled || v.Layout == types.LayoutScaled {
		return v
	}
	if call.State == nil {
		call.State = new(vector.Vector)
	}
	if scaled := v.AtOneScale(call.State.(*vector.Vector)); scaled.Layout == types.LayoutScaled && scaled.Scale <= other.Scale {
		return scaled
	}
	return v
}

// signed negates numerics, or only the negative ones.
func signed(exact func(types.Decimal) types.Decimal, onlyNegative bool) total {
	wide := map1(exact)
	always := types.BoolToInt(onlyNegative) - 1
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		in := args[0]
		if in.Layout != types.LayoutScaled || slices.Contains(in.Ints[:out.Len], math.MinInt64) {
			return wide(call, args, out)
		}
		results := makeScaled(out, in.Scale)
		for i, n := range in.Ints[:len(results)] {
			flip := n>>63 | always
			results[i] = n ^ flip - flip
		}
		return nil
	}
}

func divideNumerics(wide Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if !bothScaled(args) {
			return wide(call, args, out)
		}
		a, b := args[0], args[1]
		for i := range out.Len {
			if out.IsNull(i) {
				continue
			}
			if b.Ints[i] == 0 {
				return types.ErrDivisionByZero
			}
			digits, scale, fits := types.DivideScaled(a.Ints[i], a.Scale, b.Ints[i], b.Scale)
			if fits {
				out.SetLong(i, digits, scale)
			} else {
				out.SetDecimal(i, a.Decimal(i).DivAt(b.Decimal(i), scale))
			}
		}
		out.Narrow()
		return nil
	}
}

func multiplyNumerics(call *Call, args []*vector.Vector, out *vector.Vector) error {
	if scale := args[0].Scale + args[1].Scale; bothScaled(args) && scale <= types.MaxDecimalScale &&
		(multiply(makeScaled(out, scale), args[0].Ints, args[1].Ints) < 64 || recheck(args, out, types.MulInt64)) {
		return nil
	}
	return wideArithmetic(call, args, out, types.Decimal.Mul)
}

var (
	errFloatOverflow  = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
)

// checkFloat reports an overflow or underflow: a result that is infinite, or zero, when the arguments should not give
// that.
func checkFloat(result float64, mayBeInfinite, mayBeZero bool) (float64, error) {
	switch {
	case math.IsInf(result, 0) && !mayBeInfinite:
		return 0, errFloatOverflow
	case result == 0 && !mayBeZero:
		return 0, errFloatUnderflow
	}
	return result, nil
}

func floatKernel(op byte) Kernel {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		results := out.Floats
		a := args[0].Floats[:len(results)]
		b := args[1].Floats[:len(results)]
		switch op {
		case '+':
			for i := range results {
				results[i] = a[i] + b[i]
			}
		case '-':
			for i := range results {
				results[i] = a[i] - b[i]
			}
		case '*':
			for i := range results {
				results[i] = a[i] * b[i]
			}
		default:
			for i := range results {
				results[i] = a[i] / b[i]
			}
		}
		if out.Type.Kind == types.KindFloat4 {
			for i, r := range results {
				results[i] = float64(float32(r))
			}
		}
		for i, r := range results {
			// One comparison finds the zeros, the infinities and NaN.
			if math.Float64bits(r)<<1-1 >= 0x7ff<<53-1 && !out.IsNull(i) {
				if err := checkFloatResult(op, a[i], b[i], r); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func checkFloatResult(op byte, a, b, result float64) error {
	if op == '/' && b == 0 && !math.IsNaN(a) {
		return types.ErrDivisionByZero
	}
	_, err := checkFloat(result, !types.IsFinite(a) || !types.IsFinite(b), op == '+' || op == '-' || a == 0 || b == 0 || !types.IsFinite(b))
	return err
}
