package function

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// wrappers caches the functions that are made from others, so that each has one address.
var wrappers sync.Map

type wrapperKey struct {
	prefix string
	inner  *Function
}

func wrap(prefix string, inner *Function, traits ...Trait) *Function {
	key := wrapperKey{prefix, inner}
	f, ok := wrappers.Load(key)
	if !ok {
		made := &Function{Name: prefix + cmp.Or(inner.Name, "cast"), Volatility: inner.Volatility, OnlyStyle: inner.OnlyStyle}
		for _, trait := range traits {
			trait.apply(made)
		}
		f, _ = wrappers.LoadOrStore(key, made)
	}
	return f.(*Function)
}

// Spread returns a variadic function's form for VARIADIC: its last argument is an array, whose elements are passed on.
func Spread(f *Function) *Function {
	return wrap("variadic_", f, SeesNulls, Rowwise(func(call *Call, args []any) (any, error) {
		last := len(args) - 1
		array, isGiven := args[last].(types.Array)
		if !isGiven && f.Name != "format" { // Only format takes a NULL array for an empty one.
			return nil, nil
		}
		elements := array.Flat()
		call.Meter.Expect(vectorBytes * len(elements))
		elementTypes := slices.Repeat([]types.Type{call.Args[last].Element()}, len(elements))
		inner := &Call{Env: call.Env, Meter: call.Meter, Args: slices.Concat(call.Args[:last], elementTypes), Result: call.Result}
		return f.Apply(inner, slices.Concat(args[:last], elements)...)
	}))
}

// vectorBytes is about what a vector of one value takes.
const vectorBytes = 2 * int(unsafe.Sizeof(vector.Vector{}))

// Try returns a scalar function's form that gives NULL for the rows whose values make it fail. f must not see NULLs.
func Try(f *Function) *Function {
	return wrap("try_", f, Kernel(func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if f.IsCast && call.Args[0].Kind == types.KindText && parsesPlainly(call.Result) {
			return parseOrNull(call, args[0], out)
		}
		whole := call.spare(0)
		inner := call.inner(0, call.Result, call.Args...)
		err := f.Run(inner, args, out.Len, whole)
		if err == nil {
			out.Alias(whole)
		}
		if !isBadValue(err) {
			return err
		}
		row := vector.NewBatch(call.Args)
		for i := range out.Len {
			row.Slice(&vector.Batch{Columns: args}, i, i+1)
			switch err := f.Run(inner, row.Columns, 1, whole); {
			case isBadValue(err):
				out.SetNull(i)
			case err != nil:
				return err
			default:
				out.Set(i, whole.Value(0))
			}
		}
		out.Narrow()
		return nil
	}))
}

// parsesPlainly reports whether the cast from text to a type is nothing but the type's input function.
func parsesPlainly(t types.Type) bool {
	category := t.Category()
	return category == types.CategoryNumeric && !t.IsReg() || category == types.CategoryDateTime || category == types.CategoryBoolean
}

func parseOrNull(call *Call, in, out *vector.Vector) error {
	style := call.style()
	// Making an error is slow, and a bad value is often one that repeats, such as n/a. The empty text is bad for all these types.
	lastBad := ""
	for i := range out.Len {
		if out.IsNull(i) {
			continue
		}
		text := in.String(i)
		call.Meter.Step(len(text))
		if text == lastBad || text == "" {
			out.SetNull(i)
		} else if err := out.SetText(i, text, style); isBadValue(err) {
			out.SetNull(i)
			lastBad = text
		} else if err != nil {
			return err
		}
	}
	out.Narrow()
	return nil
}

// isBadValue reports whether an error blames a value, and not a limit, a cancel or a missing feature.
func isBadValue(err error) bool {
	if err == nil {
		return false
	}
	var known *pgerr.Error
	return errors.As(err, &known) && (known.Code[:2] == "22" || known.Code[:2] == "42" && known.Code != pgerr.InsufficientPrivilege)
}
