package function

import (
	"iter"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// The kernels here work on the offsets and children of lists: arrays of one dimension that start at 1, which are all
// that a table can hold. Other arrays are boxed, and go to the functions in array.go.

// onLists returns a kernel that uses lists if all its array arguments are lists, and else others.
func onLists(lists, others Kernel) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		if slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.Type.IsNested() && arg.Layout == types.LayoutEncoded }) {
			return others(call, args, out)
		}
		return lists(call, args, out)
	}
}

func cardinality(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	for i, size := range args[0].Flattened().Sizes[:out.Len] {
		out.Ints[i] = int64(size)
	}
	return nil
}

// listExtent measures the one dimension of each list. The axis is the second argument, if there is one.
func listExtent(measure func(types.Dimension) int) Kernel {
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) error {
		for i, size := range args[0].Sizes[:out.Len] {
			out.Ints[i] = int64(measure(types.Dimension{Lower: 1, Length: int(size)}))
			if size == 0 || len(args) > 1 && args[1].Ints[i] != 1 {
				out.SetNull(i)
			}
		}
		return nil
	}
}

func subscriptLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	lists, elements := args[0], args[0].Children[0]
	if len(args) > 2 || elements.Len == 0 {
		out.Fill(out.Type, nil, out.Len)
		return nil
	}
	call.rows = call.rows[:0]
	valid := call.spare(0)
	valid.Reset(types.Bool, out.Len)
	found := room[bool](call, valid)
	for i, index := range args[1].Ints[:out.Len] {
		found[i] = uint64(index-1) < uint64(lists.Sizes[i])
		call.rows = append(call.rows, uint32((int64(lists.Offsets[i])+index-1)*types.BoolToInt(found[i])))
	}
	valid.Bools.Pack(found)
	out.Gather(elements, call.rows)
	out.Const = false
	out.AddNulls(lists.Valid)
	out.AddNulls(args[1].Valid)
	if slices.Contains(found, false) {
		out.AddNulls(valid.Bools)
	}
	return nil
}

// cutLists makes each row of out the elements [from, to) of the same row of lists, counting from 0. It copies none.
func cutLists(lists, out *vector.Vector, bounds func(row int, size int64) (from, to int64)) {
	out.Children[0].Alias(lists.Children[0])
	for i, size := range lists.Sizes[:out.Len] {
		from, to := bounds(i, int64(size))
		from = max(from, 0)
		to = min(to, int64(size))
		if from < to {
			out.Offsets[i] = lists.Offsets[i] + int32(from)
			out.Sizes[i] = int32(to - from)
		}
	}
}

func sliceLists(_ *Call, args []*vector.Vector, out *vector.Vector) error {
	if len(args) == 3 { // With more dimensions than a list has, every result is empty.
		cutLists(args[0], out, func(row int, _ int64) (int64, int64) { return args[1].Ints[row] - 1, args[2].Ints[row] })
	}
	return nil
}

func trimLists(_ *Call, args []*vector.Vector, out *vector.Vector) (err error) {
	cutLists(args[0], out, func(row int, size int64) (int64, int64) {
		n := args[1].Ints[row]
		if (n < 0 || n > size) && !out.IsNull(row) && err == nil {
			err = errTrim(int(size))
		}
		return 0, size - n
	})
	return err
}

// joinLists makes each row of out the elements of those arguments that are lists, and the other arguments themselves, in
// order. A NULL list counts as empty.
func joinLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	pool := call.spare(0)
	pool.Reset(out.Type.Element(), 0)
	next := make([]uint32, len(args))
	for j, arg := range args {
		next[j] = uint32(pool.Len)
		if arg.Layout == types.LayoutList {
			arg = call.allElements(arg, 1)
		}
		call.Meter.Make(elementBytes * arg.Len)
		pool.Append(arg, nil)
	}
	call.rows = call.rows[:0]
	for i := range out.Len {
		out.Offsets[i] = int32(len(call.rows))
		for j, arg := range args {
			size := 1
			if arg.Layout == types.LayoutList {
				size = arg.ListLen(i)
			}
			call.rows = vector.Sequence(call.rows, int(next[j]), int(next[j])+size)
			next[j] += uint32(size)
		}
		out.Sizes[i] = int32(len(call.rows)) - out.Offsets[i]
	}
	out.Children[0].Gather(pool, call.rows)
	return nil
}

func concatenateLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	for i := range args[0].Valid.Zeros(out.Len) {
		if args[1].IsNull(i) {
			out.SetNull(i)
		}
	}
	return joinLists(call, args, out)
}

// isSame reports whether row i of a and row j of b are equal, or both NULL.
func isSame(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull == bNull
	}
	return vector.CompareRows(a, i, b, j) == 0
}

func positionInLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	lists := args[0]
	for i := range out.Len {
		place := int64(1)
		if len(args) == 3 {
			if args[2].IsNull(i) && !lists.IsNull(i) {
				return errNullStart
			}
			place = max(args[2].Ints[i], 1)
		}
		size := int64(lists.ListLen(i))
		call.Meter.Step(int(size))
		for place <= size && !isSame(lists.Children[0], int(lists.Offsets[i])+int(place)-1, args[1], i) {
			place++
		}
		out.Ints[i] = place
		if place > size {
			out.SetNull(i)
		}
	}
	return nil
}

// pickElements gives out lists of the elements of the first argument that equal the second, or of those that do not.
// It leaves their rows in call.rows, and the child of out to its caller.
func pickElements(call *Call, args []*vector.Vector, out *vector.Vector, equal bool) {
	lists := args[0]
	out.AddNulls(lists.Valid)
	call.rows = call.rows[:0]
	for i := range out.Len {
		out.Offsets[i] = int32(len(call.rows))
		call.Meter.Step(lists.ListLen(i))
		call.Meter.Expect(elementBytes * (len(call.rows) + lists.ListLen(i)))
		first := int(lists.Offsets[i])
		for element := first; element < first+lists.ListLen(i); element++ {
			if isSame(lists.Children[0], element, args[1], i) == equal {
				call.rows = append(call.rows, uint32(element))
			}
		}
		out.Sizes[i] = int32(len(call.rows)) - out.Offsets[i]
	}
}

func removeFromLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	pickElements(call, args, out, false)
	out.Children[0].Gather(args[0].Children[0], call.rows)
	return nil
}

func positionsInLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	pickElements(call, args, out, true)
	places := out.Children[0]
	places.Reset(types.Int4, len(call.rows))
	for i := range out.Len {
		from, to := out.Elements(i)
		for at := from; at < to; at++ {
			places.Ints[at] = int64(call.rows[at]) - int64(args[0].Offsets[i]) + 1
		}
	}
	return nil
}

func replaceInLists(call *Call, args []*vector.Vector, out *vector.Vector) error {
	lists := args[0]
	pool := call.spare(0)
	out.Relist(out.Type, lists)
	pool.Reset(out.Type.Element(), 0)
	elements := call.allElements(lists, 1)
	call.Meter.Make(elementBytes * elements.Len)
	pool.Append(elements, nil)
	replacements := pool.Len
	pool.Append(args[2], nil)
	call.rows = vector.Sequence(call.rows[:0], 0, replacements)
	for i := range out.Len {
		from, to := out.Elements(i)
		for element := from; element < to; element++ {
			if isSame(pool, element, args[1], i) {
				call.rows[element] = uint32(replacements + i)
			}
		}
	}
	out.Children[0].Gather(pool, call.rows)
	return nil
}

func arraysToStrings(call *Call, args []*vector.Vector, out *vector.Vector) error {
	lists := args[0].Flattened()
	elements, element := lists.Children[0], call.Args[0].Element()
	style := call.style()
	out.AddNulls(lists.Valid)
	out.AddNulls(args[1].Valid)
	return writeRows(call, out, func(dst []byte, i int) ([]byte, error) {
		separator := ""
		from, to := lists.Elements(i)
		for at := from; at < to; at++ {
			switch {
			case !elements.IsNull(at):
				dst = elements.AppendText(append(dst, separator...), element, at, style)
			case len(args) == 3 && !args[2].IsNull(i):
				dst = append(append(dst, separator...), args[2].String(i)...)
			default:
				continue
			}
			separator = args[1].String(i)
			call.Meter.Expect(growingCopies * len(dst))
		}
		return dst, nil
	})
}

// fieldsOf cuts a string at a delimiter, or into characters if there is none.
func fieldsOf(s, delimiter string, hasDelimiter bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		switch {
		case s == "":
		case hasDelimiter && delimiter == "":
			yield(s)
		default:
			strings.SplitSeq(s, delimiter)(yield)
		}
	}
}

// splitStrings makes an array of each string's fields. A field that equals the third argument is NULL.
func splitStrings(call *Call, args []*vector.Vector, out *vector.Vector) error {
	out.AddNulls(args[0].Valid)
	fields := out.Children[0]
	for i := range out.Len {
		if out.IsNull(i) {
			continue
		}
		s := args[0].String(i)
		delimiter := ""
		if !args[1].IsNull(i) {
			delimiter = args[1].String(i)
		}
		if len(s) > longValue && (delimiter != "" || args[1].IsNull(i)) {
			call.Meter.Expect(len(s) + elementBytes*strings.Count(s, delimiter))
		}
		out.Offsets[i] = int32(fields.Len)
		for field := range fieldsOf(s, delimiter, !args[1].IsNull(i)) {
			call.Meter.Step(elementBytes)
			fields.Grow(1)
			fields.SetString(fields.Len-1, field)
			if len(args) == 3 && !args[2].IsNull(i) && args[2].String(i) == field {
				fields.SetNull(fields.Len - 1)
			}
		}
		out.Sizes[i] = int32(fields.Len) - out.Offsets[i]
		call.Meter.Make(len(s) + elementBytes*int(out.Sizes[i]))
	}
	return nil
}
