package function

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	Declare(
		"Arrays",
		Def("array_length(anyarray, int4) int4", extent(func(d types.Dimension) int { return d.Length }), Infallible),
		Def("array_lower(anyarray, int4) int4", extent(func(d types.Dimension) int { return d.Lower }), Infallible),
		Def("array_upper(anyarray, int4) int4", extent(func(d types.Dimension) int { return d.Lower + d.Length - 1 }), Infallible),
		Def("array_ndims(anyarray) int4", onLists(listExtent(func(types.Dimension) int { return 1 }), shape(countDimensions)), Infallible),
		Def("array_dims(anyarray) text", shape(func(d []types.Dimension) any { return string(types.AppendDimensions(nil, d)) }), Infallible),
		Def("cardinality(anyarray) int4", total(cardinality)),
		Def("array_append ||(anycompatiblearray, anycompatible) anycompatiblearray", onLists(joinLists, insertion(0)), SeesNulls),
		Def("array_prepend ||(anycompatible, anycompatiblearray) anycompatiblearray", onLists(joinLists, insertion(1)), SeesNulls),
		Def(
			"array_cat ||(anycompatiblearray, anycompatiblearray) anycompatiblearray",
			onLists(concatenateLists, Rowwise(concatenateArrays)),
			SeesNulls,
		),
		Def("@>(anyarray, anyarray) bool", Kernel(firstHasAll.kernel)),
		Def("<@(anyarray, anyarray) bool", Kernel(secondHasAll.kernel)),
		Def("&&(anyarray, anyarray) bool", Kernel(anyShared.kernel)),
		Def("array_position(anycompatiblearray, anycompatible, int4?) int4", onLists(positionInLists, search(firstPosition)), SeesNulls),
		Def("array_positions(anycompatiblearray, anycompatible) int4[]", onLists(positionsInLists, search(allPositions)), SeesNulls),
		Def("array_remove(anycompatiblearray, anycompatible) anycompatiblearray", onLists(removeFromLists, search(removeElements)), SeesNulls),
		Def(
			"array_replace(anycompatiblearray, anycompatible, anycompatible) anycompatiblearray",
			onLists(replaceInLists, Rowwise(replaceElements)),
			SeesNulls,
		),
		Def("array_fill(anyelement, int4[], int4[]?) anyarray", Rowwise(fillArray), SeesNulls),
		Def("trim_array(anyarray, int4) anyarray", onLists(trimLists, try2(trimArray))),
		Def("width_bucket(anycompatible, anycompatiblearray) int4", Rowwise(func(call *Call, args []any) (any, error) {
			bounds := args[1].(types.Array)
			if bounds.Nested() {
				return nil, pgerr.New(pgerr.ArraySubscriptError, "thresholds must be one-dimensional array")
			}
			if slices.ContainsFunc(bounds.Elements, isNull) {
				return nil, pgerr.New(pgerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
			}
			return int64(
				sort.Search(len(bounds.Elements), func(i int) bool { return types.Compare(call.Args[0], args[0], bounds.Elements[i]) < 0 }),
			), nil
		})),
		Def("array_shuffle(anyarray) anyarray; array_sample(anyarray, int4) anyarray", Rowwise(sampleArray), Harmless),
		Def("array_to_string(anyarray, text, text?) text", Kernel(arraysToStrings), SeesNulls, Styled),
		Def("string_to_array(text, text, text?) text[]", total(splitStrings), SeesNulls),
		Def("string_to_table(text, text, text?) text", Expander(splitString), SeesNulls),
	)
}

func dimensionOf(a types.Array, axis int64) (types.Dimension, bool) {
	if dimensions := a.Dimensions(); axis >= 1 && axis <= int64(len(dimensions)) {
		return dimensions[axis-1], true
	}
	return types.Dimension{}, false
}

func extent(measure func(types.Dimension) int) Kernel {
	return onLists(listExtent(measure), Rowwise(func(_ *Call, args []any) (any, error) {
		if d, ok := dimensionOf(args[0].(types.Array), args[1].(int64)); ok {
			return int64(measure(d)), nil
		}
		return nil, nil
	}))
}

func shape(describe func([]types.Dimension) any) Kernel {
	return Rowwise(func(_ *Call, args []any) (any, error) {
		if dimensions := args[0].(types.Array).Dimensions(); dimensions != nil {
			return describe(dimensions), nil
		}
		return nil, nil
	})
}

func countDimensions(d []types.Dimension) any { return int64(len(d)) }

// insertion makes the kernel of array_append or array_prepend. array is the index of the argument that is the array.
func insertion(array int) Kernel {
	return Rowwise(func(_ *Call, args []any) (any, error) {
		a, _ := args[array].(types.Array)
		if a.Nested() {
			return nil, pgerr.New(pgerr.DataException, "argument must be empty or one-dimensional array")
		}
		a.Elements = slices.Concat(args[:array], a.Elements, args[array+1:])
		return a, nil
	})
}

func concatenateArrays(_ *Call, args []any) (any, error) {
	a, _ := args[0].(types.Array)
	b, _ := args[1].(types.Array)
	first := a.Dimensions()
	second := b.Dimensions()
	switch {
	case args[0] == nil || first == nil && args[1] != nil:
		return args[1], nil
	case second == nil:
		return args[0], nil
	case slices.Equal(first[1:], second[1:]):
		return types.Array{Elements: slices.Concat(a.Elements, b.Elements), Shift: a.Shift}, nil
	case slices.Equal(first[1:], second):
		return types.Array{Elements: slices.Concat(a.Elements, []any{b}), Shift: a.Shift}, nil
	case slices.Equal(first, second[1:]):
		return types.Array{Elements: slices.Concat([]any{a}, b.Elements), Shift: b.Shift}, nil
	}
	return nil, pgerr.New(pgerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
}

// matching returns a test for whether an element equals value. NULL counts as equal to NULL.
func matching(call *Call, value any) func(any) bool {
	t := call.Args[0].Element()
	return func(element any) bool {
		if element == nil || value == nil {
			return element == nil && value == nil
		}
		return types.Compare(t, element, value) == 0
	}
}

func search(f func(a types.Array, matches func(any) bool, args []any) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		a, ok := args[0].(types.Array)
		if !ok {
			return nil, nil
		}
		if a.Nested() {
			return nil, pgerr.Unsupported("searching for elements in multidimensional arrays")
		}
		return f(a, matching(call, args[1]), args)
	})
}

var errNullStart = pgerr.New(pgerr.NullValueNotAllowed, "initial position must not be null")

func firstPosition(a types.Array, matches func(any) bool, args []any) (any, error) {
	if len(args) == 3 && args[2] == nil {
		return nil, errNullStart
	}
	for i, element := range a.Elements {
		if place := int64(i + 1 + a.Shift); place >= optional(args, 2, place) && matches(element) {
			return place, nil
		}
	}
	return nil, nil
}

func allPositions(a types.Array, matches func(any) bool, _ []any) (any, error) {
	var places types.Array
	for i, element := range a.Elements {
		if matches(element) {
			places.Elements = append(places.Elements, int64(i+1+a.Shift))
		}
	}
	return places, nil
}

func removeElements(a types.Array, matches func(any) bool, _ []any) (any, error) {
	kept := slices.DeleteFunc(slices.Clone(a.Elements), matches)
	return types.Reshape(kept, []types.Dimension{{Lower: a.Shift + 1}}), nil
}

func errTrim(length int) error {
	return pgerr.New(pgerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", length)
}

func trimArray(value any, n int64) (any, error) {
	a := value.(types.Array)
	if n < 0 || n > int64(len(a.Elements)) {
		return nil, errTrim(len(a.Elements))
	}
	return types.Array{Elements: slices.Clip(a.Elements[:len(a.Elements)-int(n)])}, nil
}

func replaceElements(call *Call, args []any) (any, error) {
	a, ok := args[0].(types.Array)
	if !ok {
		return nil, nil
	}
	elements := slices.Clone(a.Flat())
	matches := matching(call, args[1])
	for i, element := range elements {
		if matches(element) {
			elements[i] = args[2]
		}
	}
	return types.Reshape(elements, a.Dimensions()), nil
}

// maxFilledElements is PostgreSQL's limit on an array.
const maxFilledElements = 1<<27 - 1

func fillArray(call *Call, args []any) (any, error) {
	for _, arg := range args[1:] {
		if a, ok := arg.(types.Array); !ok || slices.ContainsFunc(a.Elements, isNull) {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
		} else if a.Nested() || len(a.Elements) != len(args[1].(types.Array).Elements) {
			return nil, pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
		}
	}
	lengths := args[1].(types.Array).Elements
	dimensions := make([]types.Dimension, len(lengths))
	count := min(len(lengths), 1)
	for i, length := range lengths {
		dimensions[i] = (types.Dimension{Lower: 1, Length: int(length.(int64))})
		if len(args) == 3 {
			dimensions[i].Lower = int(args[2].(types.Array).Elements[i].(int64))
		}
		count *= dimensions[i].Length
		if count < 0 || count > maxFilledElements {
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxFilledElements)
		}
	}
	call.Meter.Expect(count * (elementBytes + vector.ValueSize(args[0])))
	return checked(
		types.Reshape(slices.Repeat(args[:1], count), dimensions),
		len(dimensions) <= types.MaxDimensions,
		types.ErrTooManyDimensions,
	)
}

func sampleArray(_ *Call, args []any) (any, error) {
	elements := slices.Clone(args[0].(types.Array).Elements)
	n := optional(args, 1, int64(len(elements)))
	if n < 0 || n > int64(len(elements)) {
		return nil, errInvalid("sample size must be between 0 and %d", len(elements))
	}
	rand.Shuffle(len(elements), func(i, j int) { elements[i], elements[j] = elements[j], elements[i] })
	if len(args) == 1 {
		return types.Array{Elements: elements, Shift: args[0].(types.Array).Shift}, nil
	}
	return types.Array{Elements: elements[:n]}, nil
}

func textOf(call *Call, t types.Type, value any) string {
	call.buffer = types.AppendText(call.buffer[:0], t, value, call.style())
	return string(call.buffer)
}

// splitString yields the elements of string_to_array.
func splitString(_ *Call, args []any, yield func(any) bool) error {
	s, _ := args[0].(string)
	delimiter, hasDelimiter := args[1].(string)
	for field := range fieldsOf(s, delimiter, hasDelimiter) {
		var value any = field
		if len(args) == 3 && args[2] == value {
			value = nil
		}
		if !yield(value) {
			break
		}
	}
	return nil
}

func textArray(parts []string) types.Array {
	elements := make([]any, len(parts))
	for i, part := range parts {
		elements[i] = part
	}
	return types.Array{Elements: elements}
}
