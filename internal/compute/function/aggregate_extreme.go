package function

import (
	"math"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	const ordered = "(T) T for int2 int4 int8 float4 float8 numeric text bpchar oid date time timetz timestamp timestamptz interval anyarray"
	Declare(aggregateTopic,
		Def("min"+ordered, newExtreme(-1), Infallible, Minimum),
		Def("max"+ordered, newExtreme(1), Infallible, Maximum),
		Def("any_value(anyelement) anyelement", newExtreme(0), Infallible),
	)
}

// newExtreme starts an aggregate that keeps each group's least or greatest value or, with a sign of 0, its first.
func newExtreme(sign int) aggregator {
	return func(call *Call) Accumulator {
		return &extreme{result: call.Result, sign: sign}
	}
}

// extreme keeps the values themselves in best while they are integers, the bits of floats, or numerics of one scale.
// Otherwise it keeps them in candidates, and best holds the row of each group's.
type extreme struct {
	result types.Type
	sign   int
	best   []int64
	seen   []bool
	// scale is that of the integers, once started is set.
	scale   int
	started bool

	// candidates also holds values that have since been beaten, until they are many.
	candidates *vector.Vector
	bytes      int64
	// A batch's winners are first found among its own rows, and copied together. Until then, best holds the
	// complement of such a row.
	winners, winningGroups []uint32
}

func (e *extreme) Resize(groups int) {
	e.best, e.seen = grown(e.best, groups), grown(e.seen, groups)
}

func (e *extreme) Size() int64 { return sizeOf(e.best) + sizeOf(e.seen) + e.bytes }

func (e *extreme) Release() {
	memory.Recycle(&e.best)
	memory.Recycle(&e.seen)
}

// takesAsInts reports whether values of a layout and scale can be kept in best. The first call fixes the scale.
func (e *extreme) takesAsInts(layout types.Layout, scale int) bool {
	if e.candidates != nil || layout != types.LayoutScaled {
		return layout == types.LayoutInt || layout == types.LayoutFloat
	}
	if !e.started {
		e.scale = scale
		e.started = true
	}
	return e.scale == scale
}

func (e *extreme) Update(groups []uint32, args []*vector.Vector, n int) error {
	switch in := args[0]; {
	case n == 0 || in.AllNull():
	case !e.takesAsInts(in.Layout, in.Scale):
		e.offerRows(groups, in)
	case in.Layout == types.LayoutFloat:
		for i, v := range in.Floats[:n] {
			if !in.IsNull(i) {
				e.offerFloat(groupOf(groups, i), v)
			}
		}
	case groups == nil && e.sign != 0:
		low, high := vector.Bounds(in.Ints[:n], in.Valid)
		e.offerInt(0, low)
		e.offerInt(0, high)
	default:
		for i, v := range in.Ints[:n] {
			if g := groupOf(groups, i); e.isBeatenBy(g, v) && !in.IsNull(i) {
				e.best[g] = v
				e.seen[g] = true
			}
		}
	}
	return nil
}

func (e *extreme) isBeatenBy(g uint32, v int64) bool {
	flip := int64(e.sign >> 1) // Inverting the bits reverses the order.
	return v^flip > e.best[g]^flip && e.sign != 0 || !e.seen[g]
}

func (e *extreme) offerInt(g uint32, v int64) {
	if e.isBeatenBy(g, v) {
		e.best[g] = v
		e.seen[g] = true
	}
}

func (e *extreme) offerFloat(g uint32, v float64) {
	best := math.Float64frombits(uint64(e.best[g]))
	// The first test, which nearly every row ends at, is false for NaN.
	if e.seen[g] && (float64(e.sign)*(v-best) < 0 || e.sign == 0 || e.sign*types.CompareFloats(v, best) < 0) {
		return
	}
	e.best[g] = int64(math.Float64bits(v))
	e.seen[g] = true
}

// keepsValues reports whether best holds the values themselves.
func (e *extreme) keepsValues() bool {
	layout := e.result.Layout()
	return e.candidates == nil && (e.started || layout == types.LayoutInt || layout == types.LayoutFloat)
}

// ownValues returns a vector over best, for when that holds the values.
func (e *extreme) ownValues() *vector.Vector {
	values := vector.FromInts(e.best, nil)
	values.Type = e.result
	switch e.result.Layout() {
	case types.LayoutDecimal:
		values.Layout = types.LayoutScaled
		values.Scale = e.scale
	case types.LayoutFloat:
		values.Layout = types.LayoutFloat
		values.Floats = unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(e.best))), len(e.best))
	}
	return values
}

// offerRows offers each row of in to its group.
func (e *extreme) offerRows(groups []uint32, in *vector.Vector) {
	if e.candidates == nil {
		values := e.ownValues()
		e.best = memory.Make[int64](values.Len, values.Len)
		for g := range e.best {
			e.best[g] = int64(g)
		}
		e.keepOnlyBest(values)
	}
	e.winningGroups = e.winningGroups[:0]
	for row := range in.Len {
		g := groupOf(groups, row)
		holder, at := e.candidates, e.best[g]
		if at < 0 {
			holder, at = in, ^at
		}
		if in.IsNull(row) || e.seen[g] && !e.beats(in, row, holder, int(at)) {
			continue
		}
		if e.best[g] >= 0 {
			e.winningGroups = append(e.winningGroups, g)
		}
		e.best[g] = ^int64(row)
		e.seen[g] = true
	}
	e.winners = e.winners[:0]
	for i, g := range e.winningGroups {
		e.winners = append(e.winners, uint32(^e.best[g]))
		e.best[g] = int64(e.candidates.Len + i)
	}
	if len(e.winners) > 0 {
		e.bytes += e.candidates.Retain(in, e.winners)
	}
	if e.candidates.Len > 2*len(e.best)+16 {
		e.keepOnlyBest(e.candidates)
	}
}

// keepOnlyBest makes new candidates of the rows of values that best names.
func (e *extreme) keepOnlyBest(values *vector.Vector) {
	rows := []uint32{}
	for g, seen := range e.seen {
		row := e.best[g]
		e.best[g] = 0
		if seen {
			e.best[g] = int64(len(rows))
			rows = append(rows, uint32(row))
		}
	}
	e.candidates = vector.New(e.result)
	e.bytes = e.candidates.Retain(values, rows)
}

func (e *extreme) Merge(other Accumulator, from, into []uint32) error {
	o := other.(*extreme)
	if o.candidates == nil && !o.keepsValues() {
		return nil
	}
	if o.candidates == nil && e.takesAsInts(o.ownValues().Layout, o.scale) {
		isFloat := e.result.Layout() == types.LayoutFloat
		for i, g := range from {
			switch {
			case !o.seen[g]:
			case isFloat:
				e.offerFloat(into[i], math.Float64frombits(uint64(o.best[g])))
			default:
				e.offerInt(into[i], o.best[g])
			}
		}
		return nil
	}
	if o == e {
		e.mergeOwn(from, into)
		return nil
	}
	var values vector.Vector
	for first := 0; first < len(from); first += vector.DefaultBatchSize {
		part := from[first:min(first+vector.DefaultBatchSize, len(from))]
		o.gather(part, &values)
		e.offerRows(into[first:], &values)
	}
	return nil
}

// mergeOwn takes the pairs in order, as a later one may read a group that an earlier one changed.
func (e *extreme) mergeOwn(from, into []uint32) {
	for i, source := range from {
		g := into[i]
		if e.seen[source] && (!e.seen[g] || e.beats(e.candidates, int(e.best[source]), e.candidates, int(e.best[g]))) {
			e.best[g] = e.best[source]
			e.seen[g] = true
		}
	}
}

// beats reports whether row i of a should replace row j of b. As in PostgreSQL, the later of two equal numbers or
// intervals wins. That matters because they may print differently, as 1.0 and 1.00 do.
func (e *extreme) beats(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if e.sign == 0 {
		return false
	}
	order := e.sign * vector.CompareRows(a, i, b, j)
	return order > 0 || order == 0 && a.Layout != types.LayoutString && !e.result.IsNested()
}

func (e *extreme) gather(groups []uint32, out *vector.Vector) {
	switch {
	case e.candidates != nil && e.candidates.Len > 0:
		rows := make([]uint32, len(groups))
		for i, g := range groups {
			rows[i] = uint32(e.best[g])
		}
		out.Gather(e.candidates, rows)
	case e.keepsValues():
		out.Gather(e.ownValues(), groups)
	default:
		out.Reset(e.result, len(groups))
	}
	for i, g := range groups {
		if !e.seen[g] {
			out.SetNull(i)
		}
	}
}

func (e *extreme) Results(groups []uint32, out *vector.Vector) error {
	e.gather(groups, out)
	out.Narrow()
	return nil
}
