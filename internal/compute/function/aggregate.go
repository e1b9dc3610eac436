package function

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const aggregateTopic = "Aggregates"

func init() {
	Declare(aggregateTopic,
		Def("count(any?) int8", aggregator(func(*Call) Accumulator { return &counter{} }), Infallible, Counted),
		Def("bool_and every(bool) bool", reduce(boolAt, func(a, b bool) (bool, error) { return a && b, nil }), Idempotent),
		Def("bool_or(bool) bool", reduce(boolAt, func(a, b bool) (bool, error) { return a || b, nil }), Idempotent),
		Def("bit_and(T) T for int2 int4 int8", reduce(intAt, func(a, b int64) (int64, error) { return a & b, nil })),
		Def("bit_or(T) T for int2 int4 int8", reduce(intAt, func(a, b int64) (int64, error) { return a | b, nil })),
		Def("bit_xor(T) T for int2 int4 int8", reduce(intAt, func(a, b int64) (int64, error) { return a ^ b, nil })),
		Def("sum(interval) interval", reduce(intervalAt, addIntervals)),
		Def("avg(interval) interval", reduceThen(intervalAt, addIntervals, func(sum types.Duration, count int64) (types.Duration, error) {
			return scaleInterval(sum, float64(count), true)
		})),
	)
	Declare("Window functions",
		Def("row_number() int8", RowNumber),
		Def("rank() int8", Rank),
		Def("dense_rank() int8", DenseRank),
		Def("percent_rank() float8", PercentRank),
		Def("cume_dist() float8", CumulativeDistribution),
		Def("ntile(int4) int4", Tile),
		Def("lag(anyelement, int4?) anyelement; lag(anycompatible, int4, anycompatible) anycompatible", Lag),
		Def("lead(anyelement, int4?) anyelement; lead(anycompatible, int4, anycompatible) anycompatible", Lead),
		Def("first_value(anyelement) anyelement", FirstValue),
		Def("last_value(anyelement) anyelement", LastValue),
		Def("nth_value(anyelement, int4) anyelement", NthValue),
	)
}

// grown pads s with zeros to at least n elements. The old array may be recycled, so nothing else may point into it.
func grown[T any](s []T, n int) []T {
	return memory.Regrow(s, n-len(s))[:max(n, len(s))]
}

func sizeOf[T any](s []T) int64 {
	var element T
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}

func groupOf(groups []uint32, row int) uint32 {
	if groups == nil {
		return 0
	}
	return groups[row]
}

type counter struct{ counts []int64 }

func (c *counter) Resize(groups int) { c.counts = grown(c.counts, groups) }

func (c *counter) Size() int64 { return sizeOf(c.counts) }

func (c *counter) Release() { memory.Recycle(&c.counts) }

func (c *counter) Update(groups []uint32, args []*vector.Vector, n int) error {
	counts := c.counts
	switch noNulls := len(args) == 0 || args[0].Valid == nil; {
	case noNulls && groups == nil:
		counts[0] += int64(n)
	case noNulls:
		for _, g := range groups[:n] {
			counts[g]++
		}
	case groups == nil:
		counts[0] += int64(args[0].Valid.Count(n))
	default:
		for i := range args[0].Valid.Ones(n) {
			counts[groups[i]]++
		}
	}
	return nil
}

// Slide implements Slider.
func (c *counter) Slide(args []*vector.Vector, frames []Span) bool {
	if len(args) == 0 || args[0].Valid == nil {
		for i, frame := range frames {
			c.counts[i] = int64(frame.To - frame.From)
		}
		return true
	}
	before := memory.Make[int64](args[0].Len+1, args[0].Len+1)
	defer memory.Recycle(&before)
	for i := range args[0].Len {
		before[i+1] = before[i] + int64(args[0].Valid.Bit(i))
	}
	for i, frame := range frames {
		c.counts[i] = before[frame.To] - before[frame.From]
	}
	return true
}

func (c *counter) Merge(other Accumulator, from, into []uint32) error {
	source := other.(*counter).counts
	for i, g := range from {
		c.counts[into[i]] += source[g]
	}
	return nil
}

func (c *counter) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(types.Int8, len(groups))
	for i, g := range groups {
		out.Ints[i] = c.counts[g]
	}
	return nil
}

// fold defines an aggregate by what it does to one group's state S, whose zero value has seen no rows.
type fold[S any] struct {
	// add adds one row to the state, and returns how many more bytes the state now points to.
	add    func(s *S, args []*vector.Vector, row int) (int, error)
	merge  func(s, later *S) (int, error)
	result func(call *Call, s *S) (any, error)
	// seesNulls passes add the rows with a NULL argument too.
	seesNulls bool
}

func (f fold[S]) apply(function *Function) {
	aggregator(func(call *Call) Accumulator { return &folder[S]{fold: f, call: call} }).apply(function)
}

type folder[S any] struct {
	fold[S]
	call   *Call
	states []S
	held   int64
}

func (f *folder[S]) Resize(groups int) { f.states = grown(f.states, groups) }

func (f *folder[S]) Size() int64 { return sizeOf(f.states) + f.held }

func (f *folder[S]) Release() { memory.Recycle(&f.states) }

func (f *folder[S]) Update(groups []uint32, args []*vector.Vector, n int) error {
rows:
	for i := range n {
		for _, arg := range args {
			if arg.IsNull(i) && !f.seesNulls {
				continue rows
			}
		}
		gained, err := f.add(&f.states[groupOf(groups, i)], args, i)
		f.held += int64(gained)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder[S]) Merge(other Accumulator, from, into []uint32) error {
	source := other.(*folder[S]).states
	for i, g := range from {
		gained, err := f.merge(&f.states[into[i]], &source[g])
		f.held += int64(gained)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder[S]) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(f.call.Result, len(groups))
	for i, g := range groups {
		value, err := f.result(f.call, &f.states[g])
		if err != nil {
			return err
		}
		out.Set(i, value)
	}
	out.Narrow()
	return nil
}

type reduced[T any] struct {
	value T
	count int64
}

// reader returns one row of a vector.
type reader[T any] func(v *vector.Vector, row int) T

func boolAt(v *vector.Vector, row int) bool { return v.Bools.Get(row) }

func intAt(v *vector.Vector, row int) int64 { return v.Ints[row] }

func intervalAt(v *vector.Vector, row int) types.Duration { return v.Duration(row) }

// reduce defines an aggregate whose state is a value of its argument's type.
func reduce[T any](at reader[T], op func(a, b T) (T, error)) Trait {
	return reduceThen(at, op, func(value T, _ int64) (T, error) { return value, nil })
}

func reduceThen[T any](at reader[T], op func(a, b T) (T, error), finish func(value T, count int64) (T, error)) Trait {
	merge := func(s, later *reduced[T]) (_ int, err error) {
		if s.count == 0 {
			s.value = later.value
		} else if later.count > 0 {
			s.value, err = op(s.value, later.value)
		}
		s.count += later.count
		return 0, err
	}
	return fold[reduced[T]]{
		add: func(s *reduced[T], args []*vector.Vector, row int) (_ int, err error) {
			value := at(args[0], row)
			s.count++
			if s.count > 1 {
				value, err = op(s.value, value)
			}
			s.value = value
			return 0, err
		},
		merge: merge,
		result: func(_ *Call, s *reduced[T]) (any, error) {
			if s.count == 0 {
				return nil, nil
			}
			return finish(s.value, s.count)
		},
	}
}
