package nanoseconds

import (
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

const perMicro = 1000

var errFloored = pgerr.Unsupported("this use of a timestamp that has nanoseconds").
	WithDetail("The result would depend on a value that was cut to microseconds.").
	WithHint("To drop the nanoseconds, write date_trunc('microseconds', ...).")

// define returns a function that SQL cannot name.
func define(signature string, traits ...function.Trait) *function.Function {
	return function.Def(signature, traits...)[0]
}

var (
	// storedRemainder takes a column's exact twin, which counts nanoseconds.
	storedRemainder = define("nanosecond_remainder(any) int4", function.Infallible,
		function.Kernel(func(_ *function.Call, args []*vector.Vector, out *vector.Vector) error {
			for i, nanos := range args[0].Ints[:out.Len] {
				out.Ints[i] = types.FloorMod(nanos, perMicro)
			}
			return nil
		}))

	// requireWhole takes a floored value and its remainder, and gives the value if that has lost nothing.
	requireWhole = define("require_microseconds(any, int4) any",
		function.Kernel(func(_ *function.Call, args []*vector.Vector, out *vector.Vector) error {
			for i, remainder := range args[1].Ints[:out.Len] {
				if remainder != 0 && !out.IsNull(i) {
					return errFloored
				}
			}
			copy(out.Ints, args[0].Ints)
			return nil
		}))

	// toNumber makes one number of a floored value and its remainder, and numberRemainder takes it apart again.
	toNumber = define("nanoseconds(any, int4) numeric", function.Infallible,
		function.Rowwise(func(_ *function.Call, args []any) (any, error) {
			return number(args[0].(int64), args[1].(int64)), nil
		}))
	numberRemainder = define("nanosecond_remainder(numeric) int4", function.Infallible,
		function.Rowwise(func(_ *function.Call, args []any) (any, error) {
			micros := args[0].(types.Decimal)
			remainder, _ := micros.Sub(micros.Floor()).UnscaledAt(3)
			return remainder, nil
		}))

	// toStored gives what a column's exact twin holds for a floored value and its remainder.
	toStored = define("stored_nanoseconds(any, int4) any", function.Rowwise(func(_ *function.Call, args []any) (any, error) {
		nanos, fits := number(args[0].(int64), args[1].(int64)).Unscaled()
		if !fits {
			return nil, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range for a column that holds nanoseconds")
		}
		return nanos, nil
	}))
)

// number returns microseconds, with three digits after the point.
func number(micros, remainder int64) types.Decimal {
	return types.NewDecimal(micros, 0).Add(types.NewDecimal(remainder, 3))
}

// requireWholeParts is requireWhole for a nested column. It takes the column and its exact twin.
func requireWholeParts(nanos catalog.Nanoseconds) *function.Function {
	return define(
		"require_microseconds(any, any) any",
		function.Kernel(func(_ *function.Call, args []*vector.Vector, out *vector.Vector) error {
			for row := range out.Len {
				if nanos.LosesNanos(args[1], row) {
					return errFloored
				}
			}
			out.Alias(args[0])
			return nil
		}),
	)
}

func call(f *function.Function, result types.Type, args ...expr.Expr) expr.Expr {
	return &expr.Call{Function: f, Args: args, T: result}
}
