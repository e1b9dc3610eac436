package function

import (
	"math"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	const ints = "int2 int4 int8"
	convert(ints, ints, Assignment, Kernel(narrowInt), Increasing)
	convert("int2", "int4 int8", Implicit, identity, Increasing)
	convert("int4", "int8", Implicit, identity, Increasing)
	convert(ints, "numeric", Implicit, total(intToNumeric), Increasing)
	convert(ints, "float8", Implicit, total(intToFloat), Increasing)
	convert(ints, "float4", Implicit, map1(func(n int64) float64 { return float64(float32(n)) }), Increasing)
	convert("float4", "float8", Implicit, identity, Increasing)
	convert("float8", "float4", Assignment, try1(toFloat4), Increasing)
	convert("float4 float8", ints, Assignment, call1(floatToInt), Increasing)
	convert("float4", "numeric", Assignment, map1(func(f float64) types.Decimal { return types.DecimalFromFloat(f, 6) }), Increasing)
	convert("float8", "numeric", Assignment, map1(func(f float64) types.Decimal { return types.DecimalFromFloat(f, 15) }), Increasing)
	convert("numeric", ints, Assignment, Kernel(numericsToInts), Increasing)
	convert("numeric", "float8", Implicit, Kernel(numericToFloat), Increasing)
	convert("numeric", "float4", Implicit, try1(func(d types.Decimal) (float64, error) {
		return types.ParseFloat(types.Float4, d.String())
	}), Increasing)
	convert("int4", "bool", Explicit, map1(func(n int64) bool { return n != 0 }))
	convert("bool", "int4", Explicit, map1(types.BoolToInt), Increasing)

	convert("int2 int4", "oid "+regTypes, Implicit, map1(func(n int64) int64 { return int64(uint32(n)) }))
	convert("int8", "oid "+regTypes, Implicit, try1(func(n int64) (int64, error) {
		return checked(n, n >= 0 && n <= math.MaxUint32, pgerr.New(pgerr.NumericValueOutOfRange, "OID out of range"))
	}))
	convert("oid", regTypes, Implicit, identity, Increasing)
	convert(regTypes, "oid", Implicit, identity, Increasing)
	convert("regproc regprocedure", "regproc regprocedure", Implicit, identity)
	convert("oid "+regTypes, "int8", Assignment, identity, Increasing)
	convert("oid "+regTypes, "int4", Assignment, map1(func(n int64) int64 { return int64(int32(n)) }))
	convert("char", "int4", Explicit, map1(func(n int64) int64 { return int64(int8(n)) }))
	convert("int4", "char", Explicit, try1(func(n int64) (int64, error) {
		return checked(int64(uint8(n)), int64(int8(n)) == n, errOutOfRange(types.Char))
	}))
}

// checked returns the value if ok, and the error otherwise.
func checked[T any](value T, ok bool, err error) (T, error) {
	if ok {
		return value, nil
	}
	return value, err
}

func errOutOfRange(t types.Type) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", t)
}

// fitInt checks that n is a value of an integer type.
func fitInt(t types.Type, n int64) (int64, error) {
	if least, greatest := t.IntRange(); n < least || n > greatest {
		return 0, errOutOfRange(t)
	}
	return n, nil
}

// checkInts is fitInt for each row that is not NULL.
func checkInts(v *vector.Vector) error {
	least, greatest := v.Type.IntRange()
	for i, n := range v.Ints[:v.Len] {
		if (n < least || n > greatest) && !v.IsNull(i) {
			return errOutOfRange(v.Type)
		}
	}
	return nil
}

func narrowInt(call *Call, args []*vector.Vector, out *vector.Vector) error {
	if err := identity(call, args, out); err != nil {
		return err
	}
	return checkInts(out)
}

func intToNumeric(call *Call, args []*vector.Vector, out *vector.Vector) error {
	err := identity(call, args, out)
	out.Layout = types.LayoutScaled
	out.Scale = 0
	return err
}

func intToFloat(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	for i, n := range args[0].Ints[:len(out.Floats)] {
		out.Floats[i] = float64(n)
	}
	return nil
}

func toFloat4(f float64) (float64, error) {
	return checkFloat(float64(float32(f)), math.IsInf(f, 0), f == 0)
}

func floatToInt(call *Call, f float64) (int64, error) {
	f = math.RoundToEven(f)
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return fitInt(call.Result, int64(f))
	}
	return 0, errOutOfRange(call.Result)
}

func numericsToInts(call *Call, args []*vector.Vector, out *vector.Vector) error {
	in := args[0]
	if in.Layout != types.LayoutScaled || in.Scale >= len(types.Pow10) {
		return call1(numericToInt)(call, args, out)
	}
	for i, n := range in.Ints[:out.Len] {
		out.Ints[i] = types.RoundDiv(n, types.Pow10[in.Scale])
	}
	return checkInts(out)
}

func numericToInt(call *Call, d types.Decimal) (int64, error) {
	n, ok := d.Int64()
	switch {
	case ok:
		return fitInt(call.Result, n)
	case d.IsNaN():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", call.Result)
	case !d.IsFinite():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", call.Result)
	}
	return 0, errOutOfRange(call.Result)
}

func numericToFloat(call *Call, args []*vector.Vector, out *vector.Vector) error {
	in := args[0]
	if in.Layout != types.LayoutScaled {
		decimals := column[types.Decimal](call, args, 0)
		return fillRows(call, args, out, func(i int) (float64, error) {
			if _, small := decimals[i].Unscaled(); small && decimals[i].Scale() < 300 {
				return decimals[i].Float64(), nil
			}
			return types.ParseFloat(types.Float8, decimals[i].String())
		})
	}
	// Dividing two exact doubles rounds correctly. 1e22 is the largest power of ten that a double holds exactly.
	divisor := math.Pow10(in.Scale)
	exact := in.Scale <= 22
	for i, n := range in.Ints[:len(out.Floats)] {
		if exact && uint64(n+1<<53) <= 1<<54 {
			out.Floats[i] = float64(n) / divisor
		} else {
			out.Floats[i] = types.ScaledToFloat(n, in.Scale)
		}
	}
	return nil
}

// fitNumeric rounds to out's declared precision and scale.
func fitNumeric(call *Call, in, out *vector.Vector) error {
	precision, scale, _ := out.Type.PrecisionScale()
	if in.Layout == types.LayoutScaled && rescale(in, scale, out) {
		limit := int64(math.MaxInt64)
		fits := true
		if precision < len(types.Pow10) {
			limit = types.Pow10[precision] - 1
		}
		for _, n := range out.Ints {
			fits = fits && n <= limit && n >= -limit
		}
		if fits {
			return nil
		}
	}
	makeWide(out)
	return fillRows(call, nil, out, func(i int) (types.Decimal, error) { return in.Decimal(i).Fit(precision, scale) })
}

// rescale rounds scaled integers to another scale, and reports whether they all fit.
func rescale(in *vector.Vector, scale int, out *vector.Vector) bool {
	shift := scale - in.Scale
	if scale < 0 || max(shift, -shift) >= len(types.Pow10) {
		return false
	}
	results := makeScaled(out, scale)
	if shift >= 0 {
		return combine(results, in.Ints, types.Pow10[shift], in.Ints, 0)
	}
	for i, n := range in.Ints[:len(results)] {
		results[i] = types.RoundDiv(n, types.Pow10[-shift])
	}
	return true
}

func jsonbToScalar(call *Call, args []any) (any, error) {
	call.countTree(args[0].(string))
	value, err := types.ParseJSONB(args[0].(string))
	switch {
	case err != nil:
		return nil, err
	case value.Kind == types.JSONBoolean && call.Result.Kind == types.KindBool:
		return strconv.ParseBool(value.Text)
	case value.Kind == types.JSONNumber && call.Result.Kind != types.KindBool:
		return castNested(call.Env, types.Numeric, call.Result, value.Number(), true)
	}
	kind := value.Kind.String()
	if value.Kind == types.JSONNumber {
		kind = "numeric"
	}
	return nil, errInvalid("cannot cast jsonb %s to type %s", kind, call.Result.WithoutMod())
}

func errInvalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}
