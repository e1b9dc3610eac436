package function

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
)

// Range is the values from Min to Max, in the order of types.Compare. Neither is NULL.
type Range struct{ Min, Max any }

// ranged is the Trait that sets Function.Over.
type ranged func(call *Call, args []Range) (Range, bool)

func (r ranged) apply(f *Function) { f.Over = r }

// Wraps is the Trait of a function whose result keeps starting over as its argument grows, as a remainder does.
var Wraps Trait = property(func(f *Function) { f.Wraps = true })

// turning is the Trait of a function that is monotonic piece by piece in one argument. Given that argument's range and
// the others' values, it lists the values at which the result may be least or greatest. Nil means that it cannot tell.
type turning struct {
	varying int
	points  func(call *Call, args []any, low, high any) []any
}

func (t turning) apply(f *Function) {
	f.Over = func(call *Call, args []Range) (Range, bool) {
		values := make([]any, len(args))
		for i, arg := range args {
			if i != t.varying && !arg.isSingle(call.Args[i]) {
				return Range{}, false
			}
			values[i] = arg.Min
		}
		var rows [][]any
		for _, point := range t.points(call, values, args[t.varying].Min, args[t.varying].Max) {
			row := slices.Clone(values)
			row[t.varying] = point
			rows = append(rows, row)
		}
		return f.extremesAt(call, rows)
	}
}

func (r Range) isSingle(t types.Type) bool { return types.Compare(t, r.Min, r.Max) == 0 }

// extremesAt returns the least and the greatest result for some rows of arguments, unless one fails or gives NULL.
func (f *Function) extremesAt(call *Call, rows [][]any) (extremes Range, known bool) {
	for _, row := range rows {
		value, err := f.Apply(call, row...)
		if value == nil || err != nil {
			return Range{}, false
		}
		if extremes.Min == nil || types.Compare(call.Result, value, extremes.Min) < 0 {
			extremes.Min = value
		}
		if extremes.Max == nil || types.Compare(call.Result, value, extremes.Max) > 0 {
			extremes.Max = value
		}
	}
	return extremes, rows != nil
}

// mostCorners bounds the combinations of ends that atCorners tries.
const mostCorners = 16

// atCorners is the Trait of a function that is monotonic in each argument, whatever finite values the others have. Its
// extremes then lie where each argument is at an end of its range.
var atCorners Trait = property(func(f *Function) {
	f.Over = func(call *Call, args []Range) (Range, bool) {
		corners := [][]any{nil}
		for i, arg := range args {
			if isEndless(arg.Min) || isEndless(arg.Max) || len(corners) > mostCorners {
				return Range{}, false
			}
			var longer [][]any
			for _, corner := range corners {
				longer = append(longer, append(slices.Clip(corner), arg.Min))
				if !arg.isSingle(call.Args[i]) {
					longer = append(longer, append(slices.Clip(corner), arg.Max))
				}
			}
			corners = longer
		}
		return f.extremesAt(call, corners)
	}
})

// isEndless reports whether a value is a number that is infinite or NaN.
func isEndless(value any) bool {
	switch value.(type) {
	case float64, types.Decimal:
		_, finite := finiteSign(value)
		return !finite
	}
	return false
}

// turnsAtZero is the Trait of abs.
var turnsAtZero = turning{points: func(call *Call, _ []any, low, high any) []any {
	lowSign, lowIsFinite := finiteSign(low)
	highSign, highIsFinite := finiteSign(high)
	if !lowIsFinite || !highIsFinite {
		return nil
	}
	if lowSign == highSign {
		return []any{low, high}
	}
	zero, _ := types.ParseText(call.Args[0].WithoutMod(), "0", nil)
	return []any{low, zero, high}
}}

// remainderRange follows the dividend while the quotient stays the same. Beyond that, only the divisor and the
// dividend's sign bound the result.
func remainderRange(_ *Call, args []Range) (Range, bool) {
	low, high := args[0].Min.(int64), args[0].Max.(int64)
	divisor := args[1].Min.(int64)
	if divisor <= 0 || args[1].Max != args[1].Min {
		return Range{}, false
	}
	if low/divisor == high/divisor {
		return Range{low % divisor, high % divisor}, true
	}
	return Range{min(max(low, 1-divisor), 0), max(min(high, divisor-1), 0)}, true
}

// numericQuotientRange bounds a division by one positive number. That is not quite monotonic, since each quotient is
// rounded to a scale of its own. So the ends are rounded outward, to a scale that no quotient's is below.
func numericQuotientRange(_ *Call, args []Range) (Range, bool) {
	low, high := args[0].Min.(types.Decimal), args[0].Max.(types.Decimal)
	divisor := args[1].Min.(types.Decimal)
	if !low.IsFinite() || !high.IsFinite() || !divisor.IsFinite() || divisor.Sign() <= 0 || !args[1].isSingle(types.Numeric) {
		return Range{}, false
	}
	largest := high.Abs()
	if low.Abs().Cmp(largest) > 0 {
		largest = low.Abs()
	}
	scale := types.DivisionScale(largest.Ceil().Trim(), divisor.Trim())
	rounded := func(dividend types.Decimal, outward int) types.Decimal {
		quotient := dividend.DivAt(divisor, scale)
		if dividend.Cmp(quotient.MulExactly(divisor)) == outward {
			return quotient.Add(types.NewDecimal(int64(outward), scale))
		}
		return quotient
	}
	return Range{rounded(low, -1), rounded(high, 1)}, true
}
