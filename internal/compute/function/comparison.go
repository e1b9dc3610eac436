package function

import (
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const comparableOperands = `OP(T, T) bool for bool char bpchar bytea uuid bit varbit numeric date time timetz timestamp timestamptz
	interval jsonb oid oidvector anyarray record; OP(int2, T) bool for int2 int4 int8; OP(int4, T) bool for int2 int4 int8;
	OP(int8, T) bool for int2 int4 int8; OP(float4, T) bool for float4 float8; OP(float8, T) bool for float4 float8;
	OP(text, T) bool for text name; OP(name, T) bool for text name`

func init() {
	const topic = "Comparison"
	operands := strings.Join(strings.Fields(comparableOperands), " ")
	for i, symbol := range []string{"=", "<>", "<", "<=", ">", ">="} {
		Declare(topic, Def(strings.ReplaceAll(operands, "OP", symbol), Equal+Comparison(i)))
	}
	Declare(topic,
		Def("=(xid, T) bool for xid int4", Equal),
		Def("<>(xid, T) bool for xid int4", NotEqual),
		Def("num_nulls(...any) int4", countNulls(true), SeesNulls),
		Def("num_nonnulls(...any) int4", countNulls(false), SeesNulls),
	)
}

func countNulls(null bool) total {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		clear(out.Ints)
		for _, arg := range args {
			for i := range out.Ints {
				out.Ints[i] += types.BoolToInt(arg.IsNull(i) == null)
			}
		}
		return nil
	}
}

// Greatest and Least pick among arguments of the result's type, ignoring NULLs.
var (
	Greatest = specialForm("greatest", pickExtreme(1), SeesNulls, atCorners)
	Least    = specialForm("least", pickExtreme(-1), SeesNulls, atCorners)
)

// specialForm defines a function that has syntax of its own, and that the binder gives its types.
func specialForm(name string, traits ...Trait) *Function {
	return Def(name+"(...any) any", traits...)[0]
}

func pickExtreme(sign int) total {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		if len(args) == 2 && pickIntegers(sign, args[0], args[1], out) {
			return nil
		}
		for i := range out.Len {
			best := args[0]
			for _, arg := range args[1:] {
				if !arg.IsNull(i) && (best.IsNull(i) || vector.CompareRows(arg, i, best, i)*sign > 0) {
					best = arg
				}
			}
			switch {
			case best.IsNull(i):
				out.SetNull(i)
			case out.Layout == types.LayoutInt:
				out.Ints[i] = best.Ints[i]
			case out.Layout == types.LayoutFloat:
				out.Floats[i] = best.Floats[i]
			case out.Layout == types.LayoutDecimal:
				out.CopyDecimal(i, best, i)
			case out.Layout == types.LayoutString:
				out.SetString(i, best.String(i))
			default:
				out.Set(i, best.Value(i))
			}
		}
		out.Narrow()
		return nil
	}
}

// pickIntegers is pickExtreme for two integers, or two numerics of one scale.
func pickIntegers(sign int, a, b, out *vector.Vector) bool {
	if a.Layout == types.LayoutScaled && b.Layout == types.LayoutScaled && a.Scale == b.Scale {
		makeScaled(out, a.Scale)
	} else if a.Layout != types.LayoutInt {
		return false
	}
	flip := int64(sign >> 1) // Inverting the bits reverses the order.
	for i := range out.Ints[:out.Len] {
		x, y := a.Ints[i], b.Ints[i]
		if a.IsNull(i) {
			x = y
			if b.IsNull(i) {
				out.SetNull(i)
			}
		} else if b.IsNull(i) {
			y = x
		}
		out.Ints[i] = max(x^flip, y^flip) ^ flip
	}
	return true
}
