package function

import (
	"math/bits"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// A numeric quotient has at least 16 digits, which often overflow an int64, and queries mostly
// round them away at once: round(a / b, 2), floor(epoch / 300). Dividing straight to the final scale
// gives the same result while the scaled dividend is below 10^16, for then the quotient lies further
// from any rounding boundary than its own rounding moves it.
const exactQuotientBits = 53

var roundedQuotients = map[string]*Function{
	"round": roundedQuotient(types.Decimal.Round, types.RoundDiv),
	"trunc": roundedQuotient(types.Decimal.Trunc, func(n, divisor int64) int64 { return n / divisor }),
	"floor": roundedQuotient(func(d types.Decimal, _ int) types.Decimal { return d.Floor() }, types.FloorDiv),
	"ceil":  roundedQuotient(func(d types.Decimal, _ int) types.Decimal { return d.Ceil() }, ceilDiv),
}

// ceilDiv takes a positive divisor.
func ceilDiv(n, divisor int64) int64 { return n/divisor + types.BoolToInt(n%divisor > 0) }

// Fuse returns a function that computes outer(inner(a, b), rest...) from a, b and the rest, or nil.
func Fuse(outer, inner *Function) *Function {
	if outer.isConcatenation() && inner.isConcatenation() {
		return concatenation
	}
	if inner.Name != "/" || inner.Result.Kind != types.KindNumeric {
		return nil
	}
	if outer.Name == "ceiling" {
		return roundedQuotients["ceil"]
	}
	return roundedQuotients[outer.Name]
}

func roundedQuotient(exact func(types.Decimal, int) types.Decimal, divide func(n, divisor int64) int64) *Function {
	return specialForm("rounded_quotient", SeesNulls, Kernel(func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		for _, arg := range args {
			out.AddNulls(arg.Valid)
		}
		if bothScaled(args) && (len(args) == 2 || args[2].Const && args[2].Valid == nil) && divideToScale(args, out, divide) {
			return nil
		}
		makeWide(out)
		for i := range out.Len {
			if args[0].IsNull(i) || args[1].IsNull(i) {
				continue
			}
			quotient, err := args[0].Decimal(i).Div(args[1].Decimal(i))
			if err == nil && !out.IsNull(i) {
				quotient, err = exact(quotient, scaleArgument(args[2:], i)).InRange()
				out.SetDecimal(i, quotient)
			}
			if err != nil {
				return err
			}
		}
		out.Narrow()
		return nil
	}))
}

// scaleArgument returns the scale that a rounding function's optional argument asks for.
func scaleArgument(rest []*vector.Vector, row int) int {
	if len(rest) == 0 {
		return 0
	}
	return int(min(max(rest[0].Ints[row], -types.MaxDecimalDigits-1), types.MaxDecimalScale))
}

// divideToScale reports whether every row was small enough, and had a divisor.
func divideToScale(args []*vector.Vector, out *vector.Vector, divide func(n, divisor int64) int64) bool {
	scale := scaleArgument(args[2:], 0)
	shift := scale + args[1].Scale - args[0].Scale
	if scale < 0 || max(shift, -shift) >= len(types.Pow10) {
		return false
	}
	results := makeScaled(out, scale)
	up := types.Pow10[max(shift, 0)]
	down := types.Pow10[max(-shift, 0)]
	dividendBits := exactQuotientBits - bits.Len64(uint64(up-1))
	divisorBits := 62 - bits.Len64(uint64(down))
	for i := range results {
		n, divisor := args[0].Ints[i], args[1].Ints[i]
		if divisor == 0 || bits.Len64(spread(n)) > dividendBits || bits.Len64(spread(divisor)) > divisorBits {
			if !out.IsNull(i) {
				return false
			}
		} else if divisor < 0 {
			results[i] = divide(-n*up, -divisor*down)
		} else {
			results[i] = divide(n*up, divisor*down)
		}
	}
	return true
}
