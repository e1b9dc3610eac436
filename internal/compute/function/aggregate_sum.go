package function

import (
	"math"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

func init() {
	exact := func(average bool) aggregator {
		return func(call *Call) Accumulator { return &exactSum{result: call.Result, average: average} }
	}
	float := func(average bool) aggregator {
		return func(call *Call) Accumulator { return &floatSum{result: call.Result, average: average} }
	}
	Declare(aggregateTopic,
		Def("sum(T) int8 for int2 int4; sum(T) numeric for int8 numeric", exact(false)),
		Def("avg(T) numeric for int2 int4 int8 numeric", exact(true)),
		Def("sum(T) T for float4 float8", float(false)),
		Def("avg(T) float8 for float4 float8", float(true)),
	)
}

type tally[T any] struct {
	sum   T
	count int64
}

// floatSum adds floats in the order given, and in the result's precision.
type floatSum struct {
	result  types.Type
	average bool
	tallies []tally[float64]
}

func (s *floatSum) Resize(groups int) {
	old := len(s.tallies)
	s.tallies = grown(s.tallies, groups)
	for g := old; g < groups && !s.average; g++ {
		s.tallies[g].sum = math.Copysign(0, -1) // The true identity: it leaves a lone -0 as it is.
	}
}

func (s *floatSum) Size() int64 { return sizeOf(s.tallies) }

func (s *floatSum) Release() { memory.Recycle(&s.tallies) }

func (s *floatSum) add(g uint32, v float64, count int64) error {
	t := &s.tallies[g]
	sum := t.sum + v
	if s.result.Kind == types.KindFloat4 {
		sum = float64(float32(sum))
	}
	if !types.IsFinite(sum) && types.IsFinite(t.sum) && types.IsFinite(v) {
		return errFloatOverflow
	}
	t.sum = sum
	t.count = t.count + count
	return nil
}

func (s *floatSum) Update(groups []uint32, args []*vector.Vector, n int) error {
	in, done := args[0], 0
	if in.Valid == nil && s.result.Kind == types.KindFloat8 {
		done = s.addFinite(groups, in.Floats[:n])
	}
	for i := done; i < n; i++ {
		if !in.IsNull(i) {
			if err := s.add(groupOf(groups, i), in.Floats[i], 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFinite adds rows while the sums stay finite, and returns how many it took.
func (s *floatSum) addFinite(groups []uint32, values []float64) int {
	tallies := s.tallies
	if groups == nil {
		sum := tallies[0].sum
		for _, v := range values {
			sum += v
		}
		if !types.IsFinite(sum) {
			return 0
		}
		tallies[0] = tally[float64]{sum, tallies[0].count + int64(len(values))}
		return len(values)
	}
	for i, g := range groups[:len(values)] {
		t := &tallies[g]
		sum := t.sum + values[i]
		if !types.IsFinite(sum) {
			return i
		}
		t.sum = sum
		t.count = t.count + 1
	}
	return len(values)
}

func (s *floatSum) Merge(other Accumulator, from, into []uint32) error {
	source := other.(*floatSum).tallies
	for i, g := range from {
		if err := s.add(into[i], source[g].sum, source[g].count); err != nil {
			return err
		}
	}
	return nil
}

func (s *floatSum) Results(groups []uint32, out *vector.Vector) error {
	out.Reset(s.result, len(groups))
	for i, g := range groups {
		t := s.tallies[g]
		out.Floats[i] = t.sum
		if t.count == 0 {
			out.SetNull(i)
		} else if s.average {
			out.Floats[i] /= float64(t.count)
		}
	}
	return nil
}
