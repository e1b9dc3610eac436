package function

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// The functions behind an assignment to a part of a column. Each takes the old value, the new part and then subscripts.
var (
	// SetElement takes an integer for each dimension of an array.
	SetElement = specialForm("set_element", SeesNulls, assignment(setElement))
	// SetSlice takes a lower and an upper bound for each. As for Slice, the least or the greatest integer is a bound left out.
	SetSlice = specialForm("set_slice", SeesNulls, assignment(setSlice))
	// SetJSON takes a text or an integer for each step into jsonb.
	SetJSON = specialForm("set_json", SeesNulls, assignment(setJSON))
)

func assignment(assign func(call *Call, old, part any, subscripts []any) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (any, error) {
		if slices.ContainsFunc(args[2:], isNull) {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "subscript in assignment must not be null")
		}
		return assign(call, args[0], args[1], args[2:])
	})
}

func errSubscript(message string) *pgerr.Error {
	return pgerr.New(pgerr.ArraySubscriptError, "%s", message)
}

var errSubscriptCount = errSubscript("wrong number of array subscripts")

func setElement(call *Call, old, element any, subscripts []any) (any, error) {
	array, _ := old.(types.Array)
	if len(array.Elements) > 0 && len(subscripts) != len(array.Dimensions()) {
		return nil, errSubscriptCount
	}
	var bounds []any
	for _, subscript := range subscripts {
		bounds = append(bounds, subscript, subscript)
	}
	return setSlice(call, old, types.Array{Elements: []any{element}}, bounds)
}

func setSlice(call *Call, old, source any, bounds []any) (any, error) {
	if source == nil {
		return old, nil
	}
	array, _ := old.(types.Array)
	elements := source.(types.Array).Flat()
	dimensions := array.Dimensions()
	slice, err := sliceDimensions(dimensions, bounds)
	if err != nil {
		return nil, err
	}
	count := 1
	for _, d := range slice {
		count = min(count*d.Length, len(elements)+1)
	}
	switch {
	case count > len(elements):
		return nil, errSubscript("source array too small")
	case len(dimensions) == 0:
		return types.Reshape(elements[:count:count], slice), nil
	case len(dimensions) == 1:
		// An array of one dimension grows, with NULLs between the old elements and the new.
		lower := min(dimensions[0].Lower, slice[0].Lower)
		length := max(dimensions[0].Lower+dimensions[0].Length, slice[0].Lower+slice[0].Length) - lower
		if length > maxElements {
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxElements)
		}
		call.Meter.Expect(boxedBytes * length)
		grown := types.Array{Elements: make([]any, length), Shift: lower - 1}
		copy(grown.Elements[dimensions[0].Lower-lower:], array.Elements)
		array = grown
	}
	return overwrite(array, slice, elements[:count])
}

// maxElements is PostgreSQL's limit on an array.
const maxElements = 1<<27 - 1

// sliceDimensions fills in the bounds and the dimensions that an assignment leaves out, from those of the array.
func sliceDimensions(dimensions []types.Dimension, bounds []any) (slice []types.Dimension, _ error) {
	if len(bounds) > 2*types.MaxDimensions {
		return nil, types.ErrTooManyDimensions
	}
	if len(dimensions) > 0 && len(bounds) > 2*len(dimensions) {
		return nil, errSubscriptCount
	}
	for pair := range slices.Chunk(bounds, 2) {
		lower := int(pair[0].(int64))
		upper := int(pair[1].(int64))
		lacksLower := lower == math.MinInt32 && upper != lower
		lacksUpper := upper == math.MaxInt32 && upper != lower
		if len(dimensions) == 0 && (lacksLower || lacksUpper) {
			return nil, errSubscript("array slice subscript must provide both boundaries")
		}
		if lacksLower {
			lower = dimensions[len(slice)].Lower
		}
		if lacksUpper {
			upper = dimensions[len(slice)].Lower + dimensions[len(slice)].Length - 1
		}
		switch {
		case upper < lower:
			return nil, errSubscript("upper bound cannot be less than lower bound")
		case upper == math.MaxInt32:
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "array lower bound is too large: %d", lower)
		}
		slice = append(slice, types.Dimension{Lower: lower, Length: upper - lower + 1})
	}
	return append(slice, dimensions[min(len(slice), len(dimensions)):]...), nil
}

// overwrite returns a copy of an array in which a slice holds the elements.
func overwrite(array types.Array, slice []types.Dimension, elements []any) (_ types.Array, err error) {
	first := slice[0].Lower - 1 - array.Shift
	if first < 0 || first+slice[0].Length > len(array.Elements) {
		return array, errSubscript("array subscript out of range")
	}
	array.Elements = slices.Clone(array.Elements)
	stride := len(elements) / slice[0].Length
	for i := 0; i < slice[0].Length && err == nil; i++ {
		if len(slice) == 1 {
			array.Elements[first+i] = elements[i]
		} else {
			array.Elements[first+i], err = overwrite(array.Elements[first+i].(types.Array), slice[1:], elements[i*stride:(i+1)*stride])
		}
	}
	return array, err
}

func setJSON(call *Call, old, part any, path []any) (_ any, err error) {
	document := types.JSONValue{Kind: types.JSONObject}
	if _, isIndex := path[0].(int64); isIndex {
		document.Kind = types.JSONArray
	}
	if old != nil {
		document, err = call.parseJSON(old.(string))
	}
	var value types.JSONValue
	if part != nil && err == nil {
		value, err = call.parseJSON(part.(string))
	}
	if err == nil {
		document, err = placeInJSON(call, document, path, 0, value)
	}
	return document.String(), err
}

// placeInJSON sets the value at a path, from a level on. It makes the objects, arrays and elements that are missing.
func placeInJSON(call *Call, j types.JSONValue, path []any, level int, value types.JSONValue) (_ types.JSONValue, err error) {
	if level == len(path) {
		return value, nil
	}
	var missing types.JSONValue
	if level+1 < len(path) {
		missing.Kind = types.JSONObject
		if _, err := strconv.ParseInt(fmt.Sprint(path[level+1]), 10, 32); err == nil {
			missing.Kind = types.JSONArray
		}
	}
	step := fmt.Sprint(path[level])
	switch j.Kind {
	case types.JSONObject:
		member, found := j.Member(step)
		if !found {
			member = missing
		}
		member, err = placeInJSON(call, member, path, level+1, value)
		return types.NewJSONBObject(append(j.Keys, step), append(j.Items, member)), err
	case types.JSONArray:
		index, err := strconv.ParseInt(step, 10, 32)
		if err != nil {
			return j, pgerr.New(pgerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step)
		}
		at, found := jsonIndex(j, index)
		if at < 0 {
			return j, errInvalid("path element at position %d is out of range: %d", level+1, index)
		}
		if !found {
			call.Meter.Expect(2 * int(unsafe.Sizeof(j)) * at)
			j.Items = append(append(j.Items, make([]types.JSONValue, at-len(j.Items))...), missing)
		}
		j.Items[at], err = placeInJSON(call, j.Items[at], path, level+1, value)
		return j, err
	}
	return j, errInvalid("cannot replace existing key").WithDetail("The path assumes key is a composite object, but it is a scalar value.")
}
