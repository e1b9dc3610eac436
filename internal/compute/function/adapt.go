package function

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// The adapters here turn a function of single values into a Kernel. It is never called for a row
// with a NULL argument. mapN takes a function that cannot fail, tryN one that can, and callN one
// that also needs the Call.

// column returns argument i as a slice of Ts.
func column[T any](call *Call, args []*vector.Vector, i int) []T {
	return vector.Unpack[T](args[i], call.unpacked(i))
}

// room returns the slice in which a kernel puts its results, for store.
func room[R any](call *Call, out *vector.Vector) []R {
	return vector.Room[R](out, call.unpacked(resultSlot))
}

// store writes a kernel's results to out. Strings that are parts of the first argument share its bytes.
func store[R any](args []*vector.Vector, out *vector.Vector, results []R) {
	var source *vector.Vector
	if len(args) > 0 {
		source = args[0]
	}
	vector.Store(out, results, source)
}

// rowsPerStep is how many rows fillRows counts at a time, as some of its functions take only a nanosecond.
const rowsPerStep = 16

func fillRows[R any](call *Call, args []*vector.Vector, out *vector.Vector, f func(i int) (R, error)) (err error) {
	results := room[R](call, out)
	texts, _ := any(results).([]string)
	for i := range results {
		if i%rowsPerStep == 0 {
			call.Meter.Step(rowsPerStep * meter.RowSteps)
		}
		if out.IsNull(i) {
			continue
		}
		if results[i], err = f(i); err != nil {
			return err
		}
		if texts != nil {
			call.Meter.Make(len(texts[i]))
		}
	}
	store(args, out, results)
	return nil
}

// largestBuffer is the size at which a result keeps the buffer that it was written in, and is not copied.
const largestBuffer = 1 << 20

// writeRows is fillRows for strings, which f appends to a buffer.
func writeRows(call *Call, out *vector.Vector, f func(dst []byte, i int) ([]byte, error)) (err error) {
	// Short results are counted a few kilobytes at a time.
	uncounted := 0
	for i := range out.Len {
		if out.IsNull(i) {
			continue
		}
		if call.buffer, err = f(call.buffer[:0], i); err != nil {
			return err
		}
		uncounted += len(call.buffer) + 1
		if uncounted > longValue {
			call.Meter.Step(rowsPerStep * meter.RowSteps)
			call.Meter.Make(uncounted)
			uncounted = 0
			if len(call.buffer) >= largestBuffer {
				out.SetString(i, unsafe.String(unsafe.SliceData(call.buffer), len(call.buffer)))
				call.buffer = nil
				continue
			}
		}
		out.SetBytes(i, call.buffer)
	}
	return nil
}

func map1[A, R any](f func(A) R) total {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		results := room[R](call, out)
		for i, a := range column[A](call, args, 0)[:out.Len] {
			if !out.IsNull(i) {
				results[i] = f(a)
			}
		}
		store(args, out, results)
		return nil
	}
}

func map2[A, B, R any](f func(A, B) R) total {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		results := room[R](call, out)
		b := column[B](call, args, 1)
		for i, a := range column[A](call, args, 0)[:out.Len] {
			if !out.IsNull(i) {
				results[i] = f(a, b[i])
			}
		}
		store(args, out, results)
		return nil
	}
}

func map3[A, B, C, R any](f func(A, B, C) R) total {
	return total(try3(func(a A, b B, c C) (R, error) { return f(a, b, c), nil }))
}

func try1[A, R any](f func(A) (R, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a := column[A](call, args, 0)
		return fillRows(call, args, out, func(i int) (R, error) { return f(a[i]) })
	}
}

func try2[A, B, R any](f func(A, B) (R, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a := column[A](call, args, 0)
		b := column[B](call, args, 1)
		return fillRows(call, args, out, func(i int) (R, error) { return f(a[i], b[i]) })
	}
}

func try3[A, B, C, R any](f func(A, B, C) (R, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a := column[A](call, args, 0)
		b := column[B](call, args, 1)
		c := column[C](call, args, 2)
		return fillRows(call, args, out, func(i int) (R, error) { return f(a[i], b[i], c[i]) })
	}
}

func call1[A, R any](f func(*Call, A) (R, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a := column[A](call, args, 0)
		return fillRows(call, args, out, func(i int) (R, error) { return f(call, a[i]) })
	}
}

func call2[A, B, R any](f func(*Call, A, B) (R, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		a := column[A](call, args, 0)
		b := column[B](call, args, 1)
		return fillRows(call, args, out, func(i int) (R, error) { return f(call, a[i], b[i]) })
	}
}

// Rowwise adapts a function of boxed values, which may return nil for NULL. It must not keep args.
func Rowwise(f func(call *Call, args []any) (any, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		values := make([]any, len(args))
		for i := range out.Len {
			if out.IsNull(i) {
				continue
			}
			call.Meter.Step(meter.RowSteps)
			for j, arg := range args {
				if arg.Layout == types.LayoutList {
					call.Meter.Expect(boxedBytes * arg.ListLen(i))
				}
				if !arg.Const || values[j] == nil {
					values[j] = arg.Value(i)
				}
			}
			result, err := f(call, values)
			if err != nil {
				return err
			}
			call.Meter.Make(vector.ValueSize(result))
			out.Set(i, result)
		}
		out.Narrow()
		return nil
	}
}

// optional returns argument i, or the fallback if the call left it out.
func optional[T any](args []any, i int, fallback T) T {
	if i < len(args) {
		return args[i].(T)
	}
	return fallback
}

// swapped passes a kernel its two arguments the other way round.
func swapped(k Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		return k(call, []*vector.Vector{args[1], args[0]}, out)
	}
}

// uniformly wraps a kernel that reads argument arg only from row 0, as if it were constant. If that argument varies
// within a batch, the kernel is run on one row at a time.
func uniformly(arg int, k Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if out.Len > 0 && !args[arg].IsNull(0) && (args[arg].Const || out.Len == 1) {
			return k(call, args, out)
		}
		row := vector.NewBatch(call.Args)
		result := vector.New(out.Type)
		for i := range out.Len {
			if out.IsNull(i) {
				continue
			}
			call.Meter.Step(meter.RowSteps)
			row.Slice(&vector.Batch{Columns: args}, i, i+1)
			result.Reset(out.Type, 1)
			if err := k(call, row.Columns, result); err != nil {
				return err
			}
			out.Set(i, result.Value(0))
		}
		out.Narrow()
		return nil
	}
}

// identity returns its argument unchanged, under the result's type.
var identity total = func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	t := out.Type
	out.Alias(args[0])
	out.Type = t
	return nil
}

// makeScaled turns a kernel's numeric output into scaled integers, keeping its NULL marks.
func makeScaled(out *vector.Vector, scale int) []int64 {
	valid := out.Valid
	out.ResetScaled(out.Type, scale, out.Len)
	out.Valid = valid
	return out.Ints
}

// makeWide undoes makeScaled.
func makeWide(out *vector.Vector) {
	valid := out.Valid
	out.Reset(out.Type, out.Len)
	out.Valid = valid
}

// memo is the last value built from a key, such as a compiled pattern.
type memo[K comparable, V any] struct {
	key   K
	value V
}

// remember returns build(key), reusing the call's last result while the key stays the same.
func remember[K comparable, V any](call *Call, key K, build func(K) (V, error)) (V, error) {
	if last, ok := call.State.(*memo[K, V]); ok && last.key == key {
		return last.value, nil
	}
	value, err := build(key)
	if err == nil {
		call.State = &memo[K, V]{key, value}
	}
	return value, err
}
