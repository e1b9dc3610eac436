package function

import (
	"slices"
	"strconv"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// The constructors and accessors of arrays and composites.
var (
	// MakeArray is ARRAY[...], of elements or of arrays.
	MakeArray = specialForm("array", Kernel(makeArrays), SeesNulls)
	// MakeRow is ROW(...).
	MakeRow = specialForm("row", total(makeRows), SeesNulls)
	// Subscript takes an array and an integer for each dimension.
	Subscript = specialForm("subscript", onLists(subscriptLists, Rowwise(subscript)), Infallible)
	// Slice takes an array and a lower and an upper bound for each dimension.
	Slice = specialForm("slice", onLists(sliceLists, Rowwise(func(_ *Call, args []any) (any, error) {
		return sliceArray(args[0].(types.Array), args[1:]), nil
	})), Infallible)
)

var fields sync.Map

// Field returns the function that selects a composite's field, counting from 0.
func Field(i int) *Function {
	f, ok := fields.Load(i)
	if !ok {
		f, _ = fields.LoadOrStore(i, specialForm("field"+strconv.Itoa(i+1), total(func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
			out.Member(out.Type, args[0], i)
			return nil
		})))
	}
	return f.(*Function)
}

func makeRows(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	out.ResetStruct(out.Type, len(args), out.Len)
	for i, field := range out.Children {
		field.Alias(args[i])
	}
	return nil
}

func makeArrays(call *Call, args []*vector.Vector, out *vector.Vector) error {
	if len(args) > 0 && call.Args[0].Kind == types.KindArray {
		return Rowwise(stackArguments)(call, args, out)
	}
	return joinLists(call, args, out)
}

// stackArguments makes an array of one more dimension than its arguments have.
func stackArguments(_ *Call, args []any) (any, error) {
	first, _ := args[0].(types.Array)
	dimensions := first.Dimensions()
	for _, arg := range args[1:] {
		if a, _ := arg.(types.Array); !slices.Equal(a.Dimensions(), dimensions) {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
		}
	}
	if len(dimensions) == 0 {
		return types.Array{}, nil
	}
	return checked(types.Array{Elements: slices.Clone(args)}, len(dimensions) < types.MaxDimensions, types.ErrTooManyDimensions)
}

func subscript(_ *Call, args []any) (any, error) {
	value := args[0]
	for _, index := range args[1:] {
		a, _ := value.(types.Array)
		i := index.(int64) - 1 - int64(a.Shift)
		if i < 0 || i >= int64(len(a.Elements)) {
			return nil, nil
		}
		value = a.Elements[i]
	}
	if _, partial := value.(types.Array); partial {
		return nil, nil
	}
	return value, nil
}

func sliceArray(a types.Array, bounds []any) types.Array {
	from := int64(0)
	to := int64(len(a.Elements))
	if len(bounds) > 0 {
		from = max(from, bounds[0].(int64)-1-int64(a.Shift))
		to = min(to, bounds[1].(int64)-int64(a.Shift))
		bounds = bounds[2:]
	}
	switch {
	case from >= to || !a.Nested() && len(bounds) > 0:
		return types.Array{}
	case !a.Nested():
		return types.Array{Elements: a.Elements[from:to:to]}
	}
	rows := make([]any, to-from)
	for i := range rows {
		row := sliceArray(a.Elements[int(from)+i].(types.Array), bounds)
		if len(row.Elements) == 0 {
			return row
		}
		rows[i] = row
	}
	return types.Array{Elements: rows}
}
